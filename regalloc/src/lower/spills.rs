//! Lowers spills and reloads: of VGPRs to scratch, and of SGPRs to the lanes of linear VGPRs or on through one.

use super::output::Output;
use crate::{
    allocated::{ScratchAccess, SpillAccess},
    invariant::Invariant,
    spill_area::{SgprSlot, SpillArea},
};
use gcnc_machine::isa::{Inst, Modifiers, Opcode, Operand, Reg};

/// The lane through which an SGPR passes to scratch, and the mask that has only that one.
const FIRST_LANE: Operand = Operand::ZERO;
const ONLY_FIRST_LANE: Operand = Operand::int(1);

/// Which way a value goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Store,
    Load,
}

pub fn lower_spill_access(
    out: &mut Output,
    area: &SpillArea,
    access: SpillAccess,
    direction: Direction,
) -> Result<(), Invariant> {
    let (value, scratch) = (access.value, access.scratch.ok_or(Invariant::MalformedInst));
    if value.is_vector() {
        access_scratch(out, value, area.vgpr_offset(access.slot), scratch?, direction);
        return Ok(());
    }
    for dword in 0..value.dwords() {
        let sgpr = Operand::from(value.part(dword, 1));
        let (vgpr, lane, offset) = match area.sgpr_slot(access.slot + u32::from(dword)) {
            SgprSlot::Lane { vgpr, lane } => (vgpr, Operand::int(lane.into()), None),
            SgprSlot::Scratch { through, offset } => (through, FIRST_LANE, Some(offset)),
        };
        // Reading and writing a lane ignore EXEC.
        if direction == Direction::Store {
            out.emit(Inst::new(Opcode::v_writelane_b32, &[vgpr.into()], &[sgpr, lane, vgpr.into()]));
        }
        if let Some(offset) = offset {
            // The access heeds EXEC, and the first lane may be off.
            let saved_exec = scratch?.saved_exec.ok_or(Invariant::NoTemporary)?;
            out.save_exec(saved_exec);
            out.set_exec(ONLY_FIRST_LANE);
            access_scratch(out, vgpr, offset, scratch?, direction);
            out.set_exec(saved_exec.into());
        }
        if direction == Direction::Load {
            out.emit(Inst::new(Opcode::v_readlane_b32, &[sgpr], &[vgpr.into(), lane]));
        }
    }
    Ok(())
}

/// Stores or loads `vgpr` at `offset` of each active lane's scratch.
fn access_scratch(out: &mut Output, vgpr: Reg, offset: u32, scratch: ScratchAccess, direction: Direction) {
    let limits = &out.target.limits;
    let immediate =
        offset & if scratch.descriptor.is_some() { limits.max_buffer_offset } else { limits.max_flat_offset };
    let far = (immediate != offset).then(|| {
        // A buffer's soffset is not swizzled, so it counts the bytes of all lanes.
        let bytes = (offset - immediate) * scratch.descriptor.map_or(1, |_| out.target.wave().lanes());
        out.emit(Inst::new(Opcode::s_mov_b32, &[scratch.offset.into()], &[Operand::constant32(bytes, out.target)]));
        Operand::from(scratch.offset)
    });
    let (soffset, saddr, vgpr) = (far.unwrap_or(Operand::ZERO), far.unwrap_or(Operand::Off), Operand::from(vgpr));
    let access = match (scratch.descriptor.map(Operand::from), direction) {
        (Some(descriptor), Direction::Store) => {
            Inst::new(Opcode::buffer_store_dword, &[], &[descriptor, Operand::Off, soffset, vgpr])
        }
        (Some(descriptor), Direction::Load) => {
            Inst::new(Opcode::buffer_load_dword, &[vgpr], &[descriptor, Operand::Off, soffset])
        }
        (None, Direction::Store) => Inst::new(Opcode::scratch_store_dword, &[], &[Operand::Off, saddr, vgpr]),
        (None, Direction::Load) => Inst::new(Opcode::scratch_load_dword, &[vgpr], &[Operand::Off, saddr]),
    };
    out.emit(access.with(Modifiers::immediate(immediate as i32)));
}
