//! The one reader behind every array argument.

mod matrices;
mod words;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use tutelage_core::{Features, Memory};

use crate::alignment::{Alignment, drop_spare, shuffled_ids};
use crate::error::{Parsed, in_file, quoted, refuse};
use crate::file::{Content, open};
use crate::limits::Limit;
use crate::table::{Hints, Table, choose_columns, names_in};
use crate::text::header_below_title;
use crate::{ArrayPath, Error, Result};

/// Words that make a line the header of a table, even if no numbers are below them.
pub(crate) const TABLE_HEADERS: &[&str] = &["label", "class", "y", "weight"];

/// Reads the files that describe one set of rows, and checks that they agree.
///
/// The first file fixes the number of rows, and the first table with ids their order. Use another
/// reader for other rows, such as a test set.
#[derive(Debug)]
pub struct Reader {
    limit: Limit,
    id: Option<String>,
    set_aside: Vec<ArrayPath>,
    alignment: Alignment,
    /// Text is read once, however many of its columns are asked for, so it may come from a pipe.
    texts: HashMap<PathBuf, Arc<String>>,
    /// The tables with headers that were matched by position, and the words that mark each header.
    unmatched: Vec<(ArrayPath, &'static [&'static str])>,
    warnings: Vec<String>,
}

/// What a [`Reader`] learnt about the rows.
#[derive(Clone, Debug, Default)]
pub struct RowSet {
    /// Each row's id, if rows were matched by one.
    pub ids: Option<Vec<String>>,
    /// What the user should be told.
    pub warnings: Vec<String>,
}

/// A reader that refuses arrays of more than 64 GiB.
impl Default for Reader {
    fn default() -> Self {
        Self::new(Memory::mebibytes(64 << 10))
    }
}

impl Reader {
    /// A reader that refuses an array larger than `limit`, before allocating it.
    pub fn new(limit: Memory) -> Self {
        Self {
            limit: Limit(limit),
            id: None,
            set_aside: Vec::new(),
            alignment: Alignment::default(),
            texts: HashMap::new(),
            unmatched: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Matches the rows of tables by this column, rather than by position.
    pub fn id(self, column: Option<&str>) -> Self {
        Self { id: column.map(String::from), ..self }
    }

    /// Keeps columns that have other roles, such as the labels, out of a table read as a whole.
    pub fn set_aside<'a>(mut self, paths: impl IntoIterator<Item = &'a ArrayPath>) -> Self {
        self.set_aside.extend(paths.into_iter().cloned());
        self
    }

    /// The names of a table's columns. A file that has no header has none.
    pub fn column_names(&mut self, path: &ArrayPath) -> Result<Vec<String>> {
        in_file(path, || match self.open(path)? {
            Content::Text(text) => {
                Ok(self.table(&text, path, &["path", "label", "caption", "group"], false)?.header)
            }
            Content::Binary(..) => Ok(Vec::new()),
        })
    }

    /// Frees the files' text. It is an error if an id column was asked for and no file had one.
    pub fn finish(mut self) -> Result<RowSet> {
        self.warnings.extend(self.alignment.doubt());
        match (self.id, self.alignment.into_ids()) {
            (Some(id), None) => Err(Error::input(id, "no file is a table that could hold this id")),
            (_, ids) => Ok(RowSet { ids, warnings: self.warnings }),
        }
    }

    fn open(&mut self, path: &ArrayPath) -> Parsed<Content> {
        if let Some(text) = self.texts.get(&path.file) {
            return Ok(Content::Text(Arc::clone(text)));
        }
        let content = open(&path.file, path.part.as_deref(), self.limit)?;
        if let Content::Text(text) = &content {
            self.texts.insert(path.file.clone(), Arc::clone(text));
        }
        Ok(content)
    }

    /// The columns of `path`'s file that have other roles.
    fn taken<'a>(&'a self, path: &'a ArrayPath) -> impl Iterator<Item = &'a str> {
        let same_file = self.set_aside.iter().filter(|other| other.file == path.file);
        same_file.filter_map(|other| other.part.as_deref()).chain(self.id.as_deref())
    }

    /// Lays out a table. With `keep_empty`, a row of empty cells is a row if the count needs it.
    fn table<'a>(
        &self,
        text: &'a str,
        path: &ArrayPath,
        header_words: &[&str],
        keep_empty: bool,
    ) -> Parsed<Table<'a>> {
        let choices = self.taken(path).chain(path.part.as_deref());
        let names =
            choices.chain(header_below_title(text, header_words)).flat_map(names_in).collect();
        let mut table = Table::new(text, &Hints { names, header_words })?;
        let mut rows = std::mem::take(&mut table.rows);
        if keep_empty && self.id.is_none() {
            drop_spare(&mut rows, self.alignment.rows(), |row| table.is_empty_row(row));
        } else if rows.par_iter().any(|row| table.is_empty_row(row)) {
            rows.retain(|row| !table.is_empty_row(row));
        }
        table.rows = rows;
        Ok(table)
    }

    /// The columns that `path` names, or else all that have no other role.
    fn chosen(&self, table: &Table, path: &ArrayPath) -> Parsed<Vec<usize>> {
        let choose = |choice| choose_columns(choice, &table.header, table.width);
        if let Some(part) = &path.part {
            return choose(part);
        }
        let mut free = vec![true; table.width];
        for choice in self.taken(path) {
            choose(choice)?.into_iter().for_each(|column| free[column] = false);
        }
        Ok(table.data_columns().into_iter().filter(|&column| free[column]).collect())
    }

    /// The rows' ids. With no id column, it refuses a table that plainly needs one.
    fn ids(
        &mut self,
        table: &Table,
        path: &ArrayPath,
        header_words: &'static [&'static str],
    ) -> Parsed<Option<Vec<String>>> {
        if let Some(id) = &self.id {
            return table.strings(&choose_columns(id, &table.header, table.width)?).map(Some);
        }
        if table.header.is_empty() || self.unmatched.iter().any(|seen| seen.0.file == path.file) {
            return Ok(None);
        }
        for (other, words) in &self.unmatched {
            let earlier = self.table(&self.texts[&other.file], other, words, false)?;
            if let Some(name) = shuffled_ids(table, &earlier) {
                refuse!(
                    "its rows and those of {} are in different orders, going by their column {}; \
                     match them with --id {name}",
                    other.file.display(),
                    quoted(name)
                );
            }
        }
        self.unmatched.push((path.clone(), header_words));
        Ok(None)
    }
}

/// Reads one matrix on its own. That of a binary file may be empty, or hold NaN and infinities.
pub fn read_array(path: &ArrayPath) -> Result<Features<'static>> {
    in_file(path, || Ok(Reader::default().unaligned(path, None, true)?.0.values))
}
