//! Two stages find each other's varyings and resources: in a job, linked, and compiled apart.

use crate::command::Folder;

pub const CORNER_GLSL: &str = "gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex & 2) * 2 - 1, 0, 1);";

fn write_job(folder: &Folder, [vertex, fragment]: [&str; 2], bindings: &str) {
    let job = format!(
        r#"{{"version": 1, "buffers": {{"three": {{"f32": [3]}}, "four": {{"f32": [4]}}}},
        "images": {{"out": {{"format": "r32g32b32a32_sfloat", "size": [1, 1]}}}}, "steps": [
            {{"draw": {{"vertex": "{vertex}", "fragment": "{fragment}", "vertex_count": 3, "color": ["out"],
                "bindings": [{bindings}]}}}},
            {{"save": {{"resource": "out", "as": "out.bin"}}}}]}}"#
    );
    folder.write("job.json", job);
}

/// The colour of the one pixel that the shaders draw.
#[track_caller]
pub fn drawn(folder: &Folder, shaders: [&str; 2], bindings: &str, flags: &str) -> Vec<f32> {
    write_job(folder, shaders, bindings);
    folder.ok(&format!("run job.json --out out --verify {flags}"));
    folder.read("out/out.bin").as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

/// Draws with the sources, with their IR, with objects that were compiled apart, and with linked ones.
#[track_caller]
fn assert_drawn_in_every_way(folder: &Folder, [vertex, fragment]: [&str; 2], flags: &str, expected: [f32; 4]) {
    for made in ["-o apart", "--emit ir -o ir", "--link -o linked"] {
        let done = folder.run(&format!("compile {vertex} {fragment} {made} {flags}"));
        assert_eq!(done.status, Some(0), "{done:?}");
    }
    for shaders in [
        [vertex, fragment],
        ["ir/a.vert.ir", "ir/a.frag.ir"],
        ["apart/a.vert.o", "apart/a.frag.o"],
        ["linked/a.vert.o", "linked/a.frag.o"],
    ] {
        assert_eq!(drawn(folder, shaders, "", flags), expected, "{shaders:?} {flags}");
    }
}

/// A folder with `a.vert` and `a.frag`.
fn glsl(outputs: &str, statements: &str, inputs: &str, color: &str) -> Folder {
    let folder = Folder::new();
    folder.write("a.vert", format!("#version 450\n{outputs}\nvoid main() {{ {statements} {CORNER_GLSL} }}"));
    folder
        .write("a.frag", format!("#version 450\n{inputs}\nout vec4 color;\nvoid main() {{ color = vec4({color}); }}"));
    folder
}

const GLSL: [&str; 2] = ["a.vert", "a.frag"];

#[test]
fn glsl_is_matched_by_name() {
    let folder = glsl(
        "out float unread, shade; out mat2 turn; flat out dvec4 wide; out Data { float a; float list[2]; } sent;",
        "unread = 9.0; shade = 1.0; turn = mat2(9, 9, 2, 9); wide = dvec4(9, 9, 9, 4); sent.a = 9.0; sent.list[1] = 3.0;",
        "in Data { float a; float list[2]; }; flat in dvec4 wide; in mat2 turn; in float shade; in float unused;",
        "wide.w, list[1], turn[1].x, shade",
    );
    assert_drawn_in_every_way(&folder, GLSL, "", [4.0, 3.0, 2.0, 1.0]);
    assert!(folder.run("compile a.frag").stderr.contains("warning: a.frag: the varying"));
}

#[test]
fn locations_may_be_given_to_some_varyings() {
    let folder = glsl(
        "#define AT(n) layout(location = n)\nout float a; AT(0) out float b; AT(2) out float c; out float d[2];",
        "a = 1.0; b = 2.0; c = 3.0; d[0] = 9.0; d[1] = 4.0;",
        "in float d[2]; layout(location = 0) in float renamed; in float c; layout(location = 7) in float a;",
        "a, renamed, c, d[1]",
    );
    assert_drawn_in_every_way(&folder, GLSL, "", [1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn an_input_without_an_output_is_refused() {
    let folder = glsl("out float a;", "a = 1.0;", "in float b;", "b");
    let message = "the input \"b\" matches no output of the stage before";
    folder.refuses("compile --link a.vert a.frag", &format!("a.frag: the fragment shader: {message}"));
    write_job(&folder, GLSL, "");
    folder.refuses("run job.json --out out", &format!("job.json: step 1 (draw): {message}"));
}

#[test]
fn a_pair_without_common_names_is_joined_with_a_warning() {
    let folder = glsl("out float a, b;", "a = 1.0; b = 2.0;", "", "0");
    folder.write("a.frag.hlsl", "float4 main(float b : B) : SV_Target { return b; }");
    write_job(&folder, ["a.vert", "a.frag.hlsl"], "");
    for line in ["run job.json --out out", "compile --link a.vert a.frag.hlsl"] {
        let done = folder.run(&format!("{line} --hlsl glslang"));
        assert!(done.status == Some(0) && done.stderr.contains("paired in their order"), "{done:?}");
    }
}

fn hlsl(outputs: &str, statements: &str, inputs: &str, color: &str) -> Folder {
    let folder = Folder::new();
    let main = "O main(uint i : SV_VertexID) { O o; o.p = float4(i == 1 ? 3.0 : -1.0, i == 2 ? 3.0 : -1.0, 0, 1);";
    folder.write(
        "a.vert.hlsl",
        format!("struct O {{ float4 p : SV_Position; {outputs} }}; {main} {statements} return o; }}"),
    );
    folder.write(
        "a.frag.hlsl",
        format!("struct I {{ {inputs} }}; float4 main(I i) : SV_Target {{ return float4({color}); }}"),
    );
    folder
}

const HLSL: [&str; 2] = ["a.vert.hlsl", "a.frag.hlsl"];

#[test]
fn hlsl_is_matched_by_semantic() {
    let folder = hlsl(
        "float unread : FOG; float a : Color; float list[2] : TEXCOORD3; float2x2 m : TURN;",
        "o.unread = 9; o.a = 1; o.list[0] = 2; o.list[1] = 3; o.m = float2x2(9, 9, 4, 9);",
        "float2x2 n : TURN; float y : TEXCOORD4; float x : texcoord3; float c : COLOR0;",
        "i.c, i.x, i.y, i.n[1][0]",
    );
    for compiler in ["--hlsl slangc", "--hlsl glslang"] {
        assert_drawn_in_every_way(&folder, HLSL, compiler, [1.0, 2.0, 3.0, 4.0]);
    }
}

#[test]
fn a_location_in_both_stages_beats_the_semantic() {
    let folder = hlsl(
        "[[vk::location(0)]] float a : A; [[vk::location(1)]] float b : B;",
        "o.a = 1; o.b = 2;",
        "[[vk::location(0)]] float x : B; [[vk::location(1)]] float y : C;",
        "i.x, i.y, 0, 0",
    );
    assert_eq!(drawn(&folder, HLSL, "", "--hlsl slangc"), [1.0, 2.0, 0.0, 0.0]);
}

#[test]
fn resources_without_numbers_are_told_apart() {
    let folder =
        glsl("uniform A { float a; }; out float v;", "v = a;", "uniform B { float b; }; in float v;", "v, b, 0, 0");
    let by_name = r#"{"name": "A", "uniform_buffer": "three"}, {"name": "B", "uniform_buffer": "four"}"#;
    assert_eq!(drawn(&folder, GLSL, by_name, ""), [3.0, 4.0, 0.0, 0.0]);
    folder.ok("compile --link a.vert a.frag");
    let by_number = r#"{"binding": 0, "uniform_buffer": "three"}, {"binding": 1, "uniform_buffer": "four"}"#;
    assert_eq!(drawn(&folder, ["a.vert.o", "a.frag.o"], by_number, ""), [3.0, 4.0, 0.0, 0.0]);
    write_job(&folder, GLSL, by_number);
    folder
        .refuses("run job.json --out out", "job.json: step 1 (draw): set 0, binding 0 stands for both \"A\" and \"B\"");
}

#[test]
fn a_cull_distance_is_found_behind_any_clip_distances() {
    let outputs = "out gl_PerVertex { vec4 gl_Position; float gl_ClipDistance[3]; float gl_CullDistance[2]; };";
    let statements = "gl_ClipDistance = float[](1, 2, 3); gl_CullDistance = float[](5, 6);";
    for (clip, read, expected) in [("", "0", 0.0), ("in float gl_ClipDistance[2];", "gl_ClipDistance[1]", 2.0)] {
        let inputs = format!("{clip} in float gl_CullDistance[2];");
        let folder = glsl(outputs, statements, &inputs, &format!("gl_CullDistance[0], gl_CullDistance[1], {read}, 0"));
        assert_drawn_in_every_way(&folder, GLSL, "", [5.0, 6.0, expected, 0.0]);
        // Like one from before cull distances had parameters of their own, a linked vertex shader has none.
        assert_eq!(drawn(&folder, ["linked/a.vert.o", "a.frag"], "", ""), [5.0, 6.0, expected, 0.0]);
        write_job(&folder, ["linked/a.vert.o", "apart/a.frag.o"], "");
        folder.refuses("run job.json --out out", "job.json: step 1 (draw): the vertex shader's cull distances");
    }
}
