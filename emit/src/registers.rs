//! The values of the registers that start a shader.

use crate::error::{Error, check_limit, require};
use crate::kernel;
use crate::statistics::{Statistics, group_lanes};
use gcnc_machine::info::{Abi, MachineFunctionInfo, PsInputs, Stage, SystemSgprs};
use gcnc_machine::object::registers as reg;
use gcnc_machine::target::{Capabilities, Target};

/// The unit in which PGM_RSRC1 counts SGPRs, whatever the step in which a wave is given them.
const SGPR_COUNT_UNIT: u32 = 8;

/// The values of the registers that the loader programs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Registers {
    /// PGM_RSRC1.
    pub rsrc1: u32,
    /// PGM_RSRC2. With amdhsa, LDS_SIZE is left to the runtime.
    pub rsrc2: u32,
    /// PGM_RSRC3 of a compute shader on RDNA, or 0.
    pub rsrc3: u32,
    /// TMPRING_SIZE, with only WAVESIZE set.
    pub tmpring_size: u32,
    /// SPI_PS_INPUT_ADDR: the inputs that take up a fragment shader's VGPRs. Empty in other stages.
    pub spi_ps_input_addr: PsInputs,
    /// SPI_PS_INPUT_ENA: those of them that the hardware fills.
    pub spi_ps_input_ena: PsInputs,
}

impl Registers {
    /// Those of a shader that runs with a prolog or an epilog whose own are `part`: it needs as many registers as either.
    #[must_use]
    pub fn with_part(mut self, part: &Self) -> Self {
        for field in [reg::VGPRS, reg::SGPRS] {
            let most = field.get(self.rsrc1).max(field.get(part.rsrc1));
            self.rsrc1 = self.rsrc1 & !field.put(field.max()) | field.put(most);
        }
        self
    }

    pub(crate) fn new(statistics: &Statistics, info: &MachineFunctionInfo, target: Target) -> Result<Self, Error> {
        check_needs(statistics, info, target)?;
        let system = |sgprs| u32::from(info.system_sgprs.contains(sgprs));
        // Both counts are stored less one, so a wave has at least one unit of each.
        let sgprs = target.declared_sgprs(statistics.sgprs).div_ceil(SGPR_COUNT_UNIT) - 1;
        let mut rsrc1 = reg::VGPRS.put(statistics.vgprs.max(1).div_ceil(target.vgpr_count_unit()) - 1)
            | reg::SGPRS.put(if target.has(Capabilities::FIXED_SGPRS) { 0 } else { sgprs })
            | reg::FLOAT_MODE.put(info.float_mode.into())
            | reg::DX10_CLAMP.put(target.has(Capabilities::IEEE_MODE).into())
            | reg::memory_mode_bits(info.shader.hardware_stage(), target);
        let mut rsrc2 = reg::SCRATCH_EN
            .put(system(SystemSgprs::SCRATCH_WAVE_OFFSET) | u32::from(statistics.scratch_bytes > 0))
            | reg::user_sgpr_bits(info.shader.user_sgpr_count().max(info.padded_user_sgprs), target);
        (rsrc1, rsrc2) = (rsrc1 | info.stage_rsrc[0], rsrc2 | info.stage_rsrc[1]);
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
            rsrc3: if info.shader.stage == Stage::Compute {
                reg::prefetch_bits(statistics.code_bytes, target)
            } else {
                0
            },
            tmpring_size: reg::WAVESIZE
                .put((statistics.scratch_bytes * target.wave().lanes()).div_ceil(target.limits.scratch_granule)),
            spi_ps_input_addr: info.spi_ps_input_addr,
            spi_ps_input_ena: info.spi_ps_input_ena,
        })
    }
}

/// Refuses a shader that would never start, or hang.
fn check_needs(statistics: &Statistics, info: &MachineFunctionInfo, target: Target) -> Result<(), Error> {
    if info.abi == Abi::AmdHsa {
        kernel::check(&info.shader)?;
    }
    // A barrier needs all the waves of a group to be resident at once.
    let waves = target.min_waves(group_lanes(info));
    check_limit("VGPRs for its work group's size", statistics.vgprs, target.max_vgprs(waves))?;
    let sgprs = target.declared_sgprs(statistics.sgprs).next_multiple_of(target.limits.sgpr_granule);
    check_limit("SGPRs for its work group's size", sgprs, target.limits.sgpr_pool / waves)?;
    check_limit("user SGPRs", info.shader.user_sgpr_count(), reg::max_user_sgprs(info.shader.stage, target))?;
    check_limit("bytes of shared memory", statistics.lds_bytes, target.limits.lds_bytes)?;
    check_limit("bytes of scratch for each lane", statistics.scratch_bytes, target.max_scratch_bytes())?;
    let has_wave_offset =
        info.system_sgprs.contains(SystemSgprs::SCRATCH_WAVE_OFFSET) || target.has(Capabilities::ARCHITECTED_SCRATCH);
    require(statistics.scratch_bytes == 0 || has_wave_offset, "scratch is used without the wave's offset")?;
    let is_safe = info.spi_ps_input_ena.is_safe_to_enable() && info.spi_ps_input_addr.contains(info.spi_ps_input_ena);
    // No wave starts in an epilog.
    require(
        info.shader.stage != Stage::Fragment || info.shader.is_part || is_safe,
        "SPI_PS_INPUT_ENA would hang the GPU",
    )
}
