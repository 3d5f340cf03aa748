//! Listing media files and extracting their features.

use std::collections::BTreeMap;
use std::path::PathBuf;

use numpy::PyArray2;
use pyo3::prelude::*;
use pythonize::{depythonize, pythonize};
use tutelage_core::{Dense, Error, Monitor, Result};
use tutelage_pipeline::media::{
    Collection, Extractor, Item, MediaOptions, Recipe, Samples, View, Views,
};

use crate::failure::Outcome;
use crate::job::run;
use crate::matrix::to_array;

type Vectors<'py> = Bound<'py, PyArray2<f32>>;

/// An [`Item`], as a dictionary.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct File {
    path: PathBuf,
    name: String,
    label: Option<String>,
    lineage: Vec<String>,
    caption: String,
    group: Option<String>,
}

/// [`MediaOptions`], and the recipe of the model that the features are for.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Request<'py> {
    encoder: Option<PathBuf>,
    sound_encoder: Option<PathBuf>,
    text_encoder: Option<PathBuf>,
    frames: Option<i64>,
    segment: Option<f64>,
    cache: Option<PathBuf>,
    recipe: Bound<'py, PyAny>,
}

impl Request<'_> {
    fn extractor(self) -> Outcome<Extractor> {
        let recipe: Option<Recipe> = depythonize(&self.recipe).map_err(PyErr::from)?;
        let name = |path: Option<PathBuf>| path.map(|path| path.to_string_lossy().into_owned());
        let options = MediaOptions {
            encoder: name(self.encoder),
            sound_encoder: name(self.sound_encoder),
            text_encoder: name(self.text_encoder),
            frames: self.frames.map(|frames| frames.try_into().unwrap_or(0)),
            segment: self.segment,
            cache: self.cache,
        };
        Ok(options.extractor(recipe.as_ref())?)
    }
}

fn view(name: &str) -> Result<View> {
    View::from_name(name).ok_or_else(|| Error::setting("view", "picture, sound or text", name))
}

/// The files of a folder or table, or the given ones, and the warnings about them.
#[pyfunction]
pub(crate) fn list_media(py: Python, media: &Bound<PyAny>) -> Outcome<(Vec<File>, Vec<String>)> {
    let Collection { items, warnings } = match media.extract::<PathBuf>() {
        Ok(path) => py.detach(|| Collection::open(&path)).map_err(Error::from)?,
        Err(_) => Collection::with_captions(
            media.extract::<Vec<PathBuf>>()?.into_iter().map(Item::new).collect(),
        ),
    };
    let file = |Item { path, name, label, lineage, caption, group }| File {
        path,
        name,
        label,
        lineage,
        caption,
        group,
    };
    Ok((items.into_iter().map(file).collect(), warnings))
}

/// The features of some files. Rows and skipped files are given by their files' places.
#[derive(IntoPyObject)]
pub(crate) struct Batch<'py> {
    rows: Vec<usize>,
    spans: Vec<(f64, f64)>,
    views: BTreeMap<&'static str, Vectors<'py>>,
    skipped: Vec<(usize, String)>,
    warnings: Vec<String>,
    recipe: Bound<'py, PyAny>,
}

#[pyfunction]
pub(crate) fn extract<'py>(
    py: Python<'py>,
    files: Vec<File>,
    views: Vec<String>,
    request: Request<'py>,
    threads: usize,
) -> Outcome<Batch<'py>> {
    let item = |File { path, name, label, lineage, caption, group }| Item {
        path,
        name,
        label,
        lineage,
        caption,
        group,
    };
    let files = Collection { items: files.into_iter().map(item).collect(), warnings: Vec::new() };
    let views = Views::These(views.iter().map(|name| view(name)).collect::<Result<_>>()?);
    let extractor = request.extractor()?;
    let samples = run(py, threads, |monitor| Samples::extract(files, &extractor, &views, monitor))?;
    let (recipe, found) = (samples.recipe(), samples.extraction);
    let array = |(view, rows): (View, _)| Ok((view.name(), to_array(py, rows)?));
    Ok(Batch {
        rows: found.rows.iter().map(|row| row.item).collect(),
        spans: found
            .rows
            .iter()
            .filter_map(|row| row.span)
            .map(|span| (span.start, span.end))
            .collect(),
        views: found.views.into_iter().map(array).collect::<PyResult<_>>()?,
        skipped: found.skipped.into_iter().map(|file| (file.item, file.reason)).collect(),
        warnings: found.warnings,
        recipe: pythonize(py, &recipe).map_err(PyErr::from)?,
    })
}

/// The recipe that holds one view's encoder to its present weights.
#[pyfunction]
pub(crate) fn pin<'py>(
    py: Python<'py>,
    name: &str,
    request: Request<'py>,
) -> Outcome<Bound<'py, PyAny>> {
    let (view, extractor) = (view(name)?, request.extractor()?);
    let mut settings = extractor.settings().clone();
    *settings.encoder_mut(view) = run(py, 1, |monitor| Ok(extractor.pinned(view, monitor)?))?;
    Ok(pythonize(py, &Recipe::new(&settings)).map_err(PyErr::from)?)
}

/// Sentence embeddings or, with `space`, class names in that view's space.
#[pyfunction]
pub(crate) fn embed_texts<'py>(
    py: Python<'py>,
    texts: Vec<String>,
    space: Option<&str>,
    request: Request<'py>,
    threads: usize,
) -> Outcome<Option<Vectors<'py>>> {
    let (space, extractor) = (space.map(view).transpose()?, request.extractor()?);
    let embed = |monitor: &Monitor| -> Result<Option<Dense<'static, f32>>> {
        Ok(match space {
            Some(view) => extractor.names(&texts, view, monitor)?,
            None => extractor.texts(&texts, monitor)?,
        })
    };
    Ok(run(py, threads, embed)?.map(|rows| to_array(py, rows)).transpose()?)
}
