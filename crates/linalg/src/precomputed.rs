//! Checks that a matrix given as a kernel is one.

use tutelage_core::{Dense, Error, Features, Memory, Monitor, Result, block_ranges};

use crate::Cholesky;

/// The error allowed in an entry, relative to the largest on the diagonal: that of six digits.
const ROUNDING: f64 = 1e-5;
/// The most rows tested together for definiteness, which takes cubic time.
const LARGEST_TEST: usize = 4096;

/// Refuses a matrix that is not square, symmetric and positive semidefinite, rounding aside.
///
/// Definiteness is tested on interleaved principal blocks as large as `memory` allows, so it is
/// exact for up to 4,096 rows and a necessary condition beyond.
pub(crate) fn ensure_kernel(matrix: &Features, memory: Memory, monitor: &Monitor) -> Result<()> {
    let refuse = |cause: String| Err(Error::Data(format!("a precomputed kernel must be {cause}")));
    let size = matrix.rows();
    if matrix.columns() != size {
        return refuse(format!("square, but this one is {size} × {}", matrix.columns()));
    }
    let entry = |i: usize, j: usize| match matrix {
        Features::F32(matrix) => matrix.row(i)[j].into(),
        Features::F64(matrix) => matrix.row(i)[j],
        Features::Sparse(matrix) => {
            let (indices, values) = matrix.row(i);
            indices.binary_search(&(j as u32)).map_or(0.0, |at| values[at])
        }
    };
    let slack = ROUNDING * (0..size).map(|i| entry(i, i)).fold(f64::MIN_POSITIVE, f64::max);
    for rows in block_ranges(size, 32) {
        monitor.check()?;
        let mut pairs = (0..rows.end).flat_map(|j| rows.clone().map(move |i| (i, j)));
        if let Some((i, j)) = pairs.find(|&(i, j)| (entry(i, j) - entry(j, i)).abs() > slack) {
            let (value, mirrored, i, j) = (entry(i, j), entry(j, i), i + 1, j + 1);
            return refuse(format!(
                "symmetric, but row {i}, column {j} is {value} and row {j}, column {i} is {mirrored}"
            ));
        }
    }
    let blocks = size.div_ceil((memory.0 / size_of::<f64>()).isqrt().clamp(2, LARGEST_TEST));
    for first in 0..blocks {
        monitor.check()?;
        let rows: Vec<_> = (first..size).step_by(blocks).collect();
        let jitter = slack * (rows.len() as f64).sqrt() / 4.0;
        let jittered =
            |i: usize, j: usize| entry(rows[i], rows[j]) + if i == j { jitter } else { 0.0 };
        if Cholesky::new(Dense::from_fn(rows.len(), rows.len(), jittered)).is_none() {
            return refuse("positive semidefinite, but this one has a negative eigenvalue".into());
        }
    }
    Ok(())
}
