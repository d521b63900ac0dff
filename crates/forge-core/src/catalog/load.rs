//! Finds and reads the plan files of a checkout.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::{Catalog, PHASES_DIR, Phase, roots};
use crate::plan::{PlanName, looks_like_plan};
use crate::{Diagnostic, Plan, text};

const MAX_PLAN_BYTES: u64 = 1 << 20;

pub(super) fn catalog(root: &Path) -> Catalog {
    let mut catalog = Catalog::default();
    for folder in entries(root, Path::new(PHASES_DIR), &mut catalog.faults) {
        if !root.join(&folder).is_dir() {
            catalog
                .faults
                .extend(unread(&folder, "put it in a phase's folder, such as .planning/phases/1/"));
            continue;
        }
        let files = entries(root, &folder, &mut catalog.faults);
        let Some(id) = PlanName::phase_of(&folder) else {
            let hint = "start its folder's name with the phase number, as in 03-search";
            catalog.faults.extend(files.iter().filter_map(|file| unread(file, hint)));
            continue;
        };
        let phase = catalog.phases.entry(id.clone()).or_insert_with(|| Phase::new(id, &folder));
        if phase.plans.is_empty() {
            phase.folder.clone_from(&folder);
        }
        files.iter().for_each(|file| read_into(phase, root, file));
    }
    catalog.phases.values_mut().for_each(Phase::infer_dependencies);
    catalog
}

fn read_into(phase: &mut Phase, root: &Path, file: &Path) {
    if PlanName::parse(file).is_none() {
        phase.faults.extend(unread(file, "name it like PLAN-3-05.md or 03-05-PLAN.md"));
        return;
    }
    let text = match read(root, file) {
        Ok(text) => text,
        Err(fault) => return phase.faults.push(fault),
    };
    let (plans, faults) = Plan::parse(file, &text, &roots::find(root, file, &text));
    phase.faults.extend(faults);
    for plan in plans {
        if *plan.id.phase() == phase.id {
            phase.insert(plan);
        } else {
            let fault = Diagnostic::error(format!(
                "plan {} is in the folder of phase {}",
                plan.id, phase.id
            ))
            .hint("move the file or renumber it");
            phase.faults.push(fault.at(file, plan.location.line));
        }
    }
}

fn read(root: &Path, file: &Path) -> Result<String, Diagnostic> {
    let path = root.join(file);
    let mut bytes = Vec::new();
    let opened = match path.is_file() {
        true => std::fs::File::open(&path),
        false => Err(io::Error::other("it is not a regular file")),
    };
    opened.and_then(|opened| opened.take(MAX_PLAN_BYTES + 1).read_to_end(&mut bytes)).map_err(
        |error| {
            Diagnostic::error(format!("cannot read this plan: {error}"))
                .at(file, 1)
                .hint("fix or remove it")
        },
    )?;
    if bytes.len() as u64 > MAX_PLAN_BYTES {
        let hint = "split it, and list long material under <context>";
        return Err(Diagnostic::error("this plan is larger than 1 MiB").at(file, 1).hint(hint));
    }
    text::decode(&bytes)
        .map_err(|e| Diagnostic::error(e.to_string()).at(file, e.line).hint("save it as UTF-8"))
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
