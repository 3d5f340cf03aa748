//! Ten kinds of object, learned in one domain of photographs and recognised in another.

use anyhow::Result;
use tutelage_core::{Dense, Memory, Monitor};
use tutelage_linalg::Kernel;
use tutelage_mil::kernel_mean_matching;
use tutelage_pipeline::{Method, Options, Preset, Trained, Weights, train};

use super::{Samples, percent};
use crate::experiment::{Experiment, Findings, Run, Table};

pub(super) const EXPERIMENT: Experiment = Experiment {
    name: "office-caltech",
    about: "Domain adaptation on the 12 pairs of Office-Caltech",
    data: &["office-caltech10"],
    seeds: 3,
    measure,
};

const DOMAINS: [&str; 4] = ["amazon", "Caltech10", "dslr", "webcam"];
/// The largest weight that kernel mean matching may give a row.
const MOST_WEIGHT: f64 = 10.0;

#[derive(Clone, Copy)]
enum Adaptation {
    None,
    MeanMatching,
    Target,
}

/// Each column's name, its use of the target rows, and whether it is the paper's SVM.
const COLUMNS: [(&str, Adaptation, bool); 5] = [
    ("SVM", Adaptation::None, true),
    ("SVM, mean matching", Adaptation::MeanMatching, true),
    ("SVM-DA", Adaptation::Target, true),
    ("Default", Adaptation::None, false),
    ("Default, target", Adaptation::Target, false),
];

/// The square roots of each image's shares of 800 visual words.
pub(super) fn read(run: &Run, domain: &str) -> Result<Samples> {
    let file = format!("office-caltech10/{domain}_SURF_L10.mat");
    let counts = run.matrix(&file, "fts")?;
    let totals: Vec<f64> = (0..counts.rows()).map(|row| counts.row(row).iter().sum()).collect();
    let root = |row, word: usize| (counts.row(row)[word] / totals[row]).sqrt();
    let view = Dense::from_fn(counts.rows(), counts.columns(), root);
    Samples::new(vec![view], run.matrix(&file, "labels")?.values())
}

fn fit(
    source: &Samples,
    target: &Samples,
    adaptation: Adaptation,
    options: &Options,
) -> Result<Trained> {
    let (mut data, monitor) = (source.training_data(false)?, Monitor::default());
    match adaptation {
        Adaptation::None => {}
        Adaptation::Target => data.target = Some(target.table()),
        Adaptation::MeanMatching => {
            let (from, to) = (source.features(0), target.features(0));
            let (kernel, memory) = (Kernel::rbf_for(&from), Memory::default());
            let weights = kernel_mean_matching(kernel, &from, &to, MOST_WEIGHT, memory, &monitor)?;
            data.weights = Some(Weights::Rows(weights));
        }
    }
    Ok(train(&data, options, &monitor)?)
}

fn measure(run: &Run) -> Result<Findings> {
    let svm =
        Options { preset: Some(Preset::Paper), method: Some(Method::Svm), ..Options::default() };
    let mut table = Table::new("Accuracy on the target domain (%).", "Pair", 1);
    let mut by_pair = Table::new("", "", 1);
    let pairs = run.cases(&DOMAINS)?.into_iter().flat_map(|from| DOMAINS.map(|to| (from, to)));
    for (number, (from, to)) in (1..).zip(pairs.filter(|(from, to)| from != to)) {
        let (source, target) = (read(run, from)?, read(run, to)?);
        for (seed, (column, adaptation, is_svm)) in
            run.seeds().flat_map(|seed| COLUMNS.map(|column| (seed, column)))
        {
            // The paper's SVM draws no random numbers.
            let options = if is_svm { svm.clone() } else { Options { seed, ..Options::default() } };
            let accuracy =
                run.step(&format!("{from} to {to}, {column}, seed {}", options.seed), || {
                    percent(fit(&source, &target, adaptation, &options)?, &target, |figures| {
                        figures.accuracy
                    })
                })?;
            table.add(&format!("{number}. {from} to {to}"), column, accuracy);
            by_pair.add(column, &number.to_string(), accuracy);
        }
    }
    table.add_mean_row("Mean");
    let mut published = Table::new("Published means over the 12 pairs (%).", "Method", 1);
    for (method, accuracy) in [("SVM", 41.1), ("CORAL", 48.8), ("MEDA", 52.7)] {
        published.write(method, "Accuracy", accuracy);
    }
    let charts = vec![(
        "office-caltech",
        by_pair.chart("Office-Caltech", "Pair, as in the table", "Accuracy (%)"),
    )];
    Ok(Findings { tables: vec![table, published], charts, ..Findings::default() })
}
