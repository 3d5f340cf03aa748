//! Columns as users name them: `query`, `3`, `1..4`, `3..`, `red..blue`, or a list with commas.

use crate::error::{Parsed, fault, listed, quoted, refuse};

/// The column called `name`: exactly so, or else in any case.
pub(super) fn find_name(header: &[impl AsRef<str>], name: &str) -> Option<usize> {
    let names = || header.iter().map(AsRef::as_ref);
    let same_letters = |own: &str| own.to_lowercase() == name.to_lowercase();
    names().position(|own| own == name).or_else(|| names().position(same_letters))
}

/// The names, as opposed to positions, in a choice of columns.
pub(crate) fn names_in(choice: &str) -> impl Iterator<Item = &str> {
    let ends = choice.split(',').flat_map(|item| item.split("..")).map(str::trim);
    ends.filter(|end| !end.is_empty() && end.parse::<usize>().is_err())
}

/// The columns, from 0, that `choice` picks from a table of `width` under `header`.
pub(crate) fn choose_columns(choice: &str, header: &[String], width: usize) -> Parsed<Vec<usize>> {
    let column = |name: &str| match name.trim().parse::<usize>() {
        Ok(position) if (1..=width).contains(&position) => Ok(position - 1),
        Ok(position) => refuse!("it has no column {position}; its columns are 1 to {width}"),
        Err(_) => named_column(header, name.trim()),
    };
    // A name may itself hold commas or dots.
    if names_in(choice).next().is_some() && find_name(header, choice).is_some() {
        return Ok(vec![column(choice)?]);
    }
    let mut chosen = Vec::new();
    for item in choice.split(',') {
        let (first, last) = item.split_once("..").unwrap_or((item, item));
        let first = if first.is_empty() && !item.is_empty() { 0 } else { column(first)? };
        let end = if last.is_empty() { width } else { column(last)? + 1 };
        if first >= end {
            refuse!("the range {} runs backwards", quoted(item));
        }
        chosen.extend(first..end);
    }
    Ok(chosen)
}

/// The one column called `name`.
pub(crate) fn named_column(header: &[String], name: &str) -> Parsed<usize> {
    let column = find_name(header, name).ok_or_else(|| match header {
        [] => fault!("it has no header line that names {}", quoted(name)),
        _ => {
            let names = listed(header.iter().map(|name| quoted(name)));
            fault!("it has no column {}; its columns are {names}", quoted(name))
        }
    })?;
    if header[column + 1..].contains(&header[column]) {
        refuse!("several columns are called {}; choose one by its position", quoted(name));
    }
    Ok(column)
}
