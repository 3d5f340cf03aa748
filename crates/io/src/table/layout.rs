//! Finding a table's separator, width and header from its first records.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;

use super::cell::{is_number, is_shouted_tag, is_word, looks_like_comment};
use super::select::find_name;
use super::split::whole_records;
use super::{Separator, Table};
use crate::error::{Parsed, refuse};
use crate::text::{line_number, lines, offset_in};
use crate::write::unguarded;

/// How many records decide the layout.
const SAMPLE: usize = 64;

type Cells<'a> = Vec<Cow<'a, str>>;

/// What the caller knows about the header.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hints<'a> {
    /// Columns that were asked for by name. The first line to have them all is the header.
    pub(crate) names: Vec<&'a str>,
    /// Words that make a first line the header.
    pub(crate) header_words: &'a [&'a str],
}

/// The first records, as one separator splits them.
struct Sample<'a> {
    separator: Separator,
    records: Vec<(&'a str, Cells<'a>)>,
    width: usize,
    /// For each column, whether it is mostly numbers.
    numeric: Vec<bool>,
}

impl<'a> Table<'a> {
    pub(crate) fn new(text: &'a str, hints: &Hints) -> Parsed<Self> {
        let sample = Sample::best(text, hints);
        let (separator, width) = (sample.separator, sample.width);
        let (titles, header) = sample.find_header(text, hints)?;
        let skipped = titles + usize::from(!header.is_empty());
        let last_skipped = skipped.checked_sub(1).map(|last| sample.records[last].0);
        let is_comment = |record: &&str| looks_like_comment(record) && !sample.is_row(record);
        let start = last_skipped.map_or(0, |last| offset_in(text, last) + last.len());
        let pieces = whole_records(&text[start..]).into_par_iter();
        let rows_of = |piece| separator.records(piece).filter(|record| !is_comment(record));
        let rows = pieces.flat_map_iter(rows_of).collect();
        Ok(Self { text, separator, width, header, titles, rows })
    }
}

/// Every record that holds something, with its line's number, and no thought of a header.
pub(crate) fn split_rows(text: &str) -> Vec<(usize, Vec<String>)> {
    let separator = Sample::best(text, &Hints::default()).separator;
    let separator = if separator == Separator::Spaces { Separator::None } else { separator };
    let rows = separator.all_records(text).scan(1, |next, record| {
        let line = std::mem::replace(next, *next + lines(record).count().max(1));
        Some((line, separator.cells(record).map(String::from).collect::<Vec<_>>()))
    });
    rows.filter(|(_, cells)| cells.iter().any(|cell| !cell.is_empty())).collect()
}

impl<'a> Sample<'a> {
    fn new(text: &'a str, separator: Separator) -> Self {
        let first = |comments: bool| -> Vec<_> {
            let records = separator.records(text).filter(|r| comments || !looks_like_comment(r));
            let split = records.map(|record| (record, separator.cells(record).collect::<Cells>()));
            split.filter(|(_, cells)| cells.iter().any(|c| !c.is_empty())).take(SAMPLE).collect()
        };
        let records = Some(first(false)).filter(|r| !r.is_empty()).unwrap_or_else(|| first(true));
        let mut tally = BTreeMap::new();
        for (_, cells) in &records {
            *tally.entry(cells.len()).or_insert(0) += 1;
        }
        let usual = tally.into_iter().max_by_key(|&(_, count)| count).map_or(1, |(width, _)| width);
        // A separator at the end of each line makes no column.
        let width =
            records.iter().map(|(_, cells)| filled_width(cells)).max().unwrap_or(1).min(usual);
        let mut balance = vec![0; width];
        let rows = records.iter().filter(|(_, cells)| cells.len() >= width);
        // The first of several records may be a header.
        for (_, cells) in rows.clone().skip(usize::from(rows.count() > 1)) {
            for (balance, cell) in balance.iter_mut().zip(cells) {
                *balance += 2 * i32::from(is_number(cell)) - i32::from(is_word(cell));
            }
        }
        Self { separator, records, width, numeric: balance.iter().map(|&b| b > 0).collect() }
    }

    /// The split that finds the names asked for, or else gives the most records one width.
    fn best(text: &'a str, hints: &Hints) -> Self {
        let whole = Self::new(text, Separator::None);
        if whole.records.iter().any(|(_, cells)| has_names(cells, hints)) {
            return whole;
        }
        let bar = Separator::Byte(b'|');
        // The last of equals wins: decimal commas make a table of semicolons look regular too.
        let order =
            [Separator::Spaces, bar, Separator::COMMA, Separator::SEMICOLON, Separator::TAB];
        let samples = order.into_iter().map(|separator| Self::new(text, separator));
        let best = samples.filter(Self::splits).max_by_key(|sample| {
            let named = sample.records.iter().any(|(_, cells)| has_names(cells, hints));
            let regular = sample.records.iter().filter(|(_, cells)| sample.fits(cells)).count();
            (named, sample.separator != Separator::Spaces, regular)
        });
        best.unwrap_or(whole)
    }

    /// Whether a record that starts with `#` is data: a hashtag in a first column of text, or an
    /// error that is known only by its capitals and its place.
    fn is_row(&self, record: &str) -> bool {
        let cells: Cells = self.separator.cells(record).collect();
        let is_text = self.separator != Separator::Spaces && self.numeric.first() == Some(&false);
        let is_error = || {
            let (first, rest) = (&cells[0], &cells[1..]);
            let is_value = |cell: &Cow<str>| is_number(cell) || is_shouted_tag(cell);
            first != "#" && is_shouted_tag(first) && rest.iter().any(is_value)
        };
        cells.len() == self.width && (is_text || is_error())
    }

    fn splits(&self) -> bool {
        2 * self.records.iter().filter(|(_, cells)| cells.len() > 1).count() > self.records.len()
    }

    fn fits(&self, cells: &Cells) -> bool {
        cells.len() >= self.width && filled_width(cells) <= self.width
    }

    /// The number of title records, and the header after them if there is one.
    fn find_header(&self, text: &str, hints: &Hints) -> Parsed<(usize, Vec<String>)> {
        let names = |at: usize| {
            let index = self.omits_index_name(at).then(String::new);
            let names =
                index.into_iter().chain(self.records[at].1.iter().map(|c| unguarded(c).into()));
            names.chain(std::iter::repeat(String::new())).take(self.width).collect()
        };
        if let Some(at) = self.records.iter().position(|(_, cells)| has_names(cells, hints)) {
            return Ok((at, names(at)));
        }
        let may_be_title = |at: &usize| {
            let cells = &self.records[*at].1;
            is_word(&cells[0]) && filled_width(cells) != self.width && !self.omits_index_name(*at)
        };
        let at = (0..self.records.len()).take_while(may_be_title).count();
        let Some((record, cells)) = self.records.get(at) else { return Ok((0, Vec::new())) };
        if self.omits_index_name(at) || (self.fits(cells) && self.is_header(at, hints)) {
            return Ok((at, names(at)));
        }
        if self.separator != Separator::Spaces && numbered(cells) >= 3 {
            refuse!(
                "line {} counts 0, 1, 2, so it may be a row or pandas' column numbers; \
                 delete it, or put a line of names above it",
                line_number(text, record)
            );
        }
        // With no header, only a word where numbers belong tells a title from a short row.
        Ok((if self.numeric[0] { at } else { 0 }, Vec::new()))
    }

    fn is_header(&self, at: usize, hints: &Hints) -> bool {
        let cells = &self.records[at].1[..self.width];
        let over_numbers = || cells.iter().zip(&self.numeric).filter(|c| *c.1).map(|c| &**c.0);
        let has_index = self.width > 1 && cells[0].is_empty();
        // The names beside it may well be numbers, as those of classes are in predictions.
        if over_numbers()
            .any(|cell| hints.header_words.iter().any(|w| w.eq_ignore_ascii_case(cell)))
        {
            return true;
        }
        let is_marked = over_numbers().any(is_word)
            || hints.header_words.iter().any(|word| find_name(cells, word).is_some())
            || (has_index && self.numeric[0] && cells[1..].iter().all(|cell| is_word(cell)));
        if !over_numbers().any(is_number) && (is_marked || !has_index) {
            return is_marked;
        }
        // pandas calls nameless columns 0, 1, 2, and writes a point in every float below them.
        let floats_follow = || {
            let mut below = self.records[at + 1..].iter().flat_map(|(_, cells)| cells).peekable();
            below.peek().is_some() && below.all(|c| c.is_empty() || c.parse::<i64>().is_err())
        };
        match numbered(cells) {
            0 => false,
            1 => has_index,
            _ => has_index || is_marked || floats_follow(),
        }
    }

    /// Whether a record is a header with no name for the index, as R and pandas may write it.
    fn omits_index_name(&self, at: usize) -> bool {
        /// So many whole numbers do not all differ by chance.
        const MANY: usize = 10;
        let (record, cells) = &self.records[at];
        let below = &self.records[at + 1..];
        let has_index = || {
            let firsts: HashSet<_> = below.iter().map(|(_, cells)| &cells[0]).collect();
            let is_name = |cell: &&Cow<str>| is_word(cell) || cell.parse::<i64>().is_ok();
            let counts =
                |from| below.iter().zip(from..).all(|((_, row), n)| row[0].parse() == Ok(n));
            let is_plain = counts(0) || counts(1) || record.starts_with(' ') || below.len() >= MANY;
            is_plain && firsts.len() == below.len() && firsts.iter().all(is_name)
        };
        cells.len() + 1 == self.width
            && (cells.iter().all(|cell| is_word(cell))
                || record.starts_with(' ') && numbered(cells) == cells.len())
            && below.first().is_some_and(|(next, cells)| {
                let quoted = record.starts_with('"') && next.starts_with('"');
                !self.is_all_words(cells) && (quoted || self.numeric.contains(&true) && has_index())
            })
    }

    fn is_all_words(&self, cells: &Cells) -> bool {
        self.numeric.contains(&true) && !cells.iter().any(|cell| is_number(cell))
    }
}

fn has_names(cells: &Cells, hints: &Hints) -> bool {
    !hints.names.is_empty() && hints.names.iter().all(|name| find_name(cells, name).is_some())
}

/// The number of cells up to the last that is not empty.
pub(crate) fn filled_width(cells: &[impl AsRef<str>]) -> usize {
    cells.iter().rposition(|cell| !cell.as_ref().is_empty()).map_or(0, |last| last + 1)
}

/// How many cells are numbers, if those are exactly 0, 1, 2 and so on; otherwise 0.
fn numbered(cells: &[Cow<str>]) -> usize {
    let numbers = || cells.iter().filter(|cell| is_number(cell));
    if numbers().zip(0_usize..).all(|(cell, n)| *cell == n.to_string()) {
        numbers().count()
    } else {
        0
    }
}
