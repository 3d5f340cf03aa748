//! Writing files so that nothing is lost.

mod atomic;
mod csv;
mod lock;
mod matrix;

pub use atomic::{abandon_writes, ensure_writable, is_stream, write_atomically};
pub(crate) use csv::unguarded;
pub use csv::{CsvWriter, gets_apostrophe};
pub use lock::FileLock;
pub use matrix::{is_npy, write_matrix};
