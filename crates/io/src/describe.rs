//! What a data file holds, and how it is read.

use serde::Serialize;
use tutelage_core::{Features, Memory, Row};

use crate::error::{Parsed, in_file};
use crate::file::{Content, is_sheet, open};
use crate::libsvm::Libsvm;
use crate::limits::Limit;
use crate::reader::TABLE_HEADERS;
use crate::table::{Hints, Separator, Table, choose_columns, is_number, names_in};
use crate::text::lines;
use crate::value::{Value, storage};
use crate::{ArrayPath, Result};

const LIST: &str = "text, one value a line";

/// What a data file holds.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Description {
    /// The format's name.
    pub format: String,
    /// The number of samples, if the file or part is one matrix, table or list.
    pub rows: Option<usize>,
    /// Its number of columns.
    pub columns: Option<usize>,
    /// How it is read, and what was found.
    pub notes: Vec<String>,
    /// The variables, or the runs of columns, that can be named after a colon.
    pub parts: Vec<Item>,
}

/// One part of a data file.
#[derive(Clone, Debug, Serialize)]
pub struct Item {
    /// What to write after the colon.
    pub name: String,
    /// Its shape or kind.
    pub holds: String,
}

/// Describes a file or a part of one, refusing arrays larger than `limit`.
pub fn describe(path: &ArrayPath, limit: Memory) -> Result<Description> {
    let limit = Limit(limit);
    in_file(path, || match open(&path.file, path.part.as_deref(), limit)? {
        Content::Binary(value, format) => {
            Ok(Description { format: format.into(), ..of_value(value, path)? })
        }
        Content::Text(text) => match Libsvm::recognise(&text) {
            Some(file) => {
                let (matrix, first_index) = file.matrix(None, limit)?;
                let mut description = of_matrix(&matrix.into());
                description.notes.push(format!("columns count from {first_index}"));
                Ok(Description { format: "LIBSVM text".into(), ..description })
            }
            None => of_table(&text, path, limit),
        },
    })
}

fn of_value(value: Value, path: &ArrayPath) -> Parsed<Description> {
    let part = path.part.as_deref().unwrap_or_default();
    if matches!(value, Value::Cell(_) | Value::Text(_))
        && let Some(words) = value.as_words()
    {
        return Ok(of_list(&words));
    }
    Ok(match value {
        Value::Named(_) | Value::Cell(_) => {
            let parts = value.contents(part).into_iter().map(|(name, holds)| Item { name, holds });
            Description { parts: parts.collect(), ..Description::default() }
        }
        _ => of_matrix(&value.into_matrix(part, path.transpose)?),
    })
}

fn of_matrix(matrix: &Features) -> Description {
    let (rows, columns) = (matrix.rows(), matrix.columns());
    let (mut least, mut greatest, mut sum, mut gaps) = (f64::INFINITY, f64::NEG_INFINITY, 0.0, 0);
    let mut visit = |_, value: f64| {
        if value.is_finite() {
            (least, greatest, sum) = (least.min(value), greatest.max(value), sum + value);
        } else {
            gaps += 1;
        }
    };
    (0..rows).for_each(|row| matrix.row(row).for_each(&mut visit));
    if matrix.stored() < rows * columns {
        Row::F64(&[0.0]).for_each(visit);
    }
    let mut notes = vec![format!("{}, {} values stored", storage(matrix), matrix.stored())];
    if least <= greatest {
        let mean = sum / (rows * columns - gaps) as f64;
        notes.push(format!("from {} to {}, mean {}", short(least), short(greatest), short(mean)));
    }
    if gaps > 0 {
        notes.push(format!("{gaps} values are NaN or infinite"));
    }
    Description { rows: Some(rows), columns: Some(columns), notes, ..Description::default() }
}

/// A number to six significant digits.
fn short(value: f64) -> String {
    format!("{:?}", format!("{value:.5e}").parse().unwrap_or(value)).trim_end_matches(".0").into()
}

fn of_list(strings: &[String]) -> Description {
    let notes = vec![of_strings(strings)];
    Description { rows: Some(strings.len()), columns: Some(1), notes, ..Description::default() }
}

fn of_strings(strings: &[String]) -> String {
    let distinct: std::collections::HashSet<_> = strings.iter().collect();
    let example = strings.first().map(|first| crate::error::quoted(first)).unwrap_or_default();
    format!("text, {} distinct, first {example}", distinct.len())
}

fn of_table(text: &str, path: &ArrayPath, limit: Limit) -> Parsed<Description> {
    let names = path.part.as_deref().into_iter().flat_map(names_in).collect();
    let mut table = Table::new(text, &Hints { names, header_words: TABLE_HEADERS })?;
    table.rows = table.rows.iter().copied().filter(|row| !table.is_empty_row(row)).collect();
    let columns = match &path.part {
        Some(part) => choose_columns(part, &table.header, table.width)?,
        None => table.data_columns(),
    };
    let first: Vec<_> = table.rows.iter().take(1).flat_map(|r| table.separator.cells(r)).collect();
    let is_numeric = |&column: &usize| first.get(column).is_some_and(|cell| is_number(cell));
    let is_list = path.part.is_none() && table.header.is_empty() && !columns.iter().any(is_numeric);
    if is_list && !table.has_columns(is_sheet(&path.file)) {
        let strings: Vec<_> = lines(text.trim_end()).map(String::from).collect();
        return Ok(Description { format: LIST.into(), ..of_list(&strings) });
    }
    let runs = columns.chunk_by(|a, b| a + 1 == *b && is_numeric(a) && is_numeric(b));
    let name = |column: usize| match table.header.get(column).filter(|name| !name.is_empty()) {
        Some(name) => name.clone(),
        None => (column + 1).to_string(),
    };
    let item = |run: &[usize]| {
        let (start, end) = (name(run[0]), name(run[run.len() - 1]));
        let holds = if is_numeric(&run[0]) {
            let matrix = table.numbers(run, true, limit);
            matrix.map(|m| format!("numbers, {}", of_matrix(&m.into()).notes[1..].join("; ")))
        } else {
            table.strings(run).map(|strings| of_strings(&strings))
        };
        let holds = holds.unwrap_or_else(|fault| format!("unreadable: {}", fault));
        Item { name: if run.len() > 1 { format!("{start}..{end}") } else { start }, holds }
    };
    let mut notes = vec![if table.header.is_empty() { "no header" } else { "a header" }.to_owned()];
    notes.extend((table.titles > 0).then(|| format!("{} title lines skipped", table.titles)));
    notes.extend(table.has_index().then(|| "the first column is an index, and is skipped".into()));
    let format = match table.separator {
        Separator::None => LIST.into(),
        separator => format!("text separated by {}", separator.name()),
    };
    let (rows, parts) = (Some(table.rows.len()), runs.map(item).collect());
    Ok(Description { format, rows, columns: Some(columns.len()), notes, parts })
}
