//! Decomposition: solve for a few variables with the rest fixed, update the gradient, and repeat.
//!
//! Small sets are solved approximately, by coordinate descent. When that has cost enough, sets that
//! hold all the free variables, or as many as memory allows, are solved by Newton's method.

use tutelage_core::{Dense, Result};
use tutelage_linalg::{add_rows, dot};

use crate::greedy::Greedy;
use crate::hessian::{add_change, non_zeros};
use crate::iterate::Iterate;
use crate::momentum::{Momentum, Snapshot};
use crate::newton::{self, DenseSystem, FactorSystem};
use crate::problem::{difference, gather};
use crate::schedule::{Order, SMALL_SET, Schedule};
use crate::selection::Selection;
use crate::solver::{Context, Ending};
use crate::{FactoredHessian, Hessian, Problem, Status, work};

/// Sets in a row that may stall before the whole solve has.
const MOST_STALLS: usize = 3;
/// The share of the worst violation to which a large set is solved. More accuracy than the other
/// variables have would be wasted.
const LARGE_SET_AIM: f64 = 0.01;
/// The share of the free variables that change between two extrapolations.
const EXTRAPOLATION_INTERVAL: f64 = 0.7;

pub(crate) fn solve(
    hessian: &mut dyn Hessian,
    problem: &Problem,
    point: &mut Iterate,
    mut order: Order,
    context: &mut Context,
) -> Result<Ending> {
    let (size, tolerance) = (problem.size(), context.tolerance);
    // A small set may be unable to make up for the rest, and its multipliers would run away.
    if order == Order::First && !make_feasible(problem, point, context)? {
        order = Order::Second;
    }
    let mut schedule = Schedule::new(problem, order, context.memory)?;
    let mut gradient = problem.linear.clone();
    add_change(hessian, &point.x, &mut gradient, context.monitor)?;

    let mut selection = Selection::new(problem);
    let (mut greedy, mut momentum) = (Greedy::default(), Momentum::default());
    let (mut spent, mut stalls, mut changes) = (0.0, 0, 0);
    loop {
        context.monitor.check()?;
        let reduced = point.reduced(problem, &gradient);
        let residual = point.residual(problem, &reduced);
        if residual.is_within(tolerance) {
            return Ok((Status::Converged, gradient));
        }
        let free = point.free_count(problem);
        let is_moving = residual.stationarity.is_finite() && stalls < MOST_STALLS;
        let Some(plan) = schedule.next(residual, tolerance, free, spent).filter(|_| is_moving)
        else {
            return Ok((Status::Stalled, gradient));
        };
        let variables = selection.next(hessian, problem, point, &reduced, &plan);
        let is_whole = variables.len() == size;
        context.effort.working_sets += 1;

        let mut set = WorkingSet::new(hessian, problem, point, &gradient, &variables);
        let mut status = Status::Converged;
        if plan.order == Order::First {
            spent =
                greedy.descend(&set.matrix, &set.problem, &set.slopes, &mut set.point, tolerance);
        } else {
            let aim = if is_whole { 0.0 } else { LARGE_SET_AIM * residual.stationarity };
            status = set.solve_by_newton(aim.max(tolerance / 2.0), context)?;
            spent = work::dense_newton(variables.len(), free.min(plan.size));
        }
        stalls = if status == Status::Stalled { stalls + 1 } else { 0 };

        let (before, moved) = (point.x.clone(), set.into_point());
        variables.iter().zip(&moved.x).for_each(|(&i, &x)| point.x[i] = x);
        if status == Status::Infeasible && !is_whole {
            status = find_feasible(problem, point, context)?;
        } else {
            point.multipliers = moved.multipliers;
        }
        let change = difference(&point.x, &before);
        let changed = add_change(hessian, &change, &mut gradient, context.monitor)?;
        if matches!(status, Status::Infeasible | Status::Unbounded) {
            return Ok((status, gradient));
        }
        spent += work::around_set(size, variables.len(), changed);
        changes += changed;
        let is_due = free > SMALL_SET && changes as f64 > EXTRAPOLATION_INTERVAL * free as f64;
        if plan.order == Order::First && is_due {
            extrapolate(
                &mut momentum,
                hessian,
                problem,
                (point, &mut gradient),
                &variables,
                context,
            )?;
            changes = 0;
        }
    }
}

/// Moves down the valley, if the objective is lower there once the bounds are restored, and the
/// equalities by the variables of `last_set`.
fn extrapolate(
    momentum: &mut Momentum,
    hessian: &mut dyn Hessian,
    problem: &Problem,
    (point, gradient): (&mut Iterate, &mut Vec<f64>),
    last_set: &[usize],
    context: &Context,
) -> Result<()> {
    let (reduced, mut amplification) = (point.reduced(problem, gradient), 0.0);
    let here = Snapshot { x: point.x.clone(), image: gradient.clone() };
    let found = momentum.plane_minimum(&here, |s| dot(&s.x, &reduced), |s, t| dot(&s.x, &t.image));
    if let Some((mut far, far_amplification)) = found {
        let mut trial =
            Iterate { x: problem.clipped(&far.x), multipliers: point.multipliers.clone() };
        trial.repair(problem, |i| f64::from(last_set.binary_search(&i).is_ok()));
        let correction = difference(&trial.x, &far.x);
        let columns = correction.iter().filter(|&&step| step != 0.0).count();
        let is_affordable = columns < point.free_count(problem) / 2 + SMALL_SET;
        if is_affordable && trial.is_feasible(problem) {
            add_change(hessian, &correction, &mut far.image, context.monitor)?;
            if trial.objective(problem, &far.image) < point.objective(problem, gradient) {
                (*point, *gradient, amplification) = (trial, far.image, far_amplification);
            }
        }
    }
    momentum.remember(Snapshot { x: point.x.clone(), image: gradient.clone() }, amplification);
    Ok(())
}

/// The problem in some of the variables.
struct WorkingSet {
    matrix: Dense<'static, f64>,
    problem: Problem,
    point: Iterate,
    /// The objective's gradient at the start.
    slopes: Vec<f64>,
}

impl WorkingSet {
    fn new(
        hessian: &dyn Hessian,
        problem: &Problem,
        point: &Iterate,
        gradient: &[f64],
        variables: &[usize],
    ) -> Self {
        Self {
            matrix: hessian.submatrix(variables),
            problem: problem.restricted(variables, &point.x),
            point: Iterate {
                x: gather(&point.x, variables),
                multipliers: point.multipliers.clone(),
            },
            slopes: gather(gradient, variables),
        }
    }

    fn solve_by_newton(&mut self, tolerance: f64, context: &mut Context) -> Result<Status> {
        let backwards: Vec<_> = self.point.x.iter().map(|x| -x).collect();
        let (held, values) = non_zeros(&backwards);
        self.problem.linear.clone_from(&self.slopes);
        add_rows(&mut self.problem.linear, &self.matrix, &held, &values);
        let mut inner = Context { tolerance, ..*context };
        let mut system = DenseSystem::new(&self.matrix);
        let (status, _) = newton::solve(&mut system, &self.problem, &mut self.point, &mut inner)?;
        context.effort = inner.effort;
        Ok(status)
    }

    /// Frees the matrix.
    fn into_point(self) -> Iterate {
        self.point
    }
}

/// Meets the equalities by the cheapest means that works, and tells whether one did.
fn make_feasible(problem: &Problem, point: &mut Iterate, context: &mut Context) -> Result<bool> {
    if !point.is_feasible(problem) {
        point.repair(problem, |_| 1.0);
    }
    Ok(point.is_feasible(problem) || find_feasible(problem, point, context)? == Status::Converged)
}

/// Moves to a nearby feasible point, by solving the problem without its objective.
fn find_feasible(problem: &Problem, point: &mut Iterate, context: &mut Context) -> Result<Status> {
    let constraints = Problem { linear: vec![0.0; problem.size()], ..problem.clone() };
    let nothing = FactoredHessian::new(Dense::<f64>::zeros(problem.size(), 0).into())?;
    let mut moved = Iterate { x: point.x.clone(), multipliers: vec![0.0; problem.totals.len()] };
    let mut system = FactorSystem::direct(&nothing, &constraints);
    let (status, _) = newton::solve(&mut system, &constraints, &mut moved, context)?;
    point.x = moved.x;
    Ok(status)
}
