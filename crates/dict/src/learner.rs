//! The dictionaries and the classifier, which learn together one batch at a time.

use tutelage_core::{Dense, Monitor, Result};
use tutelage_linalg::axpy;

use crate::classes::Classes;
use crate::dictionary::{Coder, Dictionary};
use crate::discriminant::{Context, Discriminant};
use crate::hierarchy::Hierarchy;
use crate::reservoir::{Reservoir, Sharing};
use crate::samples::{Batch, Sample};
use crate::scaling::{Limits, Shape};
use crate::voting::Voter;
use crate::{Scale, Settings};

/// What a model is for, as opposed to what it has learned.
#[derive(Clone, Debug)]
pub struct Schema {
    /// One for each view.
    pub shapes: Vec<Shape>,
    /// The classes so far, those of pending samples included.
    pub classes: Classes,
    /// The settings of training, which updates keep to.
    pub settings: Settings,
}

/// What a model has learned.
#[derive(Clone, Debug)]
pub struct Learner {
    /// One for each view.
    pub dictionaries: Vec<Dictionary>,
    /// Scaled samples, from which landmarks are drawn and on which the classifier is tuned.
    pub reservoir: Reservoir,
    /// What turns codes into probabilities.
    pub classifier: Classifier,
}

/// The state of a [`Rule`](crate::Rule).
#[derive(Clone, Debug)]
pub enum Classifier {
    /// One discriminant for all views.
    Discriminant(Box<Discriminant>),
    /// A voter for each view.
    Voting(Vec<Voter>),
}

impl Schema {
    pub(crate) fn context<'a>(
        &'a self,
        dictionaries: &'a [Dictionary],
        reservoir: &'a Reservoir,
        hierarchy: &'a Hierarchy,
        monitor: &'a Monitor,
    ) -> Context<'a> {
        let Self { shapes, settings, .. } = self;
        Context { shapes, dictionaries, reservoir, hierarchy, settings, monitor }
    }
}

impl Learner {
    pub(crate) fn hierarchy(&self, schema: &Schema) -> Hierarchy {
        schema.classes.hierarchy(self.reservoir.class_counts().len())
    }

    /// Whether it still learns as version 0.1 did, which its pending samples' answers rely on.
    pub(crate) fn is_outdated(&self) -> bool {
        self.reservoir.sharing == Sharing::FirstCome
    }

    /// Gives an outdated learner what newer ones have. All of its sums stay as they are.
    pub(crate) fn upgrade(&mut self, schema: &mut Schema, monitor: &Monitor) -> Result<()> {
        self.reservoir.sharing = Sharing::Level;
        if schema.settings.scale == Scale::Standard {
            schema.shapes.iter_mut().for_each(|shape| shape.limits = Limits::OF_LENGTH);
        }
        let hierarchy = self.hierarchy(schema);
        let Self { dictionaries, reservoir, classifier } = self;
        let Classifier::Discriminant(discriminant) = classifier else { return Ok(()) };
        schema.settings.neighbours = Settings::default().neighbours;
        discriminant.add_neighbours(&schema.context(dictionaries, reservoir, &hierarchy, monitor))
    }

    /// The online step.
    pub(crate) fn learn(
        &mut self,
        samples: &[Sample],
        schema: &Schema,
        monitor: &Monitor,
    ) -> Result<()> {
        let batch = Batch::gather(&samples.iter().collect::<Vec<_>>(), &schema.shapes)?;
        let classes: Vec<_> = samples.iter().map(|sample| sample.class).collect();
        self.reservoir.offer(&classes, |position| Ok(samples[position].clone()))?;
        let hierarchy = self.hierarchy(schema);
        for (view, block) in batch.blocks.iter().enumerate() {
            let classes = block.pick(&classes);
            let codes =
                self.dictionaries[view].learn(block, &classes, &hierarchy, &schema.settings)?;
            if let Classifier::Voting(voters) = &mut self.classifier {
                voters[view].learn(&codes, &classes, hierarchy.classes());
            }
        }
        if let Classifier::Discriminant(discriminant) = &mut self.classifier {
            discriminant.learn(&batch, &classes, &hierarchy)?;
            // A short batch is learned again on every load, so it skips work that it hardly affects.
            let is_slight =
                samples.len() < schema.settings.batch_size.min(self.reservoir.seen() / 8);
            if !is_slight {
                let Self { dictionaries, reservoir, .. } = self;
                discriminant.refresh(&schema.context(
                    dictionaries,
                    reservoir,
                    &hierarchy,
                    monitor,
                ))?;
            }
        }
        monitor.check()
    }

    pub(crate) fn log_probabilities(
        &self,
        batch: &Batch,
        schema: &Schema,
        monitor: &Monitor,
    ) -> Result<Dense<'static, f64>> {
        let hierarchy = self.hierarchy(schema);
        match &self.classifier {
            Classifier::Discriminant(discriminant) => {
                let context =
                    schema.context(&self.dictionaries, &self.reservoir, &hierarchy, monitor);
                discriminant.log_probabilities(batch, &context)
            }
            Classifier::Voting(voters) => {
                let mut votes = Dense::zeros(batch.rows, hierarchy.classes());
                let patterns = batch.patterns();
                for ((voter, block), codes) in
                    voters.iter().zip(&batch.blocks).zip(self.encode(batch, schema)?)
                {
                    let probabilities = voter.probabilities(&codes);
                    for (at, &row) in block.positions.iter().enumerate() {
                        let share = f64::from(patterns[row].count_ones()).recip();
                        axpy(votes.row_mut(row), share, probabilities.row(at));
                    }
                }
                Ok(votes.map(|vote: f64| vote.max(f64::MIN_POSITIVE).ln()))
            }
        }
    }

    /// The label-free codes of each of the batch's blocks.
    pub(crate) fn encode(
        &self,
        batch: &Batch,
        schema: &Schema,
    ) -> Result<Vec<Dense<'static, f32>>> {
        let encode = |(dictionary, block): (&Dictionary, _)| {
            Ok(dictionary.encode(&Coder::new(&dictionary.atoms, schema.settings.ridge)?, block))
        };
        self.dictionaries.iter().zip(&batch.blocks).map(encode).collect()
    }

    pub(crate) fn is_sound(&self, schema: &Schema) -> bool {
        let (shapes, atoms) = (&schema.shapes, schema.settings.atoms);
        let classes = self.reservoir.class_counts().len();
        let fits = |(dictionary, shape): (&Dictionary, &Shape)| {
            dictionary.is_sound(atoms, shape.columns, classes)
        };
        let widths: Vec<_> = shapes.iter().map(|shape| shape.columns).collect();
        (1..=schema.classes.names.len()).contains(&classes)
            && self.reservoir.is_sound(&widths, classes)
            && !self.reservoir.class_counts().contains(&0)
            && self.dictionaries.len() == shapes.len()
            && self.dictionaries.iter().zip(shapes).all(fits)
            && match &self.classifier {
                Classifier::Discriminant(it) => it.is_sound(shapes, atoms, classes),
                Classifier::Voting(voters) => {
                    voters.len() == shapes.len()
                        && voters.iter().all(|voter| voter.is_sound(atoms, classes))
                }
            }
    }
}
