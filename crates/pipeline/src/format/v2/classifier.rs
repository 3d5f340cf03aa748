//! A classifier. The threshold is subtracted from its model's scores.

use serde::{Deserialize, Serialize};
use tutelage_core::{Error, Result};

use super::functions::Model;
use crate::classifier::Parts;
use crate::data::task;
use crate::format::v1::{Columns, Task};

#[derive(Serialize, Deserialize)]
pub(super) struct Classifier<'a> {
    method: String,
    task: Task,
    columns: Columns,
    model: Model<'a>,
    threshold: f64,
    /// Probabilities are a softmax of this times the scores, in which the rest scores 0.
    slope: Option<f64>,
    trained_on_bags: bool,
}

impl<'a> From<&'a crate::Classifier> for Classifier<'a> {
    fn from(classifier: &'a crate::Classifier) -> Self {
        let Parts { method, task, columns, model, threshold, slope, trained_on_bags } =
            &classifier.0;
        Self {
            method: method.clone(),
            task: task.into(),
            columns: columns.into(),
            model: model.into(),
            threshold: *threshold,
            slope: *slope,
            trained_on_bags: *trained_on_bags,
        }
    }
}

impl TryFrom<Classifier<'_>> for crate::Classifier {
    type Error = Error;

    fn try_from(saved: Classifier) -> Result<Self> {
        let task = task::Task::from(saved.task);
        Self::try_from(Parts {
            method: saved.method,
            columns: saved.columns.into(),
            model: saved.model.open(&task.classes)?,
            task,
            threshold: saved.threshold,
            slope: saved.slope,
            trained_on_bags: saved.trained_on_bags,
        })
    }
}
