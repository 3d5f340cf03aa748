//! Counted work, which decides when the solver changes path. The clock never does, so that the
//! same problem always gets the same answer.
//!
//! The unit is one multiplication by a value read from memory.

/// Multiplications in a factorisation or a matrix product that cost as much as one unit.
const BLOCKED_SPEEDUP: f64 = 12.0;
/// Newton steps in a typical solve.
const NEWTON_STEPS: f64 = 30.0;

/// Reading one row of a factor, out of order.
pub(crate) fn row(row_cost: usize) -> f64 {
    2.0 * row_cost as f64 + 250.0
}

/// The least work between two extrapolations that keeps their own cost small.
pub(crate) fn between_extrapolations(size: usize, rank: usize) -> f64 {
    100.0 * (size + rank / 2) as f64
}

/// Choosing and reading a `set` among `size` variables, and the gradient after some `changed`.
pub(crate) fn around_set(size: usize, set: usize, changed: usize) -> f64 {
    (size * (changed + 50) + 8 * set * set) as f64
}

/// Solving a working set of `size` variables, `free` of them free, by Newton's method.
pub(crate) fn dense_newton(size: usize, free: usize) -> f64 {
    let (size, free) = (size as f64, free as f64);
    NEWTON_STEPS * (free.powi(3) / 6.0 / BLOCKED_SPEEDUP + 4.0 * size * free + 300.0 * size)
}

/// Solving a problem of `size` variables by Newton's method on a factor.
pub(crate) fn factor_newton(size: usize, rank: usize, row_cost: usize) -> f64 {
    let (size, rank) = (size as f64, rank as f64);
    let step = rank.powi(3) / 6.0 / BLOCKED_SPEEDUP + size * (row_cost as f64 / 2.0 + 60.0);
    NEWTON_STEPS * step + size * rank * rank / BLOCKED_SPEEDUP
}

/// The same, with directions from conjugate gradients.
pub(crate) fn iterative_newton(size: usize, rank: usize, row_cost: usize) -> f64 {
    const ITERATIONS: f64 = 50.0;
    NEWTON_STEPS * ITERATIONS * (size * (row_cost + 30) + 10 * rank + 10_000) as f64
}

/// The work done since a measure of error last halved.
pub(crate) struct Patience {
    best: f64,
    pub(crate) spent: f64,
}

impl Patience {
    pub(crate) fn new() -> Self {
        Self { best: f64::INFINITY, spent: 0.0 }
    }

    pub(crate) fn record(&mut self, error: f64, work: f64) {
        self.spent += work;
        if error < self.best / 2.0 {
            *self = Self { best: error, spent: 0.0 };
        }
    }
}
