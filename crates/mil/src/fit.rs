//! One class's fitted function.

use std::fmt;

use crate::Pooling;
use crate::dual::Start;

/// How a fit ended. A solve that does not converge is an error instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FitStatus {
    /// Every solve met the tolerance, and any search for labels settled.
    Converged,
    /// The search for labels used up its rounds. The last solve is a valid classifier.
    RoundLimit,
}

impl fmt::Display for FitStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Converged => "converged",
            Self::RoundLimit => "round-limit",
        })
    }
}

/// The function `f(x) = Σ coefficients[i] · k(rowᵢ, x) + bias` for one class, and how it was found.
///
/// Its lists have an entry for each row of the training set.
#[derive(Clone, Debug)]
pub struct ClassFit {
    /// The class's number among the labels.
    pub class: usize,
    /// How the fit ended.
    pub status: FitStatus,
    /// The dual's optimal value, constants included.
    pub objective: f64,
    /// The objective after each round of the search for labels.
    pub trace: Vec<f64>,
    /// Each row's weight in the function.
    pub coefficients: Vec<f64>,
    /// The function's constant term.
    pub bias: f64,
    /// The label that each row ended with: ±1, between them for MIL-CPB, and 0 if it had no weight.
    pub labels: Vec<f64>,
    /// With a target, each row's domain weight (θ).
    pub domain_weights: Option<Vec<f64>>,
    /// With a target and an MMD term, the MMD before and after those weights. With a precomputed
    /// kernel it lacks the target's own part, and means nothing.
    pub mmd: Option<[f64; 2]>,
    /// How rows' scores make a bag's.
    pub pooling: Pooling,
    pub(crate) start: Start,
}
