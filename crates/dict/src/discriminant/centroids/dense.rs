//! A dense view's centroids, compared in what the codes leave unexplained.
//!
//! With `M` the projection of a row to its code, the dot product is `x'(I − M'M)y`. That is
//! `ridge · x'(D D' + ridge·I)⁻¹y`, which all but ignores the span of the atoms. The sums are of
//! the rows themselves, so they outlast a change of atoms.

use tutelage_core::Dense;
use tutelage_linalg::{Accum, axpy, dot, multiply, product, view, view_mut};

use super::{KernelMap, Overlaps, Profile};
use crate::block::Block;
use crate::numeric::{grow, is_sound};

/// Σ x / ‖x‖, with a row for each class.
#[derive(Clone, Debug)]
pub struct DenseSums(pub Dense<'static, f32>);

impl DenseSums {
    pub(super) fn new(columns: usize) -> Self {
        Self(Dense::zeros(0, columns))
    }

    pub(super) fn add(&mut self, block: &Block, classes: &[usize], count: usize) {
        grow(&mut self.0, count);
        for (row, &class) in classes.iter().enumerate() {
            axpy(self.0.row_mut(class), block.inverse_length(row) as f32, &block.dense_row(row));
        }
    }

    pub(super) fn profile(&self, map: &KernelMap) -> Profile {
        let codes = product(view(&self.0), view(&map.projection).transpose());
        let unexplained = |class| square(self.0.row(class)) - square(codes.row(class));
        Profile { squares: (0..codes.rows()).map(unexplained).collect(), codes }
    }

    pub(super) fn overlaps(
        &self,
        profile: &Profile,
        block: &Block,
        codes: &Dense<f32>,
    ) -> Overlaps {
        let (mut products, centroids) = (block.correlations(&self.0), view(&profile.codes));
        multiply(view_mut(&mut products), Accum::Add, view(codes), centroids.transpose(), -1.0);
        let factors: Vec<_> = (0..block.len()).map(|row| block.inverse_length(row)).collect();
        let unexplained =
            |row: usize| (block.energies[row] - square(codes.row(row))) * factors[row].powi(2);
        Overlaps {
            products: Dense::from_fn(products.rows(), products.columns(), |row, class| {
                factors[row] * f64::from(products.row(row)[class])
            }),
            squares: (0..block.len()).map(unexplained).collect(),
        }
    }

    pub(super) fn is_sound(&self, classes: usize, columns: usize) -> bool {
        is_sound(&self.0, classes, columns)
    }
}

fn square(values: &[f32]) -> f64 {
    dot::<f32, f32>(values, values).into()
}
