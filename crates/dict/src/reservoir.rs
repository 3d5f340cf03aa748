//! A bounded random sample of everything seen, with an equal share for each class.

use rand::Rng;
use rand::seq::SliceRandom;
use tutelage_core::Result;

use crate::numeric::generator;
use crate::samples::Sample;

/// A bounded random sample of each class.
#[derive(Clone, Debug)]
pub struct Reservoir {
    /// The most samples that are kept.
    pub capacity: usize,
    /// Decides which are.
    pub seed: u64,
    /// How the classes divide the capacity.
    pub sharing: Sharing,
    /// The samples kept, by class.
    pub kept: Vec<Vec<Sample>>,
    /// The number offered, by class.
    pub offered: Vec<usize>,
}

/// How the classes divide a full reservoir.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// Small classes keep every sample and large ones the same number, in whatever order they came.
    Level,
    /// A class that came early keeps more, and users of the sample make no allowance for that. It
    /// is the rule of a model from version 0.1, until that is first updated.
    FirstCome,
}

impl Reservoir {
    pub(crate) fn new(capacity: usize, seed: u64) -> Self {
        Self { capacity, seed, sharing: Sharing::Level, kept: Vec::new(), offered: Vec::new() }
    }

    /// Offers a sample of each of `classes`. `read` is called with the positions that are wanted.
    pub(crate) fn offer(
        &mut self,
        classes: &[usize],
        read: impl Fn(usize) -> Result<Sample>,
    ) -> Result<()> {
        let earlier = self.seen();
        let mut rng = generator(self.seed, earlier);
        let count = classes.iter().fold(self.kept.len(), |count, &class| count.max(class + 1));
        self.kept.resize(count, Vec::new());
        self.offered.resize(count, 0);
        for (position, &class) in classes.iter().enumerate() {
            self.offered[class] += 1;
            if earlier + position < self.capacity {
                self.kept[class].push(read(position)?);
            } else if self.may_grow(class) {
                if let Some(largest) = self.kept.iter_mut().max_by_key(|kept| kept.len()) {
                    largest.swap_remove(rng.random_range(0..largest.len()));
                }
                self.kept[class].push(read(position)?);
            } else if let Some(slot) =
                self.kept[class].get_mut(rng.random_range(0..self.offered[class]))
            {
                *slot = read(position)?;
            }
        }
        Ok(())
    }

    /// Whether the latest sample of a class takes a place from the largest class.
    fn may_grow(&self, class: usize) -> bool {
        let size = self.kept[class].len();
        match self.sharing {
            // Only a class that has lost no sample can gain one and stay a uniform sample.
            Sharing::Level => {
                size + 1 == self.offered[class]
                    && self.kept.iter().any(|kept| kept.len() > size + 1)
            }
            Sharing::FirstCome => size < self.capacity / self.kept.len(),
        }
    }

    /// How many samples of each class were offered.
    pub(crate) fn class_counts(&self) -> &[usize] {
        &self.offered
    }

    /// How many samples were offered.
    pub(crate) fn seen(&self) -> usize {
        self.offered.iter().sum()
    }

    pub(crate) fn holds_all(&self) -> bool {
        self.seen() <= self.capacity
    }

    /// The samples kept, in a random order.
    pub(crate) fn shuffled(&self) -> Vec<&Sample> {
        let mut samples: Vec<_> = self.kept.iter().flatten().collect();
        samples.shuffle(&mut generator(!self.seed, self.seen()));
        samples
    }

    /// Whether users of the sample should allow for its thinning of the large classes.
    fn is_thinned(&self) -> bool {
        self.sharing == Sharing::Level && !self.holds_all()
    }

    /// Brings the samples of thinned classes forward, so that the first ones come as near to the
    /// stream's proportions as they can.
    pub(crate) fn in_proportion<'a>(&self, samples: Vec<&'a Sample>) -> Vec<&'a Sample> {
        if !self.is_thinned() {
            return samples;
        }
        let share = |class: usize| self.kept[class].len() as f64 / self.offered[class] as f64;
        let place = |(at, sample): (usize, &'a Sample)| (at as f64 * share(sample.class), sample);
        let mut placed: Vec<_> = samples.into_iter().enumerate().map(place).collect();
        placed.sort_by(|a, b| a.0.total_cmp(&b.0));
        placed.into_iter().map(|(_, sample)| sample).collect()
    }

    /// Weights, with a mean of 1, that give kept samples of `classes` the stream's proportions.
    pub(crate) fn weights(&self, classes: &[usize]) -> Vec<f64> {
        if !self.is_thinned() {
            return vec![1.0; classes.len()];
        }
        let mut tally = vec![0.0; self.offered.len()];
        classes.iter().for_each(|&class| tally[class] += 1.0);
        let weights = || classes.iter().map(|&class| self.offered[class] as f64 / tally[class]);
        let mean = weights().sum::<f64>() / classes.len() as f64;
        weights().map(|weight| weight / mean).collect()
    }

    /// Whether it holds what it should: samples of at most `classes` classes, of these `widths`.
    pub(crate) fn is_sound(&self, widths: &[usize], classes: usize) -> bool {
        let fits = |(class, (kept, &offered)): (usize, (&Vec<Sample>, &usize))| {
            (kept.len()..usize::MAX / 8 / classes).contains(&offered)
                && kept
                    .iter()
                    .all(|sample| sample.class == class && sample.is_sound(widths, classes))
        };
        self.kept.len() == self.offered.len()
            && self.kept.len() <= classes
            && self.kept.iter().zip(&self.offered).enumerate().all(fits)
            && self.kept.iter().flatten().count() == self.seen().min(self.capacity).max(1)
    }
}
