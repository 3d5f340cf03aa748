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

/// The first proximal step size, relative to the curvature.
const FIRST_STEP_SIZE: f64 = 10.0;
/// The step size grows after a round of fewer Newton steps than this.
const EASY_ROUND: f64 = 30.0;
/// The greatest proximal step size, relative to the curvature, that `f64` can factorise.
const GREATEST_STEP_SIZE: f64 = 1e12;
/// Rounds in which the error does not halve, after which their point is judged as it is.
const IDLE_ROUNDS: f64 = 50.0;
/// Times that a fresh gradient may refute the rounds without improving, before the solve stalls.
const REFUTATIONS: f64 = 4.0;
/// What each such time divides the step size by. Two bring the greatest below `1/√ε`, at which a
/// round no longer amplifies the gradient's rounding errors.
const BACKTRACKING: f64 = 1e3;

/// The Hessian's side of the method. It holds the dual point `w`.
pub(crate) trait System {
    fn diagonal(&self) -> Vec<f64>;

    /// `Hx`.
    fn product(&self, x: &[f64]) -> Vec<f64>;

    /// Sets `w = x`.
    fn restart(&mut self, x: &[f64]);

    /// `(x − w)'H(x − w)`. The next direction is for this `x`, whose `free` variables ascend.
    fn mismatch(&mut self, x: &[f64], free: &[usize]) -> f64;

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
    step_size: f64,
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

/// Runs rounds until they claim the tolerance or stop gaining, and then judges their point. They
/// track the gradient at `w`, so only a fresh one, at `x`, can confirm them.
///
/// A stalled solve ends at the best point that was judged.
pub(crate) fn solve(
    system: &mut dyn System,
    problem: &Problem,
    point: &mut Iterate,
    context: &mut Context,
) -> Result<Ending> {
    let tolerance = context.tolerance;
    let scales = Scales::new(problem, &system.diagonal());
    let (mut step_size, mut greatest) = (FIRST_STEP_SIZE, GREATEST_STEP_SIZE);
    let (mut best, mut least_error) = (point.clone(), f64::INFINITY);
    let (mut refuted, mut idle_rounds) = (Patience::new(), IDLE_ROUNDS);
    loop {
        let gradient = gradient_at(system, problem, point);
        let mut reduced = point.reduced(problem, &gradient);
        let mut residual = point.residual(problem, &reduced);
        if residual.is_within(tolerance) {
            return Ok((Status::Converged, gradient));
        }
        let error = residual.relative_to(tolerance);
        if error < least_error {
            (best, least_error) = (point.clone(), error);
        }
        refuted.record(error, 1.0);
        if refuted.spent >= REFUTATIONS {
            *point = best;
            return Ok((Status::Stalled, gradient_at(system, problem, point)));
        }
        if refuted.spent > 0.0 {
            // Long steps amplify rounding errors. Those lie in the stiff directions, which short
            // steps mend in a few rounds.
            greatest = (step_size / BACKTRACKING).max(FIRST_STEP_SIZE);
            (step_size, idle_rounds) = (greatest, IDLE_ROUNDS / 10.0);
        }
        system.restart(&point.x);

        let mut patience = Patience::new();
        while !residual.is_within(tolerance) {
            patience.record(residual.relative_to(tolerance), 1.0);
            if patience.spent > idle_rounds || !residual.stationarity.is_finite() {
                break;
            }
            let before = point.clone();
            let round = Round { problem, scales: &scales, step_size, centre: &before };
            match round.solve(system, point, &mut reduced, context)? {
                Outcome::Solved { steps } => {
                    let growth = (EASY_ROUND / steps as f64).clamp(1.0, 10.0);
                    step_size = greatest.min(step_size * growth);
                }
                Outcome::TooSlow => step_size /= 10.0,
                Outcome::Singular => (step_size, greatest) = (step_size / 10.0, step_size / 10.0),
            }
            residual = point.residual(problem, &reduced);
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
