//! The threads that parse and link.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::ThreadPoolBuilder;

use crate::Error;

/// Parsers recurse, and to overflow a stack ends the process. Only what is used takes memory.
const STACK: usize = 512 << 20;
/// Beyond this, reading files is the limit.
const MOST_THREADS: usize = 16;

thread_local!(static IS_WORKER: Cell<bool> = const { Cell::new(false) });

/// Runs `work`, and the parallel iterators in it, on threads that end with the outermost such call.
pub(crate) fn run<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    if IS_WORKER.get() {
        return Ok(work());
    }
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let done = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK).build_scoped(
        |thread| {
            IS_WORKER.set(true);
            thread.run();
        },
        |pool| catch_unwind(AssertUnwindSafe(|| pool.install(work))),
    );
    done.map_err(|error| Error::Threads(error.to_string()))?.map_err(|panic| {
        let said = panic.downcast_ref::<String>().map(String::as_str);
        let said = said.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
        Error::Invalid(format!("the work on it stopped short: {said}"))
    })
}
