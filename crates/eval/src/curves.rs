//! Curves on a fixed grid, which can be averaged over folds and classes.

use crate::Ranking;

/// The equal steps into which 0 to 1 is cut.
const STEPS: usize = 100;

/// A ranking's precision-recall curve and ROC curve, read at every hundredth.
#[derive(Clone, Debug, PartialEq)]
pub struct Curves {
    precisions: Vec<f64>,
    recalls: Vec<f64>,
}

impl Curves {
    /// The curves of a ranking that has positives and negatives.
    pub fn new(ranking: &Ranking) -> Option<Self> {
        Some(Self {
            precisions: grid().map(|recall| ranking.precision_at(recall)).collect::<Option<_>>()?,
            recalls: grid().map(|rate| ranking.recall_at(rate)).collect::<Option<_>>()?,
        })
    }

    /// The mean at each point, if there are any curves.
    pub fn mean<'a>(curves: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        let curves: Vec<_> = curves.into_iter().collect();
        let mean = |values: fn(&Self) -> &[f64]| {
            let at = |step| crate::decisions::mean(curves.iter().map(|curve| values(curve)[step]));
            (0..=STEPS).map(at).collect()
        };
        (!curves.is_empty()).then(|| Self {
            precisions: mean(|curves| &curves.precisions),
            recalls: mean(|curves| &curves.recalls),
        })
    }

    /// The points `(recall, precision)`.
    pub fn precision_recall(&self) -> Vec<(f64, f64)> {
        grid().zip(self.precisions.iter().copied()).collect()
    }

    /// The points `(false positive rate, true positive rate)`, from the origin.
    pub fn roc(&self) -> Vec<(f64, f64)> {
        [(0.0, 0.0)].into_iter().chain(grid().zip(self.recalls.iter().copied())).collect()
    }
}

fn grid() -> impl Iterator<Item = f64> {
    (0..=STEPS).map(|step| step as f64 / STEPS as f64)
}
