//! The model and the rows that `predict` and `evaluate` share.

use std::path::{Path, PathBuf};

use anyhow::Result;
use tutelage_core::Bags;
use tutelage_io::{ArrayPath, Reader, Role};
use tutelage_pipeline::dictionary::Dictionary;
use tutelage_pipeline::{Classifier, Model, SavedModel, Table};

use super::dict::views::{ViewArguments, ViewFiles};
use crate::arguments::IdArgument;
use crate::failure::misuse;
use crate::inputs::table;

#[derive(Debug, clap::Args)]
pub(crate) struct Scoring {
    /// A model that `train` or `dict train` saved
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// The rows to score, with the columns that the classifier was trained on
    #[arg(long, value_name = "ARRAY", required_unless_present_any = ["views", "texts"])]
    #[arg(conflicts_with_all = ["views", "texts"])]
    features: Option<ArrayPath>,
    #[command(flatten)]
    views: ViewArguments,
    /// Each row's bag, to score whole bags
    #[arg(long, value_name = "ARRAY", conflicts_with_all = ["views", "texts"])]
    bags: Option<ArrayPath>,
    #[command(flatten)]
    pub(crate) id: IdArgument,
}

/// A model, with rows of the kind that it takes.
pub(crate) enum Job {
    Classifier { classifier: Box<Classifier>, rows: Table<'static>, bags: Option<Bags> },
    Dictionary { dictionary: Box<Dictionary>, files: ViewFiles },
}

impl Scoring {
    fn arrays(&self) -> impl Iterator<Item = &ArrayPath> {
        self.features.iter().chain(&self.bags).chain(self.views.paths())
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        self.arrays().map(ArrayPath::file).chain([&*self.model])
    }

    pub(crate) fn reader(&self) -> Reader {
        self.views
            .set_aside(self.id.reader())
            .set_aside(&self.features)
            .role(Role::Bags, &self.bags)
    }

    pub(crate) fn load(&self, reader: &mut Reader) -> Result<Job> {
        let SavedModel { model, first_indices } = SavedModel::load(&self.model)?;
        let path = self.model.display();
        match (model, &self.features) {
            (Model::Classifier(classifier), Some(features)) => {
                let columns = first_indices.expected(SavedModel::FEATURES, classifier.columns());
                let rows = table(reader.features(features, Some(&columns))?);
                let bags = reader.bags_if_any(self.bags.as_ref())?;
                Ok(Job::Classifier { classifier, rows, bags })
            }
            (Model::Dictionary(dictionary), None) => {
                let files = ViewFiles::open_for(&dictionary, &first_indices, &self.views, reader)?;
                Ok(Job::Dictionary { dictionary, files })
            }
            (Model::Classifier(_), None) => Err(misuse(format!(
                "{path} is a classifier, which takes --features, not --view or --text"
            ))),
            (Model::Dictionary(dictionary), Some(_)) => {
                let names: Vec<_> = dictionary.views().map(|(name, _)| name).collect();
                Err(misuse(format!(
                    "{path} is a dictionary, which takes --view NAME=ARRAY for any of {names:?}"
                )))
            }
        }
    }
}
