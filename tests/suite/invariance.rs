//! Vertex shaders that compute an `Invariant` position by the same expression export the same bits.

use crate::case::{noise, verified, words};
use crate::shaders;
use gcnc::Target;
use gcnc::simulator::{self, Job};
use serde_json::json;
use spirv::{Decoration, Op};

const VERTICES: usize = 6;
/// The floats in the push constants, and in a vertex.
const SCENE_FLOATS: usize = 17;
const VERTEX_FLOATS: usize = 12;

/// Each shader, with the locations of its point, speed and pull.
const SHADERS: [(&str, [u32; 3]); 2] = [("invariant_alone.vert", [0, 1, 2]), ("invariant_shared.vert", [1, 2, 0])];

fn job(vertex: Vec<u8>, locations: [u32; 3]) -> Job {
    // Past the edge values, and between 1 and 2 with either sign, so that each sum and product must be rounded.
    let noise = noise(12 + SCENE_FLOATS + VERTICES * VERTEX_FLOATS);
    let floats: Vec<u32> = noise[12..].iter().map(|bits| bits & 0x807F_FFFF | 0x3F80_0000).collect();
    let (scene, vertices) = floats.split_at(SCENE_FLOATS);
    let (format, stride) = ("r32g32b32a32_sfloat", 4 * VERTEX_FLOATS);
    let attributes = [0_usize, 1, 2].map(|n| {
        json!({"location": locations[n], "format": format, "buffer": "vertices", "offset": 16 * n, "stride": stride})
    });
    let job = json!({
        "version": 1,
        "buffers": {"vertices": {"u32": vertices}},
        "images": {"frame": {"format": format, "size": [1, 1]}},
        "steps": [{"draw": {
            "vertex": "vertex", "fragment": "fragment", "vertex_count": VERTICES, "color": ["frame"],
            "attributes": attributes, "push_constants": {"u32": scene},
        }}],
    });
    let job = Job::parse(job.to_string().as_bytes()).unwrap().strict();
    job.with_file("vertex", vertex).with_file("fragment", shaders::spirv("paint.frag"))
}

/// What the registers of the position's export hold, by the vertex's trace. To read the position in any other way
/// would give it another use, and might change its code.
fn position(job: &Job, target: Target, vertex: usize) -> Vec<u32> {
    let (lane, mut trace) = (format!("vertex:0:{vertex}").parse().unwrap(), Vec::new());
    simulator::run_traced(job, &verified(target), lane, &mut trace).unwrap();
    let trace = String::from_utf8(trace).unwrap();
    let (before, operands) = trace.split_once(" pos0 ").unwrap();
    let last_written = |register: &str| {
        let (_, digits) = before.rsplit_once(&format!(" {}=0x", register.trim_end_matches(','))).unwrap();
        u32::from_str_radix(&digits[..8], 16).unwrap()
    };
    operands.split_whitespace().take(4).map(last_written).collect()
}

/// The chips on which the two shaders place some vertex differently.
fn chips_that_differ(spirv: fn(&str) -> Vec<u8>) -> Vec<Target> {
    let [alone, shared] = SHADERS.map(|(name, locations)| job(spirv(name), locations));
    let differs = |target, vertex| position(&alone, target, vertex) != position(&shared, target, vertex);
    Target::all().filter(|&target| (0..VERTICES).any(|vertex| differs(target, vertex))).collect()
}

fn without_invariant(name: &str) -> Vec<u8> {
    let mut module = words(&shaders::spirv(name));
    let is_invariant =
        |at: &[u32]| at[0] == 4 << 16 | Op::MemberDecorate as u32 && at[3] == Decoration::Invariant as u32;
    let start = module.windows(4).position(is_invariant).unwrap();
    module.drain(start..start + 4);
    module.into_iter().flat_map(u32::to_le_bytes).collect()
}

#[test]
fn an_invariant_position_has_the_same_bits_in_other_surroundings() {
    let chips = chips_that_differ(shaders::spirv);
    assert!(chips.is_empty(), "{chips:?}");
}

/// If this fails, the shaders no longer test anything, and need terms that the compiler does treat differently.
#[test]
fn without_the_decoration_those_positions_differ() {
    assert!(!chips_that_differ(without_invariant).is_empty());
}
