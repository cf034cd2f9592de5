//! Hashes the compiler's sources for the cache key, since a checkout can change while its version does not.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use walkdir::WalkDir;

/// A package from a registry lacks all but the last. There its version names the others exactly.
const FOLDERS: [&str; 10] = [
    "abi/src",
    "emit/src",
    "entity/src",
    "ir/src",
    "isel/src",
    "machine/src",
    "opt/src",
    "regalloc/src",
    "spirv/src",
    "src",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut hasher = DefaultHasher::new();
    for folder in FOLDERS.into_iter().filter(|folder| Path::new(folder).is_dir()) {
        println!("cargo::rerun-if-changed={folder}");
        for entry in WalkDir::new(folder).sort_by_file_name() {
            let path = entry?.into_path();
            if path.is_file() {
                (&path, std::fs::read(&path)?).hash(&mut hasher);
            }
        }
    }
    println!("cargo::rustc-env=GCNC_SOURCE_HASH={:016x}", hasher.finish());
    Ok(())
}
