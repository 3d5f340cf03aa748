//! Metrics, folds, confidence intervals and parameter search, for any learner.
//!
//! Nothing here knows how a model is fitted: [`search`] takes the learner as a closure.
//!
//! ```
//! use tutelage_eval::{Monitor, Fold, accuracy, search, stratified_folds};
//!
//! let heights = [1.0, 1.2, 1.1, 1.3, 3.0, 3.2, 3.1, 2.9];
//! let classes = [0, 0, 0, 0, 1, 1, 1, 1];
//! let folds = stratified_folds(&classes, None, 2, 0)?;
//!
//! // The learner cuts at a multiple of the training rows' mean.
//! let grid = [0.1, 1.0, 10.0];
//! let prepare = |fold: &Fold| {
//!     Ok(fold.train.iter().map(|&row| heights[row]).sum::<f64>() / fold.train.len() as f64)
//! };
//! let trials = search(&grid, &folds, &Monitor::default(), prepare, |mean, fold, multiple| {
//!     let guess = |&row: &usize| usize::from(heights[row] > multiple * *mean);
//!     Ok(accuracy(fold.test.iter().map(|row| (guess(row), classes[*row]))))
//! })?;
//! assert_eq!(trials.best(), Some(1));
//! # Ok::<(), tutelage_eval::Error>(())
//! ```

mod confusion;
mod curves;
mod decisions;
mod folds;
mod interval;
mod ranking;
mod search;
mod tree;

pub use confusion::{Confusion, Mistake};
pub use curves::Curves;
pub use decisions::{Tally, accuracy, macro_f1, tallies, top_k_accuracy};
pub use folds::{Fold, stratified_folds, stratified_sample};
pub use interval::Interval;
pub use ranking::{CurvePoint, Ranking};
pub use search::{Trials, search};
pub use tree::{accuracy_by_level, mistake_distance};
pub use tutelage_core::{Error, Monitor, Result};
