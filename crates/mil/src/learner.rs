//! What all learners have in common.

use std::fmt::Debug;

use tutelage_core::{Bags, Memory, Monitor, Result};

use crate::data::TrainingSet;
use crate::fit::Fit;
use crate::model::Model;
use crate::space::{Space, SpaceSettings};
use crate::workspace::Workspace;

/// A method, with its settings, that learns each class against the rest.
pub trait Learner: Debug {
    /// What it makes of the inputs beside the features, labels and weights.
    fn uses(&self) -> Uses;

    /// The factors on its cost that a search should try, in the order that is quickest to fit.
    fn cost_factors(&self) -> &'static [f64];

    /// Whether it can learn from rows of so many `columns`, in these `bags` or in none.
    fn suits(&self, _bags: Option<&Bags>, _columns: usize, _memory: Memory) -> bool {
        true
    }

    /// Whether its time grows only in proportion to the rows, even if it is given no rank.
    fn is_linear_in_rows(&self) -> bool {
        true
    }

    /// Whether it treats a class's rows or bags otherwise than the rest's, so that of two labels it
    /// matters which is taken as the positive one.
    fn singles_out_positives(&self, _has_bags: bool) -> bool {
        false
    }

    /// Whether it fits the point at which its scores change sign, so that 0 is a sound threshold.
    fn places_threshold(&self) -> bool {
        false
    }

    /// Learns from the rows of a workspace, and leaves there what a later fit can use again.
    fn learn(&self, workspace: &mut Workspace) -> Result<Fit>;

    /// Learns with the default scaling and kernels.
    fn fit(&self, data: &TrainingSet) -> Result<Model> {
        let space = Space::new(data, &SpaceSettings::default())?;
        Ok(self.learn(&mut Workspace::new(&space, 1, &Monitor::default()))?.model)
    }
}

/// What a [`Learner`] makes of the inputs beside the features, labels and weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Uses {
    /// Whether it models bags. Otherwise it gives each row its bag's label.
    pub bags: bool,
    /// Whether it learns from a privileged view.
    pub privileged: bool,
    /// Whether it doubts the labels, and hears outside evidence on them.
    pub evidence: bool,
    /// What it does with target rows.
    pub target: TargetUse,
}

/// How a [`Learner`] uses unlabelled target rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetUse {
    /// It weighs the training rows so that they resemble the target rows.
    Reweighting,
    /// It guesses their labels, and learns from them too.
    SelfTraining,
}
