//! HLSL's registers and semantics, and where gcnc mends what slangc and glslang make of them.

use crate::command::Folder;
use crate::stages::{CORNER_GLSL, drawn};

const COMPILERS: [&str; 2] = ["--hlsl slangc", "--hlsl glslang"];

const COPY: &str = "cbuffer Step : register(b0) { uint step; };
StructuredBuffer<uint> source : register(t0);
RWStructuredBuffer<uint> target : register(u0);
[numthreads(2, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { target[id.x] = source[id.x] + step; }";

/// Writes a job that runs `a.comp.hlsl` and saves the buffer `out`.
fn dispatch(folder: &Folder, bindings: &str) {
    let job = r#"{"version": 1, "buffers": {"step": {"u32": [10]}, "in": {"u32": [1, 2, 3, 4, 5, 6, 7, 8]}, "out": {"zeros": 8}},
        "steps": [{"dispatch": {"shader": "a.comp.hlsl", "groups": [1, 1, 1], "bindings": [BINDINGS]}},
            {"save": {"resource": "out", "as": "out.bin"}}]}"#;
    folder.write("job.json", job.replace("BINDINGS", bindings));
}

fn result(folder: &Folder, flags: &str) -> Vec<u32> {
    folder.ok(&format!("run job.json --out out {flags}"));
    folder.read("out/out.bin").as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect()
}

/// Such as `1000 (t0)`, for each binding in a listing.
fn bindings(folder: &Folder, arguments: &str) -> Vec<String> {
    let listing = folder.ok(&format!("compile {arguments} --emit asm"));
    let names =
        listing.lines().filter_map(|line| line.strip_prefix("; set ")?.split_once("binding ")?.1.split(':').next());
    names.map(str::to_owned).collect()
}

#[test]
fn registers_of_different_classes_are_different_resources() {
    let folder = Folder::new();
    folder.write("a.comp.hlsl", COPY);
    let given = |[b, t, u]: [&str; 3]| {
        format!(
            r#"{{{b}, "uniform_buffer": "step"}}, {{{t}, "storage_buffer": "in"}}, {{{u}, "storage_buffer": "out"}}"#
        )
    };
    for compiler in COMPILERS {
        assert_eq!(bindings(&folder, &format!("a.comp.hlsl {compiler}")), ["0 (b0)", "1000 (t0)", "2000 (u0)"]);
        dispatch(&folder, &given([r#""register": "b0""#, r#""register": "t0""#, r#""register": "u0""#]));
        assert_eq!(result(&folder, compiler), [11, 12]);
    }
    dispatch(&folder, &given([r#""binding": 0"#, r#""binding": 1000"#, r#""binding": 2000"#]));
    assert_eq!(result(&folder, COMPILERS[0]), [11, 12]);
    dispatch(&folder, r#"{"binding": 0, "uniform_buffer": "step"}, {"binding": 0, "storage_buffer": "out"}"#);
    let both = "job.json: step 1 (dispatch): set 0, binding 0 stands for both register t0 and register u0";
    folder.refuses("run job.json --out out --hlsl slangc", both);
}

#[test]
fn numbers_stay_unless_registers_clash() {
    let folder = Folder::new();
    let shader = |declarations: &str| {
        let main = "float4 main() : SV_Target { return image.SampleLevel(smooth, 0, 0) + other[0]; }";
        folder.write("a.frag.hlsl", format!("SamplerState smooth : register(s0);\n{declarations}\n{main}"));
    };
    for compiler in COMPILERS {
        let found = |flags| bindings(&folder, &format!("a.frag.hlsl {compiler} {flags}"));
        shader("Texture2D image : register(t0); RWBuffer<float4> other : register(u1);");
        assert_eq!(found(""), ["0 (t0)", "0 (s0)", "1 (u1)"]);
        assert_eq!(found("--shift-registers"), ["1000 (t0)", "1000 (s0)", "2001 (u1)"]);
        shader("Texture2D image : register(t0); [[vk::binding(0)]] RWBuffer<float4> other;");
        assert_eq!(found(""), ["0", "1000 (t0)", "1000 (s0)"]);
    }
}

#[test]
fn linked_stages_are_shifted_together() {
    let folder = Folder::new();
    folder.write("a.vert.hlsl", "Buffer<float4> a : register(t0); float4 main() : SV_Position { return a[0]; }");
    folder.write("a.frag.hlsl", "cbuffer B : register(b0) { float4 b; } float4 main() : SV_Target { return b; }");
    assert_eq!(bindings(&folder, "--link a.vert.hlsl a.frag.hlsl --hlsl slangc"), ["1000 (t0)", "0 (b0)"]);
}

#[test]
fn a_counter_has_a_binding_of_its_own() {
    let folder = Folder::new();
    let shader = "AppendStructuredBuffer<uint> list : register(u0); RWStructuredBuffer<uint> next : register(u1);
        [numthreads(1, 1, 1)] void main() { list.Append(next[0]); }";
    folder.write("a.comp.hlsl", shader);
    assert_eq!(bindings(&folder, "a.comp.hlsl --hlsl slangc"), ["0 (u0)", "1 (u1)", r#"2 ("list.counter")"#]);
}

#[test]
fn shader_model_6_needs_another_compiler_than_glslang() {
    let folder = Folder::new();
    let shader = "ByteAddressBuffer sources[] : register(t0, space1);
        RWStructuredBuffer<int> target : register(u0);
        [numthreads(2, 1, 1)] void main(uint id : SV_DispatchThreadID) {
            int value = sources[NonUniformResourceIndex(id)].Load<int>(0) - 5;
            target[id] = select(value < 0, -value, value * 2);
        }";
    folder.write("a.comp.hlsl", shader);
    dispatch(
        &folder,
        r#"{"set": 1, "register": "t0", "storage_buffer": "in"}, {"register": "u0", "storage_buffer": "out"},
        {"set": 1, "register": "t0", "element": 1, "storage_buffer": "step"}"#,
    );
    assert_eq!(result(&folder, COMPILERS[0]), [4, 10]);
    assert!(folder.run("compile a.comp.hlsl --hlsl glslang").stderr.contains("glslang lacks most of Shader Model 6"));
}

#[test]
fn slangc_packs_matrices_as_the_pragma_says() {
    let folder = Folder::new();
    let shader = "cbuffer In : register(b0) { float2x2 m; }; RWStructuredBuffer<float> target : register(u1);
        [numthreads(1, 1, 1)] void main() { target[0] = m[0][1]; target[1] = m[1][0]; }";
    dispatch(&folder, r#"{"binding": 0, "uniform_buffer": "in"}, {"binding": 1, "storage_buffer": "out"}"#);
    folder.write("rows.h", "#pragma pack_matrix(row_major)\n");
    for (start, expected) in [("", [5, 2]), ("#include \"rows.h\"", [2, 5])] {
        folder.write("a.comp.hlsl", format!("{start}\n{shader}"));
        assert_eq!(result(&folder, COMPILERS[0]), expected);
    }
    folder.write("a.comp.hlsl", format!("{shader}\n#include \"rows.h\"\n"));
    folder.refuses("compile a.comp.hlsl --hlsl slangc", "a.comp.hlsl: slangc ignores `#pragma pack_matrix`");
    folder.write("a.comp.hlsl", shader.replace("float", "uint"));
    folder.refuses("compile a.comp.hlsl --hlsl slangc", "a.comp.hlsl: slangc stores a matrix of integers");
}

#[test]
fn a_target_is_chosen_by_its_index() {
    let folder = Folder::new();
    folder.write("a.vert", format!("#version 450\nvoid main() {{ {CORNER_GLSL} }}"));
    for shader in [
        "struct O { float4 b : SV_Target1; float4 a : SV_Target0; }; O main() { O o; o.a = 1; o.b = 2; return o; }",
        "struct O { float4 c[2] : SV_Target0; }; O main() { O o; o.c[0] = 1; o.c[1] = 2; return o; }",
        "float4 main(out float4 b : SV_Target1) : SV_Target { b = 2; return 1; }",
    ] {
        folder.write("a.frag.hlsl", shader);
        for compiler in COMPILERS {
            assert_eq!(drawn(&folder, ["a.vert", "a.frag.hlsl"], "", compiler), [1.0; 4], "{shader} {compiler}");
        }
    }
}

#[test]
fn the_w_of_a_position_is_not_its_reciprocal() {
    let folder = Folder::new();
    folder.write("a.vert", format!("#version 450\nvoid main() {{ {CORNER_GLSL} gl_Position *= 2.0; }}"));
    folder.write("a.frag.hlsl", "float4 main(float4 p : SV_Position) : SV_Target { return p.w; }");
    for compiler in COMPILERS {
        assert_eq!(drawn(&folder, ["a.vert", "a.frag.hlsl"], "", compiler), [2.0; 4]);
    }
}
