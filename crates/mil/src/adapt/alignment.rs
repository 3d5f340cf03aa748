//! Maps that bring the training rows and the target rows into one space.

use tutelage_core::{Dense, Features, Monitor, Result};
use tutelage_linalg::{Moments, Scaling, Step, dot, inverse_spread, principal_directions};

use super::shift::Samples;

/// Below this share of non-zero values, a column's statistics rest on too few of them.
const LEAST_DENSITY: f64 = 1.0 / 16.0;

/// Standardises each domain by its own statistics, allowing for other shares of the classes. Wide
/// rows are then projected on the directions in which the two vary most, as in subspace alignment
/// (Fernando et al., 2013): what is left out is mostly particular to one domain.
///
/// ```
/// use tutelage_mil::{Adaptation, Alignment};
///
/// let alignment = Alignment { directions: 30, ..Alignment::default() };
/// let adaptation = Adaptation { alignment, ..Adaptation::default() };
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Alignment {
    /// The directions kept.
    pub directions: usize,
    /// Rounds of estimating the classes' shares of the target.
    pub rounds: usize,
}

impl Default for Alignment {
    fn default() -> Self {
        Self { directions: 100, rounds: 4 }
    }
}

/// A map for each domain, into one space.
#[derive(Clone, Debug)]
pub struct DomainMaps {
    /// For the training rows.
    pub source: Scaling,
    /// For the target rows, and for those that the model will score.
    pub target: Scaling,
    /// The training rows' weights in their statistics, which give the classes the target's shares.
    pub(super) weights: Vec<f64>,
}

/// Standardises one domain.
struct Standardiser {
    centres: Vec<f64>,
    factors: Vec<f64>,
}

impl Alignment {
    /// Aligns the domains, unless they are mostly zeros.
    pub(super) fn maps(
        &self,
        source: &Features,
        target: &Features,
        samples: &Samples,
        monitor: &Monitor,
    ) -> Result<Option<DomainMaps>> {
        let mut weights = vec![1.0; source.rows()];
        if Moments::new(&samples.source, |_| 1.0).density < LEAST_DENSITY {
            return Ok(None);
        }
        // Other shares of the classes move a domain's statistics too, and that must not be undone.
        // The shares show only between aligned domains, so the two are found in turns.
        let of_target = Standardiser::new(target, &vec![1.0; target.rows()]);
        for _ in 0..self.rounds {
            monitor.check()?;
            let of_sample = Standardiser::new(&samples.source, &samples.drawn(&weights));
            weights = samples.matching_weights(&of_sample.scaling(), &of_target.scaling())?;
        }
        let (of_source, columns) = (Standardiser::new(source, &weights), source.columns());
        let [source, target] = if columns <= self.directions {
            [of_source.scaling(), of_target.scaling()]
        } else {
            let rows =
                [of_source.values(&samples.source)?, of_target.values(&samples.target)?].concat();
            let rows = Dense::new(rows.len() / columns, columns, rows)?;
            let directions = principal_directions(&rows, self.directions, monitor)?;
            [of_source.onto(&directions), of_target.onto(&directions)]
        };
        Ok(Some(DomainMaps { source, target, weights }))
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
