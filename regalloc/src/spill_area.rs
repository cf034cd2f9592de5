//! Where spilled values lie, and the linear VGPRs.

use crate::registers::BANK_REGISTERS;
use gcnc_machine::{
    function::{Bank, MachineFunction},
    isa::Reg,
    target::{Capabilities, Target, WaveSize},
};

/// The size of a slot.
const SLOT_BYTES: u32 = 4;

/// Where one spilled SGPR lies.
pub enum SgprSlot {
    /// In a lane of a linear VGPR.
    Lane { vgpr: Reg, lane: u8 },
    /// In the first lane's scratch, which it reaches through a linear VGPR.
    Scratch { through: Reg, offset: u32 },
}

/// Where the spilled values lie. A slot is a dword, and each bank numbers its own.
#[derive(Clone, Copy, Debug)]
pub struct SpillArea {
    wave: WaveSize,
    /// Whether scratch can be reached without a descriptor, and any value may go there, as a pixel's parameters may not.
    pub is_always_reachable: bool,
    /// The linear VGPRs that the function names itself. Those for spills follow them.
    named_vgprs: u32,
    /// The slots that each bank uses.
    slots: [u32; 2],
    /// How many SGPR slots may lie in lanes. The rest go to scratch.
    lane_slots: u32,
    /// The scratch that the shader uses itself.
    base: u32,
    /// The dwords of each bank that were spilled.
    pub spilled: [u32; 2],
}

impl SpillArea {
    /// An empty area, above the scratch of `function`.
    pub fn new(function: &MachineFunction, target: Target) -> Self {
        let is_always_reachable = target.has(Capabilities::ARCHITECTED_SCRATCH)
            && (function.info.convention.may_spill || !function.info.convention.has_helper_lanes);
        let base = function.info.shader.scratch_bytes.saturating_add(SLOT_BYTES - 1) / SLOT_BYTES * SLOT_BYTES;
        Self {
            wave: target.wave(),
            is_always_reachable,
            named_vgprs: function.linear_vgprs.into(),
            slots: [0; 2],
            lane_slots: 0,
            base,
            spilled: [0; 2],
        }
    }

    /// Lets SGPRs take the lanes of up to `vgprs`.
    pub fn allow_lanes_of(&mut self, vgprs: u32) {
        debug_assert_eq!(self.slots, [0; 2], "slots would move");
        self.lane_slots = vgprs * self.wave.lanes();
    }

    pub fn new_slot(&mut self, bank: Bank, dwords: u8) -> u32 {
        self.slots[bank] += u32::from(dwords);
        self.slots[bank] - u32::from(dwords)
    }

    /// Whether any of `dwords` slots of `bank`, from `slot` on, lies in scratch.
    pub fn reaches_scratch(&self, bank: Bank, slot: u32, dwords: u8) -> bool {
        bank == Bank::Vgpr || slot + u32::from(dwords) > self.lane_slots
    }

    fn sgprs_in_scratch(&self) -> u32 {
        self.slots[Bank::Sgpr].saturating_sub(self.lane_slots)
    }

    /// The linear VGPRs whose lanes hold SGPRs, and a last one through which the others pass to scratch.
    pub fn spill_vgpr_count(&self) -> u32 {
        self.slots[Bank::Sgpr].min(self.lane_slots + 1).div_ceil(self.wave.lanes())
    }

    /// Those, and the ones that the function names.
    pub fn all_linear_vgprs(&self) -> u32 {
        self.named_vgprs + self.spill_vgpr_count()
    }

    /// `dwords` linear VGPRs from `number` on. Until lowering ends, they are the highest of all VGPRs.
    pub fn linear_vgpr(&self, number: u32, dwords: u8) -> Reg {
        debug_assert!(number + u32::from(dwords) <= self.all_linear_vgprs(), "no such linear VGPR is reserved");
        Reg::vgprs((BANK_REGISTERS as u32 - self.all_linear_vgprs() + number) as u8, dwords)
    }

    pub fn sgpr_slot(&self, slot: u32) -> SgprSlot {
        debug_assert!(slot < self.slots[Bank::Sgpr]);
        let lanes = self.wave.lanes();
        match slot.checked_sub(self.lane_slots) {
            None => SgprSlot::Lane {
                vgpr: self.linear_vgpr(self.named_vgprs + slot / lanes, 1),
                lane: (slot % lanes) as u8,
            },
            Some(beyond) => SgprSlot::Scratch {
                through: self.linear_vgpr(self.all_linear_vgprs() - 1, 1),
                offset: self.base + SLOT_BYTES * beyond,
            },
        }
    }

    /// The offset in scratch of a VGPR slot.
    pub fn vgpr_offset(&self, slot: u32) -> u32 {
        debug_assert!(slot < self.slots[Bank::Vgpr]);
        self.base + SLOT_BYTES * (self.sgprs_in_scratch() + slot)
    }

    /// The scratch that a lane needs in all.
    pub fn scratch_bytes(&self) -> u64 {
        let slots = u64::from(self.sgprs_in_scratch()) + u64::from(self.slots[Bank::Vgpr]);
        u64::from(self.base) + u64::from(SLOT_BYTES) * slots
    }
}
