//! Imports, functions, types and variables.

use std::ops::Range;

use super::Reader;
use super::types::{embedded, head, signature};
use crate::Kind;
use crate::facts::{Binds, Chain, Import, Overrides, Role, Symbol, Visibility};
use crate::language::syntax::Node;

impl<'t> Reader<'_, 't> {
    pub(super) fn import(&mut self, node: Node<'t>) {
        let path = node.text_of("path").trim_matches(['"', '`']);
        let binds = match node.text_of("name") {
            "" => Binds::PackageName(likely_name(path).into()),
            "_" => Binds::Nothing,
            "." => Binds::All,
            alias => Binds::Name(alias.into()),
        };
        if !path.is_empty() {
            self.outline.import(Import { binds, ..Import::of(path) }, node.start());
        }
    }

    pub(super) fn function(&mut self, node: Node<'t>) {
        let name = node.text_of("name");
        let is_test = self.outline.role() == Role::Test && is_test_name(name);
        let symbol = self.open(Kind::Function, name, node.span());
        symbol.implicit = matches!(name, "init" | "TestMain");
        if is_test {
            symbol.role = Role::Test;
        }
        self.type_parameters(node);
        self.callable(node);
        self.outline.close();
    }

    /// A method is an extension of its receiver's type, which any file of the package may declare.
    pub(super) fn method(&mut self, node: Node<'t>) {
        let receiver = node.field("receiver").and_then(|list| list.children().next());
        let Some((receiver, owner)) = receiver.and_then(|it| Some((it, it.field("type")?))) else {
            return self.function(node);
        };
        let (name, owner_name) = (node.text_of("name"), head(owner).text());
        // A suite's runner finds such methods by reflection.
        let is_test = self.outline.role() == Role::Test && starts_with_word(name, "Test");
        self.open(Kind::Extension, owner_name, node.span()).value = Some(Chain::path([owner_name]));
        let generic = owner.child("generic_type").unwrap_or(owner);
        for parameter in generic.field("type_arguments").into_iter().flat_map(Node::children) {
            self.outline.local(parameter.text(), Chain::unknown());
        }
        let signature = signature(node, self.outline);
        let symbol = self.open(Kind::Method, name, node.span());
        symbol.signature = signature;
        symbol.implicit = is_called_by_the_library(name);
        if is_test {
            symbol.role = Role::Test;
        }
        self.outline.refer(Chain::path([owner_name]), owner.start());
        self.outline.local(receiver.text_of("name"), Chain::path([owner_name]));
        self.callable(node);
        self.outline.close();
        self.outline.close();
    }

    /// Declares the parameters and named results, reads any body, and gives the first result.
    pub(super) fn signature_and_body(&mut self, node: Node<'t>) -> Chain {
        // No parameter is in scope in the type of another, as in `func(url string) url.URL`.
        let parameters = self.parameters(node.field("parameters"));
        let results = match node.field("result") {
            Some(result) if result.kind() != "parameter_list" => vec![("", self.type_of(result))],
            list => self.parameters(list),
        };
        let first = results.first().map_or_else(Chain::unknown, |(_, chain)| chain.clone());
        if let Some(body) = node.field("body") {
            for (name, chain) in parameters.into_iter().chain(results) {
                self.outline.local(name, chain);
            }
            self.children(body);
        }
        first
    }

    pub(super) fn types(&mut self, declaration: Node<'t>) {
        for spec in declaration.children() {
            let Some(definition) = spec.field("type") else { continue };
            let kind = match (spec.kind(), definition.kind()) {
                (_, "interface_type") => Kind::Interface,
                (_, "struct_type") | ("type_spec", _) => Kind::Struct,
                _ => Kind::Alias,
            };
            self.open(kind, spec.text_of("name"), span(declaration, spec));
            self.type_parameters(spec);
            match definition.kind() {
                "interface_type" => definition.children().for_each(|it| self.requirement(it)),
                "struct_type" => {
                    definition.children().flat_map(Node::children).for_each(|it| self.field(it))
                }
                _ => {
                    let underlying = self.type_of(definition);
                    self.set_value(underlying);
                }
            }
            self.outline.close();
        }
    }

    /// Reads a `var` or a `const` declaration.
    pub(super) fn values(&mut self, declaration: Node<'t>, kind: Kind) {
        let (mut source, mut above) = (None, None);
        for spec in declaration.child("var_spec_list").unwrap_or(declaration).children() {
            // A constant without a value repeats the one before it.
            if kind == Kind::Variable || spec.field("value").is_some() {
                source = Some(spec);
            }
            let source = source.unwrap_or(spec);
            let names = spec.children().filter(|it| it.field_name() == "name");
            if self.outline.current().is_some() {
                let declared = source.field("type").map(|it| self.type_of(it));
                let values = self.evaluate_all(source.field("value"));
                self.bind(names, values, declared);
            } else {
                for (index, name) in names.enumerate() {
                    // With `iota`, its value follows from its place.
                    let counted = above.filter(|_| source.text_of("value").contains("iota"));
                    self.global(
                        kind,
                        name.text(),
                        span(declaration, spec),
                        (source, index),
                        counted,
                    );
                    above = Some(name.text()).filter(|name| *name != "_").or(above);
                }
            }
        }
    }

    /// The name at `index` in a declaration at the top of a file. A blank one is the file's own code.
    fn global(
        &mut self,
        kind: Kind,
        name: &str,
        span: Range<usize>,
        (spec, index): (Node<'t>, usize),
        above: Option<&str>,
    ) {
        if name != "_" {
            self.open(kind, name, span.clone());
            self.outline.refer(Chain::path(above), span.start);
        }
        let declared = spec.field("type").map(|it| self.type_of(it));
        let values = spec.field("value").into_iter().flat_map(Node::children);
        let value = match values.clone().nth(index) {
            Some(own) => self.evaluate(own),
            None => {
                values.for_each(|shared| self.visit(shared));
                Chain::unknown()
            }
        };
        if name != "_" {
            self.set_value(declared.unwrap_or(value));
            self.outline.close();
        }
    }

    fn field(&mut self, node: Node<'t>) {
        let Some(declared) = node.field("type") else { return };
        let own_name = embedded(node);
        if own_name.is_some() {
            let chain = self.type_of(declared);
            self.outline.supertype(chain, node.start());
        }
        for name in node.fields("name").map(Node::text).chain(own_name) {
            self.open(Kind::Field, name, node.span());
            let chain = self.type_of(declared);
            self.set_value(chain);
            self.outline.close();
        }
    }

    /// A method of an interface, an interface that it embeds, or a set of types.
    fn requirement(&mut self, node: Node<'t>) {
        if node.kind() == "method_elem" {
            let signature = signature(node, self.outline);
            self.open(Kind::Method, node.text_of("name"), node.span()).signature = signature;
            self.callable(node);
            return self.outline.close();
        }
        match node.children().collect::<Vec<_>>()[..] {
            [only] if matches!(head(only).kind(), "type_identifier" | "qualified_type") => {
                let chain = self.type_name(only);
                self.outline.supertype(chain, node.start());
            }
            _ => self.children(node),
        }
    }

    fn callable(&mut self, node: Node<'t>) {
        let result = self.signature_and_body(node);
        self.set_value(result);
    }

    fn parameters(&mut self, list: Option<Node<'t>>) -> Vec<(&'t str, Chain)> {
        let mut all = Vec::new();
        for node in list.into_iter().flat_map(Node::children) {
            let mut chain = node.field("type").map_or_else(Chain::unknown, |it| self.type_of(it));
            if node.kind() == "variadic_parameter_declaration" {
                chain = chain.collection();
            }
            all.extend(node.fields("name").skip(1).map(|name| (name.text(), chain.clone())));
            all.push((node.text_of("name"), chain));
        }
        all
    }

    /// A value of a type parameter has the methods of its constraint.
    fn type_parameters(&mut self, owner: Node<'t>) {
        let all = owner.field("type_parameters").into_iter().flat_map(Node::children);
        for name in all.clone().flat_map(|it| it.fields("name")) {
            self.outline.local(name.text(), Chain::unknown());
        }
        for node in all {
            let Some(constraint) = node.field("type") else { continue };
            let chain = self.type_of(constraint);
            if !matches!(constraint.text(), "any" | "comparable") {
                node.fields("name").for_each(|it| self.outline.local(it.text(), chain.clone()));
            }
        }
    }

    fn open(&mut self, kind: Kind, name: &str, span: Range<usize>) -> &mut Symbol {
        let symbol = self.outline.open(kind, name, span);
        symbol.overrides =
            if kind == Kind::Method { Overrides::BySignature } else { Overrides::Nothing };
        symbol.role = symbol.role.min(Role::Support);
        if !name.starts_with(char::is_uppercase) {
            symbol.visibility = Visibility::Package;
        }
        symbol
    }

    /// Only this reader knows the fields of a record.
    fn set_value(&mut self, value: Chain) {
        if !value.names().next().is_some_and(|first| self.records.contains_key(first)) {
            self.outline.set_value(value);
        }
    }
}

/// A declaration of one name takes in its keyword.
fn span(declaration: Node, spec: Node) -> Range<usize> {
    if declaration.span().end == spec.span().end { declaration.span() } else { spec.span() }
}

/// The name that a package outside the repository most likely declares.
fn likely_name(path: &str) -> &str {
    let is_version =
        |part: &str| part.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok());
    let last = path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path);
    let last = last.strip_prefix("go-").unwrap_or(last);
    last.split(['.', '-']).next().unwrap_or(last)
}

fn is_test_name(name: &str) -> bool {
    let prefixes = ["Test", "Benchmark", "Fuzz", "Example"];
    name != "TestMain" && prefixes.iter().any(|prefix| starts_with_word(name, prefix))
}

fn starts_with_word(name: &str, word: &str) -> bool {
    name.strip_prefix(word).is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}

/// The standard library looks for these on any value that it prints, encodes, sorts or serves.
fn is_called_by_the_library(method: &str) -> bool {
    starts_with_word(method, "Marshal")
        || starts_with_word(method, "Unmarshal")
        || matches!(
            method,
            "String" | "GoString" | "Error" | "Unwrap" | "Less" | "Swap" | "ServeHTTP"
        )
}
