//! What the folds found, taken together.

use serde::Serialize;
use tutelage_core::{Dense, Labels, Result};
use tutelage_eval::Interval;

use super::folds::Folding;
use crate::evaluation::{Evaluation, evaluate, evaluate_parts, names};
use crate::note::Note;
use crate::predictions::{Predictions, Probabilities};

/// The outcome of cross-validation.
#[derive(Clone, Debug, Serialize)]
pub struct CrossValidation<E = Evaluation> {
    /// The figures of all held-out predictions, with their intervals.
    #[serde(flatten)]
    pub evaluation: E,
    /// Each fold of each repeat.
    pub folds: Vec<FoldReport>,
    /// What training said in every fold.
    pub training_notes: Vec<Note>,
    /// The predictions of the first repeat.
    #[serde(skip)]
    pub out_of_fold: OutOfFold,
}

/// How one fold went.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FoldReport {
    /// The repeat, from 1.
    pub repeat: usize,
    /// The fold, from 1.
    pub fold: usize,
    /// The method that training chose.
    pub method: String,
    /// The rows or bags that were held out.
    pub count: usize,
    /// The share of them whose labels are exactly right.
    pub accuracy: f64,
    /// Their mean average precision, if it is defined.
    pub mean_average_precision: Option<f64>,
}

/// For each row or bag, in the input's order, what the model that had not seen it said.
///
/// A class that a fold had no training rows of scores minus infinity there. A row that took no
/// part, such as one of weight 0, has no fold, no label, and NaN for its scores.
#[derive(Clone, Debug, PartialEq)]
pub struct OutOfFold {
    /// The fold that held it out, from 1.
    pub folds: Vec<Option<usize>>,
    /// Its scores and labels.
    pub predictions: Predictions,
    /// Its probabilities, if the models have any.
    pub probabilities: Option<Probabilities>,
}

/// One fold's held-out rows or bags, with a column for each class of all folds.
pub(crate) struct Tested {
    /// Their positions in the input.
    pub places: Vec<usize>,
    pub truth: Labels,
    pub predictions: Predictions,
    pub probabilities: Option<Probabilities>,
    pub method: String,
    pub notes: Vec<Note>,
}

impl CrossValidation {
    /// Joins the folds of every repeat. The input had `count` rows or bags.
    pub(crate) fn new(repeats: &[Vec<Tested>], asked: Folding, count: usize) -> Result<Self> {
        let all = || repeats.iter().flatten();
        let parts: Vec<_> = all().map(|fold| (&fold.predictions, &fold.truth)).collect();
        let each = parts.iter().map(|(predictions, truth)| evaluate(predictions, truth));
        let each = each.collect::<Result<Vec<_>>>()?;
        let folds = repeats[0].len();

        let mut evaluation = evaluate_parts(&parts)?;
        evaluation.count /= repeats.len();
        evaluation.classes.iter_mut().for_each(|class| class.positives /= repeats.len());
        add_intervals(&mut evaluation, &each, folds);
        if folds < asked.folds {
            evaluation.notes.push(format!(
                "The rows fall into only {folds} parts that can be held out, so each is a fold."
            ));
        }

        let report = |(at, (fold, found)): (usize, (&Tested, &Evaluation))| FoldReport {
            repeat: at / folds + 1,
            fold: at % folds + 1,
            method: fold.method.clone(),
            count: found.count,
            accuracy: found.accuracy,
            mean_average_precision: found.mean_average_precision,
        };
        let mut training_notes = repeats[0][0].notes.clone();
        training_notes.retain(|note| all().all(|fold| fold.notes.contains(note)));
        Ok(Self {
            evaluation,
            folds: all().zip(&each).enumerate().map(report).collect(),
            training_notes,
            out_of_fold: OutOfFold::new(&repeats[0], count)?,
        })
    }
}

fn add_intervals(evaluation: &mut Evaluation, each: &[Evaluation], folds: usize) {
    for (at, (field, _, estimate)) in evaluation.fields().into_iter().enumerate() {
        let values: Vec<_> = each.iter().filter_map(|fold| fold.fields()[at].2).collect();
        let interval = estimate.map(|estimate| Interval::cross_validated(estimate, &values, folds));
        evaluation.intervals.extend(interval.map(|interval| (field, interval)));
    }
    // A few folds may agree by chance, as when none of them makes a mistake.
    let least = Interval::of_share(evaluation.accuracy, evaluation.count);
    evaluation.intervals.entry("accuracy").and_modify(|interval| {
        (interval.low, interval.high) =
            (interval.low.min(least.low), interval.high.max(least.high));
    });
}

impl OutOfFold {
    fn new(folds: &[Tested], count: usize) -> Result<Self> {
        let mut sources = vec![None; count];
        for (fold, tested) in folds.iter().enumerate() {
            tested
                .places
                .iter()
                .zip(0..)
                .for_each(|(&place, row)| sources[place] = Some((fold, row)));
        }
        let gathered = |parts: Vec<&Dense<f64>>| {
            Dense::from_fn(count, parts[0].columns(), |place, column| {
                sources[place].map_or(f64::NAN, |(fold, row)| parts[fold].row(row)[column])
            })
        };
        let labels = sources.iter().map(|source| {
            source.map_or(Vec::new(), |(fold, row)| names(&folds[fold].predictions.labels, row))
        });
        let probabilities: Option<Vec<_>> =
            folds.iter().map(|f| f.probabilities.as_ref()).collect();
        Ok(Self {
            folds: sources.iter().map(|source| source.map(|(fold, _)| fold + 1)).collect(),
            predictions: Predictions {
                classes: folds[0].predictions.classes.clone(),
                scores: gathered(folds.iter().map(|fold| &fold.predictions.scores).collect()),
                labels: Labels::several(labels)?,
            },
            probabilities: probabilities.map(|parts| Probabilities {
                classes: parts[0].classes.clone(),
                values: gathered(parts.iter().map(|part| &part.values).collect()),
            }),
        })
    }
}

/// `values`, whose columns are the classes `own`, with a column for each of `classes` instead.
pub(crate) fn widened(
    values: &Dense<f64>,
    own: &[String],
    classes: &[String],
    missing: impl Fn(usize, &String) -> f64,
) -> Dense<'static, f64> {
    let columns: Vec<_> = classes.iter().map(|class| own.iter().position(|c| c == class)).collect();
    Dense::from_fn(values.rows(), classes.len(), |row, at| {
        columns[at].map_or_else(|| missing(row, &classes[at]), |column| values.row(row)[column])
    })
}
