//! Steps that every command takes with the files that it has read.

use anyhow::Result;
use tutelage_io::{Matrix, Reader, RowSet};
use tutelage_pipeline::Table;

use crate::console::Console;

pub(crate) fn table(matrix: Matrix) -> Table<'static> {
    Table { values: matrix.values, names: matrix.columns.names }
}

/// Shows a reader's warnings, and returns its rows' ids.
pub(crate) fn finish(reader: Reader, console: &Console) -> Result<Option<Vec<String>>> {
    let RowSet { ids, warnings } = reader.finish()?;
    console.warn(&warnings);
    Ok(ids)
}
