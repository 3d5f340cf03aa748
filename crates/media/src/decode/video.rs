//! A video's frames at evenly spaced moments.

use std::io::{self, BufRead};
use std::path::Path;

use image::RgbImage;
use tutelage_core::Monitor;

use super::Track;
use super::ffmpeg::{Decoder, MOST_FRAME_PIXELS, command, pixel_limit};
use super::picture::LONGEST_SIDE;
use crate::Result;
use crate::timeline::Span;

/// The seconds of video that cost about as much as a seek: a new process, and the frames since
/// the last key frame.
pub(crate) const SEEK_COST: f64 = 5.0;
/// A moment that falls between two frames takes the later one, however its time was rounded.
const NUDGE: f64 = 1e-3;

/// The frame on display at the centre of each of `cells`, which are consecutive and of one length.
///
/// Frames come upright and with square pixels. There are fewer if the video ends early.
pub(crate) fn frames(
    path: &Path,
    track: Track,
    cells: &[Span],
    monitor: &Monitor,
) -> Result<impl Iterator<Item = Result<RgbImage>> + Send + use<>> {
    let (mut first, step) = (cells[0].centre() + NUDGE, cells[0].length().min(SEEK_COST));
    let mut options = pixel_limit();
    if first > SEEK_COST {
        // The frames from the key frame on are kept, since the one on display may be among them.
        options.extend(["-noaccurate_seek".into(), "-ss".into(), format!("{first:.6}")]);
        first = 0.0;
    }
    let filters = [
        format!("settb=AVTB,setpts=PTS-{first:.6}/TB"),
        // Rounding times up gives each moment the last frame that starts at or before it.
        format!("fps=fps={:.9}:start_time=0:round=up", step.recip()),
        // Pixels become square by shrinking, so that a false ratio cannot enlarge a frame.
        "scale='max(1,iw*min(1,sar))':'max(1,ih/max(1,sar))'".into(),
    ];
    let mut command = command("ffmpeg", &options, path)?;
    command.args(["-nostdin", "-filter_threads", "1", "-map", &format!("0:{}", track.index)]);
    command.args(["-vf", &filters.join(","), "-frames:v", &cells.len().to_string()]);
    command.args(["-threads", "1", "-pix_fmt", "rgb24", "-c:v", "ppm", "-f", "image2pipe", "-"]);
    Ok(Decoder::start(&mut command, read_frame, monitor)?.take(cells.len()))
}

/// Reads a picture in the PPM format: three lines, of which the second is the size, then pixels.
fn read_frame(output: &mut impl BufRead) -> io::Result<RgbImage> {
    let header = output.lines().take(3).collect::<io::Result<Vec<_>>>()?;
    let (width, height) = (header.get(1))
        .and_then(|line| line.split_once(' '))
        .and_then(|(width, height)| width.parse::<u32>().ok().zip(height.parse::<u32>().ok()))
        .filter(|&(width, height)| u64::from(width) * u64::from(height) <= MOST_FRAME_PIXELS)
        .filter(|&(width, height)| width.max(height) <= LONGEST_SIDE)
        .ok_or_else(|| io::Error::other("FFmpeg gave a frame that cannot be read"))?;
    let mut frame = RgbImage::new(width, height);
    output.read_exact(&mut frame)?;
    Ok(frame)
}
