//! Fives against eights, with a poetic description of each training digit as the privileged view.

use anyhow::Result;
use tutelage_core::Monitor;
use tutelage_eval::stratified_sample;
use tutelage_linalg::Kernel;
use tutelage_pipeline::{
    KernelKind, Method, Options, Preset, PrivilegedRows, Validation, train, train_best,
};

use super::{Samples, percent};
use crate::experiment::{Experiment, Findings, Run, Table};

pub(super) const EXPERIMENT: Experiment = Experiment {
    name: "mnist-plus",
    about: "SVM and SVM+ on MNIST+, tuned on the validation rows",
    data: &["mnist-plus"],
    seeds: 10,
    measure,
};

const SIZES: [usize; 4] = [40, 60, 80, 100];
const WIDTHS: [f64; 5] = [0.25, 0.5, 1.0, 2.0, 4.0];
const COSTS: [f64; 4] = [0.1, 1.0, 10.0, 100.0];
const SLACK_PENALTIES: [f64; 4] = [0.01, 0.1, 1.0, 10.0];

fn read(run: &Run, part: &str, views: &[&str]) -> Result<Samples> {
    let matrix = |name: &str| run.matrix("mnist-plus/mnist_plus.mat", &format!("{part}_{name}"));
    let views = views.iter().map(|view| matrix(view)).collect::<Result<_>>()?;
    Samples::new(views, matrix("labels")?.values())
}

/// The published methods with RBF kernels, whose widths lie around the usual one.
fn grid(samples: &Samples, is_privileged: bool) -> Vec<Options> {
    let Kernel::Rbf { gamma } = Kernel::rbf_for(&samples.features(0)) else { unreachable!() };
    let mut grid = Vec::new();
    for (width, cost) in WIDTHS.iter().flat_map(|width| COSTS.map(|cost| (width, cost))) {
        let svm = Options {
            preset: Some(Preset::Paper),
            method: Some(Method::Svm),
            gamma: Some(gamma * width),
            c: Some(cost),
            ..Options::default()
        };
        let svm_plus = SLACK_PENALTIES.map(|penalty| Options {
            privileged_rows: Some(PrivilegedRows::All),
            privileged_kernel: Some(KernelKind::Rbf),
            c_privileged: Some(cost),
            slack_penalty: Some(penalty),
            ..svm.clone()
        });
        grid.extend(if is_privileged { svm_plus.into() } else { vec![svm] });
    }
    grid
}

fn measure(run: &Run) -> Result<Findings> {
    let all = read(run, "train", &["features", "PFfeatures"])?;
    let (clean, test) = (read(run, "val", &["features"])?, read(run, "test", &["features"])?);
    let validation = Validation { features: clean.table(), labels: clean.labels()?, bags: None };
    let mut table = Table::new("Test accuracy (%), by the number of training rows.", "Method", 2);
    for (seed, size) in run.seeds().flat_map(|seed| SIZES.map(|size| (seed, size))) {
        // Every seed draws the same sample of all the rows.
        let seed = if size < all.classes.len() { seed } else { 0 };
        let samples = all.select(&stratified_sample(&all.classes, None, size, 1, seed)?);
        for (method, is_privileged, is_published) in
            [("SVM", false, true), ("SVM+", true, true), ("Default", true, false)]
        {
            let accuracy = run.step(&format!("{method}, {size} rows, seed {seed}"), || {
                let (mut data, monitor) =
                    (samples.training_data(is_privileged)?, Monitor::default());
                data.validation = Some(validation.clone());
                let trained = match is_published {
                    true => train_best(&data, &grid(&samples, is_privileged), &monitor)?,
                    false => train(&data, &Options { seed, ..Options::default() }, &monitor)?,
                };
                percent(trained, &test, |evaluation| evaluation.accuracy)
            })?;
            table.add(method, &size.to_string(), accuracy);
        }
    }
    table.write("SVM", "Published, 100", 92.34);
    table.write("SVM+", "Published, 100", 93.14);
    let chart = table.chart("MNIST+", "Training rows", "Test accuracy (%)");
    Ok(Findings { tables: vec![table], charts: vec![("mnist-plus", chart)], ..Findings::default() })
}
