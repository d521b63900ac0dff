//! Expressions, reduced to the chains of names that they use.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};

use super::{Reader, agreed};
use crate::Timing;
use crate::facts::{Chain, Meaning, Name, Start, Step};

impl Reader<'_> {
    /// Records all that an expression uses, and gives its value.
    pub(super) fn evaluate(&mut self, expression: &Expression) -> Chain {
        let value = self.value(expression);
        // What a local stands for was recorded where it was declared.
        if !matches!(expression, Expression::Identifier(it) if self.outline.is_local(&it.name)) {
            self.refer(value.clone(), expression.span());
        }
        value
    }

    /// The same, but the chain that it gives is left for the caller to lengthen and record.
    pub(super) fn value(&mut self, expression: &Expression) -> Chain {
        self.deeper(|reader| reader.reduce(expression))
    }

    fn reduce(&mut self, expression: &Expression) -> Chain {
        if let Some(member) = expression.as_member_expression() {
            return self.member(member);
        }
        match expression {
            Expression::Identifier(it) => self.value_name(&it.name, it.span),
            Expression::ThisExpression(_) => self.this.clone(),
            Expression::Super(_) if self.this.start == Start::This => Chain::at(Start::Super),
            Expression::CallExpression(call) => self.call(call),
            Expression::NewExpression(it) => {
                let class = self.value(&it.callee);
                self.arguments(it.type_arguments.as_deref(), &it.arguments);
                self.called(class, it.span)
            }
            Expression::TaggedTemplateExpression(it) => {
                let tag = self.value(&it.tag);
                self.arguments(it.type_arguments.as_deref(), &[]);
                self.visit_template_literal(&it.quasi);
                self.called(tag, it.span)
            }
            Expression::ChainExpression(it) => match &it.expression {
                ChainElement::CallExpression(call) => self.call(call),
                ChainElement::TSNonNullExpression(it) => self.value(&it.expression),
                other => {
                    other.as_member_expression().map_or_else(Chain::unknown, |it| self.member(it))
                }
            },
            Expression::ImportExpression(it) => self.dynamic_import(it),
            Expression::AwaitExpression(it) => self.value(&it.argument),
            Expression::TSNonNullExpression(it) => self.value(&it.expression),
            Expression::TSSatisfiesExpression(it) => {
                self.read_type(&it.type_annotation);
                self.value(&it.expression)
            }
            Expression::TSInstantiationExpression(it) => {
                self.arguments(Some(&it.type_arguments), &[]);
                self.value(&it.expression)
            }
            Expression::TSAsExpression(it) => self.cast(&it.expression, &it.type_annotation),
            Expression::TSTypeAssertion(it) => self.cast(&it.expression, &it.type_annotation),
            Expression::AssignmentExpression(it) => self.assignment(it),
            Expression::ConditionalExpression(it) => {
                self.evaluate(&it.test);
                agreed(Some(self.evaluate(&it.consequent)), self.evaluate(&it.alternate))
            }
            Expression::LogicalExpression(it) => {
                agreed(Some(self.evaluate(&it.left)), self.evaluate(&it.right))
            }
            Expression::ClassExpression(class) => self.class_expression(class),
            Expression::ArrowFunctionExpression(arrow) => {
                self.arrow(arrow, None);
                Chain::unknown()
            }
            other => {
                walk::walk_expression(self, other);
                if is_self_contained(other) { Chain::foreign() } else { Chain::unknown() }
            }
        }
    }

    pub(super) fn value_name(&mut self, name: &str, span: Span) -> Chain {
        match name {
            _ if self.outline.is_local(name) => self.outline.name(name),
            "undefined" => Chain::unknown(),
            "exports" if !self.is_module => self.own_exports(span),
            _ => Chain::empty().member_as(name, Meaning::Value),
        }
    }

    pub(super) fn member(&mut self, member: &MemberExpression) -> Chain {
        if self.is_module_exports(member) {
            return self.own_exports(member.span());
        }
        let owner = self.value(member.object());
        match (member, member.static_property_name()) {
            (MemberExpression::PrivateFieldExpression(it), _) => {
                owner.member(&(Name::const_new("#") + &*it.field.name))
            }
            (_, Some("prototype")) => owner,
            (_, Some(name)) => owner.member_as(name, Meaning::Value),
            (_, None) => {
                self.refer(owner, member.span());
                if let MemberExpression::ComputedMemberExpression(it) = member {
                    self.evaluate(&it.expression);
                }
                Chain::unknown()
            }
        }
    }

    pub(super) fn element_name(&mut self, member: &JSXMemberExpression) -> Chain {
        let owner = match &member.object {
            JSXMemberExpressionObject::IdentifierReference(it) => {
                self.value_name(&it.name, it.span)
            }
            JSXMemberExpressionObject::MemberExpression(it) => self.element_name(it),
            JSXMemberExpressionObject::ThisExpression(_) => self.this.clone(),
        };
        owner.member_as(&member.property.name, Meaning::Value)
    }

    fn call(&mut self, call: &CallExpression) -> Chain {
        if let Some(module) = self.loading_call(call) {
            return module;
        }
        let callee = match &call.callee {
            Expression::Super(_) => Chain::at(Start::Super).member("constructor"),
            callee => self.value(callee),
        };
        if let Some(module) = awaited_module(call) {
            return self.call_back(call, module);
        }
        self.arguments(call.type_arguments.as_deref(), &call.arguments);
        self.called(callee, call.span)
    }

    /// The parameter of `import("m").then(m => …)` is the module.
    fn call_back(&mut self, call: &CallExpression, specifier: &str) -> Chain {
        let module = self.mention(specifier, Some(Timing::Deferred), call.span);
        for (index, argument) in call.arguments.iter().enumerate() {
            match argument {
                Argument::ArrowFunctionExpression(arrow) if index == 0 => {
                    self.arrow(arrow, Some(module.clone()));
                }
                other => self.visit_argument(other),
            }
        }
        Chain::unknown()
    }

    fn called(&mut self, callee: Chain, span: Span) -> Chain {
        // To call a value of some type does not make another of that type.
        if matches!(callee.steps().next_back(), Some(Step::Name(_, Meaning::Type))) {
            self.refer(callee, span);
            return Chain::unknown();
        }
        callee.call()
    }

    fn arguments(&mut self, types: Option<&TSTypeParameterInstantiation>, values: &[Argument]) {
        types.into_iter().for_each(|it| self.visit_ts_type_parameter_instantiation(it));
        values.iter().for_each(|it| self.visit_argument(it));
    }

    fn cast(&mut self, expression: &Expression, target: &TSType) -> Chain {
        let value = self.evaluate(expression);
        if target.is_const_type_reference() { value } else { self.read_type(target) }
    }

    fn assignment(&mut self, assignment: &AssignmentExpression) -> Chain {
        self.visit_assignment_target(&assignment.left);
        let value = self.evaluate(&assignment.right);
        match &assignment.left {
            // In TypeScript a variable keeps the type that it was declared with.
            AssignmentTarget::AssignmentTargetIdentifier(id)
                if self.is_javascript && self.outline.is_local(&id.name) =>
            {
                let both = agreed(Some(self.outline.name(&id.name)), value.clone());
                self.outline.local(&id.name, both);
            }
            AssignmentTarget::StaticMemberExpression(it)
                if matches!(it.object, Expression::ThisExpression(_))
                    && self.this.start == Start::This =>
            {
                let name = &*it.property.name;
                if self.members.as_mut().is_some_and(|members| members.insert(name.into())) {
                    self.add_field(name, assignment.span, value.clone());
                }
            }
            _ => {}
        }
        value
    }
}

/// The text of a string, or of a template that is no more than one.
pub(super) fn literal<'e>(expression: &'e Expression) -> Option<&'e str> {
    match expression {
        Expression::StringLiteral(it) => Some(&it.value),
        Expression::TemplateLiteral(it) => it.single_quasi().map(|text| text.as_str()),
        _ => None,
    }
}

/// The specifier in `import("m").then(…)`.
fn awaited_module<'e>(call: &'e CallExpression) -> Option<&'e str> {
    let member = call.callee.as_member_expression()?;
    match (member.object(), member.static_property_name()?) {
        (Expression::ImportExpression(import), "then") => literal(&import.source),
        _ => None,
    }
}

/// Whether no member of the value can be a member of one of the repository's types.
fn is_self_contained(expression: &Expression) -> bool {
    let is_plain = |it: &Expression| it.is_literal() && !it.is_null();
    match expression {
        Expression::ObjectExpression(object) => {
            !object.properties.is_empty()
                && object.properties.iter().all(|property| {
                    property
                        .as_property()
                        .is_some_and(|it| it.value.is_function() || is_plain(&it.value))
                })
        }
        Expression::ArrayExpression(_)
        | Expression::BinaryExpression(_)
        | Expression::ImportMeta(_)
        | Expression::TemplateLiteral(_) => true,
        other => is_plain(other),
    }
}
