//! Held-out figures for all of training, its search included.

mod classifier;
pub(crate) mod folds;
pub(crate) mod outcome;
pub(crate) mod subset;

pub use self::classifier::cross_validate;
pub use self::folds::Folding;
pub use self::outcome::{CrossValidation, FoldReport, OutOfFold};
