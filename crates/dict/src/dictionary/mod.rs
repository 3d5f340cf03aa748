//! One view's dictionary.

mod atoms;
mod batch;
mod coding;
mod statistics;
#[cfg(test)]
mod tests;

use tutelage_core::{Dense, Result};

pub use self::atoms::sweep_atoms;
pub(crate) use self::batch::{Descent, ViewTraining};
pub(crate) use self::coding::Coder;
pub use self::statistics::{Statistics, Usage};
use crate::Settings;
use crate::block::Block;
use crate::hierarchy::Hierarchy;
use crate::numeric::is_sound;

/// How often an online step alternates its codes and their classes' penalties.
const ALTERNATIONS: usize = 2;

/// Atoms, and all that is needed to go on learning them.
#[derive(Clone, Debug)]
pub struct Dictionary {
    /// An atom a row.
    pub atoms: Dense<'static, f32>,
    /// The sums of the codes that they were learned from.
    pub statistics: Statistics,
}

impl Dictionary {
    /// Codes of samples whose classes are unknown.
    pub(crate) fn encode(&self, coder: &Coder, block: &Block) -> Dense<'static, f32> {
        coder.unlabelled(&block.correlations(&self.atoms))
    }

    /// Codes on at most `count` atoms each: those that the branch of a sample's class uses most.
    pub(crate) fn encode_sparsely(
        &self,
        block: &Block,
        classes: &[usize],
        count: usize,
        hierarchy: &Hierarchy,
        settings: &Settings,
    ) -> Result<Dense<'static, f32>> {
        let penalties = self.statistics.usage.sparse_penalties(count, hierarchy, settings);
        let coder = Coder::new(&self.atoms, settings.ridge)?;
        coder.labelled(&block.correlations(&self.atoms), classes, &penalties)
    }

    /// The online step. Returns the samples' codes.
    pub(crate) fn learn(
        &mut self,
        block: &Block,
        classes: &[usize],
        hierarchy: &Hierarchy,
        settings: &Settings,
    ) -> Result<Dense<'static, f32>> {
        self.statistics.usage.grow(hierarchy.classes());
        if block.len() == 0 {
            return Ok(Dense::zeros(0, settings.atoms));
        }
        let coder = Coder::new(&self.atoms, settings.ridge)?;
        let correlations = block.correlations(&self.atoms);
        let mut codes = coder.unlabelled(&correlations);
        for _ in 0..ALTERNATIONS {
            let mut usage = self.statistics.usage.clone();
            usage.add(block, &codes, classes);
            if let Some(penalties) = usage.penalties(hierarchy, settings) {
                codes = coder.labelled(&correlations, classes, &penalties)?;
            }
        }
        self.statistics.add(block, &codes, classes);
        self.statistics.sweep(&mut self.atoms)?;
        Ok(codes)
    }

    pub(crate) fn is_sound(&self, atoms: usize, columns: usize, classes: usize) -> bool {
        is_sound(&self.atoms, atoms, columns) && self.statistics.is_sound(atoms, columns, classes)
    }
}
