//! A trained model: classifying, encoding and learning from a stream.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use tutelage_core::{ClassTree, Dense, Error, Labels, Monitor, Result, block_ranges, ensure_count};

use crate::learner::{Learner, Schema};
use crate::samples::{Batch, Pattern, Views, find_view};
use crate::scaling::named;
use crate::state::State;
use crate::{Settings, View};

/// New samples are read in runs of about this many values, within the limits of [`RUN_ROWS`].
const RUN_VALUES: usize = 1 << 22;
const RUN_ROWS: (usize, usize) = (16, 2048);

/// A dictionary for each view, and a classifier on their codes.
///
/// Its size is bounded however many samples it learns from. It depends on their order, but not on
/// how they were split among calls to [`update`](Self::update) or on being saved in between.
#[derive(Clone, Debug)]
pub struct Model {
    state: State,
    /// The settled learner after a step on the pending samples, so that each counts at once.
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

    pub(crate) fn new(schema: Schema, settled: Learner) -> Self {
        Self { state: State { schema, settled, pending: Vec::new() }, provisional: OnceLock::new() }
    }

    /// All that it has learned, to be saved.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// The classes, in the order in which they first appeared.
    pub fn classes(&self) -> &[String] {
        &self.state.schema.classes.names
    }

    /// The tree, if one was given.
    pub fn tree(&self) -> Option<&ClassTree> {
        (!self.state.schema.classes.is_flat).then_some(&self.state.schema.classes.tree)
    }

    /// Each view's name and number of columns.
    pub fn views(&self) -> impl ExactSizeIterator<Item = (&str, usize)> {
        self.state.schema.shapes.iter().map(|shape| (shape.name.as_str(), shape.columns))
    }

    /// The position of the view called `name` among [`views`](Self::views).
    pub fn find_view(&self, name: &str) -> Result<usize> {
        find_view(&self.state.schema.shapes, name)
    }

    /// The settings that it was trained with.
    pub fn settings(&self) -> &Settings {
        &self.state.schema.settings
    }

    /// The number of samples that it has learned from.
    pub fn samples(&self) -> usize {
        self.state.settled.reservoir.seen() + self.state.pending.len()
    }

    /// Each view's atoms, one a row.
    pub fn atoms(&self) -> Result<Vec<&Dense<'static, f32>>> {
        Ok(self.learner()?.dictionaries.iter().map(|dictionary| &dictionary.atoms).collect())
    }

    /// The atoms that each branch uses, with every branch followed by those below it.
    pub fn branches(&self) -> Result<Vec<Branch>> {
        let (learner, tree) = (self.learner()?, &self.state.schema.classes.tree);
        let hierarchy = learner.hierarchy(&self.state.schema);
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
        let (schema, learner, mut values) = (&self.state.schema, self.learner()?, Vec::new());
        for_each_batch(schema, views, monitor, |batch, _| {
            values.extend(learner.log_probabilities(batch, schema, monitor)?.values());
            Ok(())
        })?;
        Dense::new(rows_of(views), self.classes().len(), values)
    }

    /// Each sample's label-free codes, with the model's views side by side. Those of a view that
    /// is missing are zero.
    pub fn encode(&self, views: &[View], monitor: &Monitor) -> Result<Dense<'static, f32>> {
        let learner = self.learner()?;
        self.join_codes(views, monitor, |batch, _| learner.encode(batch, &self.state.schema))
    }

    /// As [`encode`](Self::encode), but in each view a sample uses only the `atoms` atoms that the
    /// branch of its class uses most. The labels may be predicted ones, or true ones that the
    /// model knows.
    pub fn encode_sparsely(
        &self,
        views: &[View],
        labels: &Labels,
        atoms: usize,
        monitor: &Monitor,
    ) -> Result<Dense<'static, f32>> {
        if atoms == 0 {
            return Err(Error::setting("the atoms of a sparse code", "at least 1", atoms));
        }
        ensure_count("labels", labels.rows(), rows_of(views))?;
        let (schema, learner) = (&self.state.schema, self.learner()?);
        let (classes, hierarchy) = (schema.classes.find(labels)?, learner.hierarchy(schema));
        self.join_codes(views, monitor, |batch, run| {
            let views = learner.dictionaries.iter().zip(&batch.blocks);
            let codes = views.map(|(dictionary, block)| {
                let classes = block.pick(&classes[run.clone()]);
                dictionary.encode_sparsely(block, &classes, atoms, &hierarchy, &schema.settings)
            });
            codes.collect()
        })
    }

    /// Puts side by side the codes that `encode` gives for each of a batch's blocks.
    fn join_codes(
        &self,
        views: &[View],
        monitor: &Monitor,
        encode: impl Fn(&Batch, Range<usize>) -> Result<Vec<Dense<'static, f32>>>,
    ) -> Result<Dense<'static, f32>> {
        let atoms = self.settings().atoms;
        let mut joined = Dense::zeros(rows_of(views), atoms * self.views().len());
        for_each_batch(&self.state.schema, views, monitor, |batch, run| {
            for (view, codes) in encode(batch, run.clone())?.iter().enumerate() {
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
        ensure_count("labels", labels.rows(), rows_of(views))?;
        let State { schema, settled, pending } = &self.state;
        let (mut schema, mut settled, mut pending) =
            (schema.clone(), Cow::Borrowed(settled), pending.clone());
        let classes = schema.classes.admit(labels)?;
        if settled.is_outdated() {
            settled.to_mut().upgrade(&mut schema, monitor)?;
        }
        for_each_batch(&schema, views, monitor, |batch, run| {
            for (position, &class) in classes[run].iter().enumerate() {
                pending.push(batch.sample(position, class));
                if pending.len() == schema.settings.batch_size {
                    settled.to_mut().learn(&std::mem::take(&mut pending), &schema, monitor)?;
                }
            }
            Ok(())
        })?;
        if let Cow::Owned(settled) = settled {
            self.state.settled = settled;
        }
        (self.state.schema, self.state.pending) = (schema, pending);
        self.provisional = OnceLock::new();
        Ok(())
    }

    fn learner(&self) -> Result<&Learner> {
        if self.state.pending.is_empty() {
            return Ok(&self.state.settled);
        }
        if let Some(learner) = self.provisional.get() {
            return Ok(learner);
        }
        let mut learner = self.state.settled.clone();
        learner.learn(&self.state.pending, &self.state.schema, &Monitor::default())?;
        Ok(self.provisional.get_or_init(|| learner))
    }
}

impl TryFrom<State> for Model {
    type Error = Error;

    /// Refuses a state whose parts do not fit together.
    fn try_from(state: State) -> Result<Self> {
        match state.is_sound() {
            true => Ok(Self { state, provisional: OnceLock::new() }),
            false => Err(Error::Data("the dictionary's parts do not fit together".into())),
        }
    }
}

/// The rows that all of the views must have.
pub(crate) fn rows_of(views: &[View]) -> usize {
    views.first().map_or(0, |view| view.rows.rows())
}

/// Scales the samples, a run at a time.
fn for_each_batch(
    schema: &Schema,
    views: &[View],
    monitor: &Monitor,
    mut visit: impl FnMut(&Batch, Range<usize>) -> Result<()>,
) -> Result<()> {
    let shapes = &schema.shapes;
    let scaled = views.iter().map(|&view| shapes[find_view(shapes, view.name)?].scaled(view));
    let scaled = scaled.collect::<Result<Vec<_>>>()?;
    let views = Views::new(shapes, &named(views, &scaled))?;
    let rows = (RUN_VALUES / views.row_size()?).clamp(RUN_ROWS.0, RUN_ROWS.1);
    block_ranges(views.rows, rows).try_for_each(|run| {
        monitor.report("rows", run.start, views.rows)?;
        visit(&views.batch(run.clone())?, run)
    })
}
