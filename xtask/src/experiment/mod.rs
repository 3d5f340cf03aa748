//! `cargo xtask experiment`: runs the definitions in [`crate::experiments`], and reports on them.

mod findings;
mod journal;
mod run;
mod table;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use serde_json::json;
use xshell::{Shell, cmd};

pub(crate) use self::findings::Findings;
use self::findings::Report;
use self::journal::Journal;
pub(crate) use self::run::Run;
pub(crate) use self::table::Table;
use crate::experiments::EXPERIMENTS;
use crate::manifest::{DataFolder, manifest, sha256};
use crate::root;

/// The definition of an experiment.
pub(crate) struct Experiment {
    pub name: &'static str,
    pub about: &'static str,
    /// The data sets of the manifest that it reads.
    pub data: &'static [&'static str],
    /// How many seeds it takes unless told otherwise.
    pub seeds: u64,
    pub measure: fn(&Run) -> Result<Findings>,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Experiments {
    /// An experiment, `all` of them, or `list` to describe them
    #[arg(value_parser = names())]
    name: String,
    #[command(flatten)]
    data: DataFolder,
    /// Use the seeds 0 to N − 1 [default: as `list` shows]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    seeds: Option<u64>,
    /// Run only this problem, data set or source domain
    #[arg(long, value_name = "CASE")]
    only: Option<String>,
    /// Print one JSON object in place of the tables
    #[arg(long)]
    json: bool,
    /// Also refresh the tables and plots of docs/results.md
    #[arg(long, conflicts_with = "only")]
    docs: bool,
}

fn names() -> PossibleValuesParser {
    PossibleValuesParser::new(EXPERIMENTS.iter().map(|each| each.name).chain(["all", "list"]))
}

impl Experiments {
    pub(crate) fn run(self, sh: &Shell) -> Result<()> {
        if self.name == "list" {
            self.list();
            return Ok(());
        }
        let chosen = EXPERIMENTS.iter().filter(|each| [each.name, "all"].contains(&&*self.name));
        // Missing data are found before any time is spent.
        let runs: Vec<_> =
            chosen.map(|each| Ok((each, self.start(sh, each)?))).collect::<Result<_>>()?;
        let commit = cmd!(sh, "git describe --always --dirty").read().ok();

        let mut reports = Vec::new();
        for (experiment, run) in &runs {
            let report = Report::measure(experiment, run, commit.as_deref())?;
            report.save(&folder(experiment))?;
            if self.docs {
                report.publish(&root().join("docs"))?;
            }
            if !self.json {
                println!("{}", report.markdown(""));
            }
            eprintln!("The tables, plots and settings are in {}", folder(experiment).display());
            reports.push(report);
        }
        match &reports[..] {
            _ if !self.json => {}
            [report] => println!("{:#}", json!(report)),
            _ => println!("{:#}", json!({ "experiments": reports })),
        }
        runs.into_iter().try_for_each(|(_, run)| run.journal.close())
    }

    fn list(&self) {
        if self.json {
            let entries = EXPERIMENTS.iter().map(|Experiment { name, about, data, seeds, .. }| {
                json!({ "name": name, "about": about, "data": data, "seeds": seeds })
            });
            return println!("{:#}", json!({ "experiments": entries.collect::<Vec<_>>() }));
        }
        for Experiment { name, about, data, seeds, .. } in EXPERIMENTS {
            println!("{name:16}{about}\n{:16}data: {}; seeds: {seeds}", "", data.join(", "));
        }
    }

    fn start(&self, sh: &Shell, experiment: &Experiment) -> Result<Run> {
        let mut inputs = self.checksums(experiment)?;
        inputs.push(sha256(&std::env::current_exe()?)?);
        Ok(Run {
            data: self.data.path.clone(),
            seeds: self.seeds.unwrap_or(experiment.seeds),
            only: self.only.clone(),
            journal: Journal::open(sh.create_dir(folder(experiment))?.join("journal.json"), inputs),
        })
    }

    fn checksums(&self, experiment: &Experiment) -> Result<Vec<String>> {
        let (sets, mut sums) = (manifest()?, Vec::new());
        for &name in experiment.data {
            let set = sets.get(name).with_context(|| format!("data.toml lacks {name}"))?;
            for (file, published) in &set.files {
                let path = self.data.path.join(name).join(file);
                let advice = match set.address {
                    Some(_) => format!("run `cargo xtask fetch {name}`, or give --data"),
                    None => "make it as docs/results.md describes, or give --data".into(),
                };
                ensure!(path.is_file(), "{} is missing: {advice}", path.display());
                sums.push(sha256(&path).with_context(|| path.display().to_string())?);
                if sums.last() != Some(published) {
                    eprintln!("warning: {} is not the file that data.toml lists", path.display());
                }
            }
        }
        Ok(sums)
    }
}

fn folder(experiment: &Experiment) -> PathBuf {
    root().join("target/experiments").join(experiment.name)
}
