//! Scores of the training rows that come from outside the labels.

use tutelage_core::{Dense, Error, Labels, Result, ensure_count};

/// Any scores of the training rows against the classes, such as the cosine of each caption with
/// each class's name, or another model's predictions.
///
/// The [`Teacher`](crate::Teacher) hears them as far as the data bear them out. They are needed at
/// training only.
#[derive(Clone, Debug, PartialEq)]
pub struct Evidence<'a> {
    /// What reports call it.
    pub name: String,
    /// The label of each column. They need not be all the labels, nor in their order.
    pub classes: Vec<String>,
    /// A row for each training row, higher for a likelier class, in any unit. A row with NaN is
    /// missing.
    pub scores: Dense<'a, f32>,
}

impl Evidence<'_> {
    /// The same evidence, with its scores borrowed.
    pub fn view(&self) -> Evidence<'_> {
        self.with(self.scores.slice(0..self.scores.rows()))
    }

    /// The evidence on some of the rows.
    pub fn select(&self, rows: &[usize]) -> Evidence<'static> {
        self.with(self.scores.select(rows))
    }

    /// Whether any of its classes is among the `labels`.
    pub fn names_any(&self, labels: &Labels) -> bool {
        self.classes.iter().any(|class| labels.find(class).is_some())
    }

    fn with<'b>(&self, scores: Dense<'b, f32>) -> Evidence<'b> {
        Evidence { name: self.name.clone(), classes: self.classes.clone(), scores }
    }

    pub(crate) fn ensure_suits(&self, labels: &Labels) -> Result<()> {
        let Self { name, classes, scores } = self;
        let what = format!("rows of the evidence {name:?}, one for each row of the features");
        ensure_count(&what, scores.rows(), labels.rows())?;
        let what = format!("classes of the evidence {name:?}, one for each of its columns");
        ensure_count(&what, classes.len(), scores.columns())?;
        if !self.names_any(labels) {
            return Err(Error::Data(format!("no class of the evidence {name:?} is a label")));
        }
        match scores.values().iter().position(|score| score.is_infinite()) {
            None => Ok(()),
            Some(at) => Err(Error::Data(format!(
                "the evidence {name:?} is infinite in row {}, column {}",
                at / scores.columns() + 1,
                at % scores.columns() + 1
            ))),
        }
    }
}
