//! The parts that both kinds of model have. Later formats write those that they keep.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use tutelage_core::{self as core, Dense, Error, Result};
use tutelage_linalg as linalg;

/// A dense matrix, row by row.
#[derive(Serialize, Deserialize)]
pub(crate) struct Matrix<'a, T: Copy> {
    rows: usize,
    columns: usize,
    values: Cow<'a, [T]>,
}

/// A matrix in compressed sparse rows.
#[derive(Serialize, Deserialize)]
pub(crate) struct Sparse<'a> {
    columns: usize,
    offsets: Cow<'a, [usize]>,
    indices: Cow<'a, [u32]>,
    values: Cow<'a, [f64]>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Features<'a> {
    F32(Matrix<'a, f32>),
    F64(Matrix<'a, f64>),
    Sparse(Sparse<'a>),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Columns {
    count: usize,
    names: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Kernel {
    Linear,
    Rbf { gamma: f64 },
    Poly { gamma: f64, degree: u32, coef0: f64 },
    Chi2 { gamma: f64 },
    Precomputed,
}

impl<'a, T: Copy> From<&'a Dense<'_, T>> for Matrix<'a, T> {
    fn from(matrix: &'a Dense<T>) -> Self {
        Self { rows: matrix.rows(), columns: matrix.columns(), values: matrix.values().into() }
    }
}

impl<T: Copy> From<Dense<'static, T>> for Matrix<'_, T> {
    fn from(matrix: Dense<'static, T>) -> Self {
        Self { rows: matrix.rows(), columns: matrix.columns(), values: matrix.into_values().into() }
    }
}

impl<T: Copy> TryFrom<Matrix<'_, T>> for Dense<'static, T> {
    type Error = Error;

    fn try_from(Matrix { rows, columns, values }: Matrix<T>) -> Result<Self> {
        Self::new(rows, columns, values.into_owned())
    }
}

impl<'a> From<&'a core::Sparse> for Sparse<'a> {
    fn from(matrix: &'a core::Sparse) -> Self {
        let (offsets, indices) = matrix.structure();
        Self {
            columns: matrix.columns(),
            offsets: offsets.into(),
            indices: indices.into(),
            values: matrix.values().into(),
        }
    }
}

impl TryFrom<Sparse<'_>> for core::Sparse {
    type Error = Error;

    fn try_from(Sparse { columns, offsets, indices, values }: Sparse) -> Result<Self> {
        Self::new(columns, offsets.into(), indices.into(), values.into())
    }
}

impl<'a> From<&'a core::Features<'_>> for Features<'a> {
    fn from(features: &'a core::Features) -> Self {
        match features {
            core::Features::F32(matrix) => Self::F32(matrix.into()),
            core::Features::F64(matrix) => Self::F64(matrix.into()),
            core::Features::Sparse(matrix) => Self::Sparse(matrix.as_ref().into()),
        }
    }
}

impl TryFrom<Features<'_>> for core::Features<'static> {
    type Error = Error;

    fn try_from(features: Features) -> Result<Self> {
        match features {
            Features::F32(matrix) => matrix.try_into().map(Self::F32),
            Features::F64(matrix) => matrix.try_into().map(Self::F64),
            Features::Sparse(matrix) => core::Sparse::try_from(matrix).map(Self::from),
        }
    }
}

impl From<&crate::Columns> for Columns {
    fn from(columns: &crate::Columns) -> Self {
        Self { count: columns.count, names: columns.names.clone() }
    }
}

impl From<Columns> for crate::Columns {
    fn from(Columns { count, names }: Columns) -> Self {
        Self { count, names }
    }
}

impl From<linalg::Kernel> for Kernel {
    fn from(kernel: linalg::Kernel) -> Self {
        match kernel {
            linalg::Kernel::Linear => Self::Linear,
            linalg::Kernel::Rbf { gamma } => Self::Rbf { gamma },
            linalg::Kernel::Poly { gamma, degree, coef0 } => Self::Poly { gamma, degree, coef0 },
            linalg::Kernel::Chi2 { gamma } => Self::Chi2 { gamma },
            linalg::Kernel::Precomputed => Self::Precomputed,
        }
    }
}

impl From<Kernel> for linalg::Kernel {
    fn from(kernel: Kernel) -> Self {
        match kernel {
            Kernel::Linear => Self::Linear,
            Kernel::Rbf { gamma } => Self::Rbf { gamma },
            Kernel::Poly { gamma, degree, coef0 } => Self::Poly { gamma, degree, coef0 },
            Kernel::Chi2 { gamma } => Self::Chi2 { gamma },
            Kernel::Precomputed => Self::Precomputed,
        }
    }
}
