//! `tutelage compare`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use tutelage_io::write_atomically;
use tutelage_pipeline::{Comparison, Entry, Verdict, compare};
use tutelage_report::comparison_page;

use super::settings::Settings;
use super::training_data::DataArguments;
use crate::console::Console;
use crate::layout::{percent, printable, write_table};
use crate::outputs::check_outputs;
use crate::provenance::provenance;

#[derive(Debug, clap::Args)]
pub(crate) struct Compare {
    /// Also write a self-contained HTML page, with curves
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    data: DataArguments,
    #[command(flatten)]
    settings: Settings,
}

impl Compare {
    pub(crate) fn run(self, console: &Console, seed: u64) -> Result<()> {
        check_outputs(&self.report, self.data.files())?;
        let options = self.settings.into_options(seed);
        let data = self.data.load(&options, console)?.data;
        let comparison = console.watch(|monitor| compare(&data, &options, monitor))?;
        if let Some(path) = &self.report {
            let page = comparison_page(&comparison, &provenance(self.data.files()));
            write_atomically(path, |out| out.write_all(page.as_bytes()))?;
        }
        console.result(&comparison, |out| write_comparison(out, &comparison))
    }
}

fn write_comparison(out: &mut dyn Write, comparison: &Comparison) -> io::Result<()> {
    writeln!(out, "{}\n", comparison.answer)?;
    writeln!(out, "Held-out {}, on {}\n", comparison.measure, comparison.tested_on)?;
    let points = |share: f64| format!("{:+.1}", 100.0 * share);
    let row = |Entry { name, score, difference, verdict, .. }: &Entry| {
        let [gain, interval] = match verdict {
            Verdict::Baseline => Default::default(),
            _ => [
                points(difference.mean),
                format!("{} to {}", points(difference.low), points(difference.high)),
            ],
        };
        [name.clone(), percent(*score), gain, interval, verdict.to_string()]
    };
    let heading = ["method", "score", "gain", "95% interval", ""].map(String::from);
    write_table(out, b"lrrrl", [heading].into_iter().chain(comparison.entries.iter().map(row)))?;
    writeln!(out)?;
    comparison.notes.iter().try_for_each(|note| writeln!(out, "{}", printable(note)))
}
