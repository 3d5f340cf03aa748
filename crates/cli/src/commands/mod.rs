//! One module a command.

mod compare;
mod cross_validate;
mod dict;
mod evaluate;
mod example;
mod extract;
mod figures;
mod inspect;
mod predict;
mod review;
mod scoring;
mod settings;
mod train;
mod training_data;
mod training_media;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::Cli;
use crate::console::Console;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// Learn a classifier from rows whose labels may be wrong
    Train(Box<train::Train>),
    /// Label and score new rows, as CSV
    Predict(predict::Predict),
    /// Measure a model on rows with true labels
    Evaluate(evaluate::Evaluate),
    /// Measure training on held-out folds, with intervals; with --view, as `dict cross-validate`
    CrossValidate(Box<cross_validate::CrossValidate>),
    /// Find out whether the methods, the privileged view and the target rows help on your data
    Compare(Box<compare::Compare>),
    /// Learn tree-guided dictionaries from several views, in batch or from a stream
    #[command(subcommand)]
    Dict(dict::Dict),
    /// Write the features of videos, pictures, sounds and their captions
    Extract(extract::Extract),
    /// Show what a model or a data file holds
    Inspect(inspect::Inspect),
    /// Write synthetic data to try the other commands on
    Example(example::Example),
    /// Print a script that completes tutelage's commands in a shell
    Completions {
        /// The shell that will read the script
        shell: Shell,
    },
}

impl Command {
    pub(crate) fn run(self, console: &Console, seed: u64) -> Result<()> {
        match self {
            Self::Train(command) => command.run(console, seed),
            Self::Predict(command) => command.run(console),
            Self::Evaluate(command) => command.run(console),
            Self::CrossValidate(command) => command.run(console, seed),
            Self::Compare(command) => command.run(console, seed),
            Self::Dict(command) => command.run(console, seed),
            Self::Extract(command) => command.run(console),
            Self::Inspect(command) => command.run(console),
            Self::Example(command) => command.run(console, seed),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "tutelage", &mut script);
                let value = serde_json::json!({ "script": String::from_utf8_lossy(&script) });
                console.result(&value, |out| out.write_all(&script))
            }
        }
    }
}
