//! Cutting text into records, and records into cells.
//!
//! The `csv` crate would copy every cell, on one thread, and cannot split at runs of spaces.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memchr3, memrchr};

use crate::text::cut_line;

const DOUBLED: &str = "\"\"";
const BACKSLASHED: &str = "\\\"";

/// What stands between two cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Separator {
    /// An ASCII character.
    Byte(u8),
    /// Any run of spaces and tabs.
    Spaces,
    /// A record is one cell.
    None,
}

impl Separator {
    pub(crate) const COMMA: Self = Self::Byte(b',');
    pub(crate) const SEMICOLON: Self = Self::Byte(b';');
    pub(crate) const TAB: Self = Self::Byte(b'\t');

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::COMMA => "commas",
            Self::SEMICOLON => "semicolons",
            Self::TAB => "tabs",
            Self::Byte(_) => "bars",
            Self::Spaces => "spaces",
            Self::None => "line ends",
        }
    }

    #[inline]
    pub(super) fn matches(self, byte: u8) -> bool {
        match self {
            Self::Byte(separator) => byte == separator,
            Self::Spaces => byte == b' ' || byte == b'\t',
            Self::None => false,
        }
    }

    /// The records of `text`: its lines, except that a quoted cell may hold line ends.
    pub(crate) fn all_records(self, mut text: &str) -> impl Iterator<Item = &str> {
        std::iter::from_fn(move || {
            if text.is_empty() {
                return None;
            }
            let record;
            (record, text) = cut_line(text, self.record_end(text.as_bytes()));
            Some(record)
        })
    }

    /// The records that are not blank.
    pub(crate) fn records(self, text: &str) -> impl Iterator<Item = &str> {
        self.all_records(text).filter(move |record| {
            !record.trim_start().is_empty() || (self == Self::TAB && record.contains('\t'))
        })
    }

    fn record_end(self, text: &[u8]) -> usize {
        let Some(mut at) = memchr3(b'\n', b'\r', b'"', text) else { return text.len() };
        if text[at] != b'"' {
            return at;
        }
        let line = &text[..memchr2(b'\n', b'\r', text).unwrap_or(text.len())];
        if !may_end_in_quotes(line) {
            return line.len();
        }
        while let Some(skipped) = memchr3(b'\n', b'\r', b'"', &text[at..]) {
            at += skipped;
            if text[at] != b'"' {
                return at;
            }
            let before = text[..at].iter().rfind(|&&byte| byte != b' ' || self == Self::Spaces);
            let opens_cell = before.is_none_or(|&byte| self.matches(byte));
            let quoted = opens_cell.then(|| self.quoted_cell(&text[at..])).flatten();
            at += quoted.map_or(1, |(length, _)| length);
        }
        text.len()
    }

    /// The length of the quoted cell that opens `text`, and how it writes a quote inside it.
    ///
    /// Spreadsheets double that, and R's `write.table`, which separates by spaces unless it is told
    /// otherwise, puts a backslash first. Stray quotes make no cell, and stay text.
    fn quoted_cell(self, text: &[u8]) -> Option<(usize, &'static str)> {
        let escapes =
            if self == Self::Spaces { [BACKSLASHED, DOUBLED] } else { [DOUBLED, BACKSLASHED] };
        escapes.into_iter().find_map(|escape| Some((self.quoted_length(text, escape)?, escape)))
    }

    fn quoted_length(self, text: &[u8], escape: &str) -> Option<usize> {
        let mut end = 1;
        loop {
            end += memchr(b'"', &text[end..])? + 1;
            match escape {
                DOUBLED if text.get(end) == Some(&b'"') => end += 1,
                BACKSLASHED if text[end - 2] == b'\\' => {}
                _ => break,
            }
        }
        let after = text[end..].iter().find(|&&byte| byte != b' ' || self == Self::Spaces);
        after.is_none_or(|&byte| self.matches(byte) || b"\r\n".contains(&byte)).then_some(end)
    }

    /// A record's cells, trimmed and without their quotes.
    #[inline]
    pub(crate) fn cells(self, record: &str) -> impl Iterator<Item = Cow<'_, str>> {
        let mut rest = Some(if self == Self::Spaces { record.trim_ascii() } else { record });
        std::iter::from_fn(move || {
            let text = rest?.trim_start_matches(|c| c == ' ' || (c == '\t' && self != Self::TAB));
            let quoted = text.starts_with('"').then(|| self.quoted_cell(text.as_bytes())).flatten();
            let start = quoted.map_or(0, |(length, _)| length);
            let end = text.bytes().skip(start).position(|byte| self.matches(byte));
            let end = end.map_or(text.len(), |length| start + length);
            rest = text.get(end + 1..);
            Some(match quoted.map(|(length, escape)| (text[1..length - 1].trim(), escape)) {
                Some((inner, escape)) if inner.contains('"') => inner.replace(escape, "\"").into(),
                Some((inner, _)) => inner.into(),
                None => text[..end].trim().into(),
            })
        })
    }
}

/// Whether a quoted cell may run on past `line`. A quote after a letter or digit leaves none open.
fn may_end_in_quotes(line: &[u8]) -> bool {
    memrchr(b'"', line).is_some_and(|at| !line[..at].last().is_some_and(u8::is_ascii_alphanumeric))
}

/// Cuts `text` into pieces that threads can split apart. With quotes, any line end may be in a cell.
pub(super) fn whole_records(mut text: &str) -> Vec<&str> {
    const PIECE: usize = 1 << 20;
    let mut pieces = Vec::new();
    while let Some(end) = text.as_bytes().get(PIECE..).and_then(|rest| memchr(b'\n', rest)) {
        let (piece, rest) = text.split_at(PIECE + end + 1);
        if memchr(b'"', piece.as_bytes()).is_some() {
            break;
        }
        pieces.push(piece);
        text = rest;
    }
    pieces.push(text);
    pieces
}
