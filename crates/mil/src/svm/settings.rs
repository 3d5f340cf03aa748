//! The choices that a fit takes.

use std::fmt;
use std::num::NonZeroUsize;

use tutelage_core::{Error, Memory, Monitor, Result, ensure_non_negative, ensure_positive};
use tutelage_linalg::Kernel;

use crate::{Model, Quota, Trainer, TrainingSet};

/// How wrong labels among the positives are dealt with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Trusts every label.
    Svm,
    /// Learns from the mean of each positive bag.
    Smil,
    /// Alternates between fitting and relabelling the positive bags' rows.
    MiSvm,
    /// Learns a convex mix of the feasible labellings.
    MilCpb,
}

/// The name in the literature.
impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Svm => "SVM",
            Self::Smil => "sMIL",
            Self::MiSvm => "mi-SVM",
            Self::MilCpb => "MIL-CPB",
        })
    }
}

/// The rows whose slack the privileged view explains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PrivilegedRows {
    /// Those in positive bags.
    Positive,
    /// Every row.
    All,
}

/// The weights of the objective's terms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Costs {
    /// The cost of an ordinary slack.
    pub c: f64,
    /// The cost of the slack that the privileged view explains (C₁).
    pub c_privileged: f64,
    /// The penalty on the norm of that slack function (γ).
    pub slack_penalty: f64,
    /// The cap on a sample's multiplier, for each unit of its domain weight (C₂).
    pub c_domain: f64,
    /// The weight of the squared MMD (μ). Unless given it is `(samples · c_domain)² / 100`.
    pub mmd_weight: Option<f64>,
}

/// A method and its exact parameters. Fits that differ only in these can share a [`Trainer`].
///
/// An [`Svm`](crate::Svm) finds them from the data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// How wrong labels are dealt with.
    pub method: Method,
    /// The weights of the objective's terms.
    pub costs: Costs,
    /// Unless bags are given, a class's rows are cut, in order, into bags of this size.
    pub bag_size: usize,
    /// Unless given it is one row for given bags, and 60% for cut ones.
    pub quota: Option<Quota>,
    /// The rows that use the privileged view.
    pub privileged_rows: PrivilegedRows,
    /// The largest violation of the optimality conditions, in margin units, as LIBSVM measures
    /// it. Where the training scores span less than 1, it shrinks in proportion.
    pub tolerance: f64,
    /// Keeps the slack function, sMIL's margin and threshold, and MIL-CPB's classifier exactly as
    /// published.
    pub paper: bool,
}

impl Settings {
    /// A method at its default settings.
    pub fn new(method: Method) -> Self {
        Self {
            method,
            costs: Costs {
                c: 1.0,
                c_privileged: 1.5,
                slack_penalty: 0.3,
                c_domain: 1.0,
                mmd_weight: None,
            },
            bag_size: 5,
            quota: None,
            privileged_rows: PrivilegedRows::Positive,
            tolerance: 1e-3,
            paper: false,
        }
    }

    /// A method exactly as Niu, Li and Xu published it, with their settings.
    pub fn paper(method: Method) -> Self {
        let (c_privileged, slack_penalty, c_domain) = match method {
            Method::Svm => (1.0, 1.0, 1.0),
            Method::Smil => (100.0, 100.0, 10.0),
            Method::MiSvm | Method::MilCpb => (0.01, 10.0, 1e-5),
        };
        let costs = Costs { c: 1.0, c_privileged, slack_penalty, c_domain, mmd_weight: None };
        Self { costs, quota: Some(Quota::Share(0.6)), paper: true, ..Self::new(method) }
    }

    /// Learns each of the training set's classes against the rest, from the rows as they are.
    ///
    /// The kernels are the default ones, or the paper's. A [`Trainer`] takes others.
    pub fn fit(&self, data: &TrainingSet) -> Result<Model> {
        let kernels = KernelSettings {
            privileged_kernel: self.paper.then_some(Kernel::Linear),
            is_reused: data.classes.len() > 1,
            ..KernelSettings::default()
        };
        let trainer = Trainer::new(data, &kernels, &Monitor::default())?;
        trainer.model(&trainer.fit_classes(&data.classes, self)?)
    }

    /// The quota in force, with or without given bags.
    pub fn quota_for(&self, has_bags: bool) -> Quota {
        self.quota.unwrap_or(if has_bags { Quota::One } else { Quota::Share(0.6) })
    }

    /// Refuses a parameter that is out of range.
    pub fn validate(&self) -> Result<()> {
        ensure_positive("c", self.costs.c)?;
        ensure_positive("c-privileged", self.costs.c_privileged)?;
        ensure_positive("slack-penalty", self.costs.slack_penalty)?;
        ensure_positive("c-domain", self.costs.c_domain)?;
        ensure_non_negative("mmd-weight", self.costs.mmd_weight.unwrap_or(0.0))?;
        ensure_positive("tol", self.tolerance)?;
        match self.quota {
            _ if self.bag_size == 0 => Err(Error::setting("bag-size", "1 or more", 0)),
            Some(Quota::Share(share)) if !(share > 0.0 && share <= 1.0) => {
                Err(Error::setting("positive-ratio", "above 0 and at most 1", share))
            }
            _ => Ok(()),
        }
    }
}

/// The kernels, and how they may be held.
#[derive(Clone, Debug, Default)]
pub struct KernelSettings {
    /// The kernel on the features. Unless given it is [`Kernel::rbf_for`] them.
    pub kernel: Option<Kernel>,
    /// The kernel on the privileged view. Unless given it is [`Kernel::rbf_for`] that view.
    pub privileged_kernel: Option<Kernel>,
    /// Approximates each non-linear kernel by this many landmarks.
    pub rank: Option<NonZeroUsize>,
    /// The bound on kernels, caches and the solver's matrices together.
    pub memory: Memory,
    /// Chooses the landmarks.
    pub seed: u64,
    /// Whether there will be several fits, so that it pays to compute whole kernel matrices.
    pub is_reused: bool,
}
