//! Metrics of predicted labels. Each is NaN if there are no rows.

use std::collections::BTreeMap;

/// The share of `(predicted, true)` pairs that agree.
pub fn accuracy<T: PartialEq>(pairs: impl IntoIterator<Item = (T, T)>) -> f64 {
    mean(pairs.into_iter().map(|(predicted, truth)| f64::from(predicted == truth)))
}

/// The mean F1 over every class that is predicted or true, from each row's `(predicted, true)`
/// sets of classes.
pub fn macro_f1<T: Ord, S: AsRef<[T]> + IntoIterator<Item = T>>(
    pairs: impl IntoIterator<Item = (S, S)>,
) -> f64 {
    #[derive(Default)]
    struct Tally {
        hits: usize,
        mentions: usize,
    }
    let mut tallies: BTreeMap<T, Tally> = BTreeMap::new();
    for (predicted, truth) in pairs {
        for class in predicted {
            let hit = truth.as_ref().contains(&class);
            let tally = tallies.entry(class).or_default();
            tally.hits += usize::from(hit);
            tally.mentions += 1;
        }
        for class in truth {
            tallies.entry(class).or_default().mentions += 1;
        }
    }
    mean(tallies.values().map(|tally| 2.0 * tally.hits as f64 / tally.mentions as f64))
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
