//! The immediates of `s_waitcnt_depctr` and `s_delay_alu`, by which RDNA's ALUs wait for each other.

use super::{Inst, Modifiers, Opcode};

bitflags::bitflags! {
    /// The counters that an `s_waitcnt_depctr` drains. Each is its field of the immediate.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct AluWait: u16 {
        /// The scalar unit's writes of SGPRs.
        const SA_SDST = 0x0001;
        /// The vector unit's writes of VCC.
        const VA_VCC = 0x0002;
        /// Memory instructions' reads of their sources.
        const VM_VSRC = 0x001C;
        /// The vector unit's writes of SGPRs.
        const VA_SDST = 0x0E00;
        /// The vector unit's writes of VGPRs.
        const VA_VDST = 0xF000;
    }
}

impl AluWait {
    /// The counters that the `s_waitcnt_depctr` with this immediate drains.
    pub fn from_immediate(immediate: i32) -> Self {
        Self::all().iter().filter(|field| immediate as u16 & field.bits() == 0).collect()
    }

    /// The instruction.
    pub fn inst(self) -> Inst {
        Inst::new(Opcode::s_waitcnt_depctr, &[], &[]).with(Modifiers::immediate((!self.bits() as i16).into()))
    }
}

/// What `s_delay_alu` says that an instruction depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AluDelay {
    /// The vector instruction that lies this many back, 1 to 4.
    Vector(u8),
    /// The transcendental that lies this many back, 1 to 3.
    Transcendental(u8),
    /// A scalar instruction that needs this many more cycles, 1 to 3.
    Scalar(u8),
}

impl AluDelay {
    /// How many instructions after the first one the second one of an `s_delay_alu` may lie.
    pub const MAX_SKIP: usize = 5;

    /// The immediate for the next instruction.
    pub fn first(self) -> i32 {
        match self {
            Self::Vector(back) => back.into(),
            Self::Transcendental(back) => 4 + i32::from(back),
            Self::Scalar(cycles) => 8 + i32::from(cycles),
        }
    }

    /// What to add to that for the instruction that lies `skip` further on.
    pub fn second(self, skip: usize) -> i32 {
        self.first() << 7 | (skip as i32) << 4
    }
}
