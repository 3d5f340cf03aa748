//! The classes that a model knows, and where they are in its tree.

use std::collections::HashMap;

use tutelage_core::{ClassTree, Error, Labels, Result};

use crate::hierarchy::Hierarchy;

/// Classes numbered as they first appear, so that a stream never renumbers one.
#[derive(Clone, Debug)]
pub struct Classes {
    /// Each class's label.
    pub names: Vec<String>,
    /// The categories, which may include some that no class has used yet.
    pub tree: ClassTree,
    /// Whether the user gave no tree, so that each new class hangs from the root.
    pub is_flat: bool,
    /// Each class's node in the tree.
    pub nodes: Vec<usize>,
}

impl Classes {
    pub(crate) fn new(tree: Option<&ClassTree>) -> Self {
        let (is_flat, tree) = (tree.is_none(), tree.cloned().unwrap_or_default());
        Self { names: Vec::new(), tree, is_flat, nodes: Vec::new() }
    }

    /// Each row's class, after adding those that are new.
    pub(crate) fn admit(&mut self, labels: &Labels) -> Result<Vec<usize>> {
        ensure_one_each(labels)?;
        let known = self.names.len();
        let mut numbers: HashMap<String, usize> = self.names.iter().cloned().zip(0..).collect();
        let number = |row| {
            let name = &labels.classes()[labels.of(row)[0]];
            *numbers.entry(name.clone()).or_insert_with(|| {
                self.names.push(name.clone());
                self.names.len() - 1
            })
        };
        let classes = (0..labels.rows()).map(number).collect();
        if self.names.len() > known {
            self.place(known)?;
        }
        Ok(classes)
    }

    /// Each row's class, which must be known.
    pub(crate) fn find(&self, labels: &Labels) -> Result<Vec<usize>> {
        ensure_one_each(labels)?;
        let numbers: HashMap<_, _> = self.names.iter().zip(0..).collect();
        let number = |row| {
            let name = &labels.classes()[labels.of(row)[0]];
            let unknown = || Error::Data(format!("the model has had no sample of {name:?}"));
            numbers.get(name).copied().ok_or_else(unknown)
        };
        (0..labels.rows()).map(number).collect()
    }

    /// Finds the nodes of the classes from `first` on.
    fn place(&mut self, first: usize) -> Result<()> {
        if self.is_flat {
            for name in &self.names[first..] {
                self.nodes.push(self.tree.add(ClassTree::ROOT, name, None)?);
            }
        } else {
            self.nodes.extend(self.tree.locate(&self.names[first..])?);
        }
        let mut taken = HashMap::new();
        for (name, node) in self.names.iter().zip(&self.nodes) {
            if let Some(other) = taken.insert(node, name) {
                return Err(Error::Data(format!(
                    "the labels {other:?} and {name:?} mean the same category; use one of them"
                )));
            }
        }
        Ok(())
    }

    /// The hierarchy of the first `count` classes.
    pub(crate) fn hierarchy(&self, count: usize) -> Hierarchy {
        Hierarchy::new(&self.tree, &self.nodes[..count])
    }

    pub(crate) fn is_sound(&self) -> bool {
        self.names.len() == self.nodes.len()
            && self.nodes.iter().all(|node| (1..=self.tree.categories()).contains(node))
    }
}

fn ensure_one_each(labels: &Labels) -> Result<()> {
    let Some(row) = (0..labels.rows()).find(|&row| labels.of(row).len() != 1) else {
        return Ok(());
    };
    let (row, count) = (row + 1, labels.of(row).len());
    Err(Error::Data(format!("row {row} has {count} labels; a dictionary needs 1")))
}
