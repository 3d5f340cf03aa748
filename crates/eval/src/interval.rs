//! 95% confidence intervals.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use crate::decisions::mean;

/// An estimate with its 95% confidence interval, which is unbounded if it rests on one value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Interval {
    /// The estimate.
    pub mean: f64,
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

impl Interval {
    /// The mean of independent values, such as one a seed.
    pub fn of_mean(values: &[f64]) -> Self {
        let count = values.len() as f64;
        Self::around(mean(values.iter().copied()), spread(values) / (count - 1.0), count)
    }

    /// The mean of `a − b` over pairs `(a, b)` that were measured on the same rows.
    pub fn paired(pairs: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self::of_mean(&pairs.into_iter().map(|(a, b)| a - b).collect::<Vec<_>>())
    }

    /// The jackknife, for a statistic that is not a mean, such as average precision.
    ///
    /// `estimate` is its value on all rows, and `without_each` its values with each of several
    /// equal parts of the rows left out.
    pub fn jackknife(estimate: f64, without_each: &[f64]) -> Self {
        let count = without_each.len() as f64;
        Self::around(estimate, spread(without_each) * (count - 1.0), count)
    }

    /// The interval of a share that `folds`-fold cross-validation estimated, from its value on
    /// every fold of every repeat.
    ///
    /// Folds share their training rows, so their spread alone would understate the error. Nadeau
    /// and Bengio's correction adds the ratio of test rows to training rows to its factor.
    pub fn cross_validated(estimate: f64, values: &[f64], folds: usize) -> Self {
        let count = values.len() as f64;
        let factor = 1.0 + count / (folds as f64 - 1.0);
        let Self { low, high, .. } =
            Self::around(estimate, spread(values) * factor / (count - 1.0), count);
        Self { mean: estimate, low: low.max(0.0), high: high.min(1.0) }
    }

    /// Wilson's interval for a share of `count` independent trials, which has a width even if all
    /// of them agree.
    pub fn of_share(share: f64, count: usize) -> Self {
        let prior = Normal::standard().inverse_cdf(0.975).powi(2) / count as f64;
        let radius = (prior * (share * (1.0 - share) + prior / 4.0)).sqrt();
        let end =
            |side: f64| ((share + prior / 2.0 + side * radius) / (1.0 + prior)).clamp(0.0, 1.0);
        Self { mean: share, low: end(-1.0), high: end(1.0) }
    }

    /// Whether `value` lies inside. A difference whose interval contains 0 is within noise.
    pub fn contains(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    fn around(mean: f64, variance: f64, count: f64) -> Self {
        let radius = StudentsT::new(0.0, 1.0, count - 1.0)
            .map_or(f64::INFINITY, |t| t.inverse_cdf(0.975) * variance.sqrt());
        Self { mean, low: mean - radius, high: mean + radius }
    }
}

/// The mean squared deviation.
fn spread(values: &[f64]) -> f64 {
    let centre = mean(values.iter().copied());
    mean(values.iter().map(|value| (value - centre).powi(2)))
}
