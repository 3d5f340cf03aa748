//! A folder as a downloader leaves it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{Collection, Item, Kind};
use crate::{Error, Result};

pub(super) fn list(root: &Path) -> Result<Collection> {
    let files = media_files(root)?;
    let is_recording = |path: &&PathBuf| Kind::of(path) == Some(Kind::Recording);
    let recordings: HashSet<_> = files.iter().filter(is_recording).map(|path| stem(path)).collect();
    let samples =
        files.iter().filter(|path| is_recording(path) || !recordings.contains(&stem(path)));
    let mut items: Vec<_> =
        samples.map(|path| Item { lineage: lineage(root, path), ..Item::new(path) }).collect();

    // Files beside the classes' folders have no label. Without such folders, the root is a class.
    let is_flat = items.iter().all(|item| item.lineage.is_empty());
    let own_name = std::path::absolute(root).ok().filter(|_| is_flat);
    let own_name = own_name.and_then(|root| Some(root.file_name()?.to_string_lossy().into_owned()));
    for item in &mut items {
        item.label = item.lineage.last().or(own_name.as_ref()).cloned();
    }
    Ok(Collection::with_captions(items))
}

/// The files with a known extension, by name. Links are followed.
fn media_files(root: &Path) -> Result<Vec<PathBuf>> {
    let is_hidden =
        |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes()[0] == b'.');
    let is_shown = |entry: &DirEntry| entry.depth() == 0 || !is_hidden(entry.path());
    let mut files = Vec::new();
    for entry in
        WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown)
    {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) => files.push(entry.into_path()),
            Err(error) => match (error.path().unwrap_or(root), error.io_error()) {
                // The files behind a link that leads back up are listed already.
                (_, None) => {}
                (path, _) if path != root && is_hidden(path) => {}
                // A broken link is kept, to be named with the broken files.
                (path, _) if !path.is_dir() => files.push(path.into()),
                (path, Some(cause)) => return Err(Error::input(path, cause)),
            },
        }
    }
    files.retain(|path| matches!(Kind::of(path), Some(Kind::Picture | Kind::Recording)));
    Ok(files)
}

fn stem(path: &Path) -> PathBuf {
    path.with_extension("")
}

fn lineage(root: &Path, path: &Path) -> Vec<String> {
    let folders = path.strip_prefix(root).ok().and_then(Path::parent).unwrap_or(Path::new(""));
    folders.iter().map(|folder| folder.to_string_lossy().into_owned()).collect()
}
