//! The functions `k(·, zⱼ)` for a set of points `z`.

use faer::{Accum, MatMut};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tutelage_core::{Dense, Error, Features, Monitor, Result, block_ranges, ensure_count};

use crate::rows::is_mostly_zero;
use crate::single_precision::SingleRbf;
use crate::tile::{Geometry, TILE, Tile};
use crate::{Kernel, Real, column_means, mirror_lower, stack, view, view_mut};

/// The functions `k(·, zⱼ)` for a set of points `z`, evaluated a tile at a time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Basis<'a> {
    kernel: Kernel,
    points: Features<'a>,
    /// For a precomputed kernel, the column of a row that holds its value at each point.
    positions: Vec<usize>,
    #[serde(skip)]
    centre: Vec<(u32, f64)>,
    #[serde(skip)]
    is_sparse: bool,
}

impl<'a> Basis<'a> {
    pub(crate) fn new(kernel: Kernel, points: Features<'a>) -> Result<Self> {
        kernel.validate()?;
        kernel.ensure_defined("features", &points)?;
        let is_precomputed = kernel == Kernel::Precomputed;
        let positions = if is_precomputed { (0..points.rows()).collect() } else { Vec::new() };
        let is_sparse = !is_precomputed && is_mostly_zero(&points);
        let centre = match kernel {
            Kernel::Rbf { .. } => centre_of(&points, is_sparse),
            _ => Vec::new(),
        };
        let basis = Self { kernel, points, positions, centre, is_sparse };
        basis.validate().map(|()| basis)
    }

    /// The functions that read the given `positions` of a precomputed kernel's rows.
    pub(crate) fn precomputed(columns: usize, positions: Vec<usize>) -> Result<Self> {
        let points = Features::dense(0, columns, Vec::new())?;
        let basis = Self { positions, ..Self::new(Kernel::Precomputed, points)? };
        basis.validate().map(|()| basis)
    }

    fn validate(&self) -> Result<()> {
        if self.positions.iter().all(|&position| position < self.columns()) {
            return Ok(());
        }
        Err(Error::Data(format!("the kernel needs more than its {} columns", self.columns())))
    }

    pub(crate) fn kernel(&self) -> Kernel {
        self.kernel
    }

    pub(crate) fn points(&self) -> &Features<'a> {
        &self.points
    }

    pub(crate) fn positions(&self) -> &[usize] {
        &self.positions
    }

    /// The number of functions.
    pub(crate) fn len(&self) -> usize {
        if self.is_precomputed() { self.positions.len() } else { self.points.rows() }
    }

    /// The width of the rows that the functions take.
    pub(crate) fn columns(&self) -> usize {
        self.points.columns()
    }

    /// Whether products are computed from the entries that differ from zero.
    pub(crate) fn is_sparse(&self) -> bool {
        self.is_sparse
    }

    fn is_precomputed(&self) -> bool {
        self.kernel == Kernel::Precomputed
    }

    /// Some of the functions, with their points.
    pub(crate) fn select(&self, points: &[usize]) -> Basis<'static> {
        self.keeping(points, points)
    }

    /// Some of the functions, with no more than evaluating them takes.
    pub(crate) fn select_functions(&self, points: &[usize]) -> Basis<'static> {
        self.keeping(points, if self.is_precomputed() { &[] } else { points })
    }

    /// The functions at other `points` that are like these.
    pub(crate) fn at(&self, points: Features<'static>) -> Basis<'static> {
        Basis { points, ..self.keeping(&[], &[]) }
    }

    /// These functions, and then those of `other`.
    pub(crate) fn joined(&self, other: &Basis) -> Result<Basis<'static>> {
        let positions = [&self.positions[..], &other.positions].concat();
        Ok(Basis { positions, ..self.at(stack(&self.points, &other.points)?) })
    }

    fn keeping(&self, functions: &[usize], points: &[usize]) -> Basis<'static> {
        Basis {
            kernel: self.kernel,
            points: self.points.select(points),
            positions: functions.iter().filter_map(|&j| self.positions.get(j).copied()).collect(),
            centre: self.centre.clone(),
            is_sparse: self.is_sparse,
        }
    }

    fn geometry(&self) -> Geometry<'_> {
        let Self { kernel, ref centre, is_sparse, .. } = *self;
        Geometry { kernel, columns: self.columns(), centre, is_sparse }
    }

    /// The points in single precision, if the kernel has such a form.
    pub(crate) fn in_single_precision(&self) -> Option<SingleRbf> {
        let Kernel::Rbf { gamma } = self.kernel else { return None };
        let centre: Vec<_> = self.centre.iter().map(|entry| entry.1).collect();
        (!self.is_sparse).then(|| SingleRbf::new(&self.points, &centre, gamma))
    }

    /// Prepares some of `rows` for [`fill`](Self::fill).
    pub(crate) fn tile(&self, rows: &Features, chosen: impl Iterator<Item = usize>) -> Tile {
        self.geometry().tile(&chosen.map(|row| rows.row(row)).collect::<Vec<_>>())
    }

    /// Writes the given functions' values on a tile of rows to `out`, on this thread.
    pub(crate) fn fill(
        &self,
        tile: &Tile,
        functions: impl Iterator<Item = usize> + Clone,
        out: MatMut<f64>,
    ) {
        if self.is_precomputed() {
            return tile.pick(functions.map(|j| self.positions[j]), out);
        }
        self.geometry().fill(tile, &functions.map(|j| self.points.row(j)).collect::<Vec<_>>(), out);
    }

    /// Refuses rows that the functions cannot take. `what` names them in the error.
    pub(crate) fn ensure_accepts(&self, what: &str, rows: &Features) -> Result<()> {
        ensure_count(&format!("columns of the {what}"), rows.columns(), self.columns())?;
        self.kernel.ensure_defined(what, rows)
    }

    /// Every function's value on every row.
    pub(crate) fn matrix(&self, rows: &Features) -> Result<Dense<'static, f64>> {
        self.ensure_accepts("features", rows)?;
        let mut out = Dense::zeros(rows.rows(), self.len());
        view_mut(&mut out).par_row_chunks_mut(TILE).enumerate().for_each(|(band, out)| {
            let tile = self.tile(rows, (band * TILE..).take(out.nrows()));
            self.fill(&tile, 0..self.len(), out);
        });
        Ok(out)
    }

    /// Writes the kernel between the points themselves, computing half of it.
    pub(crate) fn fill_own_matrix(&self, mut out: MatMut<f64>, monitor: &Monitor) -> Result<()> {
        let bands = out.as_mut().par_row_chunks_mut(TILE).enumerate().with_max_len(1);
        bands.try_for_each(|(band, out)| {
            let rows = band * TILE..band * TILE + out.nrows();
            let tile = self.tile(&self.points, rows.clone());
            monitor.check().map(|()| self.fill(&tile, 0..rows.end, out.subcols_mut(0, rows.end)))
        })?;
        mirror_lower(out);
        Ok(())
    }

    /// `k(zⱼ, zⱼ)` for each point.
    pub(crate) fn diagonal(&self) -> Vec<f64> {
        let of_band = |rows: std::ops::Range<usize>| {
            if self.is_precomputed() {
                let own = |j| self.points.slice(j..j + 1).to_dense().values()[self.positions[j]];
                return rows.map(own).collect();
            }
            let mut values = self.tile(&self.points, rows).norms().to_vec();
            for value in &mut values {
                let norm = *value;
                self.kernel.finish(std::slice::from_mut(value), norm, &[norm]);
            }
            values
        };
        let bands: Vec<_> = block_ranges(self.len(), TILE).collect();
        bands.into_par_iter().flat_map_iter(of_band).collect()
    }

    /// `Σⱼ weights[f, j] k(row, zⱼ)` for each row and each `f`, without holding the kernel matrix.
    pub(crate) fn combine(
        &self,
        rows: &Features,
        weights: &Dense<f64>,
        monitor: &Monitor,
    ) -> Result<Dense<'static, f64>> {
        let mut sums = Dense::zeros(rows.rows(), weights.rows());
        // Tall bands spread the cost of preparing the points; several keep every thread busy.
        let height = (rows.rows() / 8).clamp(TILE / 4, 2 * TILE);
        let bands = view_mut(&mut sums).par_row_chunks_mut(height).enumerate().with_max_len(1);
        bands.try_for_each(|(band, mut sums)| {
            let tile = self.tile(rows, (band * height..).take(sums.nrows()));
            let mut values = Dense::zeros(sums.nrows(), TILE.min(self.len()));
            for functions in block_ranges(self.len(), TILE) {
                monitor.check()?;
                let mut values = view_mut(&mut values).subcols_mut(0, functions.len());
                let weights = view(weights).subcols(functions.start, functions.len()).transpose();
                self.fill(&tile, functions, values.as_mut());
                f64::multiply_here(sums.as_mut(), Accum::Add, values.as_ref(), weights, 1.0);
            }
            Ok::<_, Error>(())
        })?;
        Ok(sums)
    }
}

/// The column means. Sparse rows stay sparse: only columns that most of them use are centred.
fn centre_of(points: &Features, is_sparse: bool) -> Vec<(u32, f64)> {
    let mut centre: Vec<_> = (0..).zip(column_means(points)).collect();
    if is_sparse {
        let mut users = vec![0; points.columns()];
        for row in 0..points.rows() {
            points.row(row).for_each(|column, value| users[column] += usize::from(value != 0.0));
        }
        centre.retain(|entry| 2 * users[entry.0 as usize] > points.rows());
    }
    centre
}
