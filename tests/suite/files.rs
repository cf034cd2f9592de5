//! Runs `tests/files/*.gcir`, whose format is in `tests/README.md`.

use crate::case::verified;
use gcnc::{Compiler, Listing};

const EXPECT: &str = "; expect:\n";

fn matches(line: &str, pattern: &str) -> bool {
    pattern.split('*').try_fold(line, |rest, part| Some(rest.split_once(part)?.1)).is_some()
}

fn directives<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| Some(line.trim().strip_prefix("; ")?.strip_prefix(name)?.trim()))
}

fn listing(text: &str, form: &str, target: &str) -> Result<String, String> {
    let (form, start) = match form {
        "ir" => (Listing::Ir, ""),
        "abi" => (Listing::AbiIr, ""),
        "lowered" => (Listing::LoweredIr, ""),
        "mir" => (Listing::MachineIr, ""),
        "asm" => (Listing::Assembly, "main:\n"),
        _ => return Err(format!("{form:?} is none of ir, abi, lowered, mir and asm")),
    };
    let options = verified(target.parse().map_err(|error| format!("{error}"))?);
    let whole = Compiler::new().list(text.as_bytes(), &options, form).map_err(|error| error.to_string())?;
    Ok(whole.split_once(start).map_or(&*whole, |(_, code)| code).replace('\t', "    "))
}

fn check_patterns(text: &str, listing: &str) -> Result<(), String> {
    let mut lines = listing.lines();
    if let Some(pattern) = directives(text, "check:").find(|pattern| !lines.any(|line| matches(line, pattern))) {
        return Err(format!("no further line matches {pattern:?}"));
    }
    match directives(text, "never:").find(|pattern| listing.lines().any(|line| matches(line, pattern))) {
        Some(pattern) => Err(format!("a line matches {pattern:?}")),
        None => Ok(()),
    }
}

/// Checks a file's patterns, and returns the file as it should be.
fn run(file: &str) -> Result<String, String> {
    let (text, has_listing) = file.split_once(EXPECT).map_or((file, false), |(text, _)| (text, true));
    let test: Vec<&str> = directives(text, "test ").flat_map(str::split_whitespace).collect();
    let has_patterns = directives(text, "check:").chain(directives(text, "never:")).next().is_some();
    if test.len() < 2 || !text.starts_with("; ") || text.starts_with("; test ") || !(has_listing || has_patterns) {
        return Err("a file needs a first line on what it shows, a `; test FORM TARGET`, and an expectation".into());
    }
    let mut listings = String::new();
    for target in &test[1..] {
        let listing = listing(text, test[0], target)?;
        check_patterns(text, &listing).map_err(|message| format!("on {target}, {message} in\n{listing}"))?;
        listings.extend(listing.lines().map(|line| format!("; {line}").trim_end().to_owned() + "\n"));
    }
    Ok(if has_listing { format!("{text}{EXPECT}{listings}") } else { text.to_owned() })
}

#[test]
fn each_file_gives_what_it_expects() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files")).unwrap();
    let paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    let mut failures = String::new();
    for path in paths {
        let file = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
        match run(&file) {
            Ok(updated) if updated == file => {}
            Ok(updated) if std::env::var_os("GCNC_REWRITE").is_some() => std::fs::write(&path, updated).unwrap(),
            Ok(updated) => failures += &format!("\n{}: GCNC_REWRITE=1 would make it\n{updated}", path.display()),
            Err(message) => failures += &format!("\n{}: {message}\n", path.display()),
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn an_unmet_expectation_is_noticed() {
    let file =
        |expectation: &str| format!("; Empty.\n; test asm gfx600\ngcnc-ir 1\nfn @main() {{\n}}\n{expectation}\n");
    assert!(run(&file("; check: s_*pgm\n; never: v_")).is_ok());
    for unmet in ["", "; check: v_", "; never: s_endpgm", "; check: s_endpgm\n; check: s_endpgm"] {
        assert!(run(&file(unmet)).is_err(), "{unmet}");
    }
    assert_eq!(run(&file("; expect:\n; s_nop 0")), Ok(file("; expect:\n;     s_endpgm")));
}
