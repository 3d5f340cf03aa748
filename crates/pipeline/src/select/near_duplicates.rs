//! Rows that are copies of one another. Split between folds, they would reward memorising.

use tutelage_core::{Bags, Features, Result, block_ranges};
use tutelage_linalg::Kernel;

/// A copy is far nearer to its row than this neighbour is. Rows that repeat more often than this,
/// as those of a few coarse columns do, will recur in new data too, and are not copies.
const NEIGHBOUR: usize = 10;
/// The most that a copy's squared distance is, relative to that neighbour's.
const NEARNESS: f64 = 0.03;
const BAND: usize = 256;

/// Groups each row with the first row of its stratum that it copies.
pub(crate) fn groups(rows: &Features, strata: &[usize]) -> Result<Bags> {
    let (kernel, mut group) = (Kernel::rbf_for(rows), Vec::from_iter(0..rows.rows()));
    for band in block_ranges(if rows.rows() > NEIGHBOUR { rows.rows() } else { 0 }, BAND) {
        let values = kernel.matrix(&rows.slice(band.clone()), rows)?;
        for (at, row) in band.enumerate() {
            let mut ranked = values.row(at).to_vec();
            let neighbour = *ranked.select_nth_unstable_by(NEIGHBOUR, |a, b| b.total_cmp(a)).1;
            // The allowance keeps rounding from telling equal rows apart.
            let least = neighbour.powf(NEARNESS) + 1e-12;
            let is_copy =
                |&other: &usize| values.row(at)[other] > least && strata[other] == strata[row];
            group[row] = (0..row).find(is_copy).map_or(row, |original| group[original]);
        }
    }
    Ok(Bags::new(group.iter().map(usize::to_string)))
}
