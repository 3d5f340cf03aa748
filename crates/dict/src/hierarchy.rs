//! The part of a class tree that has classes at or below it.

use std::collections::HashMap;

use tutelage_core::{ClassTree, Dense};
use tutelage_linalg::axpy;

/// Nodes numbered from the root, 0, with each after its parent.
#[derive(Clone, Debug)]
pub(crate) struct Hierarchy {
    /// Each node's parent.
    pub(crate) parents: Vec<usize>,
    /// Each class's node.
    pub(crate) homes: Vec<usize>,
    /// Each node's number in the whole tree.
    pub(crate) origins: Vec<usize>,
}

impl Hierarchy {
    /// The classes at the given nodes of `tree`, and their ancestors.
    ///
    /// Nodes are numbered as the classes reach them, so the order of a tree file changes no sum.
    /// A category that repeats its parent's name is one node with it, and so is penalised once.
    pub(crate) fn new(tree: &ClassTree, classes: &[usize]) -> Self {
        let (mut parents, mut origins) = (vec![0], vec![ClassTree::ROOT]);
        let mut numbers = HashMap::new();
        let mut descend = |parent, origin| {
            if tree.name(origin) == tree.name(tree.parent(origin)) {
                return parent;
            }
            *numbers.entry(origin).or_insert_with(|| {
                parents.push(parent);
                origins.push(origin);
                origins.len() - 1
            })
        };
        let home = |&node: &usize| tree.lineage(node).into_iter().fold(0, &mut descend);
        Self { homes: classes.iter().map(home).collect(), parents, origins }
    }

    pub(crate) fn classes(&self) -> usize {
        self.homes.len()
    }

    pub(crate) fn nodes(&self) -> usize {
        self.parents.len()
    }

    /// For each node, the sum of the rows of the classes at or below it.
    pub(crate) fn totals(&self, of_classes: &Dense<f64>) -> Dense<'static, f64> {
        let mut totals = Dense::zeros(self.nodes(), of_classes.columns());
        for (class, &home) in self.homes.iter().enumerate() {
            axpy(totals.row_mut(home), 1.0, of_classes.row(class));
        }
        for node in (1..self.nodes()).rev() {
            let (parent, child) = self.edge(&mut totals, node);
            axpy(parent, 1.0, child);
        }
        totals
    }

    /// For each node, the sum of `count(class)` over the classes at or below it.
    pub(crate) fn counts(&self, count: impl Fn(usize) -> usize) -> Vec<f64> {
        self.totals(&Dense::from_fn(self.classes(), 1, |class, _| count(class) as f64))
            .into_values()
    }

    /// For each class, the sum of the rows of the nodes on its path, the root's included.
    pub(crate) fn along_paths(&self, mut of_nodes: Dense<f64>) -> Dense<'static, f64> {
        for node in 1..self.nodes() {
            let (parent, child) = self.edge(&mut of_nodes, node);
            axpy(child, 1.0, parent);
        }
        of_nodes.select(&self.homes)
    }

    /// The rows of a node's parent and of the node.
    pub(crate) fn edge<'a>(
        &self,
        of_nodes: &'a mut Dense<f64>,
        node: usize,
    ) -> (&'a mut [f64], &'a mut [f64]) {
        let width = of_nodes.columns();
        let (earlier, rest) = of_nodes.values_mut().split_at_mut(node * width);
        (&mut earlier[self.parents[node] * width..][..width], &mut rest[..width])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_name_is_one_node() {
        let tree = ClassTree::from_paths([["ginkgo", "ginkgo"], ["oak", "holm"]]).unwrap();
        let hierarchy = Hierarchy::new(&tree, &tree.locate(&["holm", "ginkgo"]).unwrap());
        assert_eq!((hierarchy.parents, hierarchy.homes), (vec![0, 0, 1, 0], vec![2, 3]));
    }
}
