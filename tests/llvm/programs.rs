//! LLVM's assembler and note reader on the programs of pipelines.

use crate::pipelines::{SHAPES, chain, configurations, with_stages};
use crate::samples::{assemble, run};
use gcnc::{Abi, Compiler, Listing};
use gcnc_machine::object::CodeObject;
use std::process::Command;

/// Each shape of chain, and transform feedback from a vertex shader and from streams.
fn pipelines() -> Vec<Vec<String>> {
    let capturing = [vec!["captured.vert".into()], vec!["chain.vert".into(), "streams.geom".into()]];
    SHAPES.map(chain).into_iter().chain(capturing).collect()
}

#[test]
fn every_program_of_each_shape_assembles_to_the_same_bytes() {
    for (names, options) in pipelines().iter().flat_map(|names| configurations().into_iter().map(move |it| (names, it)))
    {
        let (pipeline, listings) = with_stages(names, &options, |compiler, stages| {
            (compiler.compile_pipeline(stages).unwrap(), compiler.list_pipeline(stages, Listing::Assembly).unwrap())
        });
        assert_eq!(pipeline.shaders().len(), listings.len());
        for (shader, listing) in pipeline.shaders().iter().zip(listings) {
            let theirs = assemble(&listing, &options, shader.info().wave_size);
            let [ours, theirs] = [shader.object(), &theirs].map(|object| CodeObject::parse(object).unwrap());
            assert!(ours.text == theirs.text && ours.registers == theirs.registers, "{listing}");
        }
    }
}

/// What PAL's graphics pipelines for GCN read from the note without a default, by the registers' numbers.
const ALWAYS: [(u32, &str); 19] = [
    (0xA2D5, "VGT_SHADER_STAGES_EN"),
    (0xA2A1, "VGT_PRIMITIVEID_EN"),
    (0xA2AD, "VGT_REUSE_OFF"),
    (0xA1B8, "SPI_BARYC_CNTL"),
    (0xA204, "PA_CL_CLIP_CNTL"),
    (0xA206, "PA_CL_VTE_CNTL"),
    (0xA2F9, "PA_SU_VTX_CNTL"),
    (0xA293, "PA_SC_MODE_CNTL_1"),
    (0xA207, "PA_CL_VS_OUT_CNTL"),
    (0xA1C3, "SPI_SHADER_POS_FORMAT"),
    (0xA1B1, "SPI_VS_OUT_CONFIG"),
    (0xA1B3, "SPI_PS_INPUT_ENA"),
    (0xA1B4, "SPI_PS_INPUT_ADDR"),
    (0xA1B6, "SPI_PS_IN_CONTROL"),
    (0xA1C4, "SPI_SHADER_Z_FORMAT"),
    (0xA1C5, "SPI_SHADER_COL_FORMAT"),
    (0xA08F, "CB_SHADER_MASK"),
    (0xA203, "DB_SHADER_CONTROL"),
    (0x2C0A, "SPI_SHADER_PGM_RSRC1_PS"),
];
const WITH_VARYINGS: [(u32, &str); 1] = [(0xA191, "SPI_PS_INPUT_CNTL_0")];
const WITH_TESSELLATION: [(u32, &str); 5] = [
    (0xA2D6, "VGT_LS_HS_CONFIG"),
    (0xA2DB, "VGT_TF_PARAM"),
    (0xA286, "VGT_HOS_MAX_TESS_LEVEL"),
    (0xA287, "VGT_HOS_MIN_TESS_LEVEL"),
    (0x2D0A, "SPI_SHADER_PGM_RSRC1_HS"),
];
const WITH_GEOMETRY: [(u32, &str); 11] = [
    (0xA290, "VGT_GS_MODE"),
    (0xA291, "VGT_GS_ONCHIP_CNTL"),
    (0xA2CE, "VGT_GS_MAX_VERT_OUT"),
    (0xA2E4, "VGT_GS_INSTANCE_CNT"),
    (0xA29B, "VGT_GS_OUT_PRIM_TYPE"),
    (0xA2D7, "VGT_GS_VERT_ITEMSIZE"),
    (0xA2AB, "VGT_ESGS_RING_ITEMSIZE"),
    (0xA2AC, "VGT_GSVS_RING_ITEMSIZE"),
    (0xA298, "VGT_GSVS_RING_OFFSET_1"),
    (0xA297, "VGT_GS_PER_VS"),
    (0x2C8A, "SPI_SHADER_PGM_RSRC1_GS"),
];

#[test]
fn the_note_of_a_pipeline_has_each_register_that_pal_demands() {
    for mut options in configurations().into_iter().take(4) {
        options.abi = Abi::AmdPal;
        for names in pipelines() {
            let pipeline = with_stages(&names, &options, Compiler::compile_pipeline).unwrap();
            let note = run(Command::new("llvm-readelf-22").args(["--notes", "--symbols"]), pipeline.object().unwrap());
            let note = String::from_utf8(note).unwrap();
            let with = |stage: &str, registers: &'static [_]| {
                if names.iter().any(|name| name.ends_with(stage)) { registers } else { &[] }
            };
            let demanded =
                [&ALWAYS, with("frag", &WITH_VARYINGS), with("tesc", &WITH_TESSELLATION), with("geom", &WITH_GEOMETRY)];
            for (number, name) in demanded.concat() {
                assert!(note.contains(&format!(" {number}:")), "{names:?} on {} lacks {name}\n{note}", options.target);
            }
            for shader in pipeline.shaders() {
                // Once in the note, and once among the symbols.
                let entry = format!("_amdgpu_{}_main", shader.info().hardware_stage().name());
                assert_eq!(note.matches(&entry).count(), 2, "{note}");
            }
        }
    }
}
