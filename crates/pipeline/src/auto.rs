//! The candidates of `auto`: first a kernel, chosen with the cheapest method, then a method and a
//! cost on that kernel.

use std::ops::RangeInclusive;

use tutelage_core::{Monitor, Result};

use crate::candidate::Candidate;
use crate::problem::Problem;
use crate::search::Search;
use crate::{BagScore, KernelKind, Method, Options, Scale};
use tutelage_linalg::Moments;

/// The factor between neighbouring values of `gamma`.
const STEP: f64 = 3.0;
/// The steps that `gamma` may lie from its default.
const STEPS: RangeInclusive<i32> = -1..=4;
/// Steps that are always tried. A fine pattern shows no gain until the kernel is sharp enough.
const FIRST_STEPS: [i32; 2] = [1, 3];
/// Factors on the default cost. The SVM's rise, so that each solve starts from the last.
const RIDGE_COSTS: [f64; 5] = [1.0, 0.4, 3.0, 10.0, 30.0];
const SVM_COSTS: [f64; 2] = [1.0, 6.0];
/// Columns whose spreads are within this factor gain nothing from a trial without scaling.
const ALIKE: f64 = 1.5;

/// Runs the search. Whatever `options` sets stays as it is.
pub(crate) fn explore(
    search: &mut Search,
    problem: &Problem,
    options: &Options,
    monitor: &Monitor,
) -> Result<()> {
    search.ignore_doubted(problem, options, monitor)?;
    let mut scout = Candidate::new(problem, options, Method::Ridge);
    if !scout.is_ridge_exact || needs_dual(problem, options) {
        scout.options.method = Some(Method::Svm);
        scout.options.bag_score = options.bag_score.or(Some(BagScore::Mean));
    }
    choose_kernel(search, problem, &scout, monitor)?;
    let kernel = search.best().clone();
    search.run(methods(problem, options, &kernel), monitor)
}

/// Whether only the dual QP can use what the user gave.
fn needs_dual(problem: &Problem, options: &Options) -> bool {
    let is_precomputed = options.kernel == Some(KernelKind::Precomputed);
    let sets_reweighting = options.c_domain.or(options.mmd_weight).is_some();
    problem.target.is_some() && (sets_reweighting || is_precomputed)
}

fn choose_kernel(
    search: &mut Search,
    problem: &Problem,
    scout: &Candidate,
    monitor: &Monitor,
) -> Result<()> {
    let options = &scout.options;
    let kind = options.kernel.unwrap_or(KernelKind::Rbf);
    let mut unscaled = scout.clone();
    let is_scaled =
        options.scale.is_none() && !matches!(kind, KernelKind::Chi2 | KernelKind::Precomputed);
    // A given gamma suits one scaling only.
    if is_scaled && options.gamma.is_none() && spreads_differ(problem) {
        unscaled.options.scale = Some(Scale::None);
    }
    search.run([scout.clone(), unscaled], monitor)?;
    if options.gamma.is_some() || !matches!(kind, KernelKind::Rbf | KernelKind::Chi2) {
        return Ok(());
    }
    let scaled = search.best().clone();
    let sharper = |steps| Candidate { sharpness: STEP.powi(steps), ..scaled.clone() };
    search.run(FIRST_STEPS.map(sharper), monitor)?;
    loop {
        let best = search.best().clone();
        let at = best.sharpness.log(STEP).round() as i32;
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

/// The methods and costs to try on the chosen kernel.
fn methods(problem: &Problem, options: &Options, kernel: &Candidate) -> Vec<Candidate> {
    let candidate = |method, cost| {
        let mut candidate = Candidate::new(problem, options, method);
        candidate.options.scale = kernel.options.scale;
        candidate.sharpness = kernel.sharpness;
        candidate.cost = if options.c.is_some() { 1.0 } else { cost };
        candidate
    };
    let has_privileged = problem.privileged.is_some();
    let mut candidates = Vec::new();
    if kernel.is_regression() {
        for cost in RIDGE_COSTS {
            candidates.push(candidate(Method::Ridge, cost));
            candidates.extend(has_privileged.then(|| candidate(Method::Teacher, cost)));
        }
        // Only ridge regression learns from the target rows' guessed labels, which gains far more
        // than any difference between methods, and which folds of the training rows cannot show.
        if problem.target.is_some() {
            return candidates;
        }
    }
    for cost in SVM_COSTS {
        let mut svm = Candidate {
            cost: candidate(Method::Svm, cost).cost,
            uses_privileged: false,
            ..kernel.clone()
        };
        svm.options.method = Some(Method::Svm);
        svm.options.bag_score = options.bag_score.or(Some(BagScore::Mean));
        candidates.push(svm);
        let teacher = candidate(Method::Teacher, cost);
        candidates.extend((has_privileged && !teacher.is_regression()).then_some(teacher));
    }
    if has_privileged && options.c_privileged.or(options.slack_penalty).is_some() {
        candidates.push(candidate(Method::Svm, 1.0));
    }
    if problem.bags.is_some() || options.bag_size.is_some() || options.positive_ratio.is_some() {
        candidates.extend([Method::Smil, Method::MiSvm].map(|method| candidate(method, 1.0)));
    }
    candidates
}
