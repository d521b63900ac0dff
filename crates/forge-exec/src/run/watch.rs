//! Keeps an eye on the clock, the inbox and the steering queue, from pre-flight to the end of a run.

use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use forge_journal::{Pause, RunLock, SteeringQueue};
use jiff::Timestamp;
use notify::event::{AccessKind, AccessMode};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use crate::coordinator::Stop;
use crate::site::Site;

/// A timer stands still while a laptop sleeps, and a network file system reports no changes.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// How often the files are read where the system refuses to report changes.
const POLLING: Duration = Duration::from_millis(250);

pub(super) struct Watch {
    shared: Arc<Mutex<Shared>>,
    sender: Sender<Note>,
    thread: Option<JoinHandle<()>>,
    _files: Option<RecommendedWatcher>,
}

#[derive(Default)]
struct Shared {
    stop: Option<Stop>,
    bell: Option<Box<dyn Fn() + Send>>,
}

#[derive(PartialEq)]
enum Note {
    Changed,
    Ended,
}

impl Watch {
    pub(super) fn start(site: &Site, lock: Arc<RunLock>, deadline: Timestamp) -> Self {
        let (shared, (sender, notes)) = (Arc::new(Mutex::default()), mpsc::channel());
        let files = watch_files(site, sender.clone());
        let longest = if files.is_some() { LONGEST_WAIT } else { POLLING };
        let (own, store, work) = (Arc::clone(&shared), site.store.clone(), site.work.clone());
        let thread = thread::spawn(move || {
            loop {
                let left = Duration::try_from(deadline.duration_since(Timestamp::now())).ok();
                let paused = || Pause::received(&store, &lock).map(Stop::Pause);
                let found = left.map_or(Some(Stop::Deadline), |_| paused());
                let is_final =
                    found.as_ref().is_some_and(|it| *it != Stop::Pause(Pause::AfterTasks));
                // The reason is there before any worker can answer that it was stopped.
                locked(&own).tell(found);
                if is_final {
                    return work.cancel();
                }
                if notes.recv_timeout(left.unwrap_or_default().min(longest)) == Ok(Note::Ended) {
                    return;
                }
            }
        });
        Self { shared, sender, thread: Some(thread), _files: files }
    }

    /// Has `bell` called whenever there may be a stop or mail.
    pub(super) fn ring(&self, bell: impl Fn() + Send + 'static) {
        locked(&self.shared).bell = Some(Box::new(bell));
    }

    pub(super) fn stop(&self) -> Option<Stop> {
        locked(&self.shared).stop.clone()
    }
}

impl Shared {
    fn tell(&mut self, stop: Option<Stop>) {
        self.stop = stop.or(self.stop.take());
        self.bell.iter().for_each(|bell| bell());
    }
}

/// The thread shares the run lock, which must be free once the run is dropped.
impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.sender.send(Note::Ended);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn watch_files(site: &Site, sender: Sender<Note>) -> Option<RecommendedWatcher> {
    let real = |path: &Path| path.canonicalize().ok();
    std::fs::create_dir_all(site.store.inbox()).ok()?;
    let (inbox, queue) = (real(&site.store.inbox())?, site.repo.root().join(SteeringQueue::file()));
    let folders = [inbox.clone(), real(queue.parent()?)?];
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        let is_mail = |path: &Path| path.starts_with(&inbox) || path.file_name() == queue.file_name();
        // The run's own reading must not wake it.
        let is_reading = |kind| {
            matches!(kind, EventKind::Access(how) if how != AccessKind::Close(AccessMode::Write))
        };
        if event.is_ok_and(|it| !is_reading(it.kind) && it.paths.iter().any(|it| is_mail(it))) {
            let _ = sender.send(Note::Changed);
        }
    })
    .ok()?;
    folders.iter().try_for_each(|it| watcher.watch(it, RecursiveMode::NonRecursive)).ok()?;
    Some(watcher)
}

fn locked(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
