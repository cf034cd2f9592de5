//! Reads a pixel's attributes.
//!
//! Up to gfx10 the interpolating instructions read LDS themselves. From gfx11 a *parameter load* puts P0, P10 and P20
//! into the lanes of each quad, active or not, and the arithmetic reads across the quad. Where no lane of the wave is
//! waiting, that register is a value like any other but that it cannot be copied. Elsewhere it is a linear VGPR.

use super::context::Context;
use crate::mir::MirBuilder;
use gcnc_ir::{Attribute, Hardware, Op, Value};
use gcnc_machine::function::{Constraints, Element, InstFlags, RegClass};
use gcnc_machine::isa::{DppControl, Flags, Modifiers, Opcode::*};
use gcnc_machine::target::Capabilities;

/// How many parameters are loaded into linear VGPRs at once, so that their latencies overlap.
const MAX_BATCH: u8 = 4;
/// Times a lane's number, the DPP pattern in which a whole quad reads that lane.
const SAME_LANE_FOUR_TIMES: u8 = 0b01_01_01_01;

fn modifiers_of(Attribute { number, component }: Attribute) -> Modifiers {
    Modifiers::attribute(number, component)
}

/// P0 + i * P10, and then that + j * P20. `lanes_wait` says that the code lies in a divergent region.
pub fn interpolate(cx: &mut Context, attribute: Attribute, value: Value, lanes_wait: bool) -> Element {
    let [i, j] = [0, 1].map(|index| cx.mir.in_vgpr(cx.values.element(cx.facts.function.operand(value, index))));
    let (partial, result) = (cx.mir.vgpr(), cx.mir.vgpr());
    if cx.mir.target.has(Capabilities::PARAMETER_LOADS) {
        let parameters = parameters(cx, attribute, value, lanes_wait);
        for (opcode, result, weight, addend) in
            [(v_interp_p10_f32, partial, i, parameters), (v_interp_p2_f32_inreg, result, j, partial)]
        {
            cx.mir.out.inst(opcode).result(result).operand(parameters).operand(weight).operand(addend);
        }
        return result;
    }
    let (mir, modifiers) = (&mut cx.mir, modifiers_of(attribute));
    let apart =
        if v_interp_p1_f32.is_early_clobber(mir.target) { Constraints::EARLY_CLOBBER } else { Constraints::empty() };
    mir.out.inst(v_interp_p1_f32).results_with(&[partial], apart).operand(i).modifiers(modifiers);
    mir.out.inst(v_interp_p2_f32).result(result).operand(j).operand(partial).modifiers(modifiers);
    result
}

/// The three vertices lie in the places of P0, P10 and P20.
pub fn at_vertex(cx: &mut Context, attribute: Attribute, vertex: u8, value: Value, lanes_wait: bool) -> Element {
    let result = cx.mir.vgpr();
    if cx.mir.target.has(Capabilities::PARAMETER_LOADS) {
        let parameters = parameters(cx, attribute, value, lanes_wait);
        let broadcast = Modifiers::dpp(DppControl::QuadPerm(vertex * SAME_LANE_FOUR_TIMES)).with(Flags::FI);
        cx.mir.out.inst(v_mov_b32).result(result).operand(parameters).modifiers(broadcast);
    } else {
        // The selector numbers them 2, 0 and 1.
        let immediate = (Modifiers::P0 + i32::from(vertex)) % 3;
        cx.mir.out.inst(v_interp_mov_f32).result(result).modifiers(Modifiers { immediate, ..modifiers_of(attribute) });
    }
    result
}

/// The register with the parameters that `reader` needs.
fn parameters(cx: &mut Context, attribute: Attribute, reader: Value, lanes_wait: bool) -> Element {
    if !lanes_wait && !cx.convention.may_spill {
        let register = cx.mir.register(RegClass::QUAD_VGPR);
        load(&mut cx.mir, register, attribute);
        return register;
    }
    if let Some(&(_, register)) = cx.loaded_parameters.iter().find(|&&(other, _)| other == reader) {
        return register;
    }
    cx.loaded_parameters.clear();
    let function = cx.facts.function;
    for (number, reader) in (0..MAX_BATCH).zip(std::iter::successors(Some(reader), |&it| Some(function.next(it)))) {
        let Op::Hardware(Hardware::Interpolate(attribute) | Hardware::AttributeAt(attribute, _)) = function.op(reader)
        else {
            break;
        };
        let register = cx.linear_temporary(number);
        load(&mut cx.mir, register, attribute);
        cx.loaded_parameters.push((reader, register));
    }
    cx.linear_temporary(0)
}

fn load(mir: &mut MirBuilder, register: Element, attribute: Attribute) {
    mir.out.inst(lds_param_load).result(register).modifiers(modifiers_of(attribute)).flags(InstFlags::REORDERABLE);
}
