//! Labels, bag ids and captions.

use tutelage_core::{Bags, Features, Labels};

use super::Reader;
use crate::alignment::drop_spare;
use crate::error::{Parsed, fault, in_file, listed, quoted, refuse};
use crate::file::{Content, is_sheet};
use crate::libsvm::Libsvm;
use crate::table::{Separator, Table, first_gap, is_number};
use crate::text::{header_below_title, lines, normalised};
use crate::value::transpose_matrix;
use crate::{ArrayPath, Result};

/// What a list of strings is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Labels,
    Bags,
    Captions,
}

impl Role {
    /// The words that make a list's first line its header.
    fn header_words(self) -> &'static [&'static str] {
        match self {
            Self::Labels => &["label", "class", "y"],
            Self::Bags => &["bag", "bag_id", "group"],
            Self::Captions => &["text", "caption"],
        }
    }

    fn is_header(self, word: &str) -> bool {
        self.header_words().iter().any(|header| header.eq_ignore_ascii_case(word))
    }
}

/// Strings in their file's order.
enum Words {
    One(Vec<String>),
    /// Any number of labels a row.
    Several(Labels),
}

impl Reader {
    /// Reads one label a row, or several from a matrix of zeros and ones or from LIBSVM text.
    pub fn labels(&mut self, path: &ArrayPath) -> Result<Labels> {
        in_file(path, || {
            let (labels, ids) = match self.words(path, Role::Labels)? {
                (Words::One(labels), ids) => {
                    ensure_present(&labels, "label")?;
                    (Labels::new(labels.iter().map(|label| normalised(label)))?, ids)
                }
                (Words::Several(labels), ids) => (labels, ids),
            };
            let order = self.alignment.admit(path, (labels.rows(), 1), ids)?;
            Ok(order.map(|order| labels.select(&order)).unwrap_or(labels))
        })
    }

    /// Reads each row's bag. In LIBSVM text that is its `qid`.
    pub fn bags(&mut self, path: &ArrayPath) -> Result<Bags> {
        in_file(path, || {
            let (bags, ids) = self.one_word_each(path, Role::Bags)?;
            ensure_present(&bags, "bag")?;
            Ok(Bags::new(self.aligned(path, bags, ids)?))
        })
    }

    /// Reads each row's text, which may be empty. Several columns are joined by spaces.
    pub fn captions(&mut self, path: &ArrayPath) -> Result<Vec<String>> {
        in_file(path, || {
            let (captions, ids) = self.one_word_each(path, Role::Captions)?;
            self.aligned(path, captions, ids)
        })
    }

    pub(super) fn aligned<T: Clone>(
        &mut self,
        path: &ArrayPath,
        items: Vec<T>,
        ids: Option<Vec<String>>,
    ) -> Parsed<Vec<T>> {
        Ok(match self.alignment.admit(path, (items.len(), 1), ids)? {
            Some(order) => order.iter().map(|&row| items[row].clone()).collect(),
            None => items,
        })
    }

    fn one_word_each(
        &mut self,
        path: &ArrayPath,
        role: Role,
    ) -> Parsed<(Vec<String>, Option<Vec<String>>)> {
        match self.words(path, role)? {
            (Words::One(words), ids) => Ok((words, ids)),
            (Words::Several(_), _) => refuse!("it is a matrix, where one value a row is needed"),
        }
    }

    fn words(&mut self, path: &ArrayPath, role: Role) -> Parsed<(Words, Option<Vec<String>>)> {
        let text = match self.open(path)? {
            Content::Text(text) => text,
            Content::Binary(value, _) => {
                if let Some(words) = value.as_words() {
                    return Ok((Words::One(words), None));
                }
                let matrix =
                    value.into_matrix(path.part.as_deref().unwrap_or(""), path.transpose)?;
                return Ok((indicated(&matrix, None)?, None));
            }
        };
        let samples = (role != Role::Captions).then(|| Libsvm::recognise(&text)).flatten();
        match (samples, role, path.part.as_deref()) {
            (Some(file), Role::Bags, None) | (Some(file), _, Some("qid")) => {
                return Ok((Words::One(file.queries()?), None));
            }
            (Some(file), _, None) => {
                return Ok((Words::Several(Labels::several(file.labels())?), None));
            }
            _ => {}
        }
        let is_sheet = is_sheet(&path.file);
        let is_chosen = path.part.is_some() || self.id.is_some();
        if is_chosen || is_sheet || role != Role::Captions {
            let table = self.table(&text, path, role.header_words(), role == Role::Captions)?;
            // Below one name, a separator is part of the value.
            let has_one_name = table.header.is_empty()
                && lines(&text).next().is_some_and(|line| role.is_header(line));
            let has_columns = table.has_columns(is_sheet) && !has_one_name;
            if is_chosen && table.separator != Separator::None || has_columns {
                let words = self.table_words(&table, path, role)?;
                return Ok((words, self.ids(&table, path, role.header_words())?));
            }
            // A choice in a single column may still be wrong.
            self.chosen(&table, path)?;
        }
        Ok((Words::One(self.list(&text, path, role, is_sheet)), None))
    }

    /// One string a line.
    fn list(&self, text: &str, path: &ArrayPath, role: Role, is_sheet: bool) -> Vec<String> {
        let unquoted = |line| Separator::None.cells(line).collect::<String>();
        let mut words: Vec<String> = if is_sheet {
            Separator::None.all_records(text).map(unquoted).collect()
        } else {
            lines(text).map(unquoted).collect()
        };
        if role != Role::Captions {
            words.retain(|word| !word.is_empty());
            let mut uncommented = words.iter().filter(|word| !word.starts_with('#')).peekable();
            if uncommented.peek().is_some() && uncommented.all(|word| is_number(word)) {
                words.retain(|word| !word.starts_with("# "));
            }
        }
        let name = path.part.as_deref().filter(|part| part.parse::<usize>().is_err());
        let name = name.or_else(|| header_below_title(text, role.header_words()));
        let header = match name.map(str::to_lowercase) {
            Some(name) => words.iter().position(|word| word.to_lowercase() == name),
            None => words.first().filter(|word| role.is_header(word)).map(|_| 0),
        };
        words.drain(..header.map_or(0, |header| header + 1));
        drop_spare(&mut words, self.alignment.rows(), String::is_empty);
        words
    }

    fn table_words(&self, table: &Table, path: &ArrayPath, role: Role) -> Parsed<Words> {
        let mut columns = self.chosen(table, path)?;
        let name = |&column: &usize| table.header.get(column);
        let headed = table.headed(&columns, role.header_words());
        if let Some(column) = headed.filter(|_| path.part.is_none()) {
            columns = vec![column];
        }
        if columns.len() == 1 || (role == Role::Captions && path.part.is_some()) {
            return table.strings(&columns).map(Words::One);
        }
        let matrix = table.numbers(&columns, false, self.limit).map(Features::from);
        let labels = matrix.and_then(|matrix| match path.transpose {
            true if matrix.rows() == 1 => {
                Ok(Words::One(matrix.to_dense().values().iter().map(f64::to_string).collect()))
            }
            true => indicated(&transpose_matrix(&matrix)?, None),
            false => indicated(&matrix, table.names(&columns)),
        });
        labels.map_err(|cause| {
            let choices =
                columns.iter().map(|c| name(c).map_or(format!("{}", c + 1), |n| quoted(n)));
            match path.part {
                _ if role != Role::Labels => {
                    fault!("name one of its columns after a colon: {}", listed(choices))
                }
                Some(_) => cause,
                None => fault!(
                    "name one of its columns after a colon: {} (it is no matrix of zeros and \
                     ones: {})",
                    listed(choices),
                    cause
                ),
            }
        })
    }
}

fn ensure_present(words: &[String], what: &str) -> Parsed<()> {
    match first_gap(words) {
        Some(row) => refuse!("row {} has no {what} ({})", row + 1, quoted(&words[row])),
        None => Ok(()),
    }
}

/// Each row's labels from a matrix of zeros and ones. Nameless columns count from 1.
fn indicated(matrix: &Features, names: Option<Vec<String>>) -> Parsed<Words> {
    let Some(names) = names else {
        return Ok(Words::Several(Labels::from_nameless_indicators(matrix)?));
    };
    let names: Vec<_> = names.iter().map(|name| normalised(name)).collect();
    Ok(Words::Several(Labels::from_indicators(&names, matrix)?))
}
