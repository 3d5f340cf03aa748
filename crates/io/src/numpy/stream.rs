//! A `.npy` matrix that stays on disk.

use std::fs::File;
use std::ops::Range;

use positioned_io::ReadAt;
use tutelage_core::{Dense, Features, RowSource};

use super::header::{Element, Header};
use crate::ArrayPath;
use crate::buffer::{read_values, zeroed};
use crate::error::{Parsed, in_file};
use crate::limits::ensure_sides;
use crate::scalar::{Kind, Scalar};
use crate::value::transpose_matrix;

/// An open `.npy` file of real numbers, read a block of rows at a time.
#[derive(Debug)]
pub(crate) struct NpyFile {
    name: String,
    file: File,
    scalar: Scalar,
    rows: usize,
    columns: usize,
    by_column: bool,
    data_start: usize,
}

impl NpyFile {
    /// Opens `path` if it is a whole, sound `.npy` matrix in a regular file.
    ///
    /// Anything else is left to the general reader, which also explains what is wrong.
    pub(crate) fn open(path: &ArrayPath) -> Option<Self> {
        let size = path.file.metadata().ok().filter(|m| m.is_file() && path.part.is_none())?.len();
        let file = File::open(&path.file).ok()?;
        let header = Header::read(&file, size as usize).ok()?;
        let (Element::Number(scalar), &[rows, columns]) = (header.element, &header.shape[..])
        else {
            return None;
        };
        ensure_sides(rows, columns).ok()?;
        if scalar.kind == Kind::LongDouble {
            return None;
        }
        let (rows, columns) = if path.transpose { (columns, rows) } else { (rows, columns) };
        let (name, by_column) = (path.to_string(), header.by_column != path.transpose);
        Some(Self { name, file, scalar, rows, columns, by_column, data_start: header.data_start })
    }

    /// The bytes that one value takes once it is read.
    pub(crate) fn value_size(&self) -> usize {
        if self.scalar.kind == Kind::F32 { size_of::<f32>() } else { size_of::<f64>() }
    }

    pub(crate) fn read(&self, rows: Range<usize>) -> Parsed<Features<'static>> {
        let (height, width) = (rows.len(), self.columns);
        if !self.by_column {
            return self.read_run(rows.start * width, height, width);
        }
        let is_whole = height == self.rows;
        let flipped = if is_whole { self.read_run(0, width, height) } else { self.gather(rows) };
        transpose_matrix(&flipped?)
    }

    /// The transpose of some rows of a matrix that is stored by column.
    fn gather(&self, rows: Range<usize>) -> Parsed<Features<'static>> {
        let length = rows.len() * self.scalar.size();
        let mut bytes = zeroed(length * self.columns);
        for (column, run) in bytes.chunks_mut(length.max(1)).enumerate() {
            self.file.read_exact_at(self.offset(column * self.rows + rows.start), run)?;
        }
        self.scalar.matrix(&bytes, self.columns, rows.len())
    }

    fn offset(&self, element: usize) -> u64 {
        (self.data_start + element * self.scalar.size()) as u64
    }

    /// The matrix whose rows lie one after another from the element `first`.
    fn read_run(&self, first: usize, height: usize, width: usize) -> Parsed<Features<'static>> {
        let (file, start, count) = (&self.file, self.offset(first), height * width);
        Ok(if self.scalar == Scalar::native(Kind::F32) {
            Dense::<f32>::new(height, width, read_values(file, start, count)?)?.into()
        } else if self.scalar == Scalar::native(Kind::F64) {
            Dense::<f64>::new(height, width, read_values(file, start, count)?)?.into()
        } else {
            let bytes = read_values(file, start, count * self.scalar.size())?;
            self.scalar.matrix(&bytes, height, width)?
        })
    }
}

impl RowSource for NpyFile {
    fn rows(&self) -> usize {
        self.rows
    }

    fn columns(&self) -> usize {
        self.columns
    }

    fn block(&self, rows: Range<usize>) -> tutelage_core::Result<Features<'_>> {
        Ok(in_file(&self.name, || self.read(rows))?)
    }
}
