//! Which rows are held out together.

use tutelage_core::{Bags, Error, Monitor, Result, RowSource, block_ranges};
use tutelage_eval::{Fold, stratified_folds};

use super::subset::Subset;
use crate::select::groups::kept_together;
use crate::select::near_duplicates;

/// The rows among which near-duplicates are sought at one time.
const BLOCK: usize = 4000;

/// How the rows are split for cross-validation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Folding {
    /// The parts that are held out in turn. With fewer rows, bags or groups, each is a fold.
    pub folds: usize,
    /// How often that is done, with other folds each time.
    pub repeats: usize,
}

impl Default for Folding {
    fn default() -> Self {
        Self { folds: 5, repeats: 1 }
    }
}

impl Folding {
    pub(crate) fn check(self) -> Result<()> {
        match self {
            Self { folds: ..2, .. } => Err(Error::setting("folds", "2 or more", self.folds)),
            Self { repeats: 0, .. } => Err(Error::setting("repeats", "1 or more", self.repeats)),
            _ => Ok(()),
        }
    }

    /// Has `hold_out` train and test on every fold, and gives its outcomes, a list for each repeat.
    pub(crate) fn run<T>(
        self,
        strata: &[usize],
        groups: Option<&Bags>,
        seed: u64,
        monitor: &Monitor,
        hold_out: impl Fn(&Fold, &Monitor) -> Result<T>,
    ) -> Result<Vec<Vec<T>>> {
        let repeat = |repeat: usize| {
            let folds =
                stratified_folds(strata, groups, self.folds, seed.wrapping_add(repeat as u64))?;
            let total = folds.len().saturating_mul(self.repeats);
            let run = |(number, fold)| {
                monitor.report("folds", repeat * folds.len() + number, total)?;
                hold_out(fold, &monitor.silent()).map_err(|error| match error {
                    Error::Data(cause) => {
                        Error::Data(format!("with fold {} held out, {cause}", number + 1))
                    }
                    error => error,
                })
            };
            folds.iter().enumerate().map(run).collect()
        };
        (0..self.repeats).map(repeat).collect()
    }
}

/// Refuses groups that leave nothing to hold out.
pub(crate) fn ensure_several(groups: Option<&Bags>) -> Result<()> {
    match groups.map(Bags::ids) {
        Some([only]) => Err(Error::Data(format!(
            "every row is in the group {only:?}, or in a bag that joins it, so none can be held out"
        ))),
        _ => Ok(()),
    }
}

/// The user's `groups`, joined wherever a row is a near-duplicate of another.
///
/// Near-duplicates lie close together along any direction. The rows are therefore sorted along one
/// and searched a block at a time, so that the time grows only as the rows do.
pub(crate) fn with_near_duplicates(
    groups: Option<&Bags>,
    source: &dyn RowSource,
    strata: &[usize],
    monitor: &Monitor,
) -> Result<Bags> {
    let mut places = vec![0.0; source.rows()];
    for range in block_ranges(source.rows(), BLOCK) {
        let block = source.block(range.clone())?;
        for (row, place) in places[range].iter_mut().enumerate() {
            block.row(row).for_each(|column, value| *place += value * (column as f64).cos());
        }
    }
    // A row that is missing from this view copies no other.
    let mut order: Vec<_> = (0..places.len()).filter(|&row| places[row].is_finite()).collect();
    order.sort_by(|&a, &b| strata[a].cmp(&strata[b]).then(places[a].total_cmp(&places[b])));

    let mut originals = Vec::from_iter(0..places.len());
    let size = order.len().div_ceil(order.len().div_ceil(BLOCK).max(1)).max(1);
    for rows in order.chunks_mut(size) {
        monitor.check()?;
        rows.sort_unstable();
        let subset = Subset { source, rows };
        let strata: Vec<_> = rows.iter().map(|&row| strata[row]).collect();
        for copies in near_duplicates::groups(&subset.block(0..rows.len())?, &strata)?.members() {
            copies.iter().for_each(|&copy| originals[rows[copy]] = rows[copies[0]]);
        }
    }
    let copies = Bags::new(originals.iter().map(usize::to_string));
    Ok(kept_together(groups, copies))
}
