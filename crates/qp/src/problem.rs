//! Everything in a quadratic program but its Hessian.

use tutelage_core::{Dense, Error, Result, ensure_count};
use tutelage_linalg::{axpy, dot};

/// The linear term and the constraints of a quadratic program.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub(crate) linear: Vec<f64>,
    pub(crate) lower: Vec<f64>,
    pub(crate) upper: Vec<f64>,
    /// The rows of `A`.
    pub(crate) equalities: Vec<Vec<f64>>,
    /// `b`.
    pub(crate) totals: Vec<f64>,
}

impl Problem {
    /// A problem with the linear term `c`, and no constraints yet.
    pub fn new(linear: Vec<f64>) -> Result<Self> {
        ensure_finite("the linear term", &linear)?;
        let (lower, upper) =
            (vec![f64::NEG_INFINITY; linear.len()], vec![f64::INFINITY; linear.len()]);
        Ok(Self { linear, lower, upper, equalities: Vec::new(), totals: Vec::new() })
    }

    /// Sets `lower ≤ x ≤ upper`. A side without a bound is infinite.
    pub fn bounds(self, lower: Vec<f64>, upper: Vec<f64>) -> Result<Self> {
        ensure_count("lower bounds", lower.len(), self.size())?;
        ensure_count("upper bounds", upper.len(), self.size())?;
        for (i, (&low, &high)) in lower.iter().zip(&upper).enumerate() {
            if !(low <= high && low < f64::INFINITY && high > f64::NEG_INFINITY) {
                let bounds = format!("the bounds {low} and {high}");
                return Err(Error::Data(format!(
                    "variable {}: no number lies between {bounds}",
                    i + 1
                )));
            }
        }
        Ok(Self { lower, upper, ..self })
    }

    /// Adds the constraint `coefficients · x = total`.
    pub fn equality(mut self, coefficients: Vec<f64>, total: f64) -> Result<Self> {
        let what = format!("equality {}", self.totals.len() + 1);
        ensure_count(&format!("coefficients of {what}"), coefficients.len(), self.size())?;
        ensure_finite(&what, &coefficients)?;
        ensure_finite(&format!("the right side of {what}"), &[total])?;
        self.equalities.push(coefficients);
        self.totals.push(total);
        Ok(self)
    }

    /// The number of variables.
    pub fn size(&self) -> usize {
        self.linear.len()
    }

    /// `c + A'λ`, the part of the Lagrangian's gradient that does not come from the Hessian.
    pub fn linear_gradient(&self, multipliers: &[f64]) -> Vec<f64> {
        self.plus_equalities(self.linear.clone(), multipliers)
    }

    #[inline]
    pub(crate) fn clip(&self, variable: usize, value: f64) -> f64 {
        value.max(self.lower[variable]).min(self.upper[variable])
    }

    /// The nearest point of the box.
    pub(crate) fn clipped(&self, x: &[f64]) -> Vec<f64> {
        x.iter().enumerate().map(|(i, &x)| self.clip(i, x)).collect()
    }

    #[inline]
    pub(crate) fn is_free(&self, variable: usize, value: f64) -> bool {
        self.lower[variable] < value && value < self.upper[variable]
    }

    /// `A x − b`.
    pub(crate) fn excess(&self, x: &[f64]) -> Vec<f64> {
        self.equalities.iter().zip(&self.totals).map(|(row, total)| dot(row, x) - total).collect()
    }

    /// `vector + A' multipliers`.
    pub(crate) fn plus_equalities(&self, mut vector: Vec<f64>, multipliers: &[f64]) -> Vec<f64> {
        self.equalities.iter().zip(multipliers).for_each(|(row, &m)| axpy(&mut vector, m, row));
        vector
    }

    /// `A[:, variables]`.
    pub(crate) fn equalities_at(&self, variables: &[usize]) -> Dense<'static, f64> {
        Dense::from_fn(self.totals.len(), variables.len(), |k, j| self.equalities[k][variables[j]])
    }

    /// The constraints on `variables` when all others stay as in `x`. The linear term is zero.
    pub(crate) fn restricted(&self, variables: &[usize], x: &[f64]) -> Self {
        let equalities: Vec<_> = self.equalities.iter().map(|row| gather(row, variables)).collect();
        let own = gather(x, variables);
        Self {
            linear: vec![0.0; variables.len()],
            lower: gather(&self.lower, variables),
            upper: gather(&self.upper, variables),
            totals: equalities
                .iter()
                .zip(self.excess(x))
                .map(|(row, e)| dot(row, &own) - e)
                .collect(),
            equalities,
        }
    }
}

pub(crate) fn gather(values: &[f64], positions: &[usize]) -> Vec<f64> {
    positions.iter().map(|&at| values[at]).collect()
}

/// The largest magnitude, or NaN if there is one.
pub(crate) fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    // Magnitudes order as their bits do, with NaN above infinity.
    f64::from_bits(values.into_iter().map(|value| value.abs().to_bits()).fold(0, u64::max))
}

pub(crate) fn ensure_finite(what: &str, values: &[f64]) -> Result<()> {
    match values.iter().position(|value| !value.is_finite()) {
        None => Ok(()),
        Some(at) => Err(Error::Data(format!("{what}: entry {} is {}", at + 1, values[at]))),
    }
}

pub(crate) fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}
