//! Target rows that belong to no domain: failed extractions, sentinels, unrelated material.
//!
//! A few of them would pass for a shift, and then distort the statistics that align the domains.

use tutelage_core::{Error, Features, Result};

use tutelage_linalg::spaced_rows;
use tutelage_linalg::{Moments, inverse_spread};

/// The training rows that show how far a domain's own rows reach.
const SOURCE_ROWS: usize = 1000;
/// The quantile of their distances that counts as their reach. They may have outliers too.
const REACH: f64 = 0.99;
/// How far beyond that reach an outlier lies.
const MARGIN: f64 = 1.25;
/// No row is an outlier within this many median distances.
const LEAST_FENCE: f64 = 2.0;
/// Rounds of narrowing a domain to the half of its rows that is nearest its centre.
const ROUNDS: usize = 3;

/// The target without its outliers, borrowed if it has none.
pub(crate) fn without_outliers<'a>(
    target: &'a Features,
    source: &Features,
) -> Result<Features<'a>> {
    let source = spaced_rows(source, SOURCE_ROWS);
    let mut kept: Vec<_> = (0..target.rows()).collect();
    // Rows of zeros need not lie far out, but they are suspect where the training rows have fewer.
    if blank_share(target) > 2.0 * blank_share(&source) {
        kept.retain(|&row| !is_blank(target, row));
    }
    if kept.is_empty() {
        return Err(Error::Data("every target row is all zeros".into()));
    }

    let units = Moments::new(&source, |_| 1.0).bounded_deviations();
    let usual = distances_from_bulk(&source, &Vec::from_iter(0..source.rows()), &units);
    let found = distances_from_bulk(target, &kept, &units);
    let median = quantile(&found, 0.5);
    let widening = (median * inverse_spread(quantile(&usual, 0.5))).max(1.0);
    let fence = (MARGIN * widening * quantile(&usual, REACH)).max(LEAST_FENCE * median);
    let kept = within(fence, &kept, &found);
    Ok(if kept.len() == target.rows() { target.view() } else { target.select(&kept) })
}

fn is_blank(rows: &Features, row: usize) -> bool {
    rows.row(row).all(|x| x == 0.0)
}

fn blank_share(rows: &Features) -> f64 {
    (0..rows.rows()).filter(|&row| is_blank(rows, row)).count() as f64 / rows.rows() as f64
}

/// How far each of `rows` lies from the mean of their central half, in that half's deviations or
/// in `least_units`, whichever are larger.
fn distances_from_bulk(features: &Features, rows: &[usize], least_units: &[f64]) -> Vec<f64> {
    let distances_from = |bulk: &[usize]| -> Vec<f64> {
        let moments = Moments::new(features, |row| f64::from(bulk.binary_search(&row).is_ok()));
        let units = moments.deviations.iter().zip(least_units);
        let factors: Vec<_> = units.map(|(own, least)| inverse_spread(own.max(*least))).collect();
        let square = |j: usize, x: f64| ((x - moments.means[j]) * factors[j]).powi(2);
        // A sparse row starts as a row of zeros, which its stored values then replace.
        let is_sparse = matches!(features, Features::Sparse(_));
        let of_zero = |j| if is_sparse { square(j, 0.0) } else { 0.0 };
        let of_zeros: f64 = (0..features.columns()).map(of_zero).sum();
        let distance = |&row: &usize| {
            let mut sum = of_zeros;
            features.row(row).for_each(|j, x| sum += square(j, x) - of_zero(j));
            sum.max(0.0).sqrt()
        };
        rows.iter().map(distance).collect()
    };
    (0..ROUNDS).fold(distances_from(rows), |distances, _| {
        distances_from(&within(quantile(&distances, 0.5), rows, &distances))
    })
}

fn within(fence: f64, rows: &[usize], distances: &[f64]) -> Vec<usize> {
    let near = rows.iter().zip(distances).filter(|&(_, &distance)| distance <= fence);
    near.map(|(&row, _)| row).collect()
}

fn quantile(values: &[f64], share: f64) -> f64 {
    let rank = (share * values.len() as f64) as usize;
    *values.to_vec().select_nth_unstable_by(rank, f64::total_cmp).1
}
