//! Every entrant's fit on one split, with the work that they share done once.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use tutelage_core::{Error, Monitor, Result};
use tutelage_linalg::KernelKind;
use tutelage_mil::Fit;

use super::entrant::{Entrant, View};
use crate::data::problem::Problem;
use crate::fit::fit_each;
use crate::job;
use crate::options::{Method, Options};
use crate::plan::Plan;
use crate::report::ClassReport;
use crate::select::scored::Scored;
use crate::select::splits::Split;
use crate::select::{Selection, tuned_baselines};

/// One entrant's scores for the held-out rows, and how its first class was solved.
pub(super) struct Attempt {
    pub scored: Scored,
    pub convergence: ClassReport,
}

/// Each entrant's attempt, or why it did not converge. `progress` hears how many are done.
pub(super) fn contest(
    split: &Split,
    entrants: &[Entrant],
    options: &Options,
    is_validated: bool,
    progress: &dyn Fn(usize) -> Result<()>,
    monitor: &Monitor,
) -> Result<Vec<Result<Attempt>>> {
    progress(0)?;
    let plain = given(&split.training, Entrant::BASELINE, options)?;
    let named = |method| Options { method: Some(method), ..options.clone() };
    let [baseline, ridge] =
        tuned_baselines(&plain, Plan::new(&named(Method::Svm), &plain), monitor)?;
    // Named methods share the tuned kernel, and the cost tuned for their kind of loss, so that a
    // difference comes from the method or the input, and not from the tuning.
    let plan = |method: Method, problem: &Problem| {
        let mut plan = Plan::new(&named(method), problem);
        if method != Method::Auto {
            let tuned = if method.dual().is_some() { &baseline } else { &ridge };
            (plan.space.features, plan.c) = (tuned.space.features, tuned.c);
        }
        plan
    };
    let mut adapted = job::adapt(&split.training, &baseline, monitor)?;
    // Held-out training rows are brought to the aligned space as the other training rows are.
    if let Some(maps) = adapted.as_mut().and_then(|a| a.maps.as_mut()).filter(|_| !is_validated) {
        maps.target = maps.source.clone();
    }

    // Entrants with the same inputs share their kernels, unless they search or adapt first.
    let mut order: Vec<_> = entrants.iter().copied().zip(0..).collect();
    let is_direct = |entrant: Entrant| entrant.method != Method::Auto && !entrant.has_target;
    order.sort_by_key(|&(entrant, _)| (!is_direct(entrant), entrant.view as u8));
    let mut attempts = Vec::new();
    for batch in order.chunk_by(|a, b| is_direct(a.0) && is_direct(b.0) && a.0.view == b.0.view) {
        let first = batch[0].0;
        let problem = given(&split.training, first, options)?;
        let plans: Vec<_> =
            batch.iter().map(|(entrant, _)| plan(entrant.method, &problem)).collect();
        let fits: Vec<_> = if is_direct(first) {
            fit_each(&problem, &plans, monitor)?.into_iter().map(|fitted| Ok(fitted?.fit)).collect()
        } else {
            let plan = plans[0].clone();
            let selection = Selection { plan, grid: None, validation: None, calibrates: false };
            let adapted = adapted.as_ref().filter(|_| first.has_target);
            match job::run_adapted(&problem, &selection, adapted, monitor) {
                Err(error) if !matches!(error, Error::NotConverged(_)) => return Err(error),
                outcome => vec![outcome.map(|outcome| outcome.fitted.fit)],
            }
        };
        attempts.extend(batch.iter().map(|&(_, place)| place).zip(tested(split, fits, monitor)?));
        progress(attempts.len())?;
    }
    attempts.sort_by_key(|&(place, _): &(usize, _)| place);
    Ok(attempts.into_iter().map(|(_, attempt)| attempt).collect())
}

fn tested(
    split: &Split,
    fits: Vec<Result<Fit>>,
    monitor: &Monitor,
) -> Result<Vec<Result<Attempt>>> {
    let models: Vec<_> = fits.iter().flatten().map(|fit| &fit.model).collect();
    let mut scores = split.score(&models, monitor)?;
    let attempt = |fit: Result<Fit>| {
        let convergence = ClassReport::of_each(&fit?).swap_remove(0);
        Ok(Attempt { scored: scores.remove(0), convergence })
    };
    Ok(fits.into_iter().map(attempt).collect())
}

/// The problem with only those extra inputs that `entrant` gets.
fn given<'a>(problem: &'a Problem, entrant: Entrant, options: &Options) -> Result<Problem<'a>> {
    let mut problem = problem.view();
    problem.target.take_if(|_| !entrant.has_target);
    if entrant.view == View::Absent {
        (problem.privileged, problem.evidence) = (None, Vec::new());
    }
    if entrant.view != View::Shuffled {
        return Ok(problem);
    }
    let mut order: Vec<_> = (0..problem.rows()).collect();
    order.shuffle(&mut ChaCha8Rng::seed_from_u64(options.seed));
    problem.evidence.iter_mut().for_each(|evidence| *evidence = evidence.select(&order));
    if let Some(view) = &mut problem.privileged {
        *view = view.select(&order);
        // A kernel stays one only if its columns move with its rows.
        if options.privileged_kernel == Some(KernelKind::Precomputed) {
            let (origin, mut columns) = (&problem.origin, Vec::from_iter(0..view.values.columns()));
            origin.iter().zip(&order).for_each(|(&to, &from)| columns[to] = origin[from]);
            view.values = view.values.select_columns(&columns)?;
        }
    }
    Ok(problem)
}
