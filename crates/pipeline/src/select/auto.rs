//! The candidates of `auto`: first a kernel, chosen with the cheapest method, then a method and a
//! cost on that kernel.

use std::ops::RangeInclusive;

use tutelage_core::{Monitor, Result};
use tutelage_linalg::{KernelKind, Moments, Scale};
use tutelage_mil::{Parameter, TargetUse};

use super::search::Search;
use crate::data::problem::Problem;
use crate::options::{BagScore, Method};
use crate::plan::Plan;

/// The factor between neighbouring values of `gamma`.
const STEP: f64 = 3.0;
/// The steps that `gamma` may lie from its default.
const STEPS: RangeInclusive<i32> = -1..=4;
/// Steps that are always tried. A fine pattern shows no gain until the kernel is sharp enough.
const FIRST_STEPS: [i32; 2] = [1, 3];
/// Columns whose spreads are within this factor gain nothing from a trial without scaling.
const ALIKE: f64 = 1.5;

/// Runs the search. Whatever the user set stays as it is.
pub(super) fn explore(
    search: &mut Search,
    problem: &Problem,
    plan: &Plan,
    monitor: &Monitor,
) -> Result<()> {
    let mut methods = suitable_methods(problem, plan);
    choose_kernel(search, problem, &methods[0], monitor)?;
    let space = search.best().space;
    let is_teacher = |plan: &Plan| plan.learner().uses().evidence;
    if !search.doubt_labels(problem, monitor)? {
        methods.retain(|plan| !is_teacher(plan));
    }
    // Where labels are wrong, the teacher's student takes over the scout's search of the costs.
    let scout = (search.has_doubts() && methods.iter().any(is_teacher)).then(|| methods.remove(0));
    let at_each_cost = |plan: Plan| {
        let factors = plan.learner().cost_factors().iter();
        factors.map(move |&factor| Plan { space, c: plan.c.varied(factor), ..plan.clone() })
    };
    search.run(methods.into_iter().flat_map(at_each_cost), monitor)?;
    let taught = search.best_of(is_teacher).cloned();
    search
        .run(scout.zip(taught).map(|(scout, best)| Plan { method: scout.method, ..best }), monitor)
}

/// The methods that can use what the user gave, and need nothing more, the cheapest first.
fn suitable_methods(problem: &Problem, plan: &Plan) -> Vec<Plan> {
    let given = &plan.given;
    let has_bags =
        problem.bags.is_some() || given.bag_size.is_some() || given.positive_ratio.is_some();
    // Self-training gains far more than any difference between methods, which folds of the
    // training rows cannot show. It needs the kernel among the target rows, though.
    let is_precomputed = plan.space.features.kernel == KernelKind::Precomputed;
    let target_use = match plan.sets_reweighting() || is_precomputed {
        true => TargetUse::Reweighting,
        false => TargetUse::SelfTraining,
    };
    let suitable = |&method: &Method| {
        let plan = Plan { method, ..plan.clone() };
        let uses = plan.learner().uses();
        let suits =
            (has_bags || !uses.bags) && (problem.target.is_none() || uses.target == target_use);
        // A method that gives each row its bag's label learns what the bag's mean row is like.
        let bag_score = plan.bag_score.or((!uses.bags).then_some(BagScore::Mean));
        suits.then_some(Plan { bag_score, ..plan })
    };
    Method::ALL.iter().filter(|method| method.is_tried_by_auto()).filter_map(suitable).collect()
}

pub(super) fn choose_kernel(
    search: &mut Search,
    problem: &Problem,
    scout: &Plan,
    monitor: &Monitor,
) -> Result<()> {
    let view = scout.space.features;
    // A given gamma suits one scaling only.
    let is_open = matches!(view.gamma, Parameter::Relative(_));
    let mut unscaled = scout.clone();
    if is_open && view.scale.is_none() && view.scale() != Scale::None && spreads_differ(problem) {
        unscaled.space.features.scale = Some(Scale::None);
    }
    search.run([scout.clone(), unscaled], monitor)?;
    if !is_open || !matches!(view.kernel, KernelKind::Rbf | KernelKind::Chi2) {
        return Ok(());
    }
    let scaled = search.best().clone();
    let sharper = |steps: i32| {
        let mut plan = scaled.clone();
        plan.space.features.gamma = view.gamma.varied(STEP.powi(steps));
        plan
    };
    search.run(FIRST_STEPS.map(sharper), monitor)?;
    loop {
        let best = search.best().clone();
        let at = STEPS.clone().find(|&steps| sharper(steps) == best).unwrap_or_default();
        let neighbours = [at - 1, at + 1].into_iter().filter(|steps| STEPS.contains(steps));
        search.run(neighbours.map(sharper), monitor)?;
        if *search.best() == best {
            return Ok(());
        }
    }
}

fn spreads_differ(problem: &Problem) -> bool {
    let spreads = Moments::new(&problem.features, |_| 1.0).bounded_deviations();
    let varying = || spreads.iter().copied().filter(|&spread| spread > 0.0);
    varying().fold(0.0, f64::max) > ALIKE * varying().fold(f64::INFINITY, f64::min)
}
