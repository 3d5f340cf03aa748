//! Fitted classifiers.

use serde::{Deserialize, Serialize};
use tutelage_core::{Bags, Dense, Error, Features, Monitor, Result, ensure_count};
use tutelage_linalg::Expansion;

use crate::Quota;

/// How the scores of a bag's rows make the bag's score.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Pooling {
    /// Their mean.
    Mean,
    /// The score of the quota-th best row.
    Quota(Quota),
}

impl Pooling {
    /// Pools each column of `scores`, which has a row for each row of `bags`.
    pub fn pool(self, scores: &Dense<f64>, bags: &Bags) -> Result<Dense<'static, f64>> {
        ensure_count("bag ids, one for each row of the features", bags.rows(), scores.rows())?;
        Ok(Dense::from_fn(bags.members().len(), scores.columns(), |bag, column| {
            self.of(bags.members()[bag].iter().map(|&row| scores.row(row)[column]).collect())
        }))
    }

    pub(crate) fn of(self, mut scores: Vec<f64>) -> f64 {
        match self {
            Self::Mean => scores.iter().sum::<f64>() / scores.len() as f64,
            Self::Quota(quota) => {
                let rank = quota.of(scores.len()) - 1;
                *scores.select_nth_unstable_by(rank, |a, b| b.total_cmp(a)).1
            }
        }
    }
}

/// A scoring function for each of some classes. A score above zero stands for the class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "(Vec<String>, Expansion, Pooling)", into = "(Vec<String>, Expansion, Pooling)")]
pub struct Model {
    classes: Vec<String>,
    expansion: Expansion,
    pooling: Pooling,
}

impl TryFrom<(Vec<String>, Expansion, Pooling)> for Model {
    type Error = Error;

    fn try_from((classes, expansion, pooling): (Vec<String>, Expansion, Pooling)) -> Result<Self> {
        ensure_count("functions of the model", expansion.biases().len(), classes.len())?;
        Ok(Self { classes, expansion, pooling })
    }
}

impl From<Model> for (Vec<String>, Expansion, Pooling) {
    fn from(model: Model) -> Self {
        (model.classes, model.expansion, model.pooling)
    }
}

impl Model {
    /// The classes, in the order of the columns of scores.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// The functions themselves.
    pub fn expansion(&self) -> &Expansion {
        &self.expansion
    }

    /// Each row's score for each class.
    pub fn scores(&self, rows: &Features) -> Result<Dense<'static, f64>> {
        self.expansion.evaluate(rows, &Monitor::default())
    }

    /// Each bag's score for each class.
    pub fn bag_scores(&self, rows: &Features, bags: &Bags) -> Result<Dense<'static, f64>> {
        self.pooling.pool(&self.scores(rows)?, bags)
    }
}
