//! All that a [`Model`](crate::Model) has learned, as plain data, for those who save it.
//!
//! [`Model::state`](crate::Model::state) lends it, and `Model::try_from` takes it back after
//! checking that its parts fit together. These types change with the method, so a file format
//! should convert them to structs of its own, as `tutelage-pipeline` does.

pub use crate::classes::Classes;
pub use crate::dictionary::{Dictionary, Statistics, Usage};
pub use crate::discriminant::{
    Cache, Centroids, ClassMoments, ColumnSums, DenseSums, Discriminant, Embedding, Exemplars,
    KernelMap, LocalRidge, Shrinkage, SparseSums, Tuning, ViewMoments,
};
pub use crate::learner::{Classifier, Learner, Schema};
pub use crate::reservoir::{Reservoir, Sharing};
pub use crate::samples::{Entries, Sample};
pub use crate::scaling::{Limits, Shape};
pub use crate::voting::Voter;

/// A whole model.
#[derive(Clone, Debug)]
pub struct State {
    /// What it is for.
    pub schema: Schema,
    /// What was learned from every full batch.
    pub settled: Learner,
    /// The samples since then, which wait for their batch to fill.
    pub pending: Vec<Sample>,
}

impl State {
    /// Whether the parts fit together, so that no use of them can panic.
    pub(crate) fn is_sound(&self) -> bool {
        let Schema { shapes, classes, settings } = &self.schema;
        let settled = self.settled.reservoir.class_counts().len();
        let numbered_in_turn = |count: usize, sample: &Sample| {
            (sample.class <= count).then(|| count.max(sample.class + 1))
        };
        let widths: Vec<_> = shapes.iter().map(|shape| shape.columns).collect();
        settings.validate().is_ok()
            && classes.is_sound()
            && (1..=crate::Model::MAX_VIEWS).contains(&shapes.len())
            && shapes.iter().all(Shape::is_sound)
            && self.settled.is_sound(&self.schema)
            && self.pending.len() < settings.batch_size
            && self.pending.iter().all(|sample| sample.is_sound(&widths, classes.names.len()))
            && self.pending.iter().try_fold(settled, numbered_in_turn) == Some(classes.names.len())
    }
}
