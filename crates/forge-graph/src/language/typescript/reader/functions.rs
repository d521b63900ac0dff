//! Functions, their parameters and the local names in them.

use std::mem::replace;

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_syntax::scope::ScopeFlags;

use super::declarations::Level;
use super::{Reader, agreed};
use crate::facts::{Chain, Meaning, Outline};

/// Finds the `var` declarations of a function, which hold in all of it.
struct Vars<'v>(&'v mut Outline);

impl Reader<'_> {
    /// Reads a function, and gives its result.
    pub(super) fn function(&mut self, function: &Function, this: Chain) -> Chain {
        self.outline.enter();
        if let Some(id) = function.id.as_ref().filter(|_| function.is_expression()) {
            self.outline.local(&id.name, Chain::unknown());
        }
        function.type_parameters.iter().for_each(|it| self.type_parameters(it));
        let declared = function.this_param.as_ref().and_then(|it| it.type_annotation.as_ref());
        let this = declared.map_or(this, |it| self.read_type(&it.type_annotation));
        let outer = replace(&mut self.this, this);
        let result = self.run(&function.params, function.return_type.as_deref(), |reader| {
            function.body.iter().for_each(|body| reader.body(body, Level::Local));
        });
        self.this = outer;
        self.outline.leave();
        if function.generator && function.return_type.is_none() { Chain::foreign() } else { result }
    }

    /// `argument` is what it will be called with, where that is known.
    pub(super) fn arrow(
        &mut self,
        arrow: &ArrowFunctionExpression,
        argument: Option<Chain>,
    ) -> Chain {
        self.outline.enter();
        arrow.type_parameters.iter().for_each(|it| self.type_parameters(it));
        let result = self.run(&arrow.params, arrow.return_type.as_deref(), |reader| {
            if let Some((first, argument)) = arrow.params.items.first().zip(argument) {
                reader.bind(&first.pattern, argument);
            }
            match &arrow.body {
                ArrowFunctionBody::FunctionBody(body) => reader.body(body, Level::Local),
                body => reader.returned = body.as_expression().map(|it| reader.evaluate(it)),
            }
        });
        self.outline.leave();
        result
    }

    pub(super) fn body(&mut self, body: &FunctionBody, level: Level) {
        if level == Level::Local {
            Vars(self.outline).visit_statements(&body.statements);
        }
        self.statements(&body.statements, level);
    }

    fn run(
        &mut self,
        parameters: &FormalParameters,
        result: Option<&TSTypeAnnotation>,
        body: impl FnOnce(&mut Self),
    ) -> Chain {
        let (was_deferred, outer) = (replace(&mut self.is_deferred, true), self.returned.take());
        self.visit_formal_parameters(parameters);
        let declared = result.map(|it| self.read_type(&it.type_annotation));
        body(self);
        self.is_deferred = was_deferred;
        declared.or(replace(&mut self.returned, outer)).unwrap_or_else(Chain::unknown)
    }

    /// Reads the type and the value of the open symbol. A function's value is its result.
    pub(super) fn initialise(
        &mut self,
        declared: Option<&TSTypeAnnotation>,
        value: Option<&Expression>,
        this: Chain,
    ) {
        let is_function = is_callable(declared, value);
        let declared = declared.and_then(|it| match &it.type_annotation {
            node if is_function => self.result_type(node),
            node => Some(self.read_type(node)),
        });
        let value = value.map(|value| match value {
            Expression::FunctionExpression(function) => self.function(function, this),
            Expression::ArrowFunctionExpression(arrow) => self.arrow(arrow, None),
            value => self.evaluate(value),
        });
        self.outline.set_value(declared.or(value).unwrap_or_else(Chain::unknown));
    }

    /// Reads a type, and gives its result if it is a function's.
    fn result_type(&mut self, node: &TSType) -> Option<Chain> {
        match node {
            TSType::TSFunctionType(it) => {
                let (generics, this) = (it.type_parameters.as_deref(), it.this_param.as_deref());
                Some(self.signature(generics, this, &it.params, Some(&it.return_type)))
            }
            TSType::TSTypeLiteral(it) if has_only_calls(it) => {
                it.members.iter().fold(None, |result, member| {
                    let TSSignature::TSCallSignatureDeclaration(it) = member else { return result };
                    let (generics, returns) =
                        (it.type_parameters.as_deref(), it.return_type.as_deref());
                    let this = it.this_param.as_deref();
                    Some(agreed(result, self.signature(generics, this, &it.params, returns)))
                })
            }
            node => {
                self.read_type(node);
                None
            }
        }
    }

    /// Reads a function that has no body, and gives its result.
    pub(super) fn signature(
        &mut self,
        generics: Option<&TSTypeParameterDeclaration>,
        this: Option<&TSThisParameter>,
        parameters: &FormalParameters,
        result: Option<&TSTypeAnnotation>,
    ) -> Chain {
        self.outline.enter();
        generics.into_iter().for_each(|it| self.type_parameters(it));
        this.into_iter().for_each(|it| self.visit_ts_this_parameter(it));
        let result = self.run(parameters, result, |_| {});
        self.outline.leave();
        result
    }

    pub(super) fn parameter(&mut self, parameter: &FormalParameter) {
        self.visit_decorators(&parameter.decorators);
        let declared =
            parameter.type_annotation.as_ref().map(|it| self.read_type(&it.type_annotation));
        let default = parameter.initializer.as_ref().map(|it| self.evaluate(it));
        // In JavaScript a default says nothing of what a caller passes.
        let default = default.filter(|_| !self.is_javascript);
        let value = declared.or(default).unwrap_or_else(Chain::unknown);
        if let Some(id) =
            parameter.pattern.get_binding_identifier().filter(|_| parameter.has_modifier())
        {
            self.add_field(&id.name, parameter.span, value.clone());
        }
        self.bind(&parameter.pattern, value);
    }

    /// Declares the names of a pattern as local.
    pub(super) fn bind(&mut self, pattern: &BindingPattern, value: Chain) {
        let is_whole = pattern.is_binding_identifier();
        self.take_apart(pattern, value, &mut |reader, id, value| {
            if !is_whole {
                reader.refer(value.clone(), id.span);
            }
            reader.outline.local(&id.name, value);
        });
    }

    /// Gives each name of a pattern with its part of the value.
    pub(super) fn take_apart(
        &mut self,
        pattern: &BindingPattern,
        value: Chain,
        each: &mut dyn FnMut(&mut Self, &BindingIdentifier, Chain),
    ) {
        match pattern {
            BindingPattern::BindingIdentifier(id) => each(self, id, value),
            BindingPattern::AssignmentPattern(it) => {
                self.evaluate(&it.right);
                self.take_apart(&it.left, value, each);
            }
            BindingPattern::ObjectPattern(it) => {
                for property in &it.properties {
                    self.visit_property_key(&property.key);
                    let part = match property.key.static_name() {
                        Some(name) => value.clone().member_as(&name, Meaning::Value),
                        None => Chain::unknown(),
                    };
                    self.take_apart(&property.value, part, each);
                }
                if let Some(rest) = &it.rest {
                    self.take_apart(&rest.argument, value, each);
                }
            }
            BindingPattern::ArrayPattern(it) => {
                for part in
                    it.elements.iter().flatten().chain(it.rest.iter().map(|it| &it.argument))
                {
                    self.take_apart(part, Chain::unknown(), each);
                }
            }
        }
    }
}

/// Declares the functions and variables of a block, which hide outer names from its first line.
pub(super) fn hoist(statements: &[Statement], outline: &mut Outline) {
    for statement in statements {
        match statement {
            Statement::FunctionDeclaration(function) => {
                function.id.iter().for_each(|id| outline.local(&id.name, Chain::unknown()));
            }
            Statement::VariableDeclaration(it) if !it.kind.is_var() => declare(it, outline),
            _ => {}
        }
    }
}

/// Whether a variable or a property is a function, by its type or by its value.
pub(super) fn is_callable(declared: Option<&TSTypeAnnotation>, value: Option<&Expression>) -> bool {
    value.is_some_and(Expression::is_function)
        || declared.is_some_and(|it| match &it.type_annotation {
            TSType::TSTypeLiteral(literal) => has_only_calls(literal),
            node => matches!(node, TSType::TSFunctionType(_)),
        })
}

fn has_only_calls(literal: &TSTypeLiteral) -> bool {
    let is_call = |it: &TSSignature| matches!(it, TSSignature::TSCallSignatureDeclaration(_));
    !literal.members.is_empty() && literal.members.iter().all(is_call)
}

fn declare(declaration: &VariableDeclaration, outline: &mut Outline) {
    for variable in &declaration.declarations {
        for id in variable.id.get_binding_identifiers() {
            outline.local(&id.name, Chain::unknown());
        }
    }
}

impl<'a> Visit<'a> for Vars<'_> {
    fn visit_variable_declaration(&mut self, declaration: &VariableDeclaration<'a>) {
        if declaration.kind.is_var() {
            declare(declaration, self.0);
        }
    }

    fn visit_expression(&mut self, _: &Expression<'a>) {}

    fn visit_function(&mut self, _: &Function<'a>, _: ScopeFlags) {}

    fn visit_class(&mut self, _: &Class<'a>) {}

    fn visit_ts_type(&mut self, _: &TSType<'a>) {}
}
