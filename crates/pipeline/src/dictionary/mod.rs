//! The tree-guided dictionary as a whole job: named columns, captions, defaults, reports and evaluation.
//!
//! ```
//! use tutelage_core::{ClassTree, Features, Labels, Monitor};
//! use tutelage_pipeline::dictionary::{self, Options, View};
//! use tutelage_pipeline::example::Venues;
//!
//! let venues = Venues::generate(180, 0);
//! let tree = ClassTree::from_paths(venues.tree.iter().map(|path| path.split('>')))?;
//! let rows: Vec<_> = venues.views.into_iter().map(|(name, x)| (name, Features::from(x))).collect();
//! let views: Vec<_> = rows.iter().map(|(name, rows)| View::new(name, rows)).collect();
//! let (labels, monitor) = (Labels::new(&venues.labels)?, Monitor::default());
//!
//! let trained = dictionary::train(&views, &labels, Some(&tree), &Options::default(), &monitor)?;
//! // Any of the views will do for a prediction.
//! let predictions = trained.dictionary.predict(&views[..2], &monitor)?;
//! assert_eq!(predictions.classes.len(), 9);
//! # Ok::<(), tutelage_core::Error>(())
//! ```

mod cross_validation;
mod options;
mod reports;
mod training;
mod views;
mod vocabulary;

use std::num::NonZeroUsize;

use tutelage_core::{Dense, Error, Labels, Monitor, Result, RowSource};
use tutelage_dict::Model;
pub use tutelage_dict::NodeWeights;

pub use self::cross_validation::cross_validate;
pub use self::options::{Options, SCALES};
pub use self::reports::{BranchSummary, Evaluation, Report, Summary, ViewSummary};
pub use self::training::{Trained, train};
pub(crate) use self::views::Input;
use self::views::named;
pub use self::views::{Rows, View};
pub(crate) use self::vocabulary::Vocabulary;
use crate::evaluation::evaluate;
use crate::{Columns, Predictions, Probabilities};

/// The atoms in each view of a sparse code, unless the user asks for another number.
pub const SPARSE_ATOMS: usize = 16;

/// A trained dictionary model, with the names of its views' columns or their vocabularies.
#[derive(Clone, Debug)]
pub struct Dictionary {
    model: Model,
    /// One for each of the model's views.
    inputs: Vec<Input>,
}

impl Dictionary {
    /// Refuses loaded parts that do not fit together.
    pub(crate) fn from_parts(model: Model, inputs: Vec<Input>) -> Result<Self> {
        let fits = |(input, (_, width)): (&Input, (&str, usize))| input.fits(width);
        match inputs.len() == model.views().len() && inputs.iter().zip(model.views()).all(fits) {
            true => Ok(Self { model, inputs }),
            false => Err(Error::Data("the dictionary's columns do not fit its views".into())),
        }
    }

    pub(crate) fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// The model itself, which takes features whose columns are in its order.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Each view's name and columns.
    pub fn views(&self) -> impl ExactSizeIterator<Item = (&str, &Columns)> {
        self.model.views().zip(&self.inputs).map(|((name, _), input)| (name, &input.columns))
    }

    /// The columns of the view called `name`.
    pub fn columns(&self, name: &str) -> Result<&Columns> {
        Ok(&self.inputs[self.model.find_view(name)?].columns)
    }

    /// Whether the view called `name` is of captions.
    pub fn takes_captions(&self, name: &str) -> Result<bool> {
        Ok(self.inputs[self.model.find_view(name)?].vocabulary.is_some())
    }

    /// A name for each column of the [codes](Self::encode): the view's, and the atom's number.
    pub fn code_names(&self) -> Vec<String> {
        let atoms = 1..=self.model.settings().atoms;
        let views = self.model.views();
        views
            .flat_map(|(name, _)| atoms.clone().map(move |atom| format!("{name}_{atom}")))
            .collect()
    }

    /// The classes, in the order of the scores' columns: numeric, or else alphabetical.
    pub fn classes(&self) -> Result<Vec<String>> {
        Ok(Labels::new(self.model.classes())?.classes().to_vec())
    }

    /// Classifies samples by any of the model's views. The scores are log probabilities.
    pub fn predict(&self, views: &[View], monitor: &Monitor) -> Result<Predictions> {
        let sources = sources(&self.model, &self.inputs, views)?;
        let mut scores = self.model.log_probabilities(&named(views, &sources), monitor)?;
        let ranks = Labels::new(self.model.classes())?;
        for row in 0..scores.rows() {
            for (class, score) in scores.row(row).to_vec().into_iter().enumerate() {
                scores.row_mut(row)[ranks.of(class)[0]] = score;
            }
        }
        if let Some(at) = scores.values().iter().position(|score| !score.is_finite()) {
            let row = at / scores.columns() + 1;
            return Err(Error::Data(format!("row {row} is too unlike the training rows to score")));
        }
        Predictions::best_of(ranks.classes().to_vec(), scores)
    }

    /// The probabilities behind this model's predictions.
    pub fn probabilities(&self, predictions: &Predictions) -> Probabilities {
        let values = predictions.scores.map(f64::exp);
        Probabilities { classes: predictions.classes.clone(), values }
    }

    /// The path in the tree to each of `labels`.
    pub fn paths(&self, labels: &[String]) -> Result<Vec<String>> {
        let no_tree = || Error::Data("the model has no tree, so its labels have no paths".into());
        let tree = self.model.tree().ok_or_else(no_tree)?;
        Ok(tree.locate(labels)?.into_iter().map(|node| tree.path(node)).collect())
    }

    /// Each sample's label-free codes, with the views side by side. A missing view's are zero.
    pub fn encode(&self, views: &[View], monitor: &Monitor) -> Result<Dense<'static, f32>> {
        let sources = sources(&self.model, &self.inputs, views)?;
        self.model.encode(&named(views, &sources), monitor)
    }

    /// Sparse codes: in each view, a sample uses only the `atoms` atoms that the branch of its
    /// class uses most. Without `labels`, the predicted classes stand in.
    pub fn encode_sparsely(
        &self,
        views: &[View],
        labels: Option<&Labels>,
        atoms: usize,
        monitor: &Monitor,
    ) -> Result<Dense<'static, f32>> {
        let labels = match labels {
            Some(labels) => labels.spelled_like(self.model.classes())?,
            None => self.predict(views, monitor)?.labels,
        };
        let sources = sources(&self.model, &self.inputs, views)?;
        self.model.encode_sparsely(&named(views, &sources), &labels, atoms, monitor)
    }

    /// For each sample, the [names](Self::code_names) of the `count` largest of its
    /// sparse codes under its label: the atoms of that class's branch that describe it best.
    pub fn explain(
        &self,
        views: &[View],
        labels: &Labels,
        count: NonZeroUsize,
        monitor: &Monitor,
    ) -> Result<Vec<Vec<String>>> {
        let codes =
            self.encode_sparsely(views, Some(labels), SPARSE_ATOMS.max(count.get()), monitor)?;
        let names = self.code_names();
        let strongest = |row| {
            let used = names.iter().zip(codes.row(row)).filter(|(_, code)| **code != 0.0);
            let mut used: Vec<_> = used.collect();
            used.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
            used.into_iter().take(count.get()).map(|(name, _)| name.clone()).collect()
        };
        Ok((0..codes.rows()).map(strongest).collect())
    }

    /// Learns from more labelled samples, whose classes may be new. An error changes nothing.
    pub fn update(&mut self, views: &[View], labels: &Labels, monitor: &Monitor) -> Result<()> {
        let sources = sources(&self.model, &self.inputs, views)?;
        let labels = labels.spelled_like(self.model.classes())?;
        self.model.update(&named(views, &sources), &labels, monitor)
    }

    /// Classifies samples, and judges the outcome by their true labels.
    pub fn evaluate(
        &self,
        views: &[View],
        truth: &Labels,
        monitor: &Monitor,
    ) -> Result<Evaluation> {
        let truth = &truth.as_truth_for(self.model.classes())?;
        let predictions = self.predict(views, monitor)?;
        let flat = evaluate(&predictions, truth)?;
        Evaluation::new(flat, self.model.tree(), [(&predictions.labels, truth)])
    }

    /// What the model is, and which atoms each branch of its tree uses.
    pub fn summary(&self) -> Result<Summary> {
        Summary::new(self)
    }
}

/// The given views, each in the columns that the model has for its name.
fn sources<'a>(
    model: &Model,
    inputs: &'a [Input],
    views: &[View<'a>],
) -> Result<Vec<Box<dyn RowSource + 'a>>> {
    views.iter().map(|&view| inputs[model.find_view(view.name)?].source(view)).collect()
}
