//! One view of the rows, as a kernel sees it.

use tutelage_core::{Features, Memory, Remedy, Result};
use tutelage_linalg::{Kernel, KernelKind, Scale, Scaling, Step, spaced};

use crate::parameter::Parameter;

/// The rows from which a kernel's variance is estimated.
const VARIANCE_ROWS: usize = 200;

/// How one view is scaled, and its kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ViewSettings {
    /// Unless given it is [`Scale::Bounded`], or none for the χ² and precomputed kernels.
    pub scale: Option<Scale>,
    /// The kernel's family.
    pub kernel: KernelKind,
    /// The unit is one over the mean squared, or χ², distance between rows. For a polynomial
    /// kernel, any relative value gives one over the rows' mean squared norm.
    pub gamma: Parameter,
    /// A polynomial kernel's degree.
    pub degree: u32,
    /// A polynomial kernel's constant.
    pub coef0: f64,
}

impl Default for ViewSettings {
    fn default() -> Self {
        let gamma = Parameter::Relative(2.0);
        Self { scale: None, kernel: KernelKind::Rbf, gamma, degree: 3, coef0: 1.0 }
    }
}

impl ViewSettings {
    /// The scale in force.
    pub fn scale(&self) -> Scale {
        let keeps_units = matches!(self.kernel, KernelKind::Chi2 | KernelKind::Precomputed);
        self.scale.unwrap_or(if keeps_units { Scale::None } else { Scale::Bounded })
    }

    fn kernel_for(&self, rows: &Features) -> Kernel {
        let Self { gamma, degree, coef0, .. } = *self;
        let relative_to = |usual: fn(&Features) -> Kernel| match gamma {
            Parameter::Absolute(gamma) => gamma,
            Parameter::Relative(multiple) => multiple * usual(rows).gamma().unwrap_or_default(),
        };
        match (self.kernel, gamma) {
            (KernelKind::Linear, _) => Kernel::Linear,
            (KernelKind::Precomputed, _) => Kernel::Precomputed,
            (KernelKind::Rbf, _) => Kernel::Rbf { gamma: relative_to(Kernel::rbf_for) },
            (KernelKind::Chi2, _) => Kernel::Chi2 { gamma: relative_to(Kernel::chi2_for) },
            (KernelKind::Poly, Parameter::Absolute(gamma)) => Kernel::Poly { gamma, degree, coef0 },
            (KernelKind::Poly, Parameter::Relative(_)) => Kernel::poly_for(rows, degree, coef0),
        }
    }
}

/// One view's scaled rows, and their kernel.
#[derive(Debug)]
pub struct Embedding<'a> {
    /// The map from the rows as they were given.
    pub scaling: Scaling,
    /// The scaled rows.
    pub rows: Features<'a>,
    /// The rows that have this view, unless all do.
    pub present: Option<Vec<usize>>,
    /// The kernel.
    pub kernel: Kernel,
}

impl<'a> Embedding<'a> {
    /// Embeds the rows that `mask` marks. `kernel_columns` are the rows' own, in a precomputed
    /// kernel that has others too. A scaled copy of the rows is taken out of `memory`.
    pub(crate) fn new(
        values: &'a Features,
        mask: Option<&[bool]>,
        kernel_columns: Option<&[usize]>,
        settings: &ViewSettings,
        memory: &mut Memory,
    ) -> Result<Self> {
        let mask = mask.filter(|mask| mask.contains(&false));
        let present = mask.map(|mask| (0..mask.len()).filter(|&row| mask[row]).collect::<Vec<_>>());
        let is_part = |own: &&[usize]| {
            settings.kernel == KernelKind::Precomputed && own.len() < values.columns()
        };
        let scaling = match kernel_columns.filter(is_part) {
            Some(own) => Step::Select(own.to_vec()).into(),
            None => {
                let weight = |row: usize| f64::from(mask.is_none_or(|mask| mask[row]));
                Scaling::fit(settings.scale(), values, weight, settings.kernel != KernelKind::Chi2)
            }
        };
        let bytes = if scaling.steps.is_empty() { 0 } else { bytes_of(values) };
        memory.ensure_fits("the scaled copy of the rows", bytes, &[Remedy::Raise("memory")])?;
        memory.0 -= bytes;
        let rows = scaling.apply(values)?;
        let kernel = match &present {
            Some(present) => settings.kernel_for(&rows.select(present)),
            None => settings.kernel_for(&rows),
        };
        kernel.validate()?;
        Ok(Self { scaling, rows, present, kernel })
    }

    /// The rows' variance in the kernel's feature space. Relative costs are in its inverse, which
    /// frees them from the features' units.
    pub fn variance(&self) -> Result<f64> {
        let count = self.present.as_ref().map_or(self.rows.rows(), Vec::len);
        let row = |at| self.present.as_ref().map_or(at, |present| present[at]);
        let sample: Vec<_> = spaced(count, VARIANCE_ROWS).map(row).collect();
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

fn bytes_of(rows: &Features) -> usize {
    rows.stored()
        * match rows {
            Features::F32(_) => size_of::<f32>(),
            Features::F64(_) => size_of::<f64>(),
            Features::Sparse(_) => size_of::<f64>() + size_of::<u32>(),
        }
}
