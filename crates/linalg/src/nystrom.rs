//! The Nyström map (Williams and Seeger, 2001): features `φ(x) = k(x, landmarks) L⁻ᵀ`, where
//! `L L'` is the landmarks' own kernel matrix. Their dot products approximate the kernel from below.

use faer::{Accum, MatMut, MatRef};
use rayon::prelude::*;
use tutelage_core::{Dense, Error, Features, Result, block_ranges, ensure_count};

use crate::rounded::{RoundedBasis, round_into};
use crate::tile::TILE;
use crate::{Basis, Cholesky, Kernel, Real, product, view, view_mut};

/// What is added to the landmarks' diagonal, relative to its mean, so that repeated landmarks do no
/// harm. It must exceed the rounding of the kernel values, in double and in single precision.
const JITTER: f64 = 1e-10;
const SINGLE_JITTER: f64 = 1e-6;
/// The factors on the jitter that are tried in turn.
const RETRIES: [f64; 3] = [1.0, 1e3, 1e6];
/// The features that come from one matrix product.
const STRIP: usize = 128;

/// A map to features whose dot products approximate a kernel.
///
/// ```
/// use tutelage_linalg::{Features, Kernel, Nystrom, dot};
///
/// let landmarks = Features::dense(5, 1, vec![0.0, 0.5, 1.0, 1.5, 2.0])?;
/// let map = Nystrom::new(Kernel::Rbf { gamma: 0.5 }, landmarks)?;
/// let features = map.features(&Features::dense(2, 1, vec![0.25, 1.25])?)?;
/// let value: f32 = dot(features.row(0), features.row(1));
/// assert!((value - f32::exp(-0.5)).abs() < 1e-3);
/// # Ok::<(), tutelage_linalg::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Nystrom {
    landmarks: RoundedBasis,
    whitening: Dense<'static, f64>,
    /// The whitening in single precision, for a kernel whose values lie between 0 and 1. Those of
    /// other kernels can be large and nearly equal, and must not be rounded before they cancel.
    single_whitening: Option<Dense<'static, f32>>,
}

impl Nystrom {
    /// The map onto the span of the kernel's functions at `landmarks`.
    pub fn new(kernel: Kernel, landmarks: Features) -> Result<Self> {
        Self::on(Basis::new(kernel, landmarks.into_owned())?)
    }

    /// As [`new`](Self::new), with this share of the mean diagonal added to the landmarks' kernel.
    pub fn with_jitter(kernel: Kernel, landmarks: Features, jitter: f64) -> Result<Self> {
        let basis = Basis::new(kernel, landmarks.into_owned())?;
        let whitening = whitening_of(basis.matrix(basis.points())?, jitter)?;
        Ok(Self::assemble(basis, whitening))
    }

    /// The map that has the given upper triangular [`whitening`](Self::whitening).
    pub fn from_parts(kernel: Kernel, landmarks: Features, whitening: Dense<f64>) -> Result<Self> {
        ensure_count("rows of the whitening", whitening.rows(), landmarks.rows())?;
        ensure_count("columns of the whitening", whitening.columns(), landmarks.rows())?;
        landmarks.ensure_finite("landmarks")?;
        Features::from(whitening.slice(0..whitening.rows())).ensure_finite("whitening")?;
        Ok(Self::assemble(Basis::new(kernel, landmarks.into_owned())?, whitening.into_owned()))
    }

    /// The map whose landmarks are the points of `basis`.
    pub(crate) fn on(basis: Basis<'static>) -> Result<Self> {
        let whitening = whitening_of(basis.matrix(basis.points())?, least_jitter(basis.kernel()))?;
        Ok(Self::assemble(basis, whitening))
    }

    /// The map whose landmarks are the `chosen` points of a basis, which may be precomputed.
    pub(crate) fn among(basis: &Basis, chosen: &[usize]) -> Result<Self> {
        let landmarks = basis.select_functions(chosen);
        let own = landmarks.matrix(&basis.points().select(chosen))?;
        Ok(Self::assemble(landmarks, whitening_of(own, least_jitter(basis.kernel()))?))
    }

    fn assemble(landmarks: Basis<'static>, whitening: Dense<'static, f64>) -> Self {
        let single_whitening = is_bounded(landmarks.kernel()).then(|| whitening.map(f32::from_f64));
        Self { landmarks: RoundedBasis::new(landmarks), whitening, single_whitening }
    }

    /// The number of landmarks, and so of features.
    pub fn rank(&self) -> usize {
        self.whitening.rows()
    }

    /// The kernel.
    pub fn kernel(&self) -> Kernel {
        self.basis().kernel()
    }

    /// The landmarks.
    pub fn landmarks(&self) -> &Features<'static> {
        self.basis().points()
    }

    /// `L⁻ᵀ`, which turns a row of kernel values at the landmarks into features.
    pub fn whitening(&self) -> &Dense<'static, f64> {
        &self.whitening
    }

    /// The features of `rows`, in single precision.
    pub fn features(&self, rows: &Features) -> Result<Dense<'static, f32>> {
        self.basis().ensure_accepts("features", rows)?;
        let mut features = Dense::zeros(rows.rows(), self.rank());
        self.fill(rows, view_mut(&mut features));
        Ok(features)
    }

    pub(crate) fn basis(&self) -> &Basis<'static> {
        self.landmarks.exact()
    }

    /// Writes the features of `rows`, which the kernel accepts, to the row-major `out`.
    pub(crate) fn fill(&self, rows: &Features, out: MatMut<f32>) {
        out.par_row_chunks_mut(2 * TILE).enumerate().for_each(|(band, out)| {
            let first = band * 2 * TILE;
            let rows = rows.slice(first..first + out.nrows());
            if let Some(whitening) = &self.single_whitening {
                let mut values = Dense::zeros(rows.rows(), self.rank());
                self.landmarks.fill(&rows, view_mut(&mut values));
                return times_upper(out, view(&values), view(whitening));
            }
            let mut values = Dense::zeros(rows.rows(), self.rank());
            let mut features = values.clone();
            let tile = self.basis().tile(&rows, 0..rows.rows());
            self.basis().fill(&tile, 0..self.rank(), view_mut(&mut values));
            times_upper(view_mut(&mut features), view(&values), view(&self.whitening));
            round_into(out, view(&features));
        });
    }

    /// Turns weights on the features, a row for each function, into weights on the landmarks.
    pub(crate) fn on_landmarks(&self, weights: &Dense<f64>) -> Dense<'static, f64> {
        product(view(weights), view(&self.whitening).transpose())
    }
}

fn is_bounded(kernel: Kernel) -> bool {
    matches!(kernel, Kernel::Rbf { .. } | Kernel::Chi2 { .. })
}

fn least_jitter(kernel: Kernel) -> f64 {
    if is_bounded(kernel) { SINGLE_JITTER } else { JITTER }
}

fn whitening_of(matrix: Dense<f64>, jitter: f64) -> Result<Dense<'static, f64>> {
    let size = matrix.rows();
    let mean = (0..size).map(|i| matrix.row(i)[i]).sum::<f64>() / size as f64;
    let attempt = |retry: &f64| {
        let mut raised = matrix.clone();
        let added = retry * jitter * mean.max(f64::MIN_POSITIVE);
        (0..size).for_each(|i| raised.row_mut(i)[i] += added);
        Cholesky::new(raised)
    };
    let failure = || Error::Data("the kernel is not positive semidefinite, or overflows".into());
    let cholesky = RETRIES.iter().find_map(attempt).ok_or_else(failure)?;
    let mut whitening = Dense::from_fn(size, size, |i, j| f64::from(i == j));
    cholesky.whiten_rows(view_mut(&mut whitening));
    Ok(whitening)
}

/// `out = left · upper` on this thread, without the work on the zeros below the diagonal.
fn times_upper<T: Real>(mut out: MatMut<T>, left: MatRef<T>, upper: MatRef<T>) {
    for strip in block_ranges(upper.ncols(), STRIP) {
        let (left, upper) = (left.get(.., ..strip.end), upper.get(..strip.end, strip.clone()));
        T::multiply_here(out.as_mut().get_mut(.., strip), Accum::Replace, left, upper, 1.0.into());
    }
}
