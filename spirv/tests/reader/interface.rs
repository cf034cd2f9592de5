//! Entry points, inputs and outputs, images, precision and debug information.

use crate::{TYPES, assemble, compute, read, read_with, shader};
use gcnc_ir::{
    Alu, Channel, FloatControls, IoSlot, Location, Modes, Module, Op, Stage, TextureFlags, TextureMode, Value, text,
};
use gcnc_spirv::{Cause, ReadOptions, entry_points};

fn collect<T>(module: &Module, pick: impl Fn(Value, Op) -> Option<T>) -> Vec<T> {
    let function = module.entry();
    function.instructions().filter_map(|value| pick(value, function.op(value))).collect()
}

fn outputs(module: &Module) -> Vec<Channel> {
    collect(module, |_, op| if let Op::Output(channel) = op { Some(channel) } else { None })
}

#[test]
fn an_entry_point_is_chosen_by_name_and_stage() {
    let bytes = assemble(&format!(
        "EntryPoint Vertex %a \"draw\"; EntryPoint Fragment %a \"draw\"; EntryPoint MeshEXT %a \"grow\"; {TYPES}
         %a = Function %void 0 %action; %entry = Label; Return; FunctionEnd"
    ));
    let stages: Vec<_> = entry_points(&bytes).unwrap().into_iter().map(|entry| entry.stage).collect();
    assert_eq!(stages, [Some(Stage::Vertex), Some(Stage::Fragment), None]);
    let choose = |entry, stage| {
        read_with(&bytes, &ReadOptions { entry, stage, ..Default::default() }).map(|module| module.stage)
    };
    assert_eq!(choose(Some("draw"), Some(Stage::Fragment)), Ok(Stage::Fragment));
    assert_eq!(choose(None, Some(Stage::Vertex)), Ok(Stage::Vertex));
    assert!(matches!(choose(Some("draw"), None).unwrap_err().cause, Cause::EntryPoint(_)));
    assert_eq!(choose(Some("grow"), None).unwrap_err().cause, Cause::Unsupported("MeshEXT shaders".into()));
}

#[test]
fn an_input_attachment_is_read_at_the_fragments_layer() {
    let declarations = "%image = TypeImage %f 6 0 0 0 2 0; %p = TypePointer UniformConstant %image
        %attachment = Variable %p UniformConstant; Decorate %attachment Binding 0; %here = ConstantNull %u2";
    let module =
        read(&shader("Fragment", "", declarations, "%a = Load %image %attachment; %x = ImageRead %f4 %a %here"));
    let function = module.entry();
    let layers = collect(&module, |value, op| {
        let Op::Texture(texture) = op else { return None };
        Some(function.op(texture.name_operands(function.operands(value)).coordinates[2]))
    });
    assert_eq!(layers, [Op::Builtin(gcnc_ir::Builtin::Layer)]);
}

#[test]
fn each_member_of_a_colour_is_widened_by_its_own_sign() {
    let declarations = "%short = TypeInt 16 1; %ushort = TypeInt 16 0; %s = TypeStruct %short %ushort
        %p = TypePointer Output %s; %out = Variable %p Output; Decorate %out Location 0
        %a = Constant %short -1; %b = Constant %ushort 65535; %both = ConstantComposite %s %a %b";
    let module = read(&shader("Fragment", "%out", declarations, "Store %out %both"));
    let function = module.entry();
    let stored = |value, op| matches!(op, Op::Output(_)).then(|| function.constant(function.operand(value, 0)));
    assert_eq!(collect(&module, stored), [Some(0xFFFF_FFFF), Some(0xFFFF)]);
}

#[test]
fn either_byte_order_gives_the_same_shader() {
    let little = assemble(&compute("", "%result = IMul %u %i #3"));
    let big: Vec<u8> = little.chunks(4).flat_map(|word| word.iter().rev()).copied().collect();
    let [little, big] = [little, big].map(|bytes| text::print(&read_with(&bytes, &ReadOptions::default()).unwrap()));
    assert_eq!(little, big);
}

#[test]
fn members_take_locations_in_turn_and_doubles_take_two_components() {
    let declarations = "%d = TypeFloat 64; %d3 = TypeVector %d 3; %s = TypeStruct %d3 %f %f; %zero = ConstantNull %s
        MemberDecorate %s 2 Location 9; MemberDecorate %s 2 Component 3
        %p = TypePointer Output %s; %out = Variable %p Output; Decorate %out Location 2";
    let expected = [(2, 0), (2, 1), (2, 2), (2, 3), (3, 0), (3, 1), (4, 0), (9, 3)];
    let module = read(&shader("Vertex", "%out", declarations, "Store %out %zero"));
    assert_eq!(outputs(&module), expected.map(|(location, component)| IoSlot::Location(location).channel(component)));
}

#[test]
fn distances_count_only_if_they_are_written() {
    let declarations = "%three = TypeArray %f #3; %s = TypeStruct %three %three; %p = TypePointer Output %s
        MemberDecorate %s 0 BuiltIn ClipDistance; MemberDecorate %s 1 BuiltIn CullDistance
        %one = TypePointer Output %f; %out = Variable %p Output";
    for (members, counts) in [(&[][..], (0, 0)), (&[1], (0, 3)), (&[0, 1], (3, 3))] {
        let write = |member| format!("%at{member} = AccessChain %one %out #{member} #1; Store %at{member} #1.0;");
        let module = read(&shader("Vertex", "%out", declarations, &members.iter().map(write).collect::<String>()));
        assert_eq!((module.clip_distances, module.cull_distances), counts);
        let expected: Vec<_> =
            (0..counts.0 + counts.1).map(|index| IoSlot::Distances(index / 4).channel(index % 4)).collect();
        assert_eq!(outputs(&module), expected);
    }
}

#[test]
fn listing_a_sample_input_runs_the_shader_for_each_sample() {
    let declarations =
        "%p = TypePointer Input %f; %in = Variable %p Input; Decorate %in Location 0; Decorate %in Sample";
    assert_eq!(read(&shader("Fragment", "%in", declarations, "")).modes, Modes::PER_SAMPLE);
    assert_eq!(read(&shader("Fragment", "", declarations, "")).modes, Modes::empty());
}

#[test]
fn precision_is_kept_where_it_is_asked_for() {
    let declarations = "%p = TypePointer Input %f; %in = Variable %p Input; Decorate %in Location 0
        %q = TypePointer Output %f; %out = Variable %q Output; Decorate %out Location 0";
    let body = "%x = Load %f %in; %product = FMul %f %x %x; %sum = FAdd %f %product %x; Store %out %sum";
    for (demand, expected) in [
        ("", &[][..]),
        ("Decorate %sum NoContraction", &[Alu::FAdd]),
        ("%group = DecorationGroup; Decorate %group NoContraction; GroupDecorate %group %product", &[Alu::FMul]),
        ("Decorate %out Invariant", &[Alu::FMul, Alu::FAdd]),
        ("ExecutionMode %main SignedZeroInfNanPreserve 32", &[Alu::FMul, Alu::FAdd]),
    ] {
        let module = read(&shader("Vertex", "%in %out", &format!("{declarations}; {demand}"), body));
        let precise = |value, op| {
            if let (Op::Alu(alu), true) = (op, module.entry().is_precise(value)) { Some(alu) } else { None }
        };
        assert_eq!(collect(&module, precise), expected, "{demand}");
    }
}

#[test]
fn float_controls_are_read() {
    let modes = "ExecutionMode %main DenormPreserve 32; ExecutionMode %main RoundingModeRTZ 16";
    let expected = FloatControls::KEEP_DENORMALS_32 | FloatControls::ROUND_TO_ZERO_16_64;
    assert_eq!(read(&shader("Vertex", "", modes, "")).float_controls, expected);
}

const TEXTURES: &str = "%image = TypeImage %f 1 0 0 0 1 0; %combined = TypeSampledImage %image; %many = TypeArray %combined #4
    %p = TypePointer UniformConstant %many; %one = TypePointer UniformConstant %combined
    %textures = Variable %p UniformConstant; Decorate %textures Binding 0
    %q = TypePointer Input %u; %in = Variable %q Input; Decorate %in Location 0; Decorate %in Flat
    %uv = ConstantComposite %f3 #0.25 #0.5 #2.0; %shift = ConstantComposite %u2 #1 #2; %slope = ConstantComposite %f2 #0.5 #0.5";

fn sampling(decorations: &str, instruction: &str) -> Module {
    let body = format!(
        "%n = Load %u %in; %at = AccessChain %one %textures %n; %t = Load %combined %at; %texel = {instruction}"
    );
    read(&shader("Fragment", "%in", &format!("{TEXTURES}; {decorations}"), &body))
}

#[test]
fn image_operands_choose_the_mode() {
    use {TextureFlags as Flags, TextureMode::*};
    for (instruction, mode, flags) in [
        ("ImageSampleImplicitLod %f4 %t %uv", Plain, Flags::empty()),
        ("ImageSampleImplicitLod %f4 %t %uv 137 #1.0 %shift #2.0", Bias, Flags::OFFSET | Flags::MIN_LOD),
        ("ImageSampleProjDrefExplicitLod %f %t %uv #0.5 2 #1.0", Lod, Flags::PROJECTOR | Flags::REFERENCE),
        ("ImageSampleExplicitLod %f4 %t %uv 4 %slope %slope", Gradients, Flags::empty()),
        ("ImageGather %f4 %t %uv #2", Gather(2), Flags::empty()),
        ("ImageQueryLod %f2 %t %uv", QueryLod, Flags::empty()),
    ] {
        let textures = collect(&sampling("", instruction), |_, op| {
            if let Op::Texture(it) = op { Some((it.mode, it.flags)) } else { None }
        });
        assert_eq!(textures, [(mode, flags)], "{instruction}");
    }
}

#[test]
fn a_non_uniform_texture_keeps_its_quads_if_it_needs_them() {
    let control =
        |module| collect(&module, |_, op| matches!(op, Op::Loop(_) | Op::If(_)).then_some(matches!(op, Op::Loop(_))));
    let (implicit, explicit) = ("ImageSampleImplicitLod %f4 %t %uv", "ImageSampleExplicitLod %f4 %t %uv 2 #0.0");
    assert!(control(sampling("", implicit)).is_empty());
    assert_eq!(control(sampling("Decorate %t NonUniform", "ImageQueryLod %f2 %t %uv")), [true]);
    // An outermost sample has its coordinates in whole quads before the loop.
    assert_eq!(control(sampling("Decorate %t NonUniform", implicit)), [true, false]);
    assert_eq!(control(sampling("Decorate %n NonUniform", explicit)), [true, false]);
}

#[test]
fn names_and_locations_are_kept_on_request() {
    let declarations = "%file = String \"a.comp\"; %debug = ExtInstImport \"NonSemantic.Shader.DebugInfo.100\"
        %source = ExtInst %void %debug 35 %file; Name %square \"square\"";
    let body = "Line %file 7 3; %square = IMul %u %i %i
        %line = ExtInst %void %debug 103 %source #9 #9 #4 #5; %result = BitReverse %u %square; NoLine";
    let bytes = assemble(&compute(declarations, body));
    let described = |module: &Module| {
        let function = module.entry();
        collect(module, |value, _| {
            Some((function.value_name(value).map(str::to_owned), module.location(function.location(value))?))
        })
    };
    let module = read_with(&bytes, &ReadOptions { names: true, locations: true, ..Default::default() }).unwrap();
    let at = |line, column| Location { file: 0, line, column };
    assert_eq!(described(&module), [(Some("square".to_owned()), at(7, 3)), (None, at(9, 4))]);
    assert_eq!(module.files, ["a.comp"]);
    assert!(described(&read_with(&bytes, &ReadOptions::default()).unwrap()).is_empty());
}
