//! Whole jobs, from a user's tables to a saved model and a report.
//!
//! Every default and every check of input lives here, so that all fronts behave alike.

mod data;
mod evaluation;
pub mod example;
mod memory;
mod options;
mod predictions;
mod report;
mod table;

pub use data::{Privileged, TrainingData, Validation, Weights};
pub use evaluation::{ClassEvaluation, Evaluation, evaluate};
pub use memory::{available_memory, default_memory};
pub use options::{BagScore, KernelKind, Method, Options, Preset, PrivilegedRows, Scale};
pub use predictions::{Predictions, Probabilities};
pub use report::{AuditRow, ClassReport, LowRank, Report, SearchReport, Shift, Trial};
pub use table::{Columns, Table};
