//! A classifier of whole bags.

use tutelage_core::{Bags, Error, Features, Labels, Memory, Remedy, Result, mean};
use tutelage_linalg::{Kernel, KernelKind, Scale, Scaling, Step};

use crate::data::TrainingSet;
use crate::fit::Fit;
use crate::learner::{Learner, Uses};
use crate::model::{Model, statistics};
use crate::parameter::Parameter;
use crate::ridge::RidgeRegression;
use crate::space::{Space, SpaceSettings};
use crate::workspace::Workspace;

/// The quantiles by which a statistic is ranked. Finer steps are lost in the kernel's width.
const QUANTILES: usize = 65;

/// Ridge regression on each column's mean, maximum and minimum over a bag, as in the statistic
/// kernel of Gärtner, Flach, Kowalczyk and Smola (2002).
///
/// The statistics are replaced by their ranks, since extremes have heavy tails. A second regression
/// learns from the rows. It scores single rows, and a bag's score is the mean of the two.
///
/// ```
/// use tutelage_mil::{BagStatistics, Bags, Features, Labels, Learner, TrainingSet};
///
/// // The frames of a lively clip vary, about the same mean as those of a calm one.
/// let frames = Features::dense(8, 1, vec![0.1, -0.1, 0.2, -0.2, 3.0, -3.0, 2.0, -2.0])?;
/// let labels = Labels::new([["calm"; 4], ["lively"; 4]].concat())?;
/// let clips = Bags::new(["a", "a", "b", "b", "c", "c", "d", "d"]);
///
/// let data = TrainingSet::new(&frames, &labels)?.bags(&clips)?;
/// let scores = BagStatistics::default().fit(&data)?.bag_scores(&frames, &clips)?;
/// assert!(scores.row(0)[0] < 0.0 && scores.row(3)[0] > 0.0);
/// # Ok::<(), tutelage_mil::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BagStatistics {
    /// The regression on the rows.
    pub rows: RidgeRegression,
    /// The cost of the regression on the bags, in units of the rows' own. It is the higher, since a
    /// bag's label is right for the bag, and wrong for many of its rows.
    pub bag_cost: f64,
}

impl Default for BagStatistics {
    fn default() -> Self {
        Self { rows: RidgeRegression::default(), bag_cost: 4.0 }
    }
}

impl Learner for BagStatistics {
    fn uses(&self) -> Uses {
        Uses { bags: true, ..self.rows.uses() }
    }

    fn cost_factors(&self) -> &'static [f64] {
        &[1.0]
    }

    fn places_threshold(&self) -> bool {
        true
    }

    fn suits(&self, bags: Option<&Bags>, columns: usize, memory: Memory) -> bool {
        bags.is_some_and(|bags| bytes(bags, columns) <= memory.0 / 2)
    }

    fn learn(&self, workspace: &mut Workspace) -> Result<Fit> {
        let space = workspace.space;
        let Some(bags) = space.data.bags else {
            return Err(Error::Data(
                "the statistics of bags need bags, and none were given".into(),
            ));
        };
        let bytes = bytes(bags, space.features.rows.columns());
        space.gram.memory.ensure_fits("the bags' statistics", bytes, &[Remedy::Raise("memory")])?;
        let mut fit = self.rows.learn(workspace)?;
        workspace.clear();
        let c = Parameter::Relative(self.bag_cost * fit.in_force.c / space.cost_unit()?);
        fit.model = fit.model.with_bag_model(learn_bags(c, bags, workspace)?)?;
        fit.name = fit.name.replace("Ridge", "Bag statistics");
        Ok(fit)
    }
}

/// The memory that the statistics, their ranks and the model's copy take up.
fn bytes(bags: &Bags, columns: usize) -> usize {
    (3 * bags.ids().len() + QUANTILES).saturating_mul(3 * columns * size_of::<f64>())
}

fn learn_bags(c: Parameter, bags: &Bags, workspace: &Workspace) -> Result<Model> {
    let Space { features, data, gram, .. } = workspace.space;
    let statistics = Features::from(statistics(&features.rows, bags));
    let ranking = Scaling::from(Step::rank_among(&statistics, QUANTILES));
    let ranks = ranking.apply(&statistics)?;

    let names = |row: &usize| data.labels.of(*row).iter().map(|&c| &data.labels.classes()[c]);
    let labels = Labels::several(bags.members().iter().map(|bag| bag.iter().flat_map(names)))?;
    let classes = data.classes.iter().filter_map(|&c| labels.find(&data.labels.classes()[c]));
    let weight = |bag: &Vec<usize>| mean(bag.iter().map(|&row| data.weight(row)));
    let weights: Vec<_> = bags.members().iter().filter_map(weight).collect();
    let of_bags =
        TrainingSet::new(&ranks, &labels)?.classes(classes.collect())?.weights(&weights)?;

    let mut settings = SpaceSettings { memory: gram.memory, seed: gram.seed, ..Default::default() };
    settings.features.scale = Some(Scale::None);
    if features.kernel == Kernel::Linear {
        settings.features.kernel = KernelKind::Linear;
    }
    let space = Space::new(&of_bags, &settings)?;
    let ridge = RidgeRegression { c, ..RidgeRegression::default() };
    Ok(ridge.learn(&mut Workspace::new(&space, 1, &workspace.monitor))?.model.after(ranking))
}
