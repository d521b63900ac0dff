//! `forge graph links`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use forge_core::Diagnostic;
use forge_core::text::{count, list};
use forge_graph::{Error, Index, Link, Projects};
use serde_json::json;

use super::{Listing, Subject};
use crate::args::graph::LinksCommand;
use crate::exit::{Exit, Failed, Result};

const REBUILD: &str =
    "run `forge graph links build --projects A,B` with the folders of the projects";

pub(super) fn links(here: &Subject, command: &LinksCommand, text: Listing) -> Result<()> {
    match command {
        LinksCommand::Build { projects } => build(here, projects, text),
        LinksCommand::Affected { project } => affected(here, project, text),
    }
}

fn build(here: &Subject, given: &[PathBuf], mut text: Listing) -> Result<()> {
    let projects = named(&here.folder, given)?;
    let links = projects.links(|folder| index_of(here, folder)).map_err(refusal)?;
    // So that `affected` works from each of the projects, and from here.
    for folder in projects.folders().values() {
        projects.save(&index_of(here, folder))?;
    }
    projects.save(&here.index)?;
    here.console.result(&json!({"projects": projects.folders(), "links": links}), || {
        let mut pairs = BTreeMap::<_, Vec<&Link>>::new();
        links
            .iter()
            .for_each(|it| pairs.entry((&it.project, &it.to_project)).or_default().push(it));
        text.line(format_args!(
            "{} between {}.",
            count(links.len(), "link"),
            list(projects.folders().keys())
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
    let projects = Projects::load(&here.index)
        .map_err(refusal)?
        .ok_or_else(|| Diagnostic::error("no projects have been linked from here").hint(REBUILD))?;
    let Some(name) = projects.select(&here.folder, given) else {
        let fault =
            Diagnostic::error(format!("`{}` is not one of the linked projects", given.display()))
                .hint(format!("they are {}", list(projects.folders().keys())));
        return Err(Failed { diagnostics: vec![fault], exit: Exit::NoSuchName });
    };
    let mut links = projects.links(|folder| index_of(here, folder)).map_err(refusal)?;
    links.retain(|link| link.to_project == name);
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

fn index_of(here: &Subject, folder: &Path) -> Index {
    Subject::just(folder, here.console).index
}

/// Each is FOLDER or, unless a folder is called just that, NAME=FOLDER.
fn named(from: &Path, given: &[PathBuf]) -> Result<Projects> {
    let mut projects = Projects::default();
    for entry in given {
        let split = entry.to_str().and_then(|text| text.split_once('='));
        match split.filter(|_| !from.join(entry).exists()) {
            Some((name, folder)) => projects.add(Some(name), &from.join(folder)),
            None => projects.add(None, &from.join(entry)),
        }
        .map_err(refusal)?;
    }
    if projects.folders().len() < 2 {
        let fault = Diagnostic::error("links need two projects or more").hint(REBUILD);
        return Err(Failed { diagnostics: vec![fault], exit: Exit::Usage });
    }
    Ok(projects)
}

fn refusal(error: Error) -> Failed {
    let hint = match error {
        Error::SameProject { .. } => {
            "give each once, and tell two of one name apart as NAME=FOLDER"
        }
        Error::NoProject { .. } | Error::Read { .. } => REBUILD,
        _ => return error.into(),
    };
    Diagnostic::error(error.to_string()).hint(hint).into()
}
