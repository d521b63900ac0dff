//! Runs a command on a bench, and logs it.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use forge_agent::{Exit, Supervision};
use forge_core::text::abridge;
use forge_core::{Failure, FailureKind, Script};
use forge_git::REPOSITORY_VARIABLES;

use super::Bench;
use crate::{Error, Result};

/// How much of a command's output goes into the journal and a retry's prompt.
pub(super) const QUOTE_LIMIT: usize = 12 << 10;

/// A file to which commands and their output are appended.
pub(crate) struct Log(pub PathBuf);

/// A command that has ended.
pub(crate) struct Ran {
    pub exit: Exit,
    pub output: String,
}

impl Log {
    pub(crate) fn append(&self, text: &str) -> Result<()> {
        let append = || {
            fs::create_dir_all(self.0.parent().unwrap_or(&self.0))?;
            writeln!(File::options().create(true).append(true).open(&self.0)?, "{text}")
        };
        append().map_err(Error::file(&self.0))
    }
}

impl Ran {
    /// `what` names the command in the failure's message.
    pub(crate) fn require_success(&self, kind: FailureKind, what: &str) -> Result<(), Failure> {
        let kind = if matches!(self.exit, Exit::TimedOut(_)) { FailureKind::Timeout } else { kind };
        if self.exit.is_success() {
            return Ok(());
        }
        Err(Failure::new(kind, format!("{what} {}", self.exit))
            .with_output(abridge(&self.output, QUOTE_LIMIT)))
    }
}

impl Bench<'_> {
    pub(crate) fn run_script(&mut self, script: &Script, log: &Log) -> Result<Ran> {
        let mut bash = Command::new("bash");
        bash.arg("-c").arg(script.to_bash());
        // Python trusts its cache for a file of the same size and second, which two trees can share.
        bash.env("PYTHONDONTWRITEBYTECODE", "1");
        for name in REPOSITORY_VARIABLES {
            bash.env_remove(name);
        }
        self.run(bash, script.as_str(), log)
    }

    /// Runs any command here, under the time limit of a check.
    pub(crate) fn run(&mut self, mut command: Command, label: &str, log: &Log) -> Result<Ran> {
        (self.clean_at, self.sequel) = (None, None);
        let redactor = &self.site.redactor;
        log.append(&format!("$ {}", redactor.redact(label)))?;
        let program = command.get_program().to_owned();
        command.current_dir(self.path()).env("PWD", self.path());
        command.envs(self.site.editables.variable(self.path()));
        let sandbox = self.sandbox()?;
        let mut supervision =
            Supervision::new(self.site.options.verify_timeout, &self.site.owner, self.cancel);
        supervision.sandbox = sandbox.as_ref();
        let ran = supervision.run(command).map_err(Error::file(program))?;
        let ran = Ran { exit: ran.exit, output: redactor.redact(&ran.output).into_owned() };
        log.append(format!("{}\n[{}]\n", ran.output, ran.exit).trim_start_matches('\n'))?;
        if ran.exit == Exit::Cancelled { Err(Error::Interrupted) } else { Ok(ran) }
    }
}
