//! Removing the curvature that the equalities hide.

use tutelage_core::Dense;
use tutelage_linalg::{add_rows, dot, self_product, view, view_mut};

use crate::Problem;
use crate::iterate::{floored, jittered_cholesky};

/// The Hessian projected on the equalities' null space, as `H − U A − A' U'`.
///
/// On feasible points it is the same function, but it has lost the curvature that no feasible
/// step meets, such as a kernel's constant part, which would make each coordinate step tiny.
pub(super) struct Centring {
    /// The columns of `U`.
    pub(super) pulls: Vec<Vec<f64>>,
    pub(super) diagonal: Vec<f64>,
    pub(super) mobility: Vec<f64>,
}

impl Centring {
    pub(super) fn new(hessian: &Dense<f64>, problem: &Problem) -> Self {
        let (size, count) = (problem.size(), problem.totals.len());
        let mut diagonal: Vec<_> = (0..size).map(|i| hessian.row(i)[i]).collect();
        let mobility: Vec<_> = floored(&diagonal).map(f64::recip).collect();
        // V = M A' (A M A')⁻¹ spreads an equality's excess over the variables, by their mobility.
        let roots =
            Dense::from_fn(count, size, |k, i| problem.equalities[k][i] * mobility[i].sqrt());
        let mut spread = Dense::from_fn(count, size, |k, i| problem.equalities[k][i] * mobility[i]);
        match jittered_cholesky(self_product(view(&roots))) {
            Some(normal) => normal.solve_rows(view_mut(&mut spread).transpose_mut()),
            None => spread.values_mut().fill(0.0),
        }
        // U = H V − ½ A' (V' H V).
        let everyone: Vec<_> = (0..size).collect();
        let pull_of = |k| {
            let mut pull = vec![0.0; size];
            add_rows(&mut pull, hessian, &everyone, spread.row(k));
            let halves: Vec<_> = (0..count).map(|l| -dot(spread.row(l), &pull) / 2.0).collect();
            problem.plus_equalities(pull, &halves)
        };
        let pulls: Vec<_> = (0..count).map(pull_of).collect();
        for (pull, row) in pulls.iter().zip(&problem.equalities) {
            (0..size).for_each(|i| diagonal[i] -= 2.0 * pull[i] * row[i]);
        }
        Self { pulls, diagonal, mobility }
    }
}
