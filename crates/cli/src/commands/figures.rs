//! An evaluation as text and as a page, for `evaluate` and `cross-validate`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use tutelage_io::write_atomically;
use tutelage_pipeline::{ClassEvaluation, Confusion, Evaluation, Figure, dictionary};
use tutelage_report::evaluation_page;

use super::dict::text::tree_figures;
use crate::console::Console;
use crate::layout::{counted, percent, write_table};
use crate::provenance::provenance;

/// The most labels whose confusion matrix fits a terminal, and the mistakes listed in its place.
const SHOWN: usize = 10;

#[derive(Debug, clap::Args)]
pub(crate) struct ReportArgument {
    /// Also write a self-contained HTML page, with the confusion matrix and curves
    #[arg(long = "report", id = "report", value_name = "FILE")]
    pub(crate) page: Option<PathBuf>,
}

/// An evaluation, and what was evaluated.
pub(crate) struct Figures<'a> {
    evaluation: &'a Evaluation,
    /// `row` or `bag`.
    unit: &'a str,
    /// Such as "600 rows".
    pub(crate) tested_on: String,
    /// The figures that only one kind of model has.
    further: Vec<[String; 2]>,
}

impl<'a> Figures<'a> {
    pub(crate) fn new(evaluation: &'a Evaluation, unit: &'a str) -> Self {
        Self { evaluation, unit, tested_on: counted(evaluation.count, unit), further: Vec::new() }
    }

    pub(crate) fn of_dictionary(evaluation: &'a dictionary::Evaluation) -> Self {
        Self { further: tree_figures(evaluation), ..Self::new(&evaluation.flat, "row") }
    }

    /// Writes the page if one was asked for, and prints the figures or else `json`.
    pub(crate) fn show<'p>(
        &self,
        json: &impl Serialize,
        report: &ReportArgument,
        inputs: impl IntoIterator<Item = &'p Path>,
        console: &Console,
    ) -> Result<()> {
        if let Some(path) = &report.page {
            let Self { evaluation, tested_on, further, .. } = self;
            let page = evaluation_page(evaluation, tested_on, further, &provenance(inputs));
            write_atomically(path, |out| out.write_all(page.as_bytes()))?;
        }
        console.result(json, |out| self.write(out))?;
        console.warn(&self.evaluation.notes);
        Ok(())
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "On {}", self.tested_on)?;
        let figure = |Figure { name, value, interval }| {
            let interval = interval.map(|interval| {
                format!("95% interval {} to {}", percent(interval.low), percent(interval.high))
            });
            vec![name.into(), percent(value), interval.unwrap_or_default()]
        };
        let further = self.further.iter().map(Vec::from);
        write_table(out, b"lrl", self.evaluation.figures().map(figure).chain(further))?;

        writeln!(out)?;
        let count = format!("{}s", self.unit);
        let heading = ["class", &count, "AP", "AUC", "precision", "recall", "F1"].map(String::from);
        let class = |class: &ClassEvaluation| {
            let shares =
                [class.average_precision, class.auc, class.precision, class.recall, class.f1];
            let names = [class.label.clone(), class.positives.to_string()];
            names.into_iter().chain(shares.map(percent)).collect()
        };
        let classes = self.evaluation.classes.iter().map(class);
        write_table(out, b"lr", [heading.to_vec()].into_iter().chain(classes))?;

        match &self.evaluation.confusion {
            Some(confusion) if confusion.labels.len() <= SHOWN => write_matrix(out, confusion),
            Some(confusion) => write_mistakes(out, confusion),
            None => Ok(()),
        }
    }
}

fn write_matrix(out: &mut dyn Write, Confusion { labels, counts }: &Confusion) -> io::Result<()> {
    writeln!(out, "\nConfusion matrix")?;
    let heading = ["true \\ predicted".into()].into_iter().chain(labels.clone()).collect();
    let row = |(label, counts): (&String, &Vec<usize>)| {
        [label.clone()].into_iter().chain(counts.iter().map(usize::to_string)).collect::<Vec<_>>()
    };
    write_table(out, b"lr", [heading].into_iter().chain(labels.iter().zip(counts).map(row)))
}

fn write_mistakes(out: &mut dyn Write, confusion: &Confusion) -> io::Result<()> {
    let mistakes = confusion.mistakes();
    if mistakes.is_empty() {
        return Ok(());
    }
    writeln!(out, "\nCommonest mistakes")?;
    let heading = ["true", "predicted", "count"].map(String::from);
    let rows = mistakes
        .iter()
        .take(SHOWN)
        .map(|mistake| [mistake.truth.into(), mistake.predicted.into(), mistake.count.to_string()]);
    write_table(out, b"llr", [heading].into_iter().chain(rows))
}
