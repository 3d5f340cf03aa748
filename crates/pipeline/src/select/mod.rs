//! Choosing among plans on held-out rows, and calibrating the winner.

mod auto;
mod baseline;
pub(crate) mod calibration;
mod doubts;
pub(crate) mod groups;
mod kernel;
pub(crate) mod near_duplicates;
pub(crate) mod scored;
mod search;
pub(crate) mod splits;

use tutelage_core::{Monitor, Result};

pub(crate) use self::baseline::tuned_baselines;
use self::calibration::Calibration;
use self::search::Search;
use self::splits::HeldOut;
use crate::data::problem::Problem;
use crate::options::Method;
use crate::plan::Plan;
use crate::report::SearchReport;

/// What there is to choose from, and by what.
#[derive(Clone)]
pub(crate) struct Selection<'a> {
    pub plan: Plan,
    /// The user's own candidates, in place of those that the plan implies.
    pub grid: Option<Vec<Plan>>,
    pub validation: Option<&'a HeldOut<'a>>,
    /// Whether a threshold and probabilities are wanted.
    pub calibrates: bool,
}

/// The plan to carry out on all rows.
pub(crate) struct Choice {
    pub plan: Plan,
    pub calibration: Option<Calibration>,
    pub search: Option<SearchReport>,
}

impl Selection<'_> {
    pub(crate) fn choose(&self, problem: &Problem, monitor: &Monitor) -> Result<Choice> {
        let calibrates = self.calibrates && self.plan.is_tuned;
        let is_auto = self.plan.method == Method::Auto;
        if !(calibrates || is_auto || self.grid.is_some()) {
            return Ok(Choice { plan: self.plan.clone(), calibration: None, search: None });
        }
        let mut search = Search::new(problem, self.validation, self.plan.space.seed)?;
        match &self.grid {
            Some(grid) => {
                search.run(grid.iter().cloned(), monitor)?;
                search.doubt_labels(problem, monitor)?;
                search.test_doubts(&auto::scout(search.best()), monitor)?;
                search.keep(|tried| grid.contains(tried));
            }
            None => auto::explore(&mut search, problem, &self.plan, monitor)?,
        }
        let calibration = calibrates.then(|| calibrate(&search, problem, monitor)).transpose()?;
        Ok(Choice { plan: search.best().clone(), calibration, search: search.report() })
    }

    /// Every plan that the user gave.
    pub(crate) fn plans_mut(&mut self) -> impl Iterator<Item = &mut Plan> {
        [&mut self.plan].into_iter().chain(self.grid.iter_mut().flatten())
    }
}

fn calibrate(search: &Search, problem: &Problem, monitor: &Monitor) -> Result<Calibration> {
    let (plan, task) = (search.best(), &problem.task);
    // A threshold between rows says nothing of one between bags.
    let learner = plan.learner();
    let may_move = !learner.places_threshold() || (problem.bags.is_some() && !learner.uses().bags);
    if !(search.is_enriched() && (task.rest.is_some() || task.several)) {
        return search.calibration(task, may_move);
    }
    // A rare class scores higher in a sample that makes it look common, and that sample has too few
    // other rows to show how often they pass a threshold.
    let mut whole = Search::on_all_rows(problem, plan.space.seed)?;
    whole.run([plan.clone()], monitor)?;
    if search.has_standing_doubts() {
        whole.doubt_labels(problem, monitor)?;
    }
    whole.calibration(task, may_move)
}
