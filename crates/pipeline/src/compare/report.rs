//! What a comparison tells the user.

use std::fmt;

use serde::Serialize;
use tutelage_eval::Interval;

use crate::{ClassReport, Method};

/// Several ways to train, judged on the same held-out rows.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// The name of the score.
    pub measure: String,
    /// The rows that were held out.
    pub tested_on: String,
    /// The plain SVM, and then the others.
    pub entries: Vec<Entry>,
    /// The findings in sentences, and what limits them.
    pub notes: Vec<String>,
}

/// One way to train.
#[derive(Clone, Debug, Serialize)]
pub struct Entry {
    /// The method.
    pub method: Method,
    /// The method, and what it was given.
    pub name: String,
    /// Its held-out score, from 0 to 1.
    pub score: f64,
    /// Its score less the plain SVM's on the same rows, with a 95% interval.
    pub difference: Interval,
    /// What the interval says.
    pub verdict: Verdict,
    /// `(recall, precision)`, the precision averaged over classes and folds.
    pub precision_recall: Vec<(f64, f64)>,
    /// The first class's solve on the first fold.
    pub convergence: ClassReport,
}

/// How an entry stands to the plain SVM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// It is the plain SVM.
    Baseline,
    /// The whole interval is above 0.
    Better,
    /// The interval holds 0.
    WithinNoise,
    /// The whole interval is below 0.
    Worse,
}

impl Verdict {
    pub(super) fn of(difference: Interval) -> Self {
        match difference {
            Interval { low, .. } if low > 0.0 => Self::Better,
            Interval { high, .. } if high < 0.0 => Self::Worse,
            _ => Self::WithinNoise,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Baseline => "baseline",
            Self::Better => "better",
            Self::WithinNoise => "within noise",
            Self::Worse => "worse",
        })
    }
}
