//! Newton directions for `H = F F'`, in the space of `v = F'w`, whose size is the rank.
//!
//! With `G = [F A']` and the free variables `J`:
//!
//! ```text
//! (diag(1, 1/R) + G_J' S G_J) (dv, dλ) = (F'x − v, imbalance)
//! ```

use tutelage_linalg::{axpy, dot};

use super::normal::{self, NormalMatrix};
use super::{Direction, Linearisation, System};
use crate::{Factor, Problem};

pub(crate) struct FactorSystem<'a> {
    factor: &'a dyn Factor,
    /// The last `x` seen.
    x: Vec<f64>,
    /// `F'x − v`.
    offset: Vec<f64>,
    /// `dv`.
    step: Vec<f64>,
    /// Without it, directions come from conjugate gradients.
    normal: Option<NormalMatrix>,
}

impl<'a> FactorSystem<'a> {
    /// The memory that [`direct`](Self::direct) needs.
    pub(crate) fn bytes(rank: usize, problem: &Problem) -> usize {
        NormalMatrix::bytes(rank + problem.totals.len())
    }

    /// Factorises a matrix as wide as the rank.
    pub(crate) fn direct(factor: &'a dyn Factor, problem: &Problem) -> Self {
        let normal = Some(NormalMatrix::new(factor.rank(), problem));
        Self { normal, ..Self::iterative(factor, problem) }
    }

    /// Forms no matrix.
    pub(crate) fn iterative(factor: &'a dyn Factor, problem: &Problem) -> Self {
        let x = vec![0.0; problem.size()];
        Self { factor, x, offset: Vec::new(), step: Vec::new(), normal: None }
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

    fn mismatch(&mut self, x: &[f64], _free: &[usize]) -> f64 {
        self.x.iter_mut().zip(x).for_each(|(old, new)| *old = new - *old);
        axpy(&mut self.offset, 1.0, &self.factor.image(&self.x));
        self.x.copy_from_slice(x);
        dot(&self.offset, &self.offset)
    }

    fn direction(&mut self, at: &Linearisation) -> Option<Direction> {
        let right = [&self.offset, at.imbalance].concat();
        self.step = match &mut self.normal {
            Some(matrix) => matrix.solve(self.factor, at, right)?,
            None => normal::iterate(self.factor, at, right),
        };
        let multipliers = self.step.split_off(self.factor.rank());
        Some(Direction {
            product: self.factor.map_rows(self.x.len(), |i| self.factor.dot(i, &self.step)),
            multipliers,
            is_exact: self.normal.is_some(),
            slope: -dot(&self.step, &self.offset),
            curvature: dot(&self.step, &self.step),
        })
    }

    fn advance(&mut self, length: f64) {
        axpy(&mut self.offset, -length, &self.step);
    }
}
