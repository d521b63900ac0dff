//! The files that a gate is given, each read no further than its limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use forge_core::{Diagnostic, as_text};
use forge_gates::{Document, Unreadable};

use crate::commands::{Context, input};

pub(super) fn parsed<T>(
    context: &Context,
    file: &Path,
    kind: Document,
    parse: impl Fn(&str) -> Result<T, Unreadable>,
) -> Result<T, Diagnostic> {
    parse(&text(context, file, kind.most_bytes())?).map_err(|error| {
        Diagnostic::error(format!("{} is {error}", file.display()))
            .hint("correct it or write it again; nothing was judged")
    })
}

/// The text of a file, or of standard input for `-`, unless it has over `most` bytes.
pub(super) fn text(context: &Context, file: &Path, most: usize) -> Result<String, Diagnostic> {
    let too_large = || {
        Diagnostic::error(format!("{} is over {} MiB", file.display(), most >> 20))
            .hint("check that it is the right file, or make it smaller; nothing was judged")
    };
    let unreadable = |error| input::unreadable(file, &error);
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
