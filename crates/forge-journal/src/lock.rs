//! The lock that makes a run the repository's only one.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use fs4::{FileExt, TryLockError};
use jiff::Timestamp;

use crate::{Error, Store};

/// Held for as long as a process may write the journal. The system releases it when that process
/// dies, so it is never stale.
#[derive(Debug)]
pub struct RunLock {
    _file: File,
    delivery: PathBuf,
    pub(crate) holder: String,
}

impl RunLock {
    /// Takes the lock, or names the process that has it.
    ///
    /// If a killed run's delivery is still at work in the checkout, this waits for it.
    pub fn acquire(store: &Store) -> Result<Self, Error> {
        fs::create_dir_all(store.folder()).map_err(Error::file(store.folder()))?;
        let path = store.folder().join("run.lock");
        let mut file =
            File::options().create(true).append(true).open(&path).map_err(Error::file(&path))?;
        // Whoever asks `holder` has the lock for an instant, so one refusal is not final.
        for tries_left in (0..5).rev() {
            match FileExt::try_lock(&file) {
                Ok(()) => break,
                Err(TryLockError::WouldBlock) if tries_left > 0 => {
                    std::thread::sleep(Duration::from_millis(20))
                }
                Err(TryLockError::WouldBlock) => {
                    return Err(Error::Locked(fs::read_to_string(&path).unwrap_or_default()));
                }
                Err(TryLockError::Error(error)) => return Err(Error::file(&path)(error)),
            }
        }
        let holder = format!("process {}, started {:.0}", std::process::id(), Timestamp::now());
        file.set_len(0)
            .and_then(|()| file.write_all(holder.as_bytes()))
            .map_err(Error::file(&path))?;
        let lock = Self { _file: file, delivery: store.folder().join("delivery.lock"), holder };
        lock.for_delivery().map(|_waited| lock)
    }

    /// Describes the process that holds the lock, if one does.
    pub fn holder(store: &Store) -> Option<String> {
        let path = store.folder().join("run.lock");
        let is_held = matches!(
            FileExt::try_lock_shared(&File::open(&path).ok()?),
            Err(TryLockError::WouldBlock)
        );
        is_held.then(|| fs::read_to_string(&path).unwrap_or_default())
    }

    /// Returns once no process holds the lock.
    #[doc(hidden)]
    pub fn await_release(store: &Store) -> Result<(), Error> {
        let path = store.folder().join("run.lock");
        File::open(&path).and_then(|file| FileExt::lock_shared(&file)).map_err(Error::file(&path))
    }

    /// A locked file to hand to the process that delivers. The next run waits until it is closed.
    #[doc(hidden)]
    pub fn for_delivery(&self) -> Result<File, Error> {
        let file = File::create(&self.delivery).map_err(Error::file(&self.delivery))?;
        FileExt::lock(&file).map(|()| file).map_err(Error::file(&self.delivery))
    }
}
