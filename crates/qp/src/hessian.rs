//! What the solver needs to know of `H`.

use rayon::prelude::*;
use tutelage_core::{Dense, Error, Features, Monitor, Result, ensure_count};
use tutelage_linalg::{
    FactorRows, Groups, add_rows, grain, row_axpy, row_dot, row_norm_squared, sum_terms,
};

/// A symmetric positive semidefinite matrix, read in parts.
///
/// Lists of variables ascend, and have no repeats.
pub trait Hessian: Send {
    /// The number of variables.
    fn size(&self) -> usize;

    /// Adds `H[:, variables] · steps` to `out`. It may fill a cache.
    fn add_product(&mut self, variables: &[usize], steps: &[f64], out: &mut [f64]);

    /// `H[variables, variables]`.
    fn submatrix(&self, variables: &[usize]) -> Dense<'static, f64>;

    /// The variables so tightly coupled to this one that they are best moved with it.
    fn partners(&self, _variable: usize) -> Vec<usize> {
        Vec::new()
    }

    /// `F`, if `H = F F'` is known. Time and memory then follow the size of `F`.
    fn factor(&self) -> Option<&dyn Factor> {
        None
    }
}

/// A matrix `F` with a row for each variable, where `H = F F'`.
pub trait Factor: Sync {
    /// The number of columns.
    fn rank(&self) -> usize;

    /// About how many values a row stores.
    fn row_cost(&self) -> usize;

    /// `row · vector`.
    fn dot(&self, variable: usize, vector: &[f64]) -> f64;

    /// `vector += scale · row`.
    fn add_row(&self, variable: usize, scale: f64, vector: &mut [f64]);

    /// `vector += scale · row∘row`.
    fn add_squares(&self, variable: usize, scale: f64, vector: &mut [f64]);

    /// `‖row‖²`.
    fn norm_squared(&self, variable: usize) -> f64;
}

impl dyn Factor + '_ {
    /// `F' x`.
    pub(crate) fn image(&self, x: &[f64]) -> Vec<f64> {
        let (variables, values) = non_zeros(x);
        sum_terms(variables.len(), self.rank(), self.row_cost(), |at, sum| {
            self.add_row(variables[at], values[at], sum);
        })
    }

    /// `of_row(variable)` for each of `size` variables, in parallel.
    pub(crate) fn map_rows(&self, size: usize, of_row: impl Fn(usize) -> f64 + Sync) -> Vec<f64> {
        (0..size).into_par_iter().with_min_len(grain(self.row_cost())).map(&of_row).collect()
    }
}

/// The positions and the values of the entries that are not zero.
pub(crate) fn non_zeros(x: &[f64]) -> (Vec<usize>, Vec<f64>) {
    x.iter().copied().enumerate().filter(|entry| entry.1 != 0.0).unzip()
}

/// Adds `H · change` to `gradient` in parts, between which the solve can be cancelled. Returns
/// the number of variables that changed.
pub(crate) fn add_change(
    hessian: &mut dyn Hessian,
    change: &[f64],
    gradient: &mut [f64],
    monitor: &Monitor,
) -> Result<usize> {
    let (variables, steps) = non_zeros(change);
    let part = if hessian.factor().is_some() { usize::MAX } else { 2048 };
    for (variables, steps) in variables.chunks(part).zip(steps.chunks(part)) {
        monitor.check()?;
        hessian.add_product(variables, steps, gradient);
    }
    Ok(variables.len())
}

/// A Hessian that is stored whole.
#[derive(Clone, Debug)]
pub struct DenseHessian<'a>(pub(crate) Dense<'a, f64>);

impl<'a> DenseHessian<'a> {
    /// Refuses a matrix that is not square, finite and symmetric, or has a negative diagonal entry.
    ///
    /// Definiteness is not tested further: for an indefinite matrix, a point that meets the
    /// optimality conditions need not be the minimum.
    pub fn new(matrix: Dense<'a, f64>) -> Result<Self> {
        ensure_count("columns of the Hessian", matrix.columns(), matrix.rows())?;
        Features::from(matrix.slice(0..matrix.rows())).ensure_finite("the Hessian")?;
        for i in 0..matrix.rows() {
            let row = matrix.row(i);
            let differs = |&j: &usize| {
                let scale = (row[i] * matrix.row(j)[j]).sqrt().max(row[j].abs());
                (row[j] - matrix.row(j)[i]).abs() > 1e-10 * scale
            };
            let fault = match (0..i).find(differs) {
                _ if row[i] < 0.0 => format!("negative at row {0}, column {0}", i + 1),
                Some(j) => format!("not symmetric at row {}, column {}", i + 1, j + 1),
                None => continue,
            };
            return Err(Error::Data(format!("the Hessian is {fault}")));
        }
        Ok(Self(matrix))
    }
}

impl Hessian for DenseHessian<'_> {
    fn size(&self) -> usize {
        self.0.rows()
    }

    fn add_product(&mut self, variables: &[usize], steps: &[f64], out: &mut [f64]) {
        add_rows(out, &self.0, variables, steps);
    }

    fn submatrix(&self, variables: &[usize]) -> Dense<'static, f64> {
        let size = variables.len();
        Dense::from_fn(size, size, |i, j| self.0.row(variables[i])[variables[j]])
    }
}

/// The Hessian `F F'`, for a dense or sparse `F` with a row for each variable.
#[derive(Debug)]
pub struct FactoredHessian<'a>(FactorRows<'a>);

impl<'a> FactoredHessian<'a> {
    /// Refuses a factor that is not finite.
    pub fn new(factor: Features<'a>) -> Result<Self> {
        factor.ensure_finite("the Hessian's factor")?;
        let rows = Groups::singles(0..factor.rows());
        FactorRows::new(factor, &rows).map(Self)
    }
}

impl Hessian for FactoredHessian<'_> {
    fn size(&self) -> usize {
        self.0.count()
    }

    fn add_product(&mut self, variables: &[usize], steps: &[f64], out: &mut [f64]) {
        self.0.add_product(variables, steps, out);
    }

    fn submatrix(&self, variables: &[usize]) -> Dense<'static, f64> {
        self.0.submatrix(variables)
    }

    fn factor(&self) -> Option<&dyn Factor> {
        Some(self)
    }
}

impl Factor for FactoredHessian<'_> {
    fn rank(&self) -> usize {
        self.0.rank()
    }

    fn row_cost(&self) -> usize {
        self.0.row_cost()
    }

    fn dot(&self, variable: usize, vector: &[f64]) -> f64 {
        row_dot(self.0.row(variable), vector)
    }

    fn add_row(&self, variable: usize, scale: f64, vector: &mut [f64]) {
        row_axpy(vector, scale, self.0.row(variable));
    }

    fn add_squares(&self, variable: usize, scale: f64, vector: &mut [f64]) {
        self.0.row(variable).for_each(|column, value| vector[column] += scale * value * value);
    }

    fn norm_squared(&self, variable: usize) -> f64 {
        row_norm_squared(self.0.row(variable))
    }
}
