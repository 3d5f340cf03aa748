//! Held-out scores, and the intervals of their differences.

use tutelage_core::{Bags, Result, mean};
use tutelage_eval::{Curves, Fold, Interval, Ranking, stratified_folds};

use super::contest::Attempt;
use super::entrant::{Entrant, View};
use super::report::{Entry, Verdict};
use crate::data::problem::Problem;
use crate::select::scored::Scored;

/// The parts of the held-out rows that the jackknife leaves out in turn.
const PARTS: usize = 20;

/// For each part of the jackknife and each fold, whether each held-out row or bag is kept.
pub(super) type Parts = Vec<Vec<Vec<bool>>>;

/// Deals the rows that `folds` held out into parts. A group is left out whole, since its rows do
/// not err independently.
pub(super) fn jackknife_parts(
    problem: &Problem,
    folds: &[&Fold],
    attempts: &[Attempt],
    seed: u64,
) -> Result<Parts> {
    let truths = || attempts.iter().map(|attempt| &attempt.scored.truth);
    let rows = truths().flat_map(|truth| (0..truth.rows()).map(|row| truth.row(row)));
    let strata: Vec<_> =
        rows.map(|has| has.iter().position(|&has| has).map_or(0, |c| c + 1)).collect();

    let mut held_out: Vec<_> = folds.iter().flat_map(|fold| fold.test.clone()).collect();
    if let Some(bags) = &problem.bags {
        held_out = bags.select(&held_out).members().iter().map(|bag| held_out[bag[0]]).collect();
    }
    // Validation rows are in no fold, and have no groups.
    let groups: Option<Bags> = problem.inseparable().filter(|_| !held_out.is_empty());
    let groups = groups.map(|groups| groups.select(&held_out));

    let masks = |part: Fold| {
        let mut kept = (0..).map(|row| part.test.binary_search(&row).is_err());
        truths().map(|truth| kept.by_ref().take(truth.rows()).collect()).collect()
    };
    Ok(stratified_folds(&strata, groups.as_ref(), PARTS, seed)?.into_iter().map(masks).collect())
}

/// One entrant's outcome on every fold.
pub(super) struct Standing {
    pub entrant: Entrant,
    pub score: f64,
    /// The score with each part of the held-out rows left out.
    without_each: Vec<f64>,
    attempts: Vec<Attempt>,
}

impl Standing {
    /// It is undefined if no fold has rows both with and without a class.
    pub(super) fn new(entrant: Entrant, attempts: Vec<Attempt>, parts: &Parts) -> Option<Self> {
        let score = mean(attempts.iter().filter_map(|fold| fold.scored.measure(|_| true)))?;
        let without = |part: &Vec<Vec<bool>>| {
            let folds = attempts.iter().zip(part);
            mean(folds.filter_map(|(fold, kept)| fold.scored.measure(|row| kept[row])))
                .unwrap_or(score)
        };
        Some(Self { entrant, score, without_each: parts.iter().map(without).collect(), attempts })
    }

    /// The number of rows or bags that were held out.
    pub(super) fn tested(&self) -> usize {
        self.attempts.iter().map(|fold| fold.scored.truth.rows()).sum()
    }

    /// Its gain over `other`, if that one is among `all`.
    pub(super) fn gain_over(&self, other: Entrant, all: &[Self]) -> Option<Interval> {
        let other = all.iter().find(|standing| standing.entrant == other)?;
        let gains: Vec<_> =
            self.without_each.iter().zip(&other.without_each).map(|(a, b)| a - b).collect();
        Some(Interval::jackknife(self.score - other.score, &gains))
    }

    /// Its gain over the baseline, and what that shows.
    pub(super) fn verdict(&self, all: &[Self]) -> (Interval, Verdict) {
        let nothing = Interval { mean: 0.0, low: 0.0, high: 0.0 };
        let gain = self.gain_over(Entrant::BASELINE, all).unwrap_or(nothing);
        let over_shuffle = self.gain_over(Entrant { view: View::Shuffled, ..self.entrant }, all);
        let verdict = match (Verdict::of(gain), over_shuffle.map(Verdict::of)) {
            _ if self.entrant == Entrant::BASELINE => Verdict::Baseline,
            _ if self.entrant.view == View::Shuffled => Verdict::Control,
            (Verdict::Better, Some(Verdict::WithinNoise | Verdict::Worse))
                if self.entrant.view == View::Real =>
            {
                Verdict::NotFromView
            }
            (verdict, _) => verdict,
        };
        (gain, verdict)
    }

    pub(super) fn entry(&self, all: &[Self]) -> Entry {
        let (difference, verdict) = self.verdict(all);
        let rankings = |class| {
            let ranking = |Attempt { scored: Scored { scores, truth, .. }, .. }: &Attempt| {
                Ranking::new(scores.column(class).into_iter().zip(truth.column(class)))
            };
            self.attempts.iter().map(ranking).filter(|ranking| ranking.auc().is_some()).collect()
        };
        let classes: Vec<Vec<_>> =
            (0..self.attempts[0].scored.truth.columns()).map(rankings).collect();
        let curves: Vec<_> = classes.iter().flatten().filter_map(Curves::new).collect();
        let precision =
            |folds: &Vec<Ranking>| mean(folds.iter().filter_map(Ranking::average_precision));
        Entry {
            method: self.entrant.method,
            name: self.entrant.to_string(),
            score: self.score,
            difference,
            verdict,
            by_class: classes.iter().map(precision).collect(),
            precision_recall: Curves::mean(&curves)
                .map_or(Vec::new(), |mean| mean.precision_recall()),
            convergence: self.attempts[0].convergence.clone(),
        }
    }
}
