//! Sparse matrices, stored as compressed rows.

use serde::{Deserialize, Serialize};

use crate::{Error, Result, ensure_count};

/// A matrix in compressed sparse rows. Within a row, the column indices ascend strictly.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Sparse {
    columns: usize,
    offsets: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f64>,
}

#[derive(Deserialize)]
struct Unchecked {
    columns: usize,
    offsets: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f64>,
}

impl TryFrom<Unchecked> for Sparse {
    type Error = Error;

    fn try_from(parts: Unchecked) -> Result<Self> {
        Self::new(parts.columns, parts.offsets, parts.indices, parts.values)
    }
}

impl Sparse {
    /// Row `r` holds the entries `offsets[r]..offsets[r + 1]` of `indices` and `values`.
    ///
    /// A row's entries may come in any order; repeated ones are added, as in SciPy.
    pub fn new(
        columns: usize,
        offsets: Vec<usize>,
        indices: Vec<u32>,
        values: Vec<f64>,
    ) -> Result<Self> {
        ensure_count("values of the sparse matrix", values.len(), indices.len())?;
        let spans_entries = offsets.first() == Some(&0) && offsets.last() == Some(&indices.len());
        if !spans_entries || !offsets.is_sorted() {
            return Err(Error::Data(format!(
                "a sparse matrix's row offsets must rise from 0 to its {} entries",
                indices.len()
            )));
        }
        if let Some(&index) = indices.iter().find(|&&index| index as usize >= columns) {
            return Err(Error::Data(format!(
                "a sparse matrix of {columns} columns has an entry in column {}",
                u64::from(index) + 1
            )));
        }
        let matrix = Self { columns, offsets, indices, values };
        let ordered = (0..matrix.rows()).all(|row| matrix.row(row).0.is_sorted_by(|a, b| a < b));
        Ok(if ordered { matrix } else { matrix.ordered() })
    }

    /// Builds a matrix from each row's `(column, value)` pairs.
    pub fn from_rows<R: IntoIterator<Item = (u32, f64)>>(
        columns: usize,
        rows: impl IntoIterator<Item = R>,
    ) -> Result<Self> {
        let mut parts = Self::empty(columns);
        for row in rows {
            parts.push(row);
        }
        Self::new(columns, parts.offsets, parts.indices, parts.values)
    }

    pub(crate) fn empty(columns: usize) -> Self {
        Self { columns, offsets: vec![0], indices: Vec::new(), values: Vec::new() }
    }

    pub(crate) fn push(&mut self, row: impl IntoIterator<Item = (u32, f64)>) {
        for (index, value) in row {
            self.indices.push(index);
            self.values.push(value);
        }
        self.offsets.push(self.indices.len());
    }

    fn ordered(&self) -> Self {
        let mut ordered = Self::empty(self.columns);
        for row in 0..self.rows() {
            let mut entries: Vec<_> = self.entries(row).collect();
            entries.sort_by_key(|entry| entry.0);
            let repeats = entries.chunk_by(|a, b| a.0 == b.0);
            ordered.push(repeats.map(|same| (same[0].0, same.iter().map(|entry| entry.1).sum())));
        }
        ordered
    }

    /// The `offsets` and `indices` that [`new`](Self::new) takes.
    pub fn structure(&self) -> (&[usize], &[u32]) {
        (&self.offsets, &self.indices)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// All stored values, row by row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// One row's column indices and values.
    #[inline]
    pub fn row(&self, row: usize) -> (&[u32], &[f64]) {
        let span = self.offsets[row]..self.offsets[row + 1];
        (&self.indices[span.clone()], &self.values[span])
    }

    /// One row's `(column, value)` pairs.
    #[inline]
    pub fn entries(&self, row: usize) -> impl Iterator<Item = (u32, f64)> {
        let (indices, values) = self.row(row);
        indices.iter().copied().zip(values.iter().copied())
    }

    /// A copy of the given rows, in the given order.
    pub fn select(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        let mut selected = Self::empty(self.columns);
        for row in rows {
            selected.push(self.entries(row));
        }
        selected
    }

    /// Replaces each stored value by `change(row, column, value)`.
    pub fn update(&mut self, change: impl Fn(usize, usize, f64) -> f64) {
        for (row, span) in self.offsets.windows(2).enumerate() {
            for at in span[0]..span[1] {
                self.values[at] = change(row, self.indices[at] as usize, self.values[at]);
            }
        }
    }

    /// The transpose. There must be fewer than 2³² rows.
    pub fn transpose(&self) -> Self {
        let mut offsets = vec![0; self.columns + 1];
        for &index in &self.indices {
            offsets[index as usize + 1] += 1;
        }
        for column in 0..self.columns {
            offsets[column + 1] += offsets[column];
        }
        let mut next = offsets.clone();
        let mut indices = vec![0; self.indices.len()];
        let mut values = vec![0.0; self.values.len()];
        for row in 0..self.rows() {
            for (column, value) in self.entries(row) {
                let at = &mut next[column as usize];
                (indices[*at], values[*at]) = (row as u32, value);
                *at += 1;
            }
        }
        Self { columns: self.rows(), offsets, indices, values }
    }

    /// The same entries in a matrix of at least `columns` columns.
    pub fn widen(mut self, columns: usize) -> Self {
        self.columns = self.columns.max(columns);
        self
    }
}
