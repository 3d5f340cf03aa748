//! Small numerical helpers.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use tutelage_core::{Dense, Error, Result};
use tutelage_linalg::{Cholesky, Real, view_mut};

/// A generator that depends only on the seed and on how far the job has come, so that a saved
/// model needs no generator state.
pub(crate) fn generator(seed: u64, step: usize) -> ChaCha8Rng {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(step as u64);
    rng
}

/// Factorises `matrix + diag(shift)`, of which only the upper triangle is read.
pub(crate) fn factorise(mut matrix: Dense<f64>, shift: impl Fn(usize) -> f64) -> Result<Cholesky> {
    for at in 0..matrix.rows() {
        matrix.row_mut(at)[at] += shift(at);
    }
    Cholesky::new(matrix)
        .ok_or_else(|| Error::Data("the codes have no unique solution; raise the ridge".into()))
}

/// The matrix by which a row is multiplied on the right to whiten it: `L⁻ᵀ`.
pub(crate) fn whitening(factor: &Cholesky, size: usize) -> Dense<'static, f32> {
    let mut matrix = Dense::from_fn(size, size, |i, j| f64::from(i == j));
    factor.whiten_rows(view_mut(&mut matrix));
    matrix.map(|value| value as f32)
}

/// A local minimum near `point`, by steps along each axis that halve from 1 to 1/16.
pub(crate) fn pattern_search(
    mut point: Vec<f64>,
    bounds: std::ops::RangeInclusive<f64>,
    mut cost: impl FnMut(&[f64]) -> f64,
) -> Vec<f64> {
    let mut lowest = cost(&point);
    for step in (0..5).map(|halvings| 0.5_f64.powi(halvings)) {
        for axis in 0..point.len() {
            let start = point[axis];
            for step in [step, -step] {
                loop {
                    let mut trial = point.clone();
                    trial[axis] += step;
                    match bounds.contains(&trial[axis]).then(|| cost(&trial)) {
                        Some(value) if value < lowest => (point, lowest) = (trial, value),
                        _ => break,
                    }
                }
                if point[axis] != start {
                    break;
                }
            }
        }
    }
    point
}

/// Appends rows of zeros until the matrix has `rows`.
pub(crate) fn grow<T: Copy + Default>(matrix: &mut Dense<'static, T>, rows: usize) {
    if rows > matrix.rows() {
        let mut grown = Dense::zeros(rows, matrix.columns());
        grown.values_mut()[..matrix.values().len()].copy_from_slice(matrix.values());
        *matrix = grown;
    }
}

/// Whether a loaded matrix has the expected shape and finite values.
pub(crate) fn is_sound<T: Real>(matrix: &Dense<T>, rows: usize, columns: usize) -> bool {
    (matrix.rows(), matrix.columns()) == (rows, columns) && is_finite(matrix.values())
}

/// Never stops early, so that it vectorises.
pub(crate) fn is_finite<T: Real>(values: &[T]) -> bool {
    values.iter().fold(true, |all, &value| all & value.into().is_finite())
}
