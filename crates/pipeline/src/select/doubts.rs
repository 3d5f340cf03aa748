//! Held-out rows whose labels are too doubtful to judge a candidate by.

use tutelage_core::{Monitor, Result};
use tutelage_mil::{Space, Teacher};

use crate::data::problem::Problem;
use crate::plan::Plan;

/// Those of `rows` that have a label which the privileged view, on its own, takes to be wrong.
pub(super) fn doubted(
    problem: &Problem,
    rows: &[usize],
    plan: &Plan,
    monitor: &Monitor,
) -> Result<Vec<usize>> {
    let has_view = |&row: &usize| problem.privileged.as_ref().is_some_and(|view| view.present[row]);
    let rows: Vec<_> = rows.iter().copied().filter(has_view).collect();
    if rows.is_empty() {
        return Ok(rows);
    }
    let part = problem.select(&rows);
    let data = part.training_set(true)?;
    let (space, positives) = (Space::new(&data, &plan.space)?, data.positives());
    let trust = Teacher::default().trust_by(&space, &Vec::from_iter(&space.privileged), monitor)?;
    let is_doubted =
        |&at: &usize| (0..trust.rows()).any(|c| positives.row(c)[at] - trust.row(c)[at] > 0.5);
    Ok((0..rows.len()).filter(is_doubted).map(|at| rows[at]).collect())
}
