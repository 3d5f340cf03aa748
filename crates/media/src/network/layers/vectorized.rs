//! The steps between the linear layers, vectorised for one thread of the processor.

use std::array::from_fn;
use std::f32::consts::FRAC_1_SQRT_2;

use tutelage_linalg::{Accum, MatMut, MatRef, Real, vectorized};

use super::Activation;

const LANES: usize = 16;

/// Combines `map` of each value, in a fixed order that vectorises.
#[inline(always)]
fn reduce(
    values: &[f32],
    start: f32,
    map: impl Fn(f32) -> f32,
    combine: impl Fn(f32, f32) -> f32,
) -> f32 {
    let (runs, rest) = values.as_chunks::<LANES>();
    let mut lanes = [start; LANES];
    for run in runs {
        for lane in 0..LANES {
            lanes[lane] = combine(lanes[lane], map(run[lane]));
        }
    }
    let half: [f32; LANES / 2] = from_fn(|i| combine(lanes[i], lanes[i + LANES / 2]));
    half.into_iter().chain(rest.iter().map(|&value| map(value))).fold(start, &combine)
}

#[inline(always)]
fn sum(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    reduce(values, 0.0, term, |a, b| a + b)
}

/// Gives each row mean 0 and variance 1, and then applies `gain` and `bias`.
pub(super) fn normalize(rows: &mut [f32], gain: &[f32], bias: &[f32], epsilon: f32) {
    vectorized(
        #[inline(always)]
        || {
            for row in rows.chunks_exact_mut(gain.len()) {
                let mean = sum(row, |value| value) / row.len() as f32;
                let variance = sum(row, |value| (value - mean).powi(2)) / row.len() as f32;
                let scale = (variance + epsilon).sqrt().recip();
                for ((value, gain), bias) in row.iter_mut().zip(gain).zip(bias) {
                    *value = (*value - mean) * scale * gain + bias;
                }
            }
        },
    );
}

pub(super) fn activate(values: &mut [f32], activation: Activation) {
    vectorized(
        #[inline(always)]
        || match activation {
            Activation::Gelu => {
                for value in values {
                    *value = gelu(*value);
                }
            }
            Activation::TanhGelu => {
                for value in values {
                    *value = tanh_gelu(*value);
                }
            }
        },
    );
}

/// `x Φ(x)`, with the tail of Φ by formula 7.1.26 of Abramowitz and Stegun.
#[inline(always)]
fn gelu(x: f32) -> f32 {
    let t = x.abs().mul_add(0.327_591_1 * FRAC_1_SQRT_2, 1.0).recip();
    let series = t.mul_add(1.061_405_4, -1.453_152).mul_add(t, 1.421_413_8);
    let series = series.mul_add(t, -0.284_496_72).mul_add(t, 0.254_829_6);
    let tail = 0.5 * t * series * (-0.5 * x * x).exp_inline();
    x.max(0.0) - x.abs() * tail
}

/// `x (1 + tanh u) / 2` with `u = √(2/π) (x + 0.044715 x³)`, which is `x / (1 + e⁻²ᵘ)`.
#[inline(always)]
fn tanh_gelu(x: f32) -> f32 {
    x / (1.0 + (-1.595_769_2 * x * (x * x).mul_add(0.044_715, 1.0)).exp_inline())
}

/// `softmax(Q Kᵀ / √d) V` for each head, with the heads side by side.
pub(super) fn attend([queries, keys, values]: [MatRef<f32>; 3], heads: usize) -> Vec<f32> {
    let ((rows, width), count) = (queries.shape(), keys.nrows());
    let size = width / heads;
    let (mut out, mut weights) = (vec![0.0; rows * width], vec![0.0; rows * count]);
    for start in (0..width).step_by(size) {
        let [queries, keys, values] = [queries, keys, values].map(|all| all.subcols(start, size));
        let scores = MatMut::from_row_major_slice_mut(&mut weights, rows, count);
        let scale = (size as f32).sqrt().recip();
        f32::multiply_here(scores, Accum::Replace, queries, keys.transpose(), scale);
        softmax(&mut weights, count);
        let head = MatMut::from_row_major_slice_mut(&mut out, rows, width).subcols_mut(start, size);
        let weights = MatRef::from_row_major_slice(&weights, rows, count);
        f32::multiply_here(head, Accum::Replace, weights, values, 1.0);
    }
    out
}

fn softmax(rows: &mut [f32], width: usize) {
    // Smaller weights change no sum, and their products could be subnormal numbers, which are slow.
    const LEAST_EXPONENT: f32 = -40.0;
    let greater = |a: f32, b: f32| if a > b { a } else { b };
    vectorized(
        #[inline(always)]
        || {
            for row in rows.chunks_exact_mut(width) {
                let peak = reduce(row, f32::MIN, |score| score, greater);
                for score in row.iter_mut() {
                    *score = greater(*score - peak, LEAST_EXPONENT).exp_inline();
                }
                let scale = sum(row, |weight| weight).recip();
                for weight in row {
                    *weight *= scale;
                }
            }
        },
    );
}
