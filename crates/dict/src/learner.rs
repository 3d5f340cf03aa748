//! The dictionaries and the classifier, which learn together one batch at a time.

use serde::{Deserialize, Serialize};
use tutelage_core::{Dense, Monitor, Result};
use tutelage_linalg::axpy;

use crate::Settings;
use crate::classes::Classes;
use crate::dictionary::{Coder, Dictionary};
use crate::discriminant::{Context, Discriminant};
use crate::hierarchy::Hierarchy;
use crate::reservoir::Reservoir;
use crate::samples::{Batch, Sample, Shape};
use crate::voting::Voter;

/// What a model is for, as opposed to what it has learned.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Task {
    pub(crate) shapes: Vec<Shape>,
    pub(crate) classes: Classes,
    pub(crate) settings: Settings,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Learner {
    pub(crate) dictionaries: Vec<Dictionary>,
    pub(crate) reservoir: Reservoir,
    pub(crate) classifier: Classifier,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Classifier {
    Discriminant(Discriminant),
    /// A voter for each view.
    Voting(Vec<Voter>),
}

impl Task {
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
    pub(crate) fn hierarchy(&self, task: &Task) -> Hierarchy {
        task.classes.hierarchy(self.reservoir.class_counts().len())
    }

    /// The online step.
    pub(crate) fn learn(
        &mut self,
        samples: &[Sample],
        task: &Task,
        monitor: &Monitor,
    ) -> Result<()> {
        let batch = Batch::gather(&samples.iter().collect::<Vec<_>>(), &task.shapes)?;
        let classes: Vec<_> = samples.iter().map(|sample| sample.class).collect();
        self.reservoir.offer(&classes, |position| Ok(samples[position].clone()))?;
        let hierarchy = self.hierarchy(task);
        for (view, block) in batch.blocks.iter().enumerate() {
            let classes = block.pick(&classes);
            let codes =
                self.dictionaries[view].learn(block, &classes, &hierarchy, &task.settings)?;
            if let Classifier::Voting(voters) = &mut self.classifier {
                voters[view].learn(&codes, &classes, hierarchy.classes());
            }
        }
        if let Classifier::Discriminant(discriminant) = &mut self.classifier {
            discriminant.learn(&batch, &classes, &hierarchy);
            // A short batch is learned again on every load, so it skips work that it hardly affects.
            let is_slight = samples.len() < task.settings.batch_size.min(self.reservoir.seen() / 8);
            if !is_slight {
                let Self { dictionaries, reservoir, .. } = self;
                discriminant.refresh(&task.context(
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
        task: &Task,
        monitor: &Monitor,
    ) -> Result<Dense<'static, f64>> {
        let hierarchy = self.hierarchy(task);
        match &self.classifier {
            Classifier::Discriminant(discriminant) => {
                let context =
                    task.context(&self.dictionaries, &self.reservoir, &hierarchy, monitor);
                discriminant.log_probabilities(batch, &context)
            }
            Classifier::Voting(voters) => {
                let mut votes = Dense::zeros(batch.rows, hierarchy.classes());
                let patterns = batch.patterns();
                for ((voter, block), codes) in
                    voters.iter().zip(&batch.blocks).zip(self.encode(batch, task)?)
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
    pub(crate) fn encode(&self, batch: &Batch, task: &Task) -> Result<Vec<Dense<'static, f32>>> {
        let encode = |(dictionary, block): (&Dictionary, _)| {
            Ok(dictionary.encode(&Coder::new(&dictionary.atoms, task.settings.ridge)?, block))
        };
        self.dictionaries.iter().zip(&batch.blocks).map(encode).collect()
    }

    pub(crate) fn is_sound(&self, task: &Task) -> bool {
        let (shapes, atoms) = (&task.shapes, task.settings.atoms);
        let classes = self.reservoir.class_counts().len();
        let fits = |(dictionary, shape): (&Dictionary, &Shape)| {
            shape.columns > 0 && dictionary.is_sound(atoms, shape.columns, classes)
        };
        (1..=task.classes.names.len()).contains(&classes)
            && self.reservoir.is_sound(shapes, classes)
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
