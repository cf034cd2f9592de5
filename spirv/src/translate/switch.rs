//! `OpSwitch`. The cases are read in an order in which each falls only into the next.

use super::Translator;
use super::control::{Claim, Frame, Next, Role};
use crate::error::{Result, invalid, require};
use crate::ids::BlockId;
use crate::words::{Inst, literal};
use gcnc_ir::builder;

/// A switch that is being read.
#[derive(Debug)]
pub(super) struct Switch {
    built: builder::Switch,
    merge: Claim,
    default: BlockId,
    /// Each target and its value, sorted by target.
    values: Vec<(BlockId, u64)>,
    /// The targets, in reverse order. Those that have been read have no values left to match.
    order: Vec<BlockId>,
    /// Whether each of `values` has been handled.
    is_done: Vec<bool>,
    is_default_done: bool,
    /// The case that the current one falls into.
    falls_into: Option<BlockId>,
    is_in_case: bool,
}

impl Switch {
    fn values_of(&self, target: BlockId) -> std::ops::Range<usize> {
        self.values.partition_point(|&(block, _)| block < target)
            ..self.values.partition_point(|&(block, _)| block <= target)
    }

    fn next_target(&mut self) -> Option<BlockId> {
        while let Some(target) = self.order.pop() {
            let is_done =
                if target == self.default { self.is_default_done } else { self.is_done[self.values_of(target).start] };
            if !is_done {
                return Some(target);
            }
        }
        None
    }
}

impl Translator<'_> {
    pub(super) fn begin_switch(&mut self, inst: Inst, merge: BlockId) -> Result<Next> {
        let (selector, default) = (self.scalar(inst.id(0)?)?, self.target(inst.id(1)?)?);
        require!(self.b.ty(selector).is_int(), "the selector is not an integer");
        let width = self.b.ty(selector).bits().div_ceil(32) as usize;
        require!(inst.rest(2).len().is_multiple_of(width + 1), "a case is cut short");
        let read_case = |case: &[u32]| Ok((self.target(case[width].into())?, literal(&case[..width])));
        let mut values = inst.rest(2).chunks(width + 1).map(read_case).collect::<Result<Vec<_>>>()?;
        let mut order: Vec<BlockId> = values.iter().rev().map(|&(target, _)| target).collect();
        values.sort_unstable();
        self.spend(values.len())?;
        // A target that is listed again stands at its last place, after any case that falls into it.
        let mut is_listed = vec![false; values.len()];
        order.retain(|&target| {
            !std::mem::replace(&mut is_listed[values.partition_point(|&(block, _)| block < target)], true)
        });

        // A phi is only read where an edge arrives, and any later edge writes it again.
        self.declare_phis(merge)?;
        let targets = || values.chunk_by(|x, y| x.0 == y.0).map(|cases| cases[0].0).chain([default]);
        targets().try_for_each(|target| self.write_phis(self.position.block, target))?;
        let built = builder::Switch::begin(self.b, selector);
        let (merge, case) = (self.claim(merge, Role::Leaves(built.label())), Role::Case(self.tables.frames.len()));
        for target in targets() {
            if self.state(target).role == Role::None {
                self.state_mut(target).role = case;
            }
        }
        if !order.contains(&default) {
            let successor = if self.state(default).role == case { self.case_after(default, case)? } else { None };
            let position =
                order.iter().rposition(|&target| Some(target) == successor).map_or(0, |position| position + 1);
            order.insert(position, default);
        }
        let is_done = vec![false; values.len()];
        let switch = Switch {
            built,
            merge,
            default,
            values,
            order,
            is_done,
            is_default_done: false,
            falls_into: None,
            is_in_case: false,
        };
        self.next_case(Box::new(switch))
    }

    /// The case that the one at `start` falls into. Only its outermost blocks can branch there.
    fn case_after(&mut self, start: BlockId, case: Role) -> Result<Option<BlockId>> {
        let (mut block, blamed) = (start, self.offset);
        for _ in self.outline.functions[self.position.function].blocks.clone() {
            let targets = self.successors(block)?;
            let with_role = |role| targets.into_iter().flatten().find(|&target| self.state(target).role == role);
            match (with_role(case), with_role(Role::None)) {
                (None, Some(onward)) => block = onward,
                (found, _) => {
                    self.offset = blamed;
                    return Ok(found);
                }
            }
        }
        self.offset = blamed;
        Ok(None)
    }

    pub(super) fn fall_into(&mut self, frame: usize, case: BlockId) -> Result<()> {
        let Some(Frame::Switch(switch)) = self.tables.frames.get_mut(frame) else {
            invalid!("a case is outside its switch")
        };
        require!(*switch.falls_into.get_or_insert(case) == case, "a case falls into two others");
        Ok(())
    }

    /// Ends the current case, if there is one, and starts the next or ends the switch.
    pub(super) fn next_case(&mut self, mut switch: Box<Switch>) -> Result<Next> {
        if std::mem::replace(&mut switch.is_in_case, true) {
            switch.built.end_case(self.b, switch.falls_into.is_some());
            self.state_mut(switch.merge.block).role = Role::Leaves(switch.built.label());
        }
        let Some(target) = switch.falls_into.take().or_else(|| switch.next_target()) else {
            self.b.end();
            return Ok(self.release(switch.merge));
        };
        let own = switch.values_of(target);
        switch.is_done[own.clone()].fill(true);
        if target == switch.default {
            switch.is_default_done = true;
            let later = switch.values.iter().zip(&switch.is_done).filter(|(_, is_done)| !**is_done);
            switch.built.begin_default(self.b, later.map(|(&(_, value), _)| value));
        } else {
            switch.built.begin_case(self.b, switch.values[own].iter().map(|&(_, value)| value));
        }
        if self.state(target).role == Role::Case(self.tables.frames.len()) {
            self.state_mut(target).role = Role::None;
        }
        if self.b.is_reachable() {
            self.state_mut(target).reached = self.ids.activation;
        }
        self.push(Frame::Switch(switch))?;
        Ok(Next::Arrive(target))
    }
}
