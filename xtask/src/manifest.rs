//! The list of public data sets in `data.toml`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use sha2::{Digest, Sha256};

/// The data sets, by the name of their folder.
pub(crate) type Manifest = BTreeMap<String, DataSet>;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DataSet {
    pub credit: String,
    pub terms: String,
    /// The address of the folder that holds the files. Without one, they are made from their
    /// sources, as docs/results.md describes.
    pub address: Option<String>,
    /// Each file's name and SHA-256 sum.
    pub files: BTreeMap<String, String>,
}

/// Where the data sets are kept.
#[derive(Debug, clap::Args)]
pub(crate) struct DataFolder {
    /// The folder of the data sets
    #[arg(long = "data", value_name = "DIR", default_value_os_t = crate::root().join("data"))]
    pub path: PathBuf,
}

pub(crate) fn manifest() -> Result<Manifest, toml::de::Error> {
    toml::from_str(include_str!("../data.toml"))
}

pub(crate) fn sha256(path: &Path) -> io::Result<String> {
    let mut hasher = Sha256::new();
    io::copy(&mut File::open(path)?, &mut hasher)?;
    Ok(format!("{:x}", hasher.finalize()))
}
