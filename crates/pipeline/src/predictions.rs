//! What a model says of new rows.

use tutelage_core::{Dense, Error, Labels, Result, ensure_count};

/// Scores and labels, for rows or for bags.
#[derive(Clone, Debug, PartialEq)]
pub struct Predictions {
    /// The label that each column of `scores` stands for.
    pub classes: Vec<String>,
    /// Higher means more likely. Where a classifier has a threshold, it is 0.
    pub scores: Dense<'static, f64>,
    /// The predicted labels.
    pub labels: Labels,
}

/// Calibrated probabilities, for rows or for bags.
#[derive(Clone, Debug, PartialEq)]
pub struct Probabilities {
    /// The label that each column of `values` stands for: every label that can be predicted.
    pub classes: Vec<String>,
    /// Each row adds up to 1, unless a row can have several labels.
    pub values: Dense<'static, f64>,
}

impl Predictions {
    /// Gives each row the class with its best score, the first of equals.
    pub(crate) fn best_of(classes: Vec<String>, scores: Dense<'static, f64>) -> Result<Self> {
        ensure_count("columns of the scores", scores.columns(), classes.len().max(1))?;
        let labels =
            Labels::several((0..scores.rows()).map(|row| classes.get(best(scores.row(row)))))?;
        Ok(Self { classes, scores, labels })
    }

    /// The columns of one row's `count` best scores, the best first.
    pub fn top(&self, row: usize, count: usize) -> Vec<usize> {
        let scores = self.scores.row(row);
        let mut columns: Vec<usize> = (0..scores.len()).collect();
        columns.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        columns.truncate(count);
        columns
    }

    /// Takes away each label whose probability is below `least`, so that a row may be left with none.
    pub fn withhold(&mut self, probabilities: &Probabilities, least: f64) -> Result<()> {
        if !(0.0..=1.0).contains(&least) {
            return Err(Error::setting("min-probability", "from 0 to 1", least));
        }
        let (labels, Probabilities { classes, values }) = (&self.labels, probabilities);
        ensure_count("rows of the probabilities", values.rows(), labels.rows())?;
        let column = |label: &String| classes.iter().position(|class| class == label);
        let columns = &labels.classes().iter().map(column).collect::<Vec<_>>();
        let kept = |row| {
            let is_likely = move |&&class: &&usize| {
                columns[class].is_none_or(|at| values.row(row)[at] >= least)
            };
            labels.of(row).iter().filter(is_likely).map(|&class| &labels.classes()[class])
        };
        self.labels = Labels::several((0..labels.rows()).map(kept))?;
        Ok(())
    }
}

/// The position of the highest score, the first of equals.
pub(crate) fn best(scores: &[f64]) -> usize {
    (0..scores.len()).min_by(|&a, &b| scores[b].total_cmp(&scores[a])).unwrap_or_default()
}
