//! Vertex fetch, interpolation, discards, derivatives and depth.

use crate::case::{Case, FRAME, UNDRAWN, bits};
use serde_json::json;

/// Where a pixel's centre lies along an axis of the frame, from 0 to 1.
pub fn centre(pixel: u32) -> f32 {
    (pixel as f32 + 0.5) / FRAME as f32
}

/// The weights, on the screen, of the corners of `slanted.vert`, whose w are 1, 2 and 4.
fn weights(x: u32, y: u32) -> [f32; 3] {
    let (second, third) = (centre(y) / 2.0, centre(x) / 2.0);
    [1.0 - second - third, second, third]
}

pub fn reciprocal_w(x: u32, y: u32) -> f32 {
    let [first, second, third] = weights(x, y);
    first + second / 2.0 + third / 4.0
}

pub fn perspective(x: u32, y: u32, location: f32) -> [f32; 2] {
    let [_, second, third] = weights(x, y);
    [third / 4.0, second / 2.0].map(|weight| 2.0 * weight / reciprocal_w(x, y) + location)
}

fn join([x, y]: [f32; 2], [z, w]: [f32; 2]) -> [f32; 4] {
    [x, y, z, w]
}

#[test]
fn every_interpolation_mode() {
    Case::draw("slanted.vert", "interpolation.frag", |x, y| {
        let linear = |location: f32| [centre(x) + location, centre(y) + location];
        let [center, centroid, sample] = [0.0, 1.0, 2.0].map(|at| join(perspective(x, y, at), linear(at + 3.0)));
        [center, centroid, sample, [6.0; 4]]
    })
    .within(1e-6)
    .check();
}

#[test]
fn interpolation_at_a_chosen_place() {
    Case::draw("slanted.vert", "interpolate_at.frag", |x, y| {
        let shifted = [centre(x) + 0.25 / 8.0 + 1.0, centre(y) - 0.375 / 8.0 + 1.0];
        [join(perspective(x, y, 0.0), perspective(x, y, 0.0)), join(shifted, perspective(x, y, 0.0))]
    })
    .within(1e-6)
    .check();
    Case::draw_split("interpolate_at.frag", |x, y| {
        let uv = [centre(x), centre(y)];
        [join(uv, uv), join([uv[0] + 0.25 / 8.0 + 1.0, uv[1] - 0.375 / 8.0 + 1.0], uv)]
    })
    .within(1e-6)
    .check();
}

#[test]
fn position_facing_and_samples() {
    Case::draw("slanted.vert", "position.frag", |x, y| {
        let [_, second, third] = weights(x, y);
        [[x as f32 + 0.5, y as f32 + 0.5, 0.25 * second + 0.5 * third, reciprocal_w(x, y)], [1.0, 0.0, 1.0, 0.0]]
    })
    .within(1e-6)
    .check();
}

#[test]
fn discard() {
    Case::draw("screen.vert", "discard.frag", |x, y| {
        let sum = |count: u32| (0..count).map(|i| i + y).sum::<u32>();
        let is_discarded = y == 2 || (1..=x).any(|count| sum(count) == 15);
        [if is_discarded { UNDRAWN } else { [centre(x), centre(y), sum(x) as f32, 1.0] }]
    })
    .check();
}

#[test]
fn demote() {
    let is_demoted = |x: u32, y: u32| (x + y).is_multiple_of(3);
    let survivors = (0..FRAME * FRAME).filter(|index| !is_demoted(index % FRAME, index / FRAME)).count();
    Case::draw_split("demote.frag", |x, y| {
        let helper = |x, y| f32::from(is_demoted(x, y));
        let (along_x, along_y) = (helper(x | 1, y) - helper(x & !1, y), helper(x, y | 1) - helper(x, y & !1));
        [if is_demoted(x, y) { UNDRAWN } else { [along_x, along_y, (2 * (x & !1) + 1) as f32, 1.0] }]
    })
    .output([survivors as u32])
    .check();
}

/// What a pixel holds after `half_screen.vert`, whose long edge passes just beyond the centres on the diagonal.
pub fn on_half_screen(x: u32, y: u32, color: [f32; 4]) -> [[f32; 4]; 1] {
    [if x + y < FRAME { color } else { UNDRAWN }]
}

#[test]
fn derivatives_beside_helper_lanes() {
    Case::draw("half_screen.vert", "derivatives.frag", |x, y| {
        let [fine_x, fine_y, coarse_x, coarse_y] = [y, x, y & !1, x & !1].map(|pixel| pixel as f32 + 0.5);
        on_half_screen(x, y, [fine_x, fine_y, coarse_x, coarse_x + coarse_y])
    })
    .check();
}

#[test]
fn one_lane_is_elected_on_both_sides_of_a_derivative() {
    Case::draw("notched.vert", "elect_twice.frag", |x, y| [if x + y >= 1 { [1.0; 4] } else { UNDRAWN }]).check();
}

#[test]
fn a_discarded_pixel_loads_nothing_out_of_range() {
    const FAR: u32 = 1 << 20;
    let slopes = [Some(3.0), None, Some(2.0), None];
    let pixel = |slope: Option<f32>| [slope.map_or(UNDRAWN, |slope| [slope, 0.0, 0.0, 1.0])];
    Case::draw_split("guarded_index.frag", |_, y| pixel(slopes[y as usize / 2]))
        .input(&[1, FAR, 0, FAR])
        .with("push_constants", json!({"f32": [2, 3]}))
        .check();
    Case::draw_split("guarded_offset.frag", |_, y| pixel((y >= 4).then_some(3.0)))
        .input(&[0, 0])
        .with("push_constants", json!({"u32": [FAR]}))
        .check();
}

#[test]
fn interpolation_at_a_sample_that_does_not_exist_is_harmless() {
    for sample in [1 << 20, 0] {
        Case::draw_split("absent_sample.frag", |x, y| [[centre(x), centre(y), 0.0, 1.0]])
            .with("push_constants", json!({"u32": [sample]}))
            .within(1e-6)
            .check();
    }
}

#[test]
fn depth_output() {
    let passes = |x| centre(x) < 0.6;
    Case::draw("screen.vert", "depth.frag", |x, y| {
        [if passes(x) { [centre(x), centre(y), 0.0, 1.0] } else { UNDRAWN }]
    })
    .resource("images", "depth", json!({"format": "d32_sfloat", "size": [FRAME, FRAME], "clear": [0.6]}))
    .with("depth", json!({"image": "depth"}))
    .expect("depth", bits((0..FRAME * FRAME).map(|index| centre(index % FRAME).min(0.6))))
    .check();
}

#[test]
fn attributes_instances_and_clip_distances() {
    // Each instance has a 16-bit column, padding, and a colour. The first is skipped.
    let instances: [u32; 8] = [0, 0, 0x0001, 0x0000_00FF, 0xFFFE, 0x0000_3300, 0xFFFF, 0x00FF_0066];
    let stripes = [[0.0, 0.2, 0.0, 2.0], [0.4, 0.0, 1.0, 3.0], UNDRAWN, [1.0, 0.0, 0.0, 1.0]];
    let of_instance = |location, format, offset| json!({"location": location, "format": format, "buffer": "instances", "offset": offset, "stride": 8, "per_instance": true});
    let corner = json!({"location": 0, "format": "r32g32_sfloat", "buffer": "corners"});
    Case::draw("stripes.vert", "paint.frag", |x, y| [if y < 6 { stripes[x as usize / 2] } else { UNDRAWN }])
        .resource("buffers", "corners", json!({"f32": [9, 9, 0, 0, 1, 0, 0, 1, 1, 1]}))
        .resource("buffers", "instances", json!({"u32": instances}))
        .with("attributes", json!([corner, of_instance(1, "r16_sint", 0), of_instance(2, "r8g8b8a8_unorm", 4)]))
        .with("topology", json!("triangle_strip"))
        .with("first_vertex", json!(1))
        .with("vertex_count", json!(4))
        .with("first_instance", json!(1))
        .with("instance_count", json!(3))
        .within(1e-6)
        .check();
}

#[test]
fn a_discarded_pixel_is_a_helper_through_loops_and_votes() {
    Case::draw_split("discard_then_loop.frag", |x, y| match (x > y, y >= 6) {
        (true, _) => [UNDRAWN; 2],
        (_, true) => [[0.0; 4], [0.0, 1.0, 0.0, 2.0]],
        _ => [[2.0, 3.0, 5.0, 1.0], [0.0, 1.0, 0.0, 0.0]],
    })
    .with("push_constants", json!({"u32": [2, 0, 5f32.to_bits()]}))
    .within(0.0)
    .check();
}
