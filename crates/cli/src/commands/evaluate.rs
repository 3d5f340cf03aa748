//! `tutelage evaluate`.

use std::io::{self, Write};

use anyhow::Result;
use tutelage_io::ArrayPath;
use tutelage_pipeline::Evaluation;

use super::dict::text::tree_figures;
use super::scoring::{Job, Scoring};
use crate::console::Console;
use crate::inputs::finish;
use crate::layout::{counted, percent, write_table};

#[derive(Debug, clap::Args)]
pub(crate) struct Evaluate {
    #[command(flatten)]
    scoring: Scoring,
    /// Each row's true label
    #[arg(long, value_name = "ARRAY")]
    labels: ArrayPath,
}

impl Evaluate {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let mut reader = self.scoring.reader().set_aside([&self.labels]);
        let (job, truth) = (self.scoring.load(&mut reader)?, reader.labels(&self.labels)?);
        finish(reader, console)?;
        let notes = match job {
            Job::Classifier { classifier, rows, bags } => {
                let found = console
                    .watch(|monitor| classifier.evaluate(&rows, &truth, bags.as_ref(), monitor))?;
                let unit = if bags.is_some() { "bag" } else { "row" };
                console.result(&found, |out| write_evaluation(out, &found, unit, Vec::new()))?;
                found.notes
            }
            Job::Dictionary { dictionary, files } => {
                let found = console
                    .watch(|monitor| dictionary.evaluate(&files.views(), &truth, monitor))?;
                let more = tree_figures(&found);
                console.result(&found, |out| write_evaluation(out, &found.flat, "row", more))?;
                found.flat.notes
            }
        };
        console.warn(&notes);
        Ok(())
    }
}

/// `more` holds the figures that only one kind of model has.
fn write_evaluation(
    out: &mut dyn Write,
    found: &Evaluation,
    unit: &str,
    more: Vec<[String; 2]>,
) -> io::Result<()> {
    writeln!(out, "On {}", counted(found.count, unit))?;
    let figures = [
        ("accuracy", Some(found.accuracy)),
        ("among the five best", found.top_5),
        ("macro F1", Some(found.macro_f1)),
        ("mean average precision", found.mean_average_precision),
        ("mean AUC", found.mean_auc),
    ];
    let known =
        figures.into_iter().filter_map(|(name, value)| Some([name.into(), percent(value?)]));
    write_table(out, b"lr", known.chain(more))?;
    writeln!(out)?;
    let heading = ["class", &format!("{unit}s"), "AP", "AUC"].map(String::from);
    let classes = found.classes.iter().map(|class| {
        [
            class.label.clone(),
            class.positives.to_string(),
            percent(class.average_precision),
            percent(class.auc),
        ]
    });
    write_table(out, b"lrrr", [heading].into_iter().chain(classes))
}
