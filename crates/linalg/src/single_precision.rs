//! The RBF kernel in single precision, at twice the rate.

use faer::{Accum, MatMut, MatRef};
use rayon::prelude::*;
use tutelage_core::{Dense, Features};

use crate::product::row_of;
use crate::{Real, dot, grain, row_axpy, vectorized, view};

/// Points `z`, centred and scaled so that the kernel is `exp(z·z' − ½‖z‖² − ½‖z'‖²)`.
#[derive(Clone, Debug)]
pub(crate) struct SingleRbf {
    points: Dense<'static, f32>,
    halves: Vec<f32>,
}

impl SingleRbf {
    pub(crate) fn new(rows: &Features, centre: &[f64], gamma: f64) -> Self {
        let (columns, scale) = (rows.columns(), (2.0 * gamma).sqrt());
        let (mut points, mut halves) = (Dense::zeros(rows.rows(), columns), vec![0.0; rows.rows()]);
        let lines = points.values_mut().par_chunks_mut(columns.max(1)).zip(&mut halves).enumerate();
        lines.with_min_len(grain(4 * columns)).for_each(|(i, (point, half))| {
            let mut moved = centre.to_vec();
            row_axpy(&mut moved, -1.0, rows.row(i));
            *half = (gamma * dot(&moved, &moved)) as f32;
            point.iter_mut().zip(moved).for_each(|(out, value)| *out = (scale * value) as f32);
        });
        Self { points, halves }
    }

    /// The largest error to expect in a sum of one point's kernel values, with weights of size 1.
    pub(crate) fn noise(&self) -> f64 {
        let squares = self.halves.iter().map(|&half| (1.0 + f64::from(half)).powi(2));
        1.5 * f64::from(f32::EPSILON) * squares.sum::<f64>().sqrt()
    }

    /// The largest `½‖z‖²`, to which the error of an exponent is proportional.
    pub(crate) fn largest_exponent(&self) -> f32 {
        self.halves.iter().copied().fold(0.0, f32::max)
    }

    /// Writes the kernel between the `left` points and the first of these to the row-major `out`.
    pub(crate) fn fill(&self, left: &Self, mut out: MatMut<f32>) {
        // The floor keeps subnormal numbers, which are slow, out of later products.
        const FLOOR: f32 = -50.0;
        let points = view(&self.points).subrows(0, out.ncols()).transpose();
        f32::multiply_here(out.as_mut(), Accum::Replace, view(&left.points), points, 1.0);
        for (i, &own) in left.halves.iter().enumerate() {
            let products = row_of(&mut out, i);
            vectorized(
                #[inline(always)]
                || {
                    for (product, half) in products.iter_mut().zip(&self.halves) {
                        *product = (*product - (own + half)).max(FLOOR).exp_inline();
                    }
                },
            );
        }
    }

    pub(crate) fn select(&self, chosen: &[usize]) -> Self {
        Self {
            points: self.points.select(chosen),
            halves: chosen.iter().map(|&j| self.halves[j]).collect(),
        }
    }

    /// Gives `visit` each of the `left` points' kernel values with the `chosen` ones of these.
    pub(crate) fn for_each_row(
        &self,
        left: &Self,
        chosen: &[usize],
        scratch: &mut Vec<f32>,
        visit: impl FnMut(usize, &[f64]),
    ) {
        match chosen.first() {
            Some(&first) if chosen.windows(2).all(|pair| pair[0] + 1 == pair[1]) => {
                let points = view(&self.points).subrows(first, chosen.len());
                left.against(points, &self.halves[first..][..chosen.len()], scratch, visit);
            }
            _ => {
                let right = self.select(chosen);
                left.against(view(&right.points), &right.halves, scratch, visit);
            }
        }
    }

    fn against(
        &self,
        others: MatRef<f32>,
        halves: &[f32],
        products: &mut Vec<f32>,
        mut visit: impl FnMut(usize, &[f64]),
    ) {
        let (height, width) = (self.halves.len(), halves.len());
        products.resize(height * width, 0.0);
        let out = MatMut::from_row_major_slice_mut(products, height, width);
        f32::multiply_here(out, Accum::Replace, view(&self.points), others.transpose(), 1.0);
        let mut values = vec![0.0; width];
        for (i, (products, &own)) in products.chunks_mut(width.max(1)).zip(&self.halves).enumerate()
        {
            vectorized(
                #[inline(always)]
                || {
                    for (product, half) in products.iter_mut().zip(halves) {
                        *product = (*product - (own + half)).exp_inline();
                    }
                    values.iter_mut().zip(&*products).for_each(|(value, &k)| *value = k.into());
                },
            );
            visit(i, &values);
        }
    }
}
