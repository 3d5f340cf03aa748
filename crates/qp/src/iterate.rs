//! A point on the way to the optimum, and how good it is.

use tutelage_core::Dense;
use tutelage_linalg::{Cholesky, dot, self_product, view};

use crate::problem::largest;
use crate::{Problem, Residual};

/// The size of an equality's terms below which it is judged absolutely, since at `x = 0` no
/// relative error is small.
const VANISHING: f64 = 1e-6;

/// A point within the bounds, with multipliers for the equalities.
#[derive(Clone, Debug)]
pub(crate) struct Iterate {
    pub(crate) x: Vec<f64>,
    pub(crate) multipliers: Vec<f64>,
}

impl Iterate {
    /// `Hx + c + A'λ`, from `gradient = Hx + c`.
    pub(crate) fn reduced(&self, problem: &Problem, gradient: &[f64]) -> Vec<f64> {
        problem.plus_equalities(gradient.to_vec(), &self.multipliers)
    }

    pub(crate) fn residual(&self, problem: &Problem, reduced: &[f64]) -> Residual {
        let bounds = problem.lower.iter().zip(&problem.upper);
        let violations = self.x.iter().zip(reduced).zip(bounds);
        Residual {
            stationarity: largest(violations.map(|((&x, &g), (&l, &u))| violation(x, g, l, u))),
            feasibility: self.feasibility(problem),
        }
    }

    pub(crate) fn is_feasible(&self, problem: &Problem) -> bool {
        self.feasibility(problem) <= Residual::FEASIBLE
    }

    pub(crate) fn feasibility(&self, problem: &Problem) -> f64 {
        let longest = largest(self.x.iter().copied());
        let rows = problem.equalities.iter().zip(&problem.totals).zip(problem.excess(&self.x));
        largest(rows.map(|((row, total), excess)| {
            let terms: f64 = row.iter().zip(&self.x).map(|(a, x)| (a * x).abs()).sum();
            // An equality whose terms all vanish still inherits rounding from the other variables.
            let inherited = 1e-4 * longest * largest(row.iter().copied()) + VANISHING;
            excess / (total.abs() + terms + inherited)
        }))
    }

    pub(crate) fn free_count(&self, problem: &Problem) -> usize {
        self.x.iter().enumerate().filter(|&(i, &x)| problem.is_free(i, x)).count()
    }

    /// Restores the equalities by the least change to the free variables, as far as they can.
    ///
    /// A variable's `mobility` is the inverse of what moving it costs.
    pub(crate) fn repair(&mut self, problem: &Problem, mobility: impl Fn(usize) -> f64) {
        for _ in 0..if problem.totals.is_empty() { 0 } else { 4 } {
            let free: Vec<_> =
                (0..self.x.len()).filter(|&i| problem.is_free(i, self.x[i])).collect();
            let roots: Vec<_> = free.iter().map(|&i| mobility(i).sqrt()).collect();
            let rows = Dense::from_fn(problem.totals.len(), free.len(), |k, j| {
                problem.equalities[k][free[j]] * roots[j]
            });
            let Some(normal) = jittered_cholesky(self_product(view(&rows))) else { return };
            let mut pull = problem.excess(&self.x);
            normal.solve(&mut pull);
            let mut is_clipped = false;
            for (j, &i) in free.iter().enumerate() {
                let step: f64 = (0..pull.len()).map(|k| rows.row(k)[j] * pull[k]).sum();
                let moved = self.x[i] - roots[j] * step;
                self.x[i] = problem.clip(i, moved);
                is_clipped |= self.x[i] != moved;
            }
            if !is_clipped {
                return;
            }
        }
    }

    /// Moves each multiplier that the optimality conditions leave open to the middle of its range.
    pub(crate) fn centre_multipliers(&mut self, problem: &Problem, gradient: &[f64]) {
        let mut reduced = self.reduced(problem, gradient);
        for (row, multiplier) in problem.equalities.iter().zip(&mut self.multipliers) {
            let (mut least, mut most) = (f64::NEG_INFINITY, f64::INFINITY);
            for (i, &a) in row.iter().enumerate().filter(|entry| *entry.1 != 0.0) {
                let (can_rise, can_fall) =
                    (self.x[i] < problem.upper[i], self.x[i] > problem.lower[i]);
                let (is_floor, is_ceiling) =
                    if a > 0.0 { (can_rise, can_fall) } else { (can_fall, can_rise) };
                least = if is_floor { least.max(-reduced[i] / a) } else { least };
                most = if is_ceiling { most.min(-reduced[i] / a) } else { most };
            }
            let middle = least.midpoint(most);
            if least <= most && middle.is_finite() {
                *multiplier += middle;
                tutelage_linalg::axpy(&mut reduced, middle, row);
            }
        }
    }

    /// `½ x'Hx + c'x`, from `gradient = Hx + c`.
    pub(crate) fn objective(&self, problem: &Problem, gradient: &[f64]) -> f64 {
        (dot(&self.x, gradient) + dot(&self.x, &problem.linear)) / 2.0
    }
}

/// The part of a reduced gradient that the variable's bounds do not account for.
#[inline(always)]
pub(crate) fn violation(x: f64, gradient: f64, lower: f64, upper: f64) -> f64 {
    let is_held = (x <= lower && gradient >= 0.0) | (x >= upper && gradient <= 0.0);
    if is_held { 0.0 } else { gradient.abs() }
}

/// Factorises a semidefinite matrix, with a jitter on its diagonal that just exceeds rounding.
pub(crate) fn jittered_cholesky(mut matrix: Dense<f64>) -> Option<Cholesky> {
    for i in 0..matrix.rows() {
        let entry = &mut matrix.row_mut(i)[i];
        *entry = if *entry == 0.0 { 1.0 } else { *entry * (1.0 + 1e-13) };
    }
    Cholesky::new(matrix)
}

/// For each equality, the geometric mean of `curvature / coefficient²` over its curved variables:
/// the penalty that is as stiff as the Hessian.
pub(crate) fn natural_penalties(problem: &Problem, curvature: &[f64]) -> Vec<f64> {
    let typical = typical_curvature(problem, curvature);
    let of_row = |row: &Vec<f64>| {
        geometric_mean(row.iter().zip(curvature).map(|(a, h)| h / (a * a)))
            .or_else(|| geometric_mean(row.iter().map(|a| typical / (a * a))))
            .unwrap_or(typical)
    };
    problem.equalities.iter().map(of_row).collect()
}

/// The geometric mean of the curvatures. A linear program has none, and gets the one that would
/// balance its slopes at a distance of 1.
pub(crate) fn typical_curvature(problem: &Problem, curvature: &[f64]) -> f64 {
    geometric_mean(curvature.iter().copied())
        .or_else(|| geometric_mean(problem.linear.iter().map(|slope| slope.abs())))
        .unwrap_or(1.0)
}

/// The geometric mean of the positive, finite values, to within a few percent.
fn geometric_mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    // A positive number's bits are nearly linear in its logarithm.
    let usable = values.filter(|value| *value > 0.0 && value.is_finite());
    let (sum, count) =
        usable.fold((0, 0), |(sum, count), v| (sum + (v.to_bits() >> 32), count + 1));
    sum.checked_div(count).map(|mean| f64::from_bits(mean << 32))
}

/// Curvatures, with the flat ones raised so that they can be divided by.
pub(crate) fn floored(diagonal: &[f64]) -> impl Iterator<Item = f64> {
    let top = largest(diagonal.iter().copied());
    let floor = if top > 0.0 { 1e-10 * top } else { 1.0 };
    diagonal.iter().map(move |curvature| curvature.max(floor))
}
