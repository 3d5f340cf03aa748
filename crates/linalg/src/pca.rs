//! Principal component analysis.

use tutelage_core::{Dense, Monitor, Result};

use crate::{Cholesky, dot, product, self_product, spaced, view, view_mut};

/// Rounds of subspace iteration. The span is wanted, not each direction, and it settles fast.
const ITERATIONS: usize = 5;

/// An orthonormal basis, in up to `count` rows, near the subspace in which centred `rows` vary most.
pub fn principal_directions(
    rows: &Dense<f64>,
    count: usize,
    monitor: &Monitor,
) -> Result<Dense<'static, f64>> {
    let mut directions = rows.select(&spaced(rows.rows(), count).collect::<Vec<_>>());
    for _ in 0..ITERATIONS {
        monitor.check()?;
        let images = product(view(&directions), view(rows).transpose());
        directions = product(view(&images), view(rows));
        // The jitter lets directions beyond the rows' rank fade, where they would break the
        // factorisation.
        let mut overlaps = self_product(view(&directions));
        let jitter = 1e-12 * dot(directions.values(), directions.values()) + f64::MIN_POSITIVE;
        (0..overlaps.rows()).for_each(|i| overlaps.row_mut(i)[i] += jitter);
        if let Some(cholesky) = Cholesky::new(overlaps) {
            cholesky.whiten_rows(view_mut(&mut directions).transpose_mut());
        }
    }
    Ok(directions)
}
