//! The project's standing guidance for agents, read from the checkout when a run starts.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use forge_core::text::{decode, tokens_in};
use forge_core::{Diagnostic, FrontMatter, PathPattern, Plan, markdown};
use forge_telemetry::{Artefact, Kind};
use walkdir::WalkDir;

use crate::inventory::artefact;
use crate::manifest::is_lockfile;

const INSTRUCTIONS: &[&str] = &["AGENTS.md", "CLAUDE.md", "GEMINI.md"];
const CONVENTIONS: &[&str] =
    &["CONVENTIONS.md", ".planning/CONVENTIONS.md", ".planning/codebase/CONVENTIONS.md"];
const PERSONAS: &[&str] = &[".forge/personas", ".agents/personas", ".claude/agents"];
const SKILLS: &[&str] = &[".forge/skills", ".agents/skills", ".claude/skills"];

const MAX_FILE_BYTES: u64 = 4 << 20;

pub(crate) struct Library {
    root: PathBuf,
    /// What every task gets, with its title.
    standing: Vec<(String, String, Option<Artefact>)>,
    personas: BTreeMap<String, String>,
    skills: BTreeMap<String, Skill>,
}

/// One section of a prompt.
pub(crate) struct Part<'l> {
    pub title: String,
    pub text: &'l str,
    /// Its name in telemetry, if it can have one.
    pub artefact: Option<Artefact>,
}

struct Skill {
    triggers: Vec<String>,
    text: String,
}

impl Library {
    pub(crate) fn load(root: &Path) -> Self {
        let mut library = Self {
            root: root.to_owned(),
            standing: Vec::new(),
            personas: BTreeMap::new(),
            skills: BTreeMap::new(),
        };
        for (title, kind, names) in [
            ("Project instructions", Kind::Rules, INSTRUCTIONS),
            ("Conventions", Kind::Guidelines, CONVENTIONS),
        ] {
            for name in names {
                // One of these is often a link to another, or a copy of it.
                let text = library
                    .read(Path::new(name))
                    .filter(|text| !library.standing.iter().any(|(_, known, _)| known == text));
                let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
                library.standing.extend(
                    text.map(|text| (format!("{title} ({name})"), text, artefact(kind, &stem))),
                );
            }
        }
        for (name, text) in library.documents(PERSONAS) {
            library.personas.entry(name).or_insert(text);
        }
        for (name, text) in library.documents(SKILLS) {
            let triggers = FrontMatter::parse(&text).list("triggers");
            library.skills.entry(name).or_insert(Skill { triggers, text });
        }
        library
    }

    /// The instructions and conventions.
    pub(crate) fn standing(&self) -> impl Iterator<Item = Part<'_>> {
        self.standing.iter().map(|(title, text, artefact)| Part {
            title: title.clone(),
            text,
            artefact: artefact.clone(),
        })
    }

    /// Those, with the persona and the skills for one plan.
    pub(crate) fn guidance(&self, plan: &Plan) -> Vec<Part<'_>> {
        let persona = plan.persona.as_ref().map(|name| Part {
            title: format!("Your persona: {name}"),
            text: self
                .personas
                .get(&name.to_lowercase())
                .map_or("Work as someone in this role would.", String::as_str),
            artefact: artefact(Kind::Personas, name),
        });
        let skills = self
            .skills
            .iter()
            .filter(|(_, skill)| skill.triggers.iter().any(|trigger| is_triggered(trigger, plan)));
        let skills = skills.map(|(name, skill)| Part {
            title: format!("Skill: {name}"),
            text: &skill.text,
            artefact: artefact(Kind::Skills, name),
        });
        self.standing().chain(persona).chain(skills).collect()
    }

    /// The name of all that a prompt can hold.
    pub(crate) fn names(&self) -> impl Iterator<Item = (Kind, &str)> {
        let standing = self.standing.iter().filter_map(|(.., artefact)| artefact.as_ref());
        let personas = self.personas.keys().map(|name| (Kind::Personas, name.as_str()));
        let skills = self.skills.keys().map(|name| (Kind::Skills, name.as_str()));
        standing.map(|it| (it.kind, it.id.as_str())).chain(personas).chain(skills)
    }

    /// A warning for a persona that the project does not describe, though it describes others.
    pub(crate) fn missing_persona(&self, plan: &Plan) -> Option<Diagnostic> {
        let name = plan
            .persona
            .as_ref()
            .filter(|name| !self.personas.contains_key(&name.to_lowercase()))?;
        self.root.join(PERSONAS[0]).is_dir().then(|| {
            Diagnostic::warning(format!(
                "plan {} names the persona `{name}`, which has no file",
                plan.id
            ))
            .at(&plan.location.file, plan.location.line)
            .hint(format!("describe it in {}/{name}.md", PERSONAS[0]))
        })
    }

    /// The tokens in a plan's prompt and in the files that its agent will have to read.
    pub(crate) fn estimate_tokens(&self, plan: &Plan) -> u64 {
        let size = |path: &PathPattern, section: Option<&str>| {
            let text = self
                .read(Path::new(path.as_str()))
                .filter(|_| !is_lockfile(Path::new(path.as_str())))?;
            Some(section.map_or(Some(&*text), |anchor| markdown::section(&text, anchor))?.len())
        };
        let context = plan.context.iter().filter(|reference| !plan.files.contains(&reference.path));
        let context =
            context.filter_map(|reference| size(&reference.path, reference.section.as_deref()));
        let files = plan.files.iter().filter_map(|path| size(path, None));
        let guidance = self.guidance(plan).into_iter().map(|part| part.text.len());
        tokens_in(plan.text.len() + guidance.chain(context).chain(files).sum::<usize>())
    }

    /// A text file of the checkout. A link that leads out of it is not followed.
    pub(crate) fn read(&self, path: &Path) -> Option<String> {
        let real = self.root.join(path).canonicalize().ok()?;
        let planning = self
            .root
            .join(forge_core::PLANNING_DIR)
            .canonicalize()
            .unwrap_or_else(|_| self.root.clone());
        let is_inside = real.starts_with(&self.root) || real.starts_with(planning);
        real.metadata().ok().filter(|metadata| {
            is_inside && metadata.is_file() && metadata.len() <= MAX_FILE_BYTES
        })?;
        decode(&std::fs::read(real).ok()?).ok()
    }

    /// Each `NAME.md` and `NAME/SKILL.md` in `folders`, by lower-case name.
    fn documents(&self, folders: &[&str]) -> Vec<(String, String)> {
        let entries = folders.iter().flat_map(|folder| {
            WalkDir::new(self.root.join(folder)).max_depth(2).follow_links(true).sort_by_file_name()
        });
        let documents = entries.flatten().filter_map(|entry| {
            let path = entry.path();
            let name = match entry.depth() {
                1 if path.extension()? == "md" => path.file_stem()?,
                2 if entry.file_name().eq_ignore_ascii_case("SKILL.md") => {
                    path.parent()?.file_name()?
                }
                _ => return None,
            };
            Some((name.to_string_lossy().to_lowercase(), self.read(path)?))
        });
        documents.collect()
    }
}

impl Part<'_> {
    pub(crate) fn tokens(&self) -> u64 {
        tokens_in(self.text.len())
    }
}

/// A trigger is a glob over the plan's files, or whole words of its name, files or actions.
fn is_triggered(trigger: &str, plan: &Plan) -> bool {
    if trigger.contains('*') {
        let glob = if trigger.contains('/') { trigger.to_owned() } else { format!("**/{trigger}") };
        return glob
            .parse::<PathPattern>()
            .is_ok_and(|glob| plan.files.iter().any(|file| glob.covers(file.as_str())));
    }
    let spaced = |text: &str| {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        format!(" {} ", words.collect::<Vec<_>>().join(" ").to_lowercase())
    };
    let texts = [&plan.name, &plan.objective]
        .into_iter()
        .chain(plan.steps.iter().map(|step| &step.action))
        .map(String::as_str);
    let wanted = spaced(trigger);
    !wanted.trim().is_empty()
        && texts
            .chain(plan.files.iter().map(PathPattern::as_str))
            .any(|text| spaced(text).contains(&wanted))
}
