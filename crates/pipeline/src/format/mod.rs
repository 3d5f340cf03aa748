//! One self-contained file for a model of either kind.
//!
//! Each format is a module of plain structs that no working type shares, with conversions to the
//! working types. The payload is bincode, which has no field names, so a released format's structs
//! never change. Only the newest format is written.

mod v1;
mod v2;

use std::collections::BTreeMap;
use std::path::Path;

use tutelage_io::{Payload, Result, decode_model, encode_model, load_model, save_model};

use crate::classifier::Classifier;
use crate::data::table::Columns;
use crate::dictionary::Dictionary;
use crate::media::Recipe;
use crate::memory::available_memory;

/// The format that is written.
const NEWEST: u32 = 2;

/// A trained model of either kind.
#[derive(Clone, Debug)]
pub enum Model {
    /// From [`train`](crate::train).
    Classifier(Box<Classifier>),
    /// From [`dictionary::train`](crate::dictionary::train).
    Dictionary(Box<Dictionary>),
}

/// What a model file holds.
#[derive(Clone, Debug)]
pub struct SavedModel {
    /// The model.
    pub model: Model,
    /// How the training files counted their columns.
    pub first_indices: FirstIndices,
    /// How its features were made, if it was trained on media.
    pub media: Option<Recipe>,
}

impl From<Model> for SavedModel {
    fn from(model: Model) -> Self {
        Self { model, first_indices: FirstIndices::default(), media: None }
    }
}

impl SavedModel {
    /// The name of a classifier's one view.
    pub const FEATURES: &str = "features";

    /// Replaces the file at `path`, or leaves it as it was.
    pub fn save(&self, path: &Path) -> Result<()> {
        save_model(path, NEWEST, &v2::File::from(self))
    }

    /// Reads a model file, and refuses one that is damaged or from a newer version.
    pub fn load(path: &Path) -> Result<Self> {
        load_model(path, NEWEST, available_memory(), open)
    }

    /// What [`save`](Self::save) writes.
    pub fn to_bytes(&self) -> std::io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        encode_model(&mut bytes, NEWEST, &v2::File::from(self)).map(|()| bytes)
    }

    /// As [`load`](Self::load), from a file's bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        decode_model(bytes, NEWEST, open)
    }
}

fn open(payload: Payload) -> tutelage_core::Result<SavedModel> {
    match payload.version {
        1 => payload.decode::<v1::File>()?.try_into(),
        2 => payload.decode::<v2::File>()?.try_into(),
        other => Err(tutelage_core::Error::Data(format!("there is no format {other}"))),
    }
}

/// For each view that was read from LIBSVM text, the index of its first column: 0 or 1.
///
/// A later file that never mentions that column could not tell.
#[derive(Clone, Debug, Default)]
pub struct FirstIndices(BTreeMap<String, u32>);

impl FirstIndices {
    /// Remembers how the file of `view` was read.
    pub fn record(&mut self, view: &str, columns: &tutelage_io::Columns) {
        self.0.extend(columns.first_index.map(|index| (view.into(), index)));
    }

    /// What a file must match to be read as `view`, which has `columns` in the model.
    pub fn expected(&self, view: &str, columns: &Columns) -> tutelage_io::Columns {
        let Columns { count, names } = columns.clone();
        tutelage_io::Columns { count, names, first_index: self.0.get(view).copied() }
    }
}
