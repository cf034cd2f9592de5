//! Moves between lanes: DPP's patterns, single lanes, and the permutes that go through the LDS unit.

use super::Execution;
use crate::fault::{Cause, Flow};
use crate::wave::{LANES, Queue, Tracked, lanes};
use gcnc_machine::isa::{Class, DppControl, Inst, Opcode, Reg};
use gcnc_machine::target::Generation;

/// The lane that DPP makes `lane` read, if there is one.
pub(super) fn dpp_source(control: DppControl, lane: usize) -> Option<usize> {
    let (row, column) = (lane & !15, lane % 16);
    match control {
        DppControl::QuadPerm(pattern) => Some(lane & !3 | usize::from(pattern) >> (lane % 4 * 2) & 3),
        DppControl::RowShl(by) => {
            Some(column + usize::from(by)).filter(|&column| column < 16).map(|column| row + column)
        }
        DppControl::RowShr(by) => column.checked_sub(by.into()).map(|column| row + column),
        DppControl::RowRor(by) => Some(row + (column + 16 - usize::from(by)) % 16),
        DppControl::WaveShl => Some(lane + 1).filter(|&lane| lane < LANES),
        DppControl::WaveRol => Some((lane + 1) % LANES),
        DppControl::WaveShr => lane.checked_sub(1),
        DppControl::WaveRor => Some((lane + LANES - 1) % LANES),
        DppControl::RowMirror => Some(lane ^ 15),
        DppControl::RowHalfMirror => Some(lane ^ 7),
        DppControl::RowBcast15 => row.checked_sub(1),
        DppControl::RowBcast31 => (lane > 31).then_some(31),
        DppControl::RowShare(column) => Some(row + usize::from(column)),
        DppControl::RowXmask(mask) => Some(lane ^ usize::from(mask)),
    }
}

/// The lane that `ds_swizzle_b32` makes `lane` read.
fn swizzle_source(pattern: usize, lane: usize) -> usize {
    if pattern & 0x8000 != 0 {
        lane & !3 | pattern >> (lane % 4 * 2) & 3
    } else {
        lane & 32 | ((lane & pattern | pattern >> 5) ^ pattern >> 10) & 31
    }
}

impl Execution<'_, '_> {
    pub(super) fn across_lanes(&mut self, inst: &Inst) -> Flow {
        let result = inst.results[0].reg().unwrap_or(Reg::VCC);
        let [first, second] = [0, 1].map(|index| inst.operands[index].reg().unwrap_or(result));
        let exec = self.wave.registers.exec();
        match inst.opcode {
            Opcode::v_readfirstlane_b32 => self.read_lane(result, first, exec.trailing_zeros() as usize % LANES),
            Opcode::v_readlane_b32 => self.read_lane(result, first, self.lane_number(inst)?),
            Opcode::v_writelane_b32 => {
                let (value, lane) =
                    (self.wave.registers.operand(inst.operands[0], Class::B32), self.lane_number(inst)?);
                self.wave.registers.vgpr_mut(result, 0).set(lane, value.bits as u32, value.undefined as u32);
            }
            Opcode::v_swap_b32 => {
                let registers = &mut self.wave.registers;
                for (to, from) in
                    [(result, registers.vgpr(first, 0).clone()), (first, registers.vgpr(result, 0).clone())]
                {
                    registers.vgpr_mut(to, 0).write(exec, &from.bits, Some(&from.undefined_row()));
                }
            }
            _ => self.permute(inst, result, first, second)?,
        }
        Ok(())
    }

    fn lane_number(&self, inst: &Inst) -> Flow<usize> {
        Ok(self.defined_operand(inst.operands[1], Class::B32, "a lane's number")? as usize % self.shader.lanes())
    }

    fn read_lane(&mut self, result: Reg, source: Reg, lane: usize) {
        let source = self.wave.registers.vgpr(source, 0);
        let value = Tracked { bits: source.bits[lane].into(), undefined: source.undefined(lane).into() };
        self.wave.registers.set_scalar(result, value);
    }

    /// An inactive lane gives 0.
    fn permute(&mut self, inst: &Inst, result: Reg, first: Reg, second: Reg) -> Flow {
        let (registers, offset) = (&mut self.wave.registers, inst.modifiers.immediate as usize);
        let (exec, is_swizzle) = (registers.exec(), inst.opcode == Opcode::ds_swizzle_b32);
        if is_swizzle && offset >= 0xC000 && self.shader.target.generation >= Generation::Gfx9 {
            return Err(Cause::Unsupported("the rotating and FFT patterns of ds_swizzle_b32").into());
        }
        let (address, data) = (registers.vgpr(first, 0), registers.vgpr(if is_swizzle { first } else { second }, 0));
        let (mut bits, mut undefined) = ([0; LANES], [0; LANES]);
        for lane in lanes(exec) {
            let addressed = (address.bits[lane] as usize + offset) / 4 % self.shader.lanes();
            let (to, from) = match inst.opcode {
                Opcode::ds_swizzle_b32 => (lane, swizzle_source(offset, lane)),
                Opcode::ds_bpermute_b32 => (lane, addressed),
                _ => (addressed, lane),
            };
            if exec >> from & 1 != 0 {
                (bits[to], undefined[to]) = (data.bits[from], data.undefined(from));
            }
            if !is_swizzle && address.undefined(lane) & 0xFF != 0 {
                undefined[to] = u32::MAX;
            }
        }
        registers.vgpr_mut(result, 0).write(exec, &bits, Some(&undefined));
        self.issue(inst, Queue::Lds);
        Ok(())
    }
}
