//! Advice about settings, which each front words in its own way.

use std::fmt::Display;

/// How a front's users write a setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// As a field or a keyword argument: `bag_size`, `method=svm`.
    Field,
    /// As on a command line: `--bag-size`, `--method svm`.
    Flag,
}

impl Spelling {
    /// A setting, given by its name with hyphens.
    pub fn name(self, setting: &str) -> String {
        match self {
            Self::Field => setting.replace('-', "_"),
            Self::Flag => format!("--{setting}"),
        }
    }

    /// A setting with its value.
    pub fn with_value(self, setting: &str, value: impl Display) -> String {
        let separator = if self == Self::Flag { ' ' } else { '=' };
        format!("{}{separator}{value}", self.name(setting))
    }
}

/// A change to the named setting that would let a job succeed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// A larger value.
    Raise(&'static str),
    /// A smaller value.
    Lower(&'static str),
    /// Any value, where there was none.
    Set(&'static str),
}

impl Remedy {
    /// Some alternatives as one clause, such as "raise memory or lower rank".
    pub fn worded(alternatives: &[Self], spelling: Spelling) -> String {
        let clause = |remedy: &Self| match *remedy {
            Self::Raise(setting) => format!("raise {}", spelling.name(setting)),
            Self::Lower(setting) => format!("lower {}", spelling.name(setting)),
            Self::Set(setting) => format!("set {}", spelling.name(setting)),
        };
        alternatives.iter().map(clause).collect::<Vec<_>>().join(" or ")
    }
}
