//! How large the next working set is, and which method solves it.

use tutelage_core::{Memory, Remedy, Result};

use crate::solver::FEW_EQUALITIES;
use crate::work::{self, Patience};
use crate::{Problem, Residual};

/// The variables of a first-order set, whose matrix then stays in the second-level cache.
pub(crate) const SMALL_SET: usize = 384;
/// Matrices of a set's size that exist at once: its Hessian, and a factor or a summand of it.
const MATRICES: usize = 3;
/// The share of a Newton solve's work that small sets may spend without halving the violation.
const FAIR_SHARE: f64 = 0.25;
/// Passes over the variables that count against no method: the violation falls only once most
/// variables have been visited several times.
const FREE_PASSES: f64 = 8.0;
/// Passes over the variables, at the largest size, after which no gain means a stall.
const HOPELESS_PASSES: f64 = 2000.0;

/// The method that solves a working set.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Order {
    First,
    Second,
}

/// One working set.
pub(crate) struct Plan {
    pub(crate) order: Order,
    pub(crate) size: usize,
    /// How many free variables come from the last set. With `None`, every free variable joins.
    pub(crate) carried: Option<usize>,
    /// The steepest move uphill that is worth a place.
    pub(crate) uphill: f64,
}

/// Goes from small sets to large ones, and on to larger ones, whenever progress stops.
pub(crate) struct Schedule {
    order: Order,
    variables: usize,
    least_set: usize,
    /// The largest set that fits in memory.
    capacity: usize,
    patience: Patience,
}

impl Schedule {
    pub(crate) fn new(problem: &Problem, order: Order, memory: Memory) -> Result<Self> {
        let (variables, equalities) = (problem.size(), problem.totals.len());
        let least_set = if equalities > FEW_EQUALITIES { variables } else { variables.min(64) };
        let values = MATRICES * least_set.pow(2) + equalities * (least_set + equalities);
        memory.ensure_fits("the solver", values * size_of::<f64>(), &[Remedy::Raise("memory")])?;
        let capacity = (memory.0 / MATRICES / size_of::<f64>()).isqrt().min(variables);
        Ok(Self { order, variables, least_set, capacity, patience: Patience::new() })
    }

    /// Plans a set, after the last one cost `spent`. `None` means that nothing helps any more.
    pub(crate) fn next(
        &mut self,
        residual: Residual,
        tolerance: f64,
        free: usize,
        spent: f64,
    ) -> Option<Plan> {
        self.patience.record(residual.stationarity.max(tolerance), spent);
        let newton =
            work::dense_newton(large_set(free).min(self.capacity), free.min(self.capacity));
        let pass = (self.variables as f64).powi(2);
        let idle = self.patience.spent - FREE_PASSES * pass;
        match self.order {
            Order::First if idle > FAIR_SHARE * newton => {
                (self.order, self.patience) = (Order::Second, Patience::new());
            }
            Order::Second if idle > 4.0 * newton && self.least_set < self.capacity => {
                self.least_set = 2 * large_set(free).max(self.least_set);
                self.patience = Patience::new();
            }
            Order::Second if idle > (4.0 * newton).max(HOPELESS_PASSES * pass) => return None,
            _ => {}
        }
        Some(self.plan(residual, free))
    }

    fn plan(&self, residual: Residual, free: usize) -> Plan {
        let (order, mut uphill) = (self.order, f64::INFINITY);
        if order == Order::Second {
            let size = large_set(free).max(self.least_set).min(self.capacity);
            return Plan {
                order,
                size,
                carried: (free > size * 2 / 3).then_some(size / 2),
                uphill,
            };
        }
        // While the equalities are unmet, even a steep move uphill may be needed.
        if residual.feasibility <= Residual::FEASIBLE {
            uphill = residual.stationarity;
        }
        let size = SMALL_SET.min(self.capacity);
        Plan { order, size, carried: Some(size / 3), uphill }
    }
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
