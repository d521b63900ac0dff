//! Confines a command with bubblewrap.

mod folders;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io, iter};

use crate::{Kind, find_program};

const TMP: &str = "/tmp";
/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// A PID namespace in which all is read-only but the folders named and a private `/tmp`.
///
/// The network and whatever can be read stay open: this contains accidents and stray processes,
/// and is no defence against code written to break out.
#[derive(Clone, Debug)]
pub struct Sandbox {
    bubblewrap: PathBuf,
    /// By the path inside, so that a folder is mounted before those within it.
    mounts: BTreeMap<PathBuf, Mount>,
    /// Where a program is found, and each place that a link leads on to from there.
    way_to_program: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
struct Mount {
    source: PathBuf,
    is_writable: bool,
}

impl Sandbox {
    /// Finds bubblewrap on `PATH`, and makes sure that this system lets it work.
    pub fn detect() -> io::Result<Self> {
        let bubblewrap = find_program("bwrap", Path::new("/")).ok_or_else(|| {
            io::Error::new(io::ErrorKind::NotFound, "bubblewrap is not installed")
        })?;
        let sandbox = Self { bubblewrap, mounts: BTreeMap::new(), way_to_program: Vec::new() };
        let mut trial = Command::new("/bin/sh");
        trial.args(["-c", ":"]).current_dir("/");
        let tried = sandbox.confine(&trial).stdin(Stdio::null()).output()?;
        if tried.status.success() {
            return Ok(sandbox);
        }
        let said = String::from_utf8_lossy(&tried.stderr);
        Err(io::Error::other(format!("bubblewrap does not work here: {}", said.trim())))
    }

    /// Lets commands write at and below `path`, if it exists.
    pub fn writing(self, path: impl AsRef<Path>) -> Self {
        self.mount(path.as_ref(), path.as_ref(), true)
    }

    /// Keeps `path` visible and read-only, even below `/tmp` or a writable folder.
    pub fn reading(self, path: impl AsRef<Path>) -> Self {
        self.mount(path.as_ref(), path.as_ref(), false)
    }

    /// Shows the writable folder `source` in the place of the folder `path`.
    pub fn replacing(self, path: impl AsRef<Path>, source: impl AsRef<Path>) -> Self {
        self.mount(path.as_ref(), source.as_ref(), true)
    }

    /// Makes `folder` the private `/tmp`, which otherwise lasts for one command. It has no effect
    /// where the real `/tmp` was made writable.
    pub fn with_tmp(self, folder: impl AsRef<Path>) -> Self {
        if self.mounts.contains_key(Path::new(TMP)) {
            return self;
        }
        // Codex looks up what is mounted on `/tmp`, and its own sandbox fails unless it can reach that.
        self.writing(&folder).replacing(TMP, folder)
    }

    /// Lets commands write to the package caches of the user whose home this is, wherever the
    /// environment puts them. Those of installed tools are made if they are missing.
    pub fn with_caches(self, home: &Path) -> Self {
        folders::caches(home).into_iter().fold(self, Self::writing)
    }

    /// Lets commands write to where an agent CLI keeps its login and sessions, which is made if it
    /// is missing.
    pub fn with_state_of(self, kind: Kind, home: &Path) -> Self {
        folders::state(kind, home).into_iter().fold(self, Self::writing)
    }

    /// Keeps a program within reach when it, or a link that leads to it, lies below `/tmp`.
    pub(crate) fn starting(mut self, program: &str, root: &Path) -> Self {
        let place =
            |path: PathBuf| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        let follow = |link: &PathBuf| place(link.parent()?.join(link.read_link().ok()?));
        let found = find_program(program, root).and_then(place);
        self.way_to_program = iter::successors(found, follow).take(MAX_LINKS).collect();
        self
    }

    /// Bubblewrap cannot mount on a path that leads through a link.
    fn mount(mut self, path: &Path, source: &Path, is_writable: bool) -> Self {
        if let (Ok(path), Ok(source)) = (path.canonicalize(), source.canonicalize()) {
            self.mounts.insert(path, Mount { source, is_writable });
        }
        self
    }

    /// The command that runs `command` inside. Its standard streams are not carried over.
    pub(crate) fn confine(&self, command: &Command) -> Command {
        let mut confined = Command::new(&self.bubblewrap);
        confined.args(["--unshare-pid", "--die-with-parent", "--new-session"]);
        if rustix::process::geteuid().is_root() {
            // With this, root could mount everything writable again.
            confined.args(["--cap-drop", "CAP_SYS_ADMIN"]);
        }
        confined.args(["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", TMP]);
        let mut mounts = self.mounts.clone();
        for path in self.named_in_tmp(command) {
            mounts.entry(path.clone()).or_insert(Mount { source: path, is_writable: false });
        }
        for (path, Mount { source, is_writable }) in &mounts {
            confined
                .arg(if *is_writable { "--bind-try" } else { "--ro-bind-try" })
                .args([source, path]);
        }
        if let Some(folder) = command.get_current_dir() {
            confined.arg("--chdir").arg(folder);
        }
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => confined.env(name, value),
                None => confined.env_remove(name),
            };
        }
        confined.env("TMPDIR", TMP).arg("--").arg(command.get_program()).args(command.get_args());
        confined
    }

    /// The entries of the real `/tmp` that the command is known to need, and which the private one
    /// would hide: those above a mount or its program, and those that its arguments or its
    /// environment name.
    fn named_in_tmp(&self, command: &Command) -> Vec<PathBuf> {
        if self.mounts.get(Path::new(TMP)).is_some_and(|mount| mount.source == Path::new(TMP)) {
            return Vec::new();
        }
        let words = command.get_args().chain([command.get_program()]).map(OsStr::to_owned);
        let words = words.chain(env::vars_os().map(|(_, value)| value));
        let paths = words.flat_map(|word| env::split_paths(&word).collect::<Vec<_>>());
        let paths = paths.chain(self.mounts.keys().chain(&self.way_to_program).cloned());
        let tops = paths.filter_map(|path| {
            let top = path.strip_prefix(TMP).ok()?.iter().next().filter(|top| *top != "..")?;
            Some(Path::new(TMP).join(top)).filter(|top| top.exists())
        });
        tops.collect()
    }
}
