//! Running class means and within-class scatter of features whose views may be missing.

use std::ops::Range;

use tutelage_core::{Dense, Result};
use tutelage_linalg::{Cholesky, add_lower, axpy, view, view_mut};

use crate::numeric::{factorise, grow, is_finite, is_sound};
use crate::samples::Pattern;

/// A guess at the variance within a class, which counts as one sample. That of all kernel features
/// is about 0.6, and too high a guess would merge classes that have one sample each.
const FIRST_NOISE: f64 = 0.15;

/// Features of some samples, with the views side by side. A missing view's columns are ignored.
pub(super) struct Embedded {
    pub(super) values: Dense<'static, f32>,
    pub(super) patterns: Vec<Pattern>,
}

/// The classes' means, and the scatter about them.
#[derive(Clone, Debug)]
pub struct ClassMoments {
    /// One for each view.
    pub views: Vec<ViewMoments>,
    /// The upper triangle of the scatter W, row by row.
    pub scatter: Vec<f64>,
}

/// The classes' means in one view.
#[derive(Clone, Debug)]
pub struct ViewMoments {
    /// A row for each class.
    pub means: Dense<'static, f64>,
    /// How many samples of each class had the view.
    pub counts: Vec<usize>,
}

impl ViewMoments {
    /// The scatter's degrees of freedom, plus one so that it can divide.
    fn freedom(&self) -> f64 {
        self.counts.iter().map(|&count| count.saturating_sub(1) as f64).sum::<f64>() + 1.0
    }
}

impl ClassMoments {
    pub(super) fn new(widths: impl Iterator<Item = usize>) -> Self {
        let empty = |width| ViewMoments { means: Dense::zeros(0, width), counts: Vec::new() };
        let mut moments = Self { views: widths.map(empty).collect(), scatter: Vec::new() };
        moments.scatter = vec![0.0; triangle(moments.width())];
        moments
    }

    pub(super) fn width(&self) -> usize {
        self.views.iter().map(|view| view.means.columns()).sum()
    }

    /// A row for each class, with the views side by side.
    pub(super) fn means(&self) -> Dense<'static, f64> {
        join(&self.views.iter().map(|view| &view.means).collect::<Vec<_>>())
    }

    /// The views of a pattern, each with its columns among the features.
    pub(super) fn spans(&self, pattern: Pattern) -> Vec<(usize, Range<usize>)> {
        let mut end = 0;
        let span = |(at, view): (usize, &ViewMoments)| {
            let start = end;
            end += view.means.columns();
            (pattern >> at & 1 == 1).then_some((at, start..end))
        };
        self.views.iter().enumerate().filter_map(span).collect()
    }

    /// Row `at` of the scatter, from the diagonal on.
    fn scatter_row(&self, at: usize) -> Range<usize> {
        let (end, left) = (self.scatter.len(), self.width() - at);
        end - triangle(left)..end - triangle(left - 1)
    }

    /// Adds samples by Welford's recurrence. A missing view has a residual of zero, which keeps
    /// the scatter semidefinite and each view's own part of it exact.
    pub(super) fn add(&mut self, samples: Embedded, classes: &[usize], class_count: usize) {
        let Embedded { values: mut residuals, patterns } = samples;
        for (at, span) in self.spans(Pattern::MAX) {
            let ViewMoments { means, counts } = &mut self.views[at];
            grow(means, class_count);
            counts.resize(class_count, 0);
            for (row, &class) in classes.iter().enumerate() {
                if patterns[row] >> at & 1 == 0 {
                    continue;
                }
                counts[class] += 1;
                let share = (counts[class] as f64).recip();
                let weight = (1.0 - share).sqrt();
                let values = &mut residuals.row_mut(row)[span.clone()];
                for (value, mean) in values.iter_mut().zip(means.row_mut(class)) {
                    let deviation = f64::from(*value) - *mean;
                    *mean += share * deviation;
                    *value = (weight * deviation) as f32;
                }
            }
        }
        let (width, residuals) = (self.width(), view(&residuals));
        let mut products = Dense::zeros(width, width);
        add_lower(view_mut(&mut products).transpose_mut(), residuals.transpose(), residuals, 1.0);
        for at in 0..width {
            let row = self.scatter_row(at);
            axpy(&mut self.scatter[row], 1.0, &products.row(at)[at..]);
        }
    }

    /// A view's total variance within a class.
    pub(super) fn noise(&self, view: usize) -> f64 {
        let columns = self.spans(1 << view).into_iter().flat_map(|(_, span)| span);
        let trace: f64 = columns.map(|at| self.scatter[self.scatter_row(at).start]).sum();
        (trace + FIRST_NOISE) / self.views[view].freedom()
    }

    /// The part of the moments that concerns samples with the views of `pattern`.
    pub(super) fn marginal(&self, pattern: Pattern) -> Marginal<'_> {
        let most = self.views.iter().map(ViewMoments::freedom).fold(1.0, f64::max);
        let scaled = |(view, span): (usize, Range<usize>)| {
            let scale = (self.views[view].freedom() / most).sqrt();
            span.map(move |column| (column, scale))
        };
        let columns = self.spans(pattern).into_iter().flat_map(scaled).collect();
        Marginal { moments: self, columns, freedom: most }
    }

    pub(super) fn is_sound(&self, widths: &[usize], classes: usize) -> bool {
        let fits = |(view, &width): (&ViewMoments, &usize)| {
            view.counts.len() == classes
                && view.counts.iter().all(|&count| count < usize::MAX / 8 / classes)
                && is_sound(&view.means, classes, width)
        };
        (self.views.len() == widths.len() && self.views.iter().zip(widths).all(fits))
            && (self.scatter.len() == triangle(self.width()) && is_finite(&self.scatter))
    }
}

/// A Gaussian's marginal on some views is just its rows and columns for those views.
pub(super) struct Marginal<'a> {
    moments: &'a ClassMoments,
    /// Each column, and a factor that makes up for the smaller scatter of a view seen less often.
    columns: Vec<(usize, f64)>,
    /// The degrees of freedom to which those factors bring every view.
    pub(super) freedom: f64,
}

impl Marginal<'_> {
    /// The marginal's columns of some rows of features, with their factors.
    pub(super) fn restrict<T: Copy + Into<f64>>(&self, rows: &Dense<T>) -> Dense<'static, f64> {
        Dense::from_fn(rows.rows(), self.columns.len(), |row, at| {
            let (column, scale) = self.columns[at];
            scale * rows.row(row)[column].into()
        })
    }

    /// The factors of `W + penalty·I`.
    pub(super) fn factor(&self, penalty: f64) -> Result<Cholesky> {
        let (size, mut trace) = (self.columns.len(), 0.0);
        let mut scatter = Dense::zeros(size, size);
        for (at, &(first, _)) in self.columns.iter().enumerate() {
            let row = &self.moments.scatter[self.moments.scatter_row(first)];
            for (to, (column, _)) in scatter.row_mut(at)[at..].iter_mut().zip(&self.columns[at..]) {
                *to = row[column - first];
            }
            trace += row[0];
        }
        // The scatter comes from single precision, whose rounding grows with the samples.
        factorise(scatter, |_| penalty + 1e-7 * trace)
    }
}

/// The views' rows for each class, side by side.
pub(super) fn join(views: &[&Dense<f64>]) -> Dense<'static, f64> {
    let mut joined = Dense::zeros(views[0].rows(), views.iter().map(|view| view.columns()).sum());
    for class in 0..joined.rows() {
        let values = views.iter().flat_map(|view| view.row(class));
        joined.row_mut(class).iter_mut().zip(values).for_each(|(to, &value)| *to = value);
    }
    joined
}

fn triangle(side: usize) -> usize {
    side * (side + 1) / 2
}
