//! Labels, bag ids and captions.

use tutelage_core::{Features, Labels};

use super::Reader;
use crate::alignment::drop_spare;
use crate::error::{Parsed, fault, in_file, listed, quoted, refuse};
use crate::file::{Content, is_sheet};
use crate::grid::Grid;
use crate::libsvm::Libsvm;
use crate::table::{Separator, first_gap, is_number};
use crate::text::{header_below_title, lines, normalised};
use crate::value::{transpose_matrix, vector_words};
use crate::write::unguarded;
use crate::{ArrayPath, Result, Role};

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
            let labels = order.map(|order| labels.select(&order)).unwrap_or(labels);
            if let Some(classes) = labels.single() {
                self.ensure_no_copy(Role::Labels, |row| &labels.classes()[classes[row]])?;
            }
            Ok(labels)
        })
    }

    /// Reads each row's text, which may be empty. Several columns are joined by spaces.
    pub fn captions(&mut self, path: &ArrayPath) -> Result<Vec<String>> {
        in_file(path, || self.one_word_each(path, Role::Captions))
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

    /// One string for each row, in the order of the other files. Only a caption may be empty.
    pub(super) fn one_word_each(&mut self, path: &ArrayPath, role: Role) -> Parsed<Vec<String>> {
        let (Words::One(words), ids) = self.words(path, role)? else {
            refuse!("it is a matrix, where one value a row is needed")
        };
        if role != Role::Captions {
            ensure_present(&words, role.noun())?;
        }
        self.aligned(path, words, ids)
    }

    fn words(&mut self, path: &ArrayPath, role: Role) -> Parsed<(Words, Option<Vec<String>>)> {
        match self.open(path)? {
            (Content::Binary(value, _), path) => {
                if let Some(words) = value.as_words() {
                    return Ok((Words::One(words), None));
                }
                let matrix =
                    value.into_matrix(path.part.as_deref().unwrap_or(""), path.transpose)?;
                Ok((indicated(&matrix, None)?, None))
            }
            (Content::Text(text), path) => self.text_words(&text, &path, role),
            (content, path) => self.grid_words(
                &*self.grid(&content, &path, role.header_words(), false)?,
                &path,
                role,
            ),
        }
    }

    fn text_words(
        &mut self,
        text: &str,
        path: &ArrayPath,
        role: Role,
    ) -> Parsed<(Words, Option<Vec<String>>)> {
        let samples = (role != Role::Captions).then(|| Libsvm::recognise(text)).flatten();
        // Where the columns count from has no bearing on the labels.
        match (samples, role, path.part.as_deref().filter(|part| !matches!(*part, "0.." | "1.."))) {
            (Some(file), Role::Bags | Role::Groups, None) | (Some(file), _, Some("qid")) => {
                return Ok((Words::One(file.queries()?), None));
            }
            (Some(file), _, None) => return Ok((Words::Several(file.labels()?), None)),
            _ => {}
        }
        let is_sheet = is_sheet(path);
        let is_chosen = path.part.is_some() || self.id.is_some();
        if is_chosen || is_sheet || role != Role::Captions {
            let table = self.table(text, path, role.header_words(), role == Role::Captions)?;
            // Below one name, a separator is part of the value.
            let has_one_name = table.header.is_empty()
                && lines(text).next().is_some_and(|line| role.is_header(line));
            let has_columns = table.has_columns(is_sheet) && !has_one_name;
            if is_chosen && table.separator != Separator::None || has_columns {
                return self.grid_words(&table, path, role);
            }
            // A choice in a single column may still be wrong.
            self.columns_for(&table, path, role)?;
            if let Some(id) =
                self.id.as_ref().filter(|_| self.alignment.one_a_bag(table.height()).is_none())
            {
                table.choose(id)?;
            }
        }
        Ok((Words::One(self.list(text, path, role, is_sheet)), None))
    }

    /// One string a line.
    fn list(&self, text: &str, path: &ArrayPath, role: Role, is_sheet: bool) -> Vec<String> {
        let unquoted =
            |line| unguarded(&Separator::None.cells(line).collect::<String>()).to_owned();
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
            None => {
                let count = words.iter().rposition(|word| !word.is_empty()).unwrap_or(0);
                let first = words.first().filter(|word| role.is_header(word));
                first.filter(|word| !self.is_first_value(word, count, || &words[1..])).map(|_| 0)
            }
        };
        words.drain(..header.map_or(0, |header| header + 1));
        let expected = self.alignment.expected(words.len());
        drop_spare(&mut words, expected, String::is_empty);
        words
    }

    fn grid_words(
        &mut self,
        grid: &dyn Grid,
        path: &ArrayPath,
        role: Role,
    ) -> Parsed<(Words, Option<Vec<String>>)> {
        Ok((self.words_in(grid, path, role)?, self.ids(grid, path, role.header_words())?))
    }

    fn words_in(&self, grid: &dyn Grid, path: &ArrayPath, role: Role) -> Parsed<Words> {
        let columns = self.columns_for(grid, path, role)?;
        let name = |&column: &usize| grid.header().get(column);
        match columns[..] {
            [column] if let Some(lists) = grid.lists(column).filter(|_| role == Role::Labels) => {
                let lists = lists.iter().map(|list| list.iter().map(|label| normalised(label)));
                return Ok(Words::Several(Labels::several(lists)?));
            }
            [column] if !grid.holds_vectors(column) => {
                return grid.strings(&columns).map(Words::One);
            }
            _ if role == Role::Captions && path.part.is_some() => {
                return grid.strings(&columns).map(Words::One);
            }
            _ => {}
        }
        let labels =
            grid.matrix(&columns, false, self.limit).and_then(|matrix| match path.transpose {
                true if matrix.rows() == 1 => Ok(Words::One(vector_words(&matrix))),
                true => indicated(&transpose_matrix(&matrix)?, None),
                false => indicated(&matrix, grid.names(&columns)),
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
