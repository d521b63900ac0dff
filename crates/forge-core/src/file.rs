//! Reads a file that a person wrote, up to a limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::Diagnostic;
use crate::text::decode;

/// The bytes of a regular file of at most `limit`. A larger one is refused unread.
pub fn bytes(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let too_large = || {
        let size = if limit < 1 << 20 {
            format!("{} KiB", limit >> 10)
        } else {
            format!("{} MiB", limit >> 20)
        };
        io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than {size}"))
    };
    // Opening a pipe would wait for a writer.
    let mut bytes = match path.metadata()? {
        found if !found.is_file() => return Err(io::Error::other("it is not a regular file")),
        found if found.len() > limit => return Err(too_large()),
        found => Vec::with_capacity(found.len() as usize + 1),
    };
    let length = File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    if length as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// The [decoded](decode) text of `file` under `root`, or `None` if nothing has that name.
pub fn text(root: &Path, file: &Path, limit: u64) -> Result<Option<String>, Diagnostic> {
    let path = root.join(file);
    let bytes = match bytes(&path, limit) {
        Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => {
            return Ok(None);
        }
        read => read.map_err(|error| {
            let hint = match error.kind() {
                io::ErrorKind::FileTooLarge => {
                    "shorten it, and keep long material in a file of its own"
                }
                _ => "fix or remove it",
            };
            Diagnostic::error(format!("cannot read this file: {error}")).at(file, 1).hint(hint)
        })?,
    };
    let text = decode(&bytes);
    text.map(Some).map_err(|error| {
        Diagnostic::error(error.to_string()).at(file, error.line).hint("save it as UTF-8")
    })
}
