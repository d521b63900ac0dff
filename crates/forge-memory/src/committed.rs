//! The repository's entries: one Markdown file each, which people may write themselves.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use forge_core::FrontMatter;
use forge_core::text::decode;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::anchor::{self, Anchor};
use crate::entry::{Stored, one_line};
use crate::{Error, Fault, Origin, Slug, Source};

const FOLDER: &str = ".forge/memory";
const MOST_BYTES: usize = 16 << 10;

pub(crate) fn path(id: &Slug) -> PathBuf {
    Path::new(FOLDER).join(format!("{id}.md"))
}

/// In the order of their names, with a fault for each file that is no entry.
pub(crate) fn read(root: &Path) -> (Vec<Stored<'static>>, Vec<Fault>) {
    let (mut entries, mut faults) = (Vec::new(), Vec::new());
    let mut names: Vec<PathBuf> = match fs::read_dir(root.join(FOLDER)) {
        Ok(listing) => listing.flatten().map(|file| file.file_name().into()).collect(),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        Err(error) => {
            return (
                entries,
                vec![Fault::new(Source::Repo, format!("cannot read {FOLDER}: {error}"))],
            );
        }
    };
    names.sort();
    for name in names {
        let (path, lower) = (Path::new(FOLDER).join(&name), name.to_string_lossy().to_lowercase());
        let read = match () {
            () if root.join(&path).is_dir() => Err("it is a folder".to_owned()),
            () if name == Path::new("README.md") => continue,
            () if name.extension().is_some_and(|it| it == "md") => entry(root, &path),
            // Notepad adds its own ending.
            () if lower.trim_end_matches(".txt").ends_with(".md") => {
                Err("its name does not end in `.md`".to_owned())
            }
            () => continue,
        };
        match read {
            Ok(entry) => entries.push(entry),
            Err(why) => faults
                .push(Fault::new(Source::Repo, format!("{} is left out: {why}", path.display()))),
        }
    }
    (entries, faults)
}

pub(crate) fn write(root: &Path, entry: &Stored) -> Result<PathBuf, Error> {
    let mut text = format!("---\nschema_version: 1\ntype: {}\n", entry.kind);
    text.extend(entry.created.map(|created| format!("created: {created}\n")));
    text.extend((!entry.anchors.is_empty()).then_some("files:\n"));
    for Anchor { path, digest } in &entry.anchors {
        text += &format!("  - {}@{}\n", path.display(), digest.as_deref().unwrap_or_default());
    }
    text += &format!("---\n\n{}\n", entry.body);
    let (path, folder) = (path(&entry.id), root.join(FOLDER));
    let write = || {
        fs::create_dir_all(&folder)?;
        let mut draft = tempfile::Builder::new();
        let mode = std::os::unix::fs::PermissionsExt::from_mode(0o666);
        let mut draft = draft.permissions(mode).tempfile_in(&folder)?;
        draft.write_all(text.as_bytes())?;
        Ok(draft.persist_noclobber(root.join(&path)).map(drop)?)
    };
    write().map_err(Error::file(&path)).map(|()| path)
}

fn entry(root: &Path, path: &Path) -> Result<Stored<'static>, String> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy().replace(' ', "-");
    let id = name.parse().map_err(|error| format!("its name is its id, and {error}"))?;
    let bytes = anchor::read_start(root, path, MOST_BYTES as u64 + 1)
        .ok_or("it is no readable file of the repository")?;
    if bytes.len() > MOST_BYTES {
        return Err(format!("it is over {} KiB", MOST_BYTES >> 10));
    }
    let text = decode(&bytes).map_err(|error| error.to_string())?;
    let front = FrontMatter::parse(&text);
    if front.value("schema_version").is_some_and(|version| version != "1") {
        return Err("its schema_version is not 1".to_owned());
    }
    let body = one_line(&front.rest_of(&text));
    if body.is_empty() {
        return Err("it has no text".to_owned());
    }
    let kind = front.value("type").map(|kind| kind.to_lowercase().replace(' ', "-").parse());
    let created = front
        .value("created")
        .map(|it| moment(it).ok_or("`created` is not a date such as 2030-01-31"));
    Ok(Stored {
        id,
        text_id: Slug::of_body(&body),
        kind: kind.unwrap_or(Ok(Slug::LEARNING)).map_err(|error| error.to_string())?,
        source: Source::Repo,
        origin: Origin::Person,
        created: created.transpose()?,
        body: body.into(),
        about: name.into(),
        task: None,
        anchors: front.list("files").iter().map(|file| anchored(file)).collect(),
    })
}

fn moment(text: &str) -> Option<Timestamp> {
    let of_day =
        || Some(text.parse::<Date>().ok()?.to_zoned_datetime(TimeZone::UTC).ok()?.timestamp());
    text.parse().ok().or_else(of_day)
}

/// `path@digest` as it is written here, or a path as a person writes it on any system.
fn anchored(text: &str) -> Anchor {
    let is_digest =
        |digest: &str| digest.len() == 12 && digest.bytes().all(|it| it.is_ascii_hexdigit());
    match text.rsplit_once('@').filter(|(_, digest)| is_digest(digest)) {
        Some((path, digest)) => Anchor { path: path.into(), digest: Some(digest.to_owned()) },
        None => Anchor { path: text.replace('\\', "/").into(), digest: None },
    }
}
