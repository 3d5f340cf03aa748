//! The discriminant's penalty and weights, chosen by leave-one-out in closed form.
//!
//! Leaving a sample out moves its class's mean and takes a rank-one term from the scatter, so one
//! factorisation gives every sample's held-out distances (Sherman–Morrison).

use std::ops::RangeInclusive;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tutelage_core::{Dense, Monitor, Result};
use tutelage_linalg::{axpy, dot, product, view, view_mut};

use super::log_prior;
use super::moments::{Lifted, Marginal, Moments};
use crate::numeric::{pattern_search, softmax};

/// The factor between neighbouring penalties.
const STEP: f64 = 3.0;
/// The most steps away from the first penalty.
const STEPS: usize = 5;
/// The range of the logarithms of the sharpness and the affinities, which start at 0.
const LOG_WEIGHTS: RangeInclusive<f64> = -10.0..=15.0;
/// The price of their squares. Without it, samples that are all right would raise them without end.
const PRICE: f64 = 0.25;
/// The log odds that a cosine of 1 is worth at an affinity of 1.
const COSINE_ODDS: f64 = 20.0;
/// The samples that the penalty stands for, when the scatter is turned into a covariance.
const PRIOR_SAMPLES: f64 = 20.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Tuning {
    /// Added to the scatter's diagonal.
    pub(super) penalty: f64,
    /// The weight of the distances. At 1, they count as the Gaussians say.
    pub(super) sharpness: f64,
    /// The weight of each view's cosines.
    affinities: Vec<f64>,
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
        Self { penalty: 1.0, sharpness: 1.0, affinities: vec![1.0; views] }
    }

    /// The fall in a class's log odds for each unit of half its squared distance.
    pub(super) fn distance_odds(&self, marginal: &Marginal) -> f64 {
        self.sharpness * (marginal.freedom + PRIOR_SAMPLES)
    }

    /// Their rise for each unit of a view's cosine with the class's centroid.
    pub(super) fn cosine_odds(&self, view: usize) -> f64 {
        self.affinities[view] * COSINE_ODDS
    }

    pub(super) fn is_sound(&self, views: usize) -> bool {
        let mut values = [&self.penalty, &self.sharpness].into_iter().chain(&self.affinities);
        self.affinities.len() == views && values.all(|value| (1e-12..1e12).contains(value))
    }
}

/// Samples that are part of the moments, and share one pattern of views.
pub(super) struct HeldOut<'a> {
    marginal: Marginal<'a>,
    samples: Dense<'static, f64>,
    classes: Vec<usize>,
    /// The views whose centroids count, each with the samples' cosines.
    cosines: Vec<(usize, Dense<'static, f32>)>,
    means: Dense<'static, f64>,
    /// For each class, its fewest samples in any of the views.
    counts: Vec<f64>,
    /// Each class's log odds among these samples, before their features are seen.
    priors: Vec<f64>,
}

impl<'a> HeldOut<'a> {
    /// Gives `None` if too few of the samples' classes can spare them.
    pub(super) fn new(
        moments: &'a Moments,
        samples: &Lifted,
        classes: &[usize],
        cosines: impl Iterator<Item = (usize, Dense<'static, f32>)>,
    ) -> Option<Self> {
        let pattern = *samples.patterns.first()?;
        let (marginal, spans) = (moments.marginal(pattern), moments.spans(pattern));
        let means = moments.means();
        let count = |class| spans.iter().map(|(at, _)| moments.views[*at].counts[class]).min();
        let counts: Vec<_> = (0..means.rows()).map(|c| count(c).unwrap_or(0) as f64).collect();
        let rows: Vec<_> = (0..classes.len()).filter(|&row| counts[classes[row]] > 1.0).collect();
        let mut tally = vec![0; counts.len()];
        classes.iter().for_each(|&class| tally[class] += 1);
        (rows.len() > 1).then(|| Self {
            samples: marginal.restrict(&samples.values.select(&rows)),
            classes: rows.iter().map(|&row| classes[row]).collect(),
            cosines: cosines.map(|(at, cosines)| (at, cosines.select(&rows))).collect(),
            means: marginal.restrict(&means),
            marginal,
            counts,
            priors: tally.into_iter().map(log_prior).collect(),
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
            let mut tuning = Tuning { penalty, sharpness: logs[0].exp(), ..near.clone() };
            for ((at, _), log) in self.cosines.iter().zip(&logs[1..]) {
                tuning.affinities[*at] = log.exp();
            }
            tuning
        };
        let cost = |logs: &[f64]| {
            let losses = self.losses(&distances, &from_logs(logs));
            losses.iter().sum::<f64>() + PRICE * dot::<f64, f64>(logs, logs)
        };
        let affinities = self.cosines.iter().map(|(at, _)| near.affinities[*at]);
        let logs = [near.sharpness].into_iter().chain(affinities).map(f64::ln).collect();
        let tuning = from_logs(&pattern_search(logs, LOG_WEIGHTS, cost));
        Ok(Trial { losses: self.losses(&distances, &tuning), tuning })
    }

    /// Each sample's Brier score.
    fn losses(&self, distances: &Dense<f64>, tuning: &Tuning) -> Vec<f64> {
        let slope = -0.5 * tuning.distance_odds(&self.marginal);
        let brier = |(row, &class): (usize, &usize)| {
            let mut odds = self.priors.clone();
            axpy(&mut odds, slope, distances.row(row));
            for (at, cosines) in &self.cosines {
                axpy(&mut odds, tuning.cosine_odds(*at), cosines.row(row));
            }
            softmax(&mut odds);
            dot::<f64, f64>(&odds, &odds) - 2.0 * odds[class] + 1.0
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
