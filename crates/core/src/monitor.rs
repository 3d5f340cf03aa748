//! Progress and cancellation.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, Result};

/// How far one stage of a job has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress<'a> {
    /// What is being counted, such as "classes".
    pub stage: &'a str,
    /// The steps finished.
    pub done: usize,
    /// The most steps that the stage can take.
    pub total: usize,
}

type Listener = dyn Fn(Progress) + Send + Sync;

/// A handle through which a job reports progress and learns that it should stop.
///
/// Clones share one cancellation flag. The default reports to nobody.
#[derive(Clone, Default)]
pub struct Monitor {
    cancelled: Arc<AtomicBool>,
    listener: Option<Arc<Listener>>,
}

impl Monitor {
    /// A monitor that passes progress to `listener`, from any thread.
    pub fn new(listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { cancelled: Arc::default(), listener: Some(Arc::new(listener)) }
    }

    /// A handle for an inner job: cancelled with this one, but silent.
    pub fn silent(&self) -> Self {
        Self { cancelled: Arc::clone(&self.cancelled), listener: None }
    }

    /// Asks the job to stop. It then returns [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Fails once the job has been cancelled.
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Reports progress, then [checks](Self::check) for cancellation.
    pub fn report(&self, stage: &str, done: usize, total: usize) -> Result<()> {
        if let Some(listener) = &self.listener {
            listener(Progress { stage, done, total });
        }
        self.check()
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor").field("cancelled", &self.cancelled).finish_non_exhaustive()
    }
}
