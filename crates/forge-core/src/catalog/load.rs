//! Finds and reads the plan files of a checkout.

use std::io;
use std::path::{Path, PathBuf};

use super::{Catalog, PHASES_DIR, Phase, UNFINISHED_MARKER, roots};
use crate::plan::{PlanName, looks_like_plan};
use crate::{Diagnostic, PhaseId, Plan, Suggestions};

const MAX_PLAN_BYTES: u64 = 1 << 20;
const DESCRIPTIONS: [&str; 6] = ["GOAL.", "DESCRIPTION.", "PHASE.", "SPEC.", "CONTEXT.", "README."];

pub(super) fn catalog(root: &Path, is_wanted: impl Fn(&PhaseId) -> bool) -> Catalog {
    let mut catalog = Catalog::default();
    for folder in entries(root, Path::new(PHASES_DIR), &mut catalog.faults) {
        if !root.join(&folder).is_dir() {
            catalog
                .faults
                .extend(unread(&folder, "put it in a phase's folder, such as .planning/phases/1/"));
            continue;
        }
        let id = PlanName::phase_of(&folder);
        if !id.as_ref().is_none_or(&is_wanted) {
            continue;
        }
        let files = entries(root, &folder, &mut catalog.faults);
        let Some(id) = id else {
            let hint = "start its folder's name with the phase number, as in 03-search";
            catalog.faults.extend(files.iter().filter_map(|file| unread(file, hint)));
            continue;
        };
        let phase = catalog.phases.entry(id.clone()).or_insert_with(|| Phase::new(id, &folder));
        if phase.plans.is_empty() {
            phase.folder.clone_from(&folder);
        }
        read_into(phase, root, &files);
    }
    catalog.phases.values_mut().for_each(Phase::infer_dependencies);
    catalog
}

fn read_into(phase: &mut Phase, root: &Path, files: &[PathBuf]) {
    match Suggestions::read(root, &phase.folder) {
        Ok(suggestions) => phase.suggestions = suggestions,
        Err(fault) => phase.faults.push(fault),
    }
    phase.description = description(files);
    if let Some(marker) = files.iter().find(|file| file.ends_with(UNFINISHED_MARKER)) {
        let fault = Diagnostic::error(format!(
            "Forge was stopped as it wrote the plans of phase {}",
            phase.id
        ));
        phase.faults.push(
            fault
                .at(marker, 1)
                .hint("remove this file and those that it lists, and plan or import again"),
        );
    }
    let mut texts = Vec::new();
    for file in files {
        match PlanName::parse(file).map(|_| crate::file::text(root, file, MAX_PLAN_BYTES)) {
            Some(Ok(text)) => texts.extend(text.map(|text| (file.as_path(), text))),
            Some(Err(fault)) => phase.faults.push(fault),
            None => phase.faults.extend(unread(file, "name it like PLAN-3-05.md or 03-05-PLAN.md")),
        }
    }
    let roots = roots::find(root, texts.iter().map(|(file, text)| (*file, text.as_str())));
    let mut plans = Vec::new();
    for (file, text) in &texts {
        let (read, faults) = Plan::parse(file, text, &roots);
        plans.extend(read);
        phase.faults.extend(faults);
    }
    // A task must be known before its halves are.
    plans.sort_by(|a, b| a.id.cmp(&b.id));
    for plan in plans {
        if *plan.id.phase() == phase.id {
            phase.insert(plan);
        } else {
            let fault = Diagnostic::error(format!(
                "plan {} is in the folder of phase {}",
                plan.id, phase.id
            ));
            phase.faults.push(
                fault
                    .at(plan.location.file, plan.location.line)
                    .hint("move the file or renumber it"),
            );
        }
    }
}

/// A folder with a summary is of work that is over, whatever became of its plans.
fn description(files: &[PathBuf]) -> Option<PathBuf> {
    let named = |wanted: &str| {
        let name =
            |file: &Path| file.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
        files.iter().find(|file| name(file).ends_with(".MD") && name(file).contains(wanted))
    };
    let found = DESCRIPTIONS.iter().find_map(|wanted| named(wanted));
    found.filter(|_| named("SUMMARY").is_none()).cloned()
}

/// The sorted entries of a folder. One that does not exist has none.
fn entries(root: &Path, folder: &Path, faults: &mut Vec<Diagnostic>) -> Vec<PathBuf> {
    let listing = std::fs::read_dir(root.join(folder))
        .and_then(|entries| entries.map(|entry| Ok(folder.join(entry?.file_name()))).collect());
    let mut entries: Vec<PathBuf> = listing.unwrap_or_else(|error| {
        if error.kind() != io::ErrorKind::NotFound {
            faults.push(Diagnostic::error(format!("cannot list {}: {error}", folder.display())));
        }
        Vec::new()
    });
    entries.sort();
    entries
}

/// A warning for a file that looks like a plan and will not run.
fn unread(file: &Path, hint: &str) -> Option<Diagnostic> {
    looks_like_plan(&file.file_name()?.to_string_lossy())
        .then(|| Diagnostic::warning("this file is not read as a plan").at(file, 1).hint(hint))
}
