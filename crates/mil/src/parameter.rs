//! Settings that may be left to the data.

/// A number that is given outright, or as a multiple of a unit that the data determine.
///
/// A relative one depends on neither the units of the features and weights nor the number of rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Parameter {
    /// This value.
    Absolute(f64),
    /// This many of the unit that the setting's description names.
    Relative(f64),
}

impl Parameter {
    /// The value, where the unit is `unit`.
    pub fn value(self, unit: f64) -> f64 {
        match self {
            Self::Absolute(value) => value,
            Self::Relative(multiple) => multiple * unit,
        }
    }

    /// A relative parameter times `factor`. An absolute one stays as it was given.
    pub fn varied(self, factor: f64) -> Self {
        match self {
            Self::Absolute(_) => self,
            Self::Relative(multiple) => Self::Relative(multiple * factor),
        }
    }
}
