//! The registers and opcodes of lane masks. No other place chooses between their 32-bit and 64-bit forms.

use crate::chip::WaveSize;
use crate::isa::{Opcode, Reg};

/// An operation on lane masks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MaskOp {
    /// `a`. It keeps SCC; all others but `Select` set it to whether any bit of the result is set.
    Move,
    /// `a` if SCC is set, else `b`.
    Select,
    /// `!a`
    Not,
    /// `a & b`
    And,
    /// `a | b`
    Or,
    /// `a ^ b`
    Xor,
    /// `a & !b`
    AndNot,
    /// `a | !b`
    OrNot,
    /// `!(a & b)`
    Nand,
    /// `!(a | b)`
    Nor,
    /// `!(a ^ b)`
    Xnor,
    /// All four lanes of each quad that has a lane in `a`.
    WholeQuads,
    /// Gives EXEC, and then narrows it to `a`.
    AndSaveExec,
    /// Gives EXEC, and then widens it by `a`.
    OrSaveExec,
}

#[doc(hidden)]
impl WaveSize {
    /// The part of EXEC that the wave uses.
    #[inline]
    pub const fn exec(self) -> Reg {
        Reg::EXEC.part(0, self.mask_dwords())
    }

    /// The part of VCC that the wave uses.
    #[inline]
    pub const fn vcc(self) -> Reg {
        Reg::VCC.part(0, self.mask_dwords())
    }

    /// The opcode of an operation on its masks.
    #[inline]
    pub const fn opcode(self, op: MaskOp) -> Opcode {
        use Opcode::*;
        let by_size = match op {
            MaskOp::Move => [s_mov_b32, s_mov_b64],
            MaskOp::Select => [s_cselect_b32, s_cselect_b64],
            MaskOp::Not => [s_not_b32, s_not_b64],
            MaskOp::And => [s_and_b32, s_and_b64],
            MaskOp::Or => [s_or_b32, s_or_b64],
            MaskOp::Xor => [s_xor_b32, s_xor_b64],
            MaskOp::AndNot => [s_andn2_b32, s_andn2_b64],
            MaskOp::OrNot => [s_orn2_b32, s_orn2_b64],
            MaskOp::Nand => [s_nand_b32, s_nand_b64],
            MaskOp::Nor => [s_nor_b32, s_nor_b64],
            MaskOp::Xnor => [s_xnor_b32, s_xnor_b64],
            MaskOp::WholeQuads => [s_wqm_b32, s_wqm_b64],
            MaskOp::AndSaveExec => [s_and_saveexec_b32, s_and_saveexec_b64],
            MaskOp::OrSaveExec => [s_or_saveexec_b32, s_or_saveexec_b64],
        };
        by_size[self as usize]
    }
}
