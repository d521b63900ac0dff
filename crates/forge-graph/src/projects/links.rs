//! The imports that lead from one repository into another. Their graphs stay apart.

use serde::Serialize;

use crate::language::SymbolId;
use crate::{Error, Snapshot};

/// An import that its own repository does not resolve, and another does.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Link {
    /// The name of the importing project.
    pub project: String,
    /// The importing file, from the top of that project.
    pub path: String,
    /// From 1.
    pub line: u32,
    /// The name of the project that exports it.
    pub to_project: String,
    /// The id of the file or symbol in that project's graph.
    pub to: String,
    /// Whether another project exports it too, so that the link may be wrong.
    pub ambiguous: bool,
}

/// Matches each named project's external imports to what the others export, by the names in their
/// manifests and each language's rules. The links come in order.
pub fn links(projects: &[(&str, &Snapshot)]) -> Result<Vec<Link>, Error> {
    let mut wanted = Vec::new();
    for (project, (_, snapshot)) in projects.iter().enumerate() {
        snapshot.linked(|linker, files| {
            wanted.extend(linker.external_imports().map(|(file, family, import)| {
                (project, files[file].path.to_owned(), family, import.clone())
            }));
        })?;
    }
    let mut offers = vec![Vec::new(); wanted.len()];
    for (project, (name, snapshot)) in projects.iter().enumerate() {
        snapshot.linked(|linker, files| {
            for ((importer, _, family, import), offers) in wanted.iter().zip(&mut offers) {
                let offer = (*importer != project).then(|| linker.offer(family, import)).flatten();
                offers.extend(offer.map(|(file, symbol)| match symbol {
                    Some(index) => (
                        *name,
                        format!(
                            "{}#{}",
                            files[file].path,
                            linker.full_name(SymbolId { file, index })
                        ),
                    ),
                    None => (*name, files[file].path.to_owned()),
                }));
            }
        })?;
    }
    let mut links = Vec::new();
    for ((project, path, _, import), offers) in wanted.into_iter().zip(offers) {
        let ambiguous = offers.len() > 1;
        links.extend(offers.into_iter().map(|(to_project, to)| Link {
            project: projects[project].0.to_owned(),
            path: path.clone(),
            line: import.line,
            to_project: to_project.to_owned(),
            to,
            ambiguous,
        }));
    }
    links.sort();
    links.dedup();
    Ok(links)
}
