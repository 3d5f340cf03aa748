//! The views' kernel features side by side, and their moments.

use serde::{Deserialize, Serialize};
use tutelage_core::{Dense, Result};

use super::Context;
use super::centroids::{Centroids, Profile};
use super::lift::Lift;
use super::moments::{Lifted, Moments};
use crate::dictionary::Dictionary;
use crate::samples::{Batch, Pattern, Shape};

/// The moments cover the samples that were added since the features were chosen.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Features {
    lifts: Vec<Lift>,
    pub(super) moments: Moments,
    /// The number of classes known when they were chosen.
    pub(super) classes_at_start: usize,
}

impl Features {
    /// Chooses features from the present atoms, with landmarks from the reservoir.
    pub(super) fn new(context: &Context) -> Result<Self> {
        let Context { shapes, dictionaries, settings, .. } = *context;
        let (samples, share) = (context.reservoir.shuffled(), settings.landmarks / shapes.len());
        let lift = |(at, dictionary): (usize, &Dictionary)| {
            let having = samples.iter().copied().filter(|sample| sample.pattern() >> at & 1 == 1);
            let batch = Batch::gather(&having.take(share.max(256)).collect::<Vec<_>>(), shapes)?;
            Lift::new(&dictionary.atoms, settings.ridge, &batch.blocks[at], share.max(1))
        };
        let lifts: Vec<_> = dictionaries.iter().enumerate().map(lift).collect::<Result<_>>()?;
        let moments = Moments::new(lifts.iter().map(Lift::width));
        Ok(Self { lifts, moments, classes_at_start: context.hierarchy.classes() })
    }

    /// Adds samples whose classes are among the first `count`.
    pub(super) fn add(&mut self, batch: &Batch, classes: &[usize], count: usize) {
        self.moments.add(self.lift(batch, &self.codes(batch)), classes, count);
    }

    /// The codes of each of the batch's blocks.
    pub(super) fn codes(&self, batch: &Batch) -> Vec<Dense<'static, f32>> {
        let views = self.lifts.iter().zip(&batch.blocks);
        views.map(|(lift, block)| block.correlations(lift.projection())).collect()
    }

    pub(super) fn lift(&self, batch: &Batch, codes: &[Dense<f32>]) -> Lifted {
        let mut values = Dense::zeros(batch.rows, self.moments.width());
        for (at, span) in self.moments.spans(Pattern::MAX) {
            let features = self.lifts[at].features(&codes[at]);
            for (row, &position) in batch.blocks[at].positions.iter().enumerate() {
                values.row_mut(position)[span.clone()].copy_from_slice(features.row(row));
            }
        }
        Lifted { values, patterns: batch.patterns() }
    }

    /// The profile of each view's centroids, among `count` classes.
    pub(super) fn profiles(&self, centroids: &[Centroids], count: usize) -> Vec<Profile> {
        centroids.iter().zip(&self.lifts).map(|(view, lift)| view.profile(lift, count)).collect()
    }

    pub(super) fn is_sound(&self, shapes: &[Shape], atoms: usize, classes: usize) -> bool {
        let Self { lifts, moments, .. } = self;
        lifts.len() == shapes.len()
            && lifts.iter().zip(shapes).all(|(lift, shape)| lift.is_sound(atoms, shape.columns))
            && moments.is_sound(&lifts.iter().map(Lift::width).collect::<Vec<_>>(), classes)
    }
}
