//! Keeps values in memory wherever more are live than there are registers: SGPRs in the lanes of linear VGPRs, and
//! VGPRs in scratch. Constants are rematerialised instead.
//!
//! It evicts the value whose next use is furthest, which is Belady's rule as Braun and Hack carry it over to a CFG in
//! "Register Spilling and Live-Range Splitting for SSA-Form Programs" (2009). It departs from them to need no liveness,
//! which has given up when this runs: a live range is one interval of the layout, from the definition to the last use
//! or to the end of a loop that it enters. A first walk chooses the evictions. A second stores each evicted value once,
//! where it is defined, and reloads it under a new name wherever the last name is gone or does not dominate. So the
//! function stays in SSA form without new phis. Each eviction costs a look at every register; the rest is linear.

mod evict;
mod phis;
mod rewrite;
mod sites;
mod spiller;

pub use spiller::NeedsScratch;

use crate::{limits::Limits, loops::Loops, spill_area::SpillArea};
use evict::EvictionPlan;
use gcnc_machine::function::{Bank, MachineFunction, RegClass};
use spiller::Spiller;

/// Enough VGPRs for any instruction, as the largest work groups show.
const WORKING_VGPRS: i32 = 64;
/// The most SGPRs that aligning a reloaded value can waste.
const RELOAD_ALIGNMENT: i32 = 3;

/// Spills SGPRs, after moving to memory the phis of both banks that cannot all be in registers.
pub fn spill_sgprs(
    function: &mut MachineFunction,
    loops: &Loops,
    area: &mut SpillArea,
    limits: &mut Limits,
) -> Result<(), NeedsScratch> {
    let mut limit = limits.hard;
    // The descriptor is never evicted, and is taken to be live throughout.
    if function.scratch.is_some() {
        limit[Bank::Sgpr] -= i32::from(RegClass::BUFFER_DESCRIPTOR.dwords());
    }
    limit[Bank::Sgpr] -= RELOAD_ALIGNMENT;
    let lane_vgprs = max_lane_vgprs(function, limit[Bank::Vgpr]);
    area.allow_lanes_of(lane_vgprs as u32);
    // One more leads on to scratch.
    limit[Bank::Vgpr] -= lane_vgprs + 1;
    let mut spiller = Spiller { function, loops, area };
    spiller.demote_phis(limit)?;
    spill_bank(spiller, Bank::Sgpr, limit[Bank::Sgpr])?;
    limits.reserve_linear_vgprs(area.spill_vgpr_count() as i32);
    Ok(())
}

/// Spills VGPRs, once the SGPRs are done.
pub fn spill_vgprs(
    function: &mut MachineFunction,
    loops: &Loops,
    area: &mut SpillArea,
    limits: &Limits,
) -> Result<(), NeedsScratch> {
    spill_bank(Spiller { function, loops, area }, Bank::Vgpr, limits.hard[Bank::Vgpr])
}

/// How many of `vgprs` may hold SGPRs: an eighth, or up to half if that sends no phi to memory.
fn max_lane_vgprs(function: &MachineFunction, vgprs: i32) -> i32 {
    let phis = function.blocks.values().iter().map(|block| block.phis.len().max(block.phi_inputs.len()));
    let spare = vgprs - WORKING_VGPRS - phis.fold(0, usize::max).min(vgprs as usize) as i32;
    spare.min(vgprs / 2).max(vgprs / 8).max(1)
}

fn spill_bank(mut spiller: Spiller, bank: Bank, limit: i32) -> Result<(), NeedsScratch> {
    let plan = EvictionPlan::new(spiller.function, spiller.loops, bank, limit);
    if plan.evictions.is_empty() { Ok(()) } else { spiller.rewrite(&plan) }
}
