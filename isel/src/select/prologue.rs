//! What a function sets up once, at its start: M0, and the descriptors of scratch and of its constant data.

use super::context::Context;
use super::descriptors::raw_descriptor;
use crate::mir::smem::{self, ScalarBase};
use crate::mir::{MirBuilder, ValueRegs};
use gcnc_machine::function::{Element, RegClass, VReg};
use gcnc_machine::info::{Scratch, ScratchRing};
use gcnc_machine::isa::{Opcode::*, Operand, Reg};
use gcnc_machine::target::{Capabilities, MaskOp};

pub fn build(cx: &mut Context, table_words: &[u32]) {
    let (memory, mir) = (&cx.facts.order.memory, &mut cx.mir);
    debug_assert!(4 * memory.array_elements <= mir.out.info.shader.scratch_bytes, "the arrays do not fit scratch");
    if cx.convention.starts_without_lanes {
        mir.set_exec(MaskOp::Move, &[mir.all_lanes()]);
    }
    // This comes first, since some chips need an instruction between it and an interpolation.
    if let Some(register) = cx.convention.primitive_mask {
        debug_assert!(!memory.has_shared, "M0 cannot serve both attributes and LDS");
        let primitive_mask = mir.argument(Reg::sgprs(register, 1));
        mir.scalar_into(s_mov_b32, Element::M0, &[primitive_mask.into()]);
    }
    mir.out.scratch = cx.convention.scratch.map(|scratch| scratch_descriptor(mir, scratch));
    if memory.has_tables {
        mir.out.constant_data.extend(table_words.iter().flat_map(|word| word.to_le_bytes()));
        let (here, bytes) = (mir.sgpr_halves(), mir.out.constant_data.len() as u32);
        mir.out.inst(s_getpc_b64).results(here.elements());
        let start = mir.scalar_sum(here, ValueRegs::pair(Element::Fixed(Operand::constant_data(0)), Element::Const(0)));
        cx.tables = Some(raw_descriptor(cx, start, Element::Const(bytes)));
    }
    // M0 bounds LDS addresses. With no bound, the size that the group was given is the only one.
    if memory.has_shared && cx.mir.target.has(Capabilities::LDS_NEEDS_M0) {
        cx.mir.scalar_into(s_mov_b32, Element::M0, &[Element::Const(u32::MAX)]);
    }
}

/// The ring's descriptor, with the wave's offset added to its address.
fn scratch_descriptor(mir: &mut MirBuilder, Scratch { ring, sgpr, wave_offset }: Scratch) -> VReg {
    let base = mir.sgpr_halves();
    let mut rest = ValueRegs::pair(Element::Const(u32::MAX), Element::Const(mir.target.scratch_word()));
    let given = |mir: &mut MirBuilder, dwords| Element::from(mir.argument(Reg::sgprs(sgpr, dwords)));
    match ring {
        ScratchRing::Words => {
            let words = given(mir, 2);
            mir.out.copy(base.elements(), &[words]);
        }
        // Only the runtime knows the ring's size, and whether it needs ATC.
        ScratchRing::Descriptor => {
            let descriptor = given(mir, 4);
            rest = mir.sgpr_halves();
            mir.out.copy(&[base.low(), base.high(), rest.low(), rest.high()], &[descriptor]);
        }
        ScratchRing::Pointer => {
            let address = given(mir, 2);
            smem::load(mir, ScalarBase::Address(address.into()), None, 0, base.elements());
        }
        ScratchRing::InTable(offset) => {
            let (low, high) = (given(mir, 1), mir.high_half_of_pc());
            smem::load(mir, ScalarBase::Address(ValueRegs::pair(low, high)), None, offset, base.elements());
        }
    }
    let wave_offset = mir.argument(Reg::sgprs(wave_offset, 1));
    let own = mir.scalar_sum(base, ValueRegs::pair(wave_offset.into(), Element::Const(0)));
    mir.join(RegClass::sgprs(4), &[own.low(), own.high(), rest.low(), rest.high()])
}
