//! Replacing a file all at once.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, Ordering};

use atomic_write_file::AtomicWriteFile;

use crate::{Error, Result};

/// Held for reading while a draft exists.
static DRAFTS: RwLock<()> = RwLock::new(());
static ABANDONED: AtomicBool = AtomicBool::new(false);

/// Replaces a file by what `write` produces, once that is complete and on the disk.
///
/// After a failure or a crash the file is as it was. It keeps its permissions, a link is
/// followed, and a [stream](is_stream) is simply written to.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let fill = |file: &mut File| {
        let mut buffer = BufWriter::with_capacity(1 << 16, UntilAbandoned(file));
        write(&mut buffer)?;
        buffer.flush()
    };
    let outcome = if is_stream(path) {
        open_stream(path).and_then(|mut stream| fill(&mut stream))
    } else {
        with_draft(path, |mut draft| {
            fill(draft.as_file_mut())?;
            draft.commit()
        })
    };
    while ABANDONED.load(Ordering::Relaxed) {
        std::thread::park();
    }
    outcome.map_err(|cause| Error::output(path, cause))
}

/// Fails if [`write_atomically`] could not start, so that a long job need not find out at its end.
pub fn ensure_writable(path: &Path) -> Result<()> {
    if is_stream(path) {
        return Ok(());
    }
    with_draft(path, AtomicWriteFile::discard).map_err(|cause| Error::output(path, cause))
}

/// Readies the process to end on a signal, and returns once no draft of a file is left on the disk.
///
/// From then on, no call of [`write_atomically`] returns.
pub fn abandon_writes() {
    ABANDONED.store(true, Ordering::Relaxed);
    std::mem::forget(DRAFTS.write());
}

/// Whether `path` is a pipe, a device, or an open descriptor such as `/dev/stdout`.
pub fn is_stream(path: &Path) -> bool {
    descriptor(path).is_some() || path.metadata().is_ok_and(|m| !m.is_file() && !m.is_dir())
}

/// The number of the open descriptor that `path` names, perhaps through links.
fn descriptor(path: &Path) -> Option<u32> {
    /// As many links as Linux follows.
    const MAX_LINKS: usize = 40;
    let descriptors = Path::new("/dev/fd").canonicalize().ok()?;
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let mut names = std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS);
    let name = names.find(|name| name.parent().map(resolved).as_ref() == Some(&descriptors))?;
    name.file_name()?.to_str()?.parse().ok()
}

fn open_stream(path: &Path) -> io::Result<File> {
    // A copy of the descriptor shares its position with whatever else the process prints.
    #[cfg(unix)]
    {
        use std::os::fd::AsFd;
        match descriptor(path) {
            Some(1) => return Ok(io::stdout().as_fd().try_clone_to_owned()?.into()),
            Some(2) => return Ok(io::stderr().as_fd().try_clone_to_owned()?.into()),
            _ => {}
        }
    }
    File::options().append(true).open(path)
}

fn with_draft(
    path: &Path,
    finish: impl FnOnce(AtomicWriteFile) -> io::Result<()>,
) -> io::Result<()> {
    let _drafting = DRAFTS.read();
    match path.metadata() {
        Ok(metadata) if metadata.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(metadata) if metadata.permissions().readonly() => {
            Err(io::ErrorKind::PermissionDenied.into())
        }
        _ => finish(AtomicWriteFile::open(resolved(path))?),
    }
}

fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

/// A file whose writes fail after [`abandon_writes`], so that a long one delays no signal.
struct UntilAbandoned<'a>(&'a mut File);

impl Write for UntilAbandoned<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if ABANDONED.load(Ordering::Relaxed) {
            return Err(io::Error::other("the process is ending"));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
