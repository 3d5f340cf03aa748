//! A trained model of either kind, as a file or a pickle holds it.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyType;
use pythonize::{depythonize, pythonize};
use tutelage_core::{Error, Result};
use tutelage_pipeline::dictionary::Dictionary;
use tutelage_pipeline::{Classifier, Columns, Model as Kind, SavedModel};

use crate::failure::Outcome;
use crate::job::run;

/// A view's name, its number of columns, and their names.
type Shape<'a> = (&'a str, usize, Option<&'a [String]>);

#[pyclass(module = "tutelage._native")]
pub(crate) struct Model(SavedModel);

impl From<Kind> for Model {
    fn from(model: Kind) -> Self {
        Self(model.into())
    }
}

#[pyfunction]
pub(crate) fn load(py: Python, path: PathBuf) -> Outcome<Model> {
    Ok(Model(run(py, 1, |_| Ok(SavedModel::load(&path)))??))
}

#[pymethods]
impl Model {
    #[new]
    fn from_bytes(py: Python, bytes: &[u8]) -> Outcome<Self> {
        Ok(Self(run(py, 1, |_| Ok(SavedModel::from_bytes(bytes)))??))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> Outcome<(Bound<'py, PyType>, (Vec<u8>,))> {
        let bytes = run(py, 1, |_| Ok(self.0.to_bytes()))?.map_err(PyErr::from)?;
        Ok((py.get_type::<Self>(), (bytes,)))
    }

    fn save(&self, py: Python, path: PathBuf) -> Outcome<()> {
        Ok(run(py, 1, |_| Ok(self.0.save(&path)))??)
    }

    fn recipe<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.0.media)?)
    }

    fn set_recipe(&mut self, recipe: &Bound<PyAny>) -> PyResult<()> {
        self.0.media = depythonize(recipe)?;
        Ok(())
    }

    fn classifier_summary<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.classifier()?.summary()).map_err(PyErr::from)?)
    }

    fn dictionary_classes(&self) -> Outcome<Vec<String>> {
        Ok(self.dictionary()?.classes()?)
    }

    fn atoms(&self) -> Outcome<usize> {
        Ok(self.dictionary()?.model().settings().atoms)
    }

    fn views(&self) -> Vec<Shape<'_>> {
        fn shape<'a>((name, columns): (&'a str, &'a Columns)) -> Shape<'a> {
            (name, columns.count, columns.names.as_deref())
        }
        match &self.0.model {
            Kind::Classifier(model) => vec![shape((SavedModel::FEATURES, model.columns()))],
            Kind::Dictionary(model) => model.views().map(shape).collect(),
        }
    }
}

impl Model {
    pub(crate) fn classifier(&self) -> Result<&Classifier> {
        match &self.0.model {
            Kind::Classifier(classifier) => Ok(classifier),
            Kind::Dictionary(_) => Err(belongs_to("TreeDictionaryClassifier")),
        }
    }

    pub(crate) fn dictionary(&self) -> Result<&Dictionary> {
        match &self.0.model {
            Kind::Dictionary(dictionary) => Ok(dictionary),
            Kind::Classifier(_) => Err(belongs_to("MilClassifier")),
        }
    }

    pub(crate) fn dictionary_mut(&mut self) -> Result<&mut Dictionary> {
        match &mut self.0.model {
            Kind::Dictionary(dictionary) => Ok(dictionary),
            Kind::Classifier(_) => Err(belongs_to("MilClassifier")),
        }
    }
}

fn belongs_to(estimator: &str) -> Error {
    Error::Data(format!("this model is for {estimator}"))
}
