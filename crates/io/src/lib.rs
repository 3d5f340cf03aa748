//! Reads NumPy, MATLAB, LIBSVM, Parquet, ARFF, JSON Lines and spreadsheet files, and writes
//! results and models safely.
//!
//! A [`Reader`] takes the files that describe one set of rows, in any mix of formats, and checks
//! that they agree. A file's format is told from its bytes, and an ambiguous file is an error.
//!
//! ```
//! use tutelage_io::{ArrayPath, Reader, write_atomically};
//! # let folder = tempfile::tempdir()?;
//! # let file = folder.path().join("clips.csv");
//!
//! write_atomically(&file, |out| out.write_all(b"red;blue;query\n0,5;1;parade\n2;0,25;wedding"))?;
//!
//! let mut reader = Reader::default();
//! let features = reader.features(&ArrayPath::new(&file).part("1..2"), None)?;
//! let labels = reader.labels(&ArrayPath::new(&file).part("query"))?;
//!
//! assert_eq!(features.values.to_dense().values(), [0.5, 1.0, 2.0, 0.25]);
//! assert_eq!(labels.classes(), ["parade", "wedding"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod alignment;
mod array_path;
mod buffer;
mod columns;
mod container;
mod describe;
mod error;
mod file;
mod foreign;
mod frame;
mod grid;
mod known_bags;
mod libsvm;
mod limits;
mod matlab;
mod numpy;
mod reader;
mod role;
mod scalar;
mod table;
mod text;
mod tree;
mod value;
mod workbook;
mod write;

pub use array_path::ArrayPath;
pub use columns::{Columns, Matrix};
pub use container::{Payload, decode_model, encode_model, is_model, load_model, save_model};
pub use describe::{Description, Item, describe};
pub use error::{Error, Result};
pub use reader::{Reader, RowSet, read_array};
pub use role::Role;
pub use text::read_text;
pub use tree::{parse_tree, read_tree};
pub use write::{
    CsvWriter, FileLock, abandon_writes, ensure_writable, gets_apostrophe, is_npy, is_stream,
    write_atomically, write_matrix,
};
