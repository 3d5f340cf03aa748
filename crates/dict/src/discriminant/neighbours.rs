//! Evidence from a sample's nearest neighbours: kernel ridge regression on those alone.
//!
//! A Gaussian on a thousand features cannot follow a class of many clusters, or one that shows only
//! in how two views combine. A regression that is fitted around each new sample can (Bottou and
//! Vapnik, *Local learning algorithms*, 1992). It needs no training, so it streams, and its
//! distances are taken over whichever views the sample has.

use rayon::prelude::*;
use tutelage_core::{Dense, Monitor, Result, block_ranges};
use tutelage_linalg::{
    Accum, Cholesky, add_lower, axpy, dot, exp_in_place, multiply, vectorized, view, view_mut,
};

use super::kernel_map::KernelMap;
use crate::Settings;
use crate::reservoir::Reservoir;
use crate::samples::{Batch, Entries, Pattern, Sample};

/// The exemplars' codes have about this many values in all, within the limits of [`ROWS`].
const VALUES: usize = 1 << 22;
const ROWS: (usize, usize) = (1024, 16_384);
/// The samples whose distances to all exemplars come from one matrix product.
const QUERIES: usize = 128;
/// Squared distances below this are within the rounding of single precision.
const ROUNDING: f32 = 1e-5;
/// A neighbour whose squared distance is below this share of the farthest one's is a near-duplicate.
const NEAR_DUPLICATE: f32 = 0.02;

/// The codes of a bounded sample of everything seen. They take far less room than wide rows do.
#[derive(Clone, Debug)]
pub struct Exemplars {
    /// Each has the standardised codes of its views.
    pub samples: Reservoir,
    /// How they vote.
    pub regression: LocalRidge,
}

/// Ridge regression of the classes' indicators, with the kernel `exp(−decay · √(d² + smoothing))`.
///
/// Unlike a Gaussian kernel, this one interpolates alike at any density of samples, so it needs no
/// search for a width. The mean squared distance `d²` between two samples is 2.
#[derive(Clone, Copy, Debug)]
pub struct LocalRidge {
    /// How fast the kernel falls.
    pub decay: f32,
    /// Keeps the root from magnifying the rounding of a distance near zero.
    pub smoothing: f32,
    /// Added to the kernel's diagonal.
    pub ridge: f64,
    /// A class's evidence is the logarithm of its vote plus this, so no vote rules it out.
    pub floor: f32,
}

impl Exemplars {
    /// None yet, or `None` if the settings ask for no neighbours.
    pub(super) fn new(maps: &[KernelMap], settings: &Settings) -> Option<Self> {
        let capacity = capacity(maps.iter().map(KernelMap::code_width).sum());
        (settings.neighbours > 0).then(|| Self {
            samples: Reservoir::new(capacity, settings.seed.wrapping_add(1)),
            regression: LocalRidge { decay: 0.5, smoothing: 1e-4, ridge: 0.02, floor: 0.05 },
        })
    }

    /// The memory that those of `rows` samples take, with their index and one search of it.
    pub(crate) fn bytes(rows: usize, code_width: usize, views: usize) -> usize {
        rows.min(capacity(code_width)) * (8 * code_width + 64 * views + 4 * QUERIES)
    }

    pub(super) fn offer(&mut self, codes: &Codes, classes: &[usize]) -> Result<()> {
        self.samples.offer(classes, |row| Ok(codes.sample(row, classes[row])))
    }

    pub(super) fn is_sound(&self, maps: &[KernelMap], classes: usize) -> bool {
        let LocalRidge { decay, smoothing, ridge, floor } = self.regression;
        let widths: Vec<_> = maps.iter().map(KernelMap::code_width).collect();
        self.samples.is_sound(&widths, classes)
            && [decay, smoothing, ridge as f32, floor].iter().all(|x| (1e-12..1e12).contains(x))
    }
}

fn capacity(code_width: usize) -> usize {
    (VALUES / code_width).clamp(ROWS.0, ROWS.1)
}

/// Standardised codes of some samples. A missing view's are zero, which is their mean.
#[derive(Debug)]
pub(super) struct Codes {
    /// A matrix for each view.
    views: Vec<Dense<'static, f32>>,
    patterns: Vec<Pattern>,
}

impl Codes {
    /// From the `codes` of each of the batch's blocks.
    pub(super) fn new(maps: &[KernelMap], batch: &Batch, codes: &[Dense<f32>]) -> Self {
        let mut views = zeros(maps, batch.rows);
        for (at, block) in batch.blocks.iter().enumerate() {
            let codes = maps[at].standardised(&codes[at]);
            for (row, &position) in block.positions.iter().enumerate() {
                views[at].row_mut(position).copy_from_slice(codes.row(row));
            }
        }
        Self { views, patterns: batch.patterns() }
    }

    fn sample(&self, row: usize, class: usize) -> Sample {
        let entries = |(at, codes): (usize, &Dense<f32>)| {
            self.has(row, at).then(|| Entries::Dense(codes.row(row).to_vec()))
        };
        Sample { class, views: self.views.iter().enumerate().map(entries).collect() }
    }

    fn has(&self, row: usize, view: usize) -> bool {
        self.patterns[row] >> view & 1 == 1
    }

    /// A row's squared length in one view. If it lacks the view, the expected one stands in.
    fn square(&self, row: usize, view: usize) -> f32 {
        let code = self.views[view].row(row);
        if self.has(row, view) { dot(code, code) } else { 1.0 }
    }
}

fn zeros(maps: &[KernelMap], rows: usize) -> Vec<Dense<'static, f32>> {
    maps.iter().map(|map| Dense::zeros(rows, map.code_width())).collect()
}

/// The exemplars, laid out for searching.
#[derive(Debug)]
pub(super) struct Index {
    codes: Codes,
    /// For each view, each exemplar's squared length.
    squares: Vec<Vec<f32>>,
    classes: Vec<usize>,
    regression: LocalRidge,
}

/// What is asked of an [`Index`].
pub(super) struct Search<'a> {
    pub(super) codes: &'a Codes,
    /// The rows of `codes` to search for, which must share one pattern of views.
    pub(super) rows: &'a [usize],
    pub(super) neighbours: usize,
    pub(super) classes: usize,
    /// Whether the rows may be exemplars. They are then left out, with their near-duplicates.
    pub(super) is_held_out: bool,
}

/// An exemplar's squared distance, and its position.
type Neighbour = (f32, usize);

impl Index {
    pub(super) fn new(exemplars: &Exemplars, maps: &[KernelMap]) -> Self {
        // Ties go to the earlier exemplar, so the order must favour no class.
        let samples = exemplars.samples.shuffled();
        let mut views = zeros(maps, samples.len());
        for (row, sample) in samples.iter().enumerate() {
            for (codes, entries) in views.iter_mut().zip(&sample.views) {
                entries.iter().for_each(|entries| entries.write(codes.row_mut(row)));
            }
        }
        let codes = Codes { views, patterns: samples.iter().map(|it| it.pattern()).collect() };
        let squares = |view| (0..samples.len()).map(|row| codes.square(row, view)).collect();
        Self {
            squares: (0..maps.len()).map(squares).collect(),
            codes,
            classes: samples.iter().map(|sample| sample.class).collect(),
            regression: exemplars.regression,
        }
    }

    /// For each of the rows and each class, the logarithm of the neighbours' vote.
    pub(super) fn evidence(
        &self,
        search: &Search,
        monitor: &Monitor,
    ) -> Result<Dense<'static, f32>> {
        let Search { codes, rows, .. } = *search;
        let mut votes = Dense::zeros(rows.len(), search.classes);
        let Some(&first) = rows.first() else { return Ok(votes) };
        let views: Vec<_> = (0..codes.views.len()).filter(|&at| codes.has(first, at)).collect();
        let (share, mut squares) = ((views.len() as f32).recip(), vec![0.0; self.classes.len()]);
        views.iter().for_each(|&at| axpy(&mut squares, share, &self.squares[at]));

        let mut distances = Dense::zeros(QUERIES.min(rows.len()), squares.len());
        let parts = votes.values_mut().chunks_mut(QUERIES * search.classes);
        for (run, votes) in block_ranges(rows.len(), QUERIES).zip(parts) {
            monitor.check()?;
            let rows = &rows[run];
            for (at, &row) in rows.iter().enumerate() {
                let own = share * views.iter().map(|&view| codes.square(row, view)).sum::<f32>();
                distances.row_mut(at).iter_mut().zip(&squares).for_each(|(to, x)| *to = x + own);
            }
            for &at in &views {
                let (queries, out) = (codes.views[at].select(rows), view_mut(&mut distances));
                let (out, exemplars) =
                    (out.subrows_mut(0, rows.len()), view(&self.codes.views[at]));
                multiply(out, Accum::Add, view(&queries), exemplars.transpose(), -2.0 * share);
            }
            votes.par_chunks_mut(search.classes).enumerate().for_each(|(at, votes)| {
                let neighbours = neighbourhood(distances.row(at), search);
                for (at, weight) in self.weights(&neighbours, &views, &squares) {
                    votes[self.classes[at]] += weight as f32;
                }
            });
        }
        Ok(votes.map(|vote: f32| (vote.max(0.0) + self.regression.floor).ln()))
    }

    /// Each neighbour's position, and the weight of its label in the regression's answer.
    fn weights(
        &self,
        neighbours: &[(Neighbour, f64)],
        views: &[usize],
        squares: &[f32],
    ) -> Vec<(usize, f64)> {
        let positions: Vec<_> = neighbours.iter().map(|&((_, at), _)| at).collect();
        let (count, scale) = (positions.len(), -2.0 / views.len() as f32);
        let own: Vec<_> = positions.iter().map(|&at| squares[at]).collect();
        let mut kernel = Dense::from_fn(count, count, |i, j| own[i] + own[j]);
        for &at in views {
            let codes = self.codes.views[at].select(&positions);
            let upper = view_mut(&mut kernel).transpose_mut();
            add_lower(upper, view(&codes), view(&codes).transpose(), scale);
        }
        (0..count).for_each(|at| kernel.row_mut(at)[at] = 0.0);
        self.regression.apply_kernel(kernel.values_mut());
        let mut system = kernel.map(f64::from);
        for (at, (_, taper)) in neighbours.iter().enumerate() {
            system.row_mut(at)[at] += self.regression.ridge / taper;
        }
        // Only rounding, among absurdly long codes, can fail this. Such neighbours have no say.
        let Some(factor) = Cholesky::new(system) else { return Vec::new() };
        let mut target: Vec<_> = neighbours.iter().map(|&((distance, _), _)| distance).collect();
        self.regression.apply_kernel(&mut target);
        let mut weights: Vec<_> = target.into_iter().map(f64::from).collect();
        factor.solve(&mut weights);
        positions.into_iter().zip(weights).collect()
    }
}

impl LocalRidge {
    /// Replaces squared distances by the kernel's values.
    fn apply_kernel(self, values: &mut [f32]) {
        // The floor keeps out subnormal numbers, which are slow.
        let exponent = |x: f32| (-self.decay * (x.max(0.0) + self.smoothing).sqrt()).max(-30.0);
        vectorized(
            #[inline(always)]
            || values.iter_mut().for_each(|x| *x = exponent(*x)),
        );
        exp_in_place(values);
    }
}

/// The nearest exemplars, each with its weight in the fit.
///
/// The weights taper to zero over the farthest quarter. Otherwise the answer would jump whenever
/// rounding swapped the last neighbour for the next.
fn neighbourhood(distances: &[f32], search: &Search) -> Vec<(Neighbour, f64)> {
    let count = search.neighbours;
    let mut found = nearest(distances, count + 1, f32::NEG_INFINITY);
    if search.is_held_out {
        let radius = found.last().map_or(0.0, |&(distance, _)| distance);
        found = nearest(distances, count + 1, ROUNDING.max(NEAR_DUPLICATE * radius));
    }
    let taper = |distance: f32| match found.get(count) {
        Some(&(outer, _)) => {
            let inner = found[3 * count / 4].0;
            f64::from((outer - distance + ROUNDING) / (outer - inner + ROUNDING)).min(1.0).powi(2)
        }
        None => 1.0,
    };
    found.iter().take(count).map(|&neighbour| (neighbour, taper(neighbour.0))).collect()
}

/// The `count` least of the distances above `least`, in order.
fn nearest(distances: &[f32], count: usize, least: f32) -> Vec<Neighbour> {
    let order = |a: &Neighbour, b: &Neighbour| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
    let (mut found, mut bound) = (Vec::with_capacity(2 * count), f32::INFINITY);
    for (at, &distance) in distances.iter().enumerate() {
        if distance < bound && distance > least {
            found.push((distance, at));
            if found.len() == 2 * count {
                bound = found.select_nth_unstable_by(count - 1, order).1.0;
                found.truncate(count);
            }
        }
    }
    found.sort_unstable_by(order);
    found.truncate(count);
    found
}

#[cfg(test)]
mod tests {
    use faer::Mat;
    use faer::linalg::solvers::Solve;
    use rand::Rng;

    use super::*;
    use crate::numeric::generator;

    const REGRESSION: LocalRidge =
        LocalRidge { decay: 0.7, smoothing: 1e-4, ridge: 0.1, floor: 0.05 };

    /// Rows of two views.
    fn codes(rows: usize, seed: u64) -> Codes {
        let mut rng = generator(seed, 0);
        let view = |width| Dense::from_fn(rows, width, |_, _| rng.random_range(-1.0..1.0));
        Codes { views: [2, 3].map(view).into(), patterns: vec![0b11; rows] }
    }

    /// The evidence on the first row of `queries`, from exemplars whose classes take turns.
    fn evidence(
        exemplars: Codes,
        queries: &Codes,
        neighbours: usize,
        is_held_out: bool,
    ) -> Vec<f32> {
        let rows = exemplars.patterns.len();
        let squares = |view| (0..rows).map(|row| exemplars.square(row, view)).collect();
        let (squares, classes) =
            ([0, 1].map(squares).into(), (0..rows).map(|row| row % 3).collect());
        let index = Index { codes: exemplars, squares, classes, regression: REGRESSION };
        let search = Search { codes: queries, rows: &[0], neighbours, classes: 3, is_held_out };
        index.evidence(&search, &Monitor::default()).unwrap().into_values()
    }

    #[test]
    fn with_every_exemplar_as_a_neighbour_the_votes_are_kernel_ridge_regression() {
        for (pattern, views) in [(0b11, 0..2), (0b10, 1..2)] {
            let (exemplars, query) =
                (codes(20, 0), Codes { patterns: vec![pattern], ..codes(1, 1) });
            let kernel = |other: &Codes, i: usize, j: usize| {
                let pairs =
                    |at: usize| exemplars.views[at].row(i).iter().zip(other.views[at].row(j));
                let square: f32 = views.clone().flat_map(pairs).map(|(a, b)| (a - b).powi(2)).sum();
                f64::from((-0.7 * (square / views.len() as f32 + 1e-4).sqrt()).exp())
            };
            let system =
                Mat::from_fn(20, 20, |i, j| kernel(&exemplars, i, j) + 0.1 * f64::from(i == j));
            let weights =
                system.partial_piv_lu().solve(Mat::from_fn(20, 1, |i, _| kernel(&query, i, 0)));
            for (class, found) in evidence(exemplars, &query, 20, false).into_iter().enumerate() {
                let vote: f64 = (class..20).step_by(3).map(|at| weights[(at, 0)]).sum();
                assert!((f64::from(found) - (vote.max(0.0) + 0.05).ln()).abs() < 1e-3);
            }
        }
    }

    #[test]
    fn a_held_out_sample_gets_no_vote_from_its_copies() {
        let mut copied = codes(200, 0);
        for view in &mut copied.views {
            let order: Vec<_> = (0..200).chain([198, 198, 198]).collect();
            *view = view.select(&order);
        }
        copied.patterns = vec![0b11; 203];
        let views = copied.views.iter().map(|view| view.select(&[198])).collect();
        let (query, mut others) = (Codes { views, patterns: vec![0b11] }, codes(200, 0));
        others.views.iter_mut().for_each(|view| view.row_mut(198).fill(100.0));
        let (found, expected) =
            (evidence(copied, &query, 16, true), evidence(others, &query, 16, false));
        assert!(
            found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-3),
            "{found:?} {expected:?}"
        );
    }

    #[test]
    fn the_nearest_are_those_that_sorting_finds() {
        let distances = codes(500, 0).views.swap_remove(0).into_values();
        let mut sorted: Vec<_> =
            distances.iter().copied().zip(0..).filter(|it| it.0 > -0.5).collect();
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        assert_eq!(nearest(&distances, 9, -0.5), sorted[..9]);
    }
}
