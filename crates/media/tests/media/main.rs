//! Real files in, features out, through tiny networks.

mod cache;
mod collections;
mod pictures;
mod pretrained;
mod recordings;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use image::RgbImage;
use tempfile::TempDir;
use tutelage_core::Monitor;
use tutelage_media::{
    Cache, Extraction, Extractor, Item, Result, Settings, View, write_tiny_encoders,
};

/// A folder with the tiny encoders in it.
struct Studio {
    folder: TempDir,
    settings: Settings,
    cache: Cache,
}

impl Studio {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let settings = write_tiny_encoders(&folder.path().join("encoders")).unwrap();
        Self { folder, settings, cache: Cache::none() }
    }

    /// A studio for a test that needs FFmpeg. Without it the test is left out, except in CI.
    fn with_ffmpeg() -> Option<Self> {
        if Command::new("ffmpeg").arg("-version").output().is_ok() {
            return Some(Self::new());
        }
        assert!(std::env::var_os("CI").is_none(), "ffmpeg is missing");
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        // The test harness would hide what `eprintln!` prints.
        let _ = writeln!(std::io::stderr(), "left out for want of ffmpeg: {test}");
        None
    }

    fn path(&self, name: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    fn save(&self, name: &str, picture: impl Into<image::DynamicImage>) -> PathBuf {
        picture.into().save(self.path(name)).unwrap();
        self.path(name)
    }

    /// Runs ffmpeg in the folder, to write `name`.
    fn ffmpeg(&self, arguments: &str, name: &str) -> PathBuf {
        let mut command = Command::new("ffmpeg");
        command
            .current_dir(&self.folder)
            .args(["-v", "error", "-nostdin"])
            .args(arguments.split(' '));
        assert!(command.arg(format!("file:{name}")).status().unwrap().success(), "{arguments}");
        self.path(name)
    }

    fn try_extract(&self, files: &[impl AsRef<Path>], views: &[View]) -> Result<Extraction> {
        let items: Vec<_> = files.iter().map(|file| Item::new(file.as_ref())).collect();
        let (extractor, monitor) =
            (Extractor::new(self.settings.clone(), self.cache.clone())?, Monitor::default());
        extractor.extract(&extractor.survey(&items, &monitor)?, views, &monitor)
    }

    fn extract(&self, files: &[impl AsRef<Path>]) -> Extraction {
        self.try_extract(files, &View::ALL).unwrap()
    }

    /// A view's rows, for files that must all be sound.
    fn rows(&self, files: &[impl AsRef<Path>], view: View) -> Vec<Vec<f32>> {
        let found = self.try_extract(files, &[view]).unwrap();
        assert_eq!(found.skipped, []);
        (0..found.rows.len()).map(|row| found.views[&view].row(row).to_vec()).collect()
    }
}

/// Four colours in four corners, so that any turn or flip shows.
fn flag() -> RgbImage {
    let colours = [[250, 20, 20], [20, 250, 20], [20, 20, 250], [240, 240, 20]];
    RgbImage::from_fn(96, 64, |x, y| {
        colours[usize::from(x >= 70) + 2 * usize::from(y >= 48)].into()
    })
}

fn plain(colour: [u8; 3]) -> RgbImage {
    RgbImage::from_pixel(96, 64, colour.into())
}

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

#[track_caller]
fn assert_alike(a: &[f32], b: &[f32], what: impl std::fmt::Debug) {
    assert!(cosine(a, b) > 0.997, "{what:?}: {}", cosine(a, b));
}

#[track_caller]
fn assert_unlike(a: &[f32], b: &[f32]) {
    assert!(cosine(a, b) < 0.99, "{}", cosine(a, b));
}

/// Checks that exactly these files were skipped, each for a reason with the given words.
#[track_caller]
fn assert_skipped(found: &Extraction, expected: &[(&str, &str)]) {
    assert_eq!(found.skipped.len(), expected.len(), "{:#?}", found.skipped);
    for (skipped, (name, words)) in found.skipped.iter().zip(expected) {
        assert!(skipped.path.ends_with(name) && skipped.reason.contains(words), "{skipped:?}");
    }
}
