//! Trying candidates on held-out rows.

use tutelage_core::{Dense, Monitor, Result, mean};
use tutelage_eval::Fold;

use super::calibration::Calibration;
use super::doubts::doubted;
use super::scored::Scored;
use super::splits::{HeldOut, Split, Splits};
use crate::data::problem::Problem;
use crate::data::task::Task;
use crate::fit::{Fitted, fit_each};
use crate::options::Options;
use crate::plan::Plan;
use crate::predictions::best;
use crate::report::{SearchReport, Trial};

/// The training rows that a search uses, however many there are.
const ROWS: usize = 2400;
/// Scores this close to the best are as good.
const TIE: f64 = 0.001;

/// The candidates tried so far on one set of splits.
pub(crate) struct Search<'a> {
    splits: Splits<'a>,
    /// The rows, ascending, whose labels are too doubtful to judge a candidate by.
    doubted: Vec<usize>,
    tried: Vec<Tried>,
}

/// One candidate on one fold.
struct Attempt {
    description: String,
    score: Option<f64>,
    scored: Scored,
}

struct Tried {
    candidate: Plan,
    description: String,
    /// The mean over the folds. It is undefined if the candidate failed, or no fold could judge it.
    score: Option<f64>,
    folds: Vec<Scored>,
}

impl<'a> Search<'a> {
    pub(crate) fn new(
        problem: &'a Problem,
        validation: Option<&'a HeldOut>,
        seed: u64,
    ) -> Result<Self> {
        let splits = Splits::new(problem, validation, ROWS, seed)?;
        Ok(Self { splits, doubted: Vec::new(), tried: Vec::new() })
    }

    /// Stops judging by held-out rows whose labels the privileged view doubts. Otherwise the
    /// candidate that best repeats a search engine's mistakes would win.
    pub(crate) fn ignore_doubted(
        &mut self,
        problem: &Problem,
        plan: &Plan,
        monitor: &Monitor,
    ) -> Result<()> {
        if !self.splits.is_validated() && problem.bags.is_none() {
            self.doubted = doubted(problem, &self.splits.rows, plan, monitor)?;
        }
        Ok(())
    }

    /// Tries the candidates that are new. Neighbours share what kernels and solutions they can.
    pub(crate) fn run(
        &mut self,
        candidates: impl IntoIterator<Item = Plan>,
        monitor: &Monitor,
    ) -> Result<()> {
        let mut fresh: Vec<Plan> = Vec::new();
        for candidate in candidates {
            if !fresh.contains(&candidate)
                && self.tried.iter().all(|tried| tried.candidate != candidate)
            {
                fresh.push(candidate);
            }
        }
        let groups: Vec<_> = fresh.chunk_by(|a, b| a.space == b.space).collect();
        let prepare = |fold: &_| {
            let mut split = self.splits.split(fold)?;
            // Held-out training rows cannot tell how well a fit suits the target.
            split.training.target.take_if(|_| !self.splits.is_validated());
            Ok(split)
        };
        let quiet = monitor.silent();
        let run = |split: &mut Split, fold: &Fold, group: &&[Plan]| {
            let is_doubted = |row| self.doubted.binary_search(row).is_ok();
            try_group(split, group, &|at| !fold.test.get(at).is_some_and(is_doubted), &quiet)
        };
        let trials = tutelage_eval::search(&groups, &self.splits.folds, monitor, prepare, run)?;

        for (group, folds) in groups.into_iter().zip(trials.outcomes) {
            let mut folds: Vec<_> = folds.into_iter().map(Vec::into_iter).collect();
            for candidate in group {
                let own: Vec<_> = folds.iter_mut().filter_map(Iterator::next).collect();
                let own = own.into_iter().collect::<Option<Vec<_>>>().unwrap_or_default();
                let description = own.first().map(|attempt| attempt.description.clone());
                self.tried.push(Tried {
                    description: description.unwrap_or_else(|| candidate.method.to_string()),
                    score: mean(own.iter().filter_map(|attempt| attempt.score)),
                    candidate: candidate.clone(),
                    folds: own.into_iter().map(|attempt| attempt.scored).collect(),
                });
            }
        }
        Ok(())
    }

    /// The position of the highest score or, among near equals, of the widest margins. A kernel
    /// that is too sharp can rank well with scores so flat that no threshold holds.
    fn winner(&self) -> usize {
        let scores: Vec<_> = self.tried.iter().map(|tried| tried.score.unwrap_or(-1.0)).collect();
        let top = scores[best(&scores)];
        let merit = |(tried, &score): (&Tried, &f64)| match score < top - TIE {
            true => f64::NEG_INFINITY,
            false => -mean(tried.folds.iter().filter_map(Scored::loss)).unwrap_or(f64::MAX),
        };
        best(&self.tried.iter().zip(&scores).map(merit).collect::<Vec<_>>())
    }

    /// The best candidate so far. One must have been tried.
    pub(crate) fn best(&self) -> &Plan {
        &self.tried[self.winner()].candidate
    }

    /// Calibrates the best candidate's held-out scores.
    pub(crate) fn calibration(&self, task: &Task, may_move: bool) -> Result<Calibration> {
        let folds = || self.tried[self.winner()].folds.iter();
        let weights: Vec<_> = folds().flat_map(|fold| fold.weights.clone()).collect();
        let (rows, classes) = (weights.len(), task.classes.len());
        let scores: Vec<_> = folds().flat_map(|fold| fold.scores.values()).copied().collect();
        let truth: Vec<_> = folds().flat_map(|fold| fold.truth.values()).copied().collect();
        let (scores, truth) =
            (Dense::new(rows, classes, scores)?, Dense::new(rows, classes, truth)?);
        Ok(Calibration::fit(task, &scores, &truth, &weights, may_move))
    }

    /// What was tried, if there was a choice.
    pub(crate) fn report(&self) -> Option<SearchReport> {
        let scale = |tried: &Tried| tried.candidate.space.features.scale;
        let scales_differ = self.tried.windows(2).any(|pair| scale(&pair[0]) != scale(&pair[1]));
        let trial = |tried: &Tried| Trial {
            description: match scale(tried).filter(|_| scales_differ) {
                Some(scale) => format!("{}, scale {scale}", tried.description),
                None => tried.description.clone(),
            },
            score: tried.score.unwrap_or(f64::NAN),
        };
        (self.tried.len() > 1).then(|| SearchReport {
            measure: "average precision".into(),
            rows: self.splits.rows.len(),
            folds: self.splits.folds.len(),
            trials: self.tried.iter().map(trial).collect(),
            chosen: self.winner(),
        })
    }
}

/// Each candidate's attempt, judged by the `kept` held-out rows, or `None` where it did not
/// converge. A fold that can teach nothing gives an empty list.
fn try_group(
    split: &Split,
    group: &[Plan],
    kept: &dyn Fn(usize) -> bool,
    monitor: &Monitor,
) -> Result<Vec<Option<Attempt>>> {
    if !split.is_learnable() {
        return Ok(Vec::new());
    }
    let fits = fit_each(&split.training, group, monitor)?;
    let fits: Vec<_> = fits.into_iter().map(Result::ok).collect();
    let models: Vec<_> = fits.iter().flatten().map(|fitted| &fitted.fit.model).collect();
    let mut scored = split.score(&models, monitor)?.into_iter();
    let attempt = |fit: &Option<Fitted>| {
        let description = describe(fit.as_ref()?, split.training.bags.is_some());
        let scored = scored.next()?;
        let mirrored = split.training.task.is_pair().then(|| scored.mirrored());
        let judged = mirrored.as_ref().unwrap_or(&scored);
        let measures = judged.measure(kept).zip(judged.pooled_measure(kept));
        let score = measures.map(|(by_class, pooled)| by_class.midpoint(pooled));
        Some(Attempt { description, score, scored })
    };
    Ok(fits.iter().map(attempt).collect())
}

/// A fit's name and main settings.
fn describe(Fitted { fit, settings }: &Fitted, has_bags: bool) -> String {
    let Options { c, gamma, bag_score, .. } = *settings;
    let rounded = |value: f64| format!("{value:.1e}").parse().unwrap_or(value);
    let parts = [
        Some(fit.name.clone()),
        c.map(|c| format!("c {}", rounded(c))),
        gamma.map(|gamma| format!("gamma {}", rounded(gamma))),
        bag_score.filter(|_| has_bags).map(|rule| format!("bag score {rule}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
