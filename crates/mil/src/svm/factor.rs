//! The dual's Hessian as `F F'`, when every kernel has a factor. The terms' columns lie side by side.

use tutelage_linalg::{FactorRows, row_axpy, row_dot, row_norm_squared};
use tutelage_qp::Factor;

use crate::svm::hessian::{DualHessian, Variable};

/// A run of a row of the Hessian's factor: `scale` times a kernel's own row, from column `start`,
/// and then `scale` once more in a column of its own if the bias is absorbed.
struct Piece<'a> {
    start: usize,
    rows: &'a FactorRows<'a>,
    row: usize,
    scale: f64,
    has_constant: bool,
}

impl DualHessian<'_> {
    fn factors(&self) -> (&FactorRows<'_>, Option<&FactorRows<'_>>) {
        let own = self.kernel.factor().expect("a factor is offered only if every kernel has one");
        (own, self.privileged.as_ref().and_then(|privileged| privileged.kernel.factor()))
    }

    /// The factor's columns for one labelling.
    fn labelling_width(&self) -> usize {
        self.factors().0.rank() + usize::from(self.offset > 0.0)
    }

    #[inline(always)]
    fn for_each_piece(&self, index: usize, mut visit: impl FnMut(Piece)) {
        let ((rows, privileged), width) = (self.factors(), self.labelling_width());
        if let Variable::Alpha { sample } = self.variable(index) {
            for t in 0..self.labellings.rows() {
                let (scale, has_constant) = (self.labellings.row(t)[sample], self.offset > 0.0);
                visit(Piece { start: t * width, rows, row: sample, scale, has_constant });
            }
        }
        let mut start = self.labellings.rows() * width;
        if let Some((row, scale)) = self.in_domain(index) {
            visit(Piece { start, rows, row, scale, has_constant: false });
        }
        start += if self.domain.is_some() { rows.rank() } else { 0 };
        if let (Some(rows), Some((row, scale))) = (privileged, self.in_privileged(index)) {
            visit(Piece { start, rows, row, scale, has_constant: false });
        }
    }

    fn total(&self, measure: impl Fn(&FactorRows) -> usize) -> usize {
        let (own, privileged) = self.factors();
        let uses = self.labellings.rows() + usize::from(self.domain.is_some());
        uses * measure(own) + privileged.map_or(0, measure)
    }
}

impl Factor for DualHessian<'_> {
    fn rank(&self) -> usize {
        self.total(|rows| rows.rank()) + self.labellings.rows() * usize::from(self.offset > 0.0)
    }

    fn row_cost(&self) -> usize {
        self.total(|rows| rows.row_cost())
    }

    fn dot(&self, variable: usize, vector: &[f64]) -> f64 {
        let mut sum = 0.0;
        self.for_each_piece(variable, |Piece { start, rows, row, scale, has_constant }| {
            let (run, after) = vector[start..].split_at(rows.rank());
            sum +=
                scale * (row_dot(rows.row(row), run) + if has_constant { after[0] } else { 0.0 });
        });
        sum
    }

    fn add_row(&self, variable: usize, step: f64, vector: &mut [f64]) {
        self.for_each_piece(variable, |Piece { start, rows, row, scale, has_constant }| {
            let (run, after) = vector[start..].split_at_mut(rows.rank());
            row_axpy(run, step * scale, rows.row(row));
            if has_constant {
                after[0] += step * scale;
            }
        });
    }

    fn add_squares(&self, variable: usize, weight: f64, vector: &mut [f64]) {
        self.for_each_piece(variable, |Piece { start, rows, row, scale, has_constant }| {
            let (weight, run) = (weight * scale * scale, &mut vector[start..]);
            rows.row(row).for_each(|column, value| run[column] += weight * value * value);
            if has_constant {
                run[rows.rank()] += weight;
            }
        });
    }

    fn norm_squared(&self, variable: usize) -> f64 {
        let mut sum = 0.0;
        self.for_each_piece(variable, |Piece { rows, row, scale, has_constant, .. }| {
            sum += scale * scale * (row_norm_squared(rows.row(row)) + f64::from(has_constant));
        });
        sum
    }
}
