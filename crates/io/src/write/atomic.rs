//! Replacing a file all at once, and one process at a time.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::{Error, Result};

/// Replaces a file by what `write` produces, once that is complete and on the disk.
///
/// After a failure or a crash the file is as it was. It keeps its permissions, a link is
/// followed, and a pipe or device is simply written to.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let fill = |file: &mut File| {
        let mut buffer = BufWriter::with_capacity(1 << 16, file);
        write(&mut buffer)?;
        buffer.flush()
    };
    let replace = || {
        if is_special(path) {
            return fill(&mut File::options().write(true).open(path)?);
        }
        let mut draft = draft(path)?;
        fill(draft.as_file_mut())?;
        draft.commit()
    };
    replace().map_err(|cause| Error::output(path, cause))
}

/// Fails if [`write_atomically`] could not start, so that a long job need not find out at its end.
pub fn ensure_writable(path: &Path) -> Result<()> {
    if is_special(path) {
        return Ok(());
    }
    draft(path).and_then(AtomicWriteFile::discard).map_err(|cause| Error::output(path, cause))
}

fn is_special(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

fn draft(path: &Path) -> io::Result<AtomicWriteFile> {
    match path.metadata() {
        Ok(metadata) if metadata.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(metadata) if metadata.permissions().readonly() => {
            Err(io::ErrorKind::PermissionDenied.into())
        }
        _ => AtomicWriteFile::open(resolved(path)),
    }
}

fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

/// The sole right, among those who ask for it, to read and then replace a file.
///
/// It is given up when dropped, or when the process ends. Since the file itself gets replaced,
/// the lock is held on an empty `.NAME.lock` beside it.
#[derive(Debug)]
pub struct FileLock {
    _held: File,
}

impl FileLock {
    /// Waits until nobody else holds the lock on `path`, which must exist.
    pub fn acquire(path: &Path) -> Result<Self> {
        let file = path.canonicalize().map_err(|cause| Error::input(path.display(), cause))?;
        let name = OsString::from_iter([
            ".".as_ref(),
            file.file_name().unwrap_or_default(),
            ".lock".as_ref(),
        ]);
        let lock = || {
            let held = File::options().append(true).create(true).open(file.with_file_name(name))?;
            held.lock()?;
            Ok(Self { _held: held })
        };
        lock().map_err(|cause| Error::output(path, cause))
    }
}
