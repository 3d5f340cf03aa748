//! The one reader behind every array argument.

mod bags;
mod matrices;
mod roles;
mod words;

use std::collections::HashMap;
use std::path::PathBuf;

use rayon::prelude::*;
use tutelage_core::{Features, Memory};

use self::roles::Probe;
use crate::alignment::{Alignment, drop_spare, shuffled_ids};
use crate::error::{Parsed, in_file, quoted, refuse};
use crate::file::{Content, open};
use crate::grid::Grid;
use crate::limits::Limit;
use crate::table::{Hints, Table, names_in};
use crate::text::header_below_title;
use crate::{ArrayPath, Error, Result, Role};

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
    set_aside: Vec<(ArrayPath, Option<Role>)>,
    alignment: Alignment,
    /// A table is read once, however many of its columns are asked for, so it may come from a pipe.
    opened: HashMap<PathBuf, Content>,
    probes: Vec<Probe>,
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
            opened: HashMap::new(),
            probes: Vec::new(),
            unmatched: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Matches the rows of tables by this column, rather than by position.
    pub fn id(self, column: Option<&str>) -> Self {
        Self { id: column.map(String::from), ..self }
    }

    /// Keeps the columns that `paths` name out of a table that is read as a whole.
    pub fn set_aside<'a>(mut self, paths: impl IntoIterator<Item = &'a ArrayPath>) -> Self {
        self.set_aside.extend(paths.into_iter().map(|path| (path.clone(), None)));
        self
    }

    /// As [`Self::set_aside`], for arrays that will be read in `role`. If one is a whole table,
    /// the column that the role will take from it is set aside.
    pub fn role<'a>(mut self, role: Role, paths: impl IntoIterator<Item = &'a ArrayPath>) -> Self {
        self.set_aside.extend(paths.into_iter().map(|path| (path.clone(), Some(role))));
        self
    }

    /// The names of a table's columns. A file that has no header has none.
    pub fn column_names(&mut self, path: &ArrayPath) -> Result<Vec<String>> {
        in_file(path, || match self.open(path)? {
            (Content::Binary(..), _) => Ok(Vec::new()),
            (content, path) => {
                let words = &["path", "label", "caption", "group"];
                Ok(self.grid(&content, &path, words, false)?.header().to_vec())
            }
        })
    }

    /// Frees the files' text. It is an error if an id column was asked for and no file had one.
    pub fn finish(mut self) -> Result<RowSet> {
        self.warnings.extend(self.alignment.doubt());
        let has_bags = self.alignment.bags.is_some();
        match (self.id, self.alignment.into_ids()) {
            (Some(id), None) if !has_bags => {
                Err(Error::input(id, "no file is a table that could hold this id"))
            }
            (_, ids) => Ok(RowSet { ids, warnings: self.warnings }),
        }
    }

    /// What `path` holds, and `path` again with its sheet, if it has one, told from its columns.
    pub(crate) fn open(&mut self, path: &ArrayPath) -> Parsed<(Content, ArrayPath)> {
        let identity = path.identity();
        if let Some(content) = self.opened.get(&identity).and_then(Content::share) {
            return Ok(content.in_sheet(path));
        }
        let content = open(&path.file, path.part.as_deref(), self.limit)?;
        if let Content::Workbook(book) = &content {
            for (other, _) in
                self.set_aside.iter_mut().filter(|other| other.0.identity() == identity)
            {
                if let Some((_, in_sheet)) = book.sheet(other) {
                    *other = in_sheet;
                }
            }
        }
        self.opened.extend(content.share().map(|content| (identity, content)));
        Ok(content.in_sheet(path))
    }

    /// The table that `content` holds. For the other arguments, see [`Self::table`].
    pub(crate) fn grid<'a>(
        &self,
        content: &'a Content,
        path: &ArrayPath,
        header_words: &[&str],
        keep_empty: bool,
    ) -> Parsed<Box<dyn Grid + 'a>> {
        Ok(match content {
            Content::Text(text) => Box::new(self.table(text, path, header_words, keep_empty)?),
            Content::Frame(frame) => Box::new(&**frame),
            Content::Workbook(book) => return Err(book.unchosen()),
            Content::Binary(_, format) => refuse!("it is a {format}, where a table is needed"),
        })
    }

    /// Lays out a table. With `keep_empty`, a row of empty cells is a row if the count needs it.
    pub(crate) fn table<'a>(
        &self,
        text: &'a str,
        path: &ArrayPath,
        header_words: &[&str],
        keep_empty: bool,
    ) -> Parsed<Table<'a>> {
        let choices = self.named_beside(path).chain(path.part.as_deref());
        let names: Vec<_> =
            choices.chain(header_below_title(text, header_words)).flat_map(names_in).collect();
        let is_named = !names.is_empty();
        let mut table = Table::new(text, &Hints { names, header_words })?;
        let mut rows = std::mem::take(&mut table.rows);
        if keep_empty && self.id.is_none() {
            let expected = self.alignment.expected(rows.len());
            drop_spare(&mut rows, expected, |row| table.is_empty_row(row));
        } else if rows.par_iter().any(|row| table.is_empty_row(row)) {
            rows.retain(|row| !table.is_empty_row(row));
        }
        table.rows = rows;
        let headed = table.headed(&Vec::from_iter(0..table.width), header_words);
        if let Some(column) = headed.filter(|_| !is_named && !table.has_words_over_numbers())
            && self.is_first_value(&table.header[column], table.height(), || table.column(column))
        {
            return self.table(text, path, &[], keep_empty);
        }
        table.unsort_audit();
        Ok(table)
    }

    /// Whether a word that would make a header is the first value instead. It is if it comes again
    /// among the `count` values below, unless those are already as many as there should be.
    fn is_first_value<S: AsRef<str>, Values: AsRef<[S]>>(
        &self,
        word: &str,
        count: usize,
        below: impl FnOnce() -> Values,
    ) -> bool {
        self.alignment.expected(count) != Some(count)
            && below().as_ref().iter().any(|value| value.as_ref() == word)
    }

    /// The ids of the rows, or of their bags. Without any, it refuses a table that plainly needs them.
    fn ids(
        &mut self,
        grid: &dyn Grid,
        path: &ArrayPath,
        header_words: &'static [&'static str],
    ) -> Parsed<Option<Vec<String>>> {
        if let Some(bags) = self.alignment.one_a_bag(grid.height()) {
            return bags.ids_in(grid, self.id.as_deref());
        }
        if let Some(id) = &self.id {
            return grid.strings(&grid.choose(id)?).map(Some);
        }
        if grid.header().is_empty() || self.unmatched.iter().any(|seen| seen.0.is_beside(path)) {
            return Ok(None);
        }
        let mut has_own_order = self.alignment.first().is_some() && numbers_rows_out_of_order(grid);
        for (other, words) in self.unmatched.clone() {
            let (content, _) = self.open(&other)?;
            let earlier = self.grid(&content, &other, words, false)?;
            if let Some(name) = shuffled_ids(grid, &*earlier) {
                refuse!(
                    "its rows and those of {} are in different orders, going by their column {}; \
                     match them with --id {name}",
                    other.file.display(),
                    quoted(name)
                );
            }
            has_own_order &= earlier.choose("row").is_err();
        }
        if has_own_order {
            refuse!(
                "its column \"row\" is out of order; sort the table by it or, if the table is \
                 in the order of the other files, rename it"
            );
        }
        self.unmatched.push((path.clone(), header_words));
        Ok(None)
    }
}

/// Whether a column called `row` holds the rows' numbers, in another order than theirs.
fn numbers_rows_out_of_order(grid: &dyn Grid) -> bool {
    let Ok(&[column]) = grid.choose("row").as_deref() else { return false };
    let mut numbers: Vec<usize> = grid.column(column).iter().flat_map(|n| n.parse()).collect();
    let was_sorted = numbers.is_sorted();
    numbers.sort_unstable();
    let counts_from = |first: usize| numbers.iter().copied().eq(first..first + grid.height());
    !was_sorted && (counts_from(0) || counts_from(1))
}

/// Reads one matrix on its own. That of a binary file may be empty, or hold NaN and infinities.
pub fn read_array(path: &ArrayPath) -> Result<Features<'static>> {
    in_file(path, || Ok(Reader::default().read(path, None, true, None)?.matrix.values))
}
