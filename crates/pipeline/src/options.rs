//! The settings that a user may fix. Whatever is left open is chosen from the data.

use serde::{Serialize, Serializer};
pub(crate) use tutelage_core::choice;
use tutelage_core::{Error, Memory, Result, ensure_non_negative, ensure_positive};
use tutelage_linalg::{KernelKind, Scale};
use tutelage_mil as mil;

use crate::memory::default_memory;

choice! {
    /// How wrong labels are dealt with. The cheaper methods come first.
    Method, "method" {
        /// Chooses among the others, and their settings, on held-out rows.
        Auto = "auto",
        /// Kernel ridge regression on the labels: one factorisation serves every class.
        Ridge = "ridge",
        /// Weighs each positive row by how well both views support its label.
        Teacher = "teacher",
        /// Ridge regression on each bag's mean, maximum and minimum, and on its rows.
        BagStatistics = "bag-statistics",
        /// Believes every label.
        Svm = "svm",
        /// Asks only that each positive bag's mean row be positive.
        Smil = "smil",
        /// Relabels the rows of positive bags, and refits, until nothing changes.
        MiSvm = "mi-svm",
        /// Learns a convex mix of the positive bags' labellings.
        MilCpb = "mil-cpb",
    }
}

impl Method {
    /// The method of the paper that it is, if any.
    pub(crate) fn dual(self) -> Option<mil::Method> {
        match self {
            Self::Auto | Self::Ridge | Self::Teacher | Self::BagStatistics => None,
            Self::Svm => Some(mil::Method::Svm),
            Self::Smil => Some(mil::Method::Smil),
            Self::MiSvm => Some(mil::Method::MiSvm),
            Self::MilCpb => Some(mil::Method::MilCpb),
        }
    }

    /// MIL-CPB is the slowest by far, and has been no better than mi-SVM.
    pub(crate) fn is_tried_by_auto(self) -> bool {
        !matches!(self, Self::Auto | Self::MilCpb)
    }
}

choice! {
    /// A fixed set of defaults.
    Preset, "preset" {
        /// The methods and settings of Niu, Li and Xu (2016): no scaling, search or calibration.
        Paper = "paper",
    }
}

choice! {
    /// The rows whose privileged view is used.
    PrivilegedRows, "privileged-rows" {
        /// Each classifier's positive rows.
        Positive = "positive",
        /// Every row that has one.
        All = "all",
    }
}

choice! {
    /// How a bag's score comes from its rows' scores.
    BagScore, "bag-score" {
        /// Their mean.
        Mean = "mean",
        /// The lowest among as many of the best as must be positive: by default, the best.
        Quota = "quota",
    }
}

/// The settings of a training job. `None` leaves one to the preset, the data or the search.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Options {
    /// How wrong labels are dealt with.
    pub method: Option<Method>,
    /// Fixed defaults in place of those chosen from the data.
    pub preset: Option<Preset>,
    /// The rows whose privileged view is used.
    pub privileged_rows: Option<PrivilegedRows>,
    /// Without given bags, a class's rows are cut in order into bags of this size.
    pub bag_size: Option<usize>,
    /// The least share of true positives in a positive bag (σ).
    pub positive_ratio: Option<f64>,
    /// How a bag's score comes from its rows' scores.
    pub bag_score: Option<BagScore>,
    /// The one label to learn, against all others.
    pub positive: Option<String>,
    /// The label of rows that belong to no class. It gets no classifier.
    pub background: Option<String>,
    /// The kernel on the features.
    pub kernel: Option<KernelKind>,
    /// That kernel's `gamma`.
    pub gamma: Option<f64>,
    /// A polynomial kernel's degree.
    pub degree: Option<u32>,
    /// A polynomial kernel's constant.
    pub coef0: Option<f64>,
    /// The kernel on the privileged view.
    pub privileged_kernel: Option<KernelKind>,
    /// That kernel's `gamma`.
    pub privileged_gamma: Option<f64>,
    /// How the features are scaled.
    pub scale: Option<Scale>,
    /// The cost of an ordinary slack.
    pub c: Option<f64>,
    /// The cost of the slack function (C1).
    pub c_privileged: Option<f64>,
    /// The penalty on the slack function's norm (γ).
    pub slack_penalty: Option<f64>,
    /// The cap on a dual variable for each unit of its domain weight (C2).
    pub c_domain: Option<f64>,
    /// The weight of the squared MMD (μ).
    pub mmd_weight: Option<f64>,
    /// The largest violation of the optimality conditions, in units of the margin.
    pub tol: Option<f64>,
    /// Approximates the kernels by factors of this rank.
    pub rank: Option<usize>,
    /// The bound on working data.
    #[serde(serialize_with = "bytes")]
    pub memory: Option<Memory>,
    /// Decides folds, samples and landmarks.
    pub seed: u64,
    /// Whether to judge each training row's label as well.
    pub audit: bool,
}

impl Options {
    /// The settings that are numbers, by name.
    pub(crate) fn numbers(&self) -> [(&'static str, Option<f64>); 12] {
        [
            ("gamma", self.gamma),
            ("degree", self.degree.map(f64::from)),
            ("coef0", self.coef0),
            ("privileged-gamma", self.privileged_gamma),
            ("c", self.c),
            ("c-privileged", self.c_privileged),
            ("slack-penalty", self.slack_penalty),
            ("c-domain", self.c_domain),
            ("mmd-weight", self.mmd_weight),
            ("tol", self.tol),
            ("bag-size", self.bag_size.map(|size| size as f64)),
            ("rank", self.rank.map(|rank| rank as f64)),
        ]
    }

    /// Refuses settings that no data could make right, and fills in the memory bound.
    pub(crate) fn checked(&self) -> Result<Self> {
        for (name, value) in self.numbers() {
            let may_be_zero = matches!(name, "coef0" | "mmd-weight");
            let ensure = if may_be_zero { ensure_non_negative } else { ensure_positive };
            value.map_or(Ok(()), |value| ensure(name, value))?;
        }
        if let Some(ratio) = self.positive_ratio.filter(|&ratio| !(ratio > 0.0 && ratio <= 1.0)) {
            return Err(Error::setting("positive-ratio", "above 0 and at most 1", ratio));
        }
        if let Some(method) = self.preset.and(self.method).filter(|m| m.dual().is_none()) {
            let published = "svm, smil, mi-svm or mil-cpb under the preset";
            return Err(Error::setting("method", published, method));
        }
        let scale = self.scale.filter(|&scale| scale != Scale::None);
        if let (Some(KernelKind::Precomputed), Some(scale)) = (self.kernel, scale) {
            return Err(Error::setting("scale", "none with a precomputed kernel", scale));
        }
        Ok(Self { memory: Some(self.memory.unwrap_or_else(default_memory)), ..self.clone() })
    }
}

fn bytes<S: Serializer>(memory: &Option<Memory>, serializer: S) -> Result<S::Ok, S::Error> {
    memory.map(|memory| memory.0).serialize(serializer)
}
