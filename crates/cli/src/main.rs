//! The `tutelage` program: arguments in, reports out. All the work is `tutelage-pipeline`'s.

mod arguments;
mod commands;
mod console;
mod failure;
mod inputs;
mod layout;
mod media;
mod outputs;
mod provenance;
#[cfg(unix)]
mod signals;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::thread;

use anyhow::Result;
use clap::{Arg, Parser};

use crate::commands::Command;
use crate::console::Console;

/// More threads than this gain nothing, and thousands bring the machine to a halt.
const THREADS_A_CORE: usize = 4;

const ARRAYS: &str = "\
An ARRAY is FILE or FILE:PART, in .npy, .npz, .mat, Parquet, Excel, JSON Lines, ARFF, LIBSVM, CSV \
or similar text. PART names a variable (clips.mat:X, clips.mat:X/2) or columns (clips.csv:query, \
clips.csv:3.., clips.xlsx:Sheet1/query). Add :transpose if the samples are in columns.";

/// Learns classifiers from noisily labelled web video
#[derive(Debug, Parser)]
#[command(name = "tutelage", version, max_term_width = 100, mut_subcommands = explain_arrays)]
#[command(after_help = "To try it out: tutelage example demo")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Common options", next_display_order = 1000)]
struct Common {
    /// Threads to use; results do not depend on it [default: one a core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Decides every random choice
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print only results, warnings and errors
    #[arg(long, short, global = true)]
    quiet: bool,
    /// Print one JSON object
    #[arg(long, global = true)]
    json: bool,
}

/// Ends the help of each command that takes an array with how to name one.
fn explain_arrays(command: clap::Command) -> clap::Command {
    let is_array = |name: &clap::builder::Str| name.ends_with("ARRAY");
    let takes_arrays =
        command.get_arguments().filter_map(Arg::get_value_names).flatten().any(is_array);
    if takes_arrays { command.after_help(ARRAYS) } else { command.mut_subcommands(explain_arrays) }
}

fn main() -> ExitCode {
    run(Cli::parse_from(arguments()))
        .map_or_else(|error| failure::report(&error), |()| ExitCode::SUCCESS)
}

/// The command line. As `predict` and `evaluate` do, `cross-validate` takes a dictionary's views, but
/// its settings then differ, so it stands for `dict cross-validate`.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    let is_view = |word: &OsString| word.to_string_lossy().split('=').next() == Some("--view");
    let is_command = |word: &OsString| word == "cross-validate" || word == "dict";
    if let Some(at) = arguments.iter().position(is_command)
        && arguments[at] != "dict"
        && arguments.iter().any(is_view)
    {
        arguments.insert(at, "dict".into());
    }
    arguments
}

fn run(Cli { command, common }: Cli) -> Result<()> {
    #[cfg(unix)]
    signals::watch()?;
    if let Some(threads) = common.threads {
        let most = THREADS_A_CORE * thread::available_parallelism().map_or(1, NonZeroUsize::get);
        rayon::ThreadPoolBuilder::new().num_threads(threads.get().min(most)).build_global()?;
    }
    command.run(&Console::new(common.quiet, common.json), common.seed)
}
