//! A solver for convex quadratic programs:
//!
//! ```text
//! minimise ½ x'Hx + c'x   subject to   lower ≤ x ≤ upper,   A x = b
//! ```
//!
//! `H` is a [`Hessian`]: positive semidefinite, and never needed whole. Bounds may be infinite.
//! An inequality becomes an equality with a bounded slack variable.
//!
//! With few equalities the solver starts by coordinate descent, and changes to a proximal Newton
//! method once it has counted enough work to pay for that. Either way the result is certified by
//! its [`Residual`], in `f64`. Bad input is an `Err`; how a solve ended is a [`Status`].
//!
//! ```
//! use tutelage_qp::{Dense, DenseHessian, Problem, Solver, Status};
//!
//! // The point of the simplex nearest to (0.9, 0.5, −0.2).
//! let mut identity = DenseHessian::new(Dense::from_fn(3, 3, |i, j| f64::from(i == j)))?;
//! let problem = Problem::new(vec![-0.9, -0.5, 0.2])?
//!     .bounds(vec![0.0; 3], vec![f64::INFINITY; 3])?
//!     .equality(vec![1.0; 3], 1.0)?;
//!
//! let solution = Solver::default().tolerance(1e-9).solve(&mut identity, &problem)?;
//! assert_eq!(solution.status, Status::Converged);
//! assert!((solution.x[0] - 0.7).abs() < 1e-8 && solution.x[2] == 0.0);
//! # Ok::<(), tutelage_qp::Error>(())
//! ```

mod greedy;
mod hessian;
mod iterate;
mod momentum;
mod newton;
mod problem;
mod schedule;
mod selection;
mod solution;
mod solver;
mod sweeps;
mod tolerance;
mod work;
mod working_sets;

pub use hessian::{DenseHessian, Factor, FactoredHessian, Hessian};
pub use problem::Problem;
pub use solution::{Effort, Residual, Solution, Status};
pub use solver::Solver;
pub use tutelage_core::{Dense, Error, Features, Memory, Monitor, Result};
