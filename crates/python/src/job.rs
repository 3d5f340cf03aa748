//! Running a job without the GIL, on a bounded number of threads, until it ends or Ctrl-C.
//!
//! Every call that may use rayon must be a job. Otherwise it would run on the global pool, which a
//! forked process inherits without its threads, and so hang there.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;
use std::{mem, process};

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tutelage_core::{Monitor, Result};

use crate::failure::Outcome;

/// How often a waiting caller lets Python's signal handlers run.
const PATIENCE: Duration = Duration::from_millis(50);

struct Pool {
    process: u32,
    workers: Rc<ThreadPool>,
}

thread_local! {
    /// Each Python thread keeps its own pool, so that concurrent jobs never queue for one.
    static POOL: RefCell<Option<Pool>> = const { RefCell::new(None) };
}

/// Runs `job` on `threads` threads. If a signal handler raises, the job is cancelled.
pub(crate) fn run<T: Send>(
    py: Python,
    threads: usize,
    job: impl FnOnce(&Monitor) -> Result<T> + Send,
) -> Outcome<T> {
    let monitor = &Monitor::default();
    let outcome = py.detach(|| {
        let (sender, receiver) = channel();
        pool(threads)?.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(job(monitor))));
            loop {
                match receiver.recv_timeout(PATIENCE) {
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|py| py.check_signals()).inspect_err(|_| monitor.cancel())?
                    }
                    ending => break PyResult::Ok(ending),
                }
            }
        })
    })?;
    Ok(outcome.expect("a job that sends nothing has panicked, which its scope passes on")?)
}

fn pool(threads: usize) -> PyResult<Rc<ThreadPool>> {
    POOL.with_borrow_mut(|kept| {
        // A forked process inherits the pool but not its threads, so it cannot even stop them.
        mem::forget(kept.take_if(|pool| pool.process != process::id()));
        if let Some(pool) = kept.as_ref().filter(|p| p.workers.current_num_threads() == threads) {
            return Ok(Rc::clone(&pool.workers));
        }
        let builder = ThreadPoolBuilder::new().num_threads(threads);
        let workers = builder.thread_name(|_| "tutelage".into()).build();
        let workers = Rc::new(workers.map_err(|error| PyOSError::new_err(error.to_string()))?);
        *kept = Some(Pool { process: process::id(), workers: Rc::clone(&workers) });
        Ok(workers)
    })
}
