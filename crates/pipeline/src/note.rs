//! What a user should know about a training job, and its wording.

use std::fmt;

use serde::{Serialize, Serializer};
use tutelage_core::Spelling;

/// The most labels that one note names.
const NAMED: usize = 5;

/// Something that a user should know about a training job. It prints and serialises as a sentence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Note {
    /// No row has a privileged view, or shares a word with another.
    EmptyView,
    /// The privileged view did not help on held-out rows.
    UnhelpfulView,
    /// The method that was named has no use for the privileged view.
    UnusedView,
    /// The privileged view repeats the labels, so the audit left it out.
    EchoingView,
    /// The method that was named has no use for outside evidence.
    UnusedEvidence,
    /// The outside evidence of this name told the audit nothing.
    UnheardEvidence(String),
    /// The audit cannot tell which rows with these labels are wrong.
    InconclusiveAudit(Vec<String>),
    /// The target rows show no shift.
    NoShift {
        /// Whether the training rows were reweighted all the same.
        reweighted: bool,
    },
    /// The domains were aligned, so the model expects rows from the target's.
    Aligned,
    /// The features have changed, but neither aligning nor guessing labels could be used.
    UnhelpfulTarget,
    /// The target rows are like the training rows in other proportions.
    SelectedTarget {
        /// Whether the training rows were reweighted.
        reweighted: bool,
    },
    /// The method cannot use target rows with a precomputed kernel.
    UnusedTarget,
    /// So many target rows were left out as outliers.
    TargetOutliers(usize),
    /// There was nothing to choose with the validation rows.
    UnusedValidation,
    /// These settings were given, and had no effect.
    UnusedSettings(Vec<&'static str>),
    /// These columns, from 0, have values so far from their others that those were clipped.
    Clipped(Vec<usize>),
    /// These classes have only one or two rows.
    RareClasses(Vec<String>),
    /// Of two labels, one had to be taken as the one that was searched for.
    AssumedPositive {
        /// That label.
        positive: String,
        /// The other.
        rest: String,
    },
    /// Of two labels, the one without a column of scores did better as the positive one.
    FoundPositive(String),
    /// These classes' training scores all have one sign.
    OneSided(Vec<String>),
    /// The kernel was approximated at this rank, unasked.
    Approximated(usize),
}

impl Note {
    /// The sentence, with settings spelled as a front's users write them.
    pub fn worded(&self, spelling: Spelling) -> String {
        let method = |name| spelling.with_value("method", name);
        match self {
            Self::EmptyView => {
                "No row has a privileged view, or shares a word with another, so none was used."
                    .into()
            }
            Self::UnhelpfulView => {
                "The privileged view did not help on held-out rows, so it was not used.".into()
            }
            Self::UnusedView => {
                format!("This method does not use the privileged view; {} does.", method("teacher"))
            }
            Self::EchoingView => "The privileged view repeats the labels, as captions do that \
                hold the query, so the audit left it out."
                .into(),
            Self::UnusedEvidence => format!(
                "This method does not learn from scores of the rows against the classes; {} does.",
                method("teacher")
            ),
            Self::UnheardEvidence(name) => format!(
                "The scores against the classes from {name:?} told the audit nothing. Names help \
                 only if they say what the classes are."
            ),
            Self::InconclusiveAudit(labels) => format!(
                "The evidence cannot tell which rows of {} are wrong. Their suspects may be right \
                 but unusual, and mistakes that look alike may have been missed.",
                listed(labels)
            ),
            Self::NoShift { reweighted } => format!(
                "The target rows show no shift beyond chance and the classes' shares, so {}.",
                if *reweighted { "reweighting can gain little" } else { "they were not used" }
            ),
            Self::Aligned => "The domains were aligned, so the model expects rows from the \
                target's domain. For rows like the training rows, train without a target."
                .into(),
            Self::UnhelpfulTarget => "The target rows differ, but neither aligning them nor \
                guessing their labels showed any gain, so they were not used."
                .into(),
            Self::SelectedTarget { reweighted } => format!(
                "The target rows are like the training rows in other proportions, so {}.",
                if *reweighted {
                    "the training rows were only reweighted"
                } else {
                    "they were not used"
                }
            ),
            Self::UnusedTarget => format!(
                "Ridge regression cannot use target rows with a precomputed kernel; {} does.",
                method("svm")
            ),
            Self::TargetOutliers(count) => format!(
                "{count} target {} left out: all zeros, or far from the others.",
                if *count == 1 { "row was" } else { "rows were" }
            ),
            Self::UnusedValidation => {
                "The preset leaves nothing to choose, so the validation rows were not used.".into()
            }
            Self::UnusedSettings(names) => {
                let names: Vec<_> = names.iter().map(|name| spelling.name(name)).collect();
                format!("This method, kernel and data have no use for {}.", names.join(", "))
            }
            Self::Clipped(columns) => format!(
                "Values far beyond all others, such as sentinels, were clipped in {} {}.",
                if columns.len() == 1 { "column" } else { "columns" },
                listed(&Vec::from_iter(columns.iter().map(|column| column + 1)))
            ),
            Self::RareClasses(labels) => format!(
                "There are only one or two rows of {}: too few to learn much from.",
                listed(labels)
            ),
            Self::AssumedPositive { positive, rest } => format!(
                "{positive:?} was taken as the label that was searched for, and {rest:?} as the \
                 trusted background. If it is the other way round, add {}.",
                spelling.with_value("positive", format!("{rest:?}"))
            ),
            Self::FoundPositive(label) => format!(
                "On held-out rows, {label:?} did better as the label that was searched for. The \
                 scores are still those of the other."
            ),
            Self::OneSided(labels) => format!(
                "In a sample of the training rows, the scores for {} all have one sign: one side \
                 outweighs what the features tell. The scores may still rank well. To move the \
                 threshold, try balanced weights or a larger {}.",
                listed(labels),
                spelling.name("c")
            ),
            Self::Approximated(rank) => format!(
                "The rows are too many for an exact kernel, so it was approximated \
                 at rank {rank}. {} sets another; {} is exact.",
                spelling.name("rank"),
                method("svm")
            ),
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.worded(Spelling::Field))
    }
}

impl Serialize for Note {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The first few labels, quoted, or the first few numbers.
fn listed(labels: &[impl fmt::Debug]) -> String {
    let named: Vec<_> = labels.iter().take(NAMED).map(|label| format!("{label:?}")).collect();
    match labels.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
