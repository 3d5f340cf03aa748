//! What a classifier learns from.

use tutelage_core::{Bags, Error, Features, Labels, Result, ensure_count};

/// Labelled rows, and whatever else is known at training alone. Each part is checked as it is added.
#[derive(Clone, Debug)]
pub struct TrainingSet<'a> {
    pub(crate) features: &'a Features<'a>,
    pub(crate) labels: &'a Labels,
    /// The view, and which rows have it.
    pub(crate) privileged: Option<(&'a Features<'a>, Vec<bool>)>,
    pub(crate) target: Option<&'a Features<'a>>,
    pub(crate) bags: Option<&'a Bags>,
    pub(crate) weights: Option<&'a [f64]>,
}

impl<'a> TrainingSet<'a> {
    /// Rows of features, each with the labels under which it was found.
    pub fn new(features: &'a Features, labels: &'a Labels) -> Result<Self> {
        ensure_count("labels, one for each row of the features", labels.rows(), features.rows())?;
        if features.rows() == 0 || features.columns() == 0 {
            let shape = format!("{} × {}", features.rows(), features.columns());
            return Err(Error::Data(format!("the features are empty ({shape})")));
        }
        features.ensure_finite("features")?;
        Ok(Self { features, labels, privileged: None, target: None, bags: None, weights: None })
    }

    /// Adds a second view of the same rows. A row that is all NaN has none.
    pub fn privileged(self, view: &'a Features) -> Result<Self> {
        self.privileged_where(view, &vec![true; view.rows()])
    }

    /// Adds a second view, which only the rows marked `present` have.
    pub fn privileged_where(self, view: &'a Features, present: &[bool]) -> Result<Self> {
        ensure_count("rows of the privileged view", view.rows(), self.features.rows())?;
        ensure_count("marks for the privileged view's rows", present.len(), view.rows())?;
        let filled = view.present_rows("privileged view")?;
        let present = filled.iter().zip(present).map(|(filled, marked)| filled & marked).collect();
        Ok(Self { privileged: Some((view, present)), ..self })
    }

    /// Adds unlabelled rows from where the model will be used.
    pub fn target(self, rows: &'a Features) -> Result<Self> {
        ensure_count("columns of the target", rows.columns(), self.features.columns())?;
        rows.ensure_finite("target")?;
        Ok(Self { target: Some(rows), ..self })
    }

    /// Groups the rows. A bag is positive for a class if any of its rows has that label.
    pub fn bags(self, bags: &'a Bags) -> Result<Self> {
        ensure_count(
            "bag ids, one for each row of the features",
            bags.rows(),
            self.features.rows(),
        )?;
        Ok(Self { bags: Some(bags), ..self })
    }

    /// Multiplies each row's costs. A row of weight 0 is as good as deleted.
    pub fn weights(self, weights: &'a [f64]) -> Result<Self> {
        ensure_weights(weights, self.features.rows())?;
        Ok(Self { weights: Some(weights), ..self })
    }
}

pub(crate) fn ensure_weights(weights: &[f64], rows: usize) -> Result<()> {
    ensure_count("weights, one for each row of the features", weights.len(), rows)?;
    match weights.iter().position(|weight| !(weight.is_finite() && *weight >= 0.0)) {
        None if weights.iter().all(|&weight| weight == 0.0) => {
            Err(Error::Data("every weight is zero".into()))
        }
        None => Ok(()),
        Some(row) => Err(Error::Data(format!(
            "weights: row {} is {}, not a finite number, 0 or more",
            row + 1,
            weights[row]
        ))),
    }
}
