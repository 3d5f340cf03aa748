//! Times tutelage beside its peers, and rewrites the table in `docs/performance.md`.
//!
//! Each case is a script in `benches/peers`, which appends its rows to a file.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use serde::Deserialize;
use sysinfo::{CpuRefreshKind, System};
use tutelage_io::{ArrayPath, Reader};
use xshell::Shell;

use crate::python::Environment;
use crate::{build_program, root};

const CASES: [&str; 9] =
    ["default", "privileged", "rbf", "linear", "rank", "dictionary", "readers", "media", "python"];
const PAGE: &str = "docs/performance.md";
const START: &str = "<!-- cargo xtask bench writes from here -->\n";
const END: &str = "<!-- to here -->";
const HEADING: &str = "\
| Case | Work | Peer | Its time | Our time | Speed-up | Its result, and ours |
|---|---|---|--:|--:|--:|---|";

#[derive(Debug, clap::Args)]
pub(crate) struct Bench {
    /// The cases to rerun [default: all]
    #[arg(value_name = "CASE", value_parser = PossibleValuesParser::new(CASES))]
    cases: Vec<String>,
    /// Try the scripts on this share of the rows, and leave the page as it is
    #[arg(long, value_name = "SHARE")]
    trial: Option<f64>,
}

/// One race, as `harness.record` writes it.
#[derive(Debug, Deserialize)]
struct Row {
    work: String,
    peer: String,
    peer_seconds: f64,
    seconds: f64,
    results: String,
    is_matched: bool,
}

impl Bench {
    pub(crate) fn run(self, sh: &Shell) -> Result<()> {
        let is_wanted = |case: &&str| self.cases.is_empty() || self.cases.iter().any(|c| c == case);
        let cases: Vec<_> = CASES.into_iter().filter(is_wanted).collect();
        build_program(sh)?;
        let environment = Environment::new(sh)?;
        environment.install(&root().join("benches/peers/requirements.txt"))?;
        if cases.contains(&"media") {
            environment.install(&root().join("benches/peers/requirements-media.txt"))?;
        }
        if cases.contains(&"python") {
            environment.install_package()?;
        }

        let (machine, mut is_matched) = (machine()?, true);
        for case in cases {
            let rows = race(sh, &environment, case, self.trial.unwrap_or(1.0))?;
            let lines: Vec<_> = rows.iter().map(|row| row.line(case)).collect();
            println!("{}", lines.join("\n"));
            if self.trial.is_none() {
                sh.write_file(PAGE, rewritten(&sh.read_file(PAGE)?, &machine, case, &lines)?)?;
            }
            is_matched &= rows.iter().all(|row| row.is_matched);
        }
        ensure!(is_matched, "some results fall short of the peer's, so they have no speed-up");
        Ok(())
    }
}

fn race(sh: &Shell, environment: &Environment, case: &str, share: f64) -> Result<Vec<Row>> {
    let folder = sh.create_temp_dir()?;
    let _inside = sh.push_dir(folder.path());
    let script = root().join(format!("benches/peers/{case}.py"));
    environment.command("python").arg(script).arg(share.to_string()).run()?;
    sh.read_file("rows.jsonl")?.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
}

impl Row {
    fn line(&self, case: &str) -> String {
        let Self { work, peer, results, .. } = self;
        let (theirs, ours) = (duration(self.peer_seconds), duration(self.seconds));
        let speed_up = match self.is_matched {
            true => format!("{}×", three_digits(self.peer_seconds / self.seconds)),
            false => "not matched".into(),
        };
        format!("| {case} | {work} | {peer} | {theirs} | {ours} | {speed_up} | {results} |")
    }
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{} µs", three_digits(seconds * 1e6)),
        ..1.0 => format!("{} ms", three_digits(seconds * 1e3)),
        _ => format!("{} s", three_digits(seconds)),
    }
}

fn three_digits(value: f64) -> String {
    format!("{value:.*}", usize::from(value < 100.0) + usize::from(value < 10.0))
}

fn machine() -> Result<String> {
    let mut system = System::new()?;
    system.refresh_cpu_list(CpuRefreshKind::nothing());
    let processor = system.cpus().first().context("the processor is unknown")?.brand().trim();
    let (threads, os) = (std::thread::available_parallelism()?, std::env::consts::OS);
    Ok(format!("Measured on {threads} threads of {processor}, under {os}."))
}

/// `page` with `lines` as the rows of `case`. Other cases' rows stay if they are this machine's.
fn rewritten(page: &str, machine: &str, case: &str, lines: &[String]) -> Result<String> {
    let markers = || format!("{PAGE} lacks the markers around its table");
    let (before, rest) = page.split_once(START).with_context(markers)?;
    let (old, after) = rest.split_once(END).with_context(markers)?;
    let old = if old.contains(machine) { old } else { "" };
    let rows_of = |name: &str| match name == case {
        true => lines.iter().map(String::as_str).collect::<Vec<_>>(),
        false => old.lines().filter(|line| line.starts_with(&format!("| {name} |"))).collect(),
    };
    let rows = CASES.map(rows_of).concat().join("\n");
    Ok(format!("{before}{START}\n{machine}\n\n{HEADING}\n{rows}\n\n{END}{after}"))
}

/// Reads a matrix as the program does, and prints the seconds, the rows and the columns.
pub(crate) fn time_reading(file: PathBuf) -> Result<()> {
    let start = Instant::now();
    let matrix = black_box(Reader::default().features(&ArrayPath::new(file), None)?).values;
    println!("{} {} {}", start.elapsed().as_secs_f64(), matrix.rows(), matrix.columns());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rerun_replaces_its_own_rows_and_those_of_other_machines() {
        let rerun = |page: &str, machine, case, figure| {
            rewritten(page, machine, case, &[format!("| {case} | {figure} |")]).unwrap()
        };
        let page = rerun(&format!("Above\n{START}{END}\nBelow"), "Laptop.", "rank", 1);
        let page = rerun(&rerun(&page, "Laptop.", "rbf", 2), "Laptop.", "rbf", 3);
        assert!(page.contains("|\n| rbf | 3 |\n| rank | 1 |\n\n") && !page.contains("| 2 |"));
        assert!(page.starts_with("Above\n") && page.ends_with("\nBelow"));
        assert!(!rerun(&page, "Server.", "rbf", 4).contains("| rank |"));
    }
}
