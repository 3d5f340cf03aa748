//! A working set in `f32`, scaled to a unit diagonal, and the coordinate steps on it.

use tutelage_core::Dense;
use tutelage_linalg::{axpy, vectorized};

use super::centring::Centring;
use crate::Problem;
use crate::iterate::floored;

/// Variables are padded to a multiple of this, so that loops have no remainder.
const LANES: usize = 16;
/// The low bits of a gain that carry its variable through a vectorised maximum.
const INDEX_BITS: u32 = 11;

#[derive(Default)]
pub(super) struct Scaled {
    matrix: Vec<f32>,
    /// One scale for all gradients, so that the largest is near 1 whatever the Hessian's units.
    unit: f64,
    /// A variable's step is its scaled step times this.
    lengths: Vec<f64>,
    gradient: Vec<f32>,
    room_below: Vec<f32>,
    room_above: Vec<f32>,
    /// Turns a scaled gradient into a multiple of the one aimed for.
    strictness: Vec<f32>,
}

pub(super) enum Bound {
    Lower,
    Upper,
}

impl Scaled {
    /// Takes `H − U A − A' U' + A' diag(penalties) A` as the matrix.
    pub(super) fn set_matrix(
        &mut self,
        hessian: &Dense<f64>,
        problem: &Problem,
        centring: &Centring,
        penalties: &[f64],
        unit: f64,
    ) {
        let (size, padded) = (problem.size(), problem.size().next_multiple_of(LANES));
        let (mut pulls, mut diagonal) = (centring.pulls.clone(), centring.diagonal.clone());
        for ((pull, row), &penalty) in pulls.iter_mut().zip(&problem.equalities).zip(penalties) {
            axpy(pull, -penalty / 2.0, row);
            diagonal.iter_mut().zip(row).for_each(|(d, a)| *d += penalty * a * a);
        }
        let scales: Vec<_> = floored(&diagonal).map(|curvature| curvature.sqrt().recip()).collect();
        (self.unit, self.lengths) = (unit, scales.iter().map(|scale| scale * unit).collect());
        self.matrix.resize(size * padded, 0.0);
        let mut line = vec![0.0; size];
        vectorized(
            #[inline(always)]
            || {
                for (i, out) in self.matrix.chunks_mut(padded.max(1)).enumerate() {
                    line.copy_from_slice(hessian.row(i));
                    for (pull, row) in pulls.iter().zip(&problem.equalities) {
                        let (p, a) = (-pull[i], -row[i]);
                        for ((value, pull), row) in line.iter_mut().zip(pull).zip(row) {
                            *value = pull.mul_add(a, row.mul_add(p, *value));
                        }
                    }
                    let own = scales[i];
                    for ((out, value), scale) in out.iter_mut().zip(&line).zip(&scales) {
                        *out = (value * scale * own) as f32;
                    }
                    out[size..].fill(0.0);
                }
            },
        );
    }

    /// Starts at `x`, from where `gradient` should fall to `aim`.
    pub(super) fn set_point(&mut self, problem: &Problem, x: &[f64], gradient: &[f64], aim: f64) {
        let (size, lengths, unit) = (x.len(), &self.lengths, self.unit);
        let column = |value: &dyn Fn(usize) -> f64| {
            let padded = 0..size.next_multiple_of(LANES);
            padded.map(|i| if i < size { value(i) as f32 } else { 0.0 }).collect()
        };
        self.gradient = column(&|i| gradient[i] / unit * (lengths[i] / unit));
        self.room_below = column(&|i| (problem.lower[i] - x[i]) / lengths[i]);
        self.room_above = column(&|i| (problem.upper[i] - x[i]) / lengths[i]);
        self.strictness = column(&|i| unit / lengths[i] * (unit / aim));
    }

    /// The gradient, in the problem's own units.
    pub(super) fn gradient(&self) -> Vec<f64> {
        let values = self.gradient.iter().zip(&self.lengths);
        values.map(|(&g, length)| f64::from(g) * self.unit * (self.unit / length)).collect()
    }

    /// Adds `scale · row`, in the problem's own units, to the gradient.
    pub(super) fn add_to_gradient(&mut self, scale: f64, row: &[f64]) {
        let scale = scale / self.unit / self.unit;
        for ((g, a), length) in self.gradient.iter_mut().zip(row).zip(&self.lengths) {
            *g += (scale * a * length) as f32;
        }
    }

    /// Takes up to `count` steps, each along the coordinate that gains the most, and tells
    /// `record` of each. Returns how many there were.
    pub(super) fn step(
        &mut self,
        count: usize,
        mut record: impl FnMut(usize, f64, Option<Bound>),
    ) -> usize {
        let Self { matrix, gradient, room_below, room_above, lengths, .. } = self;
        let padded = gradient.len();
        vectorized(
            #[inline(always)]
            || {
                let (mut row, mut last) = (&matrix[..padded], 0.0_f32);
                for taken in 0..=count {
                    let mut best = 0;
                    let columns =
                        gradient.iter_mut().zip(row).zip(room_below.iter().zip(&*room_above));
                    for (i, ((g, h), (&below, &above))) in (0_u32..).zip(columns) {
                        *g = h.mul_add(last, *g);
                        let step = bounded(-*g, below, above);
                        let gain = (step * step.mul_add(0.5, *g)).abs();
                        best = best.max(gain.to_bits() >> INDEX_BITS << INDEX_BITS | i);
                    }
                    let i = (best % (1 << INDEX_BITS)) as usize;
                    if taken == count
                        || best >> INDEX_BITS == 0
                        || !f32::from_bits(best).is_finite()
                    {
                        return taken;
                    }
                    last = bounded(-gradient[i], room_below[i], room_above[i]);
                    row = &matrix[i * padded..][..padded];
                    room_below[i] -= last;
                    room_above[i] -= last;
                    let bound = match (room_below[i], room_above[i]) {
                        (0.0, _) => Some(Bound::Lower),
                        (_, 0.0) => Some(Bound::Upper),
                        _ => None,
                    };
                    record(i, f64::from(last) * lengths[i], bound);
                }
                count
            },
        )
    }

    pub(super) fn is_stationary(&self) -> bool {
        let rooms = self.room_below.iter().zip(&self.room_above);
        let variables = self.gradient.iter().zip(&self.strictness).zip(rooms);
        variables.fold(true, |all, ((g, strictness), (&below, &above))| {
            let slope = g * strictness;
            all & ((slope <= 1.0) | (below >= 0.0)) & ((slope >= -1.0) | (above <= 0.0))
        })
    }
}

#[inline(always)]
fn bounded(value: f32, below: f32, above: f32) -> f32 {
    let value = if value > below { value } else { below };
    if value < above { value } else { above }
}
