//! What the teacher concludes.

use tutelage_core::Dense;

use super::Hearing;

/// The teacher's conclusions on a training set. Classes are given by their numbers among the labels.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// The verdict on each row's label or, of several, on its most suspect one.
    pub rows: Vec<RowVerdict>,
    /// The verdict on each label that was judged, the background last.
    pub classes: Vec<ClassVerdict>,
    /// What became of the privileged view, if there is one.
    pub privileged: Option<Hearing>,
    /// What became of each piece of outside evidence.
    pub evidence: Vec<Hearing>,
    /// Whether anything showed that labels are wrong. If not, the student learns the given ones.
    pub finds_mistakes: bool,
    /// The soft labels for the student, with a row for each class that is learned.
    pub(crate) targets: Dense<'static, f32>,
}

/// The verdict on one label of one row.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RowVerdict {
    /// The label, unless the row has none.
    pub label: Option<usize>,
    /// The probability that the label is wrong.
    pub suspicion: f64,
    /// The likeliest class if the label is wrong. `None` is none of the classes, in data that have
    /// no background.
    pub alternative: Option<usize>,
    /// Whether the verdict changed the student's label.
    pub is_applied: bool,
}

impl RowVerdict {
    /// The label while it is more likely right than wrong, and otherwise the alternative.
    pub fn suggested(&self) -> Option<usize> {
        if self.suspicion > 0.5 { self.alternative } else { self.label }
    }
}

/// The verdict on all rows with one label.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClassVerdict {
    /// The label.
    pub class: usize,
    /// The number of rows that have it.
    pub rows: usize,
    /// The share of those that look wrong: their mean suspicion.
    pub wrong: f64,
    /// Whether the evidence can tell. If not, the suspects may be right labels that are hard.
    pub is_conclusive: bool,
}
