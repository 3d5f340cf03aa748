//! The settings of a dictionary that a user may fix.

use tutelage_core::Memory;
use tutelage_dict::{NodeWeights, Rule, Settings};

use crate::{Preset, Scale};

/// The names of the [`Scale`]s that a dictionary takes.
pub const SCALES: &[&str] = Settings::SCALES;

/// The settings of a training job. `None` leaves one to [`Settings::default`] or to the preset.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// The book's method: no scaling, its voting rule, and a step for each streamed sample.
    pub preset: Option<Preset>,
    /// The number of atoms in each view.
    pub atoms: Option<usize>,
    /// How strongly each branch is held to few atoms.
    pub tree_penalty: Option<f64>,
    /// The penalty on the squared codes.
    pub ridge: Option<f64>,
    /// The weight of each node in the tree penalty.
    pub node_weights: Option<NodeWeights>,
    /// How each view is scaled: `standard`, which is the default, `l2` or `none`.
    pub scale: Option<Scale>,
    /// The most rounds of batch training. With 0, the atoms are random samples.
    pub iterations: Option<usize>,
    /// A view stops once a round lowers its objective by less than this share. 0 never stops it.
    pub tol: Option<f64>,
    /// The number of kernel features of the classifier, shared out among the views.
    pub landmarks: Option<usize>,
    /// The number of nearest samples that vote in the classifier. With 0, none are kept.
    pub neighbours: Option<usize>,
    /// The number of streamed samples that one online step takes.
    pub batch_size: Option<usize>,
    /// The bound on working data.
    pub memory: Option<Memory>,
    /// Decides the first atoms, the landmarks and the samples that are kept.
    pub seed: u64,
    /// Whether to return the training codes as well.
    pub keep_codes: bool,
}

impl Options {
    pub(super) fn settings(&self) -> Settings {
        let base = match self.preset {
            Some(Preset::Paper) => Settings {
                rule: Rule::Voting,
                scale: Scale::None,
                batch_size: 1,
                ..Settings::default()
            },
            None => Settings::default(),
        };
        Settings {
            atoms: self.atoms.unwrap_or(base.atoms),
            tree_penalty: self.tree_penalty.unwrap_or(base.tree_penalty),
            ridge: self.ridge.unwrap_or(base.ridge),
            node_weights: self.node_weights.unwrap_or(base.node_weights),
            scale: self.scale.unwrap_or(base.scale),
            iterations: self.iterations.unwrap_or(base.iterations),
            tolerance: self.tol.unwrap_or(base.tolerance),
            landmarks: self.landmarks.unwrap_or(base.landmarks),
            neighbours: self.neighbours.unwrap_or(base.neighbours),
            batch_size: self.batch_size.unwrap_or(base.batch_size),
            seed: self.seed,
            ..base
        }
    }
}
