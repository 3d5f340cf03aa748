//! Groups of target rows. A model holds the groups' means, so that no row can be read back from it.

use tutelage_core::{Dense, Features, Result};
use tutelage_linalg::Kernel;

/// The rows in a group. Neighbours in fours score as the rows themselves do.
const GROUP_ROWS: usize = 4;
/// Rows within this share of the mean squared distance are copies, whose mean would give them away.
const NEAREST: f64 = 1e-3;

/// The distances between some rows.
pub(super) struct Neighbours {
    products: Dense<'static, f64>,
    /// The rows that are no near copy of an earlier one.
    pub distinct: Vec<usize>,
}

impl Neighbours {
    pub(super) fn new(rows: &Features) -> Result<Self> {
        let mut neighbours =
            Self { products: Kernel::Linear.matrix(rows, rows)?, distinct: vec![] };
        let least = NEAREST / Kernel::rbf_for(rows).gamma().unwrap_or(1.0);
        for row in 0..rows.rows() {
            if neighbours
                .distinct
                .iter()
                .all(|&other| neighbours.squared_distance(row, other) > least)
            {
                neighbours.distinct.push(row);
            }
        }
        Ok(neighbours)
    }

    fn squared_distance(&self, a: usize, b: usize) -> f64 {
        self.products.row(a)[a] + self.products.row(b)[b] - 2.0 * self.products.row(a)[b]
    }

    /// Groups of near rows, as places among the distinct ones, which have the given `classes`. Rows
    /// of one class come together as long as there are enough, and a last few stay out.
    pub(super) fn groups(&self, classes: &[usize]) -> Vec<Vec<usize>> {
        let (mut free, mut groups) = (Vec::from_iter(0..classes.len()), Vec::new());
        while free.len() >= GROUP_ROWS {
            let first = free[0];
            let distance =
                |at: usize| self.squared_distance(self.distinct[first], self.distinct[at]);
            let is_other = |at: usize| classes[at] != classes[first];
            let mut ranked: Vec<_> =
                free.iter().map(|&at| (is_other(at), distance(at), at)).collect();
            ranked.select_nth_unstable_by(GROUP_ROWS - 1, |a, b| {
                a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))
            });
            let group: Vec<_> = ranked[..GROUP_ROWS].iter().map(|entry| entry.2).collect();
            free.retain(|at| !group.contains(at));
            groups.push(group);
        }
        groups
    }
}
