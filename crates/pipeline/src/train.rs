//! Training a classifier.

use tutelage_core::{Error, Monitor, Result};
use tutelage_linalg::KernelKind;
use tutelage_mil::Fit;

use crate::audit::{AuditRow, audit};
use crate::classifier::Classifier;
use crate::data::TrainingData;
use crate::data::problem::Problem;
use crate::explain::explain;
use crate::fit::Fitted;
use crate::job::{self, Outcome};
use crate::options::{Method, Options};
use crate::plan::Plan;
use crate::report::{ClassReport, Report};
use crate::select::Selection;
use crate::select::splits::HeldOut;

/// The result of training.
#[derive(Clone, Debug)]
pub struct Trained {
    /// The model.
    pub classifier: Classifier,
    /// How training went.
    pub report: Report,
    /// Each training row's verdict, the most suspect first, if [`Options::audit`] asked for it.
    pub audit: Option<Vec<AuditRow>>,
}

/// Trains a classifier, choosing from the data whatever `options` leaves open.
pub fn train(data: &TrainingData, options: &Options, monitor: &Monitor) -> Result<Trained> {
    let options = options.checked()?;
    train_on(data, &Problem::new(data, &options)?, &options, None, monitor)
}

/// Tries each entry of `grid` on held-out rows, and trains the best on all rows.
///
/// Every entry names a method other than `auto`, and they agree on what is learned from what:
/// `positive`, `background`, `preset`, and whether the kernel is precomputed. The first entry's
/// seed decides the folds. Neighbours with the same kernel compute it once, and start from each
/// other's solutions.
///
/// ```
/// use tutelage_core::{Features, Labels, Monitor};
/// use tutelage_pipeline::example::WebSearch;
/// use tutelage_pipeline::{Method, Options, TrainingData, train_best};
///
/// let web = WebSearch::generate(30, 8, 0);
/// let data = TrainingData::new(Features::from(web.features), Labels::new(web.queries)?);
/// let svm = |c| Options { method: Some(Method::Svm), c: Some(c), ..Options::default() };
/// let trained = train_best(&data, &[0.1, 1.0, 10.0].map(svm), &Monitor::default())?;
/// assert_eq!(trained.report.search.map(|search| search.trials.len()), Some(3));
/// # Ok::<(), tutelage_core::Error>(())
/// ```
pub fn train_best(data: &TrainingData, grid: &[Options], monitor: &Monitor) -> Result<Trained> {
    let grid = grid.iter().map(Options::checked).collect::<Result<Vec<_>>>()?;
    let first = grid.first().ok_or_else(|| Error::Data("the grid is empty".into()))?;
    let task = |o: &Options| {
        (
            o.positive.clone(),
            o.background.clone(),
            o.preset,
            o.kernel == Some(KernelKind::Precomputed),
        )
    };
    for (number, entry) in (1..).zip(&grid) {
        let fault = match (entry.method, entry.preset) {
            (Some(Method::Auto), _) | (None, None) => "needs a method other than auto",
            _ if task(entry) != task(first) => {
                "differs from the first in its labels, its preset or its input"
            }
            _ => continue,
        };
        return Err(Error::Data(format!("entry {number} of the grid {fault}")));
    }
    train_on(data, &Problem::new(data, first)?, first, Some(&grid), monitor)
}

/// Trains on `problem`, which holds checked rows of `data`.
pub(crate) fn train_on(
    data: &TrainingData,
    problem: &Problem,
    options: &Options,
    grid: Option<&[Options]>,
    monitor: &Monitor,
) -> Result<Trained> {
    let columns = data.features.columns()?;
    let validation = HeldOut::given(data, &columns, problem)?;
    let selection = Selection {
        plan: Plan::new(options, problem),
        grid: grid.map(|grid| grid.iter().map(|entry| Plan::new(entry, problem)).collect()),
        validation: validation.as_ref(),
        calibrates: true,
    };
    let outcome = job::run(problem, &selection, monitor)?;

    let mut notes = explain(data, &selection.plan, problem, &outcome);
    let Outcome { fitted: Fitted { fit, settings }, calibration, search, shift, .. } = outcome;
    // The kernel that was chosen for aligned rows does not suit them as they were given.
    let chosen = if problem.target.is_some() { options } else { &settings };
    let space = Plan::new(chosen, problem).space;
    let audit = options.audit.then(|| audit(data, problem, &space, &fit, monitor)).transpose()?;
    notes.extend(audit.iter().flat_map(|audit| audit.notes.clone()));
    let (audit, summary) = audit.map(|audit| (audit.rows, audit.summary)).unzip();
    let report = Report {
        method: fit.name.clone(),
        rows: problem.rows(),
        columns: columns.count,
        classes: ClassReport::of_each(&fit),
        settings,
        search,
        shift,
        low_rank: fit.low_rank,
        audit: summary,
        notes,
    };
    let fit = Fit { model: fit.model.after(problem.narrowing.clone()), ..fit };
    let classifier = Classifier::new(fit, problem, columns, calibration)?;
    Ok(Trained { classifier, report, audit })
}
