//! Judging which positive labels to trust.

use tutelage_core::{Dense, Memory, Monitor, Result};
use tutelage_linalg::{GramSettings, Ridge};

use crate::embedding::Embedding;
use crate::explained::explained;
use crate::fit::Fit;
use crate::learner::{Learner, Uses};
use crate::ridge::RidgeRegression;
use crate::space::Space;
use crate::workspace::Workspace;

/// Ridge regression on labels that all views have judged, in the manner of generalised
/// distillation (Lopez-Paz, Bottou, Schölkopf and Vapnik, 2016).
///
/// Kernel ridge regression on each view predicts every row's label from all the other rows. A
/// positive row that scores below its class's mean loses trust in proportion. The views count by
/// how much of the labels they explain, so one that knows nothing is hardly heard. The trust then
/// replaces the labels, and the judgement is repeated. The [crate's example](crate) shows its use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Teacher {
    /// How often the labels are judged.
    pub rounds: u32,
    /// The judges' ridge penalty, in units of their kernel's variance.
    pub penalty: f64,
    /// The classifier that learns from the trust.
    pub student: RidgeRegression,
}

impl Default for Teacher {
    fn default() -> Self {
        Self { rounds: 4, penalty: 1.2, student: RidgeRegression::default() }
    }
}

impl Learner for Teacher {
    fn uses(&self) -> Uses {
        Uses { privileged: true, ..self.student.uses() }
    }

    fn cost_factors(&self) -> &'static [f64] {
        self.student.cost_factors()
    }

    fn learn(&self, workspace: &mut Workspace) -> Result<Fit> {
        let key = [self.rounds.into(), self.penalty];
        let trust = match workspace.taught.take().filter(|(settings, _)| *settings == key) {
            Some((_, trust)) => trust,
            None => {
                workspace.clear();
                self.trust(workspace.space, &workspace.monitor)?
            }
        };
        let mut fit = self.student.learn_labels("Teacher", &trust, workspace)?;
        fit.in_force.privileged = workspace.space.privileged.is_some();
        workspace.taught = Some((key, trust));
        Ok(fit)
    }
}

/// One view's regression, on the rows that have the view.
struct Judge<'a> {
    ridge: Ridge<'a>,
    rows: Vec<usize>,
}

impl Teacher {
    /// The trust, from 0 to 1, in each 1 of the training set's
    /// [`positives`](crate::TrainingSet::positives). Zeros stay 0.
    pub fn trust(&self, space: &Space, monitor: &Monitor) -> Result<Dense<'static, f64>> {
        let views: Vec<_> = [&space.features].into_iter().chain(&space.privileged).collect();
        self.trust_by(space, &views, monitor)
    }

    /// As [`trust`](Self::trust), by some of the space's views alone.
    pub fn trust_by(
        &self,
        space: &Space,
        views: &[&Embedding],
        monitor: &Monitor,
    ) -> Result<Dense<'static, f64>> {
        let (gram, positives, weights) =
            (&space.gram, space.data.positives(), space.positive_weights());
        let settings = GramSettings { memory: Memory(gram.memory.0 / views.len()), ..*gram };
        let grams = views.iter().map(|view| {
            Ridge::gram(view.kernel, &view.rows, view.present.as_deref(), &settings, monitor)
        });
        let grams = grams.collect::<Result<Vec<_>>>()?;
        let judges = views.iter().zip(&grams).map(|(view, gram)| {
            let rows = view.present.clone().unwrap_or_else(|| (0..weights.len()).collect());
            let unit = view.variance()? * weights.iter().sum::<f64>() / weights.len() as f64;
            let ridge = Ridge::new(
                gram,
                rows.iter().map(|&row| weights[row]).collect(),
                self.penalty * unit,
                monitor,
            )?;
            Ok(Judge { ridge, rows })
        });
        let judges = judges.collect::<Result<Vec<_>>>()?;

        let mut trust = positives.clone();
        for _ in 0..self.rounds {
            let scores = consensus(&judges, &trust)?;
            for class in 0..positives.rows() {
                revise(trust.row_mut(class), positives.row(class), scores.row(class));
            }
        }
        Ok(trust)
    }
}

/// Each row's held-out score for each class, averaged over the views that it has.
fn consensus(judges: &[Judge], labels: &Dense<f64>) -> Result<Dense<'static, f64>> {
    let mut sums = Dense::<f64>::zeros(labels.rows(), labels.columns());
    let mut totals = sums.clone();
    for Judge { ridge, rows } in judges {
        let targets =
            Dense::from_fn(labels.rows(), rows.len(), |class, at| labels.row(class)[rows[at]]);
        let scores = ridge.leave_one_out(&targets)?;
        for class in 0..labels.rows() {
            let weight = explained(targets.row(class), scores.row(class)).powi(2);
            for (&row, score) in rows.iter().zip(scores.row(class)) {
                sums.row_mut(class)[row] += weight * score;
                totals.row_mut(class)[row] += weight;
            }
        }
    }
    Ok(Dense::from_fn(sums.rows(), sums.columns(), |c, row| sums.row(c)[row] / totals.row(c)[row]))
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
