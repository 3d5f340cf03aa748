//! The settings of `train` and `compare`. Their defaults and ranges are `tutelage-pipeline`'s.

use tutelage_pipeline::{BagScore, KernelKind, Method, Options, Preset, PrivilegedRows, Scale};

use crate::arguments::{MemoryArgument, one_of};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Settings (whatever is left open is chosen from the data)")]
pub(crate) struct Settings {
    /// How wrong labels are dealt with. `auto`, the default, tries the others on held-out rows
    #[arg(long, value_parser = one_of::<Method>(Method::NAMES))]
    method: Option<Method>,
    /// The published method and settings, with no scaling, search or calibration
    #[arg(long, value_parser = one_of::<Preset>(Preset::NAMES))]
    preset: Option<Preset>,
    /// Learn only this label, against all others
    #[arg(long, value_name = "LABEL", allow_negative_numbers = true)]
    positive: Option<String>,
    /// The label of rows that belong to no class
    #[arg(long, value_name = "LABEL", allow_negative_numbers = true)]
    background: Option<String>,
    /// Cut each class's rows, in order, into bags of this size
    #[arg(long, value_name = "N", conflicts_with = "bags")]
    bag_size: Option<usize>,
    /// The least share of true positives in a positive bag
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    positive_ratio: Option<f64>,
    /// How a bag's score comes from its rows' scores
    #[arg(long, value_name = "RULE", value_parser = one_of::<BagScore>(BagScore::NAMES))]
    bag_score: Option<BagScore>,
    /// The rows whose privileged view is used
    #[arg(long, value_name = "ROWS", value_parser = one_of::<PrivilegedRows>(PrivilegedRows::NAMES))]
    privileged_rows: Option<PrivilegedRows>,
    /// How the features are scaled; the model remembers it
    #[arg(long, value_parser = one_of::<Scale>(Scale::NAMES))]
    scale: Option<Scale>,
    /// The kernel on the features
    #[arg(long, value_parser = one_of::<KernelKind>(KernelKind::NAMES))]
    kernel: Option<KernelKind>,
    /// The factor on that kernel's distance or product
    #[arg(long, allow_negative_numbers = true)]
    gamma: Option<f64>,
    /// A polynomial kernel's degree
    #[arg(long)]
    degree: Option<u32>,
    /// A polynomial kernel's constant
    #[arg(long, allow_negative_numbers = true)]
    coef0: Option<f64>,
    /// The kernel on the privileged view
    #[arg(long, value_name = "KERNEL", value_parser = one_of::<KernelKind>(KernelKind::NAMES))]
    privileged_kernel: Option<KernelKind>,
    /// That kernel's gamma
    #[arg(long, value_name = "GAMMA", allow_negative_numbers = true)]
    privileged_gamma: Option<f64>,
    /// The cost of a margin violation
    #[arg(long, value_name = "COST", allow_negative_numbers = true)]
    c: Option<f64>,
    /// The cost of the slack that the privileged view predicts
    #[arg(long, value_name = "COST", allow_negative_numbers = true)]
    c_privileged: Option<f64>,
    /// The penalty on that slack function's norm
    #[arg(long, value_name = "PENALTY", allow_negative_numbers = true)]
    slack_penalty: Option<f64>,
    /// The cap on a row's influence, for each unit of its domain weight
    #[arg(long, value_name = "COST", allow_negative_numbers = true)]
    c_domain: Option<f64>,
    /// The weight of the squared distance (MMD) to the target rows
    #[arg(long, value_name = "WEIGHT", allow_negative_numbers = true)]
    mmd_weight: Option<f64>,
    /// The largest violation of the optimality conditions [default: 0.001]
    #[arg(long, allow_negative_numbers = true)]
    tol: Option<f64>,
    /// Approximate the kernels by factors of this rank, for very many rows
    #[arg(long)]
    rank: Option<usize>,
    #[command(flatten)]
    memory: MemoryArgument,
}

impl Settings {
    pub(crate) fn into_options(self, seed: u64) -> Options {
        Options {
            method: self.method,
            preset: self.preset,
            privileged_rows: self.privileged_rows,
            bag_size: self.bag_size,
            positive_ratio: self.positive_ratio,
            bag_score: self.bag_score,
            positive: self.positive,
            background: self.background,
            kernel: self.kernel,
            gamma: self.gamma,
            degree: self.degree,
            coef0: self.coef0,
            privileged_kernel: self.privileged_kernel,
            privileged_gamma: self.privileged_gamma,
            scale: self.scale,
            c: self.c,
            c_privileged: self.c_privileged,
            slack_penalty: self.slack_penalty,
            c_domain: self.c_domain,
            mmd_weight: self.mmd_weight,
            tol: self.tol,
            rank: self.rank,
            memory: Some(self.memory.bound()),
            seed,
            audit: false,
        }
    }
}
