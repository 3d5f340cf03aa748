//! Learning from the target rows' guessed labels.

use tutelage_core::{Dense, Features, Result, Sparse, mean};
use tutelage_linalg::{Kernel, Ridge, RidgeFit, axpy, column_means, dot, softmax, spaced_rows};

use crate::explained::explained;
use crate::ridge::signed;
use crate::space::Space;

/// The weight of a row that is only there to be predicted.
const NEGLIGIBLE_WEIGHT: f64 = 1e-8;

/// Guesses soft labels for the target rows, and learns from them too (Bruzzone and Marconcini,
/// 2010). Each guess comes from a fit that leaves the row itself out, so a wrong one does not
/// confirm itself. A [`RidgeRegression`](crate::RidgeRegression) does this whenever it has a target.
///
/// ```
/// use tutelage_mil::{RidgeRegression, SelfTraining};
///
/// let self_training = SelfTraining { rounds: 2, ..SelfTraining::default() };
/// let learner = RidgeRegression { self_training, ..RidgeRegression::default() };
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SelfTraining {
    /// How often the labels are guessed.
    pub rounds: usize,
    /// The log-odds that one standard deviation of the scores is worth in a guess.
    pub confidence: f64,
}

impl Default for SelfTraining {
    fn default() -> Self {
        Self { rounds: 5, confidence: 2.5 }
    }
}

/// The target rows whose labels are guessed: fewer, if that keeps the regression exact.
fn target_rows(space: &Space, target: &Features) -> Features<'static> {
    const COUNTS: [usize; 3] = [2048, 1024, 512];
    let (kernel, source) = (space.features.kernel, &space.features.rows);
    let is_exact = |&count: &usize| {
        let rows = source.rows() + count.min(target.rows());
        Ridge::is_exact(kernel, rows, source.columns(), space.gram.memory)
    };
    let most = COUNTS.into_iter().find(is_exact).unwrap_or(COUNTS[0]);
    spaced_rows(target, most)
}

fn stacked(top: &Features, bottom: &Features) -> Result<Features<'static>> {
    if let Features::Sparse(top) = top {
        let bottom = bottom.to_sparse();
        let rows = [&**top, &bottom]
            .into_iter()
            .flat_map(|part| (0..part.rows()).map(|row| part.entries(row)));
        return Sparse::from_rows(top.columns(), rows).map(Features::from);
    }
    let values = [top.to_dense().values(), bottom.to_dense().values()].concat();
    Features::dense(top.rows() + bottom.rows(), top.columns(), values)
}

impl SelfTraining {
    /// The training rows and then the target rows, if those can be given labels.
    pub(crate) fn joint_rows(&self, space: &Space) -> Result<Option<Features<'static>>> {
        let can_guess = space.features.kernel != Kernel::Precomputed && space.data.is_exclusive();
        let target = space.target.as_ref().filter(|_| can_guess && self.rounds > 0);
        target.map(|rows| stacked(&space.features.rows, &target_rows(space, rows))).transpose()
    }

    /// The mean of two fits: to the training rows alone, and to those with the target rows.
    ///
    /// `ridge` factorises the problem with the given weight on the target rows, which come last.
    pub(crate) fn fit<'a>(
        &self,
        ridge: impl Fn(f64) -> Result<Ridge<'a>>,
        labels: &Dense<f64>,
        rows: usize,
        has_rest: bool,
    ) -> Result<RidgeFit> {
        let known = labels.columns();
        let label = |class, row| labels.row(class).get(row).copied().unwrap_or_default();
        let mut all = Dense::from_fn(labels.rows(), rows, label);
        let alone = ridge(NEGLIGIBLE_WEIGHT)?;
        let (cautious, mut scores) = (alone.fit(&signed(&all))?, alone.leave_one_out(&all)?);
        drop(alone);

        let together = ridge(1.0)?;
        let skill = |class| explained(labels.row(class), &scores.row(class)[..known]);
        let skill = mean((0..labels.rows()).map(skill)).unwrap_or_default();
        let shares = means(&by_row(labels, 0, has_rest));
        for round in 1..=self.rounds {
            let guesses = guess(by_row(&scores, known, has_rest), &shares, skill, self.confidence);
            for class in 0..all.rows() {
                all.row_mut(class)[known..].copy_from_slice(&guesses.column(class));
            }
            if round < self.rounds {
                scores = together.leave_one_out(&all)?;
            }
        }
        let mut fit = together.fit(&signed(&all))?;
        axpy(fit.coefficients.values_mut(), 1.0, cautious.coefficients.values());
        axpy(&mut fit.biases, 1.0, &cautious.biases);
        fit.coefficients
            .values_mut()
            .iter_mut()
            .chain(&mut fit.biases)
            .for_each(|value| *value /= 2.0);
        Ok(fit)
    }
}

/// A row for each column of `values` from `first` on, with what the classes leave to the rest.
fn by_row(values: &Dense<f64>, first: usize, has_rest: bool) -> Dense<'static, f64> {
    let classes = values.rows();
    Dense::from_fn(values.columns() - first, classes + usize::from(has_rest), |row, class| {
        let of = |class| values.row(class)[first + row];
        if class < classes { of(class) } else { 1.0 - (0..classes).map(of).sum::<f64>() }
    })
}

/// Each column's mean.
fn means(values: &Dense<f64>) -> Vec<f64> {
    column_means(&values.slice(0..values.rows()).into())
}

/// Soft labels from scores. A class that scores high on all rows may be common in the target, or
/// merely raised by the shift of domain. Its mean score is believed as far as the fit has `skill`,
/// the share of the labels' variance that it explains, and otherwise its share in `training`.
fn guess(
    mut scores: Dense<'static, f64>,
    training: &[f64],
    skill: f64,
    confidence: f64,
) -> Dense<'static, f64> {
    let (means, width) = (means(&scores), scores.columns());
    scores.values_mut().chunks_mut(width).for_each(|row| axpy(row, -1.0, &means));
    let deviation = (dot(scores.values(), scores.values()) / scores.values().len() as f64).sqrt();
    for row in scores.values_mut().chunks_mut(width) {
        axpy(row, skill, &means);
        axpy(row, 1.0 - skill, training);
        row.iter_mut().for_each(|score| *score *= confidence / deviation.max(1e-12));
        softmax(row);
    }
    scores
}
