//! One proximal round: minimises `φ` by Newton steps with a line search.

use tutelage_core::Result;
use tutelage_linalg::{axpy, dot, vectorized};

use super::{Linearisation, Scales, System};
use crate::Problem;
use crate::iterate::Iterate;
use crate::solver::Context;

/// Steps after which a round with a smaller step size is the better bet.
const MOST_STEPS: usize = 60;

pub(super) struct Round<'a> {
    pub(super) problem: &'a Problem,
    pub(super) scales: &'a Scales,
    pub(super) step_size: f64,
    /// `(x̄, λ̄)`.
    pub(super) centre: &'a Iterate,
}

#[derive(Clone, Copy)]
pub(super) enum Outcome {
    Solved { steps: usize },
    TooSlow,
    Singular,
}

impl Round<'_> {
    /// Moves `point` and `reduced = Hw + c + A'λ` to the round's solution. If it fails, `x` stays.
    pub(super) fn solve(
        &self,
        system: &mut dyn System,
        point: &mut Iterate,
        reduced: &mut [f64],
        context: &mut Context,
    ) -> Result<Outcome> {
        let Self { problem, scales, step_size, centre } = *self;
        let size = problem.size();
        let (mut unclipped, mut x) = (vec![0.0; size], vec![0.0; size]);
        let (mut free, mut is_exact) = (Vec::new(), false);
        for steps in 0..MOST_STEPS {
            context.monitor.check()?;
            let (mut travel, mut has_crossed) = (0.0, false);
            let were_free = std::mem::take(&mut free);
            for i in 0..size {
                let step = step_size * scales.steps[i];
                unclipped[i] = centre.x[i] - step * reduced[i];
                let clipped = problem.clip(i, unclipped[i]);
                if problem.is_free(i, clipped) {
                    free.push(i);
                } else {
                    has_crossed |= clipped != x[i];
                }
                x[i] = clipped;
                travel += (clipped - centre.x[i]).powi(2) / step;
            }
            let (mut imbalance, mut gap) = (problem.excess(&x), system.mismatch(&x, &free));
            for (k, imbalance) in imbalance.iter_mut().enumerate() {
                let (penalty, moved) =
                    (step_size * scales.penalties[k], point.multipliers[k] - centre.multipliers[k]);
                *imbalance -= moved / penalty;
                gap += penalty * imbalance.powi(2);
                travel += moved * moved / penalty;
            }
            // The duality gap bounds the error, which need only be small beside the distance gone.
            if steps > 0 && (gap <= travel / 4.0 || (is_exact && !has_crossed && free == were_free))
            {
                point.x = x;
                return Ok(Outcome::Solved { steps });
            }

            context.effort.newton_steps += 1;
            let at = Linearisation {
                problem,
                scales,
                step_size,
                free: &free,
                imbalance: &imbalance,
                monitor: context.monitor,
            };
            let Some(direction) = system.direction(&at) else { return Ok(Outcome::Singular) };
            let slope = direction.slope - dot(&imbalance, &direction.multipliers);
            let changes = direction.multipliers.iter().zip(&scales.penalties);
            let curvature =
                direction.curvature + changes.map(|(d, p)| d * d / (step_size * p)).sum::<f64>();
            let change = problem.plus_equalities(direction.product, &direction.multipliers);
            if !(slope + curvature).is_finite() {
                return Ok(Outcome::Singular);
            }
            let length = if slope < 0.0 {
                self.search(&unclipped, &x, &change, slope, curvature)
            } else {
                1.0
            };
            is_exact = direction.is_exact && length == 1.0;
            system.advance(length);
            axpy(reduced, length, &change);
            axpy(&mut point.multipliers, length, &direction.multipliers);
        }
        Ok(Outcome::TooSlow)
    }

    /// The step length at which `φ` stops falling. Its derivative is piecewise linear, and rises.
    fn search(
        &self,
        unclipped: &[f64],
        x: &[f64],
        change: &[f64],
        slope: f64,
        curvature: f64,
    ) -> f64 {
        let (mut short, mut long, mut length) = (0.0, f64::INFINITY, 1.0);
        for _ in 0..50 {
            let (rise, bend) = self.derivatives(unclipped, x, change, length);
            let (first, second) = (slope + length * curvature + rise, curvature + bend);
            if first.abs() <= -0.01 * slope {
                return length;
            }
            if first < 0.0 {
                short = length
            } else {
                long = length
            }
            let guess = length - first / second;
            length = match (short < guess && guess < long, short > 0.0) {
                (true, _) => guess,
                _ if long.is_infinite() => return short,
                (false, true) => (short * long).sqrt(),
                (false, false) => long / 16.0,
            };
        }
        short
    }

    /// The box's share of the first and second derivatives of `φ`, the first relative to length 0.
    fn derivatives(&self, unclipped: &[f64], x: &[f64], change: &[f64], length: f64) -> (f64, f64) {
        const LANES: usize = 64;
        let (mut rise, mut bend) = ([0.0; LANES], [0.0; LANES]);
        let (lower, upper, steps) = (&self.problem.lower, &self.problem.upper, &self.scales.steps);
        vectorized(
            #[inline(always)]
            || {
                for start in (0..x.len()).step_by(LANES) {
                    let count = LANES.min(x.len() - start);
                    let [u, x, g, l, h, s] = [unclipped, x, change, lower, upper, steps]
                        .map(|all| &all[start..][..count]);
                    for i in 0..count {
                        let speed = self.step_size * s[i] * g[i];
                        let moved = u[i] - length * speed;
                        rise[i] += g[i] * (x[i] - moved.max(l[i]).min(h[i]));
                        bend[i] += if (l[i] < moved) & (moved < h[i]) { speed * g[i] } else { 0.0 };
                    }
                }
            },
        );
        (rise.iter().sum(), bend.iter().sum())
    }
}
