//! Arithmetic between rows of features and dense vectors.

use rayon::prelude::*;
use tutelage_core::{Dense, Features, Result, Row, Sparse, block_ranges, ensure_count};

use crate::simd::{sum_squared_differences, sum_squares};
use crate::{axpy, dot};

/// `row · vector`.
#[inline]
pub fn row_dot(row: Row, vector: &[f64]) -> f64 {
    match row {
        Row::F32(values) => dot(values, vector),
        Row::F64(values) => dot(values, vector),
        Row::Sparse(indices, values) => {
            // Four sums, so that each addition need not wait for the last.
            let (index_runs, index_rest) = indices.as_chunks::<4>();
            let (value_runs, value_rest) = values.as_chunks::<4>();
            let mut sums = [0.0; 4];
            for (indices, values) in index_runs.iter().zip(value_runs) {
                for lane in 0..4 {
                    sums[lane] += values[lane] * vector[indices[lane] as usize];
                }
            }
            let rest = index_rest.iter().zip(value_rest).map(|(&j, x)| x * vector[j as usize]);
            (sums[0] + sums[1]) + (sums[2] + sums[3]) + rest.sum::<f64>()
        }
    }
}

/// `vector += scale · row`.
#[inline]
pub fn row_axpy(vector: &mut [f64], scale: f64, row: Row) {
    match row {
        Row::F32(values) => axpy(vector, scale, values),
        Row::F64(values) => axpy(vector, scale, values),
        Row::Sparse(..) => row.for_each(|column, value| vector[column] += scale * value),
    }
}

/// `‖row‖²`.
pub fn row_norm_squared(row: Row) -> f64 {
    match row {
        Row::F32(values) => sum_squares(values),
        Row::F64(values) | Row::Sparse(_, values) => dot(values, values),
    }
}

/// `‖row − vector‖²`.
pub(crate) fn distance_squared(row: Row, vector: &[f64]) -> f64 {
    match row {
        Row::F32(values) => sum_squared_differences(values, vector),
        Row::F64(values) => sum_squared_differences(values, vector),
        Row::Sparse(..) => {
            let mut difference = vector.to_vec();
            row_axpy(&mut difference, -1.0, row);
            dot(&difference, &difference)
        }
    }
}

/// Sums `count` terms into a vector of `width`, in parallel but in a fixed order.
///
/// `add(term, sum)` adds one term, at the price of about `cost` multiplications.
pub fn sum_terms(
    count: usize,
    width: usize,
    cost: usize,
    add: impl Fn(usize, &mut [f64]) + Sync,
) -> Vec<f64> {
    const MOST_PARTS: usize = 16;
    let parts = (count * cost / (8 * width).max(1 << 17)).clamp(1, MOST_PARTS);
    let ranges: Vec<_> = block_ranges(count, count.div_ceil(parts)).collect();
    let part = |range: std::ops::Range<usize>| {
        let mut sum = vec![0.0; width];
        range.for_each(|term| add(term, &mut sum));
        sum
    };
    let sums: Vec<_> = ranges.into_par_iter().map(part).collect();
    let total = sums.into_iter().reduce(|mut total, sum| {
        axpy(&mut total, 1.0, &sum);
        total
    });
    total.unwrap_or_else(|| vec![0.0; width])
}

/// How many items, of about `cost` multiplications each, are worth handing to another thread.
pub fn grain(cost: usize) -> usize {
    (1 << 17) / cost.max(8) + 1
}

/// The mean number of values stored in a row.
pub(crate) fn row_cost(features: &Features) -> usize {
    features.stored() / features.rows().max(1) + 1
}

/// The mean of each column.
pub fn column_means(features: &Features) -> Vec<f64> {
    let rows = features.rows();
    let add = |row, sum: &mut [f64]| row_axpy(sum, 1.0, features.row(row));
    let sums = sum_terms(rows, features.columns(), row_cost(features), add);
    sums.into_iter().map(|sum| sum / rows.max(1) as f64).collect()
}

/// The variance of each column about the given means, with the number of rows as the divisor.
pub(crate) fn column_variances(features: &Features, means: &[f64]) -> Vec<f64> {
    let (rows, columns) = (features.rows(), features.columns());
    // Counts of stored values follow the sums, to account for a sparse matrix's zeros.
    let add = |row, totals: &mut [f64]| {
        let (squares, counts) = totals.split_at_mut(columns);
        features.row(row).for_each(|j, value| {
            squares[j] += (value - means[j]).powi(2);
            counts[j] += 1.0;
        });
    };
    let totals = sum_terms(rows, 2 * columns, row_cost(features), add);
    let zeros = |j: usize| rows as f64 - totals[columns + j];
    (0..columns).map(|j| (totals[j] + zeros(j) * means[j].powi(2)) / rows.max(1) as f64).collect()
}

/// Whether so few values differ from zero that sparse arithmetic is the faster.
pub(crate) fn is_mostly_zero(features: &Features) -> bool {
    const SAMPLE: usize = 256;
    let (mut seen, mut non_zero) = (0, 0);
    for row in (0..features.rows()).step_by(features.rows() / SAMPLE + 1) {
        seen += features.columns();
        features.row(row).for_each(|_, value| non_zero += usize::from(value != 0.0));
    }
    non_zero * 16 < seen
}

/// The rows of `top` and then those of `bottom`, stored as `top` is.
pub fn stack(top: &Features, bottom: &Features) -> Result<Features<'static>> {
    ensure_count("columns of the added rows", bottom.columns(), top.columns())?;
    let (rows, columns) = (top.rows() + bottom.rows(), top.columns());
    match top {
        Features::Sparse(top) => {
            let bottom = bottom.to_sparse();
            let parts = [&**top, &bottom].into_iter();
            let rows = parts.flat_map(|part| (0..part.rows()).map(|row| part.entries(row)));
            Sparse::from_rows(columns, rows).map(Features::from)
        }
        Features::F32(top) => {
            let bottom = bottom.to_dense().map(|value| value as f32);
            Dense::new(rows, columns, [top.values(), bottom.values()].concat()).map(Features::from)
        }
        Features::F64(top) => {
            Features::dense(rows, columns, [top.values(), bottom.to_dense().values()].concat())
        }
    }
}
