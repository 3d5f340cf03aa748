//! A whole matrix as `.npy` or CSV.

use std::io::{self, Write};
use std::path::Path;

use tutelage_core::{Features, RowSource, block_ranges};

use super::{CsvWriter, write_atomically};
use crate::Result;
use crate::numpy::header_bytes;

/// How many values are held at a time.
const BLOCK: usize = 1 << 20;

/// Writes a matrix [atomically](write_atomically): as `.npy` if that is the extension, and
/// otherwise as CSV, under `names` if there are any.
pub fn write_matrix(path: &Path, matrix: &dyn RowSource, names: Option<&[String]>) -> Result<()> {
    let ranges = block_ranges(matrix.rows(), BLOCK / matrix.columns().max(1));
    let blocks = ranges.map(|rows| matrix.block(rows).map_err(io::Error::other));

    write_atomically(path, |out| {
        if is_npy(path) { write_npy(out, matrix, blocks) } else { write_csv(out, names, blocks) }
    })
}

/// Whether [`write_matrix`] would write NumPy's format to `path`.
pub fn is_npy(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
}

fn write_npy<'a>(
    out: &mut dyn Write,
    matrix: &dyn RowSource,
    blocks: impl Iterator<Item = io::Result<Features<'a>>>,
) -> io::Result<()> {
    let mut blocks = blocks.peekable();
    let single = matches!(blocks.peek(), Some(Ok(Features::F32(_))));
    let size = if single { size_of::<f32>() } else { size_of::<f64>() };
    out.write_all(&header_bytes(size, matrix.rows(), matrix.columns()))?;
    blocks.try_for_each(|block| match block? {
        Features::F32(block) if single => out.write_all(bytemuck::cast_slice(block.values())),
        _ if single => Err(io::Error::other("the rows change precision")),
        block => out.write_all(bytemuck::cast_slice(block.to_dense().values())),
    })
}

fn write_csv<'a>(
    out: &mut dyn Write,
    names: Option<&[String]>,
    blocks: impl Iterator<Item = io::Result<Features<'a>>>,
) -> io::Result<()> {
    let mut csv = CsvWriter::new(out);
    if let Some(names) = names {
        csv.texts(names).end_row()?;
    }
    for block in blocks {
        let block = block?;
        let block = block.to_dense();
        for row in 0..block.rows() {
            block.row(row).iter().fold(&mut csv, |csv, &value| csv.number(value)).end_row()?;
        }
    }
    Ok(())
}
