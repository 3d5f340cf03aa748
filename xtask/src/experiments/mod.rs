//! The experiments. To add one, write its module and list it here.

mod crowd;
mod dictionary;
mod keyword_search;
mod maros_meszaros;
mod mnist_plus;
mod musk;
mod noisy;
mod office_caltech;
mod samples;
mod search_engine;
mod web_noise;

use anyhow::Result;
use serde::Serialize;
use tutelage_core::Monitor;
use tutelage_pipeline::{Evaluation, Options, Trained};

use self::samples::Samples;
use crate::experiment::Experiment;

pub(crate) const EXPERIMENTS: &[Experiment] = &[
    maros_meszaros::EXPERIMENT,
    mnist_plus::EXPERIMENT,
    keyword_search::EXPERIMENT,
    crowd::EXPERIMENT,
    web_noise::EXPERIMENT,
    musk::EXPERIMENT,
    office_caltech::EXPERIMENT,
    dictionary::EXPERIMENT,
];

/// The settings that training ended with.
#[derive(Serialize)]
struct Chosen {
    name: String,
    #[serde(flatten)]
    options: Options,
}

impl From<Trained> for Chosen {
    fn from(Trained { report, .. }: Trained) -> Self {
        Self { name: report.method, options: report.settings }
    }
}

/// One of a classifier's figures on the `test` rows, in percent.
fn percent(
    trained: Trained,
    test: &Samples,
    figure: fn(Evaluation) -> f64,
) -> Result<(f64, Chosen)> {
    let (rows, truth) = (test.table(), test.labels()?);
    let evaluation = trained.classifier.evaluate(&rows, &truth, None, &Monitor::default())?;
    Ok((100.0 * figure(evaluation), trained.into()))
}
