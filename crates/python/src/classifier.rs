//! Training, applying and comparing MIL-PI classifiers.

use numpy::PyArray1;
use pyo3::prelude::*;
use pythonize::pythonize;
use tutelage_core::Bags;
use tutelage_pipeline::{self as pipeline, Folding, Trained};
use tutelage_report::{Provenance, Review, comparison_page, review_page};

use crate::answer::{Answer, Question};
use crate::failure::Outcome;
use crate::findings::{Findings, HeldOut, evaluated, held_out};
use crate::inputs::{Encoded, TrainingSet};
use crate::job::run;
use crate::matrix::Matrix;
use crate::model::Model;
use crate::settings::Settings;

/// The model, the report with the audit, and the page for reviewing that if it was asked for.
#[pyfunction]
pub(crate) fn train<'py>(
    py: Python<'py>,
    data: TrainingSet,
    settings: Settings,
    with_page: bool,
    threads: usize,
) -> Outcome<(Model, Bound<'py, PyAny>, Option<String>)> {
    let (data, options) = (data.data()?, settings.classifier()?);
    let (Trained { classifier, report, audit }, page) = run(py, threads, |monitor| {
        let trained = pipeline::train(&data, &options, monitor)?;
        let review = Review::new(&trained, &data).filter(|_| with_page);
        let page = review.map(|review| review_page(&review, &Provenance::default()));
        Ok((trained, page))
    })?;
    let findings = pythonize(py, &(report, audit)).map_err(PyErr::from)?;
    Ok((pipeline::Model::Classifier(classifier.into()).into(), findings, page))
}

#[pyfunction]
pub(crate) fn compare<'py>(
    py: Python<'py>,
    data: TrainingSet,
    settings: Settings,
    with_page: bool,
    threads: usize,
) -> Outcome<Findings<'py>> {
    let (data, options) = (data.data()?, settings.classifier()?);
    let comparison = run(py, threads, |monitor| pipeline::compare(&data, &options, monitor))?;
    let page = with_page.then(|| comparison_page(&comparison, &Provenance::default()));
    Ok((pythonize(py, &comparison).map_err(PyErr::from)?, page))
}

#[pyfunction]
pub(crate) fn cross_validate<'py>(
    py: Python<'py>,
    data: TrainingSet,
    settings: Settings,
    folding: (usize, usize),
    with_page: bool,
    threads: usize,
) -> Outcome<(Findings<'py>, HeldOut)> {
    let (data, options) = (data.data()?, settings.classifier()?);
    let folding = Folding { folds: folding.0, repeats: folding.1 };
    let found =
        run(py, threads, |monitor| pipeline::cross_validate(&data, &options, folding, monitor))?;
    let tested_on = format!("held-out {}", units(data.bags.as_ref()));
    let findings = evaluated(py, &found, with_page.then_some(&found.evaluation), &tested_on)?;
    Ok((findings, held_out(found)))
}

#[pyfunction]
pub(crate) fn evaluate<'py>(
    py: Python<'py>,
    model: &Model,
    rows: Matrix,
    truth: Encoded,
    bags: Option<Vec<String>>,
    with_page: bool,
    threads: usize,
) -> Outcome<Findings<'py>> {
    let (classifier, rows, bags) = (model.classifier()?, rows.table()?, bags.map(Bags::new));
    let (truth, bags) = (truth.labels()?, bags.as_ref());
    let found = run(py, threads, |monitor| classifier.evaluate(&rows, &truth, bags, monitor))?;
    Ok(evaluated(py, &found, with_page.then_some(&found), units(bags))?)
}

fn units(bags: Option<&Bags>) -> &'static str {
    if bags.is_some() { "bags" } else { "rows" }
}

#[pyfunction]
pub(crate) fn key_rows(
    py: Python,
    model: &Model,
    rows: Matrix,
    bags: Vec<String>,
    threads: usize,
) -> Outcome<Vec<usize>> {
    let (classifier, rows, bags) = (model.classifier()?, rows.table()?, Bags::new(bags));
    run(py, threads, |monitor| classifier.key_rows(&rows, &bags, monitor))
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
