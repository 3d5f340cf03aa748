//! Rows of a kernel matrix, computed when first needed and kept while there is room.

use faer::MatMut;
use rayon::prelude::*;
use tutelage_core::{Dense, Memory, Result, block_ranges};

use crate::pages::Pages;
use crate::product::row_of;
use crate::rows::row_cost;
use crate::stored::StoredRows;
use crate::tile::TILE;
use crate::{Gram, Groups, axpy, view, view_mut};

/// The fewest rows that can be computed together at a tolerable rate.
const FEWEST_SLOTS: usize = 8;
/// Values in a row of features, below which computing a kernel value costs less than the fresh
/// memory to keep it in.
const CHEAP_ROW: usize = 600;

/// What a slot holds. Slots are taken in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    /// A cheap row, computed for the first time. Most go straight to a bound and are not read again.
    Passing {
        sample: usize,
    },
    Empty,
    Kept {
        last_use: u64,
        sample: usize,
    },
}

/// The most recently used rows of the kernel matrix between groups of a [`Gram`]'s rows.
#[derive(Debug)]
pub(crate) struct RowCache<'a> {
    gram: &'a Gram<'a>,
    groups: Groups,
    values: Pages<f64>,
    slot_of: Vec<Option<usize>>,
    slots: Vec<Slot>,
    /// For each sample, whether its row would be kept.
    is_worth_keeping: Vec<bool>,
    clock: u64,
}

impl<'a> RowCache<'a> {
    pub(crate) fn new(gram: &'a Gram, groups: Groups, memory: Memory) -> Result<Self> {
        let count = groups.count();
        let row_bytes = count.max(1) * size_of::<f64>();
        let remedy = "raise --memory, or approximate with --rank";
        memory.ensure_fits("the kernel cache", FEWEST_SLOTS.min(count) * row_bytes, remedy)?;
        let capacity = (memory.0 / row_bytes).min(count);
        let (values, slots) = (Pages::zeros(capacity * count)?, vec![Slot::Empty; capacity]);
        let is_worth_keeping = vec![row_cost(gram.basis().points()) > CHEAP_ROW; count];
        Ok(Self {
            gram,
            groups,
            values,
            slot_of: vec![None; count],
            slots,
            is_worth_keeping,
            clock: 0,
        })
    }

    fn row(&self, sample: usize) -> Option<&[f64]> {
        let count = self.groups.count();
        self.slot_of[sample].map(|slot| &self.values[slot * count..][..count])
    }

    pub(crate) fn add_product(
        &mut self,
        samples: &[usize],
        weights: &Dense<f64>,
        out: &mut Dense<f64>,
    ) {
        // Rows that are here come first, or the others would push them out unused.
        let mut order: Vec<_> = (0..samples.len()).collect();
        order.sort_by_key(|&at| self.slot_of[samples[at]].is_none());
        for batch in order.chunks(self.slots.len().max(1)) {
            let samples: Vec<_> = batch.iter().map(|&at| samples[at]).collect();
            let weights =
                Dense::from_fn(weights.rows(), batch.len(), |p, j| weights.row(p)[batch[j]]);
            self.load(&samples);
            let rows = samples.iter().filter_map(|&sample| self.row(sample)).collect();
            StoredRows(rows).add_product(view(&weights), view_mut(out));
        }
    }

    /// Reads what the cached rows hold, and computes only the block between the other samples.
    pub(crate) fn submatrix(&self, samples: &[usize]) -> Dense<'static, f64> {
        let (held, absent): (Vec<_>, Vec<_>) =
            (0..samples.len()).partition(|&at| self.row(samples[at]).is_some());
        let rows = StoredRows(held.iter().filter_map(|&at| self.row(samples[at])).collect());
        if absent.is_empty() {
            return rows.block(samples);
        }
        let mut block = Dense::zeros(samples.len(), samples.len());
        let lines = block.values_mut().par_chunks_mut(samples.len()).zip(samples);
        lines.with_min_len(32).for_each(|(line, &sample)| {
            if let Some(row) = self.row(sample) {
                line.iter_mut().zip(samples).for_each(|(value, &column)| *value = row[column]);
            }
        });
        let others: Vec<_> = absent.iter().map(|&at| samples[at]).collect();
        let mut fresh = Dense::zeros(others.len(), others.len());
        let slots: Vec<_> = (0..others.len()).collect();
        compute(self.gram, &self.groups, &others, &others, &slots, view_mut(&mut fresh));
        let (size, values) = (samples.len(), block.values_mut());
        for (i, &at) in absent.iter().enumerate() {
            absent.iter().zip(fresh.row(i)).for_each(|(&j, &value)| values[at * size + j] = value);
            held.iter().for_each(|&j| values[at * size + j] = values[j * size + at]);
        }
        block
    }

    fn place(&mut self, sample: usize, slot: usize) {
        self.slot_of[sample] = Some(slot);
        self.slots[slot] = match std::mem::replace(&mut self.is_worth_keeping[sample], true) {
            true => Slot::Kept { last_use: self.clock, sample },
            false => Slot::Passing { sample },
        };
    }

    /// Brings in the rows of `samples`, which are no more than the slots.
    fn load(&mut self, samples: &[usize]) {
        self.clock += 1;
        let (mut absent, mut is_needed) = (Vec::new(), vec![false; self.slots.len()]);
        for &sample in samples {
            match self.slot_of[sample] {
                Some(slot) => {
                    if let Slot::Kept { last_use, .. } = &mut self.slots[slot] {
                        *last_use = self.clock;
                    }
                    is_needed[slot] = true;
                }
                None => absent.push(sample),
            }
        }
        if absent.is_empty() {
            return;
        }
        let mut oldest: Vec<_> = (0..self.slots.len()).collect();
        oldest.select_nth_unstable_by_key(absent.len() - 1, |&slot| {
            (is_needed[slot], self.slots[slot], slot)
        });
        oldest.truncate(absent.len());
        oldest.sort_unstable();
        for (&slot, &sample) in oldest.iter().zip(&absent) {
            if let Slot::Passing { sample } | Slot::Kept { sample, .. } = self.slots[slot] {
                self.slot_of[sample] = None;
            }
            self.place(sample, slot);
        }
        let everyone: Vec<_> = (0..self.groups.count()).collect();
        let out =
            MatMut::from_row_major_slice_mut(&mut self.values, self.slots.len(), everyone.len());
        compute(self.gram, &self.groups, &absent, &everyone, &oldest, out);
    }
}

/// Writes the kernel between the samples `left[i]` and `right[j]` to `out[slots[i], j]`.
fn compute(
    gram: &Gram,
    groups: &Groups,
    left: &[usize],
    right: &[usize],
    slots: &[usize],
    mut out: MatMut<f64>,
) {
    // Each row of a left sample, with its sample's slot, its share, and whether it is the first.
    let mut parts = Vec::new();
    for (&sample, &slot) in left.iter().zip(slots) {
        let rows = groups.rows(sample);
        parts.extend((0..rows.len()).map(|k| (rows[k], slot, 1.0 / rows.len() as f64, k == 0)));
        if rows.is_empty() {
            row_of(&mut out, slot).fill(0.0);
        }
    }
    let (basis, whole) = (gram.basis(), gram.whole());
    let width = TILE.min(right.len().div_ceil(2)).max(1);
    let height = parts.len().div_ceil(parts.len().div_ceil(2 * TILE).max(1));
    for parts in block_ranges(parts.len(), height).map(|band| &parts[band]) {
        let tile = whole.is_none().then(|| basis.tile(basis.points(), parts.iter().map(|p| p.0)));
        let strips = out.as_mut().par_col_chunks_mut(width).zip(right.par_chunks(width));
        strips.for_each_init(Vec::new, |values, (mut out, right)| {
            let rows: Vec<_> =
                right.iter().flat_map(|&sample| groups.rows(sample)).copied().collect();
            let are_single = right.iter().all(|&sample| groups.rows(sample).len() == 1);
            let mut next = 0..;
            let local =
                right.iter().map(|&j| next.by_ref().take(groups.rows(j).len()).collect::<Vec<_>>());
            let local = (!are_single).then(|| Groups::new(local));
            values.resize(parts.len() * rows.len(), 0.0);
            if let Some(tile) = &tile {
                let values = MatMut::from_row_major_slice_mut(values, parts.len(), rows.len());
                basis.fill(tile, rows.iter().copied(), values);
            }
            for (i, &(row, slot, share, is_first)) in parts.iter().enumerate() {
                let values = &mut values[i * rows.len()..][..rows.len()];
                if let Some(whole) = &whole {
                    let source = whole.row(row);
                    values.iter_mut().zip(&rows).for_each(|(value, &j)| *value = source[j]);
                }
                let pooled = local.as_ref().map(|local| local.means(values));
                let (line, values) = (row_of(&mut out, slot), pooled.as_deref().unwrap_or(values));
                if is_first {
                    line.iter_mut().zip(values).for_each(|(out, value)| *out = share * value);
                } else {
                    axpy(line, share, values);
                }
            }
        });
    }
}
