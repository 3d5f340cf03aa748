//! What one cell holds.

const SHEET_ERRORS: [&str; 7] =
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"];

/// The character before a number's fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DecimalMark {
    Point,
    Comma,
}

/// The number in a cell: 1 or 0 for a truth value, and NaN for the usual signs of a missing one.
#[inline]
pub(super) fn number(cell: &str, mark: DecimalMark) -> Option<f64> {
    if mark == DecimalMark::Point
        && let Ok(value) = fast_float2::parse(cell)
    {
        return Some(value);
    }
    let mut spelling = [0; 128];
    let mut length = 0;
    for character in cell.chars() {
        *spelling.get_mut(length)? = match (character, mark) {
            (',', DecimalMark::Comma) => b'.',
            ('.', DecimalMark::Comma) => return None,
            ('−', _) => b'-',
            _ => u8::try_from(character).ok()?.to_ascii_lowercase(),
        };
        length += 1;
    }
    match &spelling[..length] {
        b"true" => Some(1.0),
        b"false" => Some(0.0),
        b"" | b"na" | b"<na>" | b"n/a" | b"#n/a" | b"null" => Some(f64::NAN),
        spelling => fast_float2::parse(spelling).ok(),
    }
}

fn any_number(cell: &str) -> Option<f64> {
    number(cell, DecimalMark::Point).or_else(|| number(cell, DecimalMark::Comma))
}

pub(crate) fn is_number(cell: &str) -> bool {
    any_number(cell).is_some_and(|value| !value.is_nan())
}

/// Whether a cell is neither a number nor missing.
pub(super) fn is_word(cell: &str) -> bool {
    any_number(cell).is_none()
}

/// The first cell that stands for no value. Among words, `NA` may well be a name.
pub(crate) fn first_gap(cells: &[String]) -> Option<usize> {
    let are_numbers = !cells.iter().any(|cell| is_word(cell));
    cells.iter().position(|cell| {
        matches!(&**cell, "" | "NaN" | "nan")
            || SHEET_ERRORS.contains(&&**cell)
            || (are_numbers && !is_number(cell))
    })
}

/// Whether a line starts with `#`, and not with a spreadsheet's error.
pub(super) fn looks_like_comment(line: &str) -> bool {
    let line = line.trim_start_matches(' ');
    line.starts_with('#') && !SHEET_ERRORS.iter().any(|error| line.starts_with(error))
}

/// Whether a cell is a number as it is shown to people, such as `1,950.0`, `(0.13)` or `12%`.
pub(super) fn is_formatted_number(cell: &str) -> bool {
    let is_format = |c: char| c.is_whitespace() || ".,'()+-%$€£".contains(c);
    cell.contains(char::is_numeric) && cell.chars().all(|c| c.is_numeric() || is_format(c))
}
