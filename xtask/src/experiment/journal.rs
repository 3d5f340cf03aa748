//! The steps that a run has finished, kept on disk so that it can resume.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tutelage_io::write_atomically;

/// The record of one measurement.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Step {
    result: Value,
    settings: Value,
}

pub(super) type Steps = BTreeMap<String, Step>;

pub(super) struct Journal {
    path: PathBuf,
    /// The checksums of the program and the data. Steps made from others are not resumed.
    inputs: Vec<String>,
    /// The steps of an interrupted run.
    earlier: RefCell<Steps>,
    steps: RefCell<Steps>,
}

impl Journal {
    pub(super) fn open(path: PathBuf, inputs: Vec<String>) -> Self {
        let saved: Option<(Vec<String>, Steps, Steps)> =
            std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let saved = saved.filter(|(made_from, ..)| *made_from == inputs);
        let earlier = saved.into_iter().flat_map(|(_, earlier, steps)| [earlier, steps]).flatten();
        Self { path, inputs, earlier: RefCell::new(earlier.collect()), steps: RefCell::default() }
    }

    /// The result of the step called `name`. Unless it is known, `work` finds it.
    pub(super) fn step<T: Serialize + DeserializeOwned, S: Serialize>(
        &self,
        name: &str,
        work: impl FnOnce() -> Result<(T, S)>,
    ) -> Result<T> {
        if let Some(step) = self.earlier.borrow_mut().remove(name) {
            eprintln!("{name}: resumed");
            self.steps.borrow_mut().insert(name.into(), step);
        }
        if let Some(step) = self.steps.borrow().get(name) {
            return Ok(T::deserialize(&step.result)?);
        }
        let start = Instant::now();
        let (result, settings) = work().with_context(|| name.to_owned())?;
        eprintln!("{name}: {:.2} s", start.elapsed().as_secs_f64());

        let step = Step {
            result: serde_json::to_value(&result)?,
            settings: serde_json::to_value(settings)?,
        };
        self.steps.borrow_mut().insert(name.into(), step);
        let bytes = serde_json::to_vec(&(&self.inputs, &self.earlier, &self.steps))?;
        write_atomically(&self.path, |out| out.write_all(&bytes))?;
        Ok(result)
    }

    /// The steps that this run has used.
    pub(super) fn steps(&self) -> Steps {
        self.steps.borrow().clone()
    }

    /// Ends a complete run, so that the next one measures afresh.
    pub(super) fn close(self) -> Result<()> {
        Ok(std::fs::remove_file(self.path)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_interrupted_run_on_the_same_inputs_resumes() {
        let folder = tempfile::tempdir().unwrap();
        let open = |input: &str| Journal::open(folder.path().join("journal"), vec![input.into()]);
        let step =
            |journal: &Journal, name, value: u8| journal.step(name, || Ok((value, ()))).unwrap();

        assert_eq!(step(&open("old"), "first", 1), 1);
        assert_eq!(step(&open("old"), "second", 2), 2);
        let resumed = open("old");
        assert_eq!(step(&resumed, "first", 3), 1);
        assert_eq!(resumed.steps().keys().collect::<Vec<_>>(), ["first"]);

        let changed = open("new");
        assert_eq!(step(&changed, "first", 4), 4);
        changed.close().unwrap();
        assert_eq!(step(&open("new"), "first", 5), 5);
    }
}
