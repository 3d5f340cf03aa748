//! Scaling a view as it streams, so that its rows have a length near 1 whatever its width.

use std::ops::Range;

use rayon::prelude::*;
use tutelage_core::{
    Dense, Error, Features, Monitor, Result, Row, RowSource, Sparse, block_ranges, ensure_count,
};
use tutelage_linalg::{Moments, Scale, Scaling, Step, dot, row_norm_squared, spaced};

use crate::View;

/// Rows are read in pieces of about this many values, which stay in the cache.
const PIECE: usize = 1 << 17;
/// A view with a smaller share of non-zero values is kept sparse, whichever way it came.
const SPARSE_BELOW: f64 = 1.0 / 16.0;
/// A scaling is fitted to rows with about this many values, within the limits of [`SAMPLE_ROWS`].
const SAMPLE_VALUES: usize = 1 << 20;
const SAMPLE_ROWS: (usize, usize) = (512, 16_384);
/// The most deviations from its mean that a value counts for, and the most usual lengths that a row
/// does. Measurements seldom reach it, and a placeholder such as −9999 does little harm from there.
const FARTHEST: f64 = 8.0;

/// What a model remembers of a view.
#[derive(Clone, Debug)]
pub struct Shape {
    /// The name by which it is given.
    pub name: String,
    /// Its number of features.
    pub columns: usize,
    /// Whether its scaled rows are kept in sparse storage.
    pub is_sparse: bool,
    /// The map from a user's rows to those that the model sees.
    pub scaling: Scaling,
    /// What the scaled rows are then held to.
    pub limits: Limits,
}

/// Bounds on a scaled row. The sums forget nothing, so one wild row would outweigh all others.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// A value of greater size is cut down to this.
    pub value: f32,
    /// A longer row is then shortened to this.
    pub length: f32,
}

impl Limits {
    /// Only keeps a finite value finite in single precision, so that errors name the true cause.
    pub const NONE: Self = Self { value: f32::MAX, length: f32::INFINITY };

    /// For rows whose usual length is 1, however that is spread over their columns.
    pub(crate) const OF_LENGTH: Self = Self { value: FARTHEST as f32, length: FARTHEST as f32 };

    fn apply(self, row: &mut [f32]) {
        row.iter_mut().for_each(|value| *value = value.clamp(-self.value, self.value));
        let length = dot::<f32, f32>(row, row).sqrt();
        if length > self.length {
            row.iter_mut().for_each(|value| *value *= self.length / length);
        }
    }
}

impl Shape {
    /// Fits `scale` to a sample of the rows that have the view. A bad row is refused here, wherever
    /// it stands, before the long work.
    pub(crate) fn fit(view: View, scale: Scale, monitor: &Monitor) -> Result<Self> {
        let (sample, columns) = (view.sample(monitor)?, view.rows.columns());
        let mut non_zeros = 0;
        for row in 0..sample.rows() {
            sample.row(row).for_each(|_, value| non_zeros += usize::from(value != 0.0));
        }
        let is_sparse = (non_zeros as f64) < SPARSE_BELOW * (sample.rows() * columns) as f64;
        let (scaling, limits) = match scale {
            Scale::Standard if is_sparse => to_unit_median_length(&sample),
            Scale::Standard => standardised(&sample),
            _ => (Scaling::fit(scale, &sample, |_| 1.0, false), Limits::NONE),
        };
        Ok(Self { name: view.name.into(), columns, is_sparse, scaling, limits })
    }

    /// The rows of `view` under this scaling.
    pub(crate) fn scaled<'a>(&'a self, view: View<'a>) -> Result<Scaled<'a>> {
        let what = format!("columns of view {:?}", view.name);
        ensure_count(&what, view.rows.columns(), self.columns)?;
        Ok(Scaled { view, shape: self })
    }

    pub(crate) fn is_sound(&self) -> bool {
        self.columns > 0
            && self.scaling.width(self.columns).is_ok_and(|width| width == self.columns)
            && self.limits.value > 0.0
            && self.limits.length > 0.0
    }
}

/// Centring would fill the zeros, and a factor for each column would inflate rare words.
fn to_unit_median_length(sample: &Features) -> (Scaling, Limits) {
    let lengths = (0..sample.rows()).map(|row| row_norm_squared(sample.row(row)).sqrt());
    let mut lengths: Vec<_> = lengths.filter(|length| length.is_normal()).collect();
    lengths.sort_unstable_by(f64::total_cmp);
    let factor = lengths.get(lengths.len() / 2).map_or(1.0, |median| median.recip());
    (Step::Stretch { factors: vec![factor; sample.columns()] }.into(), Limits::OF_LENGTH)
}

/// Gives every column the same variance, and the rows a total variance of 1.
fn standardised(sample: &Features) -> (Scaling, Limits) {
    let Moments { means, deviations, .. } = Moments::new(sample, |_| 1.0);
    let varying = || deviations.iter().copied().filter(|deviation| deviation.is_normal());
    let share = (varying().count().max(1) as f64).sqrt().recip();
    // A column that is constant so far may vary in the stream, presumably as the widest does.
    let widest = varying().reduce(f64::max).unwrap_or(1.0);
    let factor = |&deviation: &f64| share / if deviation.is_normal() { deviation } else { widest };
    let step =
        Step::Standardise { centres: means, factors: deviations.iter().map(factor).collect() };
    (step.into(), Limits { value: (FARTHEST * share) as f32, ..Limits::OF_LENGTH })
}

impl View<'_> {
    /// Some rows as they were given, and whether each has the view.
    fn read(&self, run: Range<usize>) -> Result<(Features<'_>, Vec<bool>)> {
        let rows = self.rows.block(run.clone())?;
        let placed = |error| match error {
            Error::NotFinite { what, row, column, value } => {
                Error::NotFinite { what, row: run.start + row, column, value }
            }
            other => other,
        };
        let mut present = rows.present_rows(&format!("view {:?}", self.name)).map_err(placed)?;
        if self.blank_is_missing {
            for (row, is_present) in present.iter_mut().enumerate() {
                *is_present &= !rows.row(row).all(|value| value == 0.0);
            }
        }
        Ok((rows, present))
    }

    /// Rows that have the view, from all over it.
    fn sample(&self, monitor: &Monitor) -> Result<Features<'static>> {
        let columns = self.rows.columns();
        let check = |run| monitor.check().and_then(|()| Ok(self.read(run)?.1));
        let present = in_order(pieces(0..self.rows.rows(), columns), check)?.into_iter().flatten();
        let present: Vec<_> = present.zip(0..).filter_map(|(is, row)| is.then_some(row)).collect();
        if present.is_empty() {
            return Err(Error::Data(format!("view {:?}: every row is missing", self.name)));
        }
        let count = (SAMPLE_VALUES / columns).clamp(SAMPLE_ROWS.0, SAMPLE_ROWS.1);
        let entries =
            |at: usize| Ok(non_zeros(self.rows.block(present[at]..present[at] + 1)?.row(0)));
        let rows = spaced(present.len(), count).map(entries).collect::<Result<Vec<_>>>()?;
        Ok(Sparse::from_rows(columns, rows)?.into())
    }
}

/// The runs, within `rows`, that are read at a time.
fn pieces(rows: Range<usize>, columns: usize) -> Vec<Range<usize>> {
    let shifted = |run: Range<usize>| rows.start + run.start..rows.start + run.end;
    block_ranges(rows.len(), PIECE / columns).map(shifted).collect()
}

/// Works on the pieces in parallel. Of several errors, it gives the first piece's.
fn in_order<T: Send>(
    pieces: Vec<Range<usize>>,
    work: impl Fn(Range<usize>) -> Result<T> + Send + Sync,
) -> Result<Vec<T>> {
    pieces.into_par_iter().map(work).collect::<Vec<_>>().into_iter().collect()
}

fn non_zeros(row: Row) -> Vec<(u32, f64)> {
    let mut entries = Vec::new();
    row.for_each(|at, value| entries.extend((value != 0.0).then_some((at as u32, value))));
    entries
}

/// A view whose blocks are scaled as they are read. All that a missing row stores is NaN.
pub(crate) struct Scaled<'a> {
    view: View<'a>,
    shape: &'a Shape,
}

impl Scaled<'_> {
    fn dense(&self, run: Range<usize>, out: &mut [f32]) -> Result<()> {
        let (rows, present) = self.view.read(run)?;
        let rows = self.shape.scaling.apply(&rows)?;
        for (row, out) in out.chunks_mut(self.shape.columns).enumerate() {
            match rows.row(row) {
                _ if !present[row] => out.fill(f32::NAN),
                Row::F32(values) => out.copy_from_slice(values),
                values => values.for_each(|at, value| out[at] = value as f32),
            }
            self.shape.limits.apply(out);
        }
        Ok(())
    }

    fn sparse(&self, run: Range<usize>) -> Result<Vec<Vec<(u32, f64)>>> {
        let (rows, present) = self.view.read(run)?;
        let rows = self.shape.scaling.apply(&rows)?;
        let entries = |(row, is_present): (usize, bool)| {
            let entries = if is_present { non_zeros(rows.row(row)) } else { vec![(0, f64::NAN)] };
            let mut values: Vec<_> = entries.iter().map(|&(_, value)| value as f32).collect();
            self.shape.limits.apply(&mut values);
            entries.into_iter().zip(values).map(|((at, _), value)| (at, value.into())).collect()
        };
        Ok(present.into_iter().enumerate().map(entries).collect())
    }
}

impl RowSource for Scaled<'_> {
    fn rows(&self) -> usize {
        self.view.rows.rows()
    }

    fn columns(&self) -> usize {
        self.shape.columns
    }

    fn block(&self, rows: Range<usize>) -> Result<Features<'_>> {
        let (columns, pieces) = (self.columns(), pieces(rows.clone(), self.columns()));
        if self.shape.is_sparse {
            let parts = in_order(pieces, |run| self.sparse(run))?;
            return Ok(Sparse::from_rows(columns, parts.into_iter().flatten())?.into());
        }
        let mut block = Dense::<f32>::zeros(rows.len(), columns);
        let size = pieces.first().map_or(1, |piece| piece.len() * columns);
        let parts = block.values_mut().par_chunks_mut(size).zip(pieces);
        let outcomes: Vec<_> = parts.map(|(out, run)| self.dense(run, out)).collect();
        outcomes.into_iter().collect::<Result<()>>()?;
        Ok(block.into())
    }
}

/// Each of `views` under its own name, with the rows that `sources` has for it.
pub(crate) fn named<'a>(views: &[View<'a>], sources: &'a [impl RowSource]) -> Vec<View<'a>> {
    views.iter().zip(sources).map(|(view, rows)| View::new(view.name, rows)).collect()
}
