//! One model of each row's true label.
//!
//! [`confusion`] models labels that were mistaken for another class, and [`relevance`] hits of no
//! class at all. [`hearing`] decides how far each source of scores counts, [`question`] applies all
//! three to the rows, and this module runs the rounds.

mod confusion;
mod hearing;
mod inquiry;
mod question;
mod relevance;
mod sample;
mod sources;
mod verdict;

use std::num::NonZeroUsize;

use tutelage_core::{Dense, Memory, Monitor, Result, ensure_positive};
use tutelage_linalg::{GramSettings, RidgeKernel, RidgeSolver};

pub use self::hearing::Hearing;
use self::inquiry::Inquiry;
use self::sources::{HeldOut, Outside, Source};
pub use self::verdict::{ClassVerdict, RowVerdict, Verdict};
use crate::embedding::Embedding;
use crate::fit::Fit;
use crate::learner::{Learner, Uses};
use crate::ridge::RidgeRegression;
use crate::space::Space;
use crate::workspace::Workspace;

/// Beyond this many rows, the views' regressions take fewer landmarks than the student's, from the
/// range [`RANKS`]. They only have to tell a label from its rivals, and run in every round.
const MANY_ROWS: usize = 16_384;
const RANKS: [usize; 2] = [256, 512];

/// Ridge regression on the labels that the rows probably have in truth.
///
/// A given label may stand for another class, or for none. Kernel ridge regression on each view
/// scores every row from all the other rows. Those scores, and any outside
/// [`Evidence`](crate::Evidence), give a prior on the row's true class, and a confusion matrix
/// gives the chance of its label (Dawid and Skene, 1979; Raykar and others, 2010). The posterior
/// replaces the labels, as in generalised distillation (Lopez-Paz, Bottou, Schölkopf and Vapnik,
/// 2016), and the rows are scored again. Where nothing shows that labels are wrong, they stay.
///
/// ```
/// use tutelage_mil::{Features, Labels, Monitor, Space, SpaceSettings, Teacher, TrainingSet};
///
/// // Two clusters, in which every tenth row has the other's label.
/// let place = |row: usize| (row / 100 * 300 + row) as f64;
/// let rows = Features::dense(200, 1, (0..200).map(place).collect::<Vec<_>>())?;
/// let label = |row: usize| ["cat", "dog"][(row / 100 + usize::from(row % 10 == 5)) % 2];
/// let labels = Labels::new((0..200).map(label))?;
///
/// let space = Space::new(&TrainingSet::new(&rows, &labels)?, &SpaceSettings::default())?;
/// let verdict = Teacher::default().judge(&space, &Monitor::default())?;
/// assert!(verdict.rows[15].suspicion > 0.9 && verdict.rows[16].suspicion < 0.1);
/// assert_eq!(verdict.rows[15].suggested(), labels.find("cat"));
/// # Ok::<(), tutelage_mil::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Teacher {
    /// How often the rows are scored, at least once. Each round also confirms the last one's errors.
    pub rounds: u32,
    /// The ridge penalty of the views' regressions, in units of their kernel's variance.
    pub penalty: f64,
    /// The posterior's share in a soft label, up to 1. The given label keeps the rest, so that a
    /// later round can take a verdict back.
    pub reliance: f64,
    /// The classifier that learns from the soft labels.
    pub student: RidgeRegression,
}

impl Default for Teacher {
    fn default() -> Self {
        Self { rounds: 3, penalty: 1.2, reliance: 0.8, student: RidgeRegression::default() }
    }
}

impl Learner for Teacher {
    fn uses(&self) -> Uses {
        Uses { privileged: true, evidence: true, ..self.student.uses() }
    }

    fn cost_factors(&self) -> &'static [f64] {
        self.student.cost_factors()
    }

    fn learn(&self, workspace: &mut Workspace) -> Result<Fit> {
        let key = [self.rounds.into(), self.penalty, self.reliance];
        let labels = match workspace.taught.take().filter(|(settings, _)| *settings == key) {
            Some((_, labels)) => labels,
            None => {
                workspace.clear();
                self.judge(workspace.space, &workspace.monitor)?.targets
            }
        };
        let mut fit = self.student.learn_labels("Teacher", &labels, workspace)?;
        fit.in_force.privileged = workspace.space.privileged.is_some();
        workspace.taught = Some((key, labels));
        Ok(fit)
    }
}

impl Teacher {
    /// Judges every label of the space's training set.
    pub fn judge(&self, space: &Space, monitor: &Monitor) -> Result<Verdict> {
        ensure_positive("the teacher's reliance", self.reliance)?;
        let (data, weights) = (&space.data, space.positive_weights());
        let trusted = data.trusted.map_or_else(|| vec![false; weights.len()], <[_]>::to_vec);
        let mut inquiry = Inquiry::new(data, &weights, &trusted);
        let outside = data.evidence.iter().map(|e| Outside::new(e, data.labels, &inquiry.classes));
        let outside: Vec<_> = outside.collect();
        let outside: Vec<&dyn Source> = outside.iter().map(|source| source as _).collect();
        let mut targets = inquiry.screen(&outside);

        let views: Vec<_> = [&space.features].into_iter().chain(&space.privileged).collect();
        let settings = for_each_view(&space.gram, &targets, views.len());
        let kernels = views.iter().map(|view| {
            RidgeKernel::new(view.kernel, &view.rows, view.present.as_deref(), &settings, monitor)
        });
        let kernels = kernels.collect::<Result<Vec<_>>>()?;
        let judges = views.iter().zip(&kernels);
        let judges = judges.map(|(view, kernel)| self.regression(view, kernel, &weights, monitor));
        let judges = judges.collect::<Result<Vec<_>>>()?;

        let rounds = self.rounds.max(1) as usize;
        for round in 0..rounds {
            monitor.report("judging the labels", round, rounds)?;
            let scores = views.iter().zip(&judges).enumerate().map(|(at, (view, judge))| {
                inquiry.listens_to(at).then(|| held_out(view, judge, &targets)).transpose()
            });
            let scores = scores.collect::<Result<Vec<_>>>()?;
            let views = scores.iter().map(|scores| scores.as_ref().map(|scores| scores as _));
            let sources: Vec<_> = views.chain(outside.iter().copied().map(Some)).collect();
            inquiry.revise(&sources, self.reliance.min(1.0) as f32, &mut targets, monitor)?;
            if !inquiry.finds_mistakes() {
                break;
            }
        }
        Ok(inquiry.conclude(targets, space.privileged.is_some()))
    }

    fn regression<'k>(
        &self,
        view: &Embedding,
        kernel: &'k RidgeKernel,
        weights: &[f64],
        monitor: &Monitor,
    ) -> Result<RidgeSolver<'k>> {
        let unit = view.variance()? * weights.iter().sum::<f64>() / weights.len() as f64;
        let weights = match &view.present {
            Some(rows) => rows.iter().map(|&row| weights[row]).collect(),
            None => weights.to_vec(),
        };
        RidgeSolver::new(kernel, weights, self.penalty * unit, monitor)
    }
}

/// The settings of each view's kernel, in the memory that the soft labels and the views' scores
/// leave. Its factor is kept whole if that can be done, or each round would compute it again.
fn for_each_view(settings: &GramSettings, targets: &Dense<f32>, views: usize) -> GramSettings {
    let matrices = size_of_val(targets.values()) * (views + 1);
    let share = settings.memory.0.saturating_sub(matrices).max(settings.memory.0 / 4) / views;
    let rows = targets.columns();
    // The system that is factorised takes a little of the share too.
    let affordable = (share / 10 * 9 / (rows * size_of::<f32>())).clamp(RANKS[0], RANKS[1]);
    let rank = settings.rank.or(NonZeroUsize::new(affordable).filter(|_| rows > MANY_ROWS));
    GramSettings { memory: Memory(share), rank, ..*settings }
}

fn held_out<'v>(
    view: &'v Embedding,
    regression: &RidgeSolver,
    targets: &Dense<f32>,
) -> Result<HeldOut<'v>> {
    let own = match &view.present {
        Some(rows) => Dense::from_fn(targets.rows(), rows.len(), |c, at| targets.row(c)[rows[at]]),
        None => targets.clone().into_owned(),
    };
    Ok(HeldOut::new(regression.leave_one_out(own)?, view.present.as_deref()))
}
