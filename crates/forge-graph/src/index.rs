//! Keeps the stored graph of a folder in step with its files.

mod store;
mod walk;

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use self::store::{Part, Store};
use self::walk::{Listing, Stamp};
use crate::snapshot::{self, Reading};
use crate::{Error, Fault, Graph, Node, SIZE_LIMIT, Snapshot, Unmatched, workers};

/// A folder of code, and the place where its graph is stored.
///
/// The store is a cache. Whatever in it is damaged, or was written by another build of this
/// library, is made anew. Several processes may use one store at once.
#[derive(Clone, Debug)]
pub struct Index {
    root: PathBuf,
    store: Store,
}

/// A graph that matches the files, and what it took.
#[derive(Debug)]
#[non_exhaustive]
pub struct Build {
    /// The graph.
    pub graph: Graph,
    /// How many files were parsed.
    pub parsed: usize,
    /// Whether the stored graph was the right one already.
    pub was_fresh: bool,
    /// Why the graph could not be stored. It is right all the same.
    pub unsaved: Option<Error>,
}

/// The hash of each file that had settled when it was read.
type Stamps<'a> = Vec<(&'a str, Stamp, u128)>;
/// Each file's hash and its encoded reading, so that they can be decoded in parallel.
type Readings<'a> = Vec<(&'a str, u128, &'a [u8])>;

/// The files of a folder, each with the hash of its content if a language needs that.
struct Scan {
    listing: Listing,
    hashes: Vec<Option<u128>>,
    /// Whether the stored stamps lack something.
    has_news: bool,
}

impl Index {
    /// The code under `root`, with its graph in the folder `store`, which is left out of it.
    pub fn new(root: impl Into<PathBuf>, store: impl Into<PathBuf>) -> Self {
        Self { root: root.into(), store: Store::new(store.into()) }
    }

    /// The folder of code.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder of the stored graph.
    pub fn store(&self) -> &Path {
        self.store.folder()
    }

    /// The graph of the files as they are now. Only those that have changed are parsed.
    pub fn build(&self) -> Result<Build, Error> {
        workers::run(|| self.refresh())?
    }

    fn refresh(&self) -> Result<Build, Error> {
        let (scan, stored) = rayon::join(|| self.scan(), || self.store.graph());
        let scan = scan?;
        match stored.filter(|graph| graph.data.digest == scan.digest()) {
            Some(graph) => {
                let unsaved = scan.has_news.then(|| self.save_stamps(&scan).err()).flatten();
                Ok(Build { graph, parsed: 0, was_fresh: true, unsaved })
            }
            None => self.build_from(scan, self.store.read(Part::Readings)),
        }
    }

    /// The same with every file parsed anew.
    pub fn rebuild(&self) -> Result<Build, Error> {
        workers::run(|| {
            let listing = walk::list(&self.root, self.store.folder())?;
            let hashes = vec![None; listing.files.len()];
            self.build_from(Scan { hashes, listing, has_news: true }, None)
        })?
    }

    /// The files as they are now, to apply changes to. What had to be parsed is stored if it can be.
    pub fn snapshot(&self) -> Result<Snapshot, Error> {
        workers::run(|| {
            let mut scan = self.scan()?;
            let (snapshot, parsed) = self.read(&mut scan, self.store.read(Part::Readings));
            let _ = self.save_readings(&snapshot, parsed).and_then(|()| self.save_stamps(&scan));
            Ok(snapshot)
        })?
    }

    /// As [`Graph::select`], for a name that was typed in the folder `from`.
    ///
    /// A path that exists from there means that file. A folder means its files, where it ends with a
    /// slash or nothing else has its name.
    pub fn select<'g>(
        &self,
        graph: &'g Graph,
        from: &Path,
        name: &str,
    ) -> Result<Vec<Node<'g>>, Unmatched> {
        let real = from.join(name).canonicalize().ok().filter(|_| !name.is_empty());
        let below = |real: &PathBuf| {
            Some(real.strip_prefix(self.root.canonicalize().ok()?).ok()?.to_owned())
        };
        let Some(path) = real.as_ref().and_then(below) else { return graph.select(name) };
        if !real.is_some_and(|real| real.is_file()) && !name.ends_with('/') {
            match graph.select(name) {
                Err(Unmatched::Unknown { .. }) => {}
                other => return other,
            }
        }
        let files: Vec<_> =
            graph.files().filter(|file| Path::new(file.id()).starts_with(&path)).collect();
        if !files.is_empty() {
            return Ok(files);
        }
        let symbol = graph.select(name).ok().filter(|_| !name.contains(['/', '.']));
        symbol.ok_or_else(|| Unmatched::LeftOut { name: name.to_owned() })
    }

    /// Stores a file that cannot be made anew, and so is synced.
    pub(crate) fn keep(&self, name: &str, content: &[u8]) -> Result<(), Error> {
        self.store.replace(name, |file| file.write_all(content).and_then(|()| file.sync_all()))
    }

    fn build_from(&self, mut scan: Scan, stored: Option<Vec<u8>>) -> Result<Build, Error> {
        let (snapshot, parsed) = self.read(&mut scan, stored);
        let graph = snapshot.graph()?;
        let (readings, rest) = rayon::join(
            || self.save_readings(&snapshot, parsed),
            || self.store.write(Part::Graph, &graph.data).and_then(|()| self.save_stamps(&scan)),
        );
        Ok(Build { graph, parsed, was_fresh: false, unsaved: rest.and(readings).err() })
    }

    fn scan(&self) -> Result<Scan, Error> {
        let listing = walk::list(&self.root, self.store.folder())?;
        let stored = self.store.read(Part::Stamps).unwrap_or_default();
        let stamps: Stamps = store::decode(&stored).unwrap_or_default();
        let stamps: FxHashMap<_, _> =
            stamps.into_iter().map(|(path, stamp, hash)| (path, (stamp, hash))).collect();
        let news = AtomicUsize::new(0);
        let hashes = listing.files.par_iter().map(|file| {
            let stamp = file.stamp?;
            let known = stamps.get(&*file.path).filter(|(known, _)| *known == stamp);
            Some(known.map(|(_, hash)| *hash).unwrap_or_else(|| {
                news.fetch_add(usize::from(listing.has_settled(stamp)), Ordering::Relaxed);
                self.content(&file.path).map_or_else(
                    |fault| Reading::refused(&file.path, fault).hash,
                    |bytes| xxh3_128(&bytes),
                )
            }))
        });
        let hashes = hashes.collect();
        Ok(Scan { hashes, has_news: news.into_inner() > 0, listing })
    }

    /// The snapshot, and how many files were parsed for it. A file may have changed since the scan.
    fn read(&self, scan: &mut Scan, stored: Option<Vec<u8>>) -> (Snapshot, usize) {
        let stored = stored.unwrap_or_default();
        let readings: Readings = store::decode(&stored).unwrap_or_default();
        let readings: FxHashMap<_, _> =
            readings.into_iter().map(|(path, hash, bytes)| ((path, hash), bytes)).collect();
        let parsed = AtomicUsize::new(0);
        let files = scan.listing.files.par_iter().zip(&mut scan.hashes).with_max_len(8).map(
            |(file, hash)| {
                let reading = file.stamp.map(|_| {
                    let kept =
                        hash.and_then(|hash| store::decode(readings.get(&(&*file.path, hash))?));
                    let reading: Reading = kept.unwrap_or_else(|| {
                        parsed.fetch_add(1, Ordering::Relaxed);
                        let content = self.content(&file.path);
                        content.map_or_else(
                            |fault| Reading::refused(&file.path, fault),
                            |bytes| Reading::of(&file.path, &bytes),
                        )
                    });
                    *hash = Some(reading.hash);
                    Arc::new(reading)
                });
                (file.path.clone(), reading)
            },
        );
        let files = files.collect::<Vec<_>>().into_iter().collect();
        (Snapshot { files, skipped: scan.listing.skipped.clone() }, parsed.into_inner())
    }

    fn content(&self, path: &str) -> Result<Vec<u8>, Fault> {
        let unreadable = |error: std::io::Error| Fault::Unreadable(error.kind().to_string());
        let file = std::fs::File::open(self.root.join(path)).map_err(unreadable)?;
        let size = file.metadata().map_err(unreadable)?.len();
        if size > SIZE_LIMIT {
            return Err(Fault::TooLarge);
        }
        let mut bytes = Vec::with_capacity(size as usize + 1);
        file.take(SIZE_LIMIT + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        Ok(bytes)
    }

    fn save_readings(&self, snapshot: &Snapshot, parsed: usize) -> Result<(), Error> {
        if parsed == 0 {
            return Ok(());
        }
        let readings: Vec<_> =
            snapshot.files.iter().filter_map(|(path, it)| Some((&**path, it.as_ref()?))).collect();
        let encoded: Vec<_> =
            readings.par_iter().map(|(_, reading)| store::encode(&***reading)).collect();
        let all = readings
            .iter()
            .zip(&encoded)
            .map(|((path, it), bytes)| (*path, it.hash, store::Bytes(bytes)));
        self.store.write(Part::Readings, &all.collect::<Vec<_>>())
    }

    fn save_stamps(&self, scan: &Scan) -> Result<(), Error> {
        let stamps = scan.listing.files.iter().zip(&scan.hashes).filter_map(|(file, hash)| {
            Some((
                &*file.path,
                file.stamp.filter(|stamp| scan.listing.has_settled(*stamp))?,
                hash.filter(|hash| *hash != Reading::UNREADABLE)?,
            ))
        });
        self.store.write(Part::Stamps, &stamps.collect::<Stamps>())
    }
}

impl Scan {
    fn digest(&self) -> u128 {
        let files =
            self.listing.files.iter().zip(&self.hashes).map(|(file, hash)| (&*file.path, *hash));
        snapshot::digest(files, &self.listing.skipped)
    }
}
