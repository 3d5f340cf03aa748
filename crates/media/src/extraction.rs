//! The features of many files, in rows.

use std::collections::BTreeMap;

use serde::Serialize;
use tutelage_core::Dense;

use crate::sampling::Embedding;
use crate::timeline::{Span, segments};
use crate::{Item, Result, Settings, View};

/// A track that ends before this share of its stated duration is reported.
const NEARLY_ALL: f64 = 0.9;

/// What a row of features comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row {
    /// The file's place among the items.
    pub item: usize,
    /// Its segment, if files were segmented. That of a still picture is empty.
    pub span: Option<Span>,
}

/// A file that gave no row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Skipped {
    /// The file's place among the items.
    #[serde(skip)]
    pub item: usize,
    /// Its [name](Item::name).
    pub path: String,
    /// Why, as in "it is empty".
    pub reason: String,
}

/// The features of a list of files.
#[derive(Clone, Debug)]
pub struct Extraction {
    /// The rows, in the order of the files and then of their segments.
    pub rows: Vec<Row>,
    /// The views that any row has. Each row has length 1, or is NaN where the view is missing.
    pub views: BTreeMap<View, Dense<'static, f32>>,
    /// The files that gave no row.
    pub skipped: Vec<Skipped>,
    /// The files of which only a part could be used.
    pub warnings: Vec<String>,
    /// The settings that give the same features again. The encoders that were used are pinned.
    pub settings: Settings,
}

/// What became of one file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outcome {
    /// With the duration that the file's header states.
    pub(crate) embeddings: BTreeMap<View, (Embedding, f64)>,
    pub(crate) faults: Vec<String>,
}

impl Extraction {
    /// Lays out the picture and sound of each file in rows.
    pub(crate) fn assemble(
        items: &[Item],
        outcomes: &[Outcome],
        settings: Settings,
    ) -> Result<Self> {
        let (mut rows, mut skipped, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        // For each view, the rows that have it and their vectors.
        let mut vectors = BTreeMap::<View, Vec<(usize, &[f32])>>::new();
        for (item, (Item { name, .. }, outcome)) in items.iter().zip(outcomes).enumerate() {
            // The picture decides the segments, and a sound that outlasts it is cut.
            let Some((leading, _)) = outcome.embeddings.values().next() else {
                skipped.push(Skipped {
                    item,
                    path: name.clone(),
                    reason: outcome.faults.join("; "),
                });
                continue;
            };
            let spans = segments(leading.duration, settings.segment)?;
            for (&view, (Embedding { duration, values }, stated)) in &outcome.embeddings {
                let width = values.len() / segments(*duration, settings.segment)?.len();
                let placed = (rows.len()..rows.len() + spans.len()).zip(values.chunks(width));
                vectors.entry(view).or_default().extend(placed);
                if *duration < NEARLY_ALL * stated && stated - duration > 1.0 {
                    warnings.push(format!(
                        "{name}: its {view} ends after {duration:.0} of {stated:.0} seconds"
                    ));
                }
            }
            warnings.extend(
                outcome.faults.iter().map(|fault| format!("{name} is used in part: {fault}")),
            );
            let is_segmented = settings.segment.is_some();
            rows.extend(
                spans.into_iter().map(|span| Row { item, span: is_segmented.then_some(span) }),
            );
        }
        let views = (vectors.into_iter())
            .filter_map(|(view, vectors)| Some((view, matrix(rows.len(), &vectors)?)))
            .collect();
        Ok(Self { rows, views, skipped, warnings, settings })
    }
}

/// A matrix with the given vectors in their rows, and NaN in the others, unless there are none.
pub(crate) fn matrix(rows: usize, vectors: &[(usize, &[f32])]) -> Option<Dense<'static, f32>> {
    let mut matrix = Dense::from_fn(rows, vectors.first()?.1.len(), |_, _| f32::NAN);
    for &(row, vector) in vectors {
        matrix.row_mut(row).copy_from_slice(vector);
    }
    Some(matrix)
}
