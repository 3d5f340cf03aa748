//! Maps that bring the training rows and the target rows into one space.
//!
//! Each domain is standardised by its own statistics. Wide rows are then projected on the
//! directions in which the two vary most: what is left out is mostly particular to one domain.

use tutelage_core::{Dense, Features, Monitor, Result};
use tutelage_linalg::{Step, dot, principal_directions};

use crate::problem::Problem;
use crate::shift::Samples;
use tutelage_linalg::{Moments, Scaling, inverse_spread};

/// The directions kept.
const DIRECTIONS: usize = 100;
/// Rounds of estimating the classes' shares of the target.
const ROUNDS: usize = 4;
/// Below this share of non-zero values, a column's statistics rest on too few of them.
const LEAST_DENSITY: f64 = 1.0 / 16.0;

/// A map for each domain.
pub(crate) struct Alignment {
    pub source: Scaling,
    pub target: Scaling,
    /// The training rows' weights in their statistics, which give the classes the target's shares.
    pub weights: Vec<f64>,
}

/// Standardises one domain.
struct Standardiser {
    centres: Vec<f64>,
    factors: Vec<f64>,
}

impl Alignment {
    /// Aligns the domains, unless they are mostly zeros.
    pub(crate) fn new(
        problem: &Problem,
        target: &Features,
        samples: &Samples,
        monitor: &Monitor,
    ) -> Result<Option<Self>> {
        let (source, mut weights) = (&problem.features, vec![1.0; problem.rows()]);
        if Moments::new(&samples.source, |_| 1.0).density < LEAST_DENSITY {
            return Ok(None);
        }
        // Other shares of the classes move a domain's statistics too, and that must not be undone.
        // The shares show only between aligned domains, so the two are found in turns.
        let of_target = Standardiser::new(target, &vec![1.0; target.rows()]);
        for _ in 0..ROUNDS {
            monitor.check()?;
            let of_sample = Standardiser::new(&samples.source, &samples.drawn(&weights));
            weights = samples.matching_weights(&of_sample.scaling(), &of_target.scaling())?;
        }
        let (of_source, columns) = (Standardiser::new(source, &weights), source.columns());
        let [source, target] = if columns <= DIRECTIONS {
            [of_source.scaling(), of_target.scaling()]
        } else {
            let rows =
                [of_source.values(&samples.source)?, of_target.values(&samples.target)?].concat();
            let rows = Dense::new(rows.len() / columns, columns, rows)?;
            let directions = principal_directions(&rows, DIRECTIONS, monitor)?;
            [of_source.onto(&directions), of_target.onto(&directions)]
        };
        Ok(Some(Self { source, target, weights }))
    }
}

impl Standardiser {
    fn new(rows: &Features, weights: &[f64]) -> Self {
        let moments = Moments::new(rows, |row| weights[row]);
        let factors = moments.bounded_deviations().into_iter().map(inverse_spread).collect();
        Self { centres: moments.means, factors }
    }

    fn scaling(&self) -> Scaling {
        Step::Standardise { centres: self.centres.clone(), factors: self.factors.clone() }.into()
    }

    fn values(&self, rows: &Features) -> Result<Vec<f64>> {
        Ok(self.scaling().apply(rows)?.to_dense().into_values())
    }

    /// Standardising and projecting, as one map.
    fn onto(&self, directions: &Dense<f64>) -> Scaling {
        let entry = |i, j: usize| directions.row(i)[j] * self.factors[j];
        let directions = Dense::from_fn(directions.rows(), directions.columns(), entry);
        let offsets =
            (0..directions.rows()).map(|i| -dot(directions.row(i), &self.centres)).collect();
        Step::Project { directions, offsets }.into()
    }
}
