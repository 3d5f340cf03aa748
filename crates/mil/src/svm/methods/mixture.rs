//! The shares `d` of a set of labellings that maximise the dual's optimal value `J(d)`.
//!
//! `J` is concave, and its gradient is `½ (yₜ∘α)'(K + 1)(yₜ∘α)` at the optimal `α`. Each value
//! costs a solve, so a quasi-Newton method on the simplex is used: it needs far fewer than the
//! published multiplicative update, and has the same optimum.

use tutelage_core::{Dense, Result};
use tutelage_linalg::dot;
use tutelage_qp::{DenseHessian, Problem, Solver};

use crate::svm::dual::Dual;

const MOST_STEPS: usize = 100;

pub(super) struct Mixture {
    labellings: Vec<Vec<f64>>,
    point: Point,
    /// The BFGS estimate of `−∇²J`.
    curvature: Dense<'static, f64>,
}

struct Point {
    shares: Vec<f64>,
    objective: f64,
    gradient: Vec<f64>,
}

impl Point {
    /// A bound on what any other shares could gain.
    fn gap(&self) -> f64 {
        self.gradient.iter().copied().fold(f64::MIN, f64::max) - dot(&self.shares, &self.gradient)
    }
}

impl Mixture {
    pub(super) fn new(dual: &mut Dual, first: Vec<f64>) -> Result<Self> {
        let labellings = vec![first];
        let point = evaluate(dual, &labellings, vec![1.0])?;
        let curvature = Dense::from_fn(1, 1, |_, _| 2.0 * point.gradient[0].abs());
        Ok(Self { labellings, point, curvature })
    }

    pub(super) fn objective(&self) -> f64 {
        self.point.objective
    }

    /// Adds a labelling and optimises the shares again, unless it could gain no more than the
    /// relative `tolerance`. `dual` is left solved at the best shares.
    pub(super) fn admit(
        &mut self,
        dual: &mut Dual,
        labelling: Vec<f64>,
        tolerance: f64,
    ) -> Result<bool> {
        let slope = energies(dual, std::slice::from_ref(&labelling))[0];
        let promise = slope - dot(&self.point.shares, &self.point.gradient);
        if promise <= tolerance * self.objective().abs() || self.labellings.contains(&labelling) {
            return Ok(false);
        }
        let known = self.labellings.len();
        // The first guess at its curvature has it take an even share.
        let guess = promise * (known + 1) as f64;
        self.curvature = Dense::from_fn(known + 1, known + 1, |s, t| match s.max(t) < known {
            true => self.curvature.row(s)[t],
            false => f64::from(s == t) * guess,
        });
        self.labellings.push(labelling);
        self.point.shares.push(0.0);
        self.point.gradient.push(slope);
        self.optimise(dual, tolerance)?;
        Ok(true)
    }

    fn optimise(&mut self, dual: &mut Dual, tolerance: f64) -> Result<()> {
        let mut is_current = true;
        for _ in 0..MOST_STEPS {
            let (shares, gain) = self.propose()?;
            // The gain that the model expects falls with the square of the gap, and is noise sooner.
            let scale = self.objective().abs();
            if self.point.gap() <= tolerance * scale || gain <= 1e-2 * tolerance * scale {
                break;
            }
            let trial = evaluate(dual, &self.labellings, shares)?;
            self.learn(&trial);
            is_current = trial.objective >= self.objective();
            if is_current {
                self.point = trial;
            }
        }
        if !is_current {
            self.point = evaluate(dual, &self.labellings, self.point.shares.clone())?;
        }
        Ok(())
    }

    /// The shares that maximise the quadratic model, and what it expects them to gain.
    fn propose(&self) -> Result<(Vec<f64>, f64)> {
        let Point { shares, gradient, .. } = &self.point;
        let (count, mean) = (shares.len(), dot(shares, gradient));
        let problem = Problem::new(gradient.iter().map(|slope| mean - slope).collect())?
            .bounds(shares.iter().map(|share| -share).collect(), vec![f64::INFINITY; count])?
            .equality(vec![1.0; count], 0.0)?;
        let solver =
            Solver::default().absolute_tolerance((1e-3 * self.point.gap()).max(f64::MIN_POSITIVE));
        let step = solver.solve(&mut DenseHessian::new(self.curvature.clone())?, &problem)?;
        let moved: Vec<_> = shares.iter().zip(&step.x).map(|(share, step)| share + step).collect();
        let total: f64 = moved.iter().sum();
        Ok((moved.iter().map(|share| share / total).collect(), -step.objective))
    }

    /// The BFGS update, damped as Powell's so that the estimate stays positive definite.
    fn learn(&mut self, trial: &Point) {
        let difference =
            |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<_>>();
        let step = difference(&trial.shares, &self.point.shares);
        let mut change = difference(&self.point.gradient, &trial.gradient);
        // A change common to all slopes means nothing on the simplex.
        let common = dot(&change, &trial.shares);
        change.iter_mut().for_each(|change| *change -= common);
        let expected: Vec<_> = (0..step.len()).map(|t| dot(self.curvature.row(t), &step)).collect();
        let (modelled, seen) = (dot(&step, &expected), dot(&step, &change));
        let trust = if seen >= 0.2 * modelled { 1.0 } else { 0.8 * modelled / (modelled - seen) };
        change.iter_mut().zip(&expected).for_each(|(c, e)| *c = trust * *c + (1.0 - trust) * e);
        let seen = dot(&step, &change);
        if modelled > 0.0 && seen > 0.0 {
            self.curvature = Dense::from_fn(step.len(), step.len(), |s, t| {
                let entry = self.curvature.row(s)[t] + change[s] * change[t] / seen
                    - expected[s] * expected[t] / modelled;
                if s == t { entry.abs() } else { entry }
            });
        }
    }
}

fn evaluate(dual: &mut Dual, labellings: &[Vec<f64>], shares: Vec<f64>) -> Result<Point> {
    let objective = dual.solve_mixed(labellings, &shares)?.objective;
    Ok(Point { shares, objective, gradient: energies(dual, labellings) })
}

/// `½ (y∘α)'(K + 1)(y∘α)` for each labelling.
fn energies(dual: &mut Dual, labellings: &[Vec<f64>]) -> Vec<f64> {
    let (alpha, kernel) = dual.alpha_and_kernel();
    let support: Vec<_> = (0..alpha.len()).filter(|&j| alpha[j] > 0.0).collect();
    let weights = Dense::from_fn(labellings.len(), support.len(), |t, at| {
        labellings[t][support[at]] * alpha[support[at]]
    });
    let mut products = Dense::zeros(labellings.len(), alpha.len());
    kernel.add_product(&support, &weights, &mut products);
    let energy = |t: usize| {
        let (weights, total) = (weights.row(t), weights.row(t).iter().sum::<f64>());
        support
            .iter()
            .zip(weights)
            .map(|(&j, weight)| weight * (products.row(t)[j] + total))
            .sum::<f64>()
            / 2.0
    };
    (0..labellings.len()).map(energy).collect()
}
