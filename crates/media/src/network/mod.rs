//! The pretrained networks, which turn a picture, a sound or a text into a vector of length 1.

mod bert;
mod dinov2;
mod layers;
mod patches;
mod siglip;
mod spectrogram;
#[cfg(test)]
mod tests;
mod tiny;
mod tokens;
mod transformer;
mod weights;
mod whisper;

use candle_core::Tensor;
use image::RgbImage;
use tokenizers::Tokenizer;

use self::layers::Backend;
pub use self::tiny::write_tiny_encoders;
use self::weights::Weights;
use crate::Result;
use crate::checkpoint::{
    CONFIG, Checkpoint, Family, Files, POOLING, PREPROCESSOR, TOKENIZER, WEIGHTS,
};

pub(crate) enum PictureNetwork {
    Dinov2(Box<dinov2::Dinov2>),
    Siglip(Box<siglip::PictureTower>),
}

impl PictureNetwork {
    pub(crate) fn load(checkpoint: &Checkpoint) -> Result<Self> {
        Self::load_on(checkpoint, Backend::Quantized.unless_accelerated())
    }

    fn load_on(Checkpoint { files, family, .. }: &Checkpoint, backend: Backend) -> Result<Self> {
        let (weights, prepare) = (weights(files, backend)?, files.json(PREPROCESSOR)?);
        match family {
            Family::Siglip => siglip::PictureTower::load(weights, &files.json(CONFIG)?, prepare)
                .map(|network| Self::Siglip(network.into())),
            _ => dinov2::Dinov2::load(weights, &files.json(CONFIG)?, prepare)
                .map(|network| Self::Dinov2(network.into())),
        }
        .map_err(|cause| files.error(cause))
    }

    pub(crate) fn embed(&self, picture: &RgbImage) -> Result<Vec<f32>> {
        direction(&match self {
            Self::Dinov2(network) => network.embed(picture)?,
            Self::Siglip(network) => network.embed(picture)?,
        })
    }
}

pub(crate) struct SoundNetwork(whisper::Whisper);

impl SoundNetwork {
    pub(crate) fn load(checkpoint: &Checkpoint) -> Result<Self> {
        Self::load_on(checkpoint, Backend::Vectorized.unless_accelerated())
    }

    fn load_on(Checkpoint { files, .. }: &Checkpoint, backend: Backend) -> Result<Self> {
        let network = whisper::Whisper::load(weights(files, backend)?, &files.json(CONFIG)?);
        network.map(Self).map_err(|cause| files.error(cause))
    }

    pub(crate) fn embed(&self, samples: &[f32]) -> Result<Vec<f32>> {
        direction(&self.0.embed(samples)?)
    }
}

pub(crate) enum TextNetwork {
    Bert(bert::Bert),
    Siglip(siglip::TextTower),
}

impl TextNetwork {
    pub(crate) fn load(checkpoint: &Checkpoint) -> Result<Self> {
        Self::load_on(checkpoint, Backend::Vectorized.unless_accelerated())
    }

    fn load_on(Checkpoint { files, family, .. }: &Checkpoint, backend: Backend) -> Result<Self> {
        let tokenizer = Tokenizer::from_file(files.path(TOKENIZER)?)
            .map_err(|cause| files.error_in(TOKENIZER, cause))?;
        let weights = weights(files, backend)?;
        match family {
            Family::Siglip => {
                siglip::TextTower::load(weights, &files.json(CONFIG)?, tokenizer).map(Self::Siglip)
            }
            _ => {
                let pooling = files.find(POOLING)?.map(|_| files.json(POOLING)).transpose()?;
                let (config, pooling) = (files.json(CONFIG)?, pooling.unwrap_or_default());
                bert::Bert::load(weights, &config, tokenizer, pooling).map(Self::Bert)
            }
        }
        .map_err(|cause| files.error(cause))
    }

    pub(crate) fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        match self {
            Self::Bert(network) => network.embed(texts)?.iter().map(direction).collect(),
            Self::Siglip(network) => {
                texts.iter().map(|text| direction(&network.embed(text)?)).collect()
            }
        }
    }
}

fn weights(files: &Files, backend: Backend) -> Result<Weights> {
    Weights::open(&files.path(WEIGHTS)?, backend).map_err(|cause| files.error_in(WEIGHTS, cause))
}

fn direction(output: &Tensor) -> Result<Vec<f32>> {
    let vector = unit(output.flatten_all()?.to_vec1()?);
    if vector.is_empty() || !vector.iter().all(|value| value.is_finite()) {
        return Err(candle_core::Error::msg("its output has no direction").into());
    }
    Ok(vector)
}

/// The vector of length 1 in the same direction.
pub(crate) fn unit(mut vector: Vec<f32>) -> Vec<f32> {
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
    vector.iter_mut().for_each(|value| *value /= length);
    vector
}
