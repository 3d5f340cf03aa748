//! Batch training: rounds of codes, penalties and atoms, none of which raises the objective.

use rand::Rng;
use rand::seq::SliceRandom;
use tutelage_core::{Dense, Error, Monitor, Result, block_ranges};
use tutelage_linalg::dot;

use super::atoms::point_along;
use super::statistics::{Statistics, Usage};
use super::{Coder, Dictionary};
use crate::hierarchy::Hierarchy;
use crate::numeric::generator;
use crate::{Settings, View};

/// The share of its donor's use of a redrawn atom with which every other class starts.
const FOOTHOLD: f64 = 1e-6;

/// One view's training problem.
pub(crate) struct ViewTraining<'a> {
    pub(crate) view: View<'a>,
    pub(crate) classes: &'a [usize],
    pub(crate) hierarchy: &'a Hierarchy,
    pub(crate) settings: &'a Settings,
    pub(crate) block_rows: usize,
    pub(crate) keep_codes: bool,
    pub(crate) monitor: &'a Monitor,
}

/// The outcome of training one view.
pub(crate) struct Descent {
    pub(crate) dictionary: Dictionary,
    pub(crate) objective: f64,
    /// The objective after each round.
    pub(crate) trace: Vec<f64>,
    pub(crate) converged: bool,
    /// The codes at which the objective was computed, if they were asked for. Missing rows are 0.
    pub(crate) codes: Dense<'static, f32>,
    /// The rows that have the view, if codes were asked for.
    pub(crate) present: Vec<usize>,
}

/// Where one round ends.
struct Round {
    dictionary: Dictionary,
    coder: Coder,
    objective: f64,
    codes: Dense<'static, f32>,
    present: Vec<usize>,
    /// The cost and the row of the worst fitted samples, worst first.
    worst: Vec<(f64, usize)>,
}

impl ViewTraining<'_> {
    pub(crate) fn solve(&self) -> Result<Descent> {
        let Settings { iterations, tolerance, ridge, .. } = *self.settings;
        let stage = format!("rounds of view {:?}", self.view.name);
        let atoms = self.first_atoms()?;
        let mut last = self.round(atoms.clone(), &Coder::new(&atoms, ridge)?, None)?;
        let (mut trace, mut converged, mut next_redraw) = (vec![last.objective], false, 0);
        while trace.len() < iterations && !converged {
            self.monitor.report(&stage, trace.len(), iterations)?;
            let trial = if trace.len() >= next_redraw { self.redrawn(&last)? } else { None };
            if trial.is_some() {
                // A trial that fails costs a round, so they become rarer.
                next_redraw = 2 * trace.len();
            }
            let Dictionary { atoms, statistics } = &last.dictionary;
            let next = match trial.filter(|trial| trial.objective < last.objective) {
                Some(trial) => trial,
                None => self.round(atoms.clone(), &last.coder, Some(&statistics.usage))?,
            };
            let gain = last.objective - next.objective;
            converged = tolerance > 0.0 && gain <= tolerance * last.objective;
            // Near the optimum, rounding can outweigh a round's gain.
            if gain >= 0.0 {
                last = next;
            }
            trace.push(last.objective);
        }
        trace.truncate(iterations);
        let Round { dictionary, objective, codes, present, .. } = last;
        Ok(Descent { dictionary, objective, trace, converged, codes, present })
    }

    /// Random samples, and random directions once those run out.
    fn first_atoms(&self) -> Result<Dense<'static, f32>> {
        let mut rng = generator(self.settings.seed, usize::MAX);
        let mut order: Vec<_> = (0..self.classes.len()).collect();
        order.shuffle(&mut rng);
        let mut atoms = Dense::zeros(self.settings.atoms, self.view.rows.columns());
        let mut drawn = 0;
        while drawn < atoms.rows() {
            self.monitor.check()?;
            let direction = match order.pop() {
                Some(row) => self.sample(row)?.unwrap_or_default(),
                None => (0..atoms.columns()).map(|_| rng.random_range(-1.0..1.0)).collect(),
            };
            drawn += usize::from(point_along(atoms.row_mut(drawn), &direction));
        }
        Ok(atoms)
    }

    fn sample(&self, row: usize) -> Result<Option<Vec<f32>>> {
        let block = self.view.block(row..row + 1)?;
        Ok((block.len() == 1).then(|| block.dense_row(0)))
    }

    /// Codes every sample under the penalties that `usage` gives, and sweeps the atoms.
    fn round(
        &self,
        mut atoms: Dense<'static, f32>,
        coder: &Coder,
        usage: Option<&Usage>,
    ) -> Result<Round> {
        let Self { hierarchy, settings, .. } = *self;
        let penalties = usage.and_then(|usage| usage.penalties(hierarchy, settings));
        let mut statistics = Statistics::new(atoms.rows(), atoms.columns(), hierarchy.classes());
        let mut kept =
            Dense::zeros(self.classes.len() * usize::from(self.keep_codes), atoms.rows());
        let (mut present, mut worst) = (Vec::new(), Vec::new());
        for run in block_ranges(self.classes.len(), self.block_rows) {
            self.monitor.check()?;
            let block = self.view.block(run.clone())?;
            let classes = block.pick(&self.classes[run.clone()]);
            let correlations = block.correlations(&atoms);
            let codes = match &penalties {
                Some(penalties) => coder.labelled(&correlations, &classes, penalties)?,
                None => coder.unlabelled(&correlations),
            };
            statistics.add(&block, &codes, &classes);
            for (at, row) in block.positions.iter().map(|offset| run.start + offset).enumerate() {
                let explained: f32 = dot(codes.row(at), correlations.row(at));
                worst.push((block.energies[at] - f64::from(explained), row));
                if self.keep_codes {
                    kept.row_mut(row).copy_from_slice(codes.row(at));
                    present.push(row);
                }
            }
            worst.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
            worst.truncate(atoms.rows());
        }
        // Without any rounds, the first atoms are only measured.
        if settings.iterations > 0 {
            statistics.sweep(&mut atoms)?;
        }
        let coder = Coder::new(&atoms, settings.ridge)?.in_single_precision();
        let objective = statistics.objective(&atoms, &coder.gram, hierarchy, settings);
        if !objective.is_finite() {
            return Err(Error::Data("the objective overflows; lower the penalties".into()));
        }
        let dictionary = Dictionary { atoms, statistics };
        Ok(Round { dictionary, coder, objective, codes: kept, present, worst })
    }

    /// The next round with the unused atoms replaced by badly fitted samples, if there are any.
    fn redrawn(&self, last: &Round) -> Result<Option<Round>> {
        let Dictionary { atoms, statistics } = &last.dictionary;
        let mut unused = (0..atoms.rows()).filter(|&atom| !statistics.is_used(atom)).peekable();
        if unused.peek().is_none() {
            return Ok(None);
        }
        let (mut atoms, mut usage) = (atoms.clone(), statistics.usage.clone());
        for (atom, &(cost, row)) in unused.zip(&last.worst) {
            point_along(atoms.row_mut(atom), &self.sample(row)?.unwrap_or_default());
            for class in 0..self.hierarchy.classes() {
                let share = if class == self.classes[row] { 1.0 } else { FOOTHOLD };
                usage.squares.row_mut(class)[atom] = share * cost.max(0.0);
            }
        }
        let coder = Coder::new(&atoms, self.settings.ridge)?;
        self.round(atoms, &coder, Some(&usage)).map(Some)
    }
}
