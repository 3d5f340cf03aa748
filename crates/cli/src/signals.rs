//! Ending on Ctrl-C, or on a request to stop, with no half-written file left behind.

use std::ffi::c_int;
use std::{io, process, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::{emulate_default_handler, exit};

/// Starts the thread that waits for those signals.
pub(crate) fn watch() -> io::Result<()> {
    let heeded = [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal));
    let mut signals = Signals::new(heeded)?;
    thread::Builder::new().spawn(move || signals.forever().for_each(end_by)).map(drop)
}

fn end_by(signal: c_int) {
    tutelage_io::abandon_writes();
    // A shell stops its script only if the signal itself ended the program. The kernel does not
    // let that happen to a container's first process.
    if process::id() != 1 {
        let _ = emulate_default_handler(signal);
    }
    exit(128 + signal)
}

/// Whether the parent shielded the program from `signal`, as `nohup` and background jobs do.
#[expect(unsafe_code, reason = "no safe wrapper asks for a signal's action without setting it")]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}
