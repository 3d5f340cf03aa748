//! Where each column's values lie.

use tutelage_core::Features;

use crate::row_axpy;

/// The widest range that a bounded column has, in its units. A normal one stays within it.
const WIDEST: f64 = 8.0;

/// Where each column's values lie.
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
}

impl Moments {
    /// The moments of the rows whose weight is above 0.
    pub fn new(rows: &Features, weight: impl Fn(usize) -> f64) -> Self {
        let columns = rows.columns();
        let counted: Vec<usize> = (0..rows.rows()).filter(|&row| weight(row) > 0.0).collect();
        let total: f64 = counted.iter().map(|&row| weight(row)).sum();
        let (mut means, mut non_zeros) = (vec![0.0; columns], vec![0; columns]);
        let mut ends = vec![(f64::INFINITY, f64::NEG_INFINITY); columns];
        for &row in &counted {
            row_axpy(&mut means, weight(row) / total, rows.row(row));
            rows.row(row).for_each(|j, x| {
                ends[j] = (ends[j].0.min(x), ends[j].1.max(x));
                non_zeros[j] += usize::from(x != 0.0);
            });
        }
        let range = |(&(low, high), &count): (&(f64, f64), &usize)| match count < counted.len() {
            true => high.max(0.0) - low.min(0.0),
            false => high - low,
        };
        let ranges: Vec<f64> = ends.iter().zip(&non_zeros).map(range).collect();

        // Squares are taken in units of the range, where they neither overflow nor vanish.
        let units: Vec<f64> = ranges.iter().map(|&range| inverse_spread(range)).collect();
        let (mut squares, mut unseen) = (vec![0.0; columns], vec![1.0_f64; columns]);
        for &row in &counted {
            let share = weight(row) / total;
            rows.row(row).for_each(|j, x| {
                squares[j] += share * ((x - means[j]) * units[j]).powi(2);
                unseen[j] -= share;
            });
        }
        let deviation = |j: usize| {
            let zeros = if non_zeros[j] < counted.len() { unseen[j].max(0.0) } else { 0.0 };
            ranges[j] * (squares[j] + zeros * (means[j] * units[j]).powi(2)).sqrt()
        };
        let deviations = (0..columns).map(deviation).collect();
        let density = non_zeros.iter().sum::<usize>() as f64 / (counted.len() * columns) as f64;
        Self { means, deviations, ranges, density }
    }

    /// Each column's deviation, raised where dividing by it would blow rare values up.
    pub fn bounded_deviations(&self) -> Vec<f64> {
        let columns = self.deviations.iter().zip(&self.ranges);
        columns.map(|(deviation, range)| deviation.max(range / WIDEST)).collect()
    }
}

/// `1 / spread`, but 0 for a constant column, which then counts for nothing in new rows either.
pub fn inverse_spread(spread: f64) -> f64 {
    if spread.is_normal() { 1.0 / spread } else { 0.0 }
}
