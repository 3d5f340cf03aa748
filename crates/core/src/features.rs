//! A matrix of samples, in whichever storage it came.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Dense, Error, Result, Sparse};

/// A matrix with one sample a row.
///
/// It may hold NaN, which marks a missing row in some roles. Whoever gives it a role calls
/// [`ensure_finite`](Self::ensure_finite) or [`present_rows`](Self::present_rows).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Features<'a> {
    /// Dense, in single precision.
    F32(Dense<'a, f32>),
    /// Dense, in double precision.
    F64(Dense<'a, f64>),
    /// Compressed sparse rows.
    Sparse(Cow<'a, Sparse>),
}

/// One row of [`Features`].
#[derive(Clone, Copy, Debug)]
pub enum Row<'a> {
    /// Every column, in single precision.
    F32(&'a [f32]),
    /// Every column, in double precision.
    F64(&'a [f64]),
    /// Ascending column indices, and their values.
    Sparse(&'a [u32], &'a [f64]),
}

impl Row<'_> {
    /// Calls `visit(column, value)` on each stored entry, from left to right.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(usize, f64)) {
        match self {
            Self::F32(row) => row.iter().enumerate().for_each(|(j, &x)| visit(j, x.into())),
            Self::F64(row) => row.iter().enumerate().for_each(|(j, &x)| visit(j, x)),
            Self::Sparse(indices, values) => {
                indices.iter().zip(values).for_each(|(&j, &x)| visit(j as usize, x));
            }
        }
    }

    /// Whether every stored value passes `test`. It never stops early, so that it vectorises.
    #[inline]
    pub fn all(self, test: impl Fn(f64) -> bool) -> bool {
        match self {
            Self::F32(row) => row.iter().fold(true, |all, &x| all & test(x.into())),
            Self::F64(row) | Self::Sparse(_, row) => row.iter().fold(true, |all, &x| all & test(x)),
        }
    }
}

impl<'a> Features<'a> {
    /// Wraps `rows × columns` row-major `f64` values. For `f32`, convert a [`Dense`].
    pub fn dense(rows: usize, columns: usize, values: impl Into<Cow<'a, [f64]>>) -> Result<Self> {
        Dense::new(rows, columns, values).map(Self::F64)
    }

    /// The number of samples.
    pub fn rows(&self) -> usize {
        match self {
            Self::F32(matrix) => matrix.rows(),
            Self::F64(matrix) => matrix.rows(),
            Self::Sparse(matrix) => matrix.rows(),
        }
    }

    /// The number of features.
    pub fn columns(&self) -> usize {
        match self {
            Self::F32(matrix) => matrix.columns(),
            Self::F64(matrix) => matrix.columns(),
            Self::Sparse(matrix) => matrix.columns(),
        }
    }

    /// The number of values in storage.
    pub fn stored(&self) -> usize {
        match self {
            Self::Sparse(matrix) => matrix.values().len(),
            _ => self.rows() * self.columns(),
        }
    }

    /// One sample.
    #[inline]
    pub fn row(&self, row: usize) -> Row<'_> {
        match self {
            Self::F32(matrix) => Row::F32(matrix.row(row)),
            Self::F64(matrix) => Row::F64(matrix.row(row)),
            Self::Sparse(matrix) => {
                let (indices, values) = matrix.row(row);
                Row::Sparse(indices, values)
            }
        }
    }

    /// The whole matrix, borrowed.
    pub fn view(&self) -> Features<'_> {
        match self {
            Self::Sparse(matrix) => Features::Sparse(Cow::Borrowed(matrix)),
            _ => self.slice(0..self.rows()),
        }
    }

    /// A run of rows. Dense ones are borrowed.
    pub fn slice(&self, rows: Range<usize>) -> Features<'_> {
        match self {
            Self::F32(matrix) => matrix.slice(rows).into(),
            Self::F64(matrix) => matrix.slice(rows).into(),
            Self::Sparse(matrix) => matrix.select(rows).into(),
        }
    }

    /// A copy of the given rows, in the given order.
    pub fn select(&self, rows: &[usize]) -> Features<'static> {
        match self {
            Self::F32(matrix) => matrix.select(rows).into(),
            Self::F64(matrix) => matrix.select(rows).into(),
            Self::Sparse(matrix) => matrix.select(rows.iter().copied()).into(),
        }
    }

    /// A copy of the given columns, which are distinct, in the given order.
    pub fn select_columns(&self, columns: &[usize]) -> Result<Features<'static>> {
        fn dense<T: Copy>(matrix: &Dense<T>, columns: &[usize]) -> Dense<'static, T> {
            Dense::from_fn(matrix.rows(), columns.len(), |row, at| matrix.row(row)[columns[at]])
        }
        Ok(match self {
            Self::F32(matrix) => dense(matrix, columns).into(),
            Self::F64(matrix) => dense(matrix, columns).into(),
            Self::Sparse(matrix) => {
                let moved: &HashMap<_, _> = &columns.iter().map(|&c| c as u32).zip(0..).collect();
                let row = |row| matrix.entries(row).filter_map(|(j, x)| Some((*moved.get(&j)?, x)));
                Sparse::from_rows(columns.len(), (0..matrix.rows()).map(row))?.into()
            }
        })
    }

    /// The same matrix, with nothing borrowed.
    pub fn into_owned(self) -> Features<'static> {
        match self {
            Self::F32(matrix) => matrix.into_owned().into(),
            Self::F64(matrix) => matrix.into_owned().into(),
            Self::Sparse(matrix) => matrix.into_owned().into(),
        }
    }

    /// The matrix as dense `f64`, borrowed if it is that already.
    pub fn to_dense(&self) -> Dense<'_, f64> {
        match self {
            Self::F32(matrix) => matrix.map(f64::from),
            Self::F64(matrix) => matrix.slice(0..matrix.rows()),
            Self::Sparse(_) => {
                let mut dense = Dense::zeros(self.rows(), self.columns());
                for row in 0..self.rows() {
                    let values = dense.row_mut(row);
                    self.row(row).for_each(|column, value| values[column] = value);
                }
                dense
            }
        }
    }

    /// The matrix as compressed rows, borrowed if it is that already.
    pub fn to_sparse(&self) -> Cow<'_, Sparse> {
        if let Self::Sparse(matrix) = self {
            return Cow::Borrowed(matrix);
        }
        let mut sparse = Sparse::empty(self.columns());
        let mut entries = Vec::new();
        for row in 0..self.rows() {
            self.row(row).for_each(|column, value| {
                if value != 0.0 {
                    entries.push((column as u32, value));
                }
            });
            sparse.push(entries.drain(..));
        }
        Cow::Owned(sparse)
    }

    /// Refuses NaN and infinities. `what` names the matrix in the error.
    pub fn ensure_finite(&self, what: &str) -> Result<()> {
        (0..self.rows()).try_for_each(|row| self.ensure_finite_row(what, row))
    }

    /// Tells which rows are present: a row that is all NaN is missing, and any other NaN or
    /// infinity is an error. `what` names the matrix in the error.
    pub fn present_rows(&self, what: &str) -> Result<Vec<bool>> {
        let presence = |row| match self.ensure_finite_row(what, row) {
            Ok(()) => Ok(true),
            Err(error) => {
                let mut blanks = 0;
                self.row(row).for_each(|_, value| blanks += usize::from(value.is_nan()));
                if blanks == self.columns() { Ok(false) } else { Err(error) }
            }
        };
        (0..self.rows()).map(presence).collect()
    }

    fn ensure_finite_row(&self, what: &str, row: usize) -> Result<()> {
        let mut outcome = Ok(());
        if !self.row(row).all(f64::is_finite) {
            self.row(row).for_each(|column, value| {
                if outcome.is_ok() && !value.is_finite() {
                    outcome = Err(Error::NotFinite { what: what.into(), row, column, value });
                }
            });
        }
        outcome
    }
}

impl<'a> From<Dense<'a, f32>> for Features<'a> {
    fn from(matrix: Dense<'a, f32>) -> Self {
        Self::F32(matrix)
    }
}

impl<'a> From<Dense<'a, f64>> for Features<'a> {
    fn from(matrix: Dense<'a, f64>) -> Self {
        Self::F64(matrix)
    }
}

impl From<Sparse> for Features<'_> {
    fn from(matrix: Sparse) -> Self {
        Self::Sparse(Cow::Owned(matrix))
    }
}
