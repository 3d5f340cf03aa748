//! From a checked problem to one fit: adapting to the target, choosing a plan, carrying it out.

use tutelage_core::{Monitor, Result};
use tutelage_linalg::{KernelKind, Scale};
use tutelage_mil::{Adaptation, Adapted, Difference, DomainMaps, TargetUse};

use crate::data::problem::Problem;
use crate::fit::{Fitted, fit};
use crate::one_sided::one_sided;
use crate::plan::Plan;
use crate::report::{SearchReport, Shift};
use crate::select::calibration::Calibration;
use crate::select::splits::HeldOut;
use crate::select::{Choice, Selection};

/// A fit whose model takes the user's rows, and how it came about.
pub(crate) struct Outcome {
    pub fitted: Fitted,
    pub calibration: Option<Calibration>,
    pub search: Option<SearchReport>,
    /// The distance to the target rows, if there were any.
    pub shift: Option<Shift>,
    /// What sets the target rows apart, if they were tested.
    pub difference: Option<Difference>,
    /// The number of target rows that were left out.
    pub outliers: usize,
    /// The classes whose training scores all have one sign.
    pub one_sided: Vec<String>,
}

pub(crate) fn run(problem: &Problem, selection: &Selection, monitor: &Monitor) -> Result<Outcome> {
    run_adapted(problem, selection, adapt(problem, &selection.plan, monitor)?.as_ref(), monitor)
}

/// What sets the target rows apart and how to bridge it, if there are any that `plan` can test.
pub(crate) fn adapt(problem: &Problem, plan: &Plan, monitor: &Monitor) -> Result<Option<Adapted>> {
    let is_testable = plan.is_tuned && plan.space.features.kernel != KernelKind::Precomputed;
    let Some(target) = problem.target.as_ref().filter(|_| is_testable) else { return Ok(None) };
    let adaptation = Adaptation { space: plan.space, ..Adaptation::default() };
    adaptation.adapt(&problem.training_set(false)?, target, monitor).map(Some)
}

pub(crate) fn run_adapted(
    problem: &Problem,
    selection: &Selection,
    adapted: Option<&Adapted>,
    monitor: &Monitor,
) -> Result<Outcome> {
    let Some(adapted) = adapted else { return choose_and_fit(problem, selection, monitor) };
    let plan = &selection.plan;
    // Whoever chose the paper's MMD term, by its method or by its costs, gets it in any case.
    let reweights = |plan: &Plan| {
        plan.sets_reweighting() || plan.learner().uses().target == TargetUse::Reweighting
    };
    let reweights =
        selection.grid.as_ref().map_or(reweights(plan), |all| all.iter().any(reweights));

    let mut problem = problem.view();
    problem.target = (adapted.may_help() || reweights).then(|| adapted.target.view());
    problem.target_shares.clone_from(&adapted.shares);
    let outcome = match &adapted.maps {
        Some(maps) => run_aligned(&problem, selection, maps, monitor)?,
        None => choose_and_fit(&problem, selection, monitor)?,
    };
    let [mmd_before, aligned] = adapted.mmd;
    let weights = outcome.fitted.fit.domain_weights.as_ref();
    let mmd_after = weights.map_or(Ok(aligned), |weights| adapted.mmd_with(weights))?;
    Ok(Outcome {
        shift: Some(Shift { mmd_before, mmd_after }),
        difference: Some(adapted.difference),
        outliers: adapted.outliers,
        ..outcome
    })
}

/// New rows, validation rows among them, are taken to come from the target's domain.
fn run_aligned(
    problem: &Problem,
    selection: &Selection,
    maps: &DomainMaps,
    monitor: &Monitor,
) -> Result<Outcome> {
    let aligned = Problem { features: maps.source.apply(&problem.features)?, ..problem.view() };
    let validation = match selection.validation {
        Some(rows) => Some(HeldOut { features: maps.target.apply(&rows.features)?, ..rows.view() }),
        None => None,
    };
    let mut unscaled = Selection { validation: validation.as_ref(), ..selection.clone() };
    if maps.is_projection() {
        unscaled.plans_mut().for_each(|plan| plan.space.features.scale = Some(Scale::None));
    }
    let mut outcome = choose_and_fit(&aligned, &unscaled, monitor)?;
    outcome.fitted.fit.model = outcome.fitted.fit.model.for_target(maps.target.clone());
    if !outcome.fitted.fit.name.ends_with("-DA") {
        outcome.fitted.fit.name += "-DA";
    }
    // Under a scale that was chosen here, a repeat might not align the domains.
    outcome.fitted.settings.scale = selection.plan.given.scale;
    Ok(outcome)
}

fn choose_and_fit(problem: &Problem, selection: &Selection, monitor: &Monitor) -> Result<Outcome> {
    let Choice { plan, calibration, search } = selection.choose(problem, monitor)?;
    let fitted = fit(problem, &plan, monitor)?;
    let threshold = calibration.map_or(0.0, |calibration| calibration.threshold);
    Ok(Outcome {
        one_sided: one_sided(problem, &fitted.fit.model, threshold, monitor)?,
        shift: fitted.fit.mmd.map(|[mmd_before, mmd_after]| Shift { mmd_before, mmd_after }),
        fitted,
        calibration,
        search,
        difference: None,
        outliers: 0,
    })
}
