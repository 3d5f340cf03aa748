//! Kernels that are computed once, and the fits that share them.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use tutelage_core::{Dense, Error, Features, Memory, Monitor, Result, ensure_count};
use tutelage_linalg::{Expansion, Gram, GramSettings, Kernel, MeanSimilarity, Scaling};

use crate::data::ensure_weights;
use crate::svm::binary::Binary;
use crate::svm::methods;
use crate::{ClassFit, KernelSettings, Model, Settings, Space, TrainingSet};

/// The most fits that run at once. It is fixed so that each one's share of memory, and with it
/// the result, does not depend on the number of threads.
const MOST_LANES: usize = 16;
/// The share below which a fit would rather run alone.
const LANE_MEMORY: Memory = Memory::mebibytes(128);

/// A training set with its kernels, ready for any number of fits.
#[derive(Debug)]
pub struct Trainer<'a> {
    pub(crate) data: TrainingSet<'a>,
    /// The rows whose weight is not zero. The kernel is between these.
    pub(crate) kept: Vec<usize>,
    pub(crate) gram: Gram<'a>,
    pub(crate) privileged: Option<PrivilegedGram<'a>>,
    pub(crate) target: Option<MeanSimilarity>,
    /// The memory that one fit may use.
    pub(crate) share: Memory,
    pub(crate) monitor: Monitor,
    lanes: usize,
}

#[derive(Debug)]
pub(crate) struct PrivilegedGram<'a> {
    pub(crate) gram: Gram<'a>,
    /// For each kept row that has the view, its place in the kernel.
    pub(crate) place: Vec<Option<usize>>,
}

impl<'a> Trainer<'a> {
    /// Prepares the kernels. `monitor` follows, and can cancel, this and every later fit.
    pub fn new(
        data: &TrainingSet<'a>,
        settings: &KernelSettings,
        monitor: &Monitor,
    ) -> Result<Self> {
        let has_weight = |&row: &usize| data.weights.is_none_or(|weights| weights[row] > 0.0);
        let kept: Vec<_> = (0..data.features.rows()).filter(has_weight).collect();
        let mut spare = settings.memory.0;
        let mut gram_of =
            |rows: &'a Features, chosen: &[usize], kernel: Option<Kernel>, is_reused| {
                let chosen = (chosen.len() < rows.rows()).then_some(chosen);
                let kernel = kernel.unwrap_or_else(|| match chosen {
                    Some(chosen) => Kernel::rbf_for(&rows.select(chosen)),
                    None => Kernel::rbf_for(rows),
                });
                let KernelSettings { rank, seed, .. } = *settings;
                let held = GramSettings { memory: Memory(spare / 4 * 3), rank, seed, is_reused };
                Gram::new(kernel, rows, chosen, &held, monitor)
                    .inspect(|gram| spare -= gram.memory().0)
            };

        // Both extra terms move most variables, so they read most of the kernel.
        let is_reused = settings.is_reused || data.target.is_some() || data.privileged.is_some();
        let gram = gram_of(data.features, &kept, settings.kernel, is_reused)?;
        let mut privileged = None;
        if let Some((view, has_view)) = &data.privileged {
            let chosen: Vec<_> = kept.iter().copied().filter(|&row| has_view[row]).collect();
            let gram = gram_of(view, &chosen, settings.privileged_kernel, settings.is_reused);
            let place = kept.iter().map(|row| chosen.binary_search(row).ok()).collect();
            privileged = Some(PrivilegedGram { gram: gram.map_err(in_privileged_view)?, place });
        }
        let target =
            data.target.map(|rows| gram.mean_similarity("target", rows, monitor)).transpose()?;

        let is_on_demand =
            gram.is_on_demand() || privileged.as_ref().is_some_and(|p| p.gram.is_on_demand());
        let lanes = if is_on_demand { 1 } else { (spare / LANE_MEMORY.0).clamp(1, MOST_LANES) };
        let (data, share, monitor) = (data.clone(), Memory(spare / lanes), monitor.clone());
        Ok(Self { data, kept, gram, privileged, target, share, monitor, lanes })
    }

    /// Prepares a space's kernels for about so many `fits` of every class.
    pub(crate) fn in_space(
        space: &'a Space,
        with_view: bool,
        fits: usize,
        monitor: &Monitor,
    ) -> Result<Self> {
        let view = space.privileged.as_ref().filter(|_| with_view);
        let marks = space.data.privileged.as_ref().map(|(_, present)| present.clone());
        let data = TrainingSet {
            features: &space.features.rows,
            privileged: view.map(|view| &view.rows).zip(marks),
            target: space.target.as_ref(),
            weights: space.weights.as_deref(),
            ..space.data.clone()
        };
        let kernels = KernelSettings {
            kernel: Some(space.features.kernel),
            privileged_kernel: view.map(|view| view.kernel),
            rank: space.gram.rank,
            memory: space.gram.memory,
            seed: space.gram.seed,
            is_reused: fits * data.classes.len() > 1,
        };
        Self::new(&data, &kernels, monitor)
    }

    pub(crate) fn has_view(&self) -> bool {
        self.privileged.is_some()
    }

    /// The kernel between the rows whose weight is not zero.
    pub fn gram(&self) -> &Gram<'a> {
        &self.gram
    }

    /// Learns one class against the rest.
    ///
    /// `weights` multiply the training set's own, for this fit alone. A `warm` fit of the same
    /// class, with other settings, makes it faster.
    pub fn fit_class(
        &self,
        class: usize,
        settings: &Settings,
        weights: Option<&[f64]>,
        warm: Option<&ClassFit>,
    ) -> Result<ClassFit> {
        settings.validate()?;
        weights.map(|weights| ensure_weights(weights, self.data.features.rows())).transpose()?;
        let task = Binary::new(self, class, *settings, weights)?;
        rayon::scope(|_| methods::fit(&task, warm.map(|fit| &fit.start)))
    }

    /// Learns each of `classes` against the rest, in parallel.
    pub fn fit_classes(&self, classes: &[usize], settings: &Settings) -> Result<Vec<ClassFit>> {
        self.side_by_side(classes, |&class| self.fit_class(class, settings, None, None))
    }

    /// Runs a job of fits for each class, as many at once as memory allows, and reports progress.
    pub fn side_by_side<C: Sync, T: Send>(
        &self,
        classes: &[C],
        job: impl Fn(&C) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let finished = AtomicUsize::new(0);
        let counted = |class| {
            let result = job(class)?;
            let done = finished.fetch_add(1, Ordering::Relaxed) + 1;
            self.monitor.report("classes", done, classes.len()).map(|()| result)
        };
        self.monitor.report("classes", 0, classes.len())?;
        // Every result of a batch is gathered, so that the first error is the same on every run.
        let batch =
            |classes| -> Vec<_> { <[C]>::par_iter(classes).with_max_len(1).map(counted).collect() };
        classes.chunks(self.lanes).flat_map(batch).collect()
    }

    /// The fits' functions, holding only what scoring needs.
    pub fn expansion(&self, fits: &[ClassFit]) -> Result<Expansion> {
        for fit in fits {
            ensure_count(
                "coefficients of a fit",
                fit.coefficients.len(),
                self.data.features.rows(),
            )?;
        }
        let coefficient = |f: usize, j: usize| fits[f].coefficients[self.kept[j]];
        let coefficients = Dense::from_fn(fits.len(), self.kept.len(), coefficient);
        self.gram.expansion(&coefficients, fits.iter().map(|fit| fit.bias).collect())
    }

    /// The fits as one model, which pools bags as the first of them does.
    pub fn model(&self, fits: &[ClassFit]) -> Result<Model> {
        let pooling = fits.first().ok_or(Error::Data("there is no class to learn".into()))?.pooling;
        let names =
            fits.iter().filter_map(|fit| self.data.labels.classes().get(fit.class).cloned());
        Model::new(names.collect(), Scaling::default(), self.expansion(fits)?, pooling)
    }
}

fn in_privileged_view(error: Error) -> Error {
    match error {
        Error::Data(cause) => Error::Data(format!("privileged view: {cause}")),
        other => other,
    }
}
