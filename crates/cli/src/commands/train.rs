//! `tutelage train`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use tutelage_io::{CsvWriter, write_atomically};
use tutelage_pipeline::media::Samples;
use tutelage_pipeline::{
    AuditRow, AuditSummary, Model, Options, Report, SavedModel, SearchReport, Spelling, Trained,
    train,
};
use tutelage_report::Review;

use super::review::{is_page, page};
use super::settings::Settings;
use super::training_data::{DataArguments, Loaded};
use crate::console::Console;
use crate::layout::{as_options, counted, percent, rounded, write_table};
use crate::outputs::check_outputs;
use crate::provenance::provenance;

#[derive(Debug, clap::Args)]
pub(crate) struct Train {
    /// Where to save the model
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// Also write how likely each label is to be wrong: as CSV, or as a .html page to review them on
    #[arg(long, value_name = "FILE")]
    audit: Option<PathBuf>,
    #[command(flatten)]
    data: DataArguments,
    #[command(flatten)]
    settings: Settings,
}

impl Train {
    pub(crate) fn run(self, console: &Console, seed: u64) -> Result<()> {
        let start = Instant::now();
        check_outputs([&self.model].into_iter().chain(&self.audit), self.data.files())?;
        let options = Options { audit: self.audit.is_some(), ..self.settings.into_options(seed) };
        let Loaded { data, ids, columns, media } = self.data.load(&options, console)?;
        let trained = console.watch(|monitor| train(&data, &options, monitor))?;
        let keys = self.data.id.id.as_deref().zip(ids.as_deref());
        let page = self.audit.as_deref().filter(|path| is_page(path)).and_then(|path| {
            let review = Review { keys, ..Review::new(&trained, &data)? };
            Some(page(review, media.as_ref(), path, &provenance(self.data.files())))
        });
        let Trained { classifier, report, audit } = trained;

        let mut saved = SavedModel::from(Model::Classifier(classifier.into()));
        saved.first_indices.record(SavedModel::FEATURES, &columns);
        saved.media = media.as_ref().map(Samples::recipe);
        saved.save(&self.model)?;
        // After the model, since a reader that leaves this pipe ends the program.
        if let Some((path, rows)) = self.audit.as_ref().zip(audit) {
            match page {
                Some(page) => write_atomically(path, |out| out.write_all(page.as_bytes()))?,
                None => write_audit(path, &rows, keys, media.as_ref().map(Samples::paths))?,
            }
        }
        console.account(&report, |out| write_report(out, &report, start.elapsed(), &self.model))?;
        console.warn(&Vec::from_iter(report.notes.iter().map(|note| note.worded(Spelling::Flag))));
        Ok(())
    }
}

/// `ids` are the id column's name and values, and `files` are the rows' media.
fn write_audit(
    path: &Path,
    rows: &[AuditRow],
    ids: Option<(&str, &[String])>,
    files: Option<Vec<String>>,
) -> Result<()> {
    let has_captions = rows.iter().any(|audit| audit.caption.is_some());
    Ok(write_atomically(path, |out| {
        let mut csv = CsvWriter::new(out);
        csv.texts(ids.map(|(name, _)| name));
        csv.texts(["row", "label", "suspicion", "domain_weight", "suggested"]);
        csv.texts(files.as_ref().map(|_| "path"));
        csv.texts(has_captions.then_some("caption")).end_row()?;
        rows.iter().try_for_each(|audit| {
            csv.texts(ids.map(|(_, ids)| &ids[audit.row]));
            csv.text(&(audit.row + 1).to_string()).text(&audit.label);
            csv.number(audit.suspicion).number(audit.domain_weight);
            csv.text(audit.suggested.as_deref().unwrap_or_default());
            csv.texts(files.as_ref().map(|files| &files[audit.row]));
            csv.texts(&audit.caption).end_row()
        })
    })?)
}

fn write_report(
    out: &mut dyn Write,
    report: &Report,
    took: Duration,
    model: &Path,
) -> io::Result<()> {
    let (rows, columns) = (counted(report.rows, "row"), counted(report.columns, "feature"));
    writeln!(out, "Trained {} on {rows} of {columns} in {took:.1?}", report.method)?;
    writeln!(out, "  {}", as_options(&report.settings, &["memory", "seed"]))?;
    if let Some(search) = &report.search {
        write_search(out, search)?;
    }
    writeln!(out)?;
    let heading = ["classifier", "status", "rounds", "objective"].map(String::from);
    let classes = report.classes.iter().map(|class| {
        [
            class.label.clone(),
            class.status.clone(),
            class.trace.len().to_string(),
            rounded(class.objective),
        ]
    });
    write_table(out, b"llrr", [heading].into_iter().chain(classes))?;
    writeln!(out)?;
    if let Some(audit) = &report.audit {
        write_summary(out, audit)?;
    }
    if let Some(shift) = report.shift {
        let (before, after) = (rounded(shift.mmd_before), rounded(shift.mmd_after));
        writeln!(
            out,
            "Distance (MMD) to the target rows: {before} before adapting, {after} after"
        )?;
    }
    if let Some(factors) = report.low_rank {
        writeln!(
            out,
            "Factors of rank {} hold {} of the kernel",
            factors.rank,
            percent(factors.kept)
        )?;
    }
    writeln!(out, "Saved {}", model.display())
}

fn write_summary(out: &mut dyn Write, audit: &AuditSummary) -> io::Result<()> {
    let heading = ["label", "rows", "look wrong", ""].map(String::from);
    let classes = audit.classes.iter().map(|class| {
        let caveat = if class.is_conclusive { "" } else { "the evidence cannot tell" };
        [class.label.clone(), class.rows.to_string(), percent(class.wrong), caveat.into()]
    });
    write_table(out, b"lrrl", [heading].into_iter().chain(classes))?;
    writeln!(out)
}

fn write_search(out: &mut dyn Write, search: &SearchReport) -> io::Result<()> {
    const SHOWN: usize = 5;
    let (candidates, measure) = (counted(search.trials.len(), "candidate"), &search.measure);
    let split = match search.folds {
        1 => "the validation rows".into(),
        folds => format!("{folds} folds of {}", counted(search.rows, "row")),
    };
    writeln!(out, "\nThe best of {candidates}, by {measure} on {split}")?;
    let scored = |&at: &usize| !search.trials[at].score.is_nan();
    let mut order: Vec<usize> = (0..search.trials.len()).filter(scored).collect();
    order.sort_by(|&a, &b| search.trials[b].score.total_cmp(&search.trials[a].score));
    let shown = order.iter().enumerate().filter(|&(rank, &at)| rank < SHOWN || at == search.chosen);
    write_table(
        out,
        b"rll",
        shown.map(|(_, &at)| {
            let (trial, mark) =
                (&search.trials[at], if at == search.chosen { "chosen" } else { "" });
            [percent(trial.score), trial.description.clone(), mark.into()]
        }),
    )
}
