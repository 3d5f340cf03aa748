//! Fitted classifiers.

use serde::{Deserialize, Serialize};
use tutelage_core::{Bags, Dense, Error, Features, Monitor, Result, ensure_count};
use tutelage_linalg::{Expansion, Scaling, axpy};

use crate::data::ensure_bags;

/// The fewest true positives in a positive bag.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Quota {
    /// One row, as in classic multi-instance learning.
    One,
    /// This share of the rows (σ), rounded up.
    Share(f64),
}

impl Quota {
    /// The quota of a bag of `size` rows.
    pub fn of(self, size: usize) -> usize {
        match self {
            Self::One => 1,
            // The allowance keeps 0.55 · 100 from rounding up to 56.
            Self::Share(share) => {
                ((share * size as f64 - 1e-9).ceil() as usize).clamp(1, size.max(1))
            }
        }
    }
}

/// How the scores of a bag's rows make the bag's score.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Pooling {
    /// Their mean.
    Mean,
    /// The score of the quota-th best row.
    Quota(Quota),
}

impl Pooling {
    /// Pools each column of `scores`, which has a row for each row of `bags`.
    pub fn pool(self, scores: &Dense<f64>, bags: &Bags) -> Result<Dense<'static, f64>> {
        ensure_bags(bags, scores.rows())?;
        Ok(Dense::from_fn(bags.members().len(), scores.columns(), |bag, column| {
            self.of(bags.members()[bag].iter().map(|&row| scores.row(row)[column]).collect())
        }))
    }

    pub(crate) fn of(self, mut scores: Vec<f64>) -> f64 {
        match self {
            Self::Mean => scores.iter().sum::<f64>() / scores.len() as f64,
            Self::Quota(quota) => {
                let rank = quota.of(scores.len()) - 1;
                *scores.select_nth_unstable_by(rank, |a, b| b.total_cmp(a)).1
            }
        }
    }
}

/// A scoring function for each of some classes. A score above zero stands for the class.
///
/// It can be stored with serde, for the same version of this crate to read. The model files of
/// `tutelage-pipeline` open in every later version too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Model {
    classes: Vec<String>,
    scaling: Scaling,
    expansion: Expansion,
    pooling: Pooling,
    bag_model: Option<Box<Model>>,
    is_negated: bool,
    is_aligned: bool,
}

#[derive(Deserialize)]
struct Unchecked {
    classes: Vec<String>,
    scaling: Scaling,
    expansion: Expansion,
    pooling: Pooling,
    bag_model: Option<Box<Model>>,
    is_negated: bool,
    is_aligned: bool,
}

impl TryFrom<Unchecked> for Model {
    type Error = Error;

    fn try_from(parts: Unchecked) -> Result<Self> {
        let model = Self::new(parts.classes, parts.scaling, parts.expansion, parts.pooling)?;
        let model = Self { is_negated: parts.is_negated, is_aligned: parts.is_aligned, ..model };
        parts.bag_model.into_iter().try_fold(model, |model, of_bags| model.with_bag_model(*of_bags))
    }
}

impl Model {
    /// A model whose `expansion` has a function for each class, of rows that `scaling` has mapped.
    pub fn new(
        classes: Vec<String>,
        scaling: Scaling,
        expansion: Expansion,
        pooling: Pooling,
    ) -> Result<Self> {
        ensure_count("functions of the model", expansion.biases().len(), classes.len())?;
        Ok(Self {
            classes,
            scaling,
            expansion,
            pooling,
            bag_model: None,
            is_negated: false,
            is_aligned: false,
        })
    }

    /// Adds a model of each column's mean, maximum and minimum over a bag's scaled rows. A bag's
    /// score is then the mean of that model's and of its rows' pooled scores.
    pub fn with_bag_model(self, of_bags: Self) -> Result<Self> {
        ensure_count("classes of the bags' model", of_bags.classes.len(), self.classes.len())?;
        Ok(Self { bag_model: Some(of_bags.into()), ..self })
    }

    /// The model whose scores change their sign after they are pooled. Its functions then stand for
    /// what a class is not, and a bag has the class if none of its rows shows that.
    pub fn negated(self) -> Self {
        Self { is_negated: !self.is_negated, ..self }
    }

    /// The same functions, of rows that go through `first` before the model's own scaling.
    pub fn after(self, first: Scaling) -> Self {
        Self { scaling: first.then(self.scaling), ..self }
    }

    /// The same functions, of rows from a target domain, which `map` takes to the training rows'.
    pub fn for_target(self, map: Scaling) -> Self {
        Self { is_aligned: true, ..self.after(map) }
    }

    /// Whether it expects rows from the target's domain, and not from that of the training rows.
    pub fn is_aligned(&self) -> bool {
        self.is_aligned
    }

    /// The same functions, with another rule for a bag's score.
    pub fn pooled_by(self, pooling: Pooling) -> Self {
        Self { pooling, ..self }
    }

    /// The classes, in the order of the columns of scores.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// The map from a given row to the one that the functions take.
    pub fn scaling(&self) -> &Scaling {
        &self.scaling
    }

    /// The functions themselves.
    pub fn expansion(&self) -> &Expansion {
        &self.expansion
    }

    /// How the scores of a bag's rows make the bag's score.
    pub fn pooling(&self) -> Pooling {
        self.pooling
    }

    /// The model of the bags' statistics, if there is one.
    pub fn bag_model(&self) -> Option<&Self> {
        self.bag_model.as_deref()
    }

    /// Whether the scores have the opposite sign to the functions' values.
    pub fn is_negated(&self) -> bool {
        self.is_negated
    }

    /// Each row's score for each class.
    pub fn scores(&self, rows: &Features) -> Result<Dense<'static, f64>> {
        self.evaluate(rows, None, &Monitor::default())
    }

    /// Each bag's score for each class.
    pub fn bag_scores(&self, rows: &Features, bags: &Bags) -> Result<Dense<'static, f64>> {
        self.evaluate(rows, Some(bags), &Monitor::default())
    }

    /// The scores of the bags if there are any, and otherwise those of the rows.
    pub fn evaluate(
        &self,
        rows: &Features,
        bags: Option<&Bags>,
        monitor: &Monitor,
    ) -> Result<Dense<'static, f64>> {
        Ok(Self::evaluate_each(&[self], rows, bags, monitor)?.swap_remove(0))
    }

    /// Evaluates several models. Neighbours share their scaled rows and kernel values if they can.
    pub fn evaluate_each(
        models: &[&Self],
        rows: &Features,
        bags: Option<&Bags>,
        monitor: &Monitor,
    ) -> Result<Vec<Dense<'static, f64>>> {
        bags.iter().try_for_each(|bags| ensure_bags(bags, rows.rows()))?;
        let mut scores = Vec::new();
        for alike in models.chunk_by(|a, b| a.scaling == b.scaling) {
            let functions: Vec<_> = alike.iter().map(|model| &model.expansion).collect();
            let rows = alike[0].scaling.apply(rows)?;
            for (model, own) in
                alike.iter().zip(Expansion::evaluate_each(&functions, &rows, monitor)?)
            {
                scores.push(model.finished(own, &rows, bags, monitor)?);
            }
        }
        Ok(scores)
    }

    /// The scores, from the functions' `values` on the scaled `rows`.
    fn finished(
        &self,
        mut values: Dense<'static, f64>,
        rows: &Features,
        bags: Option<&Bags>,
        monitor: &Monitor,
    ) -> Result<Dense<'static, f64>> {
        let mut factor = if self.is_negated { -1.0 } else { 1.0 };
        if let Some(bags) = bags {
            values = self.pooling.pool(&values, bags)?;
            if let Some(model) = &self.bag_model {
                let whole = model.evaluate(&statistics(rows, bags).into(), None, monitor)?;
                axpy(values.values_mut(), 1.0, whole.values());
                factor /= 2.0;
            }
        }
        values.values_mut().iter_mut().for_each(|value| *value *= factor);
        Ok(values)
    }
}

/// For each bag, every column's mean, then its maximum, then its minimum.
pub(crate) fn statistics(rows: &Features, bags: &Bags) -> Dense<'static, f64> {
    let columns = rows.columns();
    let starts = [0.0, f64::NEG_INFINITY, f64::INFINITY];
    let mut all = Dense::from_fn(bags.ids().len(), 3 * columns, |_, at| starts[at / columns]);
    for (bag, members) in bags.members().iter().enumerate() {
        let own = all.row_mut(bag);
        for &row in members {
            for (j, &value) in rows.slice(row..row + 1).to_dense().values().iter().enumerate() {
                own[j] += value / members.len() as f64;
                own[columns + j] = own[columns + j].max(value);
                own[2 * columns + j] = own[2 * columns + j].min(value);
            }
        }
    }
    all
}
