//! One way to fit a problem.

use tutelage_linalg::{Kernel, Ridge};

use crate::problem::Problem;
use crate::{BagScore, KernelKind, Method, Options};

/// Options with a definite method. Those left open take their defaults, which depend on the rows
/// of each fold, so a search varies them by factors.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Candidate {
    pub options: Options,
    /// Multiplies the default `gamma`.
    pub sharpness: f64,
    /// Multiplies the default costs.
    pub cost: f64,
    /// Whether the method may use the privileged view.
    pub uses_privileged: bool,
    /// Whether ridge regression on the whole problem needs no approximation that was not asked
    /// for. It is settled once, so that a search on a sample tries what will be fitted.
    pub is_ridge_exact: bool,
}

impl Candidate {
    pub(crate) fn new(problem: &Problem, options: &Options, method: Method) -> Self {
        let is_linear = options.kernel == Some(KernelKind::Linear);
        let kernel = if is_linear { Kernel::Linear } else { Kernel::Precomputed };
        let (columns, memory) = (problem.features.columns(), options.memory.unwrap_or_default());
        Self {
            options: Options { method: Some(method), ..options.clone() },
            sharpness: 1.0,
            cost: 1.0,
            uses_privileged: problem.privileged.is_some() && method != Method::Ridge,
            is_ridge_exact: options.rank.is_some()
                || Ridge::is_exact(kernel, problem.rows(), columns, memory),
        }
    }

    pub(crate) fn method(&self) -> Method {
        self.options.method.unwrap_or(Method::Svm)
    }

    /// Whether the classifier is a ridge regression. Otherwise it comes from the dual QP.
    pub(crate) fn is_regression(&self) -> bool {
        self.method() == Method::Ridge || (self.method() == Method::Teacher && self.is_ridge_exact)
    }

    /// Whether the privileged view explains the slacks, as in SVM+.
    pub(crate) fn has_slack_function(&self) -> bool {
        self.uses_privileged && self.method() != Method::Teacher
    }

    /// The options, with the rule for bags' scores filled in.
    pub(crate) fn settings(&self) -> Options {
        let usual = match self.method() {
            Method::Svm | Method::MiSvm | Method::MilCpb => BagScore::Quota,
            _ => BagScore::Mean,
        };
        Options { bag_score: self.options.bag_score.or(Some(usual)), ..self.options.clone() }
    }

    /// Whether the two see the same scaled rows through the same kernels.
    pub(crate) fn shares_space_with(&self, other: &Self) -> bool {
        let key = |Self { options: o, sharpness, .. }: &Self| {
            let kernels =
                (o.kernel, o.gamma, o.degree, o.coef0, o.privileged_kernel, o.privileged_gamma);
            (kernels, *sharpness, o.preset, o.scale, o.rank, o.memory, o.seed)
        };
        key(self) == key(other)
    }
}
