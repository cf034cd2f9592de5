//! The sample shaders in `tests/shaders`.

use std::path::Path;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/shaders");

/// The SPIR-V of a sample, such as `collatz.comp`.
pub fn spirv(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(FOLDER).join(format!("{name}.spv"))).unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// The name and SPIR-V of each sample, in order of name.
pub fn all() -> Vec<(String, Vec<u8>)> {
    let files = std::fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<String> = files.filter_map(|file| Some(file.strip_suffix(".spv")?.to_owned())).collect();
    assert!(!names.is_empty());
    names.sort();
    names.into_iter().map(|name| (name.clone(), spirv(&name))).collect()
}
