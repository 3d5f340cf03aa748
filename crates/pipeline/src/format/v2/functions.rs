//! The scaling of rows, and the functions that score them.

use serde::{Deserialize, Serialize};
use tutelage_core::{Error, Result};
use tutelage_linalg as linalg;
use tutelage_mil as mil;

use crate::format::v1::{Features, Kernel, Matrix, Pooling};

/// A row is scaled, scored by the functions and pooled with its bag.
#[derive(Serialize, Deserialize)]
pub(super) struct Model<'a> {
    scaling: Scaling<'a>,
    /// Whether the scaling starts from the target's domain.
    is_aligned: bool,
    functions: Expansion<'a>,
    pooling: Pooling,
    /// These score the means, maxima and minima of a bag's scaled rows. The bag's score is then the
    /// mean of theirs and the pooled one.
    of_bags: Option<(Scaling<'a>, Expansion<'a>)>,
    /// Whether the scores then change their sign.
    is_negated: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Scaling<'a>(Vec<Step<'a>>);

#[derive(Serialize, Deserialize)]
enum Step<'a> {
    Select(Vec<usize>),
    /// Columns, each with its least and its greatest value.
    Clip(Vec<(usize, f64, f64)>),
    /// The share of a column's quantiles that are below the value, in which equal ones count half.
    Rank {
        quantiles: Matrix<'a, f64>,
    },
    Stretch {
        factors: Vec<f64>,
    },
    Standardise {
        centres: Vec<f64>,
        factors: Vec<f64>,
    },
    UnitLength,
    Project {
        directions: Matrix<'a, f64>,
        offsets: Vec<f64>,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) struct Expansion<'a> {
    support: Support<'a>,
    weights: Matrix<'a, f64>,
    biases: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
enum Support<'a> {
    Columns,
    Points(Kernel, Features<'a>),
    Precomputed { columns: usize, positions: Vec<usize> },
}

impl<'a> From<&'a mil::Model> for Model<'a> {
    fn from(model: &'a mil::Model) -> Self {
        Self {
            scaling: model.scaling().into(),
            is_aligned: model.is_aligned(),
            functions: model.expansion().into(),
            pooling: model.pooling().into(),
            of_bags: model.bag_model().map(|own| (own.scaling().into(), own.expansion().into())),
            is_negated: model.is_negated(),
        }
    }
}

impl Model<'_> {
    pub(super) fn open(self, classes: &[String]) -> Result<mil::Model> {
        let open = |scaling: Scaling, functions: Expansion, pooling| {
            mil::Model::new(classes.into(), scaling.try_into()?, functions.try_into()?, pooling)
        };
        let mut model = open(self.scaling, self.functions, self.pooling.into())?;
        if let Some((scaling, functions)) = self.of_bags {
            model = model.with_bag_model(open(scaling, functions, mil::Pooling::Mean)?)?;
        }
        if self.is_aligned {
            model = model.for_target(linalg::Scaling::default());
        }
        Ok(if self.is_negated { model.negated() } else { model })
    }
}

impl<'a> From<&'a linalg::Scaling> for Scaling<'a> {
    fn from(scaling: &'a linalg::Scaling) -> Self {
        let saved = |step: &'a linalg::Step| match step {
            linalg::Step::Select(columns) => Step::Select(columns.clone()),
            linalg::Step::Stretch { factors } => Step::Stretch { factors: factors.clone() },
            linalg::Step::Standardise { centres, factors } => {
                Step::Standardise { centres: centres.clone(), factors: factors.clone() }
            }
            linalg::Step::Clip(limits) => {
                Step::Clip(limits.iter().map(|own| (own.column, own.low, own.high)).collect())
            }
            linalg::Step::Rank { quantiles } => Step::Rank { quantiles: quantiles.into() },
            linalg::Step::UnitLength => Step::UnitLength,
            linalg::Step::Project { directions, offsets } => {
                Step::Project { directions: directions.into(), offsets: offsets.clone() }
            }
        };
        Self(scaling.steps.iter().map(saved).collect())
    }
}

impl TryFrom<Scaling<'_>> for linalg::Scaling {
    type Error = Error;

    fn try_from(Scaling(steps): Scaling) -> Result<Self> {
        let opened = |step| {
            Ok(match step {
                Step::Select(columns) => linalg::Step::Select(columns),
                Step::Stretch { factors } => linalg::Step::Stretch { factors },
                Step::Standardise { centres, factors } => {
                    linalg::Step::Standardise { centres, factors }
                }
                Step::Clip(limits) => {
                    let opened = |(column, low, high)| linalg::Limits { column, low, high };
                    linalg::Step::Clip(limits.into_iter().map(opened).collect())
                }
                Step::Rank { quantiles } => linalg::Step::Rank { quantiles: quantiles.try_into()? },
                Step::UnitLength => linalg::Step::UnitLength,
                Step::Project { directions, offsets } => {
                    linalg::Step::Project { directions: directions.try_into()?, offsets }
                }
            })
        };
        Ok(Self { steps: steps.into_iter().map(opened).collect::<Result<_>>()? })
    }
}

impl<'a> From<&'a linalg::Expansion> for Expansion<'a> {
    fn from(functions: &'a linalg::Expansion) -> Self {
        let support = match functions.support() {
            linalg::Support::Columns => Support::Columns,
            linalg::Support::Points(kernel, points) => {
                Support::Points(kernel.into(), points.into())
            }
            linalg::Support::Precomputed { columns, positions } => {
                Support::Precomputed { columns, positions }
            }
        };
        Self { support, weights: functions.weights().into(), biases: functions.biases().into() }
    }
}

impl TryFrom<Expansion<'_>> for linalg::Expansion {
    type Error = Error;

    fn try_from(Expansion { support, weights, biases }: Expansion) -> Result<Self> {
        let points;
        let support = match support {
            Support::Columns => linalg::Support::Columns,
            Support::Points(kernel, saved) => {
                points = saved.try_into()?;
                linalg::Support::Points(kernel.into(), &points)
            }
            Support::Precomputed { columns, positions } => {
                linalg::Support::Precomputed { columns, positions }
            }
        };
        Self::from_parts(support, weights.try_into()?, biases)
    }
}
