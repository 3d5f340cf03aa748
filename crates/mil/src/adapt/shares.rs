//! The classes' shares of the target rows.
//!
//! Other shares move the mean of the rows just as an offset does, but they also change the shape of
//! the cloud, which no offset does. So a mixture is fitted to the target's centred scores, with a
//! Gaussian for each class at the place that it has among the training rows.

use tutelage_core::{Dense, Error, Features, Monitor, Result};
use tutelage_linalg::{Cholesky, Kernel, Scale, Scaling, axpy, dot, product, self_product};
use tutelage_linalg::{RidgeKernel, RidgeSolver, softmax, view};

use super::samples::{Samples, highest, mean_of_each};

/// Rounds of expectation and maximisation.
const ROUNDS: usize = 20;
/// Added to the covariance, relative to its mean diagonal. Scores sum to 1, and with few columns
/// they are flat in further directions.
const JITTER: f64 = 0.01;
/// A shift that weakens the classes' signal distorts their shape too, and can pass for other
/// shares. Those are believed if the signal is then weaker by less than this share,
const SLIGHT_LOSS: f64 = 0.2;
/// or if they leave less than this share of the loss that the presumed shares imply.
const LEFT_OF_THE_LOSS: f64 = 2.0 / 3.0;

/// The scores of the training rows and of the target rows. Each matrix has a column for each class.
struct Scores {
    /// A row for each class: its training rows' mean.
    means: Dense<'static, f64>,
    /// The covariance of the training rows about those.
    within: Dense<'static, f64>,
    /// A row for each target row, less their mean.
    target: Dense<'static, f64>,
    /// The classes' shares of the training rows.
    training: Vec<f64>,
}

/// A fitted mixture.
struct Mixture {
    shares: Vec<f64>,
    /// The distances between the classes' means, relative to those among the training rows.
    signal: f64,
    /// The mean logarithm, but for a constant.
    likelihood: f64,
}

/// The estimated shares, if the evidence for them is sound. Otherwise they are those of the training
/// rows or equal ones, whichever fit better.
pub(super) fn target_shares(samples: &Samples, monitor: &Monitor) -> Result<Vec<f64>> {
    let (scores, predicted) = Scores::new(samples, monitor)?;
    let likelier = |starts: [&[f64]; 2], are_free| {
        let [first, second] = starts.map(|start| scores.mixture(start, are_free, monitor));
        let (first, second) = (first?, second?);
        Ok::<_, Error>(if second.likelihood > first.likelihood { second } else { first })
    };
    let equal = normalised(scores.training.iter().map(|&share| f64::from(share > 0.0)).collect());
    let presumed = likelier([&scores.training, &equal], false)?;
    let estimated = likelier([&scores.training, &predicted], true)?;
    let is_sound = estimated.displaces(&presumed, samples.target.rows());
    Ok(if is_sound { estimated.shares } else { presumed.shares })
}

impl Mixture {
    /// Whether its shares are to be believed over the `presumed` ones, after a fit to so many `rows`.
    fn displaces(&self, presumed: &Self, rows: usize) -> bool {
        let loss = (1.0 - self.signal).max(0.0);
        // Each free share must pay for itself, by Akaike's criterion, and two more keep a single one
        // from doing so by chance. Free shares also absorb some of a distortion, which grows with the
        // loss, but they cannot feign one class in most rows.
        let has_majority = self.shares.iter().any(|&share| share > 0.5);
        let price = (self.shares.len() + 1) as f64 / rows as f64
            + if has_majority { 0.0 } else { loss / 2.0 };
        self.likelihood - presumed.likelihood > price
            && loss < SLIGHT_LOSS.max(LEFT_OF_THE_LOSS * (1.0 - presumed.signal))
    }
}

impl Scores {
    /// Those of a linear ridge regression, which an offset merely moves, and the classes' shares of
    /// its predictions for the target.
    fn new(samples: &Samples, monitor: &Monitor) -> Result<(Self, Vec<f64>)> {
        let scaling = Scaling::fit(Scale::Bounded, &samples.source, |_| 1.0, true);
        let (source, target) = (scaling.apply(&samples.source)?, scaling.apply(&samples.target)?);
        let kernel = RidgeKernel::new(Kernel::Linear, &source, None, &samples.gram, monitor)?;
        let weights = vec![1.0; source.rows()];
        let ridge = RidgeSolver::new(&kernel, weights, total_variance(&source), monitor)?;
        let mut target = ridge.fit(&samples.labels())?.functions.evaluate(&target, monitor)?;
        let held_out = ridge.leave_one_out(samples.labels())?;

        let (classes, training) = (samples.drawn(&samples.classes), samples.shares());
        let count = training.len();
        let mut residuals = Dense::from_fn(classes.len(), count, |row, c| held_out.row(c)[row]);
        let (mut means, mut sizes) = (Dense::zeros(count, count), vec![0.0; count]);
        classes.iter().for_each(|&class| sizes[class] += 1.0);
        for (row, &class) in classes.iter().enumerate() {
            axpy(means.row_mut(class), 1.0 / sizes[class], residuals.row(row));
        }
        for (row, &class) in classes.iter().enumerate() {
            axpy(residuals.row_mut(row), -1.0, means.row(class));
        }
        let within =
            self_product(view(&residuals).transpose()).map(|sum| sum / classes.len() as f64);

        let (mut predicted, centre) = (training.clone(), mean_of_each(&target));
        for row in target.values_mut().chunks_mut(count) {
            predicted[highest(row)] += 1.0;
            axpy(row, -1.0, &centre);
        }
        Ok((Self { means, within, target, training }, normalised(predicted)))
    }

    /// Fits the signal and a shared covariance, and the `shares` too if they `are_free`. The
    /// training rows count as one target row for each class, which steadies a small target.
    fn mixture(&self, shares: &[f64], are_free: bool, monitor: &Monitor) -> Result<Mixture> {
        let (rows, count) = (self.target.rows() as f64, shares.len());
        let scatter = self_product(view(&self.target).transpose());
        let trace = |matrix: &Dense<f64>| (0..count).map(|c| matrix.row(c)[c]).sum::<f64>();
        let jitter = JITTER * (trace(&self.within) + trace(&scatter) / rows) / count as f64 + 1e-12;
        let mut mixture = Mixture { shares: shares.to_vec(), signal: 1.0, likelihood: f64::MIN };
        let mut covariance = self.within.clone();
        for _ in 0..ROUNDS {
            monitor.check()?;
            (0..count).for_each(|c| covariance.row_mut(c)[c] += jitter);
            let Some(cholesky) = Cholesky::new(covariance) else { break };
            let precision = cholesky.inverse();
            let places = self.places(&mixture.shares).map(|place| mixture.signal * place);
            let pulls = product(view(&places), view(&precision));
            let prior = |c: usize| mixture.shares[c].ln() - dot(pulls.row(c), places.row(c)) / 2.0;
            let priors: Vec<f64> = (0..count).map(prior).collect();
            let mut posteriors = product(view(&self.target), view(&pulls).transpose());
            let evidence = posteriors.values_mut().chunks_mut(count).map(|row| {
                axpy(row, 1.0, &priors);
                softmax(row)
            });
            let spread: f64 = dot(precision.values(), scatter.values());
            mixture.likelihood =
                (evidence.sum::<f64>() - spread / 2.0) / rows - cholesky.log_determinant() / 2.0;

            let found = mean_of_each(&posteriors);
            if are_free {
                let size = |c: usize| rows * found[c] + count as f64 * self.training[c];
                mixture.shares = normalised((0..count).map(size).collect());
            }
            let mut places = self.places(&mixture.shares);
            let sums = product(view(&posteriors).transpose(), view(&self.target));
            let across = product(view(&places).transpose(), view(&sums));
            for (c, share) in found.iter().enumerate() {
                places.row_mut(c).iter_mut().for_each(|place| *place *= (rows * share).sqrt());
            }
            let between = self_product(view(&places).transpose());
            let weighed =
                |matrix: &Dense<f64>| dot::<f64, f64>(precision.values(), matrix.values());
            let signal = (weighed(&across) / weighed(&between).max(f64::MIN_POSITIVE)).max(0.0);
            covariance = Dense::from_fn(count, count, |i, j| {
                let explained = across.row(i)[j] + across.row(j)[i] - signal * between.row(i)[j];
                let own = scatter.row(i)[j] - signal * explained;
                (own + count as f64 * self.within.row(i)[j]) / (rows + count as f64)
            });
            mixture.signal = signal;
        }
        Ok(mixture)
    }

    /// The classes' means, about the mean of a mixture with these `shares`.
    fn places(&self, shares: &[f64]) -> Dense<'static, f64> {
        let mut centre = vec![0.0; shares.len()];
        shares
            .iter()
            .enumerate()
            .for_each(|(c, &share)| axpy(&mut centre, share, self.means.row(c)));
        Dense::from_fn(shares.len(), shares.len(), |c, j| self.means.row(c)[j] - centre[j])
    }
}

fn total_variance(rows: &Features) -> f64 {
    Kernel::rbf_for(rows).gamma().map_or(1.0, |gamma| 0.5 / gamma)
}

fn normalised(mut sizes: Vec<f64>) -> Vec<f64> {
    let total: f64 = sizes.iter().sum();
    sizes.iter_mut().for_each(|size| *size /= total);
    sizes
}
