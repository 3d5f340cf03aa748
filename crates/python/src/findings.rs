//! Figures as `--json` gives them, with their page and their held-out predictions.

use pyo3::prelude::*;
use pythonize::pythonize;
use serde::Serialize;
use tutelage_pipeline::{CrossValidation, Evaluation, OutOfFold};
use tutelage_report::{Provenance, evaluation_page};

use crate::answer::Answer;

/// The figures, and their HTML page if it was asked for.
pub(crate) type Findings<'py> = (Bound<'py, PyAny>, Option<String>);

/// Each row's fold or else 0, and its labels, scores and probabilities.
pub(crate) type HeldOut = (Vec<usize>, Answer, Answer, Option<Answer>);

/// `figures`, whose page draws `drawn` and says that it was `tested_on` that.
pub(crate) fn evaluated<'py>(
    py: Python<'py>,
    figures: &impl Serialize,
    drawn: Option<&Evaluation>,
    tested_on: &str,
) -> PyResult<Findings<'py>> {
    let page = |drawn: &Evaluation| {
        evaluation_page(drawn, &format!("{} {tested_on}", drawn.count), &[], &Provenance::default())
    };
    Ok((pythonize(py, figures)?, drawn.map(page)))
}

pub(crate) fn held_out<E>(found: CrossValidation<E>) -> HeldOut {
    let OutOfFold { folds, predictions, probabilities } = found.out_of_fold;
    let folds = folds.into_iter().map(Option::unwrap_or_default).collect();
    (folds, (&predictions.labels).into(), predictions.into(), probabilities.map(Answer::from))
}
