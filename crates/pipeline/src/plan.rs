//! From what a user asked for to what will be done.

use std::num::NonZeroUsize;

use tutelage_linalg::{KernelKind, Scale};
use tutelage_mil::{
    self as mil, BagStatistics, Fit, Learner, Parameter, Pooling, Quota, RidgeRegression, Space,
    SpaceSettings, Svm, Teacher, ViewSettings,
};

use crate::data::problem::Problem;
use crate::options::{BagScore, Method, Options, Preset, PrivilegedRows};

/// On more rows than this, an SVM's slack function is linear by default, as it is in the paper. With
/// a curved one most of its multipliers lie between their bounds, and the solve takes cubic time.
const CURVED_SLACK_ROWS: usize = 4096;

/// One way to fit a problem, with nothing left open. A preset is only values here.
///
/// A relative setting depends on the rows of each fold, so a search varies it by a factor.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Plan {
    pub method: Method,
    pub space: SpaceSettings,
    /// The cost of an error, for every learner.
    pub c: Parameter,
    /// The other settings of the SVMs.
    pub svm: Svm,
    /// Replaces the learner's own rule for a bag's score.
    pub bag_score: Option<BagScore>,
    /// Whether the target is tested and aligned, settings are searched and scores calibrated.
    pub is_tuned: bool,
    /// Of two labels, the one that this plan takes as positive, if a search tries both.
    pub found_positive: Option<String>,
    /// What the user set, which no search changes.
    pub given: Options,
}

impl Plan {
    /// Resolves checked `options`.
    pub(crate) fn new(options: &Options, problem: &Problem) -> Self {
        let mut plan = match options.preset {
            Some(Preset::Paper) => Self::paper(options.method.unwrap_or(Method::Smil)),
            None => Self::usual(options.method.unwrap_or(Method::Auto), options.kernel),
        };
        plan.take_space(options, problem);
        plan.take_costs(options, problem);
        Self { bag_score: options.bag_score, given: options.clone(), ..plan }
    }

    fn usual(method: Method, kernel: Option<KernelKind>) -> Self {
        let (svm, mut space) = (Svm::new(mil::Method::Svm), SpaceSettings::default());
        // A linear model's time follows the rows only while both kernels are linear.
        if kernel == Some(KernelKind::Linear) {
            space.privileged.kernel = KernelKind::Linear;
        }
        let given = Options::default();
        Self {
            method,
            space,
            c: svm.c,
            svm,
            bag_score: None,
            is_tuned: true,
            found_positive: None,
            given,
        }
    }

    fn paper(method: Method) -> Self {
        let svm = Svm::paper(method.dual().unwrap_or(mil::Method::Svm));
        let (scale, gamma) = (Some(Scale::None), Parameter::Relative(1.0));
        let features = ViewSettings { scale, gamma, ..ViewSettings::default() };
        let privileged = ViewSettings { kernel: KernelKind::Linear, ..features };
        let space =
            SpaceSettings { features, privileged, equalises_bags: false, ..Default::default() };
        Self { space, c: svm.c, svm, is_tuned: false, ..Self::usual(method, None) }
    }

    fn take_space(&mut self, options: &Options, problem: &Problem) {
        let view = |usual: ViewSettings, scale: Option<_>, kernel: Option<_>, gamma| ViewSettings {
            scale: scale.or(usual.scale),
            kernel: kernel.unwrap_or(usual.kernel),
            gamma: given_or(gamma, usual.gamma),
            degree: options.degree.unwrap_or(usual.degree),
            coef0: options.coef0.unwrap_or(usual.coef0),
        };
        // TF-IDF vectors are scaled already.
        let of_text =
            problem.privileged.as_ref().filter(|view| view.is_text).and(Some(Scale::None));
        let SpaceSettings { features, privileged, .. } = self.space;
        let is_slow = self.method.dual().is_some() && problem.rows() > CURVED_SLACK_ROWS;
        let of_slack =
            (is_slow && options.privileged_gamma.is_none()).then_some(KernelKind::Linear);
        self.space = SpaceSettings {
            features: view(features, options.scale, options.kernel, options.gamma),
            privileged: view(
                privileged,
                of_text,
                options.privileged_kernel.or(of_slack),
                options.privileged_gamma,
            ),
            rank: options.rank.and_then(NonZeroUsize::new),
            memory: options.memory.unwrap_or_default(),
            seed: options.seed,
            ..self.space
        };
    }

    fn take_costs(&mut self, options: &Options, problem: &Problem) {
        let rows = match options.privileged_rows {
            Some(PrivilegedRows::All) => mil::PrivilegedRows::All,
            Some(PrivilegedRows::Positive) | None => mil::PrivilegedRows::Positive,
        };
        // A slack function gains far less from the view than the teacher does, and takes longer.
        let wants_slack_function =
            self.method != Method::Auto || options.c_privileged.or(options.slack_penalty).is_some();
        self.c = given_or(options.c, self.c);
        self.svm = Svm {
            c_privileged: given_or(options.c_privileged, self.svm.c_privileged),
            slack_penalty: given_or(options.slack_penalty, self.svm.slack_penalty),
            c_domain: given_or(options.c_domain, self.svm.c_domain),
            mmd_weight: options.mmd_weight,
            bag_size: options.bag_size.unwrap_or(self.svm.bag_size),
            quota: options.positive_ratio.map(Quota::Share).or(self.svm.quota),
            privileged_rows: (wants_slack_function && problem.privileged.is_some()).then_some(rows),
            tolerance: options.tol.unwrap_or(self.svm.tolerance),
            ..self.svm
        };
    }

    /// The method with its settings. `auto` stands for the one that it starts with.
    pub(crate) fn learner(&self) -> Box<dyn Learner> {
        let ridge = RidgeRegression { c: self.c, ..RidgeRegression::default() };
        match self.method {
            Method::Auto | Method::Ridge => Box::new(ridge),
            Method::Teacher => Box::new(Teacher { student: ridge, ..Teacher::default() }),
            Method::BagStatistics => {
                Box::new(BagStatistics { rows: ridge, ..BagStatistics::default() })
            }
            Method::Svm | Method::Smil | Method::MiSvm | Method::MilCpb => {
                let method = self.method.dual().unwrap_or(self.svm.method);
                Box::new(Svm { method, c: self.c, ..self.svm })
            }
        }
    }

    /// Whether the problem has what the learner needs.
    pub(crate) fn suits(&self, problem: &Problem) -> bool {
        self.learner().suits(problem.bags.as_ref(), problem.features.columns(), self.space.memory)
    }

    /// Whether it matters which of two labels is taken as the positive one.
    pub(crate) fn favours_a_label(&self, problem: &Problem) -> bool {
        self.learner().singles_out_positives(problem.bags.is_some())
    }

    /// Whether the user set the costs of the paper's MMD term.
    pub(crate) fn sets_reweighting(&self) -> bool {
        self.given.c_domain.or(self.given.mmd_weight).is_some()
    }

    /// How a bag's score comes from its rows' scores.
    pub(crate) fn pooling(&self, fit: &Fit) -> Pooling {
        let share = fit.in_force.positive_ratio.or(self.given.positive_ratio);
        match self.bag_score {
            Some(BagScore::Mean) => Pooling::Mean,
            Some(BagScore::Quota) => Pooling::Quota(share.map_or(Quota::One, Quota::Share)),
            None => fit.model.pooling(),
        }
    }

    /// The options that repeat `fit`, and no others.
    pub(crate) fn in_force(&self, space: &Space, fit: &Fit) -> Options {
        let (used, kernel) = (fit.in_force, space.features.kernel);
        let privileged = space.privileged.as_ref().filter(|_| used.privileged).map(|v| v.kernel);
        let is_poly = privileged.iter().chain([&kernel]).any(|own| own.kind() == KernelKind::Poly);
        Options {
            method: Some(self.method),
            rank: self.space.rank.map(NonZeroUsize::get),
            scale: Some(self.space.features.scale()),
            kernel: Some(kernel.kind()),
            gamma: kernel.gamma(),
            degree: is_poly.then_some(self.space.features.degree),
            coef0: is_poly.then_some(self.space.features.coef0),
            privileged_kernel: privileged.map(|kernel| kernel.kind()),
            privileged_gamma: privileged.and_then(|kernel| kernel.gamma()),
            c: Some(used.c),
            c_privileged: used.c_privileged,
            slack_penalty: used.slack_penalty,
            c_domain: used.c_domain,
            mmd_weight: used.mmd_weight,
            tol: used.tolerance.or(self.given.tol),
            bag_size: used.bag_size,
            positive_ratio: used.positive_ratio.or(self.given.positive_ratio),
            bag_score: Some(match fit.model.pooling() {
                Pooling::Mean => BagScore::Mean,
                Pooling::Quota(_) => BagScore::Quota,
            }),
            ..self.given.clone()
        }
    }
}

fn given_or(given: Option<f64>, usual: Parameter) -> Parameter {
    given.map_or(usual, Parameter::Absolute)
}
