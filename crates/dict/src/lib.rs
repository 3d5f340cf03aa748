//! Tree-guided multimodal dictionaries, and classifiers on their codes.
//!
//! A sample has several views, such as picture, sound and text, and one class in a tree. Each view
//! learns atoms `D` and codes `aₙ` that minimise
//!
//! ```text
//! ½ Σₙ ‖xₙ − D aₙ‖²  +  (tree_penalty / 2) Σᵥ eᵥ Σₖ sᵥₖ  +  (ridge / 2) Σₙ ‖aₙ‖²,    ‖dₖ‖ ≤ 1
//! ```
//!
//! where `sᵥₖ` is the norm of atom `k`'s codes over the samples at or below node `v`. Classes that
//! are close in the tree thus come to use the same atoms. The penalties suit views whose rows have
//! a length near 1, and by default a model scales them so.
//!
//! ```
//! use tutelage_dict::{ClassTree, Features, Labels, Model, Monitor, Settings, TrainingSet, View};
//!
//! let tree = ClassTree::from_paths([["ball", "soccer"], ["ball", "tennis"], ["snow", "ski"]])?;
//! let picture = Features::dense(4, 2, vec![1.0, 0.1, 0.9, 0.0, 0.1, 1.0, 0.0, 0.9])?;
//! let labels = Labels::new(["soccer", "soccer", "tennis", "tennis"])?;
//! let (views, monitor) = ([View::new("picture", &picture)], Monitor::default());
//!
//! let data = TrainingSet::new(&views, &labels)?.tree(&tree);
//! let mut model = Model::fit(&data, &Settings::default(), &monitor)?.model;
//!
//! // A class that training never saw arrives in the stream.
//! let picture = Features::dense(2, 2, vec![-1.0, 0.0, -0.9, 0.1])?;
//! let views = [View::new("picture", &picture)];
//! model.update(&views, &Labels::new(["ski", "ski"])?, &monitor)?;
//!
//! assert_eq!(model.classes(), ["soccer", "tennis", "ski"]);
//! assert!(model.log_probabilities(&views, &monitor)?.row(0)[2].exp() > 0.5);
//! # Ok::<(), tutelage_dict::Error>(())
//! ```

mod block;
mod classes;
mod dictionary;
mod discriminant;
mod hierarchy;
mod learner;
mod model;
mod numeric;
mod reservoir;
mod samples;
mod scaling;
mod settings;
pub mod state;
mod training;
mod voting;

pub use dictionary::sweep_atoms;
pub use model::{Branch, Model};
pub use samples::View;
pub use settings::{NodeWeights, Rule, Settings};
pub use training::{Fit, TrainingSet};
pub use tutelage_core::{
    ClassTree, Dense, Error, Features, Labels, Memory, Monitor, Result, Sparse,
};
pub use tutelage_linalg::Scale;
