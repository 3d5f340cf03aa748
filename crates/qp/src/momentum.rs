//! Extrapolation from the last few points. Small working sets zigzag down a long valley, and this
//! follows the valley instead.
//!
//! A difference of two gradients is `H` times the difference of their points, so the best point
//! in the span of recent moves is found without reading `H`.

use std::collections::VecDeque;

use tutelage_core::{Dense, Result};
use tutelage_linalg::{axpy, dot};

use crate::hessian::add_change;
use crate::iterate::{Iterate, lifted_cholesky};
use crate::problem::difference;
use crate::schedule::SMALL_SET;
use crate::solver::Context;
use crate::{Hessian, Problem};

/// The most by which leaps may multiply the rounding errors of the gradient.
const LOUDEST_NOISE: f64 = 1e4;
/// The share of the free variables that change between two leaps.
const INTERVAL: f64 = 0.7;

/// A point and the gradient there, or the difference of two.
struct Mark {
    x: Vec<f64>,
    gradient: Vec<f64>,
}

#[derive(Default)]
pub(crate) struct Momentum {
    /// Up to two, the latest last.
    marks: VecDeque<Mark>,
    /// Changes of a variable since the latest mark.
    changes: usize,
    /// Bounds the error of the difference of the marks' gradients, in roundings.
    noise: f64,
}

impl Momentum {
    /// Counts a set's changes, and tells whether it is time to leap.
    pub(crate) fn is_due(&mut self, changed: usize, free: usize) -> bool {
        self.changes += changed;
        free > SMALL_SET && self.changes as f64 > INTERVAL * free as f64
    }

    /// Moves down the valley, if the objective is lower there once the bounds are restored, and
    /// the equalities by the variables of `last_set`.
    pub(crate) fn leap(
        &mut self,
        hessian: &mut dyn Hessian,
        problem: &Problem,
        point: &mut Iterate,
        gradient: &mut Vec<f64>,
        last_set: &[usize],
        context: &Context,
    ) -> Result<()> {
        let far = self.extrapolate(problem, point, gradient);
        self.noise = 1.0;
        if let Some((mut far, noise)) = far.filter(|(_, noise)| *noise < LOUDEST_NOISE) {
            let x = far.x.iter().enumerate().map(|(i, &x)| problem.clip(i, x)).collect();
            let mut trial = Iterate { x, multipliers: point.multipliers.clone() };
            trial.repair(problem, |i| f64::from(last_set.binary_search(&i).is_ok()));
            let correction = difference(&trial.x, &far.x);
            let columns = correction.iter().filter(|&&step| step != 0.0).count();
            let is_affordable = columns < point.free_count(problem) / 2 + SMALL_SET;
            if is_affordable && trial.is_feasible(problem, context.tolerance) {
                add_change(hessian, &correction, &mut far.gradient, context.monitor)?;
                if trial.objective(problem, &far.gradient) < point.objective(problem, gradient) {
                    (*point, *gradient, self.noise) = (trial, far.gradient, noise);
                }
            }
        }
        if self.marks.len() == 2 {
            self.marks.pop_front();
        }
        self.marks.push_back(Mark { x: point.x.clone(), gradient: gradient.clone() });
        self.changes = 0;
        Ok(())
    }

    /// The minimum, bounds aside, over the plane through `point` and the marks, with the noise
    /// that moving there would leave.
    fn extrapolate(
        &self,
        problem: &Problem,
        point: &Iterate,
        gradient: &[f64],
    ) -> Option<(Mark, f64)> {
        let from = |mark: &Mark| Mark {
            x: difference(&point.x, &mark.x),
            gradient: difference(gradient, &mark.gradient),
        };
        let moves: Vec<_> = self.marks.iter().map(from).collect();
        let count = (!moves.is_empty()).then_some(moves.len())?;
        let curvature = Dense::from_fn(count, count, |s, t| dot(&moves[s].x, &moves[t].gradient));
        let reduced = point.reduced(problem, gradient);
        let mut lengths: Vec<_> = moves.iter().map(|step| -dot(&step.x, &reduced)).collect();
        lifted_cholesky(curvature)?.solve(&mut lengths);
        let fresh: f64 = lengths.iter().map(|length| length.abs()).sum();
        let noise = lengths[0].abs() * self.noise + fresh + 1.0;
        let mut far = Mark { x: point.x.clone(), gradient: gradient.to_vec() };
        for (step, length) in moves.iter().zip(lengths) {
            axpy(&mut far.x, length, &step.x);
            axpy(&mut far.gradient, length, &step.gradient);
        }
        Some((far, noise))
    }
}
