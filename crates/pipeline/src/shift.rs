//! Whether the target rows differ from the training rows by more than chance and class shares.

use tutelage_core::{Bags, Dense, Features, Result};
use tutelage_eval::stratified_sample;
use tutelage_linalg::{Kernel, dot};

use crate::Scale;
use crate::problem::{Problem, select};
use crate::scaling::Scaling;
use crate::space::spaced;

/// The rows of each sample that are compared. More would find shifts too slight to matter.
const ROWS: usize = 1000;
/// Fewer target rows say too little of their domain.
const LEAST_TARGET_ROWS: usize = 20;
/// The standard deviations of chance by which a real shift stands out.
const SIGNIFICANCE: f64 = 3.0;

/// The outcome of comparing the two samples in an RBF kernel's feature space.
pub(crate) struct Comparison {
    /// The maximum mean discrepancy.
    pub mmd: f64,
    /// Whether it is significant even once the classes' shares are free to match the target's.
    pub is_shifted: bool,
    /// Row weights that give the classes those shares.
    pub weights: Vec<f64>,
}

/// The kernel within a sample of the training rows, and towards a sample of the target rows.
struct Kernels {
    sample: Vec<usize>,
    own: Dense<'static, f64>,
    across: Vec<f64>,
    within_target: f64,
    target_rows: usize,
}

/// Compares the problem's rows with `target`, after `scale`.
pub(crate) fn compare(
    problem: &Problem,
    target: &Features,
    scale: Scale,
    seed: u64,
) -> Result<Comparison> {
    let strata = problem.strata()?;
    let kernels = Kernels::new(problem, &strata, target, scale, seed)?;
    let sampled = select(&strata, &kernels.sample);
    let classes = strata.iter().max().map_or(0, |last| last + 1);
    let shares = kernels.matching_shares(&sampled, classes);

    let (variance, chance) = kernels.chance();
    let pairs = |bags: &Bags| bags.members().iter().map(|bag| bag.len().pow(2)).sum::<usize>();
    let rows = sampled.len() as f64;
    // The rows of a bag are no independent evidence, and the target's are taken to be alike.
    let clumping = problem
        .bags
        .as_ref()
        .map_or(1.0, |bags| pairs(&bags.select(&kernels.sample)) as f64 / rows);
    let expected = variance * clumping * (1.0 / rows + 1.0 / kernels.target_rows as f64);
    let unexplained = kernels.squared_mmd(&spread(&shares, &sampled));
    Ok(Comparison {
        mmd: kernels.squared_mmd(&vec![1.0; sampled.len()]).sqrt(),
        is_shifted: target.rows() >= LEAST_TARGET_ROWS
            && unexplained > expected * (1.0 + SIGNIFICANCE * chance),
        weights: spread(&shares, &strata),
    })
}

/// The maximum mean discrepancy between the problem's rows, under `weights`, and `target`.
pub(crate) fn mmd(
    problem: &Problem,
    weights: &[f64],
    target: &Features,
    scale: Scale,
    seed: u64,
) -> Result<f64> {
    let kernels = Kernels::new(problem, &problem.strata()?, target, scale, seed)?;
    Ok(kernels.squared_mmd(&select(weights, &kernels.sample)).sqrt())
}

/// Each class's share, divided among its rows.
fn spread(shares: &[f64], strata: &[usize]) -> Vec<f64> {
    let mut counts = vec![0.0; shares.len()];
    strata.iter().for_each(|&class| counts[class] += 1.0);
    strata.iter().map(|&class| shares[class] / counts[class]).collect()
}

impl Kernels {
    fn new(
        problem: &Problem,
        strata: &[usize],
        target: &Features,
        scale: Scale,
        seed: u64,
    ) -> Result<Self> {
        let sample = stratified_sample(strata, None, ROWS, 1, seed)?;
        let source = problem.features.select(&sample);
        let target = target.select(&spaced(target.rows(), ROWS).collect::<Vec<_>>());
        let scaling = Scaling::fit(scale, &source, |_| 1.0, true);
        let (source, target) = (scaling.apply(&source)?, scaling.apply(&target)?);
        let kernel = Kernel::rbf_for(&source);
        let row_means = |matrix: Dense<f64>| -> Vec<f64> {
            (0..matrix.rows()).map(|i| mean(matrix.row(i))).collect()
        };
        Ok(Self {
            own: kernel.matrix(&source, &source)?,
            across: row_means(kernel.matrix(&source, &target)?),
            within_target: mean(kernel.matrix(&target, &target)?.values()),
            target_rows: target.rows(),
            sample,
        })
    }

    fn squared_mmd(&self, weights: &[f64]) -> f64 {
        let total: f64 = weights.iter().sum();
        let own: f64 =
            weights.iter().enumerate().map(|(i, w)| w * dot(self.own.row(i), weights)).sum();
        (own / (total * total) - 2.0 * dot(&self.across, weights) / total + self.within_target)
            .max(0.0)
    }

    /// The rows' variance and, for two samples of one distribution, the squared MMD's standard
    /// deviation as a share of its mean.
    fn chance(&self) -> (f64, f64) {
        let rows = self.own.rows();
        let means: Vec<_> = (0..rows).map(|i| mean(self.own.row(i))).collect();
        let overall = mean(&means);
        let centred = |(i, j): (usize, usize)| self.own.row(i)[j] - means[i] - means[j] + overall;
        let pairs = (0..rows).flat_map(|i| (0..i).map(move |j| (i, j)));
        let squares: f64 = pairs.map(|pair| centred(pair).powi(2)).sum();
        (1.0 - overall, 2.0 * squares.sqrt() / rows as f64 / (1.0 - overall))
    }

    /// The mix of the classes' means that lies nearest the target's mean, by exponentiated gradient.
    fn matching_shares(&self, strata: &[usize], classes: usize) -> Vec<f64> {
        let evenly = spread(&vec![1.0; classes], strata);
        let (mut between, mut pull) = (Dense::<f64>::zeros(classes, classes), vec![0.0; classes]);
        let mut shares = vec![0.0; classes];
        for (i, &class) in strata.iter().enumerate() {
            shares[class] += 1.0 / strata.len() as f64;
            pull[class] += evenly[i] * self.across[i];
            for (j, &other) in strata.iter().enumerate() {
                between.row_mut(class)[other] += evenly[i] * evenly[j] * self.own.row(i)[j];
            }
        }
        // The largest squared distance of a class's mean from the overall one bounds the curvature.
        let towards: Vec<_> = (0..classes).map(|class| dot(between.row(class), &shares)).collect();
        let distance = |c: usize| between.row(c)[c] - 2.0 * towards[c] + dot(&towards, &shares);
        let curvature =
            (0..classes).filter(|&c| shares[c] > 0.0).map(distance).fold(1e-6, f64::max);
        for _ in 0..300 {
            let gradient = |c: usize| dot(between.row(c), &shares) - pull[c];
            let mut next: Vec<_> =
                (0..classes).map(|c| shares[c].ln() - gradient(c) / curvature).collect();
            crate::calibration::softmax(&mut next);
            shares = next;
        }
        shares
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
