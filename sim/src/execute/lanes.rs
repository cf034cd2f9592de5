//! Moves between lanes: DPP's patterns, single lanes, and the permutes that go through the LDS unit.

use super::{Execution, Step};
use crate::fault::Flow;
use crate::wave::{LANES, Queue, RegisterFile, Tracked, lanes};
use gcnc_machine::isa::{Class, Detail, DppControl, Flags, Inst, Opcode, Reg, Traits};
use gcnc_machine::target::{Capabilities, Generation};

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
fn swizzle_source(pattern: usize, lane: usize, generation: Generation) -> usize {
    let kept = pattern & 31;
    if pattern >= 0xE000 && generation >= Generation::Gfx9 {
        // The order of an FFT.
        lane & 32 | lane & kept | usize::from((lane as u8 & 31).reverse_bits() >> 3) >> kept.count_ones()
    } else if pattern >= 0xC000 && generation >= Generation::Gfx9 {
        let distance = if pattern & 0x400 == 0 { pattern >> 5 & 31 } else { 32 - (pattern >> 5 & 31) };
        lane & 32 | lane & kept | (lane + distance) & !kept & 31
    } else if pattern & 0x8000 != 0 {
        lane & !3 | pattern >> (lane % 4 * 2) & 3
    } else {
        lane & 32 | ((lane & pattern | pattern >> 5) ^ pattern >> 10) & 31
    }
}

impl Execution<'_, '_> {
    pub(super) fn across_lanes(&mut self, inst: &Inst) -> Flow {
        let Some(result) = inst.results[0].reg() else { return Ok(()) };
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
            Opcode::v_swap_b16 => {
                let (registers, selects) = (&mut self.wave.registers, u32::from(inst.op_sel().0));
                let places = [(result, (selects >> 3 & 1) * 16), (first, (selects & 1) * 16)];
                for lane in lanes(exec) {
                    let read = |registers: &RegisterFile, reg| {
                        [registers.vgpr(reg, 0).bits[lane], registers.vgpr(reg, 0).undefined(lane)]
                    };
                    let [a, b] = places.map(|(reg, low)| read(registers, reg).map(|word| word >> low & 0xFFFF));
                    for ((reg, low), new) in places.into_iter().zip([b, a]) {
                        let [bits, undefined] =
                            [0, 1].map(|at| read(registers, reg)[at] & !(0xFFFF << low) | new[at] << low);
                        registers.vgpr_mut(reg, 0).set(lane, bits, undefined);
                    }
                }
            }
            opcode if opcode.has(Traits::PERMUTES) => self.permlane(inst, result, first, second)?,
            _ => self.permute(inst, result, first, second),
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

    /// `v_permlane16_b32` and its kin. They treat an inactive source as DPP does.
    fn permlane(&mut self, inst: &Inst, result: Reg, source: Reg, selects: Reg) -> Flow {
        use Opcode::*;
        let (opcode, exec) = (inst.opcode, self.wave.registers.exec());
        let select = |index| self.defined_operand(inst.operands[index], Class::B32, "a lane's number");
        let shared = match opcode {
            v_permlane16_b32 | v_permlanex16_b32 => Some(select(1)? | select(2)? << 32),
            // A wave of 32 has no other half, and skips the instruction.
            v_permlane64_b32 if self.shader.lanes() < LANES => return Ok(()),
            _ => None,
        };
        let registers = &mut self.wave.registers;
        let [data, own] =
            [source, if shared.is_some() { source } else { selects }].map(|reg| registers.vgpr(reg, 0).clone());
        let other_row = if matches!(opcode, v_permlanex16_b32 | v_permlanex16_var_b32) { 16 } else { 0 };
        for lane in lanes(exec) {
            let (from, is_unknown) = match shared {
                _ if opcode == v_permlane64_b32 => (lane ^ 32, false),
                Some(columns) => (lane & !15 ^ other_row | (columns >> (lane % 16 * 4)) as usize & 15, false),
                None => (lane & !15 ^ other_row | own.bits[lane] as usize & 15, own.undefined(lane) & 15 != 0),
            };
            let is_read = exec >> from & 1 != 0 || inst.modifiers.has(Flags::FI) || opcode == v_permlane64_b32;
            if is_read || is_unknown {
                registers.vgpr_mut(result, 0).set(
                    lane,
                    data.bits[from],
                    if is_unknown { u32::MAX } else { data.undefined(from) },
                );
            } else if inst.modifiers.has(Flags::BOUND_CTRL) {
                registers.vgpr_mut(result, 0).set(lane, 0, 0);
            }
        }
        Ok(())
    }

    /// Lanes 32 apart have one place in a shared VGPR. The upper half of the wave runs last.
    #[cold]
    pub(super) fn join_shared_halves(&mut self, step: &Step, mut written: u64) {
        if let Detail::Dpp(dpp) = step.inst.modifiers.detail {
            written &= (0..4).map(|row| (u64::from(dpp.row_mask >> row & 1) * 0xFFFF) << (16 * row)).sum::<u64>();
        }
        for reg in step.writes.iter().filter(|&&reg| self.shader.is_shared(reg)) {
            for offset in 0..reg.dwords().into() {
                let vgpr = self.wave.registers.vgpr_mut(*reg, offset);
                lanes(written & !(written >> 32))
                    .for_each(|lane| vgpr.set(lane ^ 32, vgpr.bits[lane], vgpr.undefined(lane)));
            }
        }
    }

    /// An inactive lane gives 0, but to `ds_bpermute_fi_b32`.
    fn permute(&mut self, inst: &Inst, result: Reg, first: Reg, second: Reg) {
        let (registers, offset) = (&mut self.wave.registers, inst.modifiers.immediate as usize);
        let (exec, is_swizzle) = (registers.exec(), inst.opcode == Opcode::ds_swizzle_b32);
        let (address, data) = (registers.vgpr(first, 0), registers.vgpr(if is_swizzle { first } else { second }, 0));
        let (mut bits, mut undefined) = ([0; LANES], [0; LANES]);
        let span = if self.shader.target.has(Capabilities::BPERMUTE_WITHIN_HALVES) { 32 } else { self.shader.lanes() };
        for lane in lanes(exec) {
            let addressed = lane / span * span + (address.bits[lane] as usize + offset) / 4 % span;
            let (to, from) = match inst.opcode {
                Opcode::ds_swizzle_b32 => (lane, swizzle_source(offset, lane, self.shader.target.generation)),
                Opcode::ds_bpermute_b32 | Opcode::ds_bpermute_fi_b32 => (lane, addressed),
                _ => (addressed, lane),
            };
            if exec >> from & 1 != 0 || inst.opcode == Opcode::ds_bpermute_fi_b32 {
                (bits[to], undefined[to]) = (data.bits[from], data.undefined(from));
            }
            if !is_swizzle && address.undefined(lane) & 0xFF != 0 {
                undefined[to] = u32::MAX;
            }
        }
        registers.vgpr_mut(result, 0).write(exec, &bits, Some(&undefined));
        self.issue(inst, Queue::Lds);
    }
}
