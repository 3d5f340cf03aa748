//! Whether the methods, the privileged view and the target rows help on a user's own data.

mod plan;
mod report;
mod run;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use tutelage_core::{Monitor, Result};
use tutelage_eval::search;

use self::plan::{Input, name, plan};
pub use self::report::{Comparison, Entry, Verdict};
use self::run::{Run, findings};
use crate::data::problem::Problem;
use crate::job;
use crate::plan::Plan;
use crate::select::Selection;
use crate::select::scored::Scored;
use crate::select::splits::{HeldOut, Split, Splits};
use crate::{ClassReport, KernelKind, Options, TrainingData};

/// The training rows that a comparison uses, however many there are.
const ROWS: usize = 4000;

/// Trains each method with and without each extra input, and tests all on the same rows: the
/// validation rows if there are any, and otherwise folds. `options.method` keeps that one alone
/// beside the plain SVM.
pub fn compare(data: &TrainingData, options: &Options, monitor: &Monitor) -> Result<Comparison> {
    let options = &options.checked()?;
    let (problem, columns) = (Problem::new(data, options)?, data.features.columns()?);
    let test = HeldOut::given(data, &columns, &problem.task)?;
    let splits = Splits::new(&problem, test.as_ref(), ROWS, options.seed)?;
    let plan = plan(&problem, options);
    let quiet = monitor.silent();
    let trials = search(
        &plan,
        &splits.folds,
        monitor,
        |fold| splits.split(fold),
        |split, _, &(method, input)| {
            let options = Options { method: Some(method), ..options.clone() };
            split
                .is_learnable()
                .then(|| train_and_score(split, &options, input, &quiet))
                .transpose()
        },
    )?;

    let mut runs = Vec::new();
    for (&(method, input), outcomes) in plan.iter().zip(trials.outcomes) {
        let name = name(method, input, problem.privileged.is_some());
        runs.push(Run::new(
            method,
            input,
            name,
            outcomes.into_iter().flatten().collect(),
            options.seed,
        )?);
    }
    let mut notes = findings(&runs);
    notes.extend(limits(&problem, &splits));
    let unit = if problem.bags.is_some() { "bags" } else { "rows" };
    Ok(Comparison {
        measure: "mean average precision".into(),
        tested_on: match &test {
            Some(test) => format!("{} validation rows", test.features.rows()),
            None => format!("{} folds of the training {unit}", splits.folds.len()),
        },
        entries: runs.iter().map(|run| run.entry(&runs[0])).collect(),
        notes,
    })
}

fn train_and_score(
    split: &Split,
    options: &Options,
    input: Input,
    monitor: &Monitor,
) -> Result<(Scored, ClassReport)> {
    let mut problem = split.training.view();
    problem.target.take_if(|_| input != Input::Target);
    problem.privileged.take_if(|_| input == Input::Nothing);
    if let Some(view) = problem.privileged.as_mut().filter(|_| input == Input::Shuffled) {
        let mut order: Vec<_> = (0..view.present.len()).collect();
        order.shuffle(&mut ChaCha8Rng::seed_from_u64(options.seed));
        *view = view.select(&order);
        // A kernel stays one only if its columns move with its rows.
        if options.privileged_kernel == Some(KernelKind::Precomputed) {
            let (origin, mut columns) = (&problem.origin, Vec::from_iter(0..view.values.columns()));
            origin.iter().zip(&order).for_each(|(&to, &from)| columns[to] = origin[from]);
            view.values = view.values.select_columns(&columns)?;
        }
    }
    let plan = Plan::new(options, &problem);
    let selection = Selection { plan, grid: None, validation: None, calibrates: false };
    let fit = job::run(&problem, &selection, monitor)?.fitted.fit;
    let scored = split.score(&[&fit.model], monitor)?.swap_remove(0);
    Ok((scored, ClassReport::of_each(&fit).swap_remove(0)))
}

fn limits(problem: &Problem, splits: &Splits) -> Vec<String> {
    let mut notes = Vec::new();
    if splits.rows.len() < problem.rows() {
        notes.push(format!(
            "A sample of {} of the {} training rows took part.",
            splits.rows.len(),
            problem.rows()
        ));
    }
    if !splits.is_validated() {
        notes.push(
            "The folds are judged by the training labels, wrong ones included, which hides part of \
             any gain against label noise. Validation rows with clean labels show all of it."
                .into(),
        );
        if problem.target.is_some() {
            notes.push(
                "Folds come from the training domain: only validation rows from the target's can \
                 show a gain from adapting to it."
                    .into(),
            );
        }
    }
    notes
}
