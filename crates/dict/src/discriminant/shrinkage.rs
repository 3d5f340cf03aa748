//! Class means shrunk towards their relatives, by as much as the data call for.
//!
//! The prior is a random walk down the tree: a branch's mean is its parent's plus noise, and a
//! class's mean is its branch's plus noise. One pass up the tree gives the likelihood of the two
//! variances, and one pass down gives the posterior means.

use tutelage_core::Dense;
use tutelage_linalg::axpy;

use super::moments::{ClassMoments, ViewMoments, join};
use crate::hierarchy::Hierarchy;
use crate::numeric::pattern_search;
use crate::samples::Pattern;

/// The likelihood counts all mistakes alike, but those between branches are the worse ones.
/// Doubling the branches' variance makes them rarer, at no measured cost in accuracy.
const BRANCH_EMPHASIS: f64 = 2.0;

/// The prior's variances, as multiples of the variance within a class.
#[derive(Clone, Copy, Debug)]
pub struct Shrinkage {
    /// Of the step from a parent to a branch.
    pub branch: f64,
    /// Of the step from a branch to a class.
    pub class: f64,
}

/// What the classes at or below each node say of its mean.
struct Evidence {
    means: Dense<'static, f64>,
    precisions: Vec<f64>,
    /// The two parts of −2 ln(likelihood): weighted squared differences, and log variances.
    surprise: (f64, f64),
}

impl Shrinkage {
    /// Where the search starts.
    pub(super) const FIRST: Self = Self { branch: 0.15, class: 0.4 };

    /// Maximises the likelihood of the observed class means.
    pub(super) fn estimate(moments: &ClassMoments, hierarchy: &Hierarchy) -> Self {
        let from_logs = |logs: &[f64]| Self { class: logs[0].exp(), branch: logs[1].exp() };
        let first = vec![Self::FIRST.class.ln(), Self::FIRST.branch.ln()];
        let noises: Vec<_> = (0..moments.views.len()).map(|view| moments.noise(view)).collect();
        let best = from_logs(&pattern_search(first, -6.0..=6.0, |logs| {
            let cost = |(view, noise): (&ViewMoments, &f64)| {
                let (squares, log_variances) = from_logs(logs).gather(view, hierarchy).surprise;
                squares / noise + log_variances
            };
            let views = moments.views.iter().zip(&noises);
            views.filter(|(view, _)| view.means.columns() > 0).map(cost).sum()
        }));
        Self { branch: BRANCH_EMPHASIS * best.branch, ..best }
    }

    /// The posterior mean of each class. One that never had a view gets its relatives' mean there.
    pub(super) fn means(
        self,
        moments: &ClassMoments,
        hierarchy: &Hierarchy,
    ) -> Dense<'static, f64> {
        let variances = self.variances(hierarchy);
        let of_view = |view: &ViewMoments| {
            let Evidence { mut means, precisions, .. } = self.gather(view, hierarchy);
            for node in 1..hierarchy.nodes() {
                let (parent, own) = hierarchy.edge(&mut means, node);
                blend(own, parent, (1.0 + variances[node] * precisions[node]).recip());
            }
            let mut shrunk = view.means.clone();
            for (class, &home) in hierarchy.homes.iter().enumerate() {
                let share = (1.0 + self.class * view.counts[class] as f64).recip();
                blend(shrunk.row_mut(class), means.row(home), share);
            }
            shrunk
        };
        let views: Vec<_> = moments.views.iter().map(of_view).collect();
        join(&views.iter().collect::<Vec<_>>())
    }

    /// The share of the differences between the class means that shrinking leaves, in some views.
    pub(super) fn retention(
        self,
        moments: &ClassMoments,
        hierarchy: &Hierarchy,
        pattern: Pattern,
    ) -> f64 {
        let shrunk = self.means(moments, hierarchy);
        // Means that do not differ keep all that they had.
        let (mut kept, mut whole) = (1e-12, 1e-12);
        for (at, span) in moments.spans(pattern) {
            let ViewMoments { means, counts } = &moments.views[at];
            let (total, mut centre) = (counts.iter().sum::<usize>().max(1), vec![0.0; span.len()]);
            for (class, &count) in counts.iter().enumerate() {
                axpy(&mut centre, count as f64 / total as f64, means.row(class));
            }
            for (class, &count) in counts.iter().enumerate() {
                let pairs = means.row(class).iter().zip(&shrunk.row(class)[span.clone()]);
                for ((mean, shrunk), centre) in pairs.zip(&centre) {
                    kept += count as f64 * (mean - centre) * (shrunk - centre);
                    whole += count as f64 * (mean - centre).powi(2);
                }
            }
        }
        (kept / whole).clamp(1e-3, 1.0)
    }

    /// The variance of the step to each node. A node with a single class is no branch.
    fn variances(self, hierarchy: &Hierarchy) -> Vec<f64> {
        let variance = |classes| if classes > 1.0 { self.branch } else { 0.0 };
        hierarchy.counts(|_| 1).into_iter().map(variance).collect()
    }

    fn gather(self, view: &ViewMoments, hierarchy: &Hierarchy) -> Evidence {
        let mut means = Dense::zeros(hierarchy.nodes(), view.means.columns());
        let (mut precisions, mut surprise) = (vec![0.0; hierarchy.nodes()], (0.0, 0.0));
        let mut merge = |mean: &mut [f64], known: &mut f64, other: &[f64], precision: f64| {
            if precision > 0.0 && *known > 0.0 {
                let variance = known.recip() + precision.recip();
                let distance: f64 = mean.iter().zip(other).map(|(a, b)| (a - b).powi(2)).sum();
                surprise = (surprise.0 + distance / variance, surprise.1 + variance.ln());
            }
            *known += precision;
            if precision > 0.0 {
                blend(mean, other, precision / *known);
            }
        };
        let across = |precision: f64, variance: f64| precision / (1.0 + variance * precision);
        for (class, &home) in hierarchy.homes.iter().enumerate() {
            let precision = across(view.counts[class] as f64, self.class);
            merge(means.row_mut(home), &mut precisions[home], view.means.row(class), precision);
        }
        for (node, variance) in self.variances(hierarchy).into_iter().enumerate().skip(1).rev() {
            let precision = across(precisions[node], variance);
            let (parent, own) = hierarchy.edge(&mut means, node);
            merge(parent, &mut precisions[hierarchy.parents[node]], own, precision);
        }
        Evidence { means, precisions, surprise }
    }

    pub(super) fn is_sound(self) -> bool {
        [self.branch, self.class].iter().all(|variance| (0.0..1e6).contains(variance))
    }
}

/// Moves `mean` by `share` of the way to `other`.
fn blend(mean: &mut [f64], other: &[f64], share: f64) {
    mean.iter_mut().zip(other).for_each(|(mean, other)| *mean += share * (other - *mean));
}
