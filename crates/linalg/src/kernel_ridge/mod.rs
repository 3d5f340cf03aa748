//! Kernel ridge regression: `minimise Σ wᵢ (f(xᵢ) + b − yᵢ)² + penalty · ‖f‖²`.
//!
//! The solution is `f = Σ αᵢ k(·, xᵢ)` with `α = P y` for a matrix `P` that does not depend on
//! `y`. Leaving row `i` out changes its residual to `αᵢ / Pᵢᵢ`, so one factorisation serves every
//! target and every held-out row.
//!
//! A few thousand rows are solved exactly, by [`dual`]. More are solved on a factor of the kernel
//! matrix, by [`primal`], in time linear in the rows. Where the factor is a Nyström approximation,
//! [`refinement`] then restores what it left out.

mod dual;
mod kernel;
mod primal;
mod refinement;

use tutelage_core::{Dense, Error, Monitor, Remedy, Result, ensure_count, ensure_positive};

use self::dual::Dual;
use self::kernel::Form;
pub use self::kernel::{Approximation, RidgeKernel};
use self::primal::Primal;
use crate::{Cholesky, Expansion, Real};

/// A factorised regression problem, which fits any number of targets.
///
/// ```
/// use tutelage_core::{Dense, Features, Monitor};
/// use tutelage_linalg::{GramSettings, Kernel, RidgeKernel, RidgeSolver};
///
/// let rows = Features::dense(4, 1, vec![0.0, 1.0, 2.0, 3.0])?;
/// let (settings, monitor) = (GramSettings::default(), Monitor::default());
/// let kernel = RidgeKernel::new(Kernel::Linear, &rows, None, &settings, &monitor)?;
/// let ridge = RidgeSolver::new(&kernel, vec![1.0; 4], 1e-6, &monitor)?;
///
/// // The first three rows lie on a line, which puts the last at 7.
/// let held_out = ridge.leave_one_out(Dense::new(1, 4, vec![1.0_f64, 3.0, 5.0, 0.0])?)?;
/// assert!((held_out.row(0)[3] - 7.0).abs() < 1e-3);
/// # Ok::<(), tutelage_core::Error>(())
/// ```
#[derive(Debug)]
pub struct RidgeSolver<'a> {
    size: usize,
    system: System<'a>,
    monitor: Monitor,
}

#[derive(Debug)]
enum System<'a> {
    Dual(Dual<'a>),
    Primal(Primal<'a>),
}

/// Fitted functions.
#[derive(Clone, Debug, PartialEq)]
pub struct RidgeSolution {
    /// A function for each row of the targets.
    pub functions: Expansion,
    /// For each function, the dual's least value `−½ α'y`.
    pub objectives: Vec<f64>,
}

impl<'a> RidgeSolver<'a> {
    /// Factorises the problem, with a weight above 0 for each of the kernel's rows.
    pub fn new(
        kernel: &'a RidgeKernel<'a>,
        weights: Vec<f64>,
        penalty: f64,
        monitor: &Monitor,
    ) -> Result<Self> {
        ensure_count("weights of the rows", weights.len(), kernel.size())?;
        ensure_positive("the ridge penalty", penalty)?;
        weights.iter().try_for_each(|&weight| ensure_positive("a row's weight", weight))?;
        monitor.check()?;
        let system = match &kernel.0 {
            Form::Factored(factor) => {
                System::Primal(Primal::new(factor, weights, penalty, monitor)?)
            }
            Form::Whole(gram) => System::Dual(Dual::new(gram, &weights, penalty)?),
        };
        Ok(Self { size: kernel.size(), system, monitor: monitor.silent() })
    }

    /// Fits a function to each row of `targets`, which has a column for each training row.
    pub fn fit<T: Real>(&self, targets: &Dense<T>) -> Result<RidgeSolution> {
        self.ensure_ready(targets)?;
        match &self.system {
            System::Dual(dual) => dual.fit(&targets.map(T::into)),
            System::Primal(primal) => primal.fit(targets, &self.monitor),
        }
    }

    /// Replaces each of the `targets` by its row's value under the function fitted to all other
    /// rows. Where the kernel is approximated, that is the function on the landmarks alone.
    pub fn leave_one_out<T: Real>(&self, targets: Dense<T>) -> Result<Dense<'static, T>> {
        self.ensure_ready(&targets)?;
        match &self.system {
            System::Dual(dual) => Ok(dual.leave_one_out(&targets.map(T::into)).map(T::from_f64)),
            System::Primal(primal) => primal.leave_one_out(targets.into_owned(), &self.monitor),
        }
    }

    fn ensure_ready<T: Real>(&self, targets: &Dense<T>) -> Result<()> {
        ensure_count("targets of a function", targets.columns(), self.size)?;
        self.monitor.check()
    }
}

fn factorise(matrix: Dense<f64>) -> Result<Cholesky> {
    Cholesky::new(matrix).ok_or_else(|| Error::Unworkable {
        cause: "the kernel is singular at so high a cost".into(),
        remedies: &[Remedy::Lower("c")],
    })
}

/// A row's value when it is left out, given its residual and the share of a change in its target
/// that the residual keeps. A row on its own has no others to be predicted from.
#[inline]
fn held_out(target: f64, residual: f64, share: f64) -> f64 {
    if share > 0.0 { target - residual / share } else { 0.0 }
}
