//! The four ways of dealing with wrong labels. Each poses the dual once or several times.

mod labelling;
mod mi_svm;
mod mil_cpb;
mod mixture;
mod smil;

use tutelage_core::Result;

use crate::svm::binary::Binary;
use crate::svm::dual::{Dual, Solved, Start};
use crate::{ClassFit, FitStatus, Method, Pooling, PrivilegedRows};

pub(crate) fn fit(task: &Binary, warm: Option<&Start>) -> Result<ClassFit> {
    match task.settings.method {
        Method::Svm => svm(task, warm),
        Method::Smil => smil::fit(task, warm),
        Method::MiSvm => mi_svm::fit(task, warm),
        Method::MilCpb => mil_cpb::fit(task, warm),
    }
}

fn svm(task: &Binary, warm: Option<&Start>) -> Result<ClassFit> {
    let mut dual = Dual::of_rows(task, warm)?;
    let labels = task.bag_labels();
    let Solved { objective, scores } = dual.solve(&labels)?;
    let mut fit =
        dual.into_fit(FitStatus::Converged, vec![objective], Pooling::Quota(task.quota()));
    let is_one_sided = task.settings.privileged_rows == PrivilegedRows::Positive;
    if is_one_sided && task.trainer.privileged.is_some() && !task.settings.paper {
        // Only the positives' slacks are predicted, and they have other costs than the negatives',
        // so the solve's own bias favours one side.
        let weights = task.rows.iter().map(|&row| task.weights[row]);
        fit.bias += hinge_offset(&scores, &labels, weights);
    }
    Ok(fit)
}

/// The offset to the `scores` that gives the least weighted hinge loss, or the middle of all such.
fn hinge_offset(scores: &[f64], labels: &[f64], weights: impl Iterator<Item = f64>) -> f64 {
    // The loss's slope starts at minus the positives' weight, and rises by each sample's where its
    // margin is 1.
    let mut kinks = Vec::with_capacity(scores.len());
    let mut slope = 0.0;
    for ((score, label), weight) in scores.iter().zip(labels).zip(weights) {
        kinks.push((label - score, weight));
        slope -= weight * label.max(0.0);
    }
    kinks.sort_by(|a, b| a.0.total_cmp(&b.0));
    let rounding = -1e-9 * slope;
    let mut turning = kinks.iter().filter_map(|&(offset, weight)| {
        slope += weight;
        (slope >= -rounding).then_some((offset, slope))
    });
    match (turning.next(), turning.next()) {
        (Some((first, slope)), Some((next, _))) if slope <= rounding => first.midpoint(next),
        (first, _) => first.map_or(0.0, |(offset, _)| offset),
    }
}
