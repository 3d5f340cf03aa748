//! Classifiers fitted by kernel ridge regression, to the labels or to the teacher's trust in them.

use tutelage_core::{Dense, Features, Monitor, Result, Sparse};
use tutelage_linalg::{Kernel, Ridge, RidgeFit, axpy, column_means, dot};

use crate::candidate::Candidate;
use crate::evaluation::mean;
use crate::fit::{Fit, Lesson};
use crate::problem::Problem;
use crate::space::Space;
use crate::teacher::explained;
use crate::{ClassReport, LowRank, Method, Options};
use tutelage_linalg::softmax;
use tutelage_linalg::spaced_rows;

/// The default cost, in the inverse of the kernel's variance. The ridge penalty is its inverse.
const COST: f64 = 1.0;
/// Rounds of guessing the target rows' labels.
const ROUNDS: usize = 5;
/// The log-odds that one standard deviation of the scores is worth in a guess.
const CONFIDENCE: f64 = 2.5;
/// The weight of a row that is only there to be predicted.
const BYSTANDER: f64 = 1e-8;

/// Fits each of `candidates`, on one kernel, and with one factorisation for each run of equal costs.
pub(crate) fn fit_each(
    problem: &Problem,
    space: &Space,
    lesson: &Lesson,
    candidates: &[&Candidate],
    monitor: &Monitor,
) -> Result<Vec<Fit>> {
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let (kernel, source) = (space.features.kernel, &space.features.rows);
    let can_guess = kernel != Kernel::Precomputed && !problem.task.several;
    let guessed =
        space.target.as_ref().filter(|_| can_guess).map(|target| target_rows(space, target));
    let rows = guessed.map_or(Ok(source.view()), |target| stacked(source, &target))?;
    let gram = Ridge::gram(kernel, &rows, None, &space.gram, monitor)?;
    let unit = space.features.variance()? * problem.mean_weight();
    let cost = |candidate: &Candidate| candidate.options.c.unwrap_or(COST * candidate.cost / unit);
    let is_adapted = rows.rows() > source.rows();

    let mut fits = Vec::new();
    for alike in candidates.chunk_by(|a, b| cost(a) == cost(b)) {
        let c = cost(alike[0]);
        let ridge = |target_weight| {
            let mut weights = lesson.weights.to_vec();
            weights.resize(rows.rows(), target_weight);
            Ridge::new(&gram, weights, 1.0 / c, monitor)
        };
        let shared = if is_adapted { None } else { Some(ridge(1.0)?) };
        for candidate in alike {
            let is_taught = candidate.method() == Method::Teacher;
            let labels = lesson.trust.as_ref().filter(|_| is_taught).unwrap_or(&lesson.positives);
            let fit = match &shared {
                Some(ridge) => ridge.fit(&signed(labels))?,
                None => self_trained(ridge, labels, rows.rows(), problem.task.rest.is_some())?,
            };
            let mut settings = Options { c: Some(c), ..candidate.settings() };
            space.record(&mut settings, is_taught);
            let targets = signed(labels);
            let functions = fit.expansion(&gram)?;
            let base = if is_taught { "Teacher" } else { "Ridge" };
            fits.push(Fit {
                name: format!("{base}{}", if is_adapted { "-DA" } else { "" }),
                classes: reports(problem, &fit, &targets),
                low_rank: gram.kept().map(|kept| LowRank { rank: functions.points(), kept }),
                domain_weights: None,
                shift: None,
                scaling: space.features.scaling.clone(),
                functions,
                settings,
            });
        }
    }
    Ok(fits)
}

/// Labels from 0 to 1 as targets from −1 to 1, which puts the threshold at 0.
fn signed(labels: &Dense<f64>) -> Dense<'static, f64> {
    labels.map(|label| 2.0 * label - 1.0)
}

fn reports(problem: &Problem, fit: &RidgeFit, targets: &Dense<f64>) -> Vec<ClassReport> {
    let report = |(class, label): (usize, &String)| {
        let objective =
            -dot(&fit.coefficients.row(class)[..targets.columns()], targets.row(class)) / 2.0;
        ClassReport {
            label: label.clone(),
            status: "converged".into(),
            objective,
            trace: vec![objective],
        }
    };
    problem.task.classes.iter().enumerate().map(report).collect()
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

/// The mean of two fits: to the training rows alone, and to those with the target rows, whose
/// labels are guessed in rounds. Each guess comes from a fit that leaves the row itself out, so a
/// wrong one does not confirm itself.
///
/// `ridge` factorises the problem with the given weight on the target rows, which come last.
fn self_trained<'a>(
    ridge: impl Fn(f64) -> Result<Ridge<'a>>,
    labels: &Dense<f64>,
    rows: usize,
    has_rest: bool,
) -> Result<RidgeFit> {
    let known = labels.columns();
    let label = |class, row| labels.row(class).get(row).copied().unwrap_or_default();
    let mut all = Dense::from_fn(labels.rows(), rows, label);
    let alone = ridge(BYSTANDER)?;
    let (cautious, mut scores) = (alone.fit(&signed(&all))?, alone.leave_one_out(&all)?);
    drop(alone);

    let together = ridge(1.0)?;
    let skill = |class| explained(labels.row(class), &scores.row(class)[..known]);
    let skill = mean((0..labels.rows()).map(skill)).unwrap_or_default();
    let shares = means(&by_row(labels, 0, has_rest));
    for round in 1..=ROUNDS {
        let guesses = guess(by_row(&scores, known, has_rest), &shares, skill);
        for class in 0..all.rows() {
            all.row_mut(class)[known..].copy_from_slice(&guesses.column(class));
        }
        if round < ROUNDS {
            scores = together.leave_one_out(&all)?;
        }
    }
    let mut fit = together.fit(&signed(&all))?;
    axpy(fit.coefficients.values_mut(), 1.0, cautious.coefficients.values());
    axpy(&mut fit.biases, 1.0, &cautious.biases);
    fit.coefficients.values_mut().iter_mut().chain(&mut fit.biases).for_each(|value| *value /= 2.0);
    Ok(fit)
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
/// merely lifted by the shift of domain. Its mean score is believed as far as the fit has `skill`,
/// the share of the labels' variance that it explains, and otherwise its share in `training`.
fn guess(mut scores: Dense<'static, f64>, training: &[f64], skill: f64) -> Dense<'static, f64> {
    let (means, width) = (means(&scores), scores.columns());
    scores.values_mut().chunks_mut(width).for_each(|row| axpy(row, -1.0, &means));
    let deviation = (dot(scores.values(), scores.values()) / scores.values().len() as f64).sqrt();
    for row in scores.values_mut().chunks_mut(width) {
        axpy(row, skill, &means);
        axpy(row, 1.0 - skill, training);
        row.iter_mut().for_each(|score| *score *= CONFIDENCE / deviation.max(1e-12));
        softmax(row);
    }
    scores
}
