//! A fitted model, and how it came about.

use std::fmt;

use serde::Serialize;

use crate::model::Model;

/// What a [`Learner`](crate::Learner) gives.
#[derive(Clone, Debug)]
pub struct Fit {
    /// The method's name in the literature, such as `sMIL-PI-DA`.
    pub name: String,
    /// The classifiers.
    pub model: Model,
    /// How each class's problem was solved.
    pub solves: Vec<Solve>,
    /// The settings that had an effect.
    pub in_force: InForce,
    /// The approximation of the kernel, if there was one.
    pub low_rank: Option<LowRank>,
    /// With an MMD term, the weight that it gave each training row, on average over the classes.
    pub domain_weights: Option<Vec<f64>>,
    /// The MMD in that term, before and after those weights.
    pub mmd: Option<[f64; 2]>,
}

/// How one class's problem was solved.
#[derive(Clone, Debug)]
pub struct Solve {
    /// How it ended.
    pub status: FitStatus,
    /// The dual's optimal value.
    pub objective: f64,
    /// The objective after each round.
    pub trace: Vec<f64>,
}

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

/// The values that a fit's settings took. One that had no effect is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct InForce {
    /// The cost of an error.
    pub c: f64,
    /// Whether the privileged view took part.
    pub privileged: bool,
    /// [`Costs::c_privileged`](crate::Costs::c_privileged).
    pub c_privileged: Option<f64>,
    /// [`Costs::slack_penalty`](crate::Costs::slack_penalty).
    pub slack_penalty: Option<f64>,
    /// [`Costs::c_domain`](crate::Costs::c_domain).
    pub c_domain: Option<f64>,
    /// [`Costs::mmd_weight`](crate::Costs::mmd_weight), if it was given.
    pub mmd_weight: Option<f64>,
    /// The solver's tolerance.
    pub tolerance: Option<f64>,
    /// The size of the bags into which each class's rows were cut.
    pub bag_size: Option<usize>,
    /// The least share of true positives in a positive bag.
    pub positive_ratio: Option<f64>,
}

/// How much of the kernel its low-rank factors hold.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct LowRank {
    /// The rank reached.
    pub rank: usize,
    /// The share of the kernel's trace.
    pub kept: f64,
}
