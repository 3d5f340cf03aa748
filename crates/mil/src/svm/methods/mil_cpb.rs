//! MIL-CPB: the best convex mix of feasible labellings, found by cutting planes.

use tutelage_core::Result;

use super::labelling::most_violated;
use super::mixture::Mixture;
use crate::svm::binary::Binary;
use crate::svm::dual::{Dual, Start};
use crate::{ClassFit, FitStatus, Method, Pooling, Quota};

const MOST_CUTS: usize = 50;
/// The least relative gain for which another cut is made, whatever the tolerance. The search for
/// labellings is local, so finer gains say nothing of the true optimum.
const LEAST_GAIN: f64 = 1e-4;
/// The relative tolerance outside the paper's settings, where the mix only ranks each bag's rows.
const LOOSE_TOLERANCE: f64 = 0.05;
/// The trust in a row that every labelling makes negative. Zero would delete it from its bag.
const LEAST_WEIGHT: f64 = 1e-3;

pub(super) fn fit(task: &Binary, warm: Option<&Start>) -> Result<ClassFit> {
    let relaxed = relax(task, warm)?;
    if task.settings.paper {
        return Ok(relaxed);
    }
    // The relaxation meets its margins with the constant feature, and hardly uses the others. Its
    // mixed labels still tell which positives to doubt, so an SVM weighs the rows by them.
    let mut weighted = task.clone();
    weighted.settings.method = Method::Svm;
    let trust =
        |at: usize| LEAST_WEIGHT.max(1.0 + relaxed.labels[task.trainer.kept[task.rows[at]]]);
    for bag in task.bags(true) {
        // Each bag keeps its weight, however many of its rows are doubted.
        let mean = Pooling::Mean.of(bag.iter().map(|&at| trust(at)).collect());
        bag.iter().for_each(|&at| weighted.weights[task.rows[at]] *= trust(at) / mean);
    }
    let fit = match task.quota() {
        // Where one row a bag is enough, the mix says too little: relabelling must find that row.
        Quota::One => super::mi_svm::fit(&weighted, None)?,
        Quota::Share(_) => ClassFit {
            status: relaxed.status,
            labels: relaxed.labels,
            ..super::svm(&weighted, None)?
        },
    };
    Ok(ClassFit { start: relaxed.start, trace: [relaxed.trace, fit.trace].concat(), ..fit })
}

fn relax(task: &Binary, warm: Option<&Start>) -> Result<ClassFit> {
    let (mut dual, bags) = (Dual::of_rows(task, warm)?, task.bags(true));
    let tolerance = if task.settings.paper { task.settings.tolerance } else { LOOSE_TOLERANCE };
    let mut mixture = Mixture::new(&mut dual, task.bag_labels())?;
    let mut trace = vec![mixture.objective()];
    let status = loop {
        if trace.len() > MOST_CUTS {
            break FitStatus::RoundLimit;
        }
        task.trainer.monitor.report("labellings", trace.len(), MOST_CUTS)?;
        // A row with α = 0 may take either label. The one that it would take next cuts deeper.
        let alpha = dual.alpha_with_traces();
        let labelling = most_violated(dual.alpha_and_kernel().1, &alpha, task, &bags)?;
        let before = mixture.objective();
        if !mixture.admit(&mut dual, labelling, tolerance)? {
            break FitStatus::Converged;
        }
        trace.push(mixture.objective());
        if mixture.objective() - before <= tolerance.max(LEAST_GAIN) * mixture.objective().abs() {
            break FitStatus::Converged;
        }
    };
    Ok(dual.into_fit(status, trace, Pooling::Quota(task.quota())))
}
