//! Predictions against the truth.

use serde::Serialize;
use tutelage_core::{Error, Labels, Result, ensure_count};
use tutelage_eval::{Ranking, accuracy, macro_f1, top_k_accuracy};

use crate::Predictions;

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
    /// The figures of each column of scores.
    pub classes: Vec<ClassEvaluation>,
    /// Sentences that the user should read.
    pub notes: Vec<String>,
}

/// How well one class's scores rank its rows or bags.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ClassEvaluation {
    /// The class.
    pub label: String,
    /// How many truly have it.
    pub positives: usize,
    /// Undefined without positives.
    pub average_precision: Option<f64>,
    /// Undefined unless there are positives and negatives.
    pub auc: Option<f64>,
}

/// Judges predictions by the true labels of their rows or bags.
pub(crate) fn evaluate(predictions: &Predictions, truth: &Labels) -> Result<Evaluation> {
    let Predictions { classes: scored, scores, labels } = predictions;
    let count = scores.rows();
    ensure_count("true labels", truth.rows(), count)?;
    if count == 0 {
        return Err(Error::Data("there are no rows to evaluate".into()));
    }

    let class = |(column, label): (usize, &String)| {
        let positive = truth.find(label).map_or(vec![false; count], |class| truth.mask(class));
        let positives = positive.iter().filter(|&&positive| positive).count();
        let ranking = Ranking::new(scores.column(column).into_iter().zip(positive));
        let (average_precision, auc) = (ranking.average_precision(), ranking.auc());
        ClassEvaluation { label: label.clone(), positives, average_precision, auc }
    };
    let classes: Vec<_> = scored.iter().enumerate().map(class).collect();
    let pairs = || (0..count).map(|row| (names(labels, row), names(truth, row)));

    let columns: Vec<_> =
        truth.classes().iter().map(|class| scored.iter().position(|c| c == class)).collect();
    let ranked = (0..count).filter_map(|row| match truth.of(row) {
        &[class] => Some((scores.row(row), columns[class]?)),
        _ => None,
    });
    Ok(Evaluation {
        count,
        accuracy: accuracy(pairs()),
        macro_f1: macro_f1(pairs()),
        top_5: Some(top_k_accuracy(ranked, 5)).filter(|share| scored.len() > 5 && !share.is_nan()),
        mean_average_precision: mean(classes.iter().filter_map(|class| class.average_precision)),
        mean_auc: mean(classes.iter().filter_map(|class| class.auc)),
        notes: absent_note(&classes).into_iter().collect(),
        classes,
    })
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
