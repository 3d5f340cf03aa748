//! Writing files so that nothing is lost.

mod atomic;
mod csv;
mod matrix;

pub use atomic::{FileLock, ensure_writable, write_atomically};
pub use csv::CsvWriter;
pub use matrix::{is_npy, write_matrix};
