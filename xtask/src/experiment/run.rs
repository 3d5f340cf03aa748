//! What the definition of an experiment is given to work with.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tutelage_core::{Dense, Features, Labels};
use tutelage_io::{ArrayPath, Reader, read_array};

use super::journal::Journal;

/// One run of one experiment.
pub(crate) struct Run {
    pub(super) data: PathBuf,
    pub(super) seeds: u64,
    pub(super) only: Option<String>,
    pub(super) journal: Journal,
}

impl Run {
    pub(crate) fn seeds(&self) -> Range<u64> {
        0..self.seeds
    }

    /// Those of `all` that `--only` leaves.
    pub(crate) fn cases<'a>(&self, all: &[&'a str]) -> Result<Vec<&'a str>> {
        let is_wanted = |case: &&str| self.only.as_deref().is_none_or(|only| only == *case);
        let cases: Vec<_> = all.iter().copied().filter(is_wanted).collect();
        ensure!(!cases.is_empty(), "--only must be one of {}", all.join(", "));
        Ok(cases)
    }

    /// A variable, or some columns, of a file in the data folder.
    pub(crate) fn matrix(&self, file: &str, part: &str) -> Result<Dense<'static, f64>> {
        let array = read_array(&ArrayPath::new(self.data.join(file)).part(part))?;
        Ok(array.to_dense().into_owned())
    }

    /// A variable or a column of labels.
    pub(crate) fn labels(&self, file: &str, part: &str) -> Result<Labels> {
        Ok(Reader::default().labels(&ArrayPath::new(self.data.join(file)).part(part))?)
    }

    /// A column of text.
    pub(crate) fn texts(&self, file: &str, column: &str) -> Result<Vec<String>> {
        Ok(Reader::default().captions(&ArrayPath::new(self.data.join(file)).part(column))?)
    }

    /// The one array of a file.
    pub(crate) fn array(&self, file: &str) -> Result<Features<'static>> {
        Ok(read_array(&ArrayPath::new(self.data.join(file)))?)
    }

    /// Makes one measurement, unless a step of this name has made it already, perhaps before an
    /// interruption. `work` returns the result, and the settings to record beside it.
    pub(crate) fn step<T: Serialize + DeserializeOwned, S: Serialize>(
        &self,
        name: &str,
        work: impl FnOnce() -> Result<(T, S)>,
    ) -> Result<T> {
        self.journal.step(name, work)
    }
}
