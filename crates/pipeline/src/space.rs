//! The scaled rows and kernels that a candidate trains on.

use std::num::NonZeroUsize;

use tutelage_core::{Features, Result};
use tutelage_linalg::{GramSettings, Kernel, Scaling, Step, spaced};

use crate::candidate::Candidate;
use crate::problem::{Problem, View};
use crate::{KernelKind, Options, Scale};

/// By default, `gamma` is this over the mean squared distance between rows. The paper has 1.
const SHARPNESS: f64 = 2.0;
/// The rows from which a kernel's variance is estimated.
const VARIANCE_ROWS: usize = 200;

/// A problem's matrices, as its kernels see them.
pub(crate) struct Space<'a> {
    pub features: Embedding<'a>,
    pub target: Option<Features<'a>>,
    pub privileged: Option<Embedding<'a>>,
    pub gram: GramSettings,
}

/// One view's scaled rows, and their kernel.
pub(crate) struct Embedding<'a> {
    pub scale: Scale,
    pub scaling: Scaling,
    pub rows: Features<'a>,
    /// The rows that have this view, unless all do.
    pub present: Option<Vec<usize>>,
    pub kernel: Kernel,
}

/// A kernel as the user asked for it.
struct Request {
    kind: KernelKind,
    gamma: Option<f64>,
    scale: Option<Scale>,
    sharpness: f64,
}

impl<'a> Space<'a> {
    pub(crate) fn new(
        problem: &'a Problem,
        candidate: &Candidate,
        uses_privileged: bool,
    ) -> Result<Self> {
        let options = &candidate.options;
        let usual = if options.is_paper() { 1.0 } else { SHARPNESS };
        let kind = options.kernel.unwrap_or(KernelKind::Rbf);
        let sharpness = usual * candidate.sharpness;
        let request = Request { kind, gamma: options.gamma, scale: options.scale, sharpness };
        let features = Embedding::new(&problem.features, None, &problem.origin, &request, options)?;

        let privileged = |view: &'a View| {
            // A linear model's time follows the rows only while both kernels are linear.
            let is_linear = options.is_paper() || kind == KernelKind::Linear;
            let usual_kind = if is_linear { KernelKind::Linear } else { KernelKind::Rbf };
            let request = Request {
                kind: options.privileged_kernel.unwrap_or(usual_kind),
                gamma: options.privileged_gamma,
                scale: view.is_text.then_some(Scale::None),
                sharpness: usual,
            };
            Embedding::new(&view.values, Some(&view.present), &problem.origin, &request, options)
        };
        Ok(Self {
            target: problem.target.as_ref().map(|rows| features.scaling.apply(rows)).transpose()?,
            privileged: problem
                .privileged
                .as_ref()
                .filter(|_| uses_privileged)
                .map(privileged)
                .transpose()?,
            features,
            gram: GramSettings {
                memory: options.memory.unwrap_or_default(),
                rank: options.rank.and_then(NonZeroUsize::new),
                seed: options.seed,
                is_reused: true,
            },
        })
    }

    /// Writes the kernel and scale in force into `settings`.
    pub(crate) fn record(&self, settings: &mut Options, uses_privileged: bool) {
        settings.scale = Some(self.features.scale);
        let (kind, gamma) = (self.features.kernel.kind(), self.features.kernel.gamma());
        (settings.kernel, settings.gamma) = (Some(kind), gamma);
        if let Kernel::Poly { degree, coef0, .. } = self.features.kernel {
            (settings.degree, settings.coef0) = (Some(degree), Some(coef0));
        }
        let privileged = self.privileged.as_ref().filter(|_| uses_privileged);
        let (kind, gamma) =
            privileged.map(|view| (view.kernel.kind(), view.kernel.gamma())).unzip();
        (settings.privileged_kernel, settings.privileged_gamma) = (kind, gamma.flatten());
    }
}

impl<'a> Embedding<'a> {
    fn new(
        values: &'a Features,
        mask: Option<&[bool]>,
        origin: &[usize],
        request: &Request,
        options: &Options,
    ) -> Result<Self> {
        let Request { kind, gamma, sharpness, .. } = *request;
        let mask = mask.filter(|mask| mask.contains(&false));
        let present = mask.map(|mask| (0..mask.len()).filter(|&row| mask[row]).collect::<Vec<_>>());
        let keeps_units =
            options.is_paper() || matches!(kind, KernelKind::Chi2 | KernelKind::Precomputed);
        let scale = request.scale.unwrap_or(if keeps_units { Scale::None } else { Scale::Bounded });
        let scaling = if kind == KernelKind::Precomputed && origin.len() < values.columns() {
            Step::Select(origin.to_vec()).into()
        } else {
            let weight = |row: usize| f64::from(mask.is_none_or(|mask| mask[row]));
            Scaling::fit(scale, values, weight, kind != KernelKind::Chi2)
        };
        let rows = scaling.apply(values)?;

        let seen = || present.as_ref().map_or_else(|| rows.view(), |present| rows.select(present));
        let (degree, coef0) = (options.degree.unwrap_or(3), options.coef0.unwrap_or(1.0));
        let sharpened = |kernel: Kernel| kernel.gamma().unwrap_or_default() * sharpness;
        let kernel = match (kind, gamma) {
            (KernelKind::Linear, _) => Kernel::Linear,
            (KernelKind::Precomputed, _) => Kernel::Precomputed,
            (KernelKind::Rbf, Some(gamma)) => Kernel::Rbf { gamma },
            (KernelKind::Rbf, None) => Kernel::Rbf { gamma: sharpened(Kernel::rbf_for(&seen())) },
            (KernelKind::Chi2, Some(gamma)) => Kernel::Chi2 { gamma },
            (KernelKind::Chi2, None) => {
                Kernel::Chi2 { gamma: sharpened(Kernel::chi2_for(&seen())) }
            }
            (KernelKind::Poly, Some(gamma)) => Kernel::Poly { gamma, degree, coef0 },
            (KernelKind::Poly, None) => Kernel::poly_for(&seen(), degree, coef0),
        };
        kernel.validate()?;
        Ok(Self { scale, scaling, rows, present, kernel })
    }

    /// The rows' variance in the kernel's feature space. Default costs are in its inverse, which
    /// frees them from the features' units.
    pub(crate) fn variance(&self) -> Result<f64> {
        let all = self.present.clone().unwrap_or_else(|| (0..self.rows.rows()).collect());
        let sample: Vec<_> = spaced(all.len(), VARIANCE_ROWS).map(|at| all[at]).collect();
        let rows = self.rows.select(&sample);
        let matrix = match self.kernel {
            Kernel::Precomputed => rows.select_columns(&sample)?.to_dense().into_owned(),
            kernel => kernel.matrix(&rows, &rows)?,
        };
        let count = sample.len() as f64;
        let square = (0..sample.len()).map(|i| matrix.row(i)[i]).sum::<f64>() / count;
        let variance = square - matrix.values().iter().sum::<f64>() / (count * count);
        // Identical rows have no scale, and any will do for them.
        Ok(if variance > 1e-12 * square && variance.is_normal() { variance } else { 1.0 })
    }
}
