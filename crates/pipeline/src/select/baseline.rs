//! The tuned SVM that other methods are measured against.

use tutelage_core::{Monitor, Result};

use super::kernel::choose_kernel;
use super::search::Search;
use crate::data::problem::Problem;
use crate::options::Method;
use crate::plan::Plan;

/// The factors on the default cost: the span of a usual grid, in the order that is quickest to fit.
const COSTS: [f64; 6] = [0.03, 0.1, 0.3, 1.0, 10.0, 100.0];

/// The `svm`, and ridge regression on the same kernel, with the scaling, the kernel's width and
/// their costs chosen on folds of the problem. Whatever the user or a preset has set stays as it is.
pub(crate) fn tuned_baselines(
    problem: &Problem,
    svm: Plan,
    monitor: &Monitor,
) -> Result<[Plan; 2]> {
    let ridge = Plan { method: Method::Ridge, ..svm.clone() };
    if !svm.is_tuned {
        return Ok([svm, ridge]);
    }
    let search = || Search::new(problem, None, svm.space.seed);
    let mut kernels = search()?;
    choose_kernel(&mut kernels, problem, &ridge, monitor)?;
    let space = kernels.best().space;
    let at_best_cost = |plan: &Plan, mut search: Search| -> Result<Plan> {
        let costs = COSTS.map(|factor| Plan { space, c: plan.c.varied(factor), ..plan.clone() });
        search.run(costs, monitor)?;
        Ok(Plan { space, ..search.best().clone() })
    };
    Ok([at_best_cost(&svm, search()?)?, at_best_cost(&ridge, kernels)?])
}
