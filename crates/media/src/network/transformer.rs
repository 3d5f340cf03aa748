//! The stack of transformer blocks that all the encoders share.

use candle_core::{Result, Tensor, bail};
use rayon::prelude::*;

use super::layers::{Activation, Affine, Backend, Linear, Norm, add};
use super::weights::Weights;

/// More blocks than any encoder has. It bounds what a false `config.json` can allocate.
const MOST_BLOCKS: usize = 1000;

/// What a family calls the parts of a block, and where it normalises.
pub(super) struct Layout {
    /// The query, key and value.
    pub(super) projections: [&'static str; 3],
    pub(super) output: &'static str,
    pub(super) perceptron: [&'static str; 2],
    /// Those of the attention and of the perceptron.
    pub(super) norms: [&'static str; 2],
    /// Factors on the outputs of the attention and of the perceptron.
    pub(super) scales: Option<[&'static str; 2]>,
    /// Whether a branch's input is normalised, rather than its sum with the input.
    pub(super) normalizes_first: bool,
}

/// The numbers of a stack that the shapes of its weights do not tell.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) blocks: usize,
    pub(super) heads: usize,
    pub(super) activation: Activation,
    pub(super) epsilon: f64,
}

struct Block {
    projections: Linear,
    output: Linear,
    perceptron: [Linear; 2],
    norms: [Norm; 2],
}

impl Block {
    fn load(weights: &Weights, layout: &Layout, shape: Shape) -> Result<Self> {
        let [query, key, value] = layout.projections.map(|name| weights.affine(name));
        let projections = Affine::stack(&[query?, key?, value?])?;
        let ending = |name: &str, branch: usize| {
            let affine = match (weights.affine(name)?, layout.scales) {
                (affine, Some(scales)) => affine.scaled(&weights.tensor(scales[branch])?)?,
                (affine, None) => affine,
            };
            Linear::new(affine, &weights.backend)
        };
        let ([up, down], norm) = (layout.perceptron, |name| weights.norm(name, shape.epsilon));
        Ok(Self {
            projections: Linear::new(projections, &weights.backend)?,
            output: ending(layout.output, 0)?,
            perceptron: [weights.linear(up)?.then(shape.activation), ending(down, 1)?],
            norms: [norm(layout.norms[0])?, norm(layout.norms[1])?],
        })
    }
}

/// Blocks of self-attention and a perceptron, each added to its input.
pub(super) struct Transformer {
    blocks: Vec<Block>,
    heads: usize,
    normalizes_first: bool,
    backend: Backend,
}

impl Transformer {
    /// Reads the blocks that are numbered from 0 under `weights`.
    pub(super) fn load(weights: &Weights, layout: &Layout, shape: Shape) -> Result<Self> {
        if !(1..=MOST_BLOCKS).contains(&shape.blocks) {
            bail!("it claims {} layers", shape.blocks);
        }
        let load = |block| Block::load(&weights.at(block), layout, shape);
        Ok(Self {
            blocks: (0..shape.blocks).into_par_iter().map(load).collect::<Result<_>>()?,
            heads: shape.heads,
            normalizes_first: layout.normalizes_first,
            backend: weights.backend.clone(),
        })
    }

    /// The last states of sequences that lie one after another, and so need no padding.
    pub(super) fn states(&self, tokens: Tensor, lengths: &[usize]) -> Result<Tensor> {
        self.blocks
            .iter()
            .try_fold(tokens, |tokens, block| self.step(block, &tokens, lengths, None))
    }

    /// The last state of one token of one sequence. The last block is run for it alone.
    pub(super) fn state_of(&self, tokens: Tensor, token: usize) -> Result<Tensor> {
        let lengths = [tokens.dim(0)?];
        self.blocks.iter().enumerate().try_fold(tokens, |tokens, (at, block)| {
            self.step(block, &tokens, &lengths, (at + 1 == self.blocks.len()).then_some(token))
        })
    }

    fn step(
        &self,
        block: &Block,
        tokens: &Tensor,
        lengths: &[usize],
        only: Option<usize>,
    ) -> Result<Tensor> {
        let Block { projections, output, perceptron: [up, down], norms } = block;
        let kept = |rows: &Tensor| only.map_or(Ok(rows.clone()), |row| rows.narrow(0, row, 1));
        let norm_if = |applies: bool, norm: &Norm, rows: &Tensor| match applies {
            true => norm.apply(rows),
            false => Ok(rows.clone()),
        };
        let first = self.normalizes_first;

        let projected = projections.apply(&norm_if(first, &norms[0], tokens)?)?;
        let (width, mut start, mut attended) = (projected.dim(1)? / 3, 0, Vec::new());
        for &length in lengths {
            let part = |at: usize| projected.narrow(0, start, length)?.narrow(1, at * width, width);
            attended
                .push(self.backend.attend([&kept(&part(0)?)?, &part(1)?, &part(2)?], self.heads)?);
            start += length;
        }
        let sum = add(&kept(tokens)?, &output.apply(&Tensor::cat(&attended, 0)?)?)?;
        let tokens = norm_if(!first, &norms[0], &sum)?;

        let change = down.apply(&up.apply(&norm_if(first, &norms[1], &tokens)?)?)?;
        norm_if(!first, &norms[1], &add(&tokens, &change)?)
    }
}
