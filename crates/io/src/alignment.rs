//! Checking that several files describe the same rows, by position or by id.

use std::collections::HashMap;
use std::fmt::Display;

use rayon::prelude::*;

use crate::ArrayPath;
use crate::error::{Parsed, quoted, refuse};
use crate::grid::Grid;
use crate::known_bags::KnownBags;

/// Of the columns that two tables share, how many at each end may be ids. The rest are features.
const ID_CANDIDATES: usize = 3;

/// The rows that the files so far have agreed on.
#[derive(Debug, Default)]
pub(crate) struct Alignment {
    /// The first array, with its rows and columns.
    first: Option<(ArrayPath, usize, usize)>,
    /// The first table with ids, and those ids.
    ids: Option<(ArrayPath, Vec<String>)>,
    /// An array with no ids.
    by_position: Option<ArrayPath>,
    reordered: bool,
    /// Once these are known, an array may have a row for each bag.
    pub(crate) bags: Option<KnownBags>,
}

impl Alignment {
    /// The array that fixed the number of rows.
    pub(crate) fn first(&self) -> Option<&ArrayPath> {
        self.first.as_ref().map(|(path, ..)| path)
    }

    /// How many rows a file of about `found` should have: one for each row, or for each bag.
    pub(crate) fn expected(&self, found: usize) -> Option<usize> {
        let &(_, rows, _) = self.first.as_ref()?;
        let bags = self.bags.as_ref().map(KnownBags::count);
        Some(bags.filter(|&bags| found.abs_diff(bags) < found.abs_diff(rows)).unwrap_or(rows))
    }

    /// The bags, if a file of so many rows has one for each of them.
    pub(crate) fn one_a_bag(&self, rows: usize) -> Option<&KnownBags> {
        self.bags.as_ref().filter(|bags| bags.has_one_each(rows))
    }

    /// Admits an array, and returns the order in which to take its rows, unless it is their own.
    pub(crate) fn admit(
        &mut self,
        path: &ArrayPath,
        (rows, columns): (usize, usize),
        ids: Option<Vec<String>>,
    ) -> Parsed<Option<Vec<usize>>> {
        if rows == 0 || columns == 0 {
            refuse!("it has no {}", if rows == 0 { "rows" } else { "columns" });
        }
        if let Some(bags) = self.bags.as_mut().filter(|bags| bags.has_one_each(rows)) {
            return bags.spread(ids).map(Some);
        }
        let order = match ids {
            Some(ids) => self.match_ids(path, ids)?,
            None => {
                self.by_position = Some(path.clone());
                None
            }
        };
        self.reordered |= order.is_some();
        if self.first.get_or_insert_with(|| (path.clone(), rows, columns)).1 != rows {
            refuse!("{}", self.mismatch(path, rows, columns).unwrap_or_default());
        }
        Ok(order)
    }

    /// Why an array's rows do not fit the first one's, with the likely cure.
    fn mismatch(&self, path: &ArrayPath, rows: usize, columns: usize) -> Option<String> {
        let ((first, first_rows, first_columns), expected) =
            (self.first.as_ref()?, self.expected(rows)?);
        let hint = if columns == *first_rows {
            transpose_hint(path)
        } else if rows == *first_columns {
            transpose_hint(first)
        } else if rows == expected + 1 && columns == 1 {
            format!("; if its first line is a header, write {}:HEADER", path.file.display())
        } else if rows + 1 == expected && columns == 1 {
            "; if its first value was taken for a header, put a header above it".into()
        } else {
            String::new()
        };
        let unit = if rows == 1 { "row" } else { "rows" };
        let bags = self.bags.as_ref().map(|bags| format!(" in {} bags", bags.count()));
        Some(format!(
            "it has {rows} {unit}, but {first} has {first_rows}{}{hint}",
            bags.unwrap_or_default()
        ))
    }

    fn match_ids(&mut self, path: &ArrayPath, ids: Vec<String>) -> Parsed<Option<Vec<usize>>> {
        let Some((first, wanted)) = &self.ids else {
            rows_by_id(&ids)?;
            self.ids = Some((path.clone(), ids));
            return Ok(None);
        };
        Ok(Some(order_of(&ids, wanted, first)?).filter(|order| !order.is_sorted()))
    }

    /// A warning, if it is open to doubt which table an array without ids follows.
    pub(crate) fn doubt(&self) -> Option<String> {
        let (plain, (first, _)) = (self.by_position.as_ref()?, self.ids.as_ref()?);
        self.reordered.then(|| format!("{plain} has no ids; its rows are taken to follow {first}"))
    }

    pub(crate) fn into_ids(self) -> Option<Vec<String>> {
        self.ids.map(|(_, ids)| ids)
    }
}

/// Each id's row. An empty or repeated id is an error.
pub(crate) fn rows_by_id(ids: &[String]) -> Parsed<HashMap<&String, usize>> {
    let mut rows = HashMap::with_capacity(ids.len());
    for (row, id) in ids.iter().enumerate() {
        if id.is_empty() {
            refuse!("row {} has no id", row + 1);
        }
        if let Some(earlier) = rows.insert(id, row) {
            refuse!("rows {} and {} have the same id, {}", earlier + 1, row + 1, quoted(id));
        }
    }
    Ok(rows)
}

/// The row among `ids` of each that is `wanted` by `owner`. Both must have the same ones.
pub(crate) fn order_of(
    ids: &[String],
    wanted: &[String],
    owner: &dyn Display,
) -> Parsed<Vec<usize>> {
    let mut rows = rows_by_id(ids)?;
    let mut order = Vec::with_capacity(wanted.len());
    for id in wanted {
        match rows.remove(id) {
            Some(row) => order.push(row),
            None => refuse!("no row has the id {}, which {owner} has", quoted(id)),
        }
    }
    if let Some(&row) = rows.values().min() {
        refuse!("row {} has the id {}, which {owner} lacks", row + 1, quoted(&ids[row]));
    }
    Ok(order)
}

/// The name of a column in which both tables have the same unique values, in different orders.
pub(crate) fn shuffled_ids<'a>(first: &'a dyn Grid, second: &dyn Grid) -> Option<&'a str> {
    let in_second: HashMap<_, _> = second.header().iter().zip(0..).collect();
    let named =
        first.data_columns().into_iter().filter_map(|at| Some((at, first.header().get(at)?)));
    let shared: Vec<_> = named.filter_map(|(at, name)| Some((at, *in_second.get(name)?))).collect();
    let (front, rest) = shared.split_at(ID_CANDIDATES.min(shared.len()));
    let mut candidates = front.iter().chain(rest.iter().rev().take(ID_CANDIDATES));
    let found = candidates.find(|&&(here, there)| {
        let (mut ours, mut theirs) = (first.column(here), second.column(there));
        let is_same_order = ours == theirs;
        ours.par_sort_unstable();
        theirs.par_sort_unstable();
        !is_same_order && ours == theirs && ours.is_sorted_by(|a, b| a < b)
    });
    found.map(|&(column, _)| &*first.header()[column])
}

pub(crate) fn transpose_hint(path: &ArrayPath) -> String {
    let lie = if path.transpose { "rows" } else { "columns" };
    format!("; if the samples are in {lie}, write {}", path.clone().transposed())
}

/// Drops the empty items that are no rows: all, none, or those at the end, whichever leaves
/// `expected`. With no expectation, they all stay.
pub(crate) fn drop_spare<T>(
    items: &mut Vec<T>,
    expected: Option<usize>,
    is_empty: impl Fn(&T) -> bool,
) {
    let Some(expected) = expected.filter(|&expected| expected < items.len()) else { return };
    if items[expected..].iter().all(&is_empty) {
        items.truncate(expected);
    } else if items.iter().filter(|item| !is_empty(item)).count() == expected {
        items.retain(|item| !is_empty(item));
    }
}
