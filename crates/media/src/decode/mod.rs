//! From files to pictures and sounds: pictures in the process, and the rest through FFmpeg.

mod ffmpeg;
mod picture;
mod probe;
mod sound;
mod video;

use std::path::Path;

use image::codecs::jpeg::JpegEncoder;
use image::{RgbImage, imageops};
use tutelage_core::Monitor;

pub(crate) use self::picture::read_picture;
pub(crate) use self::probe::{Contents, Track, ensure_readable};
pub(crate) use self::sound::{SAMPLE_RATE, WINDOW, windows};
pub(crate) use self::video::{SEEK_COST, frames};
use crate::timeline::Span;
use crate::{Error, Result};

/// A JPEG of at most `side` pixels either way: of a picture, or of a video's frame.
///
/// The frame is the one in the middle of `span`, or else of the video. A sound has no thumbnail.
pub fn thumbnail(path: &Path, span: Option<Span>, side: u32, monitor: &Monitor) -> Result<Vec<u8>> {
    const QUALITY: u8 = 70;
    ensure_readable(path)?;
    let missing = || Error::undecodable("it has no picture");
    let picture: RgbImage = match Contents::of(path, monitor)? {
        Contents::Still => read_picture(path)?,
        Contents::Tracks { picture, .. } => {
            let track = picture.ok_or_else(missing)?;
            let span = span.unwrap_or(Span { start: 0.0, end: track.duration });
            frames(path, track, &[span], monitor)?.next().ok_or_else(missing)??
        }
    };
    let (width, height) = picture.dimensions();
    let scale = (f64::from(side) / f64::from(width.max(height))).min(1.0);
    let [width, height] =
        [width, height].map(|side| (f64::from(side) * scale).round().max(1.0) as u32);
    let mut jpeg = Vec::new();
    JpegEncoder::new_with_quality(&mut jpeg, QUALITY)
        .encode_image(&imageops::thumbnail(&picture, width, height))
        .map_err(Error::undecodable)?;
    Ok(jpeg)
}
