//! What Java and Kotlin share: one tree of packages, source sets, and the shape of a signature.

mod imports;
mod packages;
mod roles;
mod signature;

pub(super) use imports::import;
pub(super) use packages::Packages;
pub(super) use roles::{
    Sources, is_lifecycle_annotation, is_suite_annotation, is_test_annotation, role,
};
pub(super) use signature::Parameters;

use super::syntax::Node;
use super::{BareMembers, Rules};
use crate::facts::{Chain, Outline};

/// A constructor under its type's name would hide the type.
pub(super) const CONSTRUCTOR: &str = "<init>";

/// Ends the name of a property that Kotlin assigns to, which finds a Java setter.
pub(super) const ASSIGNED: &str = "=";

pub(super) static RULES: Rules = Rules {
    family: "jvm",
    bare_members: BareMembers::Everywhere,
    closed_namespaces: false,
    imports_whole_packages: false,
    structural: false,
    open_types: false,
    runs_at_load: false,
    common_members: "accept add addAll all also any append apply arrayOf build call cancel cast charAt check \
        clear clone close collect compare compareTo contains containsAll containsKey containsValue copy count \
        emptyList emptyMap endsWith entries entrySet equals error execute exists filter find first flatMap \
        flush forEach format get getCause getClass getKey getMessage getName getOrDefault getType getValue \
        hashCode hasNext indexOf invoke isEmpty isEqualTo isPresent iterator join key keySet keys last length \
        let listIterator listOf lock map mapOf max message min name next of offer orElse ordinal peek poll \
        print println put putAll read remove removeAll replace require reset retainAll run set setOf setValue \
        size sort split spliterator start startsWith stream subList substring test to toArray toInt toList \
        toMap toSet toString trim type unlock use value valueOf values with write",
};

/// The name of a class that has none, after its first supertype.
pub(super) fn anonymous(supertype: &str) -> String {
    format!("<{supertype}>")
}

/// The call of one of a type's constructors.
pub(super) fn construction(of: Chain, arguments: usize) -> Chain {
    of.member(CONSTRUCTOR).call_with(arguments)
}

/// Lets a member of a local or anonymous class hide the local variable of its name.
pub(super) fn uncover(outline: &mut Outline, member: &str) {
    if outline.is_local(member) {
        outline.local(member, Chain::path([member]));
    }
}

/// Whether an identifier is a local variable, which depends on no more than its declaration does.
pub(super) fn is_variable(outline: &Outline, node: Node) -> bool {
    node.kind() == "identifier"
        && outline.is_local(node.text())
        && outline.name(node.text()) != Chain::path([node.text()])
}
