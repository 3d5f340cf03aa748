//! Sums over coded samples, which give the objective and both of its steps.
//!
//! They are additive, so the samples may come in blocks of any size and need not be kept.

use tutelage_core::{Dense, Result};
use tutelage_linalg::{axpy, dot, self_product, view};

use super::sweep_atoms;
use crate::block::Block;
use crate::hierarchy::Hierarchy;
use crate::numeric::{grow, is_sound};
use crate::{NodeWeights, Settings};

/// Added under each root of the tree penalty, which makes it differentiable.
const SMOOTHING: f64 = 1e-16;
/// A squared code below this share of a sample's squared length counts as zero.
const NEGLIGIBLE: f64 = 1e-12;

/// Sums over the coded samples, which add up across blocks.
#[derive(Clone, Debug)]
pub struct Statistics {
    /// U = Σ a a'.
    pub code_products: Dense<'static, f64>,
    /// F = Σ a x', with a row for each atom.
    pub weighted_samples: Dense<'static, f32>,
    /// The sums by class.
    pub usage: Usage,
}

impl Statistics {
    pub(super) fn new(atoms: usize, columns: usize, classes: usize) -> Self {
        let (squares, counts) = (Dense::zeros(classes, atoms), vec![0; classes]);
        Self {
            code_products: Dense::zeros(atoms, atoms),
            weighted_samples: Dense::zeros(atoms, columns),
            usage: Usage { squares, counts, energy: 0.0 },
        }
    }

    pub(super) fn add(&mut self, block: &Block, codes: &Dense<f32>, classes: &[usize]) {
        let products = self_product(view(codes).transpose());
        axpy(self.code_products.values_mut(), 1.0, products.values());
        block.add_weighted(codes, &mut self.weighted_samples);
        self.usage.add(block, codes, classes);
    }

    pub(super) fn is_used(&self, atom: usize) -> bool {
        self.code_products.row(atom)[atom] > NEGLIGIBLE * self.usage.energy
    }

    /// One sweep over the atoms that are in use.
    pub(super) fn sweep(&self, atoms: &mut Dense<f32>) -> Result<()> {
        let negligible = NEGLIGIBLE * self.usage.energy;
        sweep_atoms(atoms, &self.code_products, &self.weighted_samples, negligible)
    }

    /// The objective of these codes with the given atoms, whose Gram matrix is `gram`.
    pub(super) fn objective(
        &self,
        atoms: &Dense<f32>,
        gram: &Dense<f64>,
        hierarchy: &Hierarchy,
        settings: &Settings,
    ) -> f64 {
        let pairs = atoms.values().iter().zip(self.weighted_samples.values());
        let explained: f64 = pairs.map(|(&d, &f)| f64::from(d) * f64::from(f)).sum();
        let misfit =
            self.usage.energy - 2.0 * explained + dot(gram.values(), self.code_products.values());
        let (weights, norms) = self.usage.node_terms(hierarchy, settings.node_weights);
        let tree: f64 =
            weights.iter().enumerate().map(|(v, e)| e * norms.row(v).iter().sum::<f64>()).sum();
        let ridge: f64 = self.usage.squares.values().iter().sum();
        (misfit.max(0.0) + settings.tree_penalty * tree + settings.ridge * ridge) / 2.0
    }

    pub(super) fn is_sound(&self, atoms: usize, columns: usize, classes: usize) -> bool {
        let Usage { squares, counts, energy } = &self.usage;
        is_sound(&self.code_products, atoms, atoms)
            && is_sound(&self.weighted_samples, atoms, columns)
            && is_sound(squares, classes, atoms)
            && squares.values().iter().chain([energy]).all(|sum| (0.0..f64::MAX).contains(sum))
            && counts.len() == classes
            && counts.iter().all(|&count| count < usize::MAX / 8 / classes)
    }
}

/// How much each class uses each atom.
#[derive(Clone, Debug)]
pub struct Usage {
    /// Σ a², for each class and atom.
    pub squares: Dense<'static, f64>,
    /// The number of samples in each class.
    pub counts: Vec<usize>,
    /// Σ ‖x‖².
    pub energy: f64,
}

impl Usage {
    pub(super) fn grow(&mut self, classes: usize) {
        grow(&mut self.squares, classes);
        self.counts.resize(classes, 0);
    }

    pub(super) fn add(&mut self, block: &Block, codes: &Dense<f32>, classes: &[usize]) {
        for (row, &class) in classes.iter().enumerate() {
            let sums = self.squares.row_mut(class).iter_mut();
            sums.zip(codes.row(row)).for_each(|(sum, &code)| *sum += f64::from(code).powi(2));
            self.counts[class] += 1;
        }
        self.energy += block.energies.iter().sum::<f64>();
    }

    pub(crate) fn samples(&self) -> usize {
        self.counts.iter().sum()
    }

    /// The samples' mean squared length.
    pub(crate) fn mean_energy(&self) -> f64 {
        self.energy / self.samples().max(1) as f64
    }

    /// Each node's weight eᵥ, which is 0 for the root, and its norms sᵥₖ.
    fn node_terms(&self, hierarchy: &Hierarchy, kind: NodeWeights) -> (Vec<f64>, Dense<'_, f64>) {
        let sizes = hierarchy.counts(|class| self.counts[class]);
        let mean_depth = (sizes[1..].iter().sum::<f64>() / sizes[0]).max(1.0);
        let weight = |(node, size): (usize, &f64)| match kind {
            _ if node == 0 => 0.0,
            NodeWeights::Size => size.sqrt() / mean_depth,
            NodeWeights::Uniform => 1.0,
        };
        let norms = hierarchy.totals(&self.squares).map(|sum| (sum + SMOOTHING).sqrt());
        (sizes.iter().enumerate().map(weight).collect(), norms)
    }

    /// For each class, the diagonal `tree_penalty · Q`; or `None` if there is no such penalty.
    pub(super) fn penalties(
        &self,
        hierarchy: &Hierarchy,
        settings: &Settings,
    ) -> Option<Dense<'static, f64>> {
        let Settings { tree_penalty, node_weights, .. } = *settings;
        (tree_penalty > 0.0).then(|| self.majoriser(tree_penalty, hierarchy, node_weights))
    }

    /// The same, but infinite for all but each class's `count` least penalised atoms.
    pub(super) fn sparse_penalties(
        &self,
        count: usize,
        hierarchy: &Hierarchy,
        settings: &Settings,
    ) -> Dense<'static, f64> {
        let mut penalties = self.majoriser(1.0, hierarchy, settings.node_weights);
        let atoms = penalties.columns();
        for class in penalties.values_mut().chunks_mut(atoms) {
            let mut ranked: Vec<_> =
                class.iter_mut().filter(|penalty| penalty.is_finite()).collect();
            ranked.sort_by(|a, b| a.total_cmp(b));
            for (rank, penalty) in ranked.into_iter().enumerate() {
                *penalty *= if rank < count { settings.tree_penalty } else { f64::INFINITY };
            }
        }
        penalties
    }

    /// For each class, the diagonal of the quadratic that touches the tree penalty here and lies
    /// above it elsewhere.
    ///
    /// Reweighting alone only ever approaches zero, so an atom that a class has all but given up
    /// gets an infinite penalty.
    fn majoriser(
        &self,
        tree_penalty: f64,
        hierarchy: &Hierarchy,
        kind: NodeWeights,
    ) -> Dense<'static, f64> {
        let (weights, norms) = self.node_terms(hierarchy, kind);
        let mut penalties =
            hierarchy.along_paths(Dense::from_fn(norms.rows(), norms.columns(), |node, atom| {
                tree_penalty * weights[node] / (2.0 * norms.row(node)[atom])
            }));
        let floor = NEGLIGIBLE * self.mean_energy();
        for (class, &count) in self.counts.iter().enumerate() {
            for (penalty, &sum) in penalties.row_mut(class).iter_mut().zip(self.squares.row(class))
            {
                if sum <= floor * count as f64 {
                    *penalty = f64::INFINITY;
                }
            }
        }
        penalties
    }
}
