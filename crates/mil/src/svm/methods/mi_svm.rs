//! mi-SVM: fit, relabel the positive bags' rows by their scores, and repeat.

use tutelage_core::Result;

use crate::svm::binary::Binary;
use crate::svm::dual::{Dual, Solved, Start};
use crate::{ClassFit, FitStatus, Pooling};

const MOST_ROUNDS: usize = 50;

pub(super) fn fit(task: &Binary, warm: Option<&Start>) -> Result<ClassFit> {
    let (mut dual, mut labels, bags) =
        (Dual::of_rows(task, warm)?, task.bag_labels(), task.bags(true));
    let signs = |labels: &[f64]| labels.iter().map(|&y| y > 0.0).collect::<Vec<_>>();
    let (mut seen, mut trace) = (Vec::new(), Vec::new());
    // The labellings can cycle, so any that recurs ends the search.
    while !seen.contains(&signs(&labels)) && trace.len() < MOST_ROUNDS {
        task.trainer.monitor.report("labellings", trace.len(), MOST_ROUNDS)?;
        seen.push(signs(&labels));
        let Solved { objective, scores } = dual.solve(&labels)?;
        trace.push(objective);
        for bag in &bags {
            let (mut ranked, quota) = (bag.clone(), task.quota().of(bag.len()));
            ranked.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
            for (rank, j) in ranked.into_iter().enumerate() {
                labels[j] = if rank < quota || scores[j] > 0.0 { 1.0 } else { -1.0 };
            }
        }
    }
    let status =
        if seen.contains(&signs(&labels)) { FitStatus::Converged } else { FitStatus::RoundLimit };
    Ok(dual.into_fit(status, trace, Pooling::Quota(task.quota())))
}
