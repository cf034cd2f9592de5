//! Each thing that a driver controls, seen in what the shader computes.

use super::{Draw, FLOATS, dispatch, try_run};
use crate::case::{bits, generations, verified};
use gcnc::builder::{Builder, Slot, Type};
use gcnc::{
    Abi, Compiler, Denormals, DescriptorKind, DescriptorPlace, ErrorKind, ExportFormat, FloatMode, InputRate, Options,
    PsInputs, Rounding, Shader, Target, Varying, VertexAttribute, VertexFormat, compile,
};
use serde_json::json;

fn ir(stage: &str, declarations: &str, body: &str) -> String {
    format!("gcnc-ir 1\nstage {stage}\n{declarations}\nfn @main() {{\n{}\n}}\n", body.replace(';', "\n"))
}

/// A compute shader with the buffers of [`dispatch`].
fn kernel(declarations: &str, body: &str) -> String {
    let buffers = "resource $in = storage_buffer(set 0, binding 0)\nresource $out = storage_buffer(set 0, binding 1)";
    let declarations = format!("workgroup_size 1\n{buffers}\n{declarations}");
    ir("compute", &declarations, &format!("%in = resource($in) 0; %out = resource($out) 0; {body}"))
}

/// A line for each of x, y, z and w.
fn each(line: &str) -> String {
    ["x", "y", "z", "w"].map(|component| line.replace('#', component) + ";").concat()
}

fn vertex(body: &str) -> String {
    ir("vertex", "", &(each("%p#: f32 = input(location 0, #); output(position, #) %p#") + body))
}

const CENTER: &str = "%i = builtin(barycentric_i, center); %j = builtin(barycentric_j, center);";

fn with(target: Target, change: impl FnOnce(&mut Options)) -> Options {
    let mut options = verified(target);
    change(&mut options);
    options
}

#[test]
fn the_primitives_id_reaches_the_fragment_shader() {
    let reader = ir("fragment", "", "%id: i32 = input(primitive_id, x); output(location 0, x) %id");
    let (source, mut draw) = (vertex(""), Draw::new("r32_uint"));
    let corners = [[-1, -1, 0, 1], [3, -1, 0, 1], [-1, 3, 0, 1]].concat().repeat(3);
    (draw.job["buffers"]["corners"]["f32"], draw.step["vertex_count"]) = (corners.into(), 9.into());
    for target in generations() {
        let (plain, exporting) = (verified(target), with(target, |options| options.export_primitive_id = true));
        let fragment = compile(&reader, &plain).unwrap();
        assert_eq!(draw.run(target, &compile(&source, &exporting).unwrap(), &fragment), [2; 4]);
        let [linked, fragment] = Compiler::new().compile_linked((&source, &plain), (&reader, &plain)).unwrap();
        assert_eq!(draw.run(target, &linked, &fragment), [2; 4]);
        let silent = compile(&source, &plain).unwrap();
        assert!(try_run(target, draw.job.clone(), json!({"draw": draw.step}), &[&silent, &fragment]).is_err());
    }
}

#[test]
fn a_clip_distance_also_culls_so_that_it_removes_points() {
    let source = ir("vertex", "clip_distances 1", "output(distances 0, x) -1.0");
    let shader = compile(&source, &verified(generations()[0])).unwrap();
    assert_eq!(shader.info().vertex.as_ref().unwrap().pa_cl_vs_out_cntl.bits() & 0xFFFF, 0x101);
}

#[test]
fn descriptors_lie_where_the_layout_says() {
    let source = kernel(
        "resource $many = storage_buffer(set 1, binding 4, count 3)\n\
         resource $image = sampled_image(set 1, binding 2, count 2)\n\
         resource $sampler = sampler(set 1, binding 2, count 2)",
        "%n: i32 = load %in, 0; %one = resource($many) %n; %x: i32 = load %one, 0; store %out, 0, %x;
         %image = resource($image) 1; %sampler = resource($sampler) 1;
         %texel = texture(lod, 2d) %image, %sampler, 1.25, 0.5, 0.0; %red: i32 = extract(0) %texel; store %out, 4, %red",
    );
    let job = json!({
        "buffers": {"in": {"u32": [2]}, "out": {"zeros": 8}, "wrong": {"u32": [1]}, "right": {"u32": [77]}},
        "images": {"pair": {"format": "r32_sfloat", "size": [2, 1], "data": {"f32": [5, 6]}}},
        "samplers": {"tiled": {"address": "repeat"}},
    });
    let step = json!({"dispatch": {"shader": "first", "groups": [1, 1, 1], "bindings": [
        {"binding": 0, "storage_buffer": "in"}, {"binding": 1, "storage_buffer": "out"},
        {"set": 1, "binding": 4, "element": 1, "storage_buffer": "wrong"},
        {"set": 1, "binding": 4, "element": 2, "storage_buffer": "right"},
        {"set": 1, "binding": 2, "element": 1, "combined_image_sampler": {"image": "pair", "sampler": "tiled"}},
    ]}});
    for target in generations() {
        let layout = vec![DescriptorPlace::new(1, 4, 20, 44), DescriptorPlace::new(1, 2, 2000, 96)];
        let shader = compile(&source, &with(target, |options| options.descriptor_layout = layout)).unwrap();
        let places: Vec<_> = shader.info().bindings.iter().map(|at| (at.kind, at.offset, at.stride)).collect();
        use DescriptorKind::*;
        assert_eq!(places[2..], [(SampledImage, 2000, 96), (Sampler, 2032, 96), (StorageBuffer, 20, 44)]);
        assert_eq!(try_run(target, job.clone(), step.clone(), &[&shader]).unwrap(), [77, 5f32.to_bits()]);

        let views = kernel(
            "resource $read = sampled_image(set 1, binding 2)\nresource $written = storage_image(set 1, binding 2)",
            "%read = resource($read) 0; %written = resource($written) 0;
             %a = texture(size, 2d) %read, 0; %x: i32 = extract(0) %a; store %out, 0, %x;
             %b = texture(size, 2d, storage) %written, 0; %y: i32 = extract(0) %b; store %out, 4, %y",
        );
        let one_place = with(target, |options| options.descriptor_layout = vec![DescriptorPlace::new(1, 2, 64, 32)]);
        let shader = compile(&views, &one_place).unwrap();
        assert_eq!(Vec::from_iter(shader.info().bindings[1..].iter().map(|at| at.offset)), [64, 64]);

        let partial = with(target, |options| options.descriptor_layout = vec![DescriptorPlace::new(1, 4, 0, 16)]);
        assert_eq!(compile(&source, &partial).unwrap_err().kind(), ErrorKind::Options);
    }
}

#[test]
fn vertex_attributes_have_their_format_stride_and_rate() {
    let vertex = vertex(&each("%a#: f32 = input(location 3, #); output(location 0, #) %a#"));
    let fragment = ir("fragment", "", &each("%a#: f32 = input(location 0, #); output(location 0, #) %a#"));
    // Each is aligned no further than Vulkan asks.
    let cases = [
        (VertexFormat::Rgba8Unorm, 1, "ff0000ff", [1.0, 0.0, 0.0, 1.0]),
        (VertexFormat::Bgra8Unorm, 1, "ffff0000", [0.0, 1.0, 1.0, 0.0]),
        (VertexFormat::Rg8Snorm, 1, "817f", [-1.0, 1.0, 0.0, 1.0]),
        (VertexFormat::Rg16Snorm, 2, "0180ff7f", [-1.0, 1.0, 0.0, 1.0]),
        (VertexFormat::Rgba16Float, 2, "0040003800440042", [2.0, 0.5, 4.0, 3.0]),
        (VertexFormat::A2Bgr10Unorm, 4, "00fc0f00", [0.0, 1.0, 0.0, 0.0]),
        (VertexFormat::R32Float, 4, "0000e040", [7.0, 0.0, 0.0, 1.0]),
    ];
    let cases = generations().into_iter().flat_map(|target| cases.map(|case| (target, case)));
    for (target, (format, offset, element, expected)) in cases {
        let mut attribute = VertexAttribute::new(3, format);
        (attribute.stride, attribute.rate) = (12, InputRate::Instance);
        let options = with(target, |options| options.vertex_attributes.push(attribute));
        let [vertex, fragment] = [&vertex, &fragment].map(|source| compile(source, &options).unwrap());
        assert_eq!(vertex.info().vertex.as_ref().unwrap().attributes[1], attribute);

        let mut draw = Draw::new(FLOATS);
        draw.job["buffers"]["data"] = json!({"concat": [{"zeros": 24 + offset}, {"hex": element}]});
        draw.step["first_instance"] = json!(2);
        let format = format.name();
        draw.add(
            "attributes",
            json!({"location": 3, "format": format, "buffer": "data", "offset": offset, "stride": 12, "per_instance": true}),
        );
        assert_eq!(draw.run(target, &vertex, &fragment), bits(expected).repeat(4), "{format} on {target}");
    }
}

#[test]
fn colors_are_exported_in_their_format() {
    let source = ir("fragment", "", &each("%a#: i32 = input(location 0, #); output(location 0, #) %a#"));
    let vertex = vertex(&each("%a#: i32 = input(location 1, #); output(location 0, #) %a#"));
    let (fine, floats) = (1.0 + 1.0 / 4096.0, |numbers: [f32; 4]| bits(numbers));
    // Each format, what the shader writes, the attachment, and what that then holds.
    let cases = [
        (ExportFormat::Abgr32, floats([fine, -2.0, 0.5, 3.0]), FLOATS, floats([fine, -2.0, 0.5, 3.0])),
        (ExportFormat::Fp16, floats([fine, -2.0, 0.5, 3.0]), FLOATS, floats([1.0, -2.0, 0.5, 3.0])),
        (ExportFormat::Unorm16, floats([2.0, -2.0, 0.2, 1.0]), "r16g16b16a16_unorm", vec![0xFFFF, 0xFFFF_3333]),
        (ExportFormat::Snorm16, floats([2.0, -2.0, 0.0, 1.0]), "r16g16b16a16_snorm", vec![0x8001_7FFF, 0x7FFF_0000]),
        (ExportFormat::Uint16, vec![1, 70_000, 3, 4], "r16g16b16a16_uint", vec![0xFFFF_0001, 0x4_0003]),
        (ExportFormat::Sint16, vec![!0, 70_000, 3, 4], "r16g16b16a16_sint", vec![0x7FFF_FFFF, 0x4_0003]),
        (ExportFormat::R32, vec![70_000, 2, 3, 4], "r32_uint", vec![70_000]),
        (ExportFormat::Gr32, vec![70_000, 2, 3, 4], "r32g32_uint", vec![70_000, 2]),
        (ExportFormat::Ar32, vec![70_000, 2, 3, 4], "r32_uint", vec![70_000]),
        (ExportFormat::Zero, vec![70_000, 2, 3, 4], "r32_uint", vec![0]),
    ];
    for target in generations() {
        let vertex = compile(&vertex, &verified(target)).unwrap();
        for (format, written, attachment, expected) in &cases {
            let fragment = compile(&source, &with(target, |options| options.color_formats[0] = *format)).unwrap();
            let pixel = fragment.info().pixel.as_ref().unwrap();
            assert_eq!(pixel.cb_shader_mask, u32::from(format.channels()), "{format:?}");
            assert!(*format == ExportFormat::Zero || pixel.spi_shader_col_format == *format as u32);

            let mut draw = Draw::new(attachment);
            draw.job["buffers"]["data"] = json!({"u32": written.repeat(3)});
            draw.add("attributes", json!({"location": 1, "format": "r32g32b32a32_uint", "buffer": "data"}));
            assert_eq!(draw.run(target, &vertex, &fragment), expected.repeat(4), "{format:?} on {target}");
        }
    }
}

#[test]
fn specialization_constants_replace_their_defaults() {
    let source = crate::shaders::spirv("controls.comp");
    for target in generations() {
        let run = |constants: &[(u32, u64)]| {
            let shader =
                compile(&source, &with(target, |options| options.specialization = constants.to_vec())).unwrap();
            (shader.info().workgroup_size[0], dispatch(target, &shader, &[0; 2], 8)[3..].to_vec())
        };
        assert_eq!(run(&[]), (1, vec![7, 0, 0, 0, 0]));
        assert_eq!(run(&[(0, 3), (1, 20)]), (3, vec![20, 21, 22, 0, 0]));
    }
}

#[test]
fn forced_inputs_move_the_registers_but_not_the_results() {
    let vertex = vertex("output(location 0, x) %px");
    let body = "%v = interpolate(location 0, x) %i, %j; %y = builtin(frag_coord, y);
                output(location 0, x) %v; output(location 0, y) %y";
    let source = ir("fragment", "", &format!("{CENTER}{body}"));
    let read = PsInputs::PERSP_CENTER | PsInputs::POS_Y_FLOAT;
    for target in generations() {
        let vertex = compile(&vertex, &verified(target)).unwrap();
        for forced in [PsInputs::empty(), PsInputs::PERSP_SAMPLE | PsInputs::POS_X_FLOAT, PsInputs::all()] {
            let fragment = compile(&source, &with(target, |options| options.forced_ps_inputs = forced)).unwrap();
            let registers = fragment.registers();
            assert_eq!((registers.spi_ps_input_addr, registers.spi_ps_input_ena), (read | forced, read));
            let pixels = Draw::new("r32g32_sfloat").run(target, &vertex, &fragment);
            assert_eq!(pixels, bits([-0.5, 0.5, 0.5, 0.5, -0.5, 1.5, 0.5, 1.5]));
        }
    }
}

#[test]
fn robust_access_makes_a_stray_offset_harmless() {
    let source = kernel(
        "",
        "%far: i32 = load %in, 0; %x: i32 = load %in, %far; %y = iadd %x, 5; store %out, 0, %y; store %out, %far, 9;
         %lane = builtin(lane_id); %own = iadd %far, %lane; %z: i32 = load %in, %own; %w = iadd %z, 6; store %out, 4, %w",
    );
    for target in generations() {
        let shader = compile(&source, &with(target, |options| options.robust_buffer_access = true)).unwrap();
        assert_eq!(dispatch(target, &shader, &[4, 100], 2), [105, 106]);
        for far in [8, 4096, 0x7FFF_FFF0] {
            assert_eq!(dispatch(target, &shader, &[far, 100], 2), [5, 6], "{far} on {target}");
        }
    }
}

#[test]
fn under_robust_access_loads_below_a_root_share_an_address_and_are_checked_one_by_one() {
    let source = kernel(
        "",
        "%word: i32 = load %in, 0; %lane = builtin(lane_id); %own = iadd %word, %lane; %at = shl %own, 2;
         %first_at = iadd %at, -192; %first: i32 = load %in, %first_at;
         %second_at = iadd %at, -188; %second: i32 = load %in, %second_at;
         store %out, 0, %first; store %out, 4, %second",
    );
    for target in generations() {
        let shader = compile(&source, &with(target, |options| options.robust_buffer_access = true)).unwrap();
        let listing = gcnc_emit::disassemble(shader.object()).unwrap();
        assert!(listing.contains("offen offset:4"), "{listing}");
        for (word, expected) in [(46, [0, 0]), (47, [0, 47]), (48, [48, 100]), (49, [100, 0])] {
            assert_eq!(dispatch(target, &shader, &[word, 100], 2), expected, "{word} on {target}");
        }
    }
}

fn mode(change: impl FnOnce(&mut FloatMode)) -> FloatMode {
    let mut mode = FloatMode::default();
    change(&mut mode);
    mode
}

#[test]
fn the_float_mode_overrules_spirv_before_anything_is_folded() {
    let source = crate::shaders::spirv("controls.comp");
    let (tiny, one) = (1 << 23, 1f32.to_bits());
    for target in generations() {
        let run = |mode: FloatMode| {
            let shader = compile(&source, &with(target, |options| options.float_mode = mode)).unwrap();
            dispatch(target, &shader, &[tiny, one], 4)[..3].to_vec()
        };
        assert_eq!(run(mode(|mode| mode.denormals_32 = Some(Denormals::Keep))), [tiny / 2, one + 1, one + 1]);
        assert_eq!(run(mode(|mode| mode.denormals_32 = Some(Denormals::Flush))), [0, one + 1, one + 1]);
        assert_eq!(run(mode(|mode| mode.rounding_32 = Some(Rounding::TowardZero)))[1..], [one, one]);
    }
}

#[test]
fn the_float_mode_overrules_only_what_it_names() {
    let source = kernel(
        "floats round_to_zero_16_64, flush_denormals_16_64",
        "%tiny: f64 = load %in, 0; %half = fmul %tiny, 0.5:f64; store %out, 0, %half;
         %sum = fadd 1.0:f64, 1.7e-16:f64; store %out, 8, %sum;
         %large: f32 = load %in, 8; %zero = fmul %large, 0.0; store %out, 16, %zero",
    );
    for target in generations() {
        let run = |mode: FloatMode| {
            let shader = compile(&source, &with(target, |options| options.float_mode = mode)).unwrap();
            let words = dispatch(target, &shader, &[0, 1 << 20, f32::INFINITY.to_bits()], 5);
            (words[1], words[2], f32::from_bits(words[4]).is_nan())
        };
        assert_eq!(run(FloatMode::default()), (0, 0, false));
        assert_eq!(run(mode(|mode| mode.denormals_16_64 = Some(Denormals::Keep))), (1 << 19, 0, false));
        assert_eq!(run(mode(|mode| mode.rounding_16_64 = Some(Rounding::Nearest))), (0, 1, false));
        assert_eq!(run(mode(|mode| mode.precise = true)), (0, 0, true));
    }
}

#[test]
fn a_built_module_has_its_own_float_mode() -> Result<(), gcnc::Error> {
    let (target, truncating) = (generations()[0], mode(|mode| mode.rounding_32 = Some(Rounding::TowardZero)));
    let build = |mode| {
        let mut b = Builder::compute([1; 3])?;
        b.set_float_mode(mode)?;
        let (out, start, terms) = (b.storage_buffer(Slot::new(0, 1))?, b.u32(0), [b.f32(1.0), b.f32(9e-8)]);
        let sum = b.apply(gcnc::builder::Op::Add, &terms)?;
        assert_eq!(sum.ty(), Type::F32);
        b.store(out, start, sum)?;
        assert!(b.set_float_mode(mode).is_err());
        b.finish()
    };
    let options = with(target, |options| options.float_mode = truncating);
    assert_eq!(dispatch(target, &compile(&build(truncating)?, &options)?, &[0], 1), bits([1.0]));
    assert_eq!(compile(&build(FloatMode::default())?, &options).unwrap_err().kind(), ErrorKind::Options);
    Ok(())
}

#[test]
fn each_abi_computes_the_same() {
    let source = kernel("", "%x: i32 = load %in, 0; %y = imul %x, %x; store %out, 0, %y");
    for (target, abi) in generations().into_iter().zip([Abi::Mesa3d, Abi::AmdPal, Abi::AmdHsa, Abi::AmdHsa]) {
        let shader = compile(&source, &with(target, |options| options.abi = abi)).unwrap();
        assert_eq!(dispatch(target, &shader, &[12], 1), [144]);
    }
}

#[test]
fn linking_merges_equal_varyings_and_reads_those_of_the_whole_primitive_flat() {
    let vertex = vertex(
        "%instance = builtin(instance_index); %next = iadd %instance, 3; %number: f32 = utof %next;
         output(location 1, x) %px; output(location 2, y) %px; output(location 3, x) %number;
         %mixed = fadd %number, %py; output(location 4, x) %mixed",
    );
    let body = "%x = interpolate(location 1, x) %i, %j; %same = interpolate(location 2, y) %i, %j;
                %number = interpolate(location 3, x) %i, %j; %mixed = interpolate(location 4, x) %i, %j;
                output(location 0, x) %x; output(location 0, y) %same; output(location 0, z) %number; output(location 0, w) %mixed";
    let fragment = ir("fragment", "", &format!("{CENTER}{body}"));
    let centers = [(-0.5, -0.5), (0.5, -0.5), (-0.5, 0.5), (0.5, 0.5)];
    let expected = bits(centers.into_iter().flat_map(|(x, y)| [x, x, 3.0, 3.0 + y]));
    for target in generations() {
        let options = verified(target);
        let [vertex, fragment] = Compiler::new().compile_linked((&vertex, &options), (&fragment, &options)).unwrap();
        assert_eq!(fragment.interpolant_controls(&vertex), [0, 1 | 1 << 10]);
        assert!(!gcnc_emit::disassemble(fragment.object()).unwrap().contains("attr0.z"));
        assert_eq!(Draw::new(FLOATS).run(target, &vertex, &fragment), expected);
    }
}

#[test]
fn linking_drops_folds_and_packs_varyings() {
    let vertex = vertex(
        "%unread: f32 = input(location 7, x); output(location 1, x) %unread; output(location 4, w) %px;
         output(location 9, y) %py; output(location 12, x) 2.5; output(location 20, z) %px",
    );
    let body = "%x = interpolate(location 4, w) %i, %j; %y = interpolate(location 9, y) %i, %j;
                %fixed = interpolate(location 12, x) %i, %j; %flat: f32 = input(location 20, z);
                %unwritten = interpolate(location 25, x) %i, %j; %sum = fadd %fixed, %unwritten;
                output(location 0, x) %x; output(location 0, y) %y; output(location 0, z) %sum; output(location 0, w) %flat";
    let fragment = ir("fragment", "", &format!("{CENTER}{body}"));
    let expected =
        bits([(-0.5, -0.5), (0.5, -0.5), (-0.5, 0.5), (0.5, 0.5)].into_iter().flat_map(|(x, y)| [x, y, 2.5, -1.0]));
    let parameters = |shader: &Shader| shader.info().vertex.clone().unwrap().parameters;
    for target in generations() {
        let (options, mut draw) = (verified(target), Draw::new(FLOATS));
        let linked = Compiler::new().compile_linked((&vertex, &options), (&fragment, &options)).unwrap();
        assert_eq!(parameters(&linked[0]), [Varying::Location(0), Varying::Location(1)]);
        assert_eq!(linked[1].interpolant_controls(&linked[0]), [0, 1 | 1 << 10]);
        assert_eq!(draw.run(target, &linked[0], &linked[1]), expected);

        let apart = [&vertex, &fragment].map(|source| compile(source, &options).unwrap());
        assert_eq!(apart[1].interpolant_controls(&apart[0]), [1, 2, 3, 4 | 1 << 10, 0x20]);
        draw.add("attributes", json!({"location": 7, "format": FLOATS, "buffer": "corners"}));
        assert_eq!(draw.run(target, &apart[0], &apart[1]), expected);

        let swapped = Compiler::new().compile_linked((&fragment, &options), (&vertex, &options)).unwrap_err();
        assert!(swapped.to_string().starts_with("the vertex shader: "), "{swapped}");
    }
}
