//! What a user should be told about a finished training job.

use tutelage_core::{Monitor, Result};

use crate::fit::Fit;
use crate::job::Outcome;
use crate::problem::{Problem, select};
use crate::shift::Difference;
use crate::{KernelKind, Method, Options, TrainingData};
use tutelage_linalg::spaced;

/// The most labels that one note names.
const NAMED: usize = 5;
/// The training rows that are scored in search of both signs: a few, and then more.
const SCORED_ROWS: [usize; 2] = [16, 256];

pub(crate) fn explain(
    data: &TrainingData,
    options: &Options,
    problem: &Problem,
    outcome: &Outcome,
) -> Vec<String> {
    let mut notes = unused_inputs(data, problem, outcome);
    notes.extend(stray_rows(outcome.strays));
    notes.extend(unused_options(options, problem, &outcome.fit.settings));
    notes.extend(rare_classes(problem));
    notes.extend(assumed_positive(options, problem));
    notes.extend(outcome.one_sided.clone());
    if let Some(low_rank) = outcome.fit.low_rank.filter(|_| options.rank.is_none()) {
        notes.push(format!(
            "The rows are too many for exact ridge regression, so the kernel was approximated at \
             rank {}. --rank sets another; --method svm is exact.",
            low_rank.rank
        ));
    }
    notes
}

fn unused_inputs(data: &TrainingData, problem: &Problem, outcome: &Outcome) -> Vec<String> {
    let settings = &outcome.fit.settings;
    let mut notes = Vec::new();
    match (&data.privileged, &problem.privileged) {
        (Some(_), None) => notes
            .push("No row has a privileged view, or shares a word with another, so none was used."),
        (_, Some(_)) if settings.privileged_kernel.is_some() => {}
        (_, Some(_)) if outcome.search.is_some() => {
            notes.push("The privileged view did not help on held-out rows, so it was not used.");
        }
        (_, Some(_)) => {
            notes.push("Ridge regression does not use the privileged view; --method teacher does.")
        }
        (None, None) => {}
    }
    notes.extend(problem.target.as_ref().and_then(|_| use_of_target(outcome)));
    if data.validation.is_some() && outcome.calibration.is_none() && outcome.search.is_none() {
        notes.push("The preset leaves nothing to choose, so the validation rows were not used.");
    }
    notes.into_iter().map(String::from).collect()
}

fn use_of_target(outcome: &Outcome) -> Option<&'static str> {
    Some(match (outcome.difference, outcome.fit.domain_weights.is_some()) {
        (Some(Difference::None), true) => {
            "The target rows show no shift beyond chance and the classes' shares, so reweighting \
             can gain little."
        }
        (Some(Difference::None), false) => {
            "The target rows show no shift beyond chance and the classes' shares, so they were \
             not used."
        }
        (Some(Difference::Selection), _) => {
            "The target rows are like the training rows in other proportions, so the features \
             were not aligned. Expect little gain."
        }
        (Some(Difference::Unalignable), true) => {
            "Aligning the features brought the target rows no nearer, so the training rows were \
             only reweighted."
        }
        (Some(Difference::Unalignable), false) => {
            "Aligning the features brought the target rows no nearer, so they were not used."
        }
        (None, false) => {
            "Ridge regression cannot use target rows with a precomputed kernel; --method svm does."
        }
        (Some(Difference::Features), _) | (None, true) => return None,
    })
}

fn stray_rows(count: usize) -> Option<String> {
    let rows = if count == 1 { "row was" } else { "rows were" };
    (count > 0)
        .then(|| format!("{count} target {rows} left out: all zeros, or far from the others."))
}

fn unused_options(given: &Options, problem: &Problem, used: &Options) -> Option<String> {
    let is_dual = !matches!(used.method(), Method::Ridge | Method::Teacher);
    let has_slack_function = is_dual && used.privileged_kernel.is_some();
    let has_quota = is_dual && used.method() != Method::Svm;
    let is_poly = [used.kernel, used.privileged_kernel].contains(&Some(KernelKind::Poly));
    let has_mmd = problem.target.is_some() && used.method() != Method::Ridge;
    let options = [
        ("--gamma", given.gamma.is_some(), used.gamma.is_some()),
        ("--degree", given.degree.is_some(), is_poly),
        ("--coef0", given.coef0.is_some(), is_poly),
        ("--privileged-gamma", given.privileged_gamma.is_some(), used.privileged_gamma.is_some()),
        ("--c-privileged", given.c_privileged.is_some(), has_slack_function),
        ("--slack-penalty", given.slack_penalty.is_some(), has_slack_function),
        ("--c-domain", given.c_domain.is_some(), has_mmd),
        ("--mmd-weight", given.mmd_weight.is_some(), has_mmd),
        ("--bag-size", given.bag_size.is_some(), has_quota && problem.bags.is_none()),
    ];
    let idle: Vec<_> =
        options.into_iter().filter(|option| option.1 && !option.2).map(|option| option.0).collect();
    (!idle.is_empty())
        .then(|| format!("This method, kernel and data have no use for {}.", idle.join(", ")))
}

/// Bags, and doubts about labels, treat the two labels differently. Of two numbers the greater is
/// surely the positive, but words have only their spelling.
fn assumed_positive(options: &Options, problem: &Problem) -> Option<String> {
    let (positive, rest) = (&problem.task.classes[0], problem.task.rest.as_ref()?);
    let has_quota = matches!(options.method(), Method::Smil | Method::MiSvm | Method::MilCpb);
    let matters = has_quota || problem.bags.is_some() || problem.privileged.is_some();
    (problem.task.is_pair() && matters && positive.parse::<f64>().is_err()).then(|| {
        format!(
            "{positive:?} was taken as the label that was searched for, and {rest:?} as the \
             trusted background. If it is the other way round, add --positive {rest:?}."
        )
    })
}

fn rare_classes(problem: &Problem) -> Option<String> {
    let counts = problem.labels.counts();
    let is_rare =
        |class: &&String| problem.labels.find(class).is_some_and(|class| counts[class] < 3);
    let rare = list(problem.task.classes.iter().filter(is_rare))?;
    Some(format!("There are only one or two rows of {rare}: too few to learn much from."))
}

/// Explains classifiers that put training rows or bags of both kinds on one side of their threshold.
pub(crate) fn one_sided(
    problem: &Problem,
    fit: &Fit,
    threshold: f64,
    monitor: &Monitor,
) -> Result<Option<String>> {
    let task = &problem.task;
    let mut suspects: Vec<_> = problem.classes().enumerate().collect();
    suspects.retain(|_| task.rest.is_some() || task.several);
    for count in SCORED_ROWS {
        let mut rows = Vec::new();
        for &(_, class) in &suspects {
            let is_positive = problem.positive_rows(class);
            for side in [true, false] {
                let own: Vec<_> = (0..problem.rows()).filter(|&r| is_positive[r] == side).collect();
                rows.extend(
                    spaced(own.len(), (count / 2 / suspects.len()).max(2)).map(|at| own[at]),
                );
            }
        }
        if let Some(bags) = &problem.bags {
            let mut chosen = select(bags.bag_of_row(), &rows);
            chosen.sort_unstable();
            chosen.dedup();
            rows = chosen.into_iter().flat_map(|bag| bags.members()[bag].clone()).collect();
        }
        if rows.is_empty() {
            break;
        }
        let bags = problem.bags.as_ref().map(|bags| bags.select(&rows));
        let scores =
            fit.score(&problem.features.select(&rows), bags.as_ref(), &monitor.silent())?;
        let is_above = |row, at: usize| scores.row(row)[at] > threshold;
        suspects
            .retain(|&(at, _)| (1..scores.rows()).all(|row| is_above(row, at) == is_above(0, at)));
    }
    let classes = suspects.iter().map(|&(at, _)| &task.classes[at]);
    Ok(list(classes).map(|classes| {
        format!(
            "In a sample of the training rows, the scores for {classes} all have one sign: one side \
             outweighs what the features tell. The scores may still rank well. To move the \
             threshold, try --weights balanced or a larger --c."
        )
    }))
}

/// The first few labels, quoted, unless there are none.
fn list<'a>(labels: impl Iterator<Item = &'a String>) -> Option<String> {
    let labels: Vec<_> = labels.map(|label| format!("{label:?}")).collect();
    match labels.len() {
        0 => None,
        1..=NAMED => Some(labels.join(", ")),
        count => Some(format!("{} and {} more", labels[..NAMED].join(", "), count - NAMED)),
    }
}
