//! Writes a finished shader as assembly for `llvm-mc`.

use crate::{metadata, program::Program, sources::Sources};
use gcnc_machine::info::{Abi, DescriptorHome, PassedVector, ProgramInfo, ShaderInfo, VertexAttribute};
use gcnc_machine::object::{CONFIG_SECTION, registers};
use gcnc_machine::target::{Capabilities, Target};
use std::fmt::{Formatter, Result};

pub(crate) fn write(f: &mut Formatter<'_>, program: &Program<'_>, sources: Option<&Sources>) -> Result {
    let (name, layout) = (metadata::symbol(program), program.layout);
    heading(f, program.target, program.info.abi, program.target.has(Capabilities::XNACK_ON))?;
    shader_info(f, &program.info.shader)?;
    match program.info.abi {
        Abi::AmdPal => register_comments(f, metadata::pal_registers(program))?,
        Abi::AmdHsa => register_comments(f, program.common_registers().take(2))?,
        _ => {
            writeln!(f, "\n\t.section {CONFIG_SECTION},\"\",@progbits")?;
            for (address, value) in program.mesa_registers() {
                writeln!(f, "\t.long {address:#07x}, {value:#010x} ; {}", registers::describe(address, value))?;
            }
        }
    }
    writeln!(
        f,
        "\n\t.text\n\t.globl {name}\n\t.p2align 8\n\t.type {name},@function\n\t.size {name}, {}\n{name}:",
        layout.code_bytes()
    )?;
    instructions(f, program, sources)?;
    let (contents, padding) = layout.text.split_at(layout.text.len() - layout.padding_words);
    let constants = &contents[layout.code_bytes() as usize / 4..];
    if !constants.is_empty() {
        writeln!(f, ".Lconstants:")?;
    }
    data(f, constants)?;
    padding.first().map_or(Ok(()), |word| writeln!(f, "\t.fill {}, 4, {word:#010x} ; s_code_end", padding.len()))
}

fn instructions(f: &mut Formatter<'_>, program: &Program<'_>, sources: Option<&Sources>) -> Result {
    let layout = program.layout;
    let mut labels: Vec<_> = layout.branches.iter().map(|branch| branch.to).collect();
    labels.sort_unstable();
    labels.dedup();
    let names_halves = layout.insts.iter().any(|inst| inst.needs_half_syntax(program.target));
    let (mut branches, mut last_position) = (layout.branches.iter().peekable(), None);
    for (index, (inst, &location)) in layout.insts.iter().zip(&layout.locations).enumerate() {
        if let Ok(label) = labels.binary_search(&index) {
            writeln!(f, ".L{label}:")?;
        }
        if let Some(sources) = sources
            && let Some(position) = sources.position(location)
            && last_position.replace((position.file, position.line)) != Some((position.file, position.line))
        {
            writeln!(f, "; {}:{}", sources.files[position.file as usize].escape_debug(), position.line)?;
        }
        match branches.next_if(|branch| branch.from == index) {
            Some(branch) => {
                writeln!(f, "\t{} .L{}", inst.opcode.name(), labels.partition_point(|&label| label < branch.to))?
            }
            None => writeln!(f, "\t{}", inst.display_with(program.target, names_halves))?,
        }
    }
    Ok(())
}

pub(crate) fn heading(f: &mut Formatter<'_>, target: Target, abi: Abi, allows_xnack: bool) -> Result {
    let wave = target.has(Capabilities::WAVE32).then(|| format!(", waves of {}", target.wave().lanes()));
    writeln!(
        f,
        "; {target}, {}{}{}",
        abi.triple(),
        wave.unwrap_or_default(),
        if allows_xnack { ", safe with xnack on" } else { "" }
    )
}

pub(crate) fn register_comments(f: &mut Formatter<'_>, registers: impl IntoIterator<Item = (u32, u32)>) -> Result {
    registers.into_iter().try_for_each(|(address, value)| writeln!(f, "; {}", registers::describe(address, value)))
}

pub(crate) fn data(f: &mut Formatter<'_>, words: &[u32]) -> Result {
    for line in words.chunks(8) {
        for (index, word) in line.iter().enumerate() {
            write!(f, "{}{word:#010x}", if index == 0 { "\t.long " } else { ", " })?;
        }
        writeln!(f)?;
    }
    Ok(())
}

fn program_info(f: &mut Formatter<'_>, program: &ProgramInfo) -> Result {
    writeln!(f, "; runs as {:?}, with the code of {:?}", program.hardware_stage, program.stages)?;
    program.assumptions.iter().try_for_each(|assumption| writeln!(f, "; assumed: {}", assumption.escape_debug()))?;
    let rings = program.rings;
    let uses = [
        (rings.es_gs_wave_bytes, "the ring from ES to GS for each wave"),
        (rings.gs_vs_wave_bytes, "the ring from GS to VS for each wave"),
        (rings.factor_group_bytes, "tessellation factors for each group"),
        (rings.off_chip_group_bytes, "the off-chip buffer for each group"),
        (rings.attribute_vertex_bytes, "the attribute ring for each vertex"),
    ];
    for (bytes, what) in uses.into_iter().filter(|&(bytes, _)| bytes > 0) {
        writeln!(f, "; {bytes} bytes of {what}")?;
    }
    for buffer in &program.feedback {
        writeln!(f, "; feedback buffer {}: stream {}, stride {}", buffer.buffer, buffer.stream, buffer.stride)?;
    }
    register_comments(f, program.registers.iter().copied())
}

fn passed_vectors<'a>(f: &mut Formatter<'_>, way: &str, mut all: impl Iterator<Item = &'a PassedVector>) -> Result {
    all.try_for_each(|&PassedVector { location, index, first_vgpr, components, .. }| {
        let last = first_vgpr.saturating_add(PassedVector::VGPRS - 1);
        writeln!(f, "; v[{first_vgpr}:{last}] {way}: location {location}, index {index}, components {components:#06b}")
    })
}

/// What a driver must provide, as comments.
pub(crate) fn shader_info(f: &mut Formatter<'_>, info: &ShaderInfo) -> Result {
    writeln!(f, "; {:?} shader {:?}, work group {:?}", info.stage, info.entry, info.workgroup_size)?;
    writeln!(
        f,
        "; bytes: {} of push constants, {} of LDS, {} of scratch for each lane",
        info.push_constant_bytes, info.lds_bytes, info.scratch_bytes
    )?;
    info.program.iter().try_for_each(|program| program_info(f, program))?;
    for sgprs in &info.user_sgprs {
        let first = sgprs.first.saturating_add(info.hardware_stage().first_user_sgpr());
        match info.dwords_of(sgprs.content) {
            1 => writeln!(f, "; s{first}: {:?}", sgprs.content)?,
            dwords => writeln!(f, "; s[{first}:{}]: {:?}", first.saturating_add(dwords - 1), sgprs.content)?,
        }
    }
    info.user_table.iter().try_for_each(|it| writeln!(f, "; word {} of the user table: {:?}", it.first, it.content))?;
    info.address_high.iter().try_for_each(|high| writeln!(f, "; short addresses have the high half {high:#x}"))?;
    for binding in &info.bindings {
        write!(f, "; set {}, binding {}", binding.set, binding.binding)?;
        binding.register.iter().try_for_each(|register| write!(f, " ({register})"))?;
        binding.name.iter().try_for_each(|name| write!(f, " ({name:?})"))?;
        write!(f, ": {} {:?}", binding.count, binding.kind)?;
        if binding.home != DescriptorHome::Set {
            write!(f, " in {:?}", binding.home)?;
        }
        binding.inline_bytes.iter().try_for_each(|bytes| write!(f, " of {bytes} bytes inline"))?;
        binding.dynamic_offset.iter().try_for_each(|number| write!(f, " plus dynamic offset {number}"))?;
        binding.index_push_constant.iter().try_for_each(|at| write!(f, " from the index at push constant {at}"))?;
        writeln!(
            f,
            " at offset {}, stride {}{}",
            binding.offset,
            binding.stride,
            if binding.written { ", written" } else { "" }
        )?;
    }
    for varying in info.varying_names.iter().filter(|varying| !varying.has_location) {
        writeln!(f, "; location {} is matched as {:?}", varying.location, varying.name)?;
    }
    if let Some(vertex) = &info.vertex {
        for (index, attribute) in vertex.attributes.iter().enumerate() {
            let VertexAttribute { location, format, stride, rate, binding, offset, divisor, .. } = *attribute;
            let buffer = binding.map_or(index, usize::from);
            write!(
                f,
                "; vertex buffer {buffer}: location {location}, {}, stride {stride}, rate {rate:?}",
                format.name()
            )?;
            (offset != 0).then(|| write!(f, ", offset {offset}")).transpose()?;
            (divisor != 1).then(|| write!(f, ", divisor {divisor}")).transpose()?;
            writeln!(f)?;
        }
        passed_vectors(f, "from the prolog", vertex.prolog.iter().flat_map(|prolog| &prolog.attributes))?;
        for (index, varying) in vertex.parameters.iter().enumerate() {
            writeln!(f, "; param{index}: {varying:?}")?;
        }
        if vertex.position_exports > 0 {
            let control = vertex.pa_cl_vs_out_cntl.bits();
            writeln!(f, "; position exports: {}, PA_CL_VS_OUT_CNTL {control:#x}", vertex.position_exports)?;
        }
    }
    if let Some(pixel) = &info.pixel {
        for (index, interpolant) in pixel.interpolants.iter().enumerate() {
            let shading = match (interpolant.per_vertex, interpolant.flat) {
                (true, _) => ", per vertex",
                (_, true) => ", flat",
                _ => "",
            };
            writeln!(f, "; attr{index}: {:?}{shading}", interpolant.varying)?;
        }
        passed_vectors(f, "for the epilog", pixel.epilog.iter().flatten())?;
        for (index, color) in pixel.colors.iter().enumerate() {
            writeln!(f, "; mrt{index}: location {}, index {}, {:?}", color.location, color.index, color.format)?;
        }
        write!(
            f,
            "; SPI_SHADER_COL_FORMAT {:#x}, CB_SHADER_MASK {:#x}",
            pixel.spi_shader_col_format, pixel.cb_shader_mask
        )?;
        write!(
            f,
            ", SPI_SHADER_Z_FORMAT {:?}, DB_SHADER_CONTROL {:#x}",
            pixel.spi_shader_z_format,
            pixel.db_shader_control.bits()
        )?;
        writeln!(f, "{}", if pixel.per_sample { ", runs for each sample" } else { "" })?;
    }
    Ok(())
}
