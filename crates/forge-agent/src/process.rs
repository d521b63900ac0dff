//! Runs a process in a group of its own, under a time limit.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fmt, thread};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use crate::Owner;

/// How long a process has between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(2);

/// Stops every process that is supervised with it or with a clone of it.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<(Mutex<bool>, Condvar)>);

/// How a supervised process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// It exited with this status.
    Code(i32),
    /// Someone else's signal ended it.
    Signal(i32),
    /// It was stopped at its time limit.
    TimedOut(Duration),
    /// It was stopped through [`Cancel`].
    Cancelled,
}

/// Runs `command` to its end, then kills whatever it has left running.
///
/// Give the command files for its output: a pipe could be held open by a process that escaped.
pub fn supervise(
    mut command: Command,
    timeout: Duration,
    owner: &Owner,
    cancel: &Cancel,
) -> io::Result<Exit> {
    if cancel.is_cancelled() {
        return Ok(Exit::Cancelled);
    }
    let mark = owner.mark(&mut command);
    let mut child = command.process_group(0).spawn()?;
    let group = Pid::from_child(&child);
    let exited = AtomicBool::new(false);
    let has_exited = || exited.load(Ordering::SeqCst);
    let stopped = thread::scope(|scope| {
        scope.spawn(|| {
            // The child is not reaped yet, so its id cannot pass to another process while it is signalled.
            let wait = || waitid(WaitId::Pid(group), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
            while matches!(wait(), Err(rustix::io::Errno::INTR)) {}
            let _state = cancel.state();
            exited.store(true, Ordering::SeqCst);
            cancel.0.1.notify_all();
        });
        cancel.wait(timeout, |cancelled| cancelled || has_exited());
        let stopped = (!has_exited())
            .then(|| if cancel.is_cancelled() { Exit::Cancelled } else { Exit::TimedOut(timeout) });
        // Signalling fails only where the group is already empty.
        if stopped.is_some() {
            let _ = kill_process_group(group, Signal::TERM);
            cancel.wait(GRACE, |_| has_exited());
        }
        let _ = kill_process_group(group, Signal::KILL);
        stopped
    });
    mark.stop_all();
    let status = child.wait()?;
    Ok(stopped
        .or(status.code().map(Exit::Code))
        .unwrap_or(Exit::Signal(status.signal().unwrap_or(0))))
}

/// Reads about `limit` bytes of an output file: all of a short one, the start and end of a long one.
pub fn read_output(path: &Path, limit: u64) -> io::Result<String> {
    let mut file = File::open(path)?;
    let length = file.metadata()?.len();
    let mut bytes = Vec::new();
    if length > limit {
        (&mut file).take(limit / 4).read_to_end(&mut bytes)?;
        bytes.extend(format!("\n[... {} bytes left out ...]\n", length - limit).bytes());
        file.seek(SeekFrom::Start(length - limit / 4 * 3))?;
    }
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(forge_core::text::printable(&String::from_utf8_lossy(&bytes)).trim_end().to_owned())
}

impl Cancel {
    /// Stops the processes that are running, and keeps new ones from starting.
    pub fn cancel(&self) {
        *self.state() = true;
        self.0.1.notify_all();
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        *self.state()
    }

    fn state(&self) -> MutexGuard<'_, bool> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait(&self, limit: Duration, until: impl Fn(bool) -> bool) {
        drop(self.0.1.wait_timeout_while(self.state(), limit, |cancelled| !until(*cancelled)));
    }
}

impl Exit {
    /// Whether the process exited 0.
    pub fn is_success(self) -> bool {
        self == Self::Code(0)
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited {code}"),
            Self::Signal(signal) => write!(f, "was killed by signal {signal}"),
            Self::TimedOut(limit) => write!(f, "timed out after {limit:?}"),
            Self::Cancelled => f.write_str("was interrupted"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: Duration = Duration::from_secs(600);

    /// Runs `script`, and returns once every process that shares its output is gone.
    fn run(script: &str, timeout: Duration, on_output: impl FnOnce(&Cancel) + Send) -> Exit {
        let (mut reader, writer) = io::pipe().unwrap();
        let mut command = Command::new("/bin/sh");
        command.env_clear().env("PATH", "/usr/bin:/bin").args(["-c", script]).stdout(writer);
        let cancel = Cancel::default();
        thread::scope(|scope| {
            scope.spawn(|| {
                if reader.read(&mut [0]).unwrap() > 0 {
                    on_output(&cancel);
                }
                reader.read_to_end(&mut Vec::new()).unwrap();
            });
            supervise(command, timeout, &Owner::new("tests"), &cancel).unwrap()
        })
    }

    #[test]
    fn a_background_child_does_not_outlive_the_command() {
        assert_eq!(run("tail -f /dev/null & exit 3", LONG, |_| ()), Exit::Code(3));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn neither_does_one_in_a_session_of_its_own() {
        let script = "setsid sh -c 'echo up; exec tail -f /dev/null' & wait";
        assert_eq!(run(script, LONG, Cancel::cancel), Exit::Cancelled);
    }

    #[test]
    fn a_command_is_stopped_at_its_limit() {
        let limit = Duration::from_millis(20);
        assert_eq!(run("tail -f /dev/null", limit, |_| ()), Exit::TimedOut(limit));
    }

    #[test]
    fn cancelling_ends_a_command_that_ignores_sigterm() {
        assert_eq!(
            run("trap '' TERM; echo up; tail -f /dev/null", LONG, Cancel::cancel),
            Exit::Cancelled
        );
    }

    #[test]
    fn long_output_keeps_its_start_and_its_end() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("start{}end", "x".repeat(10_000))).unwrap();
        let text = read_output(file.path(), 100).unwrap();
        assert!(text.starts_with("start") && text.ends_with("end") && text.len() < 150);
    }
}
