//! `tutelage predict`.

pub(super) mod answers;
mod files;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use tutelage_core::Bags;
use tutelage_io::{is_npy, is_stream};
use tutelage_pipeline::{Predictions, Probabilities};

use self::answers::{Answers, Detail};
use super::scoring::{Job, Scoring};
use crate::console::Console;
use crate::failure::misuse;
use crate::inputs::finish;
use crate::layout::counted;
use crate::media::Labelling;
use crate::outputs::check_outputs;

#[derive(Debug, clap::Args)]
pub(crate) struct Predict {
    #[command(flatten)]
    scoring: Scoring,
    /// Give calibrated probabilities in place of scores
    #[arg(long)]
    probabilities: bool,
    /// Leave the label empty where its probability is below this
    #[arg(long, value_name = "P")]
    min_probability: Option<f64>,
    /// Name each bag's key row, the strongest evidence of its best-scoring class
    #[arg(long, conflicts_with = "views")]
    key_rows: bool,
    /// Give only each row's K best labels and their scores
    #[arg(long, value_name = "K")]
    top: Option<NonZeroUsize>,
    /// For a dictionary with a tree, add each predicted label's path in it
    #[arg(long, conflicts_with = "features")]
    paths: bool,
    /// For a dictionary, name the K atoms of the predicted class's branch that describe a row best
    #[arg(long, value_name = "K", conflicts_with = "features")]
    atoms: Option<NonZeroUsize>,
    /// Write CSV here, or JSON Lines to .jsonl, or the scores alone to .npy [default: standard output]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Predict {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        check_outputs(&self.output, self.scoring.files())?;
        let has_text = self.top.or(self.atoms).is_some() || self.paths || self.key_rows;
        if (has_text || self.min_probability.is_some())
            && self.output.as_deref().is_some_and(is_npy)
        {
            return Err(misuse(
                ".npy holds only the scores; for --top, --paths, --atoms, --key-rows or \
                 --min-probability, write CSV",
            ));
        }
        let mut answers = self.answers(console)?;
        answers.write(self.output.as_deref(), console)?;
        let Some(path) = &self.output else { return Ok(()) };
        let Predictions { scores, classes, .. } = &answers.predictions;
        let account = serde_json::json!({
            "output": path.to_string_lossy(), "count": scores.rows(), "classes": classes,
        });
        // If the output is a pipe or a device, it may well be standard output itself.
        console.account(&account, |out| match is_stream(path) {
            false => writeln!(
                out,
                "Wrote {} to {}",
                counted(scores.rows(), "prediction"),
                path.display()
            ),
            true => Ok(()),
        })
    }

    fn answers(&self, console: &Console) -> Result<Answers> {
        let mut reader = self.scoring.reader();
        let (job, media) = self.scoring.load(&mut reader, Labelling::Ignored, console)?;
        let mut keys = self.scoring.id.id.clone().zip(finish(reader, console)?);
        let (mut predictions, probabilities);
        let mut details = Vec::new();
        match &job {
            Job::Classifier { classifier, rows, bags } => {
                let row_ids = keys.clone();
                keys = bags.as_ref().map(|bags| ("bag".into(), bags.ids().to_vec())).or(keys);
                predictions =
                    console.watch(|monitor| classifier.predict(rows, bags.as_ref(), monitor))?;
                if let Some(least) = self.min_probability {
                    predictions.withhold(&classifier.probabilities(&predictions)?, least)?;
                }
                if self.key_rows {
                    let bags = bags.as_ref().ok_or_else(|| misuse("--key-rows needs bags"))?;
                    let key_rows =
                        console.watch(|monitor| classifier.key_rows(rows, bags, monitor))?;
                    details.extend(key_row_details(&key_rows, bags, row_ids.map(|(_, ids)| ids)));
                }
                probabilities = self
                    .probabilities
                    .then(|| classifier.probabilities(&predictions))
                    .transpose()?;
            }
            Job::Dictionary { dictionary, files } => {
                predictions =
                    console.watch(|monitor| dictionary.predict(&files.views(), monitor))?;
                let likeliest = predictions.labels.clone();
                if let Some(least) = self.min_probability {
                    predictions.withhold(&dictionary.probabilities(&predictions), least)?;
                }
                probabilities = self.probabilities.then(|| dictionary.probabilities(&predictions));
                if self.paths {
                    let labels = &predictions.labels;
                    let paths = dictionary.paths(labels.classes())?;
                    let path = |row| labels.of(row).first().map(|&class| &*paths[class]);
                    let name = if media.is_some() { "tree_path" } else { "path" };
                    details.push(Detail::new(name, (0..labels.rows()).map(path)));
                }
                if let Some(count) = self.atoms {
                    let (views, labels) = (files.views(), &likeliest);
                    let atoms = console
                        .watch(|monitor| dictionary.explain(&views, labels, count, monitor))?;
                    details.push(Detail::new("atoms", atoms.iter().map(|names| names.join(" "))));
                }
            }
        }
        if let Some(Probabilities { classes, values }) = probabilities {
            (predictions.classes, predictions.scores) = (classes, values);
        }
        let measure = if self.probabilities { "probability" } else { "score" };
        let answers =
            Answers { keys, predictions, details, measure, top: self.top.map(NonZeroUsize::get) };
        Ok(match &media {
            Some(samples) => answers.for_files(samples)?,
            None => answers,
        })
    }
}

/// Each key row's place among all rows and within its bag, both from 1, and its id if it has one.
fn key_row_details(key_rows: &[usize], bags: &Bags, ids: Option<Vec<String>>) -> Vec<Detail> {
    let in_bag = |(key, rows): (&usize, &Vec<usize>)| rows.partition_point(|row| row <= key);
    let mut details = vec![
        Detail::new("key_row", key_rows.iter().map(|row| row + 1)),
        Detail::new("key_position", key_rows.iter().zip(bags.members()).map(in_bag)),
    ];
    details.extend(ids.map(|ids| Detail::new("key_id", key_rows.iter().map(|&row| &*ids[row]))));
    details
}
