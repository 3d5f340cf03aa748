//! Which labels get a classifier, and how their scores become labels again.

use tutelage_core::{Bags, Dense, Error, Labels, Result, ensure_count};

use crate::evaluation::names;
use crate::options::Options;
use crate::predictions::best;

/// The question that a set of one-against-the-rest classifiers answers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Task {
    /// The label of each classifier.
    pub classes: Vec<String>,
    /// The answer when no score is above 0. Without one, the best score always wins.
    pub rest: Option<String>,
    /// Whether `rest` stands for every label without a classifier, and not only for itself.
    pub rest_is_open: bool,
    /// Whether a row can have several labels, or none.
    pub several: bool,
}

impl Task {
    /// The task that the labels and the `positive` and `background` options describe.
    pub(crate) fn new(labels: &Labels, options: &Options) -> Result<Self> {
        let all = labels.classes();
        let find = |role, name: &Option<String>| {
            name.as_ref()
                .map(|name| labels.find(name).ok_or_else(|| unknown(role, name, all)))
                .transpose()
        };
        let positive = find("positive", &options.positive)?;
        let background = find("background", &options.background)?;
        if positive.is_some() && positive == background {
            return Err(Error::Data("the positive label cannot be the background too".into()));
        }
        let several = labels.single().is_none();
        let is_pair = all.len() == 2 && !several;
        let (learned, rest) = match (positive, background) {
            (Some(class), _) if is_pair => (vec![class], Some(all[1 - class].clone())),
            (Some(class), _) if all[class] == "other" => (vec![class], Some("not other".into())),
            (Some(class), _) => (vec![class], Some("other".into())),
            (None, None) if is_pair => (vec![1], Some(all[0].clone())),
            (None, _) => (
                (0..all.len()).filter(|&class| Some(class) != background).collect(),
                background.map(|class| all[class].clone()),
            ),
        };

        let counts = labels.counts();
        if let Some(class) = learned.iter().find(|&&class| counts[class] == labels.rows()) {
            let name = &all[*class];
            return Err(Error::Data(format!(
                "every row has the label {name:?}, and one class is nothing to learn from"
            )));
        }
        if learned.is_empty() {
            return Err(Error::Data("no row has a label other than the background".into()));
        }
        Ok(Self {
            classes: learned.iter().map(|&class| all[class].clone()).collect(),
            rest_is_open: rest.is_some() && (!is_pair || positive.or(background).is_some()),
            rest,
            several: several && positive.is_none(),
        })
    }

    /// Where a pair's rows have labels of their own, the positive label is the one that shows in only
    /// some rows of its bags. The other is then what the remaining rows have, whatever its spelling.
    pub(crate) fn follow_mixed_bags(&mut self, labels: &Labels, bags: &Bags) {
        let Some(of_rows) = labels.single().filter(|_| self.is_pair()) else { return };
        let is_all = |class| move |bag: &&Vec<usize>| bag.iter().all(|&row| of_rows[row] == class);
        let [earlier, later] =
            [0, 1].map(|class| bags.members().iter().filter(is_all(class)).count());
        let mixed = bags.members().len() - earlier - later;
        if earlier < later.min(mixed) {
            self.rest = self.rest.take().map(|rest| std::mem::replace(&mut self.classes[0], rest));
        }
    }

    /// Whether it tells two labels apart, of which the user favoured neither.
    pub(crate) fn is_pair(&self) -> bool {
        self.rest.is_some() && !self.rest_is_open
    }

    /// The labels that `scores` predict.
    pub(crate) fn decide(&self, scores: &Dense<f64>) -> Result<Labels> {
        let labels_of = |row| {
            let scores = scores.row(row);
            let winner = best(scores);
            let candidates = if self.several { 0..scores.len() } else { winner..winner + 1 };
            let is_forced = !self.several && self.rest.is_none();
            let chosen = candidates.filter(move |&class| is_forced || scores[class] > 0.0);
            let rest = self.rest.as_ref().filter(|_| scores[winner] <= 0.0);
            chosen.map(|class| &self.classes[class]).chain(rest)
        };
        Labels::several((0..scores.rows()).map(labels_of))
    }

    /// What a perfect model would predict for each row, or each bag, that has these labels.
    pub(crate) fn ideal(&self, truth: &Labels, bags: Option<&Bags>) -> Result<Labels> {
        let known: Vec<_> = self.classes.iter().chain(&self.rest).collect();
        let truth = pooled(&truth.as_truth_for(&known)?, bags)?;
        let is_rest = |name: &str| match self.rest_is_open {
            true => !self.classes.iter().any(|class| class == name),
            false => self.rest.as_deref() == Some(name),
        };
        Labels::several((0..truth.rows()).map(|row| {
            let mut labels = names(&truth, row);
            labels.retain(|name| !is_rest(name));
            labels.extend(self.rest.as_deref().filter(|_| labels.is_empty()));
            labels
        }))
    }

    /// For each row or bag, whether it has each classifier's label.
    pub(crate) fn indicators(&self, labels: &Labels) -> Dense<'static, bool> {
        let numbers: Vec<_> = self.classes.iter().map(|class| labels.find(class)).collect();
        Dense::from_fn(labels.rows(), numbers.len(), |row, column| {
            numbers[column].is_some_and(|class| labels.of(row).contains(&class))
        })
    }
}

/// The labels of the bags, if there are any. A bag has every label that one of its rows has.
fn pooled(labels: &Labels, bags: Option<&Bags>) -> Result<Labels> {
    let Some(bags) = bags else { return Ok(labels.clone()) };
    ensure_count("true labels", labels.rows(), bags.rows())?;
    Labels::several(bags.members().iter().map(|bag| bag.iter().flat_map(|&row| names(labels, row))))
}

fn unknown(role: &str, name: &str, classes: &[String]) -> Error {
    const SHOWN: usize = 12;
    let more = if classes.len() > SHOWN { " and more" } else { "" };
    let known = classes[..classes.len().min(SHOWN)].join(", ");
    Error::Data(format!("no row has the {role} label {name:?}; the labels are {known}{more}"))
}
