//! Held-out scores, and the intervals of their differences.

use tutelage_core::{Error, Result};
use tutelage_eval::{Fold, Interval, stratified_folds};

use super::plan::Input;
use super::{Entry, Verdict};
use crate::evaluation::mean;
use crate::select::scored::Scored;
use crate::{ClassReport, Method};

/// The parts of the held-out rows that the jackknife leaves out in turn.
const PARTS: usize = 20;
/// The recalls at which precision is averaged.
const RECALLS: usize = 25;

/// One entry's outcome on every fold.
pub(super) struct Run {
    method: Method,
    input: Input,
    name: String,
    folds: Vec<Scored>,
    convergence: ClassReport,
    score: f64,
    /// The score with each part of the held-out rows left out.
    without_each: Vec<f64>,
}

impl Run {
    pub(super) fn new(
        method: Method,
        input: Input,
        name: String,
        outcomes: Vec<(Scored, ClassReport)>,
        seed: u64,
    ) -> Result<Self> {
        let (folds, solves): (Vec<_>, Vec<_>) = outcomes.into_iter().unzip();
        let score = mean(folds.iter().filter_map(|fold| fold.measure(|_| true)));
        let (Some(score), Some(convergence)) = (score, solves.into_iter().next()) else {
            return Err(Error::Data("each class has too few rows or bags to hold some out".into()));
        };
        let first_class = |fold: &Scored, row| {
            fold.truth.row(row).iter().position(|&has| has).map_or(0, |c| c + 1)
        };
        let (mut strata, mut starts) = (Vec::new(), Vec::new());
        for fold in &folds {
            starts.push(strata.len());
            strata.extend((0..fold.truth.rows()).map(|row| first_class(fold, row)));
        }
        let without = |part: Fold| {
            let measure = |(fold, start): (&Scored, &usize)| {
                fold.measure(|row| part.test.binary_search(&(start + row)).is_err())
            };
            mean(folds.iter().zip(&starts).filter_map(measure)).unwrap_or(score)
        };
        let without_each =
            stratified_folds(&strata, None, PARTS, seed)?.into_iter().map(without).collect();
        Ok(Self { method, input, name, folds, convergence, score, without_each })
    }

    fn gain_over(&self, other: &Self) -> Interval {
        let gains: Vec<_> =
            self.without_each.iter().zip(&other.without_each).map(|(a, b)| a - b).collect();
        Interval::jackknife(self.score - other.score, &gains)
    }

    pub(super) fn entry(&self, baseline: &Self) -> Entry {
        let difference = self.gain_over(baseline);
        let rankings = self.folds.iter().flat_map(|fold| fold.rankings(|_| true));
        let curves: Vec<_> = rankings.map(|ranking| ranking.precision_recall()).collect();
        let point = |step| {
            let recall = step as f64 / RECALLS as f64;
            let reached =
                curves.iter().filter_map(|curve| curve.iter().find(|point| point.recall >= recall));
            (recall, mean(reached.map(|point| point.precision)).unwrap_or_default())
        };
        Entry {
            method: self.method,
            name: self.name.clone(),
            score: self.score,
            difference,
            verdict: if self.name == baseline.name {
                Verdict::Baseline
            } else {
                Verdict::of(difference)
            },
            precision_recall: (1..=RECALLS).map(point).collect(),
            convergence: self.convergence.clone(),
        }
    }
}

/// What each extra input did for the method that does best with it.
pub(super) fn findings(runs: &[Run]) -> Vec<String> {
    let best = |input| {
        runs.iter().filter(|run| run.input == input).max_by(|a, b| a.score.total_cmp(&b.score))
    };
    let against = |run: &Run, inputs: &[Input]| {
        let control = |&input: &Input| {
            runs.iter().find(|other| (other.method, other.input) == (run.method, input))
        };
        let gain = run.gain_over(inputs.iter().find_map(control)?);
        let [mean, low, high] = [gain.mean, gain.low, gain.high].map(|share| 100.0 * share);
        Some(format!("{mean:+.1} points ({low:+.1} to {high:+.1}: {})", Verdict::of(gain)))
    };
    let privileged = best(Input::Privileged).and_then(|run| {
        let (method, absent) = (run.method, against(run, &[Input::Nothing])?);
        let shuffled = against(run, &[Input::Shuffled])?;
        Some(format!(
            "The privileged view gives {method} {absent} over no view, and {shuffled} over a \
             shuffled one."
        ))
    });
    let target = best(Input::Target).and_then(|run| {
        let gain = against(run, &[Input::Privileged, Input::Nothing])?;
        Some(format!("The target rows give {} {gain}.", run.method))
    });
    privileged.into_iter().chain(target).collect()
}
