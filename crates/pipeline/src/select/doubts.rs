//! Held-out rows carry the same wrong labels as the rows that were trained on.
//!
//! Judged by those, the candidate that best repeats a search engine's mistakes would win, and
//! probabilities would be those of the mistakes. So the teacher's verdict stands in for them.

use tutelage_core::{Dense, Monitor, Result};
use tutelage_mil::{RowVerdict, Space, SpaceSettings, Teacher};

use super::scored::Scored;
use crate::data::problem::Problem;

/// What the teacher holds against one label, in terms of the classifiers' columns.
#[derive(Clone, Copy)]
struct Doubt {
    suspicion: f64,
    /// The column that loses the row if the label is wrong, and the one that gains it.
    from: Option<usize>,
    to: Option<usize>,
    /// Whether the row would then be none of the task's answers, and so judge nothing.
    is_void: bool,
}

/// The doubts about a search's rows.
pub(super) struct Doubts {
    /// By row, ascending.
    rows: Vec<(usize, Doubt)>,
}

impl Doubts {
    /// Judges the labels of `rows`. It is `None` if nothing shows that any are wrong.
    pub(super) fn find(
        problem: &Problem,
        rows: &[usize],
        settings: &SpaceSettings,
        monitor: &Monitor,
    ) -> Result<Option<Self>> {
        let mut part = problem.select(rows);
        part.target = None;
        let space = Space::new(&part.training_set(true)?, settings)?;
        let verdict = Teacher::default().judge(&space, monitor)?;

        let learned: Vec<_> = problem.classes().collect();
        let column = |class| learned.iter().position(|&learned| Some(learned) == class);
        let doubt = |RowVerdict { label, suspicion, alternative, .. }| Doubt {
            suspicion,
            from: column(label),
            to: column(alternative),
            is_void: alternative.is_none() && problem.task.is_pair(),
        };
        let applied = rows.iter().zip(verdict.rows).filter(|(_, verdict)| verdict.is_applied);
        let mut rows: Vec<_> = applied.map(|(&row, verdict)| (row, doubt(verdict))).collect();
        rows.sort_by_key(|&(row, _)| row);
        Ok(verdict.finds_mistakes.then_some(Self { rows }))
    }

    /// The scores of `rows`, each with the label that it more likely has.
    pub(super) fn likeliest(&self, scored: &Scored, rows: &[usize]) -> Scored {
        self.split(scored, rows, f64::round)
    }

    /// The scores of `rows`, each with both its labels, weighted by their chances.
    pub(super) fn expected(&self, scored: &Scored, rows: &[usize]) -> Scored {
        self.split(scored, rows, |suspicion| suspicion)
    }

    /// Moves the share `moved(suspicion)` of each row's weight to a copy with the other label.
    fn split(&self, scored: &Scored, rows: &[usize], moved: impl Fn(f64) -> f64) -> Scored {
        let mut copies = Vec::new();
        for (at, row) in rows.iter().enumerate() {
            let place = self.rows.binary_search_by_key(row, |&(row, _)| row);
            let doubt = place.ok().map(|place| self.rows[place].1);
            let share = doubt.map_or(0.0, |doubt| moved(doubt.suspicion));
            copies.push((at, 1.0 - share, None));
            copies.extend(doubt.filter(|doubt| !doubt.is_void).map(|own| (at, share, Some(own))));
        }
        copies.retain(|&(_, share, _)| share > 0.0);
        let truth = |copy: usize, class| match copies[copy] {
            (_, _, Some(Doubt { to, .. })) if to == Some(class) => true,
            (_, _, Some(Doubt { from, .. })) if from == Some(class) => false,
            (at, ..) => scored.truth.row(at)[class],
        };
        Scored {
            scores: scored.scores.select(&Vec::from_iter(copies.iter().map(|copy| copy.0))),
            truth: Dense::from_fn(copies.len(), scored.truth.columns(), truth),
            weights: copies.iter().map(|&(at, share, _)| share * scored.weights[at]).collect(),
        }
    }
}
