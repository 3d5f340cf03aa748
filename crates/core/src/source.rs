//! Rows that arrive in blocks, for data larger than memory.

use std::ops::Range;

use crate::{Features, Result};

/// A matrix whose rows can be read in blocks, any number of times.
pub trait RowSource: Sync {
    /// The number of samples.
    fn rows(&self) -> usize;

    /// The number of features.
    fn columns(&self) -> usize;

    /// Reads a run of rows, which must lie inside `0..self.rows()`.
    fn block(&self, rows: Range<usize>) -> Result<Features<'_>>;
}

impl RowSource for Features<'_> {
    fn rows(&self) -> usize {
        self.rows()
    }

    fn columns(&self) -> usize {
        self.columns()
    }

    fn block(&self, rows: Range<usize>) -> Result<Features<'_>> {
        Ok(self.slice(rows))
    }
}

/// Cuts `0..rows` into runs of `size`, the last one shorter.
pub fn block_ranges(rows: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    let size = size.max(1);
    (0..rows).step_by(size).map(move |start| start..rows.min(start.saturating_add(size)))
}
