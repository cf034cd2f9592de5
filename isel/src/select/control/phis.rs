//! The phis of the IR's values.
//!
//! Lanes reach the end of a divergent region at different times, so its phis are VGPRs, which each lane writes for
//! itself. A bool travels there as a number, and becomes a lane mask again once all have arrived.

use crate::mir::{ValueRegs, valu};
use crate::select::context::Context;
use crate::select::descriptors::passed_regs;
use crate::select::phi_constants::PhiConstants;
use gcnc_ir::{Type, Value};
use gcnc_machine::function::{BlockId, Element, RegClass};
use gcnc_machine::isa::Opcode::{v_cmp_ne_u32, v_cndmask_b32};

/// Makes the phis after `marker`, at the top of `block`.
pub fn define(cx: &mut Context, marker: Value, block: BlockId, is_divergent: bool) {
    for phi in cx.facts.function.phis(marker) {
        let (class, len) = cx.shape(phi);
        let class = if is_divergent { RegClass::VGPR } else { class };
        cx.values.set(phi, ValueRegs::from_fn(len, |_| cx.mir.out.phi(block, class).into()));
    }
}

/// Says what the phis after `marker` are when `block` is entered from here: their operand number `way`.
pub fn pass(cx: &mut Context, constants: &PhiConstants, marker: Value, way: usize, block: BlockId) {
    let function = cx.facts.function;
    for phi in function.phis(marker) {
        let (results, operand) = (cx.values.regs(phi), function.operand(phi, way));
        let mut given = passed_regs(cx, operand);
        if let Some(register) = constants.register(phi, operand) {
            given = register.into();
        } else if function.ty(phi) == Type::BOOL && cx.mir.is_vgpr(results.low()) {
            given = match given.low() {
                mask @ Element::Value(_) => {
                    valu::op(&mut cx.mir, v_cndmask_b32, &[Element::Const(0), Element::Const(1), mask])
                }
                constant => Element::Const((constant != cx.mir.no_lanes()).into()),
            }
            .into();
        }
        debug_assert_eq!(results.elements().len(), given.elements().len());
        let out = &mut *cx.mir.out;
        for (result, &element) in results.elements().iter().filter_map(|result| result.value()).zip(given.elements()) {
            out.phi_input(result, out.current_block(), block, element);
        }
    }
}

/// Makes lane masks of the bools that have come out of a divergent region.
pub fn restore_bools(cx: &mut Context, marker: Value) {
    let function = cx.facts.function;
    for phi in function.phis(marker).filter(|&phi| function.ty(phi) == Type::BOOL) {
        let mask = valu::op(&mut cx.mir, v_cmp_ne_u32, &[Element::Const(0), cx.values.element(phi)]);
        cx.values.set(phi, mask.into());
    }
}
