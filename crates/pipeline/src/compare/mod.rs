//! Whether the methods, the privileged view and the target rows help on a user's own data.

mod answer;
mod contest;
mod entrant;
mod report;
mod standing;

use rayon::prelude::*;
use tutelage_core::{Error, Monitor, Result};

use self::contest::contest;
use self::entrant::{Entrant, entrants};
pub use self::report::{Comparison, Entry, Verdict};
use self::standing::{Standing, jackknife_parts};
use crate::cross_validation::folds::ensure_several;
use crate::data::TrainingData;
use crate::data::problem::Problem;
use crate::options::Options;
use crate::plan::Plan;
use crate::select::splits::{HeldOut, Splits};

/// The training rows that a comparison uses, however many there are.
const ROWS: usize = 4000;

/// Trains each method with and without each extra input, and tests all on the same rows: the
/// validation rows if there are any, and otherwise folds. `options.method` keeps that one alone
/// beside the baseline, which is an SVM tuned on the training rows.
pub fn compare(data: &TrainingData, options: &Options, monitor: &Monitor) -> Result<Comparison> {
    let options = &options.checked()?;
    let (problem, columns) = (Problem::new(data, options)?, data.features.columns()?);
    let test = HeldOut::given(data, &columns, &problem)?;
    ensure_several(problem.inseparable().filter(|_| test.is_none()).as_ref())?;
    let mut splits = Splits::new(&problem, test.as_ref(), ROWS, options.seed)?;
    splits.drop_spare_folds()?;
    let entrants = entrants(&problem, options);

    let (mut folds, mut results) =
        (Vec::new(), Vec::from_iter(entrants.iter().map(|_| Vec::new())));
    for (number, fold) in splits.folds.iter().enumerate() {
        let split = splits.split(fold)?;
        if split.is_learnable() {
            let total = splits.folds.len() * entrants.len();
            let progress = |done| monitor.report("fits", number * entrants.len() + done, total);
            let found =
                contest(&split, &entrants, options, test.is_some(), &progress, &monitor.silent())?;
            results.iter_mut().zip(found).for_each(|(all, one)| all.push(one));
            folds.push(fold);
        }
    }

    let too_few = || Error::Data("each class has too few rows or bags to hold some out".into());
    let mut notes = limits(&problem, &splits);
    let mut finished = Vec::new();
    for (&entrant, results) in entrants.iter().zip(results) {
        match results.into_iter().collect::<Result<Vec<_>>>() {
            Ok(results) => finished.push((entrant, results)),
            Err(error) if entrant == Entrant::BASELINE => return Err(error),
            Err(error) => notes.push(format!("{entrant} is left out: {error}.")),
        }
    }
    if folds.is_empty() {
        return Err(too_few());
    }
    let parts = jackknife_parts(&problem, &folds, &finished[0].1, options.seed)?;
    let standing = |(entrant, results)| Standing::new(entrant, results, &parts).ok_or_else(too_few);
    let standings = finished.into_par_iter().map(standing).collect::<Result<Vec<_>>>()?;

    let baseline = match Plan::new(options, &problem).is_tuned {
        true => "a tuned SVM",
        false => "the preset's SVM",
    };
    let unit = if problem.bags.is_some() { "bags" } else { "rows" };
    Ok(Comparison {
        answer: answer::answer(&standings, baseline, splits.is_validated()),
        measure: "mean average precision".into(),
        baseline: baseline.into(),
        tested_on: match &test {
            Some(test) => format!("{} validation {unit}", test.truth.rows()),
            None if splits.folds.len() == 1 => {
                format!("{} held-out training {unit}", standings[0].tested())
            }
            None => format!("{} folds of the training {unit}", splits.folds.len()),
        },
        classes: problem.task.classes.clone(),
        entries: standings.iter().map(|standing| standing.entry(&standings)).collect(),
        notes: answer::evidence(&standings).chain(notes).collect(),
    })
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
