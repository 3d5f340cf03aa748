//! Opening a file, and telling its format from its bytes.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use flate2::bufread::MultiGzDecoder;

use crate::buffer::read_values;
use crate::error::{Parsed, refuse};
use crate::limits::Limit;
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
    let file = File::open(path)?;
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

/// Reads a file, and of a binary one only what leads to `part`.
pub(crate) fn open(path: &Path, part: Option<&str>, limit: Limit) -> Parsed<Content> {
    let mut bytes = read_bytes(path, limit)?;
    if bytes.starts_with(b"\x1f\x8b") {
        bytes = read_to_end(MultiGzDecoder::new(&bytes[..]), limit)?;
    }
    let leads_to_part = |name: &str| {
        let rest = part.map_or(Some(""), |part| part.strip_prefix(name));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let matlab_mark = bytes.get(matlab::HEADER_SIZE - 4..matlab::HEADER_SIZE);
    let (read, format): (&dyn Fn(&dyn Fn(&str) -> bool) -> Parsed<Value>, _) = match matlab_mark {
        _ if bytes.starts_with(numpy::MAGIC) => {
            (&|_| numpy::read_npy(&bytes, limit), "NumPy array")
        }
        _ if bytes.starts_with(b"PK\x03\x04") => {
            (&|wanted| numpy::read_npz(&bytes, wanted, limit), "NumPy archive")
        }
        Some(b"\0\x01IM" | b"\x01\0MI") => {
            (&|wanted| matlab::read_v5(&bytes, wanted, limit), "MATLAB file, version 5 to 7")
        }
        Some(b"\0\x02IM" | b"\x02\0MI") => {
            (&|wanted| matlab::read_v73(&bytes, wanted, limit), "MATLAB file, version 7.3")
        }
        _ => match foreign_format(path, &bytes) {
            Some(what) => refuse!("it is {what}"),
            None => return Ok(Content::Text(text::decode(bytes)?.into())),
        },
    };
    let value = match read(&leads_to_part)? {
        // The error for an unknown name lists all that there is.
        Value::Named(found) if found.is_empty() => read(&|_| true)?,
        value => value,
    };
    match part {
        Some(part) => Ok(Content::Binary(value.descend(part)?, format)),
        None => Ok(Content::Binary(value, format)),
    }
}

/// Names a format that users may bring by mistake.
fn foreign_format(path: &Path, bytes: &[u8]) -> Option<&'static str> {
    Some(match bytes {
        [] => "empty",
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

/// Whether the file's name ends in one of `extensions`, in any case and before any `.gz`.
pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    let last = name.trim_end_matches(".gz").rsplit_once('.');
    last.is_some_and(|(_, extension)| extensions.contains(&extension))
}
