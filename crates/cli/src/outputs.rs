//! Checking a command's output files before its work starts.

use std::path::{Path, PathBuf};

use anyhow::Result;
use tutelage_io::ensure_writable;

use crate::failure::misuse;

/// Refuses outputs that cannot be written, or that would replace an input or each other.
pub(crate) fn check_outputs<'a>(
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let identity = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    let mut in_use: Vec<_> = inputs.into_iter().map(identity).collect();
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

/// Refuses a name that promises a format which no command writes.
fn ensure_not_foreign(output: &Path) -> Result<()> {
    let extension = output.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if matches!(&*extension, "mat" | "npz" | "gz" | "tsv" | "xls" | "xlsx" | "parquet") {
        let output = output.display();
        return Err(misuse(format!(
            "{output}: tutelage writes no .{extension} files; tables are .csv, and arrays .npy"
        )));
    }
    Ok(())
}
