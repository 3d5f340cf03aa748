//! The approximation `K ≈ F F'`, where `F` holds the rows' Nyström features.

use faer::MatMut;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use tutelage_core::{Dense, Features, Monitor, Result};

use crate::pages::Pages;
use crate::simd::sum_squares;
use crate::tile::TILE;
use crate::{Basis, Nystrom};

#[derive(Debug)]
pub(crate) struct LowRank {
    pub(crate) map: Nystrom,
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
        let map = Nystrom::among(basis, &drawn(basis.len(), rank, seed))?;
        let factor = features_of(&map, basis.points(), basis.len(), monitor)?;
        let whole: f64 = basis.diagonal().iter().sum();
        let kept = if whole > 0.0 { sum_squares(&factor) / whole } else { 1.0 };
        Ok(Self { map, factor, kept })
    }

    pub(crate) fn factor(&self) -> Features<'_> {
        let rank = self.map.rank();
        let factor = Dense::new(self.factor.len() / rank, rank, &self.factor[..]);
        factor.expect("the factor has whole rows").into()
    }
}

/// `count` of the numbers below `size`, ascending.
pub(crate) fn drawn(size: usize, count: usize, seed: u64) -> Vec<usize> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut chosen = rand::seq::index::sample(&mut random, size, count).into_vec();
    chosen.sort_unstable();
    chosen
}

/// The features of the first `count` of `rows`, row by row.
pub(crate) fn features_of(
    map: &Nystrom,
    rows: &Features,
    count: usize,
    monitor: &Monitor,
) -> Result<Pages<f32>> {
    let (height, rank) = (2 * TILE, map.rank());
    let mut features = Pages::zeros(count * rank)?;
    features.par_chunks_mut(height * rank).enumerate().try_for_each(|(band, out)| {
        let own = rows.slice(band * height..band * height + out.len() / rank);
        let out = MatMut::from_row_major_slice_mut(out, own.rows(), rank);
        monitor.check().map(|()| map.fill(&own, out))
    })?;
    Ok(features)
}
