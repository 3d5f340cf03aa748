//! Why a call failed.

use crate::{Memory, Remedy, Spelling};

/// The result of a call that can refuse its input.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Two sizes that must agree do not.
    #[error("{what}: found {found}, expected {expected}")]
    Count {
        /// What was counted, such as "rows of the privileged view".
        what: String,
        /// The size that the other inputs call for.
        expected: usize,
        /// The size given.
        found: usize,
    },
    /// A matrix holds NaN or an infinity.
    #[error("{what}: row {}, column {} is {value}, not a finite number", row + 1, column + 1)]
    NotFinite {
        /// The matrix's role, such as "features".
        what: String,
        /// The row, from 0.
        row: usize,
        /// The column, from 0.
        column: usize,
        /// The value found.
        value: f64,
    },
    /// A setting is outside its range.
    #[error("{name} must be {requirement}, not {value}")]
    Setting {
        /// The setting's name.
        name: &'static str,
        /// The values allowed.
        requirement: &'static str,
        /// The value given.
        value: String,
    },
    /// The data cannot be used, for the reason given.
    #[error("{0}")]
    Data(String),
    /// The job does not fit in the memory allowed.
    #[error("{}", self.worded(Spelling::Field))]
    TooLarge {
        /// What does not fit.
        what: String,
        /// The least that would do.
        needed: Memory,
        /// The bound in force.
        allowed: Memory,
        /// The settings that help.
        remedies: &'static [Remedy],
    },
    /// The settings are in range, but do not work on these data.
    #[error("{}", self.worded(Spelling::Field))]
    Unworkable {
        /// What went wrong.
        cause: String,
        /// The settings that help.
        remedies: &'static [Remedy],
    },
    /// A solver stopped short of its tolerance.
    #[error("{0}")]
    NotConverged(String),
    /// The [`Monitor`](crate::Monitor) was cancelled.
    #[error("cancelled")]
    Cancelled,
    /// A [`RowSource`](crate::RowSource) could not deliver its rows.
    #[error(transparent)]
    Source(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// An [`Error::Setting`].
    pub fn setting(name: &'static str, requirement: &'static str, value: impl ToString) -> Self {
        Self::Setting { name, requirement, value: value.to_string() }
    }

    /// The message, with the settings in its remedies spelled as a front's users write them.
    pub fn worded(&self, spelling: Spelling) -> String {
        let (cause, remedies) = match self {
            Self::TooLarge { what, needed, allowed, remedies } => {
                (&format!("{what} needs {needed} of memory but may use {allowed}"), remedies)
            }
            Self::Unworkable { cause, remedies } => (cause, remedies),
            other => return other.to_string(),
        };
        format!("{cause}; {}", Remedy::worded(remedies, spelling))
    }

    /// Whether other data or settings, rather than another attempt, are the cure.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, Self::NotConverged(_) | Self::Cancelled)
    }
}

/// Refuses a size that differs from the expected one.
pub fn ensure_count(what: &str, found: usize, expected: usize) -> Result<()> {
    if found == expected {
        Ok(())
    } else {
        Err(Error::Count { what: what.into(), expected, found })
    }
}

/// Refuses a setting that is not a finite number above zero.
pub fn ensure_positive(name: &'static str, value: f64) -> Result<()> {
    if value > 0.0 && value.is_finite() {
        Ok(())
    } else {
        Err(Error::setting(name, "a finite number above 0", value))
    }
}

/// Refuses a setting that is negative or not finite.
pub fn ensure_non_negative(name: &'static str, value: f64) -> Result<()> {
    if value >= 0.0 && value.is_finite() {
        Ok(())
    } else {
        Err(Error::setting(name, "a finite number, 0 or more", value))
    }
}
