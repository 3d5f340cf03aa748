//! The book's classifier for one view: a softmax on the training codes, by stochastic descent.

use rand::seq::SliceRandom;
use tutelage_core::{Dense, Monitor, Result};
use tutelage_linalg::{Accum, axpy, multiply, product, softmax, view, view_mut};

use crate::numeric::{generator, grow, is_finite, is_sound};

/// The samples in one step.
const STEP: usize = 32;
/// The step size for each sample, for codes whose mean squared length is 1.
const RATE: f32 = 0.05;
/// Batch training makes this many passes, or more until it has taken `LEAST_STEPS`.
const PASSES: usize = 20;
const LEAST_STEPS: usize = 1000;

/// One view's softmax.
#[derive(Clone, Debug)]
pub struct Voter {
    /// A row for each class.
    pub weights: Dense<'static, f32>,
    /// One for each class.
    pub biases: Vec<f32>,
    /// The training codes' mean squared length.
    pub energy: f32,
}

impl Voter {
    /// Learns from the given `rows` of `codes` and `classes`.
    pub(crate) fn fit(
        codes: &Dense<f32>,
        classes: &[usize],
        mut rows: Vec<usize>,
        seed: u64,
        monitor: &Monitor,
    ) -> Result<Self> {
        let squares: f64 = codes.values().iter().map(|&code| f64::from(code).powi(2)).sum();
        let energy = Some((squares / rows.len() as f64) as f32).filter(|&energy| energy > 1e-12);
        let weights = Dense::zeros(0, codes.columns());
        let mut voter = Self { weights, biases: Vec::new(), energy: energy.unwrap_or(1.0) };
        let class_count = classes.iter().max().map_or(0, |last| last + 1);
        let passes = PASSES.max(LEAST_STEPS / rows.len().div_ceil(STEP));
        for pass in 0..passes {
            monitor.report("passes of a softmax", pass, passes)?;
            rows.shuffle(&mut generator(seed, pass));
            for step in rows.chunks(STEP) {
                let classes: Vec<_> = step.iter().map(|&row| classes[row]).collect();
                voter.learn(&codes.select(step), &classes, class_count);
            }
        }
        Ok(voter)
    }

    pub(crate) fn learn(&mut self, codes: &Dense<f32>, classes: &[usize], class_count: usize) {
        grow(&mut self.weights, class_count);
        self.biases.resize(class_count, 0.0);
        for (classes, start) in classes.chunks(STEP).zip((0..).step_by(STEP)) {
            let codes = codes.slice(start..start + classes.len());
            let mut errors = self.probabilities(&codes);
            for (row, &class) in classes.iter().enumerate() {
                errors.row_mut(row)[class] -= 1.0;
                axpy(&mut self.biases, -RATE, errors.row(row));
            }
            let (weights, rate) = (view_mut(&mut self.weights), RATE / self.energy);
            multiply(weights, Accum::Add, view(&errors).transpose(), view(&codes), -rate);
        }
    }

    pub(crate) fn probabilities(&self, codes: &Dense<f32>) -> Dense<'static, f32> {
        let mut scores = product(view(codes), view(&self.weights).transpose());
        for row in 0..scores.rows() {
            axpy(scores.row_mut(row), 1.0, &self.biases);
            softmax(scores.row_mut(row));
        }
        scores
    }

    pub(crate) fn is_sound(&self, atoms: usize, classes: usize) -> bool {
        is_sound(&self.weights, classes, atoms)
            && (self.biases.len() == classes && is_finite(&self.biases))
            && (f32::MIN_POSITIVE..f32::MAX).contains(&self.energy)
    }
}
