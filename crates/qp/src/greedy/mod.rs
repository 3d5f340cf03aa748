//! Greedy coordinate descent on one working set, with the equalities held by an augmented
//! Lagrangian.
//!
//! It only has to gain a digit, so it runs in `f32`. The caller's gradient stays in `f64`.

mod centring;
mod scaled;

use tutelage_core::Dense;
use tutelage_linalg::{add_rows, axpy, dot};

use self::centring::Centring;
use self::scaled::{Bound, Scaled};
use crate::Problem;
use crate::hessian::non_zeros;
use crate::iterate::{Iterate, natural_penalties};
use crate::problem::difference;

/// The share of a set's worst violation that may remain.
const REMAINDER: f64 = 0.1;
/// The least penalty on the equalities, relative to the Hessian. A stiff one shortens every step.
const LEAST_STIFFNESS: f64 = 0.1;
const GREATEST_STIFFNESS: f64 = 1e20;
/// A descent is undone if it multiplies the violation by more than this,
const WORST_GROWTH: f64 = 100.0;
/// or leaves an equality with more relative excess than this.
const WORST_FEASIBILITY: f64 = 0.1;
const STEPS_BETWEEN_UPDATES: usize = 32;
const MOST_STEPS_PER_VARIABLE: usize = 8;

/// What carries over from one working set to the next.
#[derive(Default)]
pub(crate) struct Greedy {
    stiffness: f64,
    scaled: Scaled,
}

/// The descent on one set.
struct Descent<'a> {
    problem: &'a Problem,
    start: &'a [f64],
    /// `Ax − b` at the last update of the multipliers.
    excess: Vec<f64>,
    steps: usize,
}

impl Greedy {
    /// Improves `point`, where the objective has the gradient `slopes`. Returns the work done.
    pub(crate) fn descend(
        &mut self,
        hessian: &Dense<f64>,
        problem: &Problem,
        slopes: &[f64],
        point: &mut Iterate,
        tolerance: f64,
    ) -> f64 {
        let centring = Centring::new(hessian, problem);
        let natural = natural_penalties(problem, &centring.diagonal);
        let mut gradient = point.reduced(problem, slopes);
        let (origin, residual) = (point.clone(), point.residual(problem, &gradient));
        let unit = residual.stationarity.max(tolerance);
        let aim = (REMAINDER * unit).max(tolerance / 2.0);
        let (start, excess) = (&origin.x[..], problem.excess(&point.x));
        for (pull, &excess) in centring.pulls.iter().zip(&excess) {
            axpy(&mut gradient, -excess, pull);
        }

        let mut descent = Descent { problem, start, excess, steps: 0 };
        let mut passes = 0;
        self.stiffness = (self.stiffness / 2.0).max(LEAST_STIFFNESS);
        loop {
            let penalties: Vec<_> = natural.iter().map(|unit| unit * self.stiffness).collect();
            self.scaled.set_matrix(hessian, problem, &centring, &penalties, unit);
            self.scaled.set_point(problem, &point.x, &gradient, aim);
            passes += 2 * problem.size();
            if descent.run(&mut self.scaled, &penalties, point) {
                break;
            }
            self.stiffness = (8.0 * self.stiffness).min(GREATEST_STIFFNESS);
            gradient = self.scaled.gradient();
        }

        let change = difference(&point.x, start);
        for (multiplier, pull) in point.multipliers.iter_mut().zip(&centring.pulls) {
            *multiplier -= dot(pull, &change);
        }
        point.repair(problem, |i| centring.mobility[i]);
        // Where the Hessian is flat, so are the penalties, and the steps or multipliers may run away.
        let (mut slopes, (moved, steps)) =
            (slopes.to_vec(), non_zeros(&difference(&point.x, start)));
        add_rows(&mut slopes, hessian, &moved, &steps);
        let after = point.residual(problem, &point.reduced(problem, &slopes));
        let is_sane = after.stationarity <= WORST_GROWTH * unit
            && after.feasibility <= residual.feasibility.max(WORST_FEASIBILITY);
        if !is_sane {
            point.clone_from(&origin);
        }
        ((passes + descent.steps) * problem.size()) as f64
    }
}

impl Descent<'_> {
    /// Steps until it is done, or returns `false` if the penalties are too weak for that.
    fn run(&mut self, scaled: &mut Scaled, penalties: &[f64], point: &mut Iterate) -> bool {
        let problem = self.problem;
        let (mut last_imbalance, mut slow_updates) = (f64::INFINITY, 0);
        while self.steps < MOST_STEPS_PER_VARIABLE * problem.size() + 512 {
            // An update of the multipliers costs about as much as eight steps.
            self.steps += 8 + scaled.step(STEPS_BETWEEN_UPDATES, |i, step, bound| {
                point.x[i] = match bound {
                    Some(Bound::Lower) => problem.lower[i],
                    Some(Bound::Upper) => problem.upper[i],
                    None => problem.clip(i, point.x[i] + step),
                };
            });
            let is_stationary = scaled.is_stationary();
            for (k, now) in problem.excess(&point.x).into_iter().enumerate() {
                point.multipliers[k] += penalties[k] * (2.0 * now - self.excess[k]);
                self.excess[k] = now;
                scaled.add_to_gradient(penalties[k] * now, &problem.equalities[k]);
            }
            if is_stationary {
                let imbalance = self.imbalance(&point.x);
                if imbalance < 0.01 || point.is_feasible(problem) {
                    break;
                }
                slow_updates += usize::from(imbalance > last_imbalance / 2.0);
                last_imbalance = imbalance;
                if slow_updates == 3 {
                    return false;
                }
            }
        }
        true
    }

    /// The equalities' largest excess, relative to how far their terms have moved.
    fn imbalance(&self, x: &[f64]) -> f64 {
        let rows = self.problem.equalities.iter().zip(&self.excess);
        rows.fold(0.0, |largest, (row, excess)| {
            let moves = row.iter().zip(x).zip(self.start);
            let moved: f64 = moves.map(|((a, x), x0)| (a * (x - x0)).abs()).sum();
            largest.max(excess.abs() / moved.max(f64::MIN_POSITIVE))
        })
    }
}
