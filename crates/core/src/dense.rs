//! Dense matrices, stored row by row.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Error, Result, ensure_count};

/// A row-major matrix that owns or borrows its values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked<T>")]
pub struct Dense<'a, T: Copy> {
    rows: usize,
    columns: usize,
    values: Cow<'a, [T]>,
}

#[derive(Deserialize)]
struct Unchecked<T> {
    rows: usize,
    columns: usize,
    values: Vec<T>,
}

impl<T: Copy> TryFrom<Unchecked<T>> for Dense<'_, T> {
    type Error = Error;

    fn try_from(parts: Unchecked<T>) -> Result<Self> {
        Self::new(parts.rows, parts.columns, parts.values)
    }
}

impl<'a, T: Copy> Dense<'a, T> {
    /// Wraps `rows × columns` values, from a `Vec` or a slice, without copying them.
    pub fn new(rows: usize, columns: usize, values: impl Into<Cow<'a, [T]>>) -> Result<Self> {
        let values = values.into();
        ensure_count("values of the matrix", values.len(), rows.saturating_mul(columns))?;
        Ok(Self { rows, columns, values })
    }

    /// A matrix of `entry(row, column)`, called row by row.
    pub fn from_fn(rows: usize, columns: usize, mut entry: impl FnMut(usize, usize) -> T) -> Self {
        let mut values = Vec::with_capacity(rows * columns);
        for row in 0..rows {
            values.extend((0..columns).map(|column| entry(row, column)));
        }
        Self { rows, columns, values: values.into() }
    }

    /// A matrix of zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self
    where
        T: Default,
    {
        Self { rows, columns, values: vec![T::default(); rows * columns].into() }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// All values, row by row.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// All values, copied first if they are borrowed.
    pub fn values_mut(&mut self) -> &mut [T] {
        self.values.to_mut()
    }

    /// All values, row by row.
    pub fn into_values(self) -> Vec<T> {
        self.values.into_owned()
    }

    /// One row.
    pub fn row(&self, row: usize) -> &[T] {
        &self.values[row * self.columns..][..self.columns]
    }

    /// One row, to change.
    pub fn row_mut(&mut self, row: usize) -> &mut [T] {
        &mut self.values.to_mut()[row * self.columns..][..self.columns]
    }

    /// A copy of one column.
    pub fn column(&self, column: usize) -> Vec<T> {
        (0..self.rows).map(|row| self.row(row)[column]).collect()
    }

    /// A run of rows, borrowed.
    pub fn slice(&self, rows: Range<usize>) -> Dense<'_, T> {
        let values = &self.values[rows.start * self.columns..rows.end * self.columns];
        Dense { rows: rows.len(), columns: self.columns, values: values.into() }
    }

    /// A copy of the given rows, in the given order.
    pub fn select<'b>(&self, rows: &[usize]) -> Dense<'b, T> {
        let mut values = Vec::with_capacity(rows.len() * self.columns);
        for &row in rows {
            values.extend_from_slice(self.row(row));
        }
        Dense { rows: rows.len(), columns: self.columns, values: values.into() }
    }

    /// A copy with `change` applied to each value.
    pub fn map<'b, U: Copy>(&self, change: impl Fn(T) -> U) -> Dense<'b, U> {
        let values = self.values.iter().map(|&value| change(value)).collect();
        Dense { rows: self.rows, columns: self.columns, values }
    }

    /// The same matrix, with nothing borrowed.
    pub fn into_owned<'b>(self) -> Dense<'b, T> {
        Dense { rows: self.rows, columns: self.columns, values: self.values.into_owned().into() }
    }
}
