//! `require`, `module.exports`, and what else older JavaScript declares by running code.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::Span;

use super::Reader;
use super::declarations::Level;
use super::expressions::literal;
use super::imports::named;
use crate::facts::{Binds, Chain, Import, MODULE_VALUE, Seen, Visibility};
use crate::language::typescript::ITSELF;
use crate::{Kind, Timing};

/// What a file has done with `module.exports`.
#[derive(Default)]
pub(super) struct Exports {
    pub is_used: bool,
    pub has_default: bool,
}

impl Reader<'_> {
    /// An expression that is a statement, and runs as the file loads.
    pub(super) fn top_expression(&mut self, expression: &Expression, span: Span, level: Level) {
        let is_declaration = match expression {
            Expression::AssignmentExpression(it) => self.declaring_assignment(it, span),
            Expression::CallExpression(call) => level != Level::Local && self.wrapper(call),
            _ => false,
        };
        if !is_declaration {
            self.evaluate(expression);
        }
    }

    /// The inside of `(function () { … })()` is read as the top of the file.
    fn wrapper(&mut self, call: &CallExpression) -> bool {
        let (parameters, body) = match &call.callee {
            Expression::FunctionExpression(it) if it.id.is_none() => {
                (&it.params, it.body.as_deref())
            }
            Expression::ArrowFunctionExpression(it) => match &it.body {
                ArrowFunctionBody::FunctionBody(body) => (&it.params, Some(&**body)),
                _ => return false,
            },
            _ => return false,
        };
        // Among modules, its names could be taken for those of the file's own top.
        let Some(body) = body.filter(|_| !self.is_module) else { return false };
        self.visit_arguments(&call.arguments);
        self.outline.enter();
        self.visit_formal_parameters(parameters);
        self.body(body, Level::PRIVATE);
        self.outline.leave();
        true
    }

    fn declaring_assignment(&mut self, it: &AssignmentExpression, span: Span) -> bool {
        if self.is_whole_exports(it) {
            self.assign_exports(last_value(&it.right), span);
            return true;
        }
        let Some(target) = it.left.as_member_expression() else { return false };
        let Some(name) = target.static_property_name() else { return false };
        if self.is_exports(target.object()) {
            // Compilers start a file with `exports.a = exports.b = void 0`.
            if !last_value(&it.right).is_void_0() && name != "__esModule" {
                self.assign_export(name, &it.right, span);
            }
        } else if let Some(class) = prototype_of(target.object()).filter(|_| it.right.is_function())
        {
            self.open(Kind::Extension, class, span, Visibility::File);
            self.outline.set_value(Chain::path([class]));
            self.open(Kind::Method, name, span, Visibility::Public);
            self.initialise(None, Some(&it.right), Chain::unknown());
            self.outline.close();
            self.outline.close();
        } else {
            return false;
        }
        true
    }

    /// `module.exports = value`, or TypeScript's `export = value`.
    pub(super) fn assign_exports(&mut self, value: &Expression, span: Span) {
        self.exports.is_used = true;
        if let Expression::ObjectExpression(object) = value {
            object.properties.iter().for_each(|property| self.export_property(property));
        } else if let Some(mut import) = self.required(value) {
            let is_whole = import.path.names().next().is_none();
            import.binds = if is_whole { Binds::All } else { named(MODULE_VALUE) };
            self.import(Import { seen: Seen::Outside, ..import }, span);
        } else if let Some(name) = self.symbol_name(value) {
            self.export(MODULE_VALUE, Chain::path([name]), span);
        } else {
            let own = match value {
                Expression::FunctionExpression(it) => it.id.as_ref(),
                Expression::ClassExpression(it) => it.id.as_ref(),
                _ => None,
            };
            let name = own.map_or("default", |id| &id.name);
            self.named_value(Kind::Constant, name, span, Visibility::File, None, Some(value));
            self.export(MODULE_VALUE, Chain::path([name]), span);
        }
    }

    fn export_property(&mut self, property: &ObjectPropertyKind) {
        match property {
            ObjectPropertyKind::ObjectProperty(it) => match it.key.static_name() {
                Some(name) => self.assign_export(&name, &it.value, it.span),
                None => self.visit_object_property(it),
            },
            ObjectPropertyKind::SpreadProperty(it) => {
                let in_scope = self
                    .symbol_name(&it.argument)
                    .map(|name| Import::in_scope(Chain::path([name])));
                match self
                    .required(&it.argument)
                    .or(in_scope.map(|it| Import { timing: None, ..it }))
                {
                    Some(all) => self
                        .import(Import { binds: Binds::All, seen: Seen::Outside, ..all }, it.span),
                    None => self.visit_expression(&it.argument),
                }
            }
        }
    }

    /// `exports.name = value`.
    fn assign_export(&mut self, name: &str, value: &Expression, span: Span) {
        self.exports.is_used = true;
        self.exports.has_default |= name == "default";
        if let Some(import) = self.required(value) {
            self.import(Import { binds: named(name), seen: Seen::Outside, ..import }, span);
        } else if let Some(local) = self.symbol_name(value) {
            self.export(name, Chain::path([local]), span);
        } else {
            self.named_value(Kind::Constant, name, span, Visibility::Public, None, Some(value));
        }
    }

    /// The value in `const name = module.exports = value`, which exports that name.
    pub(super) fn past_exports<'e, 'a>(
        &mut self,
        value: &'e Expression<'a>,
        name: &str,
    ) -> &'e Expression<'a> {
        match value {
            Expression::AssignmentExpression(it) if self.is_whole_exports(it) => {
                self.export(MODULE_VALUE, Chain::path([name]), it.span);
                last_value(value)
            }
            _ => value,
        }
    }

    /// An ES module that imports the default of a CommonJS one gets all of its exports.
    pub(super) fn finish_exports(&mut self) {
        if self.exports.is_used && !self.exports.has_default {
            let (binds, seen) = (named("default"), Seen::Outside);
            self.outline.import(Import { binds, seen, timing: None, ..Import::of(ITSELF) }, 0);
        }
    }

    pub(super) fn own_exports(&mut self, span: Span) -> Chain {
        self.mention(ITSELF, None, span)
    }

    /// Reads `const { a, b: c } = require("m")` as the import that it is, if that is all it is.
    pub(super) fn bind_required(
        &mut self,
        it: &VariableDeclarator,
        visibility: Visibility,
    ) -> bool {
        let Some(module) = it.init.as_ref().and_then(|it| self.required(it)) else { return false };
        if visibility != Visibility::File || it.type_annotation.is_some() {
            return false;
        }
        self.import(Import { path: Chain::empty(), ..module.clone() }, it.span);
        self.take_apart(&it.id, module.path.clone(), &mut |reader, id, path| {
            if path.is_telling() {
                reader.import(Import { path, binds: named(&id.name), ..module.clone() }, it.span);
            } else {
                reader.outline.local(&id.name, path);
            }
        });
        true
    }

    /// The module that a call loads or names, as `require("m")` and `jest.mock("m")` do.
    pub(super) fn loading_call(&mut self, call: &CallExpression) -> Option<Chain> {
        let specifier = literal(call.arguments.first()?.as_expression()?)?;
        let now = if self.is_deferred { Timing::Deferred } else { Timing::Load };
        if call.callee.is_specific_id("require") {
            return Some(self.mention(specifier, Some(now), call.span));
        }
        let Expression::StaticMemberExpression(callee) = &call.callee else { return None };
        let Expression::Identifier(owner) = &callee.object else { return None };
        let gives_module = match (&*owner.name, &*callee.property.name) {
            ("jest", "requireActual") | ("vi", "importActual") => true,
            ("jest" | "vi", "mock" | "doMock") | ("require", "resolve") => false,
            _ => return None,
        };
        call.arguments.iter().for_each(|it| self.visit_argument(it));
        let timing = if gives_module { now } else { Timing::Deferred };
        let module = self.mention(specifier, Some(timing), call.span);
        Some(if gives_module { module } else { Chain::foreign() })
    }

    /// `require("m")`, with any members after it.
    fn required(&self, mut expression: &Expression) -> Option<Import> {
        let mut names = Vec::new();
        while let Expression::StaticMemberExpression(member) = expression {
            names.push(&*member.property.name);
            expression = &member.object;
        }
        let Expression::CallExpression(call) = expression else { return None };
        let specifier = literal(call.arguments.first()?.as_expression()?)?;
        let path = Chain::path(names.into_iter().rev());
        call.callee
            .is_specific_id("require")
            .then(|| Import { path, ..self.module(specifier, false) })
    }

    fn symbol_name<'e>(&self, expression: &'e Expression) -> Option<&'e str> {
        let Expression::Identifier(id) = expression else { return None };
        Some(&*id.name).filter(|name| !self.outline.is_local(name) && *name != "undefined")
    }

    /// Whether `module.exports` is one of the targets in `a = b = value`.
    fn is_whole_exports(&self, it: &AssignmentExpression) -> bool {
        it.left.as_member_expression().is_some_and(|target| self.is_module_exports(target))
            || matches!(&it.right, Expression::AssignmentExpression(next) if self.is_whole_exports(next))
    }

    fn is_exports(&self, expression: &Expression) -> bool {
        self.symbol_name(expression) == Some("exports") && !self.is_module
            || expression.as_member_expression().is_some_and(|it| self.is_module_exports(it))
    }

    pub(super) fn is_module_exports(&self, member: &MemberExpression) -> bool {
        member.static_property_name() == Some("exports")
            && self.symbol_name(member.object()) == Some("module")
    }
}

fn last_value<'e, 'a>(mut expression: &'e Expression<'a>) -> &'e Expression<'a> {
    while let Expression::AssignmentExpression(it) = expression {
        expression = &it.right;
    }
    expression
}

/// The name in `Name.prototype`.
fn prototype_of<'e>(expression: &'e Expression) -> Option<&'e str> {
    let member = expression.as_member_expression()?;
    match (member.object(), member.static_property_name()?) {
        (Expression::Identifier(id), "prototype") => Some(&id.name),
        _ => None,
    }
}
