//! The views' kernel features side by side, and their moments.

use tutelage_core::{Dense, Result};

use super::Context;
use super::centroids::{Centroids, Profile};
use super::kernel_map::KernelMap;
use super::moments::{ClassMoments, Embedded};
use super::neighbours::{Codes, Exemplars};
use crate::dictionary::Dictionary;
use crate::samples::{Batch, Pattern};
use crate::scaling::Shape;

/// The maps from samples to codes and features, and what has been gathered under them: the
/// moments and exemplars cover the samples that were added since the maps were chosen.
#[derive(Clone, Debug)]
pub struct Embedding {
    /// One for each view.
    pub maps: Vec<KernelMap>,
    /// Of the features.
    pub moments: ClassMoments,
    /// The codes among which neighbours are found, if any are.
    pub exemplars: Option<Exemplars>,
    /// The number of classes known when the maps were chosen.
    pub classes_at_start: usize,
}

impl Embedding {
    /// Chooses features from the present atoms, with landmarks from the reservoir.
    pub(super) fn new(context: &Context) -> Result<Self> {
        let Context { shapes, dictionaries, settings, .. } = *context;
        let samples = context.reservoir.in_proportion(context.reservoir.shuffled());
        let share = settings.landmarks / shapes.len();
        let map = |(at, dictionary): (usize, &Dictionary)| {
            let having = samples.iter().copied().filter(|sample| sample.pattern() >> at & 1 == 1);
            let batch = Batch::gather(&having.take(share.max(256)).collect::<Vec<_>>(), shapes)?;
            KernelMap::new(&dictionary.atoms, settings.ridge, &batch.blocks[at], share.max(1))
        };
        let maps: Vec<_> = dictionaries.iter().enumerate().map(map).collect::<Result<_>>()?;
        let moments = ClassMoments::new(maps.iter().map(KernelMap::width));
        let exemplars = Exemplars::new(&maps, settings);
        Ok(Self { maps, moments, exemplars, classes_at_start: context.hierarchy.classes() })
    }

    /// Adds samples whose classes are among the first `count`.
    pub(super) fn add(&mut self, batch: &Batch, classes: &[usize], count: usize) -> Result<()> {
        let codes = self.codes(batch);
        self.moments.add(self.features(batch, &codes)?, classes, count);
        self.offer_exemplars(batch, &codes, classes)
    }

    /// Offers coded samples to the exemplars alone.
    pub(super) fn offer_exemplars(
        &mut self,
        batch: &Batch,
        codes: &[Dense<f32>],
        classes: &[usize],
    ) -> Result<()> {
        let Some(exemplars) = &mut self.exemplars else { return Ok(()) };
        exemplars.offer(&Codes::new(&self.maps, batch, codes), classes)
    }

    /// The codes of each of the batch's blocks.
    pub(super) fn codes(&self, batch: &Batch) -> Vec<Dense<'static, f32>> {
        let views = self.maps.iter().zip(&batch.blocks);
        views.map(|(map, block)| block.correlations(&map.projection)).collect()
    }

    pub(super) fn features(&self, batch: &Batch, codes: &[Dense<f32>]) -> Result<Embedded> {
        let mut values = Dense::zeros(batch.rows, self.moments.width());
        for (at, span) in self.moments.spans(Pattern::MAX) {
            let features = self.maps[at].features(&codes[at])?;
            for (row, &position) in batch.blocks[at].positions.iter().enumerate() {
                values.row_mut(position)[span.clone()].copy_from_slice(features.row(row));
            }
        }
        Ok(Embedded { values, patterns: batch.patterns() })
    }

    /// The profile of each view's centroids, among `count` classes.
    pub(super) fn profiles(&self, centroids: &[Centroids], count: usize) -> Vec<Profile> {
        centroids.iter().zip(&self.maps).map(|(view, map)| view.profile(map, count)).collect()
    }

    pub(super) fn is_sound(&self, shapes: &[Shape], atoms: usize, classes: usize) -> bool {
        let Self { maps, moments, exemplars, .. } = self;
        maps.len() == shapes.len()
            && maps.iter().zip(shapes).all(|(map, shape)| map.is_sound(atoms, shape.columns))
            && moments.is_sound(&maps.iter().map(KernelMap::width).collect::<Vec<_>>(), classes)
            && exemplars.as_ref().is_none_or(|exemplars| exemplars.is_sound(maps, classes))
    }
}
