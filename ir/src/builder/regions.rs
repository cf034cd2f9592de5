//! Opens and closes regions, and stores breaks.
//!
//! An unconditional break is not stored at once. It waits, as the builder's [`PendingFlow`], for the region around it
//! to end, where it often turns out to be no more than falling through.

use super::error::{BuildError, NO_FRAME};
use super::frames::{Construct, FrameKind, Label, PendingFlow, RegionFrame, RegionSummary, UNSPECULATABLE};
use super::scopes::RegionExit;
use super::state::Builder;
use super::{emit, ssa};
use crate::limits::MAX_NESTING;
use crate::{Domains, Op, Region, Type, Value};

pub(super) fn open(b: &mut Builder, kind: FrameKind, marker: fn(Region) -> Op, operands: &[Value]) -> Label {
    if b.regions.frames.len() >= MAX_NESTING {
        b.fail(BuildError::Limit("nested regions", MAX_NESTING));
    }
    if !b.is_reachable() {
        b.regions.constructs.push(Construct::Unreachable);
        return Label { frame: usize::MAX, region: Region::default() };
    }
    let region = b.func.add_region();
    b.func.region_mut(region).begin = emit::append(b, marker(region), Type::VOID, operands, None);
    b.regions.constructs.push(Construct::Built);
    b.regions.frames.push(RegionFrame {
        kind,
        region,
        scope: b.scopes.enter(),
        journal_start: b.variables.journal_len(),
        outer_states: b.states,
        outer_summary: std::mem::take(&mut b.summary),
        loop_phis: Vec::new(),
        exits: Vec::new(),
        exit_values: Vec::new(),
        first_loop_exit: b.regions.loop_exits.len(),
    });
    Label { frame: b.regions.frames.len() - 1, region }
}

/// Stores a break from the current scope, with the variables as they are.
pub(super) fn emit_break(b: &mut Builder, target: usize, condition: Value) {
    let exit = record_exit(b, target);
    if !b.variables.loops.is_empty() {
        b.regions.loop_exits.push((target, exit));
    }
    let region = b.regions.frames[target].region;
    b.func.region_mut(region).breaks += 1;
    emit::append(b, Op::Break(region, exit), Type::VOID, &[condition], None);
    b.summary.add(RegionSummary { weight: UNSPECULATABLE, changes: Domains::LANES });
}

fn record_exit(b: &mut Builder, target: usize) -> u32 {
    let RegionFrame { exits, exit_values, journal_start, scope, .. } = &mut b.regions.frames[target];
    let (exit, first) = (exits.len() as u32, exit_values.len());
    b.variables.changes_since(*journal_start, *scope, |assigned| exit_values.push((exit, assigned)));
    let end = exit_values.len();
    ssa::may_merge(b, end - first);
    for index in first..end {
        let variable = b.regions.frames[target].exit_values[index].1.0;
        b.regions.frames[target].exit_values[index].1.1 = ssa::value_in_this_iteration(b, variable);
    }
    b.regions.frames[target].exits.push(RegionExit { scope: b.scopes.current(), time: b.scopes.now() });
    exit
}

pub(super) fn end_block(b: &mut Builder, frame: RegionFrame) {
    if frame.exits.is_empty() {
        b.func.remove(b.func.region(frame.region).begin);
        b.scopes.leave();
        b.scopes.dissolve(frame.scope);
        b.variables.absorb(frame.journal_start, b.scopes.current());
        b.summary.add(frame.outer_summary);
        return;
    }
    let (region, own) = (frame.region, b.regions.frames.len());
    b.regions.frames.push(frame);
    match b.flow {
        PendingFlow::Falls => {
            record_exit(b, own);
            b.func.region_mut(region).falls_through = true;
        }
        PendingFlow::Breaks(target) => {
            let always = b.bool(true);
            emit_break(b, target, always);
        }
        PendingFlow::Ends => {}
    }
    match b.regions.frames.pop() {
        Some(frame) => close(b, frame),
        None => b.fail(NO_FRAME),
    }
}

pub(super) fn end_loop(b: &mut Builder, mut frame: RegionFrame) {
    let (own, repeats) = (b.regions.frames.len(), b.is_reachable());
    let phis = ssa::finish_loop_phis(b, std::mem::take(&mut frame.loop_phis), repeats);
    b.variables.loops.pop();
    if !ssa::may_merge(b, phis.len().saturating_mul(b.regions.loop_exits.len() - frame.first_loop_exit)) {
        return;
    }
    // A break that came before a variable's first use in the loop still leaves with the value of that iteration.
    for &(target, exit) in b.regions.loop_exits[frame.first_loop_exit..].iter().filter(|(target, _)| *target <= own) {
        // The loop's own frame is off the stack already.
        let values = &mut b.regions.frames.get_mut(target).unwrap_or(&mut frame).exit_values;
        values.extend(phis.iter().map(|&assigned| (exit, assigned)));
    }
    b.regions.forget_loop_exits(&frame, !b.variables.loops.is_empty());
    if repeats {
        b.func.region_mut(frame.region).falls_through = true;
        b.summary.weight = UNSPECULATABLE;
        frame.loop_phis = phis;
        return close(b, frame);
    }
    // A loop that never repeats is a block.
    b.func.set_op(b.func.region(frame.region).begin, Op::Block(frame.region));
    if b.flow == PendingFlow::Breaks(own) {
        b.flow = PendingFlow::Falls;
    }
    end_block(b, frame);
}

fn close(b: &mut Builder, frame: RegionFrame) {
    b.regions.forget_loop_exits(&frame, !b.variables.loops.is_empty());
    b.variables.roll_back(frame.journal_start);
    for &assigned in &frame.loop_phis {
        ssa::forget_loop_phi(b, assigned);
    }
    b.scopes.leave();
    end_marker(b, frame.region);
    resume_after(b, &frame, b.summary);
    b.flow = if frame.exits.is_empty() { PendingFlow::Ends } else { PendingFlow::Falls };
    if b.is_reachable() {
        b.scopes.close(&[frame.scope], frame.region, &frame.exits);
        ssa::merge(b, frame.exits.len(), frame.exit_values.into_iter(), ssa::result_phi);
    }
}

pub(super) fn end_marker(b: &mut Builder, region: Region) {
    b.func.region_mut(region).end = emit::append(b, Op::End(region), Type::VOID, &[], None);
}

/// Takes up the summary and the states from before a region, less those that it changed.
pub(super) fn resume_after(b: &mut Builder, frame: &RegionFrame, inner: RegionSummary) {
    b.states = frame.outer_states;
    emit::set_states(b, inner.changes, Value::NONE);
    b.summary = frame.outer_summary;
    b.summary.add(inner);
}
