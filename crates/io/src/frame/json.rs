//! JSON Lines, or one JSON array of the same records. Their fields are the columns.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::{Column, Frame};
use crate::error::{Parsed, fault, refuse};
use crate::file::has_extension;
use crate::limits::Limit;
use crate::scalar::is_long_integer;

/// Whether `text` is JSON, and not a list whose first line happens to open with a bracket.
pub(crate) fn is_json(path: &Path, text: &str) -> bool {
    let text = text.trim_start();
    let opens_with_value = || {
        serde_json::Deserializer::from_str(text)
            .into_iter::<IgnoredAny>()
            .next()
            .is_some_and(|v| v.is_ok())
    };
    let opens_record = text.trim_start_matches(['[', '{', ' ', '\r', '\n', '\t']).starts_with('"');
    let is_announced =
        has_extension(path, &["json"]) || text.starts_with("[[") && opens_with_value();
    has_extension(path, &["jsonl", "ndjson"])
        || text.starts_with(['{', '[']) && (is_announced || opens_record && opens_with_value())
}

pub(crate) fn read_json(text: &str, limit: Limit) -> Parsed<Frame> {
    let records =
        serde_json::Deserializer::from_str(text).into_iter().collect::<Result<Vec<_>, _>>();
    let mut records = records.map_err(|cause| fault!("it is not valid JSON: {cause}"))?;
    match &mut records[..] {
        [Cell::List(items)] => records = std::mem::take(items),
        [Cell::Record(fields)] if fields.iter().all(|field| matches!(field.1, Cell::Record(_))) => {
            refuse!(
                "it is one JSON object; save a record for each row, as pandas' orient=\"records\" does"
            )
        }
        [Cell::Vector(numbers)] => records = numbers.iter().map(|&n| Cell::Number(n)).collect(),
        _ => {}
    }
    let (rows, mut fields) = (records.len(), Fields::default());
    for (row, record) in records.into_iter().enumerate() {
        fields.add(row, String::new(), record);
    }
    limit.admit(rows.saturating_mul(fields.names.len()), size_of::<f64>())?;
    let columns = fields.cells.into_iter().map(|cells| column(cells, rows, limit));
    let columns = columns.collect::<Parsed<Vec<_>>>()?;
    if columns.is_empty() {
        refuse!("its records have no fields");
    }
    Ok(Frame { format: "JSON Lines", header: fields.names, columns, rows, ..Frame::default() })
}

/// A JSON value. Unlike `serde_json`'s, it keeps the order of fields, and vectors are compact.
#[derive(Default)]
enum Cell {
    #[default]
    Null,
    Truth(bool),
    Number(f64),
    Text(String),
    Vector(Vec<f64>),
    List(Vec<Cell>),
    Record(Vec<(String, Cell)>),
}

impl Cell {
    fn number(&self) -> Option<f64> {
        match *self {
            Self::Null => Some(f64::NAN),
            Self::Truth(truth) => Some(truth.into()),
            Self::Number(number) => Some(number),
            _ => None,
        }
    }

    fn word(&self) -> Option<String> {
        match self {
            Self::Null => Some(String::new()),
            Self::Truth(truth) => Some(truth.to_string()),
            Self::Number(number) => Some(number.to_string()),
            Self::Text(text) => Some(text.clone()),
            _ => None,
        }
    }

    fn vector(&self) -> Option<&[f64]> {
        match self {
            Self::Null => Some(&[]),
            Self::Number(number) => Some(std::slice::from_ref(number)),
            Self::Vector(numbers) => Some(numbers),
            _ => None,
        }
    }

    fn words(&self) -> Option<Vec<String>> {
        match self {
            Self::Null => Some(Vec::new()),
            Self::Vector(numbers) => Some(numbers.iter().map(f64::to_string).collect()),
            Self::List(items) => items.iter().map(Self::word).collect(),
            one => one.word().map(|word| vec![word]),
        }
    }
}

/// Each field's cells and their rows, in the order in which the fields first appear.
#[derive(Default)]
struct Fields {
    names: Vec<String>,
    positions: HashMap<String, usize>,
    cells: Vec<Vec<(usize, Cell)>>,
}

impl Fields {
    /// Adds a cell, or the fields of a record as `name.field`.
    fn add(&mut self, row: usize, name: String, cell: Cell) {
        if let Cell::Record(fields) = cell {
            for (field, cell) in fields {
                self.add(
                    row,
                    if name.is_empty() { field } else { format!("{name}.{field}") },
                    cell,
                );
            }
            return;
        }
        let position = *self.positions.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.cells.push(Vec::new());
            self.names.len() - 1
        });
        self.cells[position].push((row, cell));
    }
}

/// The narrowest kind of column that holds all of a field's cells.
fn column(given: Vec<(usize, Cell)>, rows: usize, limit: Limit) -> Parsed<Column> {
    let mut cells: Vec<Cell> = std::iter::repeat_with(Cell::default).take(rows).collect();
    given.into_iter().for_each(|(row, cell)| cells[row] = cell);
    if let Some(vectors) = cells.iter().map(Cell::vector).collect::<Option<Vec<_>>>() {
        let lengths: Vec<_> = vectors.iter().map(|vector| vector.len()).collect();
        return Column::of_vectors(vectors.concat(), &lengths, limit);
    }
    let text = cells.iter().map(Cell::word).collect::<Option<_>>().map(Column::Text);
    let lists = || cells.iter().map(Cell::words).collect::<Option<_>>().map(Column::Lists);
    Ok(text
        .or_else(lists)
        .unwrap_or_else(|| Column::Unusable("lists of lists or of records".into())))
}

impl<'de> Deserialize<'de> for Cell {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(CellVisitor)
    }
}

struct CellVisitor;

fn integer(value: i128) -> Cell {
    if is_long_integer(value) { Cell::Text(value.to_string()) } else { Cell::Number(value as f64) }
}

impl<'de> Visitor<'de> for CellVisitor {
    type Value = Cell;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Cell, E> {
        Ok(Cell::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Cell, E> {
        Ok(Cell::Truth(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Cell, E> {
        Ok(integer(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Cell, E> {
        Ok(integer(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Cell, E> {
        Ok(Cell::Number(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<Cell, E> {
        Ok(Cell::Text(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Cell, A::Error> {
        let items = std::iter::from_fn(|| sequence.next_element().transpose());
        let items = items.collect::<Result<Vec<Cell>, _>>()?;
        let numbers = items.iter().map(Cell::number).collect::<Option<_>>();
        Ok(numbers.map_or(Cell::List(items), Cell::Vector))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Cell, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Cell::Record)
    }
}
