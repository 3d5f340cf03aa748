//! Labelled rows, and the public data sets that several experiments read.

use anyhow::{Result, bail, ensure};
use tutelage_core::{Dense, Features, Labels};
use tutelage_pipeline::{Privileged, Table, TrainingData};

use crate::experiment::Run;

pub(super) type Matrix = Dense<'static, f64>;

/// Rows with one or more views. A classifier sees the first, and the second is privileged.
#[derive(Clone)]
pub(super) struct Samples {
    pub views: Vec<Matrix>,
    pub classes: Vec<usize>,
}

impl Samples {
    /// Every class is a number: 0 stands for any that is not positive.
    pub(super) fn new(views: Vec<Matrix>, classes: &[f64]) -> Result<Self> {
        let rows = classes.len();
        ensure!(
            views.iter().all(|view| view.rows() == rows),
            "a view lacks the labels' {rows} rows"
        );
        Ok(Self { views, classes: classes.iter().map(|&class| class as usize).collect() })
    }

    /// A data set of three views, whose classes count from 1.
    pub(super) fn of_three_views(run: &Run, name: &str) -> Result<Self> {
        let (file, classes) = match name {
            "ccv" => ("ccv/CCV.mat", "y"),
            "scene15" => ("scene15/Scene-15.mat", "Y"),
            "leaves100" => ("leaves100/100Leaves.mat", "y"),
            _ => bail!("{name} has no three views"),
        };
        let views = ["X/1", "X/2", "X/3"].map(|view| run.matrix(file, view));
        let mut views = views.into_iter().collect::<Result<Vec<_>>>()?;
        if name == "leaves100" {
            // In the published second view, the first species stands 35th.
            let order = (544..560).chain(0..544).chain(560..views[1].rows());
            views[1] = views[1].select(&order.collect::<Vec<_>>());
        }
        Self::new(views, run.matrix(file, classes)?.values())
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        Self {
            views: self.views.iter().map(|view| view.select(rows)).collect(),
            classes: rows.iter().map(|&row| self.classes[row]).collect(),
        }
    }

    /// The `rows` given, and all the others.
    pub(super) fn split(&self, rows: &[usize]) -> (Self, Self) {
        let others: Vec<_> = (0..self.classes.len()).filter(|row| !rows.contains(row)).collect();
        (self.select(rows), self.select(&others))
    }

    pub(super) fn features(&self, view: usize) -> Features<'_> {
        self.views[view].slice(0..self.classes.len()).into()
    }

    pub(super) fn table(&self) -> Table<'_> {
        self.features(0).into()
    }

    pub(super) fn labels(&self) -> Result<Labels> {
        Ok(Labels::new(self.classes.iter().map(usize::to_string))?)
    }

    pub(super) fn training_data(&self, is_privileged: bool) -> Result<TrainingData<'_>> {
        let privileged = is_privileged.then(|| Privileged::Features(self.features(1)));
        Ok(TrainingData { privileged, ..TrainingData::new(self.table(), self.labels()?) })
    }
}

/// The views side by side, each column with a mean of 0 and a variance of 1.
pub(super) fn standardised(views: &[Matrix]) -> Matrix {
    let columns = views.iter().flat_map(|view| (0..view.columns()).map(|at| view.column(at)));
    let standardise = |column: Vec<f64>| -> Vec<f64> {
        let count = column.len() as f64;
        let mean = column.iter().sum::<f64>() / count;
        let variance = column.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / count;
        column.iter().map(|x| (x - mean) / variance.sqrt().max(f64::MIN_POSITIVE)).collect()
    };
    let columns: Vec<_> = columns.map(standardise).collect();
    Dense::from_fn(views[0].rows(), columns.len(), |row, at| columns[at][row])
}
