//! Cross-validated search over a grid of candidates.

use tutelage_core::{Monitor, Result};

use crate::Fold;
use crate::decisions::mean;

/// What each candidate of a [`search`] gave on each fold.
#[derive(Clone, Debug, PartialEq)]
pub struct Trials<T = f64> {
    /// A list for each candidate, with an outcome for each fold.
    pub outcomes: Vec<Vec<T>>,
}

/// Tries every candidate of `grid` on every fold.
///
/// `prepare` runs once a fold, and returns what its candidates share: scaled rows, a kernel, the
/// last solution as a warm start. `run` then fits each candidate in the grid's order, and returns
/// its outcome on the held-out rows, usually a score. Only one fold's state is alive at a time.
pub fn search<Candidate, State, Outcome>(
    grid: &[Candidate],
    folds: &[Fold],
    monitor: &Monitor,
    mut prepare: impl FnMut(&Fold) -> Result<State>,
    mut run: impl FnMut(&mut State, &Fold, &Candidate) -> Result<Outcome>,
) -> Result<Trials<Outcome>> {
    let mut outcomes: Vec<_> = grid.iter().map(|_| Vec::new()).collect();
    let total = folds.len() * grid.len();
    for (number, fold) in folds.iter().enumerate() {
        monitor.report("search", number * grid.len(), total)?;
        let mut state = prepare(fold)?;
        for (at, candidate) in grid.iter().enumerate() {
            outcomes[at].push(run(&mut state, fold, candidate)?);
            monitor.report("search", number * grid.len() + at + 1, total)?;
        }
    }
    Ok(Trials { outcomes })
}

impl Trials {
    /// Each candidate's mean score over the folds where it is not NaN.
    pub fn means(&self) -> Vec<f64> {
        let defined = |scores: &Vec<f64>| mean(scores.iter().copied().filter(|s| !s.is_nan()));
        self.outcomes.iter().map(defined).collect()
    }

    /// The first candidate with the highest mean score, if any has one.
    pub fn best(&self) -> Option<usize> {
        let scored = self.means().into_iter().enumerate().filter(|(_, mean)| !mean.is_nan());
        scored.min_by(|a, b| b.1.total_cmp(&a.1)).map(|(at, _)| at)
    }
}
