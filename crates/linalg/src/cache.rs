//! Rows of a kernel matrix, computed when first needed and kept while there is room.

use faer::MatMut;
use rayon::prelude::*;
use tutelage_core::{Dense, Memory, Remedy, Result};

use crate::pages::Pages;
use crate::pooled::Pooled;
use crate::rows::row_cost;
use crate::single_precision::SingleRbf;
use crate::stored::StoredRows;
use crate::{Gram, Groups, view, view_mut};

/// The fewest rows that can be computed together at a tolerable rate.
const FEWEST_SLOTS: usize = 8;
/// Values in a row of features, below which computing a kernel value costs less than the fresh
/// memory to keep it in.
const CHEAP_ROW: usize = 600;

/// What a slot holds. Slots are taken in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    /// A cheap row, computed for the first time. Most are soon done with, their variable at a bound.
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
    single: Option<SingleRbf>,
    values: Pages<f64>,
    slot_of: Vec<Option<usize>>,
    slots: Vec<Slot>,
    /// For each sample, whether its row would be kept.
    is_worth_keeping: Vec<bool>,
    clock: u64,
}

impl<'a> RowCache<'a> {
    /// Values are computed in single precision if their [`noise`](Self::noise) is then `allowed`.
    pub(crate) fn new(
        gram: &'a Gram,
        groups: Groups,
        memory: Memory,
        allowed: f64,
    ) -> Result<Self> {
        let (count, basis) = (groups.count(), gram.basis());
        let row_bytes = count.max(1) * size_of::<f64>();
        let remedies = &[Remedy::Raise("memory"), Remedy::Set("rank")];
        memory.ensure_fits("the kernel cache", FEWEST_SLOTS.min(count) * row_bytes, remedies)?;
        let copy_bytes = basis.len() * basis.columns() * size_of::<f32>();
        let may_be_single = allowed > 0.0 && gram.is_on_demand() && copy_bytes <= memory.0 / 2;
        let single = may_be_single
            .then(|| basis.in_single_precision())
            .flatten()
            .filter(|r| r.noise() <= allowed);
        let spare = memory.0 - if single.is_some() { copy_bytes } else { 0 };
        let capacity = (spare / row_bytes).min(count);
        Ok(Self {
            gram,
            groups,
            single,
            values: Pages::zeros(capacity * count)?,
            slot_of: vec![None; count],
            slots: vec![Slot::Empty; capacity],
            is_worth_keeping: vec![
                !gram.is_on_demand() || row_cost(basis.points()) > CHEAP_ROW;
                count
            ],
            clock: 0,
        })
    }

    pub(crate) fn noise(&self) -> f64 {
        self.single.as_ref().map_or(0.0, SingleRbf::noise)
    }

    pub(crate) fn sharpen(&mut self) {
        self.single = None;
        self.slot_of.fill(None);
        self.slots.fill(Slot::Empty);
    }

    /// Adds `weights · K[samples, columns]` to those columns of `out`, past the cache.
    pub(crate) fn add_exact_product(
        &self,
        samples: &[usize],
        weights: &Dense<f64>,
        columns: &[usize],
        out: &mut Dense<f64>,
    ) {
        let mut sums = Dense::zeros(weights.rows(), columns.len());
        Pooled { single: None, ..self.kernel() }.add_product(
            samples,
            columns,
            weights,
            view_mut(&mut sums),
        );
        for product in 0..weights.rows() {
            let out = out.row_mut(product);
            columns.iter().zip(sums.row(product)).for_each(|(&column, sum)| out[column] += sum);
        }
    }

    fn kernel(&self) -> Pooled<'_> {
        Pooled { gram: self.gram, groups: &self.groups, single: self.single.as_ref() }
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
        self.kernel().fill(&others, &others, &slots, view_mut(&mut fresh));
        let (size, values) = (samples.len(), block.values_mut());
        for (i, &at) in absent.iter().enumerate() {
            absent.iter().zip(fresh.row(i)).for_each(|(&j, &value)| values[at * size + j] = value);
            held.iter().for_each(|&j| values[at * size + j] = values[j * size + at]);
        }
        block
    }

    /// Brings in the rows of `samples`, which are no more than the slots.
    fn load(&mut self, samples: &[usize]) {
        self.clock += 1;
        let (mut absent, mut is_needed) = (Vec::new(), vec![false; self.slots.len()]);
        for &sample in samples {
            let Some(slot) = self.slot_of[sample] else {
                absent.push(sample);
                continue;
            };
            is_needed[slot] = true;
            if let Slot::Kept { last_use, .. } = &mut self.slots[slot] {
                *last_use = self.clock;
            }
        }
        if absent.is_empty() {
            return;
        }
        let mut taken: Vec<_> = (0..self.slots.len()).collect();
        taken.select_nth_unstable_by_key(absent.len() - 1, |&at| {
            (is_needed[at], self.slots[at], at)
        });
        taken.truncate(absent.len());
        taken.sort_unstable();
        for (&slot, &sample) in taken.iter().zip(&absent) {
            if let Slot::Passing { sample } | Slot::Kept { sample, .. } = self.slots[slot] {
                self.slot_of[sample] = None;
            }
            self.slot_of[sample] = Some(slot);
            self.slots[slot] = match std::mem::replace(&mut self.is_worth_keeping[sample], true) {
                true => Slot::Kept { last_use: self.clock, sample },
                false => Slot::Passing { sample },
            };
        }
        let everyone: Vec<_> = (0..self.groups.count()).collect();
        let out =
            MatMut::from_row_major_slice_mut(&mut self.values, self.slots.len(), everyone.len());
        let kernel = Pooled { gram: self.gram, groups: &self.groups, single: self.single.as_ref() };
        kernel.fill(&absent, &everyone, &taken, out);
    }
}
