//! Finds the processes that a command left behind, in whatever session they are.
//!
//! The agent CLIs run their shell tools in sessions of their own, out of reach of a process group.
//! So every supervised command carries a variable that its descendants inherit, and a process is
//! only ever signalled for carrying it. One that clears its environment is not found.

use std::net::SocketAddrV4;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};

use forge_core::text::sha256;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, getpid};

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

    /// The variable and value that make a process this owner's without its being supervised.
    pub fn brand(&self) -> (&str, &str) {
        (&self.variable, "unsupervised")
    }

    /// Whether this process, or one that it descends from, was started for this owner.
    pub fn has_started_this_process(&self) -> bool {
        std::env::var_os(&self.variable).is_some() || self.has_started(std::process::id())
    }

    /// Whether such a process holds the TCP socket whose own end is `address`.
    pub fn holds_socket(&self, address: SocketAddrV4) -> bool {
        // The kernel prints each word of an address as this machine reads it.
        let word = |bytes: [u8; 4]| format!("{:08X}", u32::from_ne_bytes(bytes));
        let end = format!("{}:{:04X}", word(address.ip().octets()), address.port());
        let tables = ["tcp", "tcp6"].map(|it| std::fs::read_to_string(format!("/proc/net/{it}")));
        let rows = tables.iter().flatten().flat_map(|table| table.lines());
        let sockets: Vec<PathBuf> = rows
            .map(|row| Vec::from_iter(row.split_whitespace()))
            .filter(|row| row.get(1).is_some_and(|own| own.ends_with(&end)))
            .filter_map(|row| Some(format!("socket:[{}]", row.get(9)?).into()))
            .collect();
        let holds = |pid: &u32| {
            let mut files =
                std::fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
            files.any(|file| file.path().read_link().is_ok_and(|it| sockets.contains(&it)))
        };
        processes().filter(holds).any(|pid| self.has_started(pid))
    }

    fn has_started(&self, pid: u32) -> bool {
        let parent = |pid: &u32| {
            let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
            status.lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())
        };
        let prefix = format!("{}=", self.variable);
        std::iter::successors(Some(pid), parent).take(256).any(|pid| carries(pid, &prefix))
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

    pub(crate) fn signal_all_but(&self, spared: Pid, signal: Signal) {
        signal_marked(&self.0, spared, signal);
    }
}

fn processes() -> impl Iterator<Item = u32> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// Whether the process was started with an environment entry that starts with `prefix`.
fn carries(pid: impl std::fmt::Display, prefix: &str) -> bool {
    let environment = std::fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    environment.split(|&byte| byte == 0).any(|entry| entry.starts_with(prefix.as_bytes()))
}

/// Kills the processes with an environment entry that starts with `prefix`, and waits for their end.
fn kill_marked(prefix: &str) -> usize {
    /// A process may start another before it dies, but not for ever.
    const ROUNDS: usize = 20;
    const PATIENCE: Timespec = Timespec { tv_sec: 1, tv_nsec: 0 };

    let round = || {
        let killed = signal_marked(prefix, getpid(), Signal::KILL);
        for handle in &killed {
            let _ = poll(&mut [PollFd::new(handle, PollFlags::IN)], Some(&PATIENCE));
        }
        killed.len()
    };
    (0..ROUNDS).map(|_| round()).take_while(|killed| *killed > 0).sum()
}

/// Returns a handle on each process that was signalled.
#[cfg(target_os = "linux")]
fn signal_marked(prefix: &str, spared: Pid, signal: Signal) -> Vec<OwnedFd> {
    use rustix::process::{PidfdFlags, pidfd_open, pidfd_send_signal};

    let is_marked = |pid: Pid| carries(pid.as_raw_nonzero(), prefix);
    let pids = processes().filter_map(|pid| Pid::from_raw(pid.try_into().ok()?));
    let signalled = pids.filter(|pid| *pid != spared && is_marked(*pid)).filter_map(|pid| {
        // The handle names one process for good, so the mark read after it is that process's.
        let handle = pidfd_open(pid, PidfdFlags::empty()).ok().filter(|_| is_marked(pid))?;
        pidfd_send_signal(&handle, signal).ok().map(|()| handle)
    });
    signalled.collect()
}

/// Elsewhere no process's environment can be read, so nothing can be proved to be ours.
#[cfg(not(target_os = "linux"))]
fn signal_marked(_prefix: &str, _spared: Pid, _signal: Signal) -> Vec<OwnedFd> {
    Vec::new()
}
