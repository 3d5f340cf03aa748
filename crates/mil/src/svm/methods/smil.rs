//! sMIL: the mean of each positive bag is one sample, with a margin that allows for its negatives.

use tutelage_core::Result;
use tutelage_linalg::Groups;

use crate::svm::binary::Binary;
use crate::svm::dual::{Dual, Start};
use crate::{ClassFit, FitStatus, Pooling, Quota};

pub(super) fn fit(task: &Binary, warm: Option<&Start>) -> Result<ClassFit> {
    let (positives, negatives) = (task.bags(true), task.bags(false));
    let singles = negatives.iter().flatten().map(std::slice::from_ref);
    let samples = positives.iter().map(Vec::as_slice).chain(singles);
    let groups = Groups::new(samples.map(|places| places.iter().map(|&at| task.rows[at])));

    let share = |size: usize| match task.quota() {
        Quota::Share(share) if task.settings.paper => share,
        quota => quota.of(size) as f64 / size as f64,
    };
    let mut margins: Vec<_> = positives.iter().map(|bag| 2.0 * share(bag.len()) - 1.0).collect();
    margins.resize(groups.count(), 1.0);
    let mut labels = vec![1.0; positives.len()];
    labels.resize(groups.count(), -1.0);
    let weights = groups.means(&task.weights);

    let mut dual = Dual::new(task, groups, margins, warm)?;
    let solved = dual.solve(&labels)?;
    let mut fit = dual.into_fit(FitStatus::Converged, vec![solved.objective], Pooling::Mean);
    if !task.settings.paper && task.trainer.data.bags.is_some() {
        // A positive bag's margin may be negative, so zero no longer separates the bags.
        let sizes = positives.iter().map(|_| 1).chain(negatives.iter().map(Vec::len));
        let bags = Groups::runs(sizes);
        let votes: Vec<_> = weights.iter().zip(&labels).map(|(weight, y)| weight * y).collect();
        fit.bias -=
            threshold(bags.means(&solved.scores).into_iter().zip(bags.means(&votes)).collect());
    }
    Ok(fit)
}

/// The cut between scores that misplaces the least weight, and among those the one in the widest
/// gap. Each score comes with its weight, which is negative for a negative bag.
fn threshold(mut bags: Vec<(f64, f64)>) -> f64 {
    bags.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut error = 0.0;
    let cuts = bags.windows(2).map(|pair| {
        error += pair[0].1;
        (error, pair[0].0 - pair[1].0, pair[0].0.midpoint(pair[1].0))
    });
    let best =
        cuts.filter(|cut| cut.1 < 0.0).min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    best.map_or(0.0, |cut| cut.2)
}
