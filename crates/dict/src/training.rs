//! Batch training of a whole model, inside a bound on memory.

use rayon::prelude::*;
use tutelage_core::{
    ClassTree, Dense, Error, Labels, Memory, Monitor, Remedy, Result, RowSource, block_ranges,
    ensure_count,
};

use crate::classes::Classes;
use crate::dictionary::{Descent, ViewTraining};
use crate::discriminant::{Discriminant, Exemplars};
use crate::learner::{Classifier, Learner, Schema};
use crate::model::rows_of;
use crate::reservoir::Reservoir;
use crate::samples::Views;
use crate::scaling::{Shape, named};
use crate::voting::Voter;
use crate::{Model, Rule, Settings, View};

/// The reservoir holds about this many values, within the limits of [`RESERVOIR_ROWS`].
const RESERVOIR_VALUES: usize = 1 << 22;
const RESERVOIR_ROWS: (usize, usize) = (1024, 4096);
/// The fewest and the most rows in a block. Each block factorises its classes anew.
const BLOCK_ROWS: (usize, usize) = (64, 8192);

/// Labelled samples to train on.
#[derive(Clone, Copy)]
pub struct TrainingSet<'a> {
    views: &'a [View<'a>],
    labels: &'a Labels,
    tree: Option<&'a ClassTree>,
    memory: Memory,
    keep_codes: bool,
}

/// A trained model, and how its training went.
#[derive(Clone, Debug)]
pub struct Fit {
    /// The model.
    pub model: Model,
    /// The last objective, summed over the views.
    pub objective: f64,
    /// The objective after each round. It never rises.
    pub trace: Vec<f64>,
    /// Whether every view met the tolerance within the rounds allowed.
    pub converged: bool,
    /// If asked for, each view's codes at the last objective. A missing row's are zero.
    pub codes: Option<Vec<Dense<'static, f32>>>,
}

impl<'a> TrainingSet<'a> {
    /// Samples with one label each, and no tree: every class hangs from the root.
    pub fn new(views: &'a [View<'a>], labels: &'a Labels) -> Result<Self> {
        if views.len() > Model::MAX_VIEWS {
            return Err(Error::setting("the number of views", "at most 32", views.len()));
        }
        let data = Self { views, labels, tree: None, memory: Memory::default(), keep_codes: false };
        if views.is_empty() {
            return Err(Error::Data("no view is given".into()));
        }
        let rows = rows_of(views);
        ensure_count("labels", labels.rows(), rows)?;
        match views.iter().find(|view| rows == 0 || view.rows.columns() == 0) {
            Some(View { name, .. }) => Err(Error::Data(format!("view {name:?} is empty"))),
            None => Ok(data),
        }
    }

    /// Places the classes in a tree, which may have categories that no label uses yet.
    pub fn tree(self, tree: &'a ClassTree) -> Self {
        Self { tree: Some(tree), ..self }
    }

    /// Bounds the working data: the model, and the blocks in which the views are read.
    ///
    /// Views that fit in a third of it are scaled once and kept; larger ones are read again for
    /// each round.
    pub fn memory(self, memory: Memory) -> Self {
        Self { memory, ..self }
    }

    /// Asks for the training codes in [`Fit::codes`].
    pub fn keep_codes(self, keep_codes: bool) -> Self {
        Self { keep_codes, ..self }
    }

    /// The rows of a block, after setting aside what does not depend on it.
    fn block_rows(&self, schema: &Schema, row_size: usize, reservoir: usize) -> Result<usize> {
        let Settings { atoms, landmarks, rule, neighbours, .. } = schema.settings;
        let (rows, classes, views) =
            (self.labels.rows(), schema.classes.names.len(), self.views.len());
        let columns: f64 = schema.shapes.iter().map(|shape| shape.columns as f64).sum();
        let landmarks = if rule == Rule::Voting { 0 } else { landmarks.min(rows * views) };
        let codes = if self.keep_codes || rule == Rule::Voting { 3 * rows * views } else { 0 };
        let centroids = |(view, shape): (&View, &Shape)| match shape.is_sparse {
            true => Ok(24 * (rows * view.row_size()?).min(classes * shape.columns)),
            false => Ok(4 * classes * (shape.columns + 2 * landmarks)),
        };
        let centroids =
            self.views.iter().zip(&schema.shapes).map(centroids).sum::<Result<usize>>()?;
        let code_width = schema.shapes.iter().map(|shape| shape.columns.min(atoms)).sum();
        let has_exemplars = rule == Rule::Discriminant && neighbours > 0;
        let bytes = [
            if has_exemplars { Exemplars::bytes(rows, code_width, views) as f64 } else { 0.0 },
            // Atoms and their sums: the last round's, a failed trial's and the next round's.
            24.0 * atoms as f64 * columns,
            (32 * atoms * (atoms + classes) * views) as f64,
            (32 * landmarks * (landmarks + classes)) as f64,
            (8 * row_size * reservoir.min(rows)) as f64,
            (4 * atoms * codes + centroids) as f64,
        ];
        let fixed = bytes.iter().sum::<f64>() as usize;
        let per_row = 8 * row_size + 16 * atoms * views + 12 * landmarks;
        let remedies =
            &[Remedy::Raise("memory"), Remedy::Lower("atoms"), Remedy::Lower("landmarks")];
        self.memory.ensure_fits(
            "training",
            fixed.saturating_add(BLOCK_ROWS.0 * per_row),
            remedies,
        )?;
        Ok(((self.memory.0 - fixed) / per_row).min(BLOCK_ROWS.1))
    }
}

impl Model {
    /// Scales each view and learns a dictionary for it, and then the classifier.
    pub fn fit(data: &TrainingSet, settings: &Settings, monitor: &Monitor) -> Result<Fit> {
        settings.validate()?;
        let mut classes = Classes::new(data.tree);
        let labels = classes.admit(data.labels)?;
        let shapes = data.views.iter().map(|&view| Shape::fit(view, settings.scale, monitor));
        let shapes = shapes.collect::<Result<Vec<_>>>()?;
        let schema = Schema { shapes: shapes.clone(), classes, settings: settings.clone() };

        let scaled = shapes.iter().zip(data.views).map(|(shape, &view)| shape.scaled(view));
        let scaled = scaled.collect::<Result<Vec<_>>>()?;
        let streamed = named(data.views, &scaled);
        let mut bytes = 0;
        for (view, shape) in streamed.iter().zip(&shapes) {
            bytes += labels.len() * view.row_size()? * if shape.is_sparse { 12 } else { 4 };
        }
        if bytes > data.memory.0 / 3 {
            return TrainingSet { views: &streamed, ..*data }.fit_scaled(schema, &labels, monitor);
        }
        let kept = scaled.iter().map(|view| view.block(0..view.rows()));
        let (kept, memory) = (kept.collect::<Result<Vec<_>>>()?, Memory(data.memory.0 - bytes));
        TrainingSet { views: &named(data.views, &kept), memory, ..*data }
            .fit_scaled(schema, &labels, monitor)
    }
}

impl TrainingSet<'_> {
    /// Trains on views that are scaled already, whose rows have the classes `labels`.
    fn fit_scaled(&self, schema: Schema, labels: &[usize], monitor: &Monitor) -> Result<Fit> {
        let Schema { classes, settings, .. } = &schema;
        let hierarchy = classes.hierarchy(classes.names.len());
        let views = Views::new(&schema.shapes, self.views)?;

        let row_size = views.row_size()?;
        let capacity = (RESERVOIR_VALUES / row_size).clamp(RESERVOIR_ROWS.0, RESERVOIR_ROWS.1);
        // Voting needs only the reservoir's counts.
        let capacity = if settings.rule == Rule::Voting { 1 } else { capacity };
        let block_rows = self.block_rows(&schema, row_size, capacity)?;
        // A row without any view is refused before the long work, wherever it stands.
        for run in block_ranges(views.rows, block_rows) {
            monitor.report("rows checked", run.start, views.rows)?;
            views.batch(run)?;
        }
        let mut reservoir = Reservoir::new(capacity, settings.seed);
        reservoir.offer(labels, |row| Ok(views.batch(row..row + 1)?.sample(0, labels[row])))?;

        // The views learn side by side, and the widest, which takes longest, reports for all.
        let widest = self.views.iter().max_by_key(|view| view.rows.columns()).map(|view| view.name);
        let descend = |&view: &View| {
            let monitor =
                &if widest == Some(view.name) { monitor.clone() } else { monitor.silent() };
            let keep_codes = self.keep_codes || settings.rule == Rule::Voting;
            let (classes, hierarchy) = (labels, &hierarchy);
            ViewTraining { view, classes, hierarchy, settings, block_rows, keep_codes, monitor }
                .solve()
        };
        let descents: Vec<_> = self.views.par_iter().map(descend).collect();

        let (mut dictionaries, mut voters, mut kept) = (Vec::new(), Vec::new(), Vec::new());
        let (mut total, mut traces, mut all_converged) = (0.0, Vec::new(), true);
        for descent in descents {
            let Descent { dictionary, objective, trace, converged, codes, present } = descent?;
            if settings.rule == Rule::Voting {
                voters.push(Voter::fit(&codes, labels, present, settings.seed, monitor)?);
            }
            dictionaries.push(dictionary);
            total += objective;
            traces.push(trace);
            kept.extend(self.keep_codes.then_some(codes));
            all_converged &= converged;
        }

        let classifier = match settings.rule {
            Rule::Voting => Classifier::Voting(voters),
            Rule::Discriminant => {
                let context = schema.context(&dictionaries, &reservoir, &hierarchy, monitor);
                let discriminant = Discriminant::fit(&views, labels, block_rows, &context)?;
                Classifier::Discriminant(Box::new(discriminant))
            }
        };
        Ok(Fit {
            model: Model::new(schema, Learner { dictionaries, reservoir, classifier }),
            objective: total,
            trace: summed(&traces),
            converged: all_converged,
            codes: self.keep_codes.then_some(kept),
        })
    }
}

/// The sum of the views' traces. A view that stopped early stays at its last objective.
fn summed(traces: &[Vec<f64>]) -> Vec<f64> {
    let rounds = traces.iter().map(Vec::len).max().unwrap_or_default();
    let total = |round: usize| traces.iter().map(|trace| trace[round.min(trace.len() - 1)]).sum();
    (0..rounds).map(total).collect()
}
