//! Steps that every command takes with the files that it has read.

use anyhow::Result;
use tutelage_io::{ArrayPath, Matrix, Reader, RowSet};
use tutelage_pipeline::{Error, Evidence, Labels, Table};

use crate::console::Console;

pub(crate) fn table(matrix: Matrix) -> Table<'static> {
    Table { values: matrix.values, names: matrix.columns.names }
}

/// Scores against the classes. Without a header, there must be a column for each of the labels.
pub(crate) fn evidence(
    path: &ArrayPath,
    scores: Matrix,
    labels: &Labels,
) -> Result<Evidence<'static>> {
    let (name, Matrix { values, columns }) = (path.file().display().to_string(), scores);
    let classes = columns.names.unwrap_or_else(|| labels.classes().to_vec());
    if classes.len() != columns.count {
        let fault = format!(
            "{name}: it needs a header of labels, or a column for each of the {}",
            classes.len()
        );
        return Err(Error::Data(fault).into());
    }
    Ok(Evidence { name, classes, scores: values.to_dense().map(|score| score as f32) })
}

/// Shows a reader's warnings, and returns its rows' ids.
pub(crate) fn finish(reader: Reader, console: &Console) -> Result<Option<Vec<String>>> {
    let RowSet { ids, warnings } = reader.finish()?;
    console.warn(&warnings);
    Ok(ids)
}
