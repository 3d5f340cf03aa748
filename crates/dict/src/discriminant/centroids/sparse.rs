//! A sparse view's centroids, compared with more weight on a column the less it is used.
//!
//! A few atoms capture a vocabulary's common words, whereas it is the rare ones that name a class.

use std::collections::BTreeMap;

use rayon::prelude::*;
use tutelage_core::Dense;

use super::Overlaps;
use crate::block::Block;

/// The columns that the samples have used.
#[derive(Clone, Debug, Default)]
pub struct SparseSums {
    /// By their index.
    pub used: BTreeMap<u32, ColumnSums>,
    /// Σ x² over all samples and columns.
    pub total: f64,
    /// The number of terms in that sum.
    pub entries: f64,
}

/// The sums of one column.
#[derive(Clone, Debug, Default)]
pub struct ColumnSums {
    /// Σ x² over all samples.
    pub squares: f64,
    /// Σ x for each class that has used it.
    pub sums: BTreeMap<u32, f32>,
}

impl SparseSums {
    pub(super) fn add(&mut self, block: &Block, classes: &[usize]) {
        for (row, &class) in classes.iter().enumerate() {
            for (at, value) in block.direction(row) {
                let column = self.used.entry(at).or_default();
                column.squares += value * value;
                (self.total, self.entries) = (self.total + value * value, self.entries + 1.0);
                *column.sums.entry(class as u32).or_default() += value as f32;
            }
        }
    }

    /// One more entry of the mean size gives a finite weight to a column that was never used.
    fn weight(&self, column: &ColumnSums) -> f64 {
        (column.squares + self.total.max(1.0) / self.entries.max(1.0)).recip()
    }

    /// The squared length of each of `count` classes' centroids.
    pub(super) fn squares(&self, count: usize) -> Vec<f64> {
        let mut squares = vec![0.0; count];
        for column in self.used.values() {
            for (&class, &sum) in &column.sums {
                squares[class as usize] += self.weight(column) * f64::from(sum).powi(2);
            }
        }
        squares
    }

    pub(super) fn overlaps(&self, block: &Block, count: usize) -> Overlaps {
        let (mut products, unseen) = (Dense::zeros(block.len(), count), ColumnSums::default());
        let of_row = |(row, products): (usize, &mut [f64])| {
            let mut square = 0.0;
            for (at, value) in block.direction(row) {
                let column = self.used.get(&at).unwrap_or(&unseen);
                let weighted = self.weight(column) * value;
                square += weighted * value;
                for (&class, &sum) in &column.sums {
                    products[class as usize] += weighted * f64::from(sum);
                }
            }
            square
        };
        let squares = products.values_mut().par_chunks_mut(count).enumerate().map(of_row).collect();
        Overlaps { products, squares }
    }

    pub(super) fn is_sound(&self, classes: usize) -> bool {
        let is_sum = |sum: &f64| (0.0..f64::MAX).contains(sum);
        let is_sound = |ColumnSums { squares, sums }: &ColumnSums| {
            is_sum(squares)
                && sums.iter().all(|(&class, sum)| (class as usize) < classes && sum.is_finite())
        };
        [self.total, self.entries].iter().all(is_sum) && self.used.values().all(is_sound)
    }
}
