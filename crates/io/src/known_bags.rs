//! Spreading a file that has one row for each bag over the bags' rows.

use std::collections::HashSet;
use std::path::Path;

use tutelage_core::Bags;

use crate::alignment::{order_of, rows_by_id};
use crate::error::{Parsed, refuse};
use crate::grid::Grid;

/// How many of a table's first columns may hold the bags' ids without being called so.
const ID_CANDIDATES: usize = 8;

/// The bags of the rows that are being read.
#[derive(Clone, Debug)]
pub(crate) struct KnownBags {
    pub(crate) bags: Bags,
    naming: Naming,
}

/// Where the bags' ids come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Naming {
    /// They count along an array's first dimension, until a table names them.
    Positions,
    /// They are the names of a folder's files, without their extensions.
    Files,
    /// A file gives each row's.
    Rows,
}

impl KnownBags {
    pub(crate) fn new(bags: Bags, naming: Naming) -> Self {
        Self { bags, naming }
    }

    pub(crate) fn count(&self) -> usize {
        self.bags.ids().len()
    }

    /// Whether a file of so many rows speaks of the bags, and not of their rows.
    pub(crate) fn has_one_each(&self, rows: usize) -> bool {
        rows == self.count() && (rows != self.bags.rows() || self.naming == Naming::Files)
    }

    /// The bag that each row of `grid` speaks of: by the column `id`, by the one called `bag`, or
    /// by one that holds the bags' ids.
    pub(crate) fn ids_in(&self, grid: &dyn Grid, id: Option<&str>) -> Parsed<Option<Vec<String>>> {
        let known: HashSet<&str> = self.bags.ids().iter().map(String::as_str).collect();
        let resolved = |cell: String| {
            let stem = Path::new(&cell).file_stem().and_then(|stem| stem.to_str());
            let is_file = self.naming == Naming::Files && !known.contains(&*cell);
            stem.filter(|_| is_file).map(String::from).unwrap_or(cell)
        };
        let ids = |column: usize| -> Parsed<Vec<String>> {
            Ok(grid.strings(&[column])?.into_iter().map(resolved).collect())
        };
        let columns = grid.data_columns();
        let named = id.and_then(|id| grid.choose(id).ok()?.first().copied());
        if let Some(column) = named.or_else(|| grid.headed(&columns, &["bag", "bag_id"])) {
            return ids(column).map(Some);
        }
        let candidates =
            columns.into_iter().take(ID_CANDIDATES).filter(|_| self.naming != Naming::Positions);
        let mut found = candidates.filter_map(|column| ids(column).ok());
        Ok(found.find(|ids| ids.iter().map(String::as_str).collect::<HashSet<_>>() == known))
    }

    /// For each row, the row of a file that speaks of its bag. That file may give the bags' `ids`.
    pub(crate) fn spread(&mut self, ids: Option<Vec<String>>) -> Parsed<Vec<usize>> {
        let in_turn = self.bags.bag_of_row().to_vec();
        let Some(ids) = ids else {
            if !self.has_one_order() {
                refuse!(
                    "it has a row for each bag, but the bags may be meant as they come or sorted \
                     in another way; make it a table with their ids in a column called bag"
                );
            }
            return Ok(in_turn);
        };
        match order_of(&ids, self.bags.ids(), &"the set of bags") {
            Err(_) if self.naming == Naming::Positions => {
                rows_by_id(&ids)?;
                *self = Self::new(Bags::new(in_turn.iter().map(|&bag| &ids[bag])), Naming::Rows);
                Ok(in_turn)
            }
            order => order.map(|order| in_turn.iter().map(|&bag| order[bag]).collect()),
        }
    }

    /// Whether a plain list can only mean the bags in the order in which they come.
    fn has_one_order(&self) -> bool {
        let ids = self.bags.ids();
        let numbers: Option<Vec<f64>> = ids.iter().map(|id| id.parse().ok()).collect();
        match (self.naming, numbers) {
            // Some programs list clip10 before clip2, and others after.
            (Naming::Files, _) => ids.is_sorted() && ids.is_sorted_by_key(|id| natural_key(id)),
            (_, Some(numbers)) => numbers.is_sorted(),
            (_, None) => ids.is_sorted() || self.bags.bag_of_row().is_sorted(),
        }
    }
}

/// Sorts names as a file manager does: in any case, and with runs of digits by their value.
fn natural_key(name: &str) -> Vec<u8> {
    const DIGITS: usize = 20;
    let name = name.to_lowercase();
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let padded = runs.flat_map(|run| {
        let zeros = if run[0].is_ascii_digit() { DIGITS.saturating_sub(run.len()) } else { 0 };
        std::iter::repeat_n(b'0', zeros).chain(run.iter().copied())
    });
    padded.collect()
}
