//! Matrices whose columns may have names, and matching them to a model's.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use tutelage_core::{Error, Features, Result, ensure_count};

/// A matrix as the user holds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Table<'a> {
    /// The numbers, a sample a row.
    pub values: Features<'a>,
    /// The columns' names, if they have any.
    pub names: Option<Vec<String>>,
}

/// The columns that a model was trained on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Columns {
    /// How many there are.
    pub count: usize,
    /// Their names, if they had any.
    pub names: Option<Vec<String>>,
}

impl<'a> From<Features<'a>> for Table<'a> {
    fn from(values: Features<'a>) -> Self {
        Self { values, names: None }
    }
}

impl Table<'_> {
    /// The table's columns, to keep in a model.
    pub fn columns(&self) -> Result<Columns> {
        let count = self.values.columns();
        if let Some(names) = &self.names {
            ensure_count("names of the columns", names.len(), count)?;
        }
        Ok(Columns { count, names: self.names.clone() })
    }

    /// The values in the order of `columns`, borrowed if they are in it already.
    ///
    /// Names are matched if both sides have them, and columns that the model lacks are then left
    /// out. Otherwise columns go by position, and a sparse table may stop short of the last ones.
    /// `what` names the table in errors.
    pub fn aligned(&self, what: &str, columns: &Columns) -> Result<Features<'_>> {
        match (&self.values, self.columns()?.names, &columns.names) {
            (_, Some(own), Some(wanted)) if own != *wanted => {
                self.values.select_columns(&positions(what, &own, wanted)?)
            }
            (Features::Sparse(matrix), ..) if matrix.columns() < columns.count => {
                Ok(matrix.clone().into_owned().widen(columns.count).into())
            }
            (values, ..) => {
                ensure_count(&format!("columns of the {what}"), values.columns(), columns.count)?;
                Ok(values.view())
            }
        }
    }
}

/// Where each of the `wanted` names stands among `own`.
fn positions(what: &str, own: &[String], wanted: &[String]) -> Result<Vec<usize>> {
    let mut places: HashMap<&str, Vec<usize>> = HashMap::new();
    for (place, name) in own.iter().enumerate() {
        places.entry(name).or_default().push(place);
    }
    let mut taken = vec![false; own.len()];
    let position = |name: &String| match places.get(name.as_str()).map(Vec::as_slice) {
        Some(&[place]) if !std::mem::replace(&mut taken[place], true) => Ok(place),
        Some(_) => Err(Error::Data(format!(
            "{what}: columns cannot be matched by name, because several are called {name:?}"
        ))),
        None => Err(Error::Data(format!(
            "{what}: no column is called {name:?}, as one of the training features was"
        ))),
    };
    wanted.iter().map(position).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(text: &str) -> Option<Vec<String>> {
        Some(text.split(' ').map(String::from).collect())
    }

    #[test]
    fn names_are_matched_in_any_order_and_storage() {
        let dense = Features::dense(1, 3, vec![1.0, 2.0, 3.0]).unwrap();
        for values in [dense.to_sparse().into_owned().into(), dense] {
            let table = Table { values, names: names("blue extra red") };
            let aligned =
                |wanted| table.aligned("rows", &Columns { count: 2, names: names(wanted) });
            assert_eq!(aligned("red blue").unwrap().to_dense().values(), [3.0, 1.0]);
            assert!(aligned("red green").unwrap_err().to_string().contains("green"));
            assert!(aligned("red red").unwrap_err().to_string().contains("several"));
        }
    }

    #[test]
    fn only_a_sparse_table_may_be_narrower() {
        let dense = Features::dense(1, 2, vec![1.0, 2.0]).unwrap();
        let sparse = Table::from(Features::from(dense.to_sparse().into_owned()));
        let columns = Columns { count: 3, names: None };
        assert_eq!(sparse.aligned("rows", &columns).unwrap().to_dense().values(), [1.0, 2.0, 0.0]);
        assert!(Table::from(dense).aligned("rows", &columns).is_err());
    }
}
