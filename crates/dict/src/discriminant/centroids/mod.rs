//! Evidence that the atoms miss: each sample's cosine with each class's centroid.
//!
//! Atoms follow a wide view's largest variations, which need not be those between its classes. So
//! these sums bypass the codes. Every row counts in them at length 1.

mod dense;
mod sparse;

use tutelage_core::Dense;

pub use self::dense::DenseSums;
pub use self::sparse::{ColumnSums, SparseSums};
use super::kernel_map::KernelMap;
use crate::block::Block;
use crate::scaling::Shape;

/// A centroid that keeps less than this share of its squared length without a sample is empty.
const ROUNDING: f64 = 1e-4;

/// One view's centroids.
#[derive(Clone, Debug)]
pub enum Centroids {
    /// The view is narrow enough for its atoms to span it.
    Needless,
    /// Of a wide, dense view.
    Dense(DenseSums),
    /// Of a sparse view.
    Sparse(SparseSums),
}

/// What all samples' cosines share, for as long as the sums and the map stay as they are.
#[derive(Debug)]
pub(super) struct Profile {
    /// Each centroid's squared length.
    squares: Vec<f64>,
    /// Each centroid's code, if the view is dense.
    codes: Dense<'static, f32>,
}

/// A block's dot products, in the view's own metric.
struct Overlaps {
    /// Of each row with each centroid.
    products: Dense<'static, f64>,
    /// Of each row with itself.
    squares: Vec<f64>,
}

impl Centroids {
    pub(super) fn new(shape: &Shape, atoms: usize) -> Self {
        match shape {
            Shape { is_sparse: true, .. } => Self::Sparse(SparseSums::default()),
            Shape { columns, .. } if *columns > atoms => Self::Dense(DenseSums::new(*columns)),
            _ => Self::Needless,
        }
    }

    /// Adds a block's rows, whose classes are among the first `count`.
    pub(super) fn add(&mut self, block: &Block, classes: &[usize], count: usize) {
        match self {
            Self::Needless => {}
            Self::Dense(sums) => sums.add(block, classes, count),
            Self::Sparse(columns) => columns.add(block, classes),
        }
    }

    pub(super) fn profile(&self, map: &KernelMap, count: usize) -> Profile {
        let uncoded = |squares| Profile { squares, codes: Dense::zeros(0, 0) };
        match self {
            Self::Needless => uncoded(Vec::new()),
            Self::Dense(sums) => sums.profile(map),
            Self::Sparse(columns) => uncoded(columns.squares(count)),
        }
    }

    /// The cosine of each of a block's rows, whose `codes` are given, with each class.
    ///
    /// Rows that were added can be left out of their own centroids, by giving their classes.
    pub(super) fn cosines(
        &self,
        profile: &Profile,
        block: &Block,
        codes: &Dense<f32>,
        left_out: Option<&[usize]>,
    ) -> Option<Dense<'static, f32>> {
        let count = profile.squares.len();
        let Overlaps { products, squares } = match self {
            _ if block.len() == 0 => return None,
            Self::Needless => return None,
            Self::Dense(sums) => sums.overlaps(profile, block, codes),
            Self::Sparse(columns) => columns.overlaps(block, count),
        };
        Some(Dense::from_fn(block.len(), count, |row, class| {
            let (product, own) = (products.row(row)[class], squares[row]);
            let whole = profile.squares[class];
            let (product, square) = match left_out.is_some_and(|of| of[row] == class) {
                true => (product - own, whole - 2.0 * product + own),
                false => (product, whole),
            };
            match own > 0.0 && square > ROUNDING * whole.abs() {
                true => (product / (own * square).sqrt()).clamp(-1.0, 1.0) as f32,
                false => 0.0,
            }
        }))
    }

    pub(super) fn is_sound(&self, shape: &Shape, classes: usize) -> bool {
        match self {
            Self::Needless => true,
            Self::Dense(sums) => sums.is_sound(classes, shape.columns),
            Self::Sparse(columns) => columns.is_sound(classes),
        }
    }
}
