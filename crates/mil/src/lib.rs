//! Classifiers for noisy labels, for a second view that exists only at training (privileged
//! information), and for a target domain unlike the training one.
//!
//! | [`Learner`] | Use it for |
//! |---|---|
//! | [`Teacher`] | Labels that are often wrong |
//! | [`RidgeRegression`] | Clean labels, and many classes |
//! | [`BagStatistics`] | Bags whose rows tell the label together |
//! | [`Svm`] | Bags, and the 16 methods of the literature, which all solve one dual problem |
//!
//! Each scales the features and sets its costs from the data. An [`Adaptation`] prepares any of
//! them for unlabelled target rows.
//!
//! ```
//! use tutelage_mil::{Features, Labels, Learner, Teacher, TrainingSet};
//!
//! // The fourth hit for "wedding" shows something else, and its caption gives that away.
//! let frames = Features::dense(8, 1, vec![2.0, 2.2, 1.9, -2.1, -2.0, -1.8, -2.3, -1.9])?;
//! let captions = Features::dense(8, 1, vec![1.0, 0.9, 1.1, 0.0, 0.1, 0.0, 0.2, 0.1])?;
//! let queries = Labels::new([["wedding"; 4], ["other"; 4]].concat())?;
//!
//! let data = TrainingSet::new(&frames, &queries)?.privileged(&captions)?;
//! let model = Teacher::default().fit(&data)?;
//!
//! // Predicting takes the frames alone.
//! let scores = model.scores(&Features::dense(2, 1, vec![2.1, -2.1])?)?;
//! assert_eq!(model.classes(), ["wedding"]);
//! assert!(scores.row(0)[0] > 0.0 && scores.row(1)[0] < 0.0);
//! # Ok::<(), tutelage_mil::Error>(())
//! ```
//!
//! To try several settings on one kernel, make a [`Space`] and a [`Workspace`]. To solve exactly
//! the SVM problem that you pose, with nothing scaled, use [`Settings`] and a [`Trainer`].

mod adapt;
mod bag_statistics;
mod data;
mod embedding;
mod evidence;
mod fit;
mod learner;
mod model;
mod parameter;
mod ridge;
mod space;
mod svm;
mod teacher;
mod workspace;

pub use adapt::{
    Adaptation, Adapted, Alignment, Difference, DomainMaps, SelfTraining, kernel_mean_matching, mmd,
};
pub use bag_statistics::BagStatistics;
pub use data::TrainingSet;
pub use embedding::{Embedding, ViewSettings};
pub use evidence::Evidence;
pub use fit::{Fit, FitStatus, InForce, LowRank, Solve};
pub use learner::{Learner, TargetUse, Uses};
pub use model::{Model, Pooling, Quota};
pub use parameter::Parameter;
pub use ridge::RidgeRegression;
pub use space::{Space, SpaceSettings};
pub use svm::{ClassFit, Costs, KernelSettings, Method, PrivilegedRows, Settings, Svm, Trainer};
pub use teacher::{ClassVerdict, Hearing, RowVerdict, Teacher, Verdict};
pub use tutelage_core::{Bags, Dense, Error, Features, Labels, Memory, Monitor, Result, Sparse};
pub use tutelage_linalg::{Kernel, KernelKind, Scale, Scaling};
pub use workspace::Workspace;
