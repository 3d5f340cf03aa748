//! Kernel values for those who keep them in single precision.

use faer::{MatMut, MatRef};
use tutelage_core::{Dense, Features};

use crate::single_precision::SingleRbf;
use crate::{Basis, Kernel, column_means, view, view_mut};

/// The largest exponent, of a point against the points' mean, that single precision still gives to
/// five digits.
const LARGEST_EXPONENT: f32 = 100.0;

/// A basis whose values come in single precision, and are computed in it where that is safe.
#[derive(Clone, Debug)]
pub(crate) struct RoundedBasis {
    exact: Basis<'static>,
    single: Option<Single>,
}

#[derive(Clone, Debug)]
struct Single {
    points: SingleRbf,
    centre: Vec<f64>,
    gamma: f64,
}

impl RoundedBasis {
    pub(crate) fn new(exact: Basis<'static>) -> Self {
        let single = match exact.kernel() {
            Kernel::Rbf { gamma } if !exact.is_sparse() => {
                let centre = column_means(exact.points());
                let points = SingleRbf::new(exact.points(), &centre, gamma);
                let is_safe = points.largest_exponent() <= LARGEST_EXPONENT;
                is_safe.then_some(Single { points, centre, gamma })
            }
            _ => None,
        };
        Self { exact, single }
    }

    pub(crate) fn exact(&self) -> &Basis<'static> {
        &self.exact
    }

    /// Writes the values on `rows` of as many functions as the row-major `out` has columns.
    pub(crate) fn fill(&self, rows: &Features, out: MatMut<f32>) {
        if let Some(Single { points, centre, gamma }) = &self.single {
            return points.fill(&SingleRbf::new(rows, centre, *gamma), out);
        }
        let mut values = Dense::zeros(out.nrows(), out.ncols());
        let tile = self.exact.tile(rows, 0..rows.rows());
        self.exact.fill(&tile, 0..out.ncols(), view_mut(&mut values));
        round_into(out, view(&values));
    }
}

/// Copies `values` to `out`. Those so small that their products would be subnormal, which is slow,
/// become zeros.
pub(crate) fn round_into(mut out: MatMut<f32>, values: MatRef<f64>) {
    faer::zip!(&mut out, values).for_each(|faer::unzip!(out, value)| {
        *out = if value.abs() < 1e-25 { 0.0 } else { *value as f32 };
    });
}
