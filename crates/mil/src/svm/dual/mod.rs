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

mod terms;

use tutelage_core::{Dense, Error, Result};
use tutelage_linalg::{Groups, Samples, dot};
use tutelage_qp::{Hessian, Problem, Residual, Solution, Solver, Status};

use self::terms::{Domain, Terms};
use crate::svm::binary::Binary;
use crate::svm::hessian::DualHessian;
use crate::{ClassFit, FitStatus, Pooling};

/// The least to which the tolerance ever shrinks.
const FINEST_TOLERANCE: f64 = 1e-12;
/// After a solve in single precision, variables within this many tolerances of a violation are
/// checked in double precision.
const SUSPICION: f64 = 20.0;

/// A point to solve from.
#[derive(Clone, Debug)]
pub(crate) struct Start {
    x: Vec<f64>,
    multipliers: Vec<f64>,
    c: f64,
}

/// The dual for a list of samples, with a solution that follows their changing labels.
pub(crate) struct Dual<'a> {
    task: &'a Binary<'a>,
    groups: Groups,
    hessian: DualHessian<'a>,
    /// The problem without `y'α = 0`, which changes with the labels.
    problem: Problem,
    domain: Option<Domain>,
    /// The largest error to expect in a gradient, while the kernel is in single precision.
    noise: f64,
    /// `p`.
    margins: Vec<f64>,
    solver: Solver,
    point: Start,
    /// Each sample's label, or its mean label.
    labels: Vec<f64>,
    first: Option<Start>,
    /// The reduced gradient at the last solution.
    gradient: Vec<f64>,
}

/// What one solve found.
pub(crate) struct Solved {
    pub(crate) objective: f64,
    /// Each sample's `f(zⱼ)`. With mixed labels, they are right only in sign and scale.
    pub(crate) scores: Vec<f64>,
}

impl<'a> Dual<'a> {
    /// The dual in which every row is a sample, with a margin of 1.
    pub(crate) fn of_rows(task: &'a Binary, warm: Option<&Start>) -> Result<Self> {
        Self::new(
            task,
            Groups::singles(task.rows.iter().copied()),
            vec![1.0; task.rows.len()],
            warm,
        )
    }

    pub(crate) fn new(
        task: &'a Binary,
        groups: Groups,
        margins: Vec<f64>,
        warm: Option<&Start>,
    ) -> Result<Self> {
        let Terms { hessian, problem, equalities, domain, noise, solver_memory } =
            Terms::new(task, &groups, &margins)?;
        let c = task.settings.costs.c;
        let multipliers = vec![0.0; equalities + usize::from(hessian.offset == 0.0)];
        let mut point = Start { x: vec![0.0; problem.size()], multipliers, c };
        let shape = |start: &Start| (start.x.len(), start.multipliers.len());
        if let Some(warm) = warm.filter(|warm| shape(warm) == shape(&point)) {
            // Scaling keeps the variables that were at a bound there, and the equalities met.
            point.x = warm.x.iter().map(|x| x / warm.c * c).collect();
            point.multipliers.clone_from(&warm.multipliers);
        }
        Ok(Self {
            task,
            groups,
            hessian,
            problem,
            domain,
            noise,
            margins,
            solver: Solver::default().memory(solver_memory).monitor(&task.trainer.monitor),
            point,
            labels: Vec::new(),
            first: None,
            gradient: Vec::new(),
        })
    }

    pub(crate) fn alpha(&self) -> &[f64] {
        &self.point.x[..self.margins.len()]
    }

    /// `α`, with each zero raised to a trace that is larger the nearer its sample is to the margin.
    pub(crate) fn alpha_with_traces(&self) -> Vec<f64> {
        let trace = 1e-6 * self.alpha().iter().copied().fold(0.0, f64::max);
        let samples = self.alpha().iter().zip(&self.gradient);
        samples.map(|(alpha, room)| alpha.max(trace / (1.0 + 100.0 * room.abs()))).collect()
    }

    /// `α`, and the samples' kernel.
    pub(crate) fn alpha_and_kernel(&mut self) -> (&[f64], &mut Samples<'a>) {
        (&self.point.x[..self.margins.len()], &mut self.hessian.kernel)
    }

    /// Solves with one labelling, and a bias.
    pub(crate) fn solve(&mut self, labels: &[f64]) -> Result<Solved> {
        for (j, (old, new)) in std::mem::take(&mut self.labels).iter().zip(labels).enumerate() {
            if old != new {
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
        let solution = loop {
            let outcome = self.solve_by_stages(problem)?;
            if self.noise == 0.0 || self.is_confirmed(problem, &outcome)? {
                break outcome;
            }
            self.hessian.kernel.sharpen();
            self.noise = 0.0;
        };
        if solution.status != Status::Converged {
            return Err(self.failure(&solution));
        }
        self.first.get_or_insert_with(|| self.point.clone());
        let constant = self.domain.as_ref().map_or(0.0, |domain| domain.constant);
        let (objective, scores) = (solution.objective + constant, self.scores_at(&solution));
        self.gradient = solution.bound_multipliers;
        Ok(Solved { objective, scores })
    }

    /// The span of an early solution's scores can be far off, so a shrunken tolerance is approached
    /// by stages. Rounding may stop a later stage, and then the best point so far stands.
    fn solve_by_stages(&mut self, problem: &Problem) -> Result<Solution> {
        let (mut best, mut has_stalled) = (self.solve_to(problem, self.loosest())?, false);
        while best.status == Status::Converged {
            self.point.x.clone_from(&best.x);
            self.point.multipliers.clone_from(&best.multipliers);
            let (needed, reached) = (self.tolerance_at(&best), best.residual.stationarity);
            if reached <= needed || has_stalled {
                break;
            }
            let finer = self.solve_to(problem, (0.9 * needed).max(1e-3 * reached))?;
            has_stalled = finer.status != Status::Converged;
            let Residual { stationarity, feasibility } = finer.residual;
            if stationarity < reached && feasibility <= Residual::FEASIBLE {
                best = Solution { status: Status::Converged, ..finer };
            }
        }
        Ok(best)
    }

    fn solve_to(&mut self, problem: &Problem, tolerance: f64) -> Result<Solution> {
        let solver =
            self.solver.clone().absolute_tolerance(tolerance - self.noise.min(tolerance / 2.0));
        solver.solve_from(&mut self.hessian, problem, &self.point.x, &self.point.multipliers)
    }

    /// LIBSVM bounds the sum of the worst violation on each side of the bias.
    fn loosest(&self) -> f64 {
        self.task.settings.tolerance / 2.0
    }

    /// The tolerance shrinks with the span of the scores, as far as rounding allows.
    fn tolerance_at(&self, solution: &Solution) -> f64 {
        let rounding = FINEST_TOLERANCE + 8.0 * f64::EPSILON * self.alpha().iter().sum::<f64>();
        (self.loosest() * span(&self.scores_at(solution))).max(rounding).min(self.loosest())
    }

    /// Whether a solution that was found in single precision meets the tolerance in double.
    fn is_confirmed(&mut self, problem: &Problem, solution: &Solution) -> Result<bool> {
        let (rounded, tolerance) = (&solution.bound_multipliers, self.tolerance_at(solution));
        let room = tolerance - solution.residual.stationarity;
        let reach = SUSPICION * tolerance.max(self.noise);
        let suspects: Vec<_> = (0..rounded.len()).filter(|&i| rounded[i].abs() <= reach).collect();
        for suspects in suspects.chunks(2048) {
            self.task.trainer.monitor.check()?;
            let mut exact = problem.linear_gradient(&solution.multipliers);
            self.hessian.add_exact_product(&solution.x, suspects, &mut exact);
            if !suspects.iter().all(|&i| (exact[i] - rounded[i]).abs() <= room) {
                return Ok(false);
            }
        }
        Ok(room >= 0.0 && solution.status == Status::Converged)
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
        let Residual { stationarity, feasibility } = solution.residual;
        let (status, violation) = (solution.status, stationarity.max(feasibility));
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
        let first_nu = alpha.len() + self.hessian.privileged_count();
        let shifts: Vec<_> =
            alpha.iter().zip(&self.point.x[first_nu..]).map(|(a, nu)| a + nu).collect();
        let domain = self.domain.as_ref();
        ClassFit {
            mmd: domain.and_then(|domain| domain.mmd(&shifts, &self.gradient[first_nu..])),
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
            domain_weights: domain.map(|domain| of_rows(&|j| domain.theta(j, shifts[j]))),
            pooling,
            start: self.first.unwrap_or(self.point),
        }
    }
}

fn span(scores: &[f64]) -> f64 {
    scores.iter().copied().fold(f64::MIN, f64::max)
        - scores.iter().copied().fold(f64::MAX, f64::min)
}
