//! The path that always finishes: the proximal method of multipliers, by semismooth Newton steps.
//!
//! Each round adds `½‖x − x̄‖²/S − ½‖λ − λ̄‖²/R` to the Lagrangian, around the last point. That
//! problem is strictly convex and feasible whatever `H` and `A` are. Its dual,
//!
//! ```text
//! φ(w, λ) = ½ w'Hw + b'λ + ½‖λ − λ̄‖²/R − min over the box of (g'x + ½‖x − x̄‖²/S),
//! g = Hw + c + A'λ,   with the minimum at x = clip(x̄ − S g),
//! ```
//!
//! is smooth, convex and piecewise quadratic, so Newton's method with a line search ends. A step
//! factorises only the free variables' part. The steps `S` and `R` grow from round to round.

mod certificate;
mod dense;
mod factor;
mod normal;
mod round;
mod scales;

use tutelage_core::{Monitor, Result};

pub(crate) use self::dense::DenseSystem;
pub(crate) use self::factor::FactorSystem;
use self::round::{Outcome, Round};
use self::scales::Scales;
use crate::iterate::Iterate;
use crate::solver::{Context, Ending};
use crate::work::Patience;
use crate::{Problem, Status};

/// The first proximal step, relative to the curvature.
const FIRST_REACH: f64 = 10.0;
/// The reach grows after a round of fewer Newton steps than this.
const EASY_ROUND: f64 = 30.0;
/// The longest proximal step, relative to the curvature, that `f64` can factorise.
const LONGEST_REACH: f64 = 1e12;
/// Rounds in which the error does not halve, after which the solve has stalled.
const IDLE_ROUNDS: f64 = 50.0;
/// Times that a fresh gradient may refute the rounds without improving, before the solve stalls.
const REFUTATIONS: f64 = 3.0;

/// The Hessian's side of the method. It holds the dual point `w`.
pub(crate) trait System {
    fn diagonal(&self) -> Vec<f64>;

    /// `Hx`.
    fn product(&self, x: &[f64]) -> Vec<f64>;

    /// Sets `w = x`.
    fn restart(&mut self, x: &[f64]);

    /// `(x − w)'H(x − w)`. The next direction is for this `x`.
    fn mismatch(&mut self, x: &[f64]) -> f64;

    /// The Newton direction, or `None` if rounding defeats the factorisation.
    fn direction(&mut self, at: &Linearisation) -> Option<Direction>;

    /// Moves `w` along the last direction.
    fn advance(&mut self, length: f64);
}

/// The piece of `φ` on which a Newton step is taken.
pub(crate) struct Linearisation<'a> {
    problem: &'a Problem,
    scales: &'a Scales,
    /// `S` and `R` are this multiple of the scales.
    reach: f64,
    free: &'a [usize],
    /// `Ax − b − (λ − λ̄)/R`.
    imbalance: &'a [f64],
    monitor: &'a Monitor,
}

/// A direction `(d, dλ)` for `(w, λ)`.
pub(crate) struct Direction {
    /// `H d`.
    product: Vec<f64>,
    multipliers: Vec<f64>,
    /// `d'H(w − x)`.
    slope: f64,
    /// `d'H d`.
    curvature: f64,
    /// Whether the Newton equations hold to rounding.
    is_exact: bool,
}

pub(crate) fn solve(
    system: &mut dyn System,
    problem: &Problem,
    point: &mut Iterate,
    context: &mut Context,
) -> Result<Ending> {
    let tolerance = context.tolerance;
    let scales = Scales::new(problem, &system.diagonal());
    let (mut reach, mut longest) = (FIRST_REACH, LONGEST_REACH);
    let (mut patience, mut refuted) = (Patience::new(), Patience::new());
    loop {
        let gradient = gradient_at(system, problem, point);
        let mut reduced = point.reduced(problem, &gradient);
        let mut residual = point.residual(problem, &reduced, tolerance);
        if residual.is_within(tolerance) {
            return Ok((Status::Converged, gradient));
        }
        refuted.record(residual.relative_to(tolerance), 1.0);
        if refuted.spent >= REFUTATIONS {
            return Ok((Status::Stalled, gradient));
        }
        system.restart(&point.x);

        // The rounds track the gradient at `w`. Only a fresh one, at `x`, can confirm them.
        while !residual.is_within(tolerance) {
            let error = residual.relative_to(tolerance);
            patience.record(error, 1.0);
            if patience.spent > IDLE_ROUNDS || !error.is_finite() {
                return Ok((Status::Stalled, gradient_at(system, problem, point)));
            }
            let before = point.clone();
            let round = Round { problem, scales: &scales, reach, centre: &before };
            let outcome = round.solve(system, point, &mut reduced, context)?;
            match outcome {
                Outcome::Solved { steps } => {
                    reach = longest.min(reach * (EASY_ROUND / steps as f64).clamp(1.0, 10.0))
                }
                Outcome::TooSlow => reach /= 10.0,
                Outcome::Singular => (reach, longest) = (reach / 10.0, reach / 10.0),
            }
            residual = point.residual(problem, &reduced, tolerance);
            if let Some(status) =
                certificate::find(system, problem, &scales, &before, point, residual)
            {
                return Ok((status, gradient_at(system, problem, point)));
            }
        }
    }
}

fn gradient_at(system: &dyn System, problem: &Problem, point: &Iterate) -> Vec<f64> {
    let mut gradient = system.product(&point.x);
    tutelage_linalg::axpy(&mut gradient, 1.0, &problem.linear);
    gradient
}
