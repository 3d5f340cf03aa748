//! Labels that people got wrong, with no second view.
//!
//! `xtask/cleanlab_peer.py` runs cleanlab on the same rows, so they are chosen without random numbers.

use anyhow::Result;
use tutelage_core::Labels;

use super::noisy::Noisy;
use crate::experiment::{Experiment, Findings, Run, Table};

pub(super) const EXPERIMENT: Experiment = Experiment {
    name: "crowd",
    about: "The default and its audit on people's labelling mistakes",
    data: &["crowd"],
    seeds: 3,
    measure,
};

/// CIFAR-10N's training rows, and how far each seed moves them along.
const TRAINING_ROWS: usize = 3000;
const STRIDE: usize = 2500;

/// Each picture has one of its annotators' answers, and the seed moves on to the next.
fn labelme(run: &Run, seed: usize) -> Result<Noisy> {
    const FILE: &str = "crowd/labelme.npz";
    let answers = run.matrix(FILE, "answers")?;
    let answer = |row: usize| {
        let given: Vec<_> = answers.row(row).iter().filter(|&&answer| answer >= 0.0).collect();
        given[(row + seed) % given.len()].to_string()
    };
    Ok(Noisy {
        features: run.matrix(FILE, "x")?.into(),
        given: Labels::new((0..answers.rows()).map(answer))?,
        truth: run.labels(FILE, "truth")?,
        test: run.matrix(FILE, "test_x")?.into(),
        test_truth: run.labels(FILE, "test_truth")?,
        background: None,
        figure: |figures| figures.accuracy,
    })
}

fn cifar(run: &Run, seed: usize) -> Result<Noisy> {
    const FILE: &str = "crowd/cifar10n.npz";
    let (all, truth) = (run.matrix(FILE, "x")?, run.labels(FILE, "truth")?);
    let order: Vec<_> = (0..all.rows()).map(|row| (row + seed * STRIDE) % all.rows()).collect();
    let (training, test) = order.split_at(TRAINING_ROWS.min(all.rows() / 2));
    Ok(Noisy {
        features: all.select(training).into(),
        given: run.labels(FILE, "worst")?.select(training),
        truth: truth.select(training),
        test: all.select(test).into(),
        test_truth: truth.select(test),
        background: None,
        figure: |figures| figures.accuracy,
    })
}

fn measure(run: &Run) -> Result<Findings> {
    let title = "Accuracy (%), and the AUC (%) with which the audit ranks the wrong labels first.";
    let mut table = Table::new(title, "Method", 1);
    for name in run.cases(&["labelme", "cifar10n"])? {
        for seed in run.seeds() {
            let task = if name == "labelme" { labelme } else { cifar }(run, seed as usize)?;
            let step = |method| format!("{name}, {method}, seed {seed}");
            let svm = run.step(&step("tuned SVM"), || task.svm(&task.given, seed))?;
            table.add("tuned SVM", name, svm);
            let [auto, auc] =
                run.step(&step("auto"), || task.auto(&task.data(&task.given), seed))?;
            table.add("auto", name, auto);
            table.add("auto", &format!("{name}, audit"), auc);
            let oracle = "tuned SVM, true labels";
            table.add(oracle, name, run.step(&step(oracle), || task.svm(&task.truth, seed))?);
        }
    }
    Ok(Findings { tables: vec![table], ..Findings::default() })
}
