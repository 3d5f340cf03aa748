//! What a dictionary tells its user.

use serde::Serialize;
use tutelage_core::{ClassTree, Error, Labels, Result};
use tutelage_dict::{Branch, Settings};
use tutelage_eval::{accuracy_by_level, mistake_distance};

use super::{Dictionary, Input};

/// A branch's main atoms are the fewest that carry this share of its squared codes.
const MAIN_SHARE: f64 = 0.95;

/// How training went.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    /// `converged`, or `round-limit`, which gives a valid model too.
    pub status: &'static str,
    /// The last objective, summed over the views.
    pub objective: f64,
    /// The objective after each round.
    pub trace: Vec<f64>,
    /// The number of samples.
    pub rows: usize,
    /// The number of classes.
    pub classes: usize,
    /// The settings that were used.
    pub settings: Settings,
    /// Sentences that the user should read.
    pub notes: Vec<String>,
}

/// How good a dictionary's predictions are.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Evaluation {
    /// The figures that take no account of the tree.
    #[serde(flatten)]
    pub flat: crate::Evaluation,
    /// The accuracy at each level of the tree, from the top. It is empty without a tree.
    pub level_accuracy: Vec<f64>,
    /// The mean number of edges from a wrong prediction to the truth, if there is a tree.
    pub mistake_distance: Option<f64>,
}

impl Evaluation {
    /// Adds the figures of the tree, if there is one, from `(predicted, true)` labels.
    pub(super) fn new<'a>(
        flat: crate::Evaluation,
        tree: Option<&ClassTree>,
        parts: impl IntoIterator<Item = (&'a Labels, &'a Labels)>,
    ) -> Result<Self> {
        let Some(tree) = tree else {
            return Ok(Self { flat, level_accuracy: Vec::new(), mistake_distance: None });
        };
        let nodes = |labels: &Labels| -> Result<Vec<_>> {
            let several = || Error::Data("a dictionary needs one true label a row".into());
            let nodes = tree.locate(labels.classes())?;
            Ok(labels.single().ok_or_else(several)?.iter().map(|&class| nodes[class]).collect())
        };
        let mut pairs = Vec::new();
        for (predicted, truth) in parts {
            pairs.extend(nodes(predicted)?.into_iter().zip(nodes(truth)?));
        }
        Ok(Self {
            flat,
            level_accuracy: accuracy_by_level(tree, &pairs),
            mistake_distance: mistake_distance(tree, &pairs),
        })
    }
}

/// What a model is.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// The number of samples that it has learned from.
    pub samples: usize,
    /// Its classes.
    pub classes: Vec<String>,
    /// Its views.
    pub views: Vec<ViewSummary>,
    /// The settings that it was trained with.
    pub settings: Settings,
    /// Every node that has samples, each followed by those below it.
    pub branches: Vec<BranchSummary>,
}

/// One of a model's views.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ViewSummary {
    /// Its name.
    pub name: String,
    /// Its number of features.
    pub columns: usize,
    /// Whether it takes captions, whose words are its features.
    pub is_captions: bool,
}

/// The atoms that the samples at or below one node use.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct BranchSummary {
    /// The names from the top of the tree down to the node.
    pub path: Vec<String>,
    /// The number of those samples.
    pub samples: usize,
    /// For each view, the fewest atoms that carry 95% of their squared codes, strongest first.
    /// Atoms count from 1.
    pub main_atoms: Vec<Vec<usize>>,
    /// For each view, the number of atoms whose codes are exactly zero for all of them.
    pub unused_atoms: Vec<usize>,
}

impl Summary {
    pub(super) fn new(dictionary: &Dictionary) -> Result<Self> {
        let model = dictionary.model();
        let branch = |Branch { path, samples, usage }| BranchSummary {
            path,
            samples,
            main_atoms: usage.iter().map(|usage| main_atoms(usage)).collect(),
            unused_atoms: usage.iter().map(|u| u.iter().filter(|&&x| x == 0.0).count()).collect(),
        };
        let view = |((name, columns), input): ((&str, _), &Input)| ViewSummary {
            name: name.into(),
            columns,
            is_captions: input.vocabulary.is_some(),
        };
        Ok(Self {
            samples: model.samples(),
            classes: dictionary.classes()?,
            views: model.views().zip(dictionary.inputs()).map(view).collect(),
            settings: model.settings().clone(),
            branches: model.branches()?.into_iter().map(branch).collect(),
        })
    }
}

fn main_atoms(usage: &[f64]) -> Vec<usize> {
    let mut atoms: Vec<_> = usage.iter().map(|size| size * size).zip(1..).collect();
    atoms.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut wanted = MAIN_SHARE * atoms.iter().map(|(square, _)| square).sum::<f64>();
    let take = |(square, atom)| {
        let is_needed = wanted > 0.0;
        wanted -= square;
        is_needed.then_some(atom)
    };
    atoms.into_iter().map_while(take).collect()
}
