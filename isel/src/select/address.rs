//! The operands of an access by address: a scalar base, a 32-bit offset in a register, and the instruction's field.

use super::context::Context;
use super::descriptors;
use super::memory::offset_register;
use super::sequences::wide_sum;
use crate::analysis::Group;
use crate::mir::ValueRegs;
use crate::mir::smem::{self, ScalarBase};
use gcnc_ir::{Alu, Value};
use gcnc_machine::function::{Bank, Element};

fn wide_constant(number: i64) -> ValueRegs {
    ValueRegs::pair(Element::Const(number as u32), Element::Const((number >> 32) as u32))
}

fn widened(word: Element) -> ValueRegs {
    ValueRegs::pair(word, Element::Const(0))
}

/// Parts what the field cannot hold of a group's constant: what its offset register adds to the root, and what is left
/// for the base. The register takes it if that cannot wrap.
fn part_far(cx: &Context, group: &Group, far: i64) -> (u32, i64) {
    let root_max = group.root.map_or(0, |root| cx.facts.range(root).max);
    match u32::try_from(far) {
        Ok(far) if group.anchor == 0 && root_max.checked_add(far).is_some() => (far, 0),
        _ => (group.anchor as u32, far),
    }
}

/// The scalar base, if any, the VGPRs and the immediate of a `global_` instruction.
pub fn of_vector_access(cx: &mut Context, group: &Group, address: Value) -> (ValueRegs, ValueRegs, i32) {
    let max = i64::from(cx.mir.target.max_global_offset());
    let immediate = if (!max..0).contains(&group.offset) { group.offset } else { group.offset & max };
    let (mut regs, far) = (cx.values.regs(address), group.offset - immediate);
    let is_scalar = cx.facts.is_scalar(address);
    let (addend, far) = if is_scalar { part_far(cx, group, far) } else { (group.anchor as u32, far) };
    if far != 0 {
        regs = wide_sum(&mut cx.mir, Alu::IAdd, regs, wide_constant(far), is_scalar);
    }
    if is_scalar {
        return (regs, offset_register(cx, group, addend, Bank::Vgpr).into(), immediate as i32);
    }
    if group.root.is_some() {
        let offset = offset_register(cx, group, addend, Bank::Vgpr);
        regs = wide_sum(&mut cx.mir, Alu::IAdd, regs, widened(offset), false);
    }
    (ValueRegs::NONE, regs, immediate as i32)
}

/// Fills `results` on the scalar unit, which drops the two low bits of each part of an address.
pub fn scalar_load(cx: &mut Context, group: &Group, address: Value, results: &[Element]) {
    let mut base = descriptors::first_lanes_regs(cx, address);
    let fits = group.offset % 4 == 0 && (0..=cx.mir.target.limits.max_smem_offset.into()).contains(&group.offset);
    let (immediate, far) = if fits { (group.offset, 0) } else { (0, group.offset) };
    if far != 0 {
        base = cx.mir.scalar_sum(base, wide_constant(far));
    }
    let mut offset = group.root.map(|_| offset_register(cx, group, group.anchor as u32, Bank::Sgpr));
    let is_aligned = group.anchor % 4 == 0 && group.root.is_none_or(|root| cx.facts.range(root).zeros >= 2);
    if let Some(unaligned) = offset.take_if(|offset| !is_aligned || matches!(offset, Element::Const(_))) {
        base = cx.mir.scalar_sum(base, widened(unaligned));
    }
    smem::load(&mut cx.mir, ScalarBase::Address(base), offset, immediate as u32, results);
}
