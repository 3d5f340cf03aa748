//! The first half of Whisper's encoder (Radford et al., 2022), averaged over time.
//!
//! The later layers turn to the words that are spoken, and tell other sounds apart less well. A
//! sound is not padded to the 30 seconds of Whisper's training, which would be mostly silence.

use candle_core::{Result, Tensor};
use serde::Deserialize;

use super::layers::{Activation, Linear};
use super::spectrogram::Spectrogram;
use super::transformer::{Layout, Shape, Transformer};
use super::weights::Weights;

pub(super) const LAYOUT: Layout = Layout {
    perceptron: ["fc1", "fc2"],
    norms: ["self_attn_layer_norm", "final_layer_norm"],
    ..super::siglip::LAYOUT
};

#[derive(Deserialize)]
pub(super) struct Config {
    encoder_layers: usize,
    encoder_attention_heads: usize,
    activation_function: Activation,
}

pub(crate) struct Whisper {
    spectrogram: Spectrogram,
    convolutions: [Linear; 2],
    positions: Tensor,
    transformer: Transformer,
}

impl Whisper {
    pub(super) fn load(weights: Weights, config: &Config) -> Result<Self> {
        let weights = weights.within("model").at("encoder");
        let convolution = |name| weights.linear(name).map(|layer| layer.then(Activation::Gelu));
        let shape = Shape {
            blocks: config.encoder_layers.div_ceil(2),
            heads: config.encoder_attention_heads,
            activation: config.activation_function,
            epsilon: 1e-5,
        };
        Ok(Self {
            spectrogram: Spectrogram::new(weights.tensor("conv1.weight")?.dim(1)?),
            convolutions: [convolution("conv1")?, convolution("conv2")?],
            positions: weights.tensor("embed_positions.weight")?,
            transformer: Transformer::load(&weights.at("layers"), &LAYOUT, shape)?,
        })
    }

    pub(super) fn embed(&self, samples: &[f32]) -> Result<Tensor> {
        let bands = self.spectrogram.of(samples);
        let shape = (bands.rows(), bands.columns());
        let bands = Tensor::from_vec(bands.into_values(), shape, self.positions.device())?;
        let steps = self.convolutions[0].apply(&windows(&bands, 1)?)?;
        let steps = self.convolutions[1].apply(&windows(&steps, 2)?)?;
        let length = steps.dim(0)?;
        let tokens = (steps + self.positions.narrow(0, 0, length)?)?;
        self.transformer.states(tokens, &[length])?.mean(0)
    }
}

/// Every `stride`th row with its two neighbours, laid out as a convolution's weights are.
fn windows(rows: &Tensor, stride: u32) -> Result<Tensor> {
    let (count, padded) = (rows.dim(0)? as u32, rows.pad_with_zeros(0, 1, 1)?);
    let shifted = |by: u32| {
        padded.index_select(&Tensor::arange_step(by, by + count, stride, rows.device())?, 0)
    };
    Tensor::stack(&[shifted(0)?, shifted(1)?, shifted(2)?], 2)?.flatten_from(1)
}
