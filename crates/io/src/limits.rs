//! The sizes past which a file is refused, before anything is allocated for it.

use tutelage_core::Memory;

use crate::error::{Parsed, refuse};

/// The most rows, and the most columns, of a matrix.
pub(crate) const MAX_SIDE: usize = 1 << 28;
/// The bytes that scaling and weights take for each column, however few values it has.
const COLUMN_COST: usize = 128;
/// How deep cells and structs may nest.
const MAX_DEPTH: usize = 32;
/// No deflate stream expands by more than this factor.
const MAX_INFLATION: usize = 1032;

/// The most memory that one array may take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limit(pub(crate) Memory);

impl Limit {
    /// Refuses `count` items of `size` bytes that would not fit.
    pub(crate) fn admit(self, count: usize, size: usize) -> Parsed<()> {
        let needed = Memory(count.saturating_mul(size));
        if needed > self.0 {
            refuse!("reading it needs {needed} of memory, and {} is available", self.0);
        }
        Ok(())
    }

    /// Refuses more columns than a model has room for. A sparse file can claim them at no cost.
    pub(crate) fn admit_columns(self, columns: usize) -> Parsed<()> {
        if columns.saturating_mul(COLUMN_COST) > self.0.0 {
            refuse!("it has {columns} columns, too many for the {} of memory available", self.0);
        }
        Ok(())
    }

    /// Refuses a size that `packed` bytes cannot inflate to, or that would not fit.
    pub(crate) fn admit_inflated(self, claimed: usize, packed: usize) -> Parsed<()> {
        ensure_holds(claimed, packed.saturating_mul(MAX_INFLATION))?;
        self.admit(claimed, 1)
    }
}

/// Refuses a header that claims more bytes than there are.
pub(crate) fn ensure_holds(claimed: usize, held: usize) -> Parsed<()> {
    if claimed > held {
        let claimed = Memory(claimed);
        refuse!("a header claims {claimed}, more than the file holds; it is cut short or damaged");
    }
    Ok(())
}

pub(crate) fn ensure_sides(rows: usize, columns: usize) -> Parsed<()> {
    if rows.max(columns) > MAX_SIDE {
        refuse!("a matrix of {rows} × {columns} is past the limit of {MAX_SIDE} rows or columns");
    }
    Ok(())
}

pub(crate) fn ensure_depth(depth: usize) -> Parsed<()> {
    if depth > MAX_DEPTH {
        refuse!("cells and structs nest deeper than the limit of {MAX_DEPTH}");
    }
    Ok(())
}
