//! Newton directions for a dense Hessian, by factorising the free variables' block.
//!
//! With `e = x − w`, the direction `d` equals `e` on the variables `N` that a bound holds. On the
//! free ones `J`:
//!
//! ```text
//! (H_JJ + 1/S) d_J + A_J' dλ = e_J/S − H_JN e_N,      A_J d_J − dλ/R = A_J e_J − imbalance
//! ```
//!
//! `e_J` is about `S` times as long as `d_J`, and `x` is `S` times the gradient away from the
//! round's centre. Solving for `d_J − e_J` would therefore leave `S²` roundings in `x`, which
//! diverges at the long steps that an ill-conditioned problem needs.

use rayon::prelude::*;
use tutelage_core::Dense;
use tutelage_linalg::{Cholesky, add_rows, axpy, dot, grain, self_product, view, view_mut};

use super::{Direction, Linearisation, System};
use crate::hessian::non_zeros;
use crate::iterate::jittered_cholesky;
use crate::problem::{difference, gather};

pub(crate) struct DenseSystem<'a> {
    hessian: &'a Dense<'a, f64>,
    w: Vec<f64>,
    /// `e`, and after a direction is found, `d`.
    offset: Vec<f64>,
    /// `H e`.
    product: Vec<f64>,
    /// `H_N e_N`, the part of `H e` that comes from the variables at a bound.
    held_product: Vec<f64>,
    storage: Vec<f64>,
}

impl<'a> DenseSystem<'a> {
    pub(crate) fn new(hessian: &'a Dense<f64>) -> Self {
        let [w, offset, product, held_product, storage] = Default::default();
        Self { hessian, w, offset, product, held_product, storage }
    }

    fn factorise(&mut self, at: &Linearisation) -> Option<Cholesky> {
        let (free, mut values) = (at.free, std::mem::take(&mut self.storage));
        values.resize(free.len() * free.len(), 0.0);
        let lines = values.par_chunks_mut(free.len().max(1)).enumerate();
        lines.with_min_len(grain(4 * free.len())).for_each(|(i, line)| {
            let row = self.hessian.row(free[i]);
            line[i..].iter_mut().zip(&free[i..]).for_each(|(value, &j)| *value = row[j]);
            line[i] += (at.step_size * at.scales.steps[free[i]]).recip();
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

    fn mismatch(&mut self, x: &[f64], free: &[usize]) -> f64 {
        self.offset = difference(x, &self.w);
        let mut held = self.offset.clone();
        free.iter().for_each(|&i| held[i] = 0.0);
        self.held_product = self.product(&held);
        self.product.clone_from(&self.held_product);
        add_rows(&mut self.product, self.hessian, free, &gather(&self.offset, free));
        dot(&self.offset, &self.product)
    }

    fn direction(&mut self, at: &Linearisation) -> Option<Direction> {
        let cholesky = self.factorise(at)?;
        let rows = at.problem.equalities_at(at.free);
        let right = |&i: &usize| {
            self.offset[i] / (at.step_size * at.scales.steps[i]) - self.held_product[i]
        };
        let mut step: Vec<_> = at.free.iter().map(right).collect();
        let mut multipliers = at.imbalance.to_vec();
        if !multipliers.is_empty() {
            let (mut whitened, mut solved) = (rows.clone(), step.clone());
            cholesky.whiten_rows(view_mut(&mut whitened));
            cholesky.solve(&mut solved);
            axpy(&mut solved, -1.0, &gather(&self.offset, at.free));
            let mut complement = self_product(view(&whitened));
            for (k, multiplier) in multipliers.iter_mut().enumerate() {
                complement.row_mut(k)[k] += (at.step_size * at.scales.penalties[k]).recip();
                *multiplier += dot(rows.row(k), &solved);
            }
            jittered_cholesky(complement)?.solve(&mut multipliers);
            multipliers.iter().enumerate().for_each(|(k, m)| axpy(&mut step, -m, rows.row(k)));
        }
        cholesky.solve(&mut step);
        self.storage = cholesky.into_storage().into_values();

        let mut product = std::mem::take(&mut self.held_product);
        add_rows(&mut product, self.hessian, at.free, &step);
        at.free.iter().zip(step).for_each(|(&i, step)| self.offset[i] = step);
        let (slope, curvature) = (-dot(&self.offset, &self.product), dot(&self.offset, &product));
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
