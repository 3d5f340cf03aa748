//! Greedy coordinate descent on one working set, with the equalities held by an augmented
//! Lagrangian.
//!
//! It only has to gain a digit, so it runs in `f32`, on a matrix scaled to a unit diagonal. The
//! caller's gradient stays in `f64`.

use tutelage_core::Dense;
use tutelage_linalg::{add_rows, axpy, dot, self_product, vectorized, view, view_mut};

use crate::Problem;
use crate::iterate::{Iterate, lifted_cholesky, natural_penalties};
use crate::problem::largest;
use crate::work::knob;

/// Variables are padded to a multiple of this, so that loops have no remainder.
const LANES: usize = 16;
/// The low bits of a gain that carry its variable through a vectorised maximum.
const INDEX_BITS: u32 = 11;

/// What carries over from one working set to the next.
pub(crate) struct Greedy {
    /// The penalty on the equalities, relative to the Hessian.
    stiffness: f64,
    matrix: Vec<f32>,
}

/// The variables, scaled so that the matrix has a unit diagonal and the gradient starts near 1.
struct Scaled {
    /// A variable's step is its scaled step times this and the gradient's unit.
    lengths: Vec<f64>,
    gradient: Vec<f32>,
    room_below: Vec<f32>,
    room_above: Vec<f32>,
    /// Turns a scaled gradient into a multiple of the one aimed for.
    strictness: Vec<f32>,
}

impl Greedy {
    pub(crate) fn new() -> Self {
        Self { stiffness: 0.0, matrix: Vec::new() }
    }

    /// Improves `point`, where the objective has the gradient `slopes`. Returns the work done.
    pub(crate) fn descend(
        &mut self,
        hessian: &Dense<f64>,
        problem: &Problem,
        slopes: &[f64],
        point: &mut Iterate,
        tolerance: f64,
    ) -> f64 {
        let (size, start) = (problem.size(), point.x.clone());
        let centring = Centring::new(hessian, problem);
        let natural = natural_penalties(problem, &centring.diagonal);
        let mut gradient = point.reduced(problem, slopes);
        let unit = point.residual(problem, &gradient, tolerance).stationarity.max(tolerance);
        let aim = (knob("REDUCE", 0.1) * unit).max(tolerance / 2.0);
        let mut excess = problem.excess(&point.x);
        for (pull, &excess) in centring.pulls.iter().zip(&excess) {
            axpy(&mut gradient, -excess, pull);
        }

        self.stiffness = (self.stiffness / 2.0).max(knob("STIFF", 0.1));
        let between = knob("BETWEEN", 32.0) as usize;
        let (mut steps, most_steps, mut work) = (0, knob("STEPS", 8.0) as usize * size + 512, 0);
        'stiffen: loop {
            let penalties: Vec<_> =
                natural.iter().map(|natural| natural * self.stiffness).collect();
            let mut scaled = self.prepare(
                hessian,
                problem,
                &centring,
                &penalties,
                (&gradient, unit, aim),
                &point.x,
            );
            let (mut last_imbalance, mut slow_updates) = (f64::INFINITY, 0);
            work += 2 * size * size;
            loop {
                steps += 8 + scaled.step(&self.matrix, between, |i, step, bound| {
                    point.x[i] = match bound {
                        Some(Bound::Lower) => problem.lower[i],
                        Some(Bound::Upper) => problem.upper[i],
                        None => problem.clip(i, point.x[i] + step * unit),
                    };
                });
                let is_stationary = scaled.is_stationary();
                let mut imbalance = 0.0_f64;
                for (k, now) in problem.excess(&point.x).into_iter().enumerate() {
                    let (row, update) = (&problem.equalities[k], penalties[k] * now);
                    point.multipliers[k] += penalties[k] * (now - excess[k]) + update;
                    excess[k] = now;
                    for ((g, a), length) in scaled.gradient.iter_mut().zip(row).zip(&scaled.lengths)
                    {
                        *g += (update / unit * a * length) as f32;
                    }
                    if is_stationary {
                        let moves = row.iter().zip(&point.x).zip(&start);
                        let moved: f64 = moves.map(|((a, x), x0)| (a * (x - x0)).abs()).sum();
                        imbalance = imbalance.max(now.abs() / moved.max(f64::MIN_POSITIVE));
                    }
                }
                let is_balanced = || imbalance < 0.01 || point.is_feasible(problem, tolerance);
                if steps >= most_steps || (is_stationary && is_balanced()) {
                    break 'stiffen;
                }
                if is_stationary {
                    slow_updates += usize::from(imbalance > last_imbalance / 2.0);
                    last_imbalance = imbalance;
                }
                if slow_updates == 3 && self.stiffness < 1e20 {
                    self.stiffness *= 8.0;
                    let values = scaled.gradient.iter().zip(&scaled.lengths);
                    gradient = values.map(|(&g, length)| f64::from(g) * unit / length).collect();
                    continue 'stiffen;
                }
            }
        }
        let change: Vec<_> = point.x.iter().zip(&start).map(|(x, x0)| x - x0).collect();
        for (multiplier, pull) in point.multipliers.iter_mut().zip(&centring.pulls) {
            *multiplier -= dot(pull, &change);
        }
        point.repair(problem, |i| centring.mobility[i]);
        if knob("TRACE", 0.0) > 0.0 {
            eprintln!(
                "   steps {steps} stiffness {} size {size} changed {}",
                self.stiffness,
                change.iter().filter(|c| **c != 0.0).count()
            );
        }
        (work + steps * size) as f64
    }

    /// Scales `H − U A − A' U' + A' diag(penalties) A` and the variables.
    fn prepare(
        &mut self,
        hessian: &Dense<f64>,
        problem: &Problem,
        centring: &Centring,
        penalties: &[f64],
        (gradient, unit, aim): (&[f64], f64, f64),
        x: &[f64],
    ) -> Scaled {
        let (size, padded) = (problem.size(), problem.size().next_multiple_of(LANES));
        let (mut pulls, mut diagonal) = (centring.pulls.clone(), centring.diagonal.clone());
        for ((pull, row), &penalty) in pulls.iter_mut().zip(&problem.equalities).zip(penalties) {
            axpy(pull, -penalty / 2.0, row);
            diagonal.iter_mut().zip(row).for_each(|(d, a)| *d += penalty * a * a);
        }
        let lengths: Vec<_> =
            floored(&diagonal).map(|curvature| curvature.sqrt().recip()).collect();
        self.matrix.clear();
        self.matrix.resize(size * padded, 0.0);
        let mut line = vec![0.0; size];
        vectorized(
            #[inline(always)]
            || {
                for (i, out) in self.matrix.chunks_mut(padded.max(1)).enumerate() {
                    line.copy_from_slice(hessian.row(i));
                    for (pull, row) in pulls.iter().zip(&problem.equalities) {
                        let (p, a) = (-pull[i], -row[i]);
                        for ((value, pull), row) in line.iter_mut().zip(pull).zip(row) {
                            *value = pull.mul_add(a, row.mul_add(p, *value));
                        }
                    }
                    let own = lengths[i];
                    for ((out, value), length) in out.iter_mut().zip(&line).zip(&lengths) {
                        *out = (value * length * own) as f32;
                    }
                }
            },
        );
        // One more scale for all, so that the largest gradient is 1 whatever the Hessian's units.
        let column = |value: &dyn Fn(usize) -> f64| {
            (0..padded).map(|i| if i < size { value(i) as f32 } else { 0.0 }).collect()
        };
        Scaled {
            gradient: column(&|i| gradient[i] * lengths[i] / unit),
            room_below: column(&|i| (problem.lower[i] - x[i]) / lengths[i] / unit),
            room_above: column(&|i| (problem.upper[i] - x[i]) / lengths[i] / unit),
            strictness: column(&|i| unit / lengths[i] / aim),
            lengths,
        }
    }
}

enum Bound {
    Lower,
    Upper,
}

impl Scaled {
    /// Takes up to `count` steps, each along the coordinate that gains the most, and tells
    /// `record` of each. Returns how many there were.
    fn step(
        &mut self,
        matrix: &[f32],
        count: usize,
        mut record: impl FnMut(usize, f64, Option<Bound>),
    ) -> usize {
        let Self { gradient, room_below, room_above, lengths, .. } = self;
        let padded = gradient.len();
        vectorized(
            #[inline(always)]
            || {
                let (mut row, mut last) = (&matrix[..padded], 0.0_f32);
                for taken in 0..=count {
                    let mut best = 0;
                    let columns =
                        gradient.iter_mut().zip(row).zip(room_below.iter().zip(&*room_above));
                    for (i, ((g, h), (&below, &above))) in (0_u32..).zip(columns) {
                        *g = h.mul_add(last, *g);
                        let step = bounded(-*g, below, above);
                        let gain = (step * step.mul_add(0.5, *g)).abs();
                        best = best.max(gain.to_bits() >> INDEX_BITS << INDEX_BITS | i);
                    }
                    let i = (best % (1 << INDEX_BITS)) as usize;
                    if taken == count
                        || best >> INDEX_BITS == 0
                        || !f32::from_bits(best).is_finite()
                    {
                        return taken;
                    }
                    last = bounded(-gradient[i], room_below[i], room_above[i]);
                    row = &matrix[i * padded..][..padded];
                    room_below[i] -= last;
                    room_above[i] -= last;
                    let bound = match (room_below[i], room_above[i]) {
                        (0.0, _) => Some(Bound::Lower),
                        (_, 0.0) => Some(Bound::Upper),
                        _ => None,
                    };
                    record(i, f64::from(last) * lengths[i], bound);
                }
                count
            },
        )
    }

    fn is_stationary(&self) -> bool {
        let rooms = self.room_below.iter().zip(&self.room_above);
        let variables = self.gradient.iter().zip(&self.strictness).zip(rooms);
        variables.fold(true, |all, ((g, strictness), (&below, &above))| {
            let slope = g * strictness;
            all & ((slope <= 1.0) | (below >= 0.0)) & ((slope >= -1.0) | (above <= 0.0))
        })
    }
}

#[inline(always)]
fn bounded(value: f32, below: f32, above: f32) -> f32 {
    let value = if value > below { value } else { below };
    if value < above { value } else { above }
}

/// The Hessian projected on the equalities' null space, as `H − U A − A' U'`.
///
/// On feasible points it is the same function, but it has lost the curvature that no feasible
/// step meets, such as a kernel's constant part, which would make each coordinate step tiny.
struct Centring {
    /// The columns of `U`.
    pulls: Vec<Vec<f64>>,
    diagonal: Vec<f64>,
    mobility: Vec<f64>,
}

impl Centring {
    fn new(hessian: &Dense<f64>, problem: &Problem) -> Self {
        let (size, count) = (problem.size(), problem.totals.len());
        let mut diagonal: Vec<_> = (0..size).map(|i| hessian.row(i)[i]).collect();
        let mobility: Vec<_> = floored(&diagonal).map(f64::recip).collect();
        // V = M A' (A M A')⁻¹ spreads an equality's excess over the variables, by their mobility.
        let roots =
            Dense::from_fn(count, size, |k, i| problem.equalities[k][i] * mobility[i].sqrt());
        let mut spread = Dense::from_fn(count, size, |k, i| problem.equalities[k][i] * mobility[i]);
        match lifted_cholesky(self_product(view(&roots))) {
            Some(normal) => normal.solve_rows(view_mut(&mut spread).transpose_mut()),
            None => spread.values_mut().fill(0.0),
        }
        // U = H V − ½ A' (V' H V).
        let everyone: Vec<_> = (0..size).collect();
        let pull_of = |k| {
            let mut pull = vec![0.0; size];
            add_rows(&mut pull, hessian, &everyone, spread.row(k));
            let halves: Vec<_> = (0..count).map(|l| -dot(spread.row(l), &pull) / 2.0).collect();
            problem.plus_equalities(pull, &halves)
        };
        let pulls: Vec<_> = (0..count).map(pull_of).collect();
        for (pull, row) in pulls.iter().zip(&problem.equalities) {
            (0..size).for_each(|i| diagonal[i] -= 2.0 * pull[i] * row[i]);
        }
        Self { pulls, diagonal, mobility }
    }
}

/// Curvatures, with the flat ones raised so that they can be divided by.
pub(crate) fn floored(diagonal: &[f64]) -> impl Iterator<Item = f64> {
    let top = largest(diagonal.iter().copied());
    let floor = if top > 0.0 { 1e-10 * top } else { 1.0 };
    diagonal.iter().map(move |curvature| curvature.max(floor))
}
