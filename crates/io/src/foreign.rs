//! Formats that users may bring by mistake, and that must not pass for tables.

use std::path::Path;

use crate::file::has_extension;
use crate::{container, matlab};

const RESAVE: &str = "save the array as .npy or CSV";
const UNPACK: &str = "unpack it first";

/// How such a file starts, what it is, and what to do.
const OPENINGS: &[(&[u8], &str, &str)] = &[
    (b"\x89HDF", "HDF5 but not a MATLAB file", RESAVE),
    (b"ARROW1", "an Arrow or Feather file", "save it as Parquet"),
    (b"SQLite format 3\0", "an SQLite database", RESAVE),
    (b"RDX3\nX\n", "R's data", RESAVE),
    (b"X\n\0\0\0", "R's data", RESAVE),
    (b"Octave-1-", "Octave's binary format", "save it with -v7"),
    (b"\xfd7zXZ", "compressed with xz", UNPACK),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd", UNPACK),
    (b"version https://git-lfs", "a Git LFS pointer", "fetch the data with `git lfs pull`"),
    (b"%%MatrixMarket", "a Matrix Market file", "save it with `scipy.sparse.save_npz`"),
    (b"%%", "a format that announces itself with %%, and no table", RESAVE),
    (b"%YAML", "YAML", RESAVE),
    (b"%PDF-", "a PDF document", RESAVE),
    (b"{\\rtf", "rich text", "save it as plain text"),
    (b"<?xml", "XML", RESAVE),
    (b"<!DOCTYPE", "an HTML page", RESAVE),
    (b"<html", "an HTML page", RESAVE),
    (b"<table", "an HTML table", RESAVE),
    (b"ID;PWXL", "a SYLK spreadsheet", RESAVE),
    (b"svm_type ", "a LIBSVM model", "give the data that it was trained on"),
    (b"solver_type ", "a LIBLINEAR model", "give the data that it was trained on"),
    (b"# vtk DataFile", "a VTK file", RESAVE),
    (b"# .PCD", "a PCD point cloud", RESAVE),
];

/// The same for text, by how two of its first lines start.
const KEYWORDS: &[([&str; 2], &str, &str)] = &[
    (["# name:", "# type:"], "Octave's text format, with named variables", "save it with -v7"),
    (["@", "@data\n"], "a format with a @data section, and no table", RESAVE),
    (["format ascii 1", "element vertex"], "a PLY mesh", RESAVE),
    (["netcdf ", "dimensions:"], "netCDF's text", RESAVE),
    (["ncols ", "nrows "], "an Esri grid", RESAVE),
];

/// What the file is and what to do about it, if it announces a format that is not read.
pub(crate) fn foreign_format(path: &Path, bytes: &[u8]) -> Option<String> {
    const FIRST_BYTES: usize = 4096;
    let start = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    let start = &start[..start.len().min(FIRST_BYTES)];
    let by_opening = || {
        let opens = |opening: &[u8]| {
            start.get(..opening.len()).is_some_and(|s| s.eq_ignore_ascii_case(opening))
        };
        OPENINGS.iter().find(|entry| opens(entry.0)).map(|&(_, what, cure)| (what, cure))
    };
    let by_keywords = || {
        let text = String::from_utf8_lossy(start).to_lowercase().replace('\r', "");
        let has = |keyword: &&str| text.split_inclusive('\n').any(|line| line.starts_with(keyword));
        KEYWORDS.iter().find(|entry| entry.0.iter().all(has)).map(|&(_, what, cure)| (what, cure))
    };
    let (what, cure) = match bytes {
        [] => return Some("empty".into()),
        _ if bytes.starts_with(container::MAGIC) => return Some("a model, not data".into()),
        _ if matlab::version(bytes).is_some() => {
            ("a MATLAB file of version 7.3", "unpack it to a file")
        }
        [0x80, 2..=5, ..] => ("a Python pickle", RESAVE),
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => ("compressed with bzip2", UNPACK),
        [_, _, 0, 0, ..] | [0, 0, ..] if has_extension(path, &["mat"]) => {
            ("a MATLAB file of version 4", "save it with -v7")
        }
        _ => by_opening().or_else(by_keywords)?,
    };
    Some(format!("{what}; {cure}"))
}
