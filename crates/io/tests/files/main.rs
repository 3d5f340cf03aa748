//! Files as users have them, through the crate's public interface.

mod bags;
mod binary;
mod damage;
mod frames;
mod labels;
mod libsvm;
mod matching;
mod roles;
mod tables;
mod writing;

use std::cell::Cell;
use std::fmt::Debug;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use tutelage_core::{Features, Labels};
use tutelage_io::{ArrayPath, Matrix, Reader, Result};

/// The matrix that most files here hold.
const X: [[f64; 3]; 2] = [[1.5, 0.0, -2.0], [0.0, 4.0, 0.25]];

/// A scratch folder.
struct Folder {
    root: TempDir,
    files: Cell<usize>,
}

impl Folder {
    fn new() -> Self {
        Self { root: TempDir::new().unwrap(), files: Cell::new(0) }
    }

    fn path(&self, extension: &str) -> PathBuf {
        self.root.path().join(format!("{}.{extension}", self.files.replace(self.files.get() + 1)))
    }

    fn file(&self, extension: &str, content: impl AsRef<[u8]>) -> ArrayPath {
        let path = self.path(extension);
        std::fs::write(&path, content).unwrap();
        ArrayPath::new(path)
    }
}

/// A file that `fixtures/make.py` wrote, as `FILE[:PART]`.
fn fixture(name: &str) -> ArrayPath {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name);
    path.to_str().unwrap().parse().unwrap()
}

fn features(path: &ArrayPath) -> Result<Matrix> {
    Reader::default().features(path, None)
}

fn rows(matrix: &Features) -> Vec<Vec<f64>> {
    let dense = matrix.to_dense();
    (0..dense.rows()).map(|row| dense.row(row).to_vec()).collect()
}

/// Each row's labels, joined by `+`.
fn spelled(labels: &Labels) -> Vec<String> {
    let names =
        |row| labels.of(row).iter().map(|&class| &*labels.classes()[class]).collect::<Vec<_>>();
    (0..labels.rows()).map(|row| names(row).join("+")).collect()
}

#[track_caller]
fn assert_refused<T: Debug>(outcome: Result<T>, words: &[&str]) {
    let error = outcome.expect_err(&format!("accepted, not refused with {words:?}"));
    let message = error.to_string();
    assert!(error.is_bad_input() && words.iter().all(|word| message.contains(word)), "{message}");
}
