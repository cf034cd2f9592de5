//! Carries branches beyond their reach of 32,767 words, in a way that needs no register.
//!
//! The code is cut into zones. A branch that leaves its own zone and the next goes from island to island between
//! the zones, each with an `s_branch` for every destination that lies beyond it. The code around jumps over them.

use super::{Branch, CodeLayout};
use gcnc_entity::sort_by_key;
use gcnc_machine::code::SourceLoc;
use gcnc_machine::isa::{Inst, Opcode};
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
    let CodeLayout { insts, locations, offsets, branches, .. } = layout;
    let count = insts.len();
    let zone = |index: usize| (offsets[index] / ZONE_WORDS) as usize;

    // For each island, the slot of each destination.
    let mut islands = vec![BTreeMap::new(); zone(count - 1) + 1];
    for &Branch { from, to } in &*branches {
        let mut island = first_island(zone(from), zone(to));
        while let Some(current) = island.filter(|&island| islands[island].insert(to, 0).is_none()) {
            island = next_island(current, zone(to));
        }
    }
    let first_of = |zone: usize| offsets[..count].partition_point(|&offset| offset < zone as u32 * ZONE_WORDS);
    // How far each zone moves down.
    let mut shifts = vec![0];
    for (number, island) in islands.iter_mut().enumerate() {
        let start = first_of(number + 1) + shifts[number];
        island.values_mut().zip(start + 1..).for_each(|(slot, index)| *slot = index);
        shifts.push(shifts[number] + island.len() + usize::from(!island.is_empty()));
    }
    let moved = |index: usize| index + shifts[zone(index)];
    let via = |island: Option<usize>, to: usize| island.map_or(moved(to), |island| islands[island][&to]);

    for Branch { from, to } in &mut *branches {
        (*from, *to) = (moved(*from), via(first_island(zone(*from), zone(*to)), *to));
    }
    let jump = Inst::new(Opcode::s_branch, &[], &[]);
    insts.resize(moved(count - 1) + 1, jump);
    locations.resize(insts.len(), SourceLoc::NONE);
    for next in (1..islands.len()).rev() {
        let (island, code) = (next - 1, first_of(next)..first_of(next + 1));
        let room = code.start + shifts[island]..code.start + shifts[next];
        // An island belongs to the instruction before it.
        let location = locations[code.start - 1];
        insts.copy_within(code.clone(), room.end);
        locations.copy_within(code, room.end);
        insts[room.clone()].fill(jump);
        locations[room.clone()].fill(location);
        // The code that falls through jumps over the island.
        let onward = islands[island].keys().map(|&to| via(next_island(island, zone(to)), to));
        branches.extend(room.clone().zip([room.end].into_iter().chain(onward)).map(|(from, to)| Branch { from, to }));
    }
    sort_by_key(branches, |branch| branch.from);
}
