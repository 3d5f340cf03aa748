//! Labels that were mistaken for one another.
//!
//! A row's true class `z` is hidden. Its prior is `softmax(Σ slope · scores + bias)`, over the
//! sources of scores, and the given label `y` is drawn from a confusion matrix `P(y | z)`. Both are
//! fitted to the given labels by expectation-maximisation.

use rayon::prelude::*;
use tutelage_core::Dense;
use tutelage_linalg::{Cholesky, axpy, dot, softmax};

use super::sample::{Drawn, Sample, Tally};

/// Later steps move the posterior by less than its sampling error.
const STEPS: usize = 12;
/// The rows of each class that smooth the confusion matrix. Half have the right label, and half
/// any label, so that the data decide in either direction.
const SMOOTHING: f64 = 10.0;
/// The share of right labels that the steps start from.
const FIRST_GUESS: f64 = 0.7;
/// The rows of one parallel task.
const CHUNK: usize = 128;

/// The chance of each true class, given a row's scores and its label.
#[derive(Debug)]
pub(super) struct Confusion {
    /// The weight of each source's scores. None is below 0.
    pub slopes: Vec<f32>,
    biases: Vec<f32>,
    /// `P(y | z)`, with a row for each `y`.
    chances: Dense<'static, f32>,
    /// The weight of rows behind each column of `chances`.
    support: Vec<f32>,
}

/// How a [`Confusion`] does on the rows that it was fitted to.
pub(super) struct Assessment {
    /// The share of the labels that it takes to be wrong.
    pub wrong: f64,
    /// The logarithm of each label's likelihood, with the row left out of the confusion matrix.
    likelihoods: Vec<f64>,
}

/// What some rows of one label add to a step.
struct Expectation {
    label: usize,
    prior: Vec<f32>,
    posterior: Vec<f32>,
    /// The posterior of the rows whose labels may be wrong.
    confused: Vec<f32>,
    gradient: Vec<f64>,
    /// The covariance of the sources' scores under the prior, and under the posterior.
    covariances: [Dense<'static, f64>; 2],
}

impl Confusion {
    /// Fits the model to `tables`, each of which has a source's scores for the sample's rows.
    pub(super) fn fit(sample: &Sample, tables: &[&Dense<f32>]) -> Self {
        let spread = |table: &&Dense<f32>| {
            let scores = table.values().iter().map(|&score| (score.into(), 1.0));
            Some(Tally::from_iter(scores).deviation()).filter(|s| *s > 1e-9).unwrap_or(1.0)
        };
        let spreads: Vec<_> = tables.iter().map(spread).collect();
        let mut model = Self {
            slopes: spreads.iter().map(|s| (s * tables.len() as f64).recip() as f32).collect(),
            biases: vec![0.0; sample.width()],
            chances: Dense::zeros(sample.width(), sample.width()),
            support: Vec::new(),
        };
        model.set_chances(sample, &[], FIRST_GUESS);

        let mut chunks = Vec::new();
        for rows in sample.rows.chunk_by(|a, b| a.label == b.label).flat_map(|r| r.chunks(CHUNK)) {
            let first = chunks.last().map_or(0, |(at, last): &(usize, &[Drawn])| at + last.len());
            chunks.push((first, rows));
        }
        for _ in 0..STEPS {
            let expect = |&(first, rows): &(usize, &[Drawn])| model.expect(first, rows, tables);
            let parts: Vec<_> = chunks.par_iter().map(expect).collect();
            model.step_slopes(&parts, &spreads);
            model.step_biases(&parts);
            model.set_chances(sample, &parts, 0.5);
        }
        model
    }

    /// Writes the chance of each class from one row's `scores` alone.
    pub(super) fn prior<'s>(&self, scores: impl Iterator<Item = &'s [f32]>, out: &mut [f32]) {
        out.copy_from_slice(&self.biases);
        scores.zip(&self.slopes).for_each(|(scores, &slope)| axpy(out, slope, scores));
        softmax(out);
    }

    /// Turns a row's prior into its posterior, given its label.
    pub(super) fn condition(&self, label: usize, is_trusted: bool, chances: &mut [f32]) {
        chances.iter_mut().zip(self.chances.row(label)).for_each(|(chance, of)| *chance *= of);
        let total: f32 = chances.iter().sum();
        if is_trusted || !total.is_normal() {
            chances.fill(0.0);
            chances[label] = 1.0;
        } else {
            chances.iter_mut().for_each(|chance| *chance /= total);
        }
    }

    /// The posterior of each of the sample's rows.
    pub(super) fn posteriors(
        &self,
        sample: &Sample,
        tables: &[&Dense<f32>],
    ) -> Dense<'static, f32> {
        let mut all = Dense::zeros(sample.rows.len(), sample.width());
        for (at, drawn) in sample.rows.iter().enumerate() {
            self.prior(tables.iter().map(|table| table.row(at)), all.row_mut(at));
            self.condition(drawn.label, drawn.is_trusted, all.row_mut(at));
        }
        all
    }

    pub(super) fn assess(&self, sample: &Sample, tables: &[&Dense<f32>]) -> Assessment {
        let (mut prior, mut posterior) = (self.biases.clone(), self.biases.clone());
        let (mut wrong, mut likelihoods) = (Tally::default(), Vec::new());
        let shares = sample.shares();
        for (at, &Drawn { label, weight, is_trusted, .. }) in sample.rows.iter().enumerate() {
            self.prior(tables.iter().map(|table| table.row(at)), &mut prior);
            posterior.copy_from_slice(&prior);
            self.condition(label, is_trusted, &mut posterior);
            wrong.add(1.0 - f64::from(posterior[label]), weight);
            let least = (SMOOTHING / 2.0 * shares[label]) as f32;
            let through = |class: usize| {
                let (own, support) = (weight as f32 * posterior[class], self.support[class]);
                let count = (self.chances.row(label)[class] * support - own).max(least);
                prior[class] * count / (support - own).max(count)
            };
            let likelihood =
                if is_trusted { prior[label] } else { (0..prior.len()).map(through).sum() };
            likelihoods.push(f64::from(likelihood.max(f32::MIN_POSITIVE)).ln());
        }
        Assessment { wrong: wrong.mean(), likelihoods }
    }

    fn expect(&self, first: usize, rows: &[Drawn], tables: &[&Dense<f32>]) -> Expectation {
        let (zeros, sources) = (vec![0.0; self.biases.len()], tables.len());
        let mut part = Expectation {
            label: rows[0].label,
            prior: zeros.clone(),
            posterior: zeros.clone(),
            confused: zeros.clone(),
            gradient: vec![0.0; sources],
            covariances: [(); 2].map(|()| Dense::zeros(sources, sources)),
        };
        let (mut chances, mut products, mut means) = (zeros.clone(), zeros, vec![0.0; sources]);
        for (at, &Drawn { label, weight, is_trusted, .. }) in (first..).zip(rows) {
            let mut add_moments = |chances: &[f32], side: usize| {
                for (a, table) in tables.iter().enumerate() {
                    let pairs = chances.iter().zip(table.row(at));
                    products.iter_mut().zip(pairs).for_each(|(out, (p, score))| *out = p * score);
                    means[a] = f64::from(dot(chances, table.row(at)));
                    part.gradient[a] += [-weight, weight][side] * means[a];
                    for b in 0..=a {
                        let moment = f64::from(dot(&products, tables[b].row(at)));
                        part.covariances[side].row_mut(a)[b] +=
                            weight * (moment - means[a] * means[b]);
                    }
                }
            };
            self.prior(tables.iter().map(|table| table.row(at)), &mut chances);
            add_moments(&chances, 0);
            axpy(&mut part.prior, weight as f32, &chances);
            self.condition(label, is_trusted, &mut chances);
            add_moments(&chances, 1);
            axpy(&mut part.posterior, weight as f32, &chances);
            if !is_trusted {
                axpy(&mut part.confused, weight as f32, &chances);
            }
        }
        part
    }

    /// A Newton step on the slopes that are free to move.
    ///
    /// The likelihood's curvature is the prior's covariance less the posterior's, which need not
    /// be positive, and the prior's alone gives the safe but slow step of EM. This lies between.
    fn step_slopes(&mut self, parts: &[Expectation], spreads: &[f64]) {
        let gradient = |a: usize| parts.iter().map(|part| part.gradient[a]).sum::<f64>();
        let free = (0..spreads.len()).filter(|&a| self.slopes[a] > 0.0 || gradient(a) > 0.0);
        let free: Vec<_> = free.collect();
        let factorised = |discount: f64| {
            Cholesky::new(Dense::from_fn(free.len(), free.len(), |i, j| {
                let (a, b) = (free[i.max(j)], free[i.min(j)]);
                let sum =
                    |side: usize| parts.iter().map(|p| p.covariances[side].row(a)[b]).sum::<f64>();
                sum(0) - discount * sum(1) + f64::from(a == b) * 1e-3 * spreads[a].powi(2)
            }))
        };
        let Some(curvature) = factorised(0.5).or_else(|| factorised(0.0)) else { return };
        let mut steps: Vec<_> = free.iter().map(|&a| gradient(a)).collect();
        curvature.solve(&mut steps);
        for (a, step) in free.into_iter().zip(steps) {
            // Far from the optimum the curvature misleads, so a slope may at most about double.
            let reach = f64::from(self.slopes[a]).max(spreads[a].recip());
            self.slopes[a] = (self.slopes[a] + step.clamp(-reach / 2.0, reach) as f32).max(0.0);
        }
    }

    /// Iterative proportional fitting, which gives each class the same weight before and after
    /// its labels are seen.
    fn step_biases(&mut self, parts: &[Expectation]) {
        let (mut prior, mut posterior) =
            (vec![1.0_f64; self.biases.len()], vec![1.0; self.biases.len()]);
        for part in parts {
            axpy(&mut prior, 1.0, &part.prior);
            axpy(&mut posterior, 1.0, &part.posterior);
        }
        for ((bias, prior), posterior) in self.biases.iter_mut().zip(prior).zip(posterior) {
            *bias += (posterior / prior).ln() as f32;
        }
    }

    /// Counts the confusions in `parts`, beside smoothing rows of which the share `right` keeps
    /// its class's label.
    fn set_chances(&mut self, sample: &Sample, parts: &[Expectation], right: f64) {
        let (shares, width) = (sample.shares(), sample.width());
        let mut counts = Dense::from_fn(width, width, |label, class| {
            let is_right = label == class && shares[label] > 0.0;
            (SMOOTHING * (right * f64::from(is_right) + (1.0 - right) * shares[label])) as f32
        });
        parts.iter().for_each(|part| axpy(counts.row_mut(part.label), 1.0, &part.confused));
        self.support = vec![0.0; width];
        (0..width).for_each(|label| axpy(&mut self.support, 1.0, counts.row(label)));
        for row in counts.values_mut().chunks_mut(width) {
            row.iter_mut().zip(&self.support).for_each(|(count, support)| *count /= support);
        }
        self.chances = counts;
    }
}

impl Assessment {
    /// Whether this model explains the labels better than `other`, beyond chance.
    pub(super) fn beats(&self, other: &Self, sample: &Sample) -> bool {
        let gains = self.likelihoods.iter().zip(&other.likelihoods).map(|(own, other)| own - other);
        let weights = sample.rows.iter().map(|drawn| drawn.weight);
        Tally::from_iter(gains.zip(weights)).is_clearly_positive()
    }

    /// Whether this model explains the labels better than one in which none is wrong.
    pub(super) fn shows_mistakes(&self, sample: &Sample, tables: &[&Dense<f32>]) -> bool {
        let rows = sample.rows.iter().map(|&drawn| Drawn { is_trusted: true, ..drawn }).collect();
        let clean = Sample { rows, totals: sample.totals.clone() };
        self.beats(&Confusion::fit(&clean, tables).assess(&clean, tables), sample)
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// Rows drawn from the model itself, with a slope of 3 on the first source and none on the
    /// second. The share `flipped` of class 0 is labelled 1.
    fn drawn(flipped: f64) -> (Sample, [Dense<'static, f32>; 2]) {
        const ROWS: usize = 6000;
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let tables = [(); 2].map(|()| Dense::from_fn(ROWS, 3, |_, _| rng.random_range(-2.0..2.0)));
        let mut label = |row| {
            let mut gumbel = |score: &f32| 3.0 * score - (-rng.random::<f32>().ln()).ln();
            let draws: Vec<_> = tables[0].row(row).iter().map(&mut gumbel).collect();
            let class = (0..3).max_by(|&a, &b| draws[a].total_cmp(&draws[b])).unwrap() as u32;
            class + u32::from(class == 0 && rng.random_bool(flipped))
        };
        let labels: Vec<_> = (0..ROWS).map(&mut label).collect();
        let sample = Sample::new(&labels, 3, &[1.0; ROWS], &[false; ROWS]);
        let rows: Vec<_> = sample.rows.iter().map(|drawn| drawn.row).collect();
        (sample, tables.map(|table| table.select(&rows)))
    }

    #[test]
    fn recovers_the_slopes_and_the_confusions() {
        let (sample, tables) = drawn(0.3);
        let tables = tables.each_ref();
        let model = Confusion::fit(&sample, &tables);
        assert!((model.slopes[0] - 3.0).abs() < 0.3 && model.slopes[1] < 0.1, "{model:?}");
        assert!((model.chances.row(1)[0] - 0.3).abs() < 0.04, "{model:?}");
        let assessment = model.assess(&sample, &tables);
        assert!((assessment.wrong - 0.1).abs() < 0.025, "{}", assessment.wrong);
        assert!(assessment.shows_mistakes(&sample, &tables));
    }

    #[test]
    fn classes_that_merely_overlap_show_no_mistakes() {
        let (sample, tables) = drawn(0.0);
        let tables = tables.each_ref();
        let assessment = Confusion::fit(&sample, &tables).assess(&sample, &tables);
        assert!(!assessment.shows_mistakes(&sample, &tables));
    }
}
