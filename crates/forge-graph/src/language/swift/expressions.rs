//! Expressions, reduced to chains.

use super::types::is_type;
use super::{Reader, arguments, name_of};
use crate::facts::{Chain, Labels, Start};
use crate::language::syntax::Node;

/// A collection's methods whose closure is given each element.
const VISITORS: [&str; 12] = [
    "allSatisfy",
    "compactMap",
    "contains",
    "filter",
    "first",
    "firstIndex",
    "flatMap",
    "forEach",
    "last",
    "map",
    "removeAll",
    "sorted",
];
/// Its members that give one element.
const PICKERS: [&str; 6] =
    ["first", "last", "popLast", "randomElement", "removeFirst", "removeLast"];

impl Reader<'_> {
    /// Records what an expression uses, and says what it is.
    pub(super) fn evaluate(&mut self, node: Node) -> Chain {
        let chain = self.chain(node, false);
        if node.kind() != "simple_identifier" || !self.outline.is_local(name_of(node)) {
            self.outline.refer(chain.clone(), node.start());
        }
        chain
    }

    /// The same where a value of a known type is expected.
    pub(super) fn evaluate_as(&mut self, node: Node, expected: &Chain) -> Chain {
        self.expect(node, expected);
        self.evaluate(node)
    }

    /// Notes the type that an expression such as `.red` leaves unwritten.
    pub(super) fn expect(&mut self, node: Node, expected: &Chain) {
        if node.text().starts_with('.') {
            self.implied.insert(node.start() + 1, expected.clone());
        } else if node.kind() == "array_literal" {
            node.children().for_each(|it| self.expect(it, &expected.clone().element()));
        }
    }

    /// `first` is the type of its first parameter, unless it states one.
    pub(super) fn closure(&mut self, node: Node, first: Chain) {
        self.outline.enter();
        for capture in node.fields("captures").flat_map(Node::children) {
            let Some(name) = capture.field("name") else { continue };
            let value = self.evaluate(capture.field("value").unwrap_or(name));
            self.outline.local(name_of(name), value);
        }
        let signature = node.field("type");
        let list = signature.and_then(|it| it.child("lambda_function_type_parameters"));
        if signature.is_none() {
            self.outline.local("$0", first.clone());
        }
        let mut first = Some(first).filter(|_| list.is_some_and(|it| it.children().count() == 1));
        for parameter in list.into_iter().flat_map(Node::children) {
            let (name, declared) = self.parameter(parameter);
            let implied = first.take().filter(|_| !declared.is_telling());
            self.outline.local(name, implied.unwrap_or(declared));
        }
        let result = signature.and_then(|it| self.types_in(it).pop());
        let outer = std::mem::replace(&mut self.result, result.unwrap_or_else(Chain::unknown));
        node.children().filter(|it| it.field_name().is_empty()).for_each(|it| self.visit(it));
        self.result = outer;
        self.outline.leave();
    }

    fn chain(&mut self, node: Node, is_called: bool) -> Chain {
        match node.kind() {
            "simple_identifier" => match (self.implied.get(&node.start()), name_of(node)) {
                (Some(owner), name) => owner.clone().member(name),
                (None, name) if !is_called || name.starts_with('$') => self.name(name),
                (None, "Self") => Chain::at(Start::This),
                // Of a variable that is called, only that it hides a function is known.
                (None, name) if self.outline.is_local(name) => Chain::unknown(),
                (None, name) => Chain::path([name]),
            },
            "self_expression" => Chain::at(Start::This),
            "super_expression" => Chain::at(Start::Super),
            "navigation_expression" => {
                let (owner, name) = self.navigation(node);
                self.select(owner, name, is_called, node)
            }
            "call_expression" => self.call(node),
            "constructor_expression" => {
                node.child("constructor_suffix").into_iter().for_each(|it| self.pass(it, None));
                self.types_in(node).pop().unwrap_or_else(Chain::unknown)
            }
            "macro_invocation" => {
                let name = node.child("simple_identifier").map_or("", name_of);
                self.outline.refer(Chain::path([name]), node.start());
                node.child("call_suffix").into_iter().for_each(|it| self.pass(it, None));
                Chain::unknown()
            }
            "prefix_expression" => {
                let Some(target) = node.field("target") else { return Chain::unknown() };
                if node.text_of("operation") == "." {
                    self.implied.entry(target.start()).or_insert_with(Chain::unknown);
                }
                self.last_operand(node, is_called)
            }
            "postfix_expression" => {
                node.field("target").map_or_else(Chain::unknown, |it| self.chain(it, is_called))
            }
            "try_expression"
            | "await_expression"
            | "directly_assignable_expression"
            | "as_expression" => self.last_operand(node, is_called),
            // The grammar takes the variable in `copy.name` for the operator.
            "consume_expression" | "unsafe_expression" => {
                let variable = self.name(node.tokens().next().map_or("", Node::text));
                node.fields("expr").for_each(|operand| self.expect(operand, &variable));
                self.last_operand(node, is_called)
            }
            "tuple_expression" if node.children().count() == 1 => self.last_operand(node, false),
            "nil_coalescing_expression" => {
                let value = node.field("value").map_or_else(Chain::unknown, |it| self.evaluate(it));
                node.fields("if_nil").for_each(|it| drop(self.evaluate_as(it, &value)));
                value
            }
            "key_path_expression" => {
                node.children().next().map_or_else(Chain::unknown, |root| self.type_of(root))
            }
            "line_string_literal" | "multi_line_string_literal" | "raw_string_literal" => {
                self.children(node);
                Chain::path(["String"])
            }
            _ if is_type(node) => self.type_of(node),
            _ => {
                self.visit(node);
                Chain::unknown()
            }
        }
    }

    /// What a `.name` or a call applies to. The grammar reads `a + b.c()` as `(a + b.c)()`.
    fn target(&mut self, node: Node, is_called: bool) -> Chain {
        let is_operation =
            ["rhs", "end", "if_nil", "if_false"].iter().any(|it| node.field(it).is_some());
        match node.children().last().filter(|_| is_operation) {
            Some(last) => {
                node.children()
                    .filter(|it| it.start() < last.start())
                    .for_each(|it| self.visit(it));
                self.target(last, is_called)
            }
            None => self.chain(node, is_called),
        }
    }

    fn last_operand(&mut self, node: Node, is_called: bool) -> Chain {
        let Some(last) = node.children().last() else { return Chain::unknown() };
        node.children().filter(|it| it.start() < last.start()).for_each(|it| self.visit(it));
        if node.kind() == "tuple_expression" {
            self.chain(last, is_called)
        } else {
            self.target(last, is_called)
        }
    }

    fn navigation<'t>(&mut self, node: Node<'t>) -> (Chain, &'t str) {
        let target = node.children().next().filter(|it| it.kind() != "navigation_suffix");
        let owner = target.map_or_else(Chain::unknown, |it| self.target(it, false));
        (owner, node.field("suffix").and_then(|it| it.field("suffix")).map_or("", name_of))
    }

    fn select(&mut self, owner: Chain, name: &str, is_called: bool, node: Node) -> Chain {
        match name {
            "self" | "Type" => owner,
            _ if PICKERS.contains(&name) && !is_called => {
                self.outline.refer(owner.clone().member(name), node.start());
                owner.element()
            }
            _ => owner.member(name.trim_start_matches('$')),
        }
    }

    fn call(&mut self, node: Node) -> Chain {
        let (Some(callee), Some(suffix)) = (node.children().next(), node.child("call_suffix"))
        else {
            self.children(node);
            return Chain::unknown();
        };
        if suffix.text().starts_with('[') {
            let owner = self.target(callee, false);
            self.pass(suffix, None);
            return owner.element();
        }
        let mut labels =
            Labels::of(arguments(suffix).map(|it| it.field("name").map_or("", name_of)));
        if suffix.child("lambda_literal").is_some() {
            labels = labels.and_more();
        }
        let mut element = None;
        let result = match callee.kind() {
            "navigation_expression" => {
                let (owner, name) = self.navigation(callee);
                element = VISITORS.contains(&name).then(|| owner.clone().element());
                let call = owner.clone().member(name).call_labelled(labels);
                match name {
                    _ if PICKERS.contains(&name) => {
                        self.outline.refer(call, node.start());
                        owner.element()
                    }
                    _ => call,
                }
            }
            // As in `[Page]()`.
            "array_literal" | "dictionary_literal" => self.last_operand(callee, false).collection(),
            _ if callee.text() == "type" && suffix.text() == "(of: self)" => Chain::at(Start::This),
            _ => self.target(callee, true).call_labelled(labels),
        };
        self.pass(suffix, element);
        result
    }

    /// Reads a call's arguments. Its closure is given `element`.
    fn pass(&mut self, suffix: Node, element: Option<Chain>) {
        let values = arguments(suffix).flat_map(|it| it.fields("value"));
        for value in values.chain(suffix.children().filter(|it| it.kind() == "lambda_literal")) {
            match (value.kind(), &element) {
                ("lambda_literal", Some(element)) => self.closure(value, element.clone()),
                _ => self.visit(value),
            }
        }
    }
}
