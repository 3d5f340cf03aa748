//! Decomposition: solve for a few variables with the rest fixed, update the gradient, and repeat.
//!
//! Small sets are solved roughly, by coordinate descent. When that has cost enough, sets that
//! hold all the free variables, or as many as memory allows, are solved by Newton's method.

use tutelage_core::{Dense, Result};
use tutelage_linalg::add_rows;

use crate::greedy::Greedy;
use crate::hessian::non_zeros;
use crate::iterate::Iterate;
use crate::newton::{self, DenseSystem, FactorSystem};
use crate::problem::gather;
use crate::selection::Selection;
use crate::solver::{Context, Ending, FEW_EQUALITIES};
use crate::work::{self, Patience, knob};
use crate::{FactoredHessian, Hessian, Problem, Residual, Status};

/// The variables of a first-order set, whose matrix then stays in the second-level cache.
const SMALL_SET: usize = 384;
/// Matrices of a set's size that exist at once: its Hessian, and a factor or a summand of it.
const MATRICES: usize = 3;
/// Passes over the variables, at the largest size, after which no gain means a stall.
const HOPELESS_PASSES: f64 = 2000.0;

/// The method that solves each working set.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Order {
    First,
    Second,
}

/// The size of a second-order set: the free variables, and room for the others that matter.
fn large_set(free: usize) -> usize {
    free + free / 2 + SMALL_SET
}

/// The work of finishing on second-order sets, when a variable's column costs `column_cost`.
pub(crate) fn second_order_work(size: usize, free: usize, column_cost: usize) -> f64 {
    let set = large_set(free).min(size);
    let rounds = if set == size { 1.0 } else { 2.0 + size as f64 / set as f64 };
    let reading = (set * set / 8 + size) as f64 * column_cost as f64;
    rounds * (work::dense_newton(set, free) + reading)
}

pub(crate) fn solve(
    hessian: &mut dyn Hessian,
    problem: &Problem,
    point: &mut Iterate,
    mut order: Order,
    context: &mut Context,
) -> Result<Ending> {
    let (size, capacity) = (problem.size(), capacity(problem, context)?);
    if order == Order::First && !point.is_feasible(problem, context.tolerance) {
        // A small set may be unable to make up for the rest, and its multipliers would run away.
        point.repair(problem, |_| 1.0);
        if !point.is_feasible(problem, context.tolerance)
            && find_feasible(problem, point, context)? != Status::Converged
        {
            order = Order::Second;
        }
    }
    let mut gradient = problem.linear.clone();
    let (variables, values) = non_zeros(&point.x);
    add_product(hessian, &variables, &values, &mut gradient, context)?;

    let (mut selection, mut greedy) = (Selection::new(problem), Greedy::new());
    let mut least_size = if problem.totals.len() > FEW_EQUALITIES { size } else { 0 };
    let (mut patience, mut spent, mut stalls) = (Patience::new(), 0.0, 0);
    let small = knob("SET", SMALL_SET as f64) as usize;
    let trace = knob("TRACE", 0.0) > 0.0;
    let (switch, carry) = (knob("SWITCH", 0.25), knob("CARRY", 0.33));
    loop {
        context.monitor.check()?;
        let reduced = point.reduced(problem, &gradient);
        let residual = point.residual(problem, &reduced, context.tolerance);
        if residual.is_within(context.tolerance) {
            return Ok((Status::Converged, gradient));
        }
        if !residual.stationarity.is_finite() || stalls == 3 {
            return Ok((Status::Stalled, gradient));
        }
        patience.record(residual.stationarity.max(context.tolerance), spent);
        let (free, pass) = (point.free_count(problem), (size * size) as f64);
        let newton_work =
            work::dense_newton(large_set(free).min(size).min(capacity), free.min(capacity));
        if trace {
            eprintln!(
                "ws {} {:?} free {free} obj {} spent {:.1e} newton {:.1e} second {}",
                context.effort.working_sets,
                residual,
                point.objective(problem, &gradient),
                patience.spent,
                newton_work,
                order == Order::Second
            );
        }
        if order == Order::First && patience.spent > switch * newton_work + 3.0 * pass {
            (order, patience) = (Order::Second, Patience::new());
        } else if order == Order::Second && patience.spent > 4.0 * newton_work + 3.0 * pass {
            if least_size < capacity {
                (least_size, patience) = (2 * large_set(free).max(least_size), Patience::new());
            } else if patience.spent > HOPELESS_PASSES * pass {
                return Ok((Status::Stalled, gradient));
            }
        }

        let (set, carried) = match order {
            Order::First => (small.min(capacity), (small.min(capacity) as f64 * carry) as usize),
            Order::Second => {
                let set = large_set(free).max(least_size).min(capacity);
                if free <= set * 2 / 3 {
                    selection.admit_all();
                }
                (set, if free <= set * 2 / 3 { free } else { set / 2 })
            }
        };
        // While the equalities are unmet, even a steep move uphill may be needed.
        let is_feasible = residual.feasibility <= Residual::FEASIBLE;
        let reach = if is_feasible && order == Order::First {
            residual.stationarity
        } else {
            f64::INFINITY
        };
        let variables = selection.next(hessian, problem, point, (&reduced, reach), (set, carried));
        let matrix = hessian.submatrix(&variables);
        let mut part = problem.restricted(&variables, &point.x);
        let start = gather(&point.x, &variables);
        let mut moved = Iterate { x: start.clone(), multipliers: point.multipliers.clone() };
        let slopes = gather(&gradient, &variables);
        let is_whole = variables.len() == size;
        context.effort.working_sets += 1;

        let mut status = Status::Converged;
        if order == Order::First {
            spent = greedy.descend(&matrix, &part, &slopes, &mut moved, context.tolerance);
        } else {
            let backwards: Vec<_> = start.iter().map(|x| -x).collect();
            let (held, values) = non_zeros(&backwards);
            part.linear = slopes;
            add_rows(&mut part.linear, &matrix, &held, &values);
            // Accuracy far beyond that of the other variables would be wasted.
            let aim = if is_whole { 0.0 } else { residual.stationarity * knob("AIM", 0.01) };
            let tolerance = aim.max(context.tolerance / 2.0);
            let mut inner = Context { tolerance, ..*context };
            status =
                newton::solve(&mut DenseSystem::new(&matrix), &part, &mut moved, &mut inner)?.0;
            (context.effort, spent) =
                (inner.effort, work::dense_newton(variables.len(), free.min(set)));
        }
        drop(matrix);

        stalls = if status == Status::Stalled { stalls + 1 } else { 0 };
        let mut next = point.clone();
        variables.iter().zip(&moved.x).for_each(|(&i, &x)| next.x[i] = x);
        if status == Status::Infeasible && !is_whole {
            status = find_feasible(problem, &mut next, context)?;
        } else {
            next.multipliers = moved.multipliers;
        }
        let change: Vec<_> = next.x.iter().zip(&point.x).map(|(new, old)| new - old).collect();
        let (changed, steps) = non_zeros(&change);
        add_product(hessian, &changed, &steps, &mut gradient, context)?;
        *point = next;
        spent += (size * (changed.len() + 50) + 8 * variables.len().pow(2)) as f64;
        if matches!(status, Status::Infeasible | Status::Unbounded) {
            return Ok((status, gradient));
        }
    }
}

/// The most variables in a set. With many equalities, that must be all of them.
fn capacity(problem: &Problem, context: &Context) -> Result<usize> {
    let (size, equalities) = (problem.size(), problem.totals.len());
    let least = if equalities > FEW_EQUALITIES { size } else { size.min(64) };
    let bytes = (MATRICES * least * least + equalities * (least + equalities)) * size_of::<f64>();
    context.memory.ensure_fits("the solver", bytes, "raise --memory")?;
    Ok((context.memory.0 / MATRICES / size_of::<f64>()).isqrt().min(size))
}

/// A product in parts, between which the solve can be cancelled.
fn add_product(
    hessian: &mut dyn Hessian,
    variables: &[usize],
    steps: &[f64],
    gradient: &mut [f64],
    context: &Context,
) -> Result<()> {
    let part = if hessian.factor().is_some() { usize::MAX } else { 2048 };
    for (variables, steps) in variables.chunks(part).zip(steps.chunks(part)) {
        context.monitor.check()?;
        hessian.add_product(variables, steps, gradient);
    }
    Ok(())
}

/// Moves to a nearby feasible point, by solving the problem without its objective.
fn find_feasible(problem: &Problem, point: &mut Iterate, context: &mut Context) -> Result<Status> {
    let constraints = Problem { linear: vec![0.0; problem.size()], ..problem.clone() };
    let nothing = FactoredHessian::new(Dense::<f64>::zeros(problem.size(), 0).into())?;
    let mut moved = Iterate { x: point.x.clone(), multipliers: vec![0.0; problem.totals.len()] };
    let mut system = FactorSystem::new(&nothing, &constraints);
    let (status, _) = newton::solve(&mut system, &constraints, &mut moved, context)?;
    point.x = moved.x;
    Ok(status)
}
