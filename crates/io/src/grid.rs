//! Rows under named columns, whether they come as delimited text or from a typed format.

use std::borrow::Cow;
use std::collections::HashSet;

use tutelage_core::Features;

use crate::Role;
use crate::error::Parsed;
use crate::limits::Limit;
use crate::table::{choose_columns, is_word};

/// What the reader asks of a table of any format. Columns count from 0.
pub(crate) trait Grid {
    /// A name for each column, or none.
    fn header(&self) -> &[String];

    fn width(&self) -> usize;

    fn height(&self) -> usize;

    /// The columns that hold data: all but an index, and nameless empty ones.
    fn data_columns(&self) -> Vec<usize>;

    /// One column's cells as text, without any check.
    fn column(&self, column: usize) -> Vec<Cow<'_, str>>;

    /// The cells of `columns` in each row, joined by spaces.
    fn strings(&self, columns: &[usize]) -> Parsed<Vec<String>>;

    /// The numbers in `columns`. With `allow_missing`, a row that has none becomes a row of NaN.
    fn matrix(
        &self,
        columns: &[usize],
        allow_missing: bool,
        limit: Limit,
    ) -> Parsed<Features<'static>>;

    /// Whether each cell of `column` holds several numbers.
    fn holds_vectors(&self, _column: usize) -> bool {
        false
    }

    /// The cells of `column`, if each is a list of words.
    fn lists(&self, _column: usize) -> Option<&[Vec<String>]> {
        None
    }

    /// The column that the format itself gives a role.
    fn conventional(&self, _role: Role) -> Option<usize> {
        None
    }

    /// The columns that a part such as `2..4` or `title,tags` names.
    fn choose(&self, part: &str) -> Parsed<Vec<usize>> {
        choose_columns(part, self.header(), self.width())
    }

    /// The one of `columns` that is called one of `words`, in any case. An earlier word wins.
    fn headed(&self, columns: &[usize], words: &[&str]) -> Option<usize> {
        words.iter().find_map(|word| {
            let is_wanted = |name: &String| name.eq_ignore_ascii_case(word);
            columns.iter().copied().find(|&at| self.header().get(at).is_some_and(is_wanted))
        })
    }

    /// Whether the header gives any of `columns` more than a mere number.
    fn has_names(&self, columns: &[usize]) -> bool {
        let mut single = columns.iter().filter(|&&column| !self.holds_vectors(column));
        single.any(|&column| self.header().get(column).is_some_and(|name| is_word(name)))
    }

    /// The names of the matrix that `columns` make, if each of its columns has its own.
    fn names(&self, columns: &[usize]) -> Option<Vec<String>> {
        let names = || columns.iter().map(|&column| &self.header()[column]);
        let usable = self.has_names(columns)
            && !columns.iter().any(|&column| self.holds_vectors(column))
            && names().collect::<HashSet<_>>().len() == columns.len();
        usable.then(|| names().cloned().collect())
    }

    /// How a user would name `column`: by its name if that is unmistakable, or else its position.
    fn part_for(&self, column: usize) -> String {
        let is_own = |name: &&String| {
            !name.contains([',', ':'])
                && !name.contains("..")
                && !name.starts_with('.')
                && !name.ends_with('.')
                && self.choose(name).is_ok_and(|chosen| chosen == [column])
        };
        let name = self.header().get(column).filter(|name| is_word(name) && *name != "transpose");
        name.filter(is_own).cloned().unwrap_or_else(|| (column + 1).to_string())
    }
}
