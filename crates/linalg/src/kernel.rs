//! The kernel functions.

use serde::{Deserialize, Serialize};
use tutelage_core::{Dense, Error, Features, Result, choice, ensure_non_negative, ensure_positive};

use crate::rows::column_variances;
use crate::{Basis, Real, column_means, row_norm_squared, vectorized};

choice! {
    /// A family of kernels.
    KernelKind, "kernel" {
        /// x·x′.
        Linear = "linear",
        /// exp(−gamma·‖x − x′‖²).
        Rbf = "rbf",
        /// (gamma·x·x′ + coef0)^degree.
        Poly = "poly",
        /// The exponential χ² kernel, for histograms.
        Chi2 = "chi2",
        /// The features are kernel values against the training rows.
        Precomputed = "precomputed",
    }
}

/// A positive semidefinite similarity between two rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kernel {
    /// `x · z`.
    Linear,
    /// `exp(−gamma ‖x − z‖²)`.
    Rbf {
        /// The inverse of the squared length scale.
        gamma: f64,
    },
    /// `(gamma x · z + coef0)^degree`.
    Poly {
        /// The scale of the dot product.
        gamma: f64,
        /// The power.
        degree: u32,
        /// The weight of the lower powers.
        coef0: f64,
    },
    /// `exp(−gamma Σ (xⱼ − zⱼ)² / (xⱼ + zⱼ))`, for histograms.
    Chi2 {
        /// The inverse of the distance scale.
        gamma: f64,
    },
    /// Each row holds its own kernel values, one for each training row.
    Precomputed,
}

impl Kernel {
    /// The RBF kernel whose `gamma` is one over the mean squared distance between the rows.
    pub fn rbf_for(rows: &Features) -> Self {
        let variance: f64 = column_variances(rows, &column_means(rows)).iter().sum();
        Self::Rbf { gamma: inverse_or_one(2.0 * variance) }
    }

    /// The polynomial kernel whose `gamma` is one over the rows' mean squared norm.
    pub fn poly_for(rows: &Features, degree: u32, coef0: f64) -> Self {
        let total: f64 = (0..rows.rows()).map(|row| row_norm_squared(rows.row(row))).sum();
        Self::Poly { gamma: inverse_or_one(total / rows.rows() as f64), degree, coef0 }
    }

    /// The χ² kernel whose `gamma` is one over the mean χ² distance between up to 256 evenly
    /// spaced rows.
    pub fn chi2_for(rows: &Features) -> Self {
        let spaced: Vec<_> = (0..rows.rows()).step_by(rows.rows().div_ceil(256).max(1)).collect();
        let sample = rows.select(&spaced);
        let sample = sample.to_sparse();
        let (mass, columns) = (sample.values().iter().sum::<f64>(), sample.transpose());
        let shared = (0..columns.rows()).flat_map(|column| {
            let values = columns.row(column).1;
            values.iter().flat_map(move |&a| values.iter().map(move |&b| harmonic_mean(a, b)))
        });
        let count = spaced.len() as f64;
        Self::Chi2 { gamma: inverse_or_one(2.0 * (mass - shared.sum::<f64>() / count) / count) }
    }

    /// The family.
    pub fn kind(self) -> KernelKind {
        match self {
            Self::Linear => KernelKind::Linear,
            Self::Rbf { .. } => KernelKind::Rbf,
            Self::Poly { .. } => KernelKind::Poly,
            Self::Chi2 { .. } => KernelKind::Chi2,
            Self::Precomputed => KernelKind::Precomputed,
        }
    }

    /// The factor on the distance or the product, if the family has one.
    pub fn gamma(self) -> Option<f64> {
        match self {
            Self::Rbf { gamma } | Self::Poly { gamma, .. } | Self::Chi2 { gamma } => Some(gamma),
            Self::Linear | Self::Precomputed => None,
        }
    }

    /// The kernel between each row of `left` and each row of `right`.
    pub fn matrix(self, left: &Features, right: &Features) -> Result<Dense<'static, f64>> {
        Basis::new(self, right.view())?.matrix(left)
    }

    /// Refuses parameters that do not give a kernel.
    pub fn validate(self) -> Result<()> {
        match self {
            Self::Linear | Self::Precomputed => Ok(()),
            Self::Rbf { gamma } | Self::Chi2 { gamma } => ensure_positive("gamma", gamma),
            Self::Poly { degree: 1..=64, gamma, coef0 } => {
                ensure_positive("gamma", gamma).and(ensure_non_negative("coef0", coef0))
            }
            Self::Poly { degree, .. } => Err(Error::setting("degree", "from 1 to 64", degree)),
        }
    }

    /// Refuses rows on which the kernel is not defined. `what` names them in the error.
    pub(crate) fn ensure_defined(self, what: &str, rows: &Features) -> Result<()> {
        let is_negative = |&row: &usize| !rows.row(row).all(|value| value >= 0.0);
        if matches!(self, Self::Chi2 { .. })
            && let Some(row) = (0..rows.rows()).find(is_negative)
        {
            let cause = "holds a negative value, which the chi2 kernel cannot take";
            return Err(Error::Data(format!("{what}: row {} {cause}", row + 1)));
        }
        Ok(())
    }

    /// Turns one row's products with several others into kernel values, given each one's product
    /// with itself.
    pub(crate) fn finish(self, products: &mut [f64], own: f64, others: &[f64]) {
        vectorized(
            #[inline(always)]
            move || match self {
                Self::Linear | Self::Precomputed => {}
                Self::Rbf { gamma } | Self::Chi2 { gamma } => {
                    for (value, other) in products.iter_mut().zip(others) {
                        let exponent = gamma * value.mul_add(2.0, -(own + other));
                        *value = if exponent > 0.0 { 0.0 } else { exponent }.exp_inline();
                    }
                }
                Self::Poly { gamma, degree, coef0 } => {
                    for run in products.chunks_mut(64) {
                        let mut bases = [0.0; 64];
                        for (base, value) in bases.iter_mut().zip(run.iter_mut()) {
                            *base = value.mul_add(gamma, coef0);
                            *value = *base;
                        }
                        for _ in 1..degree {
                            run.iter_mut().zip(&bases).for_each(|(value, base)| *value *= base);
                        }
                    }
                }
            },
        );
    }
}

/// The χ² distance is `Σ x + Σ z − 2 Σ harmonic_mean(x, z)`: a squared distance, with this in
/// place of the product.
#[inline(always)]
pub(crate) fn harmonic_mean(a: f64, b: f64) -> f64 {
    2.0 * a * b / (a + b + f64::MIN_POSITIVE)
}

/// Identical rows have no scale, and any will do for them.
fn inverse_or_one(scale: f64) -> f64 {
    if scale > 0.0 && scale.is_normal() { 1.0 / scale } else { 1.0 }
}
