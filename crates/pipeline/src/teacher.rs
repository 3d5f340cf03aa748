//! Judges which positive labels to trust.
//!
//! Kernel ridge regression on each view predicts every row's label from all the other rows. A
//! positive row that scores below its class's mean loses trust in proportion. The views count by
//! how much of the labels they explain, so one that knows nothing is hardly heard. The trust then
//! replaces the labels, and the judgement is repeated.

use tutelage_core::{Dense, Memory, Monitor, Result};
use tutelage_linalg::{GramSettings, Ridge};

use crate::candidate::Candidate;
use crate::problem::{Problem, select};
use crate::space::{Embedding, Space};
use crate::{Method, Options};

const ROUNDS: usize = 4;
/// The judges' ridge penalty, in units of their kernel's variance.
const PENALTY: f64 = 1.2;
/// The least share of the labels' variance that a view is taken to explain.
const LEAST_EXPLAINED: f64 = 1e-3;

/// One view's regression, on the rows that have the view.
struct Judge<'a> {
    ridge: Ridge<'a>,
    rows: Vec<usize>,
}

/// The trust, from 0 to 1, in each 1 of `positives`, which has a row for each class. Zeros stay 0.
pub(crate) fn trust(
    space: &Space,
    positives: &Dense<f64>,
    weights: &[f64],
    monitor: &Monitor,
) -> Result<Dense<'static, f64>> {
    let views: Vec<_> = [&space.features].into_iter().chain(&space.privileged).collect();
    trust_of(&views, &space.gram, positives, weights, monitor)
}

/// Those of `rows` that have a label which the privileged view, on its own, takes to be wrong.
pub(crate) fn doubted(
    problem: &Problem,
    rows: &[usize],
    options: &Options,
    monitor: &Monitor,
) -> Result<Vec<usize>> {
    let has_view = |&row: &usize| problem.privileged.as_ref().is_some_and(|view| view.present[row]);
    let rows: Vec<_> = rows.iter().copied().filter(has_view).collect();
    if rows.is_empty() {
        return Ok(rows);
    }
    let part = problem.select(&rows);
    let space = Space::new(&part, &Candidate::new(&part, options, Method::Teacher), true)?;
    let (views, positives) = (Vec::from_iter(&space.privileged), part.positives()?);
    let trust = trust_of(&views, &space.gram, &positives, &part.row_weights(), monitor)?;
    let is_doubted =
        |&at: &usize| (0..trust.rows()).any(|c| positives.row(c)[at] - trust.row(c)[at] > 0.5);
    Ok((0..rows.len()).filter(is_doubted).map(|at| rows[at]).collect())
}

fn trust_of(
    views: &[&Embedding],
    gram: &GramSettings,
    positives: &Dense<f64>,
    weights: &[f64],
    monitor: &Monitor,
) -> Result<Dense<'static, f64>> {
    let settings = GramSettings { memory: Memory(gram.memory.0 / views.len()), ..*gram };
    let grams = views.iter().map(|view| {
        Ridge::gram(view.kernel, &view.rows, view.present.as_deref(), &settings, monitor)
    });
    let grams = grams.collect::<Result<Vec<_>>>()?;
    let judges = views.iter().zip(&grams).map(|(view, gram)| {
        let rows = view.present.clone().unwrap_or_else(|| (0..weights.len()).collect());
        let unit = view.variance()? * weights.iter().sum::<f64>() / weights.len() as f64;
        let ridge = Ridge::new(gram, select(weights, &rows), PENALTY * unit, monitor)?;
        Ok(Judge { ridge, rows })
    });
    let judges = judges.collect::<Result<Vec<_>>>()?;

    let mut trust = positives.clone().into_owned();
    for _ in 0..ROUNDS {
        let scores = consensus(&judges, &trust)?;
        for class in 0..positives.rows() {
            revise(trust.row_mut(class), positives.row(class), scores.row(class));
        }
    }
    Ok(trust)
}

/// Each row's held-out score for each class, averaged over the views that it has.
fn consensus(judges: &[Judge], labels: &Dense<f64>) -> Result<Dense<'static, f64>> {
    let mut sums = Dense::<f64>::zeros(labels.rows(), labels.columns());
    let mut voices = sums.clone();
    for Judge { ridge, rows } in judges {
        let targets =
            Dense::from_fn(labels.rows(), rows.len(), |class, at| labels.row(class)[rows[at]]);
        let scores = ridge.leave_one_out(&targets)?;
        for class in 0..labels.rows() {
            let voice = explained(targets.row(class), scores.row(class)).powi(2);
            for (&row, score) in rows.iter().zip(scores.row(class)) {
                sums.row_mut(class)[row] += voice * score;
                voices.row_mut(class)[row] += voice;
            }
        }
    }
    Ok(Dense::from_fn(sums.rows(), sums.columns(), |c, row| sums.row(c)[row] / voices.row(c)[row]))
}

/// The share of the targets' variance that the scores explain.
pub(crate) fn explained(targets: &[f64], scores: &[f64]) -> f64 {
    let mean = targets.iter().sum::<f64>() / targets.len() as f64;
    let variation: f64 = targets.iter().map(|target| (target - mean).powi(2)).sum();
    let error: f64 =
        targets.iter().zip(scores).map(|(target, score)| (target - score).powi(2)).sum();
    (1.0 - error / variation).max(LEAST_EXPLAINED)
}

/// Updates one class's trust. If its rows lend each other no support, none is doubted more than
/// another.
fn revise(trust: &mut [f64], positives: &[f64], scores: &[f64]) {
    let rows: Vec<_> = (0..trust.len()).filter(|&row| positives[row] > 0.0).collect();
    let mean = rows.iter().map(|&row| scores[row]).sum::<f64>() / rows.len() as f64;
    if rows.len() > 2 && mean > 0.0 {
        rows.into_iter().for_each(|row| trust[row] = (scores[row] / mean).clamp(0.0, 1.0));
    }
}
