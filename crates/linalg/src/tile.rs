//! Kernel values between two small sets of rows: one matrix product, then one pass over it.

use faer::{Accum, MatMut};
use tutelage_core::{Dense, Row, Sparse};

use crate::kernel::harmonic_mean;
use crate::product::row_of;
use crate::rows::distance_squared;
use crate::simd::sum_pairs;
use crate::{Kernel, Real, dot, vectorized, view};

/// Rows in a tile. A tile of kernel values then stays in the second-level cache.
pub(crate) const TILE: usize = 256;
/// Rows so few that preparing the other side for a product costs more than it saves.
const FEW_ROWS: usize = 2;

/// How rows are prepared before they are multiplied.
#[derive(Clone, Copy)]
pub(crate) struct Geometry<'a> {
    pub(crate) kernel: Kernel,
    pub(crate) columns: usize,
    /// Subtracted from every row, so that a common offset does not cancel in distances. It has
    /// no entries for kernels that depend on the origin.
    pub(crate) centre: &'a [(u32, f64)],
    pub(crate) is_sparse: bool,
}

/// Prepared rows, to be multiplied by many others.
pub(crate) struct Tile {
    values: Values,
    norms: Vec<f64>,
}

enum Values {
    Dense(Dense<'static, f64>),
    /// The transpose, which lists the rows that use each column.
    ByColumn(Sparse),
}

impl Tile {
    /// Each row's product with itself.
    pub(crate) fn norms(&self) -> &[f64] {
        &self.norms
    }

    /// The kernel values that precomputed rows hold in the given columns.
    pub(crate) fn pick(&self, columns: impl Iterator<Item = usize> + Clone, mut out: MatMut<f64>) {
        let Values::Dense(rows) = &self.values else { unreachable!("precomputed rows are dense") };
        for i in 0..rows.rows() {
            let (from, to) = (rows.row(i), row_of(&mut out, i));
            to.iter_mut().zip(columns.clone()).for_each(|(to, column)| *to = from[column]);
        }
    }
}

impl Geometry<'_> {
    pub(crate) fn tile(self, rows: &[Row]) -> Tile {
        if !self.is_sparse {
            let (values, norms) = self.dense(rows);
            return Tile { values: Values::Dense(values), norms };
        }
        let entries: Vec<_> = rows.iter().map(|&row| self.entries(row, Vec::new())).collect();
        let norms = entries.iter().map(|entries| self.sparse_norm(entries)).collect();
        let values =
            Sparse::from_rows(self.columns, entries).expect("the columns are the rows' own");
        Tile { values: Values::ByColumn(values.transpose()), norms }
    }

    /// Writes the kernel between `left` and `right` to the row-major `out`, on this thread.
    pub(crate) fn fill(self, left: &Tile, right: &[Row], out: MatMut<f64>) {
        if let (Kernel::Rbf { .. }, Values::Dense(left)) = (self.kernel, &left.values)
            && left.rows() <= FEW_ROWS
        {
            return self.fill_directly(left, right, out);
        }
        let mut rest = out;
        for right in right.chunks(TILE) {
            let mut out;
            (out, rest) = rest.split_at_col_mut(right.len());
            let norms = match &left.values {
                Values::Dense(left) => self.dense_products(left, right, out.as_mut()),
                Values::ByColumn(left) => self.sparse_products(left, right, out.as_mut()),
            };
            for (i, &own) in left.norms.iter().enumerate() {
                self.kernel.finish(row_of(&mut out, i), own, &norms);
            }
        }
    }

    /// The RBF kernel from differences, which need no centring.
    fn fill_directly(self, left: &Dense<f64>, right: &[Row], mut out: MatMut<f64>) {
        let zeros = vec![0.0; right.len()];
        for i in 0..left.rows() {
            let mut own = left.row(i).to_vec();
            self.centre.iter().for_each(|&(column, mean)| own[column as usize] += mean);
            let products = row_of(&mut out, i);
            products
                .iter_mut()
                .zip(right)
                .for_each(|(out, &row)| *out = -distance_squared(row, &own) / 2.0);
            self.kernel.finish(products, 0.0, &zeros);
        }
    }

    fn is_chi2(self) -> bool {
        matches!(self.kernel, Kernel::Chi2 { .. })
    }

    fn dense(self, rows: &[Row]) -> (Dense<'static, f64>, Vec<f64>) {
        let mut origin = vec![0.0; self.columns];
        self.centre.iter().for_each(|&(column, mean)| origin[column as usize] = -mean);
        let mut values = Vec::with_capacity(rows.len() * self.columns);
        let mut norms = Vec::with_capacity(rows.len());
        for &row in rows {
            let start = values.len();
            values.extend_from_slice(&origin);
            let moved = &mut values[start..];
            crate::row_axpy(moved, 1.0, row);
            norms.push(if self.is_chi2() { moved.iter().sum() } else { dot(moved, moved) });
        }
        (Dense::new(rows.len(), self.columns, values).expect("a full row for each"), norms)
    }

    fn dense_products(self, left: &Dense<f64>, right: &[Row], mut out: MatMut<f64>) -> Vec<f64> {
        let (right, norms) = self.dense(right);
        if !self.is_chi2() {
            f64::multiply_here(out, Accum::Replace, view(left), view(&right).transpose(), 1.0);
            return norms;
        }
        vectorized(
            #[inline(always)]
            || {
                for i in 0..left.rows() {
                    for (j, value) in row_of(&mut out, i).iter_mut().enumerate() {
                        let add = |a, b, total: f64| total + harmonic_mean(a, b);
                        *value = sum_pairs(left.row(i), right.row(j), add);
                    }
                }
            },
        );
        norms
    }

    /// The non-zero entries of `row − centre`, in the storage of `entries`.
    fn entries(self, row: Row, mut entries: Vec<(u32, f64)>) -> Vec<(u32, f64)> {
        entries.clear();
        let mut centre = self.centre.iter().map(|&(column, mean)| (column, -mean)).peekable();
        row.for_each(|column, value| {
            let column = column as u32;
            entries.extend(std::iter::from_fn(|| centre.next_if(|entry| entry.0 < column)));
            let moved = value + centre.next_if(|entry| entry.0 == column).map_or(0.0, |e| e.1);
            entries.extend((moved != 0.0).then_some((column, moved)));
        });
        entries.extend(centre);
        entries
    }

    fn sparse_norm(self, entries: &[(u32, f64)]) -> f64 {
        entries.iter().map(|&(_, value)| if self.is_chi2() { value } else { value * value }).sum()
    }

    fn sparse_products(self, left: &Sparse, right: &[Row], mut out: MatMut<f64>) -> Vec<f64> {
        // Each right row scatters into a row of this, which is then written out transposed.
        let mut sums = Dense::zeros(right.len(), out.nrows());
        let (mut entries, mut norms) = (Vec::new(), Vec::with_capacity(right.len()));
        for (j, &row) in right.iter().enumerate() {
            entries = self.entries(row, entries);
            norms.push(self.sparse_norm(&entries));
            let sums = sums.row_mut(j);
            for &(column, b) in &entries {
                let users = left.entries(column as usize);
                if self.is_chi2() {
                    users.for_each(|(i, a)| sums[i as usize] += harmonic_mean(a, b));
                } else {
                    users.for_each(|(i, a)| sums[i as usize] += a * b);
                }
            }
        }
        crate::product::transpose_into(out.as_mut(), view(&sums));
        norms
    }
}
