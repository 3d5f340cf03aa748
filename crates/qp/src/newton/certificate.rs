//! Proofs that a problem has no optimum. When there is none, the proximal rounds move along a
//! ray for ever, and the ray is the proof.

use tutelage_linalg::dot;

use super::{GREATEST_STEP_SIZE, Scales, System};
use crate::iterate::Iterate;
use crate::problem::{difference, largest};
use crate::{Problem, Residual, Status};

/// The share of a ray's largest entry below which another counts as zero.
const NEGLIGIBLE: f64 = 1e-10;
/// The share of its terms below which a curvature is too slight for any round to feel.
const FLAT: f64 = 1.0 / GREATEST_STEP_SIZE;

pub(super) fn find(
    system: &dyn System,
    problem: &Problem,
    scales: &Scales,
    before: &Iterate,
    after: &Iterate,
    residual: Residual,
) -> Option<Status> {
    if residual.feasibility > Residual::FEASIBLE {
        let ray = difference(&after.multipliers, &before.multipliers);
        separates(problem, scales, &ray).then_some(Status::Infeasible)
    } else {
        let mut ray = difference(&after.x, &before.x);
        for (i, step) in ray.iter_mut().enumerate() {
            let bound = if *step > 0.0 { problem.upper[i] } else { problem.lower[i] };
            *step = if bound.is_finite() { 0.0 } else { *step };
        }
        descends_for_ever(system, problem, scales, &ray).then_some(Status::Unbounded)
    }
}

/// Whether `ray'(Ax − b)` is positive all over the box.
fn separates(problem: &Problem, scales: &Scales, ray: &[f64]) -> bool {
    let length = largest(ray.iter().zip(&scales.penalties).map(|(y, penalty)| y / penalty.sqrt()));
    let mut least = -dot(ray, &problem.totals);
    let mut terms: f64 = ray.iter().zip(&problem.totals).map(|(y, b)| (y * b).abs()).sum();
    for (i, slope) in
        problem.plus_equalities(vec![0.0; problem.size()], ray).into_iter().enumerate()
    {
        let bound = if slope > 0.0 { problem.lower[i] } else { problem.upper[i] };
        if bound.is_finite() {
            least += slope * bound;
            terms += (slope * bound).abs();
        } else if slope.abs() * scales.steps[i].sqrt() > NEGLIGIBLE * length {
            return false;
        }
    }
    least > Residual::FEASIBLE * terms
        && least > NEGLIGIBLE.sqrt() * length * distance(problem, scales)
}

/// The size of the right sides, in the equalities' own units.
fn distance(problem: &Problem, scales: &Scales) -> f64 {
    1e-3 * largest(
        problem.totals.iter().zip(&scales.penalties).map(|(b, penalty)| b * penalty.sqrt()),
    )
}

/// Whether `ray` meets no equality and no curvature, while the objective falls along it.
fn descends_for_ever(system: &dyn System, problem: &Problem, scales: &Scales, ray: &[f64]) -> bool {
    let root = |i: usize| scales.steps[i].sqrt();
    let length = largest((0..ray.len()).map(|i| ray[i] / root(i)));
    let is_flat = || {
        let terms: f64 = ray.iter().zip(system.diagonal()).map(|(r, h)| r * r * h).sum();
        dot(ray, &system.product(ray)) <= FLAT * terms.max(length * length)
    };
    let mut rows = problem.equalities.iter().zip(&scales.penalties);
    dot(&problem.linear, ray)
        < -NEGLIGIBLE.sqrt() * length * largest((0..ray.len()).map(|i| problem.linear[i] * root(i)))
        && rows.all(|(row, penalty)| {
            dot(row, ray).abs() * penalty.sqrt() <= Residual::FEASIBLE * length
        })
        && is_flat()
}
