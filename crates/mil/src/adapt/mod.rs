//! Learning for a target domain, of which only unlabelled rows are known.

mod alignment;
mod groups;
mod mmd;
mod outliers;
mod samples;
mod self_training;
mod shares;
mod shift;

use tutelage_core::{Features, Monitor, Result};
use tutelage_linalg::{GramSettings, KernelKind, Scale, Scaling};

use self::alignment::matched_moments;
pub use self::alignment::{Alignment, DomainMaps};
pub use self::mmd::{kernel_mean_matching, mmd};
use self::outliers::without_outliers;
use self::samples::Samples;
pub use self::self_training::SelfTraining;
use self::shares::target_shares;
pub use self::shift::Difference;
use crate::data::TrainingSet;
use crate::learner::Learner;
use crate::model::Model;
use crate::space::{Space, SpaceSettings};
use crate::workspace::Workspace;

/// The rows of each domain that are compared. More would find shifts too slight to matter.
const ROWS: usize = 1000;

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
    /// The maps that align the domains, if they should be.
    pub maps: Option<DomainMaps>,
    /// The classes' shares of the target rows, for [`TrainingSet::target_shares`], if the features
    /// have changed in a way that can be learned from.
    pub shares: Option<Vec<f64>>,
    /// The MMD before and after aligning.
    pub mmd: [f64; 2],
    samples: Samples,
    /// The maps of the two domains under which the MMD is measured.
    measured: [Scaling; 2],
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
        let SpaceSettings { memory, seed, .. } = self.space;
        let gram = GramSettings { memory, seed, ..GramSettings::default() };
        let samples = Samples::new(data, [data.features, &kept], ROWS, &gram)?;
        let scaling = Scaling::fit(scale, &samples.source, |_| 1.0, true);
        let (difference, before) = samples.compare(&scaling, data.bags)?;
        let may_align = matches!(scale, Scale::Bounded | Scale::Standard)
            && self.space.features.kernel != KernelKind::Chi2;
        let has_changed = difference == Difference::Features;
        let mut shares = has_changed.then(|| target_shares(&samples, monitor)).transpose()?;
        let (mut maps, mut after, mut measured) =
            (None, before, [scaling.clone(), scaling.clone()]);
        if let Some(weights) =
            shares.as_ref().filter(|_| may_align).map(|own| samples.weights_for(own))
            && let Some(matched) = matched_moments(data.features, &weights, &kept)
        {
            let of_target = matched.clone().then(scaling.clone());
            let aligned = samples.mmd(&scaling, &of_target, &weights)?;
            if aligned < before {
                maps = Some(self.alignment.maps(&samples, matched, monitor)?);
                (after, measured[1]) = (aligned, of_target);
            } else {
                // The target then holds rows of another kind, which would mislead the guesses too.
                shares = None;
            }
        }
        let outliers = target.rows() - kept.rows();
        let target = match &maps {
            Some(maps) => maps.target.apply(&kept)?.into_owned(),
            None => kept.into_owned(),
        };
        Ok(Adapted {
            difference,
            target,
            outliers,
            maps,
            shares,
            mmd: [before, after],
            samples,
            measured,
        })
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
        let data = TrainingSet { target, target_shares: adapted.shares.as_deref(), ..data.clone() };
        let Some(maps) = &adapted.maps else { return learn(&data, &self.space) };
        let (features, mut settings) = (&maps.source.apply(data.features)?, self.space);
        if maps.is_projection() {
            settings.features.scale = Some(Scale::None);
        }
        Ok(learn(&TrainingSet { features, ..data }, &settings)?.for_target(maps.target.clone()))
    }
}

impl Adapted {
    /// Whether a learner can gain from the target rows.
    pub fn may_help(&self) -> bool {
        self.shares.is_some()
    }

    /// The MMD that is left with a weight for every training row.
    pub fn mmd_with(&self, weights: &[f64]) -> Result<f64> {
        self.samples.mmd(&self.measured[0], &self.measured[1], weights)
    }
}
