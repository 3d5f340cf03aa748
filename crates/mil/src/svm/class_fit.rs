//! One class's fitted function.

use crate::svm::dual::Start;
use crate::{FitStatus, Pooling};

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
