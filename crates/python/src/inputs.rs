//! Labels, bags and whole training sets, as the Python half hands them over.

use std::path::PathBuf;

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use tutelage_core::{Bags, Labels, Result};
use tutelage_pipeline::{
    Correction, Evidence, Privileged, RowNames, TrainingData, Validation, Weights,
};

use crate::failure::Outcome;
use crate::job::run;
use crate::matrix::{Matrix, to_vec};

/// What all spellings of one label have in common.
#[pyfunction]
pub(crate) fn label_key(text: &str) -> String {
    tutelage_core::label_key(text)
}

/// Each row that a file corrects, from 0, with its true labels.
#[pyfunction]
pub(crate) fn read_corrections(
    py: Python,
    file: PathBuf,
    labels: Encoded,
) -> Outcome<Vec<(usize, Vec<String>)>> {
    let labels = labels.labels()?;
    let read = |_: &_| tutelage_pipeline::read_corrections(&file, RowNames::Numbers, &labels);
    Ok(run(py, 1, read)?.into_iter().map(|Correction { row, labels }| (row, labels)).collect())
}

/// `_labels.Encoded`.
#[derive(FromPyObject)]
pub(crate) struct Encoded<'py> {
    names: Vec<String>,
    members: Members<'py>,
    are_positions: bool,
}

#[derive(FromPyObject)]
enum Members<'py> {
    Positions(PyReadonlyArray1<'py, isize>),
    Indicators(Matrix<'py>),
}

impl Encoded<'_> {
    pub(crate) fn labels(&self) -> Result<Labels> {
        match &self.members {
            Members::Positions(positions) => {
                Labels::new(positions.as_array().iter().map(|&at| &self.names[at as usize]))
            }
            Members::Indicators(matrix) if self.are_positions => {
                Labels::from_nameless_indicators(&matrix.features()?)
            }
            Members::Indicators(matrix) => {
                Labels::from_indicators(&self.names, &matrix.features()?)
            }
        }
    }
}

/// `_training.TrainingSet`.
#[derive(FromPyObject)]
pub(crate) struct TrainingSet<'py> {
    features: Matrix<'py>,
    labels: Encoded<'py>,
    privileged: Option<Matrix<'py>>,
    captions: Option<Vec<String>>,
    /// Outside scores, whose columns all have names.
    evidence: Vec<(String, Matrix<'py>)>,
    corrections: Vec<(usize, Vec<String>)>,
    target: Option<Matrix<'py>>,
    bags: Option<Vec<String>>,
    groups: Option<Vec<String>>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    is_balanced: bool,
    validation: Option<(Matrix<'py>, Encoded<'py>, Option<Vec<String>>)>,
}

impl TrainingSet<'_> {
    pub(crate) fn data(&self) -> Result<TrainingData<'_>> {
        let view = self.privileged.as_ref().map(Matrix::features).transpose()?;
        let weights = self.weights.as_ref().map(to_vec);
        let validation = self.validation.as_ref().map(|(rows, labels, bags)| {
            let bags = bags.as_ref().map(Bags::new);
            Result::<_>::Ok(Validation { features: rows.table()?, labels: labels.labels()?, bags })
        });
        let evidence = self.evidence.iter().map(|(name, matrix)| {
            let scores = matrix.features()?.to_dense().map(|score| score as f32);
            let classes = matrix.names.clone().unwrap_or_default();
            Ok(Evidence { name: name.clone(), classes, scores })
        });
        let corrections = self.corrections.iter().cloned();
        Ok(TrainingData {
            evidence: evidence.collect::<Result<_>>()?,
            corrections: corrections.map(|(row, labels)| Correction { row, labels }).collect(),
            features: self.features.table()?,
            labels: self.labels.labels()?,
            privileged: view
                .map(Privileged::Features)
                .or(self.captions.clone().map(Privileged::Text)),
            target: self.target.as_ref().map(Matrix::table).transpose()?,
            bags: self.bags.as_ref().map(Bags::new),
            groups: self.groups.as_ref().map(Bags::new),
            weights: match (weights, self.is_balanced) {
                (Some(weights), true) => Some(Weights::BalancedRows(weights)),
                (None, true) => Some(Weights::Balanced),
                (weights, false) => weights.map(Weights::Rows),
            },
            validation: validation.transpose()?,
        })
    }
}
