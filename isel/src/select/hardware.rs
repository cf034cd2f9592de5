//! The operations that the `abi` step makes: arguments, typed loads, attributes and exports.

use super::context::Context;
use super::image::extracted_words;
use super::{descriptors, rings};
use crate::mir::smem::{self, ScalarBase};
use crate::mir::{MirBuilder, ValueRegs, valu};
use gcnc_ir::{Argument, Attribute, Export, ExportDestination, Fetch, Hardware, Op, Type, Value};
use gcnc_machine::function::{Constraints, Element, InstFlags, RegClass};
use gcnc_machine::isa::{ExportTarget, Flags, Modifiers, Opcode, Opcode::*, Reg};
use smallvec::SmallVec;

/// The SGPRs of an address.
const ADDRESS_DWORDS: u8 = 2;

const TYPED_LOADS: [Opcode; 4] =
    [tbuffer_load_format_x, tbuffer_load_format_xy, tbuffer_load_format_xyz, tbuffer_load_format_xyzw];

pub fn select(cx: &mut Context, op: Hardware, value: Value) {
    let function = cx.facts.function;
    let operand = |cx: &Context, index| cx.values.element(function.operand(value, index));
    let result = match op {
        Hardware::Descriptor(array) => return descriptors::load(cx, value, array),
        Hardware::Fetch(format) => return fetch(cx, format, value),
        Hardware::Export(what) => {
            let mut words = function.operands(value).iter().map(|&word| cx.values.element(word));
            let channels =
                [0, 1, 2, 3].map(|channel| (what.channels >> channel & 1 != 0).then(|| words.next()).flatten());
            return export(&mut cx.mir, what, channels);
        }
        Hardware::Argument(Argument { is_per_lane: true, register, .. }) => {
            cx.mir.argument(Reg::vgprs(register, 1)).into()
        }
        Hardware::Argument(Argument { register, .. }) => {
            let dwords = if function.ty(value) == Type::CONSTANT_MEMORY { ADDRESS_DWORDS } else { 1 };
            cx.mir.argument(Reg::sgprs(register, dwords)).into()
        }
        Hardware::NamedArgument(_) => return cx.fail("an argument has no register"),
        Hardware::TableNearCode => {
            let (low, high) = (cx.mir.in_sgpr(operand(cx, 0)), cx.mir.sgpr());
            cx.mir.out.inst(s_getpc_b64).results(&[Element::Hole(1), high]);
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
        Hardware::OrderedTurn { .. } | Hardware::AddToFeedbackRegister(_) | Hardware::OrderedAdd => {
            return cx.fail("the counters of transform feedback have no instructions");
        }
        Hardware::TableAt(offset) => {
            let (table, address) = (operand(cx, 0), cx.mir.register(RegClass::sgprs(ADDRESS_DWORDS)));
            smem::load(&mut cx.mir, ScalarBase::Address(table.into()), None, offset, &[address]);
            address
        }
        Hardware::Interpolate(attribute) => {
            let weights = [operand(cx, 0), operand(cx, 1)];
            interpolate(&mut cx.mir, attribute, weights)
        }
        Hardware::AttributeAt(attribute, vertex) => attribute_at(&mut cx.mir, attribute, vertex),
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
    let element =
        |&word: &Value| if function.op(word) == Op::Undef { Element::Hole(1) } else { cx.values.element(word) };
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

/// P0 + i * P10, and then that + j * P20.
fn interpolate(mir: &mut MirBuilder, Attribute { number, component }: Attribute, weights: [Element; 2]) -> Element {
    let modifiers = Modifiers::attribute(number, component);
    let ([i, j], partial, result) = (weights.map(|weight| mir.in_vgpr(weight)), mir.vgpr(), mir.vgpr());
    let apart =
        if v_interp_p1_f32.is_early_clobber(mir.target) { Constraints::EARLY_CLOBBER } else { Constraints::empty() };
    mir.out.inst(v_interp_p1_f32).results_with(&[partial], apart).operand(i).modifiers(modifiers);
    mir.out.inst(v_interp_p2_f32).result(result).operand(j).operand(partial).modifiers(modifiers);
    result
}

fn attribute_at(mir: &mut MirBuilder, Attribute { number, component }: Attribute, vertex: u8) -> Element {
    // The three vertices lie in the places of P0, P10 and P20, which the selector numbers 2, 0 and 1.
    let (immediate, result) = ((Modifiers::P0 + i32::from(vertex)) % 3, mir.vgpr());
    mir.out
        .inst(v_interp_mov_f32)
        .result(result)
        .modifiers(Modifiers { immediate, ..Modifiers::attribute(number, component) });
    result
}

pub fn export(mir: &mut MirBuilder, export: Export, channels: [Option<Element>; 4]) {
    // A pixel's last export also says, by EXEC, which pixels survive.
    let of_pixel = Flags::DONE | Flags::VM;
    let (target, when_last) = match export.destination {
        ExportDestination::Color(number) => (ExportTarget::mrt(number), of_pixel),
        ExportDestination::Depth => (ExportTarget::MRTZ, of_pixel),
        ExportDestination::Null => (ExportTarget::NULL, of_pixel),
        ExportDestination::Position(number) => (ExportTarget::position(number), Flags::DONE),
        ExportDestination::Primitive => (ExportTarget::PRIMITIVE, Flags::DONE),
        ExportDestination::Parameter(number) => (ExportTarget::parameter(number), Flags::empty()),
    };
    let (mut enable, mut flags) = (export.channels, if export.is_last { when_last } else { Flags::empty() });
    if export.is_packed {
        // Each of the two words has two enable bits.
        let bits_of = |word: usize| if channels[word].is_some() { 0b11 << (2 * word) } else { 0 };
        (enable, flags) = (bits_of(0) | bits_of(1), flags | Flags::COMPR);
    }
    let channels = channels.map(|channel| channel.map_or(Element::OFF, |word| mir.in_vgpr(word)));
    let mut inst = mir.out.inst(exp);
    for channel in channels {
        inst.operand(channel);
    }
    inst.modifiers(Modifiers::export(target, enable).with(flags));
}

pub fn clock(mir: &mut MirBuilder) -> ValueRegs {
    let halves = mir.sgpr_halves();
    mir.out.inst(s_memtime).results(halves.elements()).flags(InstFlags::VOLATILE);
    halves
}
