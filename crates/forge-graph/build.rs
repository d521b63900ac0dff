//! Names this build of the library, so that a graph stored by any other is built anew.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    env::var_os("CARGO_CFG_FEATURE").hash(&mut hasher);
    hash_folder(Path::new("src"), &mut hasher)?;
    println!("cargo::rerun-if-changed=src");
    // The parsers' versions, as this workspace has them.
    if let Ok(versions) = fs::read("../../Cargo.lock") {
        versions.hash(&mut hasher);
        println!("cargo::rerun-if-changed=../../Cargo.lock");
    }
    println!("cargo::rustc-env=FORGE_GRAPH_BUILD={:016x}", hasher.finish());
    Ok(())
}

fn hash_folder(folder: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    let mut paths =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        if path.is_dir() {
            hash_folder(&path, hasher)?;
        } else {
            fs::read(path)?.hash(hasher);
        }
    }
    Ok(())
}
