//! Finding the notes on a finished training job.

use tutelage_linalg::Step;
use tutelage_mil::{Difference, Model};

use crate::data::TrainingData;
use crate::data::problem::Problem;
use crate::job::Outcome;
use crate::note::Note;
use crate::options::Options;
use crate::plan::Plan;

pub(crate) fn explain(
    data: &TrainingData,
    plan: &Plan,
    problem: &Problem,
    outcome: &Outcome,
) -> Vec<Note> {
    let Outcome { fitted, calibration, search, outliers, one_sided, .. } = outcome;
    let has_chosen = calibration.is_some() || search.is_some();
    let unasked = fitted.fit.low_rank.filter(|_| plan.space.rank.is_none());
    let ignores_evidence = !problem.evidence.is_empty()
        && fitted.settings.method == Some(plan.method)
        && !plan.learner().uses().evidence;
    let notes = [
        data.privileged.as_ref().and_then(|_| use_of_view(plan, problem, outcome)),
        ignores_evidence.then_some(Note::UnusedEvidence),
        problem.target.as_ref().and_then(|_| use_of_target(outcome)),
        (data.validation.is_some() && !has_chosen).then_some(Note::UnusedValidation),
        (*outliers > 0).then_some(Note::TargetOutliers(*outliers)),
        unless_empty(unused_settings(&plan.given, &fitted.settings)).map(Note::UnusedSettings),
        unless_empty(rare_classes(problem)).map(Note::RareClasses),
        unless_empty(clipped_columns(problem, &fitted.fit.model)).map(Note::Clipped),
        positive_label(plan, problem, &fitted.fit.model),
        unless_empty(one_sided.clone()).map(Note::OneSided),
        unasked.map(|low_rank| Note::Approximated(low_rank.rank)),
    ];
    notes.into_iter().flatten().collect()
}

fn unless_empty<T>(items: Vec<T>) -> Option<Vec<T>> {
    (!items.is_empty()).then_some(items)
}

fn use_of_view(plan: &Plan, problem: &Problem, outcome: &Outcome) -> Option<Note> {
    match &problem.privileged {
        None => Some(Note::EmptyView),
        Some(_) if outcome.fitted.fit.in_force.privileged => None,
        Some(_) if outcome.fitted.settings.method == Some(plan.method) => Some(Note::UnusedView),
        Some(_) => Some(Note::UnhelpfulView),
    }
}

fn use_of_target(outcome: &Outcome) -> Option<Note> {
    let fit = &outcome.fitted.fit;
    let reweighted = fit.domain_weights.is_some();
    match outcome.difference {
        Some(Difference::None) => Some(Note::NoShift { reweighted }),
        Some(Difference::Selection) => Some(Note::SelectedTarget { reweighted }),
        Some(Difference::Features) if fit.model.is_aligned() => Some(Note::Aligned),
        Some(Difference::Features) => (!fit.name.ends_with("-DA")).then_some(Note::UnhelpfulTarget),
        None => (!reweighted).then_some(Note::UnusedTarget),
    }
}

fn unused_settings(given: &Options, used: &Options) -> Vec<&'static str> {
    let is_unused = |(given, used): &((_, Option<f64>), (_, Option<f64>))| {
        given.1.is_some() && used.1.is_none()
    };
    let pairs = given.numbers().into_iter().zip(used.numbers());
    pairs.filter(is_unused).map(|((name, _), _)| name).collect()
}

/// The paper's methods treat two labels differently. Outside the preset a search tries both ways. In
/// it, the greater of two numbers is surely the positive, but words have only their spelling.
fn positive_label(plan: &Plan, problem: &Problem, model: &Model) -> Option<Note> {
    let (positive, rest) = (problem.task.classes[0].clone(), problem.task.rest.clone()?);
    if model.is_negated() {
        return Some(Note::FoundPositive(rest));
    }
    let is_assumed = problem.task.is_pair() && !plan.is_tuned && plan.favours_a_label(problem);
    (is_assumed && positive.parse::<f64>().is_err())
        .then_some(Note::AssumedPositive { positive, rest })
}

/// The user's columns, from 0, in which the model clips outliers.
fn clipped_columns(problem: &Problem, model: &Model) -> Vec<usize> {
    let own = |column: usize| match &problem.narrowing.steps[..] {
        [Step::Select(kept)] => kept[column],
        _ => column,
    };
    match model.scaling().steps.first() {
        Some(Step::Clip(limits)) => limits.iter().map(|limits| own(limits.column)).collect(),
        _ => Vec::new(),
    }
}

fn rare_classes(problem: &Problem) -> Vec<String> {
    let counts = problem.labels.counts();
    let is_rare =
        |class: &&String| problem.labels.find(class).is_some_and(|class| counts[class] < 3);
    problem.task.classes.iter().filter(is_rare).cloned().collect()
}
