//! Bytes as text, and text as lines.

use std::borrow::Cow;
use std::path::Path;

use encoding_rs::Encoding;
use memchr::{memchr, memchr2};
use tutelage_core::{Memory, plain_text};

use crate::Result;
use crate::error::{Parsed, fault, in_file, refuse};
use crate::file::read_bytes;
use crate::limits::Limit;

/// Reads a small text file: UTF-8, or UTF-16 with a byte-order mark.
pub fn read_text(path: &Path) -> Result<String> {
    in_file(path.display(), || decode(read_bytes(path, Limit(Memory::default()))?))
}

/// Decodes UTF-8, or whatever a byte-order mark announces.
pub(crate) fn decode(bytes: Vec<u8>) -> Parsed<String> {
    let text = match Encoding::for_bom(&bytes) {
        Some((encoding, mark)) => encoding
            .decode_without_bom_handling_and_without_replacement(&bytes[mark..])
            .ok_or_else(|| fault!("it is not valid {}", encoding.name()))?
            .into_owned(),
        None if memchr(0, &bytes[..bytes.len().min(1024)]).is_some() => {
            refuse!("it is not UTF-8 text, nor a NumPy, MATLAB, Parquet or Excel file")
        }
        None => String::from_utf8(bytes).map_err(|error| {
            let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
            fault!("line {line} is not UTF-8 text; save the file as UTF-8")
        })?,
    };
    Ok(text)
}

/// [Plain](plain_text) text, which is borrowed in the usual case.
pub(crate) fn normalised(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { plain_text(text).into() }
}

/// The header of a single column, if it is one of `words` and is set off from a title above it.
pub(crate) fn header_below_title<'a>(text: &'a str, words: &[&str]) -> Option<&'a str> {
    let top = || lines(text).map(|line| line.trim_matches([' ', '"', ',', ';'])).take(16);
    let ends_title =
        |line: &str| line.is_empty() || line.starts_with("sep=") || line.starts_with("# ");
    let is_header = |line: &&str| words.iter().any(|word| word.eq_ignore_ascii_case(line));
    let header = top().skip_while(|line| !ends_title(line)).find(|line| !ends_title(line));
    header.filter(|header| is_header(header) && lines(text).filter(is_header).count() <= 1)
}

/// Cuts `text` at the line end that starts at byte `end`.
pub(crate) fn cut_line(text: &str, end: usize) -> (&str, &str) {
    let (line, rest) = text.split_at(end);
    // Python's csv module writes "\r\r\n" on Windows.
    let ending = ["\r\r\n", "\r\n", "\n", "\r"].iter().find_map(|ending| rest.strip_prefix(ending));
    (line, ending.unwrap_or(rest))
}

/// The lines of `text`, however they end.
pub(crate) fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        if text.is_empty() {
            return None;
        }
        let line;
        (line, text) = cut_line(text, memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len()));
        Some(line)
    })
}

/// The number, from 1, of the line on which `piece` starts. It must be a slice of `text`.
pub(crate) fn line_number(text: &str, piece: &str) -> usize {
    let start = piece.as_ptr().addr();
    lines(text).take_while(|line| line.as_ptr().addr() <= start).count()
}

/// The byte of `text` at which `piece` starts. It must be a slice of `text`.
pub(crate) fn offset_in(text: &str, piece: &str) -> usize {
    piece.as_ptr().addr() - text.as_ptr().addr()
}
