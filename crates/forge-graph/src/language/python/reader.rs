//! Walks a Python file's syntax.

use crate::facts::{Binds, Chain, Import, Outline, Role, Seen, Start};
use crate::language::syntax::Node;
use crate::{Kind, Timing};

pub(super) fn read(root: Node, outline: &mut Outline) {
    Reader { outline, place: Place::Module, timing: Timing::Load, globals: Vec::new() }
        .children(root);
}

struct Reader<'o, 't> {
    outline: &'o mut Outline,
    place: Place,
    /// Of an import here.
    timing: Timing,
    /// What the current function declares `global`.
    globals: Vec<&'t str>,
}

/// What an assignment makes.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Module,
    Class,
    /// `__init__`, where it can also make a field.
    Constructor,
    Function,
}

impl<'t> Reader<'_, 't> {
    fn children(&mut self, node: Node<'t>) {
        node.children().for_each(|child| self.visit(child));
    }

    fn visit_field(&mut self, node: Node<'t>, field: &'static str) {
        node.fields(field).for_each(|child| self.visit(child));
    }

    fn visit(&mut self, node: Node<'t>) {
        if matches!(
            node.kind(),
            "import_statement" | "import_from_statement" | "future_import_statement"
        ) {
            self.outline.heading(node.span());
        }
        match node.kind() {
            "identifier" | "attribute" | "call" => drop(self.evaluate(node)),
            "import_statement" => node.fields("name").for_each(|name| self.import(name)),
            "import_from_statement" => self.import_from(node),
            "future_import_statement" => {
                self.outline.import(Import::of("__future__"), node.start())
            }
            "decorated_definition" => match node.field("definition") {
                Some(definition) => self.define(definition, node),
                None => self.children(node),
            },
            "function_definition" | "class_definition" => self.define(node, node),
            "assignment" => drop(self.assign(node)),
            "type_alias_statement" => self.alias(node),
            "named_expression" => self.bind_fields(node, "name", "value"),
            "for_statement" => {
                self.visit_field(node, "right");
                node.fields("left").for_each(|target| self.bind(target, Chain::unknown()));
                self.visit_field(node, "body");
                self.visit_field(node, "alternative");
            }
            "as_pattern" => {
                node.children().take(1).for_each(|value| self.visit(value));
                node.children().skip(1).for_each(|target| self.bind(target, Chain::unknown()));
            }
            "if_statement"
                if node.text_of("condition").rsplit('.').next() == Some("TYPE_CHECKING") =>
            {
                let outer = std::mem::replace(&mut self.timing, Timing::TypeOnly);
                self.visit_field(node, "consequence");
                self.timing = outer;
                self.visit_field(node, "alternative");
            }
            "lambda" => self.in_block(|this| {
                node.field("parameters")
                    .into_iter()
                    .flat_map(Node::children)
                    .for_each(|it| this.parameter(it, None));
                this.visit_field(node, "body");
            }),
            "list_comprehension"
            | "set_comprehension"
            | "dictionary_comprehension"
            | "generator_expression" => {
                self.in_block(|this| this.comprehension(node));
            }
            "global_statement" | "nonlocal_statement" => {
                self.globals.extend(node.children().map(Node::text))
            }
            "keyword_argument" => self.visit_field(node, "value"),
            "keyword_pattern" => node.children().skip(1).for_each(|pattern| self.visit(pattern)),
            "type" => drop(self.annotation(node)),
            // In a `case`, a lone name captures, and a class is followed by its fields.
            "dotted_name"
                if node.children().count() == 1 && node.text().starts_with(char::is_lowercase) =>
            {
                self.outline.assign(node.text(), Chain::unknown());
            }
            "dotted_name" => self.outline.refer(self.dotted(node.text()), node.start()),
            _ => self.children(node),
        }
    }

    /// Records what an expression uses, and says what it is.
    fn evaluate(&mut self, node: Node<'t>) -> Chain {
        let chain = self.chain(node);
        if node.kind() != "identifier" || !self.outline.is_local(node.text()) {
            self.outline.refer(chain.clone(), node.start());
        }
        chain
    }

    fn chain(&mut self, node: Node<'t>) -> Chain {
        let mut of_field =
            |field| node.field(field).map_or_else(Chain::unknown, |it| self.chain(it));
        match node.kind() {
            "identifier" => self.outline.name(node.text()),
            "attribute" => of_field("object").member(node.text_of("attribute")),
            "call" => {
                let callee = of_field("function");
                self.visit_field(node, "arguments");
                match node.text_of("function") {
                    "super" => Chain::at(Start::Super),
                    "list" | "dict" | "set" | "str" | "tuple" | "sorted" | "open" => {
                        Chain::foreign()
                    }
                    "import_module" | "importlib.import_module" | "__import__" => {
                        self.import_by_call(node)
                    }
                    name if name.ends_with(".usefixtures") => {
                        let strings = node.fields("arguments").flat_map(Node::children);
                        for name in strings.filter_map(|it| it.child("string_content")) {
                            self.outline.refer(Chain::path([name.text()]), name.start());
                        }
                        Chain::foreign()
                    }
                    _ => callee.call(),
                }
            }
            "await" | "parenthesized_expression" if node.children().count() == 1 => {
                node.children().next().map_or_else(Chain::unknown, |inner| self.chain(inner))
            }
            "assignment" => self.assign(node),
            kind => {
                self.visit(node);
                let is_literal = kind.ends_with("_comprehension")
                    || matches!(
                        kind,
                        "string"
                            | "concatenated_string"
                            | "integer"
                            | "float"
                            | "list"
                            | "dictionary"
                            | "set"
                            | "tuple"
                    );
                if is_literal { Chain::foreign() } else { Chain::unknown() }
            }
        }
    }

    /// Records what a type uses, and says what a value of it is.
    fn annotation(&mut self, node: Node<'t>) -> Chain {
        match node.kind() {
            "string" => {
                let text = node.child("string_content").map_or("", Node::text);
                let names = text
                    .split(|c: char| !c.is_alphanumeric() && !"._".contains(c))
                    .filter(|it| !it.is_empty());
                let chains: Vec<Chain> = names
                    .filter(|it| !matches!(*it, "None" | "Optional"))
                    .map(|it| self.dotted(it))
                    .collect();
                chains.iter().for_each(|chain| self.outline.refer(chain.clone(), node.start()));
                chains
                    .into_iter()
                    .next()
                    .filter(|_| text.matches('|').count() <= text.matches("None").count())
                    .unwrap_or_else(Chain::unknown)
            }
            "type" | "type_parameter" | "binary_operator" | "union_type" => {
                let mut chains: Vec<Chain> = node
                    .children()
                    .filter(|it| it.text() != "None")
                    .map(|it| self.annotation(it))
                    .collect();
                chains.pop().filter(|_| chains.is_empty()).unwrap_or_else(Chain::unknown)
            }
            "generic_type" | "subscript" => {
                let mut parts = node.children();
                let Some(head) = parts.next() else { return Chain::unknown() };
                let (outer, name) =
                    (self.annotation(head), head.text().rsplit('.').next().unwrap_or_default());
                let inner: Vec<Chain> =
                    parts.filter(|_| name != "Literal").map(|it| self.annotation(it)).collect();
                let is_wrapper = matches!(
                    name,
                    "Optional" | "Union" | "Final" | "ClassVar" | "Annotated" | "type" | "Type"
                );
                if is_wrapper {
                    inner.into_iter().next().unwrap_or_else(Chain::unknown)
                } else {
                    outer
                }
            }
            _ => match node.text().rsplit('.').next() {
                Some("Any" | "object") => Chain::unknown(),
                Some("Self") => Chain::at(Start::This),
                _ => self.evaluate(node),
            },
        }
    }

    fn dotted(&self, text: &str) -> Chain {
        let mut names = text.split('.').map(str::trim);
        let first = self.outline.name(names.next().unwrap_or_default());
        names.fold(first, Chain::member)
    }

    fn import(&mut self, node: Node<'t>) {
        let (module, alias) = aliased(node);
        let import = |specifier, name: &str| Import {
            binds: Binds::Name(name.into()),
            seen: Seen::Both,
            timing: Some(self.timing),
            ..Import::of(specifier)
        };
        match (alias, module.split_once('.')) {
            (None, Some((top, _))) => {
                let (whole, top) = (
                    Import { binds: Binds::Nothing, ..import(&module, "") },
                    Import { timing: None, ..import(top, top) },
                );
                self.outline.import(whole, node.start());
                self.outline.import(top, node.start());
            }
            _ => self.outline.import(import(&module, alias.unwrap_or(&module)), node.start()),
        }
    }

    fn import_from(&mut self, node: Node<'t>) {
        let base = Import {
            seen: Seen::Both,
            timing: Some(self.timing),
            ..Import::of(&squeezed(node.text_of("module_name")))
        };
        if node.child("wildcard_import").is_some() {
            self.outline.import(Import { binds: Binds::All, ..base.clone() }, node.start());
        }
        for name in node.fields("name") {
            let (name, alias) = aliased(name);
            let binds = Binds::Name(alias.unwrap_or(&name).into());
            self.outline.import(
                Import { path: Chain::path([&*name]), binds, ..base.clone() },
                node.start(),
            );
        }
    }

    /// Only a plain absolute name can be followed.
    fn import_by_call(&mut self, call: Node<'t>) -> Chain {
        let string = call
            .field("arguments")
            .and_then(|it| it.children().next())
            .filter(|it| it.kind() == "string" && it.children().count() == 3);
        let name = string.and_then(|it| it.child("string_content")).map(Node::text);
        if let Some(name) = name.filter(|name| {
            name.split('.').all(|part| {
                !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || c == '_')
            })
        }) {
            self.outline
                .import(Import { timing: Some(self.timing), ..Import::of(name) }, call.start());
        }
        Chain::unknown()
    }

    /// `whole` takes in the decorators.
    fn define(&mut self, node: Node<'t>, whole: Node<'t>) {
        let (name, decorators) =
            (node.text_of("name"), whole.children().filter(|it| it.kind() == "decorator"));
        let has = |word: &str| {
            decorators.clone().any(|it| {
                it.text().split('(').next().is_some_and(|it| it.trim_end().ends_with(word))
            })
        };
        let (kind, place) = match (node.kind(), self.place) {
            ("class_definition", _) => (Kind::Class, Place::Class),
            (_, Place::Class) if name == "__init__" => (Kind::Constructor, Place::Constructor),
            (_, Place::Class) if has("property") || has(".setter") => {
                (Kind::Field, Place::Function)
            }
            (_, Place::Class) => (Kind::Method, Place::Function),
            _ => (Kind::Function, Place::Function),
        };
        let is_member = self.place == Place::Class && kind != Kind::Class;
        let takes_fixtures =
            self.outline.role() != Role::Production && (name.starts_with("test") || has("fixture"));
        let option = |wanted: &str| {
            let calls = decorators.clone().filter_map(|it| it.child("call")?.field("arguments"));
            let mut options = calls.flat_map(Node::children).filter(|_| has("fixture"));
            options.find(|it| it.text_of("name") == wanted)?.field("value")
        };
        if let Some(alias) = option("name").and_then(|it| it.child("string_content")) {
            let (binds, path) = (Binds::Name(alias.text().into()), Chain::path([name]));
            self.outline
                .import(Import { binds, timing: None, ..Import::in_scope(path) }, alias.start());
        }
        let is_run_by_pytest = option("autouse").is_some_and(|it| it.text() != "False")
            || self.outline.role() != Role::Production && name.starts_with("pytest_");
        self.outline.open(kind, name, whole.span()).implicit =
            is_run_by_pytest || is_member && name.starts_with("__") && name.ends_with("__");
        decorators.clone().for_each(|decorator| self.children(decorator));
        for parameter in node.field("type_parameters").into_iter().flat_map(Node::children) {
            self.outline.local(
                parameter.text().split(':').next().unwrap_or_default().trim(),
                Chain::unknown(),
            );
        }
        node.field("superclasses")
            .into_iter()
            .flat_map(Node::children)
            .for_each(|base| self.base(base));
        let parameters = node.field("parameters").into_iter().flat_map(Node::children);
        for (index, parameter) in parameters.enumerate() {
            let is_self = index == 0 && is_member && !has("staticmethod");
            if takes_fixtures && !is_self {
                self.outline.refer(
                    Chain::path([parameter
                        .text()
                        .split([':', '='])
                        .next()
                        .unwrap_or_default()
                        .trim()]),
                    parameter.start(),
                );
            }
            self.parameter(parameter, is_self.then(|| Chain::at(Start::This)));
        }
        if let Some(result) = node.field("return_type") {
            let result = self.annotation(result);
            self.outline.set_value(result);
        }
        let timing =
            if place == Place::Class { self.timing } else { self.timing.max(Timing::Deferred) };
        let outer = (self.place, self.timing, std::mem::take(&mut self.globals));
        (self.place, self.timing) = (place, timing);
        self.visit_field(node, "body");
        (self.place, self.timing, self.globals) = outer;
        self.outline.close();
    }

    fn base(&mut self, node: Node<'t>) {
        let named =
            if node.kind() == "subscript" { node.field("value").unwrap_or(node) } else { node };
        if matches!(named.kind(), "identifier" | "attribute") && named.text() != "object" {
            let chain = self.chain(named);
            self.outline.supertype(chain, node.start());
            node.fields("subscript").for_each(|argument| drop(self.annotation(argument)));
        } else {
            self.visit(node);
        }
    }

    fn parameter(&mut self, node: Node<'t>, value: Option<Chain>) {
        self.visit_field(node, "value");
        let declared = node.field("type").map(|it| self.annotation(it));
        let mut name = node
            .field("name")
            .or(node.children().next().filter(|_| node.kind() == "typed_parameter"))
            .unwrap_or(node);
        let mut value = value.or(declared).unwrap_or_else(Chain::unknown);
        if let Some(inner) = name.child("identifier") {
            (name, value) = (inner, Chain::foreign());
        }
        self.outline.local(name.text(), value);
    }

    fn assign(&mut self, node: Node<'t>) -> Chain {
        let Some(left) = node.field("left") else { return Chain::unknown() };
        let is_symbol =
            left.kind() == "identifier" && matches!(self.place, Place::Module | Place::Class);
        if is_symbol {
            let symbol =
                self.outline.open(self.variable_kind(left.text()), left.text(), node.span());
            symbol.implicit = matches!(left.text(), "__all__" | "pytestmark" | "pytest_plugins");
        }
        let declared = node.field("type").map(|it| self.annotation(it));
        let given = node.field("right").map(|it| self.evaluate(it));
        let is_type_variable =
            node.field("right").is_some_and(|it| it.text_of("function").ends_with("TypeVar"));
        let value = declared.or(given).filter(|_| !is_type_variable).unwrap_or_else(Chain::unknown);
        if is_symbol {
            self.outline.set_value(value.clone());
            self.outline.close();
        } else if self.place == Place::Constructor
            && left.text_of("object") == "self"
            && value.is_telling()
        {
            self.outline.field_of_owner(left.text_of("attribute"), node.span()).value =
                Some(value.clone());
        } else if matches!(self.place, Place::Module | Place::Class)
            && left.children().all(|it| it.kind() == "identifier")
            && left.kind().contains("pattern")
        {
            for name in left.children() {
                self.outline.open(self.variable_kind(name.text()), name.text(), node.span());
                self.visit_field(node, "right");
                self.outline.close();
            }
        } else {
            self.bind(left, value.clone());
        }
        value
    }

    fn variable_kind(&self, name: &str) -> Kind {
        match self.place {
            Place::Class => Kind::Field,
            _ if name.contains(char::is_lowercase) => Kind::Variable,
            _ => Kind::Constant,
        }
    }

    fn alias(&mut self, node: Node<'t>) {
        let name = node.text_of("left").split('[').next().unwrap_or_default().trim();
        self.outline.open(Kind::Alias, name, node.span());
        let value = node.field("right").map_or_else(Chain::unknown, |it| self.annotation(it));
        self.outline.set_value(value);
        self.outline.close();
    }

    fn bind_fields(&mut self, node: Node<'t>, target: &'static str, value: &'static str) {
        let value = node.field(value).map_or_else(Chain::unknown, |it| self.evaluate(it));
        node.fields(target).for_each(|target| self.bind(target, value.clone()));
    }

    /// Gives a value to the names of an assignment's target.
    fn bind(&mut self, target: Node<'t>, value: Chain) {
        match target.kind() {
            "identifier" if !self.globals.contains(&target.text()) => {
                self.outline.assign(target.text(), value)
            }
            "identifier" | "attribute" | "subscript" => self.visit(target),
            _ => target.children().for_each(|part| self.bind(part, Chain::unknown())),
        }
    }

    fn comprehension(&mut self, node: Node<'t>) {
        for clause in node.children().filter(|it| it.field_name() != "body") {
            if clause.kind() == "for_in_clause" {
                self.visit_field(clause, "right");
                clause.fields("left").for_each(|target| self.bind(target, Chain::unknown()));
            } else {
                self.visit(clause);
            }
        }
        self.visit_field(node, "body");
    }

    fn in_block(&mut self, read: impl FnOnce(&mut Self)) {
        self.outline.enter();
        read(self);
        self.outline.leave();
    }
}

/// The name and the alias of `a.b as c`.
fn aliased(node: Node<'_>) -> (String, Option<&str>) {
    (squeezed(node.field("name").unwrap_or(node).text()), node.field("alias").map(Node::text))
}

/// A dotted name may have spaces and escaped line ends in it.
fn squeezed(name: &str) -> String {
    name.replace(|c: char| c.is_whitespace() || c == '\\', "")
}
