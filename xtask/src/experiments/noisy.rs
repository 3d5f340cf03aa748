//! Training rows with real labelling mistakes, whose true labels are known too.

use anyhow::{Context, Result};
use tutelage_core::{Features, Labels, Monitor};
use tutelage_eval::Ranking;
use tutelage_pipeline::{Evaluation, Method, Options, Trained, TrainingData, train, train_best};

use super::Chosen;

/// The costs among which a tuned SVM chooses, by cross-validation on the labels that it is given.
pub(super) const COSTS: [f64; 4] = [0.3, 1.0, 3.0, 10.0];

pub(super) struct Noisy {
    pub features: Features<'static>,
    pub given: Labels,
    pub truth: Labels,
    pub test: Features<'static>,
    pub test_truth: Labels,
    pub background: Option<&'static str>,
    /// The figure of merit on the test rows.
    pub figure: fn(Evaluation) -> f64,
}

impl Noisy {
    pub(super) fn data(&self, labels: &Labels) -> TrainingData<'_> {
        TrainingData::new(self.features.view(), labels.clone())
    }

    fn options(&self, seed: u64) -> Options {
        Options { background: self.background.map(Into::into), seed, ..Options::default() }
    }

    fn score(&self, trained: &Trained) -> Result<f64> {
        let (rows, monitor) = (self.test.view().into(), Monitor::default());
        let figures = trained.classifier.evaluate(&rows, &self.test_truth, None, &monitor)?;
        Ok(100.0 * (self.figure)(figures))
    }

    /// The figure of a tuned SVM on these `labels`, in percent.
    pub(super) fn svm(&self, labels: &Labels, seed: u64) -> Result<(f64, Chosen)> {
        let svm = |c| Options { method: Some(Method::Svm), c: Some(c), ..self.options(seed) };
        let trained = train_best(&self.data(labels), &COSTS.map(svm), &Monitor::default())?;
        Ok((self.score(&trained)?, trained.into()))
    }

    /// The default's figure, and the AUC with which its audit ranks wrong labels first, in percent.
    /// The background is left out of the audit's.
    pub(super) fn auto(&self, data: &TrainingData, seed: u64) -> Result<([f64; 2], Chosen)> {
        let options = Options { audit: true, ..self.options(seed) };
        let trained = train(data, &options, &Monitor::default())?;
        let hits =
            trained.audit.iter().flatten().filter(|row| Some(&*row.label) != self.background);
        let truth = |row: usize| &self.truth.classes()[self.truth.of(row)[0]];
        let ranking = Ranking::new(hits.map(|hit| (hit.suspicion, hit.label != *truth(hit.row))));
        let auc = ranking.auc().context("no label is wrong")?;
        Ok(([self.score(&trained)?, 100.0 * auc], trained.into()))
    }
}
