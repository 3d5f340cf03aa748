//! DINOv2 (Oquab et al., 2023): a vision transformer whose output is its class token.

use candle_core::{Device, Result, Tensor};
use image::RgbImage;
use serde::Deserialize;

use super::layers::{Activation, Affine, Norm, add};
use super::patches::{Patches, Preprocessor};
use super::transformer::{Layout, Shape, Transformer};
use super::weights::Weights;

pub(super) const LAYOUT: Layout = Layout {
    projections: [
        "attention.attention.query",
        "attention.attention.key",
        "attention.attention.value",
    ],
    output: "attention.output.dense",
    perceptron: ["mlp.fc1", "mlp.fc2"],
    norms: ["norm1", "norm2"],
    scales: Some(["layer_scale1.lambda1", "layer_scale2.lambda1"]),
    normalizes_first: true,
};

#[derive(Deserialize)]
pub(super) struct Config {
    num_hidden_layers: usize,
    num_attention_heads: usize,
    hidden_act: Activation,
    layer_norm_eps: f64,
    patch_size: usize,
}

pub(crate) struct Dinov2 {
    patches: Patches,
    projection: Affine,
    /// With its position added.
    class_token: Tensor,
    positions: Tensor,
    transformer: Transformer,
    norm: Norm,
}

impl Dinov2 {
    pub(super) fn load(weights: Weights, config: &Config, prepare: Preprocessor) -> Result<Self> {
        let weights = weights.within("dinov2");
        let (embeddings, patches) =
            (weights.at("embeddings"), Patches::new(prepare, config.patch_size)?);
        let positions = embeddings.tensor("position_embeddings")?.squeeze(0)?;
        let shape = Shape {
            blocks: config.num_hidden_layers,
            heads: config.num_attention_heads,
            activation: config.hidden_act,
            epsilon: config.layer_norm_eps,
        };
        Ok(Self {
            projection: embeddings.affine("patch_embeddings.projection")?,
            class_token: (embeddings.tensor("cls_token")?.squeeze(0)?
                + positions.narrow(0, 0, 1)?)?,
            positions: regrid(&positions.narrow(0, 1, positions.dim(0)? - 1)?, patches.grid())?,
            transformer: Transformer::load(&weights.at("encoder.layer"), &LAYOUT, shape)?,
            norm: weights.norm("layernorm", shape.epsilon)?,
            patches,
        })
    }

    pub(super) fn embed(&self, picture: &RgbImage) -> Result<Tensor> {
        let pixels = self.patches.of(picture, self.positions.device())?;
        let patches = add(&self.projection.apply(&pixels)?, &self.positions)?;
        let tokens = Tensor::cat(&[&self.class_token, &patches], 0)?;
        self.norm.apply(&self.transformer.state_of(tokens, 0)?)
    }
}

/// The positions of the square grid that the model was trained on, interpolated to another grid.
fn regrid(positions: &Tensor, [across, down]: [usize; 2]) -> Result<Tensor> {
    let (count, width) = positions.dims2()?;
    let (side, device) = (count.isqrt(), positions.device());
    let lines = bicubic(side, down, device)?.matmul(&positions.reshape((side, side * width))?)?;
    let grid =
        bicubic(side, across, device)?.broadcast_matmul(&lines.reshape((down, side, width))?)?;
    grid.reshape((across * down, width))
}

/// The matrix that resamples `from` points to `to`, by Keys' cubic kernel as PyTorch has it.
fn bicubic(from: usize, to: usize, device: &Device) -> Result<Tensor> {
    const A: f32 = -0.75;
    let kernel = |x: f32| match x <= 1.0 {
        true => ((A + 2.0) * x - (A + 3.0)) * x * x + 1.0,
        false => (((x - 5.0) * x + 8.0) * x - 4.0) * A,
    };
    let mut matrix = vec![0.0_f32; to * from];
    for (point, row) in matrix.chunks_exact_mut(from.max(1)).enumerate() {
        let centre = (point as f32 + 0.5) * from as f32 / to as f32 - 0.5;
        for neighbour in [-1.0, 0.0, 1.0, 2.0].map(|offset| centre.floor() + offset) {
            row[(neighbour.max(0.0) as usize).min(from - 1)] += kernel((neighbour - centre).abs());
        }
    }
    Tensor::from_vec(matrix, (to, from), device)
}
