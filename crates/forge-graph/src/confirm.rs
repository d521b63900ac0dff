//! Asks a language server whether a match by name is right.

mod server;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use forge_core::text::count;
use forge_core::{Diagnostic, FileChange, as_text};

use self::server::{MISSING, Position, Program, Server};
use crate::{Edge, EdgeKind, Node};

/// The nearest are asked first.
const MOST_QUESTIONS: usize = 2_000;

/// Checks matches by name with the language servers on `PATH`: pyright and
/// typescript-language-server. Each is started when first needed, and ends when this is dropped.
#[derive(Debug)]
pub struct Confirmer {
    root: PathBuf,
    /// The files that the graph has in another state than the disk.
    overlay: BTreeMap<String, String>,
    /// `None` for one that is missing or has failed.
    servers: BTreeMap<Program, Option<Server>>,
    questions: usize,
    /// How many matches were left unchecked, by reason.
    unchecked: BTreeMap<Reason, usize>,
    failures: BTreeMap<Program, String>,
}

pub(crate) enum Verdict {
    Right,
    Wrong,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    NoServer,
    Failed(Program),
    TooMany,
    Undecided,
}

impl Confirmer {
    /// For a graph of the folder `root`.
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.canonicalize().unwrap_or_else(|_| root.to_owned()),
            overlay: BTreeMap::new(),
            servers: BTreeMap::new(),
            questions: 0,
            unchecked: BTreeMap::new(),
            failures: BTreeMap::new(),
        }
    }

    /// Shows the servers these files as they are after the change, whatever the disk holds.
    pub fn apply(&mut self, change: &[FileChange]) {
        let paths = change.iter().filter_map(|file| Some((file.path.to_str()?, file)));
        let known = paths.filter(|(path, _)| Program::of(path).is_some());
        self.overlay.extend(known.map(|(path, file)| (path.into(), file.text_after().into())));
    }

    /// Why some matches were not checked.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let warning = |(reason, matches): (&Reason, &usize)| {
            let subject = format!("{} by name stayed unchecked", count(*matches, "edge"));
            match reason {
                Reason::NoServer => Diagnostic::warning(format!(
                    "{subject}: only Python, TypeScript and JavaScript can be confirmed"
                )),
                Reason::Failed(program) => {
                    let failure = self.failures.get(program).map_or("failed", String::as_str);
                    let hint = match failure {
                        MISSING => {
                            format!("`npm install --global {}` installs it", program.packages())
                        }
                        _ => {
                            format!("see whether `{} --stdio` works in this folder", program.name())
                        }
                    };
                    Diagnostic::warning(format!("{subject}: {} {failure}", program.name()))
                        .hint(hint)
                }
                Reason::Undecided => Diagnostic::warning(format!(
                    "{subject}: the server cannot tell the type either"
                )),
                Reason::TooMany => Diagnostic::warning(format!(
                    "{subject}: the servers were asked about {MOST_QUESTIONS} nearer places"
                ))
                .hint("ask about less, or to a smaller depth"),
            }
        };
        self.unchecked.iter().map(warning).collect()
    }

    pub(crate) fn check(&mut self, edge: Edge) -> Verdict {
        let program = Program::of(edge.from().file().id()).ok_or(Reason::NoServer);
        program.and_then(|program| self.ask(program, edge)).unwrap_or_else(|reason| {
            *self.unchecked.entry(reason).or_default() += 1;
            Verdict::Unknown
        })
    }

    /// A match is wrong only if every use of the name is known to lead elsewhere.
    fn ask(&mut self, program: Program, edge: Edge) -> Result<Verdict, Reason> {
        if self.questions >= MOST_QUESTIONS {
            return Err(Reason::TooMany);
        }
        let path = edge.from().file().id();
        let on_disk = || Some(as_text(&fs::read(self.root.join(path)).ok()?).into_owned());
        let text = self.overlay.get(path).cloned().or_else(on_disk).unwrap_or_default();
        let (meant, positions) =
            (with_overrides(edge.to()), uses(&text, edge.from(), edge.to().name()));
        let mut verdict = if positions.is_empty() { Verdict::Unknown } else { Verdict::Wrong };
        for position in positions {
            let found = self.definitions(program, path, &text, position)?;
            self.questions += 1;
            let is_meant = |(file, line): &(PathBuf, u32)| {
                meant
                    .iter()
                    .any(|node| *file == self.root.join(node.file().id()) && declares(*node, *line))
            };
            if found.iter().any(is_meant) {
                return Ok(Verdict::Right);
            }
            if found.is_empty() {
                verdict = Verdict::Unknown;
            }
        }
        if matches!(verdict, Verdict::Unknown) { Err(Reason::Undecided) } else { Ok(verdict) }
    }

    fn definitions(
        &mut self,
        program: Program,
        path: &str,
        text: &str,
        position: Position,
    ) -> Result<Vec<(PathBuf, u32)>, Reason> {
        let mut fail = |failure: String| drop(self.failures.insert(program, failure));
        let slot = self.servers.entry(program).or_insert_with(|| {
            let mut own =
                self.overlay.iter().filter(|(path, _)| Program::of(path) == Some(program));
            let started = Server::start(program, &self.root).and_then(|mut server| {
                own.try_for_each(|(path, text)| server.open(&self.root.join(path), text))?;
                Ok(server)
            });
            started.map_err(&mut fail).ok()
        });
        let (server, file) = (slot.as_mut().ok_or(Reason::Failed(program))?, self.root.join(path));
        let found = server.open(&file, text).and_then(|()| server.definitions(&file, position));
        found.map_err(|failure| {
            fail(failure);
            *slot = None;
            Reason::Failed(program)
        })
    }
}

/// A field that is set in several places has one node, and the server may name any of them.
fn declares(node: Node, line: u32) -> bool {
    let holder = node.owner().filter(|_| !node.kind().is_function()).unwrap_or(node);
    holder.span().is_some_and(|span| span.contains(&line))
}

/// A match leads to the topmost method alone, and stands for those that override it too.
fn with_overrides(member: Node<'_>) -> Vec<Node<'_>> {
    let (mut all, mut done) = (vec![member], 0);
    while let Some(&node) = all.get(done) {
        for edge in node.incoming().filter(|edge| edge.kind() == EdgeKind::Implements) {
            all.extend(Some(edge.from()).filter(|below| !all.contains(below)));
        }
        done += 1;
    }
    all
}

/// Where `name` follows a dot in the lines of `user`.
fn uses(text: &str, user: Node, name: &str) -> Vec<Position> {
    let lines = (1..).zip(text.lines());
    let lines = lines.filter(|(line, _)| user.span().is_none_or(|span| span.contains(line)));
    let is_word = |character: char| character.is_alphanumeric() || matches!(character, '_' | '$');
    let each = lines.flat_map(|(line, content)| {
        content.match_indices(name).filter_map(move |(at, _)| {
            let (before, after) = (&content[..at], &content[at + name.len()..]);
            (before.trim_end().ends_with('.') && !after.starts_with(is_word))
                .then(|| Position { line: line - 1, character: before.encode_utf16().count() })
        })
    });
    each.collect()
}
