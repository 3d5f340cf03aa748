//! A dictionary. Pending samples count through one online step at load.

mod discriminant;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use tutelage_core::{Error, Result};
use tutelage_dict::{self as dict, state};

use self::discriminant::Discriminant;
use super::functions::Scaling;
use crate::dictionary::{Input, Vocabulary};
use crate::format::v1::Columns;
use crate::format::v1::dictionary::{
    Atoms, Classes, NodeWeights, Reservoir, Rule, Sample, Voter, opened,
};

#[derive(Serialize, Deserialize)]
pub(super) struct Dictionary<'a> {
    views: Vec<View<'a>>,
    classes: Classes,
    settings: Settings,
    dictionaries: Vec<Atoms<'a>>,
    reservoir: Reservoir<'a>,
    /// Whether it came from format 1, and has not been updated since.
    is_outdated: bool,
    classifier: Classifier<'a>,
    pending: Vec<Sample<'a>>,
}

/// A row is scaled, its values are cut to `value_limit`, and it is shortened to `length_limit`.
#[derive(Serialize, Deserialize)]
struct View<'a> {
    name: String,
    columns: Columns,
    /// For captions, the listed words and each column's inverse document frequency.
    vocabulary: Option<(Vec<String>, Vec<f64>)>,
    is_sparse: bool,
    scaling: Scaling<'a>,
    value_limit: f32,
    length_limit: f32,
}

#[derive(Serialize, Deserialize)]
struct Settings {
    atoms: usize,
    tree_penalty: f64,
    ridge: f64,
    node_weights: NodeWeights,
    scale: String,
    iterations: usize,
    tolerance: f64,
    rule: Rule,
    landmarks: usize,
    neighbours: usize,
    batch_size: usize,
    seed: u64,
}

#[derive(Serialize, Deserialize)]
enum Classifier<'a> {
    Discriminant(Box<Discriminant<'a>>),
    Voting(Vec<Voter<'a>>),
}

/// Each of some parts, as it is saved.
fn saved<'a, T, S: From<&'a T>>(parts: &'a [T]) -> Vec<S> {
    parts.iter().map(S::from).collect()
}

impl<'a> From<&'a crate::dictionary::Dictionary> for Dictionary<'a> {
    fn from(own: &'a crate::dictionary::Dictionary) -> Self {
        let state::State { schema, settled, pending } = own.model().state();
        let classifier = match &settled.classifier {
            state::Classifier::Discriminant(it) => {
                Classifier::Discriminant(Box::new(it.as_ref().into()))
            }
            state::Classifier::Voting(voters) => Classifier::Voting(saved(voters)),
        };
        Self {
            views: schema.shapes.iter().zip(own.inputs()).map(View::new).collect(),
            classes: (&schema.classes).into(),
            settings: (&schema.settings).into(),
            dictionaries: saved(&settled.dictionaries),
            reservoir: (&settled.reservoir).into(),
            is_outdated: settled.reservoir.sharing == state::Sharing::FirstCome,
            classifier,
            pending: saved(pending),
        }
    }
}

impl TryFrom<Dictionary<'_>> for crate::dictionary::Dictionary {
    type Error = Error;

    fn try_from(saved: Dictionary) -> Result<Self> {
        let (shapes, inputs) = saved.views.into_iter().map(View::open).collect::<Result<_>>()?;
        let classifier = match saved.classifier {
            Classifier::Discriminant(it) => {
                state::Classifier::Discriminant(Box::new((*it).try_into()?))
            }
            Classifier::Voting(voters) => state::Classifier::Voting(opened(voters)?),
        };
        let sharing =
            if saved.is_outdated { state::Sharing::FirstCome } else { state::Sharing::Level };
        let (classes, settings) = (saved.classes.try_into()?, saved.settings.try_into()?);
        let (dictionaries, reservoir) =
            (opened(saved.dictionaries)?, saved.reservoir.open(sharing));
        let state = state::State {
            schema: state::Schema { shapes, classes, settings },
            settled: state::Learner { dictionaries, reservoir, classifier },
            pending: saved.pending.into_iter().map(Into::into).collect(),
        };
        Self::from_parts(state.try_into()?, inputs)
    }
}

impl<'a> View<'a> {
    fn new((shape, input): (&'a state::Shape, &Input)) -> Self {
        Self {
            name: shape.name.clone(),
            columns: (&input.columns).into(),
            vocabulary: input.vocabulary.clone().map(|it| (it.words, it.rarities)),
            is_sparse: shape.is_sparse,
            scaling: (&shape.scaling).into(),
            value_limit: shape.limits.value,
            length_limit: shape.limits.length,
        }
    }

    fn open(self) -> Result<(state::Shape, Input)> {
        let vocabulary = self.vocabulary.map(|(words, rarities)| Vocabulary { words, rarities });
        let input = Input { columns: self.columns.into(), vocabulary };
        let shape = state::Shape {
            name: self.name,
            columns: input.columns.count,
            is_sparse: self.is_sparse,
            scaling: self.scaling.try_into()?,
            limits: state::Limits { value: self.value_limit, length: self.length_limit },
        };
        Ok((shape, input))
    }
}

impl From<&dict::Settings> for Settings {
    fn from(own: &dict::Settings) -> Self {
        Self {
            atoms: own.atoms,
            tree_penalty: own.tree_penalty,
            ridge: own.ridge,
            node_weights: own.node_weights.into(),
            scale: own.scale.to_string(),
            iterations: own.iterations,
            tolerance: own.tolerance,
            rule: own.rule.into(),
            landmarks: own.landmarks,
            neighbours: own.neighbours,
            batch_size: own.batch_size,
            seed: own.seed,
        }
    }
}

impl TryFrom<Settings> for dict::Settings {
    type Error = Error;

    fn try_from(saved: Settings) -> Result<Self> {
        Ok(Self {
            atoms: saved.atoms,
            tree_penalty: saved.tree_penalty,
            ridge: saved.ridge,
            node_weights: saved.node_weights.into(),
            scale: saved.scale.parse()?,
            iterations: saved.iterations,
            tolerance: saved.tolerance,
            rule: saved.rule.into(),
            landmarks: saved.landmarks,
            neighbours: saved.neighbours,
            batch_size: saved.batch_size,
            seed: saved.seed,
        })
    }
}
