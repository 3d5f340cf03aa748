//! NumPy and SciPy matrices as the libraries' own, and back.

use std::borrow::Cow;
use std::ops::Range;

use numpy::ndarray::{ArrayView2, Axis};
use numpy::{Element, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use tutelage_core::{Dense, Features, Result, RowSource, Sparse};
use tutelage_pipeline::Table;

use crate::failure::Failure;

/// `_inputs.Matrix`.
#[derive(FromPyObject)]
pub(crate) struct Matrix<'py> {
    values: Values<'py>,
    pub names: Option<Vec<String>>,
}

enum Values<'py> {
    F32(PyReadonlyArray2<'py, f32>),
    F64(PyReadonlyArray2<'py, f64>),
    Sparse(Sparse),
}

/// `_inputs.CompressedRows`.
#[derive(FromPyObject)]
struct CompressedRows<'py> {
    columns: usize,
    offsets: PyReadonlyArray1<'py, usize>,
    indices: PyReadonlyArray1<'py, u32>,
    values: PyReadonlyArray1<'py, f64>,
}

impl<'py> FromPyObject<'_, 'py> for Values<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(array) = object.extract() {
            return Ok(Self::F64(array));
        }
        if let Ok(array) = object.extract() {
            return Ok(Self::F32(array));
        }
        let CompressedRows { columns, offsets, indices, values } = object.extract()?;
        let matrix = Sparse::new(columns, to_vec(&offsets), to_vec(&indices), to_vec(&values));
        Ok(Self::Sparse(matrix.map_err(Failure::from)?))
    }
}

/// A [`Matrix`] that can be read without the GIL. An array may have any strides.
pub(crate) enum Rows<'a> {
    F32(ArrayView2<'a, f32>),
    F64(ArrayView2<'a, f64>),
    Sparse(&'a Sparse),
}

impl Matrix<'_> {
    pub(crate) fn rows(&self) -> Rows<'_> {
        match &self.values {
            Values::F32(array) => Rows::F32(array.as_array()),
            Values::F64(array) => Rows::F64(array.as_array()),
            Values::Sparse(matrix) => Rows::Sparse(matrix),
        }
    }

    /// The whole matrix, borrowed if it is stored row by row.
    pub(crate) fn features(&self) -> Result<Features<'_>> {
        Ok(match self.rows() {
            Rows::F32(array) => dense(array)?.into(),
            Rows::F64(array) => dense(array)?.into(),
            Rows::Sparse(matrix) => Features::Sparse(Cow::Borrowed(matrix)),
        })
    }

    pub(crate) fn table(&self) -> Result<Table<'_>> {
        Ok(Table { values: self.features()?, names: self.names.clone() })
    }
}

impl Rows<'_> {
    fn shape(&self) -> (usize, usize) {
        match self {
            Self::F32(array) => array.dim(),
            Self::F64(array) => array.dim(),
            Self::Sparse(matrix) => (matrix.rows(), matrix.columns()),
        }
    }
}

impl RowSource for Rows<'_> {
    fn rows(&self) -> usize {
        self.shape().0
    }

    fn columns(&self) -> usize {
        self.shape().1
    }

    fn block(&self, rows: Range<usize>) -> Result<Features<'_>> {
        Ok(match self {
            Self::F32(array) => dense(array.slice_axis(Axis(0), rows.into()))?.into(),
            Self::F64(array) => dense(array.slice_axis(Axis(0), rows.into()))?.into(),
            Self::Sparse(matrix) => matrix.select(rows).into(),
        })
    }
}

pub(crate) fn dense<T: Copy>(array: ArrayView2<'_, T>) -> Result<Dense<'_, T>> {
    let copy = || array.as_standard_layout().into_owned().into_raw_vec_and_offset().0.into();
    Dense::new(array.nrows(), array.ncols(), array.to_slice().map_or_else(copy, Cow::Borrowed))
}

pub(crate) fn to_vec<T: Element + Copy>(array: &PyReadonlyArray1<T>) -> Vec<T> {
    array.as_array().to_vec()
}

/// Hands `matrix` to NumPy without a copy.
pub(crate) fn to_array<'py, T: Element + Copy>(
    py: Python<'py>,
    matrix: Dense<T>,
) -> PyResult<Bound<'py, PyArray2<T>>> {
    let shape = [matrix.rows(), matrix.columns()];
    PyArray1::from_vec(py, matrix.into_values()).reshape(shape)
}
