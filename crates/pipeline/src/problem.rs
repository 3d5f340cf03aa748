//! A user's data once it has been checked, and the parts of it that folds train on.

use std::borrow::Cow;

use tutelage_core::{Bags, Dense, Error, Features, Labels, Result, ensure_count};

use crate::evaluation::mean;
use crate::task::Task;
use crate::text::tf_idf;
use crate::{KernelKind, Options, Privileged, TrainingData, Weights};

/// Rows to learn from. Their counts agree, and no weight is 0.
#[derive(Clone, Debug)]
pub(crate) struct Problem<'a> {
    pub task: Task,
    /// A precomputed kernel keeps a column for each of the user's rows.
    pub features: Features<'a>,
    pub labels: Cow<'a, Labels>,
    pub privileged: Option<View<'a>>,
    pub target: Option<Features<'a>>,
    pub bags: Option<Bags>,
    pub weights: Option<Vec<f64>>,
    /// Each row's position in the user's data.
    pub origin: Vec<usize>,
}

/// A privileged view, which some rows may lack.
#[derive(Clone, Debug)]
pub(crate) struct View<'a> {
    pub values: Features<'a>,
    pub present: Vec<bool>,
    /// TF-IDF vectors are scaled already.
    pub is_text: bool,
}

impl<'a> Problem<'a> {
    /// Checks the data, and removes the rows of weight 0 before anything is computed from them.
    pub(crate) fn new(data: &'a TrainingData, options: &Options) -> Result<Self> {
        let features = &data.features.values;
        ensure_shapes(data, options)?;
        features.ensure_finite("features")?;
        let target = data.target.as_ref().map(|target| {
            let rows = target.aligned("target", &data.features.columns()?)?;
            ensure_rows("the target has", &rows)?;
            rows.ensure_finite("target").map(|()| rows)
        });

        let origin = match &data.weights {
            Some(Weights::Rows(weights)) => weighted_rows(weights)?,
            _ => (0..features.rows()).collect(),
        };
        let is_whole = origin.len() == features.rows();
        let kept = |rows: &'a Features| if is_whole { rows.view() } else { rows.select(&origin) };
        let labels = match is_whole && !data.labels.counts().contains(&0) {
            true => Cow::Borrowed(&data.labels),
            false => Cow::Owned(data.labels.select(&origin).without_empty_classes()),
        };
        let privileged = match &data.privileged {
            None => None,
            Some(Privileged::Features(values)) => {
                let present = select(&values.present_rows("privileged view")?, &origin);
                Some(View { values: kept(values), present, is_text: false })
            }
            Some(Privileged::Text(captions)) => {
                let vectors = tf_idf(origin.iter().map(|&row| captions[row].as_str()))?;
                let present = (0..origin.len()).map(|row| !vectors.row(row).0.is_empty()).collect();
                Some(View { values: vectors.into(), present, is_text: true })
            }
        };
        let task = Task::new(&labels, options)?;
        let bags = data.bags.as_ref().map(|bags| bags.select(&origin));
        if let Some(bags) = &bags {
            ensure_negative_bags(&task, &task.ideal(&labels, Some(bags))?)?;
        }
        let weights = match &data.weights {
            Some(Weights::Rows(weights)) => Some(select(weights, &origin)),
            Some(Weights::Balanced) => {
                Some(balanced(&task.ideal(&labels, bags.as_ref())?, bags.as_ref()))
            }
            None => None,
        };
        Ok(Self {
            task,
            features: kept(features),
            labels,
            privileged: privileged.filter(View::is_usable),
            target: target.transpose()?,
            bags,
            weights,
            origin,
        })
    }

    pub(crate) fn rows(&self) -> usize {
        self.features.rows()
    }

    /// The same problem, with its matrices borrowed.
    pub(crate) fn view(&self) -> Problem<'_> {
        Problem {
            task: self.task.clone(),
            features: self.features.view(),
            labels: Cow::Borrowed(&self.labels),
            privileged: self.privileged.as_ref().map(|view| View {
                values: view.values.view(),
                present: view.present.clone(),
                is_text: view.is_text,
            }),
            target: self.target.as_ref().map(Features::view),
            bags: self.bags.clone(),
            weights: self.weights.clone(),
            origin: self.origin.clone(),
        }
    }

    /// The same task on some of the rows.
    pub(crate) fn select(&self, rows: &[usize]) -> Problem<'_> {
        let privileged = self.privileged.as_ref().map(|view| view.select(rows));
        Problem {
            task: self.task.clone(),
            features: self.features.select(rows),
            labels: Cow::Owned(self.labels.select(rows)),
            privileged: privileged.filter(View::is_usable),
            target: self.target.as_ref().map(Features::view),
            bags: self.bags.as_ref().map(|bags| bags.select(rows)),
            weights: self.weights.as_ref().map(|weights| select(weights, rows)),
            origin: select(&self.origin, rows),
        }
    }

    /// Each row's weight.
    pub(crate) fn row_weights(&self) -> Vec<f64> {
        self.weights.clone().unwrap_or_else(|| vec![1.0; self.rows()])
    }

    /// The unit of the weights, which default costs are divided by.
    pub(crate) fn mean_weight(&self) -> f64 {
        mean(self.weights.iter().flatten().copied()).unwrap_or(1.0)
    }

    /// The number among the labels of each classifier's class.
    pub(crate) fn classes(&self) -> impl Iterator<Item = usize> {
        self.task.classes.iter().filter_map(|name| self.labels.find(name))
    }

    /// For each row, whether it or its bag has the class.
    pub(crate) fn positive_rows(&self, class: usize) -> Vec<bool> {
        let own = self.labels.mask(class);
        let Some(bags) = &self.bags else { return own };
        let is_hit = |bag: &Vec<usize>| bag.iter().any(|&row| own[row]);
        select(&bags.members().iter().map(is_hit).collect::<Vec<_>>(), bags.bag_of_row())
    }

    /// A row for each classifier: 1 where a training row, or its bag, has the label, else 0.
    pub(crate) fn positives(&self) -> Result<Dense<'static, f64>> {
        let rows = self.classes().flat_map(|class| self.positive_rows(class));
        Dense::new(self.task.classes.len(), self.rows(), rows.map(f64::from).collect::<Vec<_>>())
    }

    /// Each row's rarest label that matters to the task, by number.
    pub(crate) fn strata(&self) -> Result<Vec<usize>> {
        let labels = self.task.ideal(&self.labels, self.bags.as_ref())?;
        let counts = labels.counts();
        let rarest =
            |row| labels.of(unit(self.bags.as_ref(), row)).iter().min_by_key(|&&c| counts[c]);
        Ok((0..self.rows()).map(|row| rarest(row).copied().unwrap_or(counts.len())).collect())
    }
}

impl View<'_> {
    pub(crate) fn select(&self, rows: &[usize]) -> View<'static> {
        View {
            values: self.values.select(rows),
            present: select(&self.present, rows),
            is_text: self.is_text,
        }
    }

    fn is_usable(&self) -> bool {
        self.values.columns() > 0 && self.present.contains(&true)
    }
}

pub(crate) fn select<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row]).collect()
}

/// The number of a row's bag or, without bags, of the row.
fn unit(bags: Option<&Bags>, row: usize) -> usize {
    bags.map_or(row, |bags| bags.bag_of_row()[row])
}

fn ensure_rows(subject: &str, rows: &Features) -> Result<()> {
    match (rows.rows(), rows.columns()) {
        (0, _) => Err(Error::Data(format!("{subject} no rows"))),
        (_, 0) => Err(Error::Data(format!("{subject} no columns"))),
        _ => Ok(()),
    }
}

fn ensure_shapes(data: &TrainingData, options: &Options) -> Result<()> {
    let (rows, columns) = (data.features.values.rows(), data.features.values.columns());
    ensure_rows("the features have", &data.features.values)?;
    if options.kernel == Some(KernelKind::Precomputed) && rows != columns {
        return Err(Error::Data(format!(
            "a precomputed kernel must be square, but this one is {rows} × {columns}"
        )));
    }
    let ensure = |what: &str, found| {
        ensure_count(&format!("{what}, one for each row of the features"), found, rows)
    };
    ensure("labels", data.labels.rows())?;
    match &data.privileged {
        Some(Privileged::Features(view)) => ensure("rows of the privileged view", view.rows())?,
        Some(Privileged::Text(captions)) => ensure("captions", captions.len())?,
        None => {}
    }
    if options.privileged_kernel == Some(KernelKind::Precomputed) {
        match &data.privileged {
            Some(Privileged::Features(view)) => {
                ensure("columns of the privileged kernel", view.columns())?
            }
            Some(Privileged::Text(_)) => {
                return Err(Error::Data("captions are not a precomputed kernel".into()));
            }
            None => {}
        }
    }
    if let Some(Weights::Rows(weights)) = &data.weights {
        ensure("weights", weights.len())?;
    }
    data.bags.iter().try_for_each(|bags| ensure("bag ids", bags.rows()))
}

fn ensure_negative_bags(task: &Task, of_bags: &Labels) -> Result<()> {
    let counts = of_bags.counts();
    let is_everywhere =
        |label: &&String| of_bags.find(label).is_some_and(|c| counts[c] == of_bags.rows());
    task.classes.iter().find(is_everywhere).map_or(Ok(()), |label| {
        Err(Error::Data(format!(
            "every bag has the label {label:?}, so there is nothing to tell it from"
        )))
    })
}

/// The rows whose weight is above 0.
fn weighted_rows(weights: &[f64]) -> Result<Vec<usize>> {
    if let Some(row) = weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight)) {
        let (weight, row) = (weights[row], row + 1);
        return Err(Error::Data(format!(
            "weights: row {row} is {weight}, not a finite number, 0 or more"
        )));
    }
    let rows: Vec<_> = (0..weights.len()).filter(|&row| weights[row] > 0.0).collect();
    if rows.is_empty() {
        return Err(Error::Data("weights: every row's weight is zero".into()));
    }
    Ok(rows)
}

/// Row weights that give each class the same total over `labels`, which are the rows' or the bags'.
fn balanced(labels: &Labels, bags: Option<&Bags>) -> Vec<f64> {
    let counts = labels.counts();
    let unlabelled = (0..labels.rows()).filter(|&at| labels.of(at).is_empty()).count();
    let rarity =
        |at| 1.0 / labels.of(at).iter().map(|&c| counts[c]).min().unwrap_or(unlabelled) as f64;
    let mean = (0..labels.rows()).map(rarity).sum::<f64>() / labels.rows() as f64;
    let rows = bags.map_or(labels.rows(), Bags::rows);
    (0..rows).map(|row| rarity(unit(bags, row)) / mean).collect()
}
