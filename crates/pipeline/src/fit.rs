//! Fitting candidates, with the work that they share done once.

use std::borrow::Cow;

use tutelage_core::{Bags, Dense, Error, Features, Monitor, Result};
use tutelage_linalg::Expansion;
use tutelage_mil::{Pooling, Quota};

use crate::candidate::Candidate;
use crate::problem::Problem;
use crate::space::Space;
use crate::{BagScore, ClassReport, LowRank, Method, Options, Shift, margins, regression, teacher};
use tutelage_linalg::Scaling;

/// A fitted candidate.
pub(crate) struct Fit {
    /// The method's name in reports.
    pub name: String,
    /// The options, with the defaults that were used filled in.
    pub settings: Options,
    pub scaling: Scaling,
    pub functions: Expansion,
    pub classes: Vec<ClassReport>,
    pub low_rank: Option<LowRank>,
    /// What the MMD term made of the training rows, on average over the classes.
    pub domain_weights: Option<Vec<f64>>,
    /// The MMD in that term, if there was one.
    pub shift: Option<Shift>,
}

/// The labels and weights that the candidates of one space learn from.
pub(crate) struct Lesson<'a> {
    /// A row for each class: 1 for each positive training row, else 0.
    pub positives: Dense<'static, f64>,
    pub weights: &'a [f64],
    /// The teacher's trust in the positives, if a candidate needs it.
    pub trust: Option<Dense<'static, f64>>,
}

impl Fit {
    /// How a bag's score comes from its rows' scores.
    pub(crate) fn pooling(&self) -> Pooling {
        match self.settings.bag_score {
            Some(BagScore::Quota) => {
                Pooling::Quota(self.settings.positive_ratio.map_or(Quota::One, Quota::Share))
            }
            _ => Pooling::Mean,
        }
    }

    /// The scores of rows, or of their bags, with a column for each class.
    pub(crate) fn score(
        &self,
        rows: &Features,
        bags: Option<&Bags>,
        monitor: &Monitor,
    ) -> Result<Dense<'static, f64>> {
        pooled(self.functions.evaluate(&self.scaling.apply(rows)?, monitor)?, self.pooling(), bags)
    }
}

/// The scores of the bags if there are any, and otherwise those of the rows.
pub(crate) fn pooled(
    scores: Dense<'static, f64>,
    pooling: Pooling,
    bags: Option<&Bags>,
) -> Result<Dense<'static, f64>> {
    match bags {
        Some(bags) => pooling.pool(&scores, bags),
        None => Ok(scores),
    }
}

pub(crate) fn fit(problem: &Problem, candidate: &Candidate, monitor: &Monitor) -> Result<Fit> {
    let only = fit_each(problem, std::slice::from_ref(candidate), monitor)?.pop();
    only.unwrap_or(Err(Error::Cancelled))
}

/// Fits candidates that share a space. One that does not converge spoils no other.
pub(crate) fn fit_each(
    problem: &Problem,
    candidates: &[Candidate],
    monitor: &Monitor,
) -> Result<Vec<Result<Fit>>> {
    let Some(first) = candidates.first() else { return Ok(Vec::new()) };
    let uses_privileged = candidates.iter().any(|candidate| candidate.uses_privileged);
    let space = Space::new(problem, first, uses_privileged)?;
    let weights = row_weights(problem, &first.options);
    let is_taught = candidates.iter().any(|candidate| candidate.method() == Method::Teacher);
    let (regressions, duals): (Vec<_>, Vec<_>) = candidates.iter().partition(|c| c.is_regression());

    let (mut regressed, mut trust) = (Vec::new(), None);
    if is_taught || !regressions.is_empty() {
        let positives = problem.positives()?;
        let weights = &weights.clone().unwrap_or_else(|| vec![1.0; problem.rows()].into());
        trust =
            is_taught.then(|| teacher::trust(&space, &positives, weights, monitor)).transpose()?;
        let lesson = Lesson { positives, weights, trust };
        regressed = regression::fit_each(problem, &space, &lesson, &regressions, monitor)?;
        trust = lesson.trust;
    }
    let solved =
        margins::fit_each(problem, &space, weights.as_deref(), trust.as_ref(), &duals, monitor)?;

    let (mut regressed, mut solved) = (regressed.into_iter().map(Ok), solved.into_iter());
    let next = |candidate: &Candidate| {
        if candidate.is_regression() { regressed.next() } else { solved.next() }
    };
    Ok(candidates.iter().filter_map(next).collect())
}

/// The user's weights. Outside the preset a bag counts the same however many rows it has.
pub(crate) fn row_weights<'a>(problem: &'a Problem, options: &Options) -> Option<Cow<'a, [f64]>> {
    let Some(bags) = problem.bags.as_ref().filter(|_| !options.is_paper()) else {
        return problem.weights.as_deref().map(Cow::Borrowed);
    };
    let usual = bags.rows() as f64 / bags.ids().len() as f64;
    let share = |(weight, &bag): (f64, &usize)| weight * usual / bags.members()[bag].len() as f64;
    Some(problem.row_weights().into_iter().zip(bags.bag_of_row()).map(share).collect())
}
