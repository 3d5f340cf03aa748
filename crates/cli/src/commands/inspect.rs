//! `tutelage inspect`.

use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;
use tutelage_io::{ArrayPath, Description, describe, is_model};
use tutelage_pipeline::media::Recipe;
use tutelage_pipeline::{Model, SavedModel, Summary, available_memory};

use super::dict::text::write_summary;
use crate::console::Console;
use crate::layout::{counted, printable, rounded, write_table};

#[derive(Debug, clap::Args)]
pub(crate) struct Inspect {
    /// A model, a data file, or FILE:PART
    #[arg(value_name = "MODEL-OR-DATA")]
    path: ArrayPath,
}

/// Prints a model's summary, and how its features were made if it was trained on media.
fn show_model(
    summary: &impl Serialize,
    media: Option<&Recipe>,
    console: &Console,
    text: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    #[derive(Serialize)]
    struct Whole<'a, T> {
        #[serde(flatten)]
        summary: T,
        media: Option<&'a Recipe>,
    }
    console.result(&Whole { summary, media }, |out| {
        text(out)?;
        let Some(Recipe { encoders, frames, segment }) = media else { return Ok(()) };
        writeln!(out, "\nIts features are made from media")?;
        let encoders = encoders.iter().map(|(view, encoder)| [view.clone(), encoder.name.clone()]);
        let segment = segment.map(|seconds| ["segments".into(), format!("{seconds} seconds")]);
        write_table(
            out,
            b"ll",
            encoders.chain([["frames".into(), frames.to_string()]]).chain(segment),
        )
    })
}

impl Inspect {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        if is_model(self.path.file()) {
            let SavedModel { model, media, .. } = SavedModel::load(self.path.file())?;
            let media = media.as_ref();
            return match model {
                Model::Classifier(classifier) => {
                    let summary = classifier.summary();
                    show_model(&summary, media, console, |out| self.write_classifier(out, &summary))
                }
                Model::Dictionary(dictionary) => {
                    let summary = dictionary.summary()?;
                    show_model(&summary, media, console, |out| {
                        write_summary(out, &self.path, &summary)
                    })
                }
            };
        }
        let description = describe(&self.path, available_memory())?;
        console.result(&description, |out| self.write_data(out, &description))
    }

    fn write_classifier(&self, out: &mut dyn Write, summary: &Summary) -> io::Result<()> {
        writeln!(out, "{}: a classifier, trained by {}", self.path, summary.method)?;
        let gamma = summary.gamma.map(|gamma| format!(", gamma {}", rounded(gamma)));
        let yes_or_no = |answer| Some(if answer { "yes" } else { "no" }.into());
        let facts = [
            ("scores for", Some(summary.classes.join(", "))),
            ("if none is above 0", summary.rest.clone()),
            ("several labels a row", yes_or_no(summary.several_labels)),
            ("features", Some(summary.columns.to_string())),
            ("expects rows from", summary.aligned.then(|| "the target's domain".into())),
            ("scaling", Some(summary.scaling.into())),
            ("kernel", Some(format!("{}{}", summary.kernel, gamma.unwrap_or_default()))),
            ("rows kept", (summary.points > 0).then(|| summary.points.to_string())),
            ("probabilities", yes_or_no(summary.calibrated)),
        ];
        write_table(
            out,
            b"ll",
            facts.into_iter().filter_map(|(name, fact)| Some([name.into(), fact?])),
        )
    }

    fn write_data(&self, out: &mut dyn Write, data: &Description) -> io::Result<()> {
        writeln!(out, "{}: {}", self.path, data.format)?;
        if let Some((rows, columns)) = data.rows.zip(data.columns) {
            writeln!(out, "  {}, {}", counted(rows, "row"), counted(columns, "column"))?;
        }
        for note in &data.notes {
            writeln!(out, "  {}", printable(note))?;
        }
        if !data.parts.is_empty() {
            writeln!(out, "\nParts, to name as {}:PART", self.path.file().display())?;
        }
        write_table(
            out,
            b"ll",
            data.parts.iter().map(|part| [part.name.clone(), part.holds.clone()]),
        )
    }
}
