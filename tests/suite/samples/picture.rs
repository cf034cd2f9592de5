//! The picture that the README shows is the one that its job makes.

use crate::case::{generations, verified};
use gcnc::simulator::{self, Job};
use std::io::Cursor;
use std::path::Path;

fn channels(png: &[u8]) -> Vec<u8> {
    let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
    let mut channels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut channels).unwrap();
    channels
}

#[test]
fn knot() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("samples/knot");
    let outputs =
        simulator::run(&Job::open(&folder.join("knot.json")).unwrap().strict(), &verified(generations()[0])).unwrap();
    let (made, shown) =
        (channels(&outputs.files["knot.png"]), channels(&std::fs::read(folder.join("knot.png")).unwrap()));
    assert_eq!(made.len(), shown.len());
    // Another rounding of a vertex may move an edge across a pixel's centre.
    let different = made.iter().zip(shown).filter(|(made, shown)| made.abs_diff(*shown) > 2).count();
    assert!(different < made.len() / 2000, "{different} channels differ");
}
