//! When a point is accurate enough.
//!
//! The paths stop at a fixed bound on the stationarity, which has the units of the gradient. No
//! such bound suits every objective: one that is small enough meets it everywhere. So a relative
//! tolerance is reached in stages, each of which takes its bound from the last one's solution.

use tutelage_core::{Result, ensure_positive};

use crate::problem::{difference, largest};
use crate::{Problem, Solution, Status};

/// The share of the gradient's terms that is lost in rounding their sum.
const ROUNDING: f64 = 1e-13;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Tolerance {
    Absolute(f64),
    /// A share of the largest entry of `Hx`, or of 1 if that is less.
    ///
    /// `c` is no measure, since a bound or a multiplier absorbs any amount of it. The cap keeps
    /// one variable in large units from loosening the bound on all the others.
    Relative(f64),
}

impl Tolerance {
    /// Calls `solve`, which goes on from its last point to a given bound, until this one is met.
    pub(crate) fn reach(
        self,
        problem: &Problem,
        mut solve: impl FnMut(f64) -> Result<Solution>,
    ) -> Result<Solution> {
        let (Self::Absolute(tolerance) | Self::Relative(tolerance)) = self;
        ensure_positive("the tolerance", tolerance)?;
        if let Self::Absolute(_) = self {
            return solve(tolerance);
        }
        let bound = |size: f64, terms: f64| {
            (tolerance * size.min(1.0)).max(tolerance.min(ROUNDING) * terms)
        };
        let mut terms = largest(problem.linear.iter().copied());
        let mut best = solve(if terms > 0.0 { bound(terms, terms) } else { tolerance })?;
        loop {
            let size = quadratic_size(problem, &best);
            terms = terms.max(size);
            // A large objective's rounding errors can exceed the cap.
            if best.status == Status::Stalled && best.residual.is_within(tolerance * terms) {
                return Ok(Solution { status: Status::Converged, ..best });
            }
            let needed = bound(size, terms);
            if best.status != Status::Converged || best.residual.is_within(needed) || needed == 0.0
            {
                return Ok(best);
            }
            let finer = solve(needed / 2.0)?;
            if finer.status == Status::Stalled {
                // Only rounding stops a point that has converged from being refined.
                let is_closer = finer.residual.is_within(best.residual.stationarity);
                let closer = if is_closer { finer } else { best };
                return Ok(Solution { status: Status::Converged, ..closer });
            }
            best = finer;
        }
    }
}

/// The largest entry of `Hx`.
fn quadratic_size(problem: &Problem, solution: &Solution) -> f64 {
    let linear = problem.linear_gradient(&solution.multipliers);
    largest(difference(&solution.bound_multipliers, &linear))
}
