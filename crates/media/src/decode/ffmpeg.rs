//! Running `ffmpeg` and `ffprobe` on a stranger's file.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, ChildStderr, ChildStdout, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tutelage_core::Monitor;

use crate::{Error, Result};

/// The most pixels of a video's frame, which is a little more than 8K.
pub(super) const MOST_FRAME_PIXELS: u64 = 40_000_000;
/// How long a decoder may work without giving anything, and how often cancellation is noticed.
const PATIENCE: Duration = Duration::from_secs(120);
const TICK: Duration = Duration::from_millis(100);
/// Items that are decoded ahead of the network.
const READ_AHEAD: usize = 2;

/// The containers that hold their own data. Playlists and scripts, which name other files and
/// addresses, are not among them.
const FORMATS: &str = "mov,matroska,avi,flv,mpeg,mpegts,asf,ogg,rm,dv,mxf,gif,ivf,yuv4mpegpipe,\
    mpegvideo,m4v,h264,hevc,tiff_pipe,wav,w64,mp3,aac,flac,aiff,amr,caf,au,ac3,eac3,wv,ape";

/// A command that reads `path` as a plain file, whatever its name, and can open nothing else.
pub(super) fn command(program: &str, options: &[String], path: &Path) -> Result<Command> {
    let mut input = OsString::from("file:");
    input.push(std::path::absolute(path).map_err(Error::undecodable)?);
    let mut command = Command::new(program);
    command.args(["-v", "error", "-protocol_whitelist", "file", "-format_whitelist", FORMATS]);
    // Files are decoded side by side, which uses the cores better than threads within one.
    command.args(["-threads", "1"]).args(options).arg("-i").arg(input);
    Ok(command)
}

/// The option that makes a decoder refuse a frame past the limit before it allocates one.
pub(super) fn pixel_limit() -> Vec<String> {
    vec!["-max_pixels".into(), MOST_FRAME_PIXELS.to_string()]
}

/// A running program, as the items that are parsed from its output. Dropping it ends the program.
pub(super) struct Decoder<T> {
    child: Child,
    items: Receiver<io::Result<T>>,
    /// Taken once the program has ended.
    complaint: Option<JoinHandle<String>>,
    monitor: Monitor,
}

impl<T: Send + 'static> Decoder<T> {
    /// `parse` reads one item, and is called while there is output left.
    pub(super) fn start(
        command: &mut Command,
        mut parse: impl FnMut(&mut BufReader<ChildStdout>) -> io::Result<T> + Send + 'static,
        monitor: &Monitor,
    ) -> Result<Self> {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let program = command.get_program().to_string_lossy().into_owned();
        let mut child = command.spawn().map_err(|cause| Error::NoFfmpeg { program, cause })?;
        let (output, errors) =
            child.stdout.take().zip(child.stderr.take()).expect("both are piped");
        let (sender, items) = sync_channel(READ_AHEAD);
        thread::spawn(move || {
            let mut output = BufReader::new(output);
            while output.fill_buf().is_ok_and(|rest| !rest.is_empty())
                && sender.send(parse(&mut output)).is_ok()
            {}
        });
        let complaint = Some(thread::spawn(move || complaint(errors)));
        Ok(Self { child, items, complaint, monitor: monitor.clone() })
    }

    fn receive(&mut self) -> Result<Option<T>> {
        for _ in 0..PATIENCE.as_millis() / TICK.as_millis() {
            self.monitor.check()?;
            match self.items.recv_timeout(TICK) {
                Ok(item) => return item.map(Some).map_err(Error::undecodable),
                Err(RecvTimeoutError::Disconnected) => return self.finish().map(|()| None),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        Err(Error::Undecodable(format!("FFmpeg gave nothing for {} seconds", PATIENCE.as_secs())))
    }

    fn finish(&mut self) -> Result<()> {
        let status = self.child.wait().map_err(Error::undecodable)?;
        let complaint = self.complaint.take().and_then(|thread| thread.join().ok());
        match complaint.filter(|complaint| !complaint.is_empty()) {
            _ if status.success() => Ok(()),
            Some(complaint) => Err(Error::Undecodable(complaint)),
            None => Err(Error::Undecodable(format!("FFmpeg ended with {status}"))),
        }
    }
}

impl<T: Send + 'static> Iterator for Decoder<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        self.complaint.as_ref()?;
        self.receive().inspect_err(|_| self.complaint = None).transpose()
    }
}

impl<T> Drop for Decoder<T> {
    fn drop(&mut self) {
        // Both fail only if the program has already ended.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Why the program failed, if it did. Its first message is the cause, and the rest follow from it.
fn complaint(mut errors: ChildStderr) -> String {
    let mut start = Vec::new();
    let _ = errors.by_ref().take(1 << 12).read_to_end(&mut start);
    let _ = io::copy(&mut errors, &mut io::sink());
    let text = String::from_utf8_lossy(&start);
    if text.contains("not on whitelist") {
        return "it is a playlist, or another kind of file that holds no video or sound".into();
    }
    if text.contains("exceeds specified max pixel count") {
        return format!("its frames are past the limit of {MOST_FRAME_PIXELS} pixels");
    }
    let Some(line) = text.lines().next() else { return String::new() };
    // A message starts with the file's name, or with a component and its address in memory.
    let message = match line.starts_with('[') {
        true => line.split_once("] "),
        false => line.rsplit_once(": ").filter(|_| line.starts_with("file:")),
    };
    format!("FFmpeg cannot read it: {}", message.map_or(line, |(_, message)| message).trim())
}
