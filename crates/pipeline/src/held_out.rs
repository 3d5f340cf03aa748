//! Rows that a fit has not seen, and how well it ranks them.

use tutelage_core::{Bags, Dense, Error, Features, Monitor, Result, ensure_count};
use tutelage_eval::{Fold, Ranking, stratified_folds, stratified_sample};
use tutelage_linalg::Expansion;

use crate::evaluation::mean;
use crate::fit::{Fit, pooled};
use crate::problem::{Problem, select};
use crate::task::Task;
use crate::{Columns, TrainingData, Validation, reposts};

/// The rows or bags that a sample keeps of even the rarest class.
const LEAST_OF_A_CLASS: usize = 30;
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
}

/// One fold's two sides. Classes that its training rows cannot teach are not in its task.
pub(crate) struct Split<'a> {
    pub training: Problem<'a>,
    pub test: HeldOut<'a>,
    /// For each class of the whole task, its position in this fold's.
    columns: Vec<Option<usize>>,
}

/// Held-out scores beside the truth, with a row for each row or bag and a column for each class.
pub(crate) struct Scored {
    pub scores: Dense<'static, f64>,
    pub truth: Dense<'static, bool>,
    pub weights: Vec<f64>,
}

impl<'a> HeldOut<'a> {
    /// Checks the user's validation rows, if there are any.
    pub(crate) fn given(
        data: &'a TrainingData,
        columns: &Columns,
        task: &Task,
    ) -> Result<Option<Self>> {
        let Some(Validation { features, labels, bags }) = &data.validation else { return Ok(None) };
        let features = features.aligned("validation features", columns)?;
        features.ensure_finite("validation features")?;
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
    /// Splits a sample of about `most` rows, keeping bags whole and copies of a row together.
    pub(crate) fn new(
        problem: &'a Problem,
        validation: Option<&'a HeldOut>,
        most: usize,
        seed: u64,
    ) -> Result<Self> {
        let strata = problem.strata()?;
        let sample =
            stratified_sample(&strata, problem.bags.as_ref(), most, LEAST_OF_A_CLASS, seed)?;
        if validation.is_some() {
            let folds = vec![Fold { train: sample.clone(), test: Vec::new() }];
            return Ok(Self { problem, validation, folds, rows: sample });
        }
        let strata = select(&strata, &sample);
        let groups = match &problem.bags {
            Some(bags) => bags.select(&sample),
            None => reposts::groups(&problem.features.select(&sample), &strata)?,
        };
        let count = if groups.ids().len() <= FEW { 5 } else { 3 };
        let mut folds = stratified_folds(&strata, Some(&groups), count, seed)?;
        let places = folds.iter_mut().flat_map(|fold| fold.train.iter_mut().chain(&mut fold.test));
        places.for_each(|place| *place = sample[*place]);
        Ok(Self { problem, validation, folds, rows: sample })
    }

    pub(crate) fn is_validated(&self) -> bool {
        self.validation.is_some()
    }

    pub(crate) fn split(&self, fold: &Fold) -> Result<Split<'a>> {
        let mut training = self.problem.select(&fold.train);
        let positives = training.positives()?;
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

impl Split<'_> {
    /// Whether the training rows can teach any class at all.
    pub(crate) fn is_learnable(&self) -> bool {
        !self.training.task.classes.is_empty()
    }

    /// Scores the held-out rows with each of some fits to the training rows, in one space.
    pub(crate) fn score(&self, fits: &[&Fit], monitor: &Monitor) -> Result<Vec<Scored>> {
        let HeldOut { features, bags, truth, weights } = &self.test;
        let Some(first) = fits.first() else { return Ok(Vec::new()) };
        let functions: Vec<_> = fits.iter().map(|fit| &fit.functions).collect();
        let values =
            Expansion::evaluate_each(&functions, &first.scaling.apply(features)?, monitor)?;
        let scored = |(fit, values): (&&Fit, _)| {
            let learned = pooled(values, fit.pooling(), bags.as_ref())?;
            let score = |row, class: usize| {
                self.columns[class].map_or(UNLEARNED, |column| learned.row(row)[column])
            };
            let scores = Dense::from_fn(truth.rows(), truth.columns(), score);
            Ok(Scored { scores, truth: truth.clone(), weights: weights.clone() })
        };
        fits.iter().zip(values).map(scored).collect()
    }
}

impl Scored {
    /// One classifier's scores as those of both labels, so that neither is favoured.
    pub(crate) fn mirrored(&self) -> Self {
        let rows = self.scores.rows();
        Self {
            scores: Dense::from_fn(rows, 2, |row, side| {
                [1.0, -1.0][side] * self.scores.row(row)[0]
            }),
            truth: Dense::from_fn(rows, 2, |row, side| self.truth.row(row)[0] == (side == 0)),
            weights: self.weights.clone(),
        }
    }

    /// The ranking of the `kept` rows, for each class that has rows on both sides among them.
    pub(crate) fn rankings(&self, kept: impl Fn(usize) -> bool) -> impl Iterator<Item = Ranking> {
        let rows: Vec<_> = (0..self.scores.rows()).filter(|&row| kept(row)).collect();
        let ranking = move |class| {
            Ranking::new(
                rows.iter().map(|&row| (self.scores.row(row)[class], self.truth.row(row)[class])),
            )
        };
        (0..self.scores.columns()).map(ranking).filter(|ranking| ranking.auc().is_some())
    }

    /// The mean average precision of the `kept` rows, if it is defined.
    pub(crate) fn measure(&self, kept: impl Fn(usize) -> bool) -> Option<f64> {
        mean(self.rankings(kept).filter_map(|ranking| ranking.average_precision()))
    }

    /// The mean squared hinge loss, which keeps falling once the ranking is perfect.
    pub(crate) fn loss(&self) -> Option<f64> {
        let pairs = self.scores.values().iter().zip(self.truth.values());
        let margins = pairs.map(|(&score, &is_true)| if is_true { score } else { -score });
        mean(margins.map(|margin| (1.0 - margin).max(0.0).powi(2)))
    }

    /// The average precision of all classes' scores for the `kept` rows, ranked together. Unlike
    /// each class's own, it falls if the scores are not comparable, as choosing a label needs.
    pub(crate) fn pooled_measure(&self, kept: impl Fn(usize) -> bool) -> Option<f64> {
        let rows = (0..self.scores.rows()).filter(|&row| kept(row));
        let pairs = rows.flat_map(|row| self.scores.row(row).iter().zip(self.truth.row(row)));
        Ranking::new(pairs.map(|(&score, &truth)| (score, truth))).average_precision()
    }
}
