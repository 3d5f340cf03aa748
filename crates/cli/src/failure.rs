//! From an error to a message and an exit status.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Command, CommandFactory};
use tutelage_core::Spelling;

use crate::Cli;
use crate::layout::printable;

const BAD_INPUT: u8 = 2;

/// An error for arguments that do not go together.
pub(crate) fn misuse(message: impl Into<String>) -> anyhow::Error {
    tutelage_core::Error::Data(message.into()).into()
}

/// Prints `error`, unless it only says that the reader of our output has left.
pub(crate) fn report(error: &anyhow::Error) -> ExitCode {
    let of_files = error.downcast_ref::<tutelage_io::Error>();
    let of_system = match of_files {
        Some(tutelage_io::Error::Output { cause, .. }) => Some(cause),
        _ => error.downcast_ref::<io::Error>(),
    };
    if of_system.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    let dashes = match error.downcast_ref() {
        Some(tutelage_core::Error::Setting { name, .. }) if is_option(&Cli::command(), name) => {
            "--"
        }
        _ => "",
    };
    let message = match error.downcast_ref::<tutelage_core::Error>() {
        Some(cause) => {
            format!("{error:#}").replace(&cause.to_string(), &cause.worded(Spelling::Flag))
        }
        None => format!("{error:#}"),
    };
    // If this fails too, there is nobody left to tell.
    let _ = writeln!(io::stderr(), "error: {dashes}{}", printable(&message));
    let is_bad_input = of_files.is_some_and(tutelage_io::Error::is_bad_input)
        || error.downcast_ref().is_some_and(tutelage_core::Error::is_bad_input);
    if is_bad_input { BAD_INPUT.into() } else { ExitCode::FAILURE }
}

fn is_option(command: &Command, name: &str) -> bool {
    command.get_arguments().any(|argument| argument.get_long() == Some(name))
        || command.get_subcommands().any(|command| is_option(command, name))
}
