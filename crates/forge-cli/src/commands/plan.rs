//! `forge plan show` and `forge plan check`. Neither needs a git repository.

use forge_core::text::{count, headline, list};
use forge_core::{
    Catalog, Criterion, CriterionKind, Dag, Diagnostic, PHASES_DIR, PathPattern, Phase, PhaseId,
    Plan, TaskId, Verify,
};
use forge_exec::Project;
use serde::Serialize;

use super::Context;
use crate::args::plan::{PlanFormat, ShowArgs};
use crate::console::{self, BOLD, DIM, paint, plain};
use crate::exit::{Exit, Result};

#[derive(Serialize)]
struct Shown<'a> {
    phase: &'a PhaseId,
    tasks: Vec<ShownTask<'a>>,
    waves: Vec<Vec<TaskId>>,
    critical_path: Vec<TaskId>,
}

#[derive(Serialize)]
struct ShownTask<'a> {
    id: &'a TaskId,
    name: &'a str,
    dependencies: Vec<TaskId>,
    files: &'a [PathPattern],
    /// The tasks that it waits for only because they share a file.
    after: Vec<Shared<'a>>,
    inner_tasks: usize,
    verify: Vec<&'a Verify>,
    /// With the command that checks each, confirmed ones included.
    criteria: Vec<Criterion>,
}

#[derive(Serialize)]
struct Shared<'a> {
    task: &'a TaskId,
    file: &'a PathPattern,
}

pub(crate) fn show(context: &Context, args: &ShowArgs) -> Result<Exit> {
    let plans = Plans::find(context)?;
    let id = args.phase.clone().map_or_else(|| plans.default_phase(), Ok)?;
    let (catalog, phase) = (plans.catalog(), plans.catalog().require(&id)?);
    let faults = catalog.check(Some(&id));
    let Some(dag) = catalog.dag(&id).ok().filter(|_| !faults.iter().any(Diagnostic::is_error))
    else {
        return Err(faults.into());
    };
    if !faults.is_empty() {
        context.console.note(format!(
            "`forge plan check {}` has {}.",
            phase.id(),
            count(faults.len(), "warning")
        ));
    }
    let shown = Shown::of(catalog, phase, &dag);
    match args.format {
        PlanFormat::Text => context.console.result(&shown, || text(&shown))?,
        PlanFormat::Mermaid => context.console.result(&shown, || mermaid(&shown))?,
        PlanFormat::Json => context.console.print_json(&shown)?,
    }
    Ok(Exit::Success)
}

/// What `forge plan show` prints.
pub(super) fn waves(catalog: &Catalog, id: &PhaseId) -> Option<String> {
    Some(text(&Shown::of(catalog, catalog.phase(id)?, &catalog.dag(id).ok()?)))
}

impl<'a> Shown<'a> {
    fn of(catalog: &'a Catalog, phase: &'a Phase, dag: &'a Dag) -> Self {
        let tasks = phase.tasks().map(|plan| shown(catalog, dag, plan)).collect();
        Self { phase: phase.id(), tasks, waves: dag.waves(), critical_path: dag.critical_path() }
    }
}

pub(crate) fn check(context: &Context, phase: Option<&PhaseId>) -> Result<Exit> {
    #[derive(Serialize)]
    struct Checked<'a> {
        ok: bool,
        plans: usize,
        faults: &'a [Diagnostic],
    }
    let plans = Plans::find(context)?;
    let catalog = plans.catalog();
    let mut faults = catalog.check(phase);
    let phases = match phase {
        Some(id) => vec![catalog.require(id)?],
        None => catalog.phases().collect(),
    };
    let plans = phases.iter().map(|phase| phase.plans().count()).sum();
    if plans == 0 && !faults.iter().any(Diagnostic::is_error) {
        faults.push(Catalog::no_plans());
    }
    let errors = faults.iter().filter(|fault| fault.is_error()).count();
    context.console.result(&Checked { ok: errors == 0, plans, faults: &faults }, || {
        let listed: String = faults.iter().map(|fault| console::render(fault) + "\n\n").collect();
        format!(
            "{listed}{}: {}, {}",
            count(plans, "plan"),
            count(errors, "error"),
            count(faults.len() - errors, "warning")
        )
    })?;
    Ok(if errors == 0 { Exit::Success } else { Exit::Error })
}

/// The plans nearest to the working folder: a checkout's, or those of a plain folder.
enum Plans {
    Project(Box<Project>),
    Folder(Catalog),
}

impl Plans {
    fn find(context: &Context) -> Result<Self> {
        let root = context
            .folder
            .ancestors()
            .find(|folder| folder.join(PHASES_DIR).is_dir() || folder.join(".git").exists());
        Ok(match root {
            Some(root) if root.join(".git").exists() => {
                Self::Project(Box::new(Project::open(root)?))
            }
            _ => Self::Folder(Catalog::load(root.unwrap_or(&context.folder))),
        })
    }

    fn catalog(&self) -> &Catalog {
        match self {
            Self::Project(project) => project.catalog(),
            Self::Folder(catalog) => catalog,
        }
    }

    fn default_phase(&self) -> Result<PhaseId> {
        match self {
            Self::Project(project) => Ok(project.first_unfinished()?),
            Self::Folder(catalog) => {
                Ok(catalog.phases().next().ok_or_else(Catalog::no_plans)?.id().clone())
            }
        }
    }
}

fn shown<'a>(catalog: &Catalog, dag: &'a Dag, plan: &'a Plan) -> ShownTask<'a> {
    let dependencies = catalog.dependencies(plan);
    let owners = dag.waits_for(&plan.id).filter(|ahead| !dependencies.contains(&ahead.id));
    let after = owners
        .filter_map(|ahead| {
            Some(Shared { task: &ahead.id, file: ahead.clashes_with(dag.node(&plan.id)?)? })
        })
        .collect();
    let verify = plan.verifies().collect();
    ShownTask {
        id: &plan.id,
        name: &plan.name,
        dependencies,
        files: &plan.files,
        after,
        inner_tasks: plan.steps.len(),
        verify,
        criteria: plan.criteria(),
    }
}

impl Shown<'_> {
    fn task(&self, id: &TaskId) -> Option<&ShownTask<'_>> {
        self.tasks.get(self.tasks.binary_search_by_key(&id, |task| task.id).ok()?)
    }
}

fn text(shown: &Shown) -> String {
    let mut text = paint(
        BOLD,
        format!(
            "Phase {}: {} in {}",
            shown.phase,
            count(shown.tasks.len(), "task"),
            count(shown.waves.len(), "wave")
        ),
    ) + "\n";
    for (number, wave) in (1..).zip(&shown.waves) {
        text += &format!("\n{}\n", paint(BOLD, format!("Wave {number}")));
        for task in wave.iter().filter_map(|id| shown.task(id)) {
            text += &format!("  {}  {}\n", task.id, plain(task.name));
            let rows = [
                ("needs", list(&task.dependencies)),
                (
                    "after",
                    list(
                        task.after
                            .iter()
                            .map(|shared| format!("{} ({})", shared.task, shared.file)),
                    ),
                ),
                ("files", headline(&list(task.files), 160)),
                ("verify", verify_in_brief(&task.criteria)),
            ];
            for (label, value) in rows.iter().filter(|(_, value)| !value.is_empty()) {
                text += &format!("      {} {}\n", paint(DIM, format!("{label:6}")), plain(value));
            }
        }
    }
    let path: Vec<String> = shown.critical_path.iter().map(TaskId::to_string).collect();
    format!("{text}\nCritical path: {}", path.join(" -> "))
}

fn verify_in_brief(criteria: &[Criterion]) -> String {
    let commands: Vec<_> = criteria.iter().filter_map(|it| it.command.as_ref()).collect();
    let unrun = |kind| criteria.iter().filter(|it| it.command.is_none() && it.kind == kind).count();
    let runs = match commands[..] {
        [] => "no command".to_owned(),
        [only] if !only.as_str().contains('\n') => headline(only.as_str(), 100),
        _ => count(commands.len(), "command"),
    };
    let others = [
        (unrun(CriterionKind::Prose), "in prose"),
        (unrun(CriterionKind::Toothless), "that is no evidence"),
    ];
    let others = list(
        others
            .iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, kind)| format!("{number} {kind}")),
    );
    if others.is_empty() { runs } else { format!("{runs} (not run: {others})") }
}

fn mermaid(shown: &Shown) -> String {
    let node = |id: &TaskId| format!("t{}", id.to_string().replace('-', "_").replace('.', "p"));
    let escape = |c: char| {
        if c.is_alphanumeric() || " -.,/".contains(c) {
            c.to_string()
        } else {
            format!("#{};", u32::from(c))
        }
    };
    let label = |text: &str| text.chars().map(escape).collect::<String>();
    let mut text = "flowchart LR\n".to_owned();
    for (number, wave) in (1..).zip(&shown.waves) {
        text += &format!("  subgraph wave{number} [\"Wave {number}\"]\n");
        for task in wave.iter().filter_map(|id| shown.task(id)) {
            text += &format!("    {}[\"{} {}\"]\n", node(task.id), task.id, label(task.name));
        }
        text += "  end\n";
    }
    for task in &shown.tasks {
        for dependency in &task.dependencies {
            let other_phase = if shown.task(dependency).is_none() {
                format!("([\"{dependency}\"])")
            } else {
                String::new()
            };
            text += &format!("  {}{other_phase} --> {}\n", node(dependency), node(task.id));
        }
        for shared in &task.after {
            text += &format!(
                "  {} -. \"{}\" .-> {}\n",
                node(shared.task),
                label(shared.file.as_str()),
                node(task.id)
            );
        }
    }
    text
}
