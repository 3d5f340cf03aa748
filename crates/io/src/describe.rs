//! What a data file holds, and how it is read.

use serde::Serialize;
use tutelage_core::{Features, Memory, Row};

use crate::error::{Parsed, in_file, quoted};
use crate::file::{Content, is_sheet};
use crate::grid::Grid;
use crate::libsvm::Libsvm;
use crate::limits::Limit;
use crate::reader::TABLE_HEADERS;
use crate::table::{Separator, is_number};
use crate::text::lines;
use crate::value::{Value, storage};
use crate::{ArrayPath, Reader, Result};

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
    let (mut reader, limit) = (Reader::new(limit), Limit(limit));
    if path.file.is_dir() {
        let description = of_matrix(&reader.features(path, None)?.values);
        let bags = reader.bags_if_any(None)?.map_or(0, |bags| bags.ids().len());
        return Ok(Description { format: format!("a folder of {bags} bags"), ..description });
    }
    in_file(path, || match reader.open(path)? {
        (Content::Binary(value, format), path) => {
            Ok(Description { format: format.into(), ..of_value(value, &path)? })
        }
        (Content::Frame(frame), path) => {
            let columns = path.part.as_ref().map(|part| (&*frame).choose(part)).transpose()?;
            let columns = columns.unwrap_or_else(|| Vec::from_iter(0..(&*frame).width()));
            let description = of_grid(&&*frame, &columns, |column| frame.is_numeric(column), limit);
            Ok(Description { format: frame.format.into(), ..description })
        }
        (Content::Workbook(book), _) => {
            let sheets =
                book.0.iter().map(|(name, _)| Item { name: name.clone(), holds: "a sheet".into() });
            Ok(Description {
                format: "a workbook".into(),
                parts: sheets.collect(),
                ..Description::default()
            })
        }
        (Content::Text(text), path) => match Libsvm::recognise(&text) {
            Some(file) => {
                let matrix = file.matrix(&path, None, limit, &mut Vec::new())?;
                let mut description = of_matrix(&matrix.values);
                description.notes.push(match matrix.columns.first_index {
                    Some(index) => format!("columns count from {index}"),
                    None => "a precomputed kernel".into(),
                });
                Ok(Description { format: "LIBSVM text".into(), ..description })
            }
            None => of_table(&reader, &text, &path, limit),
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
    let mut description = Description::default();
    match value {
        Value::Named(_) | Value::Cell(_) => {
            for (name, inner) in value.contents(part) {
                description.offer(
                    name,
                    if inner.is_usable() { Ok(inner.summary()) } else { Err(inner.summary()) },
                );
            }
        }
        Value::Stack { ref rows, .. } => {
            description = of_matrix(rows);
            description.notes.insert(0, value.summary());
        }
        _ => description = of_matrix(&value.into_matrix(part, path.transpose)?),
    }
    Ok(description)
}

impl Description {
    /// Lists a part with what it holds, or else notes why no option could read it.
    fn offer(&mut self, name: String, holds: Result<String, String>) {
        match holds {
            Ok(holds) => self.parts.push(Item { name, holds }),
            Err(cause) => self.notes.push(format!("{name} cannot be read: {cause}")),
        }
    }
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
    let example = strings.first().map(|first| quoted(first)).unwrap_or_default();
    format!("text, {} distinct, first {example}", distinct.len())
}

fn of_table(reader: &Reader, text: &str, path: &ArrayPath, limit: Limit) -> Parsed<Description> {
    let table = reader.table(text, path, TABLE_HEADERS, false)?;
    let columns = match &path.part {
        Some(part) => table.choose(part)?,
        None => table.data_columns(),
    };
    let first: Vec<_> = table.rows.iter().take(1).flat_map(|r| table.separator.cells(r)).collect();
    let is_numeric = |column: usize| first.get(column).is_some_and(|cell| is_number(cell));
    let is_list =
        path.part.is_none() && table.header.is_empty() && !columns.iter().any(|&c| is_numeric(c));
    if is_list && !table.has_columns(is_sheet(path)) {
        let strings: Vec<_> = lines(text.trim_end()).map(String::from).collect();
        return Ok(Description { format: LIST.into(), ..of_list(&strings) });
    }
    let mut description = of_grid(&table, &columns, is_numeric, limit);
    let mut notes = vec![if table.header.is_empty() { "no header" } else { "a header" }.to_owned()];
    notes.extend((table.titles > 0).then(|| format!("{} title lines skipped", table.titles)));
    notes.extend(table.has_index().then(|| "the first column is an index, and is skipped".into()));
    description.notes.splice(0..0, notes);
    description.format = match (&path.sheet, table.separator) {
        (Some(_), _) => "a sheet of a workbook".into(),
        (_, Separator::None) => LIST.into(),
        (_, separator) => format!("text separated by {}", separator.name()),
    };
    if let Some(sheet) = &path.sheet {
        description.parts.iter_mut().for_each(|part| part.name = format!("{sheet}/{}", part.name));
    }
    Ok(description)
}

/// Offers each run of numeric `columns`, and each of the others.
fn of_grid(
    grid: &dyn Grid,
    columns: &[usize],
    is_numeric: impl Fn(usize) -> bool,
    limit: Limit,
) -> Description {
    let (rows, count) = (Some(grid.height()), Some(columns.len()));
    let mut description = Description { rows, columns: count, ..Description::default() };
    let is_single = |column| is_numeric(column) && !grid.holds_vectors(column);
    let joins = |column| is_single(column) && grid.headed(&[column], TABLE_HEADERS).is_none();
    for run in columns.chunk_by(|&a, &b| a + 1 == b && joins(a) && joins(b)) {
        let (start, end) = (grid.part_for(run[0]), grid.part_for(run[run.len() - 1]));
        let numbers = |matrix: Features| {
            let kind = if is_single(run[0]) {
                "numbers".into()
            } else {
                format!("vectors of {}", matrix.columns())
            };
            format!("{kind}, {}", of_matrix(&matrix).notes[1..].join("; "))
        };
        let as_text = || grid.strings(run).map(|strings| of_strings(&strings));
        let holds = match is_numeric(run[0]) {
            true => grid.matrix(run, true, limit).map(numbers),
            false => as_text(),
        };
        // One column of mixed numbers and words still serves as labels.
        let holds = holds.or_else(|fault| if run.len() == 1 { as_text() } else { Err(fault) });
        let name = if run.len() > 1 { format!("{start}..{end}") } else { start };
        description.offer(name, holds.map_err(|fault| fault.to_string()));
    }
    description
}
