//! Ballots, and moves between lanes.

use super::context::Context;
use super::descriptors::passed_regs;
use crate::mir::{MirBuilder, ValueRegs, valu};
use crate::opcodes::{self, QUAD_LANES, ROW_LANES, SWIZZLE_LANES, may_cross_halves, quad_xor, swizzle_xor};
use gcnc_ir::{Op, Value};
use gcnc_machine::function::{Element, RegClass};
use gcnc_machine::isa::{DppControl, Modifiers, Opcode::*};
use gcnc_machine::target::{Capabilities, MaskOp};

pub fn ballot(cx: &mut Context, condition: Value, ballot: Value) -> ValueRegs {
    let (mask, mir) = (cx.values.element(condition), &mut cx.mir);
    // The result has 64 bits, whatever the wave's size.
    let (dwords, exec) = (usize::from(mir.wave().mask_dwords()), mir.exec());
    let bits = ValueRegs::from_fn(2, |half| if half < dwords { mir.sgpr() } else { Element::Const(0) });
    // A vector compare leaves zeros for inactive lanes.
    let is_compare = matches!(cx.facts.function.op(condition), Op::Alu(alu) if alu.is_comparison())
        && !cx.facts.is_scalar(condition);
    if is_compare && cx.facts.are_together(condition, ballot) && cx.facts.whole_quads().end == 0 {
        mir.out.copy(&bits.elements()[..dwords], &[mask]);
    } else {
        mir.out.inst(mir.wave().opcode(MaskOp::And)).results(&bits.elements()[..dwords]).operand(mask).operand(exec);
    }
    bits
}

pub fn inverse_ballot(cx: &mut Context, bits: Value) -> Element {
    let (regs, mir) = (cx.values.regs(bits), &mut cx.mir);
    if !cx.facts.is_divergent(bits) {
        let (halves, class) = (mir.in_sgprs(regs), RegClass::lane_mask(mir.wave()));
        return mir.join(class, &halves.elements()[..class.dwords().into()]).into();
    }
    // Each lane has a mask of its own. A bit field's offset is taken modulo the bits of a dword.
    let lane = lane_id(mir);
    let is_low = valu::op(mir, v_cmp_gt_u32, &[Element::Const(u32::BITS), lane]);
    let half = valu::op(mir, v_cndmask_b32, &[regs.high(), regs.low(), is_low]);
    let bit = valu::op(mir, v_bfe_u32, &[half, lane, Element::Const(1)]);
    valu::op(mir, v_cmp_ne_u32, &[Element::Const(0), bit])
}

pub fn count_below(mir: &mut MirBuilder, bits: ValueRegs) -> Element {
    let steps =
        [v_mbcnt_lo_u32_b32, v_mbcnt_hi_u32_b32].into_iter().zip(bits.elements()).take(mir.wave().mask_dwords().into());
    steps.fold(Element::Const(0), |count, (opcode, &half)| valu::op(mir, opcode, &[half, count]))
}

/// A lane's number is the number of lanes below it.
pub fn lane_id(mir: &mut MirBuilder) -> Element {
    count_below(mir, ValueRegs::pair(Element::Const(u32::MAX), Element::Const(u32::MAX)))
}

pub fn shuffle(cx: &mut Context, shuffled: Value, lane: Value) -> Element {
    let source = cx.values.element(shuffled);
    if !cx.facts.is_divergent(shuffled) {
        return source;
    }
    match swizzle_xor(cx.facts.function, lane) {
        Some(xor @ ..QUAD_LANES) => return quad_shuffle(cx, shuffled, quad_xor(xor)),
        Some(xor @ ..ROW_LANES) if cx.mir.target.has(Capabilities::DPP8) => {
            return move_by_dpp(&mut cx.mir, source, DppControl::RowXmask(xor));
        }
        Some(xor) => return swizzle(&mut cx.mir, source, opcodes::swizzle_flipping(xor)),
        None => {}
    }
    let source = cx.mir.in_vgpr(source);
    // Without the instruction, lowering has left only uniform lanes, even if the analysis gave up on them.
    if !cx.facts.is_divergent(lane) || !cx.mir.target.has(Capabilities::BPERMUTE) {
        return read_lane(cx, source, lane);
    }
    // A lane is named by the address of its dword.
    let address = valu::op(&mut cx.mir, v_lshlrev_b32, &[Element::Const(2), cx.values.element(lane)]);
    let result = cx.mir.vgpr();
    cx.mir.out.inst(ds_bpermute_b32).result(result).operand(address).operand(source);
    // Without the instruction that swaps the halves, lowering has left no lane that lies in the other.
    let target = cx.mir.target;
    if !may_cross_halves(cx.facts.function, lane, target) || !v_permlane64_b32.is_on(target) {
        return result;
    }
    let far = permute_other_half(cx, address, source);
    let own = lane_id(&mut cx.mir);
    let distance = valu::op(&mut cx.mir, v_xor_b32, &[cx.values.element(lane), own]);
    let is_near = valu::op(&mut cx.mir, v_cmp_gt_u32, &[Element::Const(SWIZZLE_LANES.into()), distance]);
    valu::op(&mut cx.mir, v_cndmask_b32, &[far, result, is_near])
}

/// Permutes `source` with the halves of the wave exchanged. The lanes that pass a value on may be inactive ones.
fn permute_other_half(cx: &mut Context, address: Element, source: Element) -> Element {
    let ([data, addresses], mir) = ([0, 1].map(|number| cx.linear_temporary(number)), &mut cx.mir);
    mir.out.copy(&[data], &[source]);
    mir.out.copy(&[addresses], &[address]);
    let active = mir.mask_op(MaskOp::OrSaveExec, &[mir.all_lanes()]);
    mir.out.inst(v_permlane64_b32).result(data).operand(data);
    mir.out.inst(ds_bpermute_b32).result(data).operand(addresses).operand(data);
    mir.set_exec(MaskOp::Move, &[active]);
    let result = mir.vgpr();
    mir.out.copy(&[result], &[data]);
    result
}

/// A dword of the lane that the first active one names.
fn read_lane(cx: &mut Context, source: Element, lane: Value) -> Element {
    let lane = match cx.mir.in_sgpr(cx.values.element(lane)) {
        // The hardware takes the low bits too, and so the constant is an inline one.
        Element::Const(lane) => Element::Const(lane % cx.mir.wave().lanes()),
        lane => lane,
    };
    let result = cx.mir.sgpr();
    cx.mir.out.inst(v_readlane_b32).result(result).operand(source).operand(lane);
    result
}

/// The address of another lane's descriptor.
pub fn shuffle_handle(cx: &mut Context, handle: Value, lane: Value) -> ValueRegs {
    let address = passed_regs(cx, handle);
    if !cx.facts.is_divergent(handle) {
        return address;
    }
    ValueRegs::from_fn(2, |half| {
        let dword = cx.mir.in_vgpr(address.elements()[half]);
        let dword = read_lane(cx, dword, lane);
        if cx.facts.is_divergent(lane) { cx.mir.in_vgpr(dword) } else { dword }
    })
}

pub fn quad_any(cx: &mut Context, condition: Value) -> Element {
    let holds = cx.mir.mask_op(MaskOp::And, &[cx.values.element(condition), cx.mir.exec()]);
    cx.mir.mask_op(MaskOp::WholeQuads, &[holds])
}

pub fn quad_shuffle(cx: &mut Context, shuffled: Value, pattern: u8) -> Element {
    let (source, mir) = (cx.values.element(shuffled), &mut cx.mir);
    if !cx.facts.is_divergent(shuffled) {
        return source;
    }
    if !mir.target.has(Capabilities::DPP) {
        return swizzle(mir, source, opcodes::swizzle_in_quad(pattern));
    }
    move_by_dpp(mir, source, DppControl::QuadPerm(pattern))
}

pub fn move_by_dpp(mir: &mut MirBuilder, source: Element, control: DppControl) -> Element {
    let (result, modifiers) = (mir.vgpr(), Modifiers::dpp(control));
    valu::op_into(mir, v_mov_b32, [result.into(), ValueRegs::NONE], &[source.into()], modifiers);
    result
}

fn swizzle(mir: &mut MirBuilder, source: Element, pattern: Modifiers) -> Element {
    let (source, result) = (mir.in_vgpr(source), mir.vgpr());
    mir.out.inst(ds_swizzle_b32).result(result).operand(source).modifiers(pattern);
    result
}
