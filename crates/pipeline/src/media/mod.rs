//! Jobs on videos, pictures and sounds. All but [`Recipe`] needs the cargo feature `media`.
//!
//! ```no_run
//! # #[cfg(feature = "media")] {
//! use tutelage_pipeline::media::{Collection, MediaOptions, Samples, Views};
//! use tutelage_pipeline::{Monitor, Options, train};
//!
//! let (media, monitor) = (MediaOptions::default(), Monitor::default());
//! let extractor = media.extractor(None)?;
//! let searches = Collection::open("searches".as_ref())?;
//! let samples = Samples::labelled(searches, &extractor, &Views::Main, &monitor)?;
//! let data = samples.training_data(&extractor, None, &monitor)?;
//! let classifier = train(&data, &Options::default(), &monitor)?.classifier;
//!
//! // The recipe, which a saved model keeps, gives new files the same features.
//! let (recipe, clip) = (samples.recipe(), Collection::open("clip.mp4".as_ref())?);
//! let new = Samples::extract(clip, &media.extractor(Some(&recipe))?, &recipe.views(), &monitor)?;
//! let predictions = classifier.predict(&new.table()?, None, &monitor)?;
//! # }
//! # Ok::<(), tutelage_pipeline::Error>(())
//! ```

#[cfg(feature = "media")]
mod options;
#[cfg(feature = "media")]
mod samples;
#[cfg(feature = "media")]
mod training;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
#[cfg(feature = "media")]
pub use {
    self::options::{MediaOptions, Views},
    self::samples::Samples,
    self::training::caption_evidence,
    tutelage_media::{
        Collection, EXAMPLE_FOLDERS, Extraction, Extractor, Item, Row, Skipped, Span, View,
        thumbnail, write_example,
    },
};

/// How a model's features were made from files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// The encoder of each view that the model reads, by the view's name.
    pub encoders: BTreeMap<String, PinnedEncoder>,
    /// The frames that were taken from each video or segment.
    pub frames: usize,
    /// The segments' length in seconds, if files were segmented.
    pub segment: Option<f64>,
}

/// One set of pretrained weights.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PinnedEncoder {
    /// Where they were found: a folder, or a name and commit on the Hugging Face Hub.
    pub name: String,
    /// What tells them from any others.
    pub digest: String,
}
