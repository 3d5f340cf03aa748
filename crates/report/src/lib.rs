//! Self-contained HTML pages and SVG charts, made from the plain results of `tutelage-pipeline`.
//!
//! A page needs no other file and makes no request, and the user's labels and captions stay text.
//!
//! ```
//! use tutelage_pipeline::example::WebSearch;
//! use tutelage_pipeline::{Features, Labels, Monitor, Options, TrainingData, train};
//! use tutelage_report::{Provenance, evaluation_page};
//!
//! let (web, monitor) = (WebSearch::generate(30, 8, 0), Monitor::default());
//! let data = TrainingData::new(Features::from(web.features), Labels::new(web.queries)?);
//! let classifier = train(&data, &Options::default(), &monitor)?.classifier;
//!
//! let (rows, truth) = (Features::from(web.test_features).into(), Labels::new(web.test_labels)?);
//! let evaluation = classifier.evaluate(&rows, &truth, None, &monitor)?;
//! let page = evaluation_page(&evaluation, "the test rows", &[], &Provenance::default());
//! assert!(page.contains("Confusion matrix"));
//! # Ok::<(), tutelage_pipeline::Error>(())
//! ```

mod chart;
mod comparison;
mod evaluation;
mod page;
mod review;

pub use chart::{Chart, Series};
pub use comparison::comparison_page;
pub use evaluation::evaluation_page;
pub use page::Provenance;
pub use review::{Files, Review, review_page};
