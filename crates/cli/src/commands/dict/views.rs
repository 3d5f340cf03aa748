//! The `--view` and `--text` arguments, and their files.

use std::str::FromStr;

use anyhow::Result;
use tutelage_core::{Features, RowSource};
use tutelage_io::{ArrayPath, Columns, Matrix, Reader, Role};
use tutelage_pipeline::FirstIndices;
use tutelage_pipeline::dictionary::{Dictionary, View};
use tutelage_pipeline::media::Samples;

use crate::failure::misuse;

/// A dictionary's views.
#[derive(Debug, clap::Args)]
pub(crate) struct ViewArguments {
    /// A dictionary's view; repeat it for each. A row that is all NaN or empty is missing
    #[arg(long = "view", value_name = "NAME=ARRAY")]
    views: Vec<ViewArgument>,
    /// A dictionary's view of captions, one a row, called `text` unless it is named
    #[arg(long = "text", value_name = "[NAME=]ARRAY", value_parser = ViewArgument::of_captions)]
    texts: Vec<ViewArgument>,
}

impl ViewArguments {
    fn all(&self) -> impl Iterator<Item = &ViewArgument> {
        self.views.iter().chain(&self.texts)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.all().map(|view| view.name.as_str())
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &ArrayPath> {
        self.all().map(|view| &view.path)
    }

    /// Tells `reader` which columns the views will take, so that no other array gets them.
    pub(crate) fn set_aside(&self, reader: Reader) -> Reader {
        let reader = reader.set_aside(self.views.iter().map(|view| &view.path));
        reader.role(Role::Captions, self.texts.iter().map(|view| &view.path))
    }
}

/// `NAME=ARRAY`.
#[derive(Clone, Debug)]
struct ViewArgument {
    name: String,
    path: ArrayPath,
    is_captions: bool,
}

impl FromStr for ViewArgument {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, path) =
            text.split_once('=').ok_or_else(|| misuse("a view needs a name, as in sound=a.npy"))?;
        Ok(Self { name: name.into(), path: path.parse()?, is_captions: false })
    }
}

impl ViewArgument {
    fn of_captions(text: &str) -> Result<Self> {
        let (name, path) = text.split_once('=').unwrap_or(("text", text));
        Ok(Self { name: name.into(), path: path.parse()?, is_captions: true })
    }
}

/// Views that are open for reading.
pub(crate) struct ViewFiles(Vec<(String, ViewFile)>);

enum ViewFile {
    Features(Matrix<Box<dyn RowSource + Send>>),
    Captions(Vec<String>),
}

impl ViewFiles {
    /// Opens views to train on.
    pub(crate) fn open(views: &ViewArguments, reader: &mut Reader) -> Result<Self> {
        Self::open_each(views, |view| match view.is_captions {
            true => Ok(ViewFile::Captions(reader.captions(&view.path)?)),
            false => Ok(ViewFile::Features(reader.stream(&view.path, None)?)),
        })
    }

    /// Opens views as those that `dictionary` was trained on.
    pub(crate) fn open_for(
        dictionary: &Dictionary,
        first_indices: &FirstIndices,
        views: &ViewArguments,
        reader: &mut Reader,
    ) -> Result<Self> {
        Self::open_each(views, |ViewArgument { name, path, is_captions }| {
            if *is_captions || dictionary.takes_captions(name)? {
                return Ok(ViewFile::Captions(reader.captions(path)?));
            }
            let columns = first_indices.expected(name, dictionary.columns(name)?);
            Ok(ViewFile::Features(reader.stream(path, Some(&columns))?))
        })
    }

    /// The views that media have.
    pub(crate) fn of_media(samples: &Samples) -> Self {
        let views = samples.extraction.views.iter().map(|(view, rows)| {
            let columns = Columns { count: rows.columns(), names: None, first_index: None };
            let values: Box<dyn RowSource + Send> = Box::new(Features::from(rows.clone()));
            (view.to_string(), ViewFile::Features(Matrix { values, columns }))
        });
        Self(views.collect())
    }

    fn open_each(
        views: &ViewArguments,
        mut open: impl FnMut(&ViewArgument) -> Result<ViewFile>,
    ) -> Result<Self> {
        if views.all().next().is_none() {
            return Err(misuse("a dictionary needs --media, or at least one --view or --text"));
        }
        views
            .all()
            .map(|view| Ok((view.name.clone(), open(view)?)))
            .collect::<Result<_>>()
            .map(Self)
    }

    pub(crate) fn views(&self) -> Vec<View<'_>> {
        let views = self.0.iter().map(|(name, file)| match file {
            ViewFile::Features(Matrix { values, columns }) => {
                View { columns: columns.names.as_deref(), ..View::new(name, &**values) }
            }
            ViewFile::Captions(captions) => View::captions(name, captions),
        });
        views.collect()
    }

    /// How the files counted their columns.
    pub(crate) fn first_indices(&self) -> FirstIndices {
        let mut indices = FirstIndices::default();
        for (name, file) in &self.0 {
            if let ViewFile::Features(matrix) = file {
                indices.record(name, &matrix.columns);
            }
        }
        indices
    }
}
