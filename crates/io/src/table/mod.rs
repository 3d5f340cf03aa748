//! Delimited text, as spreadsheets, pandas, R and MATLAB save it.

mod cell;
mod layout;
mod numbers;
mod select;
mod split;

use std::borrow::Cow;

use rayon::prelude::*;
use tutelage_core::Features;

pub(crate) use cell::{
    first_gap, is_number, is_sheet_error, is_word, looks_like_comment, point_number,
};
pub(crate) use layout::{Hints, filled_width, split_rows};
pub(crate) use select::{choose_columns, named_column, names_in};
pub(crate) use split::Separator;

use crate::error::{Parsed, refuse};
use crate::grid::Grid;
use crate::limits::Limit;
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

    /// Whether the header is one beyond doubt, since it has a word where the first row has a number.
    pub(crate) fn has_words_over_numbers(&self) -> bool {
        let first = self.rows.iter().take(1).flat_map(|row| self.separator.cells(row));
        first.zip(&self.header).any(|(cell, name)| is_number(&cell) && is_word(name))
    }

    pub(crate) fn has_index(&self) -> bool {
        self.is_index(0)
    }

    /// Whether a column is a row index, going by the names that pandas, R and people give one.
    pub(crate) fn is_index(&self, column: usize) -> bool {
        let is_nameless =
            |name: &String| matches!(&**name, "" | "#" | "...1") || name.starts_with("Unnamed: ");
        // pandas keeps the index of each earlier round trip, wherever it has moved to.
        let was_index = self.header.get(column).is_some_and(|name| name.starts_with("Unnamed: 0"));
        let leads = self.header.get(..=column).is_some_and(|names| names.iter().all(is_nameless));
        self.width > 1 && (was_index || leads && column + 1 < self.width)
    }

    /// Puts the rows of an audit, which lists the most suspect first, back in the data's order.
    pub(crate) fn unsort_audit(&mut self) {
        let position = |name: &str| self.header.iter().position(|own| own == name);
        if let Some(column) = position("suspicion").and(position("row")) {
            let separator = self.separator;
            let number = |row: &&str| separator.cells(row).nth(column)?.parse::<usize>().ok();
            self.rows.sort_by_cached_key(number);
        }
    }

    /// A row's cells, if it is as wide as the table.
    fn cells<'b>(&self, row: &'b str) -> Parsed<Vec<Cow<'b, str>>> {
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

impl Grid for Table<'_> {
    fn header(&self) -> &[String] {
        &self.header
    }

    fn width(&self) -> usize {
        self.width
    }

    fn height(&self) -> usize {
        self.rows.len()
    }

    fn data_columns(&self) -> Vec<usize> {
        let unnamed = |column: usize| self.header.get(column).is_none_or(String::is_empty);
        let mut unused: Vec<bool> = (0..self.width).map(unnamed).collect();
        for row in &self.rows {
            if !unused.contains(&true) {
                break;
            }
            let cells = unused.iter_mut().zip(self.separator.cells(row));
            cells.for_each(|(unused, cell)| *unused &= cell.is_empty());
        }
        (0..self.width).filter(|&column| !unused[column] && !self.is_index(column)).collect()
    }

    fn column(&self, column: usize) -> Vec<Cow<'_, str>> {
        self.rows
            .par_iter()
            .map(|row| self.separator.cells(row).nth(column).unwrap_or_default())
            .collect()
    }

    fn strings(&self, columns: &[usize]) -> Parsed<Vec<String>> {
        let string = |row: &&str| {
            let cells = self.cells(row)?;
            let chosen = columns.iter().map(|&column| unguarded(&cells[column]));
            Ok(chosen.filter(|cell| !cell.is_empty()).collect::<Vec<_>>().join(" "))
        };
        self.rows.iter().map(string).collect()
    }

    fn matrix(
        &self,
        columns: &[usize],
        allow_missing: bool,
        limit: Limit,
    ) -> Parsed<Features<'static>> {
        self.numbers(columns, allow_missing, limit).map(Features::from)
    }
}
