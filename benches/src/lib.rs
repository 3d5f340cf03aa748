//! Generated data for the benchmarks.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use tutelage_core::{Dense, Features, Labels, Result};

/// A matrix of standard normal values.
pub fn normal(seed: u64, rows: usize, columns: usize) -> Dense<'static, f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    Dense::from_fn(rows, columns, |_, _| random.sample(StandardNormal))
}

/// The results of one web search among other rows.
#[derive(Debug)]
pub struct Search {
    /// Two overlapping classes, in 50 columns.
    pub frames: Features<'static>,
    /// A view that tells the classes apart better.
    pub captions: Features<'static>,
    /// Rows from a shifted domain.
    pub target: Features<'static>,
    /// A third of the rows are hits, labelled 1, and a quarter of those are wrong.
    pub queries: Labels,
}

impl Search {
    /// A search among `rows` rows.
    pub fn new(rows: usize) -> Result<Self> {
        let is_true = |row: usize| f64::from(row < rows / 3 && !row.is_multiple_of(4));
        let view = |seed, columns, gap: f64| {
            let noise = normal(seed, rows, columns);
            let unit = (columns as f64).sqrt();
            Dense::from_fn(rows, columns, |i, j| (noise.row(i)[j] + gap * is_true(i)) / unit).into()
        };
        Ok(Self {
            frames: view(1, 50, 0.3),
            captions: view(2, 20, 1.0),
            target: normal(3, rows / 4, 50).map(|value| (value + 0.2) / 50_f64.sqrt()).into(),
            queries: Labels::new((0..rows).map(|row| if row < rows / 3 { "1" } else { "0" }))?,
        })
    }
}
