//! Runs `git` with the settings that keep it predictable.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use forge_core::ObjectId;

use crate::Result;

/// Variables that point git at one repository. Inherited from a hook or an alias, they would make
/// a process in a worktree act on the user's checkout.
pub const REPOSITORY_VARIABLES: &[&str] = &[
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
];

pub(crate) const SETTINGS: &[&str] = &[
    "-c",
    "gc.auto=0",
    "-c",
    "maintenance.auto=false",
    "-c",
    "core.fsync=committed,reference",
    "-c",
    "core.hooksPath=/dev/null",
    "-c",
    "core.fsmonitor=false",
    "-c",
    "submodule.recurse=false",
    "-c",
    "log.showSignature=false",
];

/// A git operation that could not be done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The `git` program could not be started.
    #[error("cannot run git: {0}")]
    Spawn(#[source] io::Error),
    /// Git refused or failed.
    #[error("`git {command}` failed: {message}")]
    #[non_exhaustive]
    Failed {
        /// The subcommand.
        command: String,
        /// What git said.
        message: String,
    },
    /// A file of a change is too large to be read.
    #[error("{0}")]
    TooLarge(io::Error),
    /// A file that git keeps could not be read or written.
    #[error("{}: {source}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
}

impl Error {
    pub(crate) fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { path: path.to_owned(), source }
    }
}

pub(crate) struct Git {
    command: Command,
    subcommand: String,
    input: Option<Vec<u8>>,
    may_prompt: bool,
    conduct: Conduct,
}

/// How a repository's git processes are started.
#[derive(Clone, Debug, Default)]
pub(crate) struct Conduct {
    pub brand: Option<(String, String)>,
    pub is_unattended: bool,
}

impl Git {
    pub(crate) fn new(folder: &Path) -> Self {
        let mut command = Command::new("git");
        command.current_dir(folder).args(SETTINGS);
        prepare(&mut command);
        Self {
            command,
            subcommand: String::new(),
            input: None,
            may_prompt: false,
            conduct: Conduct::default(),
        }
    }

    pub(crate) fn with(self, conduct: &Conduct) -> Self {
        Self { conduct: conduct.clone(), ..self }
    }

    /// Must come before the subcommand.
    pub(crate) fn config(mut self, key: &str, value: impl AsRef<OsStr>) -> Self {
        // Unlike `-c`, this form allows `=` in the key.
        let variable = format!("FORGE_GIT_SETTING_{}", self.command.get_args().len());
        self.command.arg(format!("--config-env={key}={variable}")).env(variable, value);
        self
    }

    pub(crate) fn args<S: AsRef<OsStr>>(mut self, args: impl IntoIterator<Item = S>) -> Self {
        for arg in args {
            if self.subcommand.is_empty() {
                self.subcommand = arg.as_ref().to_string_lossy().into_owned();
            }
            self.command.arg(arg);
        }
        self
    }

    pub(crate) fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub(crate) fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub(crate) fn input(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { input: Some(bytes.into()), ..self }
    }

    /// Lets a signing or SSH program ask for a passphrase on the terminal.
    pub(crate) fn may_prompt(self) -> Self {
        Self { may_prompt: true, ..self }
    }

    /// The bare command, set up to fail rather than ask for a passphrase.
    pub(crate) fn unattended(mut self) -> Command {
        forbid_prompts(&mut self.command);
        self.command
    }

    pub(crate) fn output(&mut self) -> Result<Output> {
        self.ready()?.output().map_err(Error::Spawn)
    }

    /// Lets `read` take what it needs of standard output as it comes.
    pub(crate) fn stream<T>(
        mut self,
        read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
    ) -> Result<T> {
        let (output, writer) = io::pipe().map_err(Error::Spawn)?;
        let mut child =
            self.ready()?.stdout(writer).stderr(Stdio::null()).spawn().map_err(Error::Spawn)?;
        drop(self.command);
        let value = read(&mut BufReader::new(output));
        child.wait().map_err(Error::Spawn)?;
        value.map_err(|error| match error.kind() {
            io::ErrorKind::FileTooLarge => Error::TooLarge(error),
            _ => Error::Failed { command: self.subcommand, message: error.to_string() },
        })
    }

    fn ready(&mut self) -> Result<&mut Command> {
        let stdin = self.input.as_deref().map_or(Ok(Stdio::null()), |bytes| {
            let mut file = tempfile::tempfile()?;
            file.write_all(bytes).and_then(|()| file.rewind()).map(|()| file.into())
        });
        // In a group of its own, git finishes its step when Ctrl-C stops Forge.
        if !self.may_prompt {
            self.command.process_group(0).envs(self.conduct.brand.clone());
        } else if self.conduct.is_unattended {
            forbid_prompts(&mut self.command);
        }
        Ok(self.command.stdin(stdin.map_err(Error::Spawn)?))
    }

    /// Standard output, or `None` where git exits 1 to say "no".
    pub(crate) fn ask(mut self) -> Result<Option<Vec<u8>>> {
        let output = self.output()?;
        match output.status.code() {
            Some(0) => Ok(Some(output.stdout)),
            Some(1) => Ok(None),
            _ => Err(self.failure(&output)),
        }
    }

    pub(crate) fn bytes(mut self) -> Result<Vec<u8>> {
        let output = self.output()?;
        if output.status.success() { Ok(output.stdout) } else { Err(self.failure(&output)) }
    }

    pub(crate) fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    pub(crate) fn text(self) -> Result<String> {
        Ok(line(&self.bytes()?))
    }

    pub(crate) fn object(self) -> Result<ObjectId> {
        object(&self.bytes()?)
    }

    /// Output that `-z` separates, as paths.
    pub(crate) fn paths(self) -> Result<Vec<PathBuf>> {
        Ok(fields(&self.bytes()?).map(path).collect())
    }

    pub(crate) fn failure(&self, output: &Output) -> Error {
        let message = Some(line(&output.stderr)).filter(|said| !said.is_empty());
        Error::Failed {
            command: self.subcommand.clone(),
            message: message.unwrap_or_else(|| output.status.to_string()),
        }
    }
}

pub(crate) fn prepare(command: &mut Command) {
    REPOSITORY_VARIABLES
        .iter()
        .fold(command, |command, name| command.env_remove(name))
        .env("GIT_TERMINAL_PROMPT", "0")
        .env("GIT_OPTIONAL_LOCKS", "0");
}

fn forbid_prompts(command: &mut Command) {
    command.env_remove("GPG_TTY").env("GCM_INTERACTIVE", "never");
    if std::env::var_os("SSH_ASKPASS_REQUIRE").is_none() {
        command.env("SSH_ASKPASS_REQUIRE", "force").env("SSH_ASKPASS", "false");
    }
}

pub(crate) fn line(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end().to_owned()
}

pub(crate) fn fields(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|&byte| byte == 0).filter(|field| !field.is_empty())
}

pub(crate) fn path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

pub(crate) fn object(bytes: &[u8]) -> Result<ObjectId> {
    line(bytes).parse().map_err(|error| Error::Failed {
        command: "rev-parse".to_owned(),
        message: format!("{error}"),
    })
}

/// Paths as `-z --stdin` takes them.
pub(crate) fn joined<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<u8> {
    paths
        .into_iter()
        .flat_map(|path| path.as_os_str().as_bytes().iter().copied().chain([0]))
        .collect()
}
