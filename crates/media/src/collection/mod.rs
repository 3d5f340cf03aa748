//! The files that a folder, a table or a single name stands for.

mod captions;
mod folder;
mod table;

use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// One video, picture or sound, and what is known of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Item {
    /// Where the file is.
    pub path: PathBuf,
    /// Its path as the user would write it. In a table, that is the table's own text.
    pub name: String,
    /// Its label.
    pub label: Option<String>,
    /// The folders from the top of the collection down to the file.
    pub lineage: Vec<String>,
    /// Its title, description or tags. It is empty if there are none.
    pub caption: String,
    /// What it shares with files that must stay on one side of a split, such as their uploader.
    pub group: Option<String>,
}

impl Item {
    /// A file of which nothing else is known.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { name: path.to_string_lossy().into_owned(), path, ..Self::default() }
    }
}

/// Files, in order.
#[derive(Clone, Debug, Default)]
pub struct Collection {
    /// The files.
    pub items: Vec<Item>,
    /// What was odd about the listing, such as a caption that could not be read.
    pub warnings: Vec<String>,
}

impl Collection {
    /// Lists a folder, reads a table, or takes one file.
    ///
    /// - In a folder, a file's label is the name of the folder that holds it. Its caption is in a
    ///   `.txt`, `.info.json` or `.description` file of the same stem. A picture with the stem of a
    ///   video or sound is a thumbnail, and is passed over like hidden files and other kinds.
    /// - A table has the column `path`, and may have `label`, `caption` and `group`.
    pub fn open(path: &Path) -> Result<Self> {
        let metadata = path.metadata().map_err(|cause| Error::input(path, cause))?;
        let collection = match Kind::of(path) {
            _ if metadata.is_dir() => folder::list(path)?,
            Some(Kind::Table) => table::read(path)?,
            _ if !metadata.is_file() => table::read(path)?,
            _ => Self::with_captions(vec![Item::new(path)]),
        };
        if collection.items.is_empty() {
            return Err(Error::input(path, "it holds no videos, pictures or sounds"));
        }
        Ok(collection)
    }

    /// Gives each item the caption that lies beside its file.
    pub fn with_captions(mut items: Vec<Item>) -> Self {
        let mut warnings = Vec::new();
        for item in &mut items {
            match captions::beside(&item.path) {
                Ok(caption) => item.caption = caption,
                Err(error) => warnings.push(format!("a caption was left out: {error}")),
            }
        }
        Self { items, warnings }
    }

    /// Keeps the `shard`th of `count` consecutive parts of nearly equal size, counted from 0.
    pub fn shard(mut self, shard: usize, count: usize) -> Self {
        let total = self.items.len() as u128;
        let edge = |at: usize| (total * at.min(count) as u128 / count.max(1) as u128) as usize;
        self.items = self.items.drain(edge(shard)..edge(shard.saturating_add(1))).collect();
        self
    }
}

/// What a file's extension promises.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Picture,
    /// A video or a sound.
    Recording,
    Table,
}

impl Kind {
    fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_str()?.to_lowercase();
        let kinds = [
            (Self::Picture, "avif bmp gif heic heif jfif jpe jpeg jpg png tif tiff webp"),
            (Self::Recording, "3g2 3gp asf avi divx dv f4v flv m2t m2ts m2v m4v mkv mov mp4 mpeg"),
            (Self::Recording, "mpg mts mxf ogv qt rm rmvb ts vob webm wmv y4m"),
            (Self::Recording, "aac ac3 aif aifc aiff amr ape au caf flac m4a m4b mka mp2 mp3 oga"),
            (Self::Recording, "ogg opus w64 wav weba wma wv"),
            (Self::Table, "csv gz ods parquet tab tsv txt xls xlsx"),
        ];
        let has_it = |(_, known): &(Self, &str)| known.split(' ').any(|known| known == extension);
        kinds.into_iter().find(has_it).map(|(kind, _)| kind)
    }
}
