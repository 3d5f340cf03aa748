//! The questions that a training set's labels pose, and the verdict from their answers.

use tutelage_core::{Dense, Monitor, Result};

use super::hearing::Hearing;
use super::question::{Answer, Question, Sources};
use super::sources::Source;
use super::verdict::{ClassVerdict, RowVerdict, Verdict};
use crate::data::TrainingSet;

/// A label that the scores confirm on all but this share of its rows needs no more evidence.
const NEGLIGIBLE: f64 = 0.05;

pub(super) struct Inquiry<'a> {
    data: &'a TrainingSet<'a>,
    /// The numbers, among the labels, of the classes that are judged.
    pub classes: Vec<usize>,
    /// The label of the rows that have none of them, if there is one.
    background: Option<usize>,
    questions: Vec<Question<'a>>,
    /// The latest verdicts, on the rows and on the classes.
    rows: Vec<RowVerdict>,
    verdicts: Vec<Vec<ClassVerdict>>,
}

impl<'a> Inquiry<'a> {
    pub(super) fn new(data: &'a TrainingSet, weights: &[f64], trusted: &'a [bool]) -> Self {
        // Labels that are not learned still tell what a wrong hit is, if they exclude the others.
        let takes_all = data.labels.single().is_some() && data.bags.is_none();
        let counts = data.labels.counts();
        let is_judged = |class: &usize| {
            Some(*class) != data.background
                && (data.classes.contains(class) || (takes_all && counts[*class] > 0))
        };
        let classes: Vec<_> = (0..counts.len()).filter(is_judged).collect();
        let members = |&class: &usize| {
            let mask = data.positive_rows(class).into_iter().enumerate();
            mask.filter_map(|(row, has)| has.then_some(row)).collect::<Vec<_>>()
        };
        let members: Vec<_> = classes.iter().map(members).collect();
        let mut is_labelled = vec![false; weights.len()];
        let is_exclusive =
            members.iter().flatten().all(|&row| !std::mem::replace(&mut is_labelled[row], true));

        let size = if is_exclusive { classes.len().max(1) } else { 1 };
        let pose = |(number, members): (usize, &[Vec<usize>])| {
            let mut labels = vec![size as u32; weights.len()];
            for (label, rows) in (0..).zip(members) {
                rows.iter().for_each(|&row| labels[row] = label);
            }
            Question::new(number * size..(number + 1) * size, labels, weights, trusted)
        };
        let questions: Vec<_> = members.chunks(size).enumerate().map(pose).collect();
        let unjudged = |row| RowVerdict {
            label: data.labels.of(row).first().copied(),
            ..RowVerdict::default()
        };
        Self {
            data,
            classes,
            background: data.background.filter(|_| is_exclusive),
            rows: (0..weights.len()).map(unjudged).collect(),
            verdicts: vec![Vec::new(); questions.len()],
            questions,
        }
    }

    /// The first soft labels: the given ones, less what the `outside` evidence finds off the topic.
    pub(super) fn screen(&mut self, outside: &[&dyn Source]) -> Dense<'static, f32> {
        let mut targets = Dense::zeros(self.classes.len(), self.rows.len());
        for question in &mut self.questions {
            question.screen(outside);
            question.write_given(&mut targets);
        }
        targets
    }

    /// Whether the next round needs the source at this place.
    pub(super) fn listens_to(&self, source: usize) -> bool {
        let mut open = self.questions.iter().filter(|question| question.is_open());
        open.any(|question| question.hearings.get(source) != Some(&Hearing::Uninformative))
    }

    pub(super) fn finds_mistakes(&self) -> bool {
        self.questions.iter().any(|question| question.finds_mistakes)
    }

    /// Runs one round on each question that is still open.
    pub(super) fn revise(
        &mut self,
        sources: &Sources,
        reliance: f32,
        targets: &mut Dense<f32>,
        monitor: &Monitor,
    ) -> Result<()> {
        // The verdicts of this round replace those of the last.
        self.rows.iter_mut().filter(|row| row.is_applied).for_each(|row| row.suspicion = 0.0);
        for at in 0..self.questions.len() {
            if self.questions[at].is_open() {
                let answers = self.questions[at].revise(sources, reliance, targets, monitor)?;
                self.record(at, &answers);
            }
        }
        Ok(())
    }

    fn record(&mut self, at: usize, answers: &[Answer]) {
        let (question, classes) = (&self.questions[at], &self.classes);
        let class = |answer: usize| match answer < question.none() {
            true => Some(classes[question.classes.start + answer]),
            false => self.background,
        };
        let is_applied = question.finds_mistakes;
        for ((row, answer), &label) in self.rows.iter_mut().zip(answers).zip(&question.labels) {
            let (label, suspicion) = (class(label as usize), answer.suspicion());
            if label.is_some() && suspicion >= row.suspicion {
                let alternative = class(answer.alternative as usize);
                *row = RowVerdict { label, suspicion, alternative, is_applied };
            }
        }
        let tallies = question.tally(answers).into_iter().enumerate();
        let verdicts = tallies.filter_map(|(label, (rows, [suspicion, lift]))| {
            let wrong = suspicion.mean();
            let is_conclusive = lift.is_clearly_positive() && (is_applied || wrong < NEGLIGIBLE);
            let class = class(label).filter(|_| rows > 0)?;
            Some(ClassVerdict { class, rows, wrong, is_conclusive })
        });
        self.verdicts[at] = verdicts.collect();
    }

    /// The verdict, given the last soft labels.
    pub(super) fn conclude(self, targets: Dense<'static, f32>, has_view: bool) -> Verdict {
        let views = 1 + usize::from(has_view);
        let hearing = |source: usize| {
            let each = self.questions.iter().map(|question| {
                let is_believed = question.believed.iter().any(|place| place + views == source);
                if is_believed { Hearing::Heard } else { question.hearings[source] }
            });
            each.max().unwrap_or(Hearing::Uninformative)
        };
        Verdict {
            privileged: has_view.then(|| hearing(1)),
            evidence: (views..views + self.data.evidence.len()).map(hearing).collect(),
            finds_mistakes: self.finds_mistakes(),
            targets: self.of_learned(targets),
            classes: self.verdicts.concat(),
            rows: self.rows,
        }
    }

    /// The soft labels of the classes that are learned, from those of all that were judged.
    fn of_learned(&self, targets: Dense<'static, f32>) -> Dense<'static, f32> {
        let learned = &self.data.classes;
        if *learned == self.classes {
            return targets;
        }
        // One score tells two labels apart, and a row that has neither is half way between them.
        let is_pair = self.classes.len() == 2 && self.data.labels.classes().len() == 2;
        let places: Vec<_> = learned.iter().map(|c| self.classes.binary_search(c).ok()).collect();
        Dense::from_fn(learned.len(), targets.columns(), |class, row| match places[class] {
            Some(at) if is_pair => (1.0 + targets.row(at)[row] - targets.row(1 - at)[row]) / 2.0,
            Some(at) => targets.row(at)[row],
            None => self.data.labels.of(row).contains(&learned[class]).into(),
        })
    }
}
