//! A physical instruction.

use super::{Detail, Flags, Format, Modifiers, Opcode, Operand, Reg, Scattered, Traits};
use crate::chip::Target;

/// An instruction on physical registers. Places that it does not use hold [`Operand::Off`].
///
/// | format | results | operands |
/// |---|---|---|
/// | scalar and vector ALU | value, then any carry mask; a compare's mask | as the assembler has them, then any tied one |
/// | VINTRP | value | I or J, then the tied value for `p2`; none for `mov` |
/// | VINTERP | value | parameters, I or J, addend |
/// | VOPD | both values | the first two sources of each: see [`Inst::halves`] |
/// | SMEM | data | base or descriptor, SGPR offset or `Off` |
/// | DS | data | address, data, second data; a compare-and-swap has the comparand first on every chip |
/// | MUBUF, MTBUF | data | descriptor, address or `Off`, soffset, data |
/// | MIMG | data | descriptor, address or [its start](Inst::address), sampler or `Off`, data |
/// | FLAT, GLOBAL, SCRATCH | data | VGPR address or `Off`, SGPR address or `Off`, data |
/// | EXP | | four channels or `Off`; with `compr`, two |
///
/// So `v_mac`, `v_madak` and `v_madmk` all compute `operands[0] * operands[1] + operands[2]`, and the K of the last
/// two is always a literal. `v_cndmask_b32` takes the value for 0, the value for 1, and the mask. A buffer or image
/// atomic with `glc` returns into the start of its data, and the result of a compare-and-swap may name all of that.
/// A load that fills half a register has the old value as its last, tied operand.
/// On RDNA `v_cmpx` has no result, and `s_waitcnt_vscnt` no operand for its `null`.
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
    /// The rest of a scattered image address.
    pub scattered: Scattered,
}

// Passes copy instructions whole, so their size shows in the compile time.
const _: () = assert!(size_of::<Inst>() <= 64);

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
            scattered: Scattered::NONE,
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
        self.operands.iter().filter_map(|operand| operand.reg()).chain(self.scattered.regs())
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
            Detail::Dpp(_) | Detail::Dpp8(_) => {
                let (changes, (low, high)) = (self.modifiers.immediate as u8, self.default_op_sel());
                (low ^ changes & 15, high ^ changes >> 4)
            }
            _ => self.default_op_sel(),
        }
    }

    fn default_op_sel(&self) -> (u8, u8) {
        let is_packed = self.opcode.row().format == Format::Vop3p && !self.opcode.has(Traits::MIX);
        (0, if is_packed { 0b111 } else { 0 })
    }

    /// Sets what [`Self::op_sel`] gives. It must have no detail but DPP.
    pub fn set_op_sel(&mut self, low: u8, high: u8) {
        let default = self.default_op_sel();
        if self.modifiers.is_dpp() {
            self.modifiers.immediate = (low ^ default.0 | (high ^ default.1) << 4).into();
        } else {
            self.modifiers.detail = if (low, high) == default { Detail::None } else { Detail::OpSel { low, high } };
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
