//! Structured control flow: branches where the wave agrees, and changes of EXEC where it does not.
//!
//! A divergent region that all its lanes reach the end of saves EXEC and restores it. One that some lanes *escape*
//! from, by a break or a discard, instead gathers those that arrive. Whenever EXEC may have become empty, the wave
//! skips to where lanes next come back, if the code up to there is heavy. So no loop or load runs without lanes.

use super::Selector;
use super::operands::Location;
use crate::plan::Test;
use gcnc_ir::{Op, Region, Type, Value};
use gcnc_machine::code::Condition;
use gcnc_machine::function::{BlockId, Edge, Element, Exit, RegClass};
use gcnc_machine::isa::{Opcode::*, Unit};
use gcnc_opt::Divergence;
use smallvec::SmallVec;

/// The masks that change as the wave goes: the live pixels, if there are helpers, then the lanes that have left each
/// open region that gathers them.
pub type Masks = SmallVec<[Element; 4]>;

/// A block that is yet to begin, and the edges to it so far.
#[derive(Debug)]
pub struct Join {
    block: BlockId,
    edges: SmallVec<[(BlockId, Masks); 2]>,
}

/// A region that is open.
#[derive(Debug)]
pub struct Open {
    region: Region,
    end: Join,
    /// Where the wave goes after the first side of an `if`, while that is open.
    otherwise: Option<Join>,
    /// Where the lanes of the second side of a divergent `if` start.
    second_side: BlockId,
    /// EXEC on entry; with escapes, the lanes of an `if` that are waiting.
    saved: Element,
    /// How many masks there are outside it. The next is its own, if it gathers lanes.
    outer_masks: usize,
    /// A loop's first block, and the masks there.
    header: (BlockId, Masks),
    /// The place in `open` of the innermost divergent region up to this one.
    divergent: Option<usize>,
}

/// Where the wave can be sent.
#[derive(Clone, Copy)]
pub(super) enum Goal {
    End(usize),
    Otherwise(usize),
    EarlyExit,
}

impl Selector<'_> {
    fn new_join(&mut self) -> Join {
        Join { block: self.out.new_block(), edges: SmallVec::new() }
    }

    /// Notes that the current block may go to `goal`.
    fn edge_to(&mut self, goal: Goal, is_logical: bool) -> Edge {
        let out = &mut *self.out;
        let edge = (out.current_block(), self.masks.clone());
        let join = match goal {
            Goal::Otherwise(depth) | Goal::End(depth) => match (&mut self.open[depth], goal) {
                (Open { otherwise: Some(otherwise), .. }, Goal::Otherwise(_)) => otherwise,
                (open, _) => &mut open.end,
            },
            Goal::EarlyExit => {
                self.early_exit.get_or_insert_with(|| Join { block: out.new_block(), edges: SmallVec::new() })
            }
        };
        join.edges.push(edge);
        Edge { target: join.block, is_logical }
    }

    fn jump(&mut self, goal: Goal, is_logical: bool) {
        let edge = self.edge_to(goal, is_logical);
        self.out.set_exit(Exit::Jump(edge));
        self.is_reachable = false;
    }

    /// Goes to `goal` if `condition` holds, and otherwise on in a new block.
    pub(super) fn branch(&mut self, condition: Condition, goal: Goal, is_logical: bool) {
        let (taken, next) = (self.edge_to(goal, is_logical), self.out.new_block());
        self.out.set_exit(Exit::Branch { condition, taken, otherwise: Edge::logical(next) });
        self.out.begin_block(next);
    }

    fn fall_into(&mut self, next: BlockId) {
        self.out.set_exit(Exit::Jump(Edge::logical(next)));
        self.out.begin_block(next);
    }

    /// Begins a join's block, with phis for those of the first `masks` masks that differ.
    pub(super) fn arrive(&mut self, join: &Join, masks: usize) {
        self.masks.resize(masks, Element::NO_LANES);
        self.is_reachable = !join.edges.is_empty();
        if self.is_reachable {
            self.out.begin_block(join.block);
        }
        for index in (0..masks).filter(|_| !join.edges.is_empty()) {
            self.masks[index] = join.edges[0].1[index];
            if join.edges.iter().any(|(_, masks)| masks[index] != self.masks[index]) {
                let phi = self.out.phi(join.block, RegClass::MASK);
                join.edges.iter().for_each(|(from, masks)| self.out.phi_input(phi, *from, join.block, masks[index]));
                self.masks[index] = phi.into();
            }
        }
    }

    pub(super) fn is_in_divergent_region(&self) -> bool {
        self.open.last().is_some_and(|open| open.divergent.is_some())
    }

    /// Where lanes next come back, and the marker that stands there.
    fn resume_point(&self) -> (Goal, Option<Value>) {
        let Some(depth) = self.open.last().and_then(|open| open.divergent) else { return (Goal::EarlyExit, None) };
        let (open, data) = (&self.open[depth], self.function.region(self.open[depth].region));
        if open.otherwise.is_some() {
            (Goal::Otherwise(depth), data.otherwise)
        } else {
            (Goal::End(depth), Some(data.end))
        }
    }

    /// Follows a change of EXEC that may have left no lane. After a lane exit the block must end in any case.
    pub(super) fn skip_if_empty(&mut self, ends_block: bool) {
        let (goal, marker) = self.resume_point();
        if self.plan.outline.is_heavy(self.position, marker) {
            self.branch(Condition::ExecZero, goal, false);
        } else if ends_block {
            let next = self.out.new_block();
            self.fall_into(next);
        }
    }

    /// Makes SCC say whether a scalar test holds.
    pub(super) fn set_scc(&mut self, test: Test) {
        match test {
            Test::Always(holds) => {
                self.scalar_into(s_cmp_lg_u32, Element::OFF, &[Element::Const(holds.into()), Element::Const(0)])
            }
            Test::Compare(single) if single.opcode.results().is_empty() => self.single(&single, Location::NOWHERE),
            Test::Compare(single) => self.single(&single, Element::Hole(2).into()),
            Test::Mask(mask) => {
                let lanes = if self.facts.is_scalar(mask) { Element::ALL_LANES } else { Element::EXEC };
                self.scalar_into(s_and_b64, Element::Hole(2), &[self.part(mask), lanes]);
            }
        }
    }

    /// Sends the wave and its lanes to `goal` if a uniform `condition` is `wanted`.
    fn branch_on(&mut self, condition: Value, wanted: bool, goal: Goal) {
        let (test, is_opposite) = self.facts.test(condition);
        let on_true = wanted != is_opposite;
        match test {
            Test::Compare(single) if single.opcode.unit() == Unit::Valu => {
                let mask = self.out.new_value(RegClass::MASK);
                self.single(&single, Element::from(mask).into());
                let (away, next) = (self.edge_to(goal, true), self.out.new_block());
                let [if_true, if_false] =
                    if on_true { [away, Edge::logical(next)] } else { [Edge::logical(next), away] };
                self.out.branch_on_mask(mask, if_true, if_false);
                self.out.begin_block(next);
            }
            _ => {
                self.set_scc(test);
                self.branch(if on_true { Condition::Scc1 } else { Condition::Scc0 }, goal, true);
            }
        }
    }

    /// Makes the phis after `marker`. Lanes bring a bool to a divergent region's end as a number.
    fn make_phis(&mut self, marker: Value, block: BlockId, is_divergent: bool) {
        for phi in self.function.phis(marker) {
            let (class, parts) = self.shape(phi);
            let class = if is_divergent { RegClass::VGPR } else { class };
            self.locations[phi.index()] = Location::from_fn(parts, |_| self.out.phi(block, class).into());
        }
    }

    /// Says what the phis after `marker` are when `block` is entered from here.
    fn pass_to_phis(&mut self, marker: Value, operand: usize, block: BlockId) {
        for phi in self.function.phis(marker) {
            let (results, mut given) =
                (self.locations[phi.index()], self.location(self.function.operand(phi, operand)));
            if let Some(register) = self.phi_constant(phi, self.function.operand(phi, operand)) {
                given = register.into();
            } else if self.function.ty(phi) == Type::BOOL && self.is_vgpr(results.low()) {
                given = match given.low() {
                    mask @ Element::Value(_) => {
                        self.vector(v_cndmask_b32, &[Element::Const(0), Element::Const(1), mask])
                    }
                    constant => Element::Const((constant != Element::NO_LANES).into()),
                }
                .into();
            }
            for (result, &part) in results.parts().iter().filter_map(|result| result.value()).zip(given.parts()) {
                self.out.phi_input(result, self.out.current_block(), block, part);
            }
        }
    }

    /// Returns the region's place in `open`.
    fn enter(&mut self, region: Region) -> usize {
        let (depth, is_divergent, end) = (self.open.len(), self.plan.uniformity.is_divergent(region), self.new_join());
        self.make_phis(self.function.region(region).end, end.block, is_divergent);
        self.write_phi_constants(self.function.region(region).end);
        let divergent = if is_divergent { Some(depth) } else { self.open.last().and_then(|outer| outer.divergent) };
        let (second_side, header, outer_masks) = (end.block, (end.block, Masks::new()), self.masks.len());
        self.open.push(Open {
            region,
            end,
            otherwise: None,
            second_side,
            saved: Element::OFF,
            outer_masks,
            header,
            divergent,
        });
        self.depths[region.index()] = depth;
        depth
    }

    fn has_escapes(&self, region: Region) -> bool {
        self.plan.outline.shape(region).has_escapes
    }

    pub(super) fn begin_if(&mut self, region: Region, condition: Value) {
        let (depth, data) = (self.enter(region), self.function.region(region));
        let is_divergent = self.plan.uniformity.is_divergent(region);
        if data.otherwise.is_some() {
            self.open[depth].otherwise = Some(self.new_join());
            self.open[depth].second_side = self.out.new_block();
        } else {
            self.pass_to_phis(data.end, 1, self.open[depth].end.block);
        }
        if !is_divergent {
            return self.branch_on(condition, false, Goal::Otherwise(depth));
        }
        let mask = self.part(condition);
        self.out.lane_exit_where(mask, false, self.open[depth].second_side);
        self.open[depth].saved = if self.has_escapes(region) {
            let waiting = self.scalar(s_andn2_b64, &[Element::EXEC, mask]);
            self.scalar_into(s_and_b64, Element::EXEC, &[Element::EXEC, mask]);
            waiting
        } else {
            self.scalar(s_and_saveexec_b64, &[mask])
        };
        self.skip_if_empty(true);
    }

    /// Takes the lanes that reach the end of a side, or of a block, to the region's end.
    fn fall_out(&mut self, depth: usize, operand: usize) {
        let (region, end) = (self.open[depth].region, self.open[depth].end.block);
        if !self.is_reachable {
            return;
        }
        self.pass_to_phis(self.function.region(region).end, operand, end);
        if self.plan.uniformity.is_divergent(region) && self.open[depth].otherwise.is_some() {
            self.out.lane_exit(end);
            self.jump(Goal::Otherwise(depth), false);
        } else {
            self.jump(Goal::End(depth), true);
        }
    }

    pub(super) fn begin_else(&mut self, region: Region) {
        let depth = self.open.len() - 1;
        self.fall_out(depth, 0);
        self.copies.forget_from(depth + 1);
        let Some(otherwise) = self.open[depth].otherwise.take() else { return };
        self.arrive(&otherwise, self.open[depth].outer_masks);
        if !self.plan.uniformity.is_divergent(region) {
            return;
        }
        let Open { saved, second_side, .. } = self.open[depth];
        if self.has_escapes(region) {
            self.open[depth].saved = self.scalar(s_mov_b64, &[Element::EXEC]);
            self.scalar_into(s_mov_b64, Element::EXEC, &[saved]);
        } else {
            self.scalar_into(s_andn2_b64, Element::EXEC, &[saved, Element::EXEC]);
        }
        let exit = match self.plan.outline.is_heavy(self.position, Some(self.function.region(region).end)) {
            true => Exit::Branch {
                condition: Condition::ExecZero,
                taken: self.edge_to(Goal::End(depth), false),
                otherwise: Edge::linear(second_side),
            },
            false => Exit::Jump(Edge::linear(second_side)),
        };
        self.out.set_exit(exit);
        self.out.begin_block(second_side);
    }

    pub(super) fn begin_block(&mut self, region: Region) {
        let depth = self.enter(region);
        if self.plan.uniformity.is_divergent(region) && self.has_escapes(region) {
            self.masks.push(Element::NO_LANES);
        } else if self.plan.uniformity.is_divergent(region) {
            self.open[depth].saved = self.scalar(s_mov_b64, &[Element::EXEC]);
        }
    }

    pub(super) fn begin_loop(&mut self, region: Region) {
        self.begin_block(region);
        let (marker, header, shape) =
            (self.function.region(region).begin, self.out.new_block(), self.plan.outline.shape(region));
        self.make_phis(marker, header, false);
        self.pass_to_phis(marker, 0, header);
        let changing =
            if shape.has_escapes { self.masks.len() } else { self.masks.len().min(shape.has_discards.into()) };
        for index in 0..changing {
            let phi = self.out.phi(header, RegClass::MASK);
            self.out.phi_input(phi, self.out.current_block(), header, self.masks[index]);
            self.masks[index] = phi.into();
        }
        self.fall_into(header);
        self.open[self.depths[region.index()]].header = (header, self.masks[..changing].into());
    }

    fn repeat(&mut self, depth: usize) {
        let (header, masks) = std::mem::take(&mut self.open[depth].header);
        self.pass_to_phis(self.function.region(self.open[depth].region).begin, 1, header);
        for (phi, &mask) in masks.iter().filter_map(|phi| phi.value()).zip(&self.masks) {
            self.out.phi_input(phi, self.out.current_block(), header, mask);
        }
        self.out.set_exit(Exit::Jump(Edge::logical(header)));
    }

    /// Selects a break.
    pub(super) fn leave(&mut self, region: Region, exit: usize, value: Value) {
        let (depth, condition) = (self.depths[region.index()], self.function.operand(value, 0));
        // A condition that became `true` after the break was built still has code behind it.
        let ends_body = |around| !self.function.region(around).falls_through;
        let is_always = matches!(self.function.op(self.function.next(value)), Op::End(around) if ends_body(around));
        let end = self.open[depth].end.block;
        self.pass_to_phis(self.function.region(region).end, exit, end);
        if self.plan.uniformity.divergence(value) != Divergence::Divergent {
            return if is_always {
                self.jump(Goal::End(depth), true)
            } else {
                self.branch_on(condition, true, Goal::End(depth))
            };
        }
        let (tested, is_opposite) = self.facts.without_not(condition);
        let [leaving, staying] = if is_opposite { [s_andn2_b64, s_and_b64] } else { [s_and_b64, s_andn2_b64] };
        let mask = self.part(tested);
        if is_always {
            self.out.lane_exit(end)
        } else {
            self.out.lane_exit_where(mask, !is_opposite, end)
        }
        if self.has_escapes(region) {
            let own = self.open[depth].outer_masks;
            let lanes = if is_always { Element::EXEC } else { self.scalar(leaving, &[Element::EXEC, mask]) };
            let is_first = self.masks[own] == Element::NO_LANES && !is_always;
            self.masks[own] = if is_first { lanes } else { self.scalar(s_or_b64, &[self.masks[own], lanes]) };
        }
        if !is_always {
            self.scalar_into(staying, Element::EXEC, &[Element::EXEC, mask]);
            return self.skip_if_empty(true);
        }
        let (goal, _) = self.resume_point();
        if !matches!(goal, Goal::End(depth) if self.is_if_that_all_leave(self.open[depth].region)) {
            self.scalar_into(s_mov_b64, Element::EXEC, &[Element::NO_LANES]);
        }
        self.jump(goal, false);
    }

    fn is_if_that_all_leave(&self, region: Region) -> bool {
        let data = self.function.region(region);
        self.function.op(data.begin) == Op::If(region) && !data.falls_through
    }

    pub(super) fn end(&mut self, region: Region) {
        let (depth, data) = (self.open.len() - 1, self.function.region(region));
        let is_if = self.function.op(data.begin) == Op::If(region);
        match self.function.op(data.begin) {
            Op::Loop(_) if self.is_reachable => self.repeat(depth),
            _ => self.fall_out(depth, if is_if { data.otherwise.is_some().into() } else { data.breaks as usize }),
        }
        self.copies.forget_from(depth + 1);
        let Some(open) = self.open.pop() else { return };
        let (is_divergent, has_escapes) = (self.plan.uniformity.is_divergent(region), self.has_escapes(region));
        let gathers = is_divergent && has_escapes && !is_if;
        self.arrive(&open.end, open.outer_masks + usize::from(gathers));
        let waiting = if gathers { self.masks.pop().unwrap_or(Element::NO_LANES) } else { open.saved };
        if !is_divergent || !self.is_reachable {
            return;
        }
        if has_escapes && !self.is_if_that_all_leave(region) {
            self.scalar_into(s_or_b64, Element::EXEC, &[Element::EXEC, waiting]);
        } else {
            self.scalar_into(s_mov_b64, Element::EXEC, &[waiting]);
        }
        for phi in self.function.phis(data.end).filter(|&phi| self.function.ty(phi) == Type::BOOL) {
            self.locations[phi.index()] = self.vector(v_cmp_ne_u32, &[Element::Const(0), self.part(phi)]).into();
        }
        if has_escapes {
            self.skip_if_empty(false);
        }
    }
}
