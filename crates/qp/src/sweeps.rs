//! Coordinate descent in random order on `H = F F'`, with the equalities held by an augmented
//! Lagrangian. It keeps `F'x`, so a step costs only its own row of `F`.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use tutelage_core::Result;
use tutelage_linalg::{axpy, dot};

use crate::iterate::{Iterate, floored, natural_penalties, violation};
use crate::momentum::{Momentum, Snapshot};
use crate::problem::difference;
use crate::solver::Context;
use crate::work::{self, Patience};
use crate::{Factor, Problem, Residual};

/// The first penalty on the equalities, relative to the Hessian.
const STIFFNESS: f64 = 0.1;
/// The share of another path's work that sweeps may spend without halving the violation.
const FAIR_SHARE: f64 = 0.15;

/// Improves `point` until it converges, which gives the gradient `Hx + c`, or until it has cost a
/// fair share of the `alternative`: the work of another path, given the number of free variables.
pub(crate) fn solve(
    factor: &dyn Factor,
    problem: &Problem,
    point: &mut Iterate,
    alternative: impl Fn(usize) -> f64,
    context: &mut Context,
) -> Result<Option<Vec<f64>>> {
    let (size, tolerance) = (problem.size(), context.tolerance);
    let diagonal: Vec<_> = floored(&factor.map_rows(size, |i| factor.norm_squared(i))).collect();
    let mut penalties = natural_penalties(problem, &diagonal);
    penalties.iter_mut().for_each(|penalty| *penalty *= STIFFNESS);
    let mut state = State { factor, problem, diagonal, penalties, image: factor.image(&point.x) };

    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut active: Vec<_> = (0..size).collect();
    let (mut patience, mut worst, mut aim) = (Patience::new(), f64::INFINITY, tolerance);
    let (mut momentum, mut since_extrapolation, mut last_whole) =
        (Momentum::default(), 0.0, f64::INFINITY);
    if point.x.iter().any(|&x| x != 0.0) {
        let gradient = factor.map_rows(size, |i| problem.linear[i] + factor.dot(i, &state.image));
        let residual = point.residual(problem, &point.reduced(problem, &gradient));
        if residual.is_within(tolerance) {
            return Ok(Some(gradient));
        }
    }
    loop {
        context.monitor.check()?;
        context.effort.sweeps += 1;
        let (visited, is_whole) = (active.len(), active.len() == size);
        active.shuffle(&mut random);
        worst = state.sweep(point, &mut active, worst);
        if is_whole {
            last_whole = worst;
        }
        let mut spent = (visited + 16) as f64 * work::row(factor.row_cost());

        since_extrapolation += spent;
        if worst > aim && since_extrapolation > work::between_extrapolations(size, factor.rank()) {
            state.extrapolate(point, &mut momentum);
            since_extrapolation = 0.0;
        }

        if worst <= aim {
            // The sweep saw each gradient at a different point, and not the dropped variables'.
            let mut repaired = point.clone();
            repaired.repair(problem, |i| state.diagonal[i].recip());
            let image = factor.image(&repaired.x);
            let gradient = factor.map_rows(size, |i| problem.linear[i] + factor.dot(i, &image));
            let reduced = repaired.reduced(problem, &gradient);
            let residual = repaired.residual(problem, &reduced);
            if residual.is_within(tolerance) {
                *point = repaired;
                return Ok(Some(gradient));
            }
            if residual.feasibility > Residual::FEASIBLE {
                state.penalties.iter_mut().for_each(|penalty| *penalty *= 4.0);
            } else {
                aim *= 0.7;
            }
            worst = residual.stationarity;
            active = (0..size)
                .filter(|&i| reduced[i].abs() <= worst || problem.is_free(i, point.x[i]))
                .collect();
            spent += size as f64 * work::row(factor.row_cost()) / 2.0;
        } else if worst < last_whole / 16.0 {
            active = (0..size).collect();
        }
        patience.record(worst.max(tolerance), spent);
        let free = active.iter().filter(|&&i| problem.is_free(i, point.x[i])).count();
        if !worst.is_finite() || patience.spent > FAIR_SHARE * alternative(free) {
            return Ok(None);
        }
    }
}

struct State<'a> {
    factor: &'a dyn Factor,
    problem: &'a Problem,
    diagonal: Vec<f64>,
    penalties: Vec<f64>,
    /// `F'x`.
    image: Vec<f64>,
}

impl State<'_> {
    /// Moves down the valley, if the augmented Lagrangian is lower there once the bounds are restored.
    fn extrapolate(&mut self, point: &mut Iterate, momentum: &mut Momentum) {
        let Self { factor, problem, ref penalties, .. } = *self;
        let here =
            Snapshot { x: std::mem::take(&mut point.x), image: std::mem::take(&mut self.image) };
        let linear = problem.linear_gradient(&point.multipliers);
        let slope = |s: &Snapshot| dot(&s.x, &linear) + dot(&s.image, &here.image);
        let pulls = |s: &Snapshot| -> Vec<_> {
            problem.equalities.iter().zip(penalties).map(|(row, p)| p * dot(row, &s.x)).collect()
        };
        let curvature = |s: &Snapshot, t: &Snapshot| {
            let rows = problem.equalities.iter().zip(pulls(s));
            dot(&s.image, &t.image) + rows.map(|(row, pull)| pull * dot(row, &t.x)).sum::<f64>()
        };
        let better =
            momentum.plane_minimum(&here, slope, curvature).and_then(|(mut far, amplification)| {
                let x = problem.clipped(&far.x);
                axpy(&mut far.image, 1.0, &factor.image(&difference(&x, &far.x)));
                far.x = x;
                let step = far.minus(&here);
                (slope(&step) + curvature(&step, &step) / 2.0 < 0.0).then(|| {
                    axpy(&mut point.multipliers, 1.0, &pulls(&step));
                    (far, amplification)
                })
            });
        let (snapshot, amplification) = better.unwrap_or((here, 0.0));
        (point.x, self.image) = (snapshot.x.clone(), snapshot.image.clone());
        momentum.remember(snapshot, amplification);
    }

    /// Minimises along each active variable in turn, then updates the multipliers. Variables that
    /// a bound holds more firmly than `firm` are dropped. Returns the largest violation met.
    fn sweep(&mut self, point: &mut Iterate, active: &mut Vec<usize>, firm: f64) -> f64 {
        let Self { factor, problem, .. } = *self;
        let Iterate { x, multipliers } = point;
        for (k, excess) in problem.excess(x).into_iter().enumerate() {
            multipliers[k] += self.penalties[k] * excess;
        }
        let mut worst = 0.0_f64;
        active.retain(|&i| {
            let mut slope = problem.linear[i] + factor.dot(i, &self.image);
            let mut curvature = self.diagonal[i];
            for (k, row) in problem.equalities.iter().enumerate() {
                slope += row[i] * multipliers[k];
                curvature += row[i] * row[i] * self.penalties[k];
            }
            let violation = violation(x[i], slope, problem.lower[i], problem.upper[i]);
            if violation == 0.0 {
                return slope.abs() <= firm;
            }
            worst = worst.max(violation);
            let moved = problem.clip(i, x[i] - slope / curvature);
            let step = moved - std::mem::replace(&mut x[i], moved);
            factor.add_row(i, step, &mut self.image);
            for (k, row) in problem.equalities.iter().enumerate() {
                multipliers[k] += self.penalties[k] * row[i] * step;
            }
            true
        });
        worst
    }
}
