//! What a file holds, and how long it lasts.

use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::Path;

use image::ImageFormat;
use serde::{Deserialize, Serialize};
use tutelage_core::Monitor;

use super::ffmpeg::{Decoder, command, pixel_limit};
use crate::{Error, Result, View};

/// The longest file, in seconds.
const LONGEST: f64 = 24.0 * 3600.0;
/// The shortest duration that is assumed. A lone frame may claim none.
const SHORTEST: f64 = 0.01;
/// The most bytes of `ffprobe`'s description.
const LONGEST_DESCRIPTION: u64 = 1 << 20;

/// Refuses what is not a file with something in it. Opening a named pipe would wait for ever.
pub(crate) fn ensure_readable(path: &Path) -> Result<()> {
    match path.metadata().map_err(Error::undecodable)? {
        metadata if !metadata.is_file() => Err(Error::undecodable("it is not a regular file")),
        metadata if metadata.len() == 0 => Err(Error::undecodable("it is empty")),
        _ => Ok(()),
    }
}

/// What a file holds, as told by its bytes and not by its name.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Contents {
    /// A picture that is decoded in the process.
    Still,
    Tracks {
        picture: Option<Track>,
        sound: Option<Track>,
    },
}

/// A stream of video or sound.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Track {
    pub(crate) index: usize,
    /// In seconds.
    pub(crate) duration: f64,
}

impl Contents {
    pub(crate) fn of(path: &Path, monitor: &Monitor) -> Result<Self> {
        let mut start = Vec::new();
        File::open(path)
            .and_then(|file| file.take(32).read_to_end(&mut start))
            .map_err(Error::undecodable)?;
        if let Some(b"ftypheic" | b"ftypheix" | b"ftyphevc" | b"ftypheim") = start.get(4..12) {
            return Err(Error::undecodable("HEIC pictures are not read; convert it to JPEG"));
        }
        if start.trim_ascii_start().starts_with(b"<") {
            return Err(Error::undecodable("it is a web page or other markup"));
        }
        match image::guess_format(&start) {
            Ok(ImageFormat::Jpeg | ImageFormat::Png | ImageFormat::WebP | ImageFormat::Bmp) => {
                Ok(Self::Still)
            }
            _ => Self::probe(path, monitor),
        }
    }

    fn probe(path: &Path, monitor: &Monitor) -> Result<Self> {
        let entries =
            "format=duration:stream=index,codec_type,duration:stream_disposition=attached_pic";
        let mut command = command("ffprobe", &pixel_limit(), path)?;
        command.args(["-of", "json", "-show_entries", entries]);
        let read =
            |output: &mut io::BufReader<_>| io::read_to_string(output.take(LONGEST_DESCRIPTION));
        let text: String = Decoder::start(&mut command, read, monitor)?.collect::<Result<_>>()?;
        let Description { format, streams } =
            serde_json::from_str(&text).map_err(Error::undecodable)?;
        let track = |kind: &str| -> Result<Option<Track>> {
            // The cover of an album is no video.
            let is_wanted = |s: &&Stream| s.codec_type == kind && s.disposition.attached_pic == 0;
            let Some(stream) = streams.iter().find(is_wanted) else { return Ok(None) };
            let stated = [&stream.duration, &format.duration].into_iter().find_map(|text| {
                text.parse().ok().filter(|seconds| (SHORTEST..=LONGEST).contains(seconds))
            });
            let track = Track { index: stream.index, duration: stated.unwrap_or(0.0) };
            if stated.is_some() { Ok(Some(track)) } else { track.measured(path, monitor).map(Some) }
        };
        match (track("video")?, track("audio")?) {
            (None, None) => Err(Error::undecodable("it has neither picture nor sound")),
            (picture, sound) => Ok(Self::Tracks { picture, sound }),
        }
    }

    pub(crate) fn track(self, view: View) -> Option<Track> {
        match (self, view) {
            (Self::Tracks { picture, .. }, View::Picture) => picture,
            (Self::Tracks { sound, .. }, View::Sound) => sound,
            _ => None,
        }
    }

    pub(crate) fn has(self, view: View) -> bool {
        matches!((self, view), (Self::Still, View::Picture)) || self.track(view).is_some()
    }
}

impl Track {
    /// The track with the duration that its packets show. They are read, but not decoded.
    pub(crate) fn measured(self, path: &Path, monitor: &Monitor) -> Result<Self> {
        let mut command = command("ffprobe", &pixel_limit(), path)?;
        command.args(["-select_streams", &self.index.to_string(), "-of", "csv=p=0"]);
        command.args(["-show_entries", "packet=pts_time,duration_time"]);
        let read = |output: &mut io::BufReader<_>| output.lines().take(1 << 10).collect();
        let (mut first, mut end) = (f64::INFINITY, f64::NEG_INFINITY);
        for lines in Decoder::<Vec<String>>::start(&mut command, read, monitor)? {
            for line in lines?.iter().filter(|line| line.contains(',')) {
                let mut numbers = line.split(',').map(|number| number.parse::<f64>().ok());
                // A packet without a time follows the one before it.
                let time = numbers.next().flatten().unwrap_or(end.max(0.0));
                first = first.min(time);
                end = end.max(time + numbers.next().flatten().unwrap_or(0.0));
            }
            if end - first > LONGEST {
                return Err(Error::undecodable("it lasts longer than the limit of 24 hours"));
            }
        }
        Ok(Self { duration: (end - first).max(SHORTEST), ..self })
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Description {
    format: Stream,
    streams: Vec<Stream>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stream {
    index: usize,
    codec_type: String,
    duration: String,
    disposition: Disposition,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Disposition {
    attached_pic: u8,
}
