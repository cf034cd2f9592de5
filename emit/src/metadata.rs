//! What PAL and HSA runtimes are told about a shader, and its symbol's name.

use crate::kernel::{KERNARG_ALIGNMENT, arguments, arguments_end};
use crate::pipeline::PipelinePart;
use crate::program::Program;
use crate::state::state_registers;
use crate::statistics::group_lanes;
use gcnc_machine::info::{Abi, PaClVsOutCntl, ShaderInfo, Stage, UserData};
use gcnc_machine::object::hsa::{self, KernelDescriptor, KernelMetadata, KernelProperties};
use gcnc_machine::object::pal;
use gcnc_machine::object::registers::StageRegisters;
use gcnc_machine::target::{Capabilities, Target, WaveSize};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};

/// The versions of the two notes.
const PAL_VERSION: [u32; 2] = [2, 6];
const HSA_VERSION: [u32; 2] = [1, 2];

/// The name of the function's symbol: PAL's for the stage, or the entry point's as a C identifier.
pub(crate) fn symbol<'a>(program: &Program<'a>) -> Cow<'a, str> {
    let shader = &program.info.shader;
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let starts_well = shader.entry.starts_with(|c: char| !c.is_ascii_digit());
    if program.info.abi == Abi::AmdPal {
        pal::entry_point(shader.hardware_stage()).into()
    } else if starts_well && shader.entry.chars().all(is_plain) {
        shader.entry.as_str().into()
    } else {
        (if starts_well { "" } else { "_" })
            .chars()
            .chain(shader.entry.chars().map(|c| if is_plain(c) { c } else { '_' }))
            .collect()
    }
}

/// The byte address and value of every register in PAL's note for one program.
pub(crate) fn pal_registers(program: &Program<'_>) -> Vec<(u32, u32)> {
    let mut registers = state_registers(&program.info.shader, &program.registers, program.target);
    registers.extend(pal_user_data(&program.info.shader, program.target, 0));
    registers
}

/// Each user data register, with what PAL is to load there. Register N gets the client's entry `first_entry + N`.
pub(crate) fn pal_user_data(shader: &ShaderInfo, target: Target, first_entry: u32) -> Vec<(u32, u32)> {
    let user_data = StageRegisters::of_program(shader.hardware_stage(), target).user_data;
    let (mut sources, mut first_of_client) = (BTreeMap::new(), None);
    // PAL fills SGPR 0 whether or not the shader reads it.
    sources.extend(shader.user_sgprs.first().map(|_| (0, pal::GLOBAL_TABLE)));
    for sgprs in &shader.user_sgprs {
        let first = u32::from(sgprs.first);
        match pal::own_source(sgprs.content) {
            Some(source) => _ = sources.insert(first, source),
            // PAL writes the client's entries as one run, so those in a gap are named too.
            None => {
                let run = *first_of_client.get_or_insert(first)..first + u32::from(shader.dwords_of(sgprs.content));
                sources.extend(run.map(|number| (number, first_entry + number)));
            }
        }
    }
    sources.into_iter().map(|(number, source)| (user_data + 4 * number, source)).collect()
}

/// The note for some programs, with these registers.
pub(crate) fn pal(parts: &[PipelinePart<'_>], registers: Vec<(u32, u32)>) -> pal::PalMetadata {
    fn hash(value: impl Hash) -> u64 {
        rustc_hash::FxBuildHasher.hash_one(value)
    }
    let stage = |&PipelinePart { target, info, statistics, .. }: &PipelinePart<'_>| {
        let stage = pal::HardwareStage {
            entry_point: pal::entry_point(info.hardware_stage()),
            lds_size: statistics.lds_bytes,
            scratch_memory_size: statistics.scratch_bytes,
            sgpr_count: target.declared_sgprs(statistics.sgprs),
            uses_prim_id: info.program.as_ref().is_some_and(|program| program.reads_patch_id),
            vgpr_count: statistics.vgprs.max(1),
            wavefront_size: target.has(Capabilities::WAVE32).then(|| target.wave().lanes()),
            writes_uavs: info.stage != Stage::Compute && info.bindings.iter().any(|binding| binding.written),
        };
        (format!(".{}", info.hardware_stage().name()), stage)
    };
    let mut exported = parts.iter().filter_map(|part| part.info.vertex.as_ref());
    let pipeline = pal::PalPipeline {
        hardware_stages: parts.iter().map(stage).collect(),
        internal_pipeline_hash: [hash(Vec::from_iter(parts.iter().map(|part| part.text))), hash(&registers)],
        // PAL numbers registers in dwords.
        registers: registers.into_iter().map(|(address, value)| (address / 4, value)).collect(),
        uses_viewport_array_index: exported
            .any(|vertex| vertex.pa_cl_vs_out_cntl.contains(PaClVsOutCntl::USE_VTX_VIEWPORT_INDX)),
    };
    pal::PalMetadata { pipelines: vec![pipeline], version: PAL_VERSION }
}

/// The note, and the descriptor without its `entry_offset`.
pub(crate) fn hsa(program: &Program<'_>) -> (hsa::HsaMetadata, KernelDescriptor) {
    let (target, statistics, shader) = (program.target, &program.statistics, &program.info.shader);
    let kernarg_bytes = (arguments_end(shader) as u32).next_multiple_of(KERNARG_ALIGNMENT);
    let property = |content| match content {
        UserData::ScratchDescriptor => KernelProperties::PRIVATE_SEGMENT_BUFFER,
        UserData::KernelArguments { .. } => KernelProperties::KERNARG_SEGMENT_PTR,
        _ => KernelProperties::empty(),
    };
    let wave = (target.wave() == WaveSize::Wave32).then_some(KernelProperties::WAVEFRONT_SIZE32);
    let descriptor = KernelDescriptor {
        lds_bytes: statistics.lds_bytes,
        scratch_bytes: statistics.scratch_bytes,
        kernarg_bytes,
        entry_offset: 0,
        rsrc1: program.registers.rsrc1,
        rsrc2: program.registers.rsrc2,
        rsrc3: program.registers.rsrc3,
        properties: shader.user_sgprs.iter().map(|sgprs| property(sgprs.content)).chain(wave).collect(),
    };
    let name = symbol(program).into_owned();
    let kernel = KernelMetadata {
        args: arguments(shader),
        group_segment_fixed_size: statistics.lds_bytes,
        kernarg_segment_align: KERNARG_ALIGNMENT,
        kernarg_segment_size: kernarg_bytes,
        max_flat_workgroup_size: group_lanes(program.info),
        max_num_workgroups_x: shader.max_group_count.map(|counts| counts[0]),
        max_num_workgroups_y: shader.max_group_count.map(|counts| counts[1]),
        max_num_workgroups_z: shader.max_group_count.map(|counts| counts[2]),
        private_segment_fixed_size: statistics.scratch_bytes,
        reqd_workgroup_size: Some(shader.workgroup_size),
        sgpr_count: target.declared_sgprs(statistics.sgprs),
        sgpr_spill_count: statistics.spilled_sgprs,
        symbol: format!("{name}.kd"),
        name,
        uses_dynamic_stack: false,
        vgpr_count: statistics.vgprs,
        vgpr_spill_count: statistics.spilled_vgprs,
        wavefront_size: target.wave().lanes(),
    };
    let needs_xnack_off = target.has(Capabilities::XNACK) && !target.has(Capabilities::XNACK_ON);
    let target = format!("{}--{target}{}", Abi::AmdHsa.triple(), if needs_xnack_off { ":xnack-" } else { "" });
    (hsa::HsaMetadata { kernels: vec![kernel], target, version: HSA_VERSION }, descriptor)
}
