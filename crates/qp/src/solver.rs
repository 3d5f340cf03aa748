//! The choice of path.

use tutelage_core::{Memory, Monitor, Result, ensure_count};

use crate::iterate::Iterate;
use crate::newton::{self, FactorSystem};
use crate::problem::ensure_finite;
use crate::schedule::{self, Order};
use crate::tolerance::Tolerance;
use crate::{Effort, Factor, Hessian, Problem, Solution, Status, sweeps, work, working_sets};

/// The most equalities that coordinate descent takes.
pub(crate) const FEW_EQUALITIES: usize = 4;

/// The solver's settings.
#[derive(Clone, Debug)]
pub struct Solver {
    tolerance: Tolerance,
    memory: Memory,
    monitor: Monitor,
}

impl Default for Solver {
    fn default() -> Self {
        Self {
            tolerance: Tolerance::Relative(1e-6),
            memory: Memory::default(),
            monitor: Monitor::default(),
        }
    }
}

/// What every path of one solve shares.
pub(crate) struct Context<'a> {
    /// The bound on the stationarity.
    pub(crate) tolerance: f64,
    pub(crate) memory: Memory,
    pub(crate) monitor: &'a Monitor,
    pub(crate) effort: Effort,
}

/// How a path ended, with the gradient `Hx + c` there.
pub(crate) type Ending = (Status, Vec<f64>);

impl Solver {
    /// Bounds [`Residual::stationarity`](crate::Residual::stationarity), so that the scale of the
    /// objective does not change the answer. The default is 1e-6.
    ///
    /// Where no entry of `Hx` reaches 1, the bound is this share of the largest. Where rounding
    /// puts the bound out of reach, this share of the largest entry of `Hx` or `c` is enough.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Tolerance::Relative(tolerance), ..self }
    }

    /// Bounds the stationarity by exactly this much, in place of [`tolerance`](Self::tolerance).
    /// It is for callers who know the units of their gradient.
    pub fn absolute_tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Tolerance::Absolute(tolerance), ..self }
    }

    /// Bounds the matrices that the solver forms. The default is 1 GiB.
    pub fn memory(self, memory: Memory) -> Self {
        Self { memory, ..self }
    }

    /// Lets `monitor` cancel a solve.
    pub fn monitor(self, monitor: &Monitor) -> Self {
        Self { monitor: monitor.clone(), ..self }
    }

    /// Solves from the point of the box nearest to zero.
    pub fn solve(&self, hessian: &mut dyn Hessian, problem: &Problem) -> Result<Solution> {
        let multipliers = vec![0.0; problem.totals.len()];
        self.solve_from(hessian, problem, &vec![0.0; problem.size()], &multipliers)
    }

    /// Solves from a warm start, such as the solution of a similar problem. It need not be feasible.
    pub fn solve_from(
        &self,
        hessian: &mut dyn Hessian,
        problem: &Problem,
        x: &[f64],
        multipliers: &[f64],
    ) -> Result<Solution> {
        ensure_count("rows of the Hessian", hessian.size(), problem.size())?;
        ensure_count("variables of the warm start", x.len(), problem.size())?;
        ensure_count("multipliers of the warm start", multipliers.len(), problem.totals.len())?;
        ensure_finite("the warm start", x).and(ensure_finite("the warm start", multipliers))?;

        let Self { tolerance, memory, ref monitor } = *self;
        let mut point = Iterate { x: problem.clipped(x), multipliers: multipliers.to_vec() };
        let mut effort = Effort::default();
        let stage = |tolerance| {
            let mut context = Context { tolerance, memory, monitor, effort };
            let (status, gradient) = run(hessian, problem, &mut point, &mut context)?;
            effort = context.effort;
            point.centre_multipliers(problem, &gradient);
            let bound_multipliers = point.reduced(problem, &gradient);
            Ok(Solution {
                status,
                objective: point.objective(problem, &gradient),
                residual: point.residual(problem, &bound_multipliers),
                bound_multipliers,
                effort,
                x: point.x.clone(),
                multipliers: point.multipliers.clone(),
            })
        };
        // From inside the thread pool, the many short parallel steps need no hand-over.
        rayon::scope(|_| tolerance.reach(problem, stage))
    }
}

fn run(
    hessian: &mut dyn Hessian,
    problem: &Problem,
    point: &mut Iterate,
    context: &mut Context,
) -> Result<Ending> {
    let (memory, has_few_equalities) = (context.memory, problem.totals.len() <= FEW_EQUALITIES);
    let Some(factor) = hessian.factor() else {
        let order = if has_few_equalities { Order::First } else { Order::Second };
        return working_sets::solve(hessian, problem, point, order, context);
    };
    let cheapest = |free| {
        let paths = Finish::costs(factor, problem, free, memory).into_iter();
        paths.fold((Finish::WorkingSets, f64::INFINITY), |a, b| if b.1 < a.1 { b } else { a })
    };
    if has_few_equalities
        && let Some(gradient) =
            sweeps::solve(factor, problem, point, |free| cheapest(free).1, context)?
    {
        return Ok((Status::Converged, gradient));
    }
    match cheapest(point.free_count(problem)).0 {
        Finish::Direct => {
            return newton::solve(
                &mut FactorSystem::direct(factor, problem),
                problem,
                point,
                context,
            );
        }
        Finish::Iterative => {
            let mut system = FactorSystem::iterative(factor, problem);
            let ending = newton::solve(&mut system, problem, point, context)?;
            if ending.0 != Status::Stalled {
                return Ok(ending);
            }
        }
        Finish::WorkingSets => {}
    }
    working_sets::solve(hessian, problem, point, Order::Second, context)
}

/// The second-order paths for a Hessian that has a factor.
#[derive(Clone, Copy)]
enum Finish {
    Direct,
    Iterative,
    WorkingSets,
}

impl Finish {
    fn costs(
        factor: &dyn Factor,
        problem: &Problem,
        free: usize,
        memory: Memory,
    ) -> [(Self, f64); 3] {
        let (size, rank, row_cost) = (problem.size(), factor.rank(), factor.row_cost());
        let direct = match FactorSystem::bytes(rank, problem) <= memory.0 {
            true => work::factor_newton(size, rank, row_cost),
            false => f64::INFINITY,
        };
        [
            (Self::Direct, direct),
            (Self::Iterative, work::iterative_newton(size, rank, row_cost)),
            (Self::WorkingSets, schedule::second_order_work(size, free, row_cost)),
        ]
    }
}
