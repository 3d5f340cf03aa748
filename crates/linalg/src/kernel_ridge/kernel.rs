//! The kernel matrix in the form in which a ridge regression solves it.

use std::ops::Range;
use std::sync::OnceLock;

use tutelage_core::{Dense, Features, Monitor, Remedy, Result};

use super::refinement::Remainder;
use crate::gram::checked_basis;
use crate::low_rank::{drawn, features_of};
use crate::pages::Pages;
use crate::simd::sum_squares;
use crate::{Basis, Gram, GramSettings, Kernel, Nystrom, cluster_means, spaced, view_mut};

/// Rows up to which the whole kernel matrix is factorised, in cubic time.
const MOST_ROWS: usize = 4096;
/// Columns up to which a linear kernel is solved on them, and so exactly, however many the rows.
const MOST_COLUMNS: usize = 2048;
/// The landmarks that stand in for a larger kernel matrix. Time grows with their square.
const RANK: usize = 1024;
/// Rows of a factor that are handled together.
pub(super) const BAND: usize = 512;

/// The kernel matrix of a set of rows, ready for [`RidgeSolver`](crate::RidgeSolver)s.
///
/// It is exact for up to 4,096 rows, or 2,048 columns with a linear kernel, if memory allows.
/// Otherwise the rows are mapped to Nyström features, which are kept as far as memory reaches and
/// computed anew beyond that.
#[derive(Debug)]
pub struct RidgeKernel<'a>(pub(super) Form<'a>);

#[derive(Debug)]
pub(super) enum Form<'a> {
    Whole(Gram<'a>),
    Factored(Factor<'a>),
}

/// The Nyström features of the rows.
#[derive(Debug)]
struct NystromFactor {
    map: Nystrom,
    /// Those of the first rows.
    stored: Pages<f32>,
    kept: f64,
    /// The most rows between which the kernel is restored.
    most_support: usize,
    remainder: OnceLock<Remainder>,
}

/// How a kernel matrix was approximated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Approximation {
    /// The number of landmarks.
    pub rank: usize,
    /// The share of the kernel's trace that they keep.
    pub kept: f64,
}

/// A matrix `F` for which the kernel matrix is `F F'`, or nearly.
#[derive(Debug)]
pub(super) struct Factor<'a> {
    basis: Basis<'a>,
    /// Without this, the rows are their own factor.
    nystrom: Option<Box<NystromFactor>>,
}

impl<'a> RidgeKernel<'a> {
    /// The kernel matrix of finite `rows`, or of the `chosen` ones. With one regression on it, it
    /// stays inside `settings.memory`.
    ///
    /// Given a `settings.rank`, fitted functions have that many points and no more.
    pub fn new(
        kernel: Kernel,
        rows: &'a Features,
        chosen: Option<&[usize]>,
        settings: &GramSettings,
        monitor: &Monitor,
    ) -> Result<Self> {
        let (size, columns) = (chosen.map_or(rows.rows(), <[_]>::len), rows.columns());
        let fits = |size: usize, most| size <= most && 2 * system_bytes(size) <= settings.memory.0;
        let is_linear = kernel == Kernel::Linear;
        let is_narrow = is_linear && columns < size && fits(columns, MOST_COLUMNS);
        let asks_for_rank = settings.rank.is_some_and(|rank| rank.get() < size) && !is_linear;
        if !is_narrow && !asks_for_rank && fits(size, MOST_ROWS) {
            let whole = GramSettings { rank: None, is_reused: true, ..settings.clone() };
            return Ok(Self(Form::Whole(Gram::new(kernel, rows, chosen, &whole, monitor)?)));
        }
        let basis = checked_basis(kernel, rows, chosen, settings.memory, monitor)?;
        let nystrom = (!is_narrow).then(|| NystromFactor::new(&basis, settings, monitor));
        Ok(Self(Form::Factored(Factor { nystrom: nystrom.transpose()?.map(Box::new), basis })))
    }

    /// The number of rows.
    pub fn size(&self) -> usize {
        match &self.0 {
            Form::Whole(gram) => gram.size(),
            Form::Factored(factor) => factor.basis.len(),
        }
    }

    /// How the matrix is approximated, unless it is exact.
    pub fn approximation(&self) -> Option<Approximation> {
        let Form::Factored(Factor { nystrom: Some(nystrom), .. }) = &self.0 else { return None };
        Some(Approximation { rank: nystrom.map.rank(), kept: nystrom.kept })
    }
}

impl NystromFactor {
    fn new(basis: &Basis, settings: &GramSettings, monitor: &Monitor) -> Result<Self> {
        let (size, memory) = (basis.len(), settings.memory);
        // The whitening, in both precisions, takes as much as the system and half again.
        let working = |rank| system_bytes(rank).saturating_mul(3);
        let rank = match settings.rank {
            Some(rank) => rank.get().min(size),
            None => (2..=size.min(RANK)).rfind(|&rank| working(rank) <= memory.0 / 2).unwrap_or(1),
        };
        let remedies = &[Remedy::Raise("memory"), Remedy::Lower("rank")];
        memory.ensure_fits("kernel ridge regression", working(rank), remedies)?;
        let spare = memory.0 - working(rank);
        let most_support = settings.rank.map_or(Remainder::most_rows(rank, spare).min(size), |_| 0);
        let spare = spare - Remainder::bytes(most_support, rank);

        let map = match basis.kernel() {
            Kernel::Precomputed => Nystrom::among(basis, &drawn(size, rank, settings.seed))?,
            _ => {
                Nystrom::on(basis.at(cluster_means(basis.points(), rank, settings.seed, monitor)?))?
            }
        };
        let stored = (spare / (rank * size_of::<f32>()) / BAND * BAND).min(size);
        let stored = features_of(&map, basis.points(), stored, monitor)?;

        let sample = basis.select(&spaced(size, BAND).collect::<Vec<_>>());
        let whole: f64 = sample.diagonal().iter().sum();
        let part = sum_squares(map.features(sample.points())?.values());
        let kept = if whole > 0.0 { (part / whole).min(1.0) } else { 1.0 };
        Ok(Self { map, stored, kept, most_support, remainder: OnceLock::new() })
    }
}

impl Factor<'_> {
    pub(super) fn rank(&self) -> usize {
        self.nystrom.as_deref().map_or(self.basis.columns(), |nystrom| nystrom.map.rank())
    }

    pub(super) fn map(&self) -> Option<&Nystrom> {
        self.nystrom.as_deref().map(|nystrom| &nystrom.map)
    }

    /// A run of the factor's rows. They are in single precision only if they are approximate.
    pub(super) fn band(&self, rows: Range<usize>) -> Features<'_> {
        let Some(NystromFactor { map, stored, .. }) = self.nystrom.as_deref() else {
            return self.basis.points().slice(rows).to_dense().into_owned().into();
        };
        let rank = map.rank();
        if let Some(values) = stored.get(rows.start * rank..rows.end * rank) {
            return Dense::new(rows.len(), rank, values).expect("the rows are whole").into();
        }
        let mut features = Dense::zeros(rows.len(), rank);
        map.fill(&self.basis.points().slice(rows), view_mut(&mut features));
        features.into()
    }

    /// What the factor leaves of the kernel matrix, if that is to be restored.
    pub(super) fn remainder(&self, monitor: &Monitor) -> Result<Option<&Remainder>> {
        let Some(nystrom) = self.nystrom.as_deref().filter(|nystrom| nystrom.most_support > 0)
        else {
            return Ok(None);
        };
        if nystrom.remainder.get().is_none() {
            let NystromFactor { map, stored, most_support, .. } = nystrom;
            let features_of =
                |rows: &[usize]| match Dense::new(self.basis.len(), map.rank(), &stored[..]) {
                    Ok(whole) => Ok(whole.select(rows)),
                    Err(_) => map.features(&self.basis.points().select(rows)),
                };
            let remainder = Remainder::new(&self.basis, features_of, *most_support, monitor)?;
            nystrom.remainder.get_or_init(|| remainder);
        }
        Ok(nystrom.remainder.get().filter(|remainder| remainder.basis().len() > 0))
    }
}

/// The matrix to factorise, and the rows that pass through it at one time.
fn system_bytes(size: usize) -> usize {
    size.saturating_mul(size + BAND).saturating_mul(size_of::<f64>())
}
