//! A physical instruction.

use super::{Detail, Flags, Format, Modifiers, Opcode, Operand, Reg, Traits};
use crate::chip::Target;

/// An instruction on physical registers. Places that it does not use hold [`Operand::Off`].
///
/// | format | results | operands |
/// |---|---|---|
/// | scalar and vector ALU | value, then any carry mask; a compare's mask | as the assembler has them, then any tied one |
/// | VINTRP | value | I or J, then the tied value for `p2`; none for `mov` |
/// | SMEM | data | base or descriptor, SGPR offset or `Off` |
/// | DS | data | address, data, second data |
/// | MUBUF, MTBUF | data | descriptor, address or `Off`, soffset, data |
/// | MIMG | data | descriptor, address, sampler or `Off`, data |
/// | FLAT, GLOBAL, SCRATCH | data | VGPR address or `Off`, SGPR address or `Off`, data |
/// | EXP | | four channels or `Off`; with `compr`, two |
///
/// So `v_mac`, `v_madak` and `v_madmk` all compute `operands[0] * operands[1] + operands[2]`, and the K of the last
/// two is always a literal. `v_cndmask_b32` takes the value for 0, the value for 1, and the mask. A buffer or image
/// atomic with `glc` returns into the start of its data, and the result of a compare-and-swap may name all of that.
/// A load that fills half a register has the old value as its last, tied operand.
/// SCC, M0, EXEC and the VCC of `v_div_fmas` are hidden: see [`Traits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    /// What it does.
    pub opcode: Opcode,
    /// What it writes.
    pub results: [Operand; Inst::MAX_RESULTS],
    /// What it reads.
    pub operands: [Operand; Inst::MAX_OPERANDS],
    /// Everything else.
    pub modifiers: Modifiers,
}

// Passes copy instructions whole, so their size shows in the compile time.
const _: () = assert!(size_of::<Inst>() <= 48);

impl Inst {
    /// The most results of an instruction.
    pub const MAX_RESULTS: usize = 2;
    /// The most operands of an instruction.
    pub const MAX_OPERANDS: usize = 4;

    /// An instruction without modifiers. The results and operands that are not given are `Off`.
    #[inline]
    pub fn new(opcode: Opcode, results: &[Operand], operands: &[Operand]) -> Self {
        debug_assert!(results.len() <= Self::MAX_RESULTS && operands.len() <= Self::MAX_OPERANDS);
        Self {
            opcode,
            results: std::array::from_fn(|index| results.get(index).copied().unwrap_or(Operand::Off)),
            operands: std::array::from_fn(|index| operands.get(index).copied().unwrap_or(Operand::Off)),
            modifiers: Modifiers::NONE,
        }
    }

    /// The same with these modifiers.
    #[inline]
    pub fn with(self, modifiers: Modifiers) -> Self {
        Self { modifiers, ..self }
    }

    /// The registers that it names as results.
    #[inline]
    pub fn written(&self) -> impl Iterator<Item = Reg> {
        self.results.iter().filter_map(|result| result.reg())
    }

    /// The registers that it names as operands.
    #[inline]
    pub fn read(&self) -> impl Iterator<Item = Reg> {
        self.operands.iter().filter_map(|operand| operand.reg())
    }

    /// The data that a vector store or atomic sends to memory.
    pub fn stored_data(&self) -> Option<Reg> {
        let last = self.operands[..self.opcode.operands().len()].last();
        last.filter(|_| self.opcode.has(Traits::STORE | Traits::ATOMIC))?.reg()
    }

    /// The one field of a buffer or image access that is both its data and its result.
    pub(super) fn data(&self) -> Operand {
        if self.opcode.has(Traits::LOAD) { self.results[0] } else { self.operands[3] }
    }

    /// Its literal, if it has one.
    #[inline]
    pub(super) fn literal(&self) -> Option<u32> {
        match self.operands {
            [Operand::Literal(word) | Operand::ConstantData(word), ..]
            | [_, Operand::Literal(word) | Operand::ConstantData(word), ..]
            | [_, _, Operand::Literal(word) | Operand::ConstantData(word), ..] => Some(word.get()),
            _ => None,
        }
    }

    /// `op_sel` and `op_sel_hi`. Without [`Detail::OpSel`], a packed opcode takes each half from the same half, and
    /// any other takes low halves and f32 sources.
    pub fn op_sel(&self) -> (u8, u8) {
        match self.modifiers.detail {
            Detail::OpSel { low, high } => (low, high),
            _ if self.opcode.row().format == Format::Vop3p && !self.opcode.has(Traits::MIX) => (0, 0b111),
            _ => (0, 0),
        }
    }

    /// The encoding that it has on `target`: its opcode's, or VOP3 if the flag asks for that.
    #[inline]
    pub fn format(&self, target: Target) -> Format {
        match self.opcode.format(target) {
            Format::Vop1 | Format::Vop2 | Format::Vopc if self.modifiers.has(Flags::VOP3) => Format::Vop3,
            format => format,
        }
    }
}
