//! What a model is asked to learn.

use serde::Serialize;
use tutelage_core::{Error, Result, choice, ensure_non_negative, ensure_positive};
use tutelage_linalg::Scale;

choice! {
    /// The weight of each node's term in the tree penalty (eᵥ).
    NodeWeights, "node-weights" {
        /// The root of the node's sample count, over the samples' mean depth. The penalty on a
        /// sample then depends neither on how many there are nor on the number of levels.
        Size = "size",
        /// 1 for every node.
        Uniform = "uniform",
    }
}

choice! {
    /// How codes become class probabilities.
    Rule, "rule" {
        /// Kernel discriminant analysis of label-free codes, with class means shrunk along the
        /// tree, and the votes of a sample's nearest neighbours.
        Discriminant = "discriminant",
        /// The rule of Nie, Liu and Song (2019): the mean of a softmax on each view's training codes.
        Voting = "voting",
    }
}

/// What a model is asked to learn. It keeps these for its updates.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Settings {
    /// The number of atoms in each view (K).
    pub atoms: usize,
    /// How strongly each branch is held to few atoms.
    pub tree_penalty: f64,
    /// The penalty on the squared codes.
    pub ridge: f64,
    /// The weight of each node in the tree penalty.
    pub node_weights: NodeWeights,
    /// How each view is scaled: one of [`SCALES`](Self::SCALES).
    pub scale: Scale,
    /// The most rounds of batch training. With 0, the atoms are random samples.
    pub iterations: usize,
    /// A view stops once a round lowers its objective by less than this share. 0 never stops it.
    pub tolerance: f64,
    /// How codes become class probabilities.
    pub rule: Rule,
    /// The number of kernel features of the discriminant, shared out among the views.
    pub landmarks: usize,
    /// The number of nearest samples that vote beside the discriminant. With 0, none are kept.
    pub neighbours: usize,
    /// The number of streamed samples that one online step takes.
    pub batch_size: usize,
    /// Decides the first atoms, the landmarks and the samples that are kept.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            atoms: 128,
            tree_penalty: 0.02,
            ridge: 0.05,
            node_weights: NodeWeights::Size,
            scale: Scale::Standard,
            iterations: 50,
            tolerance: 1e-3,
            rule: Rule::Discriminant,
            landmarks: 1024,
            neighbours: 64,
            batch_size: 128,
            seed: 0,
        }
    }
}

impl Settings {
    /// The names of the [`Scale`]s that a dictionary takes.
    pub const SCALES: &[&str] = &["none", "standard", "l2"];

    /// Refuses a setting that is out of range.
    pub fn validate(&self) -> Result<()> {
        let sizes =
            [("atoms", self.atoms), ("landmarks", self.landmarks), ("batch-size", self.batch_size)];
        if let Some((name, size)) = sizes.iter().find(|(_, size)| !(1..=4096).contains(size)) {
            return Err(Error::setting(name, "from 1 to 4096", size));
        }
        if self.neighbours > 1024 {
            return Err(Error::setting("neighbours", "from 0 to 1024", self.neighbours));
        }
        if !Self::SCALES.contains(&self.scale.to_string().as_str()) {
            return Err(Error::setting("a dictionary's scale", "none, standard or l2", self.scale));
        }
        ensure_non_negative("tree-penalty", self.tree_penalty)?;
        ensure_non_negative("tol", self.tolerance)?;
        ensure_positive("ridge", self.ridge)
    }
}
