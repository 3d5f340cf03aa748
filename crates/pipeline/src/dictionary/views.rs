//! A user's views, and how they are brought to the columns that a model has.

use std::ops::Range;

use tutelage_core::{Error, Features, Result, RowSource};

use super::vocabulary::Vocabulary;
use crate::{Columns, Table};

/// One kind of features, or captions, for a set of samples.
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// The name by which a model knows it.
    pub name: &'a str,
    /// What it has for each sample.
    pub rows: Rows<'a>,
    /// The features' names. If the model has names too, columns are matched by them.
    pub columns: Option<&'a [String]>,
}

/// The contents of a [`View`].
#[derive(Clone, Copy)]
pub enum Rows<'a> {
    /// Numbers, a sample a row. A row that is all NaN is missing.
    Features(&'a dyn RowSource),
    /// Raw text. A caption without words is missing.
    Captions(&'a [String]),
}

impl<'a> View<'a> {
    /// A view of features whose columns have no names.
    pub fn new(name: &'a str, rows: &'a dyn RowSource) -> Self {
        Self { name, rows: Rows::Features(rows), columns: None }
    }

    /// A view of captions.
    pub fn captions(name: &'a str, captions: &'a [String]) -> Self {
        Self { name, rows: Rows::Captions(captions), columns: None }
    }
}

/// What a model expects of one view.
#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub(crate) columns: Columns,
    /// If the view is of captions.
    pub(crate) vocabulary: Option<Vocabulary>,
}

impl Input {
    pub(super) fn fit(view: View) -> Result<Self> {
        Ok(match view.rows {
            Rows::Features(rows) => {
                let table = Table { values: rows.block(0..0)?, names: view.columns.map(Vec::from) };
                Self { columns: table.columns()?, vocabulary: None }
            }
            Rows::Captions(captions) => {
                let vocabulary = Vocabulary::fit(captions);
                let columns = Columns { count: vocabulary.width()?, names: None };
                Self { columns, vocabulary: Some(vocabulary) }
            }
        })
    }

    /// Whether a loaded input agrees with itself, and with a model's view of `width` columns.
    pub(super) fn fits(&self, width: usize) -> bool {
        let Self { columns: Columns { count, names }, vocabulary } = self;
        *count == width
            && names.as_ref().is_none_or(|names| names.len() == width)
            && vocabulary.as_ref().is_none_or(|it| it.width().is_ok_and(|own| own == width))
    }

    /// The rows of `view` in the model's columns.
    pub(super) fn source<'a>(&'a self, view: View<'a>) -> Result<Box<dyn RowSource + 'a>> {
        let refuse =
            |kind| Err(Error::Data(format!("the model's view {:?} takes {kind}", view.name)));
        match (view.rows, &self.vocabulary) {
            (Rows::Features(rows), None) => {
                let wanted = &self.columns;
                let differ =
                    |names: &&[String]| wanted.names.as_deref().is_some_and(|own| own != *names);
                let (what, names) = (format!("view {:?}", view.name), view.columns.filter(differ));
                Ok(Box::new(Aligned { what, rows, names, wanted }))
            }
            (Rows::Captions(captions), Some(vocabulary)) => {
                Ok(Box::new(Features::from(vocabulary.rows(captions)?)))
            }
            (Rows::Features(_), Some(_)) => refuse("captions, not numbers"),
            (Rows::Captions(_), None) => refuse("numbers, not captions"),
        }
    }
}

/// The `views` as the learner takes them, with the rows of their `sources`.
pub(super) fn named<'a>(
    views: &[View<'a>],
    sources: &'a [Box<dyn RowSource + 'a>],
) -> Vec<tutelage_dict::View<'a>> {
    let named = views.iter().zip(sources).map(|(view, rows)| tutelage_dict::View {
        name: view.name,
        rows: &**rows,
        blank_is_missing: matches!(view.rows, Rows::Captions(_)),
    });
    named.collect()
}

/// Features whose blocks are matched to the model's columns as they are read.
struct Aligned<'a> {
    what: String,
    rows: &'a dyn RowSource,
    /// The features' names, if they differ from the model's.
    names: Option<&'a [String]>,
    wanted: &'a Columns,
}

impl RowSource for Aligned<'_> {
    fn rows(&self) -> usize {
        self.rows.rows()
    }

    fn columns(&self) -> usize {
        self.wanted.count
    }

    fn block(&self, rows: Range<usize>) -> Result<Features<'_>> {
        let table = Table { values: self.rows.block(rows)?, names: self.names.map(Vec::from) };
        match self.names.is_none() && table.values.columns() == self.wanted.count {
            true => Ok(table.values),
            false => Ok(table.aligned(&self.what, self.wanted)?.into_owned()),
        }
    }
}
