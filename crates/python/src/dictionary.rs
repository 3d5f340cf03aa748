//! Training, updating and applying tree-guided dictionaries.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use numpy::PyArray2;
use pyo3::prelude::*;
use pyo3::types::PyList;
use pythonize::pythonize;
use tutelage_core::{Bags, ClassTree, Monitor, Result};
use tutelage_io::{parse_tree, read_tree};
use tutelage_pipeline::Folding;
use tutelage_pipeline::dictionary::{self, View};

use crate::answer::{Answer, Question};
use crate::failure::Outcome;
use crate::findings::{Findings, HeldOut, evaluated, held_out};
use crate::inputs::Encoded;
use crate::job::run;
use crate::matrix::{Matrix, Rows, to_array};
use crate::model::Model;
use crate::settings::Settings;

#[derive(FromPyObject)]
pub(crate) enum Tree {
    File(PathBuf),
    Lines(Vec<String>),
}

impl Tree {
    fn read(self) -> Outcome<ClassTree> {
        Ok(match self {
            Self::File(path) => read_tree(&path)?,
            Self::Lines(lines) => parse_tree(&lines.join("\n"))?,
        })
    }
}

/// Each view's name and rows.
#[derive(FromPyObject)]
pub(crate) struct Views<'py>(Vec<(String, Content<'py>)>);

enum Content<'py> {
    Features(Matrix<'py>),
    Captions(Vec<String>),
}

impl<'py> FromPyObject<'_, 'py> for Content<'py> {
    type Error = PyErr;

    // A derived conversion would hide why a matrix was refused.
    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match object.is_instance_of::<PyList>() {
            true => object.extract().map(Self::Captions),
            false => object.extract().map(Self::Features),
        }
    }
}

/// A [`Content`] that can be read without the GIL.
enum Source<'a> {
    Features(Rows<'a>, Option<&'a [String]>),
    Captions(&'a [String]),
}

impl Views<'_> {
    fn run<T: Send>(
        &self,
        py: Python,
        threads: usize,
        job: impl FnOnce(&[View], &Monitor) -> Result<T> + Send,
    ) -> Outcome<T> {
        let sources = self.0.iter().map(|(_, content)| match content {
            Content::Features(matrix) => Source::Features(matrix.rows(), matrix.names.as_deref()),
            Content::Captions(captions) => Source::Captions(captions),
        });
        let sources: Vec<_> = sources.collect();
        let views = self.0.iter().zip(&sources).map(|((name, _), source)| match source {
            Source::Features(rows, columns) => View { columns: *columns, ..View::new(name, rows) },
            Source::Captions(captions) => View::captions(name, captions),
        });
        let views: Vec<_> = views.collect();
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
    let tree = tree.map(Tree::read).transpose()?;
    let trained = views.run(py, threads, |views, monitor| {
        dictionary::train(views, &labels, tree.as_ref(), &options, monitor)
    })?;
    let report = pythonize(py, &trained.report).map_err(PyErr::from)?;
    Ok((tutelage_pipeline::Model::Dictionary(trained.dictionary.into()).into(), report))
}

/// `samples` are the views, the labels and the groups.
#[pyfunction]
pub(crate) fn cross_validate_dictionary<'py>(
    py: Python<'py>,
    samples: (Views, Encoded, Option<Vec<String>>),
    tree: Option<Tree>,
    settings: Settings,
    folding: (usize, usize),
    with_page: bool,
    threads: usize,
) -> Outcome<(Findings<'py>, HeldOut)> {
    let (views, labels, groups) = (samples.0, samples.1.labels()?, samples.2.map(Bags::new));
    let (tree, options) = (tree.map(Tree::read).transpose()?, settings.dictionary()?);
    let folding = Folding { folds: folding.0, repeats: folding.1 };
    let found = views.run(py, threads, |views, monitor| {
        let (tree, groups) = (tree.as_ref(), groups.as_ref());
        dictionary::cross_validate(views, &labels, tree, groups, &options, folding, monitor)
    })?;
    let drawn = with_page.then_some(&found.evaluation.flat);
    Ok((evaluated(py, &found, drawn, "held-out samples")?, held_out(found)))
}

#[pyfunction]
pub(crate) fn evaluate_dictionary<'py>(
    py: Python<'py>,
    model: &Model,
    views: Views,
    truth: Encoded,
    with_page: bool,
    threads: usize,
) -> Outcome<Findings<'py>> {
    let (dictionary, truth) = (model.dictionary()?, truth.labels()?);
    let found =
        views.run(py, threads, |views, monitor| dictionary.evaluate(views, &truth, monitor))?;
    Ok(evaluated(py, &found, with_page.then_some(&found.flat), "samples")?)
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

#[pyfunction]
pub(crate) fn encode_sparsely<'py>(
    py: Python<'py>,
    model: &Model,
    views: Views,
    labels: Option<Encoded>,
    atoms: usize,
    threads: usize,
) -> Outcome<Bound<'py, PyArray2<f32>>> {
    let (dictionary, labels) = (model.dictionary()?, labels.map(|it| it.labels()).transpose()?);
    let codes = views.run(py, threads, |views, monitor| {
        dictionary.encode_sparsely(views, labels.as_ref(), atoms, monitor)
    })?;
    Ok(to_array(py, codes)?)
}

#[pyfunction]
pub(crate) fn explain(
    py: Python,
    model: &Model,
    views: Views,
    count: NonZeroUsize,
    threads: usize,
) -> Outcome<Vec<Vec<String>>> {
    let dictionary = model.dictionary()?;
    views.run(py, threads, |views, monitor| {
        dictionary.explain(views, &dictionary.predict(views, monitor)?.labels, count, monitor)
    })
}
