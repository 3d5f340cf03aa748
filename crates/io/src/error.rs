//! Why a file could not be read or written.

use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};

/// The result of reading or writing a file.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file could not be read or written. The message names the file, the place and the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system would not open the file.
    #[error("{file}: {cause}")]
    Unopened {
        /// The file, with its part if one was named.
        file: String,
        /// What the system said.
        cause: io::Error,
    },
    /// The file does not hold what it should.
    #[error("{file}: {cause}")]
    Input {
        /// The file, with its part if one was named.
        file: String,
        /// The place and the cause.
        cause: String,
    },
    /// The file could not be written. What it held before is unchanged.
    #[error("cannot write {}: {cause}", path.display())]
    Output {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

impl Error {
    pub(crate) fn input(file: impl Display, cause: impl Display) -> Self {
        Self::Input { file: file.to_string(), cause: cause.to_string() }
    }

    pub(crate) fn output(path: &Path, cause: io::Error) -> Self {
        Self::Output { path: path.into(), cause }
    }

    /// Whether another file or path, rather than another attempt, is the cure.
    pub fn is_bad_input(&self) -> bool {
        use io::ErrorKind::{IsADirectory, NotADirectory, NotFound, PermissionDenied};
        match self {
            Self::Unopened { .. } | Self::Input { .. } => true,
            Self::Output { cause, .. } => {
                matches!(cause.kind(), NotFound | PermissionDenied | IsADirectory | NotADirectory)
            }
        }
    }
}

impl From<Error> for tutelage_core::Error {
    fn from(error: Error) -> Self {
        Self::Source(error.into())
    }
}

/// What is wrong with some bytes, before it is known whose they are.
#[derive(Debug)]
pub(crate) enum Fault {
    Unopened(io::Error),
    Content(String),
}

pub(crate) type Parsed<T> = Result<T, Fault>;

impl<E: std::error::Error> From<E> for Fault {
    fn from(error: E) -> Self {
        Self::Content(error.to_string())
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unopened(cause) => cause.fmt(f),
            Self::Content(cause) => cause.fmt(f),
        }
    }
}

/// Runs `read`, and names `file` in its error.
pub(crate) fn in_file<T>(file: impl Display, read: impl FnOnce() -> Parsed<T>) -> Result<T> {
    read().map_err(|fault| match fault {
        Fault::Unopened(cause) => Error::Unopened { file: file.to_string(), cause },
        Fault::Content(cause) => Error::input(file, cause),
    })
}

/// A [`Fault`] with a formatted message.
macro_rules! fault {
    ($($message:tt)*) => { $crate::error::Fault::Content(format!($($message)*)) };
}

/// Returns a [`Fault`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::error::fault!($($message)*)) };
}

pub(crate) use {fault, refuse};

/// A user's text for a message: quoted, escaped and cut short.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The first few of `items`, for a message.
pub(crate) fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 20;
    let hidden = items.len().saturating_sub(SHOWN);
    let shown = items.take(SHOWN).collect::<Vec<_>>().join(", ");
    if hidden == 0 { shown } else { format!("{shown} and {hidden} more") }
}
