//! A dictionary's default classifier, with the constants of its scores.

use serde::{Deserialize, Serialize};
use tutelage_core::{Error, Result};
use tutelage_dict::state;

use super::saved;
use crate::format::v1::dictionary::{
    Centroids, ClassMoments, KernelMap, Reservoir, Shrinkage, opened,
};

#[derive(Serialize, Deserialize)]
pub(super) struct Discriminant<'a> {
    maps: Vec<KernelMap<'a>>,
    moments: ClassMoments<'a>,
    exemplars: Option<Exemplars<'a>>,
    classes_at_start: usize,
    centroids: Vec<Centroids<'a>>,
    shrinkage: Shrinkage,
    tuning: Tuning,
    sparse_tuning: Tuning,
    tuned_at: usize,
}

#[derive(Serialize, Deserialize)]
struct Exemplars<'a> {
    samples: Reservoir<'a>,
    decay: f32,
    smoothing: f32,
    ridge: f64,
    floor: f32,
}

#[derive(Serialize, Deserialize)]
struct Tuning {
    penalty: f64,
    sharpness: f64,
    affinities: Vec<f64>,
    vote_weight: f64,
    prior_weight: f64,
    cosine_unit: f64,
    penalty_samples: f64,
    pseudo_count: f64,
}

impl<'a> From<&'a state::Discriminant> for Discriminant<'a> {
    fn from(own: &'a state::Discriminant) -> Self {
        let state::Embedding { maps, moments, exemplars, classes_at_start } = &own.embedding;
        Self {
            maps: saved(maps),
            moments: moments.into(),
            exemplars: exemplars.as_ref().map(Into::into),
            classes_at_start: *classes_at_start,
            centroids: saved(&own.centroids),
            shrinkage: own.shrinkage.into(),
            tuning: (&own.tuning).into(),
            sparse_tuning: (&own.sparse_tuning).into(),
            tuned_at: own.tuned_at,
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
                exemplars: saved.exemplars.map(Into::into),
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

impl<'a> From<&'a state::Exemplars> for Exemplars<'a> {
    fn from(state::Exemplars { samples, regression }: &'a state::Exemplars) -> Self {
        let state::LocalRidge { decay, smoothing, ridge, floor } = *regression;
        Self { samples: samples.into(), decay, smoothing, ridge, floor }
    }
}

impl From<Exemplars<'_>> for state::Exemplars {
    fn from(Exemplars { samples, decay, smoothing, ridge, floor }: Exemplars) -> Self {
        let regression = state::LocalRidge { decay, smoothing, ridge, floor };
        Self { samples: samples.open(state::Sharing::Level), regression }
    }
}

impl From<&state::Tuning> for Tuning {
    fn from(own: &state::Tuning) -> Self {
        Self {
            penalty: own.penalty,
            sharpness: own.sharpness,
            affinities: own.affinities.clone(),
            vote_weight: own.vote_weight,
            prior_weight: own.prior_weight,
            cosine_unit: own.cosine_unit,
            penalty_samples: own.penalty_samples,
            pseudo_count: own.pseudo_count,
        }
    }
}

impl From<Tuning> for state::Tuning {
    fn from(saved: Tuning) -> Self {
        Self {
            penalty: saved.penalty,
            sharpness: saved.sharpness,
            affinities: saved.affinities,
            vote_weight: saved.vote_weight,
            prior_weight: saved.prior_weight,
            cosine_unit: saved.cosine_unit,
            penalty_samples: saved.penalty_samples,
            pseudo_count: saved.pseudo_count,
        }
    }
}
