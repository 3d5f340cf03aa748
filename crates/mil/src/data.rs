//! What a classifier learns from.

use tutelage_core::{
    Bags, Dense, Error, Features, Labels, Result, ensure_count, ensure_non_negative,
};

use crate::evidence::Evidence;

/// Labelled rows, and whatever else is known at training alone. Each part is checked as it is added.
#[derive(Clone, Debug)]
pub struct TrainingSet<'a> {
    pub(crate) features: &'a Features<'a>,
    pub(crate) labels: &'a Labels,
    /// The view, and which rows have it.
    pub(crate) privileged: Option<(&'a Features<'a>, Vec<bool>)>,
    pub(crate) target: Option<&'a Features<'a>>,
    pub(crate) target_shares: Option<&'a [f64]>,
    pub(crate) bags: Option<&'a Bags>,
    pub(crate) weights: Option<&'a [f64]>,
    /// The numbers, among the labels, of the classes to learn.
    pub(crate) classes: Vec<usize>,
    pub(crate) background: Option<usize>,
    pub(crate) evidence: &'a [Evidence<'a>],
    pub(crate) trusted: Option<&'a [bool]>,
    pub(crate) kernel_columns: Option<&'a [usize]>,
}

impl<'a> TrainingSet<'a> {
    /// Rows of features, each with the labels under which it was found.
    ///
    /// Every class is learned or, of two exclusive ones, the later.
    pub fn new(features: &'a Features, labels: &'a Labels) -> Result<Self> {
        ensure_rows("the features have", features)?;
        ensure_count("labels, one for each row of the features", labels.rows(), features.rows())?;
        features.ensure_finite("features")?;
        let count = labels.classes().len();
        let first = usize::from(count == 2 && labels.single().is_some());
        Ok(Self {
            features,
            labels,
            privileged: None,
            target: None,
            target_shares: None,
            bags: None,
            weights: None,
            classes: (first..count).collect(),
            background: None,
            evidence: &[],
            trusted: None,
            kernel_columns: None,
        })
    }

    /// Learns only these classes, given by their numbers among the labels.
    pub fn classes(self, classes: Vec<usize>) -> Result<Self> {
        match classes.iter().find(|&&class| class >= self.labels.classes().len()) {
            Some(class) => Err(Error::setting("a class", "the number of a label", class)),
            None => Ok(Self { classes, ..self }),
        }
    }

    /// Says which label, by its number, only means "none of the others". It is not learned.
    pub fn background(mut self, class: usize) -> Result<Self> {
        let count = self.labels.classes().len();
        if class >= count {
            return Err(Error::setting("the background", "the number of a label", class));
        }
        self.classes.retain(|&learned| learned != class);
        if self.classes.is_empty() {
            self.classes = (0..count).filter(|&other| other != class).collect();
        }
        Ok(Self { background: Some(class), ..self })
    }

    /// Adds outside scores of the rows against the classes.
    pub fn evidence(self, evidence: &'a [Evidence<'a>]) -> Result<Self> {
        evidence.iter().try_for_each(|evidence| evidence.ensure_suits(self.labels))?;
        Ok(Self { evidence, ..self })
    }

    /// Marks the rows whose labels are known to be right.
    pub fn trusted(self, rows: &'a [bool]) -> Result<Self> {
        ensure_count("marks for the trusted rows", rows.len(), self.features.rows())?;
        Ok(Self { trusted: Some(rows), ..self })
    }

    /// Says which column of a precomputed kernel belongs to each row, where it has others too.
    pub fn kernel_columns(self, columns: &'a [usize]) -> Result<Self> {
        ensure_count("columns that belong to the rows", columns.len(), self.features.rows())?;
        Ok(Self { kernel_columns: Some(columns), ..self })
    }

    /// Adds a second view of the same rows. A row that is all NaN has none.
    pub fn privileged(self, view: &'a Features) -> Result<Self> {
        self.privileged_where(view, &vec![true; view.rows()])
    }

    /// Adds a second view, which only the rows marked `present` have.
    pub fn privileged_where(self, view: &'a Features, present: &[bool]) -> Result<Self> {
        ensure_count(
            "rows of the privileged view, one for each row of the features",
            view.rows(),
            self.features.rows(),
        )?;
        ensure_count("marks for the privileged view's rows", present.len(), view.rows())?;
        let filled = view.present_rows("privileged view")?;
        let present = filled.iter().zip(present).map(|(filled, marked)| filled & marked).collect();
        Ok(Self { privileged: Some((view, present)), ..self })
    }

    /// Adds unlabelled rows from where the model will be used.
    pub fn target(self, rows: &'a Features) -> Result<Self> {
        ensure_count("columns of the target", rows.columns(), self.features.columns())?;
        ensure_rows("the target has", rows)?;
        rows.ensure_finite("target")?;
        Ok(Self { target: Some(rows), ..self })
    }

    /// Gives the target rows' shares of the classes that are learned, and then of the rest if there
    /// is one. Otherwise they are estimated.
    pub fn target_shares(self, shares: &'a [f64]) -> Result<Self> {
        shares.iter().try_for_each(|&share| ensure_non_negative("a class's share", share))?;
        Ok(Self { target_shares: Some(shares), ..self })
    }

    /// Groups the rows. A bag is positive for a class if any of its rows has that label.
    pub fn bags(self, bags: &'a Bags) -> Result<Self> {
        ensure_bags(bags, self.features.rows())?;
        Ok(Self { bags: Some(bags), ..self })
    }

    /// Multiplies each row's costs. A row of weight 0 teaches nothing, though it counts in the scaling.
    pub fn weights(self, weights: &'a [f64]) -> Result<Self> {
        ensure_weights(weights, self.features.rows())?;
        Ok(Self { weights: Some(weights), ..self })
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// For each row, whether it or its bag has the class.
    pub fn positive_rows(&self, class: usize) -> Vec<bool> {
        let own = self.labels.mask(class);
        let Some(bags) = self.bags else { return own };
        let is_hit = |bag: &Vec<usize>| bag.iter().any(|&row| own[row]);
        let hits: Vec<_> = bags.members().iter().map(is_hit).collect();
        bags.bag_of_row().iter().map(|&bag| hits[bag]).collect()
    }

    /// A row for each class that is learned: 1 where a training row or its bag has it, else 0.
    pub fn positives(&self) -> Dense<'static, f64> {
        let masks: Vec<_> = self.classes.iter().map(|&class| self.positive_rows(class)).collect();
        Dense::from_fn(masks.len(), self.features.rows(), |class, row| masks[class][row].into())
    }

    /// For each row, the number of the rarest learned class that it or its bag has. All other rows
    /// share a number.
    pub fn strata(&self) -> Vec<usize> {
        let count = self.labels.classes().len();
        let is_learned = Vec::from_iter((0..count).map(|class| self.classes.contains(&class)));
        let rest = is_learned.iter().position(|&learned| !learned).unwrap_or(count);
        let unit = |row: usize| self.bags.map_or(row, |bags| bags.bag_of_row()[row]);
        let rows = 0..self.features.rows();
        let mut owned: Vec<_> = (rows.clone())
            .flat_map(|row| self.labels.of(row).iter().map(move |&class| (unit(row), class)))
            .filter(|&(_, class)| is_learned[class])
            .collect();
        owned.sort_unstable();
        owned.dedup();
        let mut sizes = vec![0; count];
        owned.iter().for_each(|&(_, class)| sizes[class] += 1);
        let mut rarest = vec![rest; rows.len()];
        for own in owned.chunk_by(|a, b| a.0 == b.0) {
            let class = own.iter().map(|pair| pair.1).min_by_key(|&class| sizes[class]);
            rarest[own[0].0] = class.unwrap_or(rest);
        }
        rows.map(|row| rarest[unit(row)]).collect()
    }

    /// Whether a row has at most one of the classes that are learned.
    pub(crate) fn is_exclusive(&self) -> bool {
        self.classes.len() == 1 || self.labels.single().is_some()
    }
}

fn ensure_rows(subject: &str, rows: &Features) -> Result<()> {
    match (rows.rows(), rows.columns()) {
        (0, _) => Err(Error::Data(format!("{subject} no rows"))),
        (_, 0) => Err(Error::Data(format!("{subject} no columns"))),
        _ => Ok(()),
    }
}

pub(crate) fn ensure_bags(bags: &Bags, rows: usize) -> Result<()> {
    ensure_count("bag ids, one for each row of the features", bags.rows(), rows)
}

pub(crate) fn ensure_weights(weights: &[f64], rows: usize) -> Result<()> {
    ensure_count("weights, one for each row of the features", weights.len(), rows)?;
    match weights.iter().position(|weight| !(weight.is_finite() && *weight >= 0.0)) {
        None if weights.iter().all(|&weight| weight == 0.0) => {
            Err(Error::Data("weights: every row's weight is zero".into()))
        }
        None => Ok(()),
        Some(row) => Err(Error::Data(format!(
            "weights: row {} is {}, not a finite number, 0 or more",
            row + 1,
            weights[row]
        ))),
    }
}
