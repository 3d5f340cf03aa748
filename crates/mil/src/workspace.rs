//! The work that successive fits share.

use tutelage_core::{Dense, Monitor, Result};
use tutelage_linalg::RidgeKernel;

use crate::space::Space;
use crate::svm::{ClassFit, Method, Trainer};

/// A [`Space`], with the kernel matrices and solutions that the last fit left for the next.
///
/// It holds the matrices of one kind of learner at a time, so that they can take all the memory.
///
/// ```
/// use tutelage_mil::{Features, Labels, Learner, Monitor, Parameter, RidgeRegression};
/// use tutelage_mil::{Space, SpaceSettings, TrainingSet, Workspace};
///
/// let rows = Features::dense(4, 1, vec![0.0, 1.0, 4.0, 5.0])?;
/// let labels = Labels::new(["low", "low", "high", "high"])?;
/// let space = Space::new(&TrainingSet::new(&rows, &labels)?, &SpaceSettings::default())?;
///
/// let costs = [0.1, 1.0, 10.0];
/// let mut workspace = Workspace::new(&space, costs.len(), &Monitor::default());
/// for c in costs {
///     let ridge = RidgeRegression { c: Parameter::Absolute(c), ..RidgeRegression::default() };
///     assert_eq!(ridge.learn(&mut workspace)?.in_force.c, c);
/// }
/// # Ok::<(), tutelage_mil::Error>(())
/// ```
#[derive(Debug)]
pub struct Workspace<'a> {
    /// The rows and kernels.
    pub space: &'a Space<'a>,
    /// Follows, and can cancel, every fit.
    pub monitor: Monitor,
    /// The number of fits that are planned.
    pub(crate) fits: usize,
    /// The soft labels that a teacher last gave, beside its settings.
    pub(crate) taught: Option<([f64; 3], Dense<'static, f32>)>,
    kernel: Option<RidgeKernel<'a>>,
    duals: Option<Duals<'a>>,
}

/// The kernels of the SVMs, and the last solutions on them.
#[derive(Debug)]
pub(crate) struct Duals<'a> {
    pub trainer: Trainer<'a>,
    /// A fit for each class, from which the same method can start at another cost.
    pub last: Option<(Method, Vec<ClassFit>)>,
}

impl<'a> Workspace<'a> {
    /// An empty workspace for about so many `fits`. For several, it pays to keep whole matrices.
    pub fn new(space: &'a Space, fits: usize, monitor: &Monitor) -> Self {
        Self { space, monitor: monitor.clone(), fits, taught: None, kernel: None, duals: None }
    }

    /// Frees the matrices, for a learner that needs the memory for its own.
    pub fn clear(&mut self) {
        (self.kernel, self.duals) = (None, None);
    }

    /// The features' kernel, in a form that ridge regression can factorise.
    pub(crate) fn ridge_kernel(&mut self) -> Result<&RidgeKernel<'a>> {
        self.duals = None;
        let Space { features, gram: settings, .. } = self.space;
        let kernel = match self.kernel.take() {
            Some(kernel) => kernel,
            None => {
                RidgeKernel::new(features.kernel, &features.rows, None, settings, &self.monitor)?
            }
        };
        Ok(self.kernel.insert(kernel))
    }

    /// The SVMs' kernels, with or without the privileged view's.
    pub(crate) fn duals(&mut self, privileged: bool) -> Result<&mut Duals<'a>> {
        self.kernel = None;
        let duals = match self.duals.take().filter(|held| held.trainer.has_view() == privileged) {
            Some(duals) => duals,
            None => {
                let trainer = Trainer::in_space(self.space, privileged, self.fits, &self.monitor)?;
                Duals { trainer, last: None }
            }
        };
        Ok(self.duals.insert(duals))
    }
}
