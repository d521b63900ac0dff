//! Writes files that other tools read, and may write too.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::Path;

use crate::Error;

/// Replaces the file at `path`, so that a reader sees either all of the old text or all of the new.
pub fn write_atomically(path: &Path, text: &str) -> Result<(), Error> {
    let write = || -> io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new()
            .prefix(".forge-")
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_data()?;
        file.persist(path).map(drop).map_err(|failed| failed.error)
    };
    write().map_err(Error::file(path))
}

/// Appends `line` under a lock, first ending a last line that another writer left open.
pub(super) fn append_line(path: &Path, line: &str) -> Result<(), Error> {
    let append = || -> io::Result<()> {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let mut file = File::options().create(true).read(true).append(true).open(path)?;
        fs4::FileExt::lock(&file)?;
        let mut last = [b'\n'];
        if let Some(offset) = file.metadata()?.len().checked_sub(1) {
            file.read_exact_at(&mut last, offset)?;
        }
        let separator = if last == [b'\n'] { "" } else { "\n" };
        file.write_all(format!("{separator}{line}").as_bytes())
    };
    append().map_err(Error::file(path))
}
