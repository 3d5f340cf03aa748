//! Why features could not be had.

use std::fmt::Display;

/// The result of a call that reads media or runs an encoder.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why features could not be had.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// One file cannot be decoded. An extraction skips such a file and goes on.
    #[error("{0}")]
    Undecodable(String),
    /// A program that decodes video and sound cannot be started.
    #[error(
        "video and sound need {program}, which cannot be started: {cause}. Install FFmpeg with \
         `apt install ffmpeg`, `brew install ffmpeg` or `winget install ffmpeg`, and put it on the PATH"
    )]
    NoFfmpeg {
        /// `ffmpeg` or `ffprobe`.
        program: String,
        /// What the system said.
        cause: std::io::Error,
    },
    /// An encoder cannot be found, fetched or used.
    #[error("the encoder {name}: {cause}")]
    Encoder {
        /// Its name or folder.
        name: String,
        /// What is wrong.
        cause: String,
    },
    /// A network could not be run.
    #[error("the network failed: {0}")]
    Network(#[from] candle_core::Error),
    /// A folder or table cannot be read, or the cache cannot be created.
    #[error(transparent)]
    Files(#[from] tutelage_io::Error),
    /// A setting is out of range, or the job was cancelled.
    #[error(transparent)]
    Core(#[from] tutelage_core::Error),
}

impl Error {
    pub(crate) fn undecodable(reason: impl Display) -> Self {
        Self::Undecodable(reason.to_string())
    }

    pub(crate) fn encoder(name: &str, cause: impl Display) -> Self {
        Self::Encoder { name: name.into(), cause: cause.to_string() }
    }

    pub(crate) fn input(path: &std::path::Path, cause: impl Display) -> Self {
        let (file, cause) = (path.display().to_string(), cause.to_string());
        Self::Files(tutelage_io::Error::Input { file, cause })
    }
}

impl From<Error> for tutelage_core::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Core(error) => error,
            other => Self::Source(other.into()),
        }
    }
}
