//! The code step: `a = (D'D + ridge·I + tree_penalty·Q)⁻¹ D'x`, with one factorisation a class.

use rayon::prelude::*;
use tutelage_core::{Dense, Result, block_ranges};
use tutelage_linalg::{Cholesky, add_lower, axpy, mirror_lower, product, view, view_mut};

use crate::numeric::{factorise, whitening};

/// The columns of the atoms that are widened to double precision at a time.
const BAND: usize = 2048;

/// The normal equations of one set of atoms.
pub(crate) struct Coder {
    pub(super) gram: Dense<'static, f64>,
    ridge: f64,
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
        Ok(Self { gram, ridge, unlabelled })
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
            let gram = submatrix(&self.gram, free.iter().copied(), &free);
            let factor = factorise(gram, |at| self.ridge + penalty[free[at]])?;
            let mut solved = submatrix(correlations, rows.iter().map(|(row, _)| *row), &free);
            factor.solve_rows(view_mut(&mut solved));
            for (at, (_, code)) in rows.iter_mut().enumerate() {
                free.iter().zip(solved.row(at)).for_each(|(&atom, &x)| code[atom] = x as f32);
            }
            Ok(())
        })?;
        Ok(codes)
    }
}

/// The entries of some rows in some columns, which must be in order.
fn submatrix<T: Copy + Into<f64>>(
    matrix: &Dense<T>,
    rows: impl ExactSizeIterator<Item = usize>,
    columns: &[usize],
) -> Dense<'static, f64> {
    let mut picked = Dense::zeros(rows.len(), columns.len());
    for (at, row) in rows.enumerate() {
        let (row, picked) = (matrix.row(row), picked.row_mut(at));
        match columns.len() == row.len() {
            true => axpy(picked, 1.0, row),
            false => picked.iter_mut().zip(columns).for_each(|(to, &from)| *to = row[from].into()),
        }
    }
    picked
}
