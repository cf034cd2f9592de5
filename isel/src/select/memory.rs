//! Loads, stores and atomics on buffers, scratch and plain addresses.

use super::context::Context;
use super::sequences::wide_sum;
use super::{address, descriptors};
use crate::analysis::{AccessForm, Group, Space};
use crate::mir::smem::{self, ScalarBase};
use crate::mir::{CopyKey, Dwords, ValueRegs, valu};
use crate::opcodes::{self, Path};
use gcnc_ir::{AccessFlags, Alu, Op, Value};
use gcnc_machine::function::{Bank, Element, InstBuilder, InstFlags, RegClass, VReg};
use gcnc_machine::isa::{Flags, Modifiers, Opcode::*};
use gcnc_machine::target::{CacheAccess, Capabilities};

/// The operands that say where a vector access goes.
struct Address {
    path: Path,
    /// A descriptor, or a scalar address.
    base: ValueRegs,
    vgprs: ValueRegs,
    soffset: Element,
    modifiers: Modifiers,
}

/// Ends a memory instruction. With `live`, it runs only in those lanes: helpers must not store.
pub fn finish_access(inst: &mut InstBuilder, flags: InstFlags, live: Option<VReg>) {
    inst.flags(flags);
    if let Some(live) = live {
        inst.exact(live);
    }
}

/// The dwords that the instruction for `group` gives, and those that it takes. `leader` is the access that makes it.
pub fn transferred_dwords(cx: &mut Context, group: &Group, leader: Value) -> (Dwords, Dwords) {
    let function = cx.facts.function;
    let dwords_of = |cx: &Context, given: Value| Dwords::from_slice(cx.values.regs(given).elements());
    match function.op(leader) {
        Op::Atomic(..) => {
            let data = function.operands(leader)[2..].iter().flat_map(|&given| dwords_of(cx, given)).collect();
            (if function.is_used(leader) { cx.define(leader).elements().into() } else { Dwords::new() }, data)
        }
        Op::Store(_) | Op::StoreElement(_) => {
            let members = cx.accesses.members(group).iter();
            (Dwords::new(), members.flat_map(|member| dwords_of(cx, function.operand(member.value, 2))).collect())
        }
        _ => (loaded_dwords(cx, group), Dwords::new()),
    }
}

/// Gives each load of a group its registers. The dwords that none asks for are holes.
fn loaded_dwords(cx: &mut Context, group: &Group) -> Dwords {
    let (total, gap, first) = match group.form {
        AccessForm::Run(bytes) => (bytes, u32::MAX, 0),
        AccessForm::Pair { bytes, gap } => (2 * bytes, gap, bytes),
    };
    let mut dwords: Dwords = smallvec::smallvec![Element::Hole(1); total.div_ceil(4) as usize];
    let class = if group.is_scalar { RegClass::SGPR } else { RegClass::VGPR };
    for member in cx.accesses.members(group) {
        // The second of a pair follows the first in the registers, however far it lies in memory.
        let distance = (member.offset - group.offset) as u32;
        let place = distance.checked_sub(gap).map_or(distance, |rest| first + rest) as usize / 4;
        let regs = ValueRegs::from_fn(member.bytes.div_ceil(4) as usize, |half| {
            let dword = &mut dwords[place + half];
            if *dword == Element::Hole(1) {
                *dword = cx.mir.register(class);
            }
            *dword
        });
        cx.values.set(member.value, regs);
    }
    dwords
}

/// The group's root in bytes, plus `addend`, in `bank`. Neighbouring groups share it.
pub fn offset_register(cx: &mut Context, group: &Group, addend: u32, bank: Bank) -> Element {
    let (root, mir) = (group.root.map_or(Element::Const(0), |root| cx.values.element(root)), &mut cx.mir);
    let (shift, is_vgpr) = (group.shift, mir.is_vgpr(root));
    match (root, bank) {
        (Element::Const(bits), Bank::Sgpr) => return Element::Const((bits << shift).wrapping_add(addend)),
        (Element::Const(bits), Bank::Vgpr) => return mir.in_vgpr(Element::Const((bits << shift).wrapping_add(addend))),
        _ if (shift, addend) == (0, 0) && is_vgpr == (bank == Bank::Vgpr) => return root,
        _ => {}
    }
    mir.shared_copy(CopyKey { original: root, bank, shift, addend }, |mir| {
        if bank == Bank::Vgpr && is_vgpr {
            if shift != 0 && addend != 0 && mir.target.has(Capabilities::VOP3_LITERAL) {
                return valu::op(mir, v_lshl_add_u32, &[root, Element::Const(shift), Element::Const(addend)]);
            }
            let bytes = if shift == 0 { root } else { valu::op(mir, v_lshlrev_b32, &[Element::Const(shift), root]) };
            return if addend == 0 { bytes } else { valu::sum(mir, Element::Const(addend), bytes) };
        }
        let mut offset = mir.in_sgpr(root);
        for (opcode, constant) in [(s_lshl_b32, shift), (s_add_i32, addend)] {
            if constant != 0 {
                offset = mir.scalar(opcode, &[offset, Element::Const(constant)]);
            }
        }
        if bank == Bank::Sgpr { offset } else { valu::op(mir, v_mov_b32, &[offset]) }
    })
}

pub fn scalar_access(cx: &mut Context, group: &Group, results: &[Element]) {
    let base = match group.space {
        Space::Buffer(handle) => ScalarBase::Buffer(descriptors::of_handle(cx, handle)),
        Space::Tables => ScalarBase::Buffer(cx.require(cx.tables, "the constant data has no descriptor")),
        Space::Global(base) => return address::scalar_load(cx, group, base, results),
        Space::Constant(table) => ScalarBase::Address(descriptors::first_lanes_regs(cx, table)),
        Space::Shared | Space::Scratch => return cx.fail("the scalar unit cannot reach this memory"),
    };
    let offset = group.offset as u32;
    if group.root.is_none() {
        return smem::load(&mut cx.mir, base, None, offset, results);
    }
    let anchor = if cx.mir.target.has(Capabilities::SMEM_SGPR_PLUS_OFFSET) { group.anchor as u32 } else { 0 };
    let root = offset_register(cx, group, anchor, Bank::Sgpr);
    smem::load(&mut cx.mir, base, Some(root), offset.wrapping_sub(anchor), results);
}

/// Even without robust access, a buffer's range has to stop the reads that the shader never asked for.
fn needs_range_check(cx: &Context, group: &Group) -> bool {
    let end = group.offset + i64::from(group.form.bytes());
    let is_widened = cx.accesses.members(group).iter().all(|member| member.offset + i64::from(member.bytes) < end);
    let may_be_speculated = group.root.is_none() && group.flags.contains(AccessFlags::READ_ONLY);
    let is_discarded = cx.facts.whole_quads().may_run_discarded(cx.position());
    cx.convention.robust_access || is_widened || may_be_speculated || is_discarded
}

/// A buffer's descriptor, with its size rounded up to whole dwords.
fn padded_descriptor(cx: &mut Context, handle: Value) -> Element {
    const WHOLE_DWORDS: Element = Element::Const(!3);
    let (descriptor, layout) = (descriptors::of_handle(cx, handle), &cx.mir.target.descriptors().buffer);
    descriptors::patched(&mut cx.mir, descriptor, layout.dwords, layout.num_records.word, |mir, size| {
        // The largest sizes must not wrap round to zero.
        let size = mir.scalar(s_min_u32, &[size, WHOLE_DWORDS]);
        let size = mir.scalar(s_add_i32, &[size, Element::Const(3)]);
        mir.scalar(s_and_b32, &[size, WHOLE_DWORDS])
    })
}

/// The offset is parted among a VGPR, the scalar offset and the instruction's own field.
fn buffer_address(cx: &mut Context, group: &Group, descriptor: Element) -> Address {
    let mut addend = if group.root.is_none() { 0 } else { group.anchor as u32 };
    let (constant, field_mask) = ((group.offset as u32).wrapping_sub(addend), cx.mir.target.limits.max_buffer_offset);
    let (immediate, mut far) = (constant & field_mask, constant & !field_mask);
    // The scalar offset is neither range-checked nor swizzled.
    let may_use_soffset = matches!(group.space, Space::Buffer(_)) && !needs_range_check(cx, group);
    let is_scalar = group.root.is_none_or(|root| cx.facts.is_scalar(root));
    if !may_use_soffset || is_scalar {
        addend = addend.wrapping_add(std::mem::take(&mut far));
    }
    let (mut vgpr, mut soffset) = (Element::OFF, Element::Const(far));
    if may_use_soffset && is_scalar {
        soffset = offset_register(cx, group, addend, Bank::Sgpr);
    } else if group.root.is_some() || addend != 0 {
        vgpr = offset_register(cx, group, addend, Bank::Vgpr);
    }
    // Its field takes no literal, and on some chips no constant but zero.
    if let Element::Const(bits @ 1..) = soffset
        && (!cx.mir.is_inline(bits) || cx.mir.target.has(Capabilities::REGISTER_SOFFSET))
    {
        soffset = cx.mir.constant_in_sgpr(bits);
    }
    let modifiers =
        Modifiers::immediate(immediate as i32).with(if vgpr == Element::OFF { Flags::empty() } else { Flags::OFFEN });
    Address { path: Path::Buffer, base: descriptor.into(), vgprs: vgpr.into(), soffset, modifiers }
}

fn global_address(cx: &mut Context, group: &Group, address: Value) -> Address {
    if cx.mir.target.has(Capabilities::GLOBAL) {
        let (base, vgprs, immediate) = address::of_vector_access(cx, group, address);
        let modifiers = Modifiers::immediate(immediate);
        return Address { path: Path::Global, base, vgprs, soffset: Element::Const(0), modifiers };
    }
    debug_assert!(group.root.is_none(), "lowering left an offset apart from its address");
    let offset = group.offset as u32;
    let (regs, is_scalar, mir) = (cx.values.regs(address), cx.facts.is_scalar(address), &mut cx.mir);
    let (target, mut modifiers) = (mir.target, Modifiers::immediate(offset as i32));
    let (path, base, vgprs) = if target.has(Capabilities::ADDR64) {
        // The VGPRs' address is added to the descriptor's, which is zero, and no range is checked.
        let words = [0, 0, 0, target.raw_buffer_word(cx.convention.has_host_addresses)].map(Element::Const);
        modifiers = modifiers.with(Flags::ADDR64);
        (Path::Buffer, Element::from(mir.join(RegClass::sgprs(4), &words)).into(), regs)
    } else {
        // Before the `global_` instructions, `flat_` has no field for an offset.
        let wide_offset = ValueRegs::pair(Element::Const(offset), Element::Const(0));
        modifiers = Modifiers::NONE;
        (
            Path::Flat,
            ValueRegs::NONE,
            if offset == 0 { regs } else { wide_sum(mir, Alu::IAdd, regs, wide_offset, is_scalar) },
        )
    };
    Address { path, base, vgprs, soffset: Element::Const(0), modifiers }
}

/// Where the hardware knows the base of scratch, the address is an offset in one register, or in none.
fn scratch_address(cx: &mut Context, group: &Group) -> Address {
    let immediate = group.offset as u32 & cx.mir.target.limits.max_flat_offset;
    let far = group.offset as u32 - immediate;
    let (mut base, mut vgprs) = (ValueRegs::NONE, ValueRegs::NONE);
    if group.root.is_some_and(|root| !cx.facts.is_scalar(root)) {
        vgprs = offset_register(cx, group, far, Bank::Vgpr).into();
    } else if group.root.is_some() || far != 0 {
        base = match offset_register(cx, group, far, Bank::Sgpr) {
            Element::Const(bits) => cx.mir.constant_in_sgpr(bits).into(),
            register => register.into(),
        };
    }
    Address {
        path: Path::Scratch,
        base,
        vgprs,
        soffset: Element::OFF,
        modifiers: Modifiers::immediate(immediate as i32),
    }
}

fn vector_address(cx: &mut Context, group: &Group) -> Address {
    let descriptor = match group.space {
        Space::Global(address) => return global_address(cx, group, address),
        Space::Buffer(handle) if group.flags.contains(AccessFlags::PADDED) => padded_descriptor(cx, handle),
        Space::Buffer(handle) => descriptors::of_handle(cx, handle),
        Space::Constant(table) => {
            descriptors::raw_descriptor(cx, cx.values.regs(table), Element::Const(u32::MAX)).into()
        }
        Space::Tables => cx.require(cx.tables, "the constant data has no descriptor"),
        Space::Scratch if cx.mir.target.has(Capabilities::ARCHITECTED_SCRATCH) => return scratch_address(cx, group),
        Space::Scratch => cx.require(cx.mir.out.scratch, "scratch was not set up"),
        Space::Shared => cx.require(None, "shared memory has no descriptor"),
    };
    buffer_address(cx, group, descriptor)
}

/// `live` is the mask of the lanes that may store, if helpers are active.
pub fn vector_access(cx: &mut Context, group: &Group, op: Op, [results, data]: [&[Element]; 2], live: Option<VReg>) {
    let (bytes, Address { path, base, vgprs, soffset, modifiers }) = (group.form.bytes(), vector_address(cx, group));
    let is_coherent = group.flags.intersects(AccessFlags::COHERENT | AccessFlags::VOLATILE);
    let (opcode, access) = match op {
        Op::Atomic(atomic, _) => {
            (opcodes::atomic(atomic, path, bytes == 8), CacheAccess::Atomic { returns: !results.is_empty() })
        }
        _ if data.is_empty() => (opcodes::transfer(path, bytes, true), CacheAccess::Load { is_coherent }),
        _ if group.flags.contains(AccessFlags::FOR_FIXED_HARDWARE) => {
            (opcodes::transfer(path, bytes, false), CacheAccess::StoreForHardware)
        }
        _ => (opcodes::transfer(path, bytes, false), CacheAccess::Store { is_coherent, is_subdword: bytes < 4 }),
    };
    let Some(opcode) = opcode else { return cx.fail("the access has no opcode") };
    let flags = match group.flags {
        flags if flags.contains(AccessFlags::VOLATILE) => InstFlags::VOLATILE,
        flags if flags.contains(AccessFlags::READ_ONLY) && data.is_empty() => InstFlags::REORDERABLE,
        _ => InstFlags::empty(),
    };
    // Helpers have arrays of their own.
    let live = live.filter(|_| !data.is_empty() && group.space != Space::Scratch);
    let modifiers = modifiers.with(cx.mir.target.cache_flags(access));
    let mut inst = cx.mir.out.inst(opcode);
    inst.returned(results);
    if path == Path::Buffer {
        inst.operands(base.elements()).vector_operands(vgprs.elements()).operand(soffset);
    } else {
        inst.vector_operands(vgprs.elements()).operands(base.elements());
    }
    if !data.is_empty() {
        inst.vector_operands(data);
    }
    finish_access(inst.modifiers(modifiers), flags, live);
}
