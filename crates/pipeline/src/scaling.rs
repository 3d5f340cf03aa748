//! The map from a user's rows to the rows that the kernel sees. It is saved with the model.

use serde::{Deserialize, Serialize};
use tutelage_core::{Dense, Error, Features, Result, ensure_count};
use tutelage_linalg::{axpy, project, row_axpy, row_norm_squared};

use crate::Scale;
use crate::table::pick;

/// Under [`Scale::Bounded`], the widest range that a column may have. A normal one stays within it.
const WIDEST: f64 = 8.0;

/// A map of each row on its own. Dense and sparse storage give the same numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Scaling {
    Identity,
    /// Keeps these columns of a precomputed kernel.
    Pick(Vec<usize>),
    /// `x · factor`, which leaves zeros as they are.
    Stretch {
        factors: Vec<f64>,
    },
    /// `(x − centre) · factor`.
    Standardise {
        centres: Vec<f64>,
        factors: Vec<f64>,
    },
    UnitLength,
    /// `directions · x + offsets`.
    Project {
        directions: Dense<'static, f64>,
        offsets: Vec<f64>,
    },
}

/// Where each column's values lie.
pub(crate) struct Moments {
    pub means: Vec<f64>,
    pub deviations: Vec<f64>,
    pub ranges: Vec<f64>,
    /// The share of all values that differ from zero.
    pub density: f64,
}

impl Moments {
    /// The moments of the rows whose weight is above 0.
    pub(crate) fn new(rows: &Features, weight: impl Fn(usize) -> f64) -> Self {
        let columns = rows.columns();
        let counted: Vec<usize> = (0..rows.rows()).filter(|&row| weight(row) > 0.0).collect();
        let total: f64 = counted.iter().map(|&row| weight(row)).sum();
        let (mut means, mut non_zeros) = (vec![0.0; columns], vec![0; columns]);
        let mut ends = vec![(f64::INFINITY, f64::NEG_INFINITY); columns];
        for &row in &counted {
            row_axpy(&mut means, weight(row) / total, rows.row(row));
            rows.row(row).for_each(|j, x| {
                ends[j] = (ends[j].0.min(x), ends[j].1.max(x));
                non_zeros[j] += usize::from(x != 0.0);
            });
        }
        let range = |(&(low, high), &count): (&(f64, f64), &usize)| match count < counted.len() {
            true => high.max(0.0) - low.min(0.0),
            false => high - low,
        };
        let ranges: Vec<f64> = ends.iter().zip(&non_zeros).map(range).collect();

        // Squares are taken in units of the range, where they neither overflow nor vanish.
        let units: Vec<f64> = ranges.iter().map(|&range| inverse(range)).collect();
        let (mut squares, mut unseen) = (vec![0.0; columns], vec![1.0_f64; columns]);
        for &row in &counted {
            let share = weight(row) / total;
            rows.row(row).for_each(|j, x| {
                squares[j] += share * ((x - means[j]) * units[j]).powi(2);
                unseen[j] -= share;
            });
        }
        let deviation = |j: usize| {
            let zeros = if non_zeros[j] < counted.len() { unseen[j].max(0.0) } else { 0.0 };
            ranges[j] * (squares[j] + zeros * (means[j] * units[j]).powi(2)).sqrt()
        };
        let deviations = (0..columns).map(deviation).collect();
        let density = non_zeros.iter().sum::<usize>() as f64 / (counted.len() * columns) as f64;
        Self { means, deviations, ranges, density }
    }

    /// Each column's deviation, raised where dividing by it would blow rare values up.
    pub(crate) fn bounded_deviations(&self) -> Vec<f64> {
        let columns = self.deviations.iter().zip(&self.ranges);
        columns.map(|(deviation, range)| deviation.max(range / WIDEST)).collect()
    }
}

/// `1 / spread`, but 0 for a constant column, which then counts for nothing in new rows either.
pub(crate) fn inverse(spread: f64) -> f64 {
    if spread.is_normal() { 1.0 / spread } else { 0.0 }
}

impl Scaling {
    /// Fits `scale` to the rows whose weight is above 0.
    ///
    /// Columns are centred if they `may_centre`, unless most values are zero.
    pub(crate) fn fit(
        scale: Scale,
        rows: &Features,
        weight: impl Fn(usize) -> f64,
        may_centre: bool,
    ) -> Self {
        let moments = match scale {
            Scale::None => return Self::Identity,
            Scale::L2 => return Self::UnitLength,
            Scale::Standard | Scale::Bounded => Moments::new(rows, weight),
        };
        let bounded = moments.bounded_deviations();
        let spreads = if scale == Scale::Bounded { bounded } else { moments.deviations };
        let factors = spreads.into_iter().map(inverse).collect();
        match may_centre && moments.density > 0.5 {
            true => Self::Standardise { centres: moments.means, factors },
            false => Self::Stretch { factors },
        }
    }

    /// The width of the result for rows of `columns`. Refuses a map that does not fit them.
    pub(crate) fn width(&self, columns: usize) -> Result<usize> {
        let ensure = |found| ensure_count("columns of the scaling", found, columns);
        match self {
            Self::Identity | Self::UnitLength => Ok(columns),
            Self::Pick(kept) if kept.iter().all(|&column| column < columns) => Ok(kept.len()),
            Self::Pick(_) => Err(Error::Data(format!("the scaling needs over {columns} columns"))),
            Self::Stretch { factors } => ensure(factors.len()).map(|()| columns),
            Self::Standardise { centres, factors } => {
                ensure(centres.len()).and(ensure(factors.len())).map(|()| columns)
            }
            Self::Project { directions, offsets } => {
                ensure_count("offsets of the projection", offsets.len(), directions.rows())?;
                ensure(directions.columns()).map(|()| offsets.len())
            }
        }
    }

    /// The rows' images, borrowed if they do not change.
    pub(crate) fn apply<'a>(&self, rows: &'a Features) -> Result<Features<'a>> {
        Ok(match self {
            Self::Identity => rows.view(),
            Self::Pick(columns) => pick(rows, columns)?,
            Self::Stretch { factors } => mapped(rows, |_, j, x| x * factors[j]),
            Self::Standardise { centres, factors } => {
                let change = |_, j: usize, x: f64| (x - centres[j]) * factors[j];
                match rows {
                    Features::Sparse(_) => mapped(&rows.to_dense().into(), change),
                    _ => mapped(rows, change),
                }
            }
            Self::UnitLength => {
                let factor = |row| inverse(row_norm_squared(rows.row(row)).sqrt());
                let factors: Vec<_> = (0..rows.rows()).map(factor).collect();
                mapped(rows, |row, _, x| x * factors[row])
            }
            Self::Project { directions, offsets } => {
                let mut images = project(rows, directions);
                (0..images.rows()).for_each(|row| axpy(images.row_mut(row), 1.0, offsets));
                images.into()
            }
        })
    }
}

/// Replaces each stored value by `change(row, column, value)`, in the same storage.
fn mapped(rows: &Features, change: impl Fn(usize, usize, f64) -> f64) -> Features<'static> {
    let (height, width) = (rows.rows(), rows.columns());
    match rows {
        Features::F32(x) => {
            Dense::from_fn(height, width, |i, j| change(i, j, x.row(i)[j].into()) as f32).into()
        }
        Features::F64(x) => Dense::from_fn(height, width, |i, j| change(i, j, x.row(i)[j])).into(),
        Features::Sparse(x) => {
            let mut changed = x.clone().into_owned();
            changed.update(change);
            changed.into()
        }
    }
}
