//! A training set as its kernels see it.

use std::num::NonZeroUsize;

use tutelage_core::{Features, Memory, Result, mean};
use tutelage_linalg::{Expansion, GramSettings};

use crate::data::TrainingSet;
use crate::embedding::{Embedding, ViewSettings};
use crate::model::{Model, Pooling};

/// The scaling and the kernels, and how their matrices may be held.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpaceSettings {
    /// For the features.
    pub features: ViewSettings,
    /// For the privileged view.
    pub privileged: ViewSettings,
    /// Whether each bag counts the same, however many rows it has.
    pub equalises_bags: bool,
    /// Approximates each non-linear kernel by this many landmarks.
    pub rank: Option<NonZeroUsize>,
    /// The bound on working data, the scaled copies of the rows included.
    pub memory: Memory,
    /// Chooses the landmarks and samples.
    pub seed: u64,
}

impl Default for SpaceSettings {
    fn default() -> Self {
        Self {
            features: ViewSettings::default(),
            privileged: ViewSettings::default(),
            equalises_bags: true,
            rank: None,
            memory: Memory::default(),
            seed: 0,
        }
    }
}

/// A training set, scaled and with its kernels chosen. Any number of learners can share it.
#[derive(Debug)]
pub struct Space<'a> {
    /// The features.
    pub features: Embedding<'a>,
    /// The privileged view, if there is one.
    pub privileged: Option<Embedding<'a>>,
    /// The target rows, scaled as the features are.
    pub target: Option<Features<'a>>,
    pub(crate) data: TrainingSet<'a>,
    /// The given weights, times those that make bags equal.
    pub(crate) weights: Option<Vec<f64>>,
    pub(crate) gram: GramSettings,
}

impl<'a> Space<'a> {
    /// Fits the scaling and the kernels' relative settings to `data`.
    pub fn new(data: &TrainingSet<'a>, settings: &SpaceSettings) -> Result<Self> {
        let SpaceSettings { rank, mut memory, seed, .. } = *settings;
        let own = data.kernel_columns;
        let features = Embedding::new(data.features, None, own, &settings.features, &mut memory)?;
        let privileged = data.privileged.as_ref().map(|(view, present)| {
            Embedding::new(view, Some(present), own, &settings.privileged, &mut memory)
        });
        let weights = match data.bags.filter(|_| settings.equalises_bags) {
            Some(bags) => {
                let usual = bags.rows() as f64 / bags.ids().len() as f64;
                let share = |(row, &bag): (usize, &usize)| {
                    data.weight(row) * usual / bags.members()[bag].len() as f64
                };
                Some(bags.bag_of_row().iter().enumerate().map(share).collect())
            }
            None => data.weights.map(<[_]>::to_vec),
        };
        Ok(Self {
            target: data.target.map(|rows| features.scaling.apply(rows)).transpose()?,
            privileged: privileged.transpose()?,
            features,
            data: data.clone(),
            weights,
            gram: GramSettings { memory, rank, seed, is_reused: true },
        })
    }

    /// The unit of relative costs: one over the rows' variance in the kernel's feature space, and
    /// over their mean weight.
    pub fn cost_unit(&self) -> Result<f64> {
        Ok((self.features.variance()? * self.mean_weight()).recip())
    }

    fn mean_weight(&self) -> f64 {
        mean(self.data.weights.into_iter().flatten().copied()).unwrap_or(1.0)
    }

    /// Each row's weight in a regression, where one of 0 is merely negligible.
    pub(crate) fn positive_weights(&self) -> Vec<f64> {
        let negligible = 1e-9 * self.mean_weight();
        match &self.weights {
            Some(weights) => weights.iter().map(|weight| weight.max(negligible)).collect(),
            None => vec![1.0; self.features.rows.rows()],
        }
    }

    /// The model of `functions` that were fitted here, one for each class.
    pub fn model(&self, functions: Expansion, pooling: Pooling) -> Result<Model> {
        let name = |&class: &usize| self.data.labels.classes()[class].clone();
        let classes = self.data.classes.iter().map(name).collect();
        Model::new(classes, self.features.scaling.clone(), functions, pooling)
    }
}
