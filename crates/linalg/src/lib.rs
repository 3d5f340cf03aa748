//! Kernels and factorisations.
