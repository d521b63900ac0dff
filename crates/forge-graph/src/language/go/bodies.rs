//! Statements and expressions.

use super::Reader;
use crate::Kind;
use crate::facts::Chain;
use crate::language::syntax::Node;

impl<'t> Reader<'_, 't> {
    pub(super) fn children(&mut self, node: Node<'t>) {
        node.children().for_each(|child| self.visit(child));
    }

    pub(super) fn visit(&mut self, node: Node<'t>) {
        if matches!(node.kind(), "package_clause" | "import_declaration") {
            self.outline.heading(node.span());
        }
        match node.kind() {
            "identifier"
            | "selector_expression"
            | "call_expression"
            | "index_expression"
            | "composite_literal"
            | "func_literal" => drop(self.evaluate(node)),
            "type_identifier" | "qualified_type" | "generic_type" => drop(self.type_of(node)),
            "package_clause" => node.children().for_each(|it| self.outline.set_package(it.text())),
            "import_spec" => self.import(node),
            "function_declaration" => self.function(node),
            "method_declaration" => self.method(node),
            "type_declaration" => self.types(node),
            "var_declaration" => self.values(node, Kind::Variable),
            "const_declaration" => self.values(node, Kind::Constant),

            "parameter_declaration" | "variadic_parameter_declaration" => {
                node.fields("type").for_each(|declared| self.visit(declared))
            }
            "block"
            | "if_statement"
            | "for_statement"
            | "expression_switch_statement"
            | "expression_case"
            | "default_case"
            | "communication_case" => self.in_block(|this| this.children(node)),
            "type_switch_statement" => self.in_block(|this| this.type_switch(node)),
            "short_var_declaration" | "receive_statement" | "range_clause"
                if node.child(":=").is_some() =>
            {
                self.short_declaration(node)
            }
            _ => self.children(node),
        }
    }

    /// Records what an expression uses, and says what it is.
    pub(super) fn evaluate(&mut self, node: Node<'t>) -> Chain {
        let chain = self.chain(node);
        if node.kind() != "identifier" || !self.outline.is_local(node.text()) {
            self.outline.refer(chain.clone(), node.start());
        }
        chain
    }

    pub(super) fn evaluate_all(&mut self, list: Option<Node<'t>>) -> Vec<Chain> {
        list.into_iter().flat_map(Node::children).map(|it| self.evaluate(it)).collect()
    }

    /// Declares local names. Of a call's several results, only the first is known.
    pub(super) fn bind(
        &mut self,
        names: impl Iterator<Item = Node<'t>>,
        values: Vec<Chain>,
        declared: Option<Chain>,
    ) {
        let mut values = values.into_iter();
        for name in names {
            let value = declared.clone().or(values.next());
            self.outline.local(name.text(), value.unwrap_or_else(Chain::unknown));
        }
    }

    fn short_declaration(&mut self, node: Node<'t>) {
        let values = match (node.kind(), node.field("right")) {
            ("range_clause", Some(all)) => vec![Chain::unknown(), self.evaluate(all).element()],
            ("receive_statement", Some(received)) => vec![self.evaluate(received)],
            (_, list) => self.evaluate_all(list),
        };
        self.bind(node.fields("left").flat_map(Node::children), values, None);
    }

    /// In a case of one type the variable has that type, and in any other its own.
    fn type_switch(&mut self, node: Node<'t>) {
        node.fields("initializer").for_each(|statement| self.visit(statement));
        let value = node.field("value").map_or_else(Chain::unknown, |it| self.evaluate(it));
        for case in node.children().filter(|it| matches!(it.kind(), "type_case" | "default_case")) {
            let types = case.children().filter(|it| it.field_name() == "type");
            let mut types: Vec<Chain> = types.map(|it| self.type_of(it)).collect();
            let narrowed = types.pop().filter(|_| types.is_empty());
            self.in_block(|this| {
                this.outline
                    .local(node.text_of("alias"), narrowed.unwrap_or_else(|| value.clone()));
                case.child("statement_list").into_iter().for_each(|body| this.children(body));
            });
        }
    }

    fn chain(&mut self, node: Node<'t>) -> Chain {
        match node.kind() {
            "identifier" if node.text() == "_" => Chain::unknown(),
            "identifier" => self.outline.name(node.text()),
            "selector_expression" => {
                let owner = self.operand(node);
                self.select(owner, node.text_of("field"))
            }
            "call_expression" => self.call(node),
            "index_expression" => {
                node.fields("index").for_each(|index| self.visit(index));
                self.operand(node).element()
            }
            "slice_expression" => {
                node.children().skip(1).for_each(|bound| self.visit(bound));
                self.operand(node)
            }
            "unary_expression" if node.text_of("operator") == "<-" => self.operand(node).element(),
            "unary_expression" => self.operand(node),
            "parenthesized_expression" if node.children().count() == 1 => {
                node.children().next().map_or_else(Chain::unknown, |inner| self.chain(inner))
            }
            "type_assertion_expression" | "type_conversion_expression" | "composite_literal" => {
                let declared = node.field("type");
                let chain = declared.map_or_else(Chain::unknown, |it| self.type_of(it));
                node.fields("operand").for_each(|operand| self.visit(operand));
                node.fields("body").for_each(|body| self.literal(body, &chain, declared));
                // The grammar takes `f[T](x)` for a conversion, and a call of a type is one too.
                let may_be_call = node.kind() == "type_conversion_expression"
                    && declared.is_some_and(|it| it.kind() == "generic_type");
                match declared.filter(|_| may_be_call) {
                    Some(callee) if self.outline.is_local(callee.text_of("type")) => {
                        Chain::unknown()
                    }
                    Some(_) => chain.call(),
                    None => chain,
                }
            }
            "func_literal" => self.function_value(node),
            "interpreted_string_literal" | "raw_string_literal" | "int_literal" => Chain::foreign(),
            _ => {
                self.visit(node);
                Chain::unknown()
            }
        }
    }

    fn operand(&mut self, node: Node<'t>) -> Chain {
        node.field("operand").map_or_else(Chain::unknown, |operand| self.chain(operand))
    }

    fn call(&mut self, node: Node<'t>) -> Chain {
        let Some(mut callee) = node.field("function") else { return Chain::unknown() };
        node.fields("type_arguments").for_each(|arguments| self.children(arguments));
        // A generic function with its type argument, or one of several functions.
        if callee.kind() == "index_expression" {
            callee.fields("index").for_each(|index| self.visit(index));
            callee = callee.field("operand").unwrap_or(callee);
        }
        let mut arguments = node.fields("arguments").flat_map(Node::children);
        let result = match callee.text() {
            name if callee.kind() == "identifier" && self.outline.is_local(name) => {
                self.outline.name(name).element()
            }
            "new" | "make" | "append" => {
                self.visit(callee);
                arguments.next().map_or_else(Chain::unknown, |first| self.type_of(first))
            }
            // An `atomic.Pointer` is foreign, and what it holds need not be.
            _ if callee.text_of("field") == "Load" && node.text_of("arguments") == "()" => {
                let call = self.chain(callee).call();
                self.outline.refer(call, node.start());
                Chain::unknown()
            }
            _ => self.chain(callee).call(),
        };
        arguments.for_each(|argument| self.visit(argument));
        result
    }

    /// The braces of a value of type `owner`, which an element of another literal leaves unwritten.
    fn literal(&mut self, body: Node<'t>, owner: &Chain, written: Option<Node<'t>>) {
        for element in body.children() {
            if let Some(key) = element.field("key").and_then(|key| key.children().next()) {
                self.key(key, owner, written);
            }
            for value in element.field("value").unwrap_or(element).children() {
                match value.kind() {
                    "literal_value" => self.literal(value, &owner.clone().element(), None),
                    _ => self.visit(value),
                }
            }
        }
    }

    fn key(&mut self, key: Node<'t>, owner: &Chain, written: Option<Node<'t>>) {
        let name = key.text();
        match key.kind() {
            "literal_value" => {
                let declared = written.and_then(|map| map.field("key"));
                let chain = declared.map_or_else(Chain::unknown, |it| self.type_of(it));
                self.literal(key, &chain, declared);
            }
            "identifier" if self.record_of(owner).is_some() => {}
            // No field of another package's type can be named so.
            "identifier"
                if written.is_some_and(|it| it.kind() == "qualified_type")
                    && !name.starts_with(char::is_uppercase) =>
            {
                self.visit(key)
            }
            "identifier" if self.outline.is_local(name) => {
                self.outline.refer(owner.clone().member(name), key.start())
            }
            "identifier" => self.outline.refer(owner.clone().key(name), key.start()),
            _ => self.visit(key),
        }
    }

    fn in_block(&mut self, read: impl FnOnce(&mut Self)) {
        self.outline.enter();
        read(self);
        self.outline.leave();
    }
}
