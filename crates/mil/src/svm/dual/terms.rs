//! Posing the dual: each optional term adds its variables, bounds and equality.

use tutelage_core::{Dense, Memory, Result, block_ranges};
use tutelage_linalg::{Groups, MeanSimilarity, Samples};
use tutelage_qp::{Hessian, Problem};

use crate::svm::binary::Binary;
use crate::svm::hessian::{DualHessian, Privileged};
use crate::{Costs, Method, PrivilegedRows};

/// The cost of a slack beyond the predicted one, relative to `C₁`. As published there is none, so
/// the slack function must cover the worst row, and with many rows the classifier shrinks to zero.
const ESCAPE_COST: f64 = 1.5;

/// Everything in the dual but the labels.
pub(super) struct Terms<'a> {
    pub(super) hessian: DualHessian<'a>,
    pub(super) problem: Problem,
    pub(super) equalities: usize,
    pub(super) domain: Option<Domain>,
    /// The largest error to expect in a gradient, if the kernel is in single precision.
    pub(super) noise: f64,
    pub(super) solver_memory: Memory,
}

impl<'a> Terms<'a> {
    pub(super) fn new(task: &'a Binary, groups: &Groups, margins: &[f64]) -> Result<Self> {
        let (trainer, count, weights) = (task.trainer, groups.count(), groups.means(&task.weights));
        let Costs { c, c_privileged, c_domain, mmd_weight, .. } = task.settings.costs;
        let mmd_weight = mmd_weight.unwrap_or((count as f64 * c_domain).powi(2) / 100.0);
        let (solver_memory, cache_memory) = divide(task, count);
        let privileged = privileged_term(task, groups, cache_memory)?;

        // About the size of the kernel's weights in a gradient.
        let gain = privileged.as_ref().map_or(c, |_| c.max(c_privileged))
            * weights.iter().copied().fold(0.0, f64::max)
            + trainer
                .target
                .as_ref()
                .map_or(0.0, |_| mmd_weight / (count as f64).powi(2) / c_domain);
        // Repeated solves find the kernel in the cache, and would only add checks.
        let is_one_solve = matches!(task.settings.method, Method::Svm | Method::Smil);
        let allowed = f64::from(is_one_solve) * task.settings.tolerance / 4.0 / gain;
        let mut kernel = Samples::within(&trainer.gram, groups, cache_memory, allowed)?;

        let caps = weights.iter().map(|weight| weight * c_domain).collect();
        let domain = match &trainer.target {
            Some(target) => {
                let own = mean_similarity(&mut kernel, task)?;
                Some(Domain::new(mmd_weight, caps, &own, groups, target))
            }
            None => None,
        };
        let noise = gain * kernel.noise();
        let hessian = DualHessian {
            kernel,
            labellings: Dense::zeros(0, count),
            offset: f64::from(task.settings.method == Method::MilCpb),
            privileged,
            domain: domain.as_ref().map(Domain::scales),
        };

        let (size, mut equalities) = (hessian.size(), Vec::new());
        let (mut linear, mut lower) = (vec![0.0; size], vec![0.0; size]);
        let mut upper = vec![f64::INFINITY; size];
        (0..count).for_each(|j| (linear[j], upper[j]) = (-margins[j], c * weights[j]));
        if let Some(privileged) = &hessian.privileged {
            let escape = if task.settings.paper { f64::INFINITY } else { ESCAPE_COST };
            let mut row = vec![0.0; size];
            for (beta, &j) in (count..).zip(&privileged.samples) {
                lower[beta] = -c_privileged * weights[j];
                upper[j] = escape * c_privileged * weights[j];
                (row[j], row[beta]) = (1.0, 1.0);
            }
            equalities.push(row);
        }
        if let Some(Domain { slopes, caps, .. }) = &domain {
            let mut row = vec![0.0; size];
            for (j, nu) in (0..count).zip(size - count..) {
                (linear[j], linear[nu], lower[nu]) = (linear[j] + slopes[j], slopes[j], -caps[j]);
                (row[j], row[nu]) = (weights[j].recip(), weights[j].recip());
            }
            equalities.push(row);
        }
        let (problem, rows) = (Problem::new(linear)?.bounds(lower, upper)?, equalities.len());
        let problem = equalities.into_iter().try_fold(problem, |p, row| p.equality(row, 0.0))?;
        Ok(Self { hessian, problem, equalities: rows, domain, noise, solver_memory })
    }
}

/// The MMD term, as a function of each sample's shift `α + ν`.
pub(super) struct Domain {
    /// `μ`.
    weight: f64,
    /// `C₂` times each sample's weight.
    caps: Vec<f64>,
    /// The term's gradient where no sample is shifted.
    slopes: Vec<f64>,
    /// Its value there.
    pub(super) constant: f64,
}

impl Domain {
    fn new(
        weight: f64,
        caps: Vec<f64>,
        own: &[f64],
        groups: &Groups,
        target: &MeanSimilarity,
    ) -> Self {
        let (share, across) = (weight / caps.len() as f64, groups.means(&target.across));
        let slopes = (0..caps.len()).map(|j| share * (own[j] - across[j]) / caps[j]).collect();
        let distances =
            own.iter().zip(&across).map(|(own, across)| own - 2.0 * across + target.within);
        Self { weight, caps, slopes, constant: share / 2.0 * distances.sum::<f64>() }
    }

    /// The Hessian's `s`.
    fn scales(&self) -> Vec<f64> {
        self.caps.iter().map(|cap| self.weight.sqrt() / (self.caps.len() as f64 * cap)).collect()
    }

    pub(super) fn theta(&self, sample: usize, shift: f64) -> f64 {
        (1.0 + shift / self.caps[sample]).max(0.0)
    }

    /// The MMD without and with the `shifts`, at which the term has the given `slopes`.
    pub(super) fn mmd(&self, shifts: &[f64], slopes: &[f64]) -> Option<[f64; 2]> {
        let change = (0..shifts.len()).map(|j| (self.slopes[j] + slopes[j]) * shifts[j]).sum();
        let root = |change: f64| ((2.0 * self.constant + change) / self.weight).max(0.0).sqrt();
        (self.weight > 0.0).then(|| [0.0, change].map(root))
    }
}

/// The memory for the solver, and for each kernel's cache.
fn divide(task: &Binary, samples: usize) -> (Memory, Memory) {
    let trainer = task.trainer;
    let grams = std::iter::once(&trainer.gram).chain(trainer.privileged.iter().map(|p| &p.gram));
    let caches = grams.filter(|gram| gram.factor().is_none()).count();
    // Twice the matrix leaves room for the rows in single precision.
    let whole = samples.saturating_mul(2 * samples * size_of::<f64>());
    let cache = (trainer.share.0 / 2 / caches.max(1)).min(whole);
    (Memory(trainer.share.0 - caches * cache), Memory(cache))
}

/// The privileged kernel between the samples that use it. A bag's view is the mean of those that
/// its rows have.
fn privileged_term<'a>(
    task: &'a Binary,
    groups: &Groups,
    memory: Memory,
) -> Result<Option<Privileged<'a>>> {
    let Some(view) = &task.trainer.privileged else { return Ok(None) };
    let views = |j: usize| groups.rows(j).iter().filter_map(|&row| view.place[row]);
    let is_chosen = |j: usize| {
        task.settings.privileged_rows == PrivilegedRows::All || task.is_positive[groups.rows(j)[0]]
    };
    let samples: Vec<_> =
        (0..groups.count()).filter(|&j| is_chosen(j) && views(j).next().is_some()).collect();
    if samples.is_empty() {
        return Ok(None);
    }
    let mut place = vec![None; groups.count()];
    samples.iter().enumerate().for_each(|(at, &j)| place[j] = Some(at));
    let kernel = Samples::new(&view.gram, &Groups::new(samples.iter().map(|&j| views(j))), memory)?;
    Ok(Some(Privileged {
        kernel,
        scale: task.settings.costs.slack_penalty.sqrt().recip(),
        samples,
        place,
    }))
}

/// Each sample's mean kernel value over all samples.
fn mean_similarity(kernel: &mut Samples, task: &Binary) -> Result<Vec<f64>> {
    let count = kernel.count();
    let (everyone, mut means) = (Vec::from_iter(0..count), Dense::zeros(1, count));
    for part in block_ranges(count, if kernel.factor().is_some() { count } else { 2048 }) {
        task.trainer.monitor.check()?;
        let weights = Dense::from_fn(1, part.len(), |_, _| (count as f64).recip());
        kernel.add_exact_product(&everyone[part], &weights, &everyone, &mut means);
    }
    Ok(means.into_values())
}
