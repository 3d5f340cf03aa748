//! The default classifier: kernel discriminant analysis of the views' label-free codes.
//!
//! Each class is a Gaussian over all views' kernel features, and all share one covariance. That
//! needs only running sums, so batch and stream learn alike, and a missing view is marginalised.
//! Sparse views add the evidence of their classes' centroids.

mod centroids;
mod lift;
mod moments;
mod shrinkage;
#[cfg(test)]
mod tests;
mod tuning;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};
use tutelage_core::{Dense, Monitor, Result, block_ranges};
use tutelage_linalg::{axpy, dot, product, view, view_mut};

use self::centroids::Centroids;
use self::lift::Lift;
use self::moments::{Lifted, Moments};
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
    sums: Sums,
    centroids: Centroids,
    shrinkage: Shrinkage,
    tuning: Tuning,
    /// Takes the place of `tuning` for samples that have a sparse view.
    sparse_tuning: Tuning,
    /// The number of samples seen when it was last tuned.
    tuned_at: usize,
    #[serde(skip)]
    solutions: Arc<Mutex<BTreeMap<Pattern, Arc<Solution>>>>,
}

/// The kernel features, and their moments over the samples added so far.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Sums {
    lifts: Vec<Lift>,
    moments: Moments,
    /// The number of classes known when the features were chosen.
    classes_at_start: usize,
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

impl Sums {
    /// Chooses features from the present atoms, with landmarks from the reservoir.
    fn new(context: &Context) -> Result<Self> {
        let Context { shapes, dictionaries, settings, .. } = *context;
        let (samples, share) = (context.reservoir.shuffled(), settings.landmarks / shapes.len());
        let lift = |(at, dictionary): (usize, &Dictionary)| {
            let having = samples.iter().copied().filter(|sample| sample.pattern() >> at & 1 == 1);
            let batch = Batch::gather(&having.take(share.max(256)).collect::<Vec<_>>(), shapes)?;
            Lift::new(&dictionary.atoms, settings.ridge, &batch.blocks[at], share.max(1))
        };
        let lifts: Vec<_> = dictionaries.iter().enumerate().map(lift).collect::<Result<_>>()?;
        let moments = Moments::new(lifts.iter().map(Lift::width));
        Ok(Self { lifts, moments, classes_at_start: context.hierarchy.classes() })
    }

    fn add(&mut self, batch: &Batch, classes: &[usize], hierarchy: &Hierarchy) {
        self.moments.add(self.lift(batch), classes, hierarchy.classes());
    }

    fn lift(&self, batch: &Batch) -> Lifted {
        let mut values = Dense::zeros(batch.rows, self.moments.width());
        for (at, span) in self.moments.spans(Pattern::MAX) {
            let features = self.lifts[at].features(&batch.blocks[at]);
            for (row, &position) in batch.blocks[at].positions.iter().enumerate() {
                values.row_mut(position)[span.clone()].copy_from_slice(features.row(row));
            }
        }
        Lifted { values, patterns: batch.patterns() }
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
        let (mut sums, mut centroids) = (Sums::new(context)?, Centroids::new(context.shapes));
        for run in block_ranges(views.rows, block_rows.min(HELD_OUT)) {
            context.monitor.report("rows for the classifier", run.start, views.rows)?;
            let (batch, classes) = (views.batch(run.clone())?, &classes[run]);
            sums.add(&batch, classes, context.hierarchy);
            centroids.add(&batch, classes);
        }
        Self::tuned(sums, centroids, context)
    }

    /// Tunes a classifier on sums that include the reservoir's samples.
    fn tuned(sums: Sums, centroids: Centroids, context: &Context) -> Result<Self> {
        let mut samples = context.reservoir.shuffled();
        // Landmarks come from the front of this order.
        samples.reverse();
        let tune = |samples: &[&Sample], centroids: Option<&Centroids>| {
            let groups = by_pattern(samples.iter().map(|sample| sample.pattern()));
            let commonest = groups.into_values().max_by_key(Vec::len).unwrap_or_default();
            let held: Vec<_> = commonest.iter().take(HELD_OUT).map(|&at| samples[at]).collect();
            let (batch, classes) = (Batch::gather(&held, context.shapes)?, classes_of(&held));
            let count = context.hierarchy.classes();
            let cosines = centroids.map(|it| it.cosines(&batch, count, Some(&classes)));
            let held_out = HeldOut::new(&sums.moments, &sums.lift(&batch), &classes, cosines);
            held_out.map_or(Ok(Tuning::FIRST), |held_out| held_out.tune(context.monitor))
        };
        let (shrinkage, tuning) = rayon::join(
            || Shrinkage::estimate(&sums.moments, context.hierarchy),
            || tune(&samples, None),
        );
        samples.retain(|sample| centroids.apply_to(sample.pattern()));
        let (tuning, sparse_tuning) = (tuning?, tune(&samples, Some(&centroids))?);
        let (tuned_at, solutions) = (context.reservoir.seen(), Arc::default());
        Ok(Self { sums, centroids, shrinkage, tuning, sparse_tuning, tuned_at, solutions })
    }

    pub(crate) fn learn(&mut self, batch: &Batch, classes: &[usize], hierarchy: &Hierarchy) {
        self.sums.add(batch, classes, hierarchy);
        self.centroids.add(batch, classes);
        self.solutions = Arc::default();
    }

    /// Tunes again each time that the samples have grown by a quarter.
    ///
    /// New features start their sums again from the reservoir. So they are chosen only while it
    /// holds every sample, or once half of the classes are ones that the old features never saw.
    pub(crate) fn refresh(&mut self, context: &Context) -> Result<()> {
        let Context { reservoir, hierarchy, .. } = *context;
        let has_grown = reservoir.seen() > self.tuned_at + self.tuned_at / 4;
        let is_stale = hierarchy.classes() / 2 >= self.sums.classes_at_start;
        if is_stale || (has_grown && reservoir.holds_all()) {
            let mut sums = Sums::new(context)?;
            for samples in reservoir.shuffled().chunks(HELD_OUT) {
                sums.add(&Batch::gather(samples, context.shapes)?, &classes_of(samples), hierarchy);
            }
            *self = Self::tuned(sums, self.centroids.clone(), context)?;
        } else if has_grown {
            *self = Self::tuned(self.sums.clone(), self.centroids.clone(), context)?;
        }
        Ok(())
    }

    pub(crate) fn log_probabilities(
        &self,
        batch: &Batch,
        context: &Context,
    ) -> Result<Dense<'static, f64>> {
        let Lifted { values, patterns } = self.sums.lift(batch);
        let cosines = self.centroids.cosines(batch, context.hierarchy.classes(), None);
        let mut result = Dense::zeros(batch.rows, cosines.columns());
        for (pattern, rows) in by_pattern(patterns.into_iter()) {
            context.monitor.check()?;
            let Solution { weights, biases } = &*self.solution(pattern, context)?;
            let features = self.sums.moments.marginal(pattern).restrict(&values.select(&rows));
            let mut scores = product(view(&features), view(weights).transpose());
            for (at, &row) in rows.iter().enumerate() {
                axpy(scores.row_mut(at), 1.0, biases);
                axpy(scores.row_mut(at), self.sparse_tuning.affinity, cosines.row(row));
                let total = softmax(&mut scores.row(at).to_vec());
                let logs = result.row_mut(row).iter_mut();
                logs.zip(scores.row(at)).for_each(|(log, score)| *log = score - total);
            }
        }
        Ok(result)
    }

    fn solution(&self, pattern: Pattern, context: &Context) -> Result<Arc<Solution>> {
        let solutions = || self.solutions.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(solution) = solutions().get(&pattern) {
            return Ok(Arc::clone(solution));
        }
        let Tuning { penalty, sharpness, .. } =
            if self.centroids.apply_to(pattern) { self.sparse_tuning } else { self.tuning };
        let marginal = self.sums.moments.marginal(pattern);
        let means = marginal.restrict(&self.shrinkage.means(&self.sums.moments, context.hierarchy));
        let mut weights = means.map(|mean| sharpness * mean);
        marginal.factor(penalty)?.solve_rows(view_mut(&mut weights));
        let bias = |(class, &count): (usize, &usize)| {
            (count as f64).ln() - dot::<f64, f64>(weights.row(class), means.row(class)) / 2.0
        };
        let biases = context.reservoir.class_counts().iter().enumerate().map(bias).collect();
        let solution = Arc::new(Solution { weights, biases });
        if solutions().len() < SOLUTIONS {
            solutions().insert(pattern, Arc::clone(&solution));
        }
        Ok(solution)
    }

    pub(crate) fn is_sound(&self, shapes: &[Shape], atoms: usize, classes: usize) -> bool {
        let Sums { lifts, moments, .. } = &self.sums;
        lifts.len() == shapes.len()
            && lifts.iter().zip(shapes).all(|(lift, shape)| lift.is_sound(atoms, shape.columns))
            && moments.is_sound(&lifts.iter().map(Lift::width).collect::<Vec<_>>(), classes)
            && (self.centroids.is_sound(shapes, classes) && self.shrinkage.is_sound())
            && (self.tuning.is_sound() && self.sparse_tuning.is_sound())
            && self.tuned_at < usize::MAX / 2
    }
}

fn classes_of(samples: &[&Sample]) -> Vec<usize> {
    samples.iter().map(|sample| sample.class).collect()
}

fn by_pattern(patterns: impl Iterator<Item = Pattern>) -> BTreeMap<Pattern, Vec<usize>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    patterns.enumerate().for_each(|(row, pattern)| groups.entry(pattern).or_default().push(row));
    groups
}
