//! The feasible labelling that maximises `(y∘α)'(K + 1)(y∘α)`, by ascent a bag at a time.

use tutelage_core::{Dense, Result};
use tutelage_linalg::{Samples, axpy, row_axpy, row_dot};

use crate::svm::binary::Binary;

/// The most rows whose labellings are all tried. Larger bags get a local search.
const ENUMERATED: usize = 10;
/// The most rows whose kernel block is held at once.
const BLOCK: usize = 256;
const MOST_PASSES: usize = 100;

/// Starts from the bags' own labels. Every `α` is positive.
pub(super) fn most_violated(
    kernel: &mut Samples,
    alpha: &[f64],
    task: &Binary,
    bags: &[Vec<usize>],
) -> Result<Vec<f64>> {
    let mut labels = task.bag_labels();
    let mut spare: Vec<_> = bags.iter().map(|bag| bag.len() - task.quota().of(bag.len())).collect();
    // The rows that can matter, each with its bag.
    let open = bags.iter().enumerate().filter(|&(bag, _)| spare[bag] > 0);
    let rows = open.flat_map(|(bag, rows)| rows.iter().map(move |&row| (bag, row)));
    let rows: Vec<_> = rows.collect();

    let mut field = Field::new(kernel);
    let everyone: Vec<_> = (0..alpha.len()).collect();
    field.add(&everyone, labels.iter().zip(alpha).map(|(y, alpha)| y * alpha).collect())?;
    for _ in 0..MOST_PASSES {
        let mut has_changed = false;
        for rows in blocks(&rows) {
            task.trainer.monitor.check()?;
            let samples: Vec<_> = rows.iter().map(|entry| entry.1).collect();
            let mut block = Block {
                kernel: field.kernel.submatrix(&samples).map(|value| value + 1.0),
                weights: samples.iter().map(|&j| labels[j] * alpha[j]).collect(),
                pulls: samples.iter().map(|&j| field.at(j)).collect(),
            };
            let mut start = 0;
            for bag in rows.chunk_by(|a, b| a.0 == b.0) {
                block.improve(start..start + bag.len(), &mut spare[bag[0].0]);
                start += bag.len();
            }
            let flipped =
                samples.iter().zip(&block.weights).filter(|&(&j, weight)| weight * labels[j] < 0.0);
            let (flipped, steps): (Vec<_>, Vec<_>) =
                flipped.map(|(&j, weight)| (j, 2.0 * weight)).unzip();
            flipped.iter().for_each(|&j| labels[j] = -labels[j]);
            has_changed |= !flipped.is_empty();
            field.add(&flipped, steps)?;
        }
        if !has_changed {
            break;
        }
    }
    Ok(labels)
}

/// Runs of at most [`BLOCK`] rows, which split only the bags that are larger.
fn blocks(mut rows: &[(usize, usize)]) -> impl Iterator<Item = &[(usize, usize)]> {
    std::iter::from_fn(move || {
        let next_bag = rows.get(BLOCK).map_or(usize::MAX, |entry| entry.0);
        let whole_bags = rows.partition_point(|entry| entry.0 < next_bag);
        rows.split_off(..if whole_bags == 0 { BLOCK } else { whole_bags })
    })
}

/// `(K + 1) v` as `v` changes. With a factor it keeps `F'v`, so that a change costs only its rows.
struct Field<'k, 'a> {
    kernel: &'k mut Samples<'a>,
    values: Dense<'static, f64>,
    total: f64,
}

impl<'k, 'a> Field<'k, 'a> {
    fn new(kernel: &'k mut Samples<'a>) -> Self {
        let values =
            Dense::zeros(1, kernel.factor().map_or(kernel.count(), |factor| factor.rank()));
        Self { kernel, values, total: 0.0 }
    }

    fn add(&mut self, samples: &[usize], steps: Vec<f64>) -> Result<()> {
        self.total += steps.iter().sum::<f64>();
        match self.kernel.factor() {
            Some(factor) => {
                samples
                    .iter()
                    .zip(steps)
                    .for_each(|(&j, step)| row_axpy(self.values.row_mut(0), step, factor.row(j)));
            }
            None => self.kernel.add_product(
                samples,
                &Dense::new(1, samples.len(), steps)?,
                &mut self.values,
            ),
        }
        Ok(())
    }

    fn at(&self, sample: usize) -> f64 {
        let values = self.values.row(0);
        self.total
            + self
                .kernel
                .factor()
                .map_or_else(|| values[sample], |f| row_dot(f.row(sample), values))
    }
}

/// Some rows' part of `K + 1`, of `v = y∘α` and of `(K + 1) v`.
struct Block {
    kernel: Dense<'static, f64>,
    weights: Vec<f64>,
    pulls: Vec<f64>,
}

impl Block {
    /// Relabels one bag's rows, of which `spare` more may still turn negative.
    fn improve(&mut self, bag: std::ops::Range<usize>, spare: &mut usize) {
        let sizes =
            bag.clone().map(|i| (self.weights[i] * self.pulls[i]).abs() + self.self_gain(i));
        let noise = 1e-10 * sizes.sum::<f64>();
        loop {
            let is_small = bag.len() <= ENUMERATED;
            let (gain, flips) = if is_small {
                self.best_subset(&bag, *spare)
            } else {
                self.best_exchange(&bag, *spare)
            };
            if gain <= noise {
                return;
            }
            *spare = (*spare as f64 - flips.iter().map(|&i| self.weights[i].signum()).sum::<f64>())
                as usize;
            for i in flips {
                axpy(&mut self.pulls, -2.0 * self.weights[i], self.kernel.row(i));
                self.weights[i] = -self.weights[i];
            }
            if is_small {
                return;
            }
        }
    }

    fn self_gain(&self, i: usize) -> f64 {
        self.weights[i].powi(2) * self.kernel.row(i)[i]
    }

    /// A quarter of what flipping one row gains.
    fn gain(&self, i: usize) -> f64 {
        self.self_gain(i) - self.weights[i] * self.pulls[i]
    }

    /// What flipping both rows gains beyond the two alone, in the same unit.
    fn joint_gain(&self, i: usize, j: usize) -> f64 {
        2.0 * self.weights[i] * self.weights[j] * self.kernel.row(i)[j]
    }

    /// The best set of rows to flip, out of all.
    fn best_subset(&self, bag: &std::ops::Range<usize>, spare: usize) -> (f64, Vec<usize>) {
        let members = |set: usize| bag.clone().filter(move |i| set >> (i - bag.start) & 1 == 1);
        // For each set, its gain and how many more negatives it leaves, from the set without its last row.
        let mut sets = vec![(0.0, 0.0)];
        for i in bag.clone() {
            for set in 0..sets.len() {
                let joint: f64 = members(set).map(|j| self.joint_gain(i, j)).sum();
                sets.push((
                    sets[set].0 + self.gain(i) + joint,
                    sets[set].1 + self.weights[i].signum(),
                ));
            }
        }
        let feasible = (0..sets.len()).filter(|&set| sets[set].1 <= spare as f64);
        let best = feasible.max_by(|&a, &b| sets[a].0.total_cmp(&sets[b].0)).unwrap_or(0);
        (sets[best].0, members(best).collect())
    }

    /// The best flip of one row or, if none gains, exchange of a positive for a negative.
    fn best_exchange(&self, bag: &std::ops::Range<usize>, spare: usize) -> (f64, Vec<usize>) {
        let (positives, negatives): (Vec<_>, Vec<_>) =
            bag.clone().partition(|&i| self.weights[i] > 0.0);
        let allowed = negatives.iter().chain(positives.iter().filter(|_| spare > 0));
        let flip = allowed.map(|&i| (self.gain(i), i)).max_by(|a, b| a.0.total_cmp(&b.0));
        if let Some((gain, i)) = flip.filter(|flip| flip.0 > 0.0) {
            return (gain, vec![i]);
        }
        let pairs = positives.iter().flat_map(|&i| negatives.iter().map(move |&j| (i, j)));
        let gains = pairs.map(|(i, j)| (self.gain(i) + self.gain(j) + self.joint_gain(i, j), i, j));
        gains
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map_or((0.0, Vec::new()), |(gain, i, j)| (gain, vec![i, j]))
    }
}
