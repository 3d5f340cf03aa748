//! Kernels and factorisations.

mod cholesky;
mod product;
mod real;
mod simd;

pub use cholesky::Cholesky;
pub use faer::{Accum, MatMut, MatRef};
pub use product::{add_lower, mirror_lower, multiply, product, self_product, view, view_mut};
pub use real::Real;
pub use simd::{axpy, dot, exp_in_place, vectorized};
