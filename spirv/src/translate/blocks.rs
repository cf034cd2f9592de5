//! Takes an edge, and enters a block.

use super::context::Translator;
use super::flow::ControlFlow;
use super::frames::{ConstructFrame, LoopFrame, Next, Role};
use super::phis;
use crate::error::{Result, require};
use crate::ids::{Activation, LabelId};
use gcnc_ir::{LocationId, Unrolling};
use spirv::LoopControl;

pub(super) fn take_edge(t: &mut Translator, flow: &mut ControlFlow, from: LabelId, to: LabelId) -> Result<Next> {
    if !t.b.is_reachable() {
        return Ok(Next::Stop);
    }
    phis::write(t, flow, from, to)?;
    flow.state_mut(to).reached = t.ids.activation;
    Ok(Next::Arrive(to))
}

pub(super) fn enter(t: &mut Translator, flow: &mut ControlFlow, block: LabelId) -> Result<Next> {
    let (scanned, activation) = (t.directory.blocks[block], t.ids.activation);
    let last = std::mem::replace(&mut flow.state_mut(block).entered, activation);
    require!(last != activation, "the control flow to {} is not structured", scanned.label);
    flow.position.block = block;
    t.store.matrix_products.clear();
    if scanned.is_loop_header {
        begin_loop(t, flow, block, scanned.tail)?;
    }
    t.set_location(LocationId::default());
    phis::read(t, flow, block)?;
    Ok(Next::Run(scanned.start))
}

fn begin_loop(t: &mut Translator, flow: &mut ControlFlow, header: LabelId, offset: u32) -> Result<()> {
    let inst = t.visit(offset)?;
    let (merge, continue_target) = (flow.target(t, inst.id(0)?)?, flow.target(t, inst.id(1)?)?);
    require!(merge != header && merge != continue_target, "the loop's merge block is part of the loop");
    phis::declare(t, flow, merge)?;
    let label = t.b.begin_loop();
    let control = LoopControl::from_bits_retain(inst.word(2)?);
    if control.contains(LoopControl::DONT_UNROLL) {
        t.b.set_unrolling(label, Unrolling::Unwanted);
    } else if control.contains(LoopControl::UNROLL) {
        t.b.set_unrolling(label, Unrolling::Wanted);
    }
    phis::declare(t, flow, continue_target)?;
    flow.state_mut(continue_target).reached = Activation::default();
    let body = t.b.begin_block();
    let merge = flow.claim(merge, Role::Leaves(label));
    let continue_target = Some(flow.claim(continue_target, Role::Leaves(body)));
    flow.push(ConstructFrame::Loop(LoopFrame { label, header, merge, continue_target }))
}
