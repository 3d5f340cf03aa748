//! Two ways to solve `(diag(1, 1/R) + G_J' S G_J) d = r`, where `G = [F A']` and `J` is free.

use rayon::prelude::*;
use tutelage_core::Dense;
use tutelage_linalg::{add_lower, axpy, dot, grain, sum_terms, view, view_mut};

use super::Linearisation;
use crate::iterate::jittered_cholesky;
use crate::{Factor, Problem};

/// Rows of `G` that are multiplied together.
const BATCH: usize = 1024;
const MOST_ITERATIONS: usize = 500;
/// The share of the residual at which conjugate gradients stop.
const REMAINDER: f64 = 0.01;

/// The upper triangle of `G_J' S G_J` at a step size of 1, kept up to date as `J` changes.
pub(super) struct NormalMatrix {
    matrix: Dense<'static, f64>,
    is_member: Vec<bool>,
    /// Rows added or removed since the matrix was last computed afresh.
    updates: usize,
}

impl NormalMatrix {
    pub(super) fn bytes(width: usize) -> usize {
        width.saturating_mul((2 * width + BATCH) * size_of::<f64>())
    }

    pub(super) fn new(rank: usize, problem: &Problem) -> Self {
        let width = rank + problem.totals.len();
        Self {
            matrix: Dense::zeros(width, width),
            is_member: vec![false; problem.size()],
            updates: 0,
        }
    }

    /// Solves by factorising, unless rounding defeats that.
    pub(super) fn solve(
        &mut self,
        factor: &dyn Factor,
        at: &Linearisation,
        mut right: Vec<f64>,
    ) -> Option<Vec<f64>> {
        self.update(factor, at);
        let mut matrix = self.matrix.map(|value| at.step_size * value);
        regulariser(factor, at)
            .into_iter()
            .enumerate()
            .for_each(|(i, extra)| matrix.row_mut(i)[i] += extra);
        jittered_cholesky(matrix)?.solve(&mut right);
        Some(right)
    }

    fn update(&mut self, factor: &dyn Factor, at: &Linearisation) {
        let mut is_free = vec![false; self.is_member.len()];
        at.free.iter().for_each(|&i| is_free[i] = true);
        let changed = (0..is_free.len()).filter(|&i| is_free[i] != self.is_member[i]);
        let (joining, leaving): (Vec<_>, Vec<_>) = changed.partition(|&i| is_free[i]);
        let changes = joining.len() + leaving.len();
        self.updates += changes;
        // Subtracting leaves rounding errors behind, so start afresh now and then.
        if changes >= at.free.len() || self.updates > 8 * at.free.len() {
            self.matrix.values_mut().fill(0.0);
            self.updates = 0;
            self.accumulate(factor, at, at.free, 1.0);
        } else {
            self.accumulate(factor, at, &joining, 1.0);
            self.accumulate(factor, at, &leaving, -1.0);
        }
        self.is_member = is_free;
    }

    fn accumulate(
        &mut self,
        factor: &dyn Factor,
        at: &Linearisation,
        variables: &[usize],
        sign: f64,
    ) {
        let width = self.matrix.rows();
        let mut rows = Dense::zeros(variables.len().min(BATCH), width);
        for batch in variables.chunks(BATCH) {
            let lines = rows.values_mut().par_chunks_mut(width.max(1)).zip(batch);
            lines.with_min_len(grain(4 * width)).for_each(|(line, &i)| {
                line.fill(0.0);
                add_row(factor, at.problem, i, at.scales.steps[i].sqrt(), line);
            });
            let rows = view(&rows).subrows(0, batch.len());
            add_lower(view_mut(&mut self.matrix).transpose_mut(), rows.transpose(), rows, sign);
        }
    }
}

/// Solves approximately, by conjugate gradients, in time and memory that follow the factor's non-zeros.
pub(super) fn iterate(factor: &dyn Factor, at: &Linearisation, mut residual: Vec<f64>) -> Vec<f64> {
    let (rank, width, regulariser) = (factor.rank(), residual.len(), regulariser(factor, at));
    let over_free = |add: &(dyn Fn(usize, f64, &mut [f64]) + Sync)| {
        sum_terms(at.free.len(), width, 2 * factor.row_cost(), |j, sum| {
            add(at.free[j], at.step_size * at.scales.steps[at.free[j]], sum);
        })
    };
    let mut diagonal = over_free(&|i, step, sum| {
        factor.add_squares(i, step, &mut sum[..rank]);
        let rows = sum[rank..].iter_mut().zip(&at.problem.equalities);
        rows.for_each(|(sum, row)| *sum += step * row[i] * row[i]);
    });
    axpy(&mut diagonal, 1.0, &regulariser);
    let scaled =
        |values: &[f64]| values.iter().zip(&diagonal).map(|(v, d)| v / d).collect::<Vec<_>>();

    let (mut solution, mut direction) = (vec![0.0; width], scaled(&residual));
    let mut energy = dot(&residual, &direction);
    let aim = REMAINDER.powi(2) * energy;
    for _ in 0..MOST_ITERATIONS {
        if energy <= aim || at.monitor.check().is_err() {
            break;
        }
        let mut product = over_free(&|i, step, sum| {
            let rows = direction[rank..].iter().zip(&at.problem.equalities);
            let along =
                factor.dot(i, &direction[..rank]) + rows.map(|(d, row)| d * row[i]).sum::<f64>();
            add_row(factor, at.problem, i, step * along, sum);
        });
        product
            .iter_mut()
            .zip(&direction)
            .zip(&regulariser)
            .for_each(|((p, d), extra)| *p += extra * d);
        let length = energy / dot(&direction, &product);
        axpy(&mut solution, length, &direction);
        axpy(&mut residual, -length, &product);
        let mut next = scaled(&residual);
        let last = std::mem::replace(&mut energy, dot(&residual, &next));
        axpy(&mut next, energy / last, &direction);
        direction = next;
    }
    solution
}

/// `diag(1, 1/R)`.
fn regulariser(factor: &dyn Factor, at: &Linearisation) -> Vec<f64> {
    let equalities = at.scales.penalties.iter().map(|penalty| (at.step_size * penalty).recip());
    std::iter::repeat_n(1.0, factor.rank()).chain(equalities).collect()
}

/// Adds a multiple of one variable's row of `G`.
fn add_row(factor: &dyn Factor, problem: &Problem, variable: usize, scale: f64, sum: &mut [f64]) {
    let (own, equalities) = sum.split_at_mut(sum.len() - problem.totals.len());
    factor.add_row(variable, scale, own);
    equalities.iter_mut().zip(&problem.equalities).for_each(|(a, row)| *a += scale * row[variable]);
}
