//! From a checked problem to one fit: adapting to the target, choosing a candidate, calibrating.

use tutelage_core::{Monitor, Result};

use crate::alignment::Alignment;
use crate::calibration::Calibration;
use crate::candidate::Candidate;
use crate::fit::{Fit, fit};
use crate::held_out::HeldOut;
use crate::problem::Problem;
use crate::search::Search;
use crate::shift::{Difference, Samples};
use crate::strays::without_strays;
use crate::{KernelKind, Method, Options, Scale, SearchReport, Shift, auto, notes};
use tutelage_linalg::Scaling;

/// What to fit, and what to try first.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub options: &'a Options,
    /// The user's own candidates, in place of those that the method implies.
    pub grid: Option<&'a [Options]>,
    pub validation: Option<&'a HeldOut<'a>>,
    /// Whether a threshold and probabilities are wanted.
    pub calibrates: bool,
}

/// A fit whose scaling takes the user's rows, and how it came about.
pub(crate) struct Outcome {
    pub fit: Fit,
    pub calibration: Option<Calibration>,
    pub search: Option<SearchReport>,
    /// What sets the target rows apart, if they were tested.
    pub difference: Option<Difference>,
    /// The number of target rows that were left out.
    pub strays: usize,
    /// The note on classifiers whose training scores have one sign.
    pub one_sided: Option<String>,
}

impl Job<'_> {
    pub(crate) fn run(self, problem: &Problem, monitor: &Monitor) -> Result<Outcome> {
        let options = self.options;
        let is_testable = !options.is_paper() && options.kernel != Some(KernelKind::Precomputed);
        let Some(given) = problem.target.as_ref().filter(|_| is_testable) else {
            return self.choose_and_fit(problem, monitor);
        };
        let scale = options.scale.unwrap_or(Scale::Bounded);
        let mut target = without_strays(given, &problem.features)?;
        let strays = given.rows() - target.rows();
        let samples = Samples::new(problem, &target, options)?;
        let mut found = samples.compare(scale, problem.bags.as_ref())?;
        let may_align = matches!(scale, Scale::Bounded | Scale::Standard)
            && options.kernel != Some(KernelKind::Chi2);
        let mut alignment = match found.difference == Difference::Features && may_align {
            true => Alignment::new(problem, &target, &samples, monitor)?,
            false => None,
        };
        let mmd_aligned = alignment.as_ref().map(|maps| samples.mmd_under(maps)).transpose()?;
        if mmd_aligned.is_some_and(|mmd| mmd >= found.mmd) {
            (alignment, found.difference) = (None, Difference::Unalignable);
        }

        let mut adapted = problem.view();
        let mut outcome = if let Some(alignment) = &alignment {
            adapted.features = alignment.source.apply(&problem.features)?;
            target = alignment.target.apply(&target)?.into_owned();
            adapted.target = Some(target.view());
            self.run_aligned(&adapted, &alignment.target, monitor)?
        } else {
            let may_help = matches!(found.difference, Difference::Selection | Difference::Features);
            adapted.target = (may_help || self.asks_for_reweighting()).then(|| target.view());
            self.choose_and_fit(&adapted, monitor)?
        };

        let scale = if alignment.is_some() { Scale::None } else { scale };
        let mmd_after = match outcome.fit.domain_weights.as_ref() {
            Some(weights) => Samples::new(&adapted, &target, options)?.mmd(scale, weights)?,
            None => alignment.and(mmd_aligned).unwrap_or(found.mmd),
        };
        outcome.fit.shift = Some(Shift { mmd_before: found.mmd, mmd_after });
        outcome.difference = Some(found.difference);
        outcome.strays = strays;
        Ok(outcome)
    }

    /// Whether the user chose the paper's MMD term, by its method or by its costs.
    fn asks_for_reweighting(&self) -> bool {
        let asks = |options: &Options| {
            options.c_domain.or(options.mmd_weight).is_some()
                || !matches!(options.method(), Method::Auto | Method::Ridge | Method::Teacher)
        };
        self.grid.map_or(asks(self.options), |grid| grid.iter().any(asks))
    }

    /// Fits rows that are scaled already. New rows, validation rows among them, are taken to come
    /// from the target's domain.
    fn run_aligned(
        self,
        aligned: &Problem,
        of_target: &Scaling,
        monitor: &Monitor,
    ) -> Result<Outcome> {
        let unscaled = |options: &Options| Options { scale: Some(Scale::None), ..options.clone() };
        let grid: Option<Vec<_>> = self.grid.map(|grid| grid.iter().map(unscaled).collect());
        let validation = match self.validation {
            Some(rows) => {
                Some(HeldOut { features: of_target.apply(&rows.features)?, ..rows.view() })
            }
            None => None,
        };
        let job = Job {
            options: &unscaled(self.options),
            grid: grid.as_deref(),
            validation: validation.as_ref(),
            ..self
        };
        let mut outcome = job.choose_and_fit(aligned, monitor)?;
        outcome.fit.scaling = of_target.clone();
        outcome.fit.settings.scale = self.options.scale;
        Ok(outcome)
    }

    fn choose_and_fit(self, problem: &Problem, monitor: &Monitor) -> Result<Outcome> {
        let candidate = |options: &Options| Candidate::new(problem, options, options.method());
        let calibrates = self.calibrates && !self.options.is_paper();
        let is_auto = self.options.method() == Method::Auto;
        let (mut chosen, mut calibration, mut report) = (candidate(self.options), None, None);
        if calibrates || is_auto || self.grid.is_some() {
            let mut search = Search::new(problem, self.validation, self.options.seed)?;
            match self.grid {
                Some(grid) => search.run(grid.iter().map(candidate), monitor)?,
                None if is_auto => auto::explore(&mut search, problem, self.options, monitor)?,
                None => search.run([chosen], monitor)?,
            }
            chosen = search.best().clone();
            // An SVM on rows has fitted a threshold of its own.
            let may_move = chosen.method() != Method::Svm || problem.bags.is_some();
            calibration =
                calibrates.then(|| search.calibration(&problem.task, may_move)).transpose()?;
            report = search.report();
        }
        let fit = fit(problem, &chosen, monitor)?;
        let threshold = calibration.map_or(0.0, |calibration| calibration.threshold);
        let one_sided = notes::one_sided(problem, &fit, threshold, monitor)?;
        Ok(Outcome { fit, calibration, search: report, difference: None, strays: 0, one_sided })
    }
}
