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
    let scales = scales(search, problem, scout);
    search.run(scales.iter().map(|&scale| with_scale(scout, scale)), monitor)?;
    let scaled = search.best().clone();
    search.run(FIRST_STEPS.map(|steps| sharper(&scaled, steps)), monitor)?;
    climb(search, scout, monitor)
}

/// Moves the best candidate's `gamma` for as long as that helps, within reach of the `usual` one.
pub(super) fn climb(search: &mut Search, usual: &Plan, monitor: &Monitor) -> Result<()> {
    loop {
        let best = search.best().clone();
        let mut start = best.clone();
        start.space.features.gamma = usual.space.features.gamma;
        let at = STEPS.clone().find(|&steps| sharper(&start, steps) == best).unwrap_or_default();
        let neighbours = [at - 1, at + 1].into_iter().filter(|steps| STEPS.contains(steps));
        search.run(neighbours.map(|steps| sharper(&start, steps)), monitor)?;
        if *search.best() == best {
            return Ok(());
        }
    }
}

fn sharper(plan: &Plan, steps: i32) -> Plan {
    let mut sharper = plan.clone();
    let view = &mut sharper.space.features;
    if matches!(view.kernel, KernelKind::Rbf | KernelKind::Chi2) {
        view.gamma = view.gamma.varied(STEP.powi(steps));
    }
    sharper
}

pub(super) fn with_scale(plan: &Plan, scale: Option<Scale>) -> Plan {
    let mut scaled = plan.clone();
    scaled.space.features.scale = scale;
    scaled
}

/// The plan's scale and, if that is open and it is worth a trial, none.
pub(super) fn scales(search: &Search, problem: &Problem, plan: &Plan) -> Vec<Option<Scale>> {
    let view = plan.space.features;
    // A given gamma suits one scaling only.
    let is_open = matches!(view.gamma, Parameter::Relative(_))
        && view.scale.is_none()
        && view.scale() != Scale::None;
    let unscaled = is_open && may_go_unscaled(&problem.features, search.first_training_rows());
    [view.scale].into_iter().chain(unscaled.then_some(Some(Scale::None))).collect()
}

/// Whether a trial on the `tried` rows without scaling could differ from one with it, and would
/// hold for all rows. Unscaled, one outlier among the others would set the kernel's width.
///
/// That trial is also how the data can refuse to be clipped, as small classes that lie far out do.
fn may_go_unscaled(rows: &Features, tried: &[usize]) -> bool {
    let tried = rows.select(tried);
    let moments = Moments::new(&tried, |_| 1.0);
    let spreads = moments.bounded_deviations();
    let varying = || spreads.iter().copied().filter(|&spread| spread > 0.0);
    let differ = varying().fold(0.0, f64::max) > ALIKE * varying().fold(f64::INFINITY, f64::min);
    let gamma = |rows| Kernel::rbf_for(rows).gamma().unwrap_or_default();
    // Beyond this size, kernel values overflow.
    let is_moderate = || (0..rows.rows()).all(|row| rows.row(row).all(|value| value.abs() < 1e40));
    (differ || !moments.limits.is_empty())
        && is_moderate()
        && gamma(&tried) < ALIKE.powi(2) * gamma(rows)
}
