//! From a name that a person gives to the nodes that it means.

use crate::language::paths;
use crate::{Graph, Kind, Node};

const MOST_NEAREST: usize = 5;

/// Why a name does not say which node it means.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unmatched {
    /// It fits several.
    #[error("`{name}` could be any of {} things", candidates.len())]
    #[non_exhaustive]
    Ambiguous {
        /// As it was given.
        name: String,
        /// Their ids, production code first.
        candidates: Vec<String>,
    },
    /// It fits none.
    #[error("nothing in the graph is called `{name}`")]
    #[non_exhaustive]
    Unknown {
        /// As it was given.
        name: String,
        /// The names that are most like it, best first.
        nearest: Vec<String>,
    },
    /// It is the path of a file or a folder of which the graph holds nothing.
    #[error("the graph has no file at {name}")]
    #[non_exhaustive]
    LeftOut {
        /// As it was given.
        name: String,
    },
}

impl Graph {
    /// The one thing that `name` means. It is several nodes if its file declares it more than once,
    /// as with overloads.
    ///
    /// A name is an id, the end of a path, `path:line`, the name of a module, or a symbol's name.
    /// That may come after its type, `path#`, or some of its folders, as in `db.models.Model.save`.
    pub fn select(&self, name: &str) -> Result<Vec<Node<'_>>, Unmatched> {
        self.select_among(name, |_| true)
    }

    /// The nodes whose name holds `text`, in any case, best first. A `/` asks for a path, and a `.`
    /// may follow a type's name.
    pub fn find(&self, text: &str) -> Result<Vec<Node<'_>>, Unmatched> {
        let exact = text.replace("::", ".");
        let lower = exact.to_lowercase();
        let mut buffer = String::new();
        let mut rank = |node: Node| {
            let name = match node.kind() {
                Kind::File if lower.contains('/') => node.id(),
                Kind::File => node.name(),
                _ if lower.contains('#') || node.id() == text => node.id(),
                _ if lower.contains('.') => node.full_name(),
                _ => node.name(),
            };
            buffer.clear();
            buffer.extend(name.chars().flat_map(char::to_lowercase));
            let at = buffer.find(&lower)?;
            Some((name != exact, buffer != lower, node.is_test_only(), at > 0, name.len()))
        };
        let mut found: Vec<_> = self.nodes().filter_map(|node| Some((rank(node)?, node))).collect();
        found.sort_by_key(|(rank, _)| *rank);
        let mut found: Vec<_> = found.into_iter().map(|(_, node)| node).collect();
        if found.is_empty() {
            found = self.matching(text, &|_| true);
        }
        if found.is_empty() { Err(self.unknown(text, &|_| true)) } else { Ok(found) }
    }

    pub(super) fn select_among(
        &self,
        name: &str,
        fits: impl Fn(Node) -> bool,
    ) -> Result<Vec<Node<'_>>, Unmatched> {
        let mut found = self.matching(name, &fits);
        if !found.iter().all(|node| is_local(*node)) {
            found.retain(|node| !is_local(*node));
        }
        let mut things: Vec<Node> = found.clone();
        things.sort_by_key(|node| (node.is_test_only(), plain_id(*node)));
        things.dedup_by_key(|node| plain_id(*node));
        match things.len() {
            0 => Err(self.unknown(name, &fits)),
            1 => Ok(found),
            _ => Err(Unmatched::Ambiguous {
                name: name.to_owned(),
                candidates: things.into_iter().map(|node| plain_id(node).to_owned()).collect(),
            }),
        }
    }

    /// The first way of reading the name that finds anything.
    fn matching(&self, name: &str, fits: &dyn Fn(Node) -> bool) -> Vec<Node<'_>> {
        let name = name.strip_prefix("./").unwrap_or(name);
        let dotted = name.replace("::", ".");
        let all = |test: &dyn Fn(Node) -> bool| -> Option<Vec<Node>> {
            let found: Vec<_> = self.nodes().filter(|node| test(*node) && fits(*node)).collect();
            Some(found).filter(|found| !found.is_empty())
        };
        let by_name = |node: Node| match node.kind() {
            Kind::File => ends_with_part(node.id(), name, '/'),
            Kind::Module => node.name() == name,
            // It has the name of its type, which is the one that is meant.
            Kind::Constructor if node.name() == name && is_named_after_owner(node) => false,
            _ => ends_with_part(node.full_name(), &dotted, '.'),
        };
        let in_file = |node: Node| {
            dotted.split_once('#').is_some_and(|(path, symbol)| {
                node.kind().is_symbol()
                    && ends_with_part(node.full_name(), symbol, '.')
                    && ends_with_part(node.file().id(), path, '/')
            })
        };
        all(&|node| node.id() == name || plain_id(node) == name)
            .or_else(|| self.at_line(name).filter(|found| found.iter().all(|node| fits(*node))))
            .or_else(|| all(&by_name))
            .or_else(|| all(&in_file))
            .or_else(|| {
                dotted.contains('.').then(|| all(&|node| is_module_named(node, &dotted)))?
            })
            .or_else(|| dotted.contains('.').then(|| all(&|node| is_qualified(node, &dotted)))?)
            .unwrap_or_default()
    }

    fn at_line(&self, name: &str) -> Option<Vec<Node<'_>>> {
        let (path, line) = name.rsplit_once(':')?;
        let line = line.parse().ok()?;
        let files: Vec<_> = match self.node(path) {
            Some(file) => vec![file],
            None => self.files().filter(|file| ends_with_part(file.id(), path, '/')).collect(),
        };
        let found = files
            .into_iter()
            .filter(|file| (1..=file.lines()).contains(&line))
            .map(|file| file.innermost()(line).first().copied().unwrap_or(file));
        Some(found.collect::<Vec<_>>()).filter(|found| !found.is_empty())
    }

    fn unknown(&self, name: &str, fits: &dyn Fn(Node) -> bool) -> Unmatched {
        let wanted = name.replace("::", ".").to_lowercase();
        let (is_id, has_path) = (wanted.contains('#'), wanted.contains('/'));
        let parts = wanted.split('.').count();
        let mut names: Vec<&str> = (self.nodes().filter(|node| fits(*node)))
            .filter_map(|node| match node.kind() {
                _ if is_id => Some(plain_id(node)),
                Kind::File if has_path => {
                    Some(last_parts(node.id(), '/', wanted.split('/').count()))
                }
                Kind::File | Kind::Module => Some(node.name()),
                _ => (!has_path).then(|| last_parts(node.full_name(), '.', parts)),
            })
            .filter(|name| name.len().abs_diff(wanted.len()) <= wanted.len().max(8) / 2)
            .collect();
        names.sort_unstable();
        names.dedup();
        let likeness = |name: &str| strsim::normalized_levenshtein(&name.to_lowercase(), &wanted);
        let mut scored: Vec<_> = names.into_iter().map(|name| (likeness(name), name)).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        let floor = scored.first().map_or(0.0, |(best, _)| (best - 0.25).max(0.3));
        let nearest = scored.into_iter().take(MOST_NEAREST).filter(|(score, _)| *score >= floor);
        let nearest = nearest.map(|(_, name)| name.to_owned()).collect();
        Unmatched::Unknown { name: name.to_owned(), nearest }
    }
}

/// An id without the number that tells overloads apart.
fn plain_id(node: Node<'_>) -> &str {
    match node.kind().is_symbol() {
        true => node.id().get(..node.file().id().len() + 1 + node.full_name().len()).unwrap_or(""),
        false => node.id(),
    }
}

/// Whether it is declared inside a function, where nothing else can name it.
fn is_local(node: Node) -> bool {
    std::iter::successors(node.owner(), |it| it.owner()).any(|owner| owner.kind().is_function())
}

fn is_named_after_owner(node: Node) -> bool {
    node.owner().is_some_and(|owner| owner.name() == node.name())
}

fn ends_with_part(whole: &str, end: &str, separator: char) -> bool {
    whole.strip_suffix(end).is_some_and(|rest| rest.is_empty() || rest.ends_with(separator))
}

fn last_parts(whole: &str, separator: char, parts: usize) -> &str {
    whole.rmatch_indices(separator).nth(parts - 1).map_or(whole, |(at, _)| &whole[at + 1..])
}

/// Whether it is the file whose path ends with just these parts.
fn is_module_named(node: Node, dotted: &str) -> bool {
    let path = node.id().rsplit_once('.').map_or(node.id(), |(stem, _)| stem);
    node.kind() == Kind::File
        && ends_with_part(&path.trim_end_matches("/__init__").replace('/', "."), dotted, '.')
}

/// Whether `dotted` is a module's path to the node: some of its folders, in order, then its name.
fn is_qualified(node: Node, dotted: &str) -> bool {
    let Some(path) = node.path() else { return false };
    let module = path.strip_suffix(paths::extension(path)).unwrap_or(path).trim_end_matches('.');
    let own = match node.kind() {
        Kind::File if paths::name(module) == "__init__" => paths::name(paths::folder(module)),
        Kind::File => paths::name(module),
        _ => node.full_name(),
    };
    let Some(before) = dotted.strip_suffix(own).and_then(|rest| rest.strip_suffix('.')) else {
        return false;
    };
    let mut folders = module.split('/');
    let mut wanted = before.split('.').filter(|part| *part != "crate");
    wanted.all(|part| folders.any(|folder| folder.replace('-', "_") == part))
}
