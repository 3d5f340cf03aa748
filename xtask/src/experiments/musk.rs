//! Molecules as bags of their shapes: a molecule is a musk if one of its shapes is.

use anyhow::Result;
use tutelage_core::{Bags, Monitor};
use tutelage_eval::{Ranking, accuracy, stratified_folds};
use tutelage_pipeline::{Method, Options, TrainingData, train};
use tutelage_report::{Chart, Series};

use super::{Chosen, Samples};
use crate::experiment::{Experiment, Findings, Run, Table};

pub(super) const EXPERIMENT: Experiment = Experiment {
    name: "musk",
    about: "Bag accuracy on MUSK1, by 10-fold cross-validation",
    data: &["mil"],
    seeds: 10,
    measure,
};

const METHODS: [Method; 5] =
    [Method::Svm, Method::Smil, Method::MiSvm, Method::MilCpb, Method::Auto];

/// Each bag's held-out score, and whether it is a musk.
type Scores = Vec<(f64, bool)>;

fn cross_validate(
    samples: &Samples,
    bags: &Bags,
    options: &Options,
) -> Result<(Scores, Vec<Chosen>)> {
    let (mut scores, mut chosen, monitor) = (Vec::new(), Vec::new(), Monitor::default());
    for fold in stratified_folds(&samples.classes, Some(bags), 10, options.seed)? {
        let (training, test) = samples.split(&fold.train);
        let data =
            TrainingData { bags: Some(bags.select(&fold.train)), ..training.training_data(false)? };
        let (trained, bags) = (train(&data, options, &monitor)?, bags.select(&fold.test));
        let predictions = trained.classifier.predict(&test.table(), Some(&bags), &monitor)?;
        let truth = bags.members().iter().map(|bag| bag.iter().any(|&row| test.classes[row] > 0));
        scores.extend(predictions.scores.into_values().into_iter().zip(truth));
        chosen.push(trained.into());
    }
    Ok((scores, chosen))
}

fn measure(run: &Run) -> Result<Findings> {
    let matrix = |part| run.matrix("mil/musk1_normalized_matlab.mat", part);
    let samples = Samples::new(vec![matrix("features")?], matrix("labels")?.values())?;
    let bags = Bags::new(matrix("bag_ids")?.values().iter().map(f64::to_string));
    let mut table = Table::new("Held-out bags, with each method at its defaults (%).", "Method", 1);
    let mut series = Vec::new();
    for method in METHODS {
        let (name, mut pooled) = (format!("`{method}`"), Vec::new());
        for seed in run.seeds() {
            let options = Options { method: Some(method), seed, ..Options::default() };
            let scores = run.step(&format!("{method}, seed {seed}"), || {
                cross_validate(&samples, &bags, &options)
            })?;
            let decisions = scores.iter().map(|&(score, is_musk)| (score > 0.0, is_musk));
            table.add(&name, "Accuracy", 100.0 * accuracy(decisions));
            table.add(&name, "AUC", 100.0 * Ranking::new(scores.clone()).auc().unwrap_or(f64::NAN));
            pooled.extend(scores);
        }
        let curve = Ranking::new(pooled).precision_recall();
        let points =
            curve.iter().step_by(curve.len().div_ceil(100)).map(|at| (at.recall, at.precision));
        series.push(Series { name: method.to_string(), points: points.collect() });
    }
    table.write("Published: Dietterich et al. 1997", "Accuracy", 92.4);
    let [title, x_label, y_label] =
        ["MUSK1, held-out bags", "Recall", "Precision"].map(String::from);
    let charts = vec![("musk", Chart { title, x_label, y_label, series })];
    Ok(Findings { tables: vec![table], charts, ..Findings::default() })
}
