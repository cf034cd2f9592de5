//! Follows structured control flow, with an explicit stack.
//!
//! Each open construct gives a role to the blocks that end it. A branch to a block without a role goes straight on
//! there; one to a block with a role ends the current side, and the innermost construct decides what is next.

use super::context::Translator;
use super::flow::ControlFlow;
use super::frames::{ConstructFrame, LoopFrame, Next, Role, SelectionFrame};
use super::{blocks, calls, dispatch, joins, phis, switch};
use crate::error::{Result, invalid, require};
use crate::ids::{Id, LabelId};
use crate::words::RawInst;
use gcnc_ir::{Type, Value};
use spirv::Op;

/// Reads the entry point's function, and all that it calls.
pub(super) fn walk(t: &mut Translator, flow: &mut ControlFlow, function: Id) -> Result<()> {
    let mut next = calls::call(t, flow, function, None)?;
    loop {
        next = match next {
            Next::Run(offset) => run(t, flow, offset)?,
            Next::Arrive(block) => arrive(t, flow, block)?,
            Next::Stop => stop(t, flow)?,
            Next::Done => return Ok(()),
        };
    }
}

/// Reads up to the end of the block, or to a call.
fn run(t: &mut Translator, flow: &mut ControlFlow, mut offset: u32) -> Result<Next> {
    let mut merge = None;
    loop {
        let inst = t.visit(offset)?;
        match inst.op {
            Op::SelectionMerge => merge = Some(flow.target(t, inst.id(0)?)?),
            Op::LoopMerge => {}
            Op::Branch => {
                let target = flow.target(t, inst.id(0)?)?;
                return blocks::take_edge(t, flow, flow.position.block, target);
            }
            Op::BranchConditional => return conditional(t, flow, inst, merge),
            Op::Switch => {
                let Some(merge) = merge else { invalid!("the switch has no OpSelectionMerge") };
                return switch::begin(t, flow, inst, merge);
            }
            Op::FunctionCall => return calls::call(t, flow, inst.id(2)?, Some(inst)),
            Op::Return | Op::ReturnValue => return calls::leave_function(t, flow, inst),
            Op::Kill | Op::TerminateInvocation => {
                return dispatch::leave_quad(t, gcnc_ir::Op::Discard).map(|()| Next::Stop);
            }
            Op::Unreachable => return Ok(Next::Stop),
            _ => dispatch::instruction(t, inst)?,
        }
        offset = inst.end();
    }
}

fn arrive(t: &mut Translator, flow: &mut ControlFlow, block: LabelId) -> Result<Next> {
    let label = t.directory.blocks[block].label;
    match flow.state(block).role {
        _ if !t.b.is_reachable() => {}
        Role::None => return blocks::enter(t, flow, block),
        Role::Leaves(region) => t.b.break_to(region),
        Role::Joins(frame) | Role::Case(frame) if frame != flow.anchor() => {
            invalid!("the branch to {label} leaves a construct other than by its merge block")
        }
        Role::Joins(_) => {}
        Role::Case(frame) => flow.fall_into(frame, block)?,
    }
    Ok(Next::Stop)
}

fn conditional(t: &mut Translator, flow: &mut ControlFlow, inst: RawInst, mut merge: Option<LabelId>) -> Result<Next> {
    let (from, condition) = (flow.position.block, t.scalar(inst.id(0)?)?);
    let (if_true, if_false) = (flow.target(t, inst.id(1)?)?, flow.target(t, inst.id(2)?)?);
    require!(t.b.ty(condition) == Type::BOOL, "the condition is not a bool");
    let condition = if if_true == if_false { t.b.bool(true) } else { condition };
    let is_header = merge.is_some() || t.directory.blocks[from].is_loop_header;
    if is_header && joins::open(t, flow, [if_true, if_false], merge)? {
        merge = None;
    }
    let mut anchor = flow.frames.len();
    if merge.is_none() {
        if let Role::Leaves(_) = flow.state(if_false).role {
            let leaves = t.b.not(condition);
            return leave_or_go_on(t, flow, leaves, if_false, if_true);
        }
        if let Role::Leaves(_) = flow.state(if_true).role {
            return leave_or_go_on(t, flow, condition, if_true, if_false);
        }
        anchor = flow.anchor();
    }
    // The sides of a branch without a merge block may meet at an outer one, whose variables are declared already.
    if let Some(merge) = merge {
        phis::declare(t, flow, merge)?;
    }
    let merge = merge.map(|merge| flow.claim(merge, Role::Joins(anchor)));
    flow.push(ConstructFrame::Selection(SelectionFrame { merge, anchor, otherwise: Some((from, if_false)) }))?;
    t.b.begin_if(condition);
    blocks::take_edge(t, flow, from, if_true)
}

/// A conditional `break` or `continue` needs no frame.
fn leave_or_go_on(
    t: &mut Translator,
    flow: &mut ControlFlow,
    leaves: Value,
    exit: LabelId,
    onward: LabelId,
) -> Result<Next> {
    t.b.begin_if(leaves);
    blocks::take_edge(t, flow, flow.position.block, exit)?;
    arrive(t, flow, exit)?;
    t.b.end();
    blocks::take_edge(t, flow, flow.position.block, onward)
}

fn stop(t: &mut Translator, flow: &mut ControlFlow) -> Result<Next> {
    match flow.frames.pop() {
        None => Ok(Next::Done),
        Some(ConstructFrame::Call(call)) => calls::end_call(t, flow, call),
        Some(ConstructFrame::Switch(switch)) => switch::next_case(t, flow, switch),
        Some(ConstructFrame::Loop(frame)) => end_loop_part(t, flow, frame),
        Some(ConstructFrame::Join(claim)) => {
            t.b.end();
            Ok(flow.release(t.ids.activation, claim))
        }
        Some(ConstructFrame::Selection(mut selection)) => {
            if let Some((from, to)) = selection.otherwise.take() {
                flow.frames.push(ConstructFrame::Selection(selection));
                t.b.begin_else();
                return blocks::take_edge(t, flow, from, to);
            }
            t.b.end();
            Ok(selection.merge.map_or(Next::Stop, |merge| flow.release(t.ids.activation, merge)))
        }
    }
}

/// Goes from a loop's body to its continue construct, or from there to its merge block.
fn end_loop_part(t: &mut Translator, flow: &mut ControlFlow, mut frame: LoopFrame) -> Result<Next> {
    if let Some(continue_target) = frame.continue_target.take() {
        t.b.end();
        match flow.release(t.ids.activation, continue_target) {
            Next::Arrive(block) if block != frame.header => {
                flow.state_mut(frame.header).role = Role::Joins(flow.frames.len());
                flow.frames.push(ConstructFrame::Loop(frame));
                return Ok(Next::Arrive(block));
            }
            Next::Arrive(_) => {}
            _ => t.b.break_to(frame.label),
        }
    }
    flow.state_mut(frame.header).role = Role::None;
    t.b.end();
    Ok(flow.release(t.ids.activation, frame.merge))
}
