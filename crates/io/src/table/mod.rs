//! Delimited text, as spreadsheets, pandas, R and MATLAB save it.

mod cell;
mod layout;
mod numbers;
mod select;
mod split;

use std::borrow::Cow;
use std::collections::HashSet;

use rayon::prelude::*;

pub(crate) use cell::{first_gap, is_number};
pub(crate) use layout::{Hints, filled_width, split_rows};
pub(crate) use select::{choose_columns, named_column, names_in};
pub(crate) use split::Separator;

use crate::error::{Parsed, refuse};
use crate::text::line_number;
use crate::write::unguarded;

/// Text that has been cut into a header and rows. Cells are split when they are asked for.
#[derive(Debug)]
pub(crate) struct Table<'a> {
    text: &'a str,
    pub(crate) separator: Separator,
    pub(crate) width: usize,
    /// A name for each column, or none.
    pub(crate) header: Vec<String>,
    /// The number of lines of titles and the like above the table.
    pub(crate) titles: usize,
    /// Every row, those whose cells are all empty included.
    pub(crate) rows: Vec<&'a str>,
}

impl<'a> Table<'a> {
    /// Whether a row has separators or quotes, and nothing else.
    pub(crate) fn is_empty_row(&self, row: &str) -> bool {
        !row.bytes().any(|byte| byte.is_ascii_alphanumeric())
            && self.separator.cells(row).all(|cell| cell.is_empty())
    }

    /// Whether this is a table, rather than a list of strings that hold commas or spaces.
    pub(crate) fn has_columns(&self, is_sheet: bool) -> bool {
        let cells = self.rows.iter().take(8).flat_map(|row| self.separator.cells(row));
        let is_numeric = || cells.filter(|cell| !cell.is_empty()).all(|cell| is_number(&cell));
        match self.separator {
            Separator::None => false,
            Separator::TAB => true,
            Separator::Spaces => is_numeric() || self.has_index(),
            Separator::Byte(_) => is_sheet || !self.header.is_empty() || is_numeric(),
        }
    }

    /// Whether the first column is the row index that pandas and R write under an empty name.
    pub(crate) fn has_index(&self) -> bool {
        self.width > 1
            && self.header.first().is_some_and(|name| matches!(&**name, "" | "Unnamed: 0"))
    }

    /// The columns that hold data: all but an index, and nameless empty ones.
    pub(crate) fn data_columns(&self) -> Vec<usize> {
        let unnamed = |column: usize| self.header.get(column).is_none_or(String::is_empty);
        let mut unused: Vec<bool> = (0..self.width).map(unnamed).collect();
        for row in &self.rows {
            if !unused.contains(&true) {
                break;
            }
            let cells = unused.iter_mut().zip(self.separator.cells(row));
            cells.for_each(|(unused, cell)| *unused &= cell.is_empty());
        }
        (usize::from(self.has_index())..self.width).filter(|&column| !unused[column]).collect()
    }

    /// Whether the header gives `columns` more than mere numbers.
    pub(crate) fn has_names(&self, columns: &[usize]) -> bool {
        columns.iter().filter_map(|&column| self.header.get(column)).any(|name| cell::is_word(name))
    }

    /// The first of `columns` that is called one of `words`, in any case.
    pub(crate) fn headed(&self, columns: &[usize], words: &[&str]) -> Option<usize> {
        let is_wanted = |name: &String| words.iter().any(|word| word.eq_ignore_ascii_case(name));
        columns.iter().copied().find(|&column| self.header.get(column).is_some_and(is_wanted))
    }

    /// The names of `columns`, if each has its own.
    pub(crate) fn names(&self, columns: &[usize]) -> Option<Vec<String>> {
        let names = || columns.iter().map(|&column| &self.header[column]);
        let usable =
            self.has_names(columns) && names().collect::<HashSet<_>>().len() == columns.len();
        usable.then(|| names().cloned().collect())
    }

    /// The cells of `columns` in each row, joined by spaces.
    pub(crate) fn strings(&self, columns: &[usize]) -> Parsed<Vec<String>> {
        let string = |row: &&'a str| {
            let cells = self.cells(row)?;
            let chosen = columns.iter().map(|&column| unguarded(&cells[column]));
            Ok(chosen.filter(|cell| !cell.is_empty()).collect::<Vec<_>>().join(" "))
        };
        self.rows.iter().map(string).collect()
    }

    /// One column's cells. Rows are split no further than that.
    pub(crate) fn column(&self, column: usize) -> Vec<Cow<'a, str>> {
        let cell = |row: &&'a str| self.separator.cells(row).nth(column).unwrap_or_default();
        self.rows.par_iter().map(cell).collect()
    }

    /// A row's cells, if it is as wide as the table.
    fn cells(&self, row: &'a str) -> Parsed<Vec<Cow<'a, str>>> {
        let mut cells: Vec<_> = self.separator.cells(row).collect();
        let (count, width) = (cells.len(), self.width);
        let fits = count >= width && cells[width..].iter().all(|cell| cell.is_empty());
        if !fits && !self.is_empty_row(row) {
            refuse!("the table has {width} columns, but line {} has {count}", self.line(row));
        }
        cells.resize(width, Cow::default());
        Ok(cells)
    }

    pub(crate) fn line(&self, row: &str) -> usize {
        line_number(self.text, row)
    }
}
