//! Restores what a Nyström factor `F` leaves out of the kernel matrix, between the rows that it
//! represents worst: the support.
//!
//! On the support, `E = K − F F'` is a kernel of its own, and the function gains the term `E α`.
//! The best plane for each `α` is known, so with the `P` of the regression on `F` alone the
//! objective is `α'(E + E P E) α − 2 α'E P y` plus a constant. Conjugate gradients, preconditioned
//! by `E`, lower it from the Nyström solution at `α = 0`, with one product by `E` a step. With all
//! rows in the support they lead to the exact solution, and any earlier step is a sound fit.

use faer::{Accum, MatMut, MatRef};
use rayon::prelude::*;
use tutelage_core::{Dense, Features, Monitor, Result, block_ranges};

use super::kernel::BAND;
use super::primal::{Planes, Primal, times};
use crate::pages::Pages;
use crate::rounded::RoundedBasis;
use crate::simd::sum_squares;
use crate::{Basis, Expansion, Real, axpy, dot, multiply, product, spaced, view, view_mut};

/// The largest support. It bounds the size of a model, and the time grows with its square.
const MOST_ROWS: usize = 8192;
/// The support is chosen from up to this many times its size in rows. From more, it would hold only
/// outliers.
const POOL: usize = 2;
/// A row of which the factor leaves less than this share has nothing to gain.
const LEAST_REMAINDER: f64 = 1e-3;
/// The steps end when one lowers the objective by less than this share, which changes few labels.
const LEAST_GAIN: f64 = 0.02;
const MOST_STEPS: usize = 30;

/// `E`, on the support.
#[derive(Debug)]
pub(super) struct Remainder {
    rows: Vec<usize>,
    /// Some of the rows for which the support had no room, and their points.
    others: (Vec<usize>, Features<'static>),
    basis: RoundedBasis,
    features: Dense<'static, f32>,
    /// For each band of rows, `K` from the first column to the band's own last.
    bands: Vec<Pages<f32>>,
}

impl Remainder {
    pub(super) fn bytes(rows: usize, rank: usize) -> usize {
        rows * ((rows + BAND) / 2 + rank) * size_of::<f32>()
    }

    /// The largest support that fits in `bytes`.
    pub(super) fn most_rows(rank: usize, bytes: usize) -> usize {
        (0..=MOST_ROWS).rfind(|&rows| Self::bytes(rows, rank) <= bytes).unwrap_or_default()
    }

    /// Chooses up to `most` of the points of `all`. `features_of` gives some points' rows of `F`.
    pub(super) fn new(
        all: &Basis,
        features_of: impl Fn(&[usize]) -> Result<Dense<'static, f32>>,
        most: usize,
        monitor: &Monitor,
    ) -> Result<Self> {
        let (size, diagonal) = (all.len(), all.diagonal());
        let pool: Vec<_> = spaced(size, POOL * most).collect();
        let pooled = features_of(&pool)?;
        let left = |at: usize| diagonal[pool[at]] - sum_squares(pooled.row(at));
        let mut ranked: Vec<_> = (0..pool.len()).map(|at| (left(at), at)).collect();
        ranked.retain(|&(left, at)| left > LEAST_REMAINDER * diagonal[pool[at]]);
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut chosen: Vec<_> = ranked.iter().take(most).map(|&(_, at)| at).collect();
        chosen.sort_unstable();
        let rows: Vec<_> = chosen.iter().map(|&at| pool[at]).collect();
        let features = pooled.select(&chosen);
        drop(pooled);
        let mut left_out: Vec<_> = ranked.iter().skip(most).map(|&(_, at)| pool[at]).collect();
        left_out.sort_unstable();
        let others: Vec<_> = spaced(left_out.len(), 2 * BAND).map(|at| left_out[at]).collect();
        let points = all.points().select(&others);

        let basis = RoundedBasis::new(all.select_functions(&rows));
        let fill = |band: std::ops::Range<usize>| {
            monitor.check()?;
            let mut values = Pages::zeros(band.len() * band.end)?;
            let out = MatMut::from_row_major_slice_mut(&mut values, band.len(), band.end);
            basis.fill(&all.points().select(&rows[band]), out);
            Ok(values)
        };
        let bands: Vec<_> = block_ranges(rows.len(), BAND).collect();
        let bands = bands.into_par_iter().with_max_len(1).map(fill).collect::<Result<_>>()?;
        Ok(Self { rows, others: (others, points), basis, features, bands })
    }

    /// The kernel's functions at the support.
    pub(super) fn basis(&self) -> &Basis<'static> {
        self.basis.exact()
    }

    /// The weights on the support's functions, a row for each of the `targets`. It adjusts the
    /// `planes` that were fitted without them, and lowers their `losses`.
    pub(super) fn refine<T: Real>(
        &self,
        primal: &Primal,
        targets: &Dense<T>,
        planes: &mut Planes,
        losses: &mut [f64],
        monitor: &Monitor,
    ) -> Result<Dense<'static, f32>> {
        let (functions, size) = (targets.rows(), self.rows.len());
        let features = Features::from(self.features.slice(0..size));
        let weights: Vec<_> = self.rows.iter().map(|&row| primal.weights[row]).collect();
        // `P y` on the support, given the values of the plane that was fitted to `y`.
        let coefficients = |target: &dyn Fn(usize, usize) -> f64, planes: &Planes| {
            let fitted = planes.values(&features);
            Dense::from_fn(functions, size, |f, at| {
                (weights[at] * (target(f, at) - fitted.row(f)[at]) / primal.penalty) as f32
            })
        };
        let planes_for = |offsets: &Dense<f32>| {
            let pull = |f, at: usize| weights[at] * f64::from(offsets.row(f)[at]);
            primal.solve_sparse(&features, &Dense::from_fn(functions, size, pull))
        };

        let mut residual = coefficients(&|f, at| targets.row(f)[self.rows[at]].into(), planes);
        // An image is a product with `E`.
        let zeros = || Dense::<f32>::zeros(functions, size);
        let (mut solution, mut solution_image) = (zeros(), zeros());
        let (mut direction, mut direction_image) = (zeros(), zeros());
        let mut norms = vec![f32::INFINITY; functions];
        for _ in 0..MOST_STEPS {
            monitor.check()?;
            let residual_image = self.product(&residual);
            for (f, norm) in norms.iter_mut().enumerate() {
                let previous = std::mem::replace(norm, dot(residual.row(f), residual_image.row(f)));
                let momentum = if previous > 0.0 { *norm / previous } else { 0.0 };
                turn(direction.row_mut(f), momentum, residual.row(f));
                turn(direction_image.row_mut(f), momentum, residual_image.row(f));
            }
            let offset = |f, at: usize| direction_image.row(f)[at].into();
            let mut change = coefficients(&offset, &planes_for(&direction_image));
            axpy(change.values_mut(), 1.0, direction.values());

            let mut gain = 0.0;
            for (f, &norm) in norms.iter().enumerate() {
                let step = norm / dot::<f32, f32>(direction_image.row(f), change.row(f));
                // Rounding can leave `E` slightly indefinite, and then nothing is left to gain.
                if norm > 0.0 && step > 0.0 && step.is_finite() {
                    axpy(solution.row_mut(f), step, direction.row(f));
                    axpy(solution_image.row_mut(f), step, direction_image.row(f));
                    axpy(residual.row_mut(f), -step, change.row(f));
                    losses[f] -= f64::from(step * norm);
                    gain += f64::from(step * norm);
                }
            }
            if gain <= LEAST_GAIN * losses.iter().sum::<f64>().max(0.0) {
                break;
            }
        }
        planes.subtract(&planes_for(&solution_image));
        // `E α` is `K α` less a plane.
        let in_span = times(&solution.map(f64::from), &features, false);
        axpy(planes.slopes.values_mut(), -1.0, in_span.values());
        Ok(solution)
    }

    /// How far, from 0 to 1, to go from the plain functions to the refined ones: as far as fits rows
    /// outside the support best. Where the classes are noisy, what is restored is mostly their noise.
    pub(super) fn useful_share<T: Real>(
        &self,
        primal: &Primal,
        targets: &Dense<T>,
        plain_and_refined: [&Expansion; 2],
        monitor: &Monitor,
    ) -> Result<f64> {
        let (rows, points) = &self.others;
        if rows.len() < BAND {
            return Ok(1.0);
        }
        let [plain, refined] = plain_and_refined.map(|own| own.evaluate(points, monitor));
        let (plain, refined, mut along, mut length) = (plain?, refined?, 0.0, 0.0);
        for (at, &row) in rows.iter().enumerate() {
            for (f, (plain, refined)) in plain.row(at).iter().zip(refined.row(at)).enumerate() {
                let (target, change): (f64, f64) = (targets.row(f)[row].into(), refined - plain);
                along += primal.weights[row] * change * (target - plain);
                length += primal.weights[row] * change * change;
            }
        }
        Ok(if length > 0.0 { (along / length).clamp(0.0, 1.0) } else { 0.0 })
    }

    /// `vectors · E`.
    fn product(&self, vectors: &Dense<f32>) -> Dense<'static, f32> {
        let (vectors, features) = (view(vectors), view(&self.features));
        let mut images = Dense::zeros(vectors.nrows(), vectors.ncols());
        let in_span = product(vectors, features);
        multiply(view_mut(&mut images), Accum::Add, view(&in_span), features.transpose(), -1.0);
        let band = |at: usize| {
            let end = self.rows.len().min((at + 1) * BAND);
            MatRef::from_row_major_slice(&self.bands[at], end - at * BAND, end)
        };
        view_mut(&mut images).par_col_chunks_mut(BAND).enumerate().for_each(|(at, mut out)| {
            let (own, width) = (band(at), out.ncols());
            let mut add = |first, block: MatRef<f32>| {
                let vectors = vectors.subcols(first, block.nrows());
                f32::multiply_here(out.as_mut(), Accum::Add, vectors, block, 1.0);
            };
            add(0, own.transpose());
            for later in at + 1..self.bands.len() {
                add(later * BAND, band(later).subcols(at * BAND, width));
            }
        });
        images
    }
}

/// `direction = residual + momentum · direction`.
fn turn(direction: &mut [f32], momentum: f32, residual: &[f32]) {
    direction.iter_mut().zip(residual).for_each(|(old, new)| *old = new + momentum * *old);
}
