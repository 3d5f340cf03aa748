//! Classifiers fitted by kernel ridge regression.

use tutelage_core::{Dense, Result};
use tutelage_linalg::{Gram, Ridge, RidgeFit, dot};

use crate::adapt::SelfTraining;
use crate::fit::{Fit, FitStatus, InForce, LowRank, Solve};
use crate::learner::{Learner, TargetUse, Uses};
use crate::model::Pooling;
use crate::parameter::Parameter;
use crate::space::Space;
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
    /// The inverse of the ridge penalty. Its unit is [`Space::cost_unit`].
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
        let labels = workspace.space.data.positives();
        self.learn_labels("Ridge", &labels, workspace)
    }
}

impl RidgeRegression {
    /// Regresses on soft `labels` from 0 to 1, which have a row for each class.
    pub(crate) fn learn_labels(
        &self,
        name: &str,
        labels: &Dense<f64>,
        workspace: &mut Workspace,
    ) -> Result<Fit> {
        let (space, monitor) = (workspace.space, workspace.monitor.clone());
        let (c, weights) = (self.c.value(space.cost_unit()?), space.positive_weights());
        let Some(rows) = self.self_training.joint_rows(space)? else {
            let gram = workspace.gram()?;
            let fit = Ridge::new(gram, weights, c.recip(), &monitor)?.fit(&signed(labels))?;
            return gathered(name.into(), c, space, gram, &fit, labels);
        };
        workspace.clear();
        let gram = Ridge::gram(space.features.kernel, &rows, None, &space.gram, &monitor)?;
        let ridge = |target_weight| {
            let mut weights = weights.clone();
            weights.resize(rows.rows(), target_weight);
            Ridge::new(&gram, weights, c.recip(), &monitor)
        };
        let fit = self.self_training.fit(ridge, labels, rows.rows(), space.data.has_rest())?;
        gathered(format!("{name}-DA"), c, space, &gram, &fit, labels)
    }
}

/// Labels from 0 to 1 as targets from −1 to 1, which puts the threshold at 0.
pub(crate) fn signed(labels: &Dense<f64>) -> Dense<'static, f64> {
    labels.map(|label| 2.0 * label - 1.0)
}

fn gathered(
    name: String,
    c: f64,
    space: &Space,
    gram: &Gram,
    fit: &RidgeFit,
    labels: &Dense<f64>,
) -> Result<Fit> {
    let (functions, targets) = (fit.expansion(gram)?, signed(labels));
    let solve = |class| {
        let own = &fit.coefficients.row(class)[..targets.columns()];
        let objective = -dot(own, targets.row(class)) / 2.0;
        Solve { status: FitStatus::Converged, objective, trace: vec![objective] }
    };
    Ok(Fit {
        name,
        solves: (0..labels.rows()).map(solve).collect(),
        in_force: InForce { c, ..InForce::default() },
        low_rank: gram.kept().map(|kept| LowRank { rank: functions.points(), kept }),
        model: space.model(functions, Pooling::Mean)?,
        domain_weights: None,
        mmd: None,
    })
}
