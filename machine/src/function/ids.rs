//! The ids of a machine function.

use gcnc_entity::entity;

entity! {
    /// A virtual register. It is defined once.
    pub struct VReg(pub u32)
}

entity! {
    /// A block. [`MachineFunction::finish`] renumbers the blocks in layout order.
    pub struct BlockId(pub u32)
}

entity! {
    /// An instruction.
    pub struct InstId(pub u32)
}

impl BlockId {
    /// The first block in the layout. No edge leads to it.
    pub const ENTRY: Self = Self(0);
}
