//! Computing the kernel between samples that are means of rows.

use faer::MatMut;
use rayon::prelude::*;
use tutelage_core::{Dense, block_ranges};

use crate::product::row_of;
use crate::single_precision::SingleRbf;
use crate::tile::TILE;
use crate::{Gram, Groups, axpy};

/// The kernel between groups of a [`Gram`]'s rows.
#[derive(Clone, Copy)]
pub(crate) struct Pooled<'a> {
    pub(crate) gram: &'a Gram<'a>,
    pub(crate) groups: &'a Groups,
    /// Stands in for the exact kernel.
    pub(crate) single: Option<&'a SingleRbf>,
}

/// One row of a sample.
#[derive(Clone, Copy)]
struct Member {
    /// The sample's place in its list.
    at: usize,
    share: f64,
    is_first: bool,
}

/// Takes a member's kernel values with a strip of samples, and that strip of the output.
trait Sink: Fn(Member, &[f64], &mut MatMut<f64>) + Sync {}

impl<F: Fn(Member, &[f64], &mut MatMut<f64>) + Sync> Sink for F {}

impl Pooled<'_> {
    /// Writes the kernel between the samples `left[i]` and `right[j]` to `out[slots[i], j]`.
    pub(crate) fn fill(
        self,
        left: &[usize],
        right: &[usize],
        slots: &[usize],
        mut out: MatMut<f64>,
    ) {
        for at in (0..left.len()).filter(|&at| self.groups.rows(left[at]).is_empty()) {
            row_of(&mut out, slots[at]).fill(0.0);
        }
        self.compute(left, right, out, |member: Member, values: &[f64], out: &mut MatMut<f64>| {
            let (line, share) = (row_of(out, slots[member.at]), member.share);
            match member.is_first {
                true if share == 1.0 => line.copy_from_slice(values),
                true => line.iter_mut().zip(values).for_each(|(out, value)| *out = share * value),
                false => axpy(line, share, values),
            }
        });
    }

    /// Adds `weights · K[left, right]` to `out`, and stores no kernel value.
    pub(crate) fn add_product(
        self,
        left: &[usize],
        right: &[usize],
        weights: &Dense<f64>,
        out: MatMut<f64>,
    ) {
        self.compute(left, right, out, |member: Member, values: &[f64], out: &mut MatMut<f64>| {
            for product in 0..weights.rows() {
                axpy(row_of(out, product), member.share * weights.row(product)[member.at], values);
            }
        });
    }

    fn compute(self, left: &[usize], right: &[usize], mut out: MatMut<f64>, sink: impl Sink) {
        let mut members = Vec::new();
        for (at, size) in left.iter().map(|&sample| self.groups.rows(sample).len()).enumerate() {
            let share = (size as f64).recip();
            members.extend((0..size).map(|k| Member { at, share, is_first: k == 0 }));
        }
        let rows = self.groups.rows_of(left);
        let height = rows.len().div_ceil(rows.len().div_ceil(2 * TILE).max(1));
        for band in block_ranges(rows.len(), height) {
            self.compute_band(&rows[band.clone()], &members[band], right, out.as_mut(), &sink);
        }
    }

    fn compute_band(
        self,
        left: &[usize],
        members: &[Member],
        right: &[usize],
        out: MatMut<f64>,
        sink: &impl Sink,
    ) {
        let basis = self.gram.basis();
        if let Some(whole) = self.gram.whole() {
            self.by_strips(members, right, out, sink, |right, values: &mut Vec<f64>, visit| {
                for (i, source) in left.iter().map(|&row| whole.row(row)).enumerate() {
                    values.clear();
                    values.extend(right.iter().map(|&row| source[row]));
                    visit(i, values);
                }
            });
        } else if let Some(single) = self.single {
            let left = single.select(left);
            self.by_strips(members, right, out, sink, |right, scratch, visit| {
                single.for_each_row(&left, right, scratch, visit);
            });
        } else {
            let tile = basis.tile(basis.points(), left.iter().copied());
            self.by_strips(members, right, out, sink, |right, values: &mut Vec<f64>, visit| {
                values.resize(left.len() * right.len(), 0.0);
                let block = MatMut::from_row_major_slice_mut(values, left.len(), right.len());
                basis.fill(&tile, right.iter().copied(), block);
                values.chunks(right.len().max(1)).enumerate().for_each(|(i, line)| visit(i, line));
            });
        }
    }

    /// Pools a strip of samples at a time. `kernel` takes the strip's rows and some scratch space,
    /// and gives each member's values to a visitor.
    fn by_strips<T>(
        self,
        members: &[Member],
        right: &[usize],
        out: MatMut<f64>,
        sink: &impl Sink,
        kernel: impl Fn(&[usize], &mut Vec<T>, &mut dyn FnMut(usize, &[f64])) + Sync,
    ) {
        let width = TILE.min(right.len().div_ceil(2)).max(1);
        let strips = out.par_col_chunks_mut(width).zip(right.par_chunks(width));
        strips.for_each_init(Vec::new, |scratch, (mut out, right)| {
            let sizes = right.iter().map(|&sample| self.groups.rows(sample).len());
            let runs = sizes.clone().any(|size| size != 1).then(|| Groups::runs(sizes));
            kernel(&self.groups.rows_of(right), scratch, &mut |i, values| {
                let means = runs.as_ref().map(|runs| runs.means(values));
                sink(members[i], means.as_deref().unwrap_or(values), &mut out);
            });
        });
    }
}
