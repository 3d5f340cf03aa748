//! From log-odds to probabilities.

use crate::{Real, exp_in_place};

/// Replaces scores by their softmax, and returns the logarithm of the sum of their exponentials.
pub fn softmax<T: Real>(scores: &mut [T]) -> f64 {
    let highest = scores.iter().fold(f64::NEG_INFINITY, |high, &score| high.max(score.into()));
    scores.iter_mut().for_each(|score| *score += T::from_f64(-highest));
    exp_in_place(scores);
    let total: f64 = scores.iter().map(|&score| score.into()).sum();
    scores.iter_mut().for_each(|score| *score = *score * T::from_f64(total.recip()));
    highest + total.ln()
}
