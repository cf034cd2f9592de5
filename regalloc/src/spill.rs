//! Keeps values in memory wherever more are live than there are registers: SGPRs in the lanes of whole-wave VGPRs,
//! VGPRs in scratch. Constants are made again instead.
//!
//! Runs only when liveness has given up. It needs no liveness of its own: a value counts as live from its definition to
//! its last use in the layout, or to the end of a loop that it enters. A first walk evicts the value whose next use is
//! furthest. A second stores each evicted value once, where it is defined, and reloads it under a new name wherever
//! the last name is gone or does not dominate. So the function stays in SSA form without new phis. Each eviction costs
//! a look at every register; the rest is linear.

mod evict;
mod phis;
mod rewrite;

use crate::{loops::Loops, pressure::Limits};
use gcnc_machine::function::{
    Bank, BlockId, Constraints, Element, InstFlags, InstId, MachineFunction, Op, PhiInput, VReg,
};

/// How many SGPRs one VGPR holds.
pub const LANES: u32 = 64;

/// Enough VGPRs for any instruction, as the largest work groups show.
const WORKING_VGPRS: i32 = 64;

/// Spilling needs the scratch descriptor, and the function has none.
pub struct NeedsScratch;

/// Where the spilled values lie. A slot is a dword, and each bank numbers its own.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpillArea {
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
    pub fn new(function: &MachineFunction) -> Self {
        Self { base: function.info.shader.scratch_bytes.saturating_add(3) & !3, ..Self::default() }
    }

    fn sgprs_in_scratch(&self) -> u32 {
        self.slots[Bank::Sgpr as usize].saturating_sub(self.lane_slots)
    }

    /// The VGPRs whose lanes hold SGPRs, and a last one through which the others pass to scratch.
    pub fn linear_vgprs(&self) -> u32 {
        self.slots[Bank::Sgpr as usize].min(self.lane_slots + 1).div_ceil(LANES)
    }

    /// The place in scratch of an SGPR slot that is not in a lane.
    pub fn sgpr_offset(&self, slot: u32) -> Option<u32> {
        slot.checked_sub(self.lane_slots).map(|slot| self.base + 4 * slot)
    }

    /// The place in scratch of a VGPR slot.
    pub fn vgpr_offset(&self, slot: u32) -> u32 {
        self.base + 4 * (self.sgprs_in_scratch() + slot)
    }

    /// The scratch that a lane needs in all.
    pub fn scratch_bytes(&self) -> u64 {
        u64::from(self.base) + 4 * (u64::from(self.sgprs_in_scratch()) + u64::from(self.slots[Bank::Vgpr as usize]))
    }

    fn new_slot(&mut self, bank: Bank, dwords: u8) -> u32 {
        self.slots[bank as usize] += u32::from(dwords);
        self.slots[bank as usize] - u32::from(dwords)
    }
}

/// The pass at work.
pub struct Spiller<'a> {
    pub function: &'a mut MachineFunction,
    pub loops: &'a Loops,
    pub area: &'a mut SpillArea,
}

/// A point in a block where values are defined or used.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    /// Defines the phis, or the arguments.
    Top,
    Inst(InstId),
    /// Reads the inputs of the successors' phis of a bank. For VGPRs, it is before any lane exit.
    Inputs(Bank),
}

impl Spiller<'_> {
    /// Spills SGPRs, after moving to memory the phis of both banks that cannot all be in registers.
    pub fn spill_sgprs(&mut self, limits: &mut Limits) -> Result<(), NeedsScratch> {
        // The descriptor is never evicted, and is taken to be live throughout.
        let mut limit = limits.hard;
        limit[Bank::Sgpr] -= self.function.scratch.map_or(0, |_| 4);
        // A reload has headroom too, for its alignment.
        limit[Bank::Sgpr] -= 3;
        let lane_vgprs = self.most_lane_vgprs(limit[Bank::Vgpr]);
        self.area.lane_slots = lane_vgprs as u32 * LANES;
        limit[Bank::Vgpr] -= lane_vgprs + 1;
        self.demote_phis(limit)?;
        self.spill(Bank::Sgpr, limit[Bank::Sgpr])?;
        limits.reserve_linear_vgprs(self.area.linear_vgprs() as i32);
        Ok(())
    }

    /// How many of `vgprs` may hold SGPRs: an eighth, or up to half if that sends no phi to memory.
    fn most_lane_vgprs(&self, vgprs: i32) -> i32 {
        let phis = self.function.blocks.iter().map(|block| block.phis.len().max(block.phi_inputs.len())).max();
        let spare = vgprs - WORKING_VGPRS - phis.unwrap_or(0).min(vgprs as usize) as i32;
        spare.min(vgprs / 2).max(vgprs / 8).max(1)
    }

    /// Spills VGPRs, once the SGPRs are done.
    pub fn spill_vgprs(&mut self, limits: &Limits) -> Result<(), NeedsScratch> {
        self.spill(Bank::Vgpr, limits.hard[Bank::Vgpr])
    }

    fn spill(&mut self, bank: Bank, limit: i32) -> Result<(), NeedsScratch> {
        let plan = evict::Plan::new(self.function, self.loops, bank, limit);
        if plan.evictions.is_empty() { Ok(()) } else { self.rewrite(&plan) }
    }

    /// The descriptor, if `dwords` slots of `bank` from `slot` on reach into scratch.
    fn descriptor(&self, bank: Bank, slot: u32, dwords: u8) -> Result<Element, NeedsScratch> {
        if bank == Bank::Sgpr && slot + u32::from(dwords) <= self.area.lane_slots {
            return Ok(Element::OFF);
        }
        self.function.scratch.map(Element::Value).ok_or(NeedsScratch)
    }

    /// Makes an instruction that stores `part`, which stands for `value`, at `slot`.
    fn store(&mut self, value: VReg, part: Element, slot: u32) -> Result<InstId, NeedsScratch> {
        let class = self.function.class(value);
        let descriptor = self.descriptor(class.bank, slot, class.dwords())?;
        let place = if class.bank == Bank::Vgpr { Constraints::IN_VGPRS } else { Constraints::IN_SGPRS };
        let mut store = self.function.pseudo(Op::Spill(slot), InstFlags::SIDE_EFFECTS);
        Ok(store.operands_with(&[part], place).operand(descriptor).id())
    }

    /// Makes an instruction that loads `value` from `slot`.
    fn reload(&mut self, value: VReg, slot: u32) -> Result<InstId, NeedsScratch> {
        let class = self.function.class(value);
        let descriptor = self.descriptor(class.bank, slot, class.dwords())?;
        // SGPRs come back one by one, and each needs the descriptor.
        let is_early = class.bank == Bank::Sgpr && descriptor != Element::OFF;
        let constraints = if is_early { Constraints::EARLY_CLOBBER } else { Constraints::empty() };
        let mut reload = self.function.pseudo(Op::Reload(slot), InstFlags::empty());
        Ok(reload.results_with(&[value.into()], constraints).operand(descriptor).id())
    }
}

/// The steps of `block`, in order.
fn steps(function: &MachineFunction, block: BlockId) -> Vec<Step> {
    let ids = function.insts_of(block);
    let op = |id: &InstId| function.insts[id.index()].op;
    // A mask in VCC must be the last thing before the branch.
    let end = ids.len() - usize::from(ids.last().is_some_and(|id| op(id) == Op::TestMask));
    let lanes = ids.iter().position(|id| matches!(op(id), Op::LaneExit(..))).unwrap_or(end);
    let run = |ids: &'_ [InstId]| ids.iter().map(|&id| Step::Inst(id)).collect::<Vec<_>>();
    let (top, vgprs, sgprs) = (vec![Step::Top], vec![Step::Inputs(Bank::Vgpr)], vec![Step::Inputs(Bank::Sgpr)]);
    [top, run(&ids[..lanes]), vgprs, run(&ids[lanes..end]), sgprs, run(&ids[end..])].concat()
}

/// Whether EXEC is right for the lanes of `block` just before `step`, so that VGPRs may be stored and loaded there.
fn has_lanes(function: &MachineFunction, block: BlockId, step: Step) -> bool {
    match step {
        Step::Inst(id) => function.insts[id.index()].has(InstFlags::VECTOR),
        Step::Inputs(Bank::Vgpr) => function.blocks[block.index()].successors(Bank::Vgpr).next().is_some(),
        _ => false,
    }
}

/// The indices of the inputs that `block` hands to phis of `bank`.
fn inputs(function: &MachineFunction, block: BlockId, bank: Bank) -> Vec<usize> {
    let is_wanted = |input: &PhiInput| function.class(input.phi).bank == bank;
    let all = function.blocks[block.index()].phi_inputs.clone().map(|index| index as usize);
    all.filter(|&index| is_wanted(&function.phi_inputs[index])).collect()
}

/// Gives `function` a new order, in which each block ends at its entry of `ends`.
fn replace_order(function: &mut MachineFunction, order: Vec<InstId>, ends: &[u32]) {
    function.order = order;
    let mut start = 0;
    for (block, &end) in function.blocks.iter_mut().zip(ends) {
        block.insts = std::mem::replace(&mut start, end)..end;
    }
}
