//! Features from videos, pictures, sounds and captions, by pretrained networks.
//!
//! A [`Collection`] lists the files of a folder or a table, and an [`Extractor`] gives each a row
//! in up to three [views](View). Networks come from the Hugging Face Hub or from a folder, and run
//! on candle. Video and sound are decoded by the system's `ffmpeg`. Broken files are skipped, and
//! features are kept in a [`Cache`].
//!
//! ```no_run
//! use tutelage_core::Monitor;
//! use tutelage_media::{Cache, Collection, Extractor, Settings, View};
//!
//! let monitor = Monitor::default();
//! let searches = Collection::open("searches".as_ref())?;
//! let extractor = Extractor::new(Settings::default(), Cache::default())?;
//! let survey = extractor.survey(&searches.items, &monitor)?;
//! let found = extractor.extract(&survey, &[View::Picture, View::Text], &monitor)?;
//!
//! assert_eq!(found.views[&View::Picture].columns(), 384);
//! assert_eq!(found.rows.len() + found.skipped.len(), searches.items.len());
//! # Ok::<(), tutelage_media::Error>(())
//! ```
//!
//! The cargo features `cuda` and `metal` run the networks on a graphics card. They are untried.

mod cache;
mod checkpoint;
mod collection;
mod decode;
mod digest;
mod error;
mod example;
mod extraction;
mod extractor;
mod hub;
mod names;
mod network;
mod sampling;
mod settings;
mod timeline;

pub use cache::Cache;
pub use collection::{Collection, Item};
pub use decode::thumbnail;
pub use error::{Error, Result};
pub use example::{EXAMPLE_FOLDERS, write_example};
pub use extraction::{Extraction, Row, Skipped};
pub use extractor::{Extractor, Survey};
pub use names::words;
pub use network::write_tiny_encoders;
pub use settings::{Encoder, Settings, View};
pub use timeline::Span;
