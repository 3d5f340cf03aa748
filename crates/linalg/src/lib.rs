//! Kernels and factorisations, with the same bits on any number of threads.
//!
//! Kernel values come from matrix products, a tile at a time, with SIMD chosen at run time. A
//! [`Gram`] holds a training set's kernel matrix within a memory bound, [`Samples`] reads it for
//! one solve, and an [`Expansion`] is the fitted result.
//!
//! ```
//! use tutelage_linalg::{Dense, Features, Gram, GramSettings, Kernel, Monitor};
//!
//! let rows = Features::dense(3, 1, vec![0.0, 1.0, 3.0])?;
//! let kernel = Kernel::Rbf { gamma: 0.5 };
//! assert!((kernel.matrix(&rows, &rows)?.row(0)[1] - f64::exp(-0.5)).abs() < 1e-14);
//!
//! // f(x) = k(x, 0) − k(x, 3) is zero half way between the two.
//! let monitor = Monitor::default();
//! let gram = Gram::new(kernel, &rows, None, &GramSettings::default(), &monitor)?;
//! let f = gram.expansion(&Dense::new(1, 3, vec![1.0, 0.0, -1.0])?, vec![0.0])?;
//! assert!(f.evaluate(&Features::dense(1, 1, vec![1.5])?, &monitor)?.row(0)[0].abs() < 1e-14);
//! # Ok::<(), tutelage_linalg::Error>(())
//! ```

mod basis;
mod cache;
mod cholesky;
mod clusters;
mod expansion;
mod factor;
mod gram;
mod groups;
mod kernel;
mod kernel_ridge;
mod low_rank;
mod nystrom;
mod pages;
mod pca;
mod pooled;
mod precomputed;
mod product;
mod real;
mod rounded;
mod rows;
mod samples;
mod scaling;
mod simd;
mod single_precision;
mod softmax;
mod spaced;
mod stored;
mod tile;

use basis::Basis;
pub use cholesky::Cholesky;
pub use clusters::{cluster_means, group_means};
pub use expansion::{Expansion, Support, project};
pub use factor::FactorRows;
pub use faer::{Accum, MatMut, MatRef};
pub use gram::{Gram, GramSettings, MeanSimilarity};
pub use groups::Groups;
pub use kernel::{Kernel, KernelKind};
pub use kernel_ridge::{Approximation, RidgeKernel, RidgeSolution, RidgeSolver};
pub use nystrom::Nystrom;
pub use pca::principal_directions;
pub use product::{add_lower, mirror_lower, multiply, product, self_product, view, view_mut};
pub use real::Real;
pub use rows::{column_means, grain, row_axpy, row_dot, row_norm_squared, stack, sum_terms};
pub use samples::Samples;
pub use scaling::{Limits, Moments, Scale, Scaling, Step, inverse_spread};
pub use simd::{axpy, dot, exp_in_place, vectorized};
pub use softmax::softmax;
pub use spaced::{spaced, spaced_rows};
pub use stored::add_rows;
pub use tutelage_core::{Dense, Error, Features, Memory, Monitor, Result, Sparse};
