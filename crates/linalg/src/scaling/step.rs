//! The maps that a scaling is made of.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tutelage_core::{Dense, Error, Features, Result, ensure_count};

use super::inverse_spread;
use crate::{Real, axpy, grain, project, row_norm_squared};

/// A map of each row on its own. Dense and sparse storage give the same numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    /// Keeps these columns.
    Select(Vec<usize>),
    /// Holds some columns' values within limits.
    Clip(Vec<Limits>),
    /// `x · factor`, which leaves zeros as they are.
    Stretch {
        /// One for each column.
        factors: Vec<f64>,
    },
    /// `(x − centre) · factor`.
    Standardise {
        /// One for each column.
        centres: Vec<f64>,
        /// One for each column.
        factors: Vec<f64>,
    },
    /// Each value's place among its column's quantiles, from 0 to 1.
    Rank {
        /// A row of ascending, evenly spaced quantiles for each column.
        quantiles: Dense<'static, f64>,
    },
    /// `x / ‖x‖`.
    UnitLength,
    /// `directions · x + offsets`.
    Project {
        /// A row for each column of the result.
        directions: Dense<'static, f64>,
        /// One for each direction.
        offsets: Vec<f64>,
    },
}

/// The interval within which one column's values are held.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// The column, from 0.
    pub column: usize,
    /// Its least value.
    pub low: f64,
    /// Its greatest value.
    pub high: f64,
}

impl Step {
    /// The step that ranks values among those of `rows`, by `count` quantiles of each column.
    pub fn rank_among(rows: &Features, count: usize) -> Self {
        let (rows, count) = (rows.to_dense(), count.max(2));
        let mut quantiles = Dense::zeros(rows.columns(), count);
        for column in 0..rows.columns() {
            let mut values = rows.column(column);
            values.sort_unstable_by(f64::total_cmp);
            for (at, quantile) in quantiles.row_mut(column).iter_mut().enumerate() {
                let rank = at * values.len().saturating_sub(1) / (count - 1);
                *quantile = values.get(rank).copied().unwrap_or_default();
            }
        }
        Self::Rank { quantiles }
    }

    pub(super) fn width(&self, columns: usize) -> Result<usize> {
        let ensure = |found| ensure_count("columns of the scaling", found, columns);
        match self {
            Self::UnitLength => Ok(columns),
            Self::Select(kept) if kept.iter().all(|&column| column < columns) => Ok(kept.len()),
            Self::Clip(limits) if limits.iter().all(|own| own.column < columns) => Ok(columns),
            Self::Rank { quantiles } => ensure(quantiles.rows()).map(|()| columns),
            Self::Select(_) | Self::Clip(_) => {
                Err(Error::Data(format!("the scaling needs over {columns} columns")))
            }
            Self::Stretch { factors } => ensure(factors.len()).map(|()| columns),
            Self::Standardise { centres, factors } => {
                ensure(centres.len()).and(ensure(factors.len())).map(|()| columns)
            }
            Self::Project { directions, offsets } => {
                ensure_count("offsets of the projection", offsets.len(), directions.rows())?;
                ensure(directions.columns()).map(|()| offsets.len())
            }
        }
    }

    pub(super) fn apply(&self, rows: Features) -> Result<Features<'static>> {
        self.width(rows.columns())?;
        Ok(match self {
            Self::Select(columns) => rows.select_columns(columns)?,
            Self::Stretch { factors } => mapped(rows, |_, j, x| x * factors[j]),
            Self::Clip(limits) => {
                let mut ends = vec![(f64::NEG_INFINITY, f64::INFINITY); rows.columns()];
                limits.iter().for_each(|own| ends[own.column] = (own.low, own.high));
                let keeps_zeros = limits.iter().all(|own| (own.low..=own.high).contains(&0.0));
                mapped(if keeps_zeros { rows } else { filled(rows) }, |_, j, x| {
                    x.max(ends[j].0).min(ends[j].1)
                })
            }
            Self::Standardise { centres, factors } => {
                mapped(filled(rows), |_, j, x| (x - centres[j]) * factors[j])
            }
            Self::Rank { quantiles } => mapped(filled(rows), |_, j, x| rank(x, quantiles.row(j))),
            Self::UnitLength => {
                let factor = |row| inverse_spread(row_norm_squared(rows.row(row)).sqrt());
                let factors: Vec<_> = (0..rows.rows()).map(factor).collect();
                mapped(rows, |row, _, x| x * factors[row])
            }
            Self::Project { directions, offsets } => {
                let mut images = project(&rows, directions);
                (0..images.rows()).for_each(|row| axpy(images.row_mut(row), 1.0, offsets));
                images.into()
            }
        })
    }
}

/// The share of the quantiles below `value`, in which equal ones count half.
fn rank(value: f64, quantiles: &[f64]) -> f64 {
    let below = quantiles.partition_point(|&quantile| quantile < value);
    let up_to = quantiles.partition_point(|&quantile| quantile <= value);
    (below + up_to) as f64 / (2 * quantiles.len().max(1)) as f64
}

/// The rows with their zeros stored.
fn filled(rows: Features) -> Features {
    if matches!(rows, Features::Sparse(_)) { rows.to_dense().into_owned().into() } else { rows }
}

/// Replaces each stored value by `change(row, column, value)`, in place if the rows are owned.
fn mapped(rows: Features, change: impl Fn(usize, usize, f64) -> f64 + Sync) -> Features<'static> {
    fn dense<T: Real>(
        mut matrix: Dense<'static, T>,
        change: impl Fn(usize, usize, f64) -> f64 + Sync,
    ) -> Dense<'static, T> {
        let width = matrix.columns().max(1);
        let rows = matrix.values_mut().par_chunks_mut(width).with_min_len(grain(width));
        rows.enumerate().for_each(|(i, row)| {
            let values = row.iter_mut().enumerate();
            values.for_each(|(j, x)| *x = T::from_f64(change(i, j, (*x).into())));
        });
        matrix
    }
    match rows {
        Features::F32(matrix) => dense(matrix.into_owned(), change).into(),
        Features::F64(matrix) => dense(matrix.into_owned(), change).into(),
        Features::Sparse(matrix) => {
            let mut changed = matrix.into_owned();
            changed.update(change);
            changed.into()
        }
    }
}
