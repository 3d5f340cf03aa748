//! Windows of a sound track, in one channel.

use std::io::{self, Read};
use std::path::Path;

use tutelage_core::Monitor;

use super::Track;
use super::ffmpeg::{Decoder, command, pixel_limit};
use crate::Result;
use crate::timeline::Span;

/// Samples a second, as Whisper takes them.
pub(crate) const SAMPLE_RATE: usize = 16_000;
/// The longest window, in seconds. Attention costs the square of it.
pub(crate) const WINDOW: f64 = 10.0;
/// Far above full scale, which is 1, and far below where a power would overflow.
const LOUDEST: f32 = 1e6;

/// The samples of each of `cells`, which are consecutive and of one length.
///
/// A cell longer than [`WINDOW`] comes alone, and gives its middle. There are fewer windows if the
/// sound ends early.
pub(crate) fn windows(
    path: &Path,
    track: Track,
    cells: &[Span],
    monitor: &Monitor,
) -> Result<impl Iterator<Item = Result<Vec<f32>>> + Send + use<>> {
    let length = cells[0].length().min(WINDOW);
    let (start, mut options) = (cells[0].centre() - length / 2.0, pixel_limit());
    if start > 1e-6 {
        options.extend(["-ss".into(), format!("{start:.6}")]);
    }
    let mut command = command("ffmpeg", &options, path)?;
    command.args(["-nostdin", "-map", &format!("0:{}", track.index)]);
    command.args(["-t", &format!("{:.6}", length * cells.len() as f64)]);
    command.args(["-ac", "1", "-ar", &SAMPLE_RATE.to_string(), "-f", "f32le", "-"]);
    let samples = (length * SAMPLE_RATE as f64).round().max(1.0) as u64;
    let read = move |output: &mut io::BufReader<_>| {
        let mut bytes = Vec::new();
        output.take(4 * samples).read_to_end(&mut bytes)?;
        let samples = bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
        Ok(samples.map(|sample| if sample.abs() < LOUDEST { sample } else { 0.0 }).collect())
    };
    Ok(Decoder::start(&mut command, read, monitor)?.take(cells.len()))
}
