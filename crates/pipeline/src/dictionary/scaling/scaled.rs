//! Reading a view through its scaling.

use std::ops::Range;

use rayon::prelude::*;
use tutelage_core::{Dense, Features, Result, Row, RowSource, Sparse, block_ranges};

use super::{Map, PIECE, Scaling, zip_row};
use crate::Table;
use crate::dictionary::View;

/// A view whose blocks are matched to the model's columns and scaled as they are read.
pub(in crate::dictionary) struct Scaled<'a> {
    pub(super) view: View<'a>,
    pub(super) scaling: &'a Scaling,
}

impl Scaled<'_> {
    /// Calls `work` on a run of rows in the model's columns.
    fn aligned<T>(&self, rows: Range<usize>, work: impl FnOnce(&Features) -> T) -> Result<T> {
        let (View { name, rows: source, columns: names }, wanted) =
            (self.view, &self.scaling.columns);
        let names = names.filter(|&names| wanted.names.as_deref().is_some_and(|own| own != names));
        let table = Table { values: source.block(rows)?, names: names.map(Vec::from) };
        Ok(work(&table.aligned(&format!("view {name:?}"), wanted)?))
    }
}

impl RowSource for Scaled<'_> {
    fn rows(&self) -> usize {
        self.view.rows.rows()
    }

    fn columns(&self) -> usize {
        self.scaling.columns.count
    }

    fn block(&self, rows: Range<usize>) -> Result<Features<'_>> {
        let columns = self.columns().max(1);
        let piece_rows = (PIECE / columns).max(1);
        let pieces = block_ranges(rows.len(), piece_rows);
        let pieces: Vec<_> =
            pieces.map(|run| rows.start + run.start..rows.start + run.end).collect();
        match &self.scaling.map {
            Map::Dense { centres, factors } => {
                let mut block = Dense::<f32>::zeros(rows.len(), self.columns());
                let scale = |piece: &Features, scaled: &mut [f32]| {
                    for (at, scaled) in scaled.chunks_mut(columns).enumerate() {
                        let own = self.scaling.row_factor(piece.row(at));
                        let others = scaled.iter_mut().zip(centres.iter().zip(factors));
                        zip_row(piece.row(at), others, |x, (to, (centre, factor))| {
                            *to = narrow((x - centre) * factor * own);
                        });
                    }
                };
                let parts = block.values_mut().par_chunks_mut(piece_rows * columns).zip(pieces);
                parts.try_for_each(|(part, run)| self.aligned(run, |piece| scale(piece, part)))?;
                Ok(block.into())
            }
            Map::Sparse { factor } => {
                let entries = |row: Row| {
                    let (mut entries, factor) = (Vec::new(), factor * self.scaling.row_factor(row));
                    row.for_each(|at, x| {
                        entries.extend((x != 0.0).then_some((at as u32, x * factor)))
                    });
                    entries
                };
                let scale =
                    |piece: &Features| (0..piece.rows()).map(|at| entries(piece.row(at))).collect();
                let parts = pieces.into_par_iter().map(|run| self.aligned(run, scale));
                let parts: Vec<Vec<_>> = parts.collect::<Result<_>>()?;
                Ok(Sparse::from_rows(self.columns(), parts.into_iter().flatten())?.into())
            }
        }
    }
}

/// Single precision, in which a finite value stays finite, so that errors name the true cause.
#[inline(always)]
fn narrow(value: f64) -> f32 {
    (if value.is_finite() { value.clamp(f32::MIN.into(), f32::MAX.into()) } else { value }) as f32
}
