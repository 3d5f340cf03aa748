//! The rows on which the teacher's few parameters are estimated.

use tutelage_core::Dense;
use tutelage_linalg::spaced;

/// About this many rows settle a slope and a bias for each class far better than is needed.
const ROWS: usize = 16_384;
/// However many the labels, each keeps enough rows to show its commoner mistakes.
const LEAST_OF_A_LABEL: usize = 128;
/// The standard errors by which a mean must exceed 0: a one-sided test at 5%.
const SIGNIFICANT: f64 = 1.645;

/// One row of a [`Sample`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Drawn {
    pub row: usize,
    pub label: usize,
    /// The number of rows of mean weight that it stands for.
    pub weight: f64,
    pub is_trusted: bool,
}

/// A sample of each label's rows, in the order of the labels.
#[derive(Debug)]
pub(super) struct Sample {
    pub rows: Vec<Drawn>,
    /// Each label's total weight. The last label is "none of the classes", which no row need have.
    pub totals: Vec<f64>,
}

impl Sample {
    /// Draws from rows whose `labels` are below `width`.
    pub(super) fn new(labels: &[u32], width: usize, weights: &[f64], trusted: &[bool]) -> Self {
        let mut members = vec![Vec::new(); width];
        labels.iter().enumerate().for_each(|(row, &label)| members[label as usize].push(row));
        let unit = weights.iter().sum::<f64>() / weights.len() as f64;
        let (mut rows, mut totals) = (Vec::new(), vec![0.0; width]);
        for (label, members) in members.iter().enumerate() {
            let drawn = spaced(members.len(), LEAST_OF_A_LABEL.max(ROWS / width));
            let drawn: Vec<_> = drawn.map(|at| members[at]).collect();
            let factor = members.len() as f64 / drawn.len() as f64 / unit;
            for row in drawn {
                let weight = factor * weights[row];
                totals[label] += weight;
                rows.push(Drawn { row, label, weight, is_trusted: trusted[row] });
            }
        }
        Self { rows, totals }
    }

    /// The number of labels, "none of the classes" included.
    pub(super) fn width(&self) -> usize {
        self.totals.len()
    }

    /// Each label's share of the weight.
    pub(super) fn shares(&self) -> Vec<f64> {
        let total: f64 = self.totals.iter().sum();
        self.totals.iter().map(|own| own / total).collect()
    }

    /// For each label, the mean of its rows of `table`, which has a row for each of the sample's.
    pub(super) fn label_means(&self, table: &Dense<f32>) -> Dense<'static, f32> {
        let mut means = Dense::zeros(self.width(), table.columns());
        for (at, drawn) in self.rows.iter().enumerate() {
            let share = (drawn.weight / self.totals[drawn.label]) as f32;
            tutelage_linalg::axpy(means.row_mut(drawn.label), share, table.row(at));
        }
        means
    }
}

/// The running mean and variance of weighted values.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    weight: f64,
    squared_weight: f64,
    sum: f64,
    squares: f64,
}

impl Tally {
    pub(super) fn add(&mut self, value: f64, weight: f64) {
        self.weight += weight;
        self.squared_weight += weight * weight;
        self.sum += weight * value;
        self.squares += weight * value * value;
    }

    /// The mean, or 0 of no values.
    pub(super) fn mean(&self) -> f64 {
        if self.weight > 0.0 { self.sum / self.weight } else { 0.0 }
    }

    pub(super) fn deviation(&self) -> f64 {
        (self.squares / self.weight - self.mean().powi(2)).max(0.0).sqrt()
    }

    /// Whether the mean lies above 0 by more than chance would put it.
    pub(super) fn is_clearly_positive(&self) -> bool {
        let count = self.weight * self.weight / self.squared_weight;
        self.mean() * (count - 1.0).sqrt() > SIGNIFICANT * self.deviation()
    }
}

impl FromIterator<(f64, f64)> for Tally {
    /// Adds pairs of a value and its weight.
    fn from_iter<I: IntoIterator<Item = (f64, f64)>>(pairs: I) -> Self {
        let mut tally = Self::default();
        pairs.into_iter().for_each(|(value, weight)| tally.add(value, weight));
        tally
    }
}

/// The least-squares line through points in groups, with one slope and an intercept for each group.
pub(super) struct Trend {
    pub slope: f64,
    /// The slope's inverse variance.
    pub precision: f64,
    /// The variance of the points about the line.
    pub variance: f64,
    pub intercepts: Vec<f64>,
}

impl Trend {
    /// Fits points of a group below `groups`, an x and a y. It is `None` if x varies in no group.
    pub(super) fn fit(points: &[(usize, f64, f64)], groups: usize) -> Option<Self> {
        let mut centres = vec![[Tally::default(); 2]; groups];
        for &(group, x, y) in points {
            centres[group][0].add(x, 1.0);
            centres[group][1].add(y, 1.0);
        }
        let (mut xx, mut xy, mut yy) = (0.0, 0.0, 0.0);
        for &(group, x, y) in points {
            let (x, y) = (x - centres[group][0].mean(), y - centres[group][1].mean());
            (xx, xy, yy) = (xx + x * x, xy + x * y, yy + y * y);
        }
        let slope = xy / xx;
        let variance = ((yy - slope * xy) / points.len() as f64).max(f64::EPSILON);
        let intercepts = centres.iter().map(|[x, y]| y.mean() - slope * x.mean()).collect();
        (xx > f64::EPSILON).then_some(Self {
            slope,
            precision: xx / variance,
            variance,
            intercepts,
        })
    }
}
