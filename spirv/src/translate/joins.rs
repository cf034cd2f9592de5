//! Paths that meet within a construct, before its merge block, as those of `if (a || b)` may.
//!
//! Each such block becomes the end of a region that is opened at the construct's header, so a branch to it is a break.

use super::context::Translator;
use super::flow::ControlFlow;
use super::frames::{ConstructFrame, Incoming, JoinSearch, Role};
use super::phis;
use crate::error::Result;
use crate::ids::LabelId;
use spirv::Op;

/// Opens the regions for the joins of a construct whose header branches to `sides`, and says whether it has any.
/// If so, a branch to `merge` is a break too.
pub(super) fn open(
    t: &mut Translator,
    flow: &mut ControlFlow,
    sides: [LabelId; 2],
    merge: Option<LabelId>,
) -> Result<bool> {
    let (mut search, blamed) = (std::mem::take(&mut flow.search), t.offset);
    if count_edges(t, flow, &mut search, sides, merge)? {
        order_joins(flow, &mut search, sides);
    }
    t.offset = blamed;
    for (block, _) in search.edges.drain(..) {
        flow.state_mut(block).incoming = Incoming::default();
    }
    let has_joins = !search.joins.is_empty();
    for block in merge.filter(|_| has_joins).into_iter().chain(search.joins.drain(..).rev()) {
        phis::declare(t, flow, block)?;
        let region = t.b.begin_block();
        let claim = flow.claim(block, Role::Leaves(region));
        flow.push(ConstructFrame::Join(claim))?;
    }
    flow.search = search;
    Ok(has_joins)
}

/// Where a block leads, or the construct that it is the header of. Two equal targets are one.
pub(super) fn successors(t: &mut Translator, flow: &mut ControlFlow, block: LabelId) -> Result<[Option<LabelId>; 2]> {
    let tail = t.visit(t.directory.blocks[block].tail)?;
    let [first, second] = match tail.op {
        Op::SelectionMerge | Op::LoopMerge | Op::Branch => [flow.target(t, tail.id(0)?)?; 2],
        Op::BranchConditional => [flow.target(t, tail.id(1)?)?, flow.target(t, tail.id(2)?)?],
        _ => return Ok([None; 2]),
    };
    Ok([Some(first), (second != first).then_some(second)])
}

/// Lists the construct's outermost blocks, and says whether any has several edges to it.
fn count_edges(
    t: &mut Translator,
    flow: &mut ControlFlow,
    search: &mut JoinSearch,
    sides: [LabelId; 2],
    merge: Option<LabelId>,
) -> Result<bool> {
    let mut has_joins = false;
    search.pending.extend(sides);
    while let Some(block) = search.pending.pop() {
        if Some(block) == merge || flow.state(block).role != Role::None {
            continue;
        }
        let incoming = &mut flow.state_mut(block).incoming;
        incoming.edges += 1;
        has_joins |= incoming.edges > 1;
        if incoming.edges == 1 {
            incoming.index = search.edges.len();
            let successors = successors(t, flow, block)?;
            search.edges.push((block, successors));
            search.pending.extend(successors.into_iter().flatten());
        }
    }
    Ok(has_joins)
}

/// A block in a circle is left out, and refused when it is entered again.
fn order_joins(flow: &mut ControlFlow, search: &mut JoinSearch, sides: [LabelId; 2]) {
    search.pending.extend(sides);
    while let Some(block) = search.pending.pop() {
        let incoming = &mut flow.state_mut(block).incoming;
        if incoming.edges == 0 {
            continue;
        }
        incoming.ordered += 1;
        if incoming.ordered == incoming.edges {
            search.joins.extend((incoming.edges > 1).then_some(block));
            search.pending.extend(search.edges[incoming.index].1.into_iter().flatten());
        }
    }
}
