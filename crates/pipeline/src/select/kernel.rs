//! Choosing the scaling and the kernel's width.

use std::ops::RangeInclusive;

use tutelage_core::{Features, Monitor, Result};
use tutelage_linalg::{Kernel, KernelKind, Moments, Scale};
use tutelage_mil::Parameter;

use super::search::Search;
use crate::data::problem::Problem;
use crate::plan::Plan;

/// The factor between neighbouring values of `gamma`.
const STEP: f64 = 3.0;
/// The steps that `gamma` may lie from its default.
const STEPS: RangeInclusive<i32> = -1..=4;
/// Steps that are always tried. A fine pattern shows no gain until the kernel is sharp enough.
const FIRST_STEPS: [i32; 2] = [1, 3];
/// Spreads within this factor of each other are alike.
const ALIKE: f64 = 1.5;

/// Tries the `scout` with and without scaling, and then climbs to the best `gamma`.
pub(super) fn choose_kernel(
    search: &mut Search,
    problem: &Problem,
    scout: &Plan,
    monitor: &Monitor,
) -> Result<()> {
    let view = scout.space.features;
    // A given gamma suits one scaling only.
    let is_open = matches!(view.gamma, Parameter::Relative(_));
    let mut unscaled = scout.clone();
    if is_open
        && view.scale.is_none()
        && view.scale() != Scale::None
        && may_go_unscaled(&problem.features, &problem.features.select(search.rows()))
    {
        unscaled.space.features.scale = Some(Scale::None);
    }
    search.run([scout.clone(), unscaled], monitor)?;
    if !is_open || !matches!(view.kernel, KernelKind::Rbf | KernelKind::Chi2) {
        return Ok(());
    }
    let scaled = search.best().clone();
    let sharper = |steps: i32| {
        let mut plan = scaled.clone();
        plan.space.features.gamma = view.gamma.varied(STEP.powi(steps));
        plan
    };
    search.run(FIRST_STEPS.map(sharper), monitor)?;
    loop {
        let best = search.best().clone();
        let at = STEPS.clone().find(|&steps| sharper(steps) == best).unwrap_or_default();
        let neighbours = [at - 1, at + 1].into_iter().filter(|steps| STEPS.contains(steps));
        search.run(neighbours.map(sharper), monitor)?;
        if *search.best() == best {
            return Ok(());
        }
    }
}

/// Whether a trial without scaling could differ from one with it, and would hold for all rows.
/// Unscaled, one outlier that the `sample` lacks would set the kernel's width.
fn may_go_unscaled(rows: &Features, sample: &Features) -> bool {
    let moments = Moments::new(sample, |_| 1.0);
    let spreads = moments.bounded_deviations();
    let varying = || spreads.iter().copied().filter(|&spread| spread > 0.0);
    let differ = varying().fold(0.0, f64::max) > ALIKE * varying().fold(f64::INFINITY, f64::min);
    let gamma = |rows| Kernel::rbf_for(rows).gamma().unwrap_or_default();
    differ && moments.limits.is_empty() && gamma(sample) < ALIKE.powi(2) * gamma(rows)
}
