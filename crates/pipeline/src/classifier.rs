//! A trained classifier, as it is saved and applied.

use serde::Serialize;
use tutelage_core::{Bags, Error, Labels, Monitor, Result, ensure_count, ensure_positive};
use tutelage_linalg::{KernelKind, Step};
use tutelage_mil::{Fit, Model};

use crate::data::problem::Problem;
use crate::data::table::{Columns, Table};
use crate::data::task::Task;
use crate::evaluation::{Evaluation, evaluate, names};
use crate::predictions::{Predictions, Probabilities, best};
use crate::select::calibration::{Calibration, probabilities};

/// Everything that scoring new rows takes: no privileged view, and no other file.
#[derive(Clone, Debug, PartialEq)]
pub struct Classifier(pub(crate) Parts);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Parts {
    pub method: String,
    pub task: Task,
    pub columns: Columns,
    pub model: Model,
    /// Subtracted from every score.
    pub threshold: f64,
    /// The log-odds of a score of 1, if the scores were calibrated.
    pub slope: Option<f64>,
    /// Whether the training labels were those of whole bags.
    pub trained_on_bags: bool,
}

impl TryFrom<Parts> for Classifier {
    type Error = Error;

    fn try_from(parts: Parts) -> Result<Self> {
        let Parts { task, columns, model, .. } = &parts;
        if task.classes.is_empty() || !parts.threshold.is_finite() {
            return Err(Error::Data(
                "the classifier has no classes, or no finite threshold".into(),
            ));
        }
        let width = model.scaling().width(columns.count)?;
        ensure_count("columns of the functions", model.expansion().columns(), width)?;
        let names = columns.names.as_ref().map_or(columns.count, Vec::len);
        ensure_count("names of the columns", names, columns.count)?;
        parts
            .slope
            .iter()
            .try_for_each(|&slope| ensure_positive("the calibration's slope", slope))?;
        Ok(Self(parts))
    }
}

/// What a [`Classifier`] holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// The method that trained it.
    pub method: String,
    /// The labels that have a score.
    pub classes: Vec<String>,
    /// The label given when no score is above 0.
    pub rest: Option<String>,
    /// Whether a row can get several labels.
    pub several_labels: bool,
    /// The number of features that it takes.
    pub columns: usize,
    /// What is done to them before the kernel.
    pub scaling: &'static str,
    /// Whether it expects rows from the target's domain, to which it was aligned.
    pub aligned: bool,
    /// The kernel's family.
    pub kernel: KernelKind,
    /// The kernel's `gamma`, if it has one.
    pub gamma: Option<f64>,
    /// The support vectors or landmarks. A linear model keeps none.
    pub points: usize,
    /// Whether it gives probabilities.
    pub calibrated: bool,
    /// Whether the training labels were those of whole bags. A file of format 1 does not tell.
    pub trained_on_bags: bool,
}

impl Classifier {
    pub(crate) fn new(
        fit: Fit,
        problem: &Problem,
        columns: Columns,
        calibration: Option<Calibration>,
    ) -> Result<Self> {
        Self::try_from(Parts {
            method: fit.name,
            task: problem.task.clone(),
            trained_on_bags: problem.bags.is_some(),
            columns,
            model: fit.model,
            threshold: calibration.map_or(0.0, |calibration| calibration.threshold),
            slope: calibration.map(|calibration| calibration.slope),
        })
    }

    /// The columns that it was trained on.
    pub fn columns(&self) -> &Columns {
        &self.0.columns
    }

    /// Scores and labels each row or, with `bags`, each bag.
    pub fn predict(
        &self,
        rows: &Table,
        bags: Option<&Bags>,
        monitor: &Monitor,
    ) -> Result<Predictions> {
        let Parts { task, columns, model, threshold, .. } = &self.0;
        let rows = rows.aligned("features", columns)?;
        rows.ensure_finite("features")?;
        let mut scores = model.evaluate(&rows, bags, monitor)?;
        scores.values_mut().iter_mut().for_each(|score| *score -= threshold);
        Ok(Predictions { classes: task.classes.clone(), labels: task.decide(&scores)?, scores })
    }

    /// Each bag's key row: the one that gives the strongest evidence of the bag's best-scoring class.
    /// Of two labels, that is the one that was searched for.
    pub fn key_rows(&self, rows: &Table, bags: &Bags, monitor: &Monitor) -> Result<Vec<usize>> {
        let of_bags = self.predict(rows, Some(bags), monitor)?.scores;
        let of_rows = self.predict(rows, None, monitor)?.scores;
        let sign = if self.0.model.is_negated() { -1.0 } else { 1.0 };
        let key_row = |(bag, rows): (usize, &Vec<usize>)| {
            let class = best(of_bags.row(bag));
            rows[best(&Vec::from_iter(rows.iter().map(|&row| sign * of_rows.row(row)[class])))]
        };
        Ok(bags.members().iter().enumerate().map(key_row).collect())
    }

    /// The probabilities of this classifier's own predictions. The likeliest label is always the
    /// predicted one.
    pub fn probabilities(&self, predictions: &Predictions) -> Result<Probabilities> {
        let cause = "this model has no probabilities, because the preset leaves calibration out";
        let slope = self.0.slope.ok_or_else(|| Error::Data(cause.into()))?;
        ensure_count(
            "columns of the scores",
            predictions.scores.columns(),
            self.0.task.classes.len(),
        )?;
        Ok(probabilities(&self.0.task, slope, &predictions.scores))
    }

    /// Judges the predictions for `rows` by each row's true labels.
    ///
    /// Where the classifier answers `other` or the background, that is right for every label
    /// without a score.
    pub fn evaluate(
        &self,
        rows: &Table,
        truth: &Labels,
        bags: Option<&Bags>,
        monitor: &Monitor,
    ) -> Result<Evaluation> {
        let (predictions, ideal) = self.against(rows, truth, bags, monitor)?;
        let mut evaluation = evaluate(&predictions, &ideal)?;
        if self.0.trained_on_bags && bags.is_none() {
            let note = "The model was trained on bags, but these figures count single rows, \
                        because no bags were given.";
            evaluation.notes.push(note.into());
        }
        Ok(evaluation)
    }

    /// For each row or bag, whether its labels are right, as [`Evaluation::accuracy`] counts them.
    pub fn hits(
        &self,
        rows: &Table,
        truth: &Labels,
        bags: Option<&Bags>,
        monitor: &Monitor,
    ) -> Result<Vec<bool>> {
        let (Predictions { labels, .. }, ideal) = self.against(rows, truth, bags, monitor)?;
        Ok((0..ideal.rows()).map(|row| names(&labels, row) == names(&ideal, row)).collect())
    }

    /// The predictions, and the labels that they would have without a mistake.
    fn against(
        &self,
        rows: &Table,
        truth: &Labels,
        bags: Option<&Bags>,
        monitor: &Monitor,
    ) -> Result<(Predictions, Labels)> {
        ensure_count("labels, one for each row of the features", truth.rows(), rows.values.rows())?;
        Ok((self.predict(rows, bags, monitor)?, self.0.task.ideal(truth, bags)?))
    }

    /// What it holds.
    pub fn summary(&self) -> Summary {
        let Parts { method, task, columns, model, slope, .. } = &self.0;
        let (scaling, functions) = (model.scaling(), model.expansion());
        let (kernel, gamma) = (functions.kernel().kind(), functions.kernel().gamma());
        Summary {
            method: method.clone(),
            classes: task.classes.clone(),
            rest: task.rest.clone(),
            several_labels: task.several,
            columns: columns.count,
            scaling: match scaling.steps.last() {
                None | Some(Step::Select(_) | Step::Clip(_)) => "none",
                Some(Step::Rank { .. }) => "each column by rank",
                Some(Step::Stretch { .. }) => "each column divided by its spread",
                Some(Step::Standardise { .. }) => "each column centred, and divided by its spread",
                Some(Step::UnitLength) => "each row to unit length",
                Some(Step::Project { .. }) => "each column divided by its spread, and projected",
            },
            aligned: model.is_aligned(),
            kernel,
            gamma,
            points: functions.points(),
            calibrated: slope.is_some(),
            trained_on_bags: self.0.trained_on_bags,
        }
    }
}
