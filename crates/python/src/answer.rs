//! What either kind of model says of new rows, in one form.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use tutelage_core::{Dense, Labels, Result};
use tutelage_pipeline::{Predictions, Probabilities};

use crate::matrix::to_array;

#[pyclass(frozen, from_py_object, rename_all = "UPPERCASE", module = "tutelage._native")]
#[derive(Clone, Copy)]
pub(crate) enum Question {
    /// 1 for each predicted label, and 0 for the others.
    Labels,
    Scores,
    Probabilities,
}

/// Labels, and a matrix with a column for each.
pub(crate) struct Answer(Vec<String>, Dense<'static, f64>);

impl Question {
    pub(crate) fn answer(
        self,
        predictions: Predictions,
        calibrate: impl FnOnce(&Predictions) -> Result<Probabilities>,
    ) -> Result<Answer> {
        Ok(match self {
            Self::Labels => (&predictions.labels).into(),
            Self::Scores => predictions.into(),
            Self::Probabilities => calibrate(&predictions)?.into(),
        })
    }
}

impl From<&Labels> for Answer {
    fn from(labels: &Labels) -> Self {
        let classes = labels.classes();
        let has = |row, class| labels.of(row).contains(&class).into();
        Self(classes.to_vec(), Dense::from_fn(labels.rows(), classes.len(), has))
    }
}

impl From<Predictions> for Answer {
    fn from(predictions: Predictions) -> Self {
        Self(predictions.classes, predictions.scores)
    }
}

impl From<Probabilities> for Answer {
    fn from(probabilities: Probabilities) -> Self {
        Self(probabilities.classes, probabilities.values)
    }
}

impl<'py> IntoPyObject<'py> for Answer {
    type Target = PyTuple;
    type Output = Bound<'py, PyTuple>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        (self.0, to_array(py, self.1)?).into_pyobject(py)
    }
}
