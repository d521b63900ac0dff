//! The files that a command is given.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use forge_core::{Diagnostic, as_text};
use forge_gates::Unreadable;

use crate::commands::Context;

pub(super) const LIMIT: u64 = 256 << 20;

/// The text of a file in UTF-8 or UTF-16, or of standard input for `-`.
pub(crate) fn text(context: &Context, file: &Path) -> Result<String, Diagnostic> {
    let read = match file.to_str() {
        Some("-") => whole(io::stdin()),
        _ => File::open(context.folder.join(file)).and_then(whole),
    };
    read.map(|bytes| as_text(&bytes).into_owned()).map_err(|error| unreadable(file, &error))
}

pub(crate) fn parsed<T>(
    context: &Context,
    file: &Path,
    parse: impl Fn(&str) -> Result<T, Unreadable>,
) -> Result<T, Diagnostic> {
    parse(&text(context, file)?).map_err(|error| {
        Diagnostic::error(format!("{} is {error}", file.display()))
            .hint("correct it or write it again; nothing was judged")
    })
}

/// Reads to the end, or fails: a gate must not pass what it has read only a part of.
pub(super) fn whole(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(32 << 10);
    match source.take(LIMIT + 1).read_to_end(&mut bytes)? as u64 {
        ..=LIMIT => Ok(bytes),
        _ => Err(io::Error::other("it is over 256 MiB")),
    }
}

pub(super) fn unreadable(file: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot read {}: {error}", file.display()))
        .hint("check the path and its permissions")
}
