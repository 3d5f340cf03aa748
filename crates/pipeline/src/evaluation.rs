//! Predictions against the truth.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;
use tutelage_core::{Error, Labels, Result, ensure_count};
use tutelage_eval::{
    Confusion, Curves, Interval, Ranking, Tally, accuracy, tallies, top_k_accuracy,
};

use crate::Predictions;

/// The most labels that get a confusion matrix, whose size is their number squared.
const MOST_CONFUSED: usize = 2000;

/// How good a set of predictions is. Every figure is from 0 to 1.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Evaluation {
    /// The number of rows, or of bags.
    pub count: usize,
    /// The share whose labels are exactly right.
    pub accuracy: f64,
    /// The mean F1 over the labels that are predicted or true.
    pub macro_f1: f64,
    /// Of those with one label that has a score, the share where it is among the five best.
    /// It is given for more than five classes.
    pub top_5: Option<f64>,
    /// The mean over the classes that have one.
    pub mean_average_precision: Option<f64>,
    /// The mean over the classes that have one.
    pub mean_auc: Option<f64>,
    /// After cross-validation, the 95% interval of each of those figures, by the field's name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub intervals: BTreeMap<&'static str, Interval>,
    /// The figures of each column of scores, and then of each other label that is predicted or true.
    pub classes: Vec<ClassEvaluation>,
    /// It is given if each row has one label, and there are at most 2,000 labels.
    pub confusion: Option<Confusion>,
    /// Sentences that the user should read.
    pub notes: Vec<String>,
}

/// How well one class is predicted, and how well its scores rank the rows or bags.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ClassEvaluation {
    /// The class.
    pub label: String,
    /// How many truly have it.
    pub positives: usize,
    /// Undefined without positives, or without scores.
    pub average_precision: Option<f64>,
    /// Undefined unless there are positives, negatives and scores.
    pub auc: Option<f64>,
    /// Undefined if the class is never predicted.
    pub precision: Option<f64>,
    /// Undefined without positives.
    pub recall: Option<f64>,
    /// Undefined if the class is neither predicted nor true.
    pub f1: Option<f64>,
    /// The curves behind the average precision and the AUC.
    #[serde(skip)]
    pub curves: Option<Curves>,
}

/// One of an evaluation's figures for all classes together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figure {
    /// Its name in a sentence.
    pub name: &'static str,
    /// Its value, from 0 to 1.
    pub value: f64,
    /// Its 95% interval, after cross-validation.
    pub interval: Option<Interval>,
}

impl Evaluation {
    /// The figures for all classes together, of those that are defined.
    pub fn figures(&self) -> impl Iterator<Item = Figure> {
        self.fields().into_iter().filter_map(|(field, name, value)| {
            Some(Figure { name, value: value?, interval: self.intervals.get(field).copied() })
        })
    }

    /// The field, the name and the value of each figure for all classes together.
    pub(crate) fn fields(&self) -> [(&'static str, &'static str, Option<f64>); 5] {
        [
            ("accuracy", "accuracy", Some(self.accuracy)),
            ("top_5", "among the five best", self.top_5),
            ("macro_f1", "macro F1", Some(self.macro_f1)),
            ("mean_average_precision", "mean average precision", self.mean_average_precision),
            ("mean_auc", "mean AUC", self.mean_auc),
        ]
    }
}

/// One model's predictions, and the true labels of their rows or bags.
pub(crate) type Part<'a> = (&'a Predictions, &'a Labels);

/// Judges predictions by the true labels of their rows or bags.
pub(crate) fn evaluate(predictions: &Predictions, truth: &Labels) -> Result<Evaluation> {
    evaluate_parts(&[(predictions, truth)])
}

/// Judges together the predictions of several models that score the same classes.
pub(crate) fn evaluate_parts(parts: &[Part]) -> Result<Evaluation> {
    for (predictions, truth) in parts {
        ensure_count("true labels", truth.rows(), predictions.scores.rows())?;
    }
    let count = parts.iter().map(|(_, truth)| truth.rows()).sum();
    if count == 0 {
        return Err(Error::Data("there are no rows to evaluate".into()));
    }
    let pairs = || {
        parts.iter().flat_map(|&(predictions, truth)| {
            (0..truth.rows()).map(|row| (names(&predictions.labels, row), names(truth, row)))
        })
    };
    let (scored, tallies) = (&parts[0].0.classes, tallies(pairs()));
    let labels = Labels::new(tallies.keys())?.classes().to_vec();

    let has_score: HashSet<_> = scored.iter().collect();
    let unscored = labels.iter().filter(|label| !has_score.contains(label));
    let class = |(column, label): (usize, &String)| {
        let rankings = if column < scored.len() { rankings(parts, column) } else { Vec::new() };
        ClassEvaluation::new(label, tallies.get(&**label).copied().unwrap_or_default(), &rankings)
    };
    let classes: Vec<_> = scored.iter().chain(unscored).enumerate().map(class).collect();
    let top_5 = top_k_accuracy(parts.iter().copied().flat_map(scores_and_true_column), 5);
    Ok(Evaluation {
        count,
        accuracy: accuracy(pairs()),
        macro_f1: mean(classes.iter().filter_map(|class| class.f1)).unwrap_or(f64::NAN),
        top_5: Some(top_5).filter(|share| scored.len() > 5 && !share.is_nan()),
        mean_average_precision: mean(classes.iter().filter_map(|class| class.average_precision)),
        mean_auc: mean(classes.iter().filter_map(|class| class.auc)),
        intervals: BTreeMap::new(),
        confusion: confusion(&labels, pairs()),
        notes: absent_note(&classes[..scored.len()]).into_iter().collect(),
        classes,
    })
}

impl ClassEvaluation {
    fn new(label: &str, tally: Tally, rankings: &[Ranking]) -> Self {
        Self {
            label: label.into(),
            positives: tally.positives,
            average_precision: mean(rankings.iter().filter_map(Ranking::average_precision)),
            auc: mean(rankings.iter().filter_map(Ranking::auc)),
            precision: tally.precision(),
            recall: tally.recall(),
            f1: tally.f1(),
            curves: Curves::mean(&rankings.iter().filter_map(Curves::new).collect::<Vec<_>>()),
        }
    }
}

/// One class's ranking by each model, since their scores need not be comparable. Only where no
/// part has both positives and negatives are all ranked together.
fn rankings(parts: &[Part], column: usize) -> Vec<Ranking> {
    let rows = |(predictions, truth): &Part| {
        let class = truth.find(&predictions.classes[column]);
        let positive = class.map_or(vec![false; truth.rows()], |class| truth.mask(class));
        predictions.scores.column(column).into_iter().zip(positive)
    };
    let each = parts.iter().map(rows).map(Ranking::new);
    let mixed: Vec<_> = each.filter(|ranking| ranking.auc().is_some()).collect();
    if mixed.is_empty() { vec![Ranking::new(parts.iter().flat_map(rows))] } else { mixed }
}

/// The scores of each row that has one true label, and that label's column if it has one.
fn scores_and_true_column((predictions, truth): Part<'_>) -> impl Iterator<Item = (&[f64], usize)> {
    let column = |class| predictions.classes.iter().position(|scored| scored == class);
    let columns: Vec<_> = truth.classes().iter().map(column).collect();
    (0..truth.rows()).filter_map(move |row| match truth.of(row) {
        &[class] => Some((predictions.scores.row(row), columns[class]?)),
        _ => None,
    })
}

fn confusion<'a>(
    labels: &[String],
    pairs: impl Iterator<Item = (Vec<&'a str>, Vec<&'a str>)>,
) -> Option<Confusion> {
    let positions: HashMap<_, _> = labels.iter().map(String::as_str).zip(0..).collect();
    let only = |names: Vec<&str>| (names.len() == 1).then(|| positions[names[0]]);
    let pairs: Vec<_> = pairs.map(|(a, b)| only(a).zip(only(b))).collect::<Option<_>>()?;
    (labels.len() <= MOST_CONFUSED).then(|| Confusion::new(labels.to_vec(), pairs))
}

/// One row's labels, in an order that does not depend on the other classes.
pub(crate) fn names(labels: &Labels, row: usize) -> Vec<&str> {
    let mut names: Vec<_> = labels.of(row).iter().map(|&c| labels.classes()[c].as_str()).collect();
    names.sort_unstable();
    names
}

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, n), x| (sum + x, n + 1.0));
    (count > 0.0).then(|| sum / count)
}

fn absent_note(classes: &[ClassEvaluation]) -> Option<String> {
    let mut absent = classes.iter().filter(|class| class.positives == 0);
    let first = &absent.next()?.label;
    let (count, all) = (absent.count() + 1, classes.len());
    Some(format!(
        "The true labels never mention {count} of the model's {all} classes, such as {first:?}; \
         the means of AP and AUC leave those out."
    ))
}
