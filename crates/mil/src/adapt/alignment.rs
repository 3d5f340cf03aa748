//! Maps that bring the training rows and the target rows into one space.

use tutelage_core::{Dense, Features, Monitor, Result, mean};
use tutelage_eval::Ranking;
use tutelage_linalg::{Kernel, Moments, RidgeKernel, RidgeSolver, Scale, Scaling, Step};
use tutelage_linalg::{axpy, dot, principal_directions, stack};

use super::samples::{Samples, mean_of_each};

/// Below this share of non-zero values, a column's statistics rest on too few of them.
const LEAST_DENSITY: f64 = 1.0 / 16.0;
/// The penalties at which a space is judged. Where the classes differ in directions of little
/// variance, only a light one shows it.
const PENALTIES: [f64; 2] = [1.0, 0.05];
/// The loss of average precision that chance explains. Further columns gain as much again from each
/// doubling of the rows that the sample does not show.
const MARGIN: f64 = 0.01;

/// Moves the target's columns to the means and spreads that they have in training, allowing for
/// other shares of the classes. Wide rows are then projected on the directions in which the two
/// domains vary most, as in subspace alignment (Fernando et al., 2013), unless held-out training
/// rows show that this costs accuracy.
///
/// ```
/// use tutelage_mil::{Adaptation, Alignment};
///
/// let adaptation = Adaptation { alignment: Alignment { directions: 30 }, ..Adaptation::default() };
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Alignment {
    /// The directions that a projection keeps, or one for each class if those are more.
    pub directions: usize,
}

impl Default for Alignment {
    fn default() -> Self {
        Self { directions: 50 }
    }
}

/// A map for each domain, into one space.
#[derive(Clone, Debug)]
pub struct DomainMaps {
    /// For the training rows.
    pub source: Scaling,
    /// For the target rows, and for those that the model will score.
    pub target: Scaling,
}

impl DomainMaps {
    /// Whether the images are projections, which must not be scaled further. Otherwise the training
    /// rows are as they were.
    pub fn is_projection(&self) -> bool {
        !self.source.steps.is_empty()
    }
}

/// The map that gives the `target`'s columns the means and spreads of the weighted `source`, unless
/// the rows are mostly zeros.
///
/// Each of the two corrections is shrunk by the part of it that chance explains (James and Stein,
/// 1961), so a small target with a slight shift is hardly moved.
pub(super) fn matched_moments(
    source: &Features,
    weights: &[f64],
    target: &Features,
) -> Option<Scaling> {
    let (own, other) = (Moments::new(source, |row| weights[row]), Moments::new(target, |_| 1.0));
    (own.density >= LEAST_DENSITY).then_some(())?;
    let (spreads, other_spreads) = (own.bounded_deviations(), other.bounded_deviations());
    let columns = || 0..source.columns();
    let is_varied = |&j: &usize| spreads[j].is_normal() && other_spreads[j].is_normal();
    let offset = |j: usize| other.means[j] - own.means[j];
    let stretch = |j: usize| if is_varied(&j) { (spreads[j] / other_spreads[j]).ln() } else { 0.0 };

    // The variance that chance gives a mean, in units of the spread. A logarithm of the spread has half.
    let chance = dot::<f64, f64>(weights, weights) / weights.iter().sum::<f64>().powi(2)
        + 1.0 / target.rows() as f64;
    let believed = |size: &dyn Fn(usize) -> f64, chance: f64| {
        let found = mean(columns().filter(is_varied).map(|j| size(j).powi(2)));
        found.map_or(1.0, |found| (1.0 - chance / found).max(0.0))
    };
    let moved = believed(&|j| offset(j) / other_spreads[j], chance);
    let stretched = believed(&stretch, chance / 2.0);
    let factors: Vec<_> = columns().map(|j| (stretched * stretch(j)).exp()).collect();
    let centre = |j: usize| other.means[j] - (other.means[j] - moved * offset(j)) / factors[j];
    Some(Step::Standardise { centres: columns().map(centre).collect(), factors }.into())
}

impl Alignment {
    /// The maps for a target that `matched` takes to the training rows' units.
    pub(super) fn maps(
        &self,
        samples: &Samples,
        matched: Scaling,
        monitor: &Monitor,
    ) -> Result<DomainMaps> {
        let source = self.projection(samples, &matched, monitor)?.unwrap_or_default();
        Ok(DomainMaps { target: matched.then(source.clone()), source })
    }

    fn projection(
        &self,
        samples: &Samples,
        matched: &Scaling,
        monitor: &Monitor,
    ) -> Result<Option<Scaling>> {
        let count = self.directions.max(samples.count);
        if samples.source.columns() <= count {
            return Ok(None);
        }
        let scaling = Scaling::fit(Scale::Bounded, &samples.source, |_| 1.0, true);
        let both = stack(&samples.source, &matched.apply(&samples.target)?)?;
        let mut both = scaling.apply(&both)?.to_dense().into_owned();
        let centre = mean_of_each(&both);
        both.values_mut().chunks_mut(centre.len()).for_each(|row| axpy(row, -1.0, &centre));
        let directions = principal_directions(&both, count, monitor)?;
        let offsets = (0..directions.rows()).map(|i| -dot(directions.row(i), &centre)).collect();
        let projection = scaling.clone().then(Step::Project { directions, offsets }.into());

        let merit = |scaling: &Scaling| merit(&scaling.apply(&samples.source)?, samples, monitor);
        let unprojected = merit(&scaling)?.max(merit(&Scaling::default())?);
        let doublings = (samples.classes.len() as f64 / samples.rows.len() as f64).log2();
        let is_harmless = merit(&projection)? >= unprojected + MARGIN * (doublings - 1.0);
        Ok(is_harmless.then_some(projection))
    }
}

/// The mean average precision of a ridge regression on the drawn `rows`, each left out in turn.
fn merit(rows: &Features, samples: &Samples, monitor: &Monitor) -> Result<f64> {
    let gamma = 2.0 * Kernel::rbf_for(rows).gamma().unwrap_or(1.0);
    let kernel = RidgeKernel::new(Kernel::Rbf { gamma }, rows, None, &samples.gram, monitor)?;
    let labels: Dense<f64> = samples.labels();
    PENALTIES.iter().try_fold(0.0, |best: f64, &penalty| {
        let ridge = RidgeSolver::new(&kernel, vec![1.0; rows.rows()], penalty, monitor)?;
        let scores = ridge.leave_one_out(labels.clone())?;
        let precision = |class| {
            let has = labels.row(class).iter().map(|&label| label > 0.0);
            Ranking::new(scores.row(class).iter().copied().zip(has)).average_precision()
        };
        Ok(best.max(mean((0..labels.rows()).filter_map(precision)).unwrap_or_default()))
    })
}
