//! A person's decisions on rows whose labels were in doubt.

use std::borrow::Cow;
use std::collections::BTreeMap;

use tutelage_core::{Error, Labels, Result};

/// A decision on one training row. The teacher never doubts a row that was corrected or confirmed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Correction {
    /// The row's position in the training data, from 0.
    pub row: usize,
    /// Its true labels, which may be those that it had. With none, the row is dropped.
    pub labels: Vec<String>,
}

/// Checked corrections, by row.
pub(crate) struct Corrections<'a>(BTreeMap<usize, &'a [String]>);

impl<'a> Corrections<'a> {
    /// Refuses a row that is not among the data's `rows`, and two decisions that disagree.
    pub(crate) fn new(corrections: &'a [Correction], rows: usize) -> Result<Self> {
        let mut by_row = BTreeMap::new();
        for Correction { row, labels } in corrections {
            let fault = match by_row.insert(*row, labels.as_slice()) {
                _ if *row >= rows => format!("is not in the data, which have {rows} rows"),
                Some(earlier) if earlier != labels => {
                    "is given twice, with different labels".into()
                }
                _ => continue,
            };
            return Err(Error::Data(format!("corrections: row {} {fault}", row.saturating_add(1))));
        }
        Ok(Self(by_row))
    }

    pub(crate) fn drops(&self, row: usize) -> bool {
        self.0.get(&row).is_some_and(|labels| labels.is_empty())
    }

    pub(crate) fn decides(&self, row: usize) -> bool {
        self.0.contains_key(&row)
    }

    /// The labels once corrected. A row that is dropped keeps its own.
    pub(crate) fn applied<'l>(&self, labels: &'l Labels) -> Result<Cow<'l, Labels>> {
        if self.0.is_empty() {
            return Ok(Cow::Borrowed(labels));
        }
        let name = |class: usize| labels.classes()[class].as_str();
        let known = |label: &'a String| labels.find(label).map_or(label.as_str(), name);
        let names = |row| match self.0.get(&row).filter(|labels| !labels.is_empty()) {
            Some(corrected) => corrected.iter().map(known).collect::<Vec<_>>(),
            None => labels.of(row).iter().map(|&class| name(class)).collect(),
        };
        Labels::several((0..labels.rows()).map(names)).map(Cow::Owned)
    }
}
