//! Scaling a view as it streams, so that its rows have a length near 1 whatever its width.

mod scaled;
mod sums;

use serde::{Deserialize, Serialize};
use tutelage_core::{Error, Monitor, Result, Row, RowSource};
use tutelage_linalg::vectorized;

pub(super) use self::scaled::Scaled;
use self::sums::Sums;
use super::{SCALES, View};
use crate::{Columns, Scale, Table};

/// Rows are read in pieces of about this many values, which stay in the cache.
const PIECE: usize = 1 << 17;
/// A view with a smaller share of non-zero values is kept sparse, whichever way it came.
const SPARSE_BELOW: f64 = 1.0 / 16.0;

/// The map from a view's rows to those that the model sees.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Scaling {
    pub(super) columns: Columns,
    /// Whether each row is then brought to length 1.
    to_unit_length: bool,
    map: Map,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Map {
    /// `(x − centre) · factor`, for each column.
    Dense { centres: Vec<f64>, factors: Vec<f64> },
    /// `x · factor`. Centring would fill the zeros, and a factor a column inflate rare words.
    Sparse { factor: f64 },
}

impl Scaling {
    /// Fits `scale` to a view. Also gives the bytes that the whole view takes once scaled.
    pub(super) fn fit(view: View, scale: Scale, monitor: &Monitor) -> Result<(Self, usize)> {
        if !SCALES.contains(&scale.to_string().as_str()) {
            return Err(Error::setting("a dictionary's scale", "none, standard or l2", scale));
        }
        let (rows, count) = (view.rows.rows(), view.rows.columns());
        let columns = Table { values: view.rows.block(0..0)?, names: view.columns.map(Vec::from) };
        let (density, origin) = probe(view.rows)?;
        let is_sparse = density < SPARSE_BELOW;
        let map = match (scale == Scale::Standard, is_sparse) {
            (false, true) => Map::Sparse { factor: 1.0 },
            (false, false) => Map::Dense { centres: vec![0.0; count], factors: vec![1.0; count] },
            (true, true) => Sums::over(view, None, monitor)?.to_unit_mean_square(),
            (true, false) => Sums::over(view, Some(&origin), monitor)?.standardise(origin),
        };
        let bytes = (rows * count) as f64 * if is_sparse { 12.0 * density } else { 4.0 };
        let to_unit_length = scale == Scale::L2;
        Ok((Self { columns: columns.columns()?, to_unit_length, map }, bytes as usize))
    }

    /// The number of columns, unless a loaded scaling disagrees with itself.
    pub(super) fn width(&self) -> Option<usize> {
        let Columns { count, names } = &self.columns;
        let fits = |values: &[f64]| values.len() == *count && values.iter().all(|x| x.is_finite());
        let is_sound = match &self.map {
            Map::Dense { centres, factors } => fits(centres) && fits(factors),
            Map::Sparse { factor } => factor.is_finite(),
        };
        (is_sound && names.as_ref().is_none_or(|names| names.len() == *count)).then_some(*count)
    }

    pub(super) fn of<'a>(&'a self, view: View<'a>) -> Scaled<'a> {
        Scaled { view, scaling: self }
    }

    /// The factor that the row takes on top of the map's.
    fn row_factor(&self, row: Row) -> f64 {
        let mut length = 0.0_f64;
        if self.to_unit_length {
            row.for_each(|_, value| length += value * value);
        }
        // NaN must stay where it is: spread over the row, it would mark that as missing.
        if length.is_normal() { length.sqrt().recip() } else { 1.0 }
    }
}

/// The share of non-zero values and one complete row, from rows spread over the source.
fn probe(source: &dyn RowSource) -> Result<(f64, Vec<f64>)> {
    let (mut seen, mut non_zero, mut origin) = (0, 0, None);
    for row in (0..source.rows()).step_by(source.rows() / 256 + 1) {
        let block = source.block(row..row + 1)?;
        if block.row(0).all(f64::is_finite) {
            seen += source.columns();
            block.row(0).for_each(|_, value| non_zero += usize::from(value != 0.0));
            origin.get_or_insert_with(|| block.to_dense().into_values());
        }
    }
    let density = if seen == 0 { 1.0 } else { non_zero as f64 / seen as f64 };
    Ok((density, origin.unwrap_or_else(|| vec![0.0; source.columns()])))
}

/// Visits every column of a row, zeros included, with the item that `others` has for it.
#[inline(always)]
fn zip_row<T>(row: Row, others: impl Iterator<Item = T>, mut visit: impl FnMut(f64, T)) {
    vectorized(
        #[inline(always)]
        || match row {
            Row::F32(row) => row.iter().zip(others).for_each(|(&x, other)| visit(x.into(), other)),
            Row::F64(row) => row.iter().zip(others).for_each(|(&x, other)| visit(x, other)),
            Row::Sparse(indices, values) => {
                let mut entries = indices.iter().zip(values).peekable();
                for (other, column) in others.zip(0..) {
                    visit(
                        entries.next_if(|(at, _)| **at == column).map_or(0.0, |(_, &x)| x),
                        other,
                    );
                }
            }
        },
    );
}
