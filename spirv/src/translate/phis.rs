//! `OpPhi`. A block's phis are variables, which each edge writes and the block reads.

use super::budget::WORDS_PER_STEP;
use super::context::Translator;
use super::flow::ControlFlow;
use super::memory;
use crate::error::{Result, invalid, require};
use crate::ids::{Id, LabelId};
use crate::words::RawInst;
use gcnc_ir::{Type, Variable};
use spirv::Op;

/// Visits each phi of a block, with its type and the first of its variables. Returns how many variables they have.
#[inline]
fn each_phi(
    t: &mut Translator,
    flow: &mut ControlFlow,
    block: LabelId,
    mut visit: impl FnMut(&mut Translator, &mut ControlFlow, RawInst, Type, Variable) -> Result<()>,
) -> Result<u32> {
    let (scanned, blamed) = (t.directory.blocks[block], t.offset);
    let (mut offset, mut count) = (scanned.start, 0u32);
    while offset < scanned.phis_end {
        t.offset = offset;
        t.spend(1)?;
        let inst = RawInst::at(t.words, offset)?;
        if inst.op == Op::Phi {
            let (ty, variable) = (t.result_type(inst)?, flow.state(block).variables.offset(count));
            count = count.saturating_add(t.types.scalar_count(ty)?);
            visit(t, flow, inst, ty, variable)?;
            t.check_builder()?;
        }
        offset = inst.end();
    }
    t.offset = blamed;
    Ok(count)
}

/// Declares a block's variables, unless a construct has done so further out.
pub(super) fn declare(t: &mut Translator, flow: &mut ControlFlow, block: LabelId) -> Result<()> {
    let activation = t.ids.activation;
    if std::mem::replace(&mut flow.state_mut(block).has_variables, activation) != activation {
        let count = each_phi(t, flow, block, |_, _, _, _, _| Ok(()))?;
        flow.state_mut(block).variables = t.b.declare(count);
    }
    Ok(())
}

pub(super) fn write(t: &mut Translator, flow: &mut ControlFlow, from: LabelId, to: LabelId) -> Result<()> {
    let [source, target] = [from, to].map(|block| &t.directory.blocks[block]);
    if target.phis_end == target.start {
        return Ok(());
    }
    declare(t, flow, to)?;
    each_phi(t, flow, to, |t, flow, inst, ty, variable| {
        // Edges are mostly taken in the order in which they are listed.
        let (pairs, _) = inst.rest(2).as_chunks::<2>();
        let start = flow.state(to).last_edge.min(pairs.len());
        let mut search = (start..pairs.len()).chain(0..start).zip(0..);
        let Some((edge, steps)) = search.find(|&(edge, _)| Id::from(pairs[edge][1]) == source.label) else {
            invalid!("the phi has no value for {}", source.label)
        };
        t.spend(steps / WORDS_PER_STEP)?;
        flow.state_mut(to).last_edge = edge;
        let [value, _] = pairs[edge];
        let (span, found) = t.value(value.into())?;
        require!(found == ty, "{} does not have the phi's type", Id::from(value));
        memory::write_variables(t, variable, span)
    })?;
    Ok(())
}

pub(super) fn read(t: &mut Translator, flow: &mut ControlFlow, block: LabelId) -> Result<()> {
    each_phi(t, flow, block, |t, flow, inst, ty, variable| {
        require!(flow.state(block).has_variables == t.ids.activation, "a phi stands in the first block");
        let span = memory::read_variables(t, variable, ty)?;
        t.bind(inst, span, ty)
    })?;
    Ok(())
}
