//! The tree-guided dictionary as a whole job: scaling, defaults, reports and evaluation.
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

mod options;
mod reports;
mod scaling;
mod training;

use serde::{Deserialize, Serialize};
use tutelage_core::{Dense, Error, Labels, Monitor, Result, RowSource};
use tutelage_dict::Model;
use tutelage_eval::{accuracy_by_level, mistake_distance};

pub use self::options::{NodeWeights, Options, SCALES};
pub use self::reports::{BranchSummary, Evaluation, Report, Summary, ViewSummary};
use self::scaling::{Scaled, Scaling};
pub use self::training::{Trained, train};
use crate::evaluation::evaluate;
use crate::{Columns, Predictions, Probabilities};

/// One kind of features for a set of samples. A row that is all NaN is missing.
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// The name by which a model knows it.
    pub name: &'a str,
    /// The features, a sample a row.
    pub rows: &'a dyn RowSource,
    /// The columns' names. If the model has names too, columns are matched by them.
    pub columns: Option<&'a [String]>,
}

impl<'a> View<'a> {
    /// A view whose columns have no names.
    pub fn new(name: &'a str, rows: &'a dyn RowSource) -> Self {
        Self { name, rows, columns: None }
    }
}

/// A trained dictionary model, with the scaling of its views.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Dictionary {
    model: Model,
    /// One for each of the model's views.
    scalings: Vec<Scaling>,
}

#[derive(Deserialize)]
struct Unchecked {
    model: Model,
    scalings: Vec<Scaling>,
}

impl TryFrom<Unchecked> for Dictionary {
    type Error = Error;

    fn try_from(Unchecked { model, scalings }: Unchecked) -> Result<Self> {
        match scalings.iter().map(Scaling::width).eq(model.views().map(|(_, width)| Some(width))) {
            true => Ok(Self { model, scalings }),
            false => Err(Error::Data("the dictionary's scaling does not fit its views".into())),
        }
    }
}

impl Dictionary {
    /// The model itself, which takes rows that are scaled already.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Each view's name and columns.
    pub fn views(&self) -> impl ExactSizeIterator<Item = (&str, &Columns)> {
        self.model.views().zip(&self.scalings).map(|((name, _), scaling)| (name, &scaling.columns))
    }

    /// The columns of the view called `name`.
    pub fn columns(&self, name: &str) -> Result<&Columns> {
        Ok(&self.scalings[self.model.find_view(name)?].columns)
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
        let scaled = scaled(&self.model, &self.scalings, views)?;
        let mut scores = self.model.log_probabilities(&named(views, &scaled), monitor)?;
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
        let scaled = scaled(&self.model, &self.scalings, views)?;
        self.model.encode(&named(views, &scaled), monitor)
    }

    /// Learns from more labelled samples, whose classes may be new. An error changes nothing.
    pub fn update(&mut self, views: &[View], labels: &Labels, monitor: &Monitor) -> Result<()> {
        let scaled = scaled(&self.model, &self.scalings, views)?;
        self.model.update(&named(views, &scaled), labels, monitor)
    }

    /// Classifies samples, and judges the outcome by their true labels.
    pub fn evaluate(
        &self,
        views: &[View],
        truth: &Labels,
        monitor: &Monitor,
    ) -> Result<Evaluation> {
        let predictions = self.predict(views, monitor)?;
        let flat = evaluate(&predictions, truth)?;
        let Some(tree) = self.model.tree() else {
            return Ok(Evaluation { flat, level_accuracy: Vec::new(), mistake_distance: None });
        };
        let nodes = |labels: &Labels| {
            let several = || Error::Data("a dictionary needs one true label a row".into());
            let nodes = tree.locate(labels.classes())?;
            Ok::<Vec<_>, Error>(
                labels.single().ok_or_else(several)?.iter().map(|&c| nodes[c]).collect(),
            )
        };
        let pairs: Vec<_> = nodes(&predictions.labels)?.into_iter().zip(nodes(truth)?).collect();
        Ok(Evaluation {
            flat,
            level_accuracy: accuracy_by_level(tree, &pairs),
            mistake_distance: mistake_distance(tree, &pairs),
        })
    }

    /// What the model is, and which atoms each branch of its tree uses.
    pub fn summary(&self) -> Result<Summary> {
        Summary::new(self)
    }
}

/// The given views, each under the scaling that the model has for its name.
fn scaled<'a>(
    model: &Model,
    scalings: &'a [Scaling],
    views: &[View<'a>],
) -> Result<Vec<Scaled<'a>>> {
    views.iter().map(|&view| Ok(scalings[model.find_view(view.name)?].of(view))).collect()
}

fn named<'a>(views: &[View<'a>], rows: &'a [impl RowSource]) -> Vec<tutelage_dict::View<'a>> {
    views.iter().zip(rows).map(|(view, rows)| tutelage_dict::View::new(view.name, rows)).collect()
}
