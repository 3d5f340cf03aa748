//! A dictionary, as format 1 laid it out.
//!
//! Pending samples count through one online step at load, so its answers also rest on that step,
//! which recorded models pin. The constants of its scores are given to the model here.

mod classifier;
mod learner;

use serde::Deserialize;
use tutelage_core::{Error, Result};
use tutelage_dict::{self as dict, Scale, state};
use tutelage_linalg::{self as linalg, Step};

pub(crate) use self::classifier::{Centroids, ClassMoments, KernelMap, Shrinkage, Voter};
pub(crate) use self::learner::{Atoms, Classes, NodeWeights, Reservoir, Rule, Sample};
use super::Columns;
use crate::dictionary::Input;

#[derive(Deserialize)]
pub(super) struct Dictionary<'a> {
    shapes: Vec<Shape>,
    classes: Classes,
    settings: Settings,
    dictionaries: Vec<Atoms<'a>>,
    reservoir: Reservoir<'a>,
    classifier: Classifier<'a>,
    pending: Vec<Sample<'a>>,
    scalings: Vec<Scaling>,
}

#[derive(Deserialize)]
struct Shape {
    name: String,
    columns: usize,
    is_sparse: bool,
}

#[derive(Deserialize)]
struct Settings {
    atoms: usize,
    tree_penalty: f64,
    ridge: f64,
    node_weights: NodeWeights,
    iterations: usize,
    tolerance: f64,
    rule: Rule,
    landmarks: usize,
    batch_size: usize,
    seed: u64,
}

#[derive(Deserialize)]
enum Classifier<'a> {
    Discriminant(Box<Discriminant<'a>>),
    Voting(Vec<Voter<'a>>),
}

#[derive(Deserialize)]
struct Discriminant<'a> {
    maps: Vec<KernelMap<'a>>,
    moments: ClassMoments<'a>,
    classes_at_start: usize,
    centroids: Vec<Centroids<'a>>,
    shrinkage: Shrinkage,
    tuning: Tuning,
    sparse_tuning: Tuning,
    tuned_at: usize,
}

#[derive(Deserialize)]
struct Tuning {
    penalty: f64,
    sharpness: f64,
    affinities: Vec<f64>,
}

#[derive(Deserialize)]
struct Scaling {
    columns: Columns,
    to_unit_length: bool,
    map: Map,
}

#[derive(Deserialize)]
enum Map {
    Dense { centres: Vec<f64>, factors: Vec<f64> },
    Sparse { factor: f64 },
}

/// Opens each of some saved parts.
pub(crate) fn opened<S, T: TryFrom<S, Error = Error>>(saved: Vec<S>) -> Result<Vec<T>> {
    saved.into_iter().map(T::try_from).collect()
}

impl TryFrom<Dictionary<'_>> for crate::dictionary::Dictionary {
    type Error = Error;

    fn try_from(saved: Dictionary) -> Result<Self> {
        let dictionaries: Vec<state::Dictionary> = opened(saved.dictionaries)?;
        let settings = saved.settings.open(scale_of(&saved.scalings));
        let (mut shapes, mut inputs) = (Vec::new(), Vec::new());
        let views = saved.shapes.into_iter().zip(saved.scalings).zip(&dictionaries);
        for ((Shape { name, columns, is_sparse }, scaling), dictionary) in views {
            // The atoms' values were really read, so their width is safe to allocate.
            let width = dictionary.atoms.columns().min(dictionary.atoms.values().len());
            inputs.push(Input { columns: scaling.columns.into(), vocabulary: None });
            let scaling = scaling.map.open(scaling.to_unit_length, width);
            shapes.push(state::Shape {
                name,
                columns,
                is_sparse,
                scaling,
                limits: state::Limits::NONE,
            });
        }
        let classifier = match saved.classifier {
            Classifier::Discriminant(it) => {
                state::Classifier::Discriminant(Box::new((*it).try_into()?))
            }
            Classifier::Voting(voters) => state::Classifier::Voting(opened(voters)?),
        };
        let reservoir = saved.reservoir.open(state::Sharing::FirstCome);
        let state = state::State {
            schema: state::Schema { shapes, classes: saved.classes.try_into()?, settings },
            settled: state::Learner { dictionaries, reservoir, classifier },
            pending: saved.pending.into_iter().map(Into::into).collect(),
        };
        Self::from_parts(state.try_into()?, inputs)
    }
}

/// The scale that was asked for, which format 1 kept only through its effects.
fn scale_of(scalings: &[Scaling]) -> Scale {
    let is_identity = |scaling: &Scaling| match &scaling.map {
        Map::Dense { centres, factors } => {
            centres.iter().all(|&x| x == 0.0) && factors.iter().all(|&x| x == 1.0)
        }
        Map::Sparse { factor } => *factor == 1.0,
    };
    match scalings.iter().any(|scaling| scaling.to_unit_length) {
        true => Scale::L2,
        false if scalings.iter().all(is_identity) => Scale::None,
        false => Scale::Standard,
    }
}

impl Map {
    fn open(self, to_unit_length: bool, columns: usize) -> linalg::Scaling {
        match self {
            // The map was the identity whenever rows were brought to unit length.
            _ if to_unit_length => Step::UnitLength,
            Self::Dense { centres, factors } => Step::Standardise { centres, factors },
            Self::Sparse { factor } => Step::Stretch { factors: vec![factor; columns] },
        }
        .into()
    }
}

impl Settings {
    fn open(self, scale: Scale) -> dict::Settings {
        dict::Settings {
            atoms: self.atoms,
            tree_penalty: self.tree_penalty,
            ridge: self.ridge,
            node_weights: self.node_weights.into(),
            scale,
            iterations: self.iterations,
            tolerance: self.tolerance,
            rule: self.rule.into(),
            landmarks: self.landmarks,
            neighbours: 0,
            batch_size: self.batch_size,
            seed: self.seed,
        }
    }
}

impl TryFrom<Discriminant<'_>> for state::Discriminant {
    type Error = Error;

    fn try_from(saved: Discriminant) -> Result<Self> {
        Ok(Self {
            embedding: state::Embedding {
                maps: opened(saved.maps)?,
                moments: saved.moments.try_into()?,
                exemplars: None,
                classes_at_start: saved.classes_at_start,
            },
            centroids: opened(saved.centroids)?,
            shrinkage: saved.shrinkage.into(),
            tuning: saved.tuning.into(),
            sparse_tuning: saved.sparse_tuning.into(),
            tuned_at: saved.tuned_at,
            cache: Default::default(),
        })
    }
}

impl From<Tuning> for state::Tuning {
    fn from(Tuning { penalty, sharpness, affinities }: Tuning) -> Self {
        Self {
            penalty,
            sharpness,
            affinities,
            vote_weight: 1.0,
            prior_weight: 1.0,
            cosine_unit: 20.0,
            penalty_samples: 20.0,
            pseudo_count: 2.0,
        }
    }
}
