//! From a text to the rows that a transformer reads.

use candle_core::{Error, Result, Tensor, bail};
use tokenizers::{Tokenizer, TruncationParams};

/// More bytes than any token covers, spaces included. Text past that is cut before it is split.
const BYTES_A_TOKEN: usize = 64;
/// Positions for the special tokens, and for a word.
const FEWEST_POSITIONS: usize = 4;

/// A tokenizer, and the embeddings of its tokens and of their positions.
pub(super) struct Tokens {
    tokenizer: Tokenizer,
    words: Tensor,
    positions: Tensor,
}

impl Tokens {
    pub(super) fn new(mut tokenizer: Tokenizer, words: Tensor, positions: Tensor) -> Result<Self> {
        let max_length = positions.dims2()?.0;
        if max_length < FEWEST_POSITIONS {
            bail!("it has only {max_length} positions");
        }
        let truncation = TruncationParams { max_length, ..Default::default() };
        tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(Error::msg)?;
        Ok(Self { tokenizer, words, positions })
    }

    /// The most tokens of one text.
    pub(super) fn longest(&self) -> usize {
        self.positions.dims()[0]
    }

    pub(super) fn ids(&self, text: &str) -> Result<Vec<u32>> {
        let text = &text[..text.floor_char_boundary(BYTES_A_TOKEN * self.longest())];
        Ok(self.tokenizer.encode_fast(text, true).map_err(Error::msg)?.get_ids().to_vec())
    }

    pub(super) fn embed(&self, ids: &[u32]) -> Result<Tensor> {
        let words = self.words.index_select(&Tensor::new(ids, self.words.device())?, 0)?;
        words + self.positions.narrow(0, 0, ids.len())?
    }
}
