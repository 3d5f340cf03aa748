//! A user's data once it has been checked, and the parts of it that folds train on.

use std::borrow::Cow;

use tutelage_core::{Bags, Error, Features, Labels, Result, ensure_count};
use tutelage_linalg::{KernelKind, Scaling, Step};
use tutelage_mil::{Evidence, TrainingSet};

use super::corrections::Corrections;
use super::task::Task;
use super::{Privileged, TrainingData, Weights};
use crate::options::Options;
use crate::text::tf_idf;

/// Rows to learn from. Their counts agree, and no weight is 0.
#[derive(Clone, Debug)]
pub(crate) struct Problem<'a> {
    pub task: Task,
    /// A precomputed kernel keeps a column for each of the user's rows.
    pub features: Features<'a>,
    /// The map from the user's columns to those of `features` and `target`.
    pub narrowing: Scaling,
    pub labels: Cow<'a, Labels>,
    pub privileged: Option<View<'a>>,
    pub evidence: Vec<Evidence<'a>>,
    /// Whether a person decided each row's labels.
    pub trusted: Vec<bool>,
    pub target: Option<Features<'a>>,
    /// The classes' shares of the target rows, once they have been estimated.
    pub target_shares: Option<Vec<f64>>,
    pub bags: Option<Bags>,
    pub groups: Option<Bags>,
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
    /// Checks the data, and applies the corrections and removes the rows of weight 0, before
    /// anything is computed from them.
    pub(crate) fn new(data: &'a TrainingData, options: &Options) -> Result<Self> {
        Self::of_rows(data, options, |_| true)
    }

    /// The same for only some of the user's rows. The others influence nothing.
    pub(crate) fn of_rows(
        data: &'a TrainingData,
        options: &Options,
        is_kept: impl Fn(usize) -> bool,
    ) -> Result<Self> {
        let features = &data.features.values;
        let columns = data.features.columns()?;
        let target = data.target.as_ref().map(|target| target.aligned("target", &columns));
        let target = target.transpose()?;
        ensure_sound(data, target.as_ref())?;
        ensure_kernels(data, options)?;

        let corrections = Corrections::new(&data.corrections, features.rows())?;
        let given = data.weights.as_ref().and_then(Weights::of_rows);
        let weight = |row: usize| given.map_or(1.0, |weights| weights[row]);
        let mut origin: Vec<_> = (0..features.rows()).filter(|&row| weight(row) > 0.0).collect();
        origin.retain(|&row| is_kept(row) && !corrections.drops(row));
        if origin.is_empty() {
            return Err(Error::Data("the corrections drop every row".into()));
        }
        let is_whole = origin.len() == features.rows();
        let kept = |rows: &'a Features| if is_whole { rows.view() } else { rows.select(&origin) };
        let mut labels = corrections.applied(&data.labels)?;
        if !is_whole || labels.counts().contains(&0) {
            labels = Cow::Owned(labels.select(&origin).without_empty_classes());
        }
        let evidence = data.evidence.iter().filter(|evidence| evidence.names_any(&labels));
        let evidence = evidence.map(|all| if is_whole { all.view() } else { all.select(&origin) });
        let evidence = evidence.collect();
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
        let mut task = Task::new(&labels, options)?;
        let bags = data.bags.as_ref().map(|bags| bags.select(&origin));
        if let Some(bags) = &bags {
            if options.preset.is_none() {
                task.follow_mixed_bags(&labels, bags);
            }
            ensure_negative_bags(&task, &task.ideal(&labels, Some(bags))?)?;
        }
        let weights = match &data.weights {
            Some(Weights::Rows(weights)) => Some(select(weights, &origin)),
            Some(Weights::Balanced | Weights::BalancedRows(_)) => {
                let copies: Vec<_> = origin.iter().map(|&row| weight(row)).collect();
                Some(balanced(&task.ideal(&labels, bags.as_ref())?, bags.as_ref(), &copies))
            }
            None => None,
        };
        let features = kept(features);
        let narrowing = narrowing(&features, options);
        Ok(Self {
            task,
            features: narrowing.apply_owned(features)?,
            labels,
            privileged: privileged.filter(View::is_usable),
            evidence,
            trusted: origin.iter().map(|&row| corrections.decides(row)).collect(),
            target: target.map(|rows| narrowing.apply_owned(rows)).transpose()?,
            narrowing,
            target_shares: None,
            bags,
            groups: data.groups.as_ref().map(|groups| groups.select(&origin)),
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
            narrowing: self.narrowing.clone(),
            labels: Cow::Borrowed(&self.labels),
            privileged: self.privileged.as_ref().map(|view| View {
                values: view.values.view(),
                present: view.present.clone(),
                is_text: view.is_text,
            }),
            evidence: self.evidence.iter().map(Evidence::view).collect(),
            trusted: self.trusted.clone(),
            target: self.target.as_ref().map(Features::view),
            target_shares: self.target_shares.clone(),
            bags: self.bags.clone(),
            groups: self.groups.clone(),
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
            narrowing: self.narrowing.clone(),
            labels: Cow::Owned(self.labels.select(rows)),
            privileged: privileged.filter(View::is_usable),
            evidence: self.evidence.iter().map(|evidence| evidence.select(rows)).collect(),
            trusted: select(&self.trusted, rows),
            target: self.target.as_ref().map(Features::view),
            target_shares: self.target_shares.clone(),
            bags: self.bags.as_ref().map(|bags| bags.select(rows)),
            groups: self.groups.as_ref().map(|groups| groups.select(rows)),
            weights: self.weights.as_ref().map(|weights| select(weights, rows)),
            origin: select(&self.origin, rows),
        }
    }

    /// The problem as a learner takes it, with or without the privileged view and the evidence.
    pub(crate) fn training_set(&self, with_view: bool) -> Result<TrainingSet<'_>> {
        let mut data = TrainingSet::new(&self.features, &self.labels)?
            .classes(self.classes().collect())?
            .kernel_columns(&self.origin)?
            .trusted(&self.trusted)?;
        data = self.background().into_iter().try_fold(data, TrainingSet::background)?;
        if with_view {
            data = data.evidence(&self.evidence)?;
        }
        if let Some(view) = self.privileged.as_ref().filter(|_| with_view) {
            data = data.privileged_where(&view.values, &view.present)?;
        }
        data = self.target.iter().try_fold(data, TrainingSet::target)?;
        data =
            self.target_shares.as_deref().into_iter().try_fold(data, TrainingSet::target_shares)?;
        data = self.bags.iter().try_fold(data, TrainingSet::bags)?;
        self.weights.as_deref().into_iter().try_fold(data, TrainingSet::weights)
    }

    /// The number among the labels of each classifier's class.
    pub(crate) fn classes(&self) -> impl Iterator<Item = usize> {
        self.task.classes.iter().filter_map(|name| self.labels.find(name))
    }

    /// The number of the label that only means "none of the others", if there is one.
    pub(crate) fn background(&self) -> Option<usize> {
        let rest = self.task.rest.as_ref().filter(|_| self.task.rest_is_open);
        rest.and_then(|name| self.labels.find(name))
    }

    /// The rows that no fold may part: those of a bag, and those of a group.
    pub(crate) fn inseparable(&self) -> Option<Bags> {
        match (&self.bags, &self.groups) {
            (Some(bags), Some(groups)) => Some(bags.united(groups)),
            (bags, groups) => bags.as_ref().or(groups.as_ref()).cloned(),
        }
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

/// Makes the checks that a learner would, on all of the user's rows, so that an error names theirs.
fn ensure_sound(data: &TrainingData, target: Option<&Features>) -> Result<()> {
    let rows = data.features.values.rows();
    let mut set =
        TrainingSet::new(&data.features.values, &data.labels)?.evidence(&data.evidence)?;
    match &data.privileged {
        Some(Privileged::Features(view)) => set = set.privileged(view)?,
        Some(Privileged::Text(captions)) => {
            ensure_count("captions, one for each row of the features", captions.len(), rows)?;
        }
        None => {}
    }
    if let Some(weights) = data.weights.as_ref().and_then(Weights::of_rows) {
        set = set.weights(weights)?;
    }
    if let Some(groups) = &data.groups {
        ensure_count("group ids, one for each row of the features", groups.rows(), rows)?;
    }
    set = target.into_iter().try_fold(set, TrainingSet::target)?;
    data.bags.iter().try_fold(set, TrainingSet::bags).map(drop)
}

/// Drops the empty columns of a wide sparse matrix that has mostly such, as hashed features do. Work
/// and memory would otherwise follow the columns.
fn narrowing(features: &Features, options: &Options) -> Scaling {
    let is_free = options.preset.is_none() && options.kernel != Some(KernelKind::Precomputed);
    let Features::Sparse(matrix) = features else { return Scaling::default() };
    if !is_free || matrix.columns() <= matrix.rows() {
        return Scaling::default();
    }
    let mut used = matrix.structure().1.to_vec();
    used.sort_unstable();
    used.dedup();
    match (1..matrix.columns() / 2).contains(&used.len()) {
        true => Step::Select(used.into_iter().map(|column| column as usize).collect()).into(),
        false => Scaling::default(),
    }
}

fn ensure_kernels(data: &TrainingData, options: &Options) -> Result<()> {
    let (rows, columns) = (data.features.values.rows(), data.features.values.columns());
    if options.kernel == Some(KernelKind::Precomputed) && rows != columns {
        return Err(Error::Data(format!(
            "a precomputed kernel must be square, but this one is {rows} × {columns}"
        )));
    }
    let is_precomputed = options.privileged_kernel == Some(KernelKind::Precomputed);
    match data.privileged.as_ref().filter(|_| is_precomputed) {
        Some(Privileged::Features(view)) => {
            let what = "columns of the privileged kernel, one for each row of the features";
            ensure_count(what, view.columns(), rows)
        }
        Some(Privileged::Text(_)) => {
            Err(Error::Data("captions are not a precomputed kernel".into()))
        }
        None => Ok(()),
    }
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

/// Row weights that give each class the same total over `labels`, which are the rows' or the bags'.
/// A row counts as its number of `copies`, a bag as its rows' mean, and the total stays as it was.
fn balanced(labels: &Labels, bags: Option<&Bags>, copies: &[f64]) -> Vec<f64> {
    let mut counts = vec![0.0; labels.rows()];
    for (row, copies) in copies.iter().enumerate() {
        let at = unit(bags, row);
        counts[at] += copies / bags.map_or(1, |bags| bags.members()[at].len()) as f64;
    }
    let (mut totals, mut unlabelled) = (vec![0.0; labels.classes().len()], 0.0);
    for (at, count) in counts.iter().enumerate() {
        labels.of(at).iter().for_each(|&class| totals[class] += count);
        unlabelled += if labels.of(at).is_empty() { *count } else { 0.0 };
    }
    let rarest = |at| labels.of(at).iter().map(|&class| totals[class]).reduce(f64::min);
    let rarity = |at| 1.0 / rarest(at).unwrap_or(unlabelled);
    let weighted: f64 = counts.iter().enumerate().map(|(at, count)| count * rarity(at)).sum();
    let mean = weighted / counts.iter().sum::<f64>();
    copies.iter().enumerate().map(|(row, copies)| copies * rarity(unit(bags, row)) / mean).collect()
}
