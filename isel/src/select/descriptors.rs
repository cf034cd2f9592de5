//! Loads descriptors from their tables, and builds those for memory that has none.
//!
//! A handle that comes straight from a table is its descriptor, in SGPRs. One that has passed through a select, a phi
//! or another lane is the address of its descriptor, which each use loads.

use super::context::Context;
use crate::mir::smem::{self, ScalarBase};
use crate::mir::{MirBuilder, ValueRegs};
use gcnc_entity::sort_by_key;
use gcnc_ir::{DescriptorArray, Hardware, Op, Type, Value};
use gcnc_machine::function::{Element, RegClass, VReg};
use gcnc_machine::isa::Opcode::*;
use gcnc_machine::target::Capabilities;
use smallvec::{SmallVec, smallvec};

/// How many instructions early a descriptor may be loaded to join its neighbour, and how many are considered.
const WINDOW: usize = 96;
const MAX_CANDIDATES: usize = 8;

/// A descriptor that is about to be loaded.
#[derive(Clone, Copy)]
struct Wanted {
    handle: Value,
    offset: u32,
    bytes: u32,
}

fn array_of(cx: &Context, handle: Value) -> Option<DescriptorArray> {
    if let Op::Hardware(Hardware::Descriptor(array)) = cx.facts.function.op(handle) { Some(array) } else { None }
}

fn dwords_of(cx: &Context, handle: Value) -> u8 {
    let layouts = cx.mir.target.descriptors();
    match cx.facts.function.ty(handle) {
        Type::IMAGE => layouts.image.dwords,
        Type::SAMPLER => layouts.sampler.dwords,
        _ => layouts.buffer.dwords,
    }
}

/// A descriptor for `bytes` plain bytes at an address.
pub fn raw_descriptor(cx: &mut Context, mut address: ValueRegs, bytes: Element) -> VReg {
    let (mir, is_host) = (&mut cx.mir, cx.convention.has_host_addresses);
    let layout = &mir.target.descriptors().buffer;
    // The stride and the swizzle bit lie just above the address, where a graphics driver's addresses have ones.
    if mir.target.has(Capabilities::HIGH_ADDRESSES) && !is_host {
        let halves = if address.elements().len() == 1 { mir.split(address.low()) } else { address };
        let high = mir.scalar(s_and_b32, &[halves.high(), Element::Const(layout.address_high.mask())]);
        address = ValueRegs::pair(halves.low(), high);
    }
    let last_word = Element::Const(mir.target.raw_buffer_word(is_host));
    let words: SmallVec<[Element; 4]> = address.elements().iter().copied().chain([bytes, last_word]).collect();
    mir.join(RegClass::sgprs(layout.dwords), &words)
}

/// The table of a handle's descriptor, and the part of its offset that is not constant.
fn table_and_root(cx: &mut Context, handle: Value, array: DescriptorArray) -> (Element, Option<Element>) {
    let [table, index] = [0, 1].map(|position| cx.values.element(cx.facts.function.operand(handle, position)));
    let root = match cx.mir.in_sgpr(index) {
        Element::Const(0) => None,
        Element::Const(index) => Some(Element::Const(index.wrapping_mul(array.stride))),
        index => Some(cx.mir.scalar(s_mul_i32, &[index, Element::Const(array.stride)])),
    };
    (table, root)
}

/// The registers in which a value passes through a select, a phi or another lane.
pub fn passed_regs(cx: &mut Context, value: Value) -> ValueRegs {
    let Some(array) = array_of(cx, value) else { return cx.values.regs(value) };
    let (table, root) = table_and_root(cx, value, array);
    let constant = Element::Const(array.offset);
    let offset = root.map_or(constant, |root| cx.mir.scalar(s_add_i32, &[root, constant]));
    let table = cx.mir.split(table);
    cx.mir.scalar_sum(table, ValueRegs::pair(offset, Element::Const(0)))
}

/// Those registers as the first active lane has them, in SGPRs.
pub fn first_lanes_regs(cx: &mut Context, value: Value) -> ValueRegs {
    let regs = passed_regs(cx, value);
    cx.mir.in_sgprs(regs)
}

fn load_one(cx: &mut Context, handle: Value, base: ValueRegs, root: Option<Element>, offset: u32) -> Element {
    let base = ScalarBase::Address(base);
    if cx.convention.buffers_are_addresses {
        let (address, bytes) = (cx.mir.register(RegClass::sgprs(2)), cx.mir.sgpr());
        smem::load(&mut cx.mir, base, root, offset, &[address, bytes, Element::Hole(1)]);
        return raw_descriptor(cx, address.into(), bytes).into();
    }
    let descriptor = cx.mir.register(RegClass::sgprs(dwords_of(cx, handle)));
    smem::load(&mut cx.mir, base, root, offset, &[descriptor]);
    descriptor
}

/// Loads a handle's descriptor from its table, with those beside it that are needed soon.
pub fn load(cx: &mut Context, handle: Value, array: DescriptorArray) {
    if cx.values.contains(handle) {
        return;
    }
    let (table, root) = table_and_root(cx, handle, array);
    if root.is_some() || cx.convention.buffers_are_addresses {
        let descriptor = load_one(cx, handle, table.into(), root, array.offset);
        return cx.values.set(handle, descriptor.into());
    }
    let run = neighbours(cx, Wanted { handle, offset: array.offset, bytes: 4 * u32::from(dwords_of(cx, handle)) });
    let mut results: SmallVec<[Element; 4]> = SmallVec::new();
    for wanted in &run {
        let descriptor = cx.mir.register(RegClass::sgprs((wanted.bytes / 4) as u8));
        cx.values.set(wanted.handle, descriptor.into());
        results.push(descriptor);
    }
    // A load's size is a power of two. Drivers keep the bytes after a table readable.
    let bytes: u32 = run.iter().map(|wanted| wanted.bytes).sum();
    results.extend((!bytes.is_power_of_two()).then(|| Element::Hole(((bytes.next_power_of_two() - bytes) / 4) as u8)));
    smem::load(&mut cx.mir, ScalarBase::Address(table.into()), None, run[0].offset, &results);
}

/// The descriptors that one load can fetch with `first`, in order.
fn neighbours(cx: &Context, first: Wanted) -> SmallVec<[Wanted; 4]> {
    let (order, function, position) = (cx.facts.order, cx.facts.function, cx.position());
    let later = &order.descriptors[order.descriptors.partition_point(|&other| order.position(other) <= position)..];
    let is_near =
        |&other: &Value| order.position(other) - position <= WINDOW && cx.facts.are_together(first.handle, other);
    let may_join = |&other: &Value| {
        !cx.values.contains(other)
            && function.operand(other, 0) == function.operand(first.handle, 0)
            && function.constant(function.operand(other, 1)) == Some(0)
    };
    let wanted = |handle| {
        Some(Wanted { handle, offset: array_of(cx, handle)?.offset, bytes: 4 * u32::from(dwords_of(cx, handle)) })
    };
    let near = later.iter().copied().take(MAX_CANDIDATES).take_while(is_near);
    let candidates: SmallVec<[Wanted; MAX_CANDIDATES]> = near.filter(may_join).filter_map(wanted).collect();

    let (mut run, mut range) = (SmallVec::from_slice(&[first]), first.offset..first.offset + first.bytes);
    let adjoins = |range: &std::ops::Range<u32>, other: &Wanted| {
        (other.offset == range.end || other.offset + other.bytes == range.start)
            && range.len() as u32 + other.bytes <= smem::MAX_BYTES
    };
    while let Some(&next) = candidates.iter().find(|other| adjoins(&range, other)) {
        range = range.start.min(next.offset)..range.end.max(next.offset + next.bytes);
        run.push(next);
    }
    sort_by_key(&mut run, |wanted: &Wanted| wanted.offset);
    run
}

/// The descriptor that a handle stands for.
pub fn of_handle(cx: &mut Context, handle: Value) -> Element {
    if matches!(cx.facts.function.op(handle), Op::Hardware(Hardware::Descriptor(_) | Hardware::DescriptorOf)) {
        return cx.values.element(handle);
    }
    let address = first_lanes_regs(cx, handle);
    load_one(cx, handle, address, None, 0)
}

/// A copy of a descriptor of `dwords`, with one word changed.
pub fn patched(
    mir: &mut MirBuilder,
    descriptor: Element,
    dwords: u8,
    word: u8,
    change: impl FnOnce(&mut MirBuilder, Element) -> Element,
) -> Element {
    let mut words: SmallVec<[Element; 8]> = (0..dwords).map(|_| mir.sgpr()).collect();
    mir.out.copy(&words, &[descriptor]);
    words[usize::from(word)] = change(mir, words[usize::from(word)]);
    mir.join(RegClass::sgprs(dwords), &words).into()
}

/// Selects a `descriptor_word`, and those of the same handle that follow it. Taken apart at once, the descriptor leaves
/// its registers to its words.
pub fn select_words(cx: &mut Context, first: Value) {
    if cx.values.contains(first) {
        return;
    }
    let function = cx.facts.function;
    let handle = function.operand(first, 0);
    let descriptor = of_handle(cx, handle);
    let mut words: SmallVec<[Element; 8]> = smallvec![Element::Hole(1); dwords_of(cx, handle).into()];
    let mut value = first;
    while let Op::DescriptorWord(number) = function.op(value)
        && function.operand(value, 0) == handle
        && let word @ Element::Hole(_) = &mut words[usize::from(number)]
    {
        *word = cx.mir.sgpr();
        cx.values.set(value, (*word).into());
        value = function.next(value);
    }
    cx.mir.out.copy(&words, &[descriptor]);
}
