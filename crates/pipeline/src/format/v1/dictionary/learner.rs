//! A dictionary's classes, atoms and samples. Later formats write those that they keep.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use tutelage_core::{ClassTree, Error, Result};
use tutelage_dict::{self as dict, state};

use crate::format::v1::Matrix;

#[derive(Serialize, Deserialize)]
pub(crate) enum NodeWeights {
    Size,
    Uniform,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Rule {
    Discriminant,
    Voting,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Classes {
    names: Vec<String>,
    /// The root, and then each category after its parent.
    tree: Vec<Node>,
    is_flat: bool,
    nodes: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
struct Node {
    name: String,
    id: Option<String>,
    parent: usize,
}

/// One view's atoms, and the sums that they were learned from.
#[derive(Serialize, Deserialize)]
pub(crate) struct Atoms<'a> {
    atoms: Matrix<'a, f32>,
    code_products: Matrix<'a, f64>,
    weighted_samples: Matrix<'a, f32>,
    squares: Matrix<'a, f64>,
    counts: Vec<usize>,
    energy: f64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Reservoir<'a> {
    capacity: usize,
    seed: u64,
    kept: Vec<Vec<Sample<'a>>>,
    offered: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Sample<'a> {
    class: usize,
    views: Vec<Option<Entries<'a>>>,
}

#[derive(Serialize, Deserialize)]
enum Entries<'a> {
    Dense(Cow<'a, [f32]>),
    Sparse(Cow<'a, [(u32, f32)]>),
}

impl From<dict::NodeWeights> for NodeWeights {
    fn from(own: dict::NodeWeights) -> Self {
        match own {
            dict::NodeWeights::Size => Self::Size,
            dict::NodeWeights::Uniform => Self::Uniform,
        }
    }
}

impl From<NodeWeights> for dict::NodeWeights {
    fn from(saved: NodeWeights) -> Self {
        match saved {
            NodeWeights::Size => Self::Size,
            NodeWeights::Uniform => Self::Uniform,
        }
    }
}

impl From<dict::Rule> for Rule {
    fn from(own: dict::Rule) -> Self {
        match own {
            dict::Rule::Discriminant => Self::Discriminant,
            dict::Rule::Voting => Self::Voting,
        }
    }
}

impl From<Rule> for dict::Rule {
    fn from(saved: Rule) -> Self {
        match saved {
            Rule::Discriminant => Self::Discriminant,
            Rule::Voting => Self::Voting,
        }
    }
}

impl From<&state::Classes> for Classes {
    fn from(state::Classes { names, tree, is_flat, nodes }: &state::Classes) -> Self {
        let node = |at| Node {
            name: tree.name(at).into(),
            id: tree.id(at).map(String::from),
            parent: tree.parent(at),
        };
        let tree = (0..=tree.categories()).map(node).collect();
        Self { names: names.clone(), tree, is_flat: *is_flat, nodes: nodes.clone() }
    }
}

impl TryFrom<Classes> for state::Classes {
    type Error = Error;

    fn try_from(Classes { names, tree: saved, is_flat, nodes }: Classes) -> Result<Self> {
        let mut tree = ClassTree::default();
        for node in saved.iter().skip(1) {
            tree.add(node.parent, &node.name, node.id.as_deref())?;
        }
        Ok(Self { names, tree, is_flat, nodes })
    }
}

impl<'a> From<&'a state::Dictionary> for Atoms<'a> {
    fn from(state::Dictionary { atoms, statistics }: &'a state::Dictionary) -> Self {
        let state::Statistics { code_products, weighted_samples, usage } = statistics;
        Self {
            atoms: atoms.into(),
            code_products: code_products.into(),
            weighted_samples: weighted_samples.into(),
            squares: (&usage.squares).into(),
            counts: usage.counts.clone(),
            energy: usage.energy,
        }
    }
}

impl TryFrom<Atoms<'_>> for state::Dictionary {
    type Error = Error;

    fn try_from(saved: Atoms) -> Result<Self> {
        let Atoms { atoms, code_products, weighted_samples, squares, counts, energy } = saved;
        let statistics = state::Statistics {
            code_products: code_products.try_into()?,
            weighted_samples: weighted_samples.try_into()?,
            usage: state::Usage { squares: squares.try_into()?, counts, energy },
        };
        Ok(Self { atoms: atoms.try_into()?, statistics })
    }
}

impl<'a> From<&'a state::Reservoir> for Reservoir<'a> {
    fn from(state::Reservoir { capacity, seed, kept, offered, .. }: &'a state::Reservoir) -> Self {
        let kept = kept.iter().map(|class| class.iter().map(Into::into).collect()).collect();
        Self { capacity: *capacity, seed: *seed, kept, offered: offered.clone() }
    }
}

impl Reservoir<'_> {
    pub(crate) fn open(self, sharing: state::Sharing) -> state::Reservoir {
        let Self { capacity, seed, kept, offered } = self;
        let kept = kept.into_iter().map(|class| class.into_iter().map(Into::into).collect());
        state::Reservoir { capacity, seed, sharing, kept: kept.collect(), offered }
    }
}

impl<'a> From<&'a state::Sample> for Sample<'a> {
    fn from(state::Sample { class, views }: &'a state::Sample) -> Self {
        let saved = |entries: &'a state::Entries| match entries {
            state::Entries::Dense(values) => Entries::Dense(values.into()),
            state::Entries::Sparse(entries) => Entries::Sparse(entries.into()),
        };
        Self { class: *class, views: views.iter().map(|view| view.as_ref().map(saved)).collect() }
    }
}

impl From<Sample<'_>> for state::Sample {
    fn from(Sample { class, views }: Sample) -> Self {
        let opened = |entries| match entries {
            Entries::Dense(values) => state::Entries::Dense(values.into()),
            Entries::Sparse(entries) => state::Entries::Sparse(entries.into()),
        };
        Self { class, views: views.into_iter().map(|view| view.map(opened)).collect() }
    }
}
