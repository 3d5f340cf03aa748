//! Kernel features of one view's label-free codes, by Nyström's method.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tutelage_core::{Dense, Result, block_ranges};
use tutelage_linalg::{Accum, axpy, dot, exp_in_place, multiply, product, view, view_mut};

use crate::block::Block;
use crate::dictionary::Coder;
use crate::numeric::{factorise, is_finite, is_sound, whitening};

/// Added to the landmarks' kernel, which repeated samples make singular.
const JITTER: f64 = 1e-3;
/// The features that come from one matrix product.
const BAND: usize = 192;

/// A map to features whose dot products approach `exp(−‖z − z′‖² / 2)`, where `z` is a sample's
/// code, scaled to a total variance of 1.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Lift {
    /// From a sample to its code. It is made from the atoms of one moment, and does not follow them.
    projection: Dense<'static, f32>,
    /// `z = scale · code − centre`.
    scale: f32,
    centre: Vec<f32>,
    landmarks: Dense<'static, f32>,
    whitening: Dense<'static, f32>,
}

impl Lift {
    /// Takes the first `landmarks` of the `samples` as landmarks, and the scale from all of them.
    pub(super) fn new(
        atoms: &Dense<f32>,
        ridge: f64,
        samples: &Block,
        landmarks: usize,
    ) -> Result<Self> {
        let projection = Coder::new(atoms, ridge)?.isometric_map(atoms);
        let mut codes = samples.correlations(&projection).map(f64::from);
        let (count, mut centre) = (codes.rows().max(1) as f64, vec![0.0; atoms.rows()]);
        (0..codes.rows()).for_each(|row| axpy(&mut centre, count.recip(), codes.row(row)));
        (0..codes.rows()).for_each(|row| axpy(codes.row_mut(row), -1.0, &centre));
        let variance: f64 = dot(codes.values(), codes.values()) / count;
        // Samples that differ only by rounding give no scale.
        let varies = variance > 1e-10 * dot::<f64, f64>(&centre, &centre) + 1e-40;
        let scale = if varies { variance.sqrt().recip() } else { 1.0 };
        let scaled = |value: f64| (value * scale) as f32;

        let landmarks = codes.slice(0..landmarks.min(codes.rows())).map(scaled);
        let factor = factorise(kernel(&landmarks, &landmarks).map(f64::from), |_| JITTER)?;
        Ok(Self {
            projection,
            scale: scale as f32,
            centre: centre.into_iter().map(scaled).collect(),
            whitening: whitening(&factor, landmarks.rows()),
            landmarks,
        })
    }

    /// The number of features.
    pub(super) fn width(&self) -> usize {
        self.landmarks.rows()
    }

    pub(super) fn projection(&self) -> &Dense<'static, f32> {
        &self.projection
    }

    /// The features of samples that the projection has coded.
    pub(super) fn features(&self, codes: &Dense<f32>) -> Dense<'static, f32> {
        let mut codes = codes.map(|code| self.scale * code);
        (0..codes.rows()).for_each(|row| axpy(codes.row_mut(row), -1.0, &self.centre));
        let kernel = kernel(&codes, &self.landmarks);
        let mut features = Dense::zeros(codes.rows(), self.width());
        // The whitening is upper triangular, so a band of features needs no later landmark.
        for band in block_ranges(self.width(), BAND) {
            let whitening = view(&self.whitening).get(..band.end, band.clone());
            let (kernel, out) = (view(&kernel).get(.., ..band.end), view_mut(&mut features));
            multiply(out.get_mut(.., band), Accum::Replace, kernel, whitening, 1.0);
        }
        features
    }

    pub(super) fn is_sound(&self, atoms: usize, columns: usize) -> bool {
        is_sound(&self.projection, atoms, columns)
            && self.scale.is_finite()
            && (self.centre.len() == atoms && is_finite(&self.centre))
            && is_sound(&self.landmarks, self.width(), atoms)
            && is_sound(&self.whitening, self.width(), self.width())
    }
}

fn kernel(codes: &Dense<f32>, landmarks: &Dense<f32>) -> Dense<'static, f32> {
    let half_square = |row: &[f32]| dot::<f32, f32>(row, row) / 2.0;
    let halves: Vec<_> = (0..landmarks.rows()).map(|at| half_square(landmarks.row(at))).collect();
    let mut values = product(view(codes), view(landmarks).transpose());
    let rows = values.values_mut().par_chunks_mut(halves.len().max(1)).with_min_len(64);
    rows.enumerate().for_each(|(row, values)| {
        let own = half_square(codes.row(row));
        // The floor keeps subnormal numbers, which are slow, out of the later products.
        values.iter_mut().zip(&halves).for_each(|(x, half)| *x = (*x - half - own).max(-30.0));
        exp_in_place(values);
    });
    values
}
