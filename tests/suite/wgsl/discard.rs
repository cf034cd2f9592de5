//! `discard` makes a helper invocation.

use super::run;
use serde_json::json;

/// Draws a quad whose left pixels are dropped by `body`, and gives what a right one sees: `dpdx` of `value`.
#[track_caller]
fn slope(functions: &str, body: &str) -> f32 {
    let shader = format!(
        "@group(0) @binding(0) var<uniform> rounds: u32; {functions}
        @vertex fn place(@builtin(vertex_index) n: u32) -> @builtin(position) vec4f {{
            return vec4f(vec2f(f32(n & 1u), f32(n >> 1u)) * 4.0 - 1.0, 0, 1);
        }}
        @fragment fn shade(@builtin(position) p: vec4f) -> @location(0) f32 {{
            let is_left = p.x < 1.0;
            var value = p.x;
            {body}
            return dpdxFine(value);
        }}"
    );
    let image = json!({"format": "r32_sfloat", "size": [2, 2], "clear": [-1]});
    let job = json!({"buffers": {"rounds": {"u32": [3, 0, 0, 0]}}, "images": {"data": image}});
    let draw = json!({"vertex": "shader.wgsl", "fragment": "shader.wgsl", "vertex_count": 3, "color": ["data"],
        "bindings": [{"binding": 0, "uniform_buffer": "rounds"}]});
    let pixels = run(&shader, job, json!({"draw": draw}));
    assert_eq!(f32::from_bits(pixels[0]), -1.0);
    f32::from_bits(pixels[1])
}

#[test]
fn the_statements_after_it_run() {
    assert_eq!(slope("", "if is_left { discard; value = -3.5; }"), 5.0);
    assert_eq!(slope("", "switch u32(p.x) { case 0: { discard; value -= 1; } default: {} }"), 2.0);
    assert_eq!(slope("", "if is_left { { discard; } discard; value -= 2; } else { value += 1; }"), 4.0);
}

#[test]
fn its_function_returns_to_the_caller() {
    let functions = "fn drop() { discard; } fn weight(cut: bool) -> f32 { if cut { drop(); return 2; } return 9; }";
    assert_eq!(slope(functions, "value = weight(is_left);"), 7.0);
}

#[test]
fn a_path_may_end_with_it() {
    assert_eq!(
        slope("fn weight(cut: bool) -> f32 { if cut { discard; } else { return 9; } }", "value = weight(is_left);"),
        9.0
    );
}

#[test]
fn a_helper_goes_through_loops_and_votes() {
    assert_eq!(slope("", "if is_left { discard; } for (var i = 0u; i < rounds; i++) { value += p.x; }"), 4.0);
    assert_eq!(slope("", "for (var i = 0u; i < rounds; i++) { if is_left { discard; } value += p.x; }"), 4.0);
    assert_eq!(slope("", "if is_left { discard; } if subgroupAny(p.x < 0.0) { value = 0.0; }"), 1.0);
}
