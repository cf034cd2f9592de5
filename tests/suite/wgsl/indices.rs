//! An index stays within what it indexes, and one into a binding array may differ between lanes.

use super::{DATA, check_values, dispatch, dispatch_with};
use serde_json::{Value, json};

#[test]
fn a_variable_keeps_its_stores() {
    for (outside, inside) in [("var<workgroup>", "//"), ("var<private>", "//"), ("//", "var")] {
        let variable = |keyword| format!("{keyword} both: Both;\n");
        let declarations =
            format!("{DATA} struct Both {{ first: array<vec2u, 200>, second: vec2u }} {}", variable(outside));
        let body =
            "both.first[data[0]][data[1]] = 99; data[0] = both.second.x + both.second.y; data[1] = both.first[199].y;";
        assert_eq!(dispatch(&declarations, &(variable(inside) + body), &[200, 2]), [0, 99], "{outside}");
    }
}

#[test]
fn a_value_gives_one_of_its_elements() {
    let cases =
        [("array(1u, 5, 3)[data[0]]", 3), ("vec3(1u, 5, 3)[data[1]]", 3), ("u32(mat2x2f(1, 2, 3, 4)[data[0]].x)", 3)];
    check_values("", &[3, u32::MAX], &cases);
}

#[test]
fn a_member_of_a_buffer_keeps_its_stores() {
    let buffer = "struct Data { at: i32, fixed: array<u32, 2>, guard: u32, pair: vec2u, rest: array<u32> }
        @group(0) @binding(0) var<storage, read_write> data: Data;";
    let body = "let at = data.at; data.fixed[at] = 1; data.pair[at] = 2; data.rest[at] = 3;";
    for at in [2, u32::MAX, 0x3FFF_FFFD, 1 << 31] {
        assert_eq!(dispatch(buffer, body, &[at, 0, 0, 0, 0, 0, 0, 0]), [at, 0, 1, 0, 0, 2, 0, 0]);
    }
}

#[test]
fn a_uniform_matrix_gives_one_of_its_columns() {
    let shader = format!(
        "{DATA} struct Both {{ first: mat2x2f, second: mat2x4f, last: vec4f }} @group(0) @binding(1) var<uniform> both: Both;
        @compute @workgroup_size(1) fn main() {{ data[1] = u32(both.first[data[0]].x); data[2] = u32(both.second[data[0]].x); }}"
    );
    let job = json!({"buffers": {"both": {"f32": Vec::from_iter(0..16)}}});
    assert_eq!(dispatch_with(&shader, &[2, 0, 0], job, &[json!({"binding": 1, "uniform_buffer": "both"})]), [2, 2, 8]);
}

#[test]
fn a_buffer_keeps_its_accesses() {
    let body = "data[data[0]] = 5; data[1] = data[data[0] + 100000]; data[2] = data[3000];";
    assert_eq!(dispatch(DATA, body, &[4096, 7, 7]), [4096, 0, 0]);
}

#[test]
fn a_texture_keeps_its_accesses() {
    let shader = format!(
        "{DATA} @group(0) @binding(1) var read: texture_2d<u32>;
        @group(0) @binding(2) var written: texture_storage_2d<r32uint, read_write>;
        @compute @workgroup_size(1) fn main() {{
            let far = data[0];
            textureStore(written, vec2(far, 0), vec4(9u));
            data[0] = textureLoad(read, vec2(far, 0), 0).x;
            data[1] = textureLoad(read, vec2(0, 0), far).x;
            data[2] = textureLoad(written, vec2(0, 1)).x;
        }}"
    );
    let job = json!({"images": {"image": {"format": "r32_uint", "size": [1, 2], "clear": [4]}}});
    let bindings = [json!({"binding": 1, "sampled_image": "image"}), json!({"binding": 2, "storage_image": "image"})];
    for far in [1, u32::MAX] {
        assert_eq!(dispatch_with(&shader, &[far, 7, 7], job.clone(), &bindings), [0, 0, 4]);
    }
}

/// What six lanes make of `expression`, with four images of one texel and four buffers of 1 to 4 words.
#[track_caller]
fn per_lane(functions: &str, expression: &str) -> Vec<u32> {
    let shader = format!(
        "enable wgpu_binding_array; {DATA} struct Part {{ words: array<u32> }} {functions}
        @group(0) @binding(1) var images: binding_array<texture_2d<u32>, 4>;
        @group(0) @binding(2) var<storage> parts: binding_array<Part, 4>;
        @compute @workgroup_size(6) fn main(@builtin(local_invocation_index) i: u32) {{ data[i] = {expression}; }}"
    );
    let (mut job, mut bindings) = (json!({}), Vec::<Value>::new());
    for element in 0..4 {
        let (image, part) = (format!("image{element}"), format!("part{element}"));
        job["images"][&image] = json!({"format": "r32_uint", "size": [1, 1], "clear": [10 + element]});
        job["buffers"][&part] = json!({"u32": vec![20 + element; element + 1]});
        bindings.push(json!({"binding": 1, "element": element, "sampled_image": image}));
        bindings.push(json!({"binding": 2, "element": element, "storage_buffer": part}));
    }
    dispatch_with(&shader, &[0; 6], job, &bindings)
}

#[test]
fn each_lane_has_its_own_element_of_a_binding_array() {
    let which = "fn which(i: u32) -> u32 { if (i & 1) == 0 { return 0; } return 2; }";
    assert_eq!(per_lane("", "arrayLength(&parts[i].words)"), [1, 2, 3, 4, 4, 4]);
    assert_eq!(per_lane("", "textureLoad(images[i], vec2u(), 0).x"), [10, 11, 12, 13, 13, 13]);
    assert_eq!(per_lane(which, "textureLoad(images[which(i)], vec2u(), 0).x"), [10, 12].repeat(3));
    assert_eq!(per_lane(which, "parts[which(i)].words[0]"), [20, 22].repeat(3));
}

#[test]
fn an_element_of_a_binding_array_may_be_an_argument() {
    let functions = "fn first(image: texture_2d<u32>) -> u32 { return textureLoad(image, vec2u(), 0).x; }
        fn twice(image: texture_2d<u32>) -> u32 { return 2 * first(image); }";
    assert_eq!(per_lane(functions, "first(images[2])"), [12; 6]);
    assert_eq!(per_lane(functions, "twice(images[i])"), [20, 22, 24, 26, 26, 26]);
}
