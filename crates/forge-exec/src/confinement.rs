//! Chooses the sandbox of a run, and explains the failures that it causes.

use std::path::Path;

use forge_agent::{Kind, Sandbox};
use forge_core::{Diagnostic, Failure};

use crate::site::Site;
use crate::{SandboxMode, SandboxOptions};

pub(crate) const HINT: &str = "the sandbox refused a write outside the worktree; if it is needed, \
    add a folder that holds it to `writable` under [sandbox] in forge.toml, or set `mode = \"off\"` there";

/// The sandbox to use. Its absence is a warning or an error, as the mode has it.
pub(crate) fn find(options: &SandboxOptions) -> Result<Option<Sandbox>, Diagnostic> {
    if options.mode == SandboxMode::Off {
        return Ok(None);
    }
    Sandbox::detect().map(Some).map_err(|why| {
        let fault = match options.mode {
            SandboxMode::Required => Diagnostic::error(format!("a sandbox is required, and {why}")),
            _ => Diagnostic::warning(format!("agents and checks run with no sandbox: {why}")),
        };
        fault.hint("install bubblewrap and allow it user namespaces, or set `mode = \"off\"` under [sandbox] in forge.toml")
    })
}

pub(crate) fn missing_paths(options: &SandboxOptions) -> impl Iterator<Item = Diagnostic> {
    options.writable.iter().filter(|path| !path.exists()).map(|path| {
        Diagnostic::warning(format!(
            "{} does not exist, so the sandbox cannot make it writable",
            path.display()
        ))
        .hint("create it, or take it out of `writable` under [sandbox] in forge.toml")
    })
}

/// Opens up what every command needs. The `kept` folders stay read-only even inside a cache.
pub(crate) fn furnish(mut sandbox: Sandbox, options: &SandboxOptions, kept: &[&Path]) -> Sandbox {
    if let Some(home) = &options.home {
        sandbox = sandbox.with_caches(home);
    }
    options.writable.iter().fold(kept.iter().fold(sandbox, Sandbox::reading), Sandbox::writing)
}

impl Site {
    pub(crate) fn for_agent(&self, kind: Kind, sandbox: Sandbox) -> Sandbox {
        match &self.options.sandbox.home {
            Some(home) => sandbox.with_state_of(kind, home),
            None => sandbox,
        }
    }

    /// Whether the sandbox seems to have caused a failure.
    pub(crate) fn confined(&self, failure: &Failure) -> bool {
        self.sandbox.is_some() && failure.output.to_lowercase().contains("read-only file system")
    }

    pub(crate) fn explain(&self, failure: Failure) -> Failure {
        let hint = match () {
            () if self.confined(&failure) => HINT,
            () if self.is_contention(&failure.output) => {
                "if checks share a port or a database, set `jobs = 1` under [verify] in forge.toml"
            }
            () => return failure,
        };
        Failure::new(failure.kind, format!("{} ({hint})", failure.message))
            .with_output(failure.output)
    }
}
