//! Means of groups of rows.

use rayon::prelude::*;
use tutelage_core::{Dense, Features, Monitor, Result, Sparse, block_ranges};

use crate::low_rank::drawn;
use crate::rounded::RoundedBasis;
use crate::tile::TILE;
use crate::{Basis, Kernel, Real, row_axpy, spaced, view_mut};

/// The rows that are averaged into one cluster's mean, at most and on average.
const ROWS_PER_CLUSTER: usize = 16;

/// Up to `count` means of clusters of `rows`, by one step of k-means from rows drawn by `seed`.
///
/// As landmarks, means serve better than rows do (Zhang, Tsang and Kwok, 2008): they average the
/// noise out, and sparse ones cover more columns. Further steps add next to nothing.
pub fn cluster_means(
    rows: &Features,
    count: usize,
    seed: u64,
    monitor: &Monitor,
) -> Result<Features<'static>> {
    let seeds = drawn(rows.rows(), count.min(rows.rows()), seed);
    let points = rows.select(&seeds);
    // The nearest point is the one with the highest kernel value.
    let basis = RoundedBasis::new(Basis::new(Kernel::rbf_for(&points), points)?);
    let others = spaced(rows.rows(), seeds.len() * ROWS_PER_CLUSTER);
    let others: Vec<_> = others.filter(|row| seeds.binary_search(row).is_err()).collect();
    let nearest = |band: std::ops::Range<usize>| {
        monitor.check()?;
        let mut values = Dense::zeros(band.len(), seeds.len());
        basis.fill(&rows.select(&others[band]), view_mut(&mut values));
        let highest = |row: &[f32]| {
            let top = row.iter().copied().fold(0.0, f32::max);
            row.iter().position(|&value| value == top).unwrap_or_default()
        };
        Ok(values.values().chunks(seeds.len()).map(highest).collect())
    };
    let bands: Vec<_> = block_ranges(others.len(), 2 * TILE).collect();
    let nearest = bands.into_par_iter().map(nearest).collect::<Result<Vec<Vec<_>>>>()?;

    let mut clusters: Vec<_> = seeds.iter().map(|&row| vec![row]).collect();
    for (&row, &cluster) in others.iter().zip(nearest.iter().flatten()) {
        clusters[cluster].push(row);
    }
    group_means(rows, &clusters)
}

/// The mean of each group of `rows`, stored as they are.
pub fn group_means(rows: &Features, groups: &[Vec<usize>]) -> Result<Features<'static>> {
    if let Features::Sparse(sparse) = rows {
        let shares = |group: &Vec<usize>| -> Vec<_> {
            let entries = group.iter().flat_map(|&row| sparse.entries(row));
            entries.map(|(column, value)| (column, value / group.len() as f64)).collect()
        };
        return Sparse::from_rows(rows.columns(), groups.iter().map(shares)).map(Features::from);
    }
    let mut means = Dense::zeros(groups.len(), rows.columns());
    for (at, group) in groups.iter().enumerate() {
        for &row in group {
            row_axpy(means.row_mut(at), 1.0 / group.len() as f64, rows.row(row));
        }
    }
    Ok(if let Features::F32(_) = rows { means.map(f32::from_f64).into() } else { means.into() })
}
