//! AMD's extensions, quad votes, float atomics, and images as values.

use super::pixels::{centre, perspective, reciprocal_w};
use crate::case::{Case, FRAME, UNDRAWN, bits, noise};
use serde_json::json;

/// Whether `half_screen.vert` covers a pixel.
fn is_covered(x: u32, y: u32) -> bool {
    x + y < FRAME
}

#[test]
fn three_operands_cube_faces_and_the_clock() {
    let given = noise(66);
    let extremes = given.array_windows().flat_map(|&(mut unsigned): &[u32; 3]| {
        let mut signed = unsigned.map(u32::cast_signed);
        unsigned.sort();
        signed.sort();
        let others = signed.into_iter().chain(signed.map(|x| x >> 12)).map(i32::cast_unsigned);
        unsigned.into_iter().chain(others).chain([1])
    });
    // Vulkan's table of cube faces.
    let faces = (0..64).flat_map(|i: usize| {
        let mut direction = [0, 1, 2].map(|axis| (1 << axis) as f32 * if i >> axis & 1 == 0 { 1.0 } else { -1.0 });
        direction.rotate_left(i / 8 % 3);
        let (face, s, t) = match direction {
            [4.0, y, z] => (0.0, -z, -y),
            [-4.0, y, z] => (1.0, z, -y),
            [x, 4.0, z] => (2.0, x, z),
            [x, -4.0, z] => (3.0, x, -z),
            [x, y, 4.0] => (4.0, x, -y),
            [x, y, _] => (5.0, -x, -y),
        };
        [face, s / 8.0 + 0.5, t / 8.0 + 0.5]
    });
    Case::dispatch("amd_arithmetic.comp", [1, 1, 1]).input(&given).output(extremes).output(bits(faces)).check();
}

#[test]
fn swizzles_give_zero_for_inactive_lanes() {
    let given = noise(64);
    let is_active = |lane: &usize| !lane.is_multiple_of(3);
    let read = |lane: usize| if is_active(&lane) { given[lane] } else { 0 };
    let active = |end: usize| (0..end).filter(is_active);
    let results = (0..64).flat_map(|i| {
        let results = [
            given.iter().copied().fold(0, u32::wrapping_add),
            given[..=i].iter().copied().min_by_key(|&x| x as i32).unwrap(),
            read(i & !3 | [3, 3, 0, 1][i % 4]),
            if is_active(&(i ^ 1)) { 7 } else { 0 },
            read((i & 60 | 1) ^ 8),
            read(i ^ 16),
            if i == 40 { 77 } else { given[i] },
            (0..i).filter(|lane| lane & 4 != 0).count() as u32,
            active(i).map(read).fold(0, u32::wrapping_add),
            active(64).map(read).max().unwrap(),
            active(64).sum::<usize>() as u32,
            active(i + 1).map(|lane| lane as u32 % 7).max().unwrap_or(0),
        ];
        if is_active(&i) { results } else { [0; 12] }
    });
    Case::dispatch("amd_ballot.comp", [1, 1, 1]).input(&given).output(results).only_in_waves_of_64().check();
}

#[test]
fn a_quad_votes_with_its_helpers_and_without_inactive_lanes() {
    Case::draw("half_screen.vert", "quad_votes.frag", |x, y| {
        let [any, all] = [(x | 1) + (y | 1) > 7, x < 2].map(f32::from);
        let [inner_any, inner_all] = if (x | y) % 2 == 0 { [5.0; 2] } else { [0.0, 1.0] };
        [if is_covered(x, y) { [any, all, inner_any, inner_all] } else { UNDRAWN }]
    })
    .check();
}

#[test]
fn each_vertex_s_value_and_the_weights_give_the_interpolated_value() {
    Case::draw("slanted.vert", "per_vertex.frag", |x, y| {
        let [u, v] = perspective(x, y, 1.0);
        let both = [u, v, centre(x) + 1.0, centre(y) + 1.0];
        [both, both, both, [u, v, reciprocal_w(x, y), 0.0], [5.0, 5.0, 2.0, 2.0]]
    })
    .within(1e-5)
    .check();
}

#[test]
fn storage_images_have_levels() {
    let images = [
        (json!({"kind": "2d", "size": [4, 4]}), 21, [(18, 112), (19, 114)]),
        (json!({"kind": "1d_array", "size": [4], "layers": 2}), 14, [(10, 108), (13, 112)]),
        (json!({"kind": "3d", "size": [2, 2, 4]}), 19, [(16, 107), (17, 115)]),
    ];
    let mut case = Case::dispatch("image_levels.comp", [1, 1, 1]);
    for (mut image, count, changes) in images {
        let (name, mut texels) = (image["kind"].as_str().unwrap().to_owned(), Vec::from_iter(0..count));
        (image["format"], image["levels"], image["data"]) = (json!("r32_uint"), json!(3), json!({"u32": texels}));
        changes.into_iter().for_each(|(index, texel)| texels[index] = texel);
        case = case.resource("images", &name, image).bind(json!({"storage_image": name})).expect(&name, texels);
    }
    case.check();
}

#[test]
fn float_atomics_of_each_width_in_each_memory() {
    let totals = |[sum, least, most]: [f32; 3], halves: [u32; 6]| -> Vec<u32> {
        let wide = [sum, least, most].map(|x| f64::from(x).to_bits()).map(|x| [x as u32, (x >> 32) as u32]);
        let narrow = halves.as_chunks().0.iter().map(|[low, high]| low | high << 16).collect();
        [wide.concat(), bits([sum, least, most]), narrow].concat()
    };
    // The halves are 1, 0, 0, 0, 1, 0 at first. The first three end as 321, -5, 10, and in shared memory the rest as 128, 3, 2.
    let before = totals([1.0, 0.0, 0.0], [0x3C00, 0, 0, 0, 0x3C00, 0]);
    let after = totals([321.0, -5.0, 10.0], [0x5D04, 0xC500, 0x4900, 0, 0x3C00, 0]);
    let shared = totals([321.0, -5.0, 10.0], [0x5D04, 0xC500, 0x4900, 0x5800, 0x4200, 0x4000]);
    Case::dispatch("float_atomics.comp", [1, 1, 1])
        .buffer(&[&before[..], &before, &[0; 128]].concat(), [&after[..], &shared, &[1; 128]].concat())
        .resource("buffers", "far", json!({"u32": before}))
        .with("push_constants", json!({"address": "far"}))
        .expect("far", after)
        .check();
}

#[test]
fn float_atomics_end_for_helpers_and_out_of_range() {
    let is_live = |x, y| is_covered(x, y) && x != 1;
    let pixels = |change: f32| (0..64).map(move |i| i as f32 + if is_live(i % 8, i / 8) { change } else { 0.0 });
    let totals = [29.0, -7.0, 7.0];
    Case::draw("half_screen.vert", "float_atomics.frag", |x, y| {
        let own = (x + 8 * y) as f32;
        [if is_live(x, y) { [own, 2.0, own, 1.0] } else { UNDRAWN }]
    })
    .buffer(&bits([0.0].into_iter().chain(pixels(0.0))), bits([totals[0]].into_iter().chain(pixels(2.0))))
    .resource("images", "image", json!({"format": "r32_sfloat", "size": [3, 1]}))
    .bind(json!({"storage_image": "image"}))
    .expect("image", bits(totals))
    .resource("buffers", "texels", json!({"u32": bits([0.0; 3].into_iter().chain(pixels(0.0)))}))
    .bind(json!({"storage_texel_buffer": {"buffer": "texels", "format": "r32_sfloat"}}))
    .expect("texels", bits(totals.into_iter().chain(pixels(1.0))))
    .only_with_robust_access()
    .check();
}

#[test]
fn a_discarded_pixel_is_a_helper_through_a_shuffle() {
    Case::draw_split("discard_then_shuffle.frag", |x, y| {
        [if x == 1 { UNDRAWN } else { [(y & !1) as f32 + 0.5, 1.0, 0.0, 0.0] }]
    })
    .check();
}

#[test]
fn each_lane_gets_the_image_and_the_sampler_that_it_chose() {
    // Image N has 1000 N plus the texel's number. Its second level, which a draw of the whole reads, starts at 256.
    let texel = |image: u32, number: u32| [(1000 * image + number) as f32, 0.0, 0.0, 1.0];
    let case = Case::draw_split("chosen_images.frag", |x, y| {
        let (is_left, is_top, element) = (x % 2 == 0, y % 2 == 0, 1 + x % 2);
        let (small, large) = (256 + x + 8 * y, 2 * x + 1 + 16 * (2 * y + 1));
        let (returned, selected) = (if is_left { 0 } else { 2 }, if is_top { 0 } else { element });
        let outside = if is_left { 255 } else { 4 + 16 * 4 };
        let front = |rounds: u32| if rounds.is_multiple_of(2) { 0 } else { element };
        [
            texel(returned, small),
            texel(selected, outside),
            texel(if is_top { 0 } else { 2 }, small),
            texel(front(x % 3), large),
            texel(front((x % 3).saturating_sub(1)), large),
            if is_top { texel(returned, 255) } else { texel(selected, outside) },
        ]
    });
    let case = (0..3u32).fold(case, |case, number| {
        let texels = bits((0..320).map(|index| texel(number, index)[0]));
        let image = json!({"format": "r32_sfloat", "size": [16, 16], "levels": 2, "data": {"u32": texels}});
        let name = format!("image {number}");
        let binding = json!({"binding": number.min(1), "element": number.saturating_sub(1), "sampled_image": name});
        case.resource("images", &name, image).bind(binding)
    });
    case.resource("samplers", "near", json!({}))
        .resource("samplers", "tiled", json!({"address": "repeat"}))
        .bind(json!({"binding": 2, "sampler": "near"}))
        .bind(json!({"binding": 3, "sampler": "tiled"}))
        .check();
}

#[test]
fn a_compute_shader_has_derivatives_in_squares() {
    let value = |x: u32, y: u32| (x * x * (y + 1)) as f32;
    let results = (0..72).flat_map(|index| {
        let (x, y, z) = (index % 6, index / 6 % 4, index / 24);
        let (along_x, along_y) = (value(x | 1, y) - value(x & !1, y), value(x, y | 1) - value(x, y & !1));
        [along_x, along_y, ((x / 2 + y / 2 + z) % 3) as f32, (x + 10 * y + 100 * z) as f32]
    });
    let levels = [vec![0.0; 16], vec![1.0; 4], vec![2.0]].concat();
    Case::dispatch("compute_quads.comp", [1, 1, 1])
        .output(bits(results))
        .resource(
            "images",
            "levels",
            json!({"format": "r32_sfloat", "size": [4, 4], "levels": 3, "data": {"f32": levels}}),
        )
        .resource("samplers", "near", json!({}))
        .bind(json!({"combined_image_sampler": {"image": "levels", "sampler": "near"}}))
        .check();
}

#[test]
fn a_gather_has_a_level_or_a_bias() {
    // Each texel holds its number.
    let gather = |x: u32, y: u32, level: usize| {
        let (size, first) = (16 >> level, [0, 256, 320][level]);
        let [left, top] = [x, y].map(|pixel| ((pixel as f32 + 0.875) / 8.0 * size as f32 - 0.5).floor() as i32);
        let texel = |[x, y]: [i32; 2]| first + (left + x).clamp(0, size - 1) + size * (top + y).clamp(0, size - 1);
        [[0, 1], [1, 1], [1, 0], [0, 0]].map(|corner| texel(corner) as f32)
    };
    let image = json!({"format": "r32_sfloat", "size": [16, 16], "levels": 3, "data": {"f32": Vec::from_iter(0..336)}});
    Case::draw_split("gather_levels.frag", |x, y| {
        [gather(x, y, x as usize % 3), if y < 3 { gather(x, y, 2) } else { [0.0; 4] }, gather(x, y, 1)]
    })
    .resource("images", "levels", image)
    .resource("samplers", "near", json!({}))
    .bind(json!({"combined_image_sampler": {"image": "levels", "sampler": "near"}}))
    .check();
}

#[test]
fn texels_of_64_bits_are_changed_whole() {
    let image = json!({"format": "r32g32_uint", "size": [4, 1], "data": {"u32": [1, 0, 2, 3, 4, 5, 6, 7]}});
    Case::dispatch("wide_texels.comp", [1, 1, 1])
        .resource("images", "image", image)
        .bind(json!({"storage_image": "image"}))
        .expect("image", [1, 96, 8, 9, 7, 0, 6, 7])
        .resource("buffers", "texels", json!({"u32": [0, 0, 2, 3, 0, 0]}))
        .bind(json!({"storage_texel_buffer": {"buffer": "texels", "format": "r32g32_uint"}}))
        .expect("texels", [37, 63, 2, 3, 22, 7])
        .output([2, 3, 2, 3, 5, 0])
        .check();
}
