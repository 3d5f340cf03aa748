//! `tutelage dict`, and the dictionary's side of the other commands.

mod cross_validate;
mod encode;
pub(crate) mod text;
mod train;
mod update;
pub(crate) mod views;

use std::path::Path;

use anyhow::Result;
use tutelage_pipeline::Model;
use tutelage_pipeline::dictionary::Dictionary;

use crate::console::Console;
use crate::failure::misuse;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Dict {
    /// Learn a dictionary for each view, and a classifier
    Train(Box<train::Train>),
    /// Measure training on held-out folds, with intervals
    CrossValidate(Box<cross_validate::CrossValidate>),
    /// Teach a model more samples, and replace it
    Update(update::Update),
    /// Write the samples' codes, with the views side by side
    Encode(encode::Encode),
}

impl Dict {
    pub(crate) fn run(self, console: &Console, seed: u64) -> Result<()> {
        match self {
            Self::Train(command) => command.run(console, seed),
            Self::CrossValidate(command) => command.run(console, seed),
            Self::Update(command) => command.run(console),
            Self::Encode(command) => command.run(console),
        }
    }
}

/// The model that was loaded from `path`, if it is a dictionary.
fn dictionary_in<'a>(model: &'a mut Model, path: &Path) -> Result<&'a mut Dictionary> {
    match model {
        Model::Dictionary(dictionary) => Ok(dictionary),
        Model::Classifier(_) => Err(misuse(format!(
            "{} is not a dictionary; `tutelage dict train` makes those",
            path.display()
        ))),
    }
}
