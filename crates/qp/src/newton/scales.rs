//! Units for the variables and the equalities, in which one step length suits them all.

use crate::Problem;
use crate::iterate::{natural_penalties, typical_curvature};
use crate::problem::largest;

/// Rounds of equilibration. Each halves the logarithm of the imbalance.
const ROUNDS: usize = 4;

/// The squares of a diagonal scaling that equilibrates the matrix `[H A'; A 0]`.
pub(super) struct Scales {
    /// For each variable, a step per unit of gradient.
    pub(super) steps: Vec<f64>,
    /// For each equality, a multiplier per unit of excess.
    pub(super) penalties: Vec<f64>,
}

impl Scales {
    /// Ruiz's method, on the diagonal alone: it bounds the rest of a semidefinite matrix.
    pub(super) fn new(problem: &Problem, diagonal: &[f64]) -> Self {
        let typical = typical_curvature(problem, diagonal);
        let (mut penalties, mut steps) = (natural_penalties(problem, diagonal), Vec::new());
        for _ in 0..ROUNDS {
            let mut stiffness = diagonal.to_vec();
            for (row, penalty) in problem.equalities.iter().zip(&penalties) {
                stiffness.iter_mut().zip(row).for_each(|(s, a)| *s = s.max(penalty * a * a));
            }
            steps = stiffness
                .iter()
                .map(|&s| if s.is_normal() { s } else { typical }.recip())
                .collect();
            let mut is_balanced = true;
            for (row, penalty) in problem.equalities.iter().zip(&mut penalties) {
                let top = *penalty * largest(row.iter().zip(&steps).map(|(a, step)| a * a * step));
                if top > 0.0 && top < 0.5 {
                    (*penalty, is_balanced) = (*penalty / top, false);
                }
            }
            if is_balanced {
                break;
            }
        }
        Self { steps, penalties }
    }
}
