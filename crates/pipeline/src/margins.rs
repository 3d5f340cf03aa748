//! Classifiers fitted by the dual QP. The solver is not connected yet.

use serde::{Deserialize, Serialize};
use tutelage_core::{Bags, Dense, Error, Monitor, Result};

use crate::candidate::Candidate;
use crate::fit::Fit;
use crate::problem::Problem;
use crate::space::Space;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Pooling {
    Mean,
    Quota(f64),
}

impl Pooling {
    pub(crate) fn apply(self, scores: &Dense<f64>, bags: &Bags) -> Result<Dense<'static, f64>> {
        Ok(Dense::from_fn(bags.ids().len(), scores.columns(), |bag, class| {
            let mut own: Vec<_> =
                bags.members()[bag].iter().map(|&row| scores.row(row)[class]).collect();
            own.sort_by(|a, b| b.total_cmp(a));
            match self {
                Self::Mean => own.iter().sum::<f64>() / own.len() as f64,
                Self::Quota(ratio) => {
                    own[((ratio * own.len() as f64 - 1e-9).ceil() as usize).clamp(1, own.len()) - 1]
                }
            }
        }))
    }
}

pub(crate) fn fit_each(
    _: &Problem,
    _: &Space,
    _: Option<&[f64]>,
    _: Option<&Dense<f64>>,
    candidates: &[&Candidate],
    _: &Monitor,
) -> Result<Vec<Result<Fit>>> {
    Ok(candidates
        .iter()
        .map(|_| Err(Error::NotConverged("the QP solver is not connected yet".into())))
        .collect())
}

pub(crate) fn domain_weights(_: &Space, _: &Monitor) -> Result<Option<Vec<f64>>> {
    Ok(None)
}
