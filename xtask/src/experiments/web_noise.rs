//! Every classifier on the hits of a simulated search.

use anyhow::Result;
use tutelage_core::{Dense, Monitor};
use tutelage_pipeline::{Method, Options, Preset, train, train_best};

use super::noisy::COSTS;
use super::samples::{Matrix, standardised};
use super::search_engine::{BACKGROUND, Search};
use super::{Samples, percent};
use crate::experiment::{Experiment, Findings, Run, Table};

pub(super) const EXPERIMENT: Experiment = Experiment {
    name: "web-noise",
    about: "The 16 methods, `teacher` and `auto`, under simulated search noise",
    data: &["wikipedia", "ccv", "scene15"],
    seeds: 8,
    measure,
};

/// The percentage of wrong hits in the tables, and those in the plot.
const NOISE: usize = 40;
const NOISES: [usize; 4] = [0, 20, NOISE, 60];

#[derive(Clone, Copy, Debug)]
enum Recipe {
    /// The method as published.
    Paper(Method),
    /// The method at its defaults.
    Ours(Method),
    /// A plain SVM whose cost is chosen by cross-validation.
    Tuned,
    /// The same on the true labels, which no method is given.
    Oracle,
}

#[derive(Clone, Copy)]
struct Entry {
    recipe: Recipe,
    is_privileged: bool,
    has_target: bool,
}

impl Entry {
    fn new(recipe: Recipe, is_privileged: bool) -> Self {
        Self { recipe, is_privileged, has_target: false }
    }

    fn name(self) -> String {
        let base = match self.recipe {
            Recipe::Paper(method) | Recipe::Ours(method) => method.to_string(),
            Recipe::Tuned => "tuned SVM".into(),
            Recipe::Oracle => "tuned SVM, true labels".into(),
        };
        let extras = [(self.is_privileged, " + privileged"), (self.has_target, " + target")];
        extras
            .into_iter()
            .filter(|(is_given, _)| *is_given)
            .fold(base, |name, (_, extra)| name + extra)
    }

    /// The mean average precision over the queries.
    fn score(
        self,
        run: &Run,
        (name, all): (&str, &Samples),
        noise: usize,
        seed: u64,
    ) -> Result<f64> {
        let preset = matches!(self.recipe, Recipe::Paper(_)).then_some(Preset::Paper);
        let source = if preset.is_some() { "paper's " } else { "" };
        run.step(&format!("{name}, {noise}% wrong, {source}{}, seed {seed}", self.name()), || {
            let Search { hits, truth, test } = Search::simulate(all, noise, seed);
            let samples = if matches!(self.recipe, Recipe::Oracle) { truth } else { hits };
            let (mut data, monitor) =
                (samples.training_data(self.is_privileged)?, Monitor::default());
            data.target = self.has_target.then(|| test.table());
            let background = Some(BACKGROUND.to_string());
            let base = Options { preset, background, seed, ..Options::default() };
            let options = |method, c| Options { method: Some(method), c, ..base.clone() };
            let trained = match self.recipe {
                Recipe::Paper(method) | Recipe::Ours(method) => {
                    train(&data, &options(method, None), &monitor)?
                }
                _ => train_best(&data, &COSTS.map(|c| options(Method::Svm, Some(c))), &monitor)?,
            };
            percent(trained, &test, |figures| figures.mean_average_precision.unwrap_or(f64::NAN))
        })
    }
}

/// The view that is classified, and the privileged one.
fn read(run: &Run, name: &str) -> Result<Samples> {
    if name == "wikipedia" {
        return wikipedia(run);
    }
    let Samples { views, classes } = Samples::of_three_views(run, name)?;
    let (two, third) = (standardised(&views[..2]), standardised(&views[2..]));
    Ok(Samples { views: if name == "ccv" { vec![two, third] } else { vec![third, two] }, classes })
}

/// The square roots of an article's visual words, and its text's topics.
fn wikipedia(run: &Run) -> Result<Samples> {
    let stack = |top: Matrix, bottom: Matrix| {
        Dense::new(
            top.rows() + bottom.rows(),
            top.columns(),
            [top.values(), bottom.values()].concat(),
        )
    };
    let view = |part| run.matrix("wikipedia/raw_features.mat", part);
    let classes = |part| run.matrix(&format!("wikipedia/{part}set_txt_img_cat.list"), "3");
    let views = vec![
        stack(view("I_tr")?, view("I_te")?)?.map(f64::sqrt),
        stack(view("T_tr")?, view("T_te")?)?,
    ];
    Samples::new(views, stack(classes("train")?, classes("test")?)?.values())
}

/// The four methods, each with and without the privileged view and the target rows.
fn paper_grid() -> Vec<Entry> {
    let extras = [(false, false), (false, true), (true, false), (true, true)];
    let entries = |method| {
        extras.map(|(is_privileged, has_target)| Entry {
            recipe: Recipe::Paper(method),
            is_privileged,
            has_target,
        })
    };
    [Method::Svm, Method::Smil, Method::MiSvm, Method::MilCpb]
        .into_iter()
        .flat_map(entries)
        .collect()
}

fn measure(run: &Run) -> Result<Findings> {
    let sets = run.cases(EXPERIMENT.data)?.into_iter().map(|name| Ok((name, read(run, name)?)));
    let sets = sets.collect::<Result<Vec<_>>>()?;
    let table = |settings: &str, entries: &[Entry]| -> Result<Table> {
        let title = format!("Mean average precision (%) with {NOISE}% wrong hits, {settings}.");
        let mut table = Table::new(&title, "Method", 1);
        for (name, all) in &sets {
            for (entry, seed) in
                entries.iter().flat_map(|entry| run.seeds().map(move |seed| (entry, seed)))
            {
                table.add(&entry.name(), name, entry.score(run, (name, all), NOISE, seed)?);
            }
        }
        table.add_mean_column("Mean");
        table.add_gain_column("Gain", "Mean", &entries[0].name());
        Ok(table)
    };
    let mut paper = table("at the paper's settings", &paper_grid())?;
    paper.write("Published, on the paper's data: + privileged", "Gain", "2 to 4.4");
    paper.write("Published, on the paper's data: + privileged + target", "Gain", "3.2 to 6.7");

    let [tuned, oracle] = [Recipe::Tuned, Recipe::Oracle].map(|recipe| Entry::new(recipe, false));
    let autos =
        [false, true].map(|is_privileged| Entry::new(Recipe::Ours(Method::Auto), is_privileged));
    let methods = [Method::Svm, Method::Smil, Method::MiSvm, Method::MilCpb, Method::Teacher];
    let mut entries = vec![tuned];
    entries.extend(methods.map(|method| Entry::new(Recipe::Ours(method), true)));
    entries.extend(autos.into_iter().chain([Entry { has_target: true, ..autos[1] }, oracle]));
    let ours = table("at our defaults", &entries)?;

    let mut curve =
        Table::new("The mean over the data sets, by the percentage of wrong hits.", "Method", 1);
    for (seed, noise) in run.seeds().flat_map(|seed| NOISES.map(|noise| (seed, noise))) {
        for entry in [tuned, autos[0], autos[1]] {
            let scores = sets.iter().map(|(name, all)| entry.score(run, (name, all), noise, seed));
            curve.add(
                &entry.name(),
                &noise.to_string(),
                scores.sum::<Result<f64>>()? / sets.len() as f64,
            );
        }
    }
    let chart =
        curve.chart("Learning from a noisy search", "Wrong hits (%)", "Mean average precision (%)");
    Ok(Findings {
        tables: vec![paper, ours, curve],
        charts: vec![("web-noise", chart)],
        ..Findings::default()
    })
}
