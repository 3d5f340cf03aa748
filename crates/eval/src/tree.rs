//! Metrics of predicted nodes in a tree of classes.

use tutelage_core::ClassTree;

use crate::decisions::{accuracy, mean};

/// For each level from the top, the share of `(predicted, true)` nodes that agree there, among the
/// pairs whose true node is at least that deep.
pub fn accuracy_by_level(tree: &ClassTree, pairs: &[(usize, usize)]) -> Vec<f64> {
    let paths: Vec<_> = pairs.iter().map(|&(a, b)| (tree.lineage(a), tree.lineage(b))).collect();
    let depth = paths.iter().map(|(_, truth)| truth.len()).max().unwrap_or_default();
    let at_level = |level| {
        let deep_enough = paths.iter().filter(|(_, truth)| level < truth.len());
        accuracy(deep_enough.map(|(predicted, truth)| (predicted.get(level), truth.get(level))))
    };
    (0..depth).map(at_level).collect()
}

/// The mean number of edges between `(predicted, true)` nodes, over the pairs that differ.
pub fn mistake_distance(tree: &ClassTree, pairs: &[(usize, usize)]) -> Option<f64> {
    let mistakes = pairs.iter().filter(|(predicted, truth)| predicted != truth);
    Some(mean(mistakes.map(|&(a, b)| tree.distance(a, b) as f64))).filter(|mean| !mean.is_nan())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_miss_is_right_at_the_upper_levels() {
        let tree = ClassTree::from_paths([["ball", "golf"], ["ball", "polo"], ["snow", "ski"]]);
        let tree = tree.unwrap();
        let predicted = tree.locate(&["golf", "polo", "ski", "golf"]).unwrap();
        let truth = tree.locate(&["golf", "golf", "golf", "ball"]).unwrap();
        let pairs: Vec<_> = predicted.into_iter().zip(truth).collect();
        assert_eq!(accuracy_by_level(&tree, &pairs), [3.0 / 4.0, 1.0 / 3.0]);
        assert_eq!(mistake_distance(&tree, &pairs), Some((2.0 + 4.0 + 1.0) / 3.0));
        assert_eq!(mistake_distance(&tree, &pairs[..1]), None);
    }
}
