//! The model file: magic, version, a bincode payload, its length, and a checksum.
//!
//! | Bytes | Holds |
//! |---|---|
//! | 8 | `TUTELAGE` with its first byte's high bit set |
//! | 4 | the payload's version |
//! | any | the payload, with little-endian integers of fixed width |
//! | 8 | the number of bytes so far |
//! | 4 | their CRC-32 |

use std::io::{self, BufWriter, Write};
use std::path::Path;

use bincode::config::legacy as fixed_width;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tutelage_core::Memory;

use crate::error::{Parsed, fault, in_file, refuse};
use crate::file::{first_bytes, read_bytes};
use crate::limits::Limit;
use crate::{Result, write_atomically};

pub(crate) const MAGIC: &[u8; 8] = b"\xd4UTELAGE";

/// Passes bytes on, and keeps their number and checksum.
struct Tally<W> {
    out: W,
    length: u64,
    checksum: crc32fast::Hasher,
}

impl<W: Write> Write for Tally<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes)?;
        self.length += written as u64;
        self.checksum.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Saves `model` under a format `version`, [atomically](write_atomically).
pub fn save_model(path: &Path, version: u32, model: &impl Serialize) -> Result<()> {
    write_atomically(path, |out| encode_model(out, version, model))
}

/// Writes what [`save_model`] puts in a file.
pub fn encode_model(out: impl Write, version: u32, model: &impl Serialize) -> io::Result<()> {
    let tally = Tally { out, length: 0, checksum: crc32fast::Hasher::new() };
    let mut buffer = BufWriter::with_capacity(1 << 18, tally);
    buffer.write_all(MAGIC)?;
    buffer.write_all(&version.to_le_bytes())?;
    match bincode::serde::encode_into_std_write(model, &mut buffer, fixed_width()) {
        Err(bincode::error::EncodeError::Io { inner, .. }) => return Err(inner),
        outcome => outcome.map_err(io::Error::other)?,
    };
    let Tally { mut out, length, checksum } = buffer.into_inner()?;
    out.write_all(&length.to_le_bytes())?;
    out.write_all(&checksum.finalize().to_le_bytes())
}

/// The intact contents of a model file.
#[derive(Clone, Copy, Debug)]
pub struct Payload<'a> {
    /// The format that it was saved under.
    pub version: u32,
    bytes: &'a [u8],
}

impl Payload<'_> {
    /// The contents as `T`, which must be the layout of [`version`](Self::version).
    pub fn decode<T: DeserializeOwned>(self) -> tutelage_core::Result<T> {
        // Bincode allocates whatever its input claims, so it sees only bytes that are intact.
        match bincode::serde::decode_from_slice(self.bytes, fixed_width()) {
            Ok((model, used)) if used == self.bytes.len() => Ok(model),
            Ok(_) => Err(tutelage_core::Error::Data("it ends early".into())),
            Err(cause) => Err(tutelage_core::Error::Data(cause.to_string())),
        }
    }
}

/// Reads a model file for `open`, and refuses one that is damaged or of a format after `newest`.
pub fn load_model<T>(
    path: &Path,
    newest: u32,
    limit: Memory,
    open: impl FnOnce(Payload) -> tutelage_core::Result<T>,
) -> Result<T> {
    in_file(path.display(), || decode(&read_bytes(path, Limit(limit))?, newest, open))
}

/// As [`load_model`], from a file's bytes.
pub fn decode_model<T>(
    bytes: &[u8],
    newest: u32,
    open: impl FnOnce(Payload) -> tutelage_core::Result<T>,
) -> Result<T> {
    in_file("the model's bytes", || decode(bytes, newest, open))
}

fn decode<T>(
    bytes: &[u8],
    newest: u32,
    open: impl FnOnce(Payload) -> tutelage_core::Result<T>,
) -> Parsed<T> {
    open(payload(bytes, newest)?).map_err(|cause| fault!("the model is not valid: {cause}"))
}

fn payload(bytes: &[u8], newest: u32) -> Parsed<Payload<'_>> {
    let cut_short = || fault!("the model is damaged: it is cut short, or has bytes added");
    let rest = bytes.strip_prefix(MAGIC).ok_or_else(|| fault!("it is not a tutelage model"))?;
    let (&saved_version, rest) = rest.split_first_chunk().ok_or_else(cut_short)?;
    let (rest, &checksum) = rest.split_last_chunk().ok_or_else(cut_short)?;
    let (payload, &length) = rest.split_last_chunk().ok_or_else(cut_short)?;
    let covered = &bytes[..MAGIC.len() + saved_version.len() + payload.len()];
    let saved_version = u32::from_le_bytes(saved_version);
    if saved_version > newest {
        refuse!(
            "the model has format {saved_version}, from a newer tutelage; this one reads {newest}"
        );
    }
    if u64::from_le_bytes(length) != covered.len() as u64 {
        return Err(cut_short());
    }
    if u32::from_le_bytes(checksum) != crc32fast::hash(covered) {
        refuse!("the model is damaged: its checksum does not match");
    }
    Ok(Payload { version: saved_version, bytes: payload })
}

/// Whether `path` is a regular file that starts as a model does.
pub fn is_model(path: &Path) -> bool {
    first_bytes(path, MAGIC.len()) == MAGIC
}
