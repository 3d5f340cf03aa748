//! Preparing a command's output files before its work starts.

use std::path::{Path, PathBuf};

use anyhow::Result;
use tutelage_io::{ArrayPath, Error, ensure_writable};

use crate::failure::misuse;

/// Creates a folder, and those above it.
pub(crate) fn create_folder(path: &Path) -> Result<()> {
    Ok(std::fs::create_dir_all(path).map_err(|cause| Error::Output { path: path.into(), cause })?)
}

/// Refuses outputs that cannot be written, or that would replace an input or each other.
pub(crate) fn check_outputs<'a>(
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let mut in_use: Vec<_> =
        inputs.into_iter().map(|input| identity(ArrayPath::from(input).file())).collect();
    for output in outputs {
        ensure_not_foreign(output)?;
        let is_device = output.exists() && !output.is_file();
        if !is_device && in_use.contains(&identity(output)) {
            let output = output.display();
            return Err(misuse(format!(
                "{output} is named twice: writing it would replace an input or another output"
            )));
        }
        ensure_writable(output)?;
        in_use.push(identity(output));
    }
    Ok(())
}

/// The one name of a file, which need not exist yet.
fn identity(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().or_else(|| {
        let path = std::path::absolute(path).ok()?;
        let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        in_folder().or(Some(path))
    })
}

/// Refuses a name that promises a format which no command writes.
fn ensure_not_foreign(output: &Path) -> Result<()> {
    let extension = output.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if matches!(&*extension, "mat" | "npz" | "gz" | "tsv" | "xls" | "xlsx" | "parquet" | "arff") {
        let output = output.display();
        return Err(misuse(format!(
            "{output}: tutelage writes no .{extension} files; tables are .csv, and arrays .npy"
        )));
    }
    Ok(())
}
