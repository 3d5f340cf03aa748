//! Opening a file, and telling its format from its bytes.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use flate2::bufread::MultiGzDecoder;

use crate::buffer::read_values;
use crate::error::{Fault, Parsed, refuse};
use crate::limits::Limit;
use crate::matlab::Version;
use crate::value::Value;
use crate::{container, matlab, numpy, text};

/// What a file holds.
pub(crate) enum Content {
    /// The chosen part of a binary file, and the format's name.
    Binary(Value, &'static str),
    /// A table, a list or LIBSVM's format: which, depends on what is asked of it.
    Text(Arc<String>),
}

/// Every byte of a file or a pipe.
pub(crate) fn read_bytes(path: &Path, limit: Limit) -> Parsed<Vec<u8>> {
    let file = File::open(path).map_err(Fault::Unopened)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return read_to_end(file, limit);
    }
    limit.admit(metadata.len() as usize, 1)?;
    Ok(read_values(&file, 0, metadata.len() as usize)?)
}

fn read_to_end(stream: impl Read, limit: Limit) -> Parsed<Vec<u8>> {
    // A buffer that doubles may need twice what it holds.
    let (mut bytes, most) = (Vec::new(), limit.0.0 / 2);
    stream.take(most as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > most {
        refuse!("it unpacks to more than half of the {} of memory available", limit.0);
    }
    Ok(bytes)
}

/// Tells by a variable's name whether to read it.
pub(crate) type Wanted<'a> = &'a dyn Fn(&str) -> bool;

/// Reads a file, and of a binary one only what leads to `part`.
pub(crate) fn open(path: &Path, part: Option<&str>, limit: Limit) -> Parsed<Content> {
    // These files are often larger than memory, and can be read in part.
    if matlab::version(&first_bytes(path, matlab::HEADER_SIZE)) == Some(Version::V73) {
        return binary("MATLAB file, version 7.3", part, |wanted| {
            matlab::read_v73(path, wanted, limit)
        });
    }
    let mut bytes = read_bytes(path, limit)?;
    if bytes.starts_with(b"\x1f\x8b") {
        bytes = read_to_end(MultiGzDecoder::new(&bytes[..]), limit)?;
    }
    if bytes.starts_with(numpy::MAGIC) {
        binary("NumPy array", part, |_| numpy::read_npy(&bytes, limit))
    } else if bytes.starts_with(b"PK\x03\x04") {
        binary("NumPy archive", part, |wanted| numpy::read_npz(&bytes, wanted, limit))
    } else if matlab::version(&bytes) == Some(Version::V5) {
        binary("MATLAB file, version 5 to 7", part, |wanted| matlab::read_v5(&bytes, wanted, limit))
    } else if let Some(what) = foreign_format(path, &bytes) {
        refuse!("it is {what}")
    } else {
        Ok(Content::Text(text::decode(bytes)?.into()))
    }
}

fn binary(
    format: &'static str,
    part: Option<&str>,
    read: impl Fn(Wanted) -> Parsed<Value>,
) -> Parsed<Content> {
    let Some(part) = part else { return Ok(Content::Binary(read(&|_| true)?, format)) };
    let leads_to_part = |name: &str| {
        part.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let value = match read(&leads_to_part)? {
        // The error for an unknown name lists all that there is.
        Value::Named(found) if found.is_empty() => read(&|_| true)?,
        value => value,
    };
    Ok(Content::Binary(value.descend(part)?, format))
}

/// The start of a regular file. A pipe gives nothing, since it could not be read again.
pub(crate) fn first_bytes(path: &Path, count: usize) -> Vec<u8> {
    let mut bytes = vec![0; count];
    let found =
        path.is_file() && File::open(path).and_then(|mut f| f.read_exact(&mut bytes)).is_ok();
    if found { bytes } else { Vec::new() }
}

/// Names a format that users may bring by mistake.
fn foreign_format(path: &Path, bytes: &[u8]) -> Option<&'static str> {
    Some(match bytes {
        [] => "empty",
        _ if matlab::version(bytes).is_some() => {
            "a MATLAB file of version 7.3; unpack it to a file"
        }
        _ if bytes.starts_with(container::MAGIC) => "a model, not data",
        [0x89, b'H', b'D', b'F', ..] => "HDF5 but not a MATLAB file; save the array as .npy",
        [0xd0, 0xcf, 0x11, 0xe0, ..] => "an Excel workbook; save it as CSV",
        [0x80, 2..=5, ..] => "a Python pickle; save the array as .npy",
        [b'P', b'A', b'R', b'1', 0x15, ..] => "a Parquet file; save it as CSV or .npy",
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => "compressed with bzip2; unpack it first",
        [0xfd, b'7', b'z', b'X', b'Z', ..] => "compressed with xz; unpack it first",
        [_, _, 0, 0, ..] | [0, 0, ..] if has_extension(path, &["mat"]) => {
            "a MATLAB file of version 4; save it with -v7"
        }
        _ => return None,
    })
}

/// Whether the file's name says that it has cells, which may be quoted.
pub(crate) fn is_sheet(path: &Path) -> bool {
    has_extension(path, &["csv", "tsv"])
}

/// Whether the file's name ends in one of `extensions`, in any case and before any `.gz`.
fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    let last = name.trim_end_matches(".gz").rsplit_once('.');
    last.is_some_and(|(_, extension)| extensions.contains(&extension))
}
