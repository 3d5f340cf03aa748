//! How features were made from files.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::media::{self, PinnedEncoder};

#[derive(Serialize, Deserialize)]
pub(super) struct Recipe {
    /// The name and digest of each view's encoder.
    encoders: BTreeMap<String, (String, String)>,
    frames: usize,
    segment: Option<f64>,
}

impl From<media::Recipe> for Recipe {
    fn from(media::Recipe { encoders, frames, segment }: media::Recipe) -> Self {
        let encoders = encoders.into_iter().map(|(view, own)| (view, (own.name, own.digest)));
        Self { encoders: encoders.collect(), frames, segment }
    }
}

impl From<Recipe> for media::Recipe {
    fn from(Recipe { encoders, frames, segment }: Recipe) -> Self {
        let pinned = |(view, (name, digest))| (view, PinnedEncoder { name, digest });
        Self { encoders: encoders.into_iter().map(pinned).collect(), frames, segment }
    }
}
