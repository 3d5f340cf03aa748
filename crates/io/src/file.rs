//! Opening a file, and telling its format from its bytes.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use flate2::bufread::MultiGzDecoder;

use crate::buffer::read_values;
use crate::error::{Fault, Parsed, refuse};
use crate::foreign::foreign_format;
use crate::frame::{Frame, is_arff, is_json, read_arff, read_json, read_parquet};
use crate::limits::Limit;
use crate::matlab::Version;
use crate::value::Value;
use crate::workbook::Workbook;
use crate::{ArrayPath, matlab, numpy, text};

/// What a file holds.
#[derive(Debug)]
pub(crate) enum Content {
    /// The chosen part of a file of arrays, and the format's name.
    Binary(Value, &'static str),
    /// A table, a list or LIBSVM's format: which, depends on what is asked of it.
    Text(Arc<String>),
    /// A table with typed columns.
    Frame(Arc<Frame>),
    /// Sheets of which none has been chosen.
    Workbook(Arc<Workbook>),
}

impl Content {
    /// Another handle on content that is the same whichever part is asked for.
    pub(crate) fn share(&self) -> Option<Self> {
        match self {
            Self::Binary(..) => None,
            Self::Text(text) => Some(Self::Text(Arc::clone(text))),
            Self::Frame(frame) => Some(Self::Frame(Arc::clone(frame))),
            Self::Workbook(book) => Some(Self::Workbook(Arc::clone(book))),
        }
    }

    /// The sheet that `path` means, if this is a workbook, and the path to columns inside it.
    pub(crate) fn in_sheet(self, path: &ArrayPath) -> (Self, ArrayPath) {
        let sheet = if let Self::Workbook(book) = &self { book.sheet(path) } else { None };
        sheet.map_or((self, path.clone()), |(text, path)| (Self::Text(text), path))
    }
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
    } else if numpy::is_npz(&bytes) {
        binary("NumPy archive", part, |wanted| numpy::read_npz(&bytes, wanted, limit))
    } else if matlab::version(&bytes) == Some(Version::V5) {
        binary("MATLAB file, version 5 to 7", part, |wanted| matlab::read_v5(&bytes, wanted, limit))
    } else if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        Ok(Content::Workbook(Workbook::read(&bytes)?.into()))
    } else if bytes.starts_with(b"PAR1\x15") {
        Ok(Content::Frame(read_parquet(bytes, limit)?.into()))
    } else {
        let foreign = foreign_format(path, &bytes);
        Ok(match (text::decode(bytes), foreign) {
            (Ok(text), _) if is_arff(&text) => Content::Frame(read_arff(&text, limit)?.into()),
            (_, Some(what)) => refuse!("it is {what}"),
            (Ok(text), _) if is_json(path, &text) => {
                Content::Frame(read_json(&text, limit)?.into())
            }
            (text, None) => Content::Text(text?.into()),
        })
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

/// Whether the file is known to have cells, which may be quoted.
pub(crate) fn is_sheet(path: &ArrayPath) -> bool {
    path.sheet.is_some() || has_extension(&path.file, &["csv", "tsv"])
}

/// Whether the file's name ends in one of `extensions`, in any case and before any `.gz`.
pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    let last = name.trim_end_matches(".gz").rsplit_once('.');
    last.is_some_and(|(_, extension)| extensions.contains(&extension))
}
