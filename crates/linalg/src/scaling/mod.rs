//! The map from a user's rows to the rows that a kernel sees.

mod moments;
mod outliers;
mod step;

use serde::{Deserialize, Serialize};
use tutelage_core::{Features, Result, choice};

pub use self::moments::{Moments, inverse_spread};
pub use self::step::{Limits, Step};

choice! {
    /// How features are scaled before the kernel sees them.
    Scale, "scale" {
        /// Not at all.
        None = "none",
        /// Each column to unit variance.
        Standard = "standard",
        /// As `Standard`, but no column's range exceeds 8, so that rare values do not dominate.
        Bounded = "bounded",
        /// Each row to unit length.
        L2 = "l2",
    }
}

/// Maps of each row on its own, one after the other. The default leaves rows as they are.
///
/// ```
/// use tutelage_linalg::{Features, Scale, Scaling};
///
/// let rows = Features::dense(2, 1, vec![10.0, 30.0])?;
/// let scaling = Scaling::fit(Scale::Standard, &rows, |_| 1.0, true);
/// assert_eq!(scaling.apply(&rows)?.to_dense().values(), [-1.0, 1.0]);
/// # Ok::<(), tutelage_linalg::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scaling {
    /// The maps, in the order in which they are applied.
    pub steps: Vec<Step>,
}

impl From<Step> for Scaling {
    fn from(step: Step) -> Self {
        Self { steps: vec![step] }
    }
}

impl Scaling {
    /// Fits `scale` to the rows whose weight is above 0.
    ///
    /// Columns are centred if they `may_centre`, unless most values are zero. Gross outliers are
    /// clipped, in new rows too.
    pub fn fit(
        scale: Scale,
        rows: &Features,
        weight: impl Fn(usize) -> f64,
        may_centre: bool,
    ) -> Self {
        let moments = match scale {
            Scale::None => return Self::default(),
            Scale::L2 => return Step::UnitLength.into(),
            Scale::Standard | Scale::Bounded => Moments::new(rows, weight),
        };
        let bounded = moments.bounded_deviations();
        let spreads = if scale == Scale::Bounded { bounded } else { moments.deviations };
        let factors = spreads.into_iter().map(inverse_spread).collect();
        let mut limits = moments.limits;
        let rescale = if may_centre && moments.density > 0.5 {
            Step::Standardise { centres: moments.means, factors }
        } else {
            // Rows that are mostly zeros must stay so.
            limits
                .iter_mut()
                .for_each(|own| (own.low, own.high) = (own.low.min(0.0), own.high.max(0.0)));
            Step::Stretch { factors }
        };
        let clip = (!limits.is_empty()).then_some(Step::Clip(limits));
        Self { steps: clip.into_iter().chain([rescale]).collect() }
    }

    /// This scaling, and then the `next`.
    pub fn then(mut self, next: Self) -> Self {
        self.steps.extend(next.steps);
        self
    }

    /// The width of the result for rows of `columns`. Refuses a map that does not fit them.
    pub fn width(&self, columns: usize) -> Result<usize> {
        self.steps.iter().try_fold(columns, |columns, step| step.width(columns))
    }

    /// The rows' images, borrowed if they do not change.
    pub fn apply<'a>(&self, rows: &'a Features) -> Result<Features<'a>> {
        self.apply_owned(rows.view())
    }

    /// As [`apply`](Self::apply), in place if the rows own their values.
    pub fn apply_owned<'a>(&self, rows: Features<'a>) -> Result<Features<'a>> {
        self.steps.iter().try_fold(rows, |rows, step| step.apply(rows))
    }
}
