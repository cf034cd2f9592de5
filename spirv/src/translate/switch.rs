//! `OpSwitch`. The cases are read in an order in which each falls only into the next.

use super::context::Translator;
use super::flow::ControlFlow;
use super::frames::{ConstructFrame, Next, Role, SwitchFrame};
use super::{joins, phis};
use crate::error::{Result, require};
use crate::ids::LabelId;
use crate::words::{RawInst, literal};
use gcnc_ir::builder;

pub(super) fn begin(t: &mut Translator, flow: &mut ControlFlow, inst: RawInst, merge: LabelId) -> Result<Next> {
    let (selector, default) = (t.scalar(inst.id(0)?)?, flow.target(t, inst.id(1)?)?);
    require!(t.b.ty(selector).is_int(), "the selector is not an integer");
    let width = t.b.ty(selector).bits().div_ceil(32) as usize;
    require!(inst.rest(2).len().is_multiple_of(width + 1), "a case is cut short");
    let read_case = |case: &[u32]| Ok((flow.target(t, case[width].into())?, literal(&case[..width])));
    let mut values = inst.rest(2).chunks(width + 1).map(read_case).collect::<Result<Vec<_>>>()?;
    let mut order: Vec<LabelId> = values.iter().rev().map(|&(target, _)| target).collect();
    values.sort_unstable();
    t.spend(values.len())?;
    // A target that is listed again stands at its last place, after any case that falls into it.
    let mut is_listed = vec![false; values.len()];
    order.retain(|&target| {
        !std::mem::replace(&mut is_listed[values.partition_point(|&(block, _)| block < target)], true)
    });

    // A phi is only read where an edge arrives, and any later edge writes it again.
    phis::declare(t, flow, merge)?;
    let targets = || values.chunk_by(|x, y| x.0 == y.0).map(|cases| cases[0].0).chain([default]);
    targets().try_for_each(|target| phis::write(t, flow, flow.position.block, target))?;
    let built = builder::Switch::begin(t.b, selector);
    let (merge, case) = (flow.claim(merge, Role::Leaves(built.label())), Role::Case(flow.frames.len()));
    for target in targets() {
        if flow.state(target).role == Role::None {
            flow.state_mut(target).role = case;
        }
    }
    if !order.contains(&default) {
        let successor = if flow.state(default).role == case { case_after(t, flow, default, case)? } else { None };
        let position = order.iter().rposition(|&target| Some(target) == successor).map_or(0, |position| position + 1);
        order.insert(position, default);
    }
    let is_done = vec![false; values.len()];
    let switch = SwitchFrame {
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
    next_case(t, flow, Box::new(switch))
}

/// The case that the one at `start` falls into. Only its outermost blocks can branch there.
fn case_after(t: &mut Translator, flow: &mut ControlFlow, start: LabelId, case: Role) -> Result<Option<LabelId>> {
    let (mut block, blamed) = (start, t.offset);
    for _ in t.directory.functions[flow.position.function].blocks.clone() {
        let targets = joins::successors(t, flow, block)?;
        let with_role = |role| targets.into_iter().flatten().find(|&target| flow.state(target).role == role);
        match (with_role(case), with_role(Role::None)) {
            (None, Some(onward)) => block = onward,
            (found, _) => {
                t.offset = blamed;
                return Ok(found);
            }
        }
    }
    t.offset = blamed;
    Ok(None)
}

/// Ends the current case, if there is one, and starts the next or ends the switch.
pub(super) fn next_case(t: &mut Translator, flow: &mut ControlFlow, mut switch: Box<SwitchFrame>) -> Result<Next> {
    if std::mem::replace(&mut switch.is_in_case, true) {
        switch.built.end_case(t.b, switch.falls_into.is_some());
        flow.state_mut(switch.merge.block).role = Role::Leaves(switch.built.label());
    }
    let Some(target) = switch.falls_into.take().or_else(|| switch.next_target()) else {
        t.b.end();
        return Ok(flow.release(t.ids.activation, switch.merge));
    };
    let own = switch.values_of(target);
    switch.is_done[own.clone()].fill(true);
    if target == switch.default {
        switch.is_default_done = true;
        let later = switch.values.iter().zip(&switch.is_done).filter(|(_, is_done)| !**is_done);
        switch.built.begin_default(t.b, later.map(|(&(_, value), _)| value));
    } else {
        switch.built.begin_case(t.b, switch.values[own].iter().map(|&(_, value)| value));
    }
    if flow.state(target).role == Role::Case(flow.frames.len()) {
        flow.state_mut(target).role = Role::None;
    }
    if t.b.is_reachable() {
        flow.state_mut(target).reached = t.ids.activation;
    }
    flow.push(ConstructFrame::Switch(switch))?;
    Ok(Next::Arrive(target))
}
