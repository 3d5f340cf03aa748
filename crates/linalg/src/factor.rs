//! A kernel matrix held as `F F'`.

use rayon::prelude::*;
use tutelage_core::{Dense, Features, Result, Row, Sparse};

use crate::rows::{is_mostly_zero, row_cost};
use crate::tile::Geometry;
use crate::{Groups, Kernel, grain, row_axpy, row_dot, self_product, sum_terms, view, view_mut};

/// The rows of `F`, one for each sample, where the samples' kernel matrix is `F F'`.
#[derive(Debug)]
pub struct FactorRows<'a> {
    singles: Features<'a>,
    /// The means of the samples that are not one row. They are numbered after the singles.
    pooled: Features<'static>,
    place: Vec<usize>,
    is_sparse: bool,
}

impl<'a> FactorRows<'a> {
    /// The factor for `groups` of the rows of `singles`. It may leave out columns of zeros.
    pub fn new(singles: Features<'a>, groups: &Groups) -> Result<Self> {
        let singles = without_empty_columns(singles)?;
        let (mut place, mut bags) = (Vec::with_capacity(groups.count()), Vec::new());
        for sample in 0..groups.count() {
            place.push(match groups.rows(sample) {
                &[row] => row,
                rows => {
                    bags.push(rows);
                    singles.rows() + bags.len() - 1
                }
            });
        }
        let pooled = if let Features::Sparse(sparse) = &singles {
            let shares = |rows: &'_ [usize]| -> Vec<_> {
                let entries = rows.iter().flat_map(|&row| sparse.entries(row));
                entries.map(|(column, value)| (column, value / rows.len() as f64)).collect()
            };
            Sparse::from_rows(sparse.columns(), bags.iter().copied().map(shares))?.into()
        } else {
            let mut means = Dense::zeros(bags.len(), singles.columns());
            for (bag, rows) in bags.iter().enumerate() {
                for &row in *rows {
                    row_axpy(means.row_mut(bag), 1.0 / rows.len() as f64, singles.row(row));
                }
            }
            Features::F64(means)
        };
        Ok(Self { is_sparse: is_mostly_zero(&singles), singles, pooled, place })
    }

    /// One sample's row.
    #[inline]
    pub fn row(&self, sample: usize) -> Row<'_> {
        match self.place[sample].checked_sub(self.singles.rows()) {
            None => self.singles.row(self.place[sample]),
            Some(bag) => self.pooled.row(bag),
        }
    }

    /// The number of columns.
    pub fn rank(&self) -> usize {
        self.singles.columns()
    }

    /// About how many values a row stores.
    pub fn row_cost(&self) -> usize {
        row_cost(&self.singles)
    }

    /// The number of samples.
    pub fn count(&self) -> usize {
        self.place.len()
    }

    /// Adds `weights · (F F')[samples, :]` to `out`.
    pub fn add_product(&self, samples: &[usize], weights: &[f64], out: &mut [f64]) {
        let image = sum_terms(samples.len(), self.rank(), self.row_cost(), |at, sum| {
            row_axpy(sum, weights[at], self.row(samples[at]));
        });
        let values = out.par_iter_mut().enumerate().with_min_len(grain(self.row_cost()));
        values.for_each(|(sample, value)| *value += row_dot(self.row(sample), &image));
    }

    /// `(F F')[samples, samples]`.
    pub fn submatrix(&self, samples: &[usize]) -> Dense<'static, f64> {
        let rows: Vec<_> = samples.iter().map(|&sample| self.row(sample)).collect();
        if !self.is_sparse {
            let mut together = Dense::zeros(rows.len(), self.rank());
            rows.iter().enumerate().for_each(|(i, &row)| row_axpy(together.row_mut(i), 1.0, row));
            return self_product(view(&together));
        }
        let geometry =
            Geometry { kernel: Kernel::Linear, columns: self.rank(), centre: &[], is_sparse: true };
        let mut block = Dense::zeros(rows.len(), rows.len());
        geometry.fill(&geometry.tile(&rows), &rows, view_mut(&mut block));
        block
    }
}

/// A few rows of text use few of its words, and a solver's vectors are as long as the columns.
fn without_empty_columns(rows: Features) -> Result<Features> {
    let Features::Sparse(sparse) = &rows else { return Ok(rows) };
    let (mut places, mut used) = (vec![None; sparse.columns()], 0);
    (0..sparse.rows())
        .flat_map(|row| sparse.entries(row))
        .for_each(|(j, _)| places[j as usize] = Some(0));
    for place in places.iter_mut().flatten() {
        (*place, used) = (used, used + 1);
    }
    if 2 * used as usize > sparse.columns() {
        return Ok(rows);
    }
    let moved = |row| sparse.entries(row).filter_map(|(j, x)| Some((places[j as usize]?, x)));
    Ok(Sparse::from_rows(used as usize, (0..sparse.rows()).map(moved))?.into())
}
