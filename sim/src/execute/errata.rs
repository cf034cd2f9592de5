//! The errata that show in one instruction's own bits.

use crate::fault::Cause;
use gcnc_machine::isa::{Format, Inst, Opcode, Traits};
use gcnc_machine::target::{Errata, Generation, Target};

pub(super) fn check(inst: &Inst, target: Target) -> Result<(), Cause> {
    let (opcode, immediate) = (inst.opcode, inst.modifiers.immediate);
    Err(Cause::HardwareBug(match opcode {
        _ if opcode.has(Traits::BRANCH) && immediate == 0x3F && target.has(Errata::BRANCH_OFFSET_3F) => {
            "a branch whose offset is 0x3f goes wrong"
        }
        _ if opcode.format(target) == Format::Flat && immediate != 0 && target.has(Errata::FLAT_OFFSET) => {
            "a flat instruction ignores its offset"
        }
        Opcode::s_inst_prefetch if target.generation == Generation::Gfx10 => "s_inst_prefetch hangs",
        _ => return Ok(()),
    }))
}
