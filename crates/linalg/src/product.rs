//! Matrix products whose bits do not depend on the number of threads.
//!
//! The output is halved until the pieces are small, by its shape alone, and one thread computes
//! each piece.

use faer::{Accum, MatMut, MatRef};
use tutelage_core::Dense;

use crate::Real;

/// Multiplications below which a product is not worth sharing between threads.
const SHARED_WORK: usize = 1 << 22;
/// The longest side of a piece. Smaller ones spend too much of their time on packing.
const PIECE: usize = 768;

/// A matrix, as faer sees it.
pub fn view<'a, T: Copy>(matrix: &'a Dense<T>) -> MatRef<'a, T> {
    MatRef::from_row_major_slice(matrix.values(), matrix.rows(), matrix.columns())
}

/// A matrix to write to, as faer sees it.
pub fn view_mut<'a, T: Copy>(matrix: &'a mut Dense<T>) -> MatMut<'a, T> {
    let (rows, columns) = (matrix.rows(), matrix.columns());
    MatMut::from_row_major_slice_mut(matrix.values_mut(), rows, columns)
}

/// `left · right`.
pub fn product<T: Real>(left: MatRef<T>, right: MatRef<T>) -> Dense<'static, T> {
    let mut out = Dense::zeros(left.nrows(), right.ncols());
    multiply(view_mut(&mut out), Accum::Replace, left, right, T::from(1.0));
    out
}

/// `out = scale · left · right`, or `+=`, in parallel.
pub fn multiply<T: Real>(
    out: MatMut<T>,
    accum: Accum,
    left: MatRef<T>,
    right: MatRef<T>,
    scale: T,
) {
    multiply_in_pieces(out, accum, left, right, scale, true);
}

fn multiply_in_pieces<T: Real>(
    out: MatMut<T>,
    accum: Accum,
    left: MatRef<T>,
    right: MatRef<T>,
    scale: T,
    is_whole: bool,
) {
    let (rows, columns) = out.shape();
    let longest = rows.max(columns);
    let is_small = rows * columns * left.ncols() < SHARED_WORK;
    if is_small || longest < 32 || (longest <= PIECE && !is_whole) {
        return T::multiply_here(out, accum, left, right, scale);
    }
    let half = (longest / 2).next_multiple_of(16);
    let piece = |out, left, right| multiply_in_pieces(out, accum, left, right, scale, false);
    if rows >= columns {
        let ((top, bottom), (upper, lower)) = (out.split_at_row_mut(half), left.split_at_row(half));
        rayon::join(|| piece(top, upper, right), || piece(bottom, lower, right));
    } else {
        let ((west, east), (first, last)) = (out.split_at_col_mut(half), right.split_at_col(half));
        rayon::join(|| piece(west, left, first), || piece(east, left, last));
    }
}

/// Adds `scale · left · right` to the lower triangle of `out`, for a product known to be symmetric.
///
/// Entries above the diagonal, but near it, change too.
pub fn add_lower<T: Real>(out: MatMut<T>, left: MatRef<T>, right: MatRef<T>, scale: T) {
    let size = out.nrows();
    if size <= 96 {
        return T::multiply_here(out, Accum::Add, left, right, scale);
    }
    let half = (size / 2).next_multiple_of(16);
    let (north_west, _, south_west, south_east) = out.split_at_mut(half, half);
    let ((upper, lower), (first, last)) = (left.split_at_row(half), right.split_at_col(half));
    rayon::join(
        || multiply(south_west, Accum::Add, lower, first, scale),
        || {
            rayon::join(
                || add_lower(north_west, upper, first, scale),
                || add_lower(south_east, lower, last, scale),
            )
        },
    );
}

/// `rows · rows'`, at half the cost of a general product.
pub fn self_product<T: Real>(rows: MatRef<T>) -> Dense<'static, T> {
    let mut out = Dense::zeros(rows.nrows(), rows.nrows());
    add_lower(view_mut(&mut out), rows, rows.transpose(), T::from(1.0));
    mirror_lower(view_mut(&mut out));
    out
}

/// Copies the lower triangle of a square matrix over the upper one.
pub fn mirror_lower<T: Real>(mut matrix: MatMut<T>) {
    let size = matrix.nrows();
    if size <= 16 {
        for row in 0..size {
            for column in 0..row {
                matrix[(column, row)] = matrix[(row, column)];
            }
        }
        return;
    }
    let half = (size / 2).next_multiple_of(8);
    let (north_west, north_east, south_west, south_east) = matrix.split_at_mut(half, half);
    transpose_into(north_east, south_west.as_ref());
    join_if(size > 512, || mirror_lower(north_west), || mirror_lower(south_east));
}

/// Writes the transpose of `from` to `to`, in tiles that stay in the cache.
pub(crate) fn transpose_into<T: Real>(mut to: MatMut<T>, from: MatRef<T>) {
    let (rows, columns) = to.shape();
    let (half, is_large) = ((rows.max(columns) / 2).next_multiple_of(8), rows * columns > 1 << 17);
    if rows.max(columns) <= 64 {
        faer::zip!(&mut to, from.transpose()).for_each(|faer::unzip!(to, from)| *to = *from);
    } else if rows >= columns {
        let ((top, bottom), (west, east)) = (to.split_at_row_mut(half), from.split_at_col(half));
        join_if(is_large, || transpose_into(top, west), || transpose_into(bottom, east));
    } else {
        let ((west, east), (top, bottom)) = (to.split_at_col_mut(half), from.split_at_row(half));
        join_if(is_large, || transpose_into(west, top), || transpose_into(east, bottom));
    }
}

fn join_if(is_worth_it: bool, first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
    if is_worth_it {
        rayon::join(first, second);
    } else {
        first();
        second();
    }
}

/// One row of a row-major matrix.
#[inline(always)]
pub(crate) fn row_of<'a, T>(matrix: &'a mut MatMut<T>, row: usize) -> &'a mut [T] {
    let row = matrix.as_mut().row_mut(row).try_as_row_major_mut();
    row.expect("the matrix is row-major").as_slice_mut()
}
