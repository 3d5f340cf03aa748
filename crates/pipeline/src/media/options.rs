//! From what a user asks for, and what a model was trained with, to an extractor.

use std::path::PathBuf;

use tutelage_core::Result;
use tutelage_media::{Cache, Encoder, Extractor, Settings, Survey, View};

use super::{PinnedEncoder, Recipe};

/// How files become features. What is left out is as in the model's [`Recipe`], or the default.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MediaOptions {
    /// The picture's encoder: a folder, or a name on the Hugging Face Hub.
    pub encoder: Option<String>,
    /// The sound's encoder.
    pub sound_encoder: Option<String>,
    /// The captions' encoder.
    pub text_encoder: Option<String>,
    /// The frames to take from each video or segment.
    pub frames: Option<usize>,
    /// The length in seconds of the parts that each get a row.
    pub segment: Option<f64>,
    /// The folder that keeps features between runs.
    pub cache: Option<PathBuf>,
}

impl MediaOptions {
    /// An extractor for a new model, or for the one that was trained with `recipe`.
    ///
    /// With a recipe, naming an encoder only says where its weights now are. Others are refused.
    pub fn extractor(&self, recipe: Option<&Recipe>) -> Result<Extractor> {
        let mut settings = recipe.map(Recipe::settings).unwrap_or_default();
        for (view, name) in
            View::ALL.into_iter().zip([&self.encoder, &self.sound_encoder, &self.text_encoder])
        {
            if let Some(name) = name {
                settings.encoder_mut(view).name.clone_from(name);
            }
        }
        settings.frames = self.frames.unwrap_or(settings.frames);
        settings.segment = self.segment.or(settings.segment);
        let cache = self.cache.as_deref().map(Cache::open).transpose()?;
        Ok(Extractor::new(settings, cache.unwrap_or_default())?)
    }
}

/// The views that a job needs. No other is computed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Views {
    /// What a classifier goes by: the picture, or the sound if no file has a picture.
    Main,
    /// Those of these that the files have.
    These(Vec<View>),
}

impl Views {
    /// The picture, the sound and the text.
    pub fn all() -> Self {
        Self::These(View::ALL.into())
    }

    pub(super) fn among(&self, survey: &Survey) -> Vec<View> {
        match self {
            Self::These(views) => views.clone(),
            Self::Main if survey.has(View::Picture) => vec![View::Picture],
            Self::Main => vec![View::Sound],
        }
    }
}

impl Recipe {
    /// The recipe of features that were made with `settings`, whose encoders in use are pinned.
    pub fn new(settings: &Settings) -> Self {
        let pinned = |view: View| {
            let Encoder { name, digest } = settings.encoder(view).clone();
            Some((view.name().to_owned(), PinnedEncoder { name, digest: digest? }))
        };
        let encoders = View::ALL.into_iter().filter_map(pinned).collect();
        Self { encoders, frames: settings.frames, segment: settings.segment }
    }

    /// The views that the model reads.
    pub fn views(&self) -> Views {
        Views::These(self.encoders.keys().filter_map(|name| View::from_name(name)).collect())
    }

    fn settings(&self) -> Settings {
        let mut settings =
            Settings { frames: self.frames, segment: self.segment, ..Settings::default() };
        for view in View::ALL {
            if let Some(PinnedEncoder { name, digest }) = self.encoders.get(view.name()).cloned() {
                *settings.encoder_mut(view) = Encoder { name, digest: Some(digest) };
            }
        }
        settings
    }
}
