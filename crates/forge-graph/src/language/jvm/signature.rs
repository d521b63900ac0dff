//! What tells overloads apart, in terms that both languages agree on.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::facts::{Arity, Symbol};

#[derive(Default)]
pub(crate) struct Parameters {
    hash: u64,
    count: u8,
    optional: u8,
    is_variadic: bool,
}

impl Parameters {
    /// `name` is the simple name of the parameter's type or of its elements, or `None` for a type
    /// variable, which each declaration is free to rename.
    pub(crate) fn push(&mut self, name: Option<&str>, is_array: bool) {
        let seed = self.hash.wrapping_add(is_array.into());
        self.hash = xxh3_64_with_seed(name.map_or("", as_in_java).as_bytes(), seed);
        self.count = self.count.saturating_add(1);
    }

    /// Lets a call leave out the last parameter so far or, if it is variadic, repeat it.
    pub(crate) fn loosen(&mut self, is_variadic: bool) {
        self.optional = self.optional.saturating_add(1);
        self.is_variadic |= is_variadic;
    }

    pub(crate) fn describe(&self, symbol: &mut Symbol) {
        let most = if self.is_variadic { u8::MAX } else { self.count };
        symbol.arity = Arity::Between(self.count.saturating_sub(self.optional), most);
        // A field's is zero.
        symbol.signature = self.hash as u32 | 1;
    }
}

fn as_in_java(name: &str) -> &str {
    match name {
        "Any" => "Object",
        "Boolean" => "boolean",
        "Byte" => "byte",
        "Char" => "char",
        "Double" => "double",
        "Float" => "float",
        "Int" => "int",
        "Long" => "long",
        "Short" => "short",
        "MutableCollection" | "MutableIterable" | "MutableList" | "MutableMap" | "MutableSet" => {
            name.trim_start_matches("Mutable")
        }
        _ => name,
    }
}
