//! What a program before the rasteriser does with rings, and tells the fixed hardware.

use super::context::Context;
use super::descriptors;
use super::image::extracted_words;
use crate::mir::{Dwords, MirBuilder};
use crate::opcodes::{self, Path};
use gcnc_ir::{Message, RingStore, Value};
use gcnc_machine::function::{Element, InstFlags, RegClass};
use gcnc_machine::isa::WaitCounts;
use gcnc_machine::isa::{Flags, Modifiers, Opcode::*};
use gcnc_machine::target::{CacheAccess, Counter};

/// The immediate of `s_sendmsg` has the message, then a geometry shader's operation, then its stream.
const GS: i32 = 2;
const GS_DONE: i32 = 3;
const GS_ALLOC_REQ: i32 = 9;
const GS_OP_CUT: i32 = 1 << 4;
const GS_OP_EMIT: i32 = 2 << 4;
const STREAM_SHIFT: u32 = 8;

pub fn message(mir: &mut MirBuilder, message: Message) {
    let immediate = match message {
        Message::Emit(stream) => GS | GS_OP_EMIT | i32::from(stream) << STREAM_SHIFT,
        Message::Cut(stream) => GS | GS_OP_CUT | i32::from(stream) << STREAM_SHIFT,
        Message::Done => GS_DONE,
        Message::Allocate => GS_ALLOC_REQ,
    };
    mir.out.inst(s_sendmsg).modifiers(Modifiers::immediate(immediate)).flags(InstFlags::VOLATILE);
}

pub fn store(cx: &mut Context, RingStore { offset, is_indexed }: RingStore, value: Value) {
    let function = cx.facts.function;
    let [ring, lane_part, wave_offset, words @ ..] = function.operands(value) else {
        return cx.fail("a store has no data");
    };
    let (descriptor, lane_part) = (descriptors::of_handle(cx, *ring), cx.values.element(*lane_part));
    let wave_offset = cx.mir.in_sgpr(cx.values.element(*wave_offset));
    let (vgpr, flags) = match lane_part {
        _ if is_indexed => (cx.mir.in_vgpr(lane_part), Flags::IDXEN),
        Element::Const(0) => (Element::OFF, Flags::SLC),
        _ => (cx.mir.in_vgpr(lane_part), Flags::OFFEN | Flags::SLC),
    };
    let element = |&word: &Value| if function.is_undefined(word) { Element::Hole(1) } else { cx.values.element(word) };
    let mut data: Dwords = words.iter().map(element).collect();
    // A geometry shader often emits the same constant for each vertex.
    if let [word @ Element::Const(_)] = &mut data[..] {
        *word = cx.mir.in_vgpr(*word);
    }
    let Some(opcode) = opcodes::transfer(Path::Buffer, 4 * data.len() as u32, false) else {
        return cx.fail("the store has no opcode");
    };
    let cache = cx.mir.target.cache_flags(CacheAccess::Store { is_coherent: true, is_subdword: false });
    let mut inst = cx.mir.out.inst(opcode);
    inst.operand(descriptor).vector_operands(&[vgpr]).operand(wave_offset).vector_operands(&data);
    inst.modifiers(Modifiers::immediate(offset.into()).with(flags).with(cache));
}

/// The high byte of the offset of `ds_ordered_count` says that the wave lets the next one go on, and is done.
const RELEASE_AND_DONE: i32 = 0b11 << 8;

/// Waits for the group's turn, or ends it. Only the order matters, so nothing is counted.
pub fn ordered_turn(mir: &mut MirBuilder, number: Element, ends: bool) {
    let (number, nothing) = (mir.in_sgpr(number), mir.in_vgpr(Element::Const(0)));
    mir.scalar_into(s_mov_b32, Element::M0, &[number]);
    // What the turn guards must neither begin before it nor end after it.
    if ends {
        wait_for_gds(mir);
    }
    let modifiers = Modifiers::immediate(if ends { RELEASE_AND_DONE } else { 0 }).with(Flags::GDS);
    mir.out
        .inst(ds_ordered_count)
        .result(Element::Hole(1))
        .operand(nothing)
        .modifiers(modifiers)
        .flags(InstFlags::VOLATILE);
    if !ends {
        wait_for_gds(mir);
    }
}

fn wait_for_gds(mir: &mut MirBuilder) {
    let modifiers = WaitCounts::NONE.with(Counter::Lgkm, 0).modifiers(mir.target);
    mir.out.inst(s_waitcnt).modifiers(modifiers).flags(InstFlags::VOLATILE);
}

pub fn add_to_feedback_register(mir: &mut MirBuilder, buffer: u8, bytes: Element) -> Element {
    let (bytes, old) = (mir.in_vgpr(bytes), mir.vgpr());
    let mut inst = mir.out.inst(ds_add_gs_reg_rtn);
    inst.results(&[old, Element::Hole(1)]).operand(Element::OFF).operand(bytes);
    inst.modifiers(Modifiers::immediate(4 * i32::from(buffer)).with(Flags::GDS)).flags(InstFlags::VOLATILE);
    old
}

pub fn ordered_add(cx: &mut Context, value: Value) {
    let [address, offset, number, bytes] = [0, 1, 2, 3].map(|index| cx.facts.function.operand(value, index));
    let (address, offset) = (cx.mir.in_sgprs(cx.values.regs(address)), cx.mir.in_vgpr(cx.values.element(offset)));
    let (data, (words, _)) = ([number, bytes].map(|word| cx.values.element(word)), extracted_words(cx, value, 0b11));
    let returns = cx.mir.target.cache_flags(CacheAccess::Atomic { returns: true });
    let mut inst = cx.mir.out.inst(global_atomic_ordered_add_b64);
    inst.results(&words[..2]).operand(offset).operands(address.elements()).vector_operands(&data);
    inst.modifiers(Modifiers::NONE.with(returns)).flags(InstFlags::VOLATILE);
}

/// The mask of as many lanes as the width in a bit field's operand says.
pub fn first_lanes(mir: &mut MirBuilder, field: Element) -> Element {
    let (field, class) = (mir.in_sgpr(field), RegClass::lane_mask(mir.wave()));
    let mask = mir.register(class);
    // The field of `s_bfe_u32` cannot have all 32 bits.
    let results = [mask, Element::Hole(1)];
    let all = Element::uniform_mask(gcnc_machine::target::WaveSize::Wave64, true);
    mir.out.inst(s_bfe_u64).results(&results[..if class.dwords() == 1 { 2 } else { 1 }]).operand(all).operand(field);
    mask
}
