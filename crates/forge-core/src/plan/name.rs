//! What the name of a plan file and of its folder say.

use std::path::Path;

use crate::{Format, PhaseId, TaskId};

pub(crate) struct PlanName {
    pub id: TaskId,
    pub format: Format,
    /// Whether the file is a `PLAN.md`, which may hold a whole phase.
    pub bare: bool,
}

impl PlanName {
    pub(crate) fn parse(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let gsd = regex!(r"(?i)^(?:([0-9][0-9.a-z]*-[0-9]+[a-z]{0,3})(?:-.+)?|([0-9]+))-plan\.md$");
        let forge = regex!(r"(?i)^plan[-_]((?:[0-9][0-9.a-z]*-)?[0-9]+[a-z]{0,3})(?:-.+)?\.md$");
        let bare = name.eq_ignore_ascii_case("plan.md");
        let (id, format) = if bare {
            ("01", Format::Gsd)
        } else if let Some(found) = gsd.captures(name) {
            (found.get(1).or(found.get(2))?.as_str(), Format::Gsd)
        } else {
            (forge.captures(name)?.get(1)?.as_str(), Format::Forge)
        };
        let id = id
            .parse()
            .ok()
            .or_else(|| TaskId::parse_in(id, &Self::phase_of(path.parent()?)?).ok())?;
        Some(Self { id, format, bare })
    }

    /// The phase of a folder named like `3`, `06.1-file-icons` or `phase-3`.
    pub(crate) fn phase_of(folder: &Path) -> Option<PhaseId> {
        let name = folder.file_name()?.to_str()?;
        regex!(r"(?i)^(?:phase[-_ ]?)?([0-9][^-_ ]*)").captures(name)?[1].parse().ok()
    }
}

/// Whether the author of a file with this name probably meant it as a plan.
pub(crate) fn looks_like_plan(name: &str) -> bool {
    let is_about_a_plan = regex!(r"(?i)^\.|plan[-_](check|review|summary|verif)").is_match(name);
    regex!(r"(?i)^plan[-_ .0-9]|^[0-9]+-[0-9]+\.md$|[-_ ]plan[-_ .]").is_match(name)
        && !is_about_a_plan
}
