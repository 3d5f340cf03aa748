//! What training tells the user.

use serde::Serialize;
use tutelage_mil::{Fit, LowRank};

use crate::audit::AuditSummary;
use crate::note::Note;
use crate::options::Options;

/// How a training job went.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The method's name in the literature, such as `sMIL-PI-DA`.
    pub method: String,
    /// The rows trained on.
    pub rows: usize,
    /// The number of features.
    pub columns: usize,
    /// Each classifier's solve.
    pub classes: Vec<ClassReport>,
    /// The settings in force, those that were chosen included.
    pub settings: Options,
    /// What was tried, if there was a choice.
    pub search: Option<SearchReport>,
    /// The distance to the target rows, if there were any.
    pub shift: Option<Shift>,
    /// The approximation of the kernel, if there was one.
    pub low_rank: Option<LowRank>,
    /// How many labels look wrong, if an audit was asked for.
    pub audit: Option<AuditSummary>,
    /// What the user should know.
    pub notes: Vec<Note>,
}

/// How one classifier's solve ended.
#[derive(Clone, Debug, Serialize)]
pub struct ClassReport {
    /// The label that it recognises.
    pub label: String,
    /// `converged`, or `round-limit` if a search for labellings used up its rounds.
    pub status: String,
    /// The dual's value.
    pub objective: f64,
    /// The dual's value after each round.
    pub trace: Vec<f64>,
}

impl ClassReport {
    pub(crate) fn of_each(fit: &Fit) -> Vec<Self> {
        let classes = fit.model.classes().iter().zip(&fit.solves);
        let reports = classes.map(|(label, solve)| Self {
            label: label.clone(),
            status: solve.status.to_string(),
            objective: solve.objective,
            trace: solve.trace.clone(),
        });
        reports.collect()
    }
}

/// The candidates of a search, and how each did on held-out rows.
#[derive(Clone, Debug, Serialize)]
pub struct SearchReport {
    /// The name of the score.
    pub measure: String,
    /// The training rows that took part.
    pub rows: usize,
    /// The number of splits: 1 with validation rows.
    pub folds: usize,
    /// Every candidate.
    pub trials: Vec<Trial>,
    /// The winner's position in `trials`.
    pub chosen: usize,
}

/// One candidate of a search.
#[derive(Clone, Debug, Serialize)]
pub struct Trial {
    /// Its method and settings.
    pub description: String,
    /// Its held-out score, from 0 to 1.
    pub score: f64,
}

/// The maximum mean discrepancy between the training rows and the target rows.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Shift {
    /// As the rows came.
    pub mmd_before: f64,
    /// After adaptation.
    pub mmd_after: f64,
}
