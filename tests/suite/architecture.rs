//! Keeps the listings of `docs/architecture.md` true. `GCNC_REWRITE=1` rewrites them.

use crate::case::verified;
use gcnc::{Compiler, Listing};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/architecture.md");
const FENCE: &str = "```";

/// The text of the block whose fence ends in `name`, as a range of the page.
fn block(page: &str, name: &str) -> std::ops::Range<usize> {
    let opening = format!("{FENCE}text {name}\n");
    let start = page.find(&opening).unwrap_or_else(|| panic!("the page has no block {name:?}")) + opening.len();
    start..start + page[start..].find(FENCE).unwrap()
}

#[test]
fn the_page_shows_what_each_pass_makes() {
    let page = std::fs::read_to_string(PAGE).unwrap().replace("\r\n", "\n");
    let mut updated = page.clone();
    // Each form, whether the optional passes run, and the text with which its code begins.
    for (name, form, optimize, start) in [
        ("read", Listing::Ir, false, "fn @main"),
        ("optimize", Listing::Ir, true, "fn @main"),
        ("abi", Listing::AbiIr, true, "fn @main"),
        ("lower", Listing::LoweredIr, true, "fn @main"),
        ("select", Listing::MachineIr, true, ""),
        ("emit", Listing::Assembly, true, "main:"),
    ] {
        let mut options = verified("gfx803".parse().unwrap());
        options.optimize = optimize;
        let listing = Compiler::new().list(page[block(&page, "source")].as_bytes(), &options, form).unwrap();
        let code = listing[listing.find(start).unwrap()..].split_inclusive("s_endpgm\n").next().unwrap();
        updated.replace_range(block(&updated, name), &code.replace('\t', "    "));
    }
    if std::env::var_os("GCNC_REWRITE").is_some() {
        return std::fs::write(PAGE, updated).unwrap();
    }
    assert!(updated == page, "GCNC_REWRITE=1 would make the page\n{updated}");
}
