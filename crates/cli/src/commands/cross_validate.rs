//! `tutelage cross-validate`, and what it shares with the dictionary's.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use tutelage_pipeline::media::Samples;
use tutelage_pipeline::{
    Bags, CrossValidation, Folding, OutOfFold, Probabilities, Spelling, cross_validate,
};

use super::figures::{Figures, ReportArgument};
use super::predict::answers::{Answers, Detail};
use super::settings::Settings;
use super::training_data::{DataArguments, Loaded};
use crate::console::Console;
use crate::failure::misuse;
use crate::layout::counted;
use crate::outputs::check_outputs;

#[derive(Debug, clap::Args)]
pub(crate) struct CrossValidate {
    #[command(flatten)]
    folds: FoldArguments,
    #[command(flatten)]
    data: DataArguments,
    #[command(flatten)]
    settings: Settings,
}

/// How to split the rows, and where the results go.
#[derive(Debug, clap::Args)]
pub(crate) struct FoldArguments {
    /// The parts that are held out in turn
    #[arg(long, value_name = "K", default_value_t = Folding::default().folds)]
    folds: usize,
    /// How often to do it all, with other folds each time
    #[arg(long, value_name = "R", default_value_t = Folding::default().repeats)]
    repeats: usize,
    /// Write each row's held-out prediction and its fold, as `predict` does
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// In that file, give probabilities in place of scores
    #[arg(long, requires = "output")]
    probabilities: bool,
    #[command(flatten)]
    report: ReportArgument,
}

impl CrossValidate {
    pub(crate) fn run(self, console: &Console, seed: u64) -> Result<()> {
        let (folding, options) =
            (self.folds.checked(self.data.files())?, self.settings.into_options(seed));
        if self.folds.probabilities && options.preset.is_some() {
            return Err(misuse("--probabilities needs calibration, which the preset leaves out"));
        }
        let Loaded { data, ids, media, .. } = self.data.load(&options, console)?;
        let found = console.watch(|monitor| cross_validate(&data, &options, folding, monitor))?;
        let (unit, keys) = match &data.bags {
            Some(bags) => ("bag", Some(("bag".into(), bags.ids().to_vec()))),
            None => ("row", self.data.id.id.clone().zip(ids)),
        };
        let keys =
            media.map(|samples| ("path".into(), paths_of(&samples, data.bags.as_ref()))).or(keys);
        let figures = Figures::new(&found.evaluation, unit);
        self.folds.show(&found, figures, keys, self.data.files(), console)
    }
}

/// The path of each row, or of each bag.
fn paths_of(samples: &Samples, bags: Option<&Bags>) -> Vec<String> {
    let paths = samples.paths();
    match bags {
        Some(bags) => bags.members().iter().map(|rows| paths[rows[0]].clone()).collect(),
        None => paths,
    }
}

impl FoldArguments {
    /// The folding, once the outputs are known to be writable.
    pub(crate) fn checked<'a>(&'a self, inputs: impl Iterator<Item = &'a Path>) -> Result<Folding> {
        check_outputs(self.output.iter().chain(&self.report.page), inputs)?;
        Ok(Folding { folds: self.folds, repeats: self.repeats })
    }

    /// Writes the predictions and the page if they were asked for, and prints the figures.
    pub(crate) fn show<'a>(
        &self,
        found: &CrossValidation<impl Serialize>,
        mut figures: Figures,
        keys: Option<(String, Vec<String>)>,
        inputs: impl Iterator<Item = &'a Path>,
        console: &Console,
    ) -> Result<()> {
        if let Some(path) = &self.output {
            self.answers(found.out_of_fold.clone(), keys).write(Some(path), console)?;
        }
        let folds = counted(found.folds.len() / self.repeats, "fold");
        figures.tested_on += &match self.repeats {
            1 => format!(", held out in {folds}"),
            repeats => format!(", held out in {folds}, {repeats} times over"),
        };
        figures.show(found, &self.report, inputs, console)?;
        let notes = found.training_notes.iter().map(|note| note.worded(Spelling::Flag));
        console.warn(&notes.collect::<Vec<_>>());
        Ok(())
    }

    fn answers(&self, held_out: OutOfFold, keys: Option<(String, Vec<String>)>) -> Answers {
        let OutOfFold { folds, mut predictions, probabilities } = held_out;
        let mut measure = "score";
        if let Some(Probabilities { classes, values }) =
            probabilities.filter(|_| self.probabilities)
        {
            (predictions.classes, predictions.scores, measure) = (classes, values, "probability");
        }
        Answers { keys, predictions, details: vec![Detail::new("fold", folds)], measure, top: None }
    }
}
