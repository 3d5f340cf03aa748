//! Rows that a fit has not seen.

use tutelage_core::{Bags, Dense, Error, Features, Monitor, Result, ensure_count, mean};
use tutelage_eval::{Fold, stratified_folds, stratified_sample};
use tutelage_mil::Model;

use super::groups::kept_together;
use super::near_duplicates;
use super::scored::Scored;
use crate::data::problem::{Problem, select};
use crate::data::table::Columns;
use crate::data::{TrainingData, Validation};

/// The rows or bags that a sample keeps of even the rarest class: fewer, if there are so many
/// classes that these would fill half of it.
const LEAST_OF_A_CLASS: [usize; 2] = [4, 30];
/// With this many sampled rows outside the largest class, one split tells candidates apart.
const AMPLE: usize = 1000;
/// The most rows among which near-duplicates are sought, in time that grows with their square.
const COMPARED_ROWS: usize = 10_000;
/// Up to this many rows or bags are split five ways, and more three ways.
const FEW: usize = 300;
/// The score of a class that a fold had no rows of.
const UNLEARNED: f64 = -1.0;

/// Labelled rows, in the columns of a problem's features.
pub(crate) struct HeldOut<'a> {
    pub features: Features<'a>,
    pub bags: Option<Bags>,
    /// For each row or bag, whether it has each classifier's label.
    pub truth: Dense<'static, bool>,
    /// How much each row or bag counts in calibration.
    pub weights: Vec<f64>,
}

/// A problem split for training and testing: by folds, or against validation rows.
pub(crate) struct Splits<'a> {
    problem: &'a Problem<'a>,
    validation: Option<&'a HeldOut<'a>>,
    pub folds: Vec<Fold>,
    /// The training rows that take part.
    pub rows: Vec<usize>,
    /// How many times as common the rarer classes are among those as among all rows.
    pub enrichment: f64,
}

/// One fold's two sides. Classes that its training rows cannot teach are not in its task.
pub(crate) struct Split<'a> {
    pub training: Problem<'a>,
    pub test: HeldOut<'a>,
    /// For each class of the whole task, its position in this fold's.
    columns: Vec<Option<usize>>,
}

impl<'a> HeldOut<'a> {
    /// Checks the user's validation rows, if there are any.
    pub(crate) fn given(
        data: &'a TrainingData,
        columns: &Columns,
        Problem { task, narrowing, .. }: &Problem,
    ) -> Result<Option<Self>> {
        let Some(Validation { features, labels, bags }) = &data.validation else { return Ok(None) };
        let features = features.aligned("validation features", columns)?;
        features.ensure_finite("validation features")?;
        let features = narrowing.apply_owned(features)?;
        ensure_count("validation labels, one for each row", labels.rows(), features.rows())?;
        let truth = task.indicators(&task.ideal(labels, bags.as_ref())?);
        let is_mixed = |class| [true, false].iter().all(|side| truth.column(class).contains(side));
        if !(0..truth.columns()).any(is_mixed) {
            return Err(Error::Data(format!(
                "the validation labels need rows with and rows without a label that is learned, such as {:?}",
                task.classes[0]
            )));
        }
        Ok(Some(Self { features, bags: bags.clone(), weights: vec![1.0; truth.rows()], truth }))
    }

    fn of(problem: &Problem, rows: &[usize]) -> Result<Self> {
        let Problem { task, features, labels, bags, weights, .. } = problem;
        let bags = bags.as_ref().map(|bags| bags.select(rows));
        let weight = |at: usize| weights.as_ref().map_or(1.0, |weights| weights[rows[at]]);
        let of_bag = |bag: &Vec<usize>| mean(bag.iter().copied().map(weight)).unwrap_or_default();
        Ok(Self {
            features: features.select(rows),
            truth: task.indicators(&task.ideal(&labels.select(rows), bags.as_ref())?),
            weights: match &bags {
                Some(bags) => bags.members().iter().map(of_bag).collect(),
                None => (0..rows.len()).map(weight).collect(),
            },
            bags,
        })
    }

    pub(crate) fn view(&self) -> HeldOut<'_> {
        let Self { features, bags, truth, weights } = self;
        HeldOut {
            features: features.view(),
            bags: bags.clone(),
            truth: truth.clone(),
            weights: weights.clone(),
        }
    }
}

impl<'a> Splits<'a> {
    /// Splits a sample of about `most` rows, keeping bags, groups and near-duplicates together.
    pub(crate) fn new(
        problem: &'a Problem,
        validation: Option<&'a HeldOut>,
        most: usize,
        seed: u64,
    ) -> Result<Self> {
        let all_strata = problem.training_set(false)?.strata();
        let [fewest, enough] = LEAST_OF_A_CLASS;
        let least = (most / 2 / problem.labels.classes().len().max(1)).clamp(fewest, enough);
        let sample = stratified_sample(&all_strata, problem.bags.as_ref(), most, least, seed)?;
        let strata = select(&all_strata, &sample);
        let minority = |strata: &[usize]| outside_largest(strata) as f64 / strata.len() as f64;
        let enrichment = minority(&strata) / minority(&all_strata);
        if validation.is_some() {
            let folds = vec![Fold { train: sample.clone(), test: Vec::new() }];
            return Ok(Self { problem, validation, folds, rows: sample, enrichment: 1.0 });
        }

        let mut groups = problem.inseparable().map(|given| given.select(&sample));
        let bags = problem.bags.as_ref().map(|bags| bags.select(&sample));
        if bags.as_ref().map_or(sample.len(), |bags| bags.ids().len()) <= COMPARED_ROWS {
            let rows = problem.features.select(&sample);
            let copies = match &bags {
                Some(bags) => near_duplicates::groups_of_bags(&rows, &strata, bags)?,
                None => near_duplicates::groups(&rows, &strata)?,
            };
            groups = Some(kept_together(groups.as_ref(), copies));
        }
        let units = groups.as_ref().map_or(sample.len(), |groups| groups.ids().len());
        let is_ample = problem.rows() > 2 * most && outside_largest(&strata).min(units) >= AMPLE;
        let (count, used) = match (is_ample, units <= FEW && sample.len() <= most) {
            (true, _) => (2, 1),
            (_, true) => (5, 5),
            _ => (3, 3),
        };
        let mut folds = stratified_folds(&strata, groups.as_ref(), count, seed)?;
        folds.truncate(used);
        let places = folds.iter_mut().flat_map(|fold| fold.train.iter_mut().chain(&mut fold.test));
        places.for_each(|place| *place = sample[*place]);
        Ok(Self { problem, validation, folds, rows: sample, enrichment })
    }

    /// Keeps only the first fold if it alone holds out ample rows, since each costs all the fits.
    pub(crate) fn drop_spare_folds(&mut self) -> Result<()> {
        let (problem, Some(first)) = (self.problem, self.folds.first()) else { return Ok(()) };
        let strata = select(&problem.training_set(false)?.strata(), &first.test);
        let groups = problem.inseparable().map(|groups| groups.select(&first.test).ids().len());
        // Of two even classes, half the rows are outside the largest.
        if (2 * outside_largest(&strata)).min(groups.unwrap_or(strata.len())) >= AMPLE {
            self.folds.truncate(1);
        }
        Ok(())
    }

    pub(crate) fn is_validated(&self) -> bool {
        self.validation.is_some()
    }

    pub(crate) fn split(&self, fold: &Fold) -> Result<Split<'a>> {
        let mut training = self.problem.select(&fold.train);
        let positives = training.training_set(false)?.positives();
        let is_mixed =
            |&class: &usize| [0.0, 1.0].iter().all(|side| positives.row(class).contains(side));
        let learnable: Vec<_> = (0..positives.rows()).filter(is_mixed).collect();
        training.task.classes =
            learnable.iter().map(|&class| self.problem.task.classes[class].clone()).collect();
        Ok(Split {
            training,
            test: self
                .validation
                .map_or_else(|| HeldOut::of(self.problem, &fold.test), |rows| Ok(rows.view()))?,
            columns: (0..positives.rows())
                .map(|class| learnable.binary_search(&class).ok())
                .collect(),
        })
    }
}

/// The number of rows that are not of the commonest stratum.
fn outside_largest(strata: &[usize]) -> usize {
    let mut sizes = vec![0; strata.iter().max().map_or(0, |last| last + 1)];
    strata.iter().for_each(|&class| sizes[class] += 1);
    strata.len() - sizes.into_iter().max().unwrap_or_default()
}

impl Split<'_> {
    /// Whether the training rows can teach any class at all.
    pub(crate) fn is_learnable(&self) -> bool {
        !self.training.task.classes.is_empty()
    }

    /// Scores the held-out rows with each of some models of the training rows.
    pub(crate) fn score(&self, models: &[&Model], monitor: &Monitor) -> Result<Vec<Scored>> {
        let HeldOut { features, bags, truth, weights } = &self.test;
        let scored = |learned: Dense<f64>| {
            let score = |row, class: usize| {
                self.columns[class].map_or(UNLEARNED, |column| learned.row(row)[column])
            };
            let scores = Dense::from_fn(truth.rows(), truth.columns(), score);
            Scored { scores, truth: truth.clone(), weights: weights.clone() }
        };
        let values = Model::evaluate_each(models, features, bags.as_ref(), monitor)?;
        Ok(values.into_iter().map(scored).collect())
    }
}
