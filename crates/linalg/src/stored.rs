//! Reading rows of a symmetric matrix that lie anywhere in memory.

use faer::{Accum, MatMut, MatRef};
use rayon::prelude::*;
use tutelage_core::{Dense, block_ranges};

use crate::product::row_of;
use crate::simd::add_combination;
use crate::{Real, grain, mirror_lower, view_mut};

/// Products from which it pays to copy the rows together for a matrix multiplication.
const MANY_PRODUCTS: usize = 5;

/// Adds `Σ weights[j] · matrix[rows[j], :]` to `out`, in parallel.
pub fn add_rows(out: &mut [f64], matrix: &Dense<f64>, rows: &[usize], weights: &[f64]) {
    let out = MatMut::from_row_major_slice_mut(out, 1, matrix.columns());
    StoredRows(rows.iter().map(|&row| matrix.row(row)).collect())
        .add_product(MatRef::from_row_major_slice(weights, 1, rows.len()), out);
}

/// Some rows of a symmetric matrix.
pub(crate) struct StoredRows<'a>(pub(crate) Vec<&'a [f64]>);

impl StoredRows<'_> {
    /// Adds `weights · rows` to `out`.
    pub(crate) fn add_product(&self, weights: MatRef<f64>, out: MatMut<f64>) {
        let is_many = weights.nrows() >= MANY_PRODUCTS;
        // Long runs stream best, but the sums must stay in the first-level cache.
        let longest = if is_many { 256 } else { 2048 };
        let width = out.ncols().div_ceil(out.ncols().div_ceil(longest).next_multiple_of(2).max(2));
        let width = width.next_multiple_of(8).max(8);
        let strips = out.par_col_chunks_mut(width).enumerate();
        strips.with_min_len(grain(width * self.0.len())).for_each(|(strip, mut out)| {
            let columns = strip * width..strip * width + out.ncols();
            let mut terms = Vec::new();
            for batch in block_ranges(self.0.len(), if is_many { 128 } else { 8 }) {
                let runs = self.0[batch.clone()].iter().map(|row| &row[columns.clone()]);
                let weights = weights.subcols(batch.start, batch.len());
                if is_many {
                    let together = runs.collect::<Vec<_>>().concat();
                    let rows = MatRef::from_row_major_slice(&together, batch.len(), columns.len());
                    f64::multiply_here(out.as_mut(), Accum::Add, weights, rows, 1.0);
                    continue;
                }
                for product in 0..weights.nrows() {
                    let weighted = weights.row(product).iter().copied().zip(runs.clone());
                    terms.clear();
                    terms.extend(weighted.filter(|term| term.0 != 0.0));
                    add_combination(row_of(&mut out, product), &terms);
                }
            }
        });
    }

    /// The block at `columns`, which are the numbers of the rows themselves.
    pub(crate) fn block(&self, columns: &[usize]) -> Dense<'static, f64> {
        let mut block = Dense::zeros(columns.len(), columns.len());
        self.gather_lower(columns, &mut block);
        mirror_lower(view_mut(&mut block));
        block
    }

    /// Reads the lower triangle alone: scattered reads cost far more than mirroring does.
    fn gather_lower(&self, columns: &[usize], block: &mut Dense<f64>) {
        let lines =
            block.values_mut().par_chunks_mut(columns.len().max(1)).zip(&self.0).enumerate();
        lines.with_min_len(grain(16 * columns.len())).for_each(|(i, (line, row))| {
            line.iter_mut().zip(&columns[..=i]).for_each(|(value, &column)| *value = row[column]);
        });
    }
}
