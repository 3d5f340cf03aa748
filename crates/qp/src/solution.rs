//! What a solve returns.

use std::fmt;

use crate::problem::largest;

/// The point at which a solve ended, and the evidence for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Solution {
    /// How the solve ended. Unless it converged, the rest describes the last point reached.
    pub status: Status,
    /// The variables. They always lie within their bounds.
    pub x: Vec<f64>,
    /// `λ`, one for each equality. Where an interval of values would do, it is the middle.
    pub multipliers: Vec<f64>,
    /// `Hx + c + A'λ`: the multipliers of the bounds, positive at a lower one and negative at an
    /// upper one.
    pub bound_multipliers: Vec<f64>,
    /// `½ x'Hx + c'x`.
    pub objective: f64,
    /// How far the point is from the optimality conditions.
    pub residual: Residual,
    /// The steps taken on each path.
    pub effort: Effort,
}

/// How a solve ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The residual is within the tolerance.
    Converged,
    /// No point within the bounds satisfies the equalities.
    Infeasible,
    /// The objective falls without limit along a feasible ray.
    Unbounded,
    /// Progress stopped short of the tolerance, usually because rounding errors exceed it.
    Stalled,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Converged => "converged",
            Self::Infeasible => "infeasible",
            Self::Unbounded => "unbounded",
            Self::Stalled => "stalled",
        })
    }
}

/// How far a point is from the optimality (KKT) conditions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Residual {
    /// The largest entry of `Hx + c + A'λ` that no bound accounts for.
    pub stationarity: f64,
    /// The largest entry of `Ax − b`, relative to the size of that equality's terms.
    pub feasibility: f64,
}

impl Residual {
    /// The most [`feasibility`](Self::feasibility) that a converged solve has.
    pub const FEASIBLE: f64 = 1e-9;

    /// The larger of the two errors, as a multiple of what is allowed.
    pub(crate) fn relative_to(self, tolerance: f64) -> f64 {
        largest([self.stationarity / tolerance, self.feasibility / Self::FEASIBLE])
    }

    pub(crate) fn is_within(self, tolerance: f64) -> bool {
        self.stationarity <= tolerance && self.feasibility <= Self::FEASIBLE
    }
}

/// The steps that a solve took on each path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effort {
    /// Passes of coordinate descent over a factored Hessian.
    pub sweeps: usize,
    /// Working sets solved.
    pub working_sets: usize,
    /// Newton steps, each with one factorisation.
    pub newton_steps: usize,
}
