//! Extrapolation from the last few points. Coordinate descent zigzags down a long valley, and this
//! follows the valley instead.
//!
//! Each point comes with something linear in it that is known already: the gradient, or `F'x`. So
//! the best point in the span of recent moves is found without reading `H`.

use std::collections::VecDeque;

use tutelage_core::Dense;
use tutelage_linalg::axpy;

use crate::iterate::lifted_cholesky;
use crate::problem::difference;

/// The most by which leaps may multiply the rounding errors of an image.
const LOUDEST_NOISE: f64 = 1e4;

/// A point and its image under an affine map, or the difference of two.
#[derive(Clone)]
pub(crate) struct Mark {
    pub(crate) x: Vec<f64>,
    pub(crate) image: Vec<f64>,
}

impl Mark {
    pub(crate) fn minus(&self, other: &Self) -> Self {
        Self { x: difference(&self.x, &other.x), image: difference(&self.image, &other.image) }
    }
}

#[derive(Default)]
pub(crate) struct Momentum {
    /// Up to two, the latest last.
    marks: VecDeque<Mark>,
    /// Bounds the error of the difference of the marks' images, in roundings.
    noise: f64,
}

impl Momentum {
    /// The minimum, bounds aside, over the plane through `here` and the marks, with the noise that
    /// moving there would leave. The objective is given by its derivatives along moves.
    pub(crate) fn extrapolate(
        &self,
        here: &Mark,
        slope: impl Fn(&Mark) -> f64,
        curvature: impl Fn(&Mark, &Mark) -> f64,
    ) -> Option<(Mark, f64)> {
        let moves: Vec<_> = self.marks.iter().map(|mark| here.minus(mark)).collect();
        let count = (!moves.is_empty()).then_some(moves.len())?;
        let matrix = Dense::from_fn(count, count, |s, t| curvature(&moves[s], &moves[t]));
        let mut lengths: Vec<_> = moves.iter().map(|step| -slope(step)).collect();
        lifted_cholesky(matrix)?.solve(&mut lengths);
        let fresh: f64 = lengths.iter().map(|length| length.abs()).sum();
        let noise = lengths[0].abs() * self.noise + fresh;
        let mut far = (noise < LOUDEST_NOISE).then(|| here.clone())?;
        for (step, length) in moves.iter().zip(lengths) {
            axpy(&mut far.x, length, &step.x);
            axpy(&mut far.image, length, &step.image);
        }
        Some((far, noise))
    }

    /// Marks a point, with the `noise` of the leap that reached it, or 0.
    pub(crate) fn remember(&mut self, mark: Mark, noise: f64) {
        if self.marks.len() == 2 {
            self.marks.pop_front();
        }
        self.marks.push_back(mark);
        self.noise = noise + 1.0;
    }
}
