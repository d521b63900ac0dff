//! Finds the processes that a command left behind, in whatever session they are.
//!
//! The agent CLIs run their shell tools in sessions of their own, out of reach of a process group.
//! So every supervised command carries a variable that its descendants inherit, and a process is
//! only ever signalled for carrying it. One that clears its environment is not found.

use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};

use forge_core::text::sha256;

/// Whose processes these are: one name for all runs in a repository.
#[derive(Clone, Debug)]
pub struct Owner {
    /// The name is part of the variable's, so that a Forge run by a task adds a mark of its own.
    variable: String,
}

/// The mark of one command and of all that it starts.
pub(crate) struct Mark(String);

impl Owner {
    /// The owner with this name, such as the path of a repository's git directory.
    pub fn new(name: impl AsRef<[u8]>) -> Self {
        Self { variable: format!("FORGE_OWNER_{}", &sha256(name)[..24]) }
    }

    /// Kills every process that was ever started for this owner, and returns how many there were.
    ///
    /// The caller must know that none of them is still wanted, as by holding the run lock.
    pub fn stop_survivors(&self) -> usize {
        kill_marked(&format!("{}=", self.variable))
    }

    pub(crate) fn mark(&self, command: &mut Command) -> Mark {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let value = format!("{}.{}.", std::process::id(), NEXT.fetch_add(1, Ordering::Relaxed));
        command.env(&self.variable, &value);
        Mark(format!("{}={value}", self.variable))
    }
}

impl Mark {
    pub(crate) fn stop_all(&self) {
        kill_marked(&self.0);
    }
}

/// Kills the processes with an environment entry that starts with `prefix`, and waits for their end.
#[cfg(target_os = "linux")]
fn kill_marked(prefix: &str) -> usize {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::process::{Pid, PidfdFlags, Signal, getpid, pidfd_open, pidfd_send_signal};

    /// A process may start another before it dies, but not for ever.
    const ROUNDS: usize = 20;
    const PATIENCE: Timespec = Timespec { tv_sec: 1, tv_nsec: 0 };

    let is_marked = |pid: Pid| {
        let environment =
            std::fs::read(format!("/proc/{}/environ", pid.as_raw_nonzero())).unwrap_or_default();
        environment.split(|&byte| byte == 0).any(|entry| entry.starts_with(prefix.as_bytes()))
    };
    let round = || {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids =
            entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
        let killed = pids.filter(|pid| *pid != getpid() && is_marked(*pid)).filter_map(|pid| {
            // The handle names one process for good, so the mark read after it is that process's.
            let handle = pidfd_open(pid, PidfdFlags::empty()).ok().filter(|_| is_marked(pid))?;
            pidfd_send_signal(&handle, Signal::KILL).ok().map(|()| handle)
        });
        let killed: Vec<_> = killed.collect();
        for handle in &killed {
            let _ = poll(&mut [PollFd::new(handle, PollFlags::IN)], Some(&PATIENCE));
        }
        killed.len()
    };
    (0..ROUNDS).map(|_| round()).take_while(|killed| *killed > 0).sum()
}

/// Elsewhere no process's environment can be read, so nothing can be proved to be ours.
#[cfg(not(target_os = "linux"))]
fn kill_marked(_prefix: &str) -> usize {
    0
}
