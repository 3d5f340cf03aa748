//! Whole jobs, from a user's tables to a saved model and a report.
//!
//! Every default and every check of input lives here, so that all fronts behave alike.
//! [`train`] learns a classifier, [`compare`] tells what helps it, and [`dictionary`] is the second
//! system.
//!
//! ```
//! use tutelage_pipeline::example::WebSearch;
//! use tutelage_pipeline::{Features, Labels, Monitor, Options, Privileged, TrainingData, train};
//!
//! let (web, monitor) = (WebSearch::generate(40, 8, 0), Monitor::default());
//! let mut data = TrainingData::new(Features::from(web.features), Labels::new(web.queries)?);
//! data.privileged = Some(Privileged::Text(web.captions));
//! let classifier = train(&data, &Options::default(), &monitor)?.classifier;
//!
//! let rows = Features::from(web.test_features).into();
//! assert_eq!(classifier.predict(&rows, None, &monitor)?.classes.len(), 4);
//! # Ok::<(), tutelage_pipeline::Error>(())
//! ```

mod audit;
mod classifier;
mod compare;
mod cross_validation;
mod data;
pub mod dictionary;
mod evaluation;
pub mod example;
mod explain;
mod fit;
mod format;
mod job;
pub mod media;
mod memory;
mod note;
mod one_sided;
mod options;
mod plan;
mod predictions;
mod report;
mod select;
mod text;
mod train;

pub use audit::{AuditRow, AuditSummary, ClassAudit};
pub use classifier::{Classifier, Summary};
pub use compare::{Comparison, Entry, Verdict, compare};
pub use cross_validation::{CrossValidation, FoldReport, Folding, OutOfFold, cross_validate};
pub use data::corrections::Correction;
pub use data::corrections_file::{RowNames, read_corrections};
pub use data::table::{Columns, Table};
pub use data::{Privileged, TrainingData, Validation, Weights};
pub use evaluation::{ClassEvaluation, Evaluation, Figure};
pub use format::{FirstIndices, Model, SavedModel};
pub use memory::{available_memory, default_memory};
pub use note::Note;
pub use options::{BagScore, Method, Options, Preset, PrivilegedRows};
pub use predictions::{Predictions, Probabilities};
pub use report::{ClassReport, Report, SearchReport, Shift, Trial};
pub use train::{Trained, train, train_best};
pub use tutelage_core::{
    Bags, ClassTree, Dense, Error, Features, Labels, Memory, Monitor, Result, Sparse, Spelling,
};
pub use tutelage_eval::{Confusion, Curves, Interval};
pub use tutelage_linalg::{KernelKind, Scale};
pub use tutelage_mil::{Evidence, LowRank};
