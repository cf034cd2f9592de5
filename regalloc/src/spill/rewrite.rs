//! Adds the stores and reloads that a plan of evictions calls for.

use super::{
    evict::{EvictionPlan, NEVER, OpenLoops, Time},
    sites::{Site, phi_input_indices, replace_order},
    spiller::{NeedsScratch, Spiller},
};
use crate::registers::VALUE_SIZES;
use gcnc_entity::EntityMap;
use gcnc_machine::function::{BlockId, Dominators, Element, InstFlags, InstId, VReg};
use std::{cmp::Reverse, collections::BinaryHeap};

/// A value that is evicted at some time.
#[derive(Clone, Copy)]
struct Spilled {
    slot: u32,
    /// The name under which it was last in a register, and the block that defines that.
    name: VReg,
    block: BlockId,
    /// The index of its first eviction that the walk has not yet reckoned with.
    eviction: usize,
}

/// The state of the walk.
struct Walk<'a> {
    plan: &'a EvictionPlan,
    spilled: EntityMap<VReg, Option<Spilled>>,
    /// For each eviction, the index of the same value's next.
    next_evictions: Vec<usize>,
    dominators: Dominators,
    open: OpenLoops,
    order: Vec<InstId>,
}

impl Walk<'_> {
    /// [`NEVER`] past a value's last eviction.
    fn eviction_time(&self, index: usize) -> Time {
        self.plan.evictions.get(index).map_or(NEVER, |&(_, time)| time)
    }
}

impl Spiller<'_> {
    pub(super) fn rewrite(&mut self, plan: &EvictionPlan) -> Result<(), NeedsScratch> {
        let mut walk = Walk {
            plan,
            spilled: EntityMap::filled(plan.live_ranges.len(), None),
            next_evictions: vec![usize::MAX; plan.evictions.len()],
            dominators: Dominators::new(self.function, plan.bank),
            open: OpenLoops::default(),
            order: Vec::new(),
        };
        for (eviction, &(name, _)) in plan.evictions.iter().enumerate().rev() {
            let block = plan.points[plan.live_ranges[name].defined as usize].block;
            if let Some(later) = walk.spilled[name].replace(Spilled { slot: 0, name, block, eviction }) {
                walk.next_evictions[eviction] = later.eviction;
            }
        }
        self.assign_slots(&mut walk);

        let mut ends = EntityMap::filled(self.function.blocks.len(), 0);
        let mut unstored: Vec<(VReg, u32)> = Vec::new();
        for (time, point) in (0..).zip(&plan.points) {
            if point.can_store {
                for (value, slot) in unstored.drain(..) {
                    walk.order.push(self.store(value, value.into(), slot)?);
                }
            }
            match point.site {
                Site::Top => {
                    // What could not be stored in its block is not live out of it.
                    unstored.clear();
                    walk.open.enter(point.block, self.loops);
                }
                Site::Inst(id) => {
                    let inst = self.function.insts[id];
                    self.function.set_location(inst.location);
                    for index in inst.operands() {
                        self.function.slots[index].element =
                            self.rename(&mut walk, self.function.slots[index].element, time)?;
                    }
                    walk.order.push(id);
                }
                Site::Inputs(bank) => {
                    for index in phi_input_indices(self.function, point.block, bank) {
                        self.function.phi_inputs[index].value =
                            self.rename(&mut walk, self.function.phi_inputs[index].value, time)?;
                    }
                }
            }
            let stored =
                plan.defs[point.defs.clone()].iter().filter(|&&value| plan.live_ranges[value].constant_move.is_none());
            unstored.extend(stored.filter_map(|&value| Some((value, walk.spilled[value]?.slot))));
            ends[point.block] = walk.order.len() as u32;
        }
        replace_order(self.function, walk.order, ends.values());
        Ok(())
    }

    /// Gives each evicted value a slot. Values of one size whose live ranges do not meet share one.
    fn assign_slots(&mut self, walk: &mut Walk) {
        let plan = walk.plan;
        let mut taken: [BinaryHeap<Reverse<(Time, u32)>>; VALUE_SIZES.len()] = Default::default();
        for &value in &plan.defs {
            let (range, dwords) = (&plan.live_ranges[value], self.function.class(value).dwords());
            let Some(spilled) = walk.spilled[value].as_mut().filter(|_| range.constant_move.is_none()) else {
                continue;
            };
            debug_assert!(VALUE_SIZES.contains(&dwords));
            let taken = &mut taken[dwords.ilog2() as usize];
            spilled.slot = match taken.peek() {
                Some(&Reverse((end, slot))) if end < range.defined => {
                    taken.pop();
                    slot
                }
                _ => self.area.new_slot(plan.bank, dwords),
            };
            taken.push(Reverse((range.end, spilled.slot)));
            self.area.spilled[plan.bank] += u32::from(dwords);
        }
    }

    /// What to read at `time` in place of `element`. Reloads it if need be.
    fn rename(&mut self, walk: &mut Walk, element: Element, time: Time) -> Result<Element, NeedsScratch> {
        let Some((value, mut spilled)) = element.value().and_then(|value| Some((value, (*walk.spilled.get(value)?)?)))
        else {
            return Ok(element);
        };
        let block = walk.plan.points[time as usize].block;
        let mut is_gone =
            spilled.name != value && spilled.block != block && !walk.dominators.dominates(spilled.block, block);
        while walk.eviction_time(spilled.eviction) <= time {
            spilled.eviction = walk.next_evictions[spilled.eviction];
            is_gone = true;
        }
        // A name from before a loop would have to last through all of it.
        let entered = walk.open.after(spilled.block);
        is_gone |= entered
            .is_some_and(|header| walk.eviction_time(spilled.eviction) <= walk.plan.loop_end(header, self.loops));
        if is_gone {
            (spilled.name, spilled.block) = (self.function.new_value(self.function.class(value)), block);
            walk.order.push(match walk.plan.live_ranges[value].constant_move {
                Some(id) => self.rematerialise(spilled.name, id),
                None => self.reload(spilled.name, spilled.slot)?,
            });
        }
        walk.spilled[value] = Some(spilled);
        Ok(spilled.name.into())
    }

    /// Makes an instruction that sets `value` to the constant that the instruction `id` moves.
    fn rematerialise(&mut self, value: VReg, id: InstId) -> InstId {
        let inst = self.function.insts[id];
        let constant = self.function.operands(&inst)[0].element;
        self.function.pseudo(inst.op, InstFlags::empty()).result(value).operand(constant).id()
    }
}
