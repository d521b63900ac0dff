//! The files that a command is given.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use forge_core::{Diagnostic, as_text};
use forge_gates::{Document, Unreadable};

use crate::commands::Context;

pub(super) const LIMIT: u64 = 256 << 20;

/// The text of what a person or an agent writes, in a file or on standard input for `-`.
pub(crate) fn text(context: &Context, file: &Path) -> Result<String, Diagnostic> {
    text_up_to(context, file, 16 << 20)
}

pub(crate) fn parsed<T>(
    context: &Context,
    file: &Path,
    kind: Document,
    parse: impl Fn(&str) -> Result<T, Unreadable>,
) -> Result<T, Diagnostic> {
    parse(&text_up_to(context, file, kind.most_bytes())?).map_err(|error| {
        Diagnostic::error(format!("{} is {error}", file.display()))
            .hint("correct it or write it again; nothing was judged")
    })
}

/// The text of a file, or of standard input for `-`, unless it has over `most` bytes.
pub(crate) fn text_up_to(
    context: &Context,
    file: &Path,
    most: usize,
) -> Result<String, Diagnostic> {
    let too_large = || {
        let name = if file == "-" { Path::new("standard input") } else { file };
        Diagnostic::error(format!("{} is over {} MiB", name.display(), most >> 20))
            .hint("check that it is the right file, or make it smaller")
    };
    let unreadable = |error| unreadable(file, &error);
    let source: Box<dyn Read> = if file == "-" {
        Box::new(io::stdin())
    } else {
        let opened = File::open(context.folder.join(file)).map_err(unreadable)?;
        if opened.metadata().is_ok_and(|found| found.len() > most as u64) {
            return Err(too_large());
        }
        Box::new(opened)
    };
    let mut bytes = Vec::new();
    source.take(most as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() > most { Err(too_large()) } else { Ok(as_text(&bytes).into_owned()) }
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
