//! The maps that a scaling is made of.

use serde::{Deserialize, Serialize};
use tutelage_core::{Dense, Error, Features, Result, ensure_count};

use super::inverse_spread;
use crate::{axpy, project, row_norm_squared};

/// A map of each row on its own. Dense and sparse storage give the same numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    /// Keeps these columns.
    Select(Vec<usize>),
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

impl Step {
    pub(super) fn width(&self, columns: usize) -> Result<usize> {
        let ensure = |found| ensure_count("columns of the scaling", found, columns);
        match self {
            Self::UnitLength => Ok(columns),
            Self::Select(kept) if kept.iter().all(|&column| column < columns) => Ok(kept.len()),
            Self::Select(_) => {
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

    pub(super) fn apply(&self, rows: &Features) -> Result<Features<'static>> {
        self.width(rows.columns())?;
        Ok(match self {
            Self::Select(columns) => rows.select_columns(columns)?,
            Self::Stretch { factors } => mapped(rows, |_, j, x| x * factors[j]),
            Self::Standardise { centres, factors } => {
                let change = |_, j: usize, x: f64| (x - centres[j]) * factors[j];
                match rows {
                    Features::Sparse(_) => mapped(&rows.to_dense().into(), change),
                    _ => mapped(rows, change),
                }
            }
            Self::UnitLength => {
                let factor = |row| inverse_spread(row_norm_squared(rows.row(row)).sqrt());
                let factors: Vec<_> = (0..rows.rows()).map(factor).collect();
                mapped(rows, |row, _, x| x * factors[row])
            }
            Self::Project { directions, offsets } => {
                let mut images = project(rows, directions);
                (0..images.rows()).for_each(|row| axpy(images.row_mut(row), 1.0, offsets));
                images.into()
            }
        })
    }
}

/// Replaces each stored value by `change(row, column, value)`, in the same storage.
fn mapped(rows: &Features, change: impl Fn(usize, usize, f64) -> f64) -> Features<'static> {
    let (height, width) = (rows.rows(), rows.columns());
    match rows {
        Features::F32(x) => {
            Dense::from_fn(height, width, |i, j| change(i, j, x.row(i)[j].into()) as f32).into()
        }
        Features::F64(x) => Dense::from_fn(height, width, |i, j| change(i, j, x.row(i)[j])).into(),
        Features::Sparse(x) => {
            let mut changed = x.clone().into_owned();
            changed.update(change);
            changed.into()
        }
    }
}
