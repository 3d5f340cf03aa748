//! The solver against Clarabel, against the optimality conditions, and on problems with no optimum.

mod conditioning;
mod endings;
mod paths;
mod properties;
mod random;
