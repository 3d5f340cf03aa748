//! Kernel features of one view's label-free codes, by Nyström's method.

use tutelage_core::{Dense, Result};
use tutelage_linalg::{Kernel, Nystrom, axpy, dot, self_product, view, view_mut};

use crate::block::Block;
use crate::dictionary::Coder;
use crate::numeric::{factorise, is_finite, is_sound};

/// Added to the landmarks' kernel, which repeated samples make singular. It is well above
/// rounding, so that the features which rounding would decide stay small.
const JITTER: f64 = 1e-3;

/// A map to features whose dot products approach `exp(−‖z − z′‖² / 2)`, where `z` is a sample's
/// code, scaled to a total variance of 1.
#[derive(Clone, Debug)]
pub struct KernelMap {
    /// From a sample to its code. It is made from the atoms of one moment, and does not follow them.
    pub projection: Dense<'static, f32>,
    /// `z = scale · code − centre`.
    pub scale: f32,
    /// The mean of the scaled codes.
    pub centre: Vec<f32>,
    /// From `z` to the features. Its landmarks are the `z` of some samples.
    pub nystrom: Nystrom,
}

impl KernelMap {
    /// Takes the first `landmarks` of the `samples` as landmarks, and the scale from all of them.
    pub(super) fn new(
        atoms: &Dense<f32>,
        ridge: f64,
        samples: &Block,
        landmarks: usize,
    ) -> Result<Self> {
        let projection = without_idle_rows(Coder::new(atoms, ridge)?.isometric_map(atoms))?;
        let mut codes = samples.correlations(&projection).map(f64::from);
        let (count, mut centre) = (codes.rows().max(1) as f64, vec![0.0; projection.rows()]);
        (0..codes.rows()).for_each(|row| axpy(&mut centre, count.recip(), codes.row(row)));
        (0..codes.rows()).for_each(|row| axpy(codes.row_mut(row), -1.0, &centre));
        let variance: f64 = dot(codes.values(), codes.values()) / count;
        // Samples that differ only by rounding give no scale.
        let varies = variance > 1e-10 * dot::<f64, f64>(&centre, &centre) + 1e-40;
        let scale = if varies { variance.sqrt().recip() } else { 1.0 };
        let scaled = |value: f64| (value * scale) as f32;

        let landmarks = codes.slice(0..landmarks.min(codes.rows())).map(scaled);
        Ok(Self {
            projection,
            scale: scale as f32,
            centre: centre.into_iter().map(scaled).collect(),
            nystrom: Nystrom::with_jitter(Kernel::Rbf { gamma: 0.5 }, landmarks.into(), JITTER)?,
        })
    }

    /// The number of features.
    pub(super) fn width(&self) -> usize {
        self.nystrom.rank()
    }

    /// The `z` of samples that the projection has coded.
    pub(super) fn standardised(&self, codes: &Dense<f32>) -> Dense<'static, f32> {
        let mut codes = codes.map(|code| self.scale * code);
        (0..codes.rows()).for_each(|row| axpy(codes.row_mut(row), -1.0, &self.centre));
        codes
    }

    /// The features of samples that the projection has coded.
    pub(super) fn features(&self, codes: &Dense<f32>) -> Result<Dense<'static, f32>> {
        // A view that no kept sample had has no landmarks.
        if self.width() == 0 {
            return Ok(Dense::zeros(codes.rows(), 0));
        }
        self.nystrom.features(&self.standardised(codes).into())
    }

    /// The length of a code.
    pub(super) fn code_width(&self) -> usize {
        self.centre.len()
    }

    pub(super) fn is_sound(&self, atoms: usize, columns: usize) -> bool {
        (1..=atoms).contains(&self.code_width())
            && is_sound(&self.projection, self.code_width(), columns)
            && (self.scale.is_finite() && is_finite(&self.centre))
            && self.nystrom.landmarks().columns() == self.code_width()
    }
}

/// A map with the same distances as `projection`, and no more rows than columns.
fn without_idle_rows(projection: Dense<'static, f32>) -> Result<Dense<'static, f32>> {
    let columns = projection.columns();
    if projection.rows() <= columns {
        return Ok(projection);
    }
    // With L L' = M'M, the map L' = L⁻¹ M'M keeps lengths. M shortens every vector, so the shift
    // that makes the factorisation safe needs no scale.
    let mut metric = self_product(view(&projection.map(f64::from)).transpose());
    factorise(metric.clone(), |_| 1e-12)?.whiten_rows(view_mut(&mut metric));
    Ok(Dense::from_fn(columns, columns, |row, column| metric.row(column)[row] as f32))
}
