//! What decides a file's features.

use std::fmt;

use serde::{Deserialize, Serialize};
use tutelage_core::Error;

use crate::Result;

/// The most frames that are taken from a video or from one of its segments.
const MOST_FRAMES: usize = 1000;
/// The shortest segment, in seconds. It is about three frames.
const SHORTEST_SEGMENT: f64 = 0.1;

/// A kind of features.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum View {
    /// From a picture, or from a video's frames.
    Picture,
    /// From a sound file, or from a video's sound track.
    Sound,
    /// From the caption.
    Text,
}

impl View {
    /// Every view, in order.
    pub const ALL: [Self; 3] = [Self::Picture, Self::Sound, Self::Text];

    /// `picture`, `sound` or `text`.
    pub fn name(self) -> &'static str {
        ["picture", "sound", "text"][self as usize]
    }

    /// The view that is called `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|view| view.name() == name)
    }
}

impl fmt::Display for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A pretrained network.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Encoder {
    /// A folder, or a name on the Hugging Face Hub, which may end in `@REVISION`.
    pub name: String,
    /// The digest of its weights and settings. If this is given, other weights are refused.
    pub digest: Option<String>,
}

impl Encoder {
    /// Whatever weights `name` stands for.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), digest: None }
    }
}

/// The encoders, and how files are sampled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// A DINOv2 or SigLIP model.
    pub picture: Encoder,
    /// A Whisper model.
    pub sound: Encoder,
    /// A sentence encoder of the BERT family.
    pub text: Encoder,
    /// The frames that are taken from each video or segment, and the most windows of its sound.
    pub frames: usize,
    /// The length in seconds of the parts that each get a row. Without it, a file is one row.
    pub segment: Option<f64>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            picture: Encoder::new("facebook/dinov2-small"),
            sound: Encoder::new("openai/whisper-tiny"),
            text: Encoder::new("sentence-transformers/all-MiniLM-L6-v2"),
            frames: 8,
            segment: None,
        }
    }
}

impl Settings {
    /// The encoder of a view.
    pub fn encoder(&self, view: View) -> &Encoder {
        [&self.picture, &self.sound, &self.text][view as usize]
    }

    /// The encoder of a view, to change.
    pub fn encoder_mut(&mut self, view: View) -> &mut Encoder {
        match view {
            View::Picture => &mut self.picture,
            View::Sound => &mut self.sound,
            View::Text => &mut self.text,
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if !(1..=MOST_FRAMES).contains(&self.frames) {
            return Err(Error::setting("frames", "from 1 to 1000", self.frames).into());
        }
        match self.segment {
            Some(seconds) if !(SHORTEST_SEGMENT..f64::INFINITY).contains(&seconds) => {
                Err(Error::setting("segment", "0.1 seconds or more", seconds).into())
            }
            _ => Ok(()),
        }
    }
}
