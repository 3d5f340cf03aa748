//! The kernel matrix of a training set, in whichever form suits it.

use std::num::NonZeroUsize;

use faer::MatMut;
use tutelage_core::{Dense, Error, Features, Memory, Monitor, Remedy, Result, ensure_count};

use crate::expansion::project;
use crate::low_rank::LowRank;
use crate::pages::Pages;
use crate::rows::{is_mostly_zero, row_cost};
use crate::{
    Basis, Expansion, Kernel, column_means, dot, product, row_axpy, row_norm_squared, sum_terms,
    view,
};

/// Rows up to which the whole matrix costs less than deciding which parts are needed.
const ALWAYS_WHOLE: usize = 2048;
/// The largest self-similarity whose sums and squares are safe from overflow.
const LARGEST_VALUE: f64 = 1e100;

/// How a [`Gram`] may be held.
#[derive(Clone, Debug, Default)]
pub struct GramSettings {
    /// The bound on what it stores.
    pub memory: Memory,
    /// Approximates a non-linear kernel by this many landmarks.
    pub rank: Option<NonZeroUsize>,
    /// Chooses the landmarks.
    pub seed: u64,
    /// Whether most of the matrix will be read, so that it pays to compute it all, if it fits.
    pub is_reused: bool,
}

/// The kernel matrix of a set of rows: whole, as a factor `F F'`, or computed on demand.
///
/// It never changes, so many solves can share it, each through its own [`Samples`](crate::Samples).
#[derive(Debug)]
pub struct Gram<'a> {
    basis: Basis<'a>,
    form: Form,
}

#[derive(Debug)]
enum Form {
    /// The rows are their own factor.
    Linear,
    LowRank(Box<LowRank>),
    Whole(Pages<f64>),
    OnDemand,
}

/// How alike a [`Gram`]'s rows are to a second sample.
#[derive(Clone, Debug)]
pub struct MeanSimilarity {
    /// Each row's mean kernel value over the second sample.
    pub across: Vec<f64>,
    /// The mean kernel value within the second sample; 0 for a precomputed kernel, which lacks it.
    pub within: f64,
}

impl<'a> Gram<'a> {
    /// The kernel matrix of finite `rows`, or of the `chosen` ones.
    ///
    /// A precomputed kernel has a column for every row, chosen or not.
    pub fn new(
        kernel: Kernel,
        rows: &'a Features,
        chosen: Option<&[usize]>,
        settings: &GramSettings,
        monitor: &Monitor,
    ) -> Result<Self> {
        let basis = checked_basis(kernel, rows, chosen, settings.memory, monitor)?;
        let size = basis.len();
        let whole_fits = size.saturating_mul(size * size_of::<f64>()) <= settings.memory.0;
        let form = match settings.rank {
            _ if kernel == Kernel::Linear => Form::Linear,
            Some(rank) if rank.get() < size => {
                let bytes = LowRank::bytes(size, rank.get());
                let remedies = &[Remedy::Lower("rank"), Remedy::Raise("memory")];
                settings.memory.ensure_fits("the low-rank factor", bytes, remedies)?;
                Form::LowRank(LowRank::new(&basis, rank.get(), settings.seed, monitor)?.into())
            }
            _ if whole_fits && (settings.is_reused || size <= ALWAYS_WHOLE) => {
                let mut values = Pages::zeros(size * size)?;
                let matrix = MatMut::from_row_major_slice_mut(&mut values, size, size);
                basis.fill_own_matrix(matrix, monitor)?;
                Form::Whole(values)
            }
            _ => Form::OnDemand,
        };
        Ok(Self { basis, form })
    }

    /// The number of rows.
    pub fn size(&self) -> usize {
        self.basis.len()
    }

    /// The memory that the matrix or its factor takes up.
    pub fn memory(&self) -> Memory {
        Memory(match &self.form {
            Form::Linear | Form::OnDemand => 0,
            Form::LowRank(low_rank) => LowRank::bytes(self.size(), low_rank.map.rank()),
            Form::Whole(values) => size_of_val(&values[..]),
        })
    }

    /// The share of the kernel's trace that a low-rank factor kept; `None` if the matrix is exact.
    pub fn kept(&self) -> Option<f64> {
        if let Form::LowRank(low_rank) = &self.form { Some(low_rank.kept) } else { None }
    }

    /// `F`, if the matrix is held as `F F'`.
    pub fn factor(&self) -> Option<Features<'_>> {
        match &self.form {
            Form::Linear => Some(self.basis.points().view()),
            Form::LowRank(low_rank) => Some(low_rank.factor()),
            Form::Whole(_) | Form::OnDemand => None,
        }
    }

    /// The matrix, if it is held whole.
    pub fn whole(&self) -> Option<Dense<'_, f64>> {
        let Form::Whole(values) = &self.form else { return None };
        Dense::new(self.size(), self.size(), &values[..]).ok()
    }

    /// Whether every read computes kernel values anew, unless a cache holds them.
    pub fn is_on_demand(&self) -> bool {
        matches!(self.form, Form::OnDemand)
    }

    pub(crate) fn basis(&self) -> &Basis<'a> {
        &self.basis
    }

    /// The functions `Σⱼ coefficients[f, j] k(x, rowⱼ) + biases[f]`, holding only what they need.
    pub fn expansion(&self, coefficients: &Dense<f64>, biases: Vec<f64>) -> Result<Expansion> {
        ensure_count("coefficients of a function", coefficients.columns(), self.size())?;
        let functions = coefficients.rows();
        if let Some(factor) = self.factor() {
            let sums = (0..functions).flat_map(|f| weighted_sum(&factor, coefficients.row(f)));
            let weights = Dense::new(functions, factor.columns(), sums.collect::<Vec<_>>())?;
            let Form::LowRank(low_rank) = &self.form else {
                return Expansion::new(None, weights, biases);
            };
            let landmarks = low_rank.map.basis().clone();
            return Expansion::new(Some(landmarks), low_rank.map.on_landmarks(&weights), biases);
        }
        let is_used = |&j: &usize| (0..functions).any(|f| coefficients.row(f)[j] != 0.0);
        let support: Vec<_> = (0..self.size()).filter(is_used).collect();
        let weights =
            Dense::from_fn(functions, support.len(), |f, j| coefficients.row(f)[support[j]]);
        Expansion::new(Some(self.basis.select_functions(&support)), weights, biases)
    }

    /// Compares the rows with a second, finite sample, which `what` names in errors.
    pub fn mean_similarity(
        &self,
        what: &str,
        others: &Features,
        monitor: &Monitor,
    ) -> Result<MeanSimilarity> {
        self.basis.ensure_accepts(what, others)?;
        if others.rows() == 0 {
            return Err(Error::Data(format!("the {what} has no rows")));
        }
        let mean = match &self.form {
            Form::Linear => Dense::new(1, others.columns(), column_means(others))?,
            Form::LowRank(low_rank) => {
                let values = mean_values(low_rank.map.basis(), others, monitor)?;
                product(view(&Dense::new(1, values.len(), values)?), view(low_rank.map.whitening()))
            }
            Form::Whole(_) | Form::OnDemand => {
                let across = mean_values(&self.basis, others, monitor)?;
                let within = match self.basis.kernel() {
                    Kernel::Precomputed => 0.0,
                    kernel => {
                        let own =
                            mean_values(&Basis::new(kernel, others.view())?, others, monitor)?;
                        own.iter().sum::<f64>() / own.len() as f64
                    }
                };
                return Ok(MeanSimilarity { across, within });
            }
        };
        let factor = self.factor().expect("the other forms have returned");
        let across = project(&factor, &mean).into_values();
        Ok(MeanSimilarity { across, within: dot(mean.values(), mean.values()) })
    }
}

/// The kernel's functions at `rows`, or at the `chosen` ones, if they give a sound kernel matrix.
pub(crate) fn checked_basis<'a>(
    kernel: Kernel,
    rows: &'a Features,
    chosen: Option<&[usize]>,
    memory: Memory,
    monitor: &Monitor,
) -> Result<Basis<'a>> {
    if kernel == Kernel::Precomputed {
        crate::precomputed::ensure_kernel(rows, memory, monitor)?;
    }
    let compact = |rows: Features<'a>| match kernel {
        Kernel::Linear if is_mostly_zero(&rows) && !matches!(rows, Features::Sparse(_)) => {
            rows.to_sparse().into_owned().into()
        }
        _ => rows,
    };
    let basis = match chosen {
        Some(chosen) if kernel == Kernel::Precomputed => {
            Basis::new(kernel, rows.view())?.select(chosen)
        }
        Some(chosen) => Basis::new(kernel, compact(rows.select(chosen)))?,
        None => Basis::new(kernel, compact(rows.view()))?,
    };
    ensure_no_overflow(&basis)?;
    Ok(basis)
}

pub(crate) fn weighted_sum(rows: &Features, weights: &[f64]) -> Vec<f64> {
    sum_terms(rows.rows(), rows.columns(), row_cost(rows), |row, sum| {
        if weights[row] != 0.0 {
            row_axpy(sum, weights[row], rows.row(row));
        }
    })
}

/// Each function's mean over `rows`.
fn mean_values(basis: &Basis, rows: &Features, monitor: &Monitor) -> Result<Vec<f64>> {
    if basis.kernel() == Kernel::Precomputed {
        let mean = Features::dense(1, rows.columns(), column_means(rows))?;
        return Ok(basis.matrix(&mean)?.into_values());
    }
    // By symmetry, the mean of the rows' functions at each of the basis's points.
    let evenly = Dense::from_fn(1, rows.rows(), |_, _| 1.0 / rows.rows() as f64);
    let of_rows = Basis::new(basis.kernel(), rows.view())?;
    Ok(of_rows.combine(basis.points(), &evenly, monitor)?.into_values())
}

fn ensure_no_overflow(basis: &Basis) -> Result<()> {
    let points = basis.points();
    let mut largest =
        [(0..points.rows()).map(|i| row_norm_squared(points.row(i))).fold(0.0, f64::max)];
    if let kernel @ Kernel::Poly { .. } = basis.kernel() {
        kernel.finish(&mut largest, 0.0, &[0.0]);
    }
    if largest[0] <= LARGEST_VALUE {
        return Ok(());
    }
    Err(Error::Data("the features are so large that the kernel overflows; scale them".into()))
}
