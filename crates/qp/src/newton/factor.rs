//! Newton directions for `H = F F'`, in the space of `v = F'w`, whose size is the rank.
//!
//! With `G = [F A']` and the free variables `J`:
//!
//! ```text
//! (diag(1, 1/R) + G_J' S G_J) (dv, dλ) = (F'x − v, imbalance)
//! ```

use rayon::prelude::*;
use tutelage_core::Dense;
use tutelage_linalg::{add_lower, axpy, dot, grain, view, view_mut};

use super::{Direction, Linearisation, System};
use crate::iterate::lifted_cholesky;
use crate::{Factor, Problem};

/// Rows of `G` that are multiplied together.
const BATCH: usize = 1024;

pub(crate) struct FactorSystem<'a> {
    factor: &'a dyn Factor,
    /// The last `x` seen.
    x: Vec<f64>,
    /// `F'x − v`.
    offset: Vec<f64>,
    /// `dv`.
    step: Vec<f64>,
    /// The upper triangle of `G_J' S G_J` at a reach of 1, kept up to date as `J` changes.
    normal: Dense<'static, f64>,
    is_in_normal: Vec<bool>,
    /// Rows added or removed since `normal` was last computed afresh.
    updates: usize,
}

impl<'a> FactorSystem<'a> {
    pub(crate) fn bytes(rank: usize, problem: &Problem) -> usize {
        let width = rank + problem.totals.len();
        width.saturating_mul((2 * width + BATCH) * size_of::<f64>())
    }

    pub(crate) fn new(factor: &'a dyn Factor, problem: &Problem) -> Self {
        let (size, width) = (problem.size(), factor.rank() + problem.totals.len());
        Self {
            factor,
            x: vec![0.0; size],
            offset: Vec::new(),
            step: Vec::new(),
            normal: Dense::zeros(width, width),
            is_in_normal: vec![false; size],
            updates: 0,
        }
    }

    fn update_normal(&mut self, at: &Linearisation) {
        let mut is_free = vec![false; self.x.len()];
        at.free.iter().for_each(|&i| is_free[i] = true);
        let changed = (0..is_free.len()).filter(|&i| is_free[i] != self.is_in_normal[i]);
        let (joining, leaving): (Vec<_>, Vec<_>) = changed.partition(|&i| is_free[i]);
        let changes = joining.len() + leaving.len();
        self.updates += changes;
        // Subtracting leaves rounding errors behind, so start afresh now and then.
        if changes >= at.free.len() || self.updates > 8 * at.free.len() {
            self.normal.values_mut().fill(0.0);
            self.updates = 0;
            self.accumulate(at, at.free, 1.0);
        } else {
            self.accumulate(at, &joining, 1.0);
            self.accumulate(at, &leaving, -1.0);
        }
        self.is_in_normal = is_free;
    }

    fn accumulate(&mut self, at: &Linearisation, variables: &[usize], sign: f64) {
        let (rank, width) = (self.factor.rank(), self.normal.rows());
        let mut rows = Dense::zeros(variables.len().min(BATCH), width);
        for batch in variables.chunks(BATCH) {
            let lines = rows.values_mut().par_chunks_mut(width.max(1)).zip(batch);
            lines.with_min_len(grain(4 * width)).for_each(|(line, &i)| {
                let (root, (own, equalities)) =
                    (at.scales.steps[i].sqrt(), line.split_at_mut(rank));
                own.fill(0.0);
                self.factor.add_row(i, root, own);
                equalities
                    .iter_mut()
                    .zip(&at.problem.equalities)
                    .for_each(|(a, row)| *a = root * row[i]);
            });
            let rows = view(&rows).subrows(0, batch.len());
            add_lower(view_mut(&mut self.normal).transpose_mut(), rows.transpose(), rows, sign);
        }
    }
}

impl System for FactorSystem<'_> {
    fn diagonal(&self) -> Vec<f64> {
        self.factor.map_rows(self.x.len(), |i| self.factor.norm_squared(i))
    }

    fn product(&self, x: &[f64]) -> Vec<f64> {
        let image = self.factor.image(x);
        self.factor.map_rows(x.len(), |i| self.factor.dot(i, &image))
    }

    fn restart(&mut self, x: &[f64]) {
        self.x.copy_from_slice(x);
        self.offset = vec![0.0; self.factor.rank()];
    }

    fn mismatch(&mut self, x: &[f64]) -> f64 {
        self.x.iter_mut().zip(x).for_each(|(old, new)| *old = new - *old);
        axpy(&mut self.offset, 1.0, &self.factor.image(&self.x));
        self.x.copy_from_slice(x);
        dot(&self.offset, &self.offset)
    }

    fn direction(&mut self, at: &Linearisation) -> Option<Direction> {
        self.update_normal(at);
        let mut matrix = self.normal.map(|value| at.reach * value);
        let ones = std::iter::repeat_n(1.0, self.factor.rank());
        let lifts =
            ones.chain(at.scales.penalties.iter().map(|penalty| (at.reach * penalty).recip()));
        lifts.enumerate().for_each(|(i, lift)| matrix.row_mut(i)[i] += lift);
        self.step = [&self.offset, at.imbalance].concat();
        lifted_cholesky(matrix)?.solve(&mut self.step);
        let multipliers = self.step.split_off(self.factor.rank());
        Some(Direction {
            product: self.factor.map_rows(self.x.len(), |i| self.factor.dot(i, &self.step)),
            multipliers,
            slope: -dot(&self.step, &self.offset),
            curvature: dot(&self.step, &self.step),
        })
    }

    fn advance(&mut self, length: f64) {
        axpy(&mut self.offset, -length, &self.step);
    }
}
