//! The kernel matrix as one solve reads it.

use tutelage_core::{Dense, Memory, Result};

use crate::cache::RowCache;
use crate::stored::StoredRows;
use crate::{FactorRows, Gram, Groups, view, view_mut};

/// The kernel matrix between samples made from the rows of a [`Gram`].
///
/// It owns whatever cache it needs, so what it returns depends on no other solve.
#[derive(Debug)]
pub struct Samples<'a> {
    count: usize,
    source: Source<'a>,
}

#[derive(Debug)]
enum Source<'a> {
    Factor(FactorRows<'a>),
    Whole(Dense<'a, f64>),
    Cached(RowCache<'a>),
}

impl<'a> Samples<'a> {
    /// The kernel between `groups` of the rows of `gram`, caching no more than `memory`.
    pub fn new(gram: &'a Gram, groups: &Groups, memory: Memory) -> Result<Self> {
        Self::within(gram, groups, memory, 0.0)
    }

    /// As [`new`](Self::new), but in single precision where that is faster and its
    /// [`noise`](Self::noise) is at most `allowed`.
    pub fn within(gram: &'a Gram, groups: &Groups, memory: Memory, allowed: f64) -> Result<Self> {
        let source = match (gram.factor(), gram.whole()) {
            (Some(factor), _) => Source::Factor(FactorRows::new(factor, groups)?),
            (_, Some(whole)) if groups.is_identity(gram.size()) => Source::Whole(whole),
            _ => Source::Cached(RowCache::new(gram, groups.clone(), memory, allowed)?),
        };
        Ok(Self { count: groups.count(), source })
    }

    /// The number of samples.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The largest error to expect in a product whose weights have the size 1, or 0 in double precision.
    pub fn noise(&self) -> f64 {
        if let Source::Cached(cache) = &self.source { cache.noise() } else { 0.0 }
    }

    /// Goes on in double precision.
    pub fn sharpen(&mut self) {
        if let Source::Cached(cache) = &mut self.source {
            cache.sharpen();
        }
    }

    /// `F`, if the matrix is held as `F F'`.
    pub fn factor(&self) -> Option<&FactorRows<'a>> {
        if let Source::Factor(factor) = &self.source { Some(factor) } else { None }
    }

    /// Adds `weights · K[samples, :]` to `out`. Both have a row for each product, and `samples`
    /// has no repeats.
    pub fn add_product(&mut self, samples: &[usize], weights: &Dense<f64>, out: &mut Dense<f64>) {
        match &mut self.source {
            Source::Factor(factor) => (0..weights.rows()).for_each(|product| {
                factor.add_product(samples, weights.row(product), out.row_mut(product))
            }),
            Source::Cached(cache) => cache.add_product(samples, weights, out),
            Source::Whole(whole) => {
                let rows = samples.iter().map(|&sample| whole.row(sample)).collect();
                StoredRows(rows).add_product(view(weights), view_mut(out));
            }
        }
    }

    /// As [`add_product`](Self::add_product), but always in double precision, and right only in
    /// the given `columns`.
    pub fn add_exact_product(
        &mut self,
        samples: &[usize],
        weights: &Dense<f64>,
        columns: &[usize],
        out: &mut Dense<f64>,
    ) {
        match &self.source {
            Source::Cached(cache) if cache.noise() > 0.0 => {
                cache.add_exact_product(samples, weights, columns, out);
            }
            _ => self.add_product(samples, weights, out),
        }
    }

    /// `K[samples, samples]`. It is fastest when `samples` ascend.
    pub fn submatrix(&self, samples: &[usize]) -> Dense<'static, f64> {
        match &self.source {
            Source::Factor(factor) => factor.submatrix(samples),
            Source::Cached(cache) => cache.submatrix(samples),
            Source::Whole(whole) => {
                StoredRows(samples.iter().map(|&sample| whole.row(sample)).collect()).block(samples)
            }
        }
    }
}
