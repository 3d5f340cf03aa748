//! A trained model: classifying, encoding and learning from a stream.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use tutelage_core::{ClassTree, Dense, Labels, Monitor, Result, block_ranges, ensure_count};

use crate::learner::{Learner, Task};
use crate::samples::{Batch, Pattern, Sample, Views, find_view};
use crate::{Settings, View};

/// New samples are read in runs of about this many values, within the limits of [`RUN_ROWS`].
const RUN_VALUES: usize = 1 << 22;
const RUN_ROWS: (usize, usize) = (16, 2048);

/// A dictionary for each view, and a classifier on their codes.
///
/// Its size is bounded however many samples it learns from. It depends on their order, but not on
/// how they were split among calls to [`update`](Self::update) or on being saved in between.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Model {
    task: Task,
    /// What was learned from every full batch.
    settled: Learner,
    /// The samples since then, which wait for their batch to fill.
    pending: Vec<Sample>,
    /// `settled` after a step on `pending`, so that every sample counts at once.
    #[serde(skip)]
    provisional: OnceLock<Learner>,
}

/// A node of the tree that has classes at or below it, and the atoms that they use.
#[derive(Clone, Debug, PartialEq)]
pub struct Branch {
    /// The names from the top of the tree down to this node.
    pub path: Vec<String>,
    /// The number of samples at or below it.
    pub samples: usize,
    /// For each view and atom, the root mean square of those samples' codes.
    pub usage: Vec<Vec<f64>>,
}

impl Model {
    /// The most views that a model may have.
    pub const MAX_VIEWS: usize = Pattern::BITS as usize;

    pub(crate) fn new(task: Task, settled: Learner) -> Self {
        Self { task, settled, pending: Vec::new(), provisional: OnceLock::new() }
    }

    /// The classes, in the order in which they first appeared.
    pub fn classes(&self) -> &[String] {
        &self.task.classes.names
    }

    /// The tree, if one was given.
    pub fn tree(&self) -> Option<&ClassTree> {
        (!self.task.classes.is_flat).then_some(&self.task.classes.tree)
    }

    /// Each view's name and number of columns.
    pub fn views(&self) -> impl ExactSizeIterator<Item = (&str, usize)> {
        self.task.shapes.iter().map(|shape| (shape.name.as_str(), shape.columns))
    }

    /// The position of the view called `name` among [`views`](Self::views).
    pub fn find_view(&self, name: &str) -> Result<usize> {
        find_view(&self.task.shapes, name)
    }

    /// The settings that it was trained with.
    pub fn settings(&self) -> &Settings {
        &self.task.settings
    }

    /// The number of samples that it has learned from.
    pub fn samples(&self) -> usize {
        self.settled.reservoir.seen() + self.pending.len()
    }

    /// Each view's atoms, one a row.
    pub fn atoms(&self) -> Result<Vec<&Dense<'static, f32>>> {
        Ok(self.learner()?.dictionaries.iter().map(|dictionary| &dictionary.atoms).collect())
    }

    /// The atoms that each branch uses, with every branch followed by those below it.
    pub fn branches(&self) -> Result<Vec<Branch>> {
        let (learner, tree) = (self.learner()?, &self.task.classes.tree);
        let hierarchy = learner.hierarchy(&self.task);
        let samples = hierarchy.counts(|class| learner.reservoir.class_counts()[class]);
        let usages = learner.dictionaries.iter().map(|dictionary| &dictionary.statistics.usage);
        let sums: Vec<_> = usages
            .map(|usage| (hierarchy.totals(&usage.squares), hierarchy.counts(|c| usage.counts[c])))
            .collect();
        let branch = |node: usize| {
            let root_mean = |(squares, counts): &(Dense<f64>, Vec<f64>)| {
                squares.row(node).iter().map(|sum| (sum / counts[node].max(1.0)).sqrt()).collect()
            };
            let lineage = tree.lineage(hierarchy.origins[node]);
            Branch {
                path: lineage.into_iter().map(|node| tree.name(node).into()).collect(),
                samples: samples[node] as usize,
                usage: sums.iter().map(root_mean).collect(),
            }
        };
        let mut branches: Vec<_> = (1..hierarchy.nodes()).map(branch).collect();
        branches.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(branches)
    }

    /// The logarithm of each class's probability, for each sample. Views may be left out.
    pub fn log_probabilities(
        &self,
        views: &[View],
        monitor: &Monitor,
    ) -> Result<Dense<'static, f64>> {
        let (views, learner) = (Views::new(&self.task.shapes, views)?, self.learner()?);
        let mut values = Vec::with_capacity(views.rows * self.classes().len());
        for_each_batch(&views, monitor, |batch, _| {
            values.extend(learner.log_probabilities(batch, &self.task, monitor)?.values());
            Ok(())
        })?;
        Dense::new(views.rows, self.classes().len(), values)
    }

    /// Each sample's label-free codes, with the model's views side by side. Those of a view that
    /// is missing are zero.
    pub fn encode(&self, views: &[View], monitor: &Monitor) -> Result<Dense<'static, f32>> {
        let (views, learner) = (Views::new(&self.task.shapes, views)?, self.learner()?);
        let atoms = self.settings().atoms;
        let mut joined = Dense::zeros(views.rows, atoms * self.task.shapes.len());
        for_each_batch(&views, monitor, |batch, run| {
            for (view, codes) in learner.encode(batch, &self.task)?.iter().enumerate() {
                for (at, position) in batch.blocks[view].positions.iter().enumerate() {
                    let row = joined.row_mut(run.start + position);
                    row[view * atoms..][..atoms].copy_from_slice(codes.row(at));
                }
            }
            Ok(())
        })?;
        Ok(joined)
    }

    /// Learns from more labelled samples, whose classes may be new. Views may be left out.
    ///
    /// After an error the model is as it was.
    pub fn update(&mut self, views: &[View], labels: &Labels, monitor: &Monitor) -> Result<()> {
        let views = Views::new(&self.task.shapes, views)?;
        ensure_count("labels", labels.rows(), views.rows)?;
        let mut task = self.task.clone();
        let classes = task.classes.admit(labels)?;
        let (mut settled, mut pending) = (Cow::Borrowed(&self.settled), self.pending.clone());
        for_each_batch(&views, monitor, |batch, run| {
            for (position, &class) in classes[run].iter().enumerate() {
                pending.push(batch.sample(position, class));
                if pending.len() == task.settings.batch_size {
                    settled.to_mut().learn(&std::mem::take(&mut pending), &task, monitor)?;
                }
            }
            Ok(())
        })?;
        if let Cow::Owned(settled) = settled {
            self.settled = settled;
        }
        (self.task, self.pending, self.provisional) = (task, pending, OnceLock::new());
        Ok(())
    }

    fn learner(&self) -> Result<&Learner> {
        if self.pending.is_empty() {
            return Ok(&self.settled);
        }
        if let Some(learner) = self.provisional.get() {
            return Ok(learner);
        }
        let mut learner = self.settled.clone();
        learner.learn(&self.pending, &self.task, &Monitor::default())?;
        Ok(self.provisional.get_or_init(|| learner))
    }

    /// Whether a loaded model's parts fit together, so that no use of it can panic.
    fn is_sound(&self) -> bool {
        let Task { shapes, classes, settings } = &self.task;
        let settled = self.settled.reservoir.class_counts().len();
        let numbered_in_turn = |count: usize, sample: &Sample| {
            (sample.class <= count).then(|| count.max(sample.class + 1))
        };
        settings.validate().is_ok()
            && classes.is_sound()
            && (1..=Self::MAX_VIEWS).contains(&shapes.len())
            && self.settled.is_sound(&self.task)
            && self.pending.len() < settings.batch_size
            && self.pending.iter().all(|sample| sample.is_sound(shapes, classes.names.len()))
            && self.pending.iter().try_fold(settled, numbered_in_turn) == Some(classes.names.len())
    }
}

fn for_each_batch(
    views: &Views,
    monitor: &Monitor,
    mut visit: impl FnMut(&Batch, Range<usize>) -> Result<()>,
) -> Result<()> {
    let rows = (RUN_VALUES / views.row_size()?).clamp(RUN_ROWS.0, RUN_ROWS.1);
    block_ranges(views.rows, rows).try_for_each(|run| {
        monitor.report("rows", run.start, views.rows)?;
        visit(&views.batch(run.clone())?, run)
    })
}

impl Serialize for Model {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Model {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Some(Self::deserialize(deserializer)?)
            .filter(Self::is_sound)
            .ok_or_else(|| de::Error::custom("the dictionary's parts do not fit together"))
    }
}
