//! What the finished code needs of the chip.

use crate::layout::CodeLayout;
use gcnc_machine::code::Code;
use gcnc_machine::info::MachineFunctionInfo;
use gcnc_machine::isa::{Reg, Traits};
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
    pub(crate) fn new(layout: &CodeLayout, code: &Code, info: &MachineFunctionInfo, target: Target) -> Self {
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

fn count_registers(layout: &CodeLayout, info: &MachineFunctionInfo, target: Target) -> (u32, u32) {
    // Which indices some operand ends just before. A table of twice the size spares the loop its bounds checks.
    let mut ends = [false; 2 * Reg::COUNT];
    let mut traits = Traits::empty();
    for inst in &layout.insts {
        for operands in [&inst.results[..], &inst.operands] {
            operands.iter().for_each(|operand| ends[operand.reg_or_empty().indices().end % ends.len()] = true);
        }
        inst.scattered.regs().for_each(|reg| ends[reg.indices().end % ends.len()] = true);
        traits |= inst.opcode.traits();
    }
    let in_use = |file: Range<usize>| {
        ends[file.start + 1..=file.end].iter().rposition(|&is_end| is_end).map_or(0, |last| last + 1)
    };
    // A shader and its part run in one wave, and the other may use VCC.
    let shares_wave = info.shader.is_part || info.shader.needs_part();
    // VCC and FLAT_SCRATCH lie at the top of a wave's SGPRs, so the lower one in use decides how many more it needs.
    let special = if in_use(Reg::FLAT_SCRATCH.indices()) > 0 {
        Reg::FLAT_SCRATCH.top_sgprs(target)
    } else if in_use(Reg::VCC.indices()) > 0 || traits.contains(Traits::READS_VCC) || shares_wave {
        Reg::VCC.top_sgprs(target)
    } else {
        0
    };
    let sgprs = in_use(Reg::SGPRS).max(info.input_sgprs.into()) + special.max(target.reserved_sgprs() as usize);
    (in_use(Reg::VGPRS).max(info.input_vgprs.into()) as u32, sgprs as u32)
}
