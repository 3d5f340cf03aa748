//! Which classes are taken for which.

use std::cmp::Reverse;

use serde::Serialize;

/// A confusion matrix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Confusion {
    /// The label of each row and column.
    pub labels: Vec<String>,
    /// A row for each true label, and in it a count for each predicted label.
    pub counts: Vec<Vec<usize>>,
}

/// One cell of a [`Confusion`] that lies off its diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mistake<'a> {
    /// The true label.
    pub truth: &'a str,
    /// The label that was given instead.
    pub predicted: &'a str,
    /// How often that happened.
    pub count: usize,
}

impl Confusion {
    /// Counts `(predicted, true)` pairs of positions in `labels`.
    pub fn new(labels: Vec<String>, pairs: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut counts = vec![vec![0; labels.len()]; labels.len()];
        pairs.into_iter().for_each(|(predicted, truth)| counts[truth][predicted] += 1);
        Self { labels, counts }
    }

    /// The mistakes that were made, the commonest first.
    pub fn mistakes(&self) -> Vec<Mistake<'_>> {
        let mut mistakes = Vec::new();
        for (truth, counts) in self.labels.iter().zip(&self.counts) {
            let cells = self.labels.iter().zip(counts);
            let wrong = cells.filter(|&(predicted, &count)| count > 0 && predicted != truth);
            mistakes.extend(wrong.map(|(predicted, &count)| Mistake { truth, predicted, count }));
        }
        mistakes.sort_by_key(|mistake| Reverse(mistake.count));
        mistakes
    }
}
