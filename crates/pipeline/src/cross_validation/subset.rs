//! Some rows of a source, read as they are needed.

use std::ops::Range;

use tutelage_core::{Dense, Features, Result, RowSource, Sparse};

/// The most rows of the source that are read at one time.
const WINDOW: usize = 4096;

/// The `rows` of a source, which ascend.
pub(crate) struct Subset<'a> {
    pub source: &'a dyn RowSource,
    pub rows: &'a [usize],
}

impl RowSource for Subset<'_> {
    fn rows(&self) -> usize {
        self.rows.len()
    }

    fn columns(&self) -> usize {
        self.source.columns()
    }

    fn block(&self, rows: Range<usize>) -> Result<Features<'_>> {
        let read = |near: &[usize]| {
            let (first, last) = (near[0], near[near.len() - 1]);
            let places: Vec<_> = near.iter().map(|row| row - first).collect();
            Ok(self.source.block(first..last + 1)?.select(&places))
        };
        let parts = self.rows[rows].chunk_by(|a, b| a / WINDOW == b / WINDOW).map(read);
        let mut parts = parts.collect::<Result<Vec<_>>>()?;
        match parts.len() {
            0 => self.source.block(0..0),
            1 => Ok(parts.remove(0)),
            _ => stacked(&parts),
        }
    }
}

/// One matrix with the rows of all `parts`, which are stored alike.
fn stacked(parts: &[Features]) -> Result<Features<'static>> {
    let (rows, columns) = (parts.iter().map(Features::rows).sum(), parts[0].columns());
    if let Features::Sparse(_) = parts[0] {
        let parts: Vec<_> = parts.iter().map(Features::to_sparse).collect();
        let rows = parts.iter().flat_map(|part| (0..part.rows()).map(|row| part.entries(row)));
        return Ok(Sparse::from_rows(columns, rows)?.into());
    }
    let values: Vec<_> = parts.iter().flat_map(|part| part.to_dense().into_values()).collect();
    let matrix = Dense::new(rows, columns, values)?;
    Ok(match parts[0] {
        Features::F32(_) => matrix.map(|value| value as f32).into(),
        _ => matrix.into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_from_several_windows_are_those_that_were_selected() {
        let values = Dense::from_fn(3 * WINDOW, 2, |row, column| (row * column) as f64);
        let (single, double) = (Features::from(values.map(|x| x as f32)), Features::from(values));
        let rows = [1, 7, WINDOW - 1, 2 * WINDOW, 2 * WINDOW + 5];
        for source in [double.to_sparse().into_owned().into(), single, double] {
            for range in [0..0, 0..2, 1..5] {
                let subset = Subset { source: &source, rows: &rows };
                assert_eq!(subset.block(range.clone()).unwrap(), source.select(&rows[range]));
            }
        }
    }
}
