//! Amounts of memory, as users write them.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Remedy, Result};

const UNITS: [&str; 5] = ["", "K", "M", "G", "T"];

/// A number of bytes. It parses from `512M`, `1.5 GiB` and the like, in powers of 1024.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Memory(pub usize);

impl Memory {
    /// A number of mebibytes.
    pub const fn mebibytes(count: usize) -> Self {
        Self(count.saturating_mul(1 << 20))
    }

    /// Refuses a job that needs more than this amount, naming it and the settings that help.
    pub fn ensure_fits(self, what: &str, bytes: usize, remedies: &'static [Remedy]) -> Result<()> {
        if bytes <= self.0 {
            return Ok(());
        }
        Err(Error::TooLarge { what: what.into(), needed: Self(bytes), allowed: self, remedies })
    }
}

/// One gibibyte: the library crates do not ask the system what is free.
impl Default for Memory {
    fn default() -> Self {
        Self::mebibytes(1024)
    }
}

impl FromStr for Memory {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let upper = text.trim().to_ascii_uppercase();
        let number = upper.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let unit = upper[number.len()..].trim_end_matches("IB").trim_end_matches('B');
        let power = UNITS.iter().position(|&known| known == unit);
        match (number.trim().parse::<f64>(), power) {
            (Ok(count), Some(power)) if count > 0.0 && count.is_finite() => {
                Ok(Self((count * 1024_f64.powi(power as i32)) as usize))
            }
            _ => Err(Error::setting("memory", "a size such as 512M or 2G", text)),
        }
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0.max(1).ilog2() as usize / 10).min(UNITS.len() - 1) {
            0 => write!(f, "{} bytes", self.0),
            power => {
                write!(f, "{:.1} {}iB", self.0 as f64 / 1024_f64.powi(power as i32), UNITS[power])
            }
        }
    }
}
