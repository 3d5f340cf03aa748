//! Support vector machines with bags, a privileged view and an MMD term. The three choices are
//! independent, and all 16 methods solve the one problem that [`dual`] poses.

mod binary;
mod class_fit;
mod dual;
mod factor;
mod hessian;
mod learner;
mod methods;
mod settings;
mod trainer;

pub use class_fit::ClassFit;
pub(crate) use hessian::DualHessian;
pub use learner::Svm;
pub use settings::{Costs, KernelSettings, Method, PrivilegedRows, Settings};
pub use trainer::Trainer;
