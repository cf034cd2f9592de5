//! Selects the markers of `if`s, blocks and loops, and the breaks that leave them.

use super::flow::{ControlFlow, Goal, Join, OpenRegion, Parting, fall_into, is_heavy};
use super::phis;
use crate::patterns::Test;
use crate::select::context::Context;
use crate::select::{arithmetic, quad_addresses};
use gcnc_ir::{Alu, Op, Region, Value};
use gcnc_machine::code::Condition;
use gcnc_machine::function::{Edge, Element, Exit, RegClass};
use gcnc_machine::isa::Unit;
use gcnc_machine::target::MaskOp;

fn is_divergent(cx: &Context, region: Region) -> bool {
    cx.facts.uniformity.is_divergent(region)
}

fn has_escapes(cx: &Context, region: Region) -> bool {
    cx.facts.regions().shape(region).has_escapes
}

/// Whether it is an `if` whose lanes all leave it by a break.
fn is_if_that_all_leave(cx: &Context, region: Region) -> bool {
    let data = cx.facts.function.region(region);
    cx.facts.function.op(data.begin) == Op::If(region) && !data.falls_through
}

/// Whether it is an `if` of one side after which the wave ends, so that EXEC need not come back.
fn is_last(cx: &Context, region: Region) -> bool {
    const MAX_ENDS: usize = 4;
    let function = cx.facts.function;
    let data = function.region(region);
    let does_nothing = |value: Value| match function.op(value) {
        Op::End(outer) => !matches!(function.op(function.region(outer).begin), Op::Loop(_)),
        op => matches!(op, Op::Return),
    };
    let rest = &cx.facts.order.values[cx.facts.order.position(data.end) + 1..];
    let is_one_side = matches!(function.op(data.begin), Op::If(_)) && data.otherwise.is_none();
    is_one_side && rest.len() <= MAX_ENDS && rest.iter().copied().all(does_nothing)
}

/// Whether the condition compares a value with its own first lane, as a waterfall loop does.
fn holds_in_first_lane(cx: &Context, condition: Value) -> bool {
    let function = cx.facts.function;
    function.matches(condition, Alu::IEq).is_some_and(|[own, first]| {
        function.op(first) == Op::ReadFirst
            && function.operand(first, 0) == own
            && cx.facts.order.segment(first) + 1 == cx.facts.order.segment(cx.facts.order.values[cx.position()])
    })
}

impl ControlFlow<'_> {
    /// Selects a marker or a break.
    pub fn select(&mut self, cx: &mut Context, op: Op, value: Value) {
        cx.scc = None;
        quad_addresses::keep_coordinates(cx, value);
        let restored = cx.mir.copy_of_exec.take();
        match op {
            Op::If(region) => self.begin_if(cx, region, cx.facts.function.operand(value, 0), restored),
            Op::Else(region) => self.begin_else(cx, region),
            Op::Block(region) => _ = self.begin_block(cx, region),
            Op::Loop(region) => self.begin_loop(cx, region),
            Op::Break(region, way) => self.leave(cx, region, way as usize, value),
            Op::End(region) => self.end(cx, region),
            _ => cx.fail("the operation is no control flow"),
        }
    }

    /// Sends the wave and its lanes to `goal` if a uniform `condition` is `wanted`.
    fn branch_on(&mut self, cx: &mut Context, condition: Value, wanted: bool, goal: Goal) {
        let (test, is_opposite) = cx.facts.test(condition);
        let on_true = wanted != is_opposite;
        match test {
            // A vector compare can be tested in VCC, with no scalar instruction.
            Test::Compare(inst) if inst.opcode.unit() == Unit::Valu => {
                let mask = cx.mir.out.new_value(RegClass::lane_mask(cx.mir.wave()));
                arithmetic::emit(cx, &inst, Element::from(mask).into());
                let (away, next) = (self.edge_to(cx, goal, true), cx.mir.out.new_block());
                let [if_true, if_false] =
                    if on_true { [away, Edge::logical(next)] } else { [Edge::logical(next), away] };
                cx.mir.out.branch_on_mask(mask, if_true, if_false);
                cx.mir.out.begin_block(next);
            }
            _ => {
                arithmetic::set_scc(cx, test);
                self.branch(cx, if on_true { Condition::Scc1 } else { Condition::Scc0 }, goal, true);
            }
        }
    }

    /// Returns the region's depth.
    fn enter(&mut self, cx: &mut Context, region: Region) -> usize {
        let (depth, end, marker) = (self.open.len(), Join::new(cx), cx.facts.function.region(region).end);
        phis::define(cx, marker, end.block, is_divergent(cx, region));
        self.phi_constants.write(cx, marker);
        let divergent =
            if is_divergent(cx, region) { Some(depth) } else { self.open.last().and_then(|outer| outer.divergent) };
        let (second_side, outer_masks, saved) = (end.block, self.masks.len(), Element::OFF);
        self.open.push(OpenRegion {
            region,
            end,
            otherwise: None,
            second_side,
            saved,
            outer_masks,
            header: None,
            divergent,
            lacks_helpers: self.lacks_helpers(depth),
        });
        self.depths[region] = depth;
        cx.mir.copies.enter();
        depth
    }

    /// `saved` is a copy of EXEC, if there is one.
    fn begin_if(&mut self, cx: &mut Context, region: Region, condition: Value, saved: Option<Element>) {
        let (depth, data) = (self.enter(cx, region), cx.facts.function.region(region));
        if data.otherwise.is_some() {
            self.open[depth].otherwise = Some(Join::new(cx));
            self.open[depth].second_side = cx.mir.out.new_block();
        } else {
            phis::pass(cx, &self.phi_constants, data.end, 1, self.open[depth].end.block);
        }
        if !is_divergent(cx, region) {
            return self.branch_on(cx, condition, false, Goal::Otherwise(depth));
        }
        let (mask, exec) = (cx.values.element(condition), cx.mir.exec());
        cx.mir.out.lane_exit_where(mask, false, self.open[depth].second_side);
        let saved = if is_last(cx, region) { Some(Element::OFF) } else { saved.filter(|_| !has_escapes(cx, region)) };
        self.open[depth].saved = if let Some(saved) = saved {
            cx.mir.set_exec(MaskOp::And, &[exec, mask]);
            saved
        } else if has_escapes(cx, region) {
            // The lanes that enter may not all come back, so only the others are saved.
            let waiting = cx.mir.mask_op(MaskOp::AndNot, &[exec, mask]);
            cx.mir.set_exec(MaskOp::And, &[exec, mask]);
            waiting
        } else {
            cx.mir.mask_op(MaskOp::AndSaveExec, &[mask])
        };
        if holds_in_first_lane(cx, condition) {
            let next = cx.mir.out.new_block();
            return fall_into(cx, next);
        }
        self.skip_if_empty(cx, true);
    }

    /// Takes the lanes that reach the end of a side, or of a block, to the region's end.
    fn fall_out(&mut self, cx: &mut Context, depth: usize, way: usize) {
        let (region, end) = (self.open[depth].region, self.open[depth].end.block);
        if !self.is_reachable {
            return;
        }
        phis::pass(cx, &self.phi_constants, cx.facts.function.region(region).end, way, end);
        if is_divergent(cx, region) && self.open[depth].otherwise.is_some() {
            // The lanes are done, but the wave has the second side to run.
            cx.mir.out.lane_exit(end);
            self.jump(cx, Goal::Otherwise(depth), false);
        } else {
            self.jump(cx, Goal::End(depth), true);
        }
    }

    fn begin_else(&mut self, cx: &mut Context, region: Region) {
        let (depth, exec) = (self.depths[region], cx.mir.exec());
        self.fall_out(cx, depth, 0);
        cx.mir.copies.leave();
        cx.mir.copies.enter();
        let Some(otherwise) = self.open[depth].otherwise.take() else { return cx.fail("an `else` has no `if`") };
        self.arrive(cx, &otherwise, self.open[depth].outer_masks);
        self.open[depth].lacks_helpers = self.lacks_helpers(depth);
        if !is_divergent(cx, region) {
            return;
        }
        let OpenRegion { saved, second_side, .. } = self.open[depth];
        if has_escapes(cx, region) {
            // Those that are left of the first side now wait in their turn.
            self.open[depth].saved = cx.mir.mask_op(MaskOp::Move, &[exec]);
            cx.mir.set_exec(MaskOp::Move, &[saved]);
        } else {
            cx.mir.set_exec(MaskOp::AndNot, &[saved, exec]);
        }
        let onward = Edge::linear(second_side);
        let exit = match is_heavy(cx, Some(cx.facts.function.region(region).end)) {
            true => Exit::Branch {
                condition: Condition::ExecZero,
                taken: self.edge_to(cx, Goal::End(depth), false),
                otherwise: onward,
            },
            false => Exit::Jump(onward),
        };
        cx.mir.out.set_exit(exit);
        cx.mir.out.begin_block(second_side);
    }

    /// Returns the region's depth.
    fn begin_block(&mut self, cx: &mut Context, region: Region) -> usize {
        let depth = self.enter(cx, region);
        if is_divergent(cx, region) && has_escapes(cx, region) {
            self.masks.push(cx.mir.no_lanes());
        } else if is_divergent(cx, region) {
            self.open[depth].saved = cx.mir.mask_op(MaskOp::Move, &[cx.mir.exec()]);
        }
        depth
    }

    fn begin_loop(&mut self, cx: &mut Context, region: Region) {
        let depth = self.begin_block(cx, region);
        let (marker, header) = (cx.facts.function.region(region).begin, cx.mir.out.new_block());
        phis::define(cx, marker, header, false);
        phis::pass(cx, &self.phi_constants, marker, 0, header);
        // An escape may change any mask, and a discard the first.
        let shape = cx.facts.regions().shape(region);
        let changing =
            if shape.has_escapes { self.masks.len() } else { self.masks.len().min(shape.has_discards.into()) };
        let (class, out) = (RegClass::lane_mask(cx.mir.wave()), &mut *cx.mir.out);
        let make_phi = |mask: &mut Element| {
            let phi = out.phi(header, class);
            out.phi_input(phi, out.current_block(), header, std::mem::replace(mask, phi.into()));
            phi
        };
        self.open[depth].header = Some((header, self.masks[..changing].iter_mut().map(make_phi).collect()));
        fall_into(cx, header);
    }

    fn repeat(&mut self, cx: &mut Context, depth: usize) {
        let Some((header, mask_phis)) = self.open[depth].header.take() else { return cx.fail("a loop has no header") };
        phis::pass(cx, &self.phi_constants, cx.facts.function.region(self.open[depth].region).begin, 1, header);
        let out = &mut *cx.mir.out;
        for (phi, &mask) in mask_phis.into_iter().zip(&self.masks) {
            out.phi_input(phi, out.current_block(), header, mask);
        }
        out.set_exit(Exit::Jump(Edge::logical(header)));
    }

    /// Selects a break.
    fn leave(&mut self, cx: &mut Context, region: Region, way: usize, value: Value) {
        let function = cx.facts.function;
        let (depth, condition, exec) = (self.depths[region], function.operand(value, 0), cx.mir.exec());
        debug_assert_eq!(self.open[depth].region, region, "a break leaves a region that is not open");
        // A condition that became `true` after the break was built still has code behind it.
        let is_always =
            matches!(function.op(function.next(value)), Op::End(around) if !function.region(around).falls_through);
        let end = self.open[depth].end.block;
        phis::pass(cx, &self.phi_constants, function.region(region).end, way, end);
        match (cx.facts.is_divergent(value), is_always) {
            (false, true) => return self.jump(cx, Goal::End(depth), true),
            (false, false) => return self.branch_on(cx, condition, true, Goal::End(depth)),
            (true, _) => {}
        }
        let Parting { mask, leaves_if, leaving, staying } = Parting::on(cx, condition);
        if is_always {
            cx.mir.out.lane_exit(end)
        } else {
            cx.mir.out.lane_exit_where(mask, leaves_if, end)
        }
        if has_escapes(cx, region) {
            let gathered = &mut self.masks[self.open[depth].outer_masks];
            let lanes = if is_always { exec } else { cx.mir.mask_op(leaving, &[exec, mask]) };
            // EXEC itself cannot stand for them, since it is about to change.
            let is_first = *gathered == cx.mir.no_lanes() && !is_always;
            *gathered = if is_first { lanes } else { cx.mir.mask_op(MaskOp::Or, &[*gathered, lanes]) };
        }
        if !is_always {
            cx.mir.set_exec(staying, &[exec, mask]);
            self.note_break(cx, value, condition);
            return self.skip_if_empty(cx, true);
        }
        // The end of an `if` that all leave sets EXEC without reading it.
        let (goal, _) = self.resume_point(cx);
        if !matches!(goal, Goal::End(depth) if is_if_that_all_leave(cx, self.open[depth].region)) {
            cx.mir.set_exec(MaskOp::Move, &[cx.mir.no_lanes()]);
        }
        self.jump(cx, goal, false);
    }

    fn end(&mut self, cx: &mut Context, region: Region) {
        let (depth, data) = (self.depths[region], cx.facts.function.region(region));
        let is_if = cx.facts.function.op(data.begin) == Op::If(region);
        match cx.facts.function.op(data.begin) {
            Op::Loop(_) if self.is_reachable => self.repeat(cx, depth),
            _ => self.fall_out(cx, depth, if is_if { data.otherwise.is_some().into() } else { data.breaks as usize }),
        }
        cx.mir.copies.leave();
        let Some(open) = self.open.pop_if(|open| open.region == region) else { return cx.fail("regions do not nest") };
        let (is_divergent, has_escapes) = (is_divergent(cx, region), has_escapes(cx, region));
        let gathers = is_divergent && has_escapes && !is_if;
        self.arrive(cx, &open.end, open.outer_masks + usize::from(gathers));
        let waiting = if gathers { self.masks.remove(open.outer_masks) } else { open.saved };
        if !is_divergent || !self.is_reachable || is_last(cx, region) {
            return;
        }
        if has_escapes && !is_if_that_all_leave(cx, region) {
            cx.mir.set_exec(MaskOp::Or, &[cx.mir.exec(), waiting]);
        } else {
            cx.mir.set_exec(MaskOp::Move, &[waiting]);
            cx.mir.copy_of_exec = Some(waiting);
        }
        phis::restore_bools(cx, data.end);
        if has_escapes {
            self.stop_stranded_helpers(cx, region);
            self.skip_if_empty(cx, false);
        }
    }
}
