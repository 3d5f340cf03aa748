//! The discriminant's penalty and weights, chosen by leave-one-out in closed form.
//!
//! Leaving a sample out moves its class's mean and takes a rank-one term from the scatter, so one
//! factorisation gives every sample's held-out distances (Sherman–Morrison).

use std::ops::RangeInclusive;

use rayon::prelude::*;
use tutelage_core::{Dense, Monitor, Result};
use tutelage_linalg::{axpy, dot, product, softmax, view, view_mut};

use super::moments::{ClassMoments, Embedded, Marginal};
use crate::numeric::pattern_search;

/// The factor between neighbouring penalties.
const STEP: f64 = 3.0;
/// The most steps away from the first penalty.
const STEPS: usize = 5;
/// The range of the logarithms of the weights, which start at 0.
const LOG_WEIGHTS: RangeInclusive<f64> = -10.0..=15.0;
/// The price of their squares. Without it, samples that are all right would raise them without end.
const PRICE: f64 = 0.25;

/// How the kinds of evidence add up to a class's log odds.
#[derive(Clone, Debug)]
pub struct Tuning {
    /// Added to the scatter's diagonal.
    pub penalty: f64,
    /// The weight of the distances. At 1, they count as the Gaussians say.
    pub sharpness: f64,
    /// The weight of each view's cosines.
    pub affinities: Vec<f64>,
    /// The weight of the neighbours' evidence.
    pub vote_weight: f64,
    /// The weight of the classes' frequencies, part of which the neighbours' votes carry already.
    pub prior_weight: f64,
    /// The log odds that a cosine of 1 is worth at an affinity of 1.
    pub cosine_unit: f64,
    /// The samples that the penalty stands for, when the scatter is turned into a covariance.
    pub penalty_samples: f64,
    /// Added to each class's count, which keeps a rare class in the running.
    pub pseudo_count: f64,
}

/// A tuning, and each held-out sample's Brier score under it.
struct Trial {
    tuning: Tuning,
    losses: Vec<f64>,
}

impl Trial {
    /// Whether the mean loss is lower than `other`'s by more than its standard error.
    fn beats(&self, other: &Self) -> bool {
        let gains = || other.losses.iter().zip(&self.losses).map(|(theirs, ours)| theirs - ours);
        let mean = gains().sum::<f64>() / self.losses.len() as f64;
        gains().sum::<f64>() > gains().map(|gain| (gain - mean).powi(2)).sum::<f64>().sqrt()
    }
}

impl Tuning {
    /// Where the search starts, and what stands if no class has a sample to spare.
    pub(super) fn first(views: usize) -> Self {
        Self {
            penalty: 1.0,
            sharpness: 1.0,
            affinities: vec![1.0; views],
            vote_weight: 1.0,
            prior_weight: 1.0,
            cosine_unit: 20.0,
            penalty_samples: 20.0,
            pseudo_count: 2.0,
        }
    }

    /// The fall in a class's log odds for each unit of half its squared distance.
    pub(super) fn distance_odds(&self, marginal: &Marginal) -> f64 {
        self.sharpness * (marginal.freedom + self.penalty_samples)
    }

    /// Their rise for each unit of a view's cosine with the class's centroid.
    pub(super) fn cosine_odds(&self, view: usize) -> f64 {
        self.affinities[view] * self.cosine_unit
    }

    /// A class's log odds from its count alone.
    pub(super) fn log_prior(&self, count: f64) -> f64 {
        self.prior_weight * (count + self.pseudo_count).ln()
    }

    pub(super) fn is_sound(&self, views: usize) -> bool {
        let weights = [&self.penalty, &self.sharpness, &self.vote_weight, &self.prior_weight];
        let units = [&self.cosine_unit, &self.penalty_samples, &self.pseudo_count];
        let mut values = weights.into_iter().chain(units).chain(&self.affinities);
        self.affinities.len() == views && values.all(|value| (1e-12..1e12).contains(value))
    }
}

/// What speaks for each class beside the distances, with a row for each sample.
#[derive(Default)]
pub(super) struct Evidence {
    /// The views whose centroids count, each with the samples' cosines.
    pub(super) cosines: Vec<(usize, Dense<'static, f32>)>,
    pub(super) votes: Option<Dense<'static, f32>>,
}

/// Samples that are part of the moments, and share one pattern of views.
pub(super) struct HeldOut<'a> {
    marginal: Marginal<'a>,
    samples: Dense<'static, f64>,
    classes: Vec<usize>,
    /// How much each sample counts.
    weights: Vec<f64>,
    evidence: Evidence,
    means: Dense<'static, f64>,
    /// For each class, its fewest samples in any of the views.
    counts: Vec<f64>,
    /// The weight of each class among these samples.
    tally: Vec<f64>,
}

impl<'a> HeldOut<'a> {
    /// Gives `None` if too few of the samples' classes can spare them.
    pub(super) fn new(
        moments: &'a ClassMoments,
        samples: &Embedded,
        classes: &[usize],
        weights: &[f64],
        Evidence { cosines, votes }: Evidence,
    ) -> Option<Self> {
        let pattern = *samples.patterns.first()?;
        let (marginal, spans) = (moments.marginal(pattern), moments.spans(pattern));
        let means = moments.means();
        let count = |class| spans.iter().map(|(at, _)| moments.views[*at].counts[class]).min();
        let counts: Vec<_> = (0..means.rows()).map(|c| count(c).unwrap_or(0) as f64).collect();
        let rows: Vec<_> = (0..classes.len()).filter(|&row| counts[classes[row]] > 1.0).collect();
        let mut tally = vec![0.0; counts.len()];
        classes.iter().zip(weights).for_each(|(&class, weight)| tally[class] += weight);
        (rows.len() > 1).then(|| Self {
            samples: marginal.restrict(&samples.values.select(&rows)),
            classes: rows.iter().map(|&row| classes[row]).collect(),
            weights: rows.iter().map(|&row| weights[row]).collect(),
            evidence: Evidence {
                cosines: cosines.iter().map(|(at, cosines)| (*at, cosines.select(&rows))).collect(),
                votes: votes.map(|votes| votes.select(&rows)),
            },
            means: marginal.restrict(&means),
            marginal,
            counts,
            tally,
        })
    }

    /// Walks from the first penalty for as long as that clearly helps.
    pub(super) fn tune(&self, first: Tuning, monitor: &Monitor) -> Result<Tuning> {
        let mut best = self.trial(first.penalty, &first)?;
        for factor in [STEP.recip(), STEP] {
            for _ in 0..STEPS {
                monitor.check()?;
                match self.trial(best.tuning.penalty * factor, &best.tuning)? {
                    trial if trial.beats(&best) => best = trial,
                    _ => break,
                }
            }
            if best.tuning.penalty != first.penalty {
                break;
            }
        }
        Ok(best.tuning)
    }

    /// Tries a penalty, with the best weights near those of `near`.
    fn trial(&self, penalty: f64, near: &Tuning) -> Result<Trial> {
        let distances = self.without_noise(self.distances(penalty)?);
        let from_logs = |logs: &[f64]| {
            let mut tuning = Tuning { penalty, ..near.clone() };
            self.searched(&mut tuning).into_iter().zip(logs).for_each(|(to, log)| *to = log.exp());
            // Frequencies can count for no more than Bayes' rule says. A higher weight would only
            // fit the bias of the held-out distances.
            tuning.prior_weight = tuning.prior_weight.min(1.0);
            tuning
        };
        let cost = |logs: &[f64]| {
            let losses = self.losses(&distances, &from_logs(logs));
            losses.iter().sum::<f64>() + PRICE * dot::<f64, f64>(logs, logs)
        };
        let logs = self.searched(&mut near.clone()).into_iter().map(|weight| weight.ln()).collect();
        let tuning = from_logs(&pattern_search(logs, LOG_WEIGHTS, cost));
        Ok(Trial { losses: self.losses(&distances, &tuning), tuning })
    }

    /// The weights on which these samples have a bearing.
    fn searched<'t>(&self, tuning: &'t mut Tuning) -> Vec<&'t mut f64> {
        let Evidence { cosines, votes } = &self.evidence;
        let mut weights = vec![&mut tuning.sharpness];
        let affinities = tuning.affinities.iter_mut().enumerate();
        let counted = affinities.filter(|(view, _)| cosines.iter().any(|(at, _)| at == view));
        weights.extend(counted.map(|(_, affinity)| affinity));
        if votes.is_some() {
            weights.extend([&mut tuning.vote_weight, &mut tuning.prior_weight]);
        }
        weights
    }

    /// Each sample's Brier score, times its weight.
    fn losses(&self, distances: &Dense<f64>, tuning: &Tuning) -> Vec<f64> {
        let slope = -0.5 * tuning.distance_odds(&self.marginal);
        let priors: Vec<_> = self.tally.iter().map(|&count| tuning.log_prior(count)).collect();
        let brier = |(row, &class): (usize, &usize)| {
            let mut odds = priors.clone();
            axpy(&mut odds, slope, distances.row(row));
            for (at, cosines) in &self.evidence.cosines {
                axpy(&mut odds, tuning.cosine_odds(*at), cosines.row(row));
            }
            if let Some(votes) = &self.evidence.votes {
                axpy(&mut odds, tuning.vote_weight, votes.row(row));
            }
            softmax(&mut odds);
            self.weights[row] * (dot::<f64, f64>(&odds, &odds) - 2.0 * odds[class] + 1.0)
        };
        self.classes.par_iter().enumerate().with_min_len(64).map(brier).collect()
    }

    /// Each sample's squared distance to each class, with that sample left out of the moments.
    pub(super) fn distances(&self, penalty: f64) -> Result<Dense<'static, f64>> {
        let factor = self.marginal.factor(penalty)?;
        let (mut samples, mut means) = (self.samples.clone(), self.means.clone());
        factor.whiten_rows(view_mut(&mut means));
        factor.whiten_rows(view_mut(&mut samples));
        let mut distances = squared_distances(&samples, &means);
        let mut present = self.classes.clone();
        present.sort_unstable();
        present.dedup();
        let between = squared_distances(&means.select(&present), &means);

        for (row, &own) in self.classes.iter().enumerate() {
            let distances = distances.row_mut(row);
            let (leverage, growth) = (distances[own], self.counts[own] / (self.counts[own] - 1.0));
            let gain = growth / (1.0 - growth * leverage).max(1e-3);
            let between = between.row(present.partition_point(|&class| class < own));
            for (distance, between) in distances.iter_mut().zip(between) {
                *distance += gain * ((*distance + leverage - between) / 2.0).powi(2);
            }
            distances[own] *= growth * growth;
        }
        Ok(distances)
    }

    /// Takes out what the means' own errors add to held-out distances: 1/n of the noise, for a
    /// mean of n samples. Left in, it would count against a sample's class, which is one short.
    fn without_noise(&self, mut distances: Dense<'static, f64>) -> Dense<'static, f64> {
        let rows = || self.classes.iter().copied().enumerate();
        let noises =
            rows().map(|(row, own)| distances.row(row)[own] * (1.0 - self.counts[own].recip()));
        let noise = noises.sum::<f64>() / self.classes.len() as f64;
        for (row, own) in rows() {
            for (class, distance) in distances.row_mut(row).iter_mut().enumerate() {
                *distance -= noise / (self.counts[class] - f64::from(class == own)).max(1.0);
            }
        }
        distances
    }
}

fn squared_distances(from: &Dense<f64>, to: &Dense<f64>) -> Dense<'static, f64> {
    let squares = |rows: &Dense<f64>| -> Vec<f64> {
        (0..rows.rows()).map(|at| dot(rows.row(at), rows.row(at))).collect()
    };
    let (left, right) = (squares(from), squares(to));
    let products = product(view(from), view(to).transpose());
    Dense::from_fn(from.rows(), to.rows(), |i, j| left[i] + right[j] - 2.0 * products.row(i)[j])
}
