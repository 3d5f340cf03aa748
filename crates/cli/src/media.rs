//! `--media` and its options, which many commands share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use tutelage_io::{ArrayPath, Reader};
use tutelage_pipeline::media::{
    Collection, Extractor, MediaOptions, Recipe, Samples, View, Views, caption_evidence,
};
use tutelage_pipeline::{Columns, Dense, Labels, Model, Privileged, SavedModel, TrainingData};

use crate::console::Console;
use crate::failure::misuse;

#[derive(Debug, clap::Args)]
pub(crate) struct MediaArguments {
    /// Videos, pictures or sounds: a folder with a folder for each class, a table with the columns
    /// path, label, caption and group, or one file
    #[arg(long, value_name = "MEDIA", help_heading = HEADING)]
    media: Option<PathBuf>,
    /// The pictures' encoder: a Hugging Face name, or a folder [default: facebook/dinov2-small]
    #[arg(long, value_name = "MODEL", requires = "media", help_heading = HEADING)]
    encoder: Option<String>,
    /// The sounds' encoder [default: openai/whisper-tiny]
    #[arg(long, value_name = "MODEL", requires = "media", help_heading = HEADING)]
    sound_encoder: Option<String>,
    /// The captions' encoder [default with --media: sentence-transformers/all-MiniLM-L6-v2]
    #[arg(long, value_name = "MODEL", help_heading = HEADING)]
    text_encoder: Option<String>,
    /// Frames to take from each video or segment [default: 8]
    #[arg(long, value_name = "N", requires = "media", help_heading = HEADING)]
    frames: Option<usize>,
    /// Make a row of each part of this length. In training, a file is the bag of its parts
    #[arg(long, value_name = "SECONDS", requires = "media", help_heading = HEADING)]
    segment: Option<f64>,
    /// Where features are kept between runs [default: ~/.cache/tutelage]
    #[arg(long, value_name = "DIR", help_heading = HEADING)]
    cache: Option<PathBuf>,
}

const HEADING: &str = "Media";

/// Whether a command needs each file's label.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Labelling {
    Needed,
    Ignored,
}

impl MediaArguments {
    pub(crate) fn path(&self) -> Option<&Path> {
        self.media.as_deref()
    }

    /// An extractor for a new model, or for the one that was trained with `recipe`.
    pub(crate) fn extractor(&self, recipe: Option<&Recipe>) -> Result<Extractor> {
        let options = MediaOptions {
            encoder: self.encoder.clone(),
            sound_encoder: self.sound_encoder.clone(),
            text_encoder: self.text_encoder.clone(),
            frames: self.frames,
            segment: self.segment,
            cache: self.cache.clone(),
        };
        Ok(options.extractor(recipe)?)
    }

    /// With `--text-encoder`, compares the captions of feature files with the classes' names.
    pub(crate) fn compare_captions(
        &self,
        data: &mut TrainingData,
        background: Option<&str>,
        console: &Console,
    ) -> Result<()> {
        if self.text_encoder.is_none() {
            return Ok(());
        }
        let Some(Privileged::Text(captions)) = &data.privileged else {
            return Err(misuse("--text-encoder needs captions, from --text or --media"));
        };
        let extractor = self.extractor(None)?;
        let evidence = console.watch(|monitor| {
            caption_evidence(captions, &data.labels, background, &extractor, monitor)
        })?;
        data.evidence.extend(evidence);
        Ok(())
    }

    /// The files of `--media`, if it was given, with the features that a saved model takes.
    pub(crate) fn read_for(
        &self,
        saved: &SavedModel,
        labelling: Labelling,
        console: &Console,
    ) -> Result<Option<Samples>> {
        let Some(path) = self.path() else { return Ok(None) };
        let recipe = saved.media.as_ref().ok_or_else(|| {
            misuse("the model was trained on feature files, so it has no encoder for --media")
        })?;
        let extractor = self.extractor(Some(recipe))?;
        let mut samples = read(list(path)?, &extractor, &recipe.views(), labelling, console)?;
        if samples.extraction.rows.is_empty() {
            samples.extraction.views = empty_views(&saved.model);
        }
        Ok(Some(samples))
    }
}

/// No rows, in the shape that `model` takes, so that it can answer when every file was skipped.
fn empty_views(model: &Model) -> BTreeMap<View, Dense<'static, f32>> {
    let empty = |columns: &Columns| Dense::zeros(0, columns.count);
    match model {
        Model::Classifier(classifier) => [(View::Picture, empty(classifier.columns()))].into(),
        Model::Dictionary(dictionary) => dictionary
            .views()
            .filter_map(|(name, columns)| Some((View::from_name(name)?, empty(columns))))
            .collect(),
    }
}

/// The labels of `--labels`, or else those of the media.
pub(crate) fn labels(
    path: Option<&ArrayPath>,
    media: Option<&Samples>,
    reader: &mut Reader,
) -> Result<Labels> {
    match (path, media) {
        (Some(path), _) => Ok(reader.labels(path)?),
        (None, Some(samples)) => Ok(samples.labels()?),
        (None, None) => Err(misuse("the rows need --labels")),
    }
}

pub(crate) fn list(path: &Path) -> Result<Collection> {
    Ok(Collection::open(path).map_err(tutelage_core::Error::from)?)
}

/// Extracts the files' features, and names those that were skipped.
pub(crate) fn read(
    files: Collection,
    extractor: &Extractor,
    views: &Views,
    labelling: Labelling,
    console: &Console,
) -> Result<Samples> {
    let samples = console.watch(|monitor| match labelling {
        Labelling::Needed => Samples::labelled(files, extractor, views, monitor),
        Labelling::Ignored => Samples::extract(files, extractor, views, monitor),
    })?;
    console.warn(&samples.extraction.warnings);
    console.skip(&samples.extraction.skipped);
    Ok(samples)
}
