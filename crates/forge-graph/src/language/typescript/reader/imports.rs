//! The imports and exports of ES modules, and modules that are named in the midst of code.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::{GetSpan, Span};

use super::Reader;
use super::expressions::literal;
use crate::facts::{Binds, Chain, Import, MODULE_VALUE, Name, Seen, Visibility};
use crate::{Kind, Timing};

/// A module that an expression or a type names.
pub(super) struct Mention {
    specifier: Name,
    timing: Option<Timing>,
    at: u32,
}

impl Reader<'_> {
    pub(super) fn module_declaration(&mut self, declaration: &ModuleDeclaration) {
        match declaration {
            ModuleDeclaration::ImportDeclaration(it) => self.import_declaration(it),
            ModuleDeclaration::ExportAllDeclaration(it) => {
                let binds = it.exported.as_ref().map_or(Binds::All, |name| named(&name.name()));
                let module = self.module(&it.source.value, it.export_kind.is_type());
                self.import(Import { binds, seen: Seen::Outside, ..module }, it.span);
            }
            ModuleDeclaration::ExportFromDeclaration(it) => {
                let is_type = it.export_kind.is_type();
                if it.specifiers.is_empty() {
                    self.import(self.module(&it.source.value, is_type), it.span);
                }
                for one in &it.specifiers {
                    let module =
                        self.module(&it.source.value, is_type || one.export_kind.is_type());
                    let (path, binds) =
                        (Chain::path([&*one.local.name()]), named(&one.exported.name()));
                    self.import(Import { path, binds, seen: Seen::Outside, ..module }, it.span);
                }
            }
            ModuleDeclaration::ExportNamedDeclaration(it) => {
                for one in &it.specifiers {
                    self.export(&one.exported.name(), Chain::path([&*one.local.name()]), one.span);
                }
            }
            ModuleDeclaration::ExportDefaultDeclaration(it) => self.export_default(it),
            ModuleDeclaration::TSExportAssignment(it) => {
                self.assign_exports(&it.expression, it.span)
            }
            // The first is read as the declaration that it holds, and the second declares nothing.
            ModuleDeclaration::ExportDeclaration(_)
            | ModuleDeclaration::TSNamespaceExportDeclaration(_) => {}
        }
    }

    fn import_declaration(&mut self, it: &ImportDeclaration) {
        self.outline.heading(it.span.start as usize..it.span.end as usize);
        let mut module = self.module(&it.source.value, it.import_kind.is_type());
        if it.phase == Some(ImportPhase::Defer) {
            module.timing = Some(Timing::Deferred);
        }
        if it.specifiers.as_ref().is_none_or(|all| all.is_empty()) {
            self.import(module.clone(), it.span);
        }
        for specifier in it.specifiers.iter().flatten() {
            let mut import = Import { binds: named(&specifier.local().name), ..module.clone() };
            match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(one) => {
                    import.path = Chain::path([&*one.imported.name()]);
                    if one.import_kind.is_type() {
                        import.timing = Some(Timing::TypeOnly);
                    }
                }
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => {
                    import.path = Chain::path(["default"]);
                }
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => {}
            }
            self.import(import, it.span);
        }
    }

    pub(super) fn import_equals(&mut self, it: &TSImportEqualsDeclaration, is_exported: bool) {
        let source = match &it.module_reference {
            TSModuleReference::ExternalModuleReference(module) => {
                self.module(&module.expression.value, it.import_kind.is_type())
            }
            TSModuleReference::IdentifierReference(id) => alias(Chain::path([&*id.name])),
            TSModuleReference::QualifiedName(name) => {
                alias(dotted(&name.left).member(&name.right.name))
            }
        };
        let seen = if is_exported { Seen::Both } else { Seen::Inside };
        self.import(Import { binds: named(&it.id.name), seen, ..source }, it.span);
    }

    /// A function is read with its overloads, and never comes here.
    fn export_default(&mut self, it: &ExportDefaultDeclaration) {
        match &it.declaration {
            ExportDefaultDeclarationKind::ClassDeclaration(class) => {
                let name = class.id.as_ref().map(|id| &*id.name);
                let visibility = self.default_export(name, it.span);
                self.class(class, name.unwrap_or("default"), it.span, visibility);
            }
            ExportDefaultDeclarationKind::TSInterfaceDeclaration(interface) => {
                let visibility = self.default_export(Some(&interface.id.name), it.span);
                self.interface(interface, it.span, visibility);
            }
            ExportDefaultDeclarationKind::Identifier(id) => {
                self.export("default", Chain::path([&*id.name]), it.span);
            }
            other => {
                let value = other.as_expression();
                self.named_value(
                    Kind::Constant,
                    "default",
                    it.span,
                    Visibility::Public,
                    None,
                    value,
                );
            }
        }
    }

    /// Exports a declaration as the default, and gives the visibility of its symbol.
    pub(super) fn default_export(&mut self, name: Option<&str>, span: Span) -> Visibility {
        let Some(name) = name else { return Visibility::Public };
        self.export("default", Chain::path([name]), span);
        Visibility::File
    }

    /// Offers what is in scope under a name.
    pub(super) fn export(&mut self, name: &str, path: Chain, span: Span) {
        // Any other binding would uncover a local of its name.
        self.outline.enter();
        self.import(Import { binds: named(name), seen: Seen::Outside, ..alias(path) }, span);
        self.outline.leave();
        self.exports.has_default |= name == "default";
        self.exports.is_used |= name == MODULE_VALUE;
    }

    /// The files that `/// <reference path="…" />` names, before any code.
    pub(super) fn reference_comments(&mut self, program: &Program) {
        let code = program.body.first().map_or(u32::MAX, |it| it.span().start);
        for comment in program.comments.iter().take_while(|it| it.span.start < code) {
            let text = self.text.get(comment.span.start as usize..comment.span.end as usize);
            let path = text.and_then(|text| {
                let tag = text.strip_prefix("///")?.trim_start().strip_prefix("<reference")?;
                tag.trim_start().strip_prefix("path")?.split(['"', '\'']).nth(1)
            });
            if let Some(path) = path {
                let prefix = if path.starts_with('.') { "" } else { "./" };
                self.import(self.module(&format!("{prefix}{path}"), true), comment.span);
            }
        }
    }

    pub(super) fn dynamic_import(&mut self, it: &ImportExpression) -> Chain {
        it.options.iter().for_each(|options| self.visit_expression(options));
        let Some(specifier) = literal(&it.source) else {
            self.visit_expression(&it.source);
            return Chain::unknown();
        };
        self.mention(specifier, Some(Timing::Deferred), it.span)
    }

    /// A chain to a module. It starts at a name that no code can write, which is bound at the end.
    pub(super) fn mention(&mut self, specifier: &str, timing: Option<Timing>, span: Span) -> Chain {
        self.mentions.push(Mention { specifier: specifier.into(), timing, at: span.start });
        Chain::path([&*quoted(specifier)])
    }

    pub(super) fn bind_mentions(&mut self) {
        let mut all = std::mem::take(&mut self.mentions);
        all.sort_by(|a, b| (&a.specifier, a.timing).cmp(&(&b.specifier, b.timing)));
        all.dedup_by(|a, b| (&a.specifier, a.timing) == (&b.specifier, b.timing));
        for Mention { specifier, timing, at } in all {
            let binds = Binds::Name(quoted(&specifier));
            self.outline.import(Import { binds, timing, ..Import::of(&specifier) }, at as usize);
        }
    }

    pub(super) fn module(&self, specifier: &str, is_type: bool) -> Import {
        let timing = if is_type || self.is_ambient { Timing::TypeOnly } else { Timing::Load };
        Import { timing: Some(timing), ..Import::of(specifier) }
    }

    pub(super) fn import(&mut self, import: Import, span: Span) {
        self.outline.import(import, span.start as usize);
    }
}

pub(super) fn named(name: &str) -> Binds {
    Binds::Name(name.into())
}

fn alias(path: Chain) -> Import {
    Import { timing: None, ..Import::in_scope(path) }
}

fn quoted(specifier: &str) -> Name {
    Name::const_new("'") + specifier
}

fn dotted(name: &TSTypeName) -> Chain {
    match name {
        TSTypeName::IdentifierReference(id) => Chain::path([&*id.name]),
        TSTypeName::QualifiedName(it) => dotted(&it.left).member(&it.right.name),
        TSTypeName::ThisExpression(_) => Chain::empty(),
    }
}
