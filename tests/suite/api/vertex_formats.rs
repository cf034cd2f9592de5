//! Every vertex format, and the pipeline state that is refused.

use super::{Draw, try_run};
use crate::case::{generations, verified};
use crate::command::Folder;
use gcnc::{DescriptorPlace, ErrorKind, Options, Target, VertexAttribute, VertexFormat, compile};
use serde_json::json;

const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];
/// No two channels are alike, none is a NaN, and a 2-bit alpha is -2, then -1, then 1.
const ELEMENTS: [[u8; 4]; 3] = [[0x81, 0x35, 0xC6, 0xB2], [0x07, 0xB9, 0x1A, 0xC4], [0x5B, 0x4C, 0x9D, 0x4E]];

/// A vertex shader that passes the components in the mask `read` of an input on, and zeros for the others.
fn vertex_shader(location: u32, ty: &str, read: usize) -> String {
    let component = |(index, name): (usize, &&str)| {
        let position = format!("%p{name}: f32 = input(location 0, {name})\noutput(position, {name}) %p{name}\n");
        match read >> index & 1 {
            0 => format!("{position}output(location 0, {name}) 0\n"),
            _ => format!(
                "{position}%{name}: {ty} = input(location {location}, {name})\noutput(location 0, {name}) %{name}\n"
            ),
        }
    };
    format!(
        "gcnc-ir 1\nstage vertex\nfn @main() {{\n{}}}\n",
        COMPONENTS.iter().enumerate().map(component).collect::<String>()
    )
}

/// The registers that Vulkan asks for, worked out from the format's name.
fn expected(name: &str, element: &[u8]) -> Vec<u32> {
    let (layout, kind) = name.split_once('_').unwrap();
    let widths = layout.split(char::is_alphabetic).skip(1).map(|width| width.parse::<u32>().unwrap());
    let mut channels: Vec<_> = layout.matches(char::is_alphabetic).zip(widths).collect();
    if channels[0].1 == 64 {
        return crate::case::words(element);
    } else if kind.ends_with("_pack32") {
        channels.reverse();
    }
    let kind = kind.trim_end_matches("_pack32");
    let mut rest = element.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
    let mut registers = vec![0, 0, 0, if kind.ends_with("int") { 1 } else { 1f32.to_bits() }];
    for (channel, width) in channels {
        let ones = u32::MAX >> (32 - width);
        let bits = rest as u32 & ones;
        let signed = (bits << (32 - width)) as i32 >> (32 - width);
        let small_float = |fraction_bits: u32| {
            let (exponent, fraction) =
                (bits >> fraction_bits & 31, (bits % (1 << fraction_bits)) as f32 / (1 << fraction_bits) as f32);
            (fraction + exponent.min(1) as f32) * 2f32.powi(exponent.max(1) as i32 - 15)
        };
        registers["rgba".find(channel).unwrap()] = match kind {
            "sint" => signed as u32,
            "unorm" => (bits as f32 / ones as f32).to_bits(),
            "snorm" => (signed as f32 / (ones / 2) as f32).max(-1.0).to_bits(),
            "uscaled" => (bits as f32).to_bits(),
            "sscaled" => (signed as f32).to_bits(),
            "ufloat" => small_float(width - 5).to_bits(),
            "sfloat" if width == 16 => small_float(10).copysign(signed as f32).to_bits(),
            _ => bits,
        };
        rest >>= width;
    }
    registers
}

#[test]
fn every_format_gives_the_values_that_its_name_stands_for() {
    assert_eq!(VertexFormat::ALL.len(), 107);
    let pass_on = COMPONENTS
        .map(|name| format!("%{name}: i32 = input(location 0, {name})\noutput(location 0, {name}) %{name}\n"));
    let fragment = format!("gcnc-ir 1\nstage fragment\nfn @main() {{\n{}}}\n", pass_on.concat());
    for target in generations() {
        let fragment = compile(&fragment, &verified(target)).unwrap();
        for (&format, (round, read)) in VertexFormat::ALL
            .iter()
            .flat_map(|it| [15, 0b1010, 0b1101, 0b0111].into_iter().enumerate().map(move |way| (it, way)))
        {
            let (name, bytes) = (format.name(), format.bytes() as usize);
            let words = (0..8).flat_map(|word| ELEMENTS[(round + word) % 3].map(|byte| byte ^ (word / 3) as u8));
            let element: Vec<u8> = words.take(bytes).collect();
            let mut attribute = VertexAttribute::new(1, format);
            attribute.rate = gcnc::InputRate::Instance;
            let mut options = verified(target);
            options.vertex_attributes.push(attribute);

            // The element ends the buffer, and is aligned no further than Vulkan asks.
            let offset = if name.ends_with("pack32") { 4 } else { bytes / usize::from(format.channels()) };
            let hex: String = element.iter().map(|byte| format!("{byte:02x}")).collect();
            let mut draw = Draw::new("r32g32b32a32_uint");
            draw.job["buffers"]["data"] = json!({"concat": [{"zeros": offset + bytes}, {"hex": hex}]});
            draw.step["first_instance"] = json!(1);
            draw.add(
                "attributes",
                json!({"location": 1, "format": name, "buffer": "data", "offset": offset, "per_instance": true}),
            );
            for (location, registers) in (1..).zip(expected(name, &element).chunks(4)) {
                let ty = if name.contains("int") || name.contains("64") { "i32" } else { "f32" };
                let read = read % (1 << registers.len());
                let vertex = compile(&vertex_shader(location, ty, read), &options).unwrap();
                let wanted = [0, 1, 2, 3].map(|index| if read >> index & 1 == 0 { 0 } else { registers[index] });
                assert_eq!(draw.run(target, &vertex, &fragment)[..4], wanted, "{name} on {target}, {read:#b}");
            }
        }
    }
}

#[test]
fn a_wide_attribute_has_one_descriptor_for_both_its_locations() {
    let source = vertex_shader(2, "i32", 3).replace("location 2, x", "location 1, x");
    let mut options = verified(generations()[0]);
    options.vertex_attributes.push(VertexAttribute::new(1, VertexFormat::Rgb64Float));
    let shader = compile(&source, &options).unwrap();
    assert_eq!(shader.info().vertex.as_ref().unwrap().attributes[1..], options.vertex_attributes);
}

#[test]
fn a_format_that_is_only_for_attributes_makes_no_image() {
    for format in ["r8g8b8_unorm", "r8_uscaled", "r64_uint", "a2b10g10r10_snorm_pack32", "b8g8r8a8_unorm"] {
        let job = json!({"images": {"out": {"format": format, "size": [1, 1]}}});
        let error = try_run(generations()[0], job, json!({"save": {"resource": "out", "as": "a"}}), &[]).unwrap_err();
        assert!(error.to_string().contains("unknown texel format"), "{error}");
    }
}

fn refusal(source: &str, change: impl FnOnce(&mut Options)) -> Option<String> {
    let mut options = Options::new("gfx900".parse::<Target>().unwrap());
    change(&mut options);
    let error = compile(source, &options).err()?;
    assert_eq!(error.kind(), ErrorKind::Options);
    Some(error.to_string())
}

#[test]
fn attributes_must_fit_the_shader_and_each_other() {
    use VertexFormat::*;
    let refusal = |ty, given: &[(u32, VertexFormat, u32)]| {
        let attribute = |&(location, format, stride)| {
            let mut attribute = VertexAttribute::new(location, format);
            attribute.stride = stride;
            attribute
        };
        refusal(&vertex_shader(1, ty, 1), |options| options.vertex_attributes.extend(given.iter().map(attribute)))
    };
    for (ty, format) in [("f32", R32Uint), ("f32", R8Sint), ("f32", R64Float), ("i32", R32Float), ("i32", R8Uscaled)] {
        assert!(refusal(ty, &[(1, format, 8)]).unwrap().starts_with("attribute 1: the shader reads"), "{format:?}");
    }
    assert_eq!(refusal("f32", &[(1, R32Float, 16_383)]), None);
    assert!(refusal("f32", &[(1, R32Float, 16_384)]).unwrap().ends_with("past the limit of 16383"));
    assert_eq!(refusal("f32", &[(1, R32Float, 4), (1, R8Unorm, 4)]).unwrap(), "attribute 1 is given twice");
    assert_eq!(refusal("f32", &[(4, Rgb64Uint, 24), (5, R8Unorm, 4)]).unwrap(), "attribute 5 is given twice");
}

#[test]
fn descriptors_must_not_overlap() {
    // Two arrays of descriptors of 16 bytes, each given by its length, offset and stride.
    let overlaps = |arrays: [(u32, u32, u32); 2]| {
        let [(first, ..), (second, ..)] = arrays;
        let source = format!(
            "gcnc-ir 1\nstage compute\nworkgroup_size 1\nresource $a = storage_buffer(set 0, binding 0, count {first})\n\
             resource $b = storage_buffer(set 0, binding 1, count {second})\n\
             fn @main() {{\n%a = resource($a) 0\n%b = resource($b) 0\nstore %a, 0, 1\nstore %b, 0, 2\n}}\n"
        );
        let places =
            (0..).zip(arrays).map(|(binding, (_, offset, stride))| DescriptorPlace::new(0, binding, offset, stride));
        refusal(&source, |options| options.descriptor_layout.extend(places))
            .inspect(|it| assert!(it.contains("overlap"), "{it}"))
            .is_some()
    };
    let shapes = [(1, 0), (1, 16), (2, 16), (3, 32), (4, 36), (12, 48)];
    for ((first, first_stride), (second, second_stride)) in shapes.into_iter().flat_map(|a| shapes.map(|b| (a, b))) {
        for offset in (0..160).step_by(4) {
            let meets = |a: u32| (0..second).any(|b| (32 + a * first_stride).abs_diff(offset + b * second_stride) < 16);
            let arrays = [(first, 32, first_stride), (second, offset, second_stride)];
            assert_eq!(overlaps(arrays), (0..first).any(meets), "{arrays:?}");
        }
    }
    assert!(!overlaps([(0, 0, 16), (1, 64, 16)]));
    assert!(overlaps([(0, 0, 16), (1, 12, 16)]));
}

#[test]
fn nothing_may_be_given_twice() {
    let source = vertex_shader(1, "f32", 1);
    assert_eq!(
        refusal(&source, |options| options.specialization = vec![(3, 1), (3, 2)]).unwrap(),
        "constant 3 is given twice"
    );
    let folder = Folder::new();
    for (file, flags, message) in [
        ("scale.wgsl", "--constant 3=1 --constant factor=2", "constant factor is given twice"),
        ("scale.comp.spv", "--constant 3=1 --constant 3=2", "constant 3 is given twice"),
        ("scale.wgsl", "--descriptor 0.0=0,16 --descriptor 0.0=16,16", "set 0, binding 0 is placed twice"),
        ("glow.wgsl", "--stage vertex --attribute 0=r8_unorm --attribute 0=r8_snorm", "attribute 0 is given twice"),
    ] {
        folder.refuses(&format!("compile {file} {flags}"), &format!("{file}: {message}"));
    }
}
