//! How well held-out scores rank their rows.

use tutelage_core::{Dense, mean};
use tutelage_eval::Ranking;

/// Held-out scores beside the truth, with a row for each row or bag and a column for each class.
#[derive(Clone)]
pub(crate) struct Scored {
    pub scores: Dense<'static, f64>,
    pub truth: Dense<'static, bool>,
    pub weights: Vec<f64>,
}

impl Scored {
    /// One classifier's scores as those of both labels, so that neither is favoured.
    pub(crate) fn mirrored(&self) -> Self {
        let rows = self.scores.rows();
        Self {
            scores: Dense::from_fn(rows, 2, |row, side| {
                [1.0, -1.0][side] * self.scores.row(row)[0]
            }),
            truth: Dense::from_fn(rows, 2, |row, side| self.truth.row(row)[0] == (side == 0)),
            weights: self.weights.clone(),
        }
    }

    /// The ranking of the `kept` rows, for each class that has rows on both sides among them.
    pub(crate) fn rankings(&self, kept: impl Fn(usize) -> bool) -> impl Iterator<Item = Ranking> {
        let rows: Vec<_> = (0..self.scores.rows()).filter(|&row| kept(row)).collect();
        let ranking = move |class| {
            Ranking::new(
                rows.iter().map(|&row| (self.scores.row(row)[class], self.truth.row(row)[class])),
            )
        };
        (0..self.scores.columns()).map(ranking).filter(|ranking| ranking.auc().is_some())
    }

    /// The mean average precision of the `kept` rows, if it is defined.
    pub(crate) fn measure(&self, kept: impl Fn(usize) -> bool) -> Option<f64> {
        mean(self.rankings(kept).filter_map(|ranking| ranking.average_precision()))
    }

    /// The mean squared hinge loss, which keeps falling once the ranking is perfect.
    pub(crate) fn loss(&self) -> Option<f64> {
        let pairs = self.scores.values().iter().zip(self.truth.values());
        let margins = pairs.map(|(&score, &is_true)| if is_true { score } else { -score });
        mean(margins.map(|margin| (1.0 - margin).max(0.0).powi(2)))
    }

    /// The average precision of all classes' scores, ranked together. Unlike each class's own, it
    /// falls if the scores are not comparable, as choosing a label needs.
    pub(crate) fn pooled_measure(&self) -> Option<f64> {
        let pairs = self.scores.values().iter().zip(self.truth.values());
        Ranking::new(pairs.map(|(&score, &truth)| (score, truth))).average_precision()
    }
}
