//! A classifier. A row is scaled, scored by the functions and pooled with its bag; the threshold is
//! then subtracted.

use serde::{Deserialize, Serialize};
use tutelage_core::{Error, Result};
use tutelage_linalg::{self as linalg, Step, Support};
use tutelage_mil as mil;

use super::parts::{Columns, Features, Kernel, Matrix};
use crate::classifier::Parts;
use crate::data::task;

#[derive(Deserialize)]
pub(super) struct Classifier {
    method: String,
    task: Task,
    columns: Columns,
    scaling: Scaling,
    functions: Expansion,
    pooling: Pooling,
    threshold: f64,
    /// Probabilities are a softmax of this times the scores, in which the rest scores 0.
    slope: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Task {
    classes: Vec<String>,
    rest: Option<String>,
    rest_is_open: bool,
    several: bool,
}

#[derive(Deserialize)]
enum Scaling {
    Identity,
    Pick(Vec<usize>),
    Stretch { factors: Vec<f64> },
    Standardise { centres: Vec<f64>, factors: Vec<f64> },
    UnitLength,
    Project { directions: Matrix<'static, f64>, offsets: Vec<f64> },
}

#[derive(Deserialize)]
struct Expansion {
    basis: Option<Basis>,
    weights: Matrix<'static, f64>,
    biases: Vec<f64>,
}

#[derive(Deserialize)]
struct Basis {
    kernel: Kernel,
    points: Features<'static>,
    positions: Vec<usize>,
    /// This and the next follow from the points, and affect only rounding.
    _centre: Vec<(u32, f64)>,
    _is_sparse: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Pooling {
    Mean,
    /// The score of the quota-th best row.
    Quota(Quota),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Quota {
    One,
    /// This share of a bag's rows, rounded up.
    Share(f64),
}

impl TryFrom<Classifier> for crate::Classifier {
    type Error = Error;

    fn try_from(saved: Classifier) -> Result<Self> {
        let task = task::Task::from(saved.task);
        // This format has no mark for it, but only an alignment projects.
        let is_aligned = matches!(saved.scaling, Scaling::Project { .. });
        let (scaling, functions) = (saved.scaling.try_into()?, saved.functions.try_into()?);
        let model =
            mil::Model::new(task.classes.clone(), scaling, functions, saved.pooling.into())?;
        Self::try_from(Parts {
            method: saved.method,
            columns: saved.columns.into(),
            model: if is_aligned { model.for_target(Default::default()) } else { model },
            task,
            threshold: saved.threshold,
            slope: saved.slope,
            trained_on_bags: false,
        })
    }
}

impl TryFrom<Scaling> for linalg::Scaling {
    type Error = Error;

    fn try_from(scaling: Scaling) -> Result<Self> {
        Ok(Self::from(match scaling {
            Scaling::Identity => return Ok(Self::default()),
            Scaling::Pick(columns) => Step::Select(columns),
            Scaling::Stretch { factors } => Step::Stretch { factors },
            Scaling::Standardise { centres, factors } => Step::Standardise { centres, factors },
            Scaling::UnitLength => Step::UnitLength,
            Scaling::Project { directions, offsets } => {
                Step::Project { directions: directions.try_into()?, offsets }
            }
        }))
    }
}

impl TryFrom<Expansion> for linalg::Expansion {
    type Error = Error;

    fn try_from(Expansion { basis, weights, biases }: Expansion) -> Result<Self> {
        let opened;
        let support = match basis {
            None => Support::Columns,
            Some(Basis { kernel: Kernel::Precomputed, points, positions, .. }) => {
                let columns = linalg::Features::try_from(points)?.columns();
                Support::Precomputed { columns, positions }
            }
            Some(Basis { kernel, points, .. }) => {
                opened = points.try_into()?;
                Support::Points(kernel.into(), &opened)
            }
        };
        Self::from_parts(support, weights.try_into()?, biases)
    }
}

impl From<&task::Task> for Task {
    fn from(task: &task::Task) -> Self {
        let task::Task { classes, rest, rest_is_open, several } = task.clone();
        Self { classes, rest, rest_is_open, several }
    }
}

impl From<Task> for task::Task {
    fn from(Task { classes, rest, rest_is_open, several }: Task) -> Self {
        Self { classes, rest, rest_is_open, several }
    }
}

impl From<mil::Pooling> for Pooling {
    fn from(pooling: mil::Pooling) -> Self {
        match pooling {
            mil::Pooling::Mean => Self::Mean,
            mil::Pooling::Quota(mil::Quota::One) => Self::Quota(Quota::One),
            mil::Pooling::Quota(mil::Quota::Share(share)) => Self::Quota(Quota::Share(share)),
        }
    }
}

impl From<Pooling> for mil::Pooling {
    fn from(pooling: Pooling) -> Self {
        match pooling {
            Pooling::Mean => Self::Mean,
            Pooling::Quota(Quota::One) => Self::Quota(mil::Quota::One),
            Pooling::Quota(Quota::Share(share)) => Self::Quota(mil::Quota::Share(share)),
        }
    }
}
