//! Evidence from the columns of sparse views: each sample's cosine with each class's centroid.
//!
//! A few atoms capture a vocabulary's common words, whereas it is the rare ones that name a class.
//! So these sums bypass the codes, and weigh a column the more, the less it is used.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tutelage_core::Dense;

use crate::block::Block;
use crate::samples::{Batch, Pattern, Shape};

/// A centroid that keeps less than this share of its squared length without a sample is empty.
const ROUNDING: f64 = 1e-4;

/// For each sparse view, the columns that its samples have used. Every row counts at length 1.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Centroids(BTreeMap<usize, Columns>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Columns(BTreeMap<u32, Column>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Column {
    /// Σ x² over all samples.
    squares: f64,
    /// Σ x for each class that has used it.
    sums: BTreeMap<u32, f32>,
}

impl Centroids {
    pub(super) fn new(shapes: &[Shape]) -> Self {
        let sparse = (0..shapes.len()).filter(|&view| shapes[view].is_sparse);
        Self(sparse.map(|view| (view, Columns::default())).collect())
    }

    /// Whether a sample with these views has a sparse one.
    pub(super) fn apply_to(&self, pattern: Pattern) -> bool {
        self.0.keys().any(|view| pattern >> view & 1 == 1)
    }

    pub(super) fn add(&mut self, batch: &Batch, classes: &[usize]) {
        for (&view, columns) in &mut self.0 {
            let block = &batch.blocks[view];
            for (row, class) in block.pick(classes).into_iter().enumerate() {
                for (at, value) in block.direction(row) {
                    let column = columns.0.entry(at).or_default();
                    column.squares += value * value;
                    *column.sums.entry(class as u32).or_default() += value as f32;
                }
            }
        }
    }

    /// Each sample's cosine with each of `count` classes, summed over its sparse views.
    ///
    /// Samples that were added can be left out of their own centroids, by giving their classes.
    pub(super) fn cosines(
        &self,
        batch: &Batch,
        count: usize,
        left_out: Option<&[usize]>,
    ) -> Dense<'static, f64> {
        let mut cosines = Dense::zeros(batch.rows, count);
        for (&view, columns) in &self.0 {
            columns.add_cosines(&batch.blocks[view], left_out, &mut cosines);
        }
        cosines
    }

    pub(super) fn is_sound(&self, shapes: &[Shape], classes: usize) -> bool {
        let is_sound = |Column { squares, sums }: &Column| {
            (0.0..f64::MAX).contains(squares)
                && sums.iter().all(|(&class, sum)| (class as usize) < classes && sum.is_finite())
        };
        self.0.keys().eq(Self::new(shapes).0.keys())
            && self.0.values().flat_map(|columns| columns.0.values()).all(is_sound)
    }
}

impl Columns {
    fn add_cosines(&self, block: &Block, left_out: Option<&[usize]>, cosines: &mut Dense<f64>) {
        let (count, unseen) = (cosines.columns(), Column::default());
        let total: f64 = self.0.values().map(|column| column.squares).sum();
        // The mean use of a column keeps one that was seen once from outweighing the rest.
        let mean = total.max(1.0) / self.0.len().max(1) as f64;
        let weight = |column: &Column| (column.squares + mean).recip();
        let mut squares = vec![0.0; count];
        for column in self.0.values() {
            for (&class, &sum) in &column.sums {
                squares[class as usize] += weight(column) * f64::from(sum).powi(2);
            }
        }

        let rows = cosines.values_mut().par_chunks_mut(count).enumerate();
        rows.for_each(|(position, cosines)| {
            let Ok(row) = block.positions.binary_search(&position) else { return };
            let (mut products, mut own) = (vec![0.0; count], 0.0);
            for (at, value) in block.direction(row) {
                let column = self.0.get(&at).unwrap_or(&unseen);
                let weighted = weight(column) * value;
                own += weighted * value;
                for (&class, &sum) in &column.sums {
                    products[class as usize] += weighted * f64::from(sum);
                }
            }
            for (class, (&product, &square)) in products.iter().zip(&squares).enumerate() {
                let (product, left) = match left_out.is_some_and(|of| of[position] == class) {
                    true => (product - own, square - 2.0 * product + own),
                    false => (product, square),
                };
                if own > 0.0 && left > ROUNDING * square {
                    cosines[class] += product / (own * left).sqrt();
                }
            }
        });
    }
}
