//! Seeded problems, and two judges of a solution that share no code with the solver.

use clarabel::algebra::CscMatrix;
use clarabel::solver::{
    DefaultSettings, DefaultSolver, IPSolver, NonnegativeConeT, SolverStatus, ZeroConeT,
};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tutelage_qp::{Dense, DenseHessian, FactoredHessian, Problem, Solution, Status};

/// A feasible, bounded problem with the Hessian `F F'`.
#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub(crate) factor: Dense<'static, f64>,
    pub(crate) linear: Vec<f64>,
    pub(crate) lower: Vec<f64>,
    pub(crate) upper: Vec<f64>,
    pub(crate) equalities: Dense<'static, f64>,
    pub(crate) totals: Vec<f64>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Case {
    /// A mix of boxed, one-sided, free and fixed variables.
    pub(crate) fn new(seed: u64, size: usize, rank: usize, equalities: usize) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut draw = || random.random_range(-1.0..1.0_f64);
        let factor = Dense::from_fn(size, rank, |_, _| draw());
        let equalities = Dense::from_fn(equalities, size, |_, _| draw());
        let inside: Vec<_> = (0..size).map(|_| draw()).collect();
        let image: Vec<_> = (0..rank).map(|_| draw()).collect();
        let (mut linear, mut lower, mut upper) = (Vec::new(), Vec::new(), Vec::new());
        for (i, &x) in inside.iter().enumerate() {
            // Each slope's sign keeps the objective from falling for ever on the open side.
            let (below, above, slope) = match (8.0 * draw().abs()) as usize {
                0 => (f64::INFINITY, f64::INFINITY, 0.0),
                1 => (1.0, f64::INFINITY, draw().abs()),
                2 => (f64::INFINITY, 0.5, -draw().abs()),
                3 => (0.0, 0.0, draw()),
                _ => (draw().abs(), draw().abs(), 3.0 * draw()),
            };
            linear.push(slope + dot(factor.row(i), &image));
            lower.push(x - below);
            upper.push(x + above);
        }
        let totals = (0..equalities.rows()).map(|k| dot(equalities.row(k), &inside)).collect();
        Self { factor, linear, lower, upper, equalities, totals }
    }

    /// The same problem with a positive definite Hessian, whose eigenvalues fall evenly from 1 by
    /// so many `digits`. The factor must be square. Its slopes lead far along the flat directions.
    pub(crate) fn with_condition(mut self, digits: f64) -> Self {
        let size = self.linear.len();
        let mut basis: Vec<Vec<f64>> = Vec::new();
        for mut column in (0..size).map(|k| self.factor.column(k)) {
            for earlier in basis.iter().chain(&basis) {
                let share = dot(&column, earlier);
                column.iter_mut().zip(earlier).for_each(|(value, e)| *value -= share * e);
            }
            let length = dot(&column, &column).sqrt();
            basis.push(column.iter().map(|value| value / length).collect());
        }
        let root = |k: usize| 10_f64.powf(-digits / 2.0 * k as f64 / (size - 1) as f64);
        self.factor = Dense::from_fn(size, size, |i, k| basis[k][i] * root(k));
        self
    }

    /// The same problem with no bounds.
    pub(crate) fn without_bounds(mut self) -> Self {
        self.lower.fill(f64::NEG_INFINITY);
        self.upper.fill(f64::INFINITY);
        self
    }

    /// The same problem, with its objective multiplied by `scale`.
    pub(crate) fn times(&self, scale: f64) -> Self {
        let linear = self.linear.iter().map(|slope| slope * scale).collect();
        Self { factor: self.factor.map(|value| value * scale.sqrt()), linear, ..self.clone() }
    }

    /// The same problem, in which variable `i` is `units[i]` times as large.
    pub(crate) fn in_units(&self, units: &[f64]) -> Self {
        let Self { factor, equalities: a, .. } = self;
        let times = |values: &[f64]| values.iter().zip(units).map(|(v, u)| v * u).collect();
        Self {
            factor: Dense::from_fn(factor.rows(), factor.columns(), |i, j| {
                factor.row(i)[j] / units[i]
            }),
            linear: self.linear.iter().zip(units).map(|(c, unit)| c / unit).collect(),
            lower: times(&self.lower),
            upper: times(&self.upper),
            equalities: Dense::from_fn(a.rows(), a.columns(), |k, i| a.row(k)[i] / units[i]),
            totals: self.totals.clone(),
        }
    }

    pub(crate) fn problem(&self) -> Problem {
        let boxed = Problem::new(self.linear.clone())
            .and_then(|problem| problem.bounds(self.lower.clone(), self.upper.clone()));
        self.totals.iter().enumerate().fold(boxed.unwrap(), |problem, (k, &total)| {
            problem.equality(self.equalities.row(k).to_vec(), total).unwrap()
        })
    }

    fn matrix(&self) -> Dense<'static, f64> {
        let size = self.linear.len();
        Dense::from_fn(size, size, |i, j| dot(self.factor.row(i), self.factor.row(j)))
    }

    pub(crate) fn dense(&self) -> DenseHessian<'static> {
        DenseHessian::new(self.matrix()).unwrap()
    }

    pub(crate) fn factored(&self) -> FactoredHessian<'static> {
        FactoredHessian::new(self.factor.clone().into()).unwrap()
    }

    /// Checks the optimality conditions, and what the solution says of itself.
    pub(crate) fn assert_optimal(&self, solution: &Solution, tolerance: f64) {
        assert_eq!(solution.status, Status::Converged, "{:?}", solution.residual);
        let (factor, x) = (&self.factor, &solution.x);
        let image: Vec<_> = (0..factor.columns()).map(|k| dot(&factor.column(k), x)).collect();
        let mut objective = 0.0;
        for (i, &x) in x.iter().enumerate() {
            let bend = dot(factor.row(i), &image);
            let pull = dot(&self.equalities.column(i), &solution.multipliers);
            let slope = bend + self.linear[i] + pull;
            assert!(self.lower[i] <= x && x <= self.upper[i]);
            assert!(slope <= 1.01 * tolerance || x == self.lower[i], "{i}: {slope}");
            assert!(slope >= -1.01 * tolerance || x == self.upper[i], "{i}: {slope}");
            assert!((slope - solution.bound_multipliers[i]).abs() <= 0.1 * tolerance);
            objective += x * (bend / 2.0 + self.linear[i]);
        }
        for (k, total) in self.totals.iter().enumerate() {
            let row = self.equalities.row(k);
            let terms: f64 = row.iter().zip(x).map(|(a, x)| (a * x).abs()).sum();
            assert!((dot(row, x) - total).abs() <= 1e-8 * (1.0 + terms));
        }
        assert!((objective - solution.objective).abs() <= 1e-8 * (1.0 + objective.abs()));
    }

    /// The optimal value, by Clarabel's interior-point method.
    pub(crate) fn optimum(&self) -> f64 {
        let (size, matrix) = (self.linear.len(), self.matrix());
        let unit = |i: usize, sign: f64| (0..size).map(|j| sign * f64::from(i == j)).collect();
        let equalities = self.totals.iter().enumerate();
        let mut rows: Vec<(Vec<_>, _)> =
            equalities.map(|(k, &total)| (self.equalities.row(k).to_vec(), total)).collect();
        let (fixed, open): (Vec<_>, Vec<_>) =
            (0..size).partition(|&i| self.lower[i] == self.upper[i]);
        rows.extend(fixed.iter().map(|&i| (unit(i, 1.0), self.lower[i])));
        let exact = rows.len();
        for i in open {
            let sides = [(unit(i, 1.0), self.upper[i]), (unit(i, -1.0), -self.lower[i])];
            rows.extend(sides.into_iter().filter(|side| side.1.is_finite()));
        }
        // Clarabel needs a constraint, so one that always holds is added.
        rows.push((vec![0.0; size], 1.0));
        let settings = DefaultSettings { verbose: false, ..DefaultSettings::default() };
        let mut solver = DefaultSolver::new(
            &CscMatrix::from((0..size).map(|i| matrix.row(i))).to_triu(),
            &self.linear,
            &CscMatrix::from(rows.iter().map(|row| &row.0)),
            &rows.iter().map(|row| row.1).collect::<Vec<_>>(),
            &[ZeroConeT(exact), NonnegativeConeT(rows.len() - exact)],
            settings,
        )
        .unwrap();
        solver.solve();
        let status = solver.solution.status;
        assert!(matches!(status, SolverStatus::Solved | SolverStatus::AlmostSolved), "{status}");
        solver.solution.obj_val
    }
}
