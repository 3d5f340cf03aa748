//! Where each column's values lie.

use tutelage_core::Features;

use super::outliers::fences;
use super::step::Limits;

/// The widest range that a bounded column has, in its units. A normal one stays within it.
const WIDEST: f64 = 8.0;
/// The units in the last place by which a sum or a product of a few numbers may be off.
const ROUNDING: f64 = 16.0;

/// Where each column's ordinary values lie.
///
/// Gross outliers take no part, and a column that varies only by rounding counts as constant.
#[derive(Clone, Debug)]
pub struct Moments {
    /// Each column's mean.
    pub means: Vec<f64>,
    /// Each column's standard deviation.
    pub deviations: Vec<f64>,
    /// Each column's greatest value less its least.
    pub ranges: Vec<f64>,
    /// The share of all values that differ from zero.
    pub density: f64,
    /// For the columns that have outliers, limits that hold those near the other values.
    pub limits: Vec<Limits>,
}

impl Moments {
    /// The moments of the rows whose weight is above 0.
    pub fn new(rows: &Features, weight: impl Fn(usize) -> f64) -> Self {
        let columns = rows.columns();
        let counted: Vec<usize> = (0..rows.rows()).filter(|&row| weight(row) > 0.0).collect();
        let total: f64 = counted.iter().map(|&row| weight(row)).sum();
        let fences = fences(rows, &counted);
        let ordinary = |j: usize, x: f64| {
            if (x - fences[j].median).abs() > fences[j].reach { fences[j].median } else { x }
        };

        let (mut means, mut non_zeros) = (vec![0.0; columns], vec![0; columns]);
        let mut ends = vec![(f64::INFINITY, f64::NEG_INFINITY); columns];
        for &row in &counted {
            let share = weight(row) / total;
            rows.row(row).for_each(|j, x| {
                let x = ordinary(j, x);
                means[j] += share * x;
                ends[j] = (ends[j].0.min(x), ends[j].1.max(x));
                non_zeros[j] += usize::from(x != 0.0);
            });
        }
        let range = |(&(low, high), &count): (&(f64, f64), &usize)| match count < counted.len() {
            true => range_beyond_rounding(low.min(0.0), high.max(0.0)),
            false => range_beyond_rounding(low, high),
        };
        let ranges: Vec<f64> = ends.iter().zip(&non_zeros).map(range).collect();

        // Squares are taken in units of the range, where they neither overflow nor vanish.
        let units: Vec<f64> = ranges.iter().map(|&range| inverse_spread(range)).collect();
        let (mut squares, mut unseen) = (vec![0.0; columns], vec![1.0_f64; columns]);
        for &row in &counted {
            let share = weight(row) / total;
            rows.row(row).for_each(|j, x| {
                squares[j] += share * ((ordinary(j, x) - means[j]) * units[j]).powi(2);
                unseen[j] -= share;
            });
        }
        let deviation = |j: usize| {
            let zeros = if non_zeros[j] < counted.len() { unseen[j].max(0.0) } else { 0.0 };
            ranges[j] * (squares[j] + zeros * (means[j] * units[j]).powi(2)).sqrt()
        };
        let deviations: Vec<_> = (0..columns).map(deviation).collect();

        let limits = (0..columns).filter(|&j| fences[j].reach.is_finite()).map(|column| {
            let reach = ranges[column].max(WIDEST * deviations[column]);
            Limits { column, low: means[column] - reach, high: means[column] + reach }
        });
        let density = non_zeros.iter().sum::<usize>() as f64 / (counted.len() * columns) as f64;
        Self { limits: limits.collect(), means, deviations, ranges, density }
    }

    /// Each column's deviation, raised where dividing by it would blow rare values up.
    pub fn bounded_deviations(&self) -> Vec<f64> {
        let columns = self.deviations.iter().zip(&self.ranges);
        columns.map(|(deviation, range)| deviation.max(range / WIDEST)).collect()
    }
}

/// `high − low`, or 0 if rounding alone can explain it.
fn range_beyond_rounding(low: f64, high: f64) -> f64 {
    let is_within = |precision: f64| {
        // What is left when numbers near 1 cancel is a few of their last places, whereas values
        // that are small by their unit have all their digits.
        let is_residue = [low, high].iter().all(|end| (end / precision * 256.0).fract() == 0.0);
        high - low <= ROUNDING * precision * low.abs().max(high.abs()).max(is_residue.into())
    };
    // Large whole numbers, such as counts, are exact in any precision.
    let is_single =
        [low, high].iter().all(|&end| f64::from(end as f32) == end) && (high - low).fract() != 0.0;
    if is_within(f64::EPSILON) || (is_single && is_within(f32::EPSILON.into())) {
        0.0
    } else {
        high - low
    }
}

/// `1 / spread`, but 0 for a constant column, which then counts for nothing in new rows either.
pub fn inverse_spread(spread: f64) -> f64 {
    if spread.is_normal() { 1.0 / spread } else { 0.0 }
}
