//! The project's own commands, run as `cargo xtask COMMAND`.
//!
//! Everything is built in the release profile, so that the commands share one set of artefacts.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "this is a program")]

mod bench;
mod demo;
mod experiment;
mod experiments;
mod fetch;
mod manifest;
mod python;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use xshell::{Shell, cmd};

/// Tests, demonstrates and measures tutelage
#[derive(Debug, Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Run every test, the manual's examples included
    Test,
    /// Run only the Python package's tests
    TestPython,
    /// Lint and type-check everything in Python, and the native module under it
    LintPython,
    /// Time tutelage beside its peers, and rewrite the table in docs/performance.md
    Bench(bench::Bench),
    /// Time one reader, for `bench`
    #[command(hide = true)]
    TimeReading { file: PathBuf },
    /// Train and evaluate both systems on synthetic data
    Demo,
    /// Download the public data that the experiments use, with curl
    Fetch(fetch::Fetch),
    /// Rerun an experiment, or resume one that was interrupted
    Experiment(experiment::Experiments),
}

impl Command {
    fn run(self) -> Result<()> {
        let sh = Shell::new()?;
        sh.change_dir(root());
        match self {
            Self::Test => test(&sh),
            Self::TestPython => python::test(&sh),
            Self::LintPython => python::lint(&sh),
            Self::Bench(command) => command.run(&sh),
            Self::TimeReading { file } => bench::time_reading(file),
            Self::Demo => demo::run(&sh),
            Self::Fetch(command) => command.run(&sh),
            Self::Experiment(command) => command.run(&sh),
        }
    }
}

fn main() -> ExitCode {
    match Command::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn test(sh: &Shell) -> Result<()> {
    cmd!(sh, "cargo test --release --workspace --no-fail-fast").run()?;
    python::test(sh)
}

/// The top of the repository.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the repository")
}

/// Builds the `tutelage` program, and returns its path.
fn build_program(sh: &Shell) -> Result<PathBuf> {
    cmd!(sh, "cargo build --release --bin tutelage").run()?;
    // Cargo puts it beside this program, wherever the target folder is.
    Ok(std::env::current_exe()?.with_file_name("tutelage"))
}
