//! What the finished code needs of the chip, and the register values that say so.

use crate::error::{Error, check_limit, require};
use crate::{Program, layout::Layout, metadata};
use gcnc_machine::code::Code;
use gcnc_machine::info::{Abi, MAX_USER_SGPRS, MachineFunctionInfo, PsInputs, Stage, SystemSgprs};
use gcnc_machine::isa::{Reg, Traits};
use gcnc_machine::object::registers::{self as reg, StageRegisters};
use gcnc_machine::target::{Occupancy, Target};
use std::ops::Range;

/// The size of a shader, and what it needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Machine instructions, with waits, `s_nop` and `s_endpgm`.
    pub instructions: u32,
    /// Their size, without constant data.
    pub code_bytes: u32,
    /// VGPRs in use, with those that the hardware fills. Not rounded.
    pub vgprs: u32,
    /// SGPRs in use, with those that the hardware fills, VCC and XNACK_MASK. Not rounded.
    pub sgprs: u32,
    /// VGPRs that were spilled.
    pub spilled_vgprs: u32,
    /// SGPRs that were spilled.
    pub spilled_sgprs: u32,
    /// Scratch for one lane.
    pub scratch_bytes: u32,
    /// LDS for one work group.
    pub lds_bytes: u32,
    /// Waves on each SIMD, and what limits them.
    pub occupancy: Occupancy,
}

pub(crate) fn group_lanes(info: &MachineFunctionInfo) -> u32 {
    info.shader.workgroup_size.iter().fold(1, |lanes, &size| size.max(1).saturating_mul(lanes))
}

impl Statistics {
    pub(crate) fn new(layout: &Layout, code: &Code, info: &MachineFunctionInfo, target: Target) -> Self {
        let (vgprs, sgprs) = count_registers(layout, info, target);
        Self {
            instructions: layout.insts.len() as u32,
            code_bytes: layout.code_bytes(),
            vgprs,
            sgprs,
            spilled_vgprs: code.spilled_vgprs,
            spilled_sgprs: code.spilled_sgprs,
            scratch_bytes: info.shader.scratch_bytes,
            lds_bytes: info.shader.lds_bytes,
            occupancy: target.occupancy(vgprs, sgprs, info.shader.lds_bytes, group_lanes(info)),
        }
    }
}

fn count_registers(layout: &Layout, info: &MachineFunctionInfo, target: Target) -> (u32, u32) {
    // Which indices some operand ends just before.
    let mut ends = [false; 2 * Reg::COUNT];
    let mut traits = Traits::empty();
    for inst in &layout.insts {
        for operands in [&inst.results[..], &inst.operands] {
            operands
                .iter()
                .filter_map(|operand| operand.reg())
                .for_each(|reg| ends[reg.indices().end % ends.len()] = true);
        }
        traits |= inst.opcode.traits();
    }
    let in_use = |file: Range<usize>| {
        ends[file.start + 1..=file.end].iter().rposition(|&is_end| is_end).map_or(0, |last| last + 1)
    };
    let (flat_scratch, vcc) = (Reg::flat_scratch(target).indices(), Reg::VCC.indices());
    // VCC and FLAT_SCRATCH lie at the top of a wave's SGPRs, so the lower one in use decides how many more it needs.
    let special = match (in_use(flat_scratch.clone()), in_use(vcc.clone())) {
        (1.., _) => vcc.end - flat_scratch.start,
        (0, 0) if !traits.contains(Traits::READS_VCC) => 0,
        _ => vcc.len(),
    };
    let special = special.max(target.reserved_sgprs() as usize);
    let vgprs = in_use(Reg::FIRST_VGPR.into()..Reg::COUNT).max(info.input_vgprs.into());
    (vgprs as u32, (in_use(0..flat_scratch.start).max(info.input_sgprs.into()) + special) as u32)
}

/// The values of the registers that the loader programs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Registers {
    /// PGM_RSRC1.
    pub rsrc1: u32,
    /// PGM_RSRC2. With amdhsa, LDS_SIZE is left to the runtime.
    pub rsrc2: u32,
    /// TMPRING_SIZE, with only WAVESIZE set.
    pub tmpring_size: u32,
    /// SPI_PS_INPUT_ADDR: the inputs that take up a fragment shader's VGPRs. Empty in other stages.
    pub spi_ps_input_addr: PsInputs,
    /// SPI_PS_INPUT_ENA: those of them that the hardware fills.
    pub spi_ps_input_ena: PsInputs,
}

impl Registers {
    pub(crate) fn new(statistics: &Statistics, info: &MachineFunctionInfo, target: Target) -> Result<Self, Error> {
        check_needs(statistics, info, target)?;
        let system = |sgprs| u32::from(info.system_sgprs.contains(sgprs));
        let mut rsrc1 = reg::VGPRS.put(statistics.vgprs.max(1).div_ceil(4) - 1)
            | reg::SGPRS.put(target.declared_sgprs(statistics.sgprs).div_ceil(8) - 1)
            | reg::FLOAT_MODE.put(info.float_mode.into())
            | reg::DX10_CLAMP.put(1);
        let mut rsrc2 = reg::SCRATCH_EN.put(system(SystemSgprs::SCRATCH_WAVE_OFFSET))
            | reg::USER_SGPR.put(info.shader.user_sgpr_count().into());
        if info.shader.stage == Stage::Vertex {
            rsrc1 |= reg::VGPR_COMP_CNT.put(info.last_id_vgpr.into());
        }
        if info.shader.stage == Stage::Compute {
            rsrc2 |= reg::TGID_X_EN.put(system(SystemSgprs::GROUP_ID_X))
                | reg::TGID_Y_EN.put(system(SystemSgprs::GROUP_ID_Y))
                | reg::TGID_Z_EN.put(system(SystemSgprs::GROUP_ID_Z))
                | reg::TG_SIZE_EN.put(system(SystemSgprs::GROUP_INFO))
                | reg::TIDIG_COMP_CNT.put(info.last_id_vgpr.into())
                | reg::LDS_SIZE.put(if info.abi == Abi::AmdHsa {
                    0
                } else {
                    statistics.lds_bytes.div_ceil(target.limits.lds_granule)
                });
        }
        Ok(Self {
            rsrc1,
            rsrc2,
            tmpring_size: reg::WAVESIZE.put((statistics.scratch_bytes * target.wave().lanes()).div_ceil(1024)),
            spi_ps_input_addr: info.spi_ps_input_addr,
            spi_ps_input_ena: info.spi_ps_input_ena,
        })
    }
}

/// Refuses a shader that would never start, or hang.
fn check_needs(statistics: &Statistics, info: &MachineFunctionInfo, target: Target) -> Result<(), Error> {
    if info.abi == Abi::AmdHsa {
        metadata::check_kernel(&info.shader)?;
    }
    let waves = target.min_waves(group_lanes(info));
    check_limit("VGPRs for its work group's size", statistics.vgprs, target.max_vgprs(waves))?;
    let sgprs = target.declared_sgprs(statistics.sgprs).next_multiple_of(target.limits.sgpr_granule);
    check_limit("SGPRs for its work group's size", sgprs, target.limits.sgpr_pool / waves)?;
    check_limit("user SGPRs", info.shader.user_sgpr_count(), MAX_USER_SGPRS)?;
    check_limit("bytes of shared memory", statistics.lds_bytes, target.limits.lds_bytes)?;
    check_limit(
        "bytes of scratch for each lane",
        statistics.scratch_bytes,
        reg::WAVESIZE.max() * 1024 / target.wave().lanes(),
    )?;
    let has_wave_offset = info.system_sgprs.contains(SystemSgprs::SCRATCH_WAVE_OFFSET);
    require(statistics.scratch_bytes == 0 || has_wave_offset, "scratch is used without the wave's offset")?;
    let is_safe = info.spi_ps_input_ena.is_safe_to_enable() && info.spi_ps_input_addr.contains(info.spi_ps_input_ena);
    require(info.shader.stage != Stage::Fragment || is_safe, "SPI_PS_INPUT_ENA would hang the GPU")
}

impl Program<'_> {
    /// The byte address and value of each register that all loaders know.
    pub(crate) fn common_registers(&self) -> impl Iterator<Item = (u32, u32)> {
        let (stage, info, values) = (StageRegisters::of(self.info.shader.stage), self.info, self.registers);
        let inputs = [
            (reg::SPI_PS_INPUT_ENA, info.spi_ps_input_ena.bits()),
            (reg::SPI_PS_INPUT_ADDR, info.spi_ps_input_addr.bits()),
        ];
        [(stage.rsrc1, values.rsrc1), (stage.rsrc2, values.rsrc2), (stage.tmpring_size, values.tmpring_size)]
            .into_iter()
            .chain(inputs.into_iter().filter(|_| info.shader.stage == Stage::Fragment))
    }

    /// The contents of `.AMDGPU.config`. Mesa warns of any other register.
    pub(crate) fn mesa_registers(&self) -> impl Iterator<Item = (u32, u32)> {
        let spills =
            [(reg::SPILLED_SGPRS, self.statistics.spilled_sgprs), (reg::SPILLED_VGPRS, self.statistics.spilled_vgprs)];
        self.common_registers().chain(spills)
    }
}
