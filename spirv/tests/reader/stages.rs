//! Tessellation and geometry shaders, and transform feedback.

use crate::{assemble, read, read_with, shader};
use gcnc_ir::{IoSlot, Module, Type, text};
use gcnc_spirv::ReadOptions;

const POINTS: &str = "ExecutionMode %main InputPoints; ExecutionMode %main OutputPoints
    ExecutionMode %main OutputVertices 8; %in_f = TypePointer Input %f; %out_f = TypePointer Output %f
    %in_u = TypePointer Input %u; %id = Variable %in_u Input; Decorate %id BuiltIn InvocationId";

/// The lines of the text form that hold one of `words`, without their results.
fn lines(module: &Module, words: &[&str]) -> Vec<String> {
    let operation =
        |line: &str| line.split_once(" = ").filter(|_| line.starts_with('%')).map_or(line, |it| it.1).to_owned();
    let text = text::print(module);
    assert_eq!(text::print(&text::parse(&text).unwrap()), text);
    let wanted = text.lines().map(str::trim).filter(|line| words.iter().any(|word| line.contains(word)));
    wanted.map(|line| operation(line.split(" after ").next().unwrap())).collect()
}

fn error(source: &str) -> String {
    read_with(&assemble(source), &ReadOptions::default()).unwrap_err().cause.to_string()
}

#[test]
fn the_outermost_index_is_the_vertex() {
    let declarations = format!(
        "{POINTS}; %two = TypeArray %f #2; %vertex = TypeStruct %f4 %two; Decorate %vertex Block
         MemberDecorate %vertex 0 BuiltIn Position; MemberDecorate %vertex 1 BuiltIn CullDistance
         %all = TypeArray %vertex #3; %p = TypePointer Input %all; %in = Variable %p Input"
    );
    let body = "%i = Load %u %id; %a = AccessChain %in_f %in %i #0 #3; %x = Load %f %a
        %b = AccessChain %in_f %in #7 #1 #1; %y = Load %f %b";
    let module = read(&shader("Geometry", "%in %id", &declarations, body));
    assert_eq!(
        lines(&module, &["vertex_input"]),
        ["vertex_input(position, w) %0", "vertex_input(cull_distances 0, y) 2"]
    );
}

#[test]
fn a_computed_index_into_an_output_of_the_patch_writes_only_that_element() {
    let declarations = format!(
        "{POINTS}; %two = TypeArray %f #2; %block = TypeStruct %two; Decorate %block Block
         MemberDecorate %block 0 Patch; %p = TypePointer Output %block; %out = Variable %p Output; Decorate %out Location 5"
    );
    let body = "%i = Load %u %id; %a = AccessChain %out_f %out #0 %i; Store %a #1.0; ControlBarrier #2 #4 #0";
    let module = read(&shader("TessellationControl", "%out %id", &declarations, body));
    let expected = ["if %1 {", "store_output(patch 5, x) 0, 1.0", "if %2 {", "store_output(patch 6, x) 0, 1.0"];
    assert_eq!(lines(&module, &["_output", "if "]), expected);
    assert_eq!(lines(&module, &["barrier"]), ["barrier(execution, shared)"]);
}

#[test]
fn a_control_shader_sees_its_own_store_until_a_barrier() {
    let declarations = format!(
        "{POINTS}; %all = TypeArray %f #8; %p = TypePointer Output %all; %out = Variable %p Output; Decorate %out Location 0"
    );
    let start =
        "%i = Load %u %id; %own = AccessChain %out_f %out %i; %first = AccessChain %out_f %out #0; Store %own #1.0";
    for (rest, loads) in
        [("%x = Load %f %own", 0), ("%x = Load %f %first", 1), ("MemoryBarrier #2 #4104; %x = Load %f %own", 1)]
    {
        let module = read(&shader("TessellationControl", "%out %id", &declarations, &format!("{start}; {rest}")));
        assert_eq!(lines(&module, &["load_output"]).len(), loads, "{rest}");
    }
}

#[test]
fn each_invocation_initialises_its_own_control_point() {
    let declarations = format!(
        "{POINTS}; %all = TypeArray %f #8; %p = TypePointer Output %all; %zero = ConstantNull %all
         %out = Variable %p Output %zero; Decorate %out Location 0"
    );
    let module = read(&shader("TessellationControl", "%out", &declarations, ""));
    assert_eq!(
        lines(&module, &["_output", "barrier"]),
        ["store_output(location 0, x) %0, 0.0", "barrier(execution, shared)"]
    );
}

#[test]
fn a_vertex_has_the_outputs_of_its_stream() {
    let declarations = format!(
        "{POINTS}; %a = Variable %out_f Output; Decorate %a Location 0; %unset = Variable %out_f Output
         Decorate %unset Location 2; %b = Variable %out_f Output; Decorate %b Location 1; Decorate %b Stream 2"
    );
    let body = "Store %a #1.0; Store %b #2.0; EmitStreamVertex #2; EmitVertex; EndStreamPrimitive #2";
    let module = read(&shader("Geometry", "%a %b %unset", &declarations, body));
    let expected = [
        "output(location 1, x) 2.0",
        "emit_vertex(stream 2)",
        "output(location 0, x) 1.0",
        "emit_vertex",
        "end_primitive(stream 2)",
    ];
    assert_eq!(lines(&module, &["output(", "emit_", "end_"]), expected);
}

#[test]
fn a_loop_emits_only_the_distances_that_are_written() {
    let declarations = format!(
        "{POINTS}; %two = TypeArray %f #2; %s = TypeStruct %f %two %two; MemberDecorate %s 0 BuiltIn PointSize
         MemberDecorate %s 1 BuiltIn ClipDistance; MemberDecorate %s 2 BuiltIn CullDistance
         %p = TypePointer Output %s; %out = Variable %p Output"
    );
    let body = "%i = Load %u %id; %again = IEqual %bool %i #0; Branch %loop; %loop = Label
        %cull = AccessChain %out_f %out #2 #1; Store %cull #1.0; EmitVertex
        LoopMerge %end %loop 0; BranchConditional %again %loop %end; %end = Label";
    let module = read(&shader("Geometry", "%out %id", &declarations, body));
    assert_eq!((module.clip_distances, module.cull_distances), (0, 2));
    assert_eq!(lines(&module, &["output("]), ["output(distances 0, x) 0.0", "output(distances 0, y) 1.0"]);
}

#[test]
fn captured_numbers_are_aligned_and_an_array_of_blocks_takes_a_buffer_each() {
    let declarations = "ExecutionMode %main Xfb; %d = TypeFloat 64; %s = TypeStruct %f %d; %block = TypeStruct %f %s
        Decorate %block Block; MemberDecorate %block 1 Offset 8; %two = TypeArray %block #2; %p = TypePointer Output %two
        %out = Variable %p Output; Decorate %out Location 0; Decorate %out XfbBuffer 1; Decorate %out XfbStride 24";
    let module = read(&shader("Vertex", "%out", declarations, ""));
    let expected = [
        "feedback_buffer 1 = stride 24",
        "feedback_buffer 2 = stride 24",
        "capture(location 1, x) = buffer 1, offset 8",
        "capture(location 2, x) = buffer 1, offset 16",
        "capture(location 2, y) = buffer 1, offset 20",
        "capture(location 4, x) = buffer 2, offset 8",
        "capture(location 5, x) = buffer 2, offset 16",
        "capture(location 5, y) = buffer 2, offset 20",
    ];
    assert_eq!(lines(&module, &["buffer"]), expected);
    let short = declarations.replace("XfbStride 24", "XfbStride 20");
    assert!(error(&shader("Vertex", "%out", &short, "")).contains("below its buffer's stride"));
    let without_mode = declarations.replace("ExecutionMode %main Xfb;", "");
    assert!(read(&shader("Vertex", "%out", &without_mode, "")).feedback.outputs.is_empty());
}

#[test]
fn modes_are_checked() {
    let geometry = |more: &str| error(&shader("Geometry", "", &format!("{POINTS}; {more}"), ""));
    assert!(geometry("ExecutionMode %main Triangles").contains("Triangles contradicts"));
    assert!(geometry("ExecutionMode %main Invocations 256").contains("from 1 to 127 invocations"));
    assert!(error(&shader("Geometry", "", "", "")).contains("needs an input primitive"));
    assert!(error(&shader("TessellationControl", "", "ExecutionMode %main OutputVertices 33", "")).contains("1 to 32"));
    assert!(error(&shader("Vertex", "", "", "EmitVertex")).contains("a vertex shader cannot"));
}

#[test]
fn the_interface_names_a_block_by_its_type() {
    let declarations = "%d = TypeFloat 64; %block = TypeStruct %f2 %d; Decorate %block Block; Name %block \"Surface\"
        %all = TypeArray %block #32; %p = TypePointer Input %all; %in = Variable %p Input; Decorate %in Location 3";
    let bytes = assemble(&shader("TessellationEvaluation", "%in", declarations, ""));
    let interface =
        read_with(&bytes, &ReadOptions { interface: true, ..Default::default() }).unwrap().interface.unwrap();
    let found: Vec<_> =
        interface.inputs.iter().map(|it| (it.slot, it.components, it.scalar, interface.name(it))).collect();
    assert_eq!(
        found,
        [(IoSlot::Location(3), 0b11, Type::F32, "Surface"), (IoSlot::Location(4), 0b11, Type::F64, "Surface")]
    );
}
