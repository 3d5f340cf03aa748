//! The candidates of a search: first a kernel, chosen with the cheapest method, then a method and a
//! cost on that kernel.

use std::num::NonZeroUsize;

use tutelage_core::{Monitor, Result};
use tutelage_linalg::KernelKind;
use tutelage_mil::{RidgeRegression, Svm, TargetUse};

use super::kernel::{choose_kernel, climb, scales, with_scale};
use super::search::Search;
use crate::data::problem::Problem;
use crate::options::Method;
use crate::plan::Plan;

/// While the lowest cost is the best, it is divided by this, up to [`LOWER_COSTS`] times. Very noisy
/// labels and many near-duplicates call for costs far below the usual ones.
const COST_STEP: f64 = 4.0;
const LOWER_COSTS: usize = 3;
/// On more rows than this, `auto` approximates the kernel of a method whose time would grow with
/// their square, at [`RANK`].
const EXACT_ROWS: usize = 8192;
const RANK: usize = 1024;

/// Runs the search for a named method, or for `auto`. Whatever the user set stays as it is.
pub(super) fn explore(
    search: &mut Search,
    problem: &Problem,
    plan: &Plan,
    monitor: &Monitor,
) -> Result<()> {
    choose_kernel(search, problem, &scout(plan), monitor)?;
    let scouted = Plan { space: search.best().space, ..plan.clone() };
    let may_be_wrong = search.doubt_labels(problem, monitor)?;
    search.test_doubts(&scout(&scouted), monitor)?;
    let mut methods = match plan.method {
        Method::Auto => suitable_methods(problem, &scouted, may_be_wrong),
        _ => vec![scouted],
    };
    search.keep(|tried| methods.iter().any(|plan| plan.method == tried.method));

    // Where labels are wrong, the teacher's student takes over ridge regression's search of costs.
    let is_teacher = |plan: &Plan| plan.learner().uses().evidence;
    let is_taught = search.has_doubts() && methods.iter().skip(1).any(is_teacher);
    let untaught = is_taught.then(|| methods.remove(0));
    // The scout says little of the kernel that suits a search for the telling rows of a bag.
    let seeks_rows = |plan: &Plan| problem.bags.is_some() && plan.favours_a_label(problem);
    let scales = methods.iter().any(seeks_rows).then(|| scales(search, problem, plan));
    let each_scale = |plan: Plan| match scales.as_ref().filter(|_| seeks_rows(&plan)) {
        Some(scales) => scales.iter().map(|&scale| with_scale(&plan, scale)).collect(),
        None => vec![plan],
    };
    let candidates =
        methods.into_iter().flat_map(each_scale).flat_map(|plan| each_way(plan, problem));
    search.run(candidates.flat_map(at_each_cost), monitor)?;
    if seeks_rows(search.best()) {
        climb(search, plan, monitor)?;
    }
    lower_cost(search, monitor)?;
    let taught = search.best_of(is_teacher).cloned();
    search.run(untaught.zip(taught).map(|(plan, best)| Plan { c: best.c, ..plan }), monitor)?;
    // The mended labels flatter the teacher, and its judges are coarser on all rows than on a sample.
    if is_taught && problem.rows() > 2 * search.first_training_rows().len() {
        search.favour(|plan| !is_teacher(plan));
    }
    // On a few bags the best of many candidates is mostly the luckiest, and their statistics are
    // seldom far behind.
    search.favour(|plan| plan.learner().uses().bags && !plan.favours_a_label(problem));
    Ok(())
}

fn at_each_cost(plan: Plan) -> impl Iterator<Item = Plan> {
    let factors = plan.learner().cost_factors().iter();
    factors.map(move |&factor| Plan { c: plan.c.varied(factor), ..plan.clone() })
}

fn lower_cost(search: &mut Search, monitor: &Monitor) -> Result<()> {
    for _ in 0..LOWER_COSTS {
        let best = search.best().clone();
        if best.learner().cost_factors().len() == 1 || search.has_tried_below(&best) {
            break;
        }
        search.run([Plan { c: best.c.varied(COST_STEP.recip()), ..best }], monitor)?;
    }
    Ok(())
}

/// Ridge regression, the cheapest method, which chooses the kernel for all of them.
pub(super) fn scout(plan: &Plan) -> Plan {
    // An SVM's cost is no cost for ridge regression.
    let c = if plan.learner().is_linear_in_rows() { plan.c } else { RidgeRegression::default().c };
    Plan { method: Method::Ridge, c, ..plan.clone() }
}

/// The methods that can use what the user gave, and need nothing more, the cheapest first.
fn suitable_methods(problem: &Problem, plan: &Plan, may_be_wrong: bool) -> Vec<Plan> {
    let given = &plan.given;
    let cuts_bags = given.bag_size.is_some() || given.positive_ratio.is_some();
    // Self-training gains far more than any difference between methods, which folds of the
    // training rows cannot show. It needs the kernel among the target rows, though.
    let is_precomputed = plan.space.features.kernel == KernelKind::Precomputed;
    let reweights = problem.target.is_some() && (plan.sets_reweighting() || is_precomputed);
    let target_use = if reweights { TargetUse::Reweighting } else { TargetUse::SelfTraining };

    let suitable = |&method: &Method| {
        let mut plan = Plan { method, ..plan.clone() };
        let learner = plan.learner();
        let uses = learner.uses();
        // A method that is slow on many rows must offer something that ridge regression does not.
        let is_worthwhile =
            learner.is_linear_in_rows() || uses.bags || uses.privileged || reweights;
        let suits = plan.suits(problem)
            && is_worthwhile
            && (problem.bags.is_some() || cuts_bags || !uses.bags)
            && (may_be_wrong || !uses.evidence)
            && (problem.target.is_none() || uses.target == target_use);
        if !learner.is_linear_in_rows() && problem.rows() > EXACT_ROWS {
            plan.space.rank = plan.space.rank.or(NonZeroUsize::new(RANK));
        }
        suits.then_some(plan)
    };
    Method::ALL.iter().filter(|method| method.is_tried_by_auto()).filter_map(suitable).collect()
}

/// The plan or, if it treats two labels differently and the user favoured neither, one plan with
/// each as the label that was searched for.
fn each_way(plan: Plan, problem: &Problem) -> Vec<Plan> {
    let task = &problem.task;
    if !(task.is_pair() && plan.favours_a_label(problem)) || has_labels_by_row(problem) {
        return vec![plan];
    }
    let one_way = |(is_reversed, label): (bool, Option<&String>)| Plan {
        svm: Svm { is_reversed, ..plan.svm },
        found_positive: label.cloned(),
        ..plan.clone()
    };
    [(false, task.classes.first()), (true, task.rest.as_ref())].map(one_way).into()
}

/// Whether most bags with the scored label have rows of the other too. The rows' labels have then said
/// which is the positive one, whereas a few such bags are slips.
fn has_labels_by_row(problem: &Problem) -> bool {
    let (Some(bags), Some(class)) = (&problem.bags, problem.classes().next()) else { return false };
    let own = problem.labels.mask(class);
    let positive = bags.members().iter().filter(|bag| bag.iter().any(|&row| own[row]));
    let pure = positive.clone().filter(|bag| bag.iter().all(|&row| own[row]));
    2 * pure.count() <= positive.count()
}
