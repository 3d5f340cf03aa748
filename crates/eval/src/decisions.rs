//! Metrics of predicted labels. Each is NaN if there are no rows.

use std::collections::BTreeMap;

/// The share of `(predicted, true)` pairs that agree.
pub fn accuracy<T: PartialEq>(pairs: impl IntoIterator<Item = (T, T)>) -> f64 {
    mean(pairs.into_iter().map(|(predicted, truth)| f64::from(predicted == truth)))
}

/// How often one class was predicted, was true, and was both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// The rows that were given the class.
    pub predicted: usize,
    /// The rows that truly have it.
    pub positives: usize,
    /// The rows that were rightly given it.
    pub hits: usize,
}

impl Tally {
    /// The share of its predictions that were right, if there were any.
    pub fn precision(self) -> Option<f64> {
        share(self.hits, self.predicted)
    }

    /// The share of its rows that were found, if it has any.
    pub fn recall(self) -> Option<f64> {
        share(self.hits, self.positives)
    }

    /// The harmonic mean of precision and recall, if the class was ever predicted or true.
    pub fn f1(self) -> Option<f64> {
        share(2 * self.hits, self.predicted + self.positives)
    }
}

fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// The tally of every class that is predicted or true, from each row's `(predicted, true)` sets
/// of classes.
pub fn tallies<T: Ord, S: AsRef<[T]> + IntoIterator<Item = T>>(
    pairs: impl IntoIterator<Item = (S, S)>,
) -> BTreeMap<T, Tally> {
    let mut tallies: BTreeMap<T, Tally> = BTreeMap::new();
    for (predicted, truth) in pairs {
        for class in predicted {
            let hit = truth.as_ref().contains(&class);
            let tally = tallies.entry(class).or_default();
            tally.hits += usize::from(hit);
            tally.predicted += 1;
        }
        for class in truth {
            tallies.entry(class).or_default().positives += 1;
        }
    }
    tallies
}

/// The mean F1 over the classes of [`tallies`].
pub fn macro_f1<T: Ord, S: AsRef<[T]> + IntoIterator<Item = T>>(
    pairs: impl IntoIterator<Item = (S, S)>,
) -> f64 {
    mean(tallies(pairs).into_values().filter_map(Tally::f1))
}

/// The share of rows whose true class is among the `k` best, from each row's scores and the true
/// class's position in them. A tie across the `k`-th place counts as its chance of a hit.
pub fn top_k_accuracy<'a>(rows: impl IntoIterator<Item = (&'a [f64], usize)>, k: usize) -> f64 {
    mean(rows.into_iter().map(|(scores, truth)| {
        let better = scores.iter().filter(|&&score| score > scores[truth]).count();
        let tied = scores.iter().filter(|&&score| score == scores[truth]).count();
        (k.saturating_sub(better) as f64 / tied as f64).min(1.0)
    }))
}

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, n), x| (sum + x, n + 1.0));
    sum / count
}
