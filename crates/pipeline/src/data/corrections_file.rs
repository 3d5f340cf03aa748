//! A table of corrections, as the review page saves it.

use std::collections::HashMap;
use std::path::Path;

use tutelage_core::{Error, Labels, Result};
use tutelage_io::{ArrayPath, Reader, read_text};

use super::corrections::Correction;
use crate::memory::available_memory;

/// What a corrections file may call the training rows.
#[derive(Clone, Copy, Debug)]
pub enum RowNames<'a> {
    /// Only their numbers, from 1.
    Numbers,
    /// The name of the id column and each row's id, or else their numbers.
    Ids(&'a str, &'a [String]),
    /// Only each row's file, since the numbers shift as a folder changes.
    Paths(&'a [String]),
}

impl<'a> RowNames<'a> {
    /// The columns that can name a row, the preferred first, with the values that they hold.
    fn columns(self) -> Vec<(&'a str, Option<&'a [String]>)> {
        match self {
            Self::Numbers => vec![("row", None)],
            Self::Ids(name, ids) => vec![(name, Some(ids)), ("id", Some(ids)), ("row", None)],
            Self::Paths(paths) => vec![("path", Some(paths))],
        }
    }
}

/// Reads a table of decisions on the rows that have these `labels`.
pub fn read_corrections(file: &Path, names: RowNames, labels: &Labels) -> Result<Vec<Correction>> {
    let refusal = |fault: String| Error::Data(format!("{}: {fault}", file.display()));
    let (mut reader, path) = (Reader::new(available_memory()), ArrayPath::new(file));
    let header = reader.column_names(&path)?;
    let find = |name: &str| header.iter().find(|column| column.eq_ignore_ascii_case(name));
    let columns = names.columns();
    let key = columns.iter().find_map(|&(name, values)| Some((find(name)?, values)));
    let Some(((key, values), label)) = key.zip(find("label")) else {
        let key = columns[0].0;
        return Err(refusal(format!("it needs a header with the columns {key:?} and \"label\"")));
    };
    // A reader refuses a table without rows, but a review may end with no decisions.
    if read_text(file).is_ok_and(|text| text.trim().lines().count() == 1) {
        return Ok(Vec::new());
    }
    let keys = reader.captions(&path.clone().part(key))?;
    let decisions = reader.captions(&path.part(label))?;

    let mut rows_of: HashMap<&str, Vec<usize>> = HashMap::new();
    for (row, name) in values.into_iter().flatten().enumerate() {
        rows_of.entry(name).or_default().push(row);
    }
    let mut corrections = Vec::new();
    for (name, decision) in keys.iter().zip(&decisions) {
        let rows = match values {
            Some(_) => rows_of.get(name.as_str()).cloned(),
            None => row_number(name, labels.rows()).map(|row| vec![row]),
        };
        let rows =
            rows.ok_or_else(|| refusal(format!("the training data have no {key} {name:?}")))?;
        let labels = labels_in(decision.trim(), labels);
        corrections.extend(rows.into_iter().map(|row| Correction { row, labels: labels.clone() }));
    }
    Ok(corrections)
}

/// The position of a row that is counted from 1. A column of numbers may be saved as `3.0`.
fn row_number(text: &str, rows: usize) -> Option<usize> {
    let number = text.trim().parse::<f64>().ok()?;
    (number.fract() == 0.0 && (1.0..=rows as f64).contains(&number)).then(|| number as usize - 1)
}

/// Several labels are joined by `|`, unless that is part of a known one.
fn labels_in(cell: &str, known: &Labels) -> Vec<String> {
    match known.find(cell) {
        Some(_) => vec![cell.into()],
        None => cell.split('|').map(str::trim).filter(|s| !s.is_empty()).map(Into::into).collect(),
    }
}
