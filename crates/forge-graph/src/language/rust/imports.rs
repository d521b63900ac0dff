//! `use`, `mod` and `extern crate`, and the paths that need none of them.
//!
//! Only a file has a specifier. Every other path starts at a name in scope, as the compiler has it.

use super::attributes::Attributes;
use super::reader::{Path, Reader, is_capitalised, name, name_of};
use super::standard;
use crate::Timing;
use crate::facts::{Binds, Chain, Import, Seen, Start};
use crate::language::syntax::Node;

/// In front of the name of a crate, where no name in scope can hide it.
pub(super) const GLOBAL: &str = "::";
/// Starts the path of an import that only says which module or crate has this attribute.
pub(super) const MACRO_USE: &str = "#[macro_use]";

impl Reader<'_> {
    pub(super) fn use_declaration(&mut self, node: Node) {
        self.outline.heading(self.place(node.start())..self.place(node.span().end));
        if let Some(tree) = node.field("argument") {
            self.use_tree(tree, Path::new(), seen(node));
        }
    }

    pub(super) fn extern_crate(&mut self, node: Node, attributes: &Attributes) {
        let target = name_of(node, "name");
        let start = if target == "self" { "crate".to_owned() } else { format!("{GLOBAL}{target}") };
        let binds = binding(node.field("alias").map_or(target, name));
        self.import(
            Import { binds, seen: seen(node), ..Import::in_scope(Chain::path([&*start])) },
            node,
        );
        if attributes.has("macro_use") {
            self.macro_use(&start, node);
        }
    }

    /// A `mod` item with no body.
    pub(super) fn module_file(&mut self, node: Node, attributes: &Attributes) {
        let module = name_of(node, "name");
        let declare = |reader: &mut Self, specifier: &str, timing| {
            let import = Import {
                binds: binding(module),
                seen: seen(node),
                timing,
                ..Import::of(specifier)
            };
            reader.import(import, node);
        };
        for path in attributes.named("path").filter_map(|it| it.value()) {
            declare(self, &self.explicit_path(path), Some(Timing::Declaration));
        }
        // Beside paths that depend on the configuration, the usual file need not be there.
        if attributes.named("path").all(|it| it.is_conditional) {
            let timing = (!attributes.has("path")).then_some(Timing::Declaration);
            declare(self, &format!("{}{module}", self.folder), timing);
        }
        if attributes.has("macro_use") {
            self.macro_use(module, node);
        }
    }

    /// The specifier for the value of a `#[path]`.
    pub(super) fn explicit_path(&self, path: &str) -> String {
        let folder = if self.folder.is_empty() { "./" } else { &self.folder };
        format!("{folder}{}", path.trim_start_matches("./"))
    }

    /// `include!` and its kin for text and bytes. Only the first brings names.
    pub(super) fn include(&mut self, arguments: Node, is_code: bool) {
        let literal = arguments.children().next().and_then(|it| it.child("string_content"));
        if let Some(path) = literal.filter(|it| !it.text().starts_with('/')) {
            let binds = if is_code { Binds::All } else { Binds::Nothing };
            let specifier = format!("./{}", path.text().trim_start_matches("./"));
            self.import(Import { binds, seen: Seen::Both, ..Import::of(&specifier) }, path);
        }
    }

    pub(super) fn macro_use(&mut self, source: &str, node: Node) {
        self.import(
            Import { timing: None, ..Import::in_scope(Chain::path([MACRO_USE, source])) },
            node,
        );
    }

    /// What a path in a type, an expression or a pattern stands for. If it goes through modules, the
    /// file imports the last of them as if by a `use`.
    pub(super) fn path_chain(&mut self, path: &[&str], node: Node) -> Chain {
        match path {
            [] => Chain::unknown(),
            ["Self", rest @ ..] => {
                rest.iter().fold(Chain::at(Start::This), |chain, it| chain.member(it))
            }
            [first, rest @ ..] if is_capitalised(first) => {
                rest.iter().fold(self.outline.name(first), |chain, it| chain.member(it))
            }
            [only] => Chain::path([*only]),
            [first, ..] => {
                let end =
                    path.iter().position(|it| is_capitalised(it)).map_or(path.len(), |at| at + 1);
                let imported = chain_of(&path[..end]);
                if !standard::is_primitive_or_tool(first)
                    && self.named_paths.insert(imported.clone())
                {
                    self.import(Import::in_scope(imported), node);
                }
                chain_of(path)
            }
        }
    }

    pub(super) fn import(&mut self, import: Import, node: Node) {
        let timing =
            import.timing.map(|timing| if self.is_for_tests { Timing::Test } else { timing });
        let at = self.place(node.start());
        self.outline.import(Import { timing, ..import }, at);
    }

    fn use_tree<'t>(&mut self, node: Node<'t>, mut path: Path<'t>, seen: Seen) {
        let own = match node.kind() {
            "use_list" => {
                return node.children().for_each(|it| self.use_tree(it, path.clone(), seen));
            }
            "scoped_use_list" | "use_as_clause" => node.field("path"),
            "use_wildcard" => node.children().next(),
            _ => Some(node),
        };
        match own {
            Some(own) => push_names(own, &mut path),
            None if path.is_empty() => path.push(GLOBAL),
            None => {}
        }
        if let Some(list) = node.field("list") {
            return self.use_tree(list, path, seen);
        }
        if path.len() > 1 && path.last() == Some(&"self") {
            path.pop();
        }
        let binds = match node.kind() {
            "use_wildcard" => Binds::All,
            _ => binding(node.field("alias").map(name).or(path.last().copied()).unwrap_or("_")),
        };
        // No import is followed through `Self`, so the path of its type stands in.
        let chain = match (&path[..], &self.owner.path) {
            (["Self", rest @ ..], Some(owner)) => {
                rest.iter().fold(owner.clone(), |chain, it| chain.member(it))
            }
            _ => chain_of(&path),
        };
        self.import(Import { binds, seen, ..Import::in_scope(chain) }, node);
    }
}

fn push_names<'t>(node: Node<'t>, path: &mut Path<'t>) {
    if node.kind() != "scoped_identifier" {
        return path.push(name(node));
    }
    match node.field("path") {
        Some(start) => push_names(start, path),
        None => path.push(GLOBAL),
    }
    path.push(name_of(node, "name"));
}

fn chain_of(path: &[&str]) -> Chain {
    match path {
        [GLOBAL, first, rest @ ..] => {
            Chain::path(std::iter::once(&*format!("{GLOBAL}{first}")).chain(rest.iter().copied()))
        }
        _ => Chain::path(path.iter().copied()),
    }
}

fn binding(name: &str) -> Binds {
    if name == "_" { Binds::Nothing } else { Binds::Name(name.into()) }
}

fn seen(item: Node) -> Seen {
    if item.child("visibility_modifier").is_some() { Seen::Both } else { Seen::Inside }
}
