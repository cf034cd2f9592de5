//! Every mode of sampling, on "rulers": images in which a texel holds its own x, y, layer and level.

use super::pixels::{centre, on_half_screen};
use crate::case::{Case, FRAME};
use serde_json::{Value, json};

/// The width of the usual ruler. Two of its texels fall on a pixel, so a plain sample takes level 1.
const WIDTH: u32 = 16;

/// The coordinate at which the shaders sample, which is not on a texel's edge.
fn at(pixel: u32) -> f32 {
    centre(pixel) + 1.0 / 64.0
}

fn ruler(kind: &str, size: &[u32], layers: u32, levels: u32) -> Value {
    let mut texels = Vec::new();
    for level in 0..levels {
        let [width, height, depth] = [0, 1, 2].map(|axis| size.get(axis).map_or(1, |extent| extent >> level));
        let count = width * height * depth * layers;
        texels.extend(
            (0..count).flat_map(|index| [index % width, index / width % height, index / width / height, level]),
        );
    }
    let format = "r32g32b32a32_sfloat";
    json!({"format": format, "kind": kind, "size": size, "layers": layers, "levels": levels, "data": {"f32": texels}})
}

fn usual_ruler() -> Value {
    ruler("2d", &[WIDTH, WIDTH], 1, 5)
}

/// An image of the usual size with one channel, made from each texel's x.
fn columns(format: &str, word: impl Fn(u32) -> u32) -> Value {
    let texels = Vec::from_iter((0..WIDTH * WIDTH).map(|index| word(index % WIDTH)));
    json!({"format": format, "size": [WIDTH, WIDTH], "data": {"u32": texels}})
}

/// The texel of the usual ruler at a coordinate, moved by whole texels, when the sampler repeats.
fn nearest([u, v]: [f32; 2], level: u32, [right, down]: [i8; 2]) -> [f32; 4] {
    let size = (WIDTH >> level) as f32;
    let texel = |coordinate: f32, offset| ((coordinate * size).floor() + f32::from(offset)).rem_euclid(size);
    [texel(u, right), texel(v, down), 0.0, level as f32]
}

impl Case {
    fn texture(self, name: &str, image: Value, sampler: Value) -> Self {
        self.resource("images", name, image)
            .resource("samplers", name, sampler)
            .bind(json!({"combined_image_sampler": {"image": name, "sampler": name}}))
    }

    fn repeating(self, name: &str, image: Value) -> Self {
        self.texture(name, image, json!({"address": "repeat"}))
    }
}

#[test]
fn implicit_level_bias_level_gradients_and_query() {
    Case::draw_split("texture_levels.frag", |x, y| {
        let level = |level| nearest([at(x), at(y)], level, [0, 0]);
        let filtered = |pixel, size: f32| (at(pixel) * size - 0.5).clamp(0.0, size - 1.0);
        let blend = |pixel| (filtered(pixel, 16.0) + filtered(pixel, 8.0)) / 2.0;
        [level(1), level(2), level(x % 4), level(0), level(3), level(2), [blend(x), blend(y), 0.0, 0.5], [2.0; 4]]
    })
    .repeating("ruler", usual_ruler())
    .texture("blended", usual_ruler(), json!({"filter": "linear", "mipmap": "linear"}))
    .check();
}

#[test]
fn offsets_projectors_and_fetches() {
    Case::draw_split("texture_offsets.frag", |x, y| {
        let moved = |level, offset| nearest([at(x), at(y)], level, offset);
        let [fetched, beside] = [[x / 2, y / 2, 0, x % 3], [x + 5, y + 2, 0, 0]].map(|texel| texel.map(|n| n as f32));
        [moved(1, [3, -2]), moved(1, [0, 0]), moved(0, [-8, 7]), moved(2, [1, 1]), fetched, beside]
    })
    .repeating("ruler", usual_ruler())
    .check();
}

#[test]
fn gathers() {
    Case::draw("screen.vert", "texture_gather.frag", |x, y| {
        let (left, top, shift) = (2 * x as i32, 2 * y as i32, y as i32 - 4);
        let across = [left, left + 1, left + 1, left];
        let apart = [1, -2, 5, 0].map(|offset| left + offset);
        [across, [top + 1, top + 1, top, top], across.map(|x| x + shift), apart, across]
            .map(|texels| texels.map(|texel| texel.rem_euclid(WIDTH as i32) as f32))
    })
    .repeating("ruler", usual_ruler())
    .repeating("numbers", columns("r32_uint", |x| x))
    .check();
}

#[test]
fn comparisons() {
    let depth = |x: u32| (x % WIDTH) as f32 / WIDTH as f32;
    Case::draw_split("texture_shadow.frag", |x, y| {
        let is_lit = |(reference, texel): (f32, u32)| f32::from(reference < depth(texel));
        let (left, right) = (2 * x, 2 * x + 1);
        let samples = [(at(y), right), (0.3, right), (0.6, right), (at(y), right + WIDTH - 3)];
        [samples.map(is_lit), [left, right, right, left].map(|texel| is_lit((centre(y) - 1.0 / 32.0, texel)))]
    })
    .texture("depths", columns("d32_sfloat", |x| depth(x).to_bits()), json!({"address": "repeat", "compare": "less"}))
    .check();
}

/// The texel and face of a cube of 4 by 4 texels, by Vulkan's table.
fn cube_texel([x, y, z]: [f32; 3]) -> [f32; 3] {
    let faces = [(x, -z, -y), (-x, z, -y), (y, x, z), (-y, x, -z), (z, x, -y), (-z, -x, -y)];
    let (face, (major, s, t)) = (0_u8..).zip(faces).max_by(|a, b| a.1.0.total_cmp(&b.1.0)).unwrap();
    [(2.0 * s / major + 2.0).floor(), (2.0 * t / major + 2.0).floor(), face.into()]
}

#[test]
fn shapes_and_sizes() {
    Case::draw_split("texture_shapes.frag", |x, y| {
        let texel = |coordinate: f32, size: f32| (coordinate * size).floor();
        let layer = |coordinate: f32| (coordinate * 3.0).round_ties_even().min(2.0);
        let (u, v, z) = (at(x), at(y), if x % 2 == 0 { 0.43 } else { -0.43 });
        let [s, t, face] = cube_texel([2.0 * centre(x) - 0.97, 2.0 * centre(y) - 1.07, z]);
        [
            [texel(u, 8.0), 0.0, 0.0, 1.0],
            [texel(u, 5.0), 0.0, layer(v), 0.0],
            [texel(u, 4.0), texel(v, 2.0), layer(u), 1.0],
            [texel(u, 2.0), texel(v, 4.0), texel(1.0 - u, 6.0), 0.0],
            [s, t, face, 0.0],
            [s, t, face + 6.0 * v.round(), 0.0],
            [4.0, 2.0, 3.0, 2.0],
            [5.0, 3.0, 6.0, 2.0],
        ]
    })
    .repeating("line", ruler("1d", &[WIDTH], 1, 3))
    .repeating("lines", ruler("1d_array", &[5], 3, 1))
    .repeating("sheets", ruler("2d_array", &[8, 4], 3, 2))
    .repeating("volume", ruler("3d", &[2, 4, 6], 1, 1))
    .repeating("cube", ruler("cube", &[4, 4], 6, 1))
    .repeating("cubes", ruler("cube_array", &[4, 4], 12, 1))
    .check();
}

#[test]
fn helper_lanes_sample_but_do_not_store() {
    Case::draw("half_screen.vert", "texture_in_branch.frag", |x, y| {
        let [u, v, _, level] = nearest([y, x].map(|pixel| (pixel as f32 + 0.5) / 4.0), 2, [0, 0]);
        on_half_screen(x, y, if x > y { [u, v, 0.0, level + 4.0] } else { [0.0; 4] })
    })
    .repeating("ruler", usual_ruler())
    .output([(1..=FRAME).sum()])
    .check();
}

#[test]
fn varyings_are_sampled_and_differentiated_in_split_quads() {
    Case::draw_split("texture_in_split_quad.frag", |x, y| {
        let (is_even, has_returned, step) = ((x + y) % 2 == 0, x % 2 == 1, 1.0 / FRAME as f32);
        let (plain, rounds) = (nearest([at(x), at(y)], 1, [0, 0]), (x % 3) as f32);
        let layers = rounds * (rounds - 1.0) / 2.0;
        let doubled = nearest([x, y].map(|pixel| centre(pixel) + at(pixel)), 2, [0, 0]);
        [
            if is_even { plain } else { nearest([at(y), at(x)], 2, [1, 0]) },
            if is_even { [0.0; 4] } else { [step, 3.0 * step, 1.0, 1.0] },
            [plain[0] * rounds, plain[1] * rounds, layers, rounds],
            if has_returned { [0.0; 4] } else { doubled },
            if has_returned { [0.0; 4] } else { [step, step, 0.0, 0.0] },
        ]
    })
    .repeating("ruler", usual_ruler())
    .repeating("sheets", ruler("2d_array", &[WIDTH, WIDTH], 2, 5))
    .within(1e-6)
    .check();
}
