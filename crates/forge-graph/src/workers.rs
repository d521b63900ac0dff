//! The threads that parse and link.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::ThreadPoolBuilder;

use crate::Error;

/// Parsers recurse, and to overflow a stack ends the process. Only what is used takes memory.
const STACK: usize = 512 << 20;
/// Beyond this, reading files is the limit.
const MOST_THREADS: usize = 16;

/// Runs `work`, and the parallel iterators in it, on threads that end with it.
pub(crate) fn run<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK).build();
    let pool = pool.map_err(|error| Error::Threads(error.to_string()))?;
    catch_unwind(AssertUnwindSafe(|| pool.install(work)))
        .map_err(|_| Error::Invalid("the work on it stopped short".to_owned()))
}
