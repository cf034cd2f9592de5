//! Sequentialises a parallel copy, with instructions that keep SCC.
//!
//! It follows Boissinot, Darte, Rastello, Dupont de Dinechin and Guillon, "Revisiting Out-of-SSA Translation for
//! Correctness, Code Quality, and Efficiency" (2009): a move is ready once nothing has yet to read its register, and
//! what is never ready lies on cycles. Unlike there, only cycles of SGPRs are broken with a temporary; VGPRs are
//! swapped.

use crate::{
    invariant::Invariant,
    parallel_copy::{Move, MoveSource, single},
    registers::MOVE_SGPR_PAIR,
};
use gcnc_machine::{
    isa::{Class, Inline, Inst, Opcode, Operand, Reg},
    target::{MaskOp, Target},
};

/// The buffers for ordering moves.
pub struct Sequencer {
    /// For each register, how many moves have yet to read it.
    readers: [u16; Reg::COUNT],
    /// For each register, the source of the move that has yet to write it.
    pending: [Option<MoveSource>; Reg::COUNT],
    ready: Vec<u16>,
}

impl Default for Sequencer {
    fn default() -> Self {
        Self { readers: [0; Reg::COUNT], pending: [None; Reg::COUNT], ready: Vec::new() }
    }
}

impl Sequencer {
    /// Emits `moves`. `temporary` is an SGPR that holds nothing before or after them, which a cycle of SGPRs needs.
    pub fn emit(
        &mut self,
        moves: &[Move],
        temporary: Option<Reg>,
        target: Target,
        mut out: impl FnMut(Inst),
    ) -> Result<(), Invariant> {
        let (vcc, mut splits_vcc) = (target.wave().vcc(), false);
        let mut emit = |mut inst: Inst| {
            splits_vcc |= inst.written().any(|reg| reg.dwords() < vcc.dwords() && reg.overlaps(vcc));
            inst.shorten(target);
            out(inst);
        };
        if let [only] = moves {
            emit(only.inst(target));
        } else if let Err(broken) = self.order(moves, temporary, target, &mut emit) {
            // The next function must not inherit the moves that are left.
            *self = Self::default();
            return Err(broken);
        }
        if splits_vcc {
            // Writing half of VCC leaves VCCZ stale.
            out(Inst::new(target.wave().opcode(MaskOp::Move), &[vcc.into()], &[vcc.into()]));
        }
        Ok(())
    }

    fn order(
        &mut self,
        moves: &[Move],
        temporary: Option<Reg>,
        target: Target,
        emit: &mut impl FnMut(Inst),
    ) -> Result<(), Invariant> {
        for step in moves {
            if self.pending[usize::from(step.to)].replace(step.from).is_some() {
                return Err(Invariant::MalformedCopy);
            }
            step.read().into_iter().for_each(|read| self.readers[read] += 1);
        }
        self.ready.extend(moves.iter().rev().map(|step| step.to).filter(|&to| self.readers[usize::from(to)] == 0));
        self.emit_ready(target, emit);
        // Only cycles remain.
        for step in moves {
            match self.pending[usize::from(step.to)] {
                None => {}
                Some(_) if step.is_vector() => self.rotate_vgprs(step.to, target, emit)?,
                Some(_) => self.rotate_sgprs(step.to, temporary.ok_or(Invariant::NoTemporary)?.index(), emit)?,
            }
        }
        Ok(())
    }

    /// Marks the move to `to` as done, and returns it.
    fn take(&mut self, to: u16) -> Option<Move> {
        let step = Move { to, from: self.pending[usize::from(to)].take()? };
        if let Some(read) = step.read() {
            self.readers[read] -= 1;
            if self.readers[read] == 0 && self.pending[read].is_some() {
                self.ready.insert(0, read as u16);
            }
        }
        Some(step)
    }

    /// Emits each move whose register nothing has yet to read.
    fn emit_ready(&mut self, target: Target, emit: &mut impl FnMut(Inst)) {
        while let Some(to) = self.ready.pop() {
            // A pair of SGPRs starts at an even register.
            let (low, other_half) = (to & !1, to ^ 1);
            if let Some(pair) = self.pair_source(low, target) {
                self.take(to);
                self.take(other_half);
                emit(Inst::new(MOVE_SGPR_PAIR, &[Reg::new(low, 2).into()], &[pair]));
            } else if let Some(step) = self.take(to) {
                emit(step.inst(target));
            }
        }
    }

    /// The operand of one instruction that does both moves to the SGPR pair at `low` now, if there is one.
    fn pair_source(&self, low: u16, target: Target) -> Option<Operand> {
        let index = usize::from(low);
        if low >= Reg::FIRST_VGPR || self.readers[index] != 0 || self.readers[index + 1] != 0 {
            return None;
        }
        match (self.pending[index]?, self.pending[index + 1]?) {
            (MoveSource::Reg(from), MoveSource::Reg(high)) if from % 2 == 0 && high == from + 1 => {
                Some(Reg::new(from, 2).into())
            }
            (MoveSource::Const(low), MoveSource::Const(high)) => {
                let bits = u64::from(high) << 32 | u64::from(low);
                Inline::new(bits, Class::B64, target).map(Operand::Inline)
            }
            _ => None,
        }
    }

    /// The register that the move to `to` reads, in a cycle. The move counts as done.
    fn step_in_cycle(&mut self, to: u16) -> Result<u16, Invariant> {
        self.readers[usize::from(to)] = 0;
        match self.pending[usize::from(to)].take() {
            Some(MoveSource::Reg(from)) => Ok(from),
            _ => Err(Invariant::MalformedCopy),
        }
    }

    fn rotate_sgprs(&mut self, first: u16, temporary: u16, emit: &mut impl FnMut(Inst)) -> Result<(), Invariant> {
        let mut copy = |to, from| emit(Inst::new(Opcode::s_mov_b32, &[single(to)], &[single(from)]));
        copy(temporary, first);
        let mut to = first;
        loop {
            let from = self.step_in_cycle(to)?;
            if from == first {
                copy(to, temporary);
                return Ok(());
            }
            copy(std::mem::replace(&mut to, from), from);
        }
    }

    /// Swaps need no temporary. A VGPR that seems free could hold the values of other lanes.
    fn rotate_vgprs(&mut self, first: u16, target: Target, emit: &mut impl FnMut(Inst)) -> Result<(), Invariant> {
        let mut to = first;
        loop {
            let from = self.step_in_cycle(to)?;
            if from == first {
                return Ok(());
            }
            let (a, b) = (single(std::mem::replace(&mut to, from)), single(from));
            if Opcode::v_swap_b32.is_on(target) {
                emit(Inst::new(Opcode::v_swap_b32, &[a, b], &[b, a]));
            } else {
                // Three exclusive ors exchange two registers.
                [a, b, a].into_iter().for_each(|result| emit(Inst::new(Opcode::v_xor_b32, &[result], &[a, b])));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parallel_copy::ParallelCopy;
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    const SPARE: u8 = 20;

    fn execute(registers: &mut [u32], inst: Inst) {
        let read = |index: usize, dword: usize| match inst.operands[index] {
            Operand::Reg(reg) => registers[usize::from(reg.index()) + dword],
            constant => (constant.constant_bits(inst.opcode.operands()[index]).unwrap() >> (32 * dword)) as u32,
        };
        let values = match inst.opcode {
            Opcode::s_mov_b32 | Opcode::v_mov_b32 => vec![read(0, 0)],
            MOVE_SGPR_PAIR => vec![read(0, 0), read(0, 1)],
            Opcode::v_xor_b32 => vec![read(0, 0) ^ read(1, 0)],
            Opcode::v_swap_b32 => vec![read(0, 0), read(1, 0)],
            other => panic!("{other:?} is no move"),
        };
        inst.written().flat_map(Reg::indices).zip(values).for_each(|(index, value)| registers[index] = value);
    }

    #[test]
    fn a_copy_that_cannot_be_done_is_an_error_and_leaves_nothing_behind() {
        let (target, mut sequencer) = (Target::all().next().unwrap(), Sequencer::default());
        let mut emit = |moves: [(u16, u16); 2], temporary| {
            sequencer.emit(&moves.map(|(to, from)| Move { to, from: MoveSource::Reg(from) }), temporary, target, |_| {})
        };
        assert_eq!(emit([(0, 1), (1, 0)], None), Err(Invariant::NoTemporary));
        assert_eq!(emit([(0, 1), (0, 2)], None), Err(Invariant::MalformedCopy));
        assert_eq!(emit([(0, 1), (1, 0)], Some(Reg::sgprs(SPARE, 1))), Ok(()));
    }

    #[test]
    fn random_copies_read_before_they_write() {
        let (mut rng, mut sequencer) = (SmallRng::seed_from_u64(0), Sequencer::default());
        let pool: Vec<u16> = (0..6).chain(Reg::FIRST_VGPR..Reg::FIRST_VGPR + 6).collect();
        for target in Target::all().flat_map(|target| [target; 200]) {
            let mut registers: Vec<u32> = (0..Reg::COUNT as u32).map(|index| index * 7919 + 100).collect();
            let (mut expected, mut copy) = (registers.clone(), ParallelCopy::default());
            for &to in &pool {
                let from = pool[rng.random_range(0..if to < Reg::FIRST_VGPR { 6 } else { 12 })];
                let (source, value) = match rng.random_range(0..8) {
                    0 => continue,
                    1 => (MoveSource::Const(0), 0),
                    2 => (MoveSource::Const(!0), !0),
                    _ => (MoveSource::Reg(from), registers[usize::from(from)]),
                };
                copy.push(to, source);
                expected[usize::from(to)] = value;
            }
            let run = |inst: Inst| {
                assert_eq!(inst.validate(target), Ok(()));
                execute(&mut registers, inst);
            };
            sequencer.emit(copy.moves(), Some(Reg::sgprs(SPARE, 1)), target, run).unwrap();
            expected[usize::from(SPARE)] = registers[usize::from(SPARE)];
            assert_eq!(registers, expected);
        }
    }
}
