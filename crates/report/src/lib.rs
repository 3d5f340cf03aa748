//! Self-contained HTML pages and SVG charts, made from the plain results of `tutelage-pipeline`.

mod chart;
mod comparison;

pub use chart::{Chart, Series};
pub use comparison::comparison_page;
