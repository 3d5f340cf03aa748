//! The Nyström approximation `K ≈ F F'`, with `F = K(rows, landmarks) L⁻ᵀ` and `L L'` the
//! landmarks' own kernel matrix.

use faer::MatMut;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use tutelage_core::{Dense, Error, Features, Monitor, Result};

use crate::pages::Pages;
use crate::tile::TILE;
use crate::{Basis, Cholesky, product, view, view_mut};

/// Added to the landmarks' diagonal, relative to its mean, so that repeated rows do no harm.
const JITTERS: [f64; 3] = [1e-10, 1e-7, 1e-4];

#[derive(Debug)]
pub(crate) struct LowRank {
    landmarks: Basis<'static>,
    /// `L⁻ᵀ`.
    whitener: Dense<'static, f64>,
    /// `F`. Rounding it is part of the approximation, and halves the time of every pass.
    factor: Pages<f32>,
    /// `trace(F F') / trace(K)`.
    pub(crate) kept: f64,
}

impl LowRank {
    pub(crate) fn bytes(rows: usize, rank: usize) -> usize {
        rank.saturating_mul(rows * size_of::<f32>() + 2 * rank * size_of::<f64>())
    }

    /// Draws `rank` landmarks from the points of `basis`, which has at least as many.
    pub(crate) fn new(basis: &Basis, rank: usize, seed: u64, monitor: &Monitor) -> Result<Self> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut chosen = rand::seq::index::sample(&mut random, basis.len(), rank).into_vec();
        chosen.sort_unstable();
        let landmarks = basis.select_functions(&chosen);
        let cholesky = factorise(landmarks.matrix(&basis.points().select(&chosen))?)?;
        let mut whitener = Dense::from_fn(rank, rank, |i, j| f64::from(i == j));
        cholesky.whiten_rows(view_mut(&mut whitener));

        let mut factor = Pages::zeros(basis.len() * rank)?;
        let fill_band = |(band, out): (usize, &mut [f32])| {
            monitor.check()?;
            let rows = out.len() / rank;
            let mut values = vec![0.0; out.len()];
            let mut matrix = MatMut::from_row_major_slice_mut(&mut values, rows, rank);
            let tile = landmarks.tile(basis.points(), (band * 2 * TILE..).take(rows));
            landmarks.fill(&tile, 0..rank, matrix.as_mut());
            cholesky.whiten_rows(matrix);
            out.iter_mut().zip(&values).for_each(|(out, &value)| *out = value as f32);
            Ok(crate::dot(&values, &values))
        };
        let bands = factor.par_chunks_mut(2 * TILE * rank).enumerate();
        let traces = bands.map(fill_band).collect::<Result<Vec<f64>>>()?;
        let whole: f64 = basis.diagonal().iter().sum();
        let kept = if whole > 0.0 { traces.iter().sum::<f64>() / whole } else { 1.0 };
        Ok(Self { landmarks, whitener, factor, kept })
    }

    pub(crate) fn factor(&self) -> Features<'_> {
        let rank = self.whitener.rows();
        let factor = Dense::new(self.factor.len() / rank, rank, &self.factor[..]);
        factor.expect("the factor has whole rows").into()
    }

    pub(crate) fn landmarks(&self) -> &Basis<'static> {
        &self.landmarks
    }

    /// Turns weights on the factor's columns, a row for each function, into weights on landmarks.
    pub(crate) fn on_landmarks(&self, weights: &Dense<f64>) -> Dense<'static, f64> {
        product(view(weights), view(&self.whitener).transpose())
    }

    /// Turns rows of kernel values at the landmarks into rows of the factor.
    pub(crate) fn whitened(&self, values: &Dense<f64>) -> Dense<'static, f64> {
        product(view(values), view(&self.whitener))
    }
}

fn factorise(matrix: Dense<f64>) -> Result<Cholesky> {
    let size = matrix.rows();
    let mean = (0..size).map(|i| matrix.row(i)[i]).sum::<f64>() / size as f64;
    let attempt = |jitter: &f64| {
        let mut lifted = matrix.clone();
        (0..size).for_each(|i| lifted.row_mut(i)[i] += jitter * mean.max(f64::MIN_POSITIVE));
        Cholesky::new(lifted)
    };
    let failure = || Error::Data("the kernel is not positive semidefinite, or overflows".into());
    JITTERS.iter().find_map(attempt).ok_or_else(failure)
}
