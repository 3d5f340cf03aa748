//! A classifier. A row is scaled, scored by the functions and pooled with its bag; the threshold is
//! then subtracted.

use serde::{Deserialize, Serialize};
use tutelage_core::{Error, Result};
use tutelage_mil as mil;

use super::functions::{Expansion, Scaling};
use crate::classifier::Parts;
use crate::data::task;
use crate::format::v1::{Columns, Pooling, Task};

#[derive(Serialize, Deserialize)]
pub(super) struct Classifier<'a> {
    method: String,
    task: Task,
    columns: Columns,
    scaling: Scaling<'a>,
    functions: Expansion<'a>,
    pooling: Pooling,
    threshold: f64,
    /// Probabilities are a softmax of this times the scores, in which the rest scores 0.
    slope: Option<f64>,
}

impl<'a> From<&'a crate::Classifier> for Classifier<'a> {
    fn from(classifier: &'a crate::Classifier) -> Self {
        let Parts { method, task, columns, model, threshold, slope } = &classifier.0;
        Self {
            method: method.clone(),
            task: task.into(),
            columns: columns.into(),
            scaling: model.scaling().into(),
            functions: model.expansion().into(),
            pooling: model.pooling().into(),
            threshold: *threshold,
            slope: *slope,
        }
    }
}

impl TryFrom<Classifier<'_>> for crate::Classifier {
    type Error = Error;

    fn try_from(saved: Classifier) -> Result<Self> {
        let task = task::Task::from(saved.task);
        let (scaling, functions) = (saved.scaling.try_into()?, saved.functions.try_into()?);
        Self::try_from(Parts {
            method: saved.method,
            columns: saved.columns.into(),
            model: mil::Model::new(task.classes.clone(), scaling, functions, saved.pooling.into())?,
            task,
            threshold: saved.threshold,
            slope: saved.slope,
        })
    }
}
