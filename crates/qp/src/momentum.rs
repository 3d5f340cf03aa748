//! Extrapolation from the last few points. Coordinate descent zigzags down a long valley, and this
//! follows the valley instead.
//!
//! Each point comes with something linear in it that is known already: the gradient, or `F'x`. So
//! the best point in the span of recent moves is found without reading `H`.

use std::collections::VecDeque;

use tutelage_core::Dense;
use tutelage_linalg::axpy;

use crate::iterate::jittered_cholesky;
use crate::problem::difference;

/// The most by which extrapolations may multiply the rounding errors of an image.
const GREATEST_AMPLIFICATION: f64 = 1e4;

/// A point and its image under an affine map, or the difference of two.
#[derive(Clone)]
pub(crate) struct Snapshot {
    pub(crate) x: Vec<f64>,
    pub(crate) image: Vec<f64>,
}

impl Snapshot {
    pub(crate) fn minus(&self, other: &Self) -> Self {
        Self { x: difference(&self.x, &other.x), image: difference(&self.image, &other.image) }
    }
}

#[derive(Default)]
pub(crate) struct Momentum {
    /// Up to two, the latest last.
    snapshots: VecDeque<Snapshot>,
    /// Bounds the error of the difference of the snapshots' images, in roundings.
    amplification: f64,
}

impl Momentum {
    /// The minimum, bounds aside, over the plane through `here` and the snapshots, and by how much
    /// moving there amplifies rounding errors. The objective is given by its derivatives along moves.
    pub(crate) fn plane_minimum(
        &self,
        here: &Snapshot,
        slope: impl Fn(&Snapshot) -> f64,
        curvature: impl Fn(&Snapshot, &Snapshot) -> f64,
    ) -> Option<(Snapshot, f64)> {
        let moves: Vec<_> = self.snapshots.iter().map(|snapshot| here.minus(snapshot)).collect();
        let count = (!moves.is_empty()).then_some(moves.len())?;
        let matrix = Dense::from_fn(count, count, |s, t| curvature(&moves[s], &moves[t]));
        let mut lengths: Vec<_> = moves.iter().map(|step| -slope(step)).collect();
        jittered_cholesky(matrix)?.solve(&mut lengths);
        let fresh: f64 = lengths.iter().map(|length| length.abs()).sum();
        let amplification = lengths[0].abs() * self.amplification + fresh;
        let mut far = (amplification < GREATEST_AMPLIFICATION).then(|| here.clone())?;
        for (step, length) in moves.iter().zip(lengths) {
            axpy(&mut far.x, length, &step.x);
            axpy(&mut far.image, length, &step.image);
        }
        Some((far, amplification))
    }

    /// Keeps a point, with the `amplification` of the extrapolation that reached it, or 0.
    pub(crate) fn remember(&mut self, snapshot: Snapshot, amplification: f64) {
        if self.snapshots.len() == 2 {
            self.snapshots.pop_front();
        }
        self.snapshots.push_back(snapshot);
        self.amplification = amplification + 1.0;
    }
}
