//! The factorisation `A = L L'` of a positive definite matrix.

use std::ops::Range;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{MatMut, MatRef, Par};
use rayon::prelude::*;
use tutelage_core::{Dense, block_ranges};

use crate::{add_lower, axpy, dot, view, view_mut};

/// The size up to which one thread does the work.
const BLOCK: usize = 128;

/// The factorisation `A = L L'` of a positive definite matrix.
#[derive(Clone, Debug)]
pub struct Cholesky {
    /// `L'` in the upper triangle, which is `L` to a column-major reader.
    factor: Dense<'static, f64>,
}

impl Cholesky {
    /// Factorises a symmetric matrix in its own storage, reading only its upper triangle.
    ///
    /// Gives `None` unless the matrix is square and, numerically, positive definite.
    pub fn new(matrix: Dense<f64>) -> Option<Self> {
        let mut factor = matrix.into_owned();
        (factor.rows() == factor.columns()).then_some(())?;
        factorise(view_mut(&mut factor).transpose_mut())?;
        Some(Self { factor })
    }

    fn lower(&self) -> MatRef<'_, f64> {
        view(&self.factor).transpose()
    }

    /// Replaces `b` by `A⁻¹ b`.
    pub fn solve(&self, b: &mut [f64]) {
        for i in 0..b.len() {
            let (column, (solved, rest)) = (self.factor.row(i), b.split_at_mut(i + 1));
            solved[i] /= column[i];
            axpy(rest, -solved[i], &column[i + 1..]);
        }
        for i in (0..b.len()).rev() {
            let column = self.factor.row(i);
            b[i] = (b[i] - dot(&column[i + 1..], &b[i + 1..])) / column[i];
        }
    }

    /// Replaces each row `b` by `A⁻¹ b`.
    pub fn solve_rows(&self, rows: MatMut<f64>) {
        in_column_blocks(rows.transpose_mut(), &|mut block| {
            solve_lower_triangular_in_place(self.lower(), block.as_mut(), Par::Seq);
            solve_upper_triangular_in_place(self.lower().transpose(), block, Par::Seq);
        });
    }

    /// Replaces each row `b` by `L⁻¹ b`, so that dot products of rows become `b' A⁻¹ c`.
    pub fn whiten_rows(&self, rows: MatMut<f64>) {
        whiten(self.lower(), rows);
    }

    /// `A⁻¹`.
    pub fn inverse(&self) -> Dense<'static, f64> {
        let size = self.factor.rows();
        let mut inverse = Dense::from_fn(size, size, |i, j| f64::from(i == j));
        self.solve_rows(view_mut(&mut inverse));
        inverse
    }

    /// The logarithm of the determinant of `A`.
    pub fn log_determinant(&self) -> f64 {
        (0..self.factor.rows()).map(|i| 2.0 * self.factor.row(i)[i].ln()).sum()
    }

    /// The diagonal of `A⁻¹`, at a sixth of the cost of all of it.
    pub(crate) fn inverse_diagonal(&self) -> Vec<f64> {
        let size = self.factor.rows();
        // Column `i` of `L⁻¹` is zero above row `i`, so only the trailing block matters.
        let of_columns = |columns: Range<usize>| {
            let (start, rest) = (columns.start, size - columns.start);
            let mut images = Dense::from_fn(columns.len(), rest, |i, j| f64::from(i == j));
            let trailing = self.lower().submatrix(start, start, rest, rest);
            solve_lower_triangular_in_place(
                trailing,
                view_mut(&mut images).transpose_mut(),
                Par::Seq,
            );
            (0..columns.len()).map(move |i| dot(images.row(i), images.row(i)))
        };
        let blocks: Vec<_> = block_ranges(size, BLOCK).collect();
        blocks.into_par_iter().with_max_len(1).flat_map_iter(of_columns).collect()
    }

    /// Gives the storage back, to hold the next matrix.
    pub fn into_storage(self) -> Dense<'static, f64> {
        self.factor
    }
}

/// Recurs on fixed halves, where faer's own parallel routine would split by the thread count.
fn factorise(matrix: MatMut<f64>) -> Option<()> {
    let size = matrix.nrows();
    if size <= BLOCK {
        let scratch = cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default());
        let mut scratch = MemBuffer::new(scratch);
        let stack = MemStack::new(&mut scratch);
        let done =
            cholesky_in_place(matrix, Default::default(), Par::Seq, stack, Default::default());
        return done.ok().map(drop);
    }
    let half = (size / 2).next_multiple_of(16);
    let (mut head, _, mut panel, mut tail) = matrix.split_at_mut(half, half);
    factorise(head.as_mut())?;
    whiten(head.as_ref(), panel.as_mut());
    add_lower(tail.as_mut(), panel.as_ref(), panel.as_ref().transpose(), -1.0);
    factorise(tail)
}

fn whiten(lower: MatRef<f64>, rows: MatMut<f64>) {
    in_column_blocks(rows.transpose_mut(), &|block| {
        solve_lower_triangular_in_place(lower, block, Par::Seq);
    });
}

fn in_column_blocks(matrix: MatMut<f64>, work: &(impl Fn(MatMut<f64>) + Sync)) {
    let (rows, columns) = matrix.shape();
    if columns <= rows.clamp(BLOCK, 4 * BLOCK) / 2 {
        return work(matrix);
    }
    let (first, last) = matrix.split_at_col_mut((columns / 2).next_multiple_of(16));
    rayon::join(|| in_column_blocks(first, work), || in_column_blocks(last, work));
}
