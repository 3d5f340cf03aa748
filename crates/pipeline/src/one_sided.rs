//! Classifiers that give every row the same answer.

use tutelage_core::{Monitor, Result};
use tutelage_linalg::spaced;
use tutelage_mil::Model;

use crate::data::problem::{Problem, select};

/// The training rows that are scored in search of both signs: a few, and then more.
const SCORED_ROWS: [usize; 2] = [16, 256];

/// The classes whose training rows or bags of both kinds fall on one side of the threshold.
pub(crate) fn one_sided(
    problem: &Problem,
    model: &Model,
    threshold: f64,
    monitor: &Monitor,
) -> Result<Vec<String>> {
    let data = problem.training_set(false)?;
    let task = &problem.task;
    let mut suspects: Vec<_> = problem.classes().enumerate().collect();
    suspects.retain(|_| task.rest.is_some() || task.several);
    for count in SCORED_ROWS {
        let mut rows = Vec::new();
        for &(_, class) in &suspects {
            let is_positive = data.positive_rows(class);
            for side in [true, false] {
                let own: Vec<_> = (0..problem.rows()).filter(|&r| is_positive[r] == side).collect();
                rows.extend(
                    spaced(own.len(), (count / 2 / suspects.len()).max(2)).map(|at| own[at]),
                );
            }
        }
        if let Some(bags) = &problem.bags {
            let mut chosen = select(bags.bag_of_row(), &rows);
            chosen.sort_unstable();
            chosen.dedup();
            rows = chosen.into_iter().flat_map(|bag| bags.members()[bag].clone()).collect();
        }
        if rows.is_empty() {
            break;
        }
        let bags = problem.bags.as_ref().map(|bags| bags.select(&rows));
        let scores =
            model.evaluate(&problem.features.select(&rows), bags.as_ref(), &monitor.silent())?;
        let is_above = |row, at: usize| scores.row(row)[at] > threshold;
        suspects
            .retain(|&(at, _)| (1..scores.rows()).all(|row| is_above(row, at) == is_above(0, at)));
    }
    Ok(suspects.iter().map(|&(at, _)| task.classes[at].clone()).collect())
}
