//! The parts of a dictionary's classifiers. Later formats write those that they keep.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tutelage_core::{Dense, Error, Result};
use tutelage_dict::state;
use tutelage_linalg::{Kernel, Nystrom};

use crate::format::v1::Matrix;

/// A softmax on one view's codes.
#[derive(Serialize, Deserialize)]
pub(crate) struct Voter<'a> {
    weights: Matrix<'a, f32>,
    biases: Vec<f32>,
    energy: f32,
}

/// With `z = scale · projection · x − centre`, a row's features are its values of
/// `exp(−‖z − landmark‖² / 2)`, times the whitening.
#[derive(Serialize, Deserialize)]
pub(crate) struct KernelMap<'a> {
    projection: Matrix<'a, f32>,
    scale: f32,
    centre: Vec<f32>,
    landmarks: Matrix<'a, f32>,
    whitening: Matrix<'a, f32>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ClassMoments<'a> {
    /// For each view, the classes' means and counts.
    views: Vec<(Matrix<'a, f64>, Vec<usize>)>,
    /// The upper triangle, row by row.
    scatter: Cow<'a, [f64]>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Centroids<'a> {
    Needless,
    Dense(Matrix<'a, f32>),
    Sparse { used: BTreeMap<u32, Column>, total: f64, entries: f64 },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Column {
    squares: f64,
    sums: BTreeMap<u32, f32>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Shrinkage {
    branch: f64,
    class: f64,
}

impl<'a> From<&'a state::Voter> for Voter<'a> {
    fn from(state::Voter { weights, biases, energy }: &'a state::Voter) -> Self {
        Self { weights: weights.into(), biases: biases.clone(), energy: *energy }
    }
}

impl TryFrom<Voter<'_>> for state::Voter {
    type Error = Error;

    fn try_from(Voter { weights, biases, energy }: Voter) -> Result<Self> {
        Ok(Self { weights: weights.try_into()?, biases, energy })
    }
}

impl<'a> From<&'a state::KernelMap> for KernelMap<'a> {
    fn from(map: &'a state::KernelMap) -> Self {
        // The map works in single precision, so nothing is lost.
        let rounded = |matrix: &Dense<f64>| matrix.map(|value| value as f32).into();
        Self {
            projection: (&map.projection).into(),
            scale: map.scale,
            centre: map.centre.clone(),
            landmarks: rounded(&map.nystrom.landmarks().to_dense()),
            whitening: rounded(map.nystrom.whitening()),
        }
    }
}

impl TryFrom<KernelMap<'_>> for state::KernelMap {
    type Error = Error;

    fn try_from(saved: KernelMap) -> Result<Self> {
        let landmarks = Dense::<f32>::try_from(saved.landmarks)?.into();
        let whitening = Dense::<f32>::try_from(saved.whitening)?.map(f64::from);
        Ok(Self {
            projection: saved.projection.try_into()?,
            scale: saved.scale,
            centre: saved.centre,
            nystrom: Nystrom::from_parts(Kernel::Rbf { gamma: 0.5 }, landmarks, whitening)?,
        })
    }
}

impl<'a> From<&'a state::ClassMoments> for ClassMoments<'a> {
    fn from(state::ClassMoments { views, scatter }: &'a state::ClassMoments) -> Self {
        let views = views.iter().map(|view| ((&view.means).into(), view.counts.clone()));
        Self { views: views.collect(), scatter: scatter.into() }
    }
}

impl TryFrom<ClassMoments<'_>> for state::ClassMoments {
    type Error = Error;

    fn try_from(ClassMoments { views, scatter }: ClassMoments) -> Result<Self> {
        let views = views
            .into_iter()
            .map(|(means, counts)| Ok(state::ViewMoments { means: means.try_into()?, counts }));
        Ok(Self { views: views.collect::<Result<_>>()?, scatter: scatter.into() })
    }
}

impl<'a> From<&'a state::Centroids> for Centroids<'a> {
    fn from(centroids: &'a state::Centroids) -> Self {
        match centroids {
            state::Centroids::Needless => Self::Needless,
            state::Centroids::Dense(state::DenseSums(sums)) => Self::Dense(sums.into()),
            state::Centroids::Sparse(state::SparseSums { used, total, entries }) => {
                let used = used.iter().map(|(&at, state::ColumnSums { squares, sums })| {
                    (at, Column { squares: *squares, sums: sums.clone() })
                });
                Self::Sparse { used: used.collect(), total: *total, entries: *entries }
            }
        }
    }
}

impl TryFrom<Centroids<'_>> for state::Centroids {
    type Error = Error;

    fn try_from(saved: Centroids) -> Result<Self> {
        Ok(match saved {
            Centroids::Needless => Self::Needless,
            Centroids::Dense(sums) => Self::Dense(state::DenseSums(sums.try_into()?)),
            Centroids::Sparse { used, total, entries } => {
                let opened =
                    |(at, Column { squares, sums })| (at, state::ColumnSums { squares, sums });
                let used = used.into_iter().map(opened).collect();
                Self::Sparse(state::SparseSums { used, total, entries })
            }
        })
    }
}

impl From<state::Shrinkage> for Shrinkage {
    fn from(state::Shrinkage { branch, class }: state::Shrinkage) -> Self {
        Self { branch, class }
    }
}

impl From<Shrinkage> for state::Shrinkage {
    fn from(Shrinkage { branch, class }: Shrinkage) -> Self {
        Self { branch, class }
    }
}
