//! A bounded random sample of everything seen, with an equal share for each class.

use rand::Rng;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};
use tutelage_core::Result;

use crate::numeric::generator;
use crate::samples::{Sample, Shape};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Reservoir {
    capacity: usize,
    seed: u64,
    /// The samples kept, by class.
    kept: Vec<Vec<Sample>>,
    /// The number offered, by class.
    offered: Vec<usize>,
}

impl Reservoir {
    pub(crate) fn new(capacity: usize, seed: u64) -> Self {
        Self { capacity, seed, kept: Vec::new(), offered: Vec::new() }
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
            } else if self.kept[class].len() < self.capacity / count {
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

    pub(crate) fn is_sound(&self, shapes: &[Shape], classes: usize) -> bool {
        let samples = || self.kept.iter().flatten();
        (self.kept.len(), self.offered.len()) == (classes, classes)
            && self.offered.iter().all(|count| (1..usize::MAX / 8 / classes).contains(count))
            && samples().count() == self.seen().min(self.capacity).max(1)
            && samples().all(|sample| sample.is_sound(shapes, classes))
    }
}
