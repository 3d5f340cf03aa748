//! The page on which a user reviews suspect labels, and saves corrections.

mod contents;

use std::path::PathBuf;

use maud::{Markup, PreEscaped, html};
use tutelage_pipeline::{AuditRow, ClassAudit, Correction, Labels, Trained, TrainingData};

use self::contents::Contents;
use crate::page::{Provenance, document};

/// Each key, and what it does.
const KEYS: [(&str, &str); 8] = [
    ("K", "keep"),
    ("A", "accept the suggestion"),
    ("R", "relabel"),
    ("D", "drop"),
    ("U", "undo"),
    ("← ↑ ↓ →", "move"),
    ("P N", "previous and next class"),
    ("S", "save"),
];

/// An audit, and what a reviewer needs to know of its rows.
#[derive(Clone, Copy)]
pub struct Review<'a> {
    /// The rows' verdicts, the most suspect first.
    pub rows: &'a [AuditRow],
    /// The verdict on each class.
    pub classes: &'a [ClassAudit],
    /// The labels that the data came with.
    pub labels: &'a Labels,
    /// Earlier decisions. The page saves them again with the new ones, so that one file has all.
    pub corrections: &'a [Correction],
    /// The name of the column that identifies rows in the corrections, and each row's value in it.
    /// Without one, rows go by number.
    pub keys: Option<(&'a str, &'a [String])>,
    /// The files that the rows came from.
    pub files: Option<&'a dyn Files>,
}

/// The pictures, videos or sounds behind the rows of a [`Review`].
pub trait Files: Sync {
    /// A row's file as seen from the page's folder, and the second at which the row starts in it.
    fn place(&self, row: usize) -> Option<(PathBuf, Option<f64>)>;

    /// A JPEG of a row, at most `side` pixels each way. Only the worst suspects' are asked for.
    fn thumbnail(&self, row: usize, side: u32) -> Option<Vec<u8>>;
}

impl<'a> Review<'a> {
    /// The review of the audit that training on `data` made, if it made one.
    pub fn new(trained: &'a Trained, data: &'a TrainingData) -> Option<Self> {
        Some(Self {
            rows: trained.audit.as_ref()?,
            classes: &trained.report.audit.as_ref()?.classes,
            labels: &data.labels,
            corrections: &data.corrections,
            keys: None,
            files: None,
        })
    }
}

/// Each class's suspects, the worst first, to keep, relabel or drop, as HTML.
///
/// The browser remembers the decisions, and saves them as a table of corrections.
pub fn review_page(review: &Review, provenance: &Provenance) -> String {
    let contents = serde_json::to_string(&Contents::new(review, provenance))
        .expect("texts, numbers and lists are always valid JSON");
    let body = html! {
        header {
            h1 { "Review of labels" }
            details { summary { "About" } div {
                p {
                    "Rows are in order of the probability that their label is wrong. Your decisions "
                    "stay in this browser. Save them, and train again with that file as the corrections."
                }
                (provenance.list())
            } }
            span #decided .muted role="status" {}
            button #save { "Save corrections" }
        }
        nav aria-label="Classes" {
            p.line.muted { span { "Class" } span { "Look wrong" } }
            div #classes {}
        }
        (rows())
        footer { @for (key, effect) in KEYS { span { kbd { (key) } " " (effect) } } }
        dialog #picker {
            label for="search" { "What does it show?" }
            input #search autocomplete="off" placeholder="Type a class, then Enter";
            div #choices {}
            form method="dialog" { button { "Cancel" } }
        }
        (templates())
        // Without a "<", no caption can end the element that holds it.
        script #audit type="application/json" { (PreEscaped(contents.replace('<', "\\u003c"))) }
        script { (PreEscaped(include_str!("review.js"))) }
    };
    document("Review of labels", include_str!("review.css"), body)
}

fn rows() -> Markup {
    html! {
        main {
            header {
                h2 #class {}
                span #share .muted {}
                span #range .muted {}
                button #previous { "Previous" }
                button #next { "Next" }
            }
            noscript.notes { "This page needs JavaScript." }
            p #inconclusive .notes hidden {
                "The evidence cannot tell this class's wrong labels from its right ones, so the "
                "order says little."
            }
            p #unstored .notes hidden {
                "This browser does not let the page remember your decisions. Save before you leave."
            }
            div #cards {}
        }
    }
}

fn templates() -> Markup {
    html! {
        template #class-button {
            button {
                span.line { span.label {} span.wrong.muted {} }
                span.meter {}
                span.progress.muted {}
            }
        }
        template #card {
            article.card tabindex="-1" {
                div.heading {
                    div.line { span.label {} span.suspicion.muted {} }
                    div.line.outcome { span.verdict {} button data-action="undo" { "Undo" } }
                }
                span.meter {}
                a.picture target="_blank" rel="noreferrer" tabindex="-1" { img alt=""; }
                p.caption dir="auto" {}
                a.key target="_blank" rel="noreferrer" {}
                button data-action="accept" { "Suggested: " span.suggested {} }
                div.actions {
                    button data-action="keep" { "Keep" }
                    button data-action="relabel" { "Relabel" }
                    button data-action="drop" { "Drop" }
                }
            }
        }
    }
}
