//! Expressions: what they name, and the type of their value where it can be told.

use super::reader::{Reader, is_capitalised, name, name_of};
use super::standard::{self, Holder};
use super::types::{head, holding, tuple};
use crate::facts::Chain;
use crate::language::syntax::Node;

impl Reader<'_> {
    pub(super) fn expression(&mut self, node: Node) -> Chain {
        let value = match node.kind() {
            "identifier" | "self" if self.outline.is_local(name(node)) => {
                self.outline.name(name(node))
            }
            "identifier" | "scoped_identifier" => self.value_path(node),
            "call_expression" => self.call(node),
            "field_expression" => self.member(node, false).1,
            "struct_expression" => self.struct_literal(node),
            "macro_invocation" => self.macro_call(node),
            "closure_expression" => self.closure(node, Chain::unknown()),
            "try_expression" => self.children(node).member(standard::UNWRAP).call(),
            "await_expression" => self.children(node).member(standard::AWAIT).call(),
            "index_expression" => self.index(node),
            "reference_expression"
            | "parenthesized_expression"
            | "unsafe_block"
            | "unary_expression" => self.children(node),
            "type_cast_expression" => {
                self.field_value(node, "value");
                self.field_type(node, "type")
            }
            "tuple_expression" => tuple(
                node.children()
                    .filter(|it| it.kind() != "attribute_item")
                    .map(|it| self.expression(it)),
            ),
            "if_expression" | "while_expression" => self.conditional(node),
            "match_expression" => self.match_arms(node),
            "expression_statement" if node.child(";").is_none() => self.children(node),
            "block" => self.scoped(|reader| reader.children(node)),
            "string_literal" | "raw_string_literal" | "char_literal" | "integer_literal"
            | "float_literal" | "boolean_literal" => Chain::foreign(),
            _ => {
                self.control(node);
                Chain::unknown()
            }
        };
        // Each step of a long chain is recorded, and must not repeat all those before it.
        if value.is_telling() { value } else { Chain::unknown() }
    }

    pub(super) fn field_value(&mut self, node: Node, field: &'static str) -> Chain {
        node.field(field).map_or(Chain::unknown(), |it| self.expression(it))
    }

    pub(super) fn scoped<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        self.outline.enter();
        let result = read(self);
        self.outline.leave();
        result
    }

    /// What declares local variables, and all else that has no value to follow.
    fn control(&mut self, node: Node) {
        match node.kind() {
            "let_declaration" | "let_condition" => {
                let value = self.field_value(node, "value");
                self.field_value(node, "alternative");
                let declared = match node.field("type").map(|it| (it.text(), it)) {
                    None | Some(("_", _)) => value,
                    Some(("Vec<_>", _)) => {
                        holding(Chain::foreign(), "Vec", &value.member(standard::ELEMENT).call())
                    }
                    Some((_, written)) => self.type_of(written),
                };
                self.field_pattern(node, declared);
            }
            "for_expression" => {
                let element = self.field_value(node, "value").member(standard::ELEMENT).call();
                self.arm(node, element, "body");
            }
            "label" | "lifetime" => {}
            _ => drop(self.children(node)),
        }
    }

    fn conditional(&mut self, node: Node) -> Chain {
        let fields = ["condition", "body", "consequence"];
        let [.., value] = self.scoped(|reader| fields.map(|it| reader.field_value(node, it)));
        self.field_value(node, "alternative");
        value
    }

    /// All arms have one type, so the first that tells of it will do.
    fn match_arms(&mut self, node: Node) -> Chain {
        let (matched, mut result) = (self.field_value(node, "value"), Chain::unknown());
        for arm in node.field("body").into_iter().flat_map(Node::children) {
            let value = self.arm(arm, matched.clone(), "value");
            if !result.is_telling() {
                result = value;
            }
        }
        result
    }

    fn arm(&mut self, node: Node, value: Chain, body: &'static str) -> Chain {
        self.scoped(|reader| {
            reader.field_pattern(node, value);
            reader.field_value(node, body)
        })
    }

    /// A constant, a variant or a function that is not called here.
    fn value_path(&mut self, node: Node) -> Chain {
        let chain = self.path(node);
        // Whoever names a function has it called.
        self.refer(chain.clone().call(), node);
        if is_capitalised(head(node)) && !matches!(head(node), "None" | "Pending") {
            chain
        } else {
            Chain::unknown()
        }
    }

    fn call(&mut self, node: Node) -> Chain {
        let (Some(mut callee), Some(arguments)) = (node.field("function"), node.field("arguments"))
        else {
            return Chain::unknown();
        };
        if callee.kind() == "generic_function" {
            self.field_type(callee, "type_arguments");
            callee = callee.field("function").unwrap_or(callee);
        }
        match callee.kind() {
            "field_expression" => self.method_call(callee, arguments),
            "identifier" | "scoped_identifier" if !self.outline.is_local(name(callee)) => {
                self.path_call(callee, arguments)
            }
            _ => {
                self.expression(callee);
                self.children(arguments);
                Chain::unknown()
            }
        }
    }

    fn method_call(&mut self, callee: Node, arguments: Node) -> Chain {
        let (receiver, result) = self.member(callee, true);
        let last = arguments
            .children()
            .last()
            .filter(|_| standard::hands_content(name_of(callee, "field")));
        for argument in arguments.children().filter(|it| it.kind() != "attribute_item") {
            if argument.kind() == "closure_expression"
                && last.is_some_and(|it| it.start() == argument.start())
            {
                self.closure(argument, receiver.clone().member(standard::ARGUMENT).call());
            } else {
                self.expression(argument);
            }
        }
        result
    }

    fn path_call(&mut self, callee: Node, arguments: Node) -> Chain {
        let function = self.path(callee);
        self.refer(function.clone().call(), callee);
        let argument = self.children(arguments);
        let owner = callee.field("path");
        match (owner.map_or("", head), head(callee)) {
            ("", "Some" | "Ok") | ("Poll", "Ready") => {
                holding(Chain::foreign(), "Option", &argument)
            }
            ("Arc" | "Rc", "clone" | "make_mut") | ("mem", "take") => argument,
            ("", "Err") => Chain::unknown(),
            ("Box", "pin") | ("Pin", "new" | "new_unchecked") => {
                holding(Chain::foreign(), "Pin", &argument)
            }
            ("Default", "default") => Chain::unknown(),
            (holder, "new")
                if matches!(Holder::named(holder), Some(Holder::Pointer | Holder::Lock))
                    && !holder.contains("Lazy") =>
            {
                holding(owner.map_or(Chain::foreign(), |it| self.path(it)), holder, &argument)
            }
            (_, last) if is_capitalised(last) => {
                for (position, argument) in arguments.children().enumerate() {
                    self.refer(function.clone().member(&position.to_string()), argument);
                }
                function
            }
            _ => function.call(),
        }
    }

    /// The receiver of a field or a method, and the field or the method's result.
    fn member(&mut self, node: Node, is_called: bool) -> (Chain, Chain) {
        let receiver = self.field_value(node, "value");
        let member = receiver.clone().member(name_of(node, "field"));
        let member = if is_called { member.call() } else { member };
        self.refer(member.clone(), node.field("field").unwrap_or(node));
        (receiver, member)
    }

    fn index(&mut self, node: Node) -> Chain {
        let mut parts = node.children();
        let (Some(whole), Some(index)) = (parts.next(), parts.next()) else {
            return Chain::unknown();
        };
        let whole = self.expression(whole);
        self.expression(index);
        if index.kind() == "range_expression" {
            whole
        } else {
            whole.member(standard::INDEX).call()
        }
    }

    fn struct_literal(&mut self, node: Node) -> Chain {
        let owner = self.field_type(node, "name");
        let Some(body) = node.field("body") else { return owner };
        for part in body.children() {
            let short =
                part.child("identifier").filter(|_| part.kind() == "shorthand_field_initializer");
            if let Some(field) = part.field("field").or(short) {
                self.refer(owner.clone().member(name(field)), field);
            }
            self.children(part);
        }
        owner
    }

    fn closure(&mut self, node: Node, mut first: Chain) -> Chain {
        self.scoped(|reader| {
            for parameter in node.field("parameters").into_iter().flat_map(Node::children) {
                reader.pattern(parameter, std::mem::replace(&mut first, Chain::unknown()));
            }
            reader.field_type(node, "return_type");
            reader.field_value(node, "body");
        });
        Chain::unknown()
    }
}
