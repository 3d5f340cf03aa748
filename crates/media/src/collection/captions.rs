//! The caption that lies beside a file.

use std::path::Path;

use serde::Deserialize;
use tutelage_io::read_text;

use crate::{Error, Result};

/// The most bytes of a caption's file. yt-dlp's can hold thousands of comments.
const MOST_BYTES: u64 = 1 << 26;

/// What yt-dlp's `--write-info-json` says of a video in words.
#[derive(Deserialize)]
struct Info {
    title: Option<String>,
    description: Option<String>,
    tags: Option<Vec<String>>,
}

/// The caption in the first of these files that exists, on one line.
pub(super) fn beside(media: &Path) -> Result<String> {
    let candidates = ["txt", "info.json", "description"].map(|ending| media.with_extension(ending));
    let Some(path) = candidates.iter().find(|path| path.is_file()) else {
        return Ok(String::new());
    };
    if path.metadata().is_ok_and(|metadata| metadata.len() > MOST_BYTES) {
        return Err(Error::input(path, format!("it is past the limit of {MOST_BYTES} bytes")));
    }
    let mut text = read_text(path)?;
    if path.extension().is_some_and(|extension| extension == "json") {
        let Info { title, description, tags } =
            serde_json::from_str(&text).map_err(|cause| Error::input(path, cause))?;
        // The description comes last, since an encoder reads only the start of a long text.
        let parts = title.into_iter().chain(tags.into_iter().flatten()).chain(description);
        text = parts.collect::<Vec<_>>().join(" ");
    }
    Ok(text.split_whitespace().collect::<Vec<_>>().join(" "))
}
