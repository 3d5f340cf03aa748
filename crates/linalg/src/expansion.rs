//! Fitted functions of a row.

use faer::Accum;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tutelage_core::{Dense, Error, Features, Monitor, Result, ensure_count};

use crate::rows::row_cost;
use crate::{Basis, Kernel, axpy, grain, multiply, row_dot, view, view_mut};

/// Several functions `f(x) = Σⱼ weightⱼ k(x, zⱼ) + bias` over the same points.
///
/// With a linear kernel it holds no points, only one weight vector a function.
/// [`Gram::expansion`](crate::Gram::expansion) makes one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Expansion {
    basis: Option<Basis<'static>>,
    weights: Dense<'static, f64>,
    biases: Vec<f64>,
}

#[derive(Deserialize)]
struct Unchecked {
    basis: Option<Basis<'static>>,
    weights: Dense<'static, f64>,
    biases: Vec<f64>,
}

impl TryFrom<Unchecked> for Expansion {
    type Error = Error;

    fn try_from(parts: Unchecked) -> Result<Self> {
        Self::new(parts.basis, parts.weights, parts.biases)
    }
}

/// What the weights of an [`Expansion`] multiply.
#[derive(Clone, Debug, PartialEq)]
pub enum Support<'a> {
    /// A row's own columns, as with a linear kernel.
    Columns,
    /// The kernel between a row and each of these points.
    Points(Kernel, &'a Features<'a>),
    /// Some values of a precomputed kernel's row.
    Precomputed {
        /// The width of such a row.
        columns: usize,
        /// The columns that are read.
        positions: Vec<usize>,
    },
}

impl Expansion {
    pub(crate) fn new(
        basis: Option<Basis<'static>>,
        weights: Dense<'static, f64>,
        biases: Vec<f64>,
    ) -> Result<Self> {
        // Whatever else a basis knows is derived anew, so that a saved copy gives the same bits.
        Self::from_parts(support_of(basis.as_ref()), weights, biases)
    }

    /// Functions with a row of `weights` and a bias each. Refuses parts that do not go together.
    pub fn from_parts(
        support: Support,
        weights: Dense<'static, f64>,
        biases: Vec<f64>,
    ) -> Result<Self> {
        let basis = match support {
            Support::Columns => None,
            Support::Points(kernel, points) => {
                Some(Basis::new(kernel, points.view().into_owned())?)
            }
            Support::Precomputed { columns, positions } => {
                Some(Basis::precomputed(columns, positions)?)
            }
        };
        ensure_count("biases", biases.len(), weights.rows())?;
        if let Some(basis) = &basis {
            ensure_count("weights of a function", weights.columns(), basis.len())?;
        }
        if !weights.values().iter().chain(&biases).all(|value| value.is_finite()) {
            return Err(Error::Data("a fitted weight is not finite; scale the features".into()));
        }
        Ok(Self { basis, weights, biases })
    }

    /// What the weights multiply.
    pub fn support(&self) -> Support<'_> {
        support_of(self.basis.as_ref())
    }

    /// The kernel.
    pub fn kernel(&self) -> Kernel {
        self.basis.as_ref().map_or(Kernel::Linear, Basis::kernel)
    }

    /// The width of the rows that the functions take.
    pub fn columns(&self) -> usize {
        self.basis.as_ref().map_or(self.weights.columns(), Basis::columns)
    }

    /// The number of points kept: support vectors or landmarks, and none for a linear kernel.
    pub fn points(&self) -> usize {
        self.basis.as_ref().map_or(0, Basis::len)
    }

    /// A row for each function: its weight for each point or, with a linear kernel, each column.
    pub fn weights(&self) -> &Dense<'static, f64> {
        &self.weights
    }

    /// Each function's constant term.
    pub fn biases(&self) -> &[f64] {
        &self.biases
    }

    /// The functions `factor · f + offset`.
    pub fn mapped(mut self, factor: f64, offset: f64) -> Self {
        self.weights.values_mut().iter_mut().for_each(|weight| *weight *= factor);
        self.biases.iter_mut().for_each(|bias| *bias = factor * *bias + offset);
        self
    }

    /// The sums of these functions and as many others, which have the same kernel.
    pub fn plus(&self, other: &Self) -> Result<Self> {
        ensure_count("functions to add", other.biases.len(), self.biases.len())?;
        ensure_count("columns of the functions to add", other.columns(), self.columns())?;
        if other.kernel() != self.kernel() {
            return Err(Error::Data("functions of different kernels cannot be added".into()));
        }
        let (mut weights, mut biases) = (self.weights.clone(), self.biases.clone());
        axpy(&mut biases, 1.0, &other.biases);
        let Some((own, others)) = self.basis.as_ref().zip(other.basis.as_ref()) else {
            axpy(weights.values_mut(), 1.0, other.weights.values());
            return Self::new(None, weights, biases);
        };
        let joined =
            (0..biases.len()).flat_map(|f| [weights.row(f), other.weights.row(f)].concat());
        let weights = Dense::new(biases.len(), own.len() + others.len(), Vec::from_iter(joined))?;
        Self::new(Some(own.joined(others)?), weights, biases)
    }

    /// Each function's value, in a column, on each of `rows`.
    pub fn evaluate(&self, rows: &Features, monitor: &Monitor) -> Result<Dense<'static, f64>> {
        self.finished(self.sums(&self.weights, rows, monitor)?)
    }

    /// Evaluates several expansions. Neighbours over the same points share the kernel values.
    pub fn evaluate_each(
        all: &[&Self],
        rows: &Features,
        monitor: &Monitor,
    ) -> Result<Vec<Dense<'static, f64>>> {
        let mut values = Vec::new();
        for alike in all.chunk_by(|a, b| a.columns() == b.columns() && a.basis == b.basis) {
            let weights: Vec<_> =
                alike.iter().flat_map(|one| one.weights.values()).copied().collect();
            let functions = alike.iter().map(|one| one.biases.len()).sum();
            let weights = Dense::new(functions, alike[0].weights.columns(), weights)?;
            let (sums, mut first) = (alike[0].sums(&weights, rows, monitor)?, 0);
            for one in alike {
                let own =
                    Dense::from_fn(sums.rows(), one.biases.len(), |i, f| sums.row(i)[first + f]);
                first += own.columns();
                values.push(one.finished(own)?);
            }
        }
        Ok(values)
    }

    fn sums(
        &self,
        weights: &Dense<f64>,
        rows: &Features,
        monitor: &Monitor,
    ) -> Result<Dense<'static, f64>> {
        ensure_count("columns of the features", rows.columns(), self.columns())?;
        rows.ensure_finite("features")?;
        self.kernel().ensure_defined("features", rows)?;
        match &self.basis {
            Some(basis) => basis.combine(rows, weights, monitor),
            None => Ok(project(rows, weights)),
        }
    }

    fn finished(&self, mut sums: Dense<'static, f64>) -> Result<Dense<'static, f64>> {
        for row in 0..sums.rows() {
            axpy(sums.row_mut(row), 1.0, &self.biases);
        }
        match sums.values().iter().position(|value| !value.is_finite()) {
            None => Ok(sums),
            Some(at) => Err(Error::Data(format!(
                "features: row {} is too large to score",
                at / sums.columns() + 1
            ))),
        }
    }
}

fn support_of<'a>(basis: Option<&'a Basis>) -> Support<'a> {
    match basis {
        None => Support::Columns,
        Some(basis) if basis.kernel() == Kernel::Precomputed => {
            Support::Precomputed { columns: basis.columns(), positions: basis.positions().into() }
        }
        Some(basis) => Support::Points(basis.kernel(), basis.points()),
    }
}

/// `rows · directions'`.
pub fn project(rows: &Features, directions: &Dense<f64>) -> Dense<'static, f64> {
    let mut out = Dense::zeros(rows.rows(), directions.rows());
    if let Features::F64(rows) = rows {
        multiply(view_mut(&mut out), Accum::Replace, view(rows), view(directions).transpose(), 1.0);
        return out;
    }
    let lines = out.values_mut().par_chunks_mut(directions.rows().max(1)).enumerate();
    lines.with_min_len(grain(row_cost(rows) * directions.rows())).for_each(|(row, out)| {
        for (direction, value) in out.iter_mut().enumerate() {
            *value = row_dot(rows.row(row), directions.row(direction));
        }
    });
    out
}
