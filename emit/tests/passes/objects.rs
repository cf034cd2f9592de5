//! What an object says when it is read back.

use crate::common::*;
use gcnc_emit::{Emitter, Lines, Sources, disassemble};
use gcnc_machine::code::Terminator;
use gcnc_machine::info::*;
use gcnc_machine::object::hsa::KernelProperties;
use gcnc_machine::object::{CodeObject, LoadError, registers::*};
use object::{Object, ObjectSection};
use rand::{Rng, SeedableRng, rngs::SmallRng};

fn object(info: &MachineFunctionInfo, sources: Option<&Sources>) -> Vec<u8> {
    let mut emitter = Emitter::default();
    let program = emitter.finish(&mut sample(), info, target("gfx900")).unwrap();
    program.object(sources.map(|sources| Lines::new(&program, sources.clone())).as_ref()).unwrap()
}

/// PGM_RSRC1 for six VGPRs, nine SGPRs with VCC, float mode 0xC0 and DX10_CLAMP.
const RSRC1: u32 = 0x2C_0041;
/// Scratch, two user SGPRs, the group's x and two local ids.
const RSRC2: u32 = 0x885;

#[test]
fn every_abi_holds_the_same_code_and_info() {
    for abi in ABIS {
        let (mut emitter, mut info) = (Emitter::default(), info(Stage::Compute, abi));
        let program = emitter.finish(&mut sample(), &info, target("gfx803")).unwrap();
        let (bytes, text) = (program.object(None).unwrap(), program.text.to_vec());
        let object = CodeObject::parse(&bytes).unwrap();
        assert_eq!((object.abi, object.target, object.words()), (abi, target("gfx803"), text));
        info.shader.version = INFO_VERSION;
        assert_eq!(object.info, Some(info.shader));
    }
}

#[test]
fn the_statistics_count_what_is_there() {
    let (mut emitter, info) = (Emitter::default(), info(Stage::Compute, Abi::Mesa3d));
    let found = emitter.finish(&mut sample(), &info, target("gfx900")).unwrap().statistics;
    // Seven instructions, a wait, a branch and the end; three of them take two words.
    assert_eq!((found.instructions, found.code_bytes), (10, 52));
    assert_eq!((found.vgprs, found.sgprs, found.lds_bytes, found.scratch_bytes), (6, 11, 1000, 20));
    let found = emitter.finish(&mut code(&[(&[], Terminator::End)]), &info, target("gfx900")).unwrap().statistics;
    assert_eq!((found.instructions, found.vgprs, found.sgprs), (1, 2, 4));
}

#[test]
fn mesa_gets_only_the_registers_that_it_knows() {
    let registers = |stage| CodeObject::parse(&object(&info(stage, Abi::Mesa3d), None)).unwrap().registers;
    let compute = [(0xB848, RSRC1), (0xB84C, RSRC2 | 2 << 15), (0xB860, 2 << 12), (4, 0), (8, 0)];
    assert_eq!(registers(Stage::Compute), compute);
    let pixel = [(0xB028, RSRC1), (0xB02C, 4), (0x286E8, 0), (0x286CC, 2), (0x286D0, 0x102), (4, 0), (8, 0)];
    assert_eq!(registers(Stage::Fragment), pixel);
    assert_eq!(registers(Stage::Vertex), [(0xB128, RSRC1), (0xB12C, 4), (0x286E8, 0), (4, 0), (8, 0)]);
}

#[test]
fn pal_gets_the_state_of_each_stage() {
    for (stage, name, register, value) in [
        (Stage::Vertex, "vs", SPI_SHADER_POS_FORMAT, 0x44),
        (Stage::Fragment, "ps", SPI_SHADER_COL_FORMAT, 9),
        (Stage::Compute, "cs", COMPUTE_NUM_THREAD_Z, 2),
    ] {
        let bytes = object(&info(stage, Abi::AmdPal), None);
        let object = CodeObject::parse(&bytes).unwrap();
        assert_eq!(object.register(register), Some(value));
        let hardware_stage = object.info.as_ref().unwrap().hardware_stage();
        assert_eq!(object.register(StageRegisters::of_program(hardware_stage, object.target).rsrc1), Some(RSRC1));
        assert_eq!(object.pal_stages[&format!(".{name}")].entry_point, format!("_amdgpu_{name}_main"));
        assert_eq!(object.functions[0].name, format!("_amdgpu_{name}_main"));
    }
}

#[test]
fn an_hsa_kernel_can_be_launched_from_its_metadata() {
    let bytes = object(&info(Stage::Compute, Abi::AmdHsa), None);
    let object = CodeObject::parse(&bytes).unwrap();
    let [kernel] = &object.kernels[..] else { panic!("{:?}", object.kernels) };
    let descriptor = kernel.descriptor;
    assert_eq!((kernel.entry, kernel.entry % 256), (object.text_address, 0));
    assert_eq!((descriptor.rsrc1, descriptor.rsrc2), (RSRC1, RSRC2));
    assert_eq!((descriptor.lds_bytes, descriptor.scratch_bytes, descriptor.kernarg_bytes), (1000, 20, 304));
    assert_eq!(descriptor.properties, KernelProperties::KERNARG_SEGMENT_PTR);
    let arguments: Vec<_> = kernel.metadata.args.iter().map(|arg| (arg.offset, arg.size, &*arg.value_kind)).collect();
    let expected = [
        (0, 8, "global_buffer"),
        (8, 4, "by_value"),
        (16, 8, "global_buffer"),
        (24, 4, "by_value"),
        (32, 8, "by_value"),
        (40, 4, "hidden_block_count_x"),
        (44, 4, "hidden_block_count_y"),
        (48, 4, "hidden_block_count_z"),
    ];
    assert_eq!(arguments, expected);
    assert!(object.segments.is_sorted_by(|low, high| low.address + low.size <= high.address));
}

#[test]
fn a_shader_that_could_not_run_is_refused() {
    let refusal = |stage, abi, change: fn(&mut MachineFunctionInfo)| {
        let (mut emitter, mut info) = (Emitter::default(), info(stage, abi));
        change(&mut info);
        let program = emitter.finish(&mut code(&[(&[mov(v(64), v(0))], Terminator::End)]), &info, target("gfx700"));
        program.map(|_| ()).unwrap_err().to_string()
    };
    assert_eq!(refusal(Stage::Vertex, Abi::AmdHsa, |_| {}), "the amdhsa ABI takes only compute shaders");
    assert_eq!(
        refusal(Stage::Compute, Abi::AmdHsa, |info| info.shader.bindings[0].kind = DescriptorKind::Sampler),
        "the amdhsa ABI cannot pass the image, sampler or texel buffer at set 0, binding 3"
    );
    assert_eq!(
        refusal(Stage::Compute, Abi::Mesa3d, |info| info.shader.workgroup_size = [32, 32, 1]),
        "the shader needs 65 VGPRs for its work group's size, but the limit is 64"
    );
    assert_eq!(
        refusal(Stage::Compute, Abi::Mesa3d, |info| info.shader.lds_bytes = u32::MAX),
        "the shader needs 4294967295 bytes of shared memory, but the limit is 65536"
    );
    assert!(
        refusal(Stage::Compute, Abi::AmdHsa, |info| info.shader.bindings[0].count = u32::MAX).contains("arguments")
    );
    assert!(
        refusal(Stage::Fragment, Abi::Mesa3d, |info| info.spi_ps_input_ena = PsInputs::POS_X_FLOAT).contains("hang")
    );
}

#[test]
fn known_addresses_have_known_lines_and_the_code_stays() {
    for abi in ABIS {
        let info = info(Stage::Compute, abi);
        let (bare, bytes) = (object(&info, None), object(&info, Some(&sources())));
        let object = CodeObject::parse(&bytes).unwrap();
        assert_eq!(object.text, CodeObject::parse(&bare).unwrap().text);
        let line = |offset| object.lines.at(object.text_address + offset).map(|line| line.to_string());
        // The wait at 24 belongs to the move that needs it.
        let expected =
            ["main.comp:10:1", "main.comp:20:2", "lib/util.glsl:50:5", "lib/util.glsl:50:5", "main.comp:60:6"];
        assert_eq!([0, 4, 24, 28, 32].map(|offset| line(offset).unwrap()), expected);
        assert_eq!(line(52), None);
    }
}

#[test]
fn the_disassembly_names_registers_labels_and_lines() {
    let text = disassemble(&object(&info(Stage::Fragment, Abi::Mesa3d), Some(&sources()))).unwrap();
    for part in [
        "SPI_SHADER_PGM_RSRC1_PS = 0x002c0041 VGPRS=1 SGPRS=1 FLOAT_MODE=0xc0",
        "SPI_PS_INPUT_ADDR = 0x00000102 PERSP_CENTER POS_X_FLOAT\n",
        ".L0:\n; lib/util.glsl:50:5\n\ts_waitcnt lgkmcnt(0)",
        "\ts_cbranch_vccnz .L0",
        "\t.long 0x04030201, 0x08070605, 0x00000a09\n",
    ] {
        assert!(text.contains(part), "no {part:?} in\n{text}");
    }
}

#[test]
fn the_info_section_is_what_the_manual_shows() {
    let manual = include_str!("../../../docs/abi.md");
    let example = manual.split_once("```json").unwrap().1.split_once("```").unwrap().0;
    let mut info = info(Stage::Fragment, Abi::Mesa3d);
    info.shader.user_sgprs.push(UserSgprs::new(2, UserData::PushConstants));
    info.shader.revision = gcnc_machine::info::INFO_REVISION;
    let pixel = info.shader.pixel.as_mut().unwrap();
    pixel.interpolants =
        vec![Interpolant::new(Varying::Location(1), false), Interpolant::new(Varying::PrimitiveId, true)];
    pixel.colors = vec![ColorExport::new(0, 0, ExportFormat::Abgr32)];
    (pixel.cb_shader_mask, pixel.db_shader_control) = (15, DbShaderControl::EARLY_Z_THEN_LATE_Z);

    let bytes = object(&info, None);
    let file = object::File::parse(&*bytes).unwrap();
    let section = file.section_by_name(".gcnc.info").unwrap();
    let stored: serde_json::Value = rmp_serde::from_slice(section.data().unwrap()).unwrap();
    assert_eq!(stored, serde_json::from_str::<serde_json::Value>(example).unwrap());
}

#[test]
fn a_newer_info_section_is_refused() {
    let mut bytes = object(&info(Stage::Compute, Abi::Mesa3d), None);
    let key = bytes.windows(8).position(|key| key == b"\xa7version").unwrap();
    bytes[key + 8] = 99;
    assert!(matches!(CodeObject::parse(&bytes), Err(LoadError::InfoVersion(99))));
}

#[test]
fn an_object_whose_symbols_all_share_a_long_name_is_refused() {
    use object::write::{Object, StandardSection, Symbol, SymbolSection};
    let with_symbols = |count| {
        let mut file = Object::new(object::BinaryFormat::Elf, object::Architecture::X86_64, object::Endianness::Little);
        let section = SymbolSection::Section(file.section_id(StandardSection::Text));
        for _ in 0..count {
            let (kind, scope, flags) =
                (object::SymbolKind::Text, object::SymbolScope::Linkage, object::SymbolFlags::None);
            file.add_symbol(Symbol {
                name: vec![b'x'; 4000],
                value: 0,
                size: 0,
                kind,
                scope,
                weak: false,
                section,
                flags,
            });
        }
        let (mut bytes, ours) = (file.write().unwrap(), object(&info(Stage::Compute, Abi::Mesa3d), None));
        // The machine and the chip.
        [18..20, 48..52].into_iter().for_each(|field| bytes[field.clone()].copy_from_slice(&ours[field]));
        CodeObject::parse(&bytes).map(drop)
    };
    assert!(with_symbols(2).is_ok());
    assert!(matches!(with_symbols(1000), Err(LoadError::Limit(..))));
}

#[test]
fn a_damaged_object_gives_a_listing_or_an_error() {
    let (mut rng, mut refused) = (SmallRng::seed_from_u64(1), 0);
    for abi in ABIS {
        let sound = object(&info(Stage::Compute, abi), Some(&sources()));
        assert!((0..sound.len()).step_by(7).all(|length| disassemble(&sound[..length]).is_err()));
        for _ in 0..3000 {
            let mut bytes = sound.clone();
            for _ in 0..3 {
                bytes[rng.random_range(0..sound.len())] = [0, 0xFF, rng.random()][rng.random_range(0..3)];
            }
            refused += usize::from(disassemble(&bytes).is_err());
        }
    }
    assert!((1000..8000).contains(&refused), "{refused}");
}
