//! Classes, interfaces and their members.

use std::borrow::Cow;
use std::mem::replace;

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::{GetSpan, Span};

use super::declarations::Level;
use super::functions::is_callable;
use super::{Reader, agreed};
use crate::Kind;
use crate::facts::{Chain, Meaning, Name, Role, Start, Visibility};

/// What the language or React calls without naming it.
const IMPLICIT: &[&str] = &[
    "componentDidCatch",
    "componentDidMount",
    "componentDidUpdate",
    "componentWillUnmount",
    "getDerivedStateFromError",
    "getDerivedStateFromProps",
    "getSnapshotBeforeUpdate",
    "render",
    "shouldComponentUpdate",
    "then",
    "toJSON",
    "toString",
    "valueOf",
];

impl Reader<'_> {
    pub(super) fn class(&mut self, class: &Class, name: &str, span: Span, visibility: Visibility) {
        let span = class.decorators.first().map_or(span, |first| span.merge(first.span));
        self.open(Kind::Class, name, span, visibility);
        self.visit_decorators(&class.decorators);
        if let Some(id) = class.id.as_ref().filter(|id| id.name != name) {
            self.outline.local(&id.name, Chain::path([name]));
        }
        class.type_parameters.iter().for_each(|it| self.type_parameters(it));
        if let Some(heritage) = &class.heritage {
            let base = self.value(&heritage.expression);
            self.outline.supertype(base, heritage.expression.span().start as usize);
            heritage
                .type_arguments
                .iter()
                .for_each(|it| self.visit_ts_type_parameter_instantiation(it));
        }
        for it in &class.implements {
            self.supertype(&it.expression, it.type_arguments.as_deref());
        }
        let (this, members) =
            (replace(&mut self.this, Chain::at(Start::This)), self.members.take());
        let is_overload = |one: &ClassElement, next: &ClassElement| {
            matches!(one, ClassElement::MethodDefinition(it) if it.value.body.is_none())
                && one.method_definition_kind() == next.method_definition_kind()
                && one.static_name().is_some_and(|name| Some(name) == next.static_name())
        };
        for group in class.body.body.chunk_by(is_overload) {
            self.element(group, class);
        }
        (self.this, self.members) = (this, members);
        self.outline.close();
    }

    /// One without a name is called `class`, which no variable can be.
    pub(super) fn class_expression(&mut self, class: &Class) -> Chain {
        let name = class.id.as_ref().map_or("class", |id| &id.name);
        self.outline.enter();
        self.class(class, name, class.span, Visibility::File);
        self.outline.leave();
        Chain::empty().member_as(name, Meaning::Value)
    }

    /// A member, with its overloads.
    fn element(&mut self, group: &[ClassElement], class: &Class) {
        let span = group[0].span().merge(group[group.len() - 1].span());
        let is_private = group[0].accessibility() == Some(TSAccessibility::Private);
        let (key, decorators, declared, value) = match &group[0] {
            ClassElement::MethodDefinition(first) => {
                let kind = match first.kind {
                    MethodDefinitionKind::Constructor => Kind::Constructor,
                    MethodDefinitionKind::Method => Kind::Method,
                    MethodDefinitionKind::Get | MethodDefinitionKind::Set => Kind::Field,
                };
                self.open_member(kind, &first.key, span, is_private);
                if kind == Kind::Constructor && self.is_javascript {
                    let keys = class.body.body.iter().filter_map(ClassElement::property_key);
                    self.members = Some(keys.map(key_name).collect());
                }
                self.method(group);
                self.members = None;
                return self.outline.close();
            }
            ClassElement::StaticBlock(block) => {
                self.outline.enter();
                self.statements(&block.body, Level::Local);
                return self.outline.leave();
            }
            ClassElement::TSIndexSignature(it) => return self.visit_ts_index_signature(it),
            ClassElement::PropertyDefinition(it) => {
                (&it.key, &it.decorators, &it.type_annotation, &it.value)
            }
            ClassElement::AccessorProperty(it) => {
                (&it.key, &it.decorators, &it.type_annotation, &it.value)
            }
        };
        let (declared, value) = (declared.as_deref(), value.as_ref());
        let kind = if is_callable(declared, value) { Kind::Method } else { Kind::Field };
        self.open_member(kind, key, span, is_private);
        self.visit_decorators(decorators);
        let was_deferred = self.is_deferred;
        self.is_deferred |= !group[0].r#static();
        self.initialise(declared, value, Chain::at(Start::This));
        self.is_deferred = was_deferred;
        self.outline.close();
    }

    fn method(&mut self, group: &[ClassElement]) {
        let mut result = None;
        for element in group {
            if let ClassElement::MethodDefinition(it) = element {
                self.visit_decorators(&it.decorators);
                result = Some(agreed(result, self.function(&it.value, Chain::at(Start::This))));
            }
        }
        self.outline.set_value(result.unwrap_or_else(Chain::unknown));
    }

    /// A field that a constructor declares, by a parameter or by assigning to it.
    pub(super) fn add_field(&mut self, name: &str, span: Span, value: Chain) {
        if self.outline.current().is_some_and(|it| it.kind == Kind::Constructor) {
            let field = self.outline.field_of_owner(name, span.start as usize..span.end as usize);
            field.value = value.is_telling().then_some(value);
            field.role = field.role.min(Role::Support);
        }
    }

    pub(super) fn interface(&mut self, it: &TSInterfaceDeclaration, span: Span, seen: Visibility) {
        if self.is_augmenting {
            self.open(Kind::Extension, &it.id.name, span, seen);
            self.outline.set_value(Chain::empty().member_as(&it.id.name, Meaning::Type));
        } else {
            self.open(Kind::Interface, &it.id.name, span, seen);
        }
        it.type_parameters.iter().for_each(|it| self.type_parameters(it));
        for base in &it.extends {
            self.supertype(&base.type_name, base.type_arguments.as_deref());
        }
        self.signatures(&it.body.body);
        self.outline.close();
    }

    /// An alias of an object type is an interface in all but its syntax.
    pub(super) fn alias(&mut self, it: &TSTypeAliasDeclaration, span: Span, seen: Visibility) {
        let parts = match &it.type_annotation {
            TSType::TSIntersectionType(all) => all.types.as_slice(),
            whole => std::slice::from_ref(whole),
        };
        let is_literal = |part: &TSType| matches!(part, TSType::TSTypeLiteral(_));
        let is_object = parts.iter().any(is_literal)
            && parts.iter().all(|it| is_literal(it) || matches!(it, TSType::TSTypeReference(_)));
        self.open(if is_object { Kind::Interface } else { Kind::Alias }, &it.id.name, span, seen);
        it.type_parameters.iter().for_each(|it| self.type_parameters(it));
        if is_object {
            for part in parts {
                match part {
                    TSType::TSTypeLiteral(it) => self.signatures(&it.members),
                    TSType::TSTypeReference(it) => {
                        self.supertype(&it.type_name, it.type_arguments.as_deref())
                    }
                    _ => {}
                }
            }
        } else {
            let value = self.read_type(&it.type_annotation);
            self.outline.set_value(value);
        }
        self.outline.close();
    }

    fn supertype(&mut self, name: &TSTypeName, arguments: Option<&TSTypeParameterInstantiation>) {
        let base = self.applied(name, arguments);
        self.outline.supertype(base, name.span().start as usize);
    }

    fn signatures(&mut self, all: &[TSSignature]) {
        let this = replace(&mut self.this, Chain::at(Start::This));
        let is_overload = |one: &TSSignature, next: &TSSignature| match (one, next) {
            (TSSignature::TSMethodSignature(one), TSSignature::TSMethodSignature(next)) => {
                one.key.static_name().is_some_and(|name| Some(name) == next.key.static_name())
            }
            _ => false,
        };
        for group in all.chunk_by(is_overload) {
            let span = group[0].span().merge(group[group.len() - 1].span());
            match &group[0] {
                TSSignature::TSPropertySignature(it) => {
                    let declared = it.type_annotation.as_deref();
                    let kind = if is_callable(declared, None) { Kind::Method } else { Kind::Field };
                    self.open_member(kind, &it.key, span, false);
                    self.initialise(declared, None, Chain::unknown());
                    self.outline.close();
                }
                TSSignature::TSMethodSignature(first) => {
                    let is_method = first.kind == TSMethodSignatureKind::Method;
                    let kind = if is_method { Kind::Method } else { Kind::Field };
                    self.open_member(kind, &first.key, span, false);
                    self.method_signatures(group);
                    self.outline.close();
                }
                other => self.visit_ts_signature(other),
            }
        }
        self.this = this;
    }

    fn method_signatures(&mut self, group: &[TSSignature]) {
        let mut result = None;
        for signature in group {
            if let TSSignature::TSMethodSignature(it) = signature {
                let (generics, returns) =
                    (it.type_parameters.as_deref(), it.return_type.as_deref());
                let this = it.this_param.as_deref();
                result = Some(agreed(result, self.signature(generics, this, &it.params, returns)));
            }
        }
        self.outline.set_value(result.unwrap_or_else(Chain::unknown));
    }

    fn open_member(&mut self, kind: Kind, key: &PropertyKey, span: Span, is_private: bool) {
        let name = key_name(key);
        let is_private = is_private || key.is_private_identifier();
        let visibility = if is_private { Visibility::File } else { Visibility::Public };
        let is_implicit =
            name.starts_with('[') || kind == Kind::Method && IMPLICIT.contains(&&*name);
        self.open(kind, &name, span, visibility).implicit |= is_implicit;
        self.visit_property_key(key);
    }
}

/// A computed key is named by its last name, as in `[iterator]`, however that was imported.
fn key_name(key: &PropertyKey) -> Name {
    let computed = match key {
        PropertyKey::PrivateIdentifier(id) => return Name::const_new("#") + &*id.name,
        PropertyKey::Identifier(id) => &id.name,
        PropertyKey::StaticMemberExpression(it) => &it.property.name,
        _ => return key.static_name().unwrap_or(Cow::Borrowed("[]")).into(),
    };
    Name::const_new("[") + &**computed + "]"
}
