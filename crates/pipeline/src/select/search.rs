//! Trying candidates on held-out rows.

use std::num::NonZeroUsize;

use rayon::prelude::*;
use tutelage_core::{Dense, Monitor, Result, mean};
use tutelage_eval::Fold;
use tutelage_mil::Parameter;

use super::calibration::Calibration;
use super::doubts::Doubts;
use super::scored::Scored;
use super::splits::{HeldOut, Split, Splits};
use crate::data::problem::Problem;
use crate::data::task::Task;
use crate::fit::{Fitted, fit_each};
use crate::options::{Method, Options};
use crate::plan::Plan;
use crate::predictions::best;
use crate::report::{SearchReport, Trial};

/// The training rows that a search uses. Of very many it takes one part in [`PARTS`], up to the second
/// number, since the final fit then dwarfs it and many classes need the rows.
const ROWS: [usize; 2] = [2400, 5600];
const PARTS: usize = 40;
/// Large bags, or very many classes, can make a sample larger than this. Its kernels are then
/// approximated at [`RANK`].
const EXACT_ROWS: usize = 6000;
const RANK: usize = 256;
/// About the standard error of the difference between two candidates on a thousand held-out rows.
const CLEAR_LEAD: f64 = 0.005;
/// Scores this close to the best are as good.
const TIE: f64 = 0.001;
/// A teacher that scores this much below ridge regression is worse beyond the folds' noise.
const CLEAR_LOSS: f64 = 0.005;

/// The candidates tried so far on one set of splits.
pub(crate) struct Search<'a> {
    splits: Splits<'a>,
    is_pair: bool,
    /// The most rank at which candidates are tried.
    rank: Option<NonZeroUsize>,
    /// What the teacher holds against the held-out rows' labels.
    doubts: Option<Doubts>,
    /// Whether held-out rows spoke against those doubts.
    are_doubts_refuted: bool,
    tried: Vec<Tried>,
    /// The position of the winner, if it is not the one with the highest score.
    favoured: Option<usize>,
}

/// One candidate on one fold.
struct Attempt {
    description: String,
    /// The held-out training rows, and their scores beside their given labels.
    rows: Vec<usize>,
    scored: Scored,
    score: Option<f64>,
    loss: Option<f64>,
}

struct Tried {
    candidate: Plan,
    description: String,
    folds: Vec<Attempt>,
}

impl Attempt {
    fn judge(&mut self, is_pair: bool, doubts: Option<&Doubts>) {
        let mended = doubts.map(|doubts| doubts.likeliest(&self.scored, &self.rows));
        let scored = mended.as_ref().unwrap_or(&self.scored);
        let mirrored = is_pair.then(|| scored.mirrored());
        let judged = mirrored.as_ref().unwrap_or(scored);
        let measures = judged.measure(|_| true).zip(judged.pooled_measure());
        self.score = measures.map(|(by_class, pooled)| by_class.midpoint(pooled));
        self.loss = scored.loss();
    }
}

impl Tried {
    /// The mean over the folds. It is undefined if the candidate failed, or no fold could judge it.
    fn score(&self) -> Option<f64> {
        mean(self.folds.iter().filter_map(|fold| fold.score))
    }
}

impl<'a> Search<'a> {
    pub(crate) fn new(
        problem: &'a Problem,
        validation: Option<&'a HeldOut>,
        seed: u64,
    ) -> Result<Self> {
        let rows = (problem.rows() / PARTS).clamp(ROWS[0], ROWS[1]);
        let splits = Splits::new(problem, validation, rows, seed)?;
        let rank = NonZeroUsize::new(RANK).filter(|_| splits.rows.len() > EXACT_ROWS);
        Ok(Self { rank, ..Self::on(splits, problem) })
    }

    /// A search on folds of all rows, whose fits are as the final one will be.
    pub(crate) fn on_all_rows(problem: &'a Problem, seed: u64) -> Result<Self> {
        Ok(Self::on(Splits::new(problem, None, problem.rows(), seed)?, problem))
    }

    fn on(splits: Splits<'a>, problem: &Problem) -> Self {
        Self {
            splits,
            is_pair: problem.task.is_pair(),
            rank: None,
            doubts: None,
            are_doubts_refuted: false,
            tried: Vec::new(),
            favoured: None,
        }
    }

    /// Has the teacher judge the labels on the best kernel so far, and judges every candidate by
    /// its verdict from here on. Tells whether it is worth trying to learn from that verdict.
    ///
    /// The kernel comes first because what too smooth a one misses would look like wrong labels.
    pub(crate) fn doubt_labels(&mut self, problem: &Problem, monitor: &Monitor) -> Result<bool> {
        if self.splits.is_validated() {
            return Ok(true);
        }
        // A row need not show its bag's label, and yet that label is right.
        if problem.bags.is_some() {
            return Ok(problem.privileged.is_some() || !problem.evidence.is_empty());
        }
        self.doubts = Doubts::find(problem, &self.splits.rows, &self.best().space, monitor)?;
        if let Some(doubts) = &self.doubts {
            let attempts = self.tried.par_iter_mut().flat_map(|tried| &mut tried.folds);
            attempts.for_each(|attempt| attempt.judge(self.is_pair, Some(doubts)));
        }
        Ok(self.doubts.is_some())
    }

    /// Tries `untaught`, a ridge regression, with and without the teacher.
    ///
    /// Classes that overlap in weak features can look like mixed-up labels. Learning from that
    /// verdict then loses even when the verdict is the judge, and probabilities that were
    /// calibrated to it would be far too confident.
    pub(crate) fn test_doubts(&mut self, untaught: &Plan, monitor: &Monitor) -> Result<()> {
        if self.has_doubts() {
            let plans = [untaught.clone(), Plan { method: Method::Teacher, ..untaught.clone() }];
            self.run(plans.clone(), monitor)?;
            let [untaught, taught] = plans.map(|plan| {
                self.tried.iter().find(|tried| tried.candidate == plan).and_then(Tried::score)
            });
            self.are_doubts_refuted = untaught.zip(taught).is_some_and(|(a, b)| a > b + CLEAR_LOSS);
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
            let mut group = group.to_vec();
            for Plan { space, .. } in &mut group {
                space.rank = space.rank.into_iter().chain(self.rank).min();
            }
            let mut attempts = try_group(split, fold, &group, &quiet)?;
            let made = attempts.iter_mut().flatten();
            made.for_each(|attempt| attempt.judge(self.is_pair, self.doubts.as_ref()));
            Ok(attempts)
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
                    candidate: candidate.clone(),
                    folds: own,
                });
            }
        }
        Ok(())
    }

    /// The position of the highest score or, among near equals, of the widest margins. A kernel
    /// that is too sharp can rank well with scores so flat that no threshold holds.
    fn winner(&self) -> usize {
        if let Some(favoured) = self.favoured {
            return favoured;
        }
        let scores: Vec<_> = self.tried.iter().map(|tried| tried.score().unwrap_or(-1.0)).collect();
        let top = scores[best(&scores)];
        let merit = |(tried, &score): (&Tried, &f64)| match score < top - TIE {
            true => f64::NEG_INFINITY,
            false => -mean(tried.folds.iter().filter_map(|fold| fold.loss)).unwrap_or(f64::MAX),
        };
        best(&self.tried.iter().zip(&scores).map(merit).collect::<Vec<_>>())
    }

    /// Forgets the candidates that are not wanted.
    pub(crate) fn keep(&mut self, is_wanted: impl Fn(&Plan) -> bool) {
        self.tried.retain(|tried| is_wanted(&tried.candidate));
    }

    /// Whether `plan` has been tried at a lower cost, or has none to vary.
    pub(crate) fn has_tried_below(&self, plan: &Plan) -> bool {
        let Parameter::Relative(own) = plan.c else { return true };
        let is_below = |Tried { candidate, .. }: &Tried| {
            matches!(candidate.c, Parameter::Relative(c) if c < own)
                && *candidate == Plan { c: candidate.c, ..plan.clone() }
        };
        self.tried.iter().any(is_below)
    }

    /// The rows that the first fold trains on.
    pub(crate) fn first_training_rows(&self) -> &[usize] {
        self.splits.folds.first().map_or(&[], |fold| &fold.train)
    }

    /// Ends the search with the best candidate of a kind, unless the best of all is ahead of it by
    /// over a standard error of their differences on the folds, or by [`CLEAR_LEAD`] on one split.
    pub(crate) fn favour(&mut self, is_of_kind: impl Fn(&Plan) -> bool) {
        let favourite = self.best_of(is_of_kind);
        let Some(at) = self.tried.iter().position(|own| Some(&own.candidate) == favourite) else {
            return;
        };
        let pairs = self.tried[self.winner()].folds.iter().zip(&self.tried[at].folds);
        let leads: Vec<_> = pairs.filter_map(|(a, b)| Some(a.score? - b.score?)).collect();
        let Some(lead) = mean(leads.iter().copied()) else { return };
        let squares: f64 = leads.iter().map(|own| (own - lead).powi(2)).sum();
        let error = match leads.len() {
            1 => CLEAR_LEAD,
            folds => (squares / (folds * (folds - 1)) as f64).sqrt(),
        };
        self.favoured = (lead <= error).then_some(at);
    }

    /// Whether the rarer classes are clearly more common among those than among all rows.
    pub(crate) fn is_enriched(&self) -> bool {
        self.splits.enrichment > 1.5
    }

    /// The best candidate so far. One must have been tried.
    pub(crate) fn best(&self) -> &Plan {
        &self.tried[self.winner()].candidate
    }

    /// The candidate of the highest score among those of one kind.
    pub(crate) fn best_of(&self, is_of_kind: impl Fn(&Plan) -> bool) -> Option<&Plan> {
        let own = self.tried.iter().filter(|tried| is_of_kind(&tried.candidate));
        let scored = own.filter_map(|tried| Some((tried.score()?, &tried.candidate)));
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, plan)| plan)
    }

    /// Whether the teacher found wrong labels among the held-out rows.
    pub(crate) fn has_doubts(&self) -> bool {
        self.doubts.is_some()
    }

    /// Whether it did, and nothing spoke against that.
    pub(crate) fn has_standing_doubts(&self) -> bool {
        self.has_doubts() && !self.are_doubts_refuted
    }

    /// Calibrates the best candidate's held-out scores, to the true classes as far as those are known.
    pub(crate) fn calibration(&self, task: &Task, may_move: bool) -> Result<Calibration> {
        let truthful = |fold: &Attempt| match &self.doubts {
            Some(doubts) if self.has_standing_doubts() => doubts.expected(&fold.scored, &fold.rows),
            _ => fold.scored.clone(),
        };
        let folds: Vec<_> = self.tried[self.winner()].folds.iter().map(truthful).collect();
        let folds = || folds.iter();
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
            description: [
                Some(tried.description.clone()),
                scale(tried).filter(|_| scales_differ).map(|scale| format!("scale {scale}")),
                tried.candidate.found_positive.as_ref().map(|label| format!("positive {label:?}")),
            ]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(", "),
            score: tried.score().unwrap_or(f64::NAN),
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

/// Each candidate's attempt, or `None` where it failed. A fold that can teach nothing
/// gives an empty list.
fn try_group(
    split: &Split,
    fold: &Fold,
    group: &[Plan],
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
        let (rows, scored) = (fold.test.clone(), scored.next()?);
        Some(Attempt { description, rows, scored, score: None, loss: None })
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
