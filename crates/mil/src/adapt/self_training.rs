//! Learning from the target rows' guessed labels.

use tutelage_core::{Dense, Features, Monitor, Result};
use tutelage_linalg::{Expansion, GramSettings, Kernel, RidgeKernel, RidgeSolver};
use tutelage_linalg::{axpy, dot, group_means, softmax};

use super::groups::Neighbours;
use super::samples::{Samples, highest, mean_of_each};
use super::shares::target_shares;
use crate::space::Space;

/// The target rows whose labels are guessed, and the training rows on which that is rehearsed.
const ROWS: usize = 2048;
/// With fewer distinct target rows, the guesses add more noise than they remove.
const LEAST_ROWS: usize = 50;
/// The accuracy that guessing may cost in a rehearsal, for each share by which the target's scores
/// spread less than the training rows'. Only where a shift has weakened them is there much to gain.
const STAKE: f64 = 0.3;
/// The weakening at which the correction is made in full, and the share of it that is made at none.
const FULL_WEAKENING: f64 = 0.2;
const LEAST_STRENGTH: f64 = 0.25;
/// The weight of a group's mean. It has less noise than a row, and stands for several.
const GROUP_WEIGHT: f64 = 2.0;
/// The total variation distance from equal shares at which the guesses keep to the target's shares
/// in full: that of nine rows in ten in one of two classes.
const LOPSIDED: f64 = 0.4;
/// Steps of scaling the guesses to the shares.
const SCALINGS: usize = 20;

/// Guesses soft labels for the target rows, and corrects a classifier by a ridge regression on them
/// (Bruzzone and Marconcini, 2010). A [`RidgeRegression`](crate::RidgeRegression) does this whenever
/// it has a target.
///
/// Each guess comes from a fit that leaves the row itself out, so a wrong one does not confirm
/// itself. The procedure is first rehearsed on training rows, and dropped if it spoils their labels,
/// as it does where near rows are not of one class. The model keeps means of target rows, and no row.
///
/// ```
/// use tutelage_mil::{RidgeRegression, SelfTraining};
///
/// let self_training = SelfTraining { rounds: 2, ..SelfTraining::default() };
/// let learner = RidgeRegression { self_training, ..RidgeRegression::default() };
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SelfTraining {
    /// How often the labels are guessed.
    pub rounds: usize,
    /// The log-odds that one standard deviation of the scores is worth in a guess.
    pub confidence: f64,
}

impl Default for SelfTraining {
    fn default() -> Self {
        Self { rounds: 5, confidence: 2.5 }
    }
}

/// Ridge regressions on a few rows, in one kernel. Labels and scores here run from 0 to 1, with a
/// row for each training or target row and a column for each class, the rest included.
struct Regressions<'a> {
    kernel: Kernel,
    /// The kernel's variance, which is the unit of penalties.
    variance: f64,
    gram: &'a GramSettings,
    monitor: &'a Monitor,
}

impl SelfTraining {
    /// The `functions` of a regression on labels of ±1 at the cost `c`, corrected for the target.
    /// Gives `None` if there is no target, or nothing sound to learn from it.
    pub(crate) fn adapt(
        &self,
        functions: &Expansion,
        c: f64,
        space: &Space,
        monitor: &Monitor,
    ) -> Result<Option<Expansion>> {
        let (kernel, data) = (space.features.kernel, &space.data);
        let can_guess = kernel != Kernel::Precomputed && data.is_exclusive() && self.rounds > 0;
        let Some(target) = space.target.as_ref().filter(|_| can_guess) else { return Ok(None) };
        let samples = Samples::new(data, [&space.features.rows, target], ROWS, &space.gram)?;
        let variance = space.features.variance()?;
        let regressions = Regressions { kernel, variance, gram: &samples.gram, monitor };
        let neighbours = Neighbours::new(&samples.target)?;
        let strength = self.rehearse(&samples, space.cost_unit()? / c, &regressions)?;
        if neighbours.distinct.len() < LEAST_ROWS || strength == 0.0 {
            return Ok(None);
        }
        let shares = match data.target_shares.filter(|shares| shares.len() == samples.count) {
            Some(shares) => shares.to_vec(),
            None => target_shares(&samples, monitor)?,
        };
        let rows = samples.target.select(&neighbours.distinct);
        let scores = functions.evaluate(&rows, monitor)?.map(|signed| (signed + 1.0) / 2.0);
        let scores = with_rest(&scores, samples.count);
        let (guesses, _) = self.guesses(&rows, &scores, &shares, &regressions)?;

        // A mean has less noise than its rows, so its own score would not show what they lack.
        let groups = neighbours.groups(&classes_of(&guesses));
        let averaged = |values: Dense<f64>| {
            group_means(&values.into(), &groups).map(|means| means.to_dense().into_owned())
        };
        let (labels, before) = (averaged(guesses)?, averaged(scores)?);
        let (means, class_weights) = (group_means(&rows, &groups)?, class_weights(space, &samples));
        let wanted = Dense::from_fn(data.classes.len(), groups.len(), |class, group| {
            2.0 * strength * (labels.row(group)[class] - before.row(group)[class])
        });
        let weight = |group| GROUP_WEIGHT * dot::<f64, f64>(labels.row(group), &class_weights);
        let weights = (0..groups.len()).map(weight).collect();
        functions.plus(&regressions.fit(&means, weights, 1.0, &wanted)?).map(Some)
    }

    /// The last guesses for `rows` that start with `scores`, and the held-out scores that follow.
    fn guesses(
        &self,
        rows: &Features,
        scores: &Dense<f64>,
        shares: &[f64],
        regressions: &Regressions,
    ) -> Result<(Dense<'static, f64>, Dense<'static, f64>)> {
        let Regressions { kernel, variance, gram, monitor } = *regressions;
        let kernel = RidgeKernel::new(kernel, rows, None, gram, monitor)?;
        let ridge = RidgeSolver::new(&kernel, vec![1.0; rows.rows()], variance, monitor)?;
        let (height, width) = (scores.rows(), scores.columns());
        let start = scores.clone().into_owned();
        (0..self.rounds).try_fold((start.clone(), start), |(_, latest), _| {
            let guesses = self.guess(latest, shares);
            let wanted = |class, row| guesses.row(row)[class] - scores.row(row)[class];
            let found = ridge.leave_one_out(Dense::from_fn(width, height, wanted))?;
            let corrected = |row, class| scores.row(row)[class] + found.row(class)[row];
            Ok((guesses, Dense::from_fn(height, width, corrected)))
        })
    }

    /// Soft labels from scores. A shift of domain raises some classes' scores on all rows, so each
    /// class's mean is removed. That presumes nearly equal shares. The further the `shares` are from
    /// equal, the more are the guesses scaled to meet them (Sinkhorn and Knopp, 1967).
    fn guess(&self, scores: Dense<'static, f64>, shares: &[f64]) -> Dense<'static, f64> {
        let (mut scores, deviation) = centred(scores);
        let (slope, width) = (self.confidence / deviation, scores.columns());
        for row in scores.values_mut().chunks_mut(width) {
            row.iter_mut().for_each(|score| *score *= slope);
            softmax(row);
        }
        let distance: f64 =
            shares.iter().map(|share| (share - 1.0 / width as f64).abs() / 2.0).sum();
        let heed = (distance / LOPSIDED).powi(2).min(1.0);
        let blend = |(own, share): (f64, &f64)| own + heed * (share - own);
        let goals: Vec<_> = mean_of_each(&scores).into_iter().zip(shares).map(blend).collect();
        for _ in 0..SCALINGS {
            let factor = |(own, goal): (f64, &f64)| goal.max(1e-12) / own.max(1e-100);
            let factors: Vec<_> =
                mean_of_each(&scores).into_iter().zip(&goals).map(factor).collect();
            for row in scores.values_mut().chunks_mut(width) {
                let total: f64 = dot(row, &factors);
                row.iter_mut().zip(&factors).for_each(|(guess, factor)| *guess *= factor / total);
            }
        }
        scores
    }

    /// The share of the correction to make. It is 0 if, with half of the drawn training rows as the
    /// target of the other half, guessing costs more accuracy than the real target stands to gain.
    fn rehearse(&self, samples: &Samples, penalty: f64, regressions: &Regressions) -> Result<f64> {
        let (classes, mut order) =
            (samples.drawn(&samples.classes), Vec::from_iter(0..samples.rows.len()));
        order.sort_by_key(|&at| classes[at]);
        let [known, hidden] =
            [0, 1].map(|first| Vec::from_iter(order.iter().copied().skip(first).step_by(2)));
        if hidden.len() < LEAST_ROWS {
            return Ok(LEAST_STRENGTH);
        }
        let labels = Dense::from_fn(samples.count, known.len(), |class, at| {
            f64::from(classes[known[at]] == class)
        });
        let (weights, rows) = (vec![1.0; known.len()], samples.source.select(&hidden));
        let functions =
            regressions.fit(&samples.source.select(&known), weights, penalty, &labels)?;
        let before = functions.evaluate(&rows, regressions.monitor)?;
        let (_, after) = self.guesses(&rows, &before, &samples.shares(), regressions)?;

        let accuracy = |scores: &Dense<f64>| {
            let found = classes_of(scores).into_iter().zip(&hidden);
            found.filter(|&(class, &at)| class == classes[at]).count() as f64 / hidden.len() as f64
        };
        let loss = accuracy(&before) - accuracy(&after);
        let of_target = functions.evaluate(&samples.target, regressions.monitor)?;
        let weakening = 1.0 - centred(of_target).1 / centred(before).1;
        let is_refused = loss > STAKE * weakening.max(0.0);
        Ok(if is_refused { 0.0 } else { (weakening / FULL_WEAKENING).clamp(LEAST_STRENGTH, 1.0) })
    }
}

impl Regressions<'_> {
    /// A function for each row of `targets`.
    fn fit(
        &self,
        rows: &Features,
        weights: Vec<f64>,
        penalty: f64,
        targets: &Dense<f64>,
    ) -> Result<Expansion> {
        let kernel = RidgeKernel::new(self.kernel, rows, None, self.gram, self.monitor)?;
        let ridge = RidgeSolver::new(&kernel, weights, penalty * self.variance, self.monitor)?;
        Ok(ridge.fit(targets)?.functions)
    }
}

/// Each class's mean weight in training, relative to that of all rows. Its guessed rows inherit it.
fn class_weights(space: &Space, samples: &Samples) -> Vec<f64> {
    let (weights, mut sums) = (space.positive_weights(), vec![0.0; samples.count]);
    let total: f64 = weights.iter().sum();
    samples.classes.iter().zip(weights).for_each(|(&class, weight)| sums[class] += weight / total);
    let relative = |(sum, share): (f64, f64)| if share > 0.0 { sum / share } else { 1.0 };
    sums.into_iter().zip(samples.shares()).map(relative).collect()
}

/// The `scores` in `count` columns, of which a further one holds what the classes leave to the rest.
fn with_rest(scores: &Dense<f64>, count: usize) -> Dense<'static, f64> {
    Dense::from_fn(scores.rows(), count, |row, class| {
        let own = scores.row(row);
        own.get(class).copied().unwrap_or_else(|| 1.0 - own.iter().sum::<f64>())
    })
}

/// The scores less each class's mean, and their standard deviation then.
fn centred(mut scores: Dense<'static, f64>) -> (Dense<'static, f64>, f64) {
    let means = mean_of_each(&scores);
    scores.values_mut().chunks_mut(means.len()).for_each(|row| axpy(row, -1.0, &means));
    let variance = dot::<f64, f64>(scores.values(), scores.values()) / scores.values().len() as f64;
    (scores, variance.sqrt().max(1e-12))
}

fn classes_of(scores: &Dense<f64>) -> Vec<usize> {
    scores.values().chunks(scores.columns()).map(highest).collect()
}
