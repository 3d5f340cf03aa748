//! One class against the rest.

use tutelage_core::{Error, Result};

use crate::{Quota, Settings, Trainer};

/// One class against the rest. Rows are numbered as in the trainer's kernel.
#[derive(Clone)]
pub(crate) struct Binary<'a> {
    pub(crate) trainer: &'a Trainer<'a>,
    pub(crate) class: usize,
    pub(crate) settings: Settings,
    pub(crate) weights: Vec<f64>,
    /// The rows with any weight, ascending.
    pub(crate) rows: Vec<usize>,
    /// For each row, whether it is in a positive bag.
    pub(crate) is_positive: Vec<bool>,
}

impl<'a> Binary<'a> {
    pub(crate) fn new(
        trainer: &'a Trainer,
        class: usize,
        settings: Settings,
        extra_weights: Option<&[f64]>,
    ) -> Result<Self> {
        let (data, kept) = (&trainer.data, &trainer.kept);
        let Some(name) = data.labels.classes().get(class) else {
            return Err(Error::setting("the class", "the number of one of the labels", class));
        };
        let weight =
            |row: usize| [data.weights, extra_weights].iter().flatten().map(|w| w[row]).product();
        let weights: Vec<f64> = kept.iter().map(|&row| weight(row)).collect();
        let rows: Vec<_> = (0..kept.len()).filter(|&row| weights[row] > 0.0).collect();
        let mut is_positive: Vec<_> =
            kept.iter().map(|&row| data.labels.of(row).contains(&class)).collect();
        if let Some(bags) = data.bags {
            let mut is_hit = vec![false; bags.members().len()];
            rows.iter().for_each(|&row| is_hit[bags.bag_of_row()[kept[row]]] |= is_positive[row]);
            is_positive = kept.iter().map(|&row| is_hit[bags.bag_of_row()[row]]).collect();
        }
        let positives = rows.iter().filter(|&&row| is_positive[row]).count();
        if positives == 0 || positives == rows.len() {
            let share = if positives == 0 { "no" } else { "every" };
            let unit = if data.bags.is_some() { "bag" } else { "row" };
            let cause = format!("{share} {unit} with any weight has the label {name:?}");
            return Err(Error::Data(format!("{cause}, so there is nothing to tell it from")));
        }
        Ok(Self { trainer, class, settings, weights, rows, is_positive })
    }

    pub(crate) fn quota(&self) -> Quota {
        self.settings.quota_for(self.trainer.data.bags.is_some())
    }

    /// ±1 for each of `rows`, as its bag is positive or not.
    pub(crate) fn bag_labels(&self) -> Vec<f64> {
        self.rows.iter().map(|&row| if self.is_positive[row] { 1.0 } else { -1.0 }).collect()
    }

    /// The positive or the negative bags, as places in `rows`.
    pub(crate) fn bags(&self, positive: bool) -> Vec<Vec<usize>> {
        let places = (0..self.rows.len()).filter(|&at| self.is_positive[self.rows[at]] == positive);
        let Some(given) = self.trainer.data.bags else {
            return places
                .collect::<Vec<_>>()
                .chunks(self.settings.bag_size)
                .map(<[_]>::to_vec)
                .collect();
        };
        let mut bags = vec![Vec::new(); given.members().len()];
        places.for_each(|at| bags[given.bag_of_row()[self.trainer.kept[self.rows[at]]]].push(at));
        bags.retain(|bag| !bag.is_empty());
        bags.sort_by_key(|bag| bag[0]);
        bags
    }
}
