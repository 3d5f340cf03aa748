//! Letting one process at a time update a file.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::Path;

use crate::error::{Fault, in_file};
use crate::{Error, Result};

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
        let file = in_file(path.display(), || path.canonicalize().map_err(Fault::Unopened))?;
        let name = OsString::from_iter([
            ".".as_ref(),
            file.file_name().unwrap_or_default(),
            ".lock".as_ref(),
        ]);
        let lock = || {
            let held = open_shared(&file.with_file_name(name))?;
            held.lock()?;
            Ok(Self { _held: held })
        };
        lock().map_err(|cause| Error::output(path, cause))
    }
}

/// Opens a lock file, which another user may have made or may need next.
fn open_shared(path: &Path) -> io::Result<File> {
    // Network file systems lock only a file that is open for writing; reading does for the others.
    let file = File::options().append(true).create(true).open(path);
    let file = file.or_else(|refusal| File::open(path).map_err(|_| refusal))?;
    #[cfg(unix)]
    if !path.is_symlink() && file.metadata()?.len() == 0 {
        // The file is empty, so this gives nothing away. It fails for all but the owner.
        let _ = file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    Ok(file)
}
