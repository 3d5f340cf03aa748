//! Results on disk, found by what they were computed from.
//!
//! An entry is one file, which holds a checksum and then the value. It appears by a rename, so
//! that runs can share a folder without locks.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use tempfile::Builder;

use crate::{Result, digest};

/// Part of every key. Raise it when a change alters the features of any file.
const VERSION: &str = "1";

/// The folder in which programs keep what they can compute again.
pub(crate) fn user_caches() -> Option<PathBuf> {
    variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")))
}

/// The path in an environment variable, unless that is empty.
pub(crate) fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Where features are kept between runs.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: Option<PathBuf>,
}

impl Default for Cache {
    /// The folder in `TUTELAGE_CACHE`, or else `tutelage` among the user's caches.
    fn default() -> Self {
        let folder = variable("TUTELAGE_CACHE").or_else(|| Some(user_caches()?.join("tutelage")));
        Self { folder }
    }
}

impl Cache {
    /// A cache in `folder`, which is created if need be.
    pub fn open(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder)
            .map_err(|cause| tutelage_io::Error::Output { path: folder.into(), cause })?;
        Ok(Self { folder: Some(folder.into()) })
    }

    /// A cache that keeps nothing.
    pub fn none() -> Self {
        Self { folder: None }
    }

    /// The place of whatever is computed from `inputs`.
    pub(crate) fn entry(&self, inputs: &[&str]) -> Entry {
        let key = digest::of_parts(&[&[VERSION], inputs].concat());
        let path = self.folder.as_ref().map(|folder| folder.join(&key[..2]).join(&key[2..]));
        Entry { key, path }
    }
}

/// The place of one value.
pub(crate) struct Entry {
    key: String,
    path: Option<PathBuf>,
}

impl Entry {
    /// The value, if it is there and intact.
    pub(crate) fn read(&self) -> Option<Vec<u8>> {
        let bytes = fs::read(self.path.as_ref()?).ok()?;
        let (checksum, value) = bytes.split_at_checked(self.key.len())?;
        (checksum == self.checksum(value).as_bytes()).then(|| value.to_vec())
    }

    /// Keeps the value if it can. A full or read-only disk only costs the next run its time.
    pub(crate) fn write(&self, value: &[u8]) {
        let _ = self.path.as_ref().map(|path| self.replace(path, value));
    }

    fn replace(&self, path: &Path, value: &[u8]) -> io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        // Unlike a temporary file's, these permissions let other users share the cache.
        let mut draft = Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        draft.write_all(&[self.checksum(value).as_bytes(), value].concat())?;
        draft.persist(path)?;
        Ok(())
    }

    fn checksum(&self, value: &[u8]) -> String {
        digest::of_parts(&[self.key.as_bytes(), value])
    }
}

/// Numbers as an entry's bytes.
pub(crate) fn to_bytes(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// An entry's bytes as numbers.
pub(crate) fn from_bytes(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}
