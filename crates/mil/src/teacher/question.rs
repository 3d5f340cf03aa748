//! One choice among exclusive classes, and its answer for every row.
//!
//! Labels that exclude each other make one question. Where a row can have several, each class is a
//! question of its own. The last answer to any question is "none of these".

use std::ops::Range;

use rayon::prelude::*;
use tutelage_core::{Dense, Monitor, Result, block_ranges};
use tutelage_linalg::axpy;

use super::confusion::Confusion;
use super::hearing::{Baseline, Hearing};
use super::relevance::{Appeal, Contrast, Scale};
use super::sample::{Sample, Tally};
use super::sources::Source;

/// The rows whose posteriors are held at one time, and those of one parallel task.
const BATCH: usize = 8192;
const CHUNK: usize = 256;

/// Scores of rows against classes, or `None` where a source is no longer heard. The first is the
/// features'.
pub(super) type Sources<'a> = [Option<&'a dyn Source>];

pub(super) struct Question<'a> {
    /// Its rows among those of the soft labels.
    pub classes: Range<usize>,
    /// Each row's given answer, counted from the first of the classes.
    pub labels: Vec<u32>,
    /// What became of each source. It is empty before the first round.
    pub hearings: Vec<Hearing>,
    /// Whether anything shows that labels are wrong.
    pub finds_mistakes: bool,
    pub sample: Sample,
    trusted: &'a [bool],
    /// Each row's relevance by the outside evidence. It is empty if none is believed.
    relevance: Vec<f32>,
    /// The places, among the outside evidence, of what is believed.
    pub believed: Vec<usize>,
}

/// What one round makes of one row.
#[derive(Clone, Copy, Default)]
pub(super) struct Answer {
    /// The chance of the given label from the scores alone.
    pub prior: f32,
    /// The chance that the label was not mistaken for another.
    unconfused: f32,
    relevance: f32,
    /// The likeliest other answer.
    pub alternative: u32,
}

impl Answer {
    /// The probability that the label is wrong in either way.
    pub(super) fn suspicion(&self) -> f64 {
        (1.0 - f64::from(self.unconfused * self.relevance)).clamp(0.0, 1.0)
    }
}

/// The sources that are heard in a round, and how they combine.
struct Panel<'a> {
    /// Each source, with its echo of the labels if that is taken out.
    members: Vec<(&'a dyn Source, Option<Dense<'static, f32>>)>,
    model: Confusion,
    /// The members that are views and heard as they are.
    views: Vec<usize>,
    /// The scale of their combined score. It is empty if the features are the only one, since
    /// they cannot tell a hit that is off the topic from a hard one.
    scales: Vec<Scale>,
}

impl<'a> Question<'a> {
    pub(super) fn new(
        classes: Range<usize>,
        labels: Vec<u32>,
        weights: &[f64],
        trusted: &'a [bool],
    ) -> Self {
        let sample = Sample::new(&labels, classes.len() + 1, weights, trusted);
        let (hearings, relevance, believed) = Default::default();
        Self {
            classes,
            labels,
            hearings,
            finds_mistakes: false,
            sample,
            trusted,
            relevance,
            believed,
        }
    }

    /// The answer "none of these".
    pub(super) fn none(&self) -> usize {
        self.classes.len()
    }

    /// Whether more rounds can change anything.
    pub(super) fn is_open(&self) -> bool {
        self.hearings.is_empty() || self.finds_mistakes
    }

    /// The rows whose labels are one of the classes and open to doubt, each with that label.
    fn hits(&self) -> impl Iterator<Item = (usize, usize)> {
        let labelled = self.labels.iter().map(|&label| label as usize).enumerate();
        labelled.filter(|&(row, label)| label < self.none() && !self.trusted[row])
    }

    /// Writes a row's score for each answer, and tells whether the source knows the row.
    fn read(&self, source: &dyn Source, row: usize, out: &mut [f32]) -> bool {
        let (scores, rest) = out.split_at_mut(self.none());
        let is_known = source.read(row, self.classes.clone(), scores);
        // A regression is linear in its labels, so this is what it would give the background.
        let has_rest = source.is_view() && self.sample.totals[self.none()] > 0.0;
        rest[0] = if has_rest { 1.0 - scores.iter().sum::<f32>() } else { 0.0 };
        is_known
    }

    /// A row's score for one class, if the source knows the row.
    fn read_one(&self, source: &dyn Source, row: usize, class: usize) -> Option<f32> {
        let (class, mut score) = (self.classes.start + class, [0.0]);
        source.read(row, class..class + 1, &mut score).then_some(score[0])
    }

    /// A source's scores of the sample, and whether it knows each row.
    fn tabulate(&self, source: &dyn Source) -> (Dense<'static, f32>, Vec<bool>) {
        let mut table = Dense::zeros(self.sample.rows.len(), self.sample.width());
        let rows = self.sample.rows.iter().enumerate();
        let known = rows.map(|(at, drawn)| self.read(source, drawn.row, table.row_mut(at)));
        let known = known.collect();
        (table, known)
    }

    /// Finds each hit's relevance by the `outside` evidence, before any regression can learn the
    /// hits that are off the topic.
    pub(super) fn screen(&mut self, outside: &[&dyn Source]) {
        for (place, &source) in outside.iter().enumerate() {
            let (table, known) = self.tabulate(source);
            let scales = Scale::of_outside(&Contrast::each(&self.sample, &table, &known));
            if scales.iter().any(Scale::is_believed) {
                let mut relevance = std::mem::take(&mut self.relevance);
                relevance.resize(self.labels.len(), 1.0);
                for (row, label) in self.hits() {
                    let score = self.read_one(source, row, label);
                    relevance[row] *= score.map_or(1.0, |score| scales[label].stepped(score));
                }
                self.relevance = relevance;
                self.believed.push(place);
            }
        }
    }

    /// Writes the given labels, times their relevance, into its rows of `targets`.
    pub(super) fn write_given(&self, targets: &mut Dense<f32>) {
        self.classes.clone().for_each(|class| targets.row_mut(class).fill(0.0));
        for (row, &label) in self.labels.iter().enumerate() {
            if (label as usize) < self.none() {
                let relevance = self.relevance.get(row).copied().unwrap_or(1.0);
                targets.row_mut(self.classes.start + label as usize)[row] = relevance;
            }
        }
    }

    /// Settles, from the first round's scores, who is heard and whether labels are wrong at all.
    fn open(&mut self, features: &dyn Source, others: &Sources) {
        let (scores, _) = self.tabulate(features);
        let appeal = (!self.relevance.is_empty())
            .then(|| Appeal::new(&self.sample, &scores, &self.relevance))
            .flatten();
        if let Some(appeal) = appeal {
            let mut relevance = std::mem::take(&mut self.relevance);
            for (row, label) in self.hits() {
                let score = self.read_one(features, row, label).unwrap_or_default();
                relevance[row] = appeal.revised(label, score, relevance[row]);
            }
            self.relevance = relevance;
        }
        let baseline = Baseline::new(&self.sample, &scores);
        let alone = baseline.assess();
        let hear = |source: &Option<&dyn Source>| {
            source.map_or(Hearing::Uninformative, |s| baseline.hear(&self.tabulate(s).0, &alone))
        };
        let hearings: Vec<_> = others.iter().map(hear).collect();
        self.finds_mistakes = !self.believed.is_empty()
            || hearings.contains(&Hearing::Heard)
            || alone.shows_mistakes(&self.sample, &[&scores]);
        self.hearings = [Hearing::Heard].into_iter().chain(hearings).collect();
    }

    /// Fits this round's model, and notes which of the sources that repeat the labels are cured.
    fn convene<'s>(&mut self, sources: &Sources<'s>) -> Panel<'s> {
        let (mut members, mut tables, mut views) = (Vec::new(), Vec::new(), Vec::new());
        let mut known = vec![true; self.sample.rows.len()];
        for (place, source) in sources.iter().enumerate() {
            let hearing = self.hearings[place];
            let Some(source) = source.filter(|_| hearing != Hearing::Uninformative) else {
                continue;
            };
            let (mut table, knows) = self.tabulate(source);
            let mut echo = None;
            if hearing != Hearing::Heard {
                // It learns what lies beyond the labels only from soft labels that differ from them.
                if self.finds_mistakes {
                    echo = Baseline::new(&self.sample, &tables[0]).cure(&mut table);
                }
                self.hearings[place] =
                    echo.as_ref().map_or(Hearing::RepeatsLabels, |_| Hearing::WithinLabels);
                if echo.is_none() {
                    continue;
                }
            } else if source.is_view() {
                views.push(members.len());
                known.iter_mut().zip(knows).for_each(|(known, knows)| *known &= knows);
            }
            members.push((source, echo));
            tables.push(table);
        }
        let model = Confusion::fit(&self.sample, &Vec::from_iter(&tables));
        let mut scales = Vec::new();
        if views.len() > 1 {
            let mut sum = Dense::zeros(known.len(), self.sample.width());
            views
                .iter()
                .for_each(|&at| axpy(sum.values_mut(), model.slopes[at], tables[at].values()));
            scales = Scale::of_views(&Contrast::each(&self.sample, &sum, &known));
        }
        Panel { members, model, views, scales }
    }

    /// Writes one row's posterior. `scores` is room for a row of each member's.
    fn answer(
        &self,
        panel: &Panel,
        row: usize,
        scores: &mut Dense<f32>,
        out: &mut [f32],
    ) -> Answer {
        let (label, mut has_views) = (self.labels[row] as usize, true);
        for (at, (source, echo)) in panel.members.iter().enumerate() {
            has_views &= self.read(*source, row, scores.row_mut(at)) || !panel.views.contains(&at);
            echo.iter().for_each(|echo| axpy(scores.row_mut(at), -1.0, echo.row(label)));
        }
        panel.model.prior(scores.values().chunks(out.len()), out);
        let rival = likeliest_other(out, label, |_| 0.0);
        let (prior, rival_prior) = (out[label], out[rival]);
        panel.model.condition(label, self.trusted[row], out);

        let mut relevance = self.relevance.get(row).copied().unwrap_or(1.0);
        if let Some(scale) = panel.scales.get(label).filter(|_| has_views && !self.trusted[row]) {
            let term = |&at: &usize| panel.model.slopes[at] * scores.row(at)[label];
            relevance *= scale.proportional(panel.views.iter().map(term).sum());
        }
        // A hit that is off the topic belongs to another class as far as the scores say so.
        let off_topic = out[label] * (1.0 - relevance);
        let share = |at| {
            f32::from(at == rival) * rival_prior
                + f32::from(at == self.none()) * (1.0 - rival_prior)
        };
        let alternative = likeliest_other(out, label, |at| off_topic * share(at));
        Answer { prior, unconfused: out[label], relevance, alternative: alternative as u32 }
    }

    /// Judges every row by this round's `sources`, and writes the soft labels for the next.
    /// `reliance` is the posterior's share in them, beside the given label.
    pub(super) fn revise(
        &mut self,
        sources: &Sources,
        reliance: f32,
        targets: &mut Dense<f32>,
        monitor: &Monitor,
    ) -> Result<Vec<Answer>> {
        if let (true, [Some(features), others @ ..]) = (self.hearings.is_empty(), sources) {
            self.open(*features, others);
        }
        let (panel, width) = (self.convene(sources), self.sample.width());
        let mut answers = vec![Answer::default(); self.labels.len()];
        for batch in block_ranges(answers.len(), BATCH) {
            monitor.check()?;
            let mut posteriors = Dense::zeros(batch.len(), width);
            let chunks = posteriors.values_mut().par_chunks_mut(CHUNK * width);
            let chunks = chunks.zip(answers[batch.clone()].par_chunks_mut(CHUNK)).enumerate();
            chunks.for_each(|(chunk, (posteriors, answers))| {
                let mut scores = Dense::zeros(panel.members.len(), width);
                let rows = (batch.start + chunk * CHUNK..).zip(posteriors.chunks_mut(width));
                for ((row, posterior), answer) in rows.zip(answers) {
                    *answer = self.answer(&panel, row, &mut scores, posterior);
                    self.soften(row, reliance, posterior);
                }
            });
            for (at, class) in self.classes.clone().enumerate() {
                let own = targets.row_mut(class)[batch.clone()].iter_mut().enumerate();
                own.for_each(|(row, target)| *target = posteriors.row(row)[at]);
            }
        }
        match self.finds_mistakes {
            true => self.rebalance(&answers, targets),
            false => self.write_given(targets),
        }
        Ok(answers)
    }

    /// Turns a row's posterior into its soft label.
    ///
    /// Another class gets the square of its chance, because a faint guess adds nothing to what the
    /// regression knew, and blurs it. A background row stays one: hits of no class resemble it, so
    /// it would be the first to be mislabelled by them.
    fn soften(&self, row: usize, reliance: f32, posterior: &mut [f32]) {
        let label = self.labels[row] as usize;
        let own = reliance * posterior[label] + (1.0 - reliance);
        let share = if label == self.none() { 0.0 } else { reliance };
        posterior.iter_mut().for_each(|chance| *chance = share * chance.powi(2));
        posterior[label] = own;
    }

    /// Scales each class's soft labels half way, in ratio, to the total of its given ones, and then
    /// applies the relevance.
    ///
    /// An easy class gains rows from its harder neighbours in every round, and would in the end
    /// swallow them. A class can also be over-labelled in truth, so the totals are not held fixed.
    fn rebalance(&self, answers: &[Answer], targets: &mut Dense<f32>) {
        let mut counts = vec![1.0; self.sample.width()];
        self.labels.iter().for_each(|&label| counts[label as usize] += 1.0);
        // A lone class has no neighbour but the background, which takes no rows in return.
        for (class, count) in self.classes.clone().zip(counts).filter(|_| self.none() > 1) {
            let total: f64 = targets.row(class).iter().map(|&target| f64::from(target)).sum();
            let factor = (count / (total + 1.0)).sqrt() as f32;
            targets.row_mut(class).iter_mut().for_each(|target| *target *= factor);
        }
        for (row, label) in self.hits() {
            targets.row_mut(self.classes.start + label)[row] *= answers[row].relevance;
        }
    }

    /// For each answer, its rows' suspicion, and by how much the scores raise its chance on them.
    pub(super) fn tally(&self, answers: &[Answer]) -> Vec<(usize, [Tally; 2])> {
        let shares = self.sample.shares();
        let mut tallies = vec![(0, [Tally::default(); 2]); shares.len()];
        for (answer, &label) in answers.iter().zip(&self.labels) {
            let (rows, [suspicion, lift]) = &mut tallies[label as usize];
            *rows += 1;
            suspicion.add(answer.suspicion(), 1.0);
            let expected = shares[label as usize];
            lift.add(f64::from(answer.prior) - expected, 1.0);
        }
        tallies
    }
}

/// The answer, other than `label`, whose chance and `bonus` are highest together.
fn likeliest_other(chances: &[f32], label: usize, bonus: impl Fn(usize) -> f32) -> usize {
    let others =
        (0..chances.len()).filter(|&at| at != label).map(|at| (at, chances[at] + bonus(at)));
    others.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(label, |(at, _)| at)
}
