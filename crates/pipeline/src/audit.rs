//! How likely each training row's label is to be wrong.

use serde::Serialize;
use tutelage_core::{Features, Memory, Monitor, Result};
use tutelage_linalg::spaced_rows;
use tutelage_mil::{
    Fit, Hearing, Kernel, RowVerdict, Space, SpaceSettings, Teacher, kernel_mean_matching,
};

use crate::data::problem::Problem;
use crate::data::{Privileged, TrainingData};
use crate::note::Note;

/// The most that a row's domain weight may be, where the mean is 1.
const MOST_WEIGHT: f64 = 10.0;
/// The rows of each domain that are matched at one time.
const PART: usize = 1000;

/// The verdict on one training row.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AuditRow {
    /// The row's position in the training data, from 0.
    pub row: usize,
    /// The label in question: of several, the most suspect.
    pub label: String,
    /// The probability that the label is wrong.
    pub suspicion: f64,
    /// How much the row resembles the target rows. The mean is 1.
    pub domain_weight: f64,
    /// The label while it is more likely right than wrong, and otherwise the likeliest other.
    /// `None` is none of the classes, in data that have no background.
    pub suggested: Option<String>,
    /// The row's caption, if captions were given.
    pub caption: Option<String>,
}

/// The audit, class by class.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AuditSummary {
    /// Each label's figures, the background's last.
    pub classes: Vec<ClassAudit>,
}

/// The verdict on all training rows with one label.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ClassAudit {
    /// The label.
    pub label: String,
    /// The number of rows that have it.
    pub rows: usize,
    /// The share of those that look wrong, from 0 to 1.
    pub wrong: f64,
    /// Whether the evidence can tell. If not, the suspects may be right labels that are hard, and
    /// wrong ones may have been missed.
    pub is_conclusive: bool,
}

pub(crate) struct Audit {
    /// The most suspect first.
    pub rows: Vec<AuditRow>,
    pub summary: AuditSummary,
    pub notes: Vec<Note>,
}

/// The teacher's verdict on every label, the background's too.
pub(crate) fn audit(
    given: &TrainingData,
    problem: &Problem,
    settings: &SpaceSettings,
    fit: &Fit,
    monitor: &Monitor,
) -> Result<Audit> {
    let names = problem.labels.classes();
    let data = problem.training_set(true)?.classes((0..names.len()).collect())?;
    let data =
        problem.background().into_iter().try_fold(data, |data, rest| data.background(rest))?;
    let space = Space::new(&data, settings)?;
    let verdict = Teacher::default().judge(&space, monitor)?;
    let domain_weights = match (&fit.domain_weights, &space.target) {
        (None, Some(target)) => Some(matching_weights(&space, target, settings.memory, monitor)?),
        (fitted, _) => fitted.clone(),
    };

    let name = |class: usize| names[class].clone();
    let line = |(at, verdict): (usize, &RowVerdict)| AuditRow {
        row: problem.origin[at],
        label: verdict.label.map(name).unwrap_or_default(),
        suspicion: verdict.suspicion,
        domain_weight: domain_weights.as_ref().map_or(1.0, |weights| weights[at]),
        suggested: verdict.suggested().map(name),
        caption: match &given.privileged {
            Some(Privileged::Text(captions)) => Some(captions[problem.origin[at]].clone()),
            _ => None,
        },
    };
    let mut rows: Vec<_> = verdict.rows.iter().enumerate().map(line).collect();
    rows.sort_by(|a, b| b.suspicion.total_cmp(&a.suspicion));
    let classes = verdict.classes.iter().map(|own| ClassAudit {
        label: name(own.class),
        rows: own.rows,
        wrong: own.wrong,
        is_conclusive: own.is_conclusive,
    });
    let summary = AuditSummary { classes: classes.collect() };

    let unheard = problem.evidence.iter().zip(&verdict.evidence).filter(|(_, own)| !own.is_used());
    let mut notes = Vec::from_iter(unheard.map(|(own, _)| Note::UnheardEvidence(own.name.clone())));
    notes.extend((verdict.privileged == Some(Hearing::RepeatsLabels)).then_some(Note::EchoingView));
    let unclear = summary.classes.iter().filter(|class| !class.is_conclusive);
    let unclear: Vec<_> = unclear.map(|class| class.label.clone()).collect();
    notes.extend((!unclear.is_empty()).then_some(Note::InconclusiveAudit(unclear)));
    Ok(Audit { rows, summary, notes })
}

/// Kernel mean matching. Large data are dealt into parts, each matched to the target on its own,
/// so that the time grows only as the rows do.
fn matching_weights(
    space: &Space,
    target: &Features,
    memory: Memory,
    monitor: &Monitor,
) -> Result<Vec<f64>> {
    let (kernel, rows) = (space.features.kernel, &space.features.rows);
    let target = spaced_rows(target, PART);
    let parts = if kernel == Kernel::Precomputed { 1 } else { rows.rows().div_ceil(PART) };
    let matched = |first| {
        monitor.report("domain weights", first, parts)?;
        let part = rows.select(&(first..rows.rows()).step_by(parts).collect::<Vec<_>>());
        kernel_mean_matching(kernel, &part, &target, MOST_WEIGHT, memory, monitor)
    };
    let weights = (0..parts).map(matched).collect::<Result<Vec<_>>>()?;
    Ok((0..rows.rows()).map(|row| weights[row % parts][row / parts]).collect())
}
