//! Support vector machines for noisy labels (multi-instance learning), for a second view that
//! exists only at training (privileged information), and for a target domain unlike the training
//! one (MMD). The three choices are independent, and all 16 methods solve one dual problem.
//!
//! [`Settings::fit`] does the whole job. A [`Trainer`] computes the kernels once for many fits.
//!
//! ```
//! use tutelage_mil::{Features, Labels, Method, Settings, TrainingSet};
//!
//! // The third hit for "wedding" shows something else, and its caption gives that away.
//! let frames = Features::dense(6, 1, vec![2.0, 2.2, -2.1, -2.0, -1.8, -2.3])?;
//! let captions = Features::dense(6, 1, vec![1.0, 0.9, 0.0, 0.1, 0.0, 0.2])?;
//! let queries = Labels::new(["wedding", "wedding", "wedding", "other", "other", "other"])?;
//!
//! let data = TrainingSet::new(&frames, &queries)?.privileged(&captions)?;
//! let model = Settings { bag_size: 3, ..Settings::new(Method::Smil) }.fit(&data)?;
//!
//! // Predicting takes the frames alone.
//! let scores = model.scores(&Features::dense(2, 1, vec![2.1, -2.1])?)?;
//! assert_eq!(model.classes(), ["wedding"]);
//! assert!(scores.row(0)[0] > 0.0 && scores.row(1)[0] < 0.0);
//! # Ok::<(), tutelage_mil::Error>(())
//! ```

mod data;
mod dual;
mod factor;
mod fit;
mod hessian;
mod methods;
mod mmd;
mod model;
mod settings;
mod task;
mod trainer;

pub use data::TrainingSet;
pub use fit::{ClassFit, FitStatus};
pub use mmd::{kernel_mean_matching, mmd};
pub use model::{Model, Pooling};
pub use settings::{Costs, KernelSettings, Method, PrivilegedRows, Quota, Settings};
pub use trainer::Trainer;
pub use tutelage_core::{Bags, Dense, Error, Features, Labels, Memory, Monitor, Result, Sparse};
pub use tutelage_linalg::Kernel;
