//! An instruction on virtual registers, and the elements of its results and operands.

use super::{
    class::Bank,
    ids::{BlockId, VReg},
};
use crate::{
    code::SourceLoc,
    isa::{Inline, Modifiers, Opcode, Operand},
    target::WaveSize,
};
use std::ops::Range;

/// One piece of a result or an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    /// A virtual register.
    Value(VReg),
    /// One dword. As a whole operand it becomes the inline constant or the literal for that operand's class, and
    /// selection has made sure that the instruction takes it.
    Const(u32),
    /// Two dwords that are an inline constant.
    Const64(Inline),
    /// This many dwords that are undefined in an operand, and unused in a result.
    Hole(u8),
    /// A whole result or operand that is passed on as it is: EXEC, M0, `Off`, a literal, constant data.
    Fixed(Operand),
    /// A linear VGPR: it is reserved throughout the function, in active and inactive lanes alike. Those of a tuple
    /// ascend by one, and it holds nothing else.
    Linear(u8),
}

impl Element {
    /// No operand.
    pub const OFF: Self = Self::Fixed(Operand::Off);
    /// M0.
    pub const M0: Self = Self::Fixed(Operand::M0);

    /// EXEC, as a lane mask.
    #[inline]
    pub const fn exec(wave: WaveSize) -> Self {
        Self::Fixed(Operand::Reg(wave.exec()))
    }

    /// The lane mask that has every lane, or none.
    #[inline]
    pub const fn uniform_mask(wave: WaveSize, is_set: bool) -> Self {
        let bits = -(is_set as i64);
        match wave {
            WaveSize::Wave32 => Self::Const(bits as u32),
            WaveSize::Wave64 => Self::Const64(Inline::int(bits).unwrap()),
        }
    }

    /// The virtual register, if it is one.
    #[inline]
    pub fn value(self) -> Option<VReg> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }
}

impl From<VReg> for Element {
    fn from(value: VReg) -> Self {
        Self::Value(value)
    }
}

bitflags::bitflags! {
    /// What a result or an operand asks of its registers, beyond their being consecutive.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Constraints: u8 {
        /// It lies in VGPRs; SGPRs and constants are copied there. Implied by any VGPR among the elements.
        const IN_VGPRS = 1 << 0;
        /// It lies in SGPRs; a constant on its own is copied there.
        const IN_SGPRS = 1 << 1;
        /// The mask lies in VCC.
        const IN_VCC = 1 << 2;
        /// The first result overwrites the start of this operand. Implied where the opcode table says so.
        const TIED = 1 << 3;
        /// The result shares no register with an operand. Implied where [`Opcode::is_early_clobber`] holds.
        const EARLY_CLOBBER = 1 << 4;
        /// It is no operand of its own, but the next part of an image's scattered address.
        const ADDRESS_PART = 1 << 5;
    }

    /// Facts about a [`Slot`].
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct SlotFlags: u8 {
        /// It begins a tuple.
        const FIRST = 1 << 0;
        /// Its element is a virtual register in a VGPR.
        const VGPR = 1 << 1;
        /// The allocator must arrange its tuple: that is neither one value that may lie anywhere, nor passed on as it
        /// is.
        const CONSTRAINED = 1 << 2;
        /// Nothing reads its value after this instruction. Liveness sets it.
        const DIES = 1 << 3;
        /// Its element is a value of the lane mask class, or stands for a mask result that is unused.
        const LANE_MASK = 1 << 4;
    }

    /// Facts about a [`MachineInst`]. Selection states the first three; the builder works out the rest.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct InstFlags: u16 {
        /// It is neither deleted nor moved, and no load that heeds stores moves across it.
        const VOLATILE = 1 << 0;
        /// A load from memory that does not change, so it may pass stores, barriers and waits.
        const REORDERABLE = 1 << 1;
        /// It runs without helper lanes. Its last operand is the mask of live lanes, and it destroys SCC.
        const EXACT = 1 << 2;
        /// It must run even if no value that it defines is used.
        const SIDE_EFFECTS = 1 << 3;
        /// It reads SCC.
        const READS_SCC = 1 << 4;
        /// It writes SCC.
        const WRITES_SCC = 1 << 5;
        /// It writes EXEC.
        const WRITES_EXEC = 1 << 6;
        /// It writes M0.
        const WRITES_M0 = 1 << 7;
        /// It names a fixed register or a linear VGPR, or depends on its own address, so it stays where it is.
        const PINNED = 1 << 8;
        /// It has a VGPR value, or a tuple to be copied into VGPRs, so EXEC is right for the block's lanes there.
        const VECTOR = 1 << 9;
        /// One of its tuples is [`SlotFlags::CONSTRAINED`].
        const CONSTRAINED = 1 << 10;
        /// SCC is live just before it. Liveness sets it.
        const SCC_LIVE_BEFORE = 1 << 11;
        /// SCC is live just after it. Liveness sets it.
        const SCC_LIVE_AFTER = 1 << 12;
        /// It has results that arrive later, from memory or through LDS.
        const LATE = 1 << 13;
        /// One of its tuples is a [`Constraints::ADDRESS_PART`].
        const SCATTERED = 1 << 14;
        /// It could be issued together with the instruction before it, if their registers suit. The allocator sets it.
        const PAIRED = 1 << 15;
    }
}

/// An element in its place within an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// The element.
    pub element: Element,
    /// Its size.
    pub dwords: u8,
    /// How many dwords of its tuple come before it.
    pub offset: u8,
    /// The constraints of its tuple.
    pub constraints: Constraints,
    /// The rest.
    pub flags: SlotFlags,
}

impl Slot {
    /// The bank of its value.
    #[inline]
    pub fn bank(&self) -> Bank {
        if self.flags.contains(SlotFlags::VGPR) { Bank::Vgpr } else { Bank::Sgpr }
    }

    /// The bank that its tuple lies in.
    #[inline]
    pub fn tuple_bank(&self) -> Bank {
        if self.constraints.contains(Constraints::IN_VGPRS) { Bank::Vgpr } else { Bank::Sgpr }
    }

    /// How many dwords of its tuple it ends after.
    #[inline]
    pub fn end(&self) -> u8 {
        self.offset + self.dwords
    }

    /// See [`SlotFlags::DIES`].
    #[inline]
    pub fn dies(&self) -> bool {
        self.flags.contains(SlotFlags::DIES)
    }

    /// See [`SlotFlags::LANE_MASK`].
    #[inline]
    pub fn is_lane_mask(&self) -> bool {
        self.flags.contains(SlotFlags::LANE_MASK)
    }

    /// See [`Constraints::ADDRESS_PART`].
    #[inline]
    pub fn is_address_part(&self) -> bool {
        self.constraints.contains(Constraints::ADDRESS_PART)
    }

    /// See [`SlotFlags::CONSTRAINED`].
    #[inline]
    pub fn is_constrained(&self) -> bool {
        self.flags.contains(SlotFlags::CONSTRAINED)
    }
}

/// Splits the elements of an instruction's results, or operands, into their tuples.
#[inline]
pub fn tuples(slots: &[Slot]) -> impl Iterator<Item = &[Slot]> {
    slots.chunk_by(|_, next| !next.flags.contains(SlotFlags::FIRST))
}

/// How many registers one of the [`tuples`] takes.
#[inline]
pub fn tuple_dwords(tuple: &[Slot]) -> u8 {
    tuple.last().map_or(0, Slot::end)
}

/// Which of the active lanes take a lane exit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    /// All of them.
    All,
    /// Those whose bit is set in the mask operand.
    Set,
    /// Those whose bit is clear.
    Clear,
}

/// What an instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// A real instruction, with results and operands in the order of [`isa::Inst`](crate::isa::Inst).
    Machine(Opcode),
    /// Copies one tuple of elements to another of the same size, dword by dword. Neither need be consecutive.
    Copy,
    /// Starts an edge of the logical CFG. It emits only the edge's copies, and leaves EXEC as it is.
    LaneExit(Lanes, BlockId),
    /// Puts its operand in VCC for the block's branch.
    TestMask,
    /// Stores its operand in the spill area of its bank, from this dword on. Only the allocator makes it.
    Spill(u32),
    /// Loads its result from there.
    Reload(u32),
}

/// An instruction on virtual registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MachineInst {
    /// What it does.
    pub op: Op,
    /// Its modifiers.
    pub modifiers: Modifiers,
    /// Where it came from.
    pub location: SourceLoc,
    /// Its effects and freedoms.
    pub flags: InstFlags,
    pub(super) first_slot: u32,
    pub(super) result_slots: u8,
    pub(super) operand_slots: u8,
}

impl MachineInst {
    /// Its results' range of [`MachineFunction::slots`](super::MachineFunction::slots).
    #[inline]
    pub fn results(&self) -> Range<usize> {
        let first = self.first_slot as usize;
        first..first + usize::from(self.result_slots)
    }

    /// Its operands' range, which follows.
    #[inline]
    pub fn operands(&self) -> Range<usize> {
        let first = self.results().end;
        first..first + usize::from(self.operand_slots)
    }

    /// Whether it has any of `flags`.
    #[inline]
    pub fn has(&self, flags: InstFlags) -> bool {
        self.flags.intersects(flags)
    }

    /// Its opcode, if it is a real instruction.
    #[inline]
    pub fn opcode(&self) -> Option<Opcode> {
        if let Op::Machine(opcode) = self.op { Some(opcode) } else { None }
    }
}
