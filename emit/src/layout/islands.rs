//! Carries branches beyond their reach of 32,767 words, in a way that needs no register.
//!
//! The code is cut into zones. A branch that leaves its own zone and the next goes from island to island between
//! the zones, each with an `s_branch` for every destination that lies beyond it. The code around jumps over them.

use super::{Branch, CodeLayout};
use gcnc_machine::isa::Opcode;
use std::collections::BTreeMap;

/// A branch spans at most two zones and an island, which leaves room for 8,000 destinations in each island.
const ZONE_WORDS: u32 = 12_000;

/// Island `n` lies between zones `n` and `n + 1`. This is the one after `island` on the way to `zone`.
fn next_island(island: usize, zone: usize) -> Option<usize> {
    if zone > island { (island + 1 < zone).then_some(island + 1) } else { (island > zone).then(|| island - 1) }
}

/// The island that a branch between two zones goes to first, unless it reaches by itself.
fn first_island(from: usize, to: usize) -> Option<usize> {
    next_island(if to >= from { from } else { from - 1 }, to)
}

/// Needs the offsets of an encoding without islands, and leaves them stale.
pub(super) fn insert(layout: &mut CodeLayout) {
    let (insts, locations) = (std::mem::take(&mut layout.insts), std::mem::take(&mut layout.locations));
    let (offsets, branches) = (std::mem::take(&mut layout.offsets), std::mem::take(&mut layout.branches));
    let zone = |index: usize| (offsets[index] / ZONE_WORDS) as usize;

    // For each island, the slot of each destination.
    let mut islands = vec![BTreeMap::new(); zone(insts.len() - 1) + 1];
    for &Branch { from, to } in &branches {
        let mut island = first_island(zone(from), zone(to));
        while let Some(current) = island.filter(|&island| islands[island].insert(to, 0).is_none()) {
            island = next_island(current, zone(to));
        }
    }
    // How far each zone moves down.
    let mut shifts = vec![0];
    for (number, island) in islands.iter_mut().enumerate() {
        let start = offsets.partition_point(|&offset| offset < (number as u32 + 1) * ZONE_WORDS) + shifts[number];
        island.values_mut().zip(start + 1..).for_each(|(slot, index)| *slot = index);
        shifts.push(shifts[number] + island.len() + usize::from(!island.is_empty()));
    }
    let moved = |index: usize| index + shifts[zone(index)];
    let via = |island: Option<usize>, to: usize| island.map_or(moved(to), |island| islands[island][&to]);

    let mut branches = branches.into_iter().peekable();
    for (index, (inst, location)) in insts.into_iter().zip(locations).enumerate() {
        if layout.insts.len() < moved(index) {
            let island = zone(index) - 1;
            // The code that falls through jumps over the island.
            layout.push_branch(Opcode::s_branch, moved(index));
            for &to in islands[island].keys() {
                layout.push_branch(Opcode::s_branch, via(next_island(island, zone(to)), to));
            }
        }
        if let Some(Branch { from, to }) = branches.next_if(|branch| branch.from == index) {
            layout.branches.push(Branch { from: moved(from), to: via(first_island(zone(from), zone(to)), to) });
        }
        layout.insts.push(inst);
        layout.locations.push(location);
    }
}
