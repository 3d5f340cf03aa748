//! The exact solution, from a factorisation of `A = K + penalty / W`.

use std::sync::OnceLock;

use tutelage_core::{Dense, Memory, Result};

use super::{RidgeSolution, factorise, held_out};
use crate::{Cholesky, Gram, Groups, Samples, dot, view_mut};

#[derive(Debug)]
pub(super) struct Dual<'a> {
    gram: &'a Gram<'a>,
    cholesky: Cholesky,
    /// `A⁻¹ 1`.
    of_ones: Vec<f64>,
    /// `Pᵢᵢ` for each row.
    diagonal: OnceLock<Vec<f64>>,
}

impl<'a> Dual<'a> {
    pub(super) fn new(gram: &'a Gram<'a>, weights: &[f64], penalty: f64) -> Result<Self> {
        let mut matrix = whole_matrix(gram)?;
        weights.iter().enumerate().for_each(|(i, weight)| matrix.row_mut(i)[i] += penalty / weight);
        let (cholesky, mut of_ones) = (factorise(matrix)?, vec![1.0; gram.size()]);
        cholesky.solve(&mut of_ones);
        Ok(Self { gram, cholesky, of_ones, diagonal: OnceLock::new() })
    }

    pub(super) fn fit(&self, targets: &Dense<f64>) -> Result<RidgeSolution> {
        let (coefficients, biases) = self.solve(targets);
        let objective = |f| -dot(coefficients.row(f), targets.row(f)) / 2.0;
        Ok(RidgeSolution {
            objectives: (0..targets.rows()).map(objective).collect(),
            functions: self.gram.expansion(&coefficients, biases)?,
        })
    }

    pub(super) fn leave_one_out(&self, targets: &Dense<f64>) -> Dense<'static, f64> {
        let (coefficients, _) = self.solve(targets);
        // Waiting for another thread's result inside the pool could deadlock, so each computes it.
        let diagonal = self.diagonal.get().unwrap_or_else(|| {
            let total: f64 = self.of_ones.iter().sum();
            let entries = self.cholesky.inverse_diagonal().into_iter().zip(&self.of_ones);
            let diagonal = entries.map(|(entry, of_one)| entry - of_one * of_one / total).collect();
            self.diagonal.get_or_init(|| diagonal)
        });
        Dense::from_fn(targets.rows(), targets.columns(), |f, i| {
            held_out(targets.row(f)[i], coefficients.row(f)[i], diagonal[i])
        })
    }

    /// The coefficients `α` and the biases.
    fn solve(&self, targets: &Dense<f64>) -> (Dense<'static, f64>, Vec<f64>) {
        let total: f64 = self.of_ones.iter().sum();
        let bias = |f| dot(&self.of_ones, targets.row(f)) / total;
        let biases: Vec<_> = (0..targets.rows()).map(bias).collect();
        let mut coefficients =
            Dense::from_fn(targets.rows(), targets.columns(), |f, i| targets.row(f)[i] - biases[f]);
        self.cholesky.solve_rows(view_mut(&mut coefficients));
        (coefficients, biases)
    }
}

fn whole_matrix(gram: &Gram) -> Result<Dense<'static, f64>> {
    if let Some(whole) = gram.whole() {
        return Ok(whole.into_owned());
    }
    let rows: Vec<_> = (0..gram.size()).collect();
    let samples = Samples::new(gram, &Groups::singles(0..gram.size()), Memory::default())?;
    Ok(samples.submatrix(&rows))
}
