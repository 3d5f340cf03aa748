//! The statistics of a view that may not fit in memory.

use std::ops::Range;

use rayon::prelude::*;
use tutelage_core::{Error, Features, Monitor, Result, block_ranges};
use tutelage_linalg::axpy;

use super::{Map, PIECE, zip_row};
use crate::dictionary::View;

/// Each column's sums over the complete rows. Training refuses those that are partly NaN.
pub(super) struct Sums {
    rows: f64,
    values: Vec<f64>,
    squares: Vec<f64>,
}

impl Sums {
    /// Sums about `origin`, which keeps the variance of a column with a large offset accurate.
    pub(super) fn over(view: View, origin: Option<&[f64]>, monitor: &Monitor) -> Result<Self> {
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

    pub(super) fn to_unit_mean_square(&self) -> Map {
        let mean_square = self.squares.iter().sum::<f64>() / self.rows;
        Map::Sparse {
            factor: if mean_square.is_normal() { mean_square.sqrt().recip() } else { 1.0 },
        }
    }

    /// Gives every column the same variance, and the rows a total variance of 1.
    pub(super) fn standardise(&self, mut centres: Vec<f64>) -> Map {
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
