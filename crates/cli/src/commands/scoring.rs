//! The model and the rows that `predict` and `evaluate` share.

use std::path::{Path, PathBuf};

use anyhow::Result;
use tutelage_core::Bags;
use tutelage_io::{ArrayPath, Reader};
use tutelage_pipeline::{Classifier, Model, SavedModel, Table};

use super::training_data::table;
use crate::arguments::IdArgument;

#[derive(Debug, clap::Args)]
pub(crate) struct Scoring {
    /// A model that `train` or `dict train` saved
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// The rows to score, with the columns that the classifier was trained on
    #[arg(long, value_name = "ARRAY")]
    features: ArrayPath,
    /// Each row's bag, to score whole bags
    #[arg(long, value_name = "ARRAY")]
    bags: Option<ArrayPath>,
    #[command(flatten)]
    pub(crate) id: IdArgument,
}

/// A model, with rows of the kind that it takes.
pub(crate) enum Job {
    Classifier { classifier: Box<Classifier>, rows: Table<'static>, bags: Option<Bags> },
}

impl Scoring {
    fn arrays(&self) -> impl Iterator<Item = &ArrayPath> {
        [&self.features].into_iter().chain(&self.bags)
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        self.arrays().map(ArrayPath::file).chain([&*self.model])
    }

    pub(crate) fn reader(&self) -> Reader {
        self.id.reader().set_aside(self.arrays())
    }

    pub(crate) fn load(&self, reader: &mut Reader) -> Result<Job> {
        let SavedModel { model, first_indices } = SavedModel::load(&self.model)?;
        match model {
            Model::Classifier(classifier) => {
                let columns = first_indices.expected(SavedModel::FEATURES, classifier.columns());
                let rows = table(reader.features(&self.features, Some(&columns))?);
                let bags = self.bags.as_ref().map(|path| reader.bags(path)).transpose()?;
                Ok(Job::Classifier { classifier, rows, bags })
            }
        }
    }
}
