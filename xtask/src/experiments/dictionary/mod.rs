//! What the atoms, the tree, the views, the classifier and the stream each give the dictionary.

mod controls;
mod task;

use std::collections::BTreeMap;

use anyhow::Result;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde_json::json;
use tutelage_pipeline::dictionary::{Options, Trained};
use tutelage_pipeline::{Preset, Scale};
use tutelage_report::{Chart, Series};

use self::task::{Task, Tree, WIDE};
use crate::experiment::{Experiment, Findings, Run, Table};

pub(super) const EXPERIMENT: Experiment = Experiment {
    name: "dictionary",
    about: "The dictionary's atoms, trees, views, rules, convergence and online learning",
    data: &["ccv", "scene15", "leaves100", WIDE],
    seeds: 5,
    measure,
};

const ALL: &[usize] = &[0, 1, 2];
const TREES: [(&str, Tree); 3] =
    [("true tree", Tree::True), ("no tree", Tree::Flat), ("shuffled tree", Tree::Shuffled)];
/// Samples of three rows a class differ much and cost little, so each seed draws several.
const DRAWS: u64 = 4;
/// The first of these parts of the training rows is learned in batch, and the others online.
const PARTS: usize = 5;

/// The accuracy, the tree distance and the objective after each round.
fn fit(
    run: &Run,
    task: &Task,
    name: &str,
    rows: &[usize],
    (views, tree): (&[usize], Tree),
    options: &Options,
) -> Result<(f64, f64, Vec<f64>)> {
    run.step(&format!("{}, {} rows, {name}, seed {}", task.name, rows.len(), options.seed), || {
        let (training, test) = task.samples.split(rows);
        let Trained { dictionary, report, .. } = task.train(&training, views, tree, options)?;
        let (accuracy, distance) = task.judge(&dictionary, &test, views)?;
        Ok(((accuracy, distance, report.trace), report.settings))
    })
}

/// The table of accuracies, and the default's convergence.
fn usual_split(run: &Run, tasks: &[Task]) -> Result<(Table, Chart)> {
    let mut table = Table::new("Test accuracy (%).", "Model", 1);
    let mut series: Vec<Series> = Vec::new();
    for (task, seed) in tasks.iter().flat_map(|task| run.seeds().map(move |seed| (task, seed))) {
        let (rows, ours) = (task.usual_rows(seed)?, Options { seed, ..Options::default() });
        let book =
            Options { preset: Some(Preset::Paper), scale: Some(Scale::Standard), ..ours.clone() };
        let mut models = Vec::new();
        for (rule, options) in [("Default", &ours), ("The book's rule", &book)] {
            models.extend(
                TREES.map(|(name, tree)| (format!("{rule}, {name}"), (ALL, tree), options)),
            );
        }
        let random = Options { iterations: Some(0), ..ours.clone() };
        let unaided = Options { neighbours: Some(0), ..ours.clone() };
        for (name, options) in [("random atoms", &random), ("no neighbours", &unaided)] {
            models.push((format!("Default, {name}"), (ALL, Tree::True), options));
        }
        let alone = |view: usize| {
            (format!("Default, view {} alone", view + 1), (&ALL[view..=view], Tree::True), &ours)
        };
        models.extend([0, 1, 2].map(alone));
        for (name, inputs, options) in models {
            let (accuracy, _, trace) = fit(run, task, &name, &rows, inputs, options)?;
            table.add(&name, task.name, accuracy);
            if series.iter().all(|line| line.name != task.name) {
                let points = (1..).map(f64::from).zip(trace.iter().map(|value| value / trace[0]));
                series.push(Series { name: task.name.into(), points: points.collect() });
            }
        }
    }
    let [title, x_label, y_label] =
        ["Batch learning", "Round", "Objective, as a share of the first"].map(String::from);
    Ok((table, Chart { title, x_label, y_label, series }))
}

fn three_rows_a_class(run: &Run, tasks: &[Task]) -> Result<Table> {
    let title = "The default with 3 training rows a class, over four draws a seed. Distance is the \
                 mean number of edges of the true tree from a prediction to the truth.";
    let mut table = Table::new(title, "Data and tree", 2);
    for task in tasks {
        for seed in 0..DRAWS * run.seeds().end {
            let (rows, options) = (task.few_rows(seed)?, Options { seed, ..Options::default() });
            let mut with_true_tree = None;
            for (name, tree) in TREES {
                let (model, row) = (format!("Default, {name}"), format!("{}, {name}", task.name));
                let (accuracy, distance, _) = fit(run, task, &model, &rows, (ALL, tree), &options)?;
                table.add(&row, "Accuracy (%)", accuracy);
                table.add(&row, "Distance", distance);
                match with_true_tree {
                    None => with_true_tree = Some(distance),
                    Some(base) => table.add(&row, "Longer by (%)", 100.0 * (distance / base - 1.0)),
                }
            }
        }
    }
    Ok(table)
}

fn stream(run: &Run, tasks: &[Task]) -> Result<Table> {
    let title = "Test accuracy (%) along the stream, by the percentage of the training rows seen.";
    let mut table = Table::new(title, "Data", 1);
    for (task, seed) in tasks.iter().flat_map(|task| run.seeds().map(move |seed| (task, seed))) {
        let accuracies = run.step(&format!("{}, stream, seed {seed}", task.name), || {
            let mut rows = task.usual_rows(seed)?;
            rows.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
            let (size, (_, test)) = (rows.len().div_ceil(PARTS), task.samples.split(&rows));
            let (batch, options) =
                (task.samples.select(&rows[..size]), Options { seed, ..Options::default() });
            let Trained { mut dictionary, report, .. } =
                task.train(&batch, ALL, Tree::True, &options)?;
            let mut accuracies = vec![task.judge(&dictionary, &test, ALL)?.0];
            for part in rows[size..].chunks(size) {
                task.update(&mut dictionary, &task.samples.select(part))?;
                accuracies.push(task.judge(&dictionary, &test, ALL)?.0);
            }
            Ok((accuracies, report.settings))
        })?;
        for (part, accuracy) in (1..).zip(accuracies) {
            table.add(task.name, &(100 * part / PARTS).to_string(), accuracy);
        }
    }
    Ok(table)
}

fn measure(run: &Run) -> Result<Findings> {
    let tasks = run.cases(EXPERIMENT.data)?.into_iter().map(|name| Task::read(run, name));
    let mut tasks = tasks.collect::<Result<Vec<_>>>()?;
    let wide = tasks.pop_if(|task| task.name == WIDE);
    let controls = wide.as_ref().map(|task| controls::measure(run, task)).transpose()?;
    let (accuracy, convergence) = usual_split(run, &tasks)?;
    let (few, stream) = (three_rows_a_class(run, &tasks)?, stream(run, &tasks)?);
    let online = stream.chart("Online learning", "Training rows seen (%)", "Test accuracy (%)");
    // So that other programs can be run on the same splits.
    let splits =
        |task: &Task| run.seeds().map(|seed| task.usual_rows(seed)).collect::<Result<Vec<_>>>();
    let splits = tasks
        .iter()
        .map(|task| Ok((task.name, splits(task)?)))
        .collect::<Result<BTreeMap<_, _>>>()?;
    Ok(Findings {
        tables: controls.into_iter().chain([accuracy, few, stream]).collect(),
        charts: vec![("dictionary-convergence", convergence), ("dictionary-stream", online)],
        details: [("training_rows".into(), json!(splits))].into_iter().collect(),
    })
}
