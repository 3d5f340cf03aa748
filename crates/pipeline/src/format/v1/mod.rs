//! Format 1, which version 0.1.0 wrote. It is frozen, and only read.

mod classifier;
pub(super) mod dictionary;
mod parts;

use std::collections::BTreeMap;

use serde::Deserialize;
use tutelage_core::{Error, Result};

pub(super) use self::classifier::{Pooling, Task};
pub(super) use self::parts::{Columns, Features, Kernel, Matrix};

#[derive(Deserialize)]
pub(super) struct File {
    model: Model,
    first_indices: BTreeMap<String, u32>,
}

#[derive(Deserialize)]
enum Model {
    Classifier(Box<classifier::Classifier>),
    Dictionary(Box<dictionary::Dictionary<'static>>),
}

impl TryFrom<File> for super::SavedModel {
    type Error = Error;

    fn try_from(File { model, first_indices }: File) -> Result<Self> {
        let model = match model {
            Model::Classifier(saved) => super::Model::Classifier(Box::new((*saved).try_into()?)),
            Model::Dictionary(saved) => super::Model::Dictionary(Box::new((*saved).try_into()?)),
        };
        Ok(Self { model, first_indices: super::FirstIndices(first_indices), media: None })
    }
}
