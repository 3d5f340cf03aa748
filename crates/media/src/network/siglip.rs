//! SigLIP (Zhai et al., 2023): two towers that put pictures and texts in one space.

use candle_core::{Result, Tensor};
use image::RgbImage;
use serde::Deserialize;
use tokenizers::Tokenizer;

use super::layers::{Activation, Affine, Backend, Linear, Norm, add};
use super::patches::{Patches, Preprocessor};
use super::tokens::Tokens;
use super::transformer::{Layout, Shape, Transformer};
use super::weights::Weights;

pub(super) const LAYOUT: Layout = Layout {
    projections: ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    output: "self_attn.out_proj",
    perceptron: ["mlp.fc1", "mlp.fc2"],
    norms: ["layer_norm1", "layer_norm2"],
    scales: None,
    normalizes_first: true,
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Config {
    vision_config: Tower,
    text_config: Tower,
}

/// The file leaves out whatever is as in the base model.
#[derive(Deserialize)]
#[serde(default)]
struct Tower {
    num_hidden_layers: usize,
    num_attention_heads: usize,
    hidden_act: Activation,
    layer_norm_eps: f64,
    patch_size: usize,
}

impl Default for Tower {
    fn default() -> Self {
        Self {
            num_hidden_layers: 12,
            num_attention_heads: 12,
            hidden_act: Activation::TanhGelu,
            layer_norm_eps: 1e-6,
            patch_size: 16,
        }
    }
}

impl Tower {
    fn shape(&self) -> Shape {
        Shape {
            blocks: self.num_hidden_layers,
            heads: self.num_attention_heads,
            activation: self.hidden_act,
            epsilon: self.layer_norm_eps,
        }
    }
}

pub(crate) struct PictureTower {
    patches: Patches,
    projection: Affine,
    positions: Tensor,
    transformer: Transformer,
    norm: Norm,
    pool: AttentionPool,
}

impl PictureTower {
    pub(super) fn load(weights: Weights, config: &Config, prepare: Preprocessor) -> Result<Self> {
        let (weights, shape) = (weights.at("vision_model"), config.vision_config.shape());
        Ok(Self {
            patches: Patches::new(prepare, config.vision_config.patch_size)?,
            projection: weights.affine("embeddings.patch_embedding")?,
            positions: weights.tensor("embeddings.position_embedding.weight")?,
            transformer: Transformer::load(&weights.at("encoder.layers"), &LAYOUT, shape)?,
            norm: weights.norm("post_layernorm", shape.epsilon)?,
            pool: AttentionPool::load(&weights.at("head"), shape)?,
        })
    }

    pub(super) fn embed(&self, picture: &RgbImage) -> Result<Tensor> {
        let pixels = self.patches.of(picture, self.positions.device())?;
        let tokens = add(&self.projection.apply(&pixels)?, &self.positions)?;
        let states = self.transformer.states(tokens, &[pixels.dim(0)?])?;
        self.pool.apply(&self.norm.apply(&states)?)
    }
}

/// One learned query attends to all patches.
struct AttentionPool {
    query: Tensor,
    keys: Linear,
    values: Linear,
    output: Linear,
    norm: Norm,
    perceptron: [Linear; 2],
    heads: usize,
    backend: Backend,
}

impl AttentionPool {
    fn load(weights: &Weights, shape: Shape) -> Result<Self> {
        let (probe, backend) = (weights.tensor("probe")?.squeeze(0)?, &weights.backend);
        let all = weights.tensor("attention.in_proj_weight")?;
        let (bias, width) = (weights.tensor("attention.in_proj_bias")?, probe.dim(1)?);
        let projection = |at: usize| -> Result<Affine> {
            let part = |all: &Tensor| all.narrow(0, at * width, width);
            Ok(Affine { weights: part(&all)?, bias: part(&bias)? })
        };
        Ok(Self {
            query: projection(0)?.apply(&probe)?,
            keys: Linear::new(projection(1)?, backend)?,
            values: Linear::new(projection(2)?, backend)?,
            output: weights.linear("attention.out_proj")?,
            norm: weights.norm("layernorm", shape.epsilon)?,
            perceptron: [
                weights.linear("mlp.fc1")?.then(shape.activation),
                weights.linear("mlp.fc2")?,
            ],
            heads: shape.heads,
            backend: backend.clone(),
        })
    }

    fn apply(&self, states: &Tensor) -> Result<Tensor> {
        let (keys, values) = (self.keys.apply(states)?, self.values.apply(states)?);
        let attended = self.backend.attend([&self.query, &keys, &values], self.heads)?;
        let (pooled, [up, down]) = (self.output.apply(&attended)?, &self.perceptron);
        down.apply(&up.apply(&self.norm.apply(&pooled)?)?)? + pooled
    }
}

pub(crate) struct TextTower {
    tokens: Tokens,
    padding: u32,
    transformer: Transformer,
    norm: Norm,
    head: Affine,
}

impl TextTower {
    pub(super) fn load(weights: Weights, config: &Config, tokenizer: Tokenizer) -> Result<Self> {
        let (weights, shape) = (weights.at("text_model"), config.text_config.shape());
        let table = |name| weights.at("embeddings").at(name).tensor("weight");
        Ok(Self {
            // SigLIP pads with its end token. SigLIP 2 names a token for padding.
            padding: (tokenizer.get_padding().map(|padding| padding.pad_id))
                .or_else(|| tokenizer.token_to_id("</s>"))
                .unwrap_or(0),
            tokens: Tokens::new(
                tokenizer,
                table("token_embedding")?,
                table("position_embedding")?,
            )?,
            transformer: Transformer::load(&weights.at("encoder.layers"), &LAYOUT, shape)?,
            norm: weights.norm("final_layer_norm", shape.epsilon)?,
            head: weights.affine("head")?,
        })
    }

    /// The model was trained on texts padded to its full length, and reads the last position.
    pub(super) fn embed(&self, text: &str) -> Result<Tensor> {
        let mut ids = self.tokens.ids(text)?;
        ids.resize(self.tokens.longest(), self.padding);
        let state = self.transformer.state_of(self.tokens.embed(&ids)?, ids.len() - 1)?;
        self.head.apply(&self.norm.apply(&state)?)
    }
}
