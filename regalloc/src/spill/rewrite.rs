//! Adds the stores and reloads that a plan of evictions calls for.

use super::{
    NeedsScratch, Spiller, Step,
    evict::{NEVER, OpenLoops, Plan, Time},
    inputs, replace_order,
};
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
    plan: &'a Plan,
    spilled: Vec<Option<Spilled>>,
    /// For each eviction, the index of the same value's next.
    next_evictions: Vec<usize>,
    dominators: Dominators,
    open: OpenLoops,
    order: Vec<InstId>,
}

impl Walk<'_> {
    fn eviction_time(&self, index: usize) -> Time {
        self.plan.evictions.get(index).map_or(NEVER, |&(_, time)| time)
    }
}

impl Spiller<'_> {
    pub(super) fn rewrite(&mut self, plan: &Plan) -> Result<(), NeedsScratch> {
        let mut walk = Walk {
            plan,
            spilled: vec![None; plan.lives.len()],
            next_evictions: vec![usize::MAX; plan.evictions.len()],
            dominators: Dominators::new(self.function, plan.bank),
            open: OpenLoops::default(),
            order: Vec::new(),
        };
        for (eviction, &(name, _)) in plan.evictions.iter().enumerate().rev() {
            let block = plan.points[plan.lives[name.index()].defined as usize].block;
            if let Some(later) = walk.spilled[name.index()].replace(Spilled { slot: 0, name, block, eviction }) {
                walk.next_evictions[eviction] = later.eviction;
            }
        }
        self.assign_slots(&mut walk);

        let mut ends = vec![0; self.function.blocks.len()];
        let mut unstored: Vec<(VReg, u32)> = Vec::new();
        for (time, point) in (0..).zip(&plan.points) {
            if point.can_store {
                for (value, slot) in unstored.drain(..) {
                    walk.order.push(self.store(value, value.into(), slot)?);
                }
            }
            match point.step {
                Step::Top => {
                    // What could not be stored in its block is not live out of it.
                    unstored.clear();
                    walk.open.enter(point.block, self.loops);
                }
                Step::Inst(id) => {
                    let inst = self.function.insts[id.index()];
                    self.function.set_location(inst.location);
                    for index in inst.operands() {
                        self.function.slots[index].part =
                            self.rename(&mut walk, self.function.slots[index].part, time)?;
                    }
                    walk.order.push(id);
                }
                Step::Inputs(bank) => {
                    for index in inputs(self.function, point.block, bank) {
                        self.function.phi_inputs[index].value =
                            self.rename(&mut walk, self.function.phi_inputs[index].value, time)?;
                    }
                }
            }
            let stored =
                plan.defs[point.defs.clone()].iter().filter(|value| plan.lives[value.index()].remake.is_none());
            unstored.extend(stored.filter_map(|&value| Some((value, walk.spilled[value.index()]?.slot))));
            ends[point.block.index()] = walk.order.len() as u32;
        }
        replace_order(self.function, walk.order, &ends);
        Ok(())
    }

    /// Gives each evicted value a slot. Values of one size whose lives do not meet share one.
    fn assign_slots(&mut self, walk: &mut Walk) {
        let plan = walk.plan;
        let mut taken: [BinaryHeap<Reverse<(Time, u32)>>; 4] = Default::default();
        for &value in &plan.defs {
            let (life, dwords) = (&plan.lives[value.index()], self.function.class(value).dwords());
            let Some(spilled) = walk.spilled[value.index()].as_mut().filter(|_| life.remake.is_none()) else {
                continue;
            };
            let taken = &mut taken[dwords.ilog2().min(3) as usize];
            spilled.slot = match taken.peek() {
                Some(&Reverse((end, slot))) if end < life.defined => {
                    taken.pop();
                    slot
                }
                _ => self.area.new_slot(plan.bank, dwords),
            };
            taken.push(Reverse((life.end, spilled.slot)));
            self.area.spilled[plan.bank as usize] += u32::from(dwords);
        }
    }

    /// What to read at `time` in place of `part`. Reloads it if need be.
    fn rename(&mut self, walk: &mut Walk, part: Element, time: Time) -> Result<Element, NeedsScratch> {
        let Some((value, mut spilled)) =
            part.value().and_then(|value| Some((value, (*walk.spilled.get(value.index())?)?)))
        else {
            return Ok(part);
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
            walk.order.push(match walk.plan.lives[value.index()].remake {
                Some(id) => self.remake(spilled.name, id),
                None => self.reload(spilled.name, spilled.slot)?,
            });
        }
        walk.spilled[value.index()] = Some(spilled);
        Ok(spilled.name.into())
    }

    /// Makes an instruction that sets `value` to the constant that the instruction `id` moves.
    fn remake(&mut self, value: VReg, id: InstId) -> InstId {
        let inst = self.function.insts[id.index()];
        let constant = self.function.operands(&inst)[0].part;
        self.function.pseudo(inst.op, InstFlags::empty()).result(value).operand(constant).id()
    }
}
