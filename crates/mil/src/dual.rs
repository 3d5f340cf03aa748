//! The one dual that every method solves.
//!
//! ```text
//! minimise    ½ α'Qα − p'α + u'K̃u / (2γ) + (μ/2) ‖(1/m) Σ θⱼ zⱼ − t̄‖²
//! subject to  0 ≤ αⱼ ≤ C₁ + uⱼ with a privileged view, or ≤ c without;   αⱼ ≤ C₂ θⱼ;
//!             y'α = 0,   1'u = 0,   1'θ = m
//! ```
//!
//! With `u = α + β` and `θ = 1 + (α + ν)/C₂`, the inequalities become the bounds `β ≥ −C₁` and
//! `ν ≥ −C₂`. Measuring `β` and `ν` from there, not from zero, keeps a huge constant from
//! cancelling in the objective.

use tutelage_core::{Dense, Error, Memory, Result, block_ranges};
use tutelage_linalg::{Groups, Samples, dot};
use tutelage_qp::{Hessian, Problem, Residual, Solution, Solver, Status};

use crate::hessian::{DualHessian, Privileged};
use crate::task::Task;
use crate::{ClassFit, Costs, FitStatus, Method, Pooling, PrivilegedRows};

/// The least to which the tolerance shrinks. Scores that span less are rounding errors.
const FINEST_TOLERANCE: f64 = 1e-12;

/// A point to solve from.
#[derive(Clone, Debug)]
pub(crate) struct Start {
    x: Vec<f64>,
    multipliers: Vec<f64>,
    c: f64,
}

/// The dual for a list of samples, with a solution that follows their changing labels.
pub(crate) struct Dual<'a> {
    task: &'a Task<'a>,
    groups: Groups,
    hessian: DualHessian<'a>,
    /// The problem without `y'α = 0`, which changes with the labels.
    problem: Problem,
    constant: f64,
    /// `p`.
    margins: Vec<f64>,
    /// `C₂` times each sample's weight.
    caps: Vec<f64>,
    solver: Solver,
    point: Start,
    /// Each sample's label, or its mean label.
    labels: Vec<f64>,
    first: Option<Start>,
    /// `μ`.
    mmd_weight: f64,
    /// The MMD term's slope along each `ν`, at the origin and at the last solution.
    mmd_slopes: [Vec<f64>; 2],
}

/// What one solve found.
pub(crate) struct Solved {
    pub(crate) objective: f64,
    /// Each sample's `f(zⱼ)`. With mixed labels, they are right only in sign and scale.
    pub(crate) scores: Vec<f64>,
}

impl<'a> Dual<'a> {
    /// The dual in which every row is a sample, with a margin of 1.
    pub(crate) fn of_rows(task: &'a Task, warm: Option<&Start>) -> Result<Self> {
        Self::new(
            task,
            Groups::singles(task.rows.iter().copied()),
            vec![1.0; task.rows.len()],
            warm,
        )
    }

    pub(crate) fn new(
        task: &'a Task,
        groups: Groups,
        margins: Vec<f64>,
        warm: Option<&Start>,
    ) -> Result<Self> {
        let (trainer, count) = (task.trainer, groups.count());
        let Costs { c, c_privileged, c_domain, mmd_weight, .. } = task.settings.costs;
        let (solver_memory, cache_memory) = divide(task, count);
        let weights = groups.means(&task.weights);
        let caps: Vec<_> = weights.iter().map(|weight| weight * c_domain).collect();
        let mut hessian = DualHessian {
            kernel: Samples::new(&trainer.gram, &groups, cache_memory)?,
            labellings: Dense::zeros(0, count),
            offset: f64::from(task.settings.method == Method::MilCpb),
            privileged: privileged_term(task, &groups, cache_memory)?,
            domain: trainer.target.as_ref().map(|_| vec![0.0; count]),
        };

        let (size, first_nu) = (hessian.size(), count + hessian.privileged_count());
        let (mut linear, mut lower, mut upper) =
            (vec![0.0; size], vec![0.0; size], vec![f64::INFINITY; size]);
        (0..count).for_each(|j| (linear[j], upper[j]) = (-margins[j], c * weights[j]));
        let (mut equalities, mut constant) = (Vec::new(), 0.0);
        if let Some(privileged) = &hessian.privileged {
            let mut row = vec![0.0; size];
            for (beta, &j) in (count..).zip(&privileged.samples) {
                (upper[j], lower[beta]) = (f64::INFINITY, -c_privileged * weights[j]);
                (row[j], row[beta]) = (1.0, 1.0);
            }
            equalities.push(row);
        }
        let samples = count as f64;
        let mmd_weight = mmd_weight.unwrap_or((samples * c_domain).powi(2) / 100.0);
        if let Some(target) = &trainer.target {
            let (own, across) =
                (mean_similarity(&mut hessian.kernel, task)?, groups.means(&target.across));
            let mut row = vec![0.0; size];
            for (j, nu) in (0..count).zip(first_nu..) {
                linear[nu] = mmd_weight * (own[j] - across[j]) / (samples * caps[j]);
                linear[j] += linear[nu];
                (lower[nu], row[j], row[nu]) = (-caps[j], weights[j].recip(), weights[j].recip());
            }
            equalities.push(row);
            hessian.domain =
                Some(caps.iter().map(|cap| mmd_weight.sqrt() / (samples * cap)).collect());
            let distances =
                own.iter().zip(&across).map(|(own, across)| own - 2.0 * across + target.within);
            constant = mmd_weight / 2.0 * distances.sum::<f64>() / samples;
        }

        let multipliers = vec![0.0; equalities.len() + usize::from(hessian.offset == 0.0)];
        let mut point = Start { x: vec![0.0; size], multipliers, c };
        if let Some(warm) =
            warm.filter(|w| (w.x.len(), w.multipliers.len()) == (size, point.multipliers.len()))
        {
            // Scaling keeps the variables that were at a bound there, and the equalities met.
            point.x = warm.x.iter().map(|x| x / warm.c * c).collect();
            point.multipliers.clone_from(&warm.multipliers);
        }
        let mmd_slopes = [linear[first_nu..].to_vec(), Vec::new()];
        let problem = Problem::new(linear)?.bounds(lower, upper)?;
        let problem =
            equalities.into_iter().try_fold(problem, |problem, row| problem.equality(row, 0.0))?;
        let solver = Solver::default().memory(solver_memory).monitor(&trainer.monitor);
        let labels = Vec::new();
        Ok(Self {
            task,
            groups,
            hessian,
            problem,
            constant,
            margins,
            caps,
            solver,
            point,
            labels,
            first: None,
            mmd_weight,
            mmd_slopes,
        })
    }

    pub(crate) fn alpha(&self) -> &[f64] {
        &self.point.x[..self.margins.len()]
    }

    /// `α`, and the samples' kernel.
    pub(crate) fn alpha_and_kernel(&mut self) -> (&[f64], &mut Samples<'a>) {
        (&self.point.x[..self.margins.len()], &mut self.hessian.kernel)
    }

    /// Solves with one labelling, and a bias.
    pub(crate) fn solve(&mut self, labels: &[f64]) -> Result<Solved> {
        for j in 0..self.labels.len() {
            if self.labels[j] != labels[j] {
                self.lower_alpha(j, self.point.x[j]);
            }
        }
        self.balance(labels);
        self.labels = labels.to_vec();
        self.hessian.labellings = Dense::new(1, labels.len(), labels.to_vec())?;
        let mut row = labels.to_vec();
        row.resize(self.problem.size(), 0.0);
        self.solve_problem(&self.problem.clone().equality(row, 0.0)?)
    }

    /// Restores `y'α = 0` by emptying samples of the heavier side, the fullest first.
    fn balance(&mut self, labels: &[f64]) {
        let mut excess = dot(self.alpha(), labels);
        if excess.abs() <= Residual::FEASIBLE * self.alpha().iter().sum::<f64>() {
            return;
        }
        let mut heavy: Vec<_> = (0..labels.len()).filter(|&j| labels[j] * excess > 0.0).collect();
        heavy.sort_by(|&a, &b| self.point.x[b].total_cmp(&self.point.x[a]));
        for j in heavy {
            let amount = self.point.x[j].min(excess.abs());
            self.lower_alpha(j, amount);
            excess -= labels[j] * amount;
        }
    }

    /// Lowers one sample's `α`, and leaves its `u` and `θ` as they were.
    fn lower_alpha(&mut self, sample: usize, amount: f64) {
        self.point.x[sample] -= amount;
        self.hessian.partners(sample).into_iter().for_each(|other| self.point.x[other] += amount);
    }

    /// Solves with a convex mix of labellings, and the bias absorbed into the kernel.
    pub(crate) fn solve_mixed(
        &mut self,
        labellings: &[Vec<f64>],
        shares: &[f64],
    ) -> Result<Solved> {
        let used: Vec<_> = labellings.iter().zip(shares).filter(|pair| *pair.1 > 0.0).collect();
        let count = self.margins.len();
        self.labels =
            (0..count).map(|j| used.iter().map(|(y, share)| y[j] * *share).sum()).collect();
        self.hessian.labellings =
            Dense::from_fn(used.len(), count, |t, j| used[t].0[j] * used[t].1.sqrt());
        self.solve_problem(&self.problem.clone())
    }

    fn solve_problem(&mut self, problem: &Problem) -> Result<Solved> {
        // LIBSVM bounds the sum of the worst violation on each side of the bias.
        let loosest = self.task.settings.tolerance / 2.0;
        let mut tolerance = loosest;
        loop {
            let solver = self.solver.clone().tolerance(tolerance);
            let solution = solver.solve_from(
                &mut self.hessian,
                problem,
                &self.point.x,
                &self.point.multipliers,
            )?;
            let scores = self.scores_at(&solution);
            let (least, most) =
                scores.iter().fold((f64::MAX, f64::MIN), |(l, m), &f| (l.min(f), m.max(f)));
            let needed = (loosest * (most - least).min(1.0)).max(FINEST_TOLERANCE.min(loosest));
            // Rounding may stop a solve short of a shrunken tolerance, but not of the stated one.
            let Residual { stationarity, feasibility } = solution.residual;
            let is_at_limit = stationarity <= loosest && feasibility <= Residual::FEASIBLE;
            if solution.status != Status::Converged && !is_at_limit {
                return Err(self.failure(&solution));
            }
            self.mmd_slopes[1] =
                solution.bound_multipliers[problem.size() - self.mmd_slopes[0].len()..].to_vec();
            (self.point.x, self.point.multipliers) = (solution.x, solution.multipliers);
            if solution.residual.stationarity <= needed || solution.status != Status::Converged {
                self.first.get_or_insert_with(|| self.point.clone());
                return Ok(Solved { objective: solution.objective + self.constant, scores });
            }
            // The span of a rough solution can be far off, so approach it by stages.
            tolerance = (0.9 * needed).max(1e-3 * solution.residual.stationarity);
        }
    }

    /// `α`'s reduced gradient is `y f − p` plus the two slack functions, which are those of `β` and `ν`.
    fn scores_at(&self, solution: &Solution) -> Vec<f64> {
        let (count, gradient) = (self.margins.len(), &solution.bound_multipliers);
        let mut margins: Vec<_> = self.margins.iter().zip(gradient).map(|(p, g)| p + g).collect();
        let privileged = self.hessian.privileged.iter().flat_map(|privileged| &privileged.samples);
        for (j, slack) in privileged.copied().chain(0..count).zip(&gradient[count..]) {
            margins[j] -= slack;
        }
        margins.iter().zip(&self.labels).map(|(margin, y)| margin * y.signum()).collect()
    }

    fn failure(&self, solution: &Solution) -> Error {
        let name = &self.task.trainer.data.labels.classes()[self.task.class];
        let (status, violation) = (solution.status, solution.residual.stationarity);
        Error::NotConverged(format!(
            "the solver {status} on the class {name:?}, at a violation of {violation:.1e}; \
             scale the features, lower the costs or raise --tol"
        ))
    }

    /// The last solve, as a function of the training set's rows.
    pub(crate) fn into_fit(self, status: FitStatus, trace: Vec<f64>, pooling: Pooling) -> ClassFit {
        let (trainer, alpha) = (self.task.trainer, self.alpha());
        let of_rows = |of_sample: &dyn Fn(usize) -> f64| {
            let mut values = vec![0.0; trainer.data.features.rows()];
            for j in 0..alpha.len() {
                self.groups
                    .rows(j)
                    .iter()
                    .for_each(|&row| values[trainer.kept[row]] = of_sample(j));
            }
            values
        };
        let coefficients =
            of_rows(&|j| alpha[j] * self.labels[j] / self.groups.rows(j).len() as f64);
        let nu = &self.point.x[alpha.len() + self.hessian.privileged_count()..];
        let theta = |j: usize| (1.0 + (alpha[j] + nu[j]) / self.caps[j]).max(0.0);
        let mmd = (trainer.target.is_some() && self.mmd_weight > 0.0).then(|| {
            let [first, last] = &self.mmd_slopes;
            let change: f64 =
                (0..nu.len()).map(|j| (first[j] + last[j]) * (alpha[j] + nu[j])).sum();
            [0.0, change]
                .map(|change| ((2.0 * self.constant + change) / self.mmd_weight).max(0.0).sqrt())
        });
        ClassFit {
            mmd,
            class: self.task.class,
            status,
            objective: trace.last().copied().unwrap_or_default(),
            trace,
            bias: match self.point.multipliers.last() {
                Some(&multiplier) if self.hessian.offset == 0.0 => multiplier,
                _ => coefficients.iter().sum(),
            },
            coefficients,
            labels: of_rows(&|j| self.labels[j]),
            domain_weights: trainer.target.as_ref().map(|_| of_rows(&theta)),
            pooling,
            start: self.first.unwrap_or(self.point),
        }
    }
}

/// The memory for the solver, and for each kernel's cache.
fn divide(task: &Task, samples: usize) -> (Memory, Memory) {
    let trainer = task.trainer;
    let grams = std::iter::once(&trainer.gram).chain(trainer.privileged.iter().map(|p| &p.gram));
    let caches = grams.filter(|gram| gram.factor().is_none()).count();
    let whole = samples.saturating_mul(samples * size_of::<f64>());
    let cache = (trainer.share.0 / 2 / caches.max(1)).min(whole);
    (Memory(trainer.share.0 - caches * cache), Memory(cache))
}

/// The privileged kernel between the samples that use it. A bag's view is the mean of those that
/// its rows have.
fn privileged_term<'a>(
    task: &'a Task,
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
fn mean_similarity(kernel: &mut Samples, task: &Task) -> Result<Vec<f64>> {
    let count = kernel.count();
    let mut means = Dense::zeros(1, count);
    for part in block_ranges(count, if kernel.factor().is_some() { count } else { 2048 }) {
        task.trainer.monitor.check()?;
        let weights = Dense::from_fn(1, part.len(), |_, _| (count as f64).recip());
        kernel.add_product(&part.collect::<Vec<_>>(), &weights, &mut means);
    }
    Ok(means.into_values())
}
