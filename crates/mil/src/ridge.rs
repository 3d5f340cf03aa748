//! Classifiers fitted by kernel ridge regression.

use tutelage_core::{Dense, Result};
use tutelage_linalg::{Approximation, RidgeSolution, RidgeSolver};

use crate::adapt::SelfTraining;
use crate::fit::{Fit, FitStatus, InForce, LowRank, Solve};
use crate::learner::{Learner, TargetUse, Uses};
use crate::model::Pooling;
use crate::parameter::Parameter;
use crate::workspace::Workspace;

/// Kernel ridge regression on labels of ±1, also called regularised least squares classification
/// (Rifkin, Yeo and Poggio, 2003). One factorisation serves every class.
///
/// ```
/// use tutelage_mil::{Features, Labels, Learner, RidgeRegression, TrainingSet};
///
/// let rows = Features::dense(4, 1, vec![0.0, 1.0, 4.0, 5.0])?;
/// let labels = Labels::new(["near", "near", "remote", "remote"])?;
/// let model = RidgeRegression::default().fit(&TrainingSet::new(&rows, &labels)?)?;
/// assert!(model.scores(&Features::dense(1, 1, vec![4.5])?)?.row(0)[0] > 0.0);
/// # Ok::<(), tutelage_mil::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RidgeRegression {
    /// The inverse of the ridge penalty. Its unit is [`Space::cost_unit`](crate::Space::cost_unit).
    pub c: Parameter,
    /// How it learns from target rows, if there are any.
    pub self_training: SelfTraining,
}

impl Default for RidgeRegression {
    fn default() -> Self {
        Self { c: Parameter::Relative(1.0), self_training: SelfTraining::default() }
    }
}

impl Learner for RidgeRegression {
    fn uses(&self) -> Uses {
        Uses { bags: false, privileged: false, evidence: false, target: TargetUse::SelfTraining }
    }

    fn cost_factors(&self) -> &'static [f64] {
        &[1.0, 0.4, 3.0, 10.0, 30.0]
    }

    fn learn(&self, workspace: &mut Workspace) -> Result<Fit> {
        let data = &workspace.space.data;
        let masks = data.classes.iter().flat_map(|&class| data.positive_rows(class));
        let mut labels = Dense::zeros(data.classes.len(), data.features.rows());
        labels.values_mut().iter_mut().zip(masks).for_each(|(label, has)| *label = f32::from(has));
        self.learn_labels("Ridge", &labels, workspace)
    }
}

impl RidgeRegression {
    /// Regresses on soft `labels` from 0 to 1, which have a row for each class.
    pub(crate) fn learn_labels(
        &self,
        name: &str,
        labels: &Dense<f32>,
        workspace: &mut Workspace,
    ) -> Result<Fit> {
        let (space, monitor) = (workspace.space, workspace.monitor.clone());
        let (c, weights) = (self.c.value(space.cost_unit()?), space.positive_weights());
        let kernel = workspace.ridge_kernel()?;
        let ridge = RidgeSolver::new(kernel, weights, c.recip(), &monitor)?;
        let RidgeSolution { functions, objectives } = ridge.fit(labels)?;
        // Scores from −1 to 1 put the threshold at 0. The labels are too many to copy for that.
        let functions = functions.mapped(2.0, -1.0);
        drop(ridge);
        let low_rank =
            kernel.approximation().map(|Approximation { rank, kept }| LowRank { rank, kept });
        if space.target.is_some() {
            workspace.clear();
        }
        let adapted = self.self_training.adapt(&functions, c, space, &monitor)?;
        let solve =
            |objective| Solve { status: FitStatus::Converged, objective, trace: vec![objective] };
        Ok(Fit {
            name: if adapted.is_some() { format!("{name}-DA") } else { name.into() },
            solves: objectives.into_iter().map(|objective| solve(4.0 * objective)).collect(),
            in_force: InForce { c, ..InForce::default() },
            low_rank,
            model: space.model(adapted.unwrap_or(functions), Pooling::Mean)?,
            domain_weights: None,
            mmd: None,
        })
    }
}
