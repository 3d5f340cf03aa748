//! What an experiment found, and the files that tell of it.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::{Map, Value};
use tutelage_io::write_atomically;
use tutelage_report::Chart;

use super::journal::Steps;
use super::{Experiment, Run, Table};

#[derive(Debug, Default, Serialize)]
pub(crate) struct Findings {
    pub tables: Vec<Table>,
    /// Each with the name of its file.
    #[serde(skip)]
    pub charts: Vec<(&'static str, Chart)>,
    /// Further fields of the JSON.
    #[serde(flatten)]
    pub details: Map<String, Value>,
}

/// Findings, with what it takes to find them again.
#[derive(Debug, Serialize)]
pub(super) struct Report<'a> {
    experiment: &'a str,
    /// Unknown outside a Git checkout.
    commit: Option<&'a str>,
    seeds: Vec<u64>,
    #[serde(flatten)]
    findings: Findings,
    steps: Steps,
}

impl<'a> Report<'a> {
    pub(super) fn measure(
        experiment: &Experiment,
        run: &Run,
        commit: Option<&'a str>,
    ) -> Result<Self> {
        let findings = (experiment.measure)(run).context(experiment.name)?;
        let (seeds, steps) = (run.seeds().collect(), run.journal.steps());
        Ok(Self { experiment: experiment.name, commit, seeds, findings, steps })
    }

    /// The tables, and links to the plots, whose addresses start with `plots`.
    pub(super) fn markdown(&self, plots: &str) -> String {
        let Self { experiment, commit, seeds, findings, .. } = self;
        let tables = findings.tables.iter().map(Table::to_string);
        let links = findings
            .charts
            .iter()
            .map(|(name, chart)| format!("![{}]({plots}{name}.svg)\n", chart.title));
        let origin = format!(
            "From `cargo xtask experiment {experiment} --seeds {}` at commit `{}`.\n",
            seeds.len(),
            commit.unwrap_or("unknown")
        );
        tables.chain(links).chain([origin]).collect::<Vec<_>>().join("\n")
    }

    pub(super) fn save(&self, folder: &Path) -> Result<()> {
        write(&folder.join("results.json"), &serde_json::to_string_pretty(self)?)?;
        write(&folder.join("results.md"), &self.markdown(""))?;
        self.save_plots(folder)
    }

    /// Replaces this experiment's part of the manual.
    pub(super) fn publish(&self, docs: &Path) -> Result<()> {
        let path = docs.join("results.md");
        let page = std::fs::read_to_string(&path).with_context(|| path.display().to_string())?;
        let (start, end) = (format!("<!-- {} -->", self.experiment), "<!-- end -->");
        let lack = || format!("{} needs the lines {start} and {end}", path.display());
        let (before, rest) = page.split_once(&start).with_context(lack)?;
        let (_, after) = rest.split_once(end).with_context(lack)?;
        write(&path, &format!("{before}{start}\n{}{end}{after}", self.markdown("plots/")))?;
        self.save_plots(&docs.join("plots"))
    }

    fn save_plots(&self, folder: &Path) -> Result<()> {
        std::fs::create_dir_all(folder)?;
        let save =
            |(name, chart): &(_, Chart)| write(&folder.join(format!("{name}.svg")), &chart.svg());
        self.findings.charts.iter().try_for_each(save)
    }
}

fn write(path: &Path, text: &str) -> Result<()> {
    Ok(write_atomically(path, |out| out.write_all(text.as_bytes()))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn publishing_replaces_one_part_of_the_page() {
        let docs = tempfile::tempdir().unwrap();
        let page = docs.path().join("results.md");
        write(&page, "<!-- a -->\nA\n<!-- end -->\n<!-- b -->\nB\n<!-- end -->\nRest").unwrap();
        let report = |experiment| {
            let (findings, steps) = Default::default();
            Report { experiment, commit: Some("f00"), seeds: vec![0], findings, steps }
        };

        report("b").publish(docs.path()).unwrap();
        assert!(report("c").publish(docs.path()).is_err());
        let new = "From `cargo xtask experiment b --seeds 1` at commit `f00`.";
        let expected =
            format!("<!-- a -->\nA\n<!-- end -->\n<!-- b -->\n{new}\n<!-- end -->\nRest");
        assert_eq!(std::fs::read_to_string(page).unwrap(), expected);
    }
}
