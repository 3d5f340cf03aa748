//! Learning for a target domain, of which only unlabelled rows are known.

mod alignment;
mod mmd;
mod outliers;
mod self_training;
mod shift;

use tutelage_core::{Features, Monitor, Result};
use tutelage_linalg::{KernelKind, Scale, Scaling};

pub use self::alignment::{Alignment, DomainMaps};
pub use self::mmd::{kernel_mean_matching, mmd};
use self::outliers::without_outliers;
pub use self::self_training::SelfTraining;
pub use self::shift::Difference;
use self::shift::Samples;
use crate::data::TrainingSet;
use crate::learner::Learner;
use crate::model::Model;
use crate::space::{Space, SpaceSettings};
use crate::workspace::Workspace;

/// Tests whether the target rows differ from the training rows, by their maximum mean discrepancy
/// (Gretton et al., 2012), and aligns the two domains if the features have changed.
///
/// ```
/// use tutelage_mil::{Adaptation, Dense, Features, Labels, Teacher, TrainingSet};
///
/// // At home, every value is 10 higher than on the web.
/// let rows = |offset: f64| {
///     Features::from(Dense::from_fn(60, 1, |row, _| offset + (row % 2 * 90 + row) as f64 / 30.0))
/// };
/// let (web, home) = (rows(0.0), rows(10.0));
/// let queries = Labels::new(["parade", "wedding"].repeat(30))?;
///
/// let data = TrainingSet::new(&web, &queries)?.target(&home)?;
/// let scores = Adaptation::default().fit(&Teacher::default(), &data)?.scores(&home)?;
/// assert!(scores.row(0)[0] < 0.0 && scores.row(1)[0] > 0.0);
/// # Ok::<(), tutelage_mil::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Adaptation {
    /// How the domains are aligned.
    pub alignment: Alignment,
    /// The scaling and kernels in which the rows will be learned.
    pub space: SpaceSettings,
}

/// What an [`Adaptation`] made of the target rows.
#[derive(Debug)]
pub struct Adapted {
    /// What sets the target rows apart.
    pub difference: Difference,
    /// The target rows without their outliers, and through their map if there is one.
    pub target: Features<'static>,
    /// The number of outliers.
    pub outliers: usize,
    /// The maps that align the domains, if they should be. Their images need no further scaling.
    pub maps: Option<DomainMaps>,
    /// The MMD before and after aligning.
    pub mmd: [f64; 2],
    samples: Samples,
    /// The scaling in which the MMD is measured, if the domains are not aligned.
    scaling: Scaling,
}

impl Adaptation {
    /// Compares the rows of `data` with the `target` rows, and finds the maps that align them.
    pub fn adapt(
        &self,
        data: &TrainingSet,
        target: &Features,
        monitor: &Monitor,
    ) -> Result<Adapted> {
        let scale = self.space.features.scale.unwrap_or(Scale::Bounded);
        let kept = without_outliers(target, data.features)?;
        let samples = Samples::new(data, &kept, self.space.memory, self.space.seed)?;
        let scaling = Scaling::fit(scale, &samples.source, |_| 1.0, true);
        let (mut difference, before) = samples.compare(&scaling, data.bags)?;
        let may_align = matches!(scale, Scale::Bounded | Scale::Standard)
            && self.space.features.kernel != KernelKind::Chi2;
        let (mut maps, mut after) = (None, before);
        if difference == Difference::Features
            && may_align
            && let Some(found) = self.alignment.maps(data.features, &kept, &samples, monitor)?
        {
            match samples.mmd(&found.source, &found.target, &found.weights)? {
                aligned if aligned < before => (maps, after) = (Some(found), aligned),
                _ => difference = Difference::Unalignable,
            }
        }
        let outliers = target.rows() - kept.rows();
        let target = match &maps {
            Some(maps) => maps.target.apply(&kept)?.into_owned(),
            None => kept.into_owned(),
        };
        Ok(Adapted { difference, target, outliers, maps, mmd: [before, after], samples, scaling })
    }

    /// Fits `learner` for the target rows of `data`. If the domains were aligned, the model
    /// expects rows of the target's.
    pub fn fit(&self, learner: &dyn Learner, data: &TrainingSet) -> Result<Model> {
        let monitor = Monitor::default();
        let learn = |data: &TrainingSet, settings: &SpaceSettings| {
            let space = Space::new(data, settings)?;
            Ok(learner.learn(&mut Workspace::new(&space, 1, &monitor))?.model)
        };
        let Some(target) = data.target else { return learn(data, &self.space) };
        let adapted = self.adapt(data, target, &monitor)?;
        let target = adapted.may_help().then_some(&adapted.target);
        let Some(maps) = &adapted.maps else {
            return learn(&TrainingSet { target, ..data.clone() }, &self.space);
        };
        let (features, mut unscaled) = (&maps.source.apply(data.features)?, self.space);
        unscaled.features.scale = Some(Scale::None);
        let model = learn(&TrainingSet { features, target, ..data.clone() }, &unscaled)?;
        Ok(model.after(maps.target.clone()))
    }
}

impl Adapted {
    /// Whether a learner can gain from the target rows.
    pub fn may_help(&self) -> bool {
        matches!(self.difference, Difference::Selection | Difference::Features)
    }

    /// The MMD that is left with a weight for every training row.
    pub fn mmd_with(&self, weights: &[f64]) -> Result<f64> {
        match &self.maps {
            Some(maps) => self.samples.mmd(&maps.source, &maps.target, weights),
            None => self.samples.mmd(&self.scaling, &self.scaling, weights),
        }
    }
}
