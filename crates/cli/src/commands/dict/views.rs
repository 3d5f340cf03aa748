//! The `--view` arguments, and their files.

use std::str::FromStr;

use anyhow::Result;
use tutelage_core::RowSource;
use tutelage_io::{ArrayPath, Columns, Matrix, Reader};
use tutelage_pipeline::FirstIndices;
use tutelage_pipeline::dictionary::{Dictionary, View};

use crate::failure::misuse;

/// `NAME=ARRAY`.
#[derive(Clone, Debug)]
pub(crate) struct ViewArgument {
    name: String,
    path: ArrayPath,
}

impl FromStr for ViewArgument {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, path) =
            text.split_once('=').ok_or_else(|| misuse("a view needs a name, as in sound=a.npy"))?;
        Ok(Self { name: name.into(), path: path.parse()? })
    }
}

impl ViewArgument {
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn path(&self) -> &ArrayPath {
        &self.path
    }
}

/// Views that are open for reading.
pub(crate) struct ViewFiles(Vec<(String, Matrix<Box<dyn RowSource + Send>>)>);

impl ViewFiles {
    /// Opens views to train on.
    pub(crate) fn open(views: &[ViewArgument], reader: &mut Reader) -> Result<Self> {
        Self::open_like(views, reader, |_| Ok(None))
    }

    /// Opens views with the columns that `dictionary` was trained on.
    pub(crate) fn open_for(
        dictionary: &Dictionary,
        first_indices: &FirstIndices,
        views: &[ViewArgument],
        reader: &mut Reader,
    ) -> Result<Self> {
        Self::open_like(views, reader, |name| {
            Ok(Some(first_indices.expected(name, dictionary.columns(name)?)))
        })
    }

    fn open_like(
        views: &[ViewArgument],
        reader: &mut Reader,
        like: impl Fn(&str) -> Result<Option<Columns>>,
    ) -> Result<Self> {
        let open = |ViewArgument { name, path }: &ViewArgument| {
            Ok((name.clone(), reader.stream(path, like(name)?.as_ref())?))
        };
        views.iter().map(open).collect::<Result<_>>().map(Self)
    }

    pub(crate) fn views(&self) -> Vec<View<'_>> {
        let views = self.0.iter().map(|(name, Matrix { values, columns })| View {
            name,
            rows: &**values,
            columns: columns.names.as_deref(),
        });
        views.collect()
    }

    /// How the files counted their columns.
    pub(crate) fn first_indices(&self) -> FirstIndices {
        let mut indices = FirstIndices::default();
        self.0.iter().for_each(|(name, view)| indices.record(name, &view.columns));
        indices
    }
}
