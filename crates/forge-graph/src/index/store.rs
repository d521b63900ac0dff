//! The files of a stored graph: a line that names the format and the build, a checksum, and the value.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize, Serializer};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, Graph};

const HEADER: &str = concat!("forge-graph 1 ", env!("FORGE_GRAPH_BUILD"), "\n");

#[derive(Clone, Debug)]
pub(super) struct Store(PathBuf);

/// Each names the contents that it is about, so no two need be written together.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Graph,
    /// What each file says, so that it need not be parsed again.
    Readings,
    /// Each file's size and times, so that it need not be read again.
    Stamps,
}

/// Written in one piece, and read back as a borrowed slice.
pub(super) struct Bytes<'a>(pub &'a [u8]);

impl Store {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self(folder)
    }

    pub(super) fn folder(&self) -> &Path {
        &self.0
    }

    pub(super) fn graph(&self) -> Option<Graph> {
        Graph::new(decode(&self.read(Part::Graph)?)?).ok()
    }

    /// The value's bytes, with the checksum after them.
    pub(super) fn read(&self, part: Part) -> Option<Vec<u8>> {
        let mut file = File::open(self.0.join(part.name())).ok()?;
        let (mut header, mut bytes) = ([0; HEADER.len()], Vec::new());
        file.read_exact(&mut header).ok().filter(|()| header == HEADER.as_bytes())?;
        file.read_to_end(&mut bytes).ok()?;
        let (value, sum) = bytes.split_last_chunk()?;
        (xxh3_64(value) == u64::from_le_bytes(*sum)).then_some(bytes)
    }

    /// Nothing is synced: what a power cut tears fails its checksum.
    pub(super) fn write(&self, part: Part, value: &impl Serialize) -> Result<(), Error> {
        let value = encode(value);
        let pieces = [HEADER.as_bytes(), &value, &xxh3_64(&value).to_le_bytes()];
        self.replace(part.name(), |file| pieces.iter().try_for_each(|it| file.write_all(it)))
    }

    /// A reader finds the whole of the old file, or of the new.
    pub(super) fn replace(
        &self,
        name: &str,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<(), Error> {
        let path = self.0.join(name);
        let write = || {
            fs::create_dir_all(&self.0)?;
            // With the lock the draft can have one name, so that a kill leaves at most one behind.
            let lock = File::create(path.with_extension("lock"))?;
            lock.lock()?;
            if !self.0.join(".gitignore").exists() {
                fs::write(self.0.join(".gitignore"), "*\n")?;
            }
            let draft = path.with_extension("new");
            fill(&mut File::create(&draft)?)?;
            fs::rename(&draft, &path)
        };
        write().map_err(Error::writing(&path))
    }
}

impl Part {
    fn name(self) -> &'static str {
        match self {
            Self::Graph => "graph.bin",
            Self::Readings => "readings.bin",
            Self::Stamps => "stamps.bin",
        }
    }
}

pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).unwrap_or_default()
}

pub(super) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}
