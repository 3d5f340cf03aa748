//! Format 2, which is written. It keeps those parts of format 1 that have not changed.

mod classifier;
mod dictionary;
mod functions;
mod media;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tutelage_core::{Error, Result};

use super::SavedModel;

#[derive(Serialize, Deserialize)]
pub(super) struct File<'a> {
    model: Model<'a>,
    first_indices: BTreeMap<String, u32>,
    media: Option<media::Recipe>,
}

#[derive(Serialize, Deserialize)]
enum Model<'a> {
    Classifier(Box<classifier::Classifier<'a>>),
    Dictionary(Box<dictionary::Dictionary<'a>>),
}

impl<'a> From<&'a SavedModel> for File<'a> {
    fn from(SavedModel { model, first_indices, media }: &'a SavedModel) -> Self {
        let model = match model {
            super::Model::Classifier(own) => Model::Classifier(Box::new(own.as_ref().into())),
            super::Model::Dictionary(own) => Model::Dictionary(Box::new(own.as_ref().into())),
        };
        Self { model, first_indices: first_indices.0.clone(), media: media.clone().map(Into::into) }
    }
}

impl TryFrom<File<'_>> for SavedModel {
    type Error = Error;

    fn try_from(File { model, first_indices, media }: File) -> Result<Self> {
        let model = match model {
            Model::Classifier(saved) => super::Model::Classifier(Box::new((*saved).try_into()?)),
            Model::Dictionary(saved) => super::Model::Dictionary(Box::new((*saved).try_into()?)),
        };
        Ok(Self {
            model,
            first_indices: super::FirstIndices(first_indices),
            media: media.map(Into::into),
        })
    }
}
