//! The synthetic data of `tutelage example`.

use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};
use tutelage_pipeline::example::{Venues, WebSearch};

use crate::matrix::to_array;

#[pyfunction]
pub(crate) fn web_search(
    py: Python<'_>,
    per_event: usize,
    columns: usize,
    seed: u64,
) -> PyResult<Bound<'_, PyDict>> {
    let search = WebSearch::generate(per_event, columns, seed);
    let fields =
        [("queries", search.queries), ("truth", search.truth), ("test_labels", search.test_labels)]
            .into_py_dict(py)?;
    fields.set_item("captions", search.captions)?;
    fields.set_item("features", to_array(py, search.features)?)?;
    fields.set_item("privileged", to_array(py, search.privileged)?)?;
    fields.set_item("target", to_array(py, search.target)?)?;
    fields.set_item("test_features", to_array(py, search.test_features)?)?;
    Ok(fields)
}

/// The views, the labels and the tree's paths.
#[pyfunction]
pub(crate) fn venues(
    py: Python<'_>,
    rows: usize,
    seed: u64,
) -> PyResult<(Bound<'_, PyDict>, Vec<&'static str>, Vec<String>)> {
    let (venues, views) = (Venues::generate(rows, seed), PyDict::new(py));
    for (name, rows) in venues.views {
        views.set_item(name, to_array(py, rows)?)?;
    }
    Ok((views, venues.labels, venues.tree))
}
