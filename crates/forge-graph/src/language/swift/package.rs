//! Reads what a `Package.swift` states in literals. The program itself is not run.

use super::{GRAMMAR, arguments};
use crate::facts::{Outline, Role};
use crate::language::syntax::Node;

#[derive(Default)]
pub(super) struct Package {
    pub targets: Vec<Target>,
    /// The folders of the packages that it depends on by path.
    pub dependencies: Vec<String>,
    /// It works some of that out as it runs, so the lists are not complete.
    pub is_computed: bool,
}

pub(super) struct Target {
    pub name: String,
    pub is_test: bool,
    pub path: Option<String>,
    /// These two start at the target's folder.
    pub sources: Vec<String>,
    pub exclude: Vec<String>,
}

impl Package {
    pub(super) fn parse(text: &str) -> Self {
        let mut package = Self::default();
        // The file is a source too, and its faults are reported as that.
        let mut outline = Outline::new(text, Role::Production);
        if let Some(tree) = GRAMMAR.parse(text, &mut outline) {
            package.visit(tree.root());
        }
        package.is_computed |= package.targets.is_empty() || outline.finish().1.is_some();
        package
    }

    fn visit(&mut self, node: Node) {
        let suffix = node.child("call_suffix");
        let argument =
            |label: &str| arguments(suffix?).find(|it| it.text_of("name") == label)?.field("value");
        let callee = suffix.and(node.children().next()).and_then(|it| it.text().rsplit_once('.'));
        match callee.map(|(_, function)| function) {
            // A target's dependencies are written as `.target` too, and are not looked into.
            Some(
                function @ ("target" | "executableTarget" | "testTarget" | "macro" | "plugin"),
            ) => {
                let list = |label| {
                    argument(label)
                        .into_iter()
                        .flat_map(Node::children)
                        .filter_map(string)
                        .collect()
                };
                let (name, path) =
                    (argument("name").and_then(string), argument("path").map(string));
                self.is_computed |= name.is_none() || path == Some(None);
                let is_product = argument("targets").is_some();
                self.targets.extend(name.filter(|_| !is_product).map(|name| Target {
                    name,
                    is_test: function == "testTarget",
                    path: path.flatten(),
                    sources: list("sources"),
                    exclude: list("exclude"),
                }));
            }
            Some("package") => match argument("path").map(string) {
                Some(Some(folder)) => self.dependencies.push(folder),
                Some(None) => self.is_computed = true,
                None => {}
            },
            _ => node.children().for_each(|child| self.visit(child)),
        }
    }
}

fn string(node: Node) -> Option<String> {
    let is_plain = node.kind() == "line_string_literal" && node.field("interpolation").is_none();
    is_plain.then(|| node.text().trim_matches('"').to_owned())
}
