//! Walks a syntax tree, and tells the outline what it declares and uses.
//!
//! The parser's visitor does the walking. This file sends each node that matters to its reader.

mod classes;
mod commonjs;
mod declarations;
mod expressions;
mod functions;
mod imports;
mod remains;
mod types;

use std::cell::Cell;

use oxc_allocator::Vec as List;
use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::{GetSpan, Span};
use oxc_syntax::scope::{ScopeFlags, ScopeId};
use rustc_hash::FxHashSet;

use self::commonjs::Exports;
use self::declarations::Level;
use self::imports::Mention;
use super::tokens::Token;
use super::{is_declaration, is_javascript};
use crate::facts::{Chain, Name, Outline, Role, Symbol, Visibility};
use crate::{Fault, Kind};

/// The parser builds `a + b + c` in a loop, but the walk over it recurses.
const DEEPEST: usize = 20_000;

pub(super) struct Reader<'r> {
    outline: &'r mut Outline,
    text: &'r str,
    is_javascript: bool,
    is_declaration: bool,
    is_module: bool,
    /// Whether the code here declares what exists elsewhere.
    is_ambient: bool,
    /// Whether the interfaces here add to those of another module.
    is_augmenting: bool,
    /// Whether the code here runs later than the file loads.
    is_deferred: bool,
    this: Chain,
    /// What the `return` statements of the innermost function have given so far.
    returned: Option<Chain>,
    /// The members of the class whose constructor this is, where assigning to one declares it.
    members: Option<FxHashSet<Name>>,
    /// The names after `infer` in the conditional types around here.
    inferred: Vec<Name>,
    mentions: Vec<Mention>,
    exports: Exports,
    depth: usize,
}

impl<'r> Reader<'r> {
    pub(super) fn new(path: &str, text: &'r str, outline: &'r mut Outline) -> Self {
        Self {
            outline,
            text,
            is_javascript: is_javascript(path),
            is_declaration: is_declaration(path),
            is_module: false,
            is_ambient: is_declaration(path),
            is_augmenting: false,
            is_deferred: false,
            this: Chain::unknown(),
            returned: None,
            members: None,
            inferred: Vec::new(),
            mentions: Vec::new(),
            exports: Exports::default(),
            depth: 0,
        }
    }

    /// `broken` are the statements that had to be left out of the program.
    pub(super) fn read(mut self, program: &Program, broken: &[&[Token]]) {
        self.is_module = program.body.iter().any(Statement::is_module_declaration);
        self.reference_comments(program);
        let level = if self.is_declaration && !self.is_module {
            Level::Module(Visibility::Package)
        } else {
            self.level_of(&program.body)
        };
        self.statements(&program.body, level);
        broken.iter().for_each(|tokens| self.remains(tokens));
        self.finish_exports();
        self.bind_mentions();
    }

    fn open(&mut self, kind: Kind, name: &str, span: Span, visibility: Visibility) -> &mut Symbol {
        let symbol = self.outline.open(kind, name, span.start as usize..span.end as usize);
        symbol.visibility = visibility;
        // A runner runs the file, and none of its symbols.
        symbol.role = symbol.role.min(Role::Support);
        symbol
    }

    fn refer(&mut self, chain: Chain, span: Span) {
        self.outline.refer(chain, span.start as usize);
    }

    fn deeper(&mut self, read: impl FnOnce(&mut Self) -> Chain) -> Chain {
        if self.depth == DEEPEST {
            self.outline.fail(Fault::TooDeep);
            return Chain::unknown();
        }
        self.depth += 1;
        let chain = read(self);
        self.depth -= 1;
        chain
    }
}

impl<'a> Visit<'a> for Reader<'_> {
    fn enter_scope(&mut self, _: ScopeFlags, _: &Cell<Option<ScopeId>>) {
        self.outline.enter();
    }

    fn leave_scope(&mut self) {
        self.outline.leave();
    }

    fn visit_statements(&mut self, statements: &List<'a, Statement<'a>>) {
        self.statements(statements, Level::Local);
    }

    fn visit_variable_declaration(&mut self, declaration: &VariableDeclaration<'a>) {
        self.variables(declaration, declaration.span, Level::Local);
    }

    fn visit_return_statement(&mut self, statement: &ReturnStatement<'a>) {
        if let Some(argument) = &statement.argument {
            let value = self.evaluate(argument);
            self.returned = Some(agreed(self.returned.take(), value));
        }
    }

    fn visit_function(&mut self, function: &Function<'a>, _: ScopeFlags) {
        self.function(function, Chain::unknown());
    }

    fn visit_class(&mut self, class: &Class<'a>) {
        self.class_expression(class);
    }

    fn visit_formal_parameter(&mut self, parameter: &FormalParameter<'a>) {
        self.parameter(parameter);
    }

    fn visit_binding_identifier(&mut self, name: &BindingIdentifier<'a>) {
        self.outline.local(&name.name, Chain::unknown());
    }

    fn visit_expression(&mut self, expression: &Expression<'a>) {
        self.evaluate(expression);
    }

    fn visit_identifier_reference(&mut self, name: &IdentifierReference<'a>) {
        if !self.outline.is_local(&name.name) {
            let chain = self.value_name(&name.name, name.span);
            self.refer(chain, name.span);
        }
    }

    fn visit_member_expression(&mut self, member: &MemberExpression<'a>) {
        let chain = self.member(member);
        self.refer(chain, member.span());
    }

    fn visit_jsx_member_expression(&mut self, member: &JSXMemberExpression<'a>) {
        let chain = self.element_name(member);
        self.refer(chain, member.span);
    }

    fn visit_jsx_closing_element(&mut self, _: &JSXClosingElement<'a>) {}

    fn visit_ts_type(&mut self, node: &TSType<'a>) {
        self.read_type(node);
    }

    fn visit_ts_type_parameter_declaration(&mut self, list: &TSTypeParameterDeclaration<'a>) {
        self.type_parameters(list);
    }
}

/// The value that several places give, if they all give the same.
fn agreed(earlier: Option<Chain>, value: Chain) -> Chain {
    if earlier.is_some_and(|earlier| earlier != value) { Chain::unknown() } else { value }
}
