//! What all the workers of a run share. No setting changes once they have started.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use forge_agent::{Cancel, Owner, Sandbox};
use forge_core::text::sha256;
use forge_core::{Diagnostic, PLANNING_DIR, PhaseId};
use forge_git::{Branch, Repo, Worktree};
use forge_journal::{SteeringQueue, Store, views};
use forge_redact::{Redactor, Rules};

use crate::atlas::Atlas;
use crate::baseline::Baseline;
use crate::bench::{self, Pool, Results};
use crate::editable::Editables;
use crate::learning::Learner;
use crate::meter::Meter;
use crate::notices::Notices;
use crate::prompt::Library;
use crate::{Home, Options, Project, Result, confinement, secrecy};

pub(crate) struct Site {
    pub repo: Repo,
    pub store: Store,
    pub options: Options,
    /// Stops everything.
    pub cancel: Cancel,
    /// Stops everything but delivery.
    pub work: Cancel,
    /// What all commands are confined to. Each adds its own worktree.
    pub sandbox: Option<Sandbox>,
    pub owner: Owner,
    pub phase: PhaseId,
    pub branch: Branch,
    pub pool: Pool,
    pub hooks: PathBuf,
    pub library: Library,
    pub atlas: Atlas,
    pub learner: Learner,
    pub notices: Notices,
    /// `None` unless telemetry is enabled.
    pub meter: Option<Meter>,
    pub includes: Vec<PathBuf>,
    pub editables: Editables,
    /// The files under `.planning/` that are not committed as they are.
    pub uncommitted_planning: Vec<PathBuf>,
    pub baseline: Baseline,
    pub results: Results,
    pub rules: Rules,
    pub redactor: Redactor,
    /// The repository's git settings when the run started.
    pub git_settings: BTreeSet<(String, String)>,
}

impl Site {
    pub(crate) fn new(
        project: &Project,
        mut options: Options,
        phase: PhaseId,
        sandbox: Option<Sandbox>,
        cancel: Cancel,
    ) -> Result<Self> {
        let (mut repo, root) = (project.repo.clone(), project.root());
        repo.fix_identity()?;
        if options.headless {
            repo.forbid_prompts();
        }
        let includes = includes(&repo)?;
        let editables = Editables::find(root, options.sandbox.home.as_deref());
        let redactor = secrecy::redactor(&project.secret_rules()?, root, &includes);
        for agent in options.agents_mut() {
            agent.redactor = redactor.clone();
            // The checkout's copy of an agent script runs, not one that an earlier task has edited.
            if let Some(program) = agent.command.first_mut().filter(|program| program.contains('/'))
            {
                *program = root
                    .join(&program)
                    .components()
                    .collect::<PathBuf>()
                    .to_string_lossy()
                    .into_owned();
            }
        }
        let mut planning = uncommitted_planning(&repo)?;
        planning.retain(|path| !is_bookkeeping(path));
        let (pool, hooks) = (pool(&repo, &options)?, repo.hooks_dir()?);
        let kept = [root, repo.common_dir(), pool.folder(), &hooks];
        let sandbox = sandbox.map(|sandbox| confinement::furnish(sandbox, &options.sandbox, &kept));
        let (home, library) = (Home::from(repo.clone()), Library::load(root));
        let notices = Notices::default();
        Ok(Self {
            store: project.store.clone(),
            owner: project.owner(),
            branch: project.run_branch(&phase),
            work: cancel.child(),
            sandbox,
            pool,
            hooks,
            learner: Learner::new(&home, &options.memory, &redactor, notices.clone()),
            notices,
            meter: Meter::start(&home, &options.telemetry, &redactor, &library),
            library,
            atlas: Atlas::new(&repo, options.graph.clone()),
            baseline: Baseline::default(),
            results: Results::default(),
            git_settings: repo.settings()?,
            uncommitted_planning: planning,
            includes,
            editables,
            rules: redactor.rules(),
            redactor,
            repo,
            options,
            cancel,
            phase,
        })
    }
}

/// The ignored files that `.worktreeinclude` asks for in every worktree.
pub(crate) fn includes(repo: &Repo) -> Result<Vec<PathBuf>> {
    let patterns = repo.root().join(".worktreeinclude");
    Ok(if patterns.is_file() { repo.ignored_matching(&patterns)? } else { Vec::new() })
}

/// The files under `.planning/` that are untracked, ignored or edited in the checkout now.
pub(crate) fn uncommitted_planning(repo: &Repo) -> Result<Vec<PathBuf>> {
    let mut paths = repo.untracked(Path::new(PLANNING_DIR))?;
    let edited = repo.uncommitted()?.into_iter().map(|change| change.path);
    paths.extend(edited.filter(|path| path.starts_with(PLANNING_DIR)));
    Ok(paths)
}

/// Whether a planning file is about the run, and so not for its agents to read.
fn is_bookkeeping(path: &Path) -> bool {
    [views::AUDIT_FILE, views::STATE_FILE].iter().any(|name| path.ends_with(name))
        || path == SteeringQueue::file()
}

/// This repository's worktrees.
pub(crate) fn pool(repo: &Repo, options: &Options) -> Result<Pool> {
    let parent = repo.root().join(&options.worktrees);
    let real = parent
        .ancestors()
        .find_map(|known| Some(known.canonicalize().ok()?.join(parent.strip_prefix(known).ok()?)));
    let parent = real.unwrap_or(parent);
    // Tools look upwards for manifests and modules, and would find the checkout's.
    if parent.starts_with(repo.root()) {
        let fault = Diagnostic::error(format!(
            "the folder for worktrees, {}, is inside the checkout",
            parent.display()
        ));
        return Err(fault
            .hint("set `root` under [worktree] in forge.toml to a folder outside it")
            .into());
    }
    let main = repo
        .common_dir()
        .parent()
        .filter(|_| repo.common_dir().ends_with(".git"))
        .unwrap_or(repo.common_dir());
    let name = main
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let hash = sha256(repo.common_dir().as_os_str().as_encoded_bytes());
    Ok(Pool::new(parent.join(format!("{name}-{}", &hash[..10]))))
}

/// Moving a branch that is checked out would make the next commit there undo the work.
pub(crate) fn ensure_not_checked_out(repo: &Repo, branch: &Branch) -> Result<()> {
    // An agent may have it checked out, and its git state is thrown away.
    let is_agents = |path: &PathBuf| {
        Worktree::find(repo, path).is_some_and(|worktree| bench::is_disposable(&worktree))
    };
    match repo.checkouts_of(branch)?.into_iter().find(|path| !is_agents(path)) {
        Some(path) => {
            let fault = Diagnostic::error(format!(
                "the run branch {branch} is checked out in {}, so nothing can land on it",
                path.display()
            ));
            Err(fault.hint(format!("switch {} to another branch; `git switch --detach {branch}` is a safe way to look", path.display())).into())
        }
        None => Ok(()),
    }
}
