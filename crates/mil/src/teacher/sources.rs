//! Scores of rows against classes: from a view's regression, or from outside.

use std::ops::Range;

use tutelage_core::{Dense, Labels};

use super::sample::Tally;
use crate::evidence::Evidence;

/// Something that scores rows against the classes that are judged.
pub(super) trait Source: Sync {
    /// Writes a row's scores for `classes`, and tells whether the source knows the row. If not,
    /// they are those of an average row.
    fn read(&self, row: usize, classes: Range<usize>, out: &mut [f32]) -> bool;

    /// Whether it was fitted to these labels, so that its scores estimate the classes' chances.
    fn is_view(&self) -> bool;
}

/// What a regression on one view predicts for each row when that row is left out.
pub(super) struct HeldOut<'a> {
    /// A row for each class, and a column for each row that has the view.
    scores: Dense<'static, f32>,
    /// The rows, ascending, that have the view, unless all do.
    present: Option<&'a [usize]>,
    means: Vec<f32>,
}

impl<'a> HeldOut<'a> {
    pub(super) fn new(scores: Dense<'static, f32>, present: Option<&'a [usize]>) -> Self {
        let total = |class| scores.row(class).iter().map(|&score| f64::from(score)).sum::<f64>();
        let mean = |class| (total(class) / scores.columns() as f64) as f32;
        Self { means: (0..scores.rows()).map(mean).collect(), scores, present }
    }
}

impl Source for HeldOut<'_> {
    fn read(&self, row: usize, classes: Range<usize>, out: &mut [f32]) -> bool {
        let place = self.present.map_or(Some(row), |present| present.binary_search(&row).ok());
        match place {
            Some(at) => classes.zip(out).for_each(|(class, out)| *out = self.scores.row(class)[at]),
            None => out.copy_from_slice(&self.means[classes]),
        }
        place.is_some()
    }

    fn is_view(&self) -> bool {
        true
    }
}

/// Outside scores, less what their column has in common and what their row has. One name may be
/// close to every caption, and one caption to every name.
pub(super) struct Outside<'a> {
    scores: &'a Dense<'a, f32>,
    /// The column of each class that has one.
    columns: Vec<Option<usize>>,
    column_means: Vec<f32>,
    /// NaN for a row that is missing.
    row_means: Vec<f32>,
    /// Brings scores of any size to about 1.
    factor: f32,
}

impl<'a> Outside<'a> {
    /// Matches the columns of `evidence` to `classes`, which are numbers among the `labels`.
    pub(super) fn new(evidence: &'a Evidence, labels: &Labels, classes: &[usize]) -> Self {
        let scores = &evidence.scores;
        let rows = || (0..scores.rows()).map(|row| scores.row(row));
        let mut tallies = vec![Tally::default(); scores.columns()];
        for row in rows().filter(|row| !row.iter().any(|score| score.is_nan())) {
            tallies.iter_mut().zip(row).for_each(|(tally, &score)| tally.add(score.into(), 1.0));
        }
        let column_means: Vec<_> = tallies.iter().map(|tally| tally.mean() as f32).collect();
        let widest = tallies.iter().map(Tally::deviation).fold(0.0, f64::max) as f32;
        // "None of the classes" counts as one more column of average scores, or a lone column
        // would be left with nothing.
        let row_mean = |row: &[f32]| {
            let excess = row.iter().zip(&column_means).map(|(score, mean)| score - mean);
            excess.sum::<f32>() / (row.len() + 1) as f32
        };
        let named: Vec<_> = evidence.classes.iter().map(|name| labels.find(name)).collect();
        let column = |&class: &usize| named.iter().position(|&named| named == Some(class));
        Self {
            scores,
            columns: classes.iter().map(column).collect(),
            row_means: rows().map(row_mean).collect(),
            column_means,
            factor: if widest.is_normal() { widest.recip() } else { 0.0 },
        }
    }
}

impl Source for Outside<'_> {
    fn read(&self, row: usize, classes: Range<usize>, out: &mut [f32]) -> bool {
        let (scores, row_mean) = (self.scores.row(row), self.row_means[row]);
        let centred = |at: usize| (scores[at] - self.column_means[at] - row_mean) * self.factor;
        for (column, out) in self.columns[classes].iter().zip(out) {
            *out = column.filter(|_| !row_mean.is_nan()).map_or(0.0, centred);
        }
        !row_mean.is_nan()
    }

    fn is_view(&self) -> bool {
        false
    }
}
