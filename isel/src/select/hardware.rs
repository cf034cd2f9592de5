//! The operations that the `abi` step makes: arguments, typed loads, attributes and exports.

use super::context::Context;
use super::image::extracted_words;
use super::{attributes, descriptors, exports, rings};
use crate::mir::smem::{self, ScalarBase};
use crate::mir::{MirBuilder, ValueRegs, valu};
use gcnc_ir::{Argument, Fetch, Hardware, Type, Value};
use gcnc_machine::function::{Element, InstFlags, RegClass};
use gcnc_machine::isa::{Flags, Modifiers, Opcode, Opcode::*, Reg};
use smallvec::SmallVec;

/// The SGPRs of an address.
const ADDRESS_DWORDS: u8 = 2;

/// The message that is answered with the time.
const GET_REALTIME: i32 = 0x83;

const TYPED_LOADS: [Opcode; 4] =
    [tbuffer_load_format_x, tbuffer_load_format_xy, tbuffer_load_format_xyz, tbuffer_load_format_xyzw];

/// `lanes_wait` says that the code lies in a divergent region.
pub fn select(cx: &mut Context, op: Hardware, value: Value, lanes_wait: bool) {
    let function = cx.facts.function;
    let operand = |cx: &Context, index| cx.values.element(function.operand(value, index));
    let result = match op {
        Hardware::Descriptor(array) => return descriptors::load(cx, value, array),
        Hardware::Packed(packed) => return super::arithmetic::packed(cx, value, packed),
        Hardware::Fetch(format) => return fetch(cx, format, value),
        Hardware::Export(what) => return exports::select(cx, what, value),
        Hardware::TrapTemporary(number) => cx.mir.scalar(s_mov_b32, &[Element::Fixed(Reg::ttmp(number).into())]),
        Hardware::Argument(Argument { is_per_lane: true, register, .. }) => {
            cx.mir.argument(Reg::vgprs(register, 1)).into()
        }
        Hardware::Argument(Argument { register, .. }) => {
            let dwords = if function.ty(value) == Type::CONSTANT_MEMORY { ADDRESS_DWORDS } else { 1 };
            cx.mir.argument(Reg::sgprs(register, dwords)).into()
        }
        Hardware::NamedArgument(_) => return cx.fail("an argument has no register"),
        Hardware::TableNearCode => {
            let (low, high) = (cx.mir.in_sgpr(operand(cx, 0)), cx.mir.high_half_of_pc());
            cx.mir.join(RegClass::sgprs(ADDRESS_DWORDS), &[low, high]).into()
        }
        Hardware::HandOver(scalars) => return hand_over(cx, scalars, value),
        Hardware::TableOf | Hardware::DescriptorOf => {
            let words = function.operands(value).iter().map(|&word| cx.mir.in_sgpr(cx.values.element(word)));
            let words: SmallVec<[Element; 8]> = words.collect();
            cx.mir.join(RegClass::sgprs(words.len() as u8), &words).into()
        }
        Hardware::RingStore(store) => return rings::store(cx, store, value),
        Hardware::FirstLanes => {
            let field = operand(cx, 0);
            rings::first_lanes(&mut cx.mir, field)
        }
        Hardware::MessageData => {
            let word = cx.mir.in_sgpr(operand(cx, 0));
            return cx.mir.scalar_into(s_mov_b32, Element::M0, &[word]);
        }
        Hardware::Message(message) => return rings::message(&mut cx.mir, message),
        Hardware::OrderedTurn { ends } => {
            let number = operand(cx, 0);
            return rings::ordered_turn(&mut cx.mir, number, ends);
        }
        Hardware::AddToFeedbackRegister(buffer) => {
            let bytes = operand(cx, 0);
            rings::add_to_feedback_register(&mut cx.mir, buffer, bytes)
        }
        Hardware::OrderedAdd => return rings::ordered_add(cx, value),
        Hardware::TableAt(offset) => {
            let (table, address) = (operand(cx, 0), cx.mir.register(RegClass::sgprs(ADDRESS_DWORDS)));
            smem::load(&mut cx.mir, ScalarBase::Address(table.into()), None, offset, &[address]);
            address
        }
        Hardware::Interpolate(attribute) => attributes::interpolate(cx, attribute, value, lanes_wait),
        Hardware::AttributeAt(attribute, vertex) => attributes::at_vertex(cx, attribute, vertex, value, lanes_wait),
        Hardware::PackIntegers { is_signed } => {
            let halves = [operand(cx, 0), operand(cx, 1)];
            valu::op(&mut cx.mir, if is_signed { v_cvt_pk_i16_i32 } else { v_cvt_pk_u16_u32 }, &halves)
        }
    };
    cx.values.set(value, result.into());
}

/// Nothing lives on, so one parallel copy can put each word where the next part expects it.
fn hand_over(cx: &mut Context, scalars: u8, value: Value) {
    let function = cx.facts.function;
    let element = |&word: &Value| if function.is_undefined(word) { Element::Hole(1) } else { cx.values.element(word) };
    let mut words: Vec<Element> = function.operands(value).iter().map(element).collect();
    let address = Reg::sgprs(scalars.next_multiple_of(ADDRESS_DWORDS), ADDRESS_DWORDS);
    let vectors = (words.len() - usize::from(ADDRESS_DWORDS + scalars)) as u8;
    words[..usize::from(ADDRESS_DWORDS)].iter_mut().for_each(|half| *half = cx.mir.in_sgpr(*half));
    let singles = (0..scalars).map(|at| Reg::sgprs(at, 1)).chain((0..vectors).map(|at| Reg::vgprs(at, 1)));
    let places: Vec<Element> = [address].into_iter().chain(singles).map(|reg| Element::Fixed(reg.into())).collect();
    cx.mir.out.copy(&places, &words);
    cx.mir.out.inst(s_setpc_b64).operand(places[0]).flags(InstFlags::VOLATILE);
}

/// Loads up to the last channel that is used.
fn fetch(cx: &mut Context, Fetch { data_format, number_format, offset }: Fetch, value: Value) {
    let (descriptor, index) = (cx.facts.function.operand(value, 0), cx.facts.function.operand(value, 1));
    let (descriptor, index) = (descriptors::of_handle(cx, descriptor), cx.values.element(index));
    let (words, used) = extracted_words(cx, value, 0b1111);
    let Some(last) = used.checked_ilog2() else { return cx.fail("nothing uses a fetch") };
    let mut inst = cx.mir.out.inst(TYPED_LOADS[last as usize]);
    inst.results(&words[..=last as usize]).operand(descriptor).vector_operands(&[index]).operand(Element::Const(0));
    inst.modifiers(Modifiers::typed(data_format, number_format, offset as _).with(Flags::IDXEN));
    inst.flags(InstFlags::REORDERABLE);
}

pub fn clock(mir: &mut MirBuilder) -> ValueRegs {
    let halves = mir.sgpr_halves();
    // The counter of cycles that replaces `s_memtime` has as few as 20 bits, so the real time is asked for.
    let (opcode, immediate) =
        if s_memtime.is_on(mir.target) { (s_memtime, 0) } else { (s_sendmsg_rtn_b64, GET_REALTIME) };
    mir.out
        .inst(opcode)
        .results(halves.elements())
        .modifiers(Modifiers::immediate(immediate))
        .flags(InstFlags::VOLATILE);
    halves
}
