//! The default classifier: kernel discriminant analysis of the views' label-free codes.
//!
//! Each class is a Gaussian over all views' kernel features, and all share one covariance. That
//! needs only running sums, so batch and stream learn alike, and a missing view is marginalised.
//! Wide views add the evidence of their classes' centroids.

mod centroids;
mod features;
mod lift;
mod moments;
mod shrinkage;
#[cfg(test)]
mod tests;
mod tuning;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde::{Deserialize, Serialize};
use tutelage_core::{Dense, Monitor, Result, block_ranges};
use tutelage_linalg::{axpy, dot, product, view, view_mut};

use self::centroids::{Centroids, Profile};
use self::features::Features;
use self::moments::Lifted;
use self::shrinkage::Shrinkage;
use self::tuning::{HeldOut, Tuning};
use crate::Settings;
use crate::dictionary::Dictionary;
use crate::hierarchy::Hierarchy;
use crate::numeric::softmax;
use crate::reservoir::Reservoir;
use crate::samples::{Batch, Pattern, Sample, Shape, Views};

/// The most samples that are held out, one at a time, to tune the discriminant.
const HELD_OUT: usize = 1024;
/// The most patterns of views whose solutions are remembered.
const SOLUTIONS: usize = 64;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Discriminant {
    features: Features,
    /// One for each view.
    centroids: Vec<Centroids>,
    shrinkage: Shrinkage,
    tuning: Tuning,
    /// Takes the place of `tuning` for samples that have a sparse view.
    sparse_tuning: Tuning,
    /// The number of samples seen when it was last tuned.
    tuned_at: usize,
    #[serde(skip)]
    derived: Arc<Derived>,
}

/// What predictions work out from the sums, kept until those change.
#[derive(Debug, Default)]
struct Derived {
    profiles: OnceLock<Vec<Profile>>,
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
            features: Features::new(context)?,
            centroids,
            shrinkage: Shrinkage::FIRST,
            tuning: Tuning::first(context.shapes.len()),
            sparse_tuning: Tuning::first(context.shapes.len()),
            tuned_at: 0,
            derived: Arc::default(),
        };
        for run in block_ranges(views.rows, block_rows.min(HELD_OUT)) {
            context.monitor.report("rows for the classifier", run.start, views.rows)?;
            discriminant.learn(&views.batch(run.clone())?, &classes[run], context.hierarchy);
        }
        discriminant.tune(context)?;
        Ok(discriminant)
    }

    pub(crate) fn learn(&mut self, batch: &Batch, classes: &[usize], hierarchy: &Hierarchy) {
        self.features.add(batch, classes, hierarchy.classes());
        for (centroids, block) in self.centroids.iter_mut().zip(&batch.blocks) {
            centroids.add(block, &block.pick(classes), hierarchy.classes());
        }
        self.derived = Arc::default();
    }

    /// Tunes on the reservoir's samples, which the sums must include.
    fn tune(&mut self, context: &Context) -> Result<()> {
        self.derived = Arc::default();
        let mut samples = context.reservoir.shuffled();
        // Landmarks come from the front of this order.
        samples.reverse();
        self.shrinkage = Shrinkage::estimate(&self.features.moments, context.hierarchy);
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

        let (codes, profiles) = (self.features.codes(&batch), self.profiles(context));
        let cosines = |at: usize| {
            let (profile, block) = (&profiles[at], &batch.blocks[at]);
            Some((at, self.centroids[at].cosines(profile, block, &codes[at], Some(&classes))?))
        };
        let views = (0..codes.len()).filter(|&at| sparse || !context.shapes[at].is_sparse);
        let (lifted, moments) = (self.features.lift(&batch, &codes), &self.features.moments);
        let Some(held_out) = HeldOut::new(moments, &lifted, &classes, views.filter_map(cosines))
        else {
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
        let is_stale = hierarchy.classes() / 2 >= self.features.classes_at_start;
        if is_stale || (has_grown && reservoir.holds_all()) {
            self.features = Features::new(context)?;
            for samples in reservoir.shuffled().chunks(HELD_OUT) {
                let batch = Batch::gather(samples, context.shapes)?;
                self.features.add(&batch, &classes_of(samples), hierarchy.classes());
            }
        }
        if is_stale || has_grown { self.tune(context) } else { Ok(()) }
    }

    pub(crate) fn log_probabilities(
        &self,
        batch: &Batch,
        context: &Context,
    ) -> Result<Dense<'static, f64>> {
        let codes = self.features.codes(batch);
        let Lifted { values, patterns } = self.features.lift(batch, &codes);
        let mut scores = Dense::zeros(batch.rows, context.hierarchy.classes());
        for (pattern, rows) in by_pattern(patterns.iter().copied()) {
            context.monitor.check()?;
            let Solution { weights, biases } = &*self.solution(pattern, context)?;
            let features = self.features.moments.marginal(pattern).restrict(&values.select(&rows));
            let products = product(view(&features), view(weights).transpose());
            for (at, &row) in rows.iter().enumerate() {
                scores.row_mut(row).copy_from_slice(biases);
                axpy(scores.row_mut(row), 1.0, products.row(at));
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

    fn profiles(&self, context: &Context) -> &[Profile] {
        // Not inside the cell's lock, where a thread that steals work could wait for itself.
        self.derived.profiles.get().unwrap_or_else(|| {
            let profiles = self.features.profiles(&self.centroids, context.hierarchy.classes());
            self.derived.profiles.get_or_init(|| profiles)
        })
    }

    fn solution(&self, pattern: Pattern, context: &Context) -> Result<Arc<Solution>> {
        let solutions = || self.derived.solutions.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(solution) = solutions().get(&pattern) {
            return Ok(Arc::clone(solution));
        }
        let (tuning, moments) = (self.tuning_for(pattern, context), &self.features.moments);
        let marginal = moments.marginal(pattern);
        let means = marginal.restrict(&self.shrinkage.means(moments, context.hierarchy));
        let odds = tuning.distance_odds(&marginal);
        let mut weights = means.map(|mean| odds * mean);
        marginal.factor(tuning.penalty)?.solve_rows(view_mut(&mut weights));
        let bias = |(class, &count): (usize, &usize)| {
            log_prior(count) - dot::<f64, f64>(weights.row(class), means.row(class)) / 2.0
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
        self.features.is_sound(shapes, atoms, classes)
            && (self.centroids.len() == shapes.len() && self.centroids.iter().zip(shapes).all(fits))
            && self.shrinkage.is_sound()
            && (self.tuning.is_sound(shapes.len()) && self.sparse_tuning.is_sound(shapes.len()))
            && self.tuned_at < usize::MAX / 2
    }
}

/// A class's log odds from its count alone. Two more samples keep a rare class in the running.
fn log_prior(count: usize) -> f64 {
    (count as f64 + 2.0).ln()
}

fn classes_of(samples: &[&Sample]) -> Vec<usize> {
    samples.iter().map(|sample| sample.class).collect()
}

fn by_pattern(patterns: impl Iterator<Item = Pattern>) -> BTreeMap<Pattern, Vec<usize>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    patterns.enumerate().for_each(|(row, pattern)| groups.entry(pattern).or_default().push(row));
    groups
}
