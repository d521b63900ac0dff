//! The skills, rules, commands, guidelines and personas that a project has, as telemetry names them.

use std::collections::BTreeSet;
use std::path::Path;

use forge_telemetry::{Artefact, Id, Kind};
use walkdir::WalkDir;

use crate::prompt::Library;

/// No prompt holds these, but an agent CLI may load them itself. Each kind is a folder in these.
const ELSEWHERE: [(Kind, &[&str]); 3] = [
    (Kind::Rules, &[".forge", ".agents", ".claude", ".cursor"]),
    (Kind::Commands, &[".forge", ".agents", ".claude", ".cursor", ".gemini"]),
    (Kind::Guidelines, &[".forge", ".agents"]),
];

/// All the guidance that a project has, whether or not a prompt can hold it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Inventory {
    /// Each that has an id.
    pub artefacts: BTreeSet<Artefact>,
    /// How many have a name of which no id can be made.
    pub unnamed: usize,
}

impl Inventory {
    pub(crate) fn of(root: &Path, library: &Library) -> Self {
        let mut inventory = Self::default();
        library.names().for_each(|(kind, name)| inventory.add(kind, name));
        for (kind, tools) in ELSEWHERE {
            for folder in tools.iter().map(|tool| root.join(tool).join(kind.to_string())) {
                for file in WalkDir::new(&folder).max_depth(4).into_iter().flatten() {
                    let path = file.path().strip_prefix(&folder).unwrap_or(file.path());
                    if path.extension().is_some_and(|it| it == "md" || it == "mdc" || it == "toml")
                    {
                        // Agent CLIs call the command in `git/commit.md` by the name `git:commit`.
                        inventory.add(
                            kind,
                            &path.with_extension("").to_string_lossy().replace('/', ":"),
                        );
                    }
                }
            }
        }
        inventory
    }

    fn add(&mut self, kind: Kind, name: &str) {
        match artefact(kind, name) {
            Some(artefact) if artefact.id.as_str() == "readme" => {}
            Some(artefact) => drop(self.artefacts.insert(artefact)),
            None => self.unnamed += 1,
        }
    }
}

pub(crate) fn artefact(kind: Kind, name: &str) -> Option<Artefact> {
    Id::of_name(name).ok().map(|id| Artefact { kind, id })
}
