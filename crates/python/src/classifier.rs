//! Training, applying and comparing MIL-PI classifiers.

use numpy::PyArray1;
use pyo3::prelude::*;
use pythonize::pythonize;
use tutelage_core::Bags;
use tutelage_pipeline::{self as pipeline, Trained};

use crate::answer::{Answer, Question};
use crate::failure::Outcome;
use crate::inputs::{Encoded, TrainingSet};
use crate::job::run;
use crate::matrix::Matrix;
use crate::model::Model;
use crate::settings::Settings;

/// The model, and the report with the audit.
#[pyfunction]
pub(crate) fn train<'py>(
    py: Python<'py>,
    data: TrainingSet,
    settings: Settings,
    threads: usize,
) -> Outcome<(Model, Bound<'py, PyAny>)> {
    let (data, options) = (data.data()?, settings.classifier()?);
    let Trained { classifier, report, audit } =
        run(py, threads, |monitor| pipeline::train(&data, &options, monitor))?;
    let findings = pythonize(py, &(report, audit)).map_err(PyErr::from)?;
    Ok((pipeline::Model::Classifier(classifier.into()).into(), findings))
}

/// The comparison, as `--json` gives it.
#[pyfunction]
pub(crate) fn compare<'py>(
    py: Python<'py>,
    data: TrainingSet,
    settings: Settings,
    threads: usize,
) -> Outcome<Bound<'py, PyAny>> {
    let (data, options) = (data.data()?, settings.classifier()?);
    let comparison = run(py, threads, |monitor| pipeline::compare(&data, &options, monitor))?;
    Ok(pythonize(py, &comparison).map_err(PyErr::from)?)
}

#[pyfunction]
pub(crate) fn predict(
    py: Python,
    model: &Model,
    rows: Matrix,
    bags: Option<Vec<String>>,
    question: Question,
    threads: usize,
) -> Outcome<Answer> {
    let (classifier, rows, bags) = (model.classifier()?, rows.table()?, bags.map(Bags::new));
    run(py, threads, |monitor| {
        let predictions = classifier.predict(&rows, bags.as_ref(), monitor)?;
        question.answer(predictions, |predictions| classifier.probabilities(predictions))
    })
}

/// For each row or bag, whether the predicted labels are the right ones.
#[pyfunction]
pub(crate) fn hits<'py>(
    py: Python<'py>,
    model: &Model,
    rows: Matrix,
    truth: Encoded,
    bags: Option<Vec<String>>,
    threads: usize,
) -> Outcome<Bound<'py, PyArray1<bool>>> {
    let (classifier, rows, bags) = (model.classifier()?, rows.table()?, bags.map(Bags::new));
    let truth = truth.labels()?;
    let hits = run(py, threads, |monitor| classifier.hits(&rows, &truth, bags.as_ref(), monitor))?;
    Ok(PyArray1::from_vec(py, hits))
}
