//! Probabilities from scores, fitted on held-out rows.
//!
//! The probabilities are a softmax of `slope · score`, in which the label without a classifier
//! scores 0. One positive slope serves all classes, so the likeliest label is the predicted one.

use tutelage_core::{Dense, mean};
use tutelage_linalg::softmax;

use crate::data::task::Task;
use crate::predictions::{Probabilities, best};

/// The weight, in rows, of the belief that a classifier's own threshold and scale are right.
const PRIOR: f64 = 0.1;
/// The slope, on scores of unit size, that the prior favours.
const PRIOR_SLOPE: f64 = 2.0;
/// Scores that tell nothing would otherwise get a slope of 0 or below.
const LEAST_SLOPE: f64 = 1e-3;
/// With fewer pairs of held-out rows or bags from the two sides, a fitted threshold is mostly noise.
const LEAST_PAIRS: usize = 25;

/// The map from held-out scores to log-odds: `slope · (score − threshold)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Calibration {
    pub slope: f64,
    pub threshold: f64,
}

/// One draw among some classifiers' labels and, if there is one, the rest.
struct Draw<'a> {
    scores: &'a [f64],
    /// The position in `scores` of the true label, or `None` for the rest.
    outcome: Option<usize>,
    weight: f64,
}

struct Likelihood<'a> {
    draws: Vec<Draw<'a>>,
    has_rest: bool,
    /// The scores' mean and standard deviation.
    centre: f64,
    unit: f64,
}

impl Calibration {
    /// The fit of greatest likelihood. Unless the threshold `may_move`, it stays 0 as long as no
    /// other makes clearly fewer mistakes.
    pub(crate) fn fit(
        task: &Task,
        scores: &Dense<f64>,
        truth: &Dense<bool>,
        weights: &[f64],
        may_move: bool,
    ) -> Self {
        let scores = &winsorised(scores);
        let likelihood = Likelihood::new(task, scores, truth, weights);
        let rests = likelihood.draws.iter().filter(|draw| draw.outcome.is_none()).count();
        let mut threshold = 0.0;
        let sides = [rests, likelihood.draws.len() - rests];
        if sides.iter().all(|&side| side > 1) && sides[0] * sides[1] >= LEAST_PAIRS {
            let [slope, offset] = likelihood.maximum(likelihood.centre, true);
            let ends = (f64::INFINITY, f64::NEG_INFINITY);
            let (low, high) = scores.values().iter().fold(ends, |(a, b), &s| (a.min(s), b.max(s)));
            let fitted = (likelihood.centre - offset / slope * likelihood.unit).clamp(low, high);
            if may_move || likelihood.is_better_than_zero(fitted) {
                threshold = fitted;
            }
        }
        Self { slope: likelihood.maximum(threshold, false)[0] / likelihood.unit, threshold }
    }
}

/// The scores, within ten times the size of most. A held-out outlier can score any amount under a
/// linear kernel, and would outweigh all other rows.
fn winsorised(scores: &Dense<f64>) -> Dense<'static, f64> {
    let mut sizes: Vec<_> = scores.values().iter().map(|score| score.abs()).collect();
    let usual = sizes.len().checked_sub(1).map(|last| last * 3 / 4);
    let usual = usual.map_or(0.0, |at| *sizes.select_nth_unstable_by(at, f64::total_cmp).1);
    // A margin is 1, so a score of that size is never an outlier.
    let most = (10.0 * usual).max(1.0);
    scores.map(|score| score.clamp(-most, most))
}

impl<'a> Likelihood<'a> {
    fn new(task: &Task, scores: &'a Dense<f64>, truth: &Dense<bool>, weights: &[f64]) -> Self {
        let has_rest = task.several || task.rest.is_some();
        let width = if task.several { 1 } else { scores.columns() };
        let mean_weight = weights.iter().sum::<f64>() / weights.len() as f64;
        let draws = scores.values().chunks(width).zip(truth.values().chunks(width)).enumerate();
        let draws = draws.map(|(at, (own, truth))| Draw {
            scores: own,
            outcome: truth.iter().position(|&is_true| is_true),
            weight: weights[at * width / scores.columns()] / mean_weight,
        });
        let centre = mean(scores.values().iter().copied()).unwrap_or_default();
        let square = mean(scores.values().iter().map(|s| (s - centre).powi(2))).unwrap_or_default();
        Self {
            draws: draws.filter(|draw| has_rest || draw.outcome.is_some()).collect(),
            has_rest,
            centre,
            unit: if square.is_normal() { square.sqrt() } else { 1.0 },
        }
    }

    /// A sign test, at two standard deviations, on the draws that the two thresholds decide apart.
    fn is_better_than_zero(&self, threshold: f64) -> bool {
        let gains = self.draws.iter().map(|Draw { scores, outcome, weight }| {
            let winner = best(scores);
            let is_right = |threshold| (scores[winner] > threshold).then_some(winner) == *outcome;
            weight * (f64::from(is_right(threshold)) - f64::from(is_right(0.0)))
        });
        gains.clone().sum::<f64>() > 2.0 * gains.map(|gain| gain * gain).sum::<f64>().sqrt()
    }

    /// Newton's method on `[slope, offset]`, for log-odds `slope · (score − origin) / unit + offset`.
    fn maximum(&self, origin: f64, with_offset: bool) -> [f64; 2] {
        let mut point = [PRIOR_SLOPE, 0.0];
        for _ in 0..50 {
            let (loss, [ga, gb], [haa, hab, hbb]) = self.expand(origin, point);
            let determinant = haa * hbb - hab * hab;
            let step = match with_offset {
                true => [(hbb * ga - hab * gb) / determinant, (haa * gb - hab * ga) / determinant],
                false => [ga / haa, 0.0],
            };
            let better = (0..20)
                .map(|halvings| 0.5_f64.powi(halvings))
                .map(|t| [(point[0] - t * step[0]).max(LEAST_SLOPE), point[1] - t * step[1]])
                .take_while(|next| (next[0] - point[0]).hypot(next[1] - point[1]) > 1e-4)
                .find(|&next| self.expand(origin, next).0 < loss);
            let Some(better) = better else { break };
            point = better;
        }
        point
    }

    /// The penalised negative log-likelihood, its gradient and its Hessian's upper triangle.
    fn expand(&self, origin: f64, [slope, offset]: [f64; 2]) -> (f64, [f64; 2], [f64; 3]) {
        let excess = slope - PRIOR_SLOPE;
        let mut loss = PRIOR * (excess * excess + offset * offset) / 2.0;
        let (mut gradient, mut hessian) = ([PRIOR * excess, PRIOR * offset], [PRIOR, 0.0, PRIOR]);
        let mut chances = Vec::new();
        for Draw { scores, outcome, weight } in &self.draws {
            let size = |class: usize| (scores[class] - origin) / self.unit;
            chances.clear();
            chances.extend((0..scores.len()).map(|class| slope * size(class) + offset));
            chances.extend(self.has_rest.then_some(0.0));
            let log_total = softmax(&mut chances);
            let moment = |power| (0..scores.len()).map(|c| chances[c] * size(c).powi(power)).sum();
            let [mass, mean, square]: [f64; 3] = [0, 1, 2].map(moment);
            let (own_size, own_mass) = outcome.map_or((0.0, 0.0), |class| (size(class), 1.0));
            loss += weight * (log_total - slope * own_size - offset * own_mass);
            gradient[0] += weight * (mean - own_size);
            gradient[1] += weight * (mass - own_mass);
            hessian[0] += weight * (square - mean * mean);
            hessian[1] += weight * mean * (1.0 - mass);
            hessian[2] += weight * mass * (1.0 - mass);
        }
        (loss, gradient, hessian)
    }
}

/// The probabilities of scores whose threshold is 0.
pub(crate) fn probabilities(task: &Task, slope: f64, scores: &Dense<f64>) -> Probabilities {
    let rest = task.rest.as_ref().filter(|_| !task.several);
    let classes: Vec<_> = task.classes.iter().chain(rest).cloned().collect();
    let logit = |row, column| scores.row(row).get(column).map_or(0.0, |score| slope * score);
    let mut values = Dense::from_fn(scores.rows(), classes.len(), logit);
    if task.several {
        values = values.map(|logit| 1.0 / (1.0 + (-logit).exp()));
    } else {
        values.values_mut().chunks_mut(classes.len()).for_each(|row| _ = softmax(row));
    }
    Probabilities { classes, values }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// At each of 21 scores, 200 rows of which the share `chance(score)` is positive.
    fn fit(chance: impl Fn(f64) -> f64, may_move: bool) -> Calibration {
        let classes = vec!["yes".into()];
        let task = Task { classes, rest: Some("no".into()), rest_is_open: false, several: false };
        let score = |row: usize| (row / 200) as f64 / 10.0 - 1.0;
        let scores = Dense::from_fn(4200, 1, |row, _| score(row));
        let truth =
            Dense::from_fn(4200, 1, |row, _| (row % 200) as f64 + 0.5 < 200.0 * chance(score(row)));
        Calibration::fit(&task, &scores, &truth, &[1.0; 4200], may_move)
    }

    #[test]
    fn recovers_a_logistic_curve() {
        let curve = |score: f64| 1.0 / (1.0 + (-5.0 * (score - 0.3)).exp());
        let Calibration { slope, threshold } = fit(curve, true);
        assert!((slope - 5.0).abs() < 0.1 && (threshold - 0.3).abs() < 0.01, "{slope} {threshold}");
    }

    #[test]
    fn a_trusted_threshold_moves_only_on_clear_evidence() {
        let around = |middle: f64| move |score: f64| 1.0 / (1.0 + (-5.0 * (score - middle)).exp());
        assert_eq!(fit(around(0.01), false).threshold, 0.0);
        assert!((fit(around(0.4), false).threshold - 0.4).abs() < 0.01);
    }

    #[test]
    fn misleading_scores_keep_a_positive_slope_and_a_threshold_among_them() {
        let Calibration { slope, threshold } = fit(|score| 0.2 - score / 10.0, true);
        assert!(slope > 0.0 && threshold.abs() <= 1.0, "{slope} {threshold}");
    }
}
