//! Whether, and how, the target rows differ from the training rows.

use tutelage_core::{Bags, Dense, Result};
use tutelage_linalg::{Kernel, Scaling, dot, softmax};

use super::samples::{LEAST_TARGET_ROWS, Samples};

/// The standard deviations of chance by which a real difference stands out.
const SIGNIFICANCE: f64 = 3.0;
/// Of the squared MMD that the classes' shares leave, the share that reweighting the training rows
/// one by one may leave of a selection.
const LEFT_OF_A_SELECTION: f64 = 0.1;
/// Steps towards the nearest mix of points.
const STEPS: usize = 300;

/// What sets the target rows apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difference {
    /// Only chance and the classes' shares.
    None,
    /// They are rows like the training rows, in other proportions. Aligning the domains would move
    /// them across the classes' boundaries.
    Selection,
    /// The features themselves have changed.
    Features,
}

/// The kernel within a sample of the training rows, and towards a sample of the target rows.
struct Kernels {
    own: Dense<'static, f64>,
    across: Vec<f64>,
    within_target: f64,
}

impl Samples {
    /// What sets the two apart after `scaling`, and their MMD. `bags` are those of all training rows.
    pub(super) fn compare(
        &self,
        scaling: &Scaling,
        bags: Option<&Bags>,
    ) -> Result<(Difference, f64)> {
        let (kernels, rows) = (Kernels::new(self, scaling, scaling)?, self.rows.len() as f64);
        let (variance, chance) = kernels.chance();
        let pairs = |bags: &Bags| bags.members().iter().map(|bag| bag.len().pow(2)).sum::<usize>();
        // The rows of a bag are no independent evidence, and the target's are taken to be alike.
        let clumping = bags.map_or(1.0, |bags| pairs(&bags.select(&self.rows)) as f64 / rows);
        let expected = variance * clumping * (1.0 / rows + 1.0 / self.target.rows() as f64);

        let evenly = vec![1.0 / rows; self.rows.len()];
        let whole = kernels.squared_mmd(&evenly);
        let by_class = kernels.squared_mmd(&self.drawn(&self.class_weights(&kernels)));
        let by_row = || kernels.squared_mmd(&nearest_mix(&kernels.own, &kernels.across, evenly));
        let is_shifted = self.target.rows() >= LEAST_TARGET_ROWS
            && by_class > expected * (1.0 + SIGNIFICANCE * chance);
        let difference = match is_shifted {
            false => Difference::None,
            true if by_row() < LEFT_OF_A_SELECTION * by_class => Difference::Selection,
            true => Difference::Features,
        };
        Ok((difference, whole.sqrt()))
    }

    /// The MMD once each sample has gone through its map, with a weight for every training row.
    pub(super) fn mmd(
        &self,
        of_source: &Scaling,
        of_target: &Scaling,
        weights: &[f64],
    ) -> Result<f64> {
        Ok(Kernels::new(self, of_source, of_target)?.squared_mmd(&self.drawn(weights)).sqrt())
    }

    /// Row weights from the mix of the classes' means that lies nearest the target's mean.
    fn class_weights(&self, kernels: &Kernels) -> Vec<f64> {
        let classes = self.count;
        let (strata, mut counts) = (self.drawn(&self.classes), vec![0.0; classes]);
        strata.iter().for_each(|&class| counts[class] += 1.0);
        let (mut between, mut pull) = (Dense::<f64>::zeros(classes, classes), vec![0.0; classes]);
        for (i, &class) in strata.iter().enumerate() {
            pull[class] += kernels.across[i] / counts[class];
            for (&other, value) in strata.iter().zip(kernels.own.row(i)) {
                between.row_mut(class)[other] += value / (counts[class] * counts[other]);
            }
        }
        let own_shares = counts.iter().map(|count| count / strata.len() as f64).collect();
        let shares = nearest_mix(&between, &pull, own_shares);
        self.classes.iter().map(|&class| shares[class] / counts[class].max(1.0)).collect()
    }
}

impl Kernels {
    fn new(samples: &Samples, of_source: &Scaling, of_target: &Scaling) -> Result<Self> {
        let (source, target) =
            (of_source.apply(&samples.source)?, of_target.apply(&samples.target)?);
        let kernel = Kernel::rbf_for(&source);
        let row_means = |matrix: Dense<f64>| -> Vec<f64> {
            (0..matrix.rows()).map(|i| mean(matrix.row(i))).collect()
        };
        Ok(Self {
            own: kernel.matrix(&source, &source)?,
            across: row_means(kernel.matrix(&source, &target)?),
            within_target: mean(kernel.matrix(&target, &target)?.values()),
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
}

/// The mix of some points that lies nearest a goal, by exponentiated gradient from `shares`.
/// `between` holds the points' inner products, and `pull` those with the goal.
fn nearest_mix(between: &Dense<f64>, pull: &[f64], mut shares: Vec<f64>) -> Vec<f64> {
    let points = || 0..pull.len();
    // The largest squared distance of a point from the first mix bounds the curvature.
    let towards: Vec<_> = points().map(|i| dot(between.row(i), &shares)).collect();
    let own = dot(&towards, &shares);
    let distance = |i: usize| between.row(i)[i] - 2.0 * towards[i] + own;
    let curvature = points().filter(|&i| shares[i] > 0.0).map(distance).fold(1e-6, f64::max);
    for _ in 0..STEPS {
        let gradient = |i: usize| dot(between.row(i), &shares) - pull[i];
        shares = points().map(|i| shares[i].ln() - gradient(i) / curvature).collect();
        softmax(&mut shares);
    }
    shares
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
