//! Captions as TF-IDF rows of a fixed width, which a stream's new words fit into as well.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use tutelage_core::{Error, Result, Sparse};

use crate::text::words;

/// The most words that get a column of their own. Atoms are dense, so each costs about 1.5 kB.
const WORDS: usize = 1 << 13;
/// The columns that all other words share.
const SHARED: usize = 1 << 11;

/// The columns of a view of captions: one for each common word, and then some for all others.
#[derive(Clone, Debug)]
pub(crate) struct Vocabulary {
    /// In ascending order.
    pub(crate) words: Vec<String>,
    /// Each column's inverse document frequency. A word that is not listed goes to one of the
    /// columns after the listed words', by its CRC-32.
    pub(crate) rarities: Vec<f64>,
}

impl Vocabulary {
    /// Lists the commonest of the words that several captions have.
    pub(super) fn fit(captions: &[String]) -> Self {
        let (mut counts, mut worded) = (HashMap::<String, usize>::new(), 0.0);
        for caption in captions {
            let distinct = BTreeSet::from_iter(words(caption));
            worded += f64::from(!distinct.is_empty());
            distinct.into_iter().for_each(|word| *counts.entry(word).or_default() += 1);
        }
        let mut common: Vec<_> = counts.into_iter().filter(|&(_, count)| count > 1).collect();
        common.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        let unlisted = common.get(WORDS).map_or(1, |&(_, count)| count);
        common.truncate(WORDS);
        common.sort_unstable();
        let (words, counts): (Vec<_>, Vec<_>) = common.into_iter().unzip();
        let rarity = |count| 1.0 + ((1.0 + worded) / (1.0 + count as f64)).ln();
        let rarities = counts.into_iter().chain([unlisted; SHARED]).map(rarity).collect();
        Self { words, rarities }
    }

    /// The number of columns. Refuses a loaded vocabulary that could not place every word.
    pub(super) fn width(&self) -> Result<usize> {
        match self.words.is_sorted() && self.rarities.len() > self.words.len() {
            true => Ok(self.rarities.len()),
            false => Err(Error::Data("the dictionary's vocabulary is not sound".into())),
        }
    }

    /// A row of unit length for each caption, or an empty one if it has no words.
    pub(super) fn rows(&self, captions: &[String]) -> Result<Sparse> {
        let row = |caption: &String| {
            let mut entries = BTreeMap::<usize, f64>::new();
            words(caption)
                .iter()
                .for_each(|word| *entries.entry(self.column(word)).or_default() += 1.0);
            entries
                .iter_mut()
                .for_each(|(&at, count)| *count = (1.0 + count.ln()) * self.rarities[at]);
            let length = entries.values().map(|value| value * value).sum::<f64>().sqrt();
            entries.into_iter().map(move |(at, value)| (at as u32, value / length))
        };
        Sparse::from_rows(self.rarities.len(), captions.iter().map(row))
    }

    fn column(&self, word: &String) -> usize {
        let (listed, shared) = (self.words.len(), self.rarities.len() - self.words.len());
        let hashed = |_| listed + crc32fast::hash(word.as_bytes()) as usize % shared;
        self.words.binary_search(word).unwrap_or_else(hashed)
    }
}
