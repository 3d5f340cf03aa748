//! Kernel ridge regression: `minimise Σ wᵢ (f(xᵢ) + b − yᵢ)² + penalty · ‖f‖²`.
//!
//! The solution is `f = Σ αᵢ k(·, xᵢ)` with `α = P y` for a matrix `P` that does not depend on
//! `y`. Leaving row `i` out changes its residual to `αᵢ / Pᵢᵢ`, so one factorisation serves every
//! target and every held-out row.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::OnceLock;

use tutelage_core::{
    Dense, Error, Features, Memory, Monitor, Remedy, Result, block_ranges, ensure_count,
    ensure_positive,
};

use crate::gram::weighted_sum;
use crate::low_rank::LowRank;
use crate::{
    Cholesky, Expansion, Gram, GramSettings, Groups, Kernel, Samples, add_lower, axpy, dot,
    project, row_axpy, view, view_mut,
};

/// Rows up to which the whole kernel matrix is factorised, in cubic time.
const MOST_ROWS: usize = 4096;
/// Columns up to which a linear kernel is solved exactly, however many the rows.
const MOST_COLUMNS: usize = 1024;
/// The rank that stands in for a larger kernel matrix.
const RANK: usize = 768;
/// Rows of a factor that are handled together.
const BAND: usize = 512;

/// A factorised regression problem, which fits any number of targets.
///
/// ```
/// use tutelage_core::{Remedy, Dense, Features, Monitor};
/// use tutelage_linalg::{GramSettings, Kernel, Ridge};
///
/// let rows = Features::dense(4, 1, vec![0.0, 1.0, 2.0, 3.0])?;
/// let (settings, monitor) = (GramSettings::default(), Monitor::default());
/// let gram = Ridge::gram(Kernel::Linear, &rows, None, &settings, &monitor)?;
/// let ridge = Ridge::new(&gram, vec![1.0; 4], 1e-6, &monitor)?;
///
/// // The first three rows lie on a line, which puts the last at 7.
/// let held_out = ridge.leave_one_out(&Dense::new(1, 4, vec![1.0, 3.0, 5.0, 0.0])?)?;
/// assert!((held_out.row(0)[3] - 7.0).abs() < 1e-3);
/// # Ok::<(), tutelage_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Ridge<'a> {
    gram: &'a Gram<'a>,
    weights: Vec<f64>,
    penalty: f64,
    cholesky: Cholesky,
    system: System<'a>,
    diagonal: OnceLock<Vec<f64>>,
    monitor: Monitor,
}

#[derive(Debug)]
enum System<'a> {
    /// `A = K + penalty / W` is factorised, and `of_ones` is `A⁻¹ 1`.
    Rows { of_ones: Vec<f64> },
    /// `Z' W Z + penalty` is factorised, where `Z` is the kernel's factor less its weighted mean.
    Columns { factor: Features<'a>, mean: Vec<f64> },
}

impl<'a> Ridge<'a> {
    /// Whether [`gram`](Self::gram) holds a kernel of this size without approximating it unasked.
    pub fn is_exact(kernel: Kernel, rows: usize, columns: usize, memory: Memory) -> bool {
        let fits = |size: usize, most| size <= most && system_bytes(size) <= memory.0 / 2;
        fits(rows, MOST_ROWS) || (kernel == Kernel::Linear && fits(columns, MOST_COLUMNS))
    }

    /// A kernel matrix that, with one regression on it, stays inside `settings.memory`.
    ///
    /// Where the rows are too many it is a low-rank factor, as [`Gram::kept`] tells.
    pub fn gram<'r>(
        kernel: Kernel,
        rows: &'r Features,
        chosen: Option<&[usize]>,
        settings: &GramSettings,
        monitor: &Monitor,
    ) -> Result<Gram<'r>> {
        let (size, memory) = (chosen.map_or(rows.rows(), <[_]>::len), settings.memory);
        let mut settings = GramSettings { is_reused: true, ..settings.clone() };
        if Self::is_exact(kernel, size, rows.columns(), memory) {
            return Gram::new(kernel, rows, chosen, &settings, monitor);
        }
        let bytes = |rank| LowRank::bytes(size, rank).saturating_add(system_bytes(rank));
        let rank = match settings.rank {
            Some(rank) => rank.get().min(size - 1),
            None => (2..size.min(RANK + 1)).rfind(|&rank| bytes(rank) <= memory.0).unwrap_or(1),
        };
        memory.ensure_fits(
            "kernel ridge regression",
            bytes(rank),
            &[Remedy::Raise("memory"), Remedy::Lower("rank")],
        )?;
        settings.rank = NonZeroUsize::new(rank);
        // The same function, in a form that a `Gram` approximates.
        let linear = Kernel::Poly { gamma: 1.0, degree: 1, coef0: 0.0 };
        let kernel = if kernel == Kernel::Linear { linear } else { kernel };
        Gram::new(kernel, rows, chosen, &settings, monitor)
    }

    /// Factorises the problem on a kernel from [`gram`](Self::gram), with a weight above 0 a row.
    pub fn new(
        gram: &'a Gram<'a>,
        weights: Vec<f64>,
        penalty: f64,
        monitor: &Monitor,
    ) -> Result<Self> {
        ensure_count("weights of the rows", weights.len(), gram.size())?;
        ensure_positive("the ridge penalty", penalty)?;
        weights.iter().try_for_each(|&weight| ensure_positive("a row's weight", weight))?;
        monitor.check()?;
        let singular = || Error::Unworkable {
            cause: "the kernel is singular at so high a cost".into(),
            remedies: &[Remedy::Lower("c")],
        };
        let (cholesky, system) = match gram.factor().filter(|f| f.columns() < f.rows()) {
            Some(factor) => {
                let total: f64 = weights.iter().sum();
                let mean: Vec<_> =
                    weighted_sum(&factor, &weights).iter().map(|s| s / total).collect();
                let rank = mean.len();
                let mut matrix = Dense::from_fn(rank, rank, |i, j| penalty * f64::from(i == j));
                for rows in block_ranges(factor.rows(), BAND) {
                    monitor.check()?;
                    let band = centred(&factor, rows, &mean, &weights);
                    let upper = view_mut(&mut matrix).transpose_mut();
                    add_lower(upper, view(&band).transpose(), view(&band), 1.0);
                }
                (Cholesky::new(matrix).ok_or_else(singular)?, System::Columns { factor, mean })
            }
            None => {
                let mut matrix = whole_matrix(gram)?;
                weights.iter().enumerate().for_each(|(i, w)| matrix.row_mut(i)[i] += penalty / w);
                let cholesky = Cholesky::new(matrix).ok_or_else(singular)?;
                let mut of_ones = vec![1.0; gram.size()];
                cholesky.solve(&mut of_ones);
                (cholesky, System::Rows { of_ones })
            }
        };
        let (diagonal, monitor) = (OnceLock::new(), monitor.silent());
        Ok(Self { gram, weights, penalty, cholesky, system, diagonal, monitor })
    }

    /// Fits a function to each row of `targets`, which has a column for each training row.
    pub fn fit(&self, targets: &Dense<f64>) -> Result<RidgeFit> {
        ensure_count("targets of a function", targets.columns(), self.gram.size())?;
        self.monitor.check()?;
        let mut coefficients = targets.clone().into_owned();
        let functions = 0..targets.rows();
        let biases = match &self.system {
            System::Rows { of_ones } => {
                let total: f64 = of_ones.iter().sum();
                let biases: Vec<_> =
                    functions.map(|f| dot(of_ones, targets.row(f)) / total).collect();
                for (f, bias) in biases.iter().enumerate() {
                    coefficients.row_mut(f).iter_mut().for_each(|target| *target -= bias);
                }
                self.cholesky.solve_rows(view_mut(&mut coefficients));
                biases
            }
            System::Columns { factor, mean } => functions
                .map(|f| self.solve_on_factor(factor, mean, coefficients.row_mut(f)))
                .collect(),
        };
        Ok(RidgeFit { coefficients, biases })
    }

    /// Replaces one function's targets by its coefficients, and returns its bias.
    fn solve_on_factor(&self, factor: &Features, mean: &[f64], targets: &mut [f64]) -> f64 {
        let level = dot(&self.weights, targets) / self.weights.iter().sum::<f64>();
        let pulls: Vec<_> =
            targets.iter().zip(&self.weights).map(|(y, w)| w * (y - level)).collect();
        let mut slopes = weighted_sum(factor, &pulls);
        self.cholesky.solve(&mut slopes);
        let bias = level - dot(&slopes, mean);
        let fitted = project(factor, &Dense::from_fn(1, slopes.len(), |_, j| slopes[j]));
        for ((target, fitted), weight) in targets.iter_mut().zip(fitted.values()).zip(&self.weights)
        {
            *target = weight * (*target - fitted - bias) / self.penalty;
        }
        bias
    }

    /// For each target, each row's value under the function fitted to all other rows.
    pub fn leave_one_out(&self, targets: &Dense<f64>) -> Result<Dense<'static, f64>> {
        let RidgeFit { coefficients, .. } = self.fit(targets)?;
        let diagonal = match self.diagonal.get() {
            Some(diagonal) => diagonal,
            None => {
                self.compute_diagonal().map(|diagonal| self.diagonal.get_or_init(|| diagonal))?
            }
        };
        // A row on its own has no others to be predicted from.
        let held_out = |f, i: usize| match diagonal[i] > 0.0 {
            true => targets.row(f)[i] - coefficients.row(f)[i] / diagonal[i],
            false => 0.0,
        };
        Ok(Dense::from_fn(targets.rows(), targets.columns(), held_out))
    }

    /// `Pᵢᵢ` for each row.
    fn compute_diagonal(&self) -> Result<Vec<f64>> {
        match &self.system {
            System::Rows { of_ones } => {
                let total: f64 = of_ones.iter().sum();
                let entries = self.cholesky.inverse_diagonal().into_iter().zip(of_ones);
                Ok(entries.map(|(entry, of_one)| entry - of_one * of_one / total).collect())
            }
            System::Columns { factor, mean } => {
                let total: f64 = self.weights.iter().sum();
                let mut diagonal = Vec::with_capacity(factor.rows());
                for rows in block_ranges(factor.rows(), BAND) {
                    self.monitor.check()?;
                    let mut band = centred(factor, rows.clone(), mean, &self.weights);
                    self.cholesky.whiten_rows(view_mut(&mut band));
                    diagonal.extend(self.weights[rows].iter().enumerate().map(|(i, weight)| {
                        let leverage = weight / total + dot(band.row(i), band.row(i));
                        weight * (1.0 - leverage) / self.penalty
                    }));
                }
                Ok(diagonal)
            }
        }
    }
}

/// Fitted functions, as [`Gram::expansion`] takes them.
#[derive(Clone, Debug, PartialEq)]
pub struct RidgeFit {
    /// A row for each function, and a column for each training row.
    pub coefficients: Dense<'static, f64>,
    /// Each function's constant term.
    pub biases: Vec<f64>,
}

impl RidgeFit {
    /// The functions, ready to score new rows. `gram` is the kernel that they were fitted on.
    pub fn expansion(&self, gram: &Gram) -> Result<Expansion> {
        gram.expansion(&self.coefficients, self.biases.clone())
    }
}

/// The matrix to factorise, and the rows that pass through it at one time.
fn system_bytes(size: usize) -> usize {
    size.saturating_mul(size + BAND).saturating_mul(size_of::<f64>())
}

fn whole_matrix(gram: &Gram) -> Result<Dense<'static, f64>> {
    if let Some(whole) = gram.whole() {
        return Ok(whole.into_owned());
    }
    let rows: Vec<_> = (0..gram.size()).collect();
    let samples = Samples::new(gram, &Groups::singles(0..gram.size()), Memory::default())?;
    Ok(samples.submatrix(&rows))
}

/// `√wᵢ (zᵢ − mean)` for a run of a factor's rows.
fn centred(
    factor: &Features,
    rows: Range<usize>,
    mean: &[f64],
    weights: &[f64],
) -> Dense<'static, f64> {
    let mut band = Dense::zeros(rows.len(), mean.len());
    for (at, row) in rows.enumerate() {
        let root = weights[row].sqrt();
        row_axpy(band.row_mut(at), root, factor.row(row));
        axpy(band.row_mut(at), -root, mean);
    }
    band
}
