//! BERT (Devlin et al., 2019) as a sentence encoder (Reimers and Gurevych, 2019).

use candle_core::{Result, Tensor};
use serde::Deserialize;
use tokenizers::Tokenizer;

use super::layers::{Activation, Norm};
use super::tokens::Tokens;
use super::transformer::{Layout, Shape, Transformer};
use super::weights::Weights;

pub(super) const LAYOUT: Layout = Layout {
    projections: ["attention.self.query", "attention.self.key", "attention.self.value"],
    output: "attention.output.dense",
    perceptron: ["intermediate.dense", "output.dense"],
    norms: ["attention.output.LayerNorm", "output.LayerNorm"],
    scales: None,
    normalizes_first: false,
};

#[derive(Deserialize)]
pub(super) struct Config {
    num_hidden_layers: usize,
    num_attention_heads: usize,
    hidden_act: Activation,
    layer_norm_eps: f64,
}

/// Whether a sentence is its first token's state, rather than the mean of all.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Pooling {
    pooling_mode_cls_token: bool,
}

pub(crate) struct Bert {
    tokens: Tokens,
    norm: Norm,
    transformer: Transformer,
    pooling: Pooling,
}

impl Bert {
    pub(super) fn load(
        weights: Weights,
        config: &Config,
        tokenizer: Tokenizer,
        pooling: Pooling,
    ) -> Result<Self> {
        let weights = weights.within("bert");
        let table = |name| weights.at("embeddings").at(name).tensor("weight");
        // Every text is a first sentence.
        let kind = table("token_type_embeddings")?.get(0)?;
        let positions = table("position_embeddings")?.broadcast_add(&kind)?;
        let shape = Shape {
            blocks: config.num_hidden_layers,
            heads: config.num_attention_heads,
            activation: config.hidden_act,
            epsilon: config.layer_norm_eps,
        };
        Ok(Self {
            tokens: Tokens::new(tokenizer, table("word_embeddings")?, positions)?,
            norm: weights.norm("embeddings.LayerNorm", shape.epsilon)?,
            transformer: Transformer::load(&weights.at("encoder.layer"), &LAYOUT, shape)?,
            pooling,
        })
    }

    /// Short texts are run together, since each would hardly repay reading the weights.
    pub(super) fn embed(&self, texts: &[&str]) -> Result<Vec<Tensor>> {
        let embed = |text: &&str| self.tokens.embed(&self.tokens.ids(text)?);
        let sequences = texts.iter().map(embed).collect::<Result<Vec<_>>>()?;
        let lengths: Vec<usize> = sequences.iter().map(|tokens| tokens.dims()[0]).collect();
        let tokens = self.norm.apply(&Tensor::cat(&sequences, 0)?)?;
        let (states, mut end) = (self.transformer.states(tokens, &lengths)?, 0);
        let pool = |&length: &usize| {
            let pooled = if self.pooling.pooling_mode_cls_token { 1 } else { length };
            end += length;
            states.narrow(0, end - length, pooled)?.mean(0)
        };
        lengths.iter().map(pool).collect()
    }
}
