//! Turns a parallel copy into instructions, none of which changes SCC.

use crate::registers::RegSet;
use gcnc_machine::{
    function::Bank,
    isa::{Class, Inline, Inst, Opcode, Operand, Reg},
    target::Target,
};

/// What one dword is set to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The register with this index.
    Reg(u16),
    /// These bits.
    Const(u32),
    /// Any other operand of one dword.
    Other(Operand),
}

/// The setting of one register, given by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub to: u16,
    pub from: Source,
}

impl Move {
    fn is_vector(self) -> bool {
        self.to >= Reg::FIRST_VGPR
    }

    fn read(self) -> Option<usize> {
        if let Source::Reg(index) = self.from { Some(index.into()) } else { None }
    }

    /// Its source, as the operand of a move.
    pub fn operand(self, target: Target) -> Operand {
        match self.from {
            Source::Reg(index) => single(index),
            Source::Const(bits) => Operand::constant32(bits, target),
            Source::Other(operand) => operand,
        }
    }
}

fn single(index: u16) -> Operand {
    Reg::new(index, 1).into()
}

/// Moves that all read before any writes. No two write the same register, and no SGPR is set from a VGPR.
#[derive(Clone, Debug, Default)]
pub struct ParallelCopy {
    moves: Vec<Move>,
}

impl ParallelCopy {
    #[inline]
    pub fn push(&mut self, to: u16, from: Source) {
        if from != Source::Reg(to) {
            self.moves.push(Move { to, from });
        }
    }

    /// Adds a move for each dword of `from`.
    #[inline]
    pub fn push_registers(&mut self, to: Reg, from: Reg) {
        for offset in 0..u16::from(from.dwords()) {
            self.push(to.index() + offset, Source::Reg(from.index() + offset));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.moves.is_empty()
    }

    pub fn clear(&mut self) {
        self.moves.clear();
    }

    /// The registers of `bank` that it writes.
    pub fn written(&self, bank: Bank) -> RegSet {
        let mut set = RegSet::EMPTY;
        for step in self.moves.iter().filter(|step| step.is_vector() == (bank == Bank::Vgpr)) {
            set.insert(step.to as u8, 1);
        }
        set
    }
}

/// The buffers for ordering moves.
pub struct Sequencer {
    /// For each register, how many moves have yet to read it.
    readers: [u16; Reg::COUNT],
    /// For each register, the source of the move that has yet to write it.
    pending: [Option<Source>; Reg::COUNT],
    ready: Vec<u16>,
}

impl Default for Sequencer {
    fn default() -> Self {
        Self { readers: [0; Reg::COUNT], pending: [None; Reg::COUNT], ready: Vec::new() }
    }
}

impl Sequencer {
    /// Emits `copy`, and empties it. `spare` gives an SGPR that holds nothing before or after it, if one is needed.
    pub fn emit(&mut self, copy: &mut ParallelCopy, target: Target, spare: impl Fn() -> u8, mut out: impl FnMut(Inst)) {
        for step in &copy.moves {
            self.pending[usize::from(step.to)] = Some(step.from);
            step.read().into_iter().for_each(|read| self.readers[read] += 1);
        }
        let mut splits_vcc = false;
        let mut emit = |mut inst: Inst| {
            splits_vcc |= inst.written().any(|reg| reg.dwords() == 1 && reg.overlaps(Reg::VCC));
            inst.shorten(target);
            out(inst);
        };
        self.ready.extend(copy.moves.iter().rev().map(|step| step.to).filter(|&to| self.readers[usize::from(to)] == 0));
        self.emit_ready(target, &mut emit);
        // Only cycles remain.
        for step in copy.moves.drain(..) {
            match self.pending[usize::from(step.to)] {
                None => {}
                Some(_) if step.is_vector() => self.rotate_vgprs(step.to, target, &mut emit),
                Some(_) => self.rotate_sgprs(step.to, spare().into(), &mut emit),
            }
        }
        if splits_vcc {
            // Writing half of VCC leaves VCCZ stale.
            out(Inst::new(Opcode::s_mov_b64, &[Operand::VCC], &[Operand::VCC]));
        }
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
            if let Some(pair) = self.pair_source(to & !1, target) {
                self.take(to);
                self.take(to ^ 1);
                emit(Inst::new(Opcode::s_mov_b64, &[Reg::new(to & !1, 2).into()], &[pair]));
            } else if let Some(step) = self.take(to) {
                let opcode = if step.is_vector() { Opcode::v_mov_b32 } else { Opcode::s_mov_b32 };
                emit(Inst::new(opcode, &[single(to)], &[step.operand(target)]));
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
            (Source::Reg(from), Source::Reg(high)) if from % 2 == 0 && high == from + 1 => {
                Some(Reg::new(from, 2).into())
            }
            (Source::Const(low), Source::Const(high)) => {
                let bits = u64::from(high) << 32 | u64::from(low);
                Inline::new(bits, Class::B64, target).map(Operand::Inline)
            }
            _ => None,
        }
    }

    /// The register that the move to `to` reads, in a cycle. The move counts as done.
    fn step_in_cycle(&mut self, to: u16) -> u16 {
        self.readers[usize::from(to)] = 0;
        match self.pending[usize::from(to)].take() {
            Some(Source::Reg(from)) => from,
            _ => to,
        }
    }

    fn rotate_sgprs(&mut self, first: u16, spare: u16, emit: &mut impl FnMut(Inst)) {
        let mut copy = |to, from| emit(Inst::new(Opcode::s_mov_b32, &[single(to)], &[single(from)]));
        copy(spare, first);
        let mut to = first;
        loop {
            let from = self.step_in_cycle(to);
            if from == first || from == to {
                return copy(to, spare);
            }
            copy(std::mem::replace(&mut to, from), from);
        }
    }

    /// Swaps need no spare register, which could hold the values of other lanes.
    fn rotate_vgprs(&mut self, first: u16, target: Target, emit: &mut impl FnMut(Inst)) {
        let mut to = first;
        loop {
            let from = self.step_in_cycle(to);
            if from == first || from == to {
                return;
            }
            let (a, b) = (single(std::mem::replace(&mut to, from)), single(from));
            if Opcode::v_swap_b32.is_on(target) {
                emit(Inst::new(Opcode::v_swap_b32, &[a, b], &[b, a]));
            } else {
                [a, b, a].into_iter().for_each(|result| emit(Inst::new(Opcode::v_xor_b32, &[result], &[a, b])));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{Rng, SeedableRng, rngs::SmallRng};

    const SPARE: u8 = 20;

    fn execute(registers: &mut [u32], inst: Inst) {
        let read = |index: usize, dword: usize| match inst.operands[index] {
            Operand::Reg(reg) => registers[usize::from(reg.index()) + dword],
            constant => (constant.constant_bits(inst.opcode.operands()[index]).unwrap() >> (32 * dword)) as u32,
        };
        let values = match inst.opcode {
            Opcode::s_mov_b32 | Opcode::v_mov_b32 => vec![read(0, 0)],
            Opcode::s_mov_b64 => vec![read(0, 0), read(0, 1)],
            Opcode::v_xor_b32 => vec![read(0, 0) ^ read(1, 0)],
            Opcode::v_swap_b32 => vec![read(0, 0), read(1, 0)],
            other => panic!("{other:?} is no move"),
        };
        inst.written().flat_map(Reg::indices).zip(values).for_each(|(index, value)| registers[index] = value);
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
                    1 => (Source::Const(0), 0),
                    2 => (Source::Const(!0), !0),
                    _ => (Source::Reg(from), registers[usize::from(from)]),
                };
                copy.push(to, source);
                expected[usize::from(to)] = value;
            }
            let run = |inst: Inst| {
                assert_eq!(inst.validate(target), Ok(()));
                execute(&mut registers, inst);
            };
            sequencer.emit(&mut copy, target, || SPARE, run);
            expected[usize::from(SPARE)] = registers[usize::from(SPARE)];
            assert_eq!(registers, expected);
        }
    }
}
