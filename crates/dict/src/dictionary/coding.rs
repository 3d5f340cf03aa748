//! The code step: `a = (D'D + ridge·I + tree_penalty·Q)⁻¹ D'x`, with one factorisation a class.

use faer::Par;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use rayon::prelude::*;
use tutelage_core::{Dense, Result, block_ranges};
use tutelage_linalg::{Cholesky, Real, add_lower, axpy, mirror_lower, product, view, view_mut};

use crate::numeric::{factorise, whitening};

/// The columns of the atoms that are widened to double precision at a time.
const BAND: usize = 2048;

/// The highest bound on the condition number at which single precision keeps three digits.
const SINGLE_CONDITION: f64 = 1e4;

/// The normal equations of one set of atoms.
pub(crate) struct Coder {
    pub(super) gram: Dense<'static, f64>,
    ridge: f64,
    /// The same, if the classes' systems may be solved in single precision.
    single_gram: Option<Dense<'static, f32>>,
    /// The factors of `gram + ridge·I`.
    unlabelled: Cholesky,
}

impl Coder {
    pub(crate) fn new(atoms: &Dense<f32>, ridge: f64) -> Result<Self> {
        // In double precision, since rounding must stay well below any sensible ridge.
        let mut gram = Dense::zeros(atoms.rows(), atoms.rows());
        for band in block_ranges(atoms.columns(), BAND) {
            let mut part = Dense::zeros(atoms.rows(), band.len());
            for atom in 0..atoms.rows() {
                axpy(part.row_mut(atom), 1.0, &atoms.row(atom)[band.clone()]);
            }
            add_lower(view_mut(&mut gram), view(&part), view(&part).transpose(), 1.0);
        }
        mirror_lower(view_mut(&mut gram));
        let unlabelled = factorise(gram.clone(), |_| ridge)?;
        Ok(Self { gram, ridge, single_gram: None, unlabelled })
    }

    /// Solves in single precision where that is safe. The correlations have no more than that.
    pub(super) fn in_single_precision(self) -> Self {
        // No atom is longer than 1, so no eigenvalue exceeds their number.
        let is_safe = self.gram.rows() as f64 <= SINGLE_CONDITION * self.ridge;
        Self { single_gram: is_safe.then(|| self.gram.map(f32::from_f64)), ..self }
    }

    /// The map from a sample to its label-free code `a`, in coordinates in which a squared length
    /// is `‖D a‖² + ridge·‖a‖²`. It has the shape of the atoms.
    pub(crate) fn isometric_map(&self, atoms: &Dense<f32>) -> Dense<'static, f32> {
        product(view(&whitening(&self.unlabelled, atoms.rows())).transpose(), view(atoms))
    }

    /// Codes without a tree term, from the samples' correlations with the atoms.
    pub(super) fn unlabelled(&self, correlations: &Dense<f32>) -> Dense<'static, f32> {
        let mut codes = correlations.map(f64::from);
        self.unlabelled.solve_rows(view_mut(&mut codes));
        codes.map(|code| code as f32)
    }

    /// Codes under each class's row of `penalties`. An infinite one gives a code of exactly zero.
    pub(super) fn labelled(
        &self,
        correlations: &Dense<f32>,
        classes: &[usize],
        penalties: &Dense<f64>,
    ) -> Result<Dense<'static, f32>> {
        let atoms = self.gram.rows();
        let mut codes = Dense::zeros(classes.len(), atoms);
        let mut rows: Vec<_> = codes.values_mut().chunks_mut(atoms).enumerate().collect();
        rows.sort_by_key(|(row, _)| classes[*row]);
        rows.par_chunk_by_mut(|a, b| classes[a.0] == classes[b.0]).try_for_each(|rows| {
            let penalty = penalties.row(classes[rows[0].0]);
            let free: Vec<_> = (0..atoms).filter(|&atom| penalty[atom].is_finite()).collect();
            let shift = |at: usize| self.ridge + penalty[free[at]];
            let targets = submatrix(correlations, rows.iter().map(|(row, _)| *row), &free);
            let single = self.single_gram.as_ref().and_then(|gram| {
                solve_single(submatrix(gram, free.iter().copied(), &free), shift, targets.clone())
            });
            let solved = match single {
                Some(solved) => solved,
                None => {
                    let factor =
                        factorise(submatrix(&self.gram, free.iter().copied(), &free), shift)?;
                    let mut solved = targets.map(f64::from);
                    factor.solve_rows(view_mut(&mut solved));
                    solved.map(f32::from_f64)
                }
            };
            for (at, (_, code)) in rows.iter_mut().enumerate() {
                free.iter().zip(solved.row(at)).for_each(|(&atom, &x)| code[atom] = x);
            }
            Ok(())
        })?;
        Ok(codes)
    }
}

/// Each of the `rows` times `(matrix + diag(shift))⁻¹`, on this thread.
fn solve_single(
    mut matrix: Dense<f32>,
    shift: impl Fn(usize) -> f64,
    mut rows: Dense<'static, f32>,
) -> Option<Dense<'static, f32>> {
    let size = matrix.rows();
    (0..size).for_each(|at| matrix.row_mut(at)[at] += shift(at) as f32);
    let scratch = llt::factor::cholesky_in_place_scratch::<f32>(size, Par::Seq, Default::default());
    let (mut scratch, mut lower) = (MemBuffer::new(scratch), view_mut(&mut matrix).transpose_mut());
    let stack = MemStack::new(&mut scratch);
    let (regularisation, parameters) = Default::default();
    llt::factor::cholesky_in_place(lower.as_mut(), regularisation, Par::Seq, stack, parameters)
        .ok()?;
    llt::solve::solve_in_place(
        lower.as_ref(),
        view_mut(&mut rows).transpose_mut(),
        Par::Seq,
        stack,
    );
    Some(rows)
}

/// The entries of some rows in some columns, which must be in order.
fn submatrix<T: Real>(
    matrix: &Dense<T>,
    rows: impl ExactSizeIterator<Item = usize>,
    columns: &[usize],
) -> Dense<'static, T> {
    let mut picked = Dense::zeros(rows.len(), columns.len());
    for (at, row) in rows.enumerate() {
        let (row, picked) = (matrix.row(row), picked.row_mut(at));
        match columns.len() == row.len() {
            true => picked.copy_from_slice(row),
            false => picked.iter_mut().zip(columns).for_each(|(to, &from)| *to = row[from]),
        }
    }
    picked
}
