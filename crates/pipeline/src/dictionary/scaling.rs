//! Scaling a view as it streams, so that its rows have a length near 1 whatever its width.

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tutelage_core::{
    Dense, Error, Features, Monitor, Result, Row, RowSource, Sparse, block_ranges,
};
use tutelage_linalg::{axpy, vectorized};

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

/// Each column's sums over the complete rows. Training refuses those that are partly NaN.
struct Sums {
    rows: f64,
    values: Vec<f64>,
    squares: Vec<f64>,
}

impl Sums {
    /// Sums about `origin`, which keeps the variance of a column with a large offset accurate.
    fn over(view: View, origin: Option<&[f64]>, monitor: &Monitor) -> Result<Self> {
        const PARTS: usize = 8;
        let (rows, columns) = (view.rows.rows(), view.rows.columns());
        let zero = || Self { rows: 0.0, values: vec![0.0; columns], squares: vec![0.0; columns] };
        let of_part = |part: Range<usize>| {
            let mut sums = zero();
            for piece in block_ranges(part.len(), PIECE / columns.max(1)) {
                monitor.check()?;
                sums.add(
                    &view.rows.block(part.start + piece.start..part.start + piece.end)?,
                    origin,
                );
            }
            Ok(sums)
        };
        let parts: Vec<_> = block_ranges(rows, rows.div_ceil(PARTS)).collect();
        let mut total = zero();
        for part in parts.into_par_iter().map(of_part).collect::<Result<Vec<_>>>()? {
            total.rows += part.rows;
            axpy(&mut total.values, 1.0, &part.values);
            axpy(&mut total.squares, 1.0, &part.squares);
        }
        if !total.squares.iter().sum::<f64>().is_finite() {
            return Err(Error::Data(format!("view {:?}: its values are too large", view.name)));
        }
        Ok(Self { rows: total.rows.max(1.0), ..total })
    }

    fn add(&mut self, piece: &Features, origin: Option<&[f64]>) {
        for row in (0..piece.rows()).map(|row| piece.row(row)).filter(|row| row.all(f64::is_finite))
        {
            self.rows += 1.0;
            match origin {
                None => row.for_each(|column, value| self.squares[column] += value * value),
                Some(origin) => {
                    let sums = self.values.iter_mut().zip(&mut self.squares).zip(origin);
                    zip_row(row, sums, |value, ((sum, square), origin)| {
                        *sum += value - origin;
                        *square += (value - origin) * (value - origin);
                    });
                }
            }
        }
    }

    fn to_unit_mean_square(&self) -> Map {
        let mean_square = self.squares.iter().sum::<f64>() / self.rows;
        Map::Sparse {
            factor: if mean_square.is_normal() { mean_square.sqrt().recip() } else { 1.0 },
        }
    }

    /// Gives every column the same variance, and the rows a total variance of 1.
    fn standardise(&self, mut centres: Vec<f64>) -> Map {
        axpy(&mut centres, self.rows.recip(), &self.values);
        let variance = |(sum, square): (&f64, &f64)| square / self.rows - (sum / self.rows).powi(2);
        let variances: Vec<_> = self.values.iter().zip(&self.squares).map(variance).collect();
        let varying = || variances.iter().filter(|&&variance| variance > f64::MIN_POSITIVE);
        let count = varying().count().max(1) as f64;
        // A column that is constant so far may vary in the stream, presumably as the widest does.
        let widest = varying().copied().reduce(f64::max).unwrap_or(1.0);
        let factor = |&variance: &f64| {
            (count * if variance > f64::MIN_POSITIVE { variance } else { widest }).sqrt().recip()
        };
        Map::Dense { centres, factors: variances.iter().map(factor).collect() }
    }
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

/// A view whose blocks are matched to the model's columns and scaled as they are read.
pub(super) struct Scaled<'a> {
    view: View<'a>,
    scaling: &'a Scaling,
}

impl Scaled<'_> {
    /// Calls `work` on a run of rows in the model's columns.
    fn aligned<T>(&self, rows: Range<usize>, work: impl FnOnce(&Features) -> T) -> Result<T> {
        let (View { name, rows: source, columns: names }, wanted) =
            (self.view, &self.scaling.columns);
        let names = names.filter(|&names| wanted.names.as_deref().is_some_and(|own| own != names));
        let table = Table { values: source.block(rows)?, names: names.map(Vec::from) };
        Ok(work(&table.aligned(&format!("view {name:?}"), wanted)?))
    }
}

impl RowSource for Scaled<'_> {
    fn rows(&self) -> usize {
        self.view.rows.rows()
    }

    fn columns(&self) -> usize {
        self.scaling.columns.count
    }

    fn block(&self, rows: Range<usize>) -> Result<Features<'_>> {
        let columns = self.columns().max(1);
        let piece_rows = (PIECE / columns).max(1);
        let pieces = block_ranges(rows.len(), piece_rows);
        let pieces: Vec<_> =
            pieces.map(|run| rows.start + run.start..rows.start + run.end).collect();
        match &self.scaling.map {
            Map::Dense { centres, factors } => {
                let mut block = Dense::<f32>::zeros(rows.len(), self.columns());
                let scale = |piece: &Features, scaled: &mut [f32]| {
                    for (at, scaled) in scaled.chunks_mut(columns).enumerate() {
                        let own = self.scaling.row_factor(piece.row(at));
                        let others = scaled.iter_mut().zip(centres.iter().zip(factors));
                        zip_row(piece.row(at), others, |x, (to, (centre, factor))| {
                            *to = narrow((x - centre) * factor * own);
                        });
                    }
                };
                let parts = block.values_mut().par_chunks_mut(piece_rows * columns).zip(pieces);
                parts.try_for_each(|(part, run)| self.aligned(run, |piece| scale(piece, part)))?;
                Ok(block.into())
            }
            Map::Sparse { factor } => {
                let entries = |row: Row| {
                    let (mut entries, factor) = (Vec::new(), factor * self.scaling.row_factor(row));
                    row.for_each(|at, x| {
                        entries.extend((x != 0.0).then_some((at as u32, x * factor)))
                    });
                    entries
                };
                let scale =
                    |piece: &Features| (0..piece.rows()).map(|at| entries(piece.row(at))).collect();
                let parts = pieces.into_par_iter().map(|run| self.aligned(run, scale));
                let parts: Vec<Vec<_>> = parts.collect::<Result<_>>()?;
                Ok(Sparse::from_rows(self.columns(), parts.into_iter().flatten())?.into())
            }
        }
    }
}

/// Single precision, in which a finite value stays finite, so that errors name the true cause.
#[inline(always)]
fn narrow(value: f64) -> f32 {
    (if value.is_finite() { value.clamp(f32::MIN.into(), f32::MAX.into()) } else { value }) as f32
}
