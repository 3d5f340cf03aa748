//! The audit as a page, with the thumbnails and links of `--media`.

use std::path::{Path, PathBuf};

use tutelage_pipeline::Monitor;
use tutelage_pipeline::media::{Samples, thumbnail};
use tutelage_report::{Files, Provenance, Review, review_page};

/// Whether the audit that is written to `path` is a page.
pub(super) fn is_page(path: &Path) -> bool {
    path.extension().is_some_and(|end| ["html", "htm"].iter().any(|e| end.eq_ignore_ascii_case(e)))
}

/// The page that will be written to `path`. Rows of media go by their paths.
pub(super) fn page(
    review: Review,
    media: Option<&Samples>,
    path: &Path,
    provenance: &Provenance,
) -> String {
    let Some(samples) = media else { return review_page(&review, provenance) };
    let folder = std::path::absolute(path).ok().and_then(|path| path.parent()?.canonicalize().ok());
    let (paths, files) = (samples.paths(), MediaFiles { samples, folder });
    review_page(&Review { keys: Some(("path", &paths)), files: Some(&files), ..review }, provenance)
}

/// The training rows' files, as a page sees them.
struct MediaFiles<'a> {
    samples: &'a Samples,
    /// The page's folder. Links are relative to it, so that they outlast a move of both.
    folder: Option<PathBuf>,
}

impl Files for MediaFiles<'_> {
    fn place(&self, row: usize) -> Option<(PathBuf, Option<f64>)> {
        let row = &self.samples.extraction.rows[row];
        let file = self.samples.items[row.item].path.canonicalize().ok()?;
        Some((pathdiff::diff_paths(file, self.folder.as_ref()?)?, row.span.map(|span| span.start)))
    }

    fn thumbnail(&self, row: usize, side: u32) -> Option<Vec<u8>> {
        let row = &self.samples.extraction.rows[row];
        thumbnail(&self.samples.items[row.item].path, row.span, side, &Monitor::default()).ok()
    }
}
