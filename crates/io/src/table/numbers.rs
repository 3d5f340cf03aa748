//! A table's columns as a matrix.

use std::convert::identity;

use memchr::memchr;
use rayon::prelude::*;
use tutelage_core::Dense;

use super::cell::{DecimalMark, is_formatted_number, is_number, is_word, number};
use super::{Separator, Table};
use crate::buffer::zeroed;
use crate::error::{Fault, Parsed, fault, quoted, refuse};
use crate::limits::Limit;
use crate::text::offset_in;

/// How the cells of a row reach the matrix.
struct Plan {
    /// For each column of the table, its column in the matrix.
    targets: Vec<Option<usize>>,
    mark: DecimalMark,
    /// Whether a row may be missing as a whole.
    allow_missing: bool,
}

impl<'a> Table<'a> {
    /// The numbers in `columns`. With `allow_missing`, a row that has none becomes a row of NaN.
    pub(super) fn numbers(
        &self,
        columns: &[usize],
        allow_missing: bool,
        limit: Limit,
    ) -> Parsed<Dense<'static, f64>> {
        let mut targets = vec![None; self.width];
        for (target, &column) in columns.iter().enumerate() {
            if targets[column].replace(target).is_some() {
                refuse!("column {} is chosen twice", column + 1);
            }
        }
        let plan = Plan { mark: self.decimal_mark(&targets)?, targets, allow_missing };
        let count = self.rows.len().saturating_mul(columns.len());
        limit.admit(count, size_of::<f64>())?;
        let mut values = zeroed(count);
        let rows = values.par_chunks_mut(columns.len().max(1)).zip(&self.rows);
        // Only the first bad row is explained, since finding its line takes a pass over the text.
        let faults = rows.map_init(Vec::new, |scratch, (values, row)| {
            let is_sound = self.parse_plain(row, &plan, values, scratch).is_some()
                || self.parse(row, &plan, values);
            (!is_sound).then_some(row)
        });
        match faults.find_map_first(identity) {
            Some(row) => Err(self.explain(row, &plan)),
            None => Ok(Dense::new(self.rows.len(), columns.len(), values)?),
        }
    }

    /// Fills `values`, and tells whether the row is sound.
    fn parse(&self, row: &'a str, plan: &Plan, values: &mut [f64]) -> bool {
        values.fill(f64::NAN);
        let mut cells = self.separator.cells(row);
        for target in &plan.targets {
            let Some(cell) = cells.next() else {
                return plan.allow_missing && self.is_empty_row(row);
            };
            if let Some(target) = *target {
                let Some(value) = number(&cell, plan.mark) else { return false };
                values[target] = value;
            }
        }
        let is_missing = || plan.allow_missing && values.iter().all(|value| value.is_nan());
        cells.all(|cell| cell.is_empty()) && (values.iter().all(|v| v.is_finite()) || is_missing())
    }

    /// Parses the usual row, of finite numbers and single separators, without splitting it first.
    fn parse_plain(
        &self,
        row: &str,
        plan: &Plan,
        values: &mut [f64],
        scratch: &mut Vec<u8>,
    ) -> Option<()> {
        let mut rest = Some(match plan.mark {
            DecimalMark::Point => row.as_bytes(),
            DecimalMark::Comma if self.separator == Separator::COMMA => return None,
            DecimalMark::Comma => with_marks_swapped(row, scratch),
        });
        for target in &plan.targets {
            let text = rest?;
            let is_quoted = text.first() == Some(&b'"');
            let inside = &text[is_quoted.into()..];
            let length = match *target {
                Some(target) => {
                    let (value, length) = fast_float2::parse_partial::<f64, _>(inside).ok()?;
                    values[target] = value;
                    value.is_finite().then_some(length)?
                }
                None if is_quoted => memchr(b'"', inside)?,
                None => {
                    let stops = |&byte: &u8| byte == b'"' || self.separator.matches(byte);
                    Some(text.iter().position(stops).unwrap_or(text.len())).filter(|&n| n > 0)?
                }
            };
            let after = &inside[length..];
            let after = if is_quoted { after.strip_prefix(b"\"")? } else { after };
            rest = match after.split_first() {
                Some((&byte, rest)) => Some(self.separator.matches(byte).then_some(rest)?),
                None => None,
            };
        }
        rest.is_none_or(<[u8]>::is_empty).then_some(())
    }

    fn explain(&self, row: &'a str, plan: &Plan) -> Fault {
        let cells = match self.cells(row) {
            Ok(cells) => cells,
            Err(fault) => return fault,
        };
        let chosen = || cells.iter().enumerate().filter(|&(at, _)| plan.targets[at].is_some());
        let word = chosen().find(|(_, cell)| number(cell, plan.mark).is_none());
        let gap = chosen().find(|(_, cell)| !number(cell, plan.mark).is_some_and(f64::is_finite));
        let Some((column, cell)) = word.or(gap) else {
            return fault!("line {} is empty", self.line(row));
        };
        let place = self.place(row, column);
        let last = self.rows.last().and_then(|row| self.separator.cells(row).nth(column));
        let is_text_column = self.width > 1 && last.is_some_and(|cell| is_word(&cell));
        match (word, quoted(cell)) {
            (Some(_), text) if is_number(cell) => {
                fault!("{place}: {text} has another decimal mark than the cells before it")
            }
            (Some(_), text) if is_formatted_number(cell) => fault!(
                "{place}: {text} is not a plain number; save numbers without thousands separators \
                 or other formatting, or choose other columns"
            ),
            (Some(_), text) if cell.split_once(':').is_some_and(|(index, _)| is_number(index)) => {
                fault!(
                    "{place}: {text} is not a number; choose other columns or, if this is LIBSVM text, \
                 write each line as `label index:value index:value`, with decimal points"
                )
            }
            (Some(_), text) if is_text_column => {
                fault!("{place}: {text} is not a number; choose the columns, as in FILE:2..5")
            }
            (Some(_), text) => fault!("{place}: {text} is not a number"),
            _ if cell.is_empty() => fault!("{place} is empty"),
            (_, text) => fault!("{place}: {text} is not a finite number"),
        }
    }

    fn place(&self, row: &str, column: usize) -> String {
        let name = self.header.get(column).filter(|name| !name.is_empty());
        let name = name.map(|name| format!(" ({})", quoted(name))).unwrap_or_default();
        format!("line {}, column {}{name}", self.line(row), column + 1)
    }

    /// The mark in the first cell that leaves no doubt. `1,234` alone may be either number.
    fn decimal_mark(&self, targets: &[Option<usize>]) -> Parsed<DecimalMark> {
        let start = self.rows.first().map_or(0, |row| offset_in(self.text, row));
        let has = |byte| memchr(byte, &self.text.as_bytes()[start..]).is_some();
        let in_doubt = match self.separator {
            Separator::COMMA => has(b'"'),
            Separator::SEMICOLON => has(b',') || has(b'.'),
            _ => has(b','),
        };
        let mut doubtful = None;
        for &row in self.rows.iter().take_while(|_| in_doubt) {
            for (column, cell) in self.separator.cells(row).take(self.width).enumerate() {
                let marked = targets[column].and_then(|_| cell.split_once(['.', ',']));
                let Some((whole, fraction)) = marked.filter(|_| is_number(&cell)) else { continue };
                let mark = if cell.contains(',') { DecimalMark::Comma } else { DecimalMark::Point };
                let whole = whole.trim_start_matches(['+', '-']);
                let may_be_thousands = fraction.len() == 3
                    && (1..=3).contains(&whole.len())
                    && !whole.starts_with('0');
                let is_customary =
                    (mark == DecimalMark::Comma) == (self.separator == Separator::SEMICOLON);
                if is_customary || !may_be_thousands {
                    return Ok(mark);
                }
                doubtful.get_or_insert_with(|| (row, column, quoted(&cell)));
            }
        }
        match doubtful {
            None => Ok(DecimalMark::Point),
            Some((row, column, text)) => refuse!(
                "{}: {text} may have a decimal mark or a thousands separator; \
                 save the file with commas between cells and points in numbers",
                self.place(row, column)
            ),
        }
    }
}

/// `row` with its commas as points, and its points as commas, which no number has.
fn with_marks_swapped<'a>(row: &str, scratch: &'a mut Vec<u8>) -> &'a [u8] {
    scratch.clear();
    scratch.extend(row.bytes().map(|byte| match byte {
        b',' => b'.',
        b'.' => b',',
        other => other,
    }));
    scratch
}
