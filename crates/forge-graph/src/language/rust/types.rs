//! Types, paths and generics.

use super::imports::GLOBAL;
use super::reader::{Path, Reader, name, name_of};
use super::standard::{self, Holder};
use crate::facts::{Chain, Start};
use crate::language::syntax::Node;

impl Reader<'_> {
    /// Records what a type names, and gives what has the members of its values.
    pub(super) fn type_of(&mut self, node: Node) -> Chain {
        match node.kind() {
            "type_identifier" if node.text() == "_" => Chain::unknown(),
            "type_identifier" if self.outline.is_local(name(node)) => self.outline.name(name(node)),
            "type_identifier" | "scoped_type_identifier" | "identifier" | "scoped_identifier" => {
                let chain = self.path(node);
                self.refer(chain.clone(), node);
                chain
            }
            "generic_type" | "generic_type_with_turbofish" => self.generic_type(node),
            "reference_type" | "pointer_type" | "type_binding" | "higher_ranked_trait_bound" => {
                self.field_type(node, "type")
            }
            "abstract_type" | "dynamic_type" => self.field_type(node, "trait"),
            "trait_bounds" | "bounded_type" => self.bounds(node.children()),
            "array_type" => {
                self.field_value(node, "length");
                Chain::foreign().holding("Vec", &self.field_type(node, "element"))
            }
            "qualified_type" => {
                self.field_type(node, "type");
                self.field_type(node, "alias")
            }
            "bracketed_type" => {
                node.children().next().map_or(Chain::unknown(), |it| self.type_of(it))
            }
            "primitive_type" | "unit_type" | "never_type" => Chain::foreign(),
            "lifetime" | "use_bounds" => Chain::unknown(),
            "macro_invocation" | "block" => self.expression(node),
            "parameter" => self.field_type(node, "type"),
            "tuple_type" if node.child(",").is_some() => {
                tuple(node.children().map(|it| self.type_of(it)))
            }
            "tuple_type" => node.children().next().map_or(Chain::unknown(), |it| self.type_of(it)),
            _ => {
                node.children().for_each(|it| drop(self.type_of(it)));
                Chain::unknown()
            }
        }
    }

    pub(super) fn field_type(&mut self, node: Node, field: &'static str) -> Chain {
        node.field(field).map_or(Chain::unknown(), |it| self.type_of(it))
    }

    /// The path of a type that has one, without its arguments.
    pub(super) fn type_path(&mut self, node: Node) -> Option<Chain> {
        match node.kind() {
            "type_identifier" | "scoped_type_identifier" => Some(self.path(node)),
            "generic_type" | "higher_ranked_trait_bound" => self.type_path(node.field("type")?),
            _ => None,
        }
    }

    /// What a path stands for. Its type arguments are recorded, and it is not.
    pub(super) fn path(&mut self, node: Node) -> Chain {
        let (mut names, mut next, mut start) = (Path::new(), Some(node), None);
        while let Some(part) = next.take() {
            match part.kind() {
                "scoped_identifier" | "scoped_type_identifier" => {
                    names.push(name_of(part, "name"));
                    next = part.field("path");
                    names.extend(next.is_none().then_some(GLOBAL));
                }
                "generic_type" | "generic_type_with_turbofish" => {
                    self.field_type(part, "type_arguments");
                    next = part.field("type");
                }
                "bracketed_type" => start = Some(self.type_of(part)),
                _ => names.push(name(part)),
            }
        }
        names.reverse();
        if let Some(own) = self.owner.path.clone().filter(|_| names.first() == Some(&"Self")) {
            self.refer(own, node);
        }
        match start {
            Some(start) => names.iter().fold(start, |chain, it| chain.member(it)),
            None => self.path_chain(&names, node),
        }
    }

    /// Declares an item's type parameters. Each stands for its bounds.
    pub(super) fn generics(&mut self, item: Node) {
        let parameters = item.field("type_parameters").into_iter().flat_map(Node::children);
        let parameters =
            parameters.filter(|it| matches!(it.kind(), "type_parameter" | "const_parameter"));
        let predicates = item.child("where_clause").into_iter().flat_map(Node::children);
        parameters.clone().for_each(|it| self.outline.local(name_of(it, "name"), Chain::unknown()));
        for parameter in parameters {
            self.field_type(parameter, "type");
            self.field_type(parameter, "default_type");
            let own = name_of(parameter, "name");
            let further = predicates.clone().filter(|it| it.text_of("left") == own);
            let lists =
                std::iter::once(parameter).chain(further).filter_map(|it| it.field("bounds"));
            let bounds = self.bounds(lists.flat_map(Node::children));
            self.outline.local(own, bounds);
        }
        for predicate in predicates {
            self.field_type(predicate, "left");
            let (bounds, left) = (self.field_type(predicate, "bounds"), predicate.text_of("left"));
            // A method may bound a parameter of its `impl` block.
            if self.outline.is_local(left) && self.outline.name(left).start == Start::Unknown {
                self.outline.local(left, bounds);
            }
        }
    }

    fn generic_type(&mut self, node: Node) -> Chain {
        let outer = self.field_type(node, "type");
        let arguments = node.field("type_arguments").into_iter().flat_map(Node::children);
        let arguments: Vec<Chain> =
            arguments.filter(|it| it.kind() != "lifetime").map(|it| self.type_of(it)).collect();
        let holder = head(node);
        match arguments.get(usize::from(Holder::named(holder) == Some(Holder::Map))) {
            Some(content) => holding(outer, holder, content),
            None => outer,
        }
    }

    /// The first bound, which holds the others.
    fn bounds<'t>(&mut self, bounds: impl Iterator<Item = Node<'t>>) -> Chain {
        let all: Vec<_> = bounds.map(|it| (head(it), self.type_of(it))).collect();
        let telling = all
            .into_iter()
            .filter(|(name, chain)| chain.is_telling() && !standard::is_marker(name));
        let chains = telling.map(|(_, chain)| chain).rev();
        chains
            .reduce(|rest, first| holding(first, standard::BOUNDS, &rest))
            .unwrap_or(Chain::unknown())
    }
}

/// A content that would make the chain too long is given up, and the holder is not.
pub(super) fn holding(outer: Chain, holder: &str, content: &Chain) -> Chain {
    let whole = outer.clone().holding(holder, content);
    if whole.is_telling() { whole } else { outer.holding(holder, &Chain::unknown()) }
}

pub(super) fn tuple(slots: impl Iterator<Item = Chain>) -> Chain {
    slots
        .enumerate()
        .fold(Chain::foreign(), |tuple, (at, slot)| holding(tuple, &at.to_string(), &slot))
}

/// The type that an `impl` block adds to, behind its references and pointers.
pub(super) fn extended_type<'t>(node: Node<'t>, is_parameter: &dyn Fn(Node) -> bool) -> Node<'t> {
    let inner = match node.kind() {
        "reference_type" | "pointer_type" => node.field("type"),
        "dynamic_type" => node.field("trait"),
        "bounded_type" => node.children().next(),
        "generic_type" if matches!(head(node), "Arc" | "Box" | "Pin" | "Rc") => {
            let argument = node.field("type_arguments").and_then(|it| it.children().next());
            argument.filter(|it| !is_parameter(*it))
        }
        _ => None,
    };
    inner.map_or(node, |inner| extended_type(inner, is_parameter))
}

/// The last name of a type's path, or a word for a type that has none.
pub(super) fn head(node: Node<'_>) -> &str {
    match node.kind() {
        "generic_type" | "generic_type_with_turbofish" | "reference_type" => {
            node.field("type").map_or("", head)
        }
        "scoped_type_identifier" | "scoped_identifier" => name_of(node, "name"),
        "type_identifier" | "identifier" | "primitive_type" => name(node),
        "array_type" => {
            if node.field("length").is_some() {
                "array"
            } else {
                "slice"
            }
        }
        "tuple_type" => "tuple",
        "unit_type" => "unit",
        "function_type" => "fn",
        _ => "",
    }
}
