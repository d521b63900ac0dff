//! Statements: which of them declare symbols, and which only local names.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};

use super::functions::{hoist, is_callable};
use super::{Reader, agreed};
use crate::facts::{Binds, Chain, Import, Meaning, Start, Visibility};
use crate::language::typescript::GLOBAL;
use crate::{Kind, Timing};

/// How much text is read again, so that each name of a pattern depends on all of its value.
const MOST_REREAD: usize = 1 << 18;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Level {
    /// Functions and variables are symbols, and this is who can see them.
    Module(Visibility),
    /// They are local names, and what they use counts for the symbol around them.
    Local,
}

impl Level {
    pub(super) const EXPORTED: Self = Self::Module(Visibility::Public);
    pub(super) const PRIVATE: Self = Self::Module(Visibility::File);

    fn visibility(self) -> Visibility {
        match self {
            Self::Module(visibility) => visibility,
            Self::Local => Visibility::File,
        }
    }
}

impl Reader<'_> {
    pub(super) fn statements(&mut self, statements: &[Statement], level: Level) {
        if level == Level::Local {
            hoist(statements, self.outline);
        }
        let is_overload = |one: &Statement, next: &Statement| {
            function_of(one)
                .zip(function_of(next))
                .is_some_and(|(one, next)| one.body.is_none() && one.name() == next.name())
        };
        for group in statements.chunk_by(is_overload) {
            match (function_of(&group[0]), level) {
                (Some(_), Level::Module(_)) => self.overloads(group, level),
                _ => group.iter().for_each(|it| self.statement(it, level, statements)),
            }
        }
    }

    /// An ambient module exports all that it declares, unless it lists its exports.
    pub(super) fn level_of(&self, body: &[Statement]) -> Level {
        let is_list = |statement: &Statement| match statement {
            Statement::ExportDefaultDeclaration(export) => export.declaration.is_expression(),
            Statement::ExportNamedDeclaration(_) | Statement::TSExportAssignment(_) => true,
            _ => false,
        };
        if self.is_ambient && !body.iter().any(is_list) { Level::EXPORTED } else { Level::PRIVATE }
    }

    fn statement(&mut self, statement: &Statement, level: Level, siblings: &[Statement]) {
        let span = statement.span();
        if let Statement::ExportDeclaration(export) = statement {
            self.declaration(&export.declaration, span, Level::EXPORTED, siblings);
        } else if let Some(declaration) = statement.as_declaration() {
            self.declaration(declaration, span, level, siblings);
        } else if let Some(declaration) = statement.as_module_declaration() {
            self.module_declaration(declaration);
        } else if let Statement::ExpressionStatement(it) = statement
            && self.outline.current().is_none()
            && !self.is_deferred
        {
            self.top_expression(&it.expression, span, level);
        } else {
            walk::walk_statement(self, statement);
        }
    }

    fn declaration(
        &mut self,
        node: &Declaration,
        span: Span,
        level: Level,
        siblings: &[Statement],
    ) {
        let visibility = level.visibility();
        match node {
            Declaration::VariableDeclaration(it) => self.variables(it, span, level),
            Declaration::FunctionDeclaration(it) => drop(self.function(it, Chain::unknown())),
            Declaration::ClassDeclaration(it) => {
                self.class(it, it.id.as_ref().map_or("", |id| &id.name), span, visibility);
            }
            Declaration::TSTypeAliasDeclaration(it) => self.alias(it, span, visibility),
            Declaration::TSInterfaceDeclaration(it) => self.interface(it, span, visibility),
            Declaration::TSEnumDeclaration(it) => self.enumeration(it, span, visibility),
            Declaration::TSNamespaceDeclaration(it) => {
                let mut parts = siblings.iter().filter_map(namespace_of);
                let is_merged =
                    parts.any(|part| part.id.name == it.id.name && part.span != it.span);
                self.namespace(it, span, visibility, is_merged);
            }
            Declaration::TSExternalModuleDeclaration(it) => self.ambient_module(it),
            Declaration::TSGlobalDeclaration(it) => {
                self.open(Kind::Namespace, GLOBAL, span, Visibility::File);
                self.block(&it.body, true);
                self.outline.close();
            }
            Declaration::TSImportEqualsDeclaration(it) => self.import_equals(it, span != it.span),
        }
    }

    /// A function and its signatures are one symbol.
    fn overloads(&mut self, group: &[Statement], level: Level) {
        let span = group[0].span().merge(group[group.len() - 1].span());
        let name = function_of(&group[0]).and_then(Function::name);
        let visibility = match group[0] {
            Statement::ExportDefaultDeclaration(_) => self.default_export(name.as_deref(), span),
            Statement::ExportDeclaration(_) => Visibility::Public,
            _ => level.visibility(),
        };
        self.open(Kind::Function, name.as_deref().unwrap_or("default"), span, visibility);
        let mut result = None;
        for function in group.iter().filter_map(function_of) {
            result = Some(agreed(result, self.function(function, Chain::unknown())));
        }
        self.outline.set_value(result.unwrap_or_else(Chain::unknown));
        self.outline.close();
    }

    pub(super) fn variables(&mut self, all: &VariableDeclaration, span: Span, level: Level) {
        let kind = if all.kind.is_const() { Kind::Constant } else { Kind::Variable };
        for variable in &all.declarations {
            let span = if all.declarations.len() == 1 { span } else { variable.span };
            match (level, &variable.id) {
                (Level::Local, pattern) => {
                    let value = self.variable_value(variable);
                    self.bind(pattern, value);
                }
                (Level::Module(visibility), _) if self.bind_required(variable, visibility) => {}
                (Level::Module(visibility), BindingPattern::BindingIdentifier(id)) => {
                    let value = variable.init.as_ref().map(|it| self.past_exports(it, &id.name));
                    let declared = variable.type_annotation.as_deref();
                    self.named_value(kind, &id.name, span, visibility, declared, value);
                }
                (Level::Module(visibility), _) => {
                    self.destructure(kind, variable, span, visibility)
                }
            }
        }
    }

    /// A symbol that is given a value. It is a function or a class if the value is.
    pub(super) fn named_value(
        &mut self,
        kind: Kind,
        name: &str,
        span: Span,
        visibility: Visibility,
        declared: Option<&TSTypeAnnotation>,
        value: Option<&Expression>,
    ) {
        if let (None, Some(Expression::ClassExpression(class))) = (declared, value) {
            return self.class(class, name, span, visibility);
        }
        let kind = if is_callable(declared, value) { Kind::Function } else { kind };
        self.open(kind, name, span, visibility);
        self.initialise(declared, value, Chain::unknown());
        self.outline.close();
    }

    fn destructure(&mut self, kind: Kind, it: &VariableDeclarator, span: Span, seen: Visibility) {
        let names = it.id.get_binding_identifiers();
        if names.is_empty() || names.len() * span.size() as usize > MOST_REREAD {
            self.variable_value(it);
        }
        for id in &names {
            self.open(kind, &id.name, span, seen);
            if names.len() * span.size() as usize <= MOST_REREAD {
                let whole = self.variable_value(it);
                self.take_apart(&it.id, whole, &mut |reader, part, value| {
                    if part.span == id.span {
                        reader.refer(value.clone(), part.span);
                        reader.outline.set_value(value);
                    }
                });
            }
            self.outline.close();
        }
    }

    fn variable_value(&mut self, variable: &VariableDeclarator) -> Chain {
        let declared =
            variable.type_annotation.as_ref().map(|it| self.read_type(&it.type_annotation));
        let value = variable.init.as_ref().map(|it| self.evaluate(it));
        declared.or(value).unwrap_or_else(Chain::unknown)
    }

    fn enumeration(&mut self, node: &TSEnumDeclaration, span: Span, visibility: Visibility) {
        self.open(Kind::Enum, &node.id.name, span, visibility);
        for member in &node.body.members {
            let name = member.id.static_name();
            self.open(Kind::Variant, &name, member.span, Visibility::Public);
            member.initializer.iter().for_each(|it| self.visit_expression(it));
            self.outline.set_value(Chain::foreign());
            self.outline.close();
            self.outline.local(&name, Chain::at(Start::This).member(&name));
        }
        self.outline.close();
    }

    fn namespace(
        &mut self,
        it: &TSNamespaceDeclaration,
        span: Span,
        seen: Visibility,
        is_merged: bool,
    ) {
        self.open(Kind::Namespace, &it.id.name, span, seen);
        if is_merged {
            // Each part sees what the others export.
            let whole = Import::in_scope(Chain::empty().member_as(&it.id.name, Meaning::Namespace));
            let import = Import { binds: Binds::All, timing: None, ..whole };
            self.outline.import(import, span.start as usize);
        }
        let was_ambient = self.is_ambient;
        self.is_ambient |= it.declare;
        match &it.body {
            TSNamespaceDeclarationBody::TSModuleBlock(block) => self.block(block, false),
            TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => {
                self.namespace(inner, inner.span, Visibility::Public, false);
            }
        }
        self.is_ambient = was_ambient;
        self.outline.close();
    }

    /// In a module, `declare module "m"` adds to `m`. In a script it describes a package.
    fn ambient_module(&mut self, node: &TSExternalModuleDeclaration) {
        self.open(Kind::Namespace, &format!("\"{}\"", node.id.value), node.span, Visibility::File);
        if self.is_module {
            let whole = Import::of(&node.id.value);
            let import = Import { binds: Binds::All, timing: Some(Timing::TypeOnly), ..whole };
            self.outline.import(import, node.span.start as usize);
        }
        self.is_augmenting = self.is_module;
        node.body.iter().for_each(|body| self.block(body, true));
        self.is_augmenting = false;
        self.outline.close();
    }

    fn block(&mut self, block: &TSModuleBlock, is_ambient: bool) {
        let was_ambient = self.is_ambient;
        self.is_ambient |= is_ambient;
        self.statements(&block.body, self.level_of(&block.body));
        self.is_ambient = was_ambient;
    }
}

fn declaration_of<'s, 'a>(statement: &'s Statement<'a>) -> Option<&'s Declaration<'a>> {
    match statement {
        Statement::ExportDeclaration(export) => Some(&export.declaration),
        _ => statement.as_declaration(),
    }
}

fn function_of<'s, 'a>(statement: &'s Statement<'a>) -> Option<&'s Function<'a>> {
    match (statement, declaration_of(statement)) {
        (_, Some(Declaration::FunctionDeclaration(function))) => Some(function),
        (Statement::ExportDefaultDeclaration(export), _) => match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => Some(function),
            _ => None,
        },
        _ => None,
    }
}

fn namespace_of<'s, 'a>(statement: &'s Statement<'a>) -> Option<&'s TSNamespaceDeclaration<'a>> {
    match declaration_of(statement)? {
        Declaration::TSNamespaceDeclaration(namespace) => Some(namespace),
        _ => None,
    }
}
