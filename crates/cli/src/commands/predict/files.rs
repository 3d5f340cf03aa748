//! The answers for media files.

use tutelage_core::{Dense, Labels, Result};
use tutelage_pipeline::Predictions;
use tutelage_pipeline::media::Samples;

use super::answers::{Answers, Detail};

impl Answers {
    /// Names each answer by its file and segment, and adds an empty one for each skipped file.
    pub(crate) fn for_files(self, Samples { items, extraction }: &Samples) -> Result<Self> {
        let answered = extraction.rows.iter().enumerate().map(|(at, row)| (row.item, Some(at)));
        let mut lines: Vec<_> =
            answered.chain(extraction.skipped.iter().map(|file| (file.item, None))).collect();
        lines.sort_unstable();
        let (names, rows): (Vec<_>, Vec<_>) =
            lines.into_iter().map(|(item, row)| (items[item].name.clone(), row)).unzip();

        let mut details = Vec::new();
        if extraction.settings.segment.is_some() {
            let spans = || rows.iter().map(|&row| extraction.rows[row?].span);
            details.push(Detail::new("start", spans().map(|span| Some(span?.start))));
            details.push(Detail::new("end", spans().map(|span| Some(span?.end))));
        }
        details.extend(self.details.iter().map(|detail| detail.select(&rows)));

        let Predictions { classes, scores, labels } = self.predictions;
        let score = |line: usize, class| rows[line].map_or(f64::NAN, |row| scores.row(row)[class]);
        let named = |row: &Option<usize>| {
            row.map_or(&[][..], |row| labels.of(row)).iter().map(|&class| &labels.classes()[class])
        };
        let predictions = Predictions {
            scores: Dense::from_fn(rows.len(), classes.len(), score),
            labels: Labels::several(rows.iter().map(named))?,
            classes,
        };
        Ok(Self { keys: Some(("path".into(), names)), predictions, details, ..self })
    }
}
