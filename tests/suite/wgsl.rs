//! WGSL means what its specification says.

mod constants;
mod discard;
mod indices;
mod refusals;

use crate::case::words;
use crate::command::Folder;
use serde_json::{Value, json};

const DATA: &str = "@group(0) @binding(0) var<storage, read_write> data: array<u32>;";

/// Runs one step of `shader.wgsl` without robust access on an old and a new chip, and gives the words of `data`.
#[track_caller]
fn run(shader: &str, mut job: Value, step: Value) -> Vec<u32> {
    let folder = Folder::new();
    job["version"] = json!(1);
    job["steps"] = json!([step, {"save": {"resource": "data", "as": "data.bin"}}]);
    folder.write("job.json", job.to_string());
    folder.write("shader.wgsl", shader);
    let [old, new] = ["gfx600", "gfx900"].map(|target| {
        folder.ok(&format!("run job.json --out out --verify --no-robust-access --target {target}"));
        words(&folder.read("out/data.bin"))
    });
    assert_eq!(old, new, "{shader}");
    new
}

/// Runs one work group with `data` at binding 0, and further resources and bindings.
#[track_caller]
fn dispatch_with(shader: &str, data: &[u32], mut job: Value, bindings: &[Value]) -> Vec<u32> {
    job["buffers"]["data"] = json!({"u32": data});
    let bindings = [&[json!({"binding": 0, "storage_buffer": "data"})], bindings].concat();
    run(shader, job, json!({"dispatch": {"shader": "shader.wgsl", "groups": [1, 1, 1], "bindings": bindings}}))
}

#[track_caller]
fn dispatch(declarations: &str, body: &str, data: &[u32]) -> Vec<u32> {
    dispatch_with(&format!("{declarations}\n@compute @workgroup_size(1) fn main() {{ {body} }}"), data, json!({}), &[])
}

/// Checks expressions of type `u32`, in which `data` starts with `inputs`.
#[track_caller]
fn check_values(declarations: &str, inputs: &[u32], cases: &[(&str, u32)]) {
    let stores = (inputs.len()..).zip(cases).map(|(at, (expression, _))| format!("data[{at}] = {expression};\n"));
    let data = [inputs, &vec![0xDEAD; cases.len()]].concat();
    let results = dispatch(&format!("{declarations}\n{DATA}"), &stores.collect::<String>(), &data);
    for ((expression, expected), result) in cases.iter().zip(&results[inputs.len()..]) {
        assert_eq!(result, expected, "{expression}");
    }
}

#[test]
fn packing_rounds_a_half_upward() {
    let inputs = [-0.5, 2.5 / 255.0, 0.5 / 65535.0, -7.0].map(f32::to_bits);
    let cases = [
        ("pack4x8snorm(vec4(f(0), -f(0), f(3), -f(3)))", 0x7F81_40C1),
        ("pack4x8snorm(vec4(-0.5, 0.5, 0, -1))", 0x8100_40C1),
        ("pack2x16snorm(vec2(f(0), -f(0)))", 0x4000_C001),
        ("pack4x8unorm(vec4(f(1), -f(0), f(3), -f(3)))", 0xFF00_8003),
        ("pack2x16unorm(vec2(f(2), -f(3)))", 0xFFFF_0001),
    ];
    check_values("fn f(at: u32) -> f32 { return bitcast<f32>(data[at]); }", &inputs, &cases);
}

#[test]
fn integer_operations_are_defined_for_all_operands() {
    let inputs = [0, 33, 1 << 31, u32::MAX, 1e20f32.to_bits(), f32::NAN.to_bits()];
    let cases = [
        ("7u / data[0]", 7),
        ("7u % data[0]", 0),
        ("u32(i32(data[2]) / i32(data[3]))", 1 << 31),
        ("u32(i32(data[2]) % i32(data[3]))", 0),
        ("u32(-34 % i32(data[1]))", u32::MAX),
        ("3u << data[1]", 6),
        ("u32(i32(data[2]) >> data[1])", 0xC000_0000),
        ("extractBits(data[3], 28, data[1])", 15),
        ("extractBits(data[3], data[1], 4)", 0),
        ("insertBits(0u, data[3], 28, data[1])", 0xF000_0000),
        ("countLeadingZeros(data[0]) + countTrailingZeros(data[0])", 64),
        ("u32(firstLeadingBit(i32(data[3])))", u32::MAX),
        ("clamp(5u, data[1], data[0])", 0),
        ("u32(bitcast<f32>(data[4]))", 0xFFFF_FF00),
        ("u32(-bitcast<f32>(data[4]))", 0),
        ("u32(i32(-bitcast<f32>(data[4])))", 1 << 31),
        ("u32(bitcast<f32>(data[5]) != 1.0)", 1),
        ("pack4xI8Clamp(vec4(i32(data[2]), i32(data[1]), 300, -1))", 0xFF7F_2180),
    ];
    check_values("", &inputs, &cases);
}

#[test]
fn a_struct_is_as_aligned_as_its_members() {
    let numbers: Vec<u32> = (0..128).collect();
    // The types, a member of `Outer`, and its offset in bytes.
    let inner = "const wide = 16; struct Inner { @align(2 * wide,) value: u32 } alias Pair = array<Inner, 2>;";
    for (types, member, offset) in [
        ("struct Outer { result: u32, inner: Inner }", "inner.value", 32),
        ("struct Outer { result: u32, inner: Inner, last: u32 }", "last", 64),
        ("struct Outer { result: u32, @size(96) pair: Pair, last: u32 }", "last", 128),
        ("struct Outer { result: u32, rest: array<Inner> }", "rest[2].value", 96),
        ("struct Outer { result: u32, @align(64) inner: Inner }", "inner.value", 64),
        ("struct Outer { result: u32, all: array<Mid, 2> } struct Mid { a: u32, b: Inner, c: u32 }", "all[1].c", 192),
        ("struct Outer { result: u32, own: Own } struct Own { a: u32, @align(8i) align_0: u32 }", "own.a", 8),
    ] {
        let declarations = format!("{types} {inner} @group(0) @binding(0) var<storage, read_write> data: Outer;");
        assert_eq!(
            dispatch(&declarations, &format!("data.result = data.{member};"), &numbers)[0],
            offset / 4,
            "{types}"
        );
    }
}

#[test]
fn a_function_may_be_given_a_pointer_to_a_part_of_a_variable() {
    let declarations = format!(
        "{DATA} struct Pair {{ a: u32, b: array<u32, 2> }} var<private> outer: Pair;
        fn raise(at: ptr<function, u32>) -> u32 {{ *at += 3; return *at; }}
        fn second(all: ptr<function, array<u32, 2>>) -> u32 {{ return raise(&all[data[0]]); }}
        fn raise_outer(at: ptr<private, u32>) {{ *at += 5; }}"
    );
    let body = "var inner = Pair(1, array(10, 20));
        data[1] = raise(&inner.a) + second(&inner.b);
        for (var i = 0; i < 2; i++) { raise_outer(&outer.b[data[0]]); }
        data[2] = inner.a; data[3] = inner.b[1]; data[4] = outer.b[1];";
    assert_eq!(dispatch(&declarations, body, &[1, 0, 0, 0, 0]), [1, 27, 4, 23, 10]);
}

#[test]
fn an_invocation_is_chosen_by_any_integer_or_elected() {
    let shader = format!(
        "{DATA} @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) {{
            data[i] = 100 * subgroupBroadcast(i, 2) + 10 * subgroupShuffleXor(i, 1,) + subgroupShuffle(i, 3 - i32(i));
            if i > 0 && subgroupElect() {{ data[i] = 0; }}
        }}"
    );
    assert_eq!(dispatch_with(&shader, &[9; 4], json!({}), &[]), [213, 0, 231, 220]);
}

#[test]
fn subgroups_may_be_enabled() {
    for directive in ["enable subgroups;", "enable subgroups, f16;", "enable f16; enable f16, subgroups,;"] {
        check_values(directive, &[5], &[("subgroupAdd(data[0])", 5)]);
    }
}

#[test]
fn what_the_entry_point_does_not_reach_does_not_matter() {
    let others = "override width: u32; override used = 3u; var<workgroup> large: array<u32, 100000>;
        @group(0) @binding(1) var video: texture_external;
        @compute @workgroup_size(width) fn other() { large[0] = width + textureDimensions(video).x; }";
    check_values(others, &[], &[("used", 3)]);
    let folder = Folder::new();
    folder.write("two.wgsl", format!("{others} @compute @workgroup_size(1) fn main() {{}}"));
    folder.ok("compile two.wgsl --constant width=4");
    folder.refuses("compile two.wgsl --entry other", "two.wgsl: line 2, column ");
}

#[test]
fn work_group_memory_starts_as_zeros_at_little_cost() {
    let shader = format!(
        "{DATA} override rows = 4; var<workgroup> tile: array<array<array<vec4u, 18>, 18>, rows>;
        var<workgroup> count: atomic<u32>;
        @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) i: u32) {{
            tile[i & 3][i >> 2][1] = vec4(data[i]);
            workgroupBarrier();
            data[i] = tile[3][17][17].w + tile[1][0][i & 1].x + atomicLoad(&count);
        }}"
    );
    assert_eq!(dispatch_with(&shader, &[7; 64], json!({}), &[]), [0, 7].repeat(32));
    let folder = Folder::new();
    folder.write("tile.wgsl", shader);
    let statistics: Value = serde_json::from_str(&folder.ok("stats --json tile.wgsl --target gfx900")).unwrap();
    assert!(statistics["instructions"].as_u64().unwrap() < 100, "{statistics}");
}
