//! How well held-out scores fit their targets.

/// The least share of the targets' variance that scores are taken to explain.
const LEAST_EXPLAINED: f64 = 1e-3;

/// The share of the targets' variance that the scores explain.
pub(crate) fn explained(targets: &[f64], scores: &[f64]) -> f64 {
    let mean = targets.iter().sum::<f64>() / targets.len() as f64;
    let variation: f64 = targets.iter().map(|target| (target - mean).powi(2)).sum();
    let error: f64 =
        targets.iter().zip(scores).map(|(target, score)| (target - score).powi(2)).sum();
    (1.0 - error / variation).max(LEAST_EXPLAINED)
}
