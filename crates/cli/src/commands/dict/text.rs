//! A dictionary's reports, for people to read.

use std::io::{self, Write};

use tutelage_io::ArrayPath;
use tutelage_pipeline::dictionary::{BranchSummary, Evaluation, Summary};

use crate::layout::{counted, percent, printable, rounded, write_table};

/// The most atoms that are named for a branch.
const SHOWN: usize = 8;

/// Writes what a model is, and for each view the atoms that each branch uses.
pub(crate) fn write_summary(
    out: &mut dyn Write,
    path: &ArrayPath,
    summary: &Summary,
) -> io::Result<()> {
    let Summary { samples, classes, views, settings, branches } = summary;
    let (classes, samples) = (counted(classes.len(), "class"), counted(*samples, "sample"));
    writeln!(out, "{path}: a dictionary of {classes}, learned from {samples}")?;
    let (penalty, ridge) = (rounded(settings.tree_penalty), rounded(settings.ridge));
    let atoms = counted(settings.atoms, "atom");
    writeln!(out, "  {atoms} a view, tree penalty {penalty}, ridge {ridge}")?;
    writeln!(out, "  A branch's main atoms carry 95% of its squared codes; unused ones, none.")?;
    for (at, view) in views.iter().enumerate() {
        let kind = if view.is_captions { " of words" } else { "" };
        writeln!(
            out,
            "\nView {}, {}{kind}",
            printable(&view.name),
            counted(view.columns, "column")
        )?;
        let row = |BranchSummary { path, samples, main_atoms, unused_atoms }: &BranchSummary| {
            let indent = "  ".repeat(path.len().saturating_sub(1));
            let strongest = main_atoms[at].iter().take(SHOWN).map(ToString::to_string);
            [
                indent + path.last().map_or("", String::as_str),
                samples.to_string(),
                unused_atoms[at].to_string(),
                main_atoms[at].len().to_string(),
                strongest.collect::<Vec<_>>().join(" "),
            ]
        };
        let header = ["branch", "samples", "unused", "main", "strongest atoms"].map(String::from);
        write_table(out, b"lrrrl", [header].into_iter().chain(branches.iter().map(row)))?;
    }
    Ok(())
}

/// The figures that take account of the tree, if there is one.
pub(crate) fn tree_figures(evaluation: &Evaluation) -> Vec<[String; 2]> {
    let level = |(&share, level)| [format!("accuracy at level {level}"), percent(share)];
    let distance = |edges| ["tree distance of mistakes".into(), format!("{edges:.2}")];
    let levels = evaluation.level_accuracy.iter().zip(1..).map(level);
    levels.chain(evaluation.mistake_distance.map(distance)).collect()
}
