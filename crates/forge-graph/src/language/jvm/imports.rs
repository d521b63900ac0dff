//! An import's dotted name, as a package and a path below it.

use crate::facts::{Binds, Chain, Import};

/// The package ends before the first capital, and leaves the path at least `declared` names. The
/// linker still goes on through packages with capitals.
pub(crate) fn import(names: &[&str], declared: usize, binds: Binds) -> Import {
    let longest = names.len().saturating_sub(declared);
    let length =
        names[..longest].iter().take_while(|it| !it.starts_with(char::is_uppercase)).count();
    let (package, path) = names.split_at(length);
    Import { path: Chain::path(path.iter().copied()), binds, ..Import::of(&package.join(".")) }
}
