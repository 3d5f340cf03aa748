//! Maps that bring the training rows and the target rows into one space.
//!
//! Each domain is standardised by its own statistics. Wide rows are then projected on the
//! directions in which the two vary most: what is left out is mostly particular to one domain.

use tutelage_core::{Dense, Features, Monitor, Result};
use tutelage_linalg::{Cholesky, dot, product, self_product, view, view_mut};

use crate::scaling::{Moments, Scaling, inverse};
use crate::space::spaced;

/// The directions kept.
const DIRECTIONS: usize = 100;
/// The rows of each domain from which they are found.
const ROWS: usize = 1000;
const ITERATIONS: usize = 5;
/// Below this share of non-zero values, a column's statistics rest on too few of them.
const LEAST_DENSITY: f64 = 1.0 / 16.0;

/// A map for each domain.
pub(crate) struct Alignment {
    pub source: Scaling,
    pub target: Scaling,
}

/// Standardises one domain.
struct Standardiser {
    centres: Vec<f64>,
    factors: Vec<f64>,
}

impl Alignment {
    /// Aligns the domains, unless they are mostly zeros. The source's rows count by `weights`.
    pub(crate) fn new(
        source: &Features,
        weights: &[f64],
        target: &Features,
        monitor: &Monitor,
    ) -> Result<Option<Self>> {
        let moments = [Moments::new(source, |row| weights[row]), Moments::new(target, |_| 1.0)];
        if moments[0].density < LEAST_DENSITY {
            return Ok(None);
        }
        let [of_source, of_target] = moments.map(Standardiser::new);
        if source.columns() <= DIRECTIONS {
            return Ok(Some(Self { source: of_source.scaling(), target: of_target.scaling() }));
        }
        let together = [of_source.sample(source)?, of_target.sample(target)?].concat();
        let together = Dense::new(together.len() / source.columns(), source.columns(), together)?;
        let directions = principal_directions(&together, monitor)?;
        Ok(Some(Self { source: of_source.onto(&directions), target: of_target.onto(&directions) }))
    }
}

impl Standardiser {
    fn new(moments: Moments) -> Self {
        let factors = moments.bounded_deviations().into_iter().map(inverse).collect();
        Self { centres: moments.means, factors }
    }

    fn scaling(&self) -> Scaling {
        Scaling::Standardise { centres: self.centres.clone(), factors: self.factors.clone() }
    }

    /// The standardised values of some of the rows.
    fn sample(&self, rows: &Features) -> Result<Vec<f64>> {
        let sample = rows.select(&spaced(rows.rows(), ROWS).collect::<Vec<_>>());
        Ok(self.scaling().apply(&sample)?.to_dense().into_values())
    }

    /// Standardising and projecting, as one map.
    fn onto(&self, directions: &Dense<f64>) -> Scaling {
        let entry = |i, j: usize| directions.row(i)[j] * self.factors[j];
        let directions = Dense::from_fn(directions.rows(), directions.columns(), entry);
        let offsets =
            (0..directions.rows()).map(|i| -dot(directions.row(i), &self.centres)).collect();
        Scaling::Project { directions, offsets }
    }
}

/// An orthonormal basis, in rows, near the leading principal subspace, by subspace iteration.
fn principal_directions(rows: &Dense<f64>, monitor: &Monitor) -> Result<Dense<'static, f64>> {
    let mut directions = rows.select(&spaced(rows.rows(), DIRECTIONS).collect::<Vec<_>>());
    for _ in 0..ITERATIONS {
        monitor.check()?;
        let images = product(view(&directions), view(rows).transpose());
        directions = product(view(&images), view(rows));
        // The lift lets directions beyond the rows' rank fade, where they would break the factorisation.
        let mut overlaps = self_product(view(&directions));
        let lift = 1e-12 * dot(directions.values(), directions.values()) + f64::MIN_POSITIVE;
        (0..overlaps.rows()).for_each(|i| overlaps.row_mut(i)[i] += lift);
        if let Some(cholesky) = Cholesky::new(overlaps) {
            cholesky.whiten_rows(view_mut(&mut directions).transpose_mut());
        }
    }
    Ok(directions)
}
