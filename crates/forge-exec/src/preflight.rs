//! Everything that can be found wrong before a process is started or a file is written.

mod gates;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use forge_agent::{Kind, Sandbox, find_program};
use forge_core::text::list;
use forge_core::{Diagnostic, PLANNING_DIR, PhaseId, Plan, TaskId, Verify};
use forge_git::MINIMUM_VERSION;
use forge_journal::{PhaseState, RunLock, Stage, Steer};
use forge_repair::{History, decide_before_start};
use serde::Serialize;

pub use self::gates::LikelyWait;
use crate::manifest::is_lockfile;
use crate::marks::Marks;
use crate::prompt::Library;
use crate::reconcile;
use crate::{Error, Options, Project, Request, Result, Seat, confinement, intervene, sync};

/// What a run would do, now that nothing stands in its way.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Preflight {
    /// The phase.
    pub phase: PhaseId,
    /// The tasks that are left, wave by wave.
    pub waves: Vec<Vec<TaskId>>,
    /// Those that are too large, and will be split before their first attempt.
    pub oversized: Vec<TaskId>,
    /// Those that will probably wait for a person's approval, going by their plans.
    pub likely_to_wait: Vec<LikelyWait>,
    /// Whether the phase is finished already.
    pub finished: bool,
    /// Who the commits will be by.
    pub identity: String,
    /// Whether commands will run in a sandbox.
    pub sandboxed: bool,
    /// The guidance that is waiting or in force.
    pub steering: Vec<Steer>,
    /// What is odd, though no reason to stop.
    pub warnings: Vec<Diagnostic>,
    #[serde(skip)]
    pub(crate) context_tokens: HashMap<TaskId, u64>,
    #[serde(skip)]
    pub(crate) sandbox: Option<Sandbox>,
}

impl Project {
    /// Looks for every reason that a run could not start, and writes nothing.
    pub fn preflight(&self, options: &Options, request: &Request) -> Result<Preflight> {
        let busy = RunLock::holder(&self.store)
            .map(|holder| forge_journal::Error::Locked(holder).diagnostic());
        inspect(self, options, request, busy.into_iter().collect())
    }
}

pub(crate) fn inspect(
    project: &Project,
    options: &Options,
    request: &Request,
    mut faults: Vec<Diagnostic>,
) -> Result<Preflight> {
    let identity = git(project, &mut faults)?;
    let marks = Marks::read(project)?;
    let named = || request.redo.iter().chain(&request.resolve);
    let phase = request.phase.clone().or_else(|| named().next().map(|id| id.phase().clone()));
    let phase = match phase
        .map_or_else(|| project.first_unfinished_by(&marks), Ok)
        .and_then(|id| project.phase(&id))
    {
        Ok(phase) => phase,
        Err(error) => {
            faults.extend(agent(options, project.root()).into_iter().chain(error.diagnostics()));
            return Err(Error::Refused(faults));
        }
    };
    for id in named() {
        if project.catalog.plan(id).is_none() {
            faults.extend(project.no_such_task(id).diagnostics());
        } else if id.phase() != phase.id() {
            faults.push(
                Diagnostic::error(format!("{id} is not a task of phase {}", phase.id()))
                    .hint("run one phase at a time"),
            );
        }
    }
    let mut state = project.current_state(phase, &marks);
    reconcile::for_run(&mut state, request);
    project.add_steering(&mut state);
    let plan_faults = project.catalog.check(Some(phase.id()));
    let finished = state.is_finished()
        && request.resolve.is_none()
        && !plan_faults.iter().any(Diagnostic::is_error);
    let is_open = |id: &TaskId| match &request.resolve {
        Some(only) => id == only,
        None => !state.stage(id).is_some_and(Stage::is_settled),
    };
    let open: Vec<&Plan> =
        phase.tasks().map(|plan| &**plan).filter(|plan| is_open(&plan.id)).collect();

    let (mut context_tokens, mut sandbox) = (HashMap::new(), None);
    faults.extend(project.obstacles_to_sharing(phase.id(), &options.remote));
    if !finished {
        match confinement::find(&options.sandbox) {
            Ok(found) => sandbox = found,
            Err(fault) => faults.push(fault),
        }
        faults.extend(confinement::missing_paths(&options.sandbox).filter(|_| sandbox.is_some()));
        faults.extend(gates::masked_plans(project, &open));
        faults.extend(gates::faults(project, &options.gates));
        faults.extend(forge_journal::SteeringQueue::read(project.root()).strays(&project.catalog));
        faults.extend(
            options.run_budget.reached_by(&state.usage).filter(|_| !open.is_empty()).map(|spent| {
                Diagnostic::warning(format!(
                    "the phase's budget is spent, so no agent will start: {spent}"
                ))
                .hint("pass --budget-usd or --budget-tokens, or edit [budget] in forge.toml")
            }),
        );
        let concerns_open_plan = |fault: &Diagnostic| {
            let file = fault.location.as_ref().map(|location| &location.file);
            fault.is_error()
                || !phase
                    .plans()
                    .any(|plan| Some(&plan.location.file) == file && !is_open(&plan.id))
        };
        faults.extend(plan_faults.into_iter().filter(concerns_open_plan));
        faults.extend(checkout(project)?);
        faults.extend(sync::obstacle(project, phase.id())?);
        faults.extend(unmet_dependencies(project, &open, &marks));
        faults.extend(likely_trouble(project, options, &open)?);
        faults.extend(flawed_check(options));
        faults.extend(evidence(options, &open));
        match &request.resolve {
            Some(id) => faults.extend(unresolvable(&state, id)),
            None if !open.is_empty() => faults.extend(agent(options, project.root())),
            None => {}
        }
        let library = Library::load(project.root());
        faults.extend(open.iter().filter_map(|plan| library.missing_persona(plan)).take(1));
        context_tokens
            .extend(open.iter().map(|plan| (plan.id.clone(), library.estimate_tokens(plan))));
    }
    if faults.iter().any(Diagnostic::is_error) {
        return Err(Error::Refused(faults));
    }
    let mut waves = project.catalog.dag(phase.id()).map(|dag| dag.waves()).unwrap_or_default();
    waves.iter_mut().for_each(|wave| wave.retain(is_open));
    waves.retain(|wave| !wave.is_empty());
    let oversized = open.iter().filter(|plan| {
        let history = History::new(0, plan.decomposed_from.is_some());
        context_tokens
            .get(&plan.id)
            .is_some_and(|tokens| decide_before_start(*tokens, &history).is_some())
    });
    let oversized = oversized.map(|plan| plan.id.clone()).collect();
    Ok(Preflight {
        phase: phase.id().clone(),
        waves,
        oversized,
        likely_to_wait: open.iter().filter_map(|plan| LikelyWait::of(plan)).collect(),
        finished,
        identity,
        warnings: faults,
        context_tokens,
        sandboxed: sandbox.is_some(),
        sandbox,
        steering: state.steering.into_iter().filter(|steer| !steer.cancelled).collect(),
    })
}

pub(crate) fn git(project: &Project, faults: &mut Vec<Diagnostic>) -> Result<String> {
    let version = project.repo.version()?;
    if version < MINIMUM_VERSION {
        return Err(Diagnostic::error(format!("git {version} is too old"))
            .hint(format!("install git {MINIMUM_VERSION} or later"))
            .into());
    }
    if find_program("bash", project.root()).is_none() {
        faults.push(
            Diagnostic::error("bash is not on PATH, and checks run in it").hint("install bash"),
        );
    }
    faults.extend(project.head().err().iter().flat_map(Error::diagnostics));
    Ok(project.repo.identity()?.unwrap_or_else(|| {
        let hint = "set it with `git config user.name NAME` and `git config user.email ADDRESS`";
        faults.push(Diagnostic::error("git has no identity to commit with").hint(hint));
        String::new()
    }))
}

pub(crate) fn checkout(project: &Project) -> Result<Vec<Diagnostic>> {
    let changes = project.repo.uncommitted()?;
    let matters =
        |path: &&Path| !path.starts_with(PLANNING_DIR) && *path != Path::new("forge.toml");
    let paths: Vec<_> = changes
        .iter()
        .map(|change| change.path.as_path())
        .filter(matters)
        .map(Path::display)
        .collect();
    let dirty = (!paths.is_empty()).then(|| {
        let more =
            if paths.len() > 5 { format!(" and {} more", paths.len() - 5) } else { String::new() };
        Diagnostic::error(format!(
            "tracked files have uncommitted changes: {}{more}",
            list(paths.iter().take(5))
        ))
        .hint("commit or stash them; tasks start from your last commit")
    });
    let locked = project.repo.index_lock().map(|lock| {
        Diagnostic::warning(format!(
            "{} exists, and the work cannot be delivered while it does",
            lock.display()
        ))
        .hint("if no git process is running, remove it")
    });
    let busy = project.repo.unfinished_operation().map(|operation| {
        Diagnostic::error(format!("the checkout is in the middle of a {operation}"))
            .hint("finish it or abort it; `git status` says how")
    });
    Ok(dirty.into_iter().chain(busy).chain(locked).collect())
}

/// What is wrong with the agents of a run, once for each.
pub(crate) fn agent(options: &Options, root: &Path) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    for fault in options.seats().filter_map(|seat| agent_in(seat, options, root)) {
        if !faults.contains(&fault) {
            faults.push(fault);
        }
    }
    faults
}

pub(crate) fn agent_in(seat: Seat, options: &Options, root: &Path) -> Option<Diagnostic> {
    let Some(agent) = options.agent_for(seat) else {
        return Some(
            Diagnostic::error("no agent is set")
                .hint("set `kind` under [agent] in forge.toml; `forge init` writes that file if there is none"),
        );
    };
    let section = options.section_of(seat);
    if agent.kind == Kind::Command && agent.command.is_empty() {
        let hint = format!("set `command = [\"./my-agent\"]` under [{section}] in forge.toml");
        return Some(Diagnostic::error("the agent is a command, but none is given").hint(hint));
    }
    if find_program(agent.program(), root).is_none() {
        let fault = Diagnostic::error(format!(
            "the agent program `{}` was not found, or is not executable",
            agent.program()
        ));
        return Some(fault.hint(format!(
            "install it, or give its path as `command` under [{section}] in forge.toml"
        )));
    }
    let has_budget = options.run_budget.usd.or(options.task_budget.usd).is_some();
    (has_budget && agent.prices.is_none() && matches!(agent.kind, Kind::Codex | Kind::Gemini)).then(|| {
        Diagnostic::error(format!("{} reports no cost, so a budget in dollars could not be kept", agent.kind))
            .hint(format!("set `input` and `output` under [{section}.prices] in forge.toml, or use a budget in tokens"))
    })
}

fn flawed_check(options: &Options) -> Option<Diagnostic> {
    let check = options.check.as_ref()?;
    let fault = Diagnostic::warning(format!(
        "the project check {}, so it is no evidence: {check}",
        check.flaw()?
    ));
    Some(fault.hint(
        "set `command` under [verify] to one that ends, and fails when the project is broken",
    ))
}

fn evidence(options: &Options, plans: &[&Plan]) -> Option<Diagnostic> {
    if options.check_that_counts().is_some() {
        return None;
    }
    let bare: Vec<_> = plans
        .iter()
        .filter(|plan| plan.commands().is_empty() && !plan.steps.iter().all(|step| step.checkpoint))
        .collect();
    let first = bare.first()?;
    let message = format!(
        "nothing can check {}: there is neither a project check nor a verify command that counts",
        list(bare.iter().map(|plan| &plan.id))
    );
    if options.allow_unverified {
        return Some(Diagnostic::warning(message));
    }
    let prose = first.verifies().any(|verify| matches!(verify, Verify::Prose { .. }));
    let own = if prose {
        "this plan's verify reads as prose, so put a command in <automated>...</automated>, or have `forge plan suggest-checks` write one"
    } else {
        "give each plan a <verify> command"
    };
    let is_reviewed = prose && options.review.when != crate::ReviewWhen::Never;
    let rest = if is_reviewed { " to land it on a reviewer's word alone" } else { "" };
    let hint = format!(
        "set `command = \"...\"` under [verify] in forge.toml (`forge init` finds one); or {own}; or pass --allow-unverified{rest}"
    );
    Some(Diagnostic::error(message).at(&first.location.file, first.location.line).hint(hint))
}

/// Dependencies on other phases, which this run cannot carry out itself.
fn unmet_dependencies(project: &Project, plans: &[&Plan], marks: &Marks) -> Vec<Diagnostic> {
    let mut others: HashMap<PhaseId, PhaseState> = HashMap::new();
    let mut faults = Vec::new();
    for plan in plans {
        for id in
            project.catalog.dependencies(plan).iter().filter(|id| id.phase() != plan.id.phase())
        {
            let Some(other) =
                project.catalog.phase(id.phase()).filter(|_| project.catalog.plan(id).is_some())
            else {
                continue;
            };
            let state = others
                .entry(other.id().clone())
                .or_insert_with(|| project.current_state(other, marks));
            let is_here = state.tasks.get(id).is_some_and(|task| {
                task.stage.is_done() && (!task.owes_files || marks.has_trailer(id))
            });
            if !is_here {
                let line = plan.dependencies.iter().find(|d| d.id == *id).and_then(|d| d.line);
                let fault = Diagnostic::error(format!(
                    "plan {} depends on {id}, which is not done",
                    plan.id
                ))
                .hint(format!("finish it first: `forge status {}` says how", other.id()));
                faults.push(fault.at(&plan.location.file, line.unwrap_or(plan.location.line)));
            }
        }
    }
    faults
}

/// What will probably go wrong only after the agents have been paid.
fn likely_trouble(
    project: &Project,
    options: &Options,
    plans: &[&Plan],
) -> Result<Vec<Diagnostic>> {
    let planned = || plans.iter().flat_map(|plan| &plan.files).filter(|file| !file.is_glob());
    let new_files = project.repo.new_files()?;
    let is_in_the_way = |path: &&PathBuf| {
        is_lockfile(path) || planned().any(|file| Path::new(file.as_str()) == *path)
    };
    let in_the_way = list(
        new_files
            .iter()
            .filter(|path| !path.starts_with(PLANNING_DIR))
            .filter(is_in_the_way)
            .take(5)
            .map(|path| path.display()),
    );
    let in_the_way = (!in_the_way.is_empty()).then(|| {
        Diagnostic::warning(format!("tasks cannot see these untracked files, and work that creates them cannot be delivered: {in_the_way}"))
            .hint("commit or remove them")
    });
    let has_packages = planned().any(|file| file.as_str().ends_with("package.json"));
    let no_setup = (has_packages && options.setup.is_none()).then(|| {
        Diagnostic::warning("a plan writes package.json, and nothing installs its dependencies where the checks run")
            .hint("set `setup = \"npm install\"` under [worktree] in forge.toml")
    });
    Ok(in_the_way.into_iter().chain(no_setup).collect())
}

fn unresolvable(state: &PhaseState, id: &TaskId) -> Option<Diagnostic> {
    let task = state.tasks.get(id)?;
    let waits_for = task
        .info
        .dependencies
        .iter()
        .find(|other| state.stage(other).is_some_and(|stage| !stage.is_done()));
    let blocked = |other| {
        Diagnostic::error(format!("{id} depends on {other}, which is not done"))
            .hint(format!("run or resolve {other} first"))
    };
    intervene::closed(task).or_else(|| waits_for.map(blocked))
}
