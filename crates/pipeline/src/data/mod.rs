//! What a user brings to training.

pub(crate) mod corrections;
pub(crate) mod corrections_file;
pub(crate) mod problem;
pub(crate) mod table;
pub(crate) mod task;

use tutelage_core::{Bags, Features, Labels};
use tutelage_mil::Evidence;

use self::corrections::Correction;
use self::table::Table;

/// The inputs of one training job. All but the target and the validation rows match by position.
#[derive(Clone, Debug)]
pub struct TrainingData<'a> {
    /// The view that the classifier will see.
    pub features: Table<'a>,
    /// Each row's labels, which may be wrong.
    pub labels: Labels,
    /// A second view that exists only at training.
    pub privileged: Option<Privileged<'a>>,
    /// Outside scores of the rows against the classes, which tell the teacher of wrong labels.
    pub evidence: Vec<Evidence<'a>>,
    /// Rows whose labels a person has corrected, confirmed or dropped.
    pub corrections: Vec<Correction>,
    /// Unlabelled rows from where the classifier will be used.
    pub target: Option<Table<'a>>,
    /// Groups of rows that were labelled as a whole.
    pub bags: Option<Bags>,
    /// Rows that stay in one fold, such as those of one recording.
    pub groups: Option<Bags>,
    /// How much each row counts.
    pub weights: Option<Weights>,
    /// Rows with clean labels, to choose settings on in place of cross-validation.
    pub validation: Option<Validation<'a>>,
}

/// A view that exists only at training.
#[derive(Clone, Debug)]
pub enum Privileged<'a> {
    /// Numbers. A row that is all NaN is missing.
    Features(Features<'a>),
    /// Titles, tags or captions. A row without words is missing.
    Text(Vec<String>),
}

/// How much each row counts.
#[derive(Clone, Debug, PartialEq)]
pub enum Weights {
    /// A factor on each row's costs. A row of weight 0 is as good as deleted.
    Rows(Vec<f64>),
    /// Every class counts the same, however many rows it has.
    Balanced,
    /// Both: every class counts the same, and each row counts as that many copies within its class.
    BalancedRows(Vec<f64>),
}

impl Weights {
    /// The factor that the user gave each row, if any.
    fn of_rows(&self) -> Option<&[f64]> {
        match self {
            Self::Rows(weights) | Self::BalancedRows(weights) => Some(weights),
            Self::Balanced => None,
        }
    }
}

/// Rows with clean labels.
#[derive(Clone, Debug)]
pub struct Validation<'a> {
    /// The same columns as the training features.
    pub features: Table<'a>,
    /// Each row's true labels.
    pub labels: Labels,
    /// Groups of rows that are scored as a whole.
    pub bags: Option<Bags>,
}

impl<'a> TrainingData<'a> {
    /// Labelled rows, and nothing else.
    pub fn new(features: impl Into<Table<'a>>, labels: Labels) -> Self {
        Self {
            features: features.into(),
            labels,
            privileged: None,
            evidence: Vec::new(),
            corrections: Vec::new(),
            target: None,
            bags: None,
            groups: None,
            weights: None,
            validation: None,
        }
    }
}
