//! Gross outliers: sentinels such as −9999, and the rows of a failed extraction.
//!
//! A heavy tail thins out gradually, and is the data's own. An outlier lies beyond a gap in which
//! the column has no value at all.

use rayon::prelude::*;
use tutelage_core::Features;

use crate::{grain, spaced};

/// The rows that show where the bulk of each column lies.
const SAMPLE: usize = 256;
/// With fewer values that differ from the median, that sample says too little of a column.
const LEAST_DIFFERING: usize = 8;
/// An outlier is this many times as far from the median as any ordinary value. A nearer one widens
/// a bounded column by so little that it does no harm.
const GAP: f64 = 8.0;

/// Where one column's ordinary values end.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fence {
    pub median: f64,
    /// The greatest ordinary distance from the median. It is infinite if there are no outliers.
    pub reach: f64,
}

/// Each column's fence among the `counted` rows. What a sparse matrix leaves out is no outlier.
pub(super) fn fences(rows: &Features, counted: &[usize]) -> Vec<Fence> {
    let (medians, bulks): (Vec<_>, Vec<_>) = bulks(rows, counted).into_iter().unzip();
    let distance = |column: usize, value: f64| (value - medians[column]).abs();
    let mut ends = vec![(f64::INFINITY, 0.0_f64); rows.columns()];
    for &row in counted {
        rows.row(row).for_each(|j, x| {
            let beyond = distance(j, x).max(bulks[j]);
            ends[j] = (
                if beyond > 0.0 { ends[j].0.min(beyond) } else { ends[j].0 },
                ends[j].1.max(beyond),
            );
        });
    }
    let has_room = |j: usize| ends[j].1 > GAP * ends[j].0;

    let mut tails: Vec<(usize, f64)> = Vec::new();
    if (0..rows.columns()).any(has_room) {
        for &row in counted {
            rows.row(row).for_each(|j, x| {
                tails.extend(
                    (distance(j, x) > bulks[j] && has_room(j)).then(|| (j, distance(j, x))),
                );
            });
        }
    }
    tails.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let mut fences: Vec<_> =
        medians.iter().map(|&median| Fence { median, reach: f64::INFINITY }).collect();
    for tail in tails.chunk_by(|a, b| a.0 == b.0) {
        let column = tail[0].0;
        // In a column that is nearly always one value, most of the others are ordinary too.
        let start = if bulks[column] > 0.0 { bulks[column] } else { tail[(tail.len() - 1) / 2].1 };
        let reach = up_to_gap(start, tail.iter().map(|entry| entry.1));
        if reach < ends[column].1 {
            fences[column].reach = reach;
        }
    }
    fences
}

/// The greatest of the ascending `distances` that no gap parts from `start`.
fn up_to_gap(start: f64, distances: impl Iterator<Item = f64>) -> f64 {
    distances.fold(start, |reach, next| if next > GAP * reach { reach } else { reach.max(next) })
}

/// Each column's median, and the distance from it within which a sample's ordinary values lie.
///
/// Three quarters of the rows are ordinary in any case. A larger cluster is the data's own.
fn bulks(rows: &Features, counted: &[usize]) -> Vec<(f64, f64)> {
    let sample: Vec<_> = spaced(counted.len(), SAMPLE).map(|at| counted[at]).collect();
    let (count, columns) = (sample.len(), rows.select(&sample).to_sparse().transpose());
    let bulk = |column| {
        let stored = columns.row(column).1;
        if stored.len() < LEAST_DIFFERING.min(count.div_ceil(2)).max(1) {
            return (0.0, 0.0);
        }
        let mut values = stored.to_vec();
        values.resize(count, 0.0);
        let median = *values.select_nth_unstable_by(count / 2, f64::total_cmp).1;
        values.iter_mut().for_each(|value| *value = (*value - median).abs());
        let differing = values.iter().filter(|&&distance| distance > 0.0).count();
        if differing < LEAST_DIFFERING {
            return (median, 0.0);
        }
        let edge = ((count - 1) * 3 / 4).max(count - 1 - differing / 2);
        let (_, &mut start, beyond) = values.select_nth_unstable_by(edge, f64::total_cmp);
        beyond.sort_unstable_by(f64::total_cmp);
        (median, up_to_gap(start, beyond.iter().copied()))
    };
    (0..columns.rows()).into_par_iter().with_min_len(grain(SAMPLE * 16)).map(bulk).collect()
}
