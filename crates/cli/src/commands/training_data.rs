//! The files that `train` and `compare` learn from.

use std::path::{Path, PathBuf};

use anyhow::Result;
use tutelage_io::{ArrayPath, Columns, Reader, Role};
use tutelage_pipeline::media::Samples;
use tutelage_pipeline::{
    Options, Privileged, RowNames, TrainingData, Validation, Weights, available_memory,
    read_corrections,
};

use super::training_media::Sources;
use crate::arguments::IdArgument;
use crate::console::Console;
use crate::failure::misuse;
use crate::inputs::{evidence, finish, table};
use crate::media::MediaArguments;

/// What media tell of themselves, or what goes by position and so would not outlast a skipped file.
const GIVEN_BY_MEDIA: [&str; 10] = [
    "features",
    "labels",
    "privileged",
    "text",
    "evidence",
    "bags",
    "groups",
    "validation_labels",
    "validation_bags",
    "id",
];

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Data")]
#[command(mut_arg("media", |media| media.conflicts_with_all(GIVEN_BY_MEDIA)))]
pub(crate) struct DataArguments {
    /// What the classifier will see: a row for each sample, or a matrix for each bag
    #[arg(long, value_name = "ARRAY", required_unless_present = "media")]
    features: Option<ArrayPath>,
    /// Each row's or bag's label, such as the query that found it; or a 0/1 matrix
    #[arg(long, value_name = "ARRAY", required_unless_present = "media")]
    labels: Option<ArrayPath>,
    /// A second view that exists only at training. A row of NaN is missing
    #[arg(long, value_name = "ARRAY")]
    privileged: Option<ArrayPath>,
    /// Titles, tags or captions, to use as the privileged view
    #[arg(long, value_name = "ARRAY", conflicts_with = "privileged")]
    text: Option<ArrayPath>,
    /// Other scores of the rows, with a column named for each class, to find wrong labels by
    #[arg(long, value_name = "ARRAY")]
    evidence: Option<ArrayPath>,
    /// A table of rows and their true labels. An empty label drops the row
    #[arg(long, value_name = "FILE")]
    corrections: Option<PathBuf>,
    /// Unlabelled rows from where the model will be used; with --media, more media
    #[arg(long, value_name = "ARRAY")]
    target: Option<ArrayPath>,
    /// Each row's bag, if labels were given to whole bags
    #[arg(long, value_name = "ARRAY")]
    bags: Option<ArrayPath>,
    /// Each row's group, such as its recording or uploader; no fold parts a group
    #[arg(long, value_name = "ARRAY")]
    groups: Option<ArrayPath>,
    /// Each row's weight, or `balanced` to make every class count the same
    #[arg(long, value_name = "ARRAY")]
    weights: Option<ArrayPath>,
    /// Rows with clean labels, to use in place of cross-validation; with --media, more media
    #[arg(long, value_name = "ARRAY")]
    validation_features: Option<ArrayPath>,
    /// Their labels
    #[arg(long, value_name = "ARRAY", requires = "validation_features")]
    validation_labels: Option<ArrayPath>,
    /// Their bags
    #[arg(long, value_name = "ARRAY", requires = "validation_features")]
    validation_bags: Option<ArrayPath>,
    #[command(flatten)]
    pub(crate) id: IdArgument,
    #[command(flatten)]
    media: MediaArguments,
}

/// The data, and what their files say of the rows and columns.
pub(crate) struct Loaded {
    pub(crate) data: TrainingData<'static>,
    pub(crate) ids: Option<Vec<String>>,
    pub(crate) columns: Columns,
    /// The files that the rows come from, with `--media`.
    pub(crate) media: Option<Samples>,
}

fn is_balanced(weights: &ArrayPath) -> bool {
    *weights == ArrayPath::new("balanced")
}

impl DataArguments {
    fn training_arrays(&self) -> impl Iterator<Item = &ArrayPath> {
        let optional =
            [&self.privileged, &self.text, &self.evidence, &self.bags, &self.groups, &self.weights];
        [&self.features, &self.labels].into_iter().chain(optional).flatten()
    }

    fn validation_arrays(&self) -> impl Iterator<Item = &ArrayPath> {
        [&self.validation_features, &self.validation_labels, &self.validation_bags]
            .into_iter()
            .flatten()
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        self.training_arrays()
            .chain(self.validation_arrays())
            .chain(&self.target)
            .map(ArrayPath::file)
            .chain(self.corrections.as_deref())
            .chain(self.media.path())
    }

    pub(crate) fn load(&self, options: &Options, console: &Console) -> Result<Loaded> {
        let background = options.background.as_deref();
        match (self.media.path(), &self.features, &self.labels) {
            (Some(media), ..) => self.load_media(media, background, console),
            (None, Some(features), Some(labels)) => {
                let mut loaded = self.load_arrays(features, labels, console)?;
                self.media.compare_captions(&mut loaded.data, background, console)?;
                Ok(loaded)
            }
            _ => Err(misuse("give --media, or --features and --labels")),
        }
    }

    fn load_media(
        &self,
        training: &Path,
        background: Option<&str>,
        console: &Console,
    ) -> Result<Loaded> {
        if self.weights.as_ref().is_some_and(|path| !is_balanced(path)) {
            return Err(misuse("with --media, --weights can only be `balanced`"));
        }
        let [target, validation] = [&self.target, &self.validation_features]
            .map(|path| path.as_ref().map(ArrayPath::file));
        let (mut data, samples) =
            Sources { training, target, validation }.load(&self.media, background, console)?;
        data.weights = self.weights.as_ref().map(|_| Weights::Balanced);
        if let Some(file) = &self.corrections {
            let paths = samples.paths();
            data.corrections = read_corrections(file, RowNames::Paths(&paths), &data.labels)?;
        }
        let columns =
            Columns { count: data.features.values.columns(), names: None, first_index: None };
        Ok(Loaded { data, ids: None, columns, media: Some(samples) })
    }

    fn load_arrays(
        &self,
        features: &ArrayPath,
        labels: &ArrayPath,
        console: &Console,
    ) -> Result<Loaded> {
        let mut reader = (self.id.reader())
            .set_aside([features].into_iter().chain(&self.privileged).chain(&self.evidence))
            .role(Role::Labels, [labels])
            .role(Role::Bags, &self.bags)
            .role(Role::Groups, &self.groups)
            .role(Role::Captions, &self.text)
            .role(Role::Weights, &self.weights);
        let features = reader.features(features, None)?;
        let columns = features.columns.clone();
        // The bags come first, since any later file may have one row for each.
        reader.bags_if_any(self.bags.as_ref())?;
        let mut data = TrainingData::new(table(features), reader.labels(labels)?);
        if let Some(path) = &self.privileged {
            data.privileged = Some(Privileged::Features(reader.view(path, None)?.values));
        }
        if let Some(path) = &self.text {
            data.privileged = Some(Privileged::Text(reader.captions(path)?));
        }
        if let Some(path) = &self.evidence {
            data.evidence.push(evidence(path, reader.view(path, None)?, &data.labels)?);
        }
        data.bags = reader.bags_if_any(None)?;
        data.groups = self.groups.as_ref().map(|path| reader.groups(path)).transpose()?;
        data.weights = match &self.weights {
            Some(path) if is_balanced(path) => Some(Weights::Balanced),
            Some(path) => Some(Weights::Rows(reader.weights(path)?)),
            None => None,
        };
        let ids = finish(reader, console)?;
        if let Some(file) = &self.corrections {
            let named = self.id.id.as_deref().zip(ids.as_deref());
            let names = named.map_or(RowNames::Numbers, |(name, ids)| RowNames::Ids(name, ids));
            data.corrections = read_corrections(file, names, &data.labels)?;
        }
        if let Some(path) = &self.target {
            let mut reader = Reader::new(available_memory());
            data.target = Some(table(reader.features(path, Some(&columns))?));
            finish(reader, console)?;
        }
        data.validation = self.validation(&columns, console)?;
        Ok(Loaded { data, ids, columns, media: None })
    }

    fn validation(
        &self,
        columns: &Columns,
        console: &Console,
    ) -> Result<Option<Validation<'static>>> {
        let Some(features) = &self.validation_features else { return Ok(None) };
        let labels = (self.validation_labels.as_ref())
            .ok_or_else(|| misuse("--validation-features needs --validation-labels"))?;
        let mut reader = (self.id.reader().set_aside([features]))
            .role(Role::Labels, [labels])
            .role(Role::Bags, &self.validation_bags);
        let features = table(reader.features(features, Some(columns))?);
        let bags = reader.bags_if_any(self.validation_bags.as_ref())?;
        let validation = Validation { features, labels: reader.labels(labels)?, bags };
        finish(reader, console)?;
        Ok(Some(validation))
    }
}
