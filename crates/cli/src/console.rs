//! What the program prints: results on standard output, progress and warnings on standard error.

use std::cell::RefCell;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use tutelage_core::{Monitor, Progress};
use tutelage_pipeline::media::Skipped;

use crate::layout::printable;

/// The terminal, or whatever stands in for it.
pub(crate) struct Console {
    quiet: bool,
    json: bool,
    /// The media files that gave no row, once any media have been read.
    skipped: RefCell<Option<Vec<Skipped>>>,
}

/// A command's JSON, with the files that it skipped.
#[derive(Serialize)]
struct WithSkipped<'a, T> {
    #[serde(flatten)]
    value: T,
    skipped: &'a [Skipped],
}

impl Console {
    pub(crate) fn new(quiet: bool, json: bool) -> Self {
        Self { quiet, json, skipped: RefCell::default() }
    }

    /// Runs `job` under a progress bar, if somebody is watching.
    pub(crate) fn watch<T>(&self, job: impl FnOnce(&Monitor) -> T) -> T {
        if self.quiet || !io::stderr().is_terminal() {
            return job(&Monitor::default());
        }
        let style = ProgressStyle::with_template("{elapsed:>4} [{bar:30}] {pos}/{len} {msg}");
        let bar = ProgressBar::new(1)
            .with_style(
                style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> "),
            )
            .with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(250));
        let shown = bar.clone();
        let outcome = job(&Monitor::new(move |Progress { stage, done, total }| {
            shown.update(|state| {
                state.set_len(total as u64);
                state.set_pos(done as u64);
            });
            shown.set_message(stage.to_owned());
        }));
        bar.finish_and_clear();
        outcome
    }

    /// Tells the user things that they should know, whatever else is printed.
    pub(crate) fn warn(&self, warnings: &[String]) {
        for warning in warnings {
            // A warning that cannot be shown is no reason to lose the work.
            let _ = writeln!(io::stderr(), "note: {}", printable(warning));
        }
    }

    /// Names files that are left out, at once and again in the command's JSON.
    pub(crate) fn skip(&self, files: &[Skipped]) {
        let line = |Skipped { path, reason, .. }: &Skipped| format!("skipped {path}: {reason}");
        self.warn(&files.iter().map(line).collect::<Vec<_>>());
        self.skipped.borrow_mut().get_or_insert_default().extend_from_slice(files);
    }

    /// Prints what was asked for: `value` as JSON, or else what `text` writes.
    pub(crate) fn result(
        &self,
        value: &impl Serialize,
        text: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let print = || {
            let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
            if self.json {
                match self.skipped.borrow().as_deref() {
                    Some(skipped) => {
                        serde_json::to_writer(&mut out, &WithSkipped { value, skipped })?
                    }
                    None => serde_json::to_writer(&mut out, value)?,
                }
                writeln!(out)?;
            } else {
                text(&mut out)?;
            }
            out.flush()
        };
        print().context("cannot write to standard output")
    }

    /// Prints an account of work whose product is a file: as [`Self::result`], unless quiet.
    pub(crate) fn account(
        &self,
        value: &impl Serialize,
        text: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        self.result(value, |out| if self.quiet { Ok(()) } else { text(out) })
    }
}
