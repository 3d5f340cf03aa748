//! Newton directions for a dense Hessian, by factorising the free variables' block.
//!
//! With `e = x − w`, the direction is `d = e + z`, where `z` lives on the free variables `J`:
//!
//! ```text
//! (H_JJ + 1/S) z + A_J' dλ = −(H e)_J,      A_J z − dλ/R = −imbalance
//! ```

use rayon::prelude::*;
use tutelage_core::Dense;
use tutelage_linalg::{Cholesky, add_rows, axpy, dot, grain, self_product, view, view_mut};

use super::{Direction, Linearisation, System};
use crate::hessian::non_zeros;
use crate::iterate::lifted_cholesky;

pub(crate) struct DenseSystem<'a> {
    hessian: &'a Dense<'a, f64>,
    w: Vec<f64>,
    /// `e`, and after a direction is found, `d`.
    offset: Vec<f64>,
    /// `H e`.
    pull: Vec<f64>,
    storage: Vec<f64>,
}

impl<'a> DenseSystem<'a> {
    pub(crate) fn new(hessian: &'a Dense<f64>) -> Self {
        Self { hessian, w: Vec::new(), offset: Vec::new(), pull: Vec::new(), storage: Vec::new() }
    }

    fn factorise(&mut self, at: &Linearisation) -> Option<Cholesky> {
        let (free, mut values) = (at.free, std::mem::take(&mut self.storage));
        values.resize(free.len() * free.len(), 0.0);
        let lines = values.par_chunks_mut(free.len().max(1)).enumerate();
        lines.with_min_len(grain(4 * free.len())).for_each(|(i, line)| {
            let row = self.hessian.row(free[i]);
            line[i..].iter_mut().zip(&free[i..]).for_each(|(value, &j)| *value = row[j]);
            line[i] += (at.reach * at.scales.steps[free[i]]).recip();
        });
        Cholesky::new(Dense::new(free.len(), free.len(), values).ok()?)
    }
}

impl System for DenseSystem<'_> {
    fn diagonal(&self) -> Vec<f64> {
        (0..self.hessian.rows()).map(|i| self.hessian.row(i)[i]).collect()
    }

    fn product(&self, x: &[f64]) -> Vec<f64> {
        let ((variables, values), mut product) = (non_zeros(x), vec![0.0; x.len()]);
        add_rows(&mut product, self.hessian, &variables, &values);
        product
    }

    fn restart(&mut self, x: &[f64]) {
        self.w = x.to_vec();
    }

    fn mismatch(&mut self, x: &[f64]) -> f64 {
        self.offset = x.iter().zip(&self.w).map(|(x, w)| x - w).collect();
        self.pull = self.product(&self.offset);
        dot(&self.offset, &self.pull)
    }

    fn direction(&mut self, at: &Linearisation) -> Option<Direction> {
        let cholesky = self.factorise(at)?;
        let rows = at.problem.equalities_at(at.free);
        let mut z: Vec<_> = at.free.iter().map(|&i| -self.pull[i]).collect();
        let mut multipliers = at.imbalance.to_vec();
        if !multipliers.is_empty() {
            let (mut whitened, mut solved) = (rows.clone(), z.clone());
            cholesky.whiten_rows(view_mut(&mut whitened));
            cholesky.solve(&mut solved);
            let mut complement = self_product(view(&whitened));
            for (k, multiplier) in multipliers.iter_mut().enumerate() {
                complement.row_mut(k)[k] += (at.reach * at.scales.penalties[k]).recip();
                *multiplier += dot(rows.row(k), &solved);
            }
            lifted_cholesky(complement)?.solve(&mut multipliers);
            multipliers.iter().enumerate().for_each(|(k, m)| axpy(&mut z, -m, rows.row(k)));
        }
        cholesky.solve(&mut z);
        self.storage = cholesky.into_storage().into_values();

        let mut product = self.pull.clone();
        add_rows(&mut product, self.hessian, at.free, &z);
        at.free.iter().zip(&z).for_each(|(&i, z)| self.offset[i] += z);
        let (slope, curvature) = (-dot(&self.offset, &self.pull), dot(&self.offset, &product));
        Some(Direction {
            product,
            multipliers,
            slope,
            curvature: curvature.max(0.0),
            is_exact: true,
        })
    }

    fn advance(&mut self, length: f64) {
        axpy(&mut self.w, length, &self.offset);
    }
}
