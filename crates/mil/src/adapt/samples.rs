//! The rows on which the evidence about a target is weighed.

use tutelage_core::{Dense, Features, Result};
use tutelage_eval::stratified_sample;
use tutelage_linalg::{GramSettings, column_means, spaced_rows};

use crate::data::TrainingSet;

/// The kernel matrices of a sample for which there must be memory.
const MATRICES: usize = 4;
/// Fewer target rows say too little of their domain.
pub(super) const LEAST_TARGET_ROWS: usize = 20;

/// Some of the training rows, and some of the target rows.
#[derive(Debug)]
pub(super) struct Samples {
    pub source: Features<'static>,
    pub target: Features<'static>,
    /// The training rows that were drawn.
    pub rows: Vec<usize>,
    /// The class of every training row, drawn or not: its place among those that are learned, or
    /// the next place for the rest.
    pub classes: Vec<usize>,
    /// The number of places.
    pub count: usize,
    /// For regressions on the samples.
    pub gram: GramSettings,
}

impl Samples {
    /// Up to `most` of the `source` rows, which stand for those of `data`, and of the `target` rows.
    pub(super) fn new(
        data: &TrainingSet,
        [source, target]: [&Features; 2],
        most: usize,
        gram: &GramSettings,
    ) -> Result<Self> {
        let fitting = (gram.memory.0 / MATRICES / size_of::<f64>()).isqrt();
        let (most, learned) = (fitting.clamp(LEAST_TARGET_ROWS, most), data.classes.len());
        let mut places = vec![learned; data.labels.classes().len() + 1];
        data.classes.iter().enumerate().for_each(|(place, &class)| places[class] = place);
        let classes: Vec<_> = data.strata().into_iter().map(|stratum| places[stratum]).collect();
        let rows = stratified_sample(&classes, None, most, 1, gram.seed)?;
        Ok(Self {
            source: source.select(&rows),
            target: spaced_rows(target, most),
            count: learned + usize::from(classes.contains(&learned)),
            gram: GramSettings { rank: None, ..gram.clone() },
            rows,
            classes,
        })
    }

    /// Of a value for every training row, those of the rows that were drawn.
    pub(super) fn drawn<T: Copy>(&self, values: &[T]) -> Vec<T> {
        self.rows.iter().map(|&row| values[row]).collect()
    }

    /// A row for each class: 1 where a drawn row has it, and otherwise 0.
    pub(super) fn labels(&self) -> Dense<'static, f64> {
        let has = |class, at: usize| f64::from(self.classes[self.rows[at]] == class);
        Dense::from_fn(self.count, self.rows.len(), has)
    }

    /// The classes' shares of all training rows.
    pub(super) fn shares(&self) -> Vec<f64> {
        let mut shares = vec![0.0; self.count];
        self.classes.iter().for_each(|&class| shares[class] += 1.0 / self.classes.len() as f64);
        shares
    }

    /// A weight for every training row that gives the classes these `shares`.
    pub(super) fn weights_for(&self, shares: &[f64]) -> Vec<f64> {
        let own = self.shares();
        self.classes.iter().map(|&class| shares[class] / own[class]).collect()
    }
}

/// Each column's mean.
pub(super) fn mean_of_each(values: &Dense<f64>) -> Vec<f64> {
    column_means(&values.slice(0..values.rows()).into())
}

/// The position of the highest score.
pub(super) fn highest(scores: &[f64]) -> usize {
    (0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap_or_default()
}
