//! The pictures that the manual shows are those that their jobs make.

use crate::case::verified;
use gcnc::simulator::{self, Job};
use std::io::Cursor;
use std::path::Path;

fn channels(png: &[u8]) -> Vec<u8> {
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
    let mut channels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut channels).unwrap();
    channels
}

fn check(name: &str, targets: [&str; 2]) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("samples").join(name);
    let (job, picture) = (Job::open(&folder.join(format!("{name}.json"))).unwrap().strict(), format!("{name}.png"));
    let shown = channels(&std::fs::read(folder.join(&picture)).unwrap());
    for target in targets {
        let made = channels(&simulator::run(&job, &verified(target.parse().unwrap())).unwrap().files[&picture]);
        assert_eq!(made.len(), shown.len());
        // Another rounding of a vertex may move an edge across a pixel's centre.
        let different = made.iter().zip(&shown).filter(|(made, shown)| made.abs_diff(**shown) > 2).count();
        assert!(different < made.len() / 2000, "on {target}, {different} channels differ");
    }
}

#[test]
fn knot() {
    check("knot", ["gfx600", "gfx1100"]);
}

#[test]
fn terrain() {
    check("terrain", ["gfx803", "gfx1201"]);
}
