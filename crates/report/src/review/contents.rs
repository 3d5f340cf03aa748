//! The data that the review's script works on.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use rayon::prelude::*;
use serde::Serialize;
use tutelage_pipeline::{AuditRow, ClassAudit, Correction};

use super::{Files, Review};
use crate::page::Provenance;

/// The most thumbnails, and their size in pixels. Together they take under 10 MB.
const THUMBNAILS: usize = 1000;
const SIDE: u32 = 192;
/// The characters of a caption that are kept, since a description can run to pages.
const CAPTION: usize = 300;
/// What a file's name cannot keep in an address.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

#[derive(Serialize)]
pub(super) struct Contents<'a> {
    /// Keeps the decisions on these data apart from those on others, in the browser's storage.
    fingerprint: String,
    column: &'a str,
    /// The share of all labels that look wrong.
    wrong: f64,
    classes: &'a [ClassAudit],
    /// The key and the labels of each earlier decision.
    earlier: Vec<(String, String)>,
    rows: Vec<Suspect<'a>>,
}

#[derive(Serialize)]
struct Suspect<'a> {
    #[serde(skip)]
    row: usize,
    key: String,
    /// The positions, among the classes, of the suspect label and of the likeliest true one.
    class: usize,
    suggested: Option<usize>,
    suspicion: f64,
    /// The row's other labels, which a decision on this one must leave alone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    others: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    caption: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thumbnail: Option<String>,
}

impl<'a> Contents<'a> {
    pub(super) fn new(review: &Review<'a>, provenance: &Provenance) -> Self {
        let mut rows = suspects(review);
        if let Some(files) = review.files {
            add_thumbnails(&mut rows, review.classes.len(), files);
        }
        let earlier = |Correction { row, labels }: &Correction| {
            let mut labels = labels.clone();
            labels.sort();
            (key(review, *row), labels.join("|"))
        };
        let earlier: Vec<_> = review.corrections.iter().map(earlier).collect();

        // Training again on the same data keeps the fingerprint, and with it the work in progress.
        let mut hasher = DefaultHasher::new();
        (&provenance.data, review.keys, &earlier, review.labels.classes()).hash(&mut hasher);
        (0..review.labels.rows()).for_each(|row| review.labels.of(row).hash(&mut hasher));
        let counts = || review.classes.iter().map(|class| (class.rows as f64, class.wrong));
        Self {
            fingerprint: format!("{:x}", hasher.finish()),
            column: review.keys.map_or("row", |(name, _)| name),
            wrong: counts().map(|(rows, wrong)| rows * wrong).sum::<f64>()
                / counts().map(|(rows, _)| rows).sum::<f64>(),
            classes: review.classes,
            earlier,
            rows,
        }
    }
}

fn key(review: &Review, row: usize) -> String {
    review.keys.map_or_else(|| (row + 1).to_string(), |(_, keys)| keys[row].clone())
}

/// The rows that have a label. Of those that share a key, such as a file's segments, the most
/// suspect stands for all.
fn suspects<'a>(review: &Review<'a>) -> Vec<Suspect<'a>> {
    let classes: HashMap<_, _> = review.classes.iter().map(|class| &class.label).zip(0..).collect();
    let corrected: HashMap<_, _> = review.corrections.iter().map(|c| (c.row, &c.labels)).collect();
    let mut seen = HashSet::new();
    let suspect = |AuditRow { row, label, suspicion, suggested, caption, .. }: &AuditRow| {
        let class = *classes.get(label)?;
        let key = Some(key(review, *row)).filter(|key| seen.insert(key.clone()))?;
        let given = review.labels;
        let mut others: Vec<&'a str> = match corrected.get(row) {
            Some(&labels) => labels.iter().map(String::as_str).collect(),
            None => given.of(*row).iter().map(|&class| given.classes()[class].as_str()).collect(),
        };
        let is_alone = others.len() == 1;
        others.retain(|other| !is_alone && other != label);
        let place = review.files.and_then(|files| files.place(*row));
        let is_address = ["https://", "http://"].iter().any(|scheme| key.starts_with(scheme));
        Some(Suspect {
            row: *row,
            class,
            suggested: suggested.as_ref().and_then(|label| classes.get(label).copied()),
            suspicion: (100.0 * suspicion).round() / 100.0,
            others,
            caption: caption.as_deref().map(shortened),
            link: place.map(|(path, start)| link(&path, start)).or(is_address.then(|| key.clone())),
            thumbnail: None,
            key,
        })
    };
    review.rows.iter().filter_map(suspect).collect()
}

/// Gives a thumbnail to every class's worst suspect, then to every class's next, and so on.
fn add_thumbnails(suspects: &mut [Suspect], classes: usize, files: &dyn Files) {
    let mut ranks = vec![0; classes];
    let ranked = suspects.iter_mut().map(|suspect| {
        ranks[suspect.class] += 1;
        (ranks[suspect.class], suspect)
    });
    let mut ranked: Vec<(usize, _)> = ranked.collect();
    ranked.sort_by_key(|&(rank, _)| rank);
    ranked.into_par_iter().take(THUMBNAILS).for_each(|(_, suspect)| {
        suspect.thumbnail =
            files.thumbnail(suspect.row, SIDE).map(|jpeg| BASE64_STANDARD.encode(jpeg));
    });
}

fn shortened(caption: &str) -> String {
    caption
        .char_indices()
        .nth(CAPTION)
        .map_or(caption.into(), |(end, _)| format!("{}…", &caption[..end]))
}

/// A relative address. With its colons escaped, no file's name can pass for a scheme.
fn link(path: &Path, start: Option<f64>) -> String {
    let parts =
        path.iter().map(|part| percent_encode(part.as_encoded_bytes(), ESCAPED).to_string());
    let time = start.map(|start| format!("#t={start}")).unwrap_or_default();
    parts.collect::<Vec<_>>().join("/") + &time
}
