//! How likely each training row's label is to be wrong.

use tutelage_core::{Features, Memory, Monitor, Result};
use tutelage_linalg::spaced_rows;
use tutelage_mil::{Fit, Kernel, Space, Teacher, kernel_mean_matching};

use crate::data::problem::Problem;
use crate::plan::Plan;
use crate::report::AuditRow;

/// The most that a row's domain weight may be, where the mean is 1.
const MOST_WEIGHT: f64 = 10.0;
/// The rows of each domain that are matched at one time.
const PART: usize = 1000;

/// The teacher's verdict on every label, the background's too, the most suspect row first.
/// A row with several labels is listed with its most suspect one.
pub(crate) fn audit(
    problem: &Problem,
    plan: &Plan,
    fit: &Fit,
    monitor: &Monitor,
) -> Result<Vec<AuditRow>> {
    let labels = &problem.labels;
    let data = problem.training_set(true)?.classes((0..labels.classes().len()).collect())?;
    let space = Space::new(&data, &plan.space)?;
    let trust = Teacher::default().trust(&space, monitor)?;
    let domain_weights = match (&fit.domain_weights, &space.target) {
        (None, Some(target)) => Some(matching_weights(&space, target, plan.space.memory, monitor)?),
        (fitted, _) => fitted.clone(),
    };

    let verdict = |row: usize| {
        let doubts = labels.of(row).iter().map(|&class| (class, 1.0 - trust.row(class)[row]));
        let worst = doubts.max_by(|a, b| a.1.total_cmp(&b.1));
        AuditRow {
            row: problem.origin[row],
            label: worst.map(|(class, _)| labels.classes()[class].clone()).unwrap_or_default(),
            suspicion: worst.map_or(0.0, |(_, doubt)| doubt),
            domain_weight: domain_weights.as_ref().map_or(1.0, |weights| weights[row]),
        }
    };
    let mut rows: Vec<_> = (0..problem.rows()).map(verdict).collect();
    rows.sort_by(|a, b| b.suspicion.total_cmp(&a.suspicion));
    Ok(rows)
}

/// Kernel mean matching. Large data are dealt into parts, each matched to the target on its own,
/// so that the time grows only as the rows do.
fn matching_weights(
    space: &Space,
    target: &Features,
    memory: Memory,
    monitor: &Monitor,
) -> Result<Vec<f64>> {
    let (kernel, rows) = (space.features.kernel, &space.features.rows);
    let target = spaced_rows(target, PART);
    let parts = if kernel == Kernel::Precomputed { 1 } else { rows.rows().div_ceil(PART) };
    let matched = |first| {
        monitor.report("domain weights", first, parts)?;
        let part = rows.select(&(first..rows.rows()).step_by(parts).collect::<Vec<_>>());
        kernel_mean_matching(kernel, &part, &target, MOST_WEIGHT, memory, monitor)
    };
    let weights = (0..parts).map(matched).collect::<Result<Vec<_>>>()?;
    Ok((0..rows.rows()).map(|row| weights[row % parts][row / parts]).collect())
}
