//! Training, updating and applying tree-guided dictionaries.

use std::path::PathBuf;

use numpy::PyArray2;
use pyo3::prelude::*;
use pythonize::pythonize;
use tutelage_core::{Monitor, Result};
use tutelage_io::{parse_tree, read_tree};
use tutelage_pipeline::dictionary::{self, View};

use crate::answer::{Answer, Question};
use crate::failure::Outcome;
use crate::inputs::Encoded;
use crate::job::run;
use crate::matrix::{Matrix, to_array};
use crate::model::Model;
use crate::settings::Settings;

#[derive(FromPyObject)]
pub(crate) enum Tree {
    File(PathBuf),
    Lines(Vec<String>),
}

/// Each view's name and rows.
#[derive(FromPyObject)]
pub(crate) struct Views<'py>(Vec<(String, Matrix<'py>)>);

impl Views<'_> {
    fn run<T: Send>(
        &self,
        py: Python,
        threads: usize,
        job: impl FnOnce(&[View], &Monitor) -> Result<T> + Send,
    ) -> Outcome<T> {
        let sources: Vec<_> = self.0.iter().map(|(_, matrix)| matrix.rows()).collect();
        let pairs = self.0.iter().zip(&sources);
        let views: Vec<_> = pairs
            .map(|((name, matrix), rows)| View {
                columns: matrix.names.as_deref(),
                ..View::new(name, rows)
            })
            .collect();
        run(py, threads, |monitor| job(&views, monitor))
    }
}

/// The model and the report.
#[pyfunction]
pub(crate) fn train_dictionary<'py>(
    py: Python<'py>,
    views: Views,
    labels: Encoded,
    tree: Option<Tree>,
    settings: Settings,
    threads: usize,
) -> Outcome<(Model, Bound<'py, PyAny>)> {
    let (labels, options) = (labels.labels()?, settings.dictionary()?);
    let tree = match tree {
        Some(Tree::File(path)) => Some(read_tree(&path)?),
        Some(Tree::Lines(lines)) => Some(parse_tree(&lines.join("\n"))?),
        None => None,
    };
    let trained = views.run(py, threads, |views, monitor| {
        dictionary::train(views, &labels, tree.as_ref(), &options, monitor)
    })?;
    let report = pythonize(py, &trained.report).map_err(PyErr::from)?;
    Ok((tutelage_pipeline::Model::Dictionary(trained.dictionary.into()).into(), report))
}

#[pyfunction]
pub(crate) fn update(
    py: Python,
    model: &mut Model,
    views: Views,
    labels: Encoded,
    threads: usize,
) -> Outcome<()> {
    let (dictionary, labels) = (model.dictionary_mut()?, labels.labels()?);
    views.run(py, threads, |views, monitor| dictionary.update(views, &labels, monitor))
}

#[pyfunction]
pub(crate) fn predict_views(
    py: Python,
    model: &Model,
    views: Views,
    question: Question,
    threads: usize,
) -> Outcome<Answer> {
    let dictionary = model.dictionary()?;
    views.run(py, threads, |views, monitor| {
        let predictions = dictionary.predict(views, monitor)?;
        question.answer(predictions, |predictions| Ok(dictionary.probabilities(predictions)))
    })
}

#[pyfunction]
pub(crate) fn encode<'py>(
    py: Python<'py>,
    model: &Model,
    views: Views,
    threads: usize,
) -> Outcome<Bound<'py, PyArray2<f32>>> {
    let dictionary = model.dictionary()?;
    let codes = views.run(py, threads, |views, monitor| dictionary.encode(views, monitor))?;
    Ok(to_array(py, codes)?)
}
