//! Carrying out plans, with the work that they share done once.

use tutelage_core::{Error, Monitor, Result};
use tutelage_mil::{Fit, Space, Workspace};

use crate::data::problem::Problem;
use crate::options::Options;
use crate::plan::Plan;

/// A plan that has been carried out.
pub(crate) struct Fitted {
    pub fit: Fit,
    /// The options that repeat it.
    pub settings: Options,
}

pub(crate) fn fit(problem: &Problem, plan: &Plan, monitor: &Monitor) -> Result<Fitted> {
    fit_each(problem, std::slice::from_ref(plan), monitor)?.swap_remove(0)
}

/// Carries out plans that have one space. One whose settings do not work spoils no other.
pub(crate) fn fit_each(
    problem: &Problem,
    plans: &[Plan],
    monitor: &Monitor,
) -> Result<Vec<Result<Fitted>>> {
    let Some(first) = plans.first() else { return Ok(Vec::new()) };
    let uses_privileged = plans.iter().any(|plan| plan.learner().uses().privileged);
    let space = Space::new(&problem.training_set(uses_privileged)?, &first.space)?;
    let mut workspace = Workspace::new(&space, plans.len(), monitor);
    let carry_out = |plan: &Plan| match plan.learner().learn(&mut workspace) {
        Ok(mut fit) => {
            let pooling = plan.pooling(&fit);
            fit.model = fit.model.pooled_by(pooling);
            Ok(Ok(Fitted { settings: plan.in_force(&space, &fit), fit }))
        }
        Err(error @ (Error::NotConverged(_) | Error::Unworkable { .. })) => Ok(Err(error)),
        Err(error) => Err(error),
    };
    plans.iter().map(carry_out).collect()
}
