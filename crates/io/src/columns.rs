//! A matrix with its columns' identities, which a later file must match.

use serde::{Deserialize, Serialize};
use tutelage_core::Features;

/// What is known of a matrix's columns. Keep it with a model, to read later files by it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Columns {
    /// How many there are.
    pub count: usize,
    /// Their names, if the file had a header.
    pub names: Option<Vec<String>>,
    /// If the file was LIBSVM text, the index that it gave its first column: 0 or 1.
    pub first_index: Option<u32>,
}

/// The numbers that were read, and their columns.
#[derive(Clone, Debug)]
pub struct Matrix<Values = Features<'static>> {
    /// One sample a row.
    pub values: Values,
    /// What the columns are.
    pub columns: Columns,
}

impl Matrix {
    pub(crate) fn new(values: Features<'static>, names: Option<Vec<String>>) -> Self {
        Self { columns: Columns { count: values.columns(), names, first_index: None }, values }
    }
}
