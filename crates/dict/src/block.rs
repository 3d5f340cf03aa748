//! Some rows of one view, ready to be multiplied.

use std::borrow::Cow;

use rayon::prelude::*;
use tutelage_core::{Dense, Error, Features, Result, Sparse};
use tutelage_linalg::{Accum, dot, multiply, product, view, view_mut};

/// The longest row whose products are safe in single precision.
const MAX_LENGTH: f64 = 1e12;

/// The rows of a run that have this view.
pub(crate) struct Block<'a> {
    pub(crate) rows: Rows<'a>,
    /// Where each row stands in the run.
    pub(crate) positions: Vec<usize>,
    /// Each row's squared length.
    pub(crate) energies: Vec<f64>,
}

pub(crate) enum Rows<'a> {
    Dense(Dense<'a, f32>),
    Sparse(Cow<'a, Sparse>),
}

impl<'a> Block<'a> {
    /// Takes scaled rows, in which NaN marks a missing one, and refuses any that is too large.
    /// `name` and `first_row` place that in the error.
    pub(crate) fn new(run: Features<'a>, name: &str, first_row: usize) -> Result<Self> {
        let energy = |row| match &run {
            Features::F32(matrix) => f64::from(dot::<f32, f32>(matrix.row(row), matrix.row(row))),
            Features::F64(matrix) => dot(matrix.row(row), matrix.row(row)),
            Features::Sparse(matrix) => dot(matrix.row(row).1, matrix.row(row).1),
        };
        let mut energies: Vec<f64> =
            (0..run.rows()).into_par_iter().with_min_len(256).map(energy).collect();
        let is_usable = |energy: &f64| *energy <= MAX_LENGTH * MAX_LENGTH;
        let (positions, others): (Vec<_>, Vec<_>) =
            (0..run.rows()).partition(|&row| is_usable(&energies[row]));
        if let Some(row) = others.iter().find(|&&row| !run.row(row).all(f64::is_nan)) {
            return Err(Error::Data(format!(
                "view {name:?}: row {} is too large: once scaled, its length may be at most \
                 {MAX_LENGTH:e}",
                first_row + row + 1
            )));
        }
        energies.retain(is_usable);
        let rows = match if others.is_empty() { run } else { run.select(&positions) } {
            Features::F32(matrix) => Rows::Dense(matrix),
            Features::F64(matrix) => Rows::Dense(matrix.map(|value| value as f32)),
            Features::Sparse(matrix) => Rows::Sparse(matrix),
        };
        Ok(Self { rows, positions, energies })
    }

    /// A run in which no row has the view.
    pub(crate) fn absent(columns: usize) -> Self {
        let rows = Rows::Dense(Dense::zeros(0, columns));
        Self { rows, positions: Vec::new(), energies: Vec::new() }
    }

    pub(crate) fn len(&self) -> usize {
        self.positions.len()
    }

    /// Of a value for each row of the run, those of this block's rows.
    pub(crate) fn pick(&self, of_run: &[usize]) -> Vec<usize> {
        self.positions.iter().map(|&position| of_run[position]).collect()
    }

    /// One row, with every column.
    pub(crate) fn dense_row(&self, row: usize) -> Vec<f32> {
        match &self.rows {
            Rows::Dense(matrix) => matrix.row(row).to_vec(),
            Rows::Sparse(matrix) => {
                let mut values = vec![0.0; matrix.columns()];
                matrix.entries(row).for_each(|(at, value)| values[at as usize] = value as f32);
                values
            }
        }
    }

    /// The factor that brings a row to length 1, or 0 if it has no length to speak of.
    pub(crate) fn inverse_length(&self, row: usize) -> f64 {
        let length = self.energies[row].sqrt();
        if length * MAX_LENGTH > 1.0 { length.recip() } else { 0.0 }
    }

    /// The non-zero entries of one row, scaled to length 1.
    pub(crate) fn direction(&self, row: usize) -> Vec<(u32, f64)> {
        let mut entries: Vec<_> = match &self.rows {
            Rows::Dense(matrix) => (0..).zip(matrix.row(row).iter().map(|&x| x.into())).collect(),
            Rows::Sparse(matrix) => matrix.entries(row).collect(),
        };
        let factor = self.inverse_length(row);
        entries.iter_mut().for_each(|(_, value)| *value *= factor);
        entries.retain(|&(_, value)| value != 0.0);
        entries
    }

    /// Each row's dot product with each atom.
    pub(crate) fn correlations(&self, atoms: &Dense<f32>) -> Dense<'static, f32> {
        match &self.rows {
            Rows::Dense(matrix) => product(view(matrix), view(atoms).transpose()),
            // An atom at a time, which stays in the cache while the entries stream past.
            Rows::Sparse(matrix) => {
                let with_atom = |atom: &[f32]| {
                    let term = |(at, value): (u32, f64)| value * f64::from(atom[at as usize]);
                    (0..self.len()).map(|row| matrix.entries(row).map(term).sum()).collect()
                };
                let by_atom: Vec<Vec<f64>> =
                    atoms.values().par_chunks(atoms.columns()).map(with_atom).collect();
                Dense::from_fn(self.len(), atoms.rows(), |row, atom| by_atom[atom][row] as f32)
            }
        }
    }

    /// `sums += codes' · rows`.
    pub(crate) fn add_weighted(&self, codes: &Dense<f32>, sums: &mut Dense<f32>) {
        match &self.rows {
            Rows::Dense(matrix) => {
                // The product reads its left factor by rows, and is a fifth faster if they are stored so.
                let by_atom =
                    Dense::from_fn(codes.columns(), codes.rows(), |atom, row| codes.row(row)[atom]);
                multiply(view_mut(sums), Accum::Add, view(&by_atom), view(matrix), 1.0);
            }
            Rows::Sparse(matrix) => {
                let by_atom = sums.values_mut().par_chunks_mut(matrix.columns());
                by_atom.enumerate().for_each(|(atom, sum)| {
                    for row in 0..self.len() {
                        let code = codes.row(row)[atom];
                        matrix.entries(row).for_each(|(at, x)| sum[at as usize] += code * x as f32);
                    }
                });
            }
        }
    }
}
