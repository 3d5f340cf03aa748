//! What one cell holds.

/// The spreadsheet errors, in any language, that have no `!`, `?` or `/`.
const BARE_ERRORS: [&str; 6] =
    ["#NV", "#YOK", "#HIÁNYZIK", "#NEDOSTUPNÝ", "#NENÍ_K_DISPOZICI", "#GETTING_DATA"];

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

/// The number in a cell of a format that has only decimal points.
pub(crate) fn point_number(cell: &str) -> Option<f64> {
    number(cell, DecimalMark::Point)
}

fn any_number(cell: &str) -> Option<f64> {
    number(cell, DecimalMark::Point).or_else(|| number(cell, DecimalMark::Comma))
}

pub(crate) fn is_number(cell: &str) -> bool {
    any_number(cell).is_some_and(|value| !value.is_nan())
}

/// Whether a cell is not a number, a missing value or an error.
pub(crate) fn is_word(cell: &str) -> bool {
    any_number(cell).is_none() && !is_sheet_error(cell)
}

/// Whether a cell is `#DIV/0!`, `#WERT!`, `#ИМЯ?`, LibreOffice's `Err:502` or the like.
pub(crate) fn is_sheet_error(cell: &str) -> bool {
    let has_mark =
        || cell.ends_with(['!', '?']) || cell.contains('/') || BARE_ERRORS.contains(&cell);
    (is_shouted_tag(cell) && has_mark())
        || cell.strip_prefix("Err:").is_some_and(|code| code.parse::<u16>().is_ok())
}

/// Whether a cell is `#` and then a word with no small letters, as every language's errors are.
pub(super) fn is_shouted_tag(cell: &str) -> bool {
    cell.strip_prefix('#').is_some_and(|word| {
        !word.starts_with(' ') && !word.contains(char::is_lowercase) && !is_number(word)
    })
}

/// The first cell that stands for no value. Among words, `NA` may well be a name.
pub(crate) fn first_gap(cells: &[String]) -> Option<usize> {
    let are_numbers = !cells.iter().any(|cell| is_word(cell));
    cells.iter().position(|cell| {
        matches!(&**cell, "" | "NaN" | "nan")
            || is_sheet_error(cell)
            || (are_numbers && !is_number(cell))
    })
}

/// Whether a line starts with `#`, and not with a spreadsheet's error or a column called `#`.
pub(crate) fn looks_like_comment(line: &str) -> bool {
    const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
    let line = line.trim_start_matches(' ');
    line.starts_with('#') && {
        let (first, rest) = line.split_once(SEPARATORS).unwrap_or((line, ""));
        let is_header = first == "#" && rest.contains(char::is_alphanumeric);
        !is_header && !first.split(' ').next().is_some_and(is_sheet_error)
    }
}

/// Whether a cell is a number as it is shown to people, such as `1,950.0`, `(0.13)` or `12%`.
pub(super) fn is_formatted_number(cell: &str) -> bool {
    let is_format = |c: char| c.is_whitespace() || ".,'()+-%$€£".contains(c);
    cell.contains(char::is_numeric) && cell.chars().all(|c| c.is_numeric() || is_format(c))
}
