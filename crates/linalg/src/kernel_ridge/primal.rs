//! The solution on a factor `F`, from a factorisation of `Z' W Z + penalty`, where `Z` is the
//! factor less its weighted mean. The factor passes through a band of rows at a time.

use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;
use tutelage_core::{Dense, Features, Monitor, Result, block_ranges};

use super::kernel::{BAND, Factor};
use super::{RidgeSolution, factorise, held_out};
use crate::gram::weighted_sum;
use crate::{
    Basis, Cholesky, Expansion, Kernel, MatRef, Real, add_lower, axpy, column_means, dot, product,
    row_axpy, view, view_mut,
};

#[derive(Debug)]
pub(super) struct Primal<'a> {
    factor: &'a Factor<'a>,
    pub(super) weights: Vec<f64>,
    total_weight: f64,
    pub(super) penalty: f64,
    mean: Vec<f64>,
    cholesky: Cholesky,
    /// One minus each row's leverage.
    residual_shares: OnceLock<Vec<f64>>,
}

/// Linear functions of the factor's rows.
pub(super) struct Planes {
    /// A row for each function.
    pub(super) slopes: Dense<'static, f64>,
    pub(super) biases: Vec<f64>,
}

impl<'a> Primal<'a> {
    pub(super) fn new(
        factor: &'a Factor<'a>,
        weights: Vec<f64>,
        penalty: f64,
        monitor: &Monitor,
    ) -> Result<Self> {
        // Moments are taken about a point near the mean, where an offset cannot cancel their digits.
        let (size, rank) = (weights.len(), factor.rank());
        let origin = column_means(&factor.band(0..size.min(BAND)));
        let (mut matrix, mut offset) = (Dense::zeros(rank, rank), vec![0.0; rank]);
        for rows in block_ranges(size, 2 * BAND) {
            monitor.check()?;
            let weights = &weights[rows.clone()];
            let band = centred(&factor.band(rows), &origin, weights);
            (0..band.rows()).for_each(|i| axpy(&mut offset, weights[i].sqrt(), band.row(i)));
            let upper = view_mut(&mut matrix).transpose_mut();
            add_lower(upper, view(&band).transpose(), view(&band), 1.0);
        }
        let (total_weight, mut mean) = (weights.iter().sum::<f64>(), origin);
        for i in 0..rank {
            axpy(matrix.row_mut(i), -offset[i] / total_weight, &offset);
            matrix.row_mut(i)[i] += penalty;
        }
        axpy(&mut mean, 1.0 / total_weight, &offset);
        let (cholesky, residual_shares) = (factorise(matrix)?, OnceLock::new());
        Ok(Self { factor, weights, total_weight, penalty, mean, cholesky, residual_shares })
    }

    pub(super) fn fit<T: Real>(
        &self,
        targets: &Dense<T>,
        monitor: &Monitor,
    ) -> Result<RidgeSolution> {
        let (mut planes, mut losses) = self.solve(targets, monitor)?;
        let functions = match (self.factor.map(), self.factor.remainder(monitor)?) {
            (None, _) => Expansion::new(None, planes.slopes, planes.biases)?,
            (Some(map), None) => {
                expansion(map.basis().clone(), map.on_landmarks(&planes.slopes), planes.biases)?
            }
            (Some(map), Some(remainder)) => {
                let on_landmarks = |planes: &Planes| {
                    let weights = map.on_landmarks(&planes.slopes);
                    expansion(map.basis().clone(), weights, planes.biases.clone())
                };
                let (plain, plain_losses) = (on_landmarks(&planes)?, losses.clone());
                let own = remainder.refine(self, targets, &mut planes, &mut losses, monitor)?;
                let zeros = vec![0.0; own.rows()];
                let own = expansion(remainder.basis().clone(), own.map(f64::from), zeros)?;
                let refined = on_landmarks(&planes)?.plus(&own)?;

                let share = remainder.useful_share(self, targets, [&plain, &refined], monitor)?;
                // The objective is a parabola along the way, with its least value at the end.
                for (loss, plain) in losses.iter_mut().zip(plain_losses) {
                    *loss += (1.0 - share).powi(2) * (plain - *loss);
                }
                if share == 0.0 {
                    plain
                } else if share == 1.0 {
                    refined
                } else {
                    plain.mapped(1.0 - share, 0.0).plus(&refined.mapped(share, 0.0))?
                }
            }
        };
        Ok(RidgeSolution { functions, objectives: losses.iter().map(|loss| -loss / 2.0).collect() })
    }

    pub(super) fn leave_one_out<T: Real>(
        &self,
        mut targets: Dense<'static, T>,
        monitor: &Monitor,
    ) -> Result<Dense<'static, T>> {
        let (planes, _) = self.solve(&targets, monitor)?;
        let (known, mut found) = (self.residual_shares.get(), Vec::new());
        let bands: Vec<_> = block_ranges(targets.columns(), BAND).collect();
        for bands in bands.chunks(2 * rayon::current_num_threads()) {
            monitor.check()?;
            let evaluate = |rows: &Range<usize>| {
                let band = self.factor.band(rows.clone());
                let shares = match known {
                    Some(shares) => shares[rows.clone()].to_vec(),
                    None => self.shares_of(&band, &self.weights[rows.clone()]),
                };
                (planes.values(&band), shares)
            };
            let evaluated: Vec<_> = bands.par_iter().map(evaluate).collect();
            for (rows, (values, shares)) in bands.iter().zip(evaluated) {
                for f in 0..values.rows() {
                    let own = targets.row_mut(f)[rows.clone()].iter_mut();
                    for ((target, value), &share) in own.zip(values.row(f)).zip(&shares) {
                        let given: f64 = (*target).into();
                        *target = T::from_f64(held_out(given, given - value, share));
                    }
                }
                found.extend(shares);
            }
        }
        self.residual_shares.get_or_init(|| found);
        Ok(targets)
    }

    /// The best planes, and for each the least value of the objective over the penalty.
    fn solve<T: Real>(&self, targets: &Dense<T>, monitor: &Monitor) -> Result<(Planes, Vec<f64>)> {
        let functions = 0..targets.rows();
        let level = |f| dot(targets.row(f), &self.weights) / self.total_weight;
        let levels: Vec<f64> = functions.clone().map(level).collect();
        let moments = sum_bands(0..targets.columns(), &|rows| {
            monitor.check()?;
            let pulls = Dense::from_fn(targets.rows(), rows.len(), |f, at| {
                let row = rows.start + at;
                self.weights[row] * (targets.row(f)[row].into() - levels[f])
            });
            Ok(times(&pulls, &self.factor.band(rows), false))
        })?;
        let planes = self.planes(moments.clone(), levels.clone());
        let loss = |f| {
            let square = |(&y, weight): (&T, &f64)| weight * f64::powi(y.into() - levels[f], 2);
            let variation: f64 = targets.row(f).iter().zip(&self.weights).map(square).sum();
            (variation - dot(moments.row(f), planes.slopes.row(f))) / self.penalty
        };
        let losses = functions.map(loss).collect();
        Ok((planes, losses))
    }

    /// The best planes for targets that are zero but on some rows, which `features` and `pulls`, the
    /// targets times their weights, describe.
    pub(super) fn solve_sparse(&self, features: &Features, pulls: &Dense<f64>) -> Planes {
        let (mut moments, mut levels) = (times(pulls, features, false), Vec::new());
        for f in 0..pulls.rows() {
            let total: f64 = pulls.row(f).iter().sum();
            axpy(moments.row_mut(f), -total, &self.mean);
            levels.push(total / self.total_weight);
        }
        self.planes(moments, levels)
    }

    /// The planes for targets with the given `Z' W y` and weighted means.
    fn planes(&self, mut slopes: Dense<'static, f64>, mut biases: Vec<f64>) -> Planes {
        self.cholesky.solve_rows(view_mut(&mut slopes));
        (0..slopes.rows()).for_each(|f| biases[f] -= dot(slopes.row(f), &self.mean));
        Planes { slopes, biases }
    }

    fn shares_of(&self, band: &Features, weights: &[f64]) -> Vec<f64> {
        let mut band = centred(band, &self.mean, weights);
        self.cholesky.whiten_rows(view_mut(&mut band));
        let leverage = |i: usize| weights[i] / self.total_weight + dot(band.row(i), band.row(i));
        (0..band.rows()).map(|i| 1.0 - leverage(i)).collect()
    }
}

impl Planes {
    /// A row for each function, and a column for each row of `band`.
    pub(super) fn values(&self, band: &Features) -> Dense<'static, f64> {
        let mut values = times(&self.slopes, band, true);
        for (f, bias) in self.biases.iter().enumerate() {
            values.row_mut(f).iter_mut().for_each(|value| *value += bias);
        }
        values
    }

    pub(super) fn subtract(&mut self, other: &Self) {
        axpy(self.slopes.values_mut(), -1.0, other.slopes.values());
        axpy(&mut self.biases, -1.0, &other.biases);
    }
}

/// `left · band`, or `left · band'`, in the band's precision.
pub(super) fn times(left: &Dense<f64>, band: &Features, transposes: bool) -> Dense<'static, f64> {
    fn turned<T>(matrix: MatRef<T>, transposes: bool) -> MatRef<T> {
        if transposes { matrix.transpose() } else { matrix }
    }
    if let Features::F32(band) = band {
        let left = left.map(f32::from_f64);
        return product(view(&left), turned(view(band), transposes)).map(f64::from);
    }
    product(view(left), turned(view(&band.to_dense()), transposes))
}

/// Sums `term` over the bands of `rows`, in parallel but in a fixed order.
fn sum_bands(
    rows: Range<usize>,
    term: &(impl Fn(Range<usize>) -> Result<Dense<'static, f64>> + Sync),
) -> Result<Dense<'static, f64>> {
    if rows.len() <= BAND {
        return term(rows);
    }
    let middle = rows.start + (rows.len() / 2).next_multiple_of(BAND);
    let (first, last) =
        rayon::join(|| sum_bands(rows.start..middle, term), || sum_bands(middle..rows.end, term));
    let mut sum = first?;
    axpy(sum.values_mut(), 1.0, last?.values());
    Ok(sum)
}

/// `√wᵢ (zᵢ − origin)` for each row `zᵢ` of a band.
fn centred(band: &Features, origin: &[f64], weights: &[f64]) -> Dense<'static, f64> {
    let mut centred = Dense::zeros(band.rows(), origin.len());
    for (row, weight) in weights.iter().enumerate() {
        row_axpy(centred.row_mut(row), weight.sqrt(), band.row(row));
        axpy(centred.row_mut(row), -weight.sqrt(), origin);
    }
    centred
}

/// The functions with these weights on a basis. Linear ones need not keep its points.
fn expansion(
    basis: Basis<'static>,
    weights: Dense<'static, f64>,
    biases: Vec<f64>,
) -> Result<Expansion> {
    if basis.kernel() != Kernel::Linear {
        return Expansion::new(Some(basis), weights, biases);
    }
    let sums = (0..weights.rows()).flat_map(|f| weighted_sum(basis.points(), weights.row(f)));
    let slopes = Dense::new(weights.rows(), basis.columns(), sums.collect::<Vec<_>>())?;
    Expansion::new(None, slopes, biases)
}
