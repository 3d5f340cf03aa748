//! The data types that every tutelage crate shares.
//!
//! Rows are samples. Indices count from 0 in code, and from 1 in error messages.
//!
//! ```
//! use tutelage_core::{Bags, Features, Labels};
//!
//! let frames = Features::dense(3, 2, vec![0.1, 0.9, 0.2, 0.8, 0.7, 0.3])?;
//! let queries = Labels::new(["wedding", "wedding", "parade"])?;
//! let videos = Bags::new(["a", "a", "b"]);
//!
//! frames.ensure_finite("features")?;
//! assert_eq!(queries.classes(), ["parade", "wedding"]);
//! assert_eq!(videos.members()[0], [0, 1]);
//! # Ok::<(), tutelage_core::Error>(())
//! ```

mod bags;
mod choice;
mod dense;
mod error;
mod features;
mod labels;
mod mean;
mod memory;
mod monitor;
mod remedy;
mod source;
mod sparse;
mod spelling;
mod tree;

pub use bags::Bags;
pub use dense::Dense;
pub use error::{Error, Result, ensure_count, ensure_non_negative, ensure_positive};
pub use features::{Features, Row};
pub use labels::Labels;
pub use mean::mean;
pub use memory::Memory;
pub use monitor::{Monitor, Progress};
pub use remedy::{Remedy, Spelling};
pub use source::{RowSource, block_ranges};
pub use sparse::Sparse;
pub use spelling::{canonical_label, label_key, plain_text};
pub use tree::{ClassTree, TreeLink};
