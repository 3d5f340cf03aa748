//! The default classifier: kernel discriminant analysis of the views' label-free codes.
//!
//! Each class is a Gaussian over all views' kernel features, and all share one covariance. That
//! needs only running sums, so batch and stream learn alike, and a missing view is marginalised.
//! Wide views add the evidence of their classes' centroids, and a sample's nearest neighbours add
//! what is too fine for the features.

mod centroids;
mod embedding;
mod kernel_map;
mod moments;
mod neighbours;
mod shrinkage;
#[cfg(test)]
mod tests;
mod tuning;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use tutelage_core::{Dense, Monitor, Result, block_ranges};
use tutelage_linalg::{axpy, dot, product, softmax, view, view_mut};

use self::centroids::Profile;
pub use self::centroids::{Centroids, ColumnSums, DenseSums, SparseSums};
pub use self::embedding::Embedding;
pub use self::kernel_map::KernelMap;
use self::moments::Embedded;
pub use self::moments::{ClassMoments, ViewMoments};
use self::neighbours::{Codes, Index, Search};
pub use self::neighbours::{Exemplars, LocalRidge};
pub use self::shrinkage::Shrinkage;
pub use self::tuning::Tuning;
use self::tuning::{Evidence, HeldOut};
use crate::Settings;
use crate::dictionary::Dictionary;
use crate::hierarchy::Hierarchy;
use crate::reservoir::Reservoir;
use crate::samples::{Batch, Pattern, Sample, Views};
use crate::scaling::Shape;

/// The most samples that are held out, one at a time, to tune the discriminant.
const HELD_OUT: usize = 1024;
/// The most patterns of views whose solutions are remembered.
const SOLUTIONS: usize = 64;

/// The default classifier.
#[derive(Clone, Debug)]
pub struct Discriminant {
    /// The kernel features, and what is known of the classes in them.
    pub embedding: Embedding,
    /// One for each view.
    pub centroids: Vec<Centroids>,
    /// How far the classes' means are drawn towards their relatives'.
    pub shrinkage: Shrinkage,
    /// The weights of the kinds of evidence.
    pub tuning: Tuning,
    /// Takes the place of `tuning` for samples that have a sparse view.
    pub sparse_tuning: Tuning,
    /// The number of samples seen when it was last tuned.
    pub tuned_at: usize,
    /// Need not be saved: the default will do.
    pub cache: Arc<Cache>,
}

/// What predictions work out from the sums, kept until those change.
#[derive(Debug, Default)]
pub struct Cache {
    profiles: OnceLock<Vec<Profile>>,
    index: OnceLock<Index>,
    solutions: Mutex<BTreeMap<Pattern, Arc<Solution>>>,
}

/// What the rest of a model knows.
pub(crate) struct Context<'a> {
    pub(crate) shapes: &'a [Shape],
    pub(crate) dictionaries: &'a [Dictionary],
    pub(crate) reservoir: &'a Reservoir,
    pub(crate) hierarchy: &'a Hierarchy,
    pub(crate) settings: &'a Settings,
    pub(crate) monitor: &'a Monitor,
}

/// The linear scores of samples that have some pattern of views.
#[derive(Debug)]
struct Solution {
    weights: Dense<'static, f64>,
    biases: Vec<f64>,
}

impl Context<'_> {
    fn has_sparse_view(&self, pattern: Pattern) -> bool {
        self.shapes.iter().enumerate().any(|(at, shape)| shape.is_sparse && pattern >> at & 1 == 1)
    }
}

impl Discriminant {
    /// Learns from all of the samples, which the reservoir has been offered already.
    pub(crate) fn fit(
        views: &Views,
        classes: &[usize],
        block_rows: usize,
        context: &Context,
    ) -> Result<Self> {
        let empty = |shape| Centroids::new(shape, context.settings.atoms);
        let centroids = context.shapes.iter().map(empty).collect();
        let mut discriminant = Self {
            embedding: Embedding::new(context)?,
            centroids,
            shrinkage: Shrinkage::FIRST,
            tuning: Tuning::first(context.shapes.len()),
            sparse_tuning: Tuning::first(context.shapes.len()),
            tuned_at: 0,
            cache: Arc::default(),
        };
        for run in block_ranges(views.rows, block_rows.min(HELD_OUT)) {
            context.monitor.report("rows for the classifier", run.start, views.rows)?;
            discriminant.learn(&views.batch(run.clone())?, &classes[run], context.hierarchy)?;
        }
        discriminant.tune(context)?;
        Ok(discriminant)
    }

    pub(crate) fn learn(
        &mut self,
        batch: &Batch,
        classes: &[usize],
        hierarchy: &Hierarchy,
    ) -> Result<()> {
        self.cache = Arc::default();
        self.embedding.add(batch, classes, hierarchy.classes())?;
        for (centroids, block) in self.centroids.iter_mut().zip(&batch.blocks) {
            centroids.add(block, &block.pick(classes), hierarchy.classes());
        }
        Ok(())
    }

    /// Gives a discriminant that had no exemplars those of the reservoir.
    pub(crate) fn add_neighbours(&mut self, context: &Context) -> Result<()> {
        let embedding = &mut self.embedding;
        embedding.exemplars = Exemplars::new(&embedding.maps, context.settings);
        for samples in context.reservoir.shuffled().chunks(HELD_OUT) {
            let batch = Batch::gather(samples, context.shapes)?;
            embedding.offer_exemplars(&batch, &embedding.codes(&batch), &classes_of(samples))?;
        }
        self.tune(context)
    }

    /// Tunes on the reservoir's samples, which the sums must include.
    fn tune(&mut self, context: &Context) -> Result<()> {
        self.cache = Arc::default();
        let mut samples = context.reservoir.shuffled();
        // Landmarks come from the front of this order.
        samples.reverse();
        let mut samples = context.reservoir.in_proportion(samples);
        self.shrinkage = Shrinkage::estimate(&self.embedding.moments, context.hierarchy);
        self.tuning = self.tuning_on(&samples, false, context)?;
        samples.retain(|sample| context.has_sparse_view(sample.pattern()));
        self.sparse_tuning = self.tuning_on(&samples, true, context)?;
        self.tuned_at = context.reservoir.seen();
        Ok(())
    }

    /// The best tuning for those of `samples` that have the commonest pattern of views.
    fn tuning_on(&self, samples: &[&Sample], sparse: bool, context: &Context) -> Result<Tuning> {
        let first = Tuning::first(context.shapes.len());
        let groups = by_pattern(samples.iter().map(|sample| sample.pattern()));
        let Some(commonest) = groups.into_values().max_by_key(Vec::len) else { return Ok(first) };
        let held: Vec<_> = commonest.iter().take(HELD_OUT).map(|&at| samples[at]).collect();
        let (batch, classes) = (Batch::gather(&held, context.shapes)?, classes_of(&held));

        let (codes, profiles) = (self.embedding.codes(&batch), self.profiles(context));
        let cosines = |at: usize| {
            let (profile, block) = (&profiles[at], &batch.blocks[at]);
            Some((at, self.centroids[at].cosines(profile, block, &codes[at], Some(&classes))?))
        };
        let views = (0..codes.len()).filter(|&at| sparse || !context.shapes[at].is_sparse);
        let (embedded, moments) =
            (self.embedding.features(&batch, &codes)?, &self.embedding.moments);
        let standardised = Codes::new(&self.embedding.maps, &batch, &codes);
        let evidence = Evidence {
            cosines: views.filter_map(cosines).collect(),
            votes: self.votes(&standardised, &Vec::from_iter(0..batch.rows), true, context)?,
        };
        let weights = context.reservoir.weights(&classes);
        let Some(held_out) = HeldOut::new(moments, &embedded, &classes, &weights, evidence) else {
            return Ok(first);
        };
        let mut tuning = held_out.tune(first, context.monitor)?;
        // Found on the plain means, it allows for their noise, which the shrunk ones do as well.
        tuning.sharpness /= self.shrinkage.retention(moments, context.hierarchy, held[0].pattern());
        Ok(tuning)
    }

    /// Tunes again each time that the samples have grown by a quarter.
    ///
    /// New features start their sums again from the reservoir. So they are chosen only while it
    /// holds every sample, or once half of the classes are ones that the old features never saw.
    pub(crate) fn refresh(&mut self, context: &Context) -> Result<()> {
        let Context { reservoir, hierarchy, .. } = *context;
        let has_grown = reservoir.seen() > self.tuned_at + self.tuned_at / 4;
        let is_stale = hierarchy.classes() / 2 >= self.embedding.classes_at_start;
        if is_stale || (has_grown && reservoir.holds_all()) {
            self.embedding = Embedding::new(context)?;
            for samples in reservoir.shuffled().chunks(HELD_OUT) {
                let batch = Batch::gather(samples, context.shapes)?;
                self.embedding.add(&batch, &classes_of(samples), hierarchy.classes())?;
            }
        }
        if is_stale || has_grown { self.tune(context) } else { Ok(()) }
    }

    pub(crate) fn log_probabilities(
        &self,
        batch: &Batch,
        context: &Context,
    ) -> Result<Dense<'static, f64>> {
        let codes = self.embedding.codes(batch);
        let Embedded { values, patterns } = self.embedding.features(batch, &codes)?;
        let standardised = Codes::new(&self.embedding.maps, batch, &codes);
        let mut scores = Dense::zeros(batch.rows, context.hierarchy.classes());
        for (pattern, rows) in by_pattern(patterns.iter().copied()) {
            context.monitor.check()?;
            let Solution { weights, biases } = &*self.solution(pattern, context)?;
            let features = self.embedding.moments.marginal(pattern).restrict(&values.select(&rows));
            let products = product(view(&features), view(weights).transpose());
            let votes = self.votes(&standardised, &rows, false, context)?;
            let vote_weight = self.tuning_for(pattern, context).vote_weight;
            for (at, &row) in rows.iter().enumerate() {
                scores.row_mut(row).copy_from_slice(biases);
                axpy(scores.row_mut(row), 1.0, products.row(at));
                if let Some(votes) = &votes {
                    axpy(scores.row_mut(row), vote_weight, votes.row(at));
                }
            }
        }
        for (at, (block, profile)) in batch.blocks.iter().zip(self.profiles(context)).enumerate() {
            let Some(cosines) = self.centroids[at].cosines(profile, block, &codes[at], None) else {
                continue;
            };
            for (row, &position) in block.positions.iter().enumerate() {
                let odds = self.tuning_for(patterns[position], context).cosine_odds(at);
                axpy(scores.row_mut(position), odds, cosines.row(row));
            }
        }
        for row in 0..scores.rows() {
            let total = softmax(&mut scores.row(row).to_vec());
            scores.row_mut(row).iter_mut().for_each(|score| *score -= total);
        }
        Ok(scores)
    }

    fn tuning_for(&self, pattern: Pattern, context: &Context) -> &Tuning {
        if context.has_sparse_view(pattern) { &self.sparse_tuning } else { &self.tuning }
    }

    /// The neighbours' evidence on some rows that share a pattern, if there are exemplars.
    fn votes(
        &self,
        codes: &Codes,
        rows: &[usize],
        is_held_out: bool,
        context: &Context,
    ) -> Result<Option<Dense<'static, f32>>> {
        let Some(exemplars) = &self.embedding.exemplars else { return Ok(None) };
        let index = cached(&self.cache.index, || Index::new(exemplars, &self.embedding.maps));
        let (neighbours, classes) = (context.settings.neighbours, context.hierarchy.classes());
        let search = Search { codes, rows, neighbours, classes, is_held_out };
        index.evidence(&search, context.monitor).map(Some)
    }

    fn profiles(&self, context: &Context) -> &[Profile] {
        let classes = context.hierarchy.classes();
        cached(&self.cache.profiles, || self.embedding.profiles(&self.centroids, classes))
            .as_slice()
    }

    fn solution(&self, pattern: Pattern, context: &Context) -> Result<Arc<Solution>> {
        let solutions = || self.cache.solutions.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(solution) = solutions().get(&pattern) {
            return Ok(Arc::clone(solution));
        }
        let (tuning, moments) = (self.tuning_for(pattern, context), &self.embedding.moments);
        let marginal = moments.marginal(pattern);
        let means = marginal.restrict(&self.shrinkage.means(moments, context.hierarchy));
        let odds = tuning.distance_odds(&marginal);
        let mut weights = means.map(|mean| odds * mean);
        marginal.factor(tuning.penalty)?.solve_rows(view_mut(&mut weights));
        let bias = |(class, &count): (usize, &usize)| {
            tuning.log_prior(count as f64)
                - dot::<f64, f64>(weights.row(class), means.row(class)) / 2.0
        };
        let biases = context.reservoir.class_counts().iter().enumerate().map(bias).collect();
        let solution = Arc::new(Solution { weights, biases });
        if solutions().len() < SOLUTIONS {
            solutions().insert(pattern, Arc::clone(&solution));
        }
        Ok(solution)
    }

    pub(crate) fn is_sound(&self, shapes: &[Shape], atoms: usize, classes: usize) -> bool {
        let fits = |(centroids, shape): (&Centroids, _)| centroids.is_sound(shape, classes);
        self.embedding.is_sound(shapes, atoms, classes)
            && (self.centroids.len() == shapes.len() && self.centroids.iter().zip(shapes).all(fits))
            && self.shrinkage.is_sound()
            && (self.tuning.is_sound(shapes.len()) && self.sparse_tuning.is_sound(shapes.len()))
            && self.tuned_at < usize::MAX / 2
    }
}

/// Works outside the cell's lock, where a thread that steals work could wait for itself.
fn cached<T>(cell: &OnceLock<T>, work: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = work();
        cell.get_or_init(|| value)
    })
}

fn classes_of(samples: &[&Sample]) -> Vec<usize> {
    samples.iter().map(|sample| sample.class).collect()
}

fn by_pattern(patterns: impl Iterator<Item = Pattern>) -> BTreeMap<Pattern, Vec<usize>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    patterns.enumerate().for_each(|(row, pattern)| groups.entry(pattern).or_default().push(row));
    groups
}
