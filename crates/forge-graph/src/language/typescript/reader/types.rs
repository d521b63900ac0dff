//! Types, whose names are apart from those of values.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use super::{Reader, agreed};
use crate::Timing;
use crate::facts::{Chain, Meaning, Name};

/// The built-in types whose values have the members of their first argument.
const WRAPPERS: &[&str] = &[
    "Awaited",
    "InstanceType",
    "NoInfer",
    "NonNullable",
    "Omit",
    "Partial",
    "Pick",
    "Readonly",
    "Required",
];
/// Those that may come to any type.
const COMPUTED: &[&str] = &["Exclude", "Extract", "Record", "ReturnType"];

impl Reader<'_> {
    /// Records all that a type names, and gives the type whose members its values have.
    pub(super) fn read_type(&mut self, node: &TSType) -> Chain {
        self.deeper(|reader| reader.reduce_type(node))
    }

    fn reduce_type(&mut self, node: &TSType) -> Chain {
        let chain = match node {
            TSType::TSTypeReference(it) => {
                self.applied(&it.type_name, it.type_arguments.as_deref())
            }
            TSType::TSImportType(it) => self.imported_type(it, self.type_meaning()),
            TSType::TSTypeQuery(it) => {
                it.type_arguments
                    .iter()
                    .for_each(|it| self.visit_ts_type_parameter_instantiation(it));
                match (&it.expr_name, it.expr_name.as_ts_type_name()) {
                    (TSTypeQueryExprName::TSImportType(it), _) => {
                        self.imported_type(it, Meaning::Value)
                    }
                    (_, name) => {
                        name.map_or_else(Chain::unknown, |it| self.type_name(it, Meaning::Value))
                    }
                }
            }
            TSType::TSIndexedAccessType(it) => {
                let owner = self.read_type(&it.object_type);
                self.read_type(&it.index_type);
                key_of(&it.index_type).map_or_else(Chain::unknown, |key| owner.member(key))
            }
            other => return self.compound(other),
        };
        self.refer(chain.clone(), node.span());
        chain
    }

    fn compound(&mut self, node: &TSType) -> Chain {
        match node {
            TSType::TSThisType(_) => return self.this.clone(),
            TSType::TSUnionType(union) => {
                let is_absent = |it: &&TSType| {
                    matches!(
                        it,
                        TSType::TSNullKeyword(_)
                            | TSType::TSUndefinedKeyword(_)
                            | TSType::TSVoidKeyword(_)
                    )
                };
                let present = union.types.iter().filter(|it| !is_absent(it));
                let common = present.fold(None, |all, it| Some(agreed(all, self.read_type(it))));
                return common.unwrap_or_else(Chain::unknown);
            }
            TSType::TSInferType(it) => {
                self.inferred.push(it.type_parameter.name.name.as_str().into());
                it.type_parameter.constraint.iter().for_each(|it| self.visit_ts_type(it));
            }
            TSType::TSConditionalType(it) => {
                self.read_type(&it.check_type);
                let outer = self.inferred.len();
                self.read_type(&it.extends_type);
                self.outline.enter();
                for name in self.inferred.split_off(outer) {
                    self.outline.local(&as_type(&name), Chain::unknown());
                }
                self.read_type(&it.true_type);
                self.outline.leave();
                self.read_type(&it.false_type);
            }
            TSType::TSMappedType(it) => {
                self.read_type(&it.constraint);
                self.outline.enter();
                self.outline.local(&as_type(&it.key.name), Chain::unknown());
                it.name_type
                    .iter()
                    .chain(&it.type_annotation)
                    .for_each(|it| self.visit_ts_type(it));
                self.outline.leave();
            }
            other => walk::walk_ts_type(self, other),
        }
        match node {
            TSType::TSArrayType(_)
            | TSType::TSBigIntKeyword(_)
            | TSType::TSBooleanKeyword(_)
            | TSType::TSLiteralType(_)
            | TSType::TSNumberKeyword(_)
            | TSType::TSStringKeyword(_)
            | TSType::TSTemplateLiteralType(_)
            | TSType::TSTupleType(_)
            | TSType::TSTypeOperatorType(_) => Chain::foreign(),
            _ => Chain::unknown(),
        }
    }

    /// A named type with its arguments. Its own chain is left for the caller to record.
    pub(super) fn applied(
        &mut self,
        name: &TSTypeName,
        arguments: Option<&TSTypeParameterInstantiation>,
    ) -> Chain {
        let chain = self.type_name(name, self.type_meaning());
        let mut arguments = arguments.into_iter().flat_map(|it| &it.params);
        let first = arguments.next().map(|it| self.read_type(it));
        arguments.for_each(|it| self.visit_ts_type(it));
        let meant = match (name, first) {
            (TSTypeName::IdentifierReference(id), Some(first)) if WRAPPERS.contains(&&*id.name) => {
                first
            }
            (TSTypeName::IdentifierReference(id), Some(first))
                if matches!(&*id.name, "Promise" | "PromiseLike") =>
            {
                Chain::foreign().holding(&id.name, &first)
            }
            (TSTypeName::IdentifierReference(id), Some(_)) if COMPUTED.contains(&&*id.name) => {
                Chain::unknown()
            }
            _ => return chain,
        };
        // The repository may have a type of that name.
        self.refer(chain, name.span());
        meant
    }

    fn type_name(&mut self, name: &TSTypeName, meaning: Meaning) -> Chain {
        match name {
            TSTypeName::IdentifierReference(id) => match meaning {
                Meaning::Value => self.value_name(&id.name, id.span),
                Meaning::Type | Meaning::Any if self.outline.is_local(&as_type(&id.name)) => {
                    self.outline.name(&as_type(&id.name))
                }
                _ => Chain::empty().member_as(&id.name, meaning),
            },
            TSTypeName::QualifiedName(it) => {
                self.type_name(&it.left, of_owner(meaning)).member_as(&it.right.name, meaning)
            }
            TSTypeName::ThisExpression(_) => self.this.clone(),
        }
    }

    fn imported_type(&mut self, node: &TSImportType, meaning: Meaning) -> Chain {
        node.type_arguments.iter().for_each(|it| self.visit_ts_type_parameter_instantiation(it));
        let module = self.mention(&node.source.value, Some(Timing::TypeOnly), node.span);
        node.qualifier.iter().fold(module, |module, it| qualified(module, it, meaning))
    }

    /// A type parameter has the members of its constraint.
    pub(super) fn type_parameters(&mut self, list: &TSTypeParameterDeclaration) {
        for parameter in &list.params {
            self.outline.local(&as_type(&parameter.name.name), Chain::unknown());
        }
        for parameter in &list.params {
            if let Some(constraint) = &parameter.constraint {
                let bound = self.read_type(constraint);
                self.outline.local(&as_type(&parameter.name.name), bound);
            }
            parameter.default.iter().for_each(|it| self.visit_ts_type(it));
        }
    }

    /// Flow can use an imported value as a type.
    fn type_meaning(&self) -> Meaning {
        if self.is_javascript { Meaning::Any } else { Meaning::Type }
    }
}

/// The local name of a type parameter, which no variable can hide or be hidden by.
fn as_type(name: &str) -> Name {
    Name::const_new("<") + name
}

/// What comes before the dot in a name with this meaning.
fn of_owner(meaning: Meaning) -> Meaning {
    if meaning == Meaning::Type { Meaning::Namespace } else { meaning }
}

fn qualified(module: Chain, name: &TSImportTypeQualifier, meaning: Meaning) -> Chain {
    match name {
        TSImportTypeQualifier::Identifier(id) => module.member_as(&id.name, meaning),
        TSImportTypeQualifier::QualifiedName(it) => {
            qualified(module, &it.left, of_owner(meaning)).member_as(&it.right.name, meaning)
        }
    }
}

fn key_of<'t>(index: &'t TSType) -> Option<&'t str> {
    let TSType::TSLiteralType(index) = index else { return None };
    match &index.literal {
        TSLiteral::StringLiteral(key) => Some(&key.value),
        _ => None,
    }
}
