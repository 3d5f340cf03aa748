//! What a comparison tells the user.

use std::fmt;

use serde::Serialize;
use tutelage_eval::Interval;

use crate::options::Method;
use crate::report::ClassReport;

/// Several ways to train, judged on the same held-out rows.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// What was found, in a sentence.
    pub answer: String,
    /// The name of the score.
    pub measure: String,
    /// What the first entry is, such as "a tuned SVM".
    pub baseline: String,
    /// The rows that were held out.
    pub tested_on: String,
    /// The classes that are scored.
    pub classes: Vec<String>,
    /// The baseline, and then the others.
    pub entries: Vec<Entry>,
    /// The evidence for the answer, and what limits it.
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
    /// Its score less the baseline's on the same rows, with a 95% interval.
    pub difference: Interval,
    /// What the interval says.
    pub verdict: Verdict,
    /// The average precision of each of [`Comparison::classes`], where a fold could measure it.
    pub by_class: Vec<Option<f64>>,
    /// `(recall, precision)`, the precision averaged over classes and folds.
    pub precision_recall: Vec<(f64, f64)>,
    /// The first class's solve on the first fold.
    pub convergence: ClassReport,
}

/// How an entry stands to the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// It is the SVM without extra inputs.
    Baseline,
    /// The whole interval is above 0. With the privileged view, it also beats its own control.
    Better,
    /// It beats the baseline, but does no better with the privileged view than with it shuffled.
    NotFromView,
    /// Its view is shuffled: it is there to be measured against.
    Control,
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
            Self::NotFromView => "no better than shuffled",
            Self::Control => "control",
            Self::WithinNoise => "within noise",
            Self::Worse => "worse",
        })
    }
}
