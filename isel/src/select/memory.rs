//! Loads, stores and atomics on buffers, scratch and plain addresses.

use super::Selector;
use super::descriptors::ScalarBase;
use super::operands::{CopyKey, Location};
use crate::plan::{Form, Group, Space};
use gcnc_ir::{AccessFlags, Alu, AtomicOp, Op, Value};
use gcnc_machine::function::{Bank, Element, InstBuilder, InstFlags, RegClass, VReg};
use gcnc_machine::info::UserData;
use gcnc_machine::isa::{Flags, Modifiers, Opcode, Opcode::*};
use gcnc_machine::target::{Capabilities, Errata};
use smallvec::SmallVec;

/// The largest offset within a buffer instruction. It is a mask.
const MAX_BUFFER_OFFSET: u32 = 4095;

/// The ways to reach memory, which are the columns of the tables below.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Path {
    Buffer,
    Flat,
    Global,
}

fn transfer(path: Path, bytes: u32, is_load: bool) -> Opcode {
    let opcodes = match (bytes, is_load) {
        (1, true) => [buffer_load_ubyte, flat_load_ubyte, global_load_ubyte],
        (2, true) => [buffer_load_ushort, flat_load_ushort, global_load_ushort],
        (4, true) => [buffer_load_dword, flat_load_dword, global_load_dword],
        (8, true) => [buffer_load_dwordx2, flat_load_dwordx2, global_load_dwordx2],
        (12, true) => [buffer_load_dwordx3, flat_load_dwordx3, global_load_dwordx3],
        (_, true) => [buffer_load_dwordx4, flat_load_dwordx4, global_load_dwordx4],
        (1, false) => [buffer_store_byte, flat_store_byte, global_store_byte],
        (2, false) => [buffer_store_short, flat_store_short, global_store_short],
        (4, false) => [buffer_store_dword, flat_store_dword, global_store_dword],
        (8, false) => [buffer_store_dwordx2, flat_store_dwordx2, global_store_dwordx2],
        (12, false) => [buffer_store_dwordx3, flat_store_dwordx3, global_store_dwordx3],
        (_, false) => [buffer_store_dwordx4, flat_store_dwordx4, global_store_dwordx4],
    };
    opcodes[path as usize]
}

/// The opcode of an atomic operation in 32 or in 64 bits, if any chip has one.
fn atomic_opcode(op: AtomicOp, path: Path, is_wide: bool) -> Option<Opcode> {
    use AtomicOp::*;
    #[rustfmt::skip]
    let opcodes = match op {
        Exchange => [[buffer_atomic_swap, buffer_atomic_swap_x2], [flat_atomic_swap, flat_atomic_swap_x2], [global_atomic_swap, global_atomic_swap_x2]],
        CompareExchange => [[buffer_atomic_cmpswap, buffer_atomic_cmpswap_x2], [flat_atomic_cmpswap, flat_atomic_cmpswap_x2], [global_atomic_cmpswap, global_atomic_cmpswap_x2]],
        Add => [[buffer_atomic_add, buffer_atomic_add_x2], [flat_atomic_add, flat_atomic_add_x2], [global_atomic_add, global_atomic_add_x2]],
        Sub => [[buffer_atomic_sub, buffer_atomic_sub_x2], [flat_atomic_sub, flat_atomic_sub_x2], [global_atomic_sub, global_atomic_sub_x2]],
        SMin => [[buffer_atomic_smin, buffer_atomic_smin_x2], [flat_atomic_smin, flat_atomic_smin_x2], [global_atomic_smin, global_atomic_smin_x2]],
        SMax => [[buffer_atomic_smax, buffer_atomic_smax_x2], [flat_atomic_smax, flat_atomic_smax_x2], [global_atomic_smax, global_atomic_smax_x2]],
        UMin => [[buffer_atomic_umin, buffer_atomic_umin_x2], [flat_atomic_umin, flat_atomic_umin_x2], [global_atomic_umin, global_atomic_umin_x2]],
        UMax => [[buffer_atomic_umax, buffer_atomic_umax_x2], [flat_atomic_umax, flat_atomic_umax_x2], [global_atomic_umax, global_atomic_umax_x2]],
        And => [[buffer_atomic_and, buffer_atomic_and_x2], [flat_atomic_and, flat_atomic_and_x2], [global_atomic_and, global_atomic_and_x2]],
        Or => [[buffer_atomic_or, buffer_atomic_or_x2], [flat_atomic_or, flat_atomic_or_x2], [global_atomic_or, global_atomic_or_x2]],
        Xor => [[buffer_atomic_xor, buffer_atomic_xor_x2], [flat_atomic_xor, flat_atomic_xor_x2], [global_atomic_xor, global_atomic_xor_x2]],
        FMin if path == Path::Buffer => [[buffer_atomic_fmin, buffer_atomic_fmin_x2]; 3],
        FMax if path == Path::Buffer => [[buffer_atomic_fmax, buffer_atomic_fmax_x2]; 3],
        FAdd | FMin | FMax => return None,
    };
    Some(opcodes[path as usize][usize::from(is_wide)])
}

/// The opcode of an atomic operation on a buffer or a texel buffer, if any chip has one.
pub fn buffer_atomic(op: AtomicOp, is_wide: bool) -> Option<Opcode> {
    atomic_opcode(op, Path::Buffer, is_wide)
}

/// The dwords that a group loads or stores.
pub(super) type Dwords = SmallVec<[Element; 16]>;

/// The operands that say where a vector access goes.
struct Address {
    path: Path,
    /// A descriptor, or a scalar address.
    base: Location,
    vgprs: Location,
    soffset: Element,
    modifiers: Modifiers,
}

/// Ends a memory instruction: helpers must not store.
pub(super) fn finish_access(inst: &mut InstBuilder, flags: InstFlags, live: Option<VReg>) {
    inst.flags(flags);
    if let Some(live) = live {
        inst.exact(live);
    }
}

impl Selector<'_> {
    pub(super) fn access(&mut self, value: Value) {
        let Some(group) = self.plan.accesses.led_by(value) else { return self.read_inline_push_constant(value) };
        let op = self.function.op(value);
        let (results, data) = match op {
            Op::Atomic(..) => {
                let data: Dwords = self.function.operands(value)[2..]
                    .iter()
                    .flat_map(|&given| Dwords::from_slice(self.peek(given).parts()))
                    .collect();
                (if self.function.is_used(value) { self.define(value).parts().into() } else { Dwords::new() }, data)
            }
            Op::Store(_) | Op::StoreElement(_) => (Dwords::new(), self.stored_dwords(group)),
            _ => (self.loaded_dwords(group), Dwords::new()),
        };
        match group.space {
            Space::Shared => self.shared_access(group, op, &results, &data),
            _ if group.is_scalar => self.scalar_access(group, &results),
            _ => self.vector_access(group, op, &results, &data),
        }
    }

    fn read_inline_push_constant(&mut self, value: Value) {
        let inline = &self.interface.inline_push_constants;
        if let (Op::Load(access), false) = (self.function.op(value), inline.is_empty())
            && self.function.op(self.function.operand(value, 0)) == Op::PushConstants
        {
            let first = inline.partition_point(|&(dword, _)| dword < access.offset / 4);
            self.locations[value.index()] =
                Location::from_fn(self.shape(value).1, |half| inline[first + half].1.into());
        }
    }

    /// How many dwords a group moves, and where among them the byte at an offset lies.
    fn dword_layout(group: &Group) -> (usize, impl Fn(i64) -> usize) {
        let (total, gap, first) = match group.form {
            Form::Run(bytes) => (bytes, u32::MAX, 0),
            Form::Pair { bytes, gap } => (2 * bytes, gap, bytes),
        };
        let place = move |offset: i64| {
            let distance = (offset - group.offset) as u32;
            distance.checked_sub(gap).map_or(distance, |rest| first + rest) as usize / 4
        };
        (total.div_ceil(4) as usize, place)
    }

    fn loaded_dwords(&mut self, group: &Group) -> Dwords {
        let (count, place) = Self::dword_layout(group);
        let mut dwords: Dwords = smallvec::smallvec![Element::Hole(1); count];
        let class = if group.is_scalar { RegClass::SGPR } else { RegClass::VGPR };
        for member in self.plan.accesses.members(group) {
            self.locations[member.value.index()] = Location::from_fn(member.bytes.div_ceil(4) as usize, |half| {
                let dword = &mut dwords[place(member.offset) + half];
                if *dword == Element::Hole(1) {
                    *dword = self.out.new_value(class).into();
                }
                *dword
            });
        }
        dwords
    }

    fn stored_dwords(&self, group: &Group) -> Dwords {
        let members = self.plan.accesses.members(group).iter();
        members
            .flat_map(|member| Dwords::from_slice(self.peek(self.function.operand(member.value, 2)).parts()))
            .collect()
    }

    /// The group's root in bytes, plus `addend`, in `bank`. Neighbouring groups share it.
    pub(super) fn offset_register(&mut self, group: &Group, addend: u32, bank: Bank) -> Element {
        let root = group.root.some().map_or(Element::Const(0), |root| self.part(root));
        let (shift, is_vgpr) = (group.shift, self.is_vgpr(root));
        match (root, bank) {
            (Element::Const(bits), Bank::Sgpr) => return Element::Const((bits << shift).wrapping_add(addend)),
            (Element::Const(bits), Bank::Vgpr) => {
                return self.in_vgpr(Element::Const((bits << shift).wrapping_add(addend)));
            }
            _ if (shift, addend) == (0, 0) && is_vgpr == (bank == Bank::Vgpr) => return root,
            _ => {}
        }
        self.shared_copy(CopyKey { original: root, bank, shift, addend }, |selector| {
            if bank == Bank::Vgpr && is_vgpr {
                let bytes =
                    if shift == 0 { root } else { selector.vector(v_lshlrev_b32, &[Element::Const(shift), root]) };
                return if addend == 0 { bytes } else { selector.vector_sum(Element::Const(addend), bytes) };
            }
            let mut offset = selector.in_sgpr(root);
            for (opcode, constant) in [(s_lshl_b32, shift), (s_add_i32, addend)] {
                if constant != 0 {
                    offset = selector.scalar(opcode, &[offset, Element::Const(constant)]);
                }
            }
            if bank == Bank::Sgpr { offset } else { selector.vector(v_mov_b32, &[offset]) }
        })
    }

    /// The address of memory that a driver passes by address, and where in it the data starts.
    fn table_address(&self, space: Space) -> (Location, u32) {
        match (space, self.interface.kernel_arguments()) {
            (Space::SamplePositions, _) => (self.user_data(UserData::SamplePositions).into(), 0),
            (_, Some((address, push_constants, _))) => (Element::from(address).into(), push_constants),
            _ => (self.user_data(UserData::PushConstants).into(), 0),
        }
    }

    fn scalar_access(&mut self, group: &Group, results: &[Element]) {
        let (base, start) = match group.space {
            Space::Buffer(handle) => (ScalarBase::Buffer(self.descriptor(handle)), 0),
            Space::Tables => (ScalarBase::Buffer(self.tables.map_or(Element::OFF, Element::Value)), 0),
            Space::Global(address) => (ScalarBase::Address(self.in_sgprs(address)), 0),
            space => (ScalarBase::Address(self.table_address(space).0), self.table_address(space).1),
        };
        let offset = (group.offset as u32).wrapping_add(start);
        if group.root == Value::NONE {
            return self.scalar_load(base, None, offset, results);
        }
        let anchor = if self.has(Capabilities::SMEM_SGPR_PLUS_OFFSET) { group.anchor as u32 } else { 0 };
        let root = self.offset_register(group, anchor, Bank::Sgpr);
        self.scalar_load(base, Some(root), offset.wrapping_sub(anchor), results);
    }

    /// Even without robust access, a buffer's range has to stop the reads that the shader never asked for.
    fn needs_range_check(&self, group: &Group) -> bool {
        let (Form::Run(bytes) | Form::Pair { bytes, .. }) = group.form;
        let members = self.plan.accesses.members(group);
        let is_widened = members.iter().all(|it| it.offset + i64::from(it.bytes) < group.offset + i64::from(bytes));
        let may_be_speculated = group.root == Value::NONE && group.flags.contains(AccessFlags::READ_ONLY);
        let is_discarded = self.plan.outline.may_run_discarded(self.position);
        self.pipeline.robust_access || is_widened || may_be_speculated || is_discarded
    }

    /// A buffer's descriptor, with its size rounded up to whole dwords.
    fn padded_descriptor(&mut self, handle: Value) -> Element {
        let (descriptor, words) = (self.descriptor(handle), [(); 4].map(|()| self.sgpr()));
        self.out.copy(&words, &[descriptor]);
        let size = self.scalar(s_min_u32, &[words[2], Element::Const(!3)]);
        let size = self.scalar(s_add_i32, &[size, Element::Const(3)]);
        let size = self.scalar(s_and_b32, &[size, Element::Const(!3)]);
        self.join(4, &[words[0], words[1], size, words[3]]).into()
    }

    fn buffer_address(&mut self, group: &Group) -> Address {
        let mut offset = group.offset as u32;
        let descriptor = match group.space {
            Space::Buffer(handle) if group.flags.contains(AccessFlags::PADDED) => self.padded_descriptor(handle),
            Space::Buffer(handle) => self.descriptor(handle),
            Space::Tables => self.tables.map_or(Element::OFF, Element::Value),
            Space::Scratch => self.out.scratch.map_or(Element::OFF, Element::Value),
            space => {
                let (address, start) = self.table_address(space);
                offset = offset.wrapping_add(start);
                self.raw_descriptor(address, Element::Const(u32::MAX)).into()
            }
        };
        let mut addend = if group.root == Value::NONE { 0 } else { group.anchor as u32 };
        let (immediate, mut far) =
            (offset.wrapping_sub(addend) & MAX_BUFFER_OFFSET, offset.wrapping_sub(addend) & !MAX_BUFFER_OFFSET);
        // The scalar offset is neither range-checked nor swizzled.
        let may_use_soffset = matches!(group.space, Space::Buffer(_)) && !self.needs_range_check(group);
        let is_scalar = self.facts.is_scalar(group.root);
        if !may_use_soffset || is_scalar {
            addend = addend.wrapping_add(std::mem::take(&mut far));
        }
        let (mut vgpr, mut soffset) = (Element::OFF, Element::Const(far));
        if may_use_soffset && is_scalar {
            soffset = self.offset_register(group, addend, Bank::Sgpr);
        } else if group.root != Value::NONE || addend != 0 {
            vgpr = self.offset_register(group, addend, Bank::Vgpr);
        }
        if let Element::Const(bits) = soffset
            && !self.is_inline(bits)
        {
            soffset = self.constant_in_sgpr(bits);
        }
        let modifiers = Modifiers::immediate(immediate as i32).with(if vgpr == Element::OFF {
            Flags::empty()
        } else {
            Flags::OFFEN
        });
        Address { path: Path::Buffer, base: descriptor.into(), vgprs: vgpr.into(), soffset, modifiers }
    }

    fn global_address(&mut self, address: Value, offset: u32) -> Address {
        let (location, modifiers, soffset) =
            (self.peek(address), Modifiers::immediate(offset as i32), Element::Const(0));
        if self.has(Capabilities::ADDR64) {
            let base = self.join(4, &[0, 0, 0, self.raw_buffer_word()].map(Element::Const));
            Address {
                path: Path::Buffer,
                base: Element::from(base).into(),
                vgprs: location,
                soffset,
                modifiers: modifiers.with(Flags::ADDR64),
            }
        } else if self.has(Capabilities::GLOBAL) && self.facts.is_scalar(address) {
            Address {
                path: Path::Global,
                base: location,
                vgprs: self.in_vgpr(Element::Const(0)).into(),
                soffset,
                modifiers,
            }
        } else if self.has(Capabilities::GLOBAL) {
            Address { path: Path::Global, base: Location::NOWHERE, vgprs: location, soffset, modifiers }
        } else {
            let offset = Location::pair(Element::Const(offset), Element::Const(0));
            let vgprs = if offset.constant() == Some(0) {
                location
            } else {
                self.wide_sum(Alu::IAdd, location, offset, self.facts.is_scalar(address))
            };
            Address { path: Path::Flat, base: Location::NOWHERE, vgprs, soffset, modifiers: Modifiers::NONE }
        }
    }

    fn vector_access(&mut self, group: &Group, op: Op, results: &[Element], data: &[Element]) {
        let (Form::Run(bytes) | Form::Pair { bytes, .. }) = group.form;
        let Address { path, base, vgprs, soffset, mut modifiers } = match group.space {
            Space::Global(address) => self.global_address(address, group.offset as u32),
            _ => self.buffer_address(group),
        };
        let is_coherent = group.flags.intersects(AccessFlags::COHERENT | AccessFlags::VOLATILE);
        let (opcode, glc) = match op {
            Op::Atomic(atomic, _) => match atomic_opcode(atomic, path, bytes == 8) {
                Some(opcode) => (opcode, !results.is_empty()),
                None => return self.unselected = Some(self.plan.outline.order[self.position]),
            },
            _ if data.is_empty() => (transfer(path, bytes, true), is_coherent),
            _ => (transfer(path, bytes, false), is_coherent || bytes < 4 && self.has(Errata::SUBDWORD_STORE)),
        };
        modifiers.flags.set(Flags::GLC, glc);
        let flags = match group.flags {
            flags if flags.contains(AccessFlags::VOLATILE) => InstFlags::VOLATILE,
            flags if flags.contains(AccessFlags::READ_ONLY) && data.is_empty() => InstFlags::REORDERABLE,
            _ => InstFlags::empty(),
        };
        // Helpers have arrays of their own.
        let live = self.live_mask().filter(|_| !data.is_empty() && group.space != Space::Scratch);
        let mut inst = self.out.inst(opcode);
        inst.returned(results);
        if path == Path::Buffer {
            inst.operands(base.parts()).vector_operands(vgprs.parts()).operand(soffset);
        } else {
            inst.vector_operands(vgprs.parts()).operands(base.parts());
        }
        if !data.is_empty() {
            inst.vector_operands(data);
        }
        finish_access(inst.modifiers(modifiers), flags, live);
    }
}
