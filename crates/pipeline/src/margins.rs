//! Classifiers fitted by the dual QP.

use tutelage_core::{Dense, Error, Monitor, Result};
use tutelage_mil::{
    self as mil, ClassFit, Costs, Kernel, KernelSettings, Quota, Settings, Trainer, TrainingSet,
};

use crate::candidate::Candidate;
use crate::evaluation::mean;
use crate::fit::Fit;
use crate::problem::Problem;
use crate::space::Space;
use crate::{ClassReport, LowRank, Method, Options, PrivilegedRows, Shift};

/// The weight that a row keeps when the teacher has no trust in it.
const LEAST_TRUST: f64 = 1e-3;

/// Fits each of `candidates`. Neighbours share kernels, and start from each other's solutions.
///
/// `trust` is the teacher's, with a row for each class.
pub(crate) fn fit_each(
    problem: &Problem,
    space: &Space,
    weights: Option<&[f64]>,
    trust: Option<&Dense<f64>>,
    candidates: &[&Candidate],
    monitor: &Monitor,
) -> Result<Vec<Result<Fit>>> {
    let mut fits = Vec::new();
    for alike in candidates.chunk_by(|a, b| a.has_slack_function() == b.has_slack_function()) {
        let trainer = trainer(problem, space, weights, alike, monitor)?;
        let settings = alike.iter().map(|candidate| settings(problem, candidate, space));
        let settings = settings.collect::<Result<Vec<_>>>()?;
        let classes: Vec<_> = problem.classes().enumerate().collect();
        let by_class = trainer.side_by_side(&classes, |&(at, class)| {
            let mut fits: Vec<Result<ClassFit>> = Vec::new();
            for (candidate, settings) in alike.iter().zip(&settings) {
                let trust = trust.map(|trust| trust.row(at));
                let weights = class_weights(problem, class, candidate, settings, trust);
                let mut earlier = fits.iter().zip(alike).rev();
                let warm = earlier.find(|(_, other)| other.method() == candidate.method());
                let warm = warm.and_then(|(fit, _)| fit.as_ref().ok());
                match trainer.fit_class(class, settings, weights.as_deref(), warm) {
                    Err(error) if !matches!(error, Error::NotConverged(_)) => return Err(error),
                    fit => fits.push(fit),
                }
            }
            Ok(fits.into_iter())
        });
        let mut by_class = by_class?;
        for (candidate, settings) in alike.iter().zip(&settings) {
            let own: Vec<_> = by_class.iter_mut().filter_map(Iterator::next).collect();
            let own = own.into_iter().collect::<Result<Vec<_>>>();
            fits.push(
                own.and_then(|own| gather(problem, space, &trainer, candidate, settings, &own)),
            );
        }
    }
    Ok(fits)
}

fn trainer<'a>(
    problem: &'a Problem,
    space: &'a Space,
    weights: Option<&'a [f64]>,
    candidates: &[&Candidate],
    monitor: &Monitor,
) -> Result<Trainer<'a>> {
    let mut data = TrainingSet::new(&space.features.rows, &problem.labels)?;
    let privileged = space.privileged.as_ref().filter(|_| candidates[0].has_slack_function());
    if let Some((embedding, view)) = privileged.zip(problem.privileged.as_ref()) {
        data = data.privileged_where(&embedding.rows, &view.present)?;
    }
    data = space.target.iter().try_fold(data, TrainingSet::target)?;
    data = problem.bags.iter().try_fold(data, TrainingSet::bags)?;
    data = weights.into_iter().try_fold(data, TrainingSet::weights)?;
    let kernels = KernelSettings {
        kernel: Some(space.features.kernel),
        privileged_kernel: privileged.map(|embedding| embedding.kernel),
        rank: space.gram.rank,
        memory: space.gram.memory,
        seed: space.gram.seed,
        is_reused: candidates.len() * problem.task.classes.len() > 1,
    };
    Trainer::new(&data, &kernels, monitor)
}

/// What the user set, and otherwise the defaults.
fn settings(problem: &Problem, candidate: &Candidate, space: &Space) -> Result<Settings> {
    let options = &candidate.options;
    let method = match candidate.method() {
        Method::Smil => mil::Method::Smil,
        Method::MiSvm => mil::Method::MiSvm,
        Method::MilCpb => mil::Method::MilCpb,
        _ => mil::Method::Svm,
    };
    let usual = match options.is_paper() {
        true => Settings::paper(method),
        false => Settings {
            costs: usual_costs(problem, method, candidate, space)?,
            ..Settings::new(method)
        },
    };
    Ok(Settings {
        costs: Costs {
            c: options.c.unwrap_or(usual.costs.c),
            c_privileged: options.c_privileged.unwrap_or(usual.costs.c_privileged),
            slack_penalty: options.slack_penalty.unwrap_or(usual.costs.slack_penalty),
            c_domain: options.c_domain.unwrap_or(usual.costs.c_domain),
            mmd_weight: options.mmd_weight,
        },
        bag_size: options.bag_size.unwrap_or(usual.bag_size),
        quota: options.positive_ratio.map(Quota::Share).or(usual.quota),
        privileged_rows: match options.privileged_rows {
            Some(PrivilegedRows::All) => mil::PrivilegedRows::All,
            _ => mil::PrivilegedRows::Positive,
        },
        tolerance: options.tol.unwrap_or(usual.tolerance),
        ..usual
    })
}

/// Costs in the inverse of the kernels' variances, which frees them from the features' units.
/// The weights' unit is divided out too.
fn usual_costs(
    problem: &Problem,
    method: mil::Method,
    candidate: &Candidate,
    space: &Space,
) -> Result<Costs> {
    let usual = Settings::new(method).costs;
    let variance = space.features.variance()?;
    let privileged = space.privileged.as_ref().filter(|_| candidate.has_slack_function());
    let privileged_variance = privileged.map_or(Ok(variance), |view| view.variance())?;
    let c =
        candidate.options.c.unwrap_or(usual.c * candidate.cost / variance / problem.mean_weight());
    Ok(Costs {
        c,
        c_privileged: usual.c_privileged * c,
        slack_penalty: usual.slack_penalty * privileged_variance / variance,
        c_domain: usual.c_domain * c,
        mmd_weight: None,
    })
}

/// The factors on the rows' weights while one class is learned.
fn class_weights(
    problem: &Problem,
    class: usize,
    candidate: &Candidate,
    settings: &Settings,
    trust: Option<&[f64]>,
) -> Option<Vec<f64>> {
    let of_positive = |weight: &dyn Fn(usize) -> f64| {
        let rows = problem.positive_rows(class).into_iter().enumerate();
        rows.map(|(row, is_positive)| if is_positive { weight(row) } else { 1.0 }).collect()
    };
    match candidate.method() {
        Method::Teacher => trust.map(|trust| of_positive(&|row| trust[row].max(LEAST_TRUST))),
        // A positive bag is one sample, but stands for all of its rows.
        Method::Smil if !settings.paper => Some(of_positive(&|row| {
            let given = problem.bags.as_ref().map(|bags| &bags.members()[bags.bag_of_row()[row]]);
            given.map_or(settings.bag_size, Vec::len) as f64
        })),
        _ => None,
    }
}

/// One candidate's fits to each class, as one.
fn gather(
    problem: &Problem,
    space: &Space,
    trainer: &Trainer,
    candidate: &Candidate,
    settings: &Settings,
    fits: &[ClassFit],
) -> Result<Fit> {
    let report = |(fit, label): (&ClassFit, &String)| ClassReport {
        label: label.clone(),
        status: fit.status.to_string(),
        objective: fit.objective,
        trace: fit.trace.clone(),
    };
    let mean_weight =
        |row: usize| mean(fits.iter().flat_map(|fit| &fit.domain_weights).map(|own| own[row]));
    let mmd = |end: usize| mean(fits.iter().flat_map(|fit| fit.mmd).map(|mmd| mmd[end]));
    let shift = mmd(0).zip(mmd(1)).filter(|_| space.features.kernel != Kernel::Precomputed);
    let functions = trainer.expansion(fits)?;
    Ok(Fit {
        name: name(candidate, settings, space.target.is_some()),
        settings: in_force(problem, space, candidate, settings),
        scaling: space.features.scaling.clone(),
        classes: fits.iter().zip(&problem.task.classes).map(report).collect(),
        low_rank: trainer.gram().kept().map(|kept| LowRank { rank: functions.points(), kept }),
        domain_weights: (0..problem.rows()).map(mean_weight).collect(),
        shift: shift.map(|(mmd_before, mmd_after)| Shift { mmd_before, mmd_after }),
        functions,
    })
}

/// The name in the literature.
fn name(candidate: &Candidate, settings: &Settings, is_adapted: bool) -> String {
    let is_everywhere = settings.privileged_rows == mil::PrivilegedRows::All;
    let base = match (candidate.method(), candidate.has_slack_function()) {
        (Method::Teacher, _) => "Teacher".into(),
        (Method::Svm, true) => if is_everywhere { "SVM+" } else { "pSVM+" }.into(),
        (_, true) => format!("{}-PI", settings.method),
        (_, false) => settings.method.to_string(),
    };
    if is_adapted { base + "-DA" } else { base }
}

/// The candidate's options, with the defaults that had an effect filled in.
fn in_force(
    problem: &Problem,
    space: &Space,
    candidate: &Candidate,
    settings: &Settings,
) -> Options {
    let mut options = candidate.settings();
    space.record(&mut options, candidate.uses_privileged);
    (options.c, options.tol) = (Some(settings.costs.c), Some(settings.tolerance));
    if candidate.has_slack_function() {
        options.c_privileged = Some(settings.costs.c_privileged);
        options.slack_penalty = Some(settings.costs.slack_penalty);
    }
    if space.target.is_some() {
        options.c_domain = Some(settings.costs.c_domain);
    }
    let has_quota = settings.method != mil::Method::Svm;
    if has_quota && problem.bags.is_none() {
        options.bag_size = Some(settings.bag_size);
    }
    if let Quota::Share(share) = settings.quota_for(problem.bags.is_some())
        && (has_quota || settings.paper)
    {
        options.positive_ratio = Some(share);
    }
    options
}
