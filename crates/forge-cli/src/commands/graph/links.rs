//! `forge graph links`. Only the list of projects is stored, so the links are never stale.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use forge_core::Diagnostic;
use forge_core::text::{count, list};
use forge_graph::{Link, Snapshot};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Listing, Subject};
use crate::args::graph::LinksCommand;
use crate::exit::{Exit, Failed, Result};

const FILE: &str = "projects.json";
const REBUILD: &str =
    "run `forge graph links build --projects A,B` with the folders of the projects";

#[derive(Serialize, Deserialize)]
struct Projects {
    schema_version: u32,
    /// Each one's folder, by name.
    projects: BTreeMap<String, PathBuf>,
}

pub(super) fn links(here: &Subject, command: &LinksCommand, text: Listing) -> Result<()> {
    match command {
        LinksCommand::Build { projects } => build(here, projects, text),
        LinksCommand::Affected { project } => affected(here, project, text),
    }
}

fn build(here: &Subject, given: &[PathBuf], mut text: Listing) -> Result<()> {
    let projects = Projects::named(&here.folder, given)?;
    let subjects = projects.open(here)?;
    let links = find(&subjects)?;
    // So that `affected` works from here, and from each of the projects.
    for subject in subjects.iter().map(|(_, subject)| subject).chain([here]) {
        projects.save(subject)?;
    }
    here.console.result(&json!({"projects": projects.projects, "links": links}), || {
        let mut pairs = BTreeMap::<_, Vec<&Link>>::new();
        links
            .iter()
            .for_each(|it| pairs.entry((&it.project, &it.to_project)).or_default().push(it));
        text.line(format_args!(
            "{} between {}.",
            count(links.len(), "link"),
            list(projects.projects.keys())
        ));
        for ((from, to), links) in pairs {
            text.list(
                format_args!("{from} imports {to}: {}", count(links.len(), "link")),
                &links,
                |it| row(it),
            );
        }
        text.finish()
    })
}

fn affected(here: &Subject, given: &Path, mut text: Listing) -> Result<()> {
    let projects = Projects::load(here)?;
    let folder = here.folder.join(given).canonicalize().ok();
    let all = || projects.projects.iter();
    let named = (all().find(|(name, _)| Path::new(name) == given))
        .or_else(|| all().find(|(_, known)| Some(*known) == folder.as_ref()));
    let Some((name, _)) = named else {
        let fault =
            Diagnostic::error(format!("`{}` is not one of the linked projects", given.display()))
                .hint(format!("they are {}", list(projects.projects.keys())));
        return Err(Failed { diagnostics: vec![fault], exit: Exit::NoSuchName });
    };
    let mut links = find(&projects.open(here)?)?;
    links.retain(|link| link.to_project == *name);
    let files: BTreeSet<_> = links.iter().map(|link| (&link.project, &link.path)).collect();
    let listed: Vec<_> =
        files.iter().map(|(project, path)| json!({"project": project, "path": path})).collect();
    here.console.result(&json!({"project": name, "files": listed, "links": links}), || {
        text.line(format_args!("{name} is imported by {} elsewhere.", count(files.len(), "file")));
        for links in links.chunk_by(|a, b| a.project == b.project) {
            let files: Vec<_> = links.chunk_by(|a, b| a.path == b.path).collect();
            text.list(&links[0].project, &files, |links| match links.len() {
                1 => row(&links[0]),
                all => format!("{}, and {} more", row(&links[0]), all - 1),
            });
        }
        text.finish()
    })
}

fn row(link: &Link) -> String {
    let doubt = if link.ambiguous { "  (another project exports it too)" } else { "" };
    format!("{}:{} -> {}{doubt}", link.path, link.line, link.to)
}

fn find(subjects: &[(&str, Subject)]) -> Result<Vec<Link>> {
    let snapshots = subjects.iter().map(|(_, subject)| subject.index.snapshot());
    let snapshots: Vec<Snapshot> = snapshots.collect::<Result<_, _>>()?;
    Ok(forge_graph::links(
        &subjects.iter().map(|(name, _)| *name).zip(&snapshots).collect::<Vec<_>>(),
    )?)
}

impl Projects {
    fn named(from: &Path, given: &[PathBuf]) -> Result<Self> {
        let mut projects = BTreeMap::<String, PathBuf>::new();
        for entry in given {
            let split = entry
                .to_str()
                .and_then(|text| text.split_once('='))
                .filter(|_| !from.join(entry).exists());
            let (name, path) =
                split.map_or((None, &**entry), |(name, path)| (Some(name), Path::new(path)));
            let folder = from.join(path).canonicalize().map_err(|error| {
                Diagnostic::error(format!("cannot open the project {}: {error}", path.display()))
                    .hint(REBUILD)
            })?;
            let name = name.map_or_else(
                || folder.file_name().unwrap_or_default().to_string_lossy(),
                Into::into,
            );
            if let Some((other, _)) =
                projects.iter().find(|(other, known)| **other == name || **known == folder)
            {
                let fault = Diagnostic::error(format!(
                    "{} has the name or the folder of {other}",
                    path.display()
                ));
                return Err(fault
                    .hint("give each once, and tell two of one name apart as NAME=FOLDER")
                    .into());
            }
            projects.insert(name.into_owned(), folder.clone());
        }
        if projects.len() < 2 {
            let fault = Diagnostic::error("links need two projects or more").hint(REBUILD);
            return Err(Failed { diagnostics: vec![fault], exit: Exit::Usage });
        }
        Ok(Self { schema_version: 1, projects })
    }

    fn open(&self, here: &Subject) -> Result<Vec<(&str, Subject)>> {
        let open = |(name, folder): (&'_ String, &PathBuf)| {
            if !folder.is_dir() {
                let fault = format!("the project {name} has no folder at {}", folder.display());
                return Err(Diagnostic::error(fault).hint(REBUILD).into());
            }
            Ok(Subject::just(folder, here.console))
        };
        self.projects.iter().map(|entry| open(entry).map(|subject| (&**entry.0, subject))).collect()
    }

    fn load(subject: &Subject) -> Result<Self> {
        let file = subject.index.store().join(FILE);
        let read = fs::read(&file).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
        let read = read.and_then(|it: Self| match it.schema_version {
            1 => Ok(it),
            other => Err(io::Error::other(format!("it has format version {other}"))),
        });
        read.map_err(|error| {
            let fault = match error.kind() {
                io::ErrorKind::NotFound => "no projects have been linked from here".to_owned(),
                _ => format!("cannot read {}: {error}", file.display()),
            };
            Diagnostic::error(fault).hint(REBUILD).into()
        })
    }

    fn save(&self, subject: &Subject) -> Result<()> {
        let folder = subject.index.store();
        let write = || -> io::Result<()> {
            fs::create_dir_all(folder)?;
            let mut draft = tempfile::NamedTempFile::new_in(folder)?;
            draft.write_all(&serde_json::to_vec_pretty(self)?)?;
            Ok(draft.persist(folder.join(FILE)).map(drop)?)
        };
        write().map_err(|error| {
            let fault =
                Diagnostic::error(format!("cannot write {}: {error}", folder.join(FILE).display()));
            fault.hint("check its permissions and the disk's free space").into()
        })
    }
}
