//! The model and the rows that `predict` and `evaluate` share.

use std::path::{Path, PathBuf};

use anyhow::Result;
use tutelage_core::Bags;
use tutelage_io::{ArrayPath, Reader, Role};
use tutelage_pipeline::dictionary::Dictionary;
use tutelage_pipeline::media::Samples;
use tutelage_pipeline::{Classifier, Model, SavedModel, Table};

use super::dict::views::{ViewArguments, ViewFiles};
use crate::arguments::IdArgument;
use crate::console::Console;
use crate::failure::misuse;
use crate::inputs::table;
use crate::media::{Labelling, MediaArguments};

#[derive(Debug, clap::Args)]
#[command(mut_arg("media", |media| media.conflicts_with_all(["features", "views", "texts", "bags", "id"])))]
pub(crate) struct Scoring {
    /// A model that `train` or `dict train` saved
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// The rows to score, with the columns that the classifier was trained on
    #[arg(long, value_name = "ARRAY", required_unless_present_any = ["views", "texts", "media"])]
    #[arg(conflicts_with_all = ["views", "texts"])]
    features: Option<ArrayPath>,
    #[command(flatten)]
    views: ViewArguments,
    /// Each row's bag, to score whole bags
    #[arg(long, value_name = "ARRAY", conflicts_with_all = ["views", "texts"])]
    bags: Option<ArrayPath>,
    #[command(flatten)]
    pub(crate) id: IdArgument,
    #[command(flatten)]
    media: MediaArguments,
}

/// A model, with rows of the kind that it takes.
pub(crate) enum Job {
    Classifier { classifier: Box<Classifier>, rows: Table<'static>, bags: Option<Bags> },
    Dictionary { dictionary: Box<Dictionary>, files: ViewFiles },
}

impl Job {
    fn on_media(model: Model, samples: &Samples, labelling: Labelling) -> Result<Self> {
        Ok(match model {
            Model::Classifier(classifier) => {
                // A label is of a whole file, while a prediction says what happens in each segment.
                let bags = samples.bags().filter(|_| labelling == Labelling::Needed);
                Self::Classifier { classifier, rows: samples.table()?, bags }
            }
            Model::Dictionary(dictionary) => {
                Self::Dictionary { dictionary, files: ViewFiles::of_media(samples) }
            }
        })
    }
}

impl Scoring {
    fn arrays(&self) -> impl Iterator<Item = &ArrayPath> {
        self.features.iter().chain(&self.bags).chain(self.views.paths())
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        self.arrays().map(ArrayPath::file).chain(self.media.path()).chain([&*self.model])
    }

    pub(crate) fn reader(&self) -> Reader {
        self.views
            .set_aside(self.id.reader())
            .set_aside(&self.features)
            .role(Role::Bags, &self.bags)
    }

    /// Also returns the files that the rows come from, with `--media`.
    pub(crate) fn load(
        &self,
        reader: &mut Reader,
        labelling: Labelling,
        console: &Console,
    ) -> Result<(Job, Option<Samples>)> {
        let saved = SavedModel::load(&self.model)?;
        Ok(match self.media.read_for(&saved, labelling, console)? {
            Some(samples) => (Job::on_media(saved.model, &samples, labelling)?, Some(samples)),
            None => (self.read(saved, reader)?, None),
        })
    }

    fn read(
        &self,
        SavedModel { model, first_indices, .. }: SavedModel,
        reader: &mut Reader,
    ) -> Result<Job> {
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
