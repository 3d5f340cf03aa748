//! `tutelage predict`.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};
use tutelage_core::Features;
use tutelage_io::{CsvWriter, is_npy, write_atomically, write_matrix};
use tutelage_pipeline::{Predictions, Probabilities};

use super::scoring::{Job, Scoring};
use super::training_data::finish;
use crate::console::Console;
use crate::failure::misuse;
use crate::layout::counted;
use crate::outputs::check_outputs;

#[derive(Debug, clap::Args)]
pub(crate) struct Predict {
    #[command(flatten)]
    scoring: Scoring,
    /// Give calibrated probabilities in place of scores
    #[arg(long)]
    probabilities: bool,
    /// Give only each row's K best labels and their scores
    #[arg(long, value_name = "K")]
    top: Option<NonZeroUsize>,
    /// For a dictionary with a tree, add each predicted label's path in it
    #[arg(long, conflicts_with = "features")]
    paths: bool,
    /// Write the CSV here; a .npy file gets the scores alone [default: standard output]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// What is printed for each row or bag.
struct Answers {
    /// The name and values of the column that identifies them, if one does.
    keys: Option<(String, Vec<String>)>,
    /// With probabilities in place of scores, if those were asked for.
    predictions: Predictions,
    /// The path in the tree to each label that was predicted, if those were asked for.
    paths: Option<Vec<String>>,
    /// `score` or `probability`.
    measure: &'static str,
    top: Option<usize>,
}

impl Predict {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        check_outputs(&self.output, self.scoring.files())?;
        if (self.top.is_some() || self.paths) && self.output.as_deref().is_some_and(is_npy) {
            return Err(misuse("--top and --paths give text, which .npy cannot hold; write CSV"));
        }
        let answers = self.answers(console)?;
        let Some(path) = &self.output else {
            return console.result(&answers, |out| answers.write_csv(out));
        };
        let Predictions { scores, classes, .. } = &answers.predictions;
        if is_npy(path) {
            write_matrix(path, &Features::from(scores.slice(0..scores.rows())), None)?;
        } else {
            write_atomically(path, |out| answers.write_csv(out))?;
        }
        let account = serde_json::json!({
            "output": path.to_string_lossy(), "count": scores.rows(), "classes": classes,
        });
        // If the output is a pipe or a device, it may well be standard output itself.
        console.account(&account, |out| match path.is_file() {
            true => writeln!(
                out,
                "Wrote {} to {}",
                counted(scores.rows(), "prediction"),
                path.display()
            ),
            false => Ok(()),
        })
    }

    fn answers(&self, console: &Console) -> Result<Answers> {
        let mut reader = self.scoring.reader();
        let job = self.scoring.load(&mut reader)?;
        let mut keys = self.scoring.id.id.clone().zip(finish(reader, console)?);
        let (mut predictions, probabilities);
        let mut paths = None;
        match &job {
            Job::Classifier { classifier, rows, bags } => {
                keys = bags.as_ref().map(|bags| ("bag".into(), bags.ids().to_vec())).or(keys);
                predictions =
                    console.watch(|monitor| classifier.predict(rows, bags.as_ref(), monitor))?;
                probabilities = self
                    .probabilities
                    .then(|| classifier.probabilities(&predictions))
                    .transpose()?;
            }
            Job::Dictionary { dictionary, files } => {
                predictions =
                    console.watch(|monitor| dictionary.predict(&files.views(), monitor))?;
                probabilities = self.probabilities.then(|| dictionary.probabilities(&predictions));
                paths = self
                    .paths
                    .then(|| dictionary.paths(predictions.labels.classes()))
                    .transpose()?;
            }
        }
        if let Some(Probabilities { classes, values }) = probabilities {
            (predictions.classes, predictions.scores) = (classes, values);
        }
        let measure = if self.probabilities { "probability" } else { "score" };
        Ok(Answers { keys, predictions, paths, measure, top: self.top.map(NonZeroUsize::get) })
    }
}

impl Answers {
    /// A row's predicted labels, joined by `|` if it has several.
    fn label(&self, row: usize) -> String {
        let labels = &self.predictions.labels;
        labels.of(row).iter().map(|&class| &*labels.classes()[class]).collect::<Vec<_>>().join("|")
    }

    /// The path to a row's label, if paths were asked for.
    fn path(&self, row: usize) -> Option<&String> {
        self.paths.as_ref()?.get(*self.predictions.labels.of(row).first()?)
    }

    /// A row's best labels and their scores.
    fn best(&self, row: usize, count: usize) -> impl Iterator<Item = (&str, f64)> {
        let Predictions { classes, scores, .. } = &self.predictions;
        let best = self.predictions.top(row, count).into_iter();
        best.map(move |column| (&*classes[column], scores.row(row)[column]))
    }

    fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let Predictions { classes, scores, .. } = &self.predictions;
        let mut csv = CsvWriter::new(out);
        csv.texts(self.keys.as_ref().map(|(name, _)| name)).text("label");
        csv.texts(self.paths.as_ref().map(|_| "path"));
        match self.top {
            None => csv.texts(classes),
            Some(count) => {
                let names = |rank| [format!("label_{rank}"), format!("{}_{rank}", self.measure)];
                csv.texts((1..=count.min(classes.len())).flat_map(names))
            }
        }
        .end_row()?;
        (0..scores.rows()).try_for_each(|row| {
            let csv =
                csv.texts(self.keys.as_ref().map(|(_, keys)| &keys[row])).text(&self.label(row));
            let csv = csv.texts(self.path(row));
            match self.top {
                None => scores.row(row).iter().fold(csv, |csv, &score| csv.number(score)),
                Some(count) => self
                    .best(row, count)
                    .fold(csv, |csv, (label, score)| csv.text(label).number(score)),
            }
            .end_row()
        })
    }
}

impl Serialize for Answers {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Predictions { classes, scores, .. } = &self.predictions;
        let rows = || 0..scores.rows();
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("measure", self.measure)?;
        object.serialize_entry("classes", classes)?;
        object.serialize_entry("ids", &self.keys.as_ref().map(|(_, keys)| keys))?;
        object.serialize_entry("labels", &rows().map(|row| self.label(row)).collect::<Vec<_>>())?;
        if self.paths.is_some() {
            object
                .serialize_entry("paths", &rows().map(|row| self.path(row)).collect::<Vec<_>>())?;
        }
        match self.top {
            None => object.serialize_entry(
                "scores",
                &rows().map(|row| scores.row(row)).collect::<Vec<_>>(),
            )?,
            Some(count) => {
                let best: Vec<Vec<_>> = rows().map(|row| self.best(row, count).collect()).collect();
                object.serialize_entry("top", &best)?;
            }
        }
        object.end()
    }
}
