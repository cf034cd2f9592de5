//! Loads descriptors, and builds those for memory that has none.

use super::Selector;
use super::operands::Location;
use crate::interface::MAX_SET_BYTES;
use gcnc_ir::{Op, Type, Value};
use gcnc_machine::function::{Element, InstFlags, RegClass, VReg};
use gcnc_machine::info::{Abi, Binding, Stage, UserData};
use gcnc_machine::isa::{Modifiers, Opcode, Opcode::*, Operand};
use gcnc_machine::target::Capabilities;
use smallvec::SmallVec;

/// The last word of a descriptor for plain bytes: channels in order, and a 32-bit format so that it counts as bound.
const RAW_BUFFER_WORD: u32 = 4 | 5 << 3 | 6 << 6 | 7 << 9 | 7 << 12 | 4 << 15;

/// The bit of that word which makes the address one of the host process.
const ATC: u32 = 1 << 24;

/// The bits of a buffer descriptor's word 1 that hold its address. The stride and the swizzle bit lie above them.
const ADDRESS_HIGH_BITS: u32 = 0xFFFF;

/// How many instructions early a descriptor may be loaded to join its neighbour.
const DESCRIPTOR_WINDOW: usize = 96;

/// Where PAL's global table holds the scratch descriptor of a compute shader.
const PAL_COMPUTE_SCRATCH_OFFSET: u32 = 16;

/// Where a scalar load reads from.
#[derive(Clone, Copy)]
pub(super) enum ScalarBase {
    Address(Location),
    Buffer(Element),
}

impl From<VReg> for ScalarBase {
    fn from(address: VReg) -> Self {
        Self::Address(Element::from(address).into())
    }
}

/// A descriptor that is about to be loaded.
#[derive(Clone, Copy)]
struct Wanted {
    handle: Value,
    offset: u32,
    bytes: u32,
}

impl Selector<'_> {
    /// Makes the addresses and descriptors that the whole shader shares.
    pub(super) fn set_up_tables(&mut self) {
        self.out.scratch = self.interface.scratch_wave_offset.map(|offset| self.scratch_descriptor(offset));
        for set in self.interface.sets.clone() {
            let address = self.interface.user_data(UserData::DescriptorSet(set)).unwrap_or_else(|| {
                let (address, table) =
                    (self.out.new_value(RegClass::sgprs(2)), self.user_data(UserData::DescriptorSetTable));
                self.scalar_load(ScalarBase::Address(table.into()), None, 8 * set, &[address.into()]);
                address
            });
            self.set_addresses.push(address);
        }
        let needs = &self.plan.outline.needs;
        if needs.has_tables {
            self.out.constant_data.extend(self.module.table_words.iter().flat_map(|word| word.to_le_bytes()));
            let here = Location::from_fn(2, |_| self.sgpr());
            self.out.inst(s_getpc_b64).results(here.parts());
            let start =
                self.scalar_sum(here, Location::pair(Element::Fixed(Operand::constant_data(0)), Element::Const(0)));
            self.tables = Some(self.raw_descriptor(start, Element::Const(self.out.constant_data.len() as u32)));
        }
        if needs.has_shared && self.has(Capabilities::LDS_NEEDS_M0) {
            self.scalar_into(s_mov_b32, Element::M0, &[Element::Const(u32::MAX)]);
        }
    }

    /// What the driver put in user SGPRs. The interface has laid out all that the shader needs.
    pub(super) fn user_data(&self, content: UserData) -> Element {
        self.interface.user_data(content).map_or(Element::OFF, Element::Value)
    }

    fn scratch_descriptor(&mut self, wave_offset: VReg) -> VReg {
        let base = Location::from_fn(2, |_| self.sgpr());
        let content = self.out.info.shader.user_sgprs[0].content;
        let given = self.user_data(content);
        let mut rest = Location::pair(Element::Const(u32::MAX), Element::Const(self.target.scratch_word()));
        match content {
            UserData::ScratchWords => self.out.copy(base.parts(), &[given]),
            // Only the runtime knows the ring's size, and whether it needs ATC.
            UserData::ScratchDescriptor => {
                rest = Location::from_fn(2, |_| self.sgpr());
                self.out.copy(&[base.low(), base.high(), rest.low(), rest.high()], &[given]);
            }
            UserData::ScratchPointer => self.scalar_load(ScalarBase::Address(given.into()), None, 0, base.parts()),
            _ => {
                let high = self.sgpr();
                self.out.inst(s_getpc_b64).results(&[Element::Hole(1), high]);
                let offset = if self.out.info.shader.stage == Stage::Compute { PAL_COMPUTE_SCRATCH_OFFSET } else { 0 };
                self.scalar_load(ScalarBase::Address(Location::pair(given, high)), None, offset, base.parts());
            }
        }
        let own = self.scalar_sum(base, Location::pair(wave_offset.into(), Element::Const(0)));
        self.join(4, &[own.low(), own.high(), rest.low(), rest.high()])
    }

    /// Word 3 of a descriptor that the shader builds.
    pub(super) fn raw_buffer_word(&self) -> u32 {
        let needs_atc = self.pipeline.abi == Abi::AmdHsa && self.has(Capabilities::HSA_NEEDS_ATC);
        RAW_BUFFER_WORD | if needs_atc { ATC } else { 0 }
    }

    pub(super) fn raw_descriptor(&mut self, mut address: Location, bytes: Element) -> VReg {
        // An HSA runtime's addresses are those of a process, in the lower half.
        if self.has(Capabilities::HIGH_ADDRESSES) && self.pipeline.abi != Abi::AmdHsa {
            let halves = if address.parts().len() == 1 { self.split(address.low()) } else { address };
            address = Location::pair(
                halves.low(),
                self.scalar(s_and_b32, &[halves.high(), Element::Const(ADDRESS_HIGH_BITS)]),
            );
        }
        let parts: SmallVec<[Element; 4]> =
            address.parts().iter().copied().chain([bytes, Element::Const(self.raw_buffer_word())]).collect();
        self.join(4, &parts)
    }

    /// Fills `results` from memory that does not change, at a scalar `root` plus `offset`.
    pub(super) fn scalar_load(&mut self, base: ScalarBase, root: Option<Element>, offset: u32, results: &[Element]) {
        const OPCODES: [[Opcode; 2]; 5] = [
            [s_load_dword, s_buffer_load_dword],
            [s_load_dwordx2, s_buffer_load_dwordx2],
            [s_load_dwordx4, s_buffer_load_dwordx4],
            [s_load_dwordx8, s_buffer_load_dwordx8],
            [s_load_dwordx16, s_buffer_load_dwordx16],
        ];
        let fits = offset.is_multiple_of(4)
            && (offset <= self.target.limits.max_smem_offset
                || self.has(Capabilities::SMEM_LITERAL_OFFSET) && offset <= i32::MAX as u32);
        let (register, immediate) = match root {
            None if fits => (Element::OFF, offset),
            None => (self.constant_in_sgpr(offset), 0),
            Some(Element::Const(bits)) => return self.scalar_load(base, None, bits.wrapping_add(offset), results),
            Some(root) if offset == 0 || fits && self.has(Capabilities::SMEM_SGPR_PLUS_OFFSET) => (root, offset),
            Some(root) => (self.scalar(s_add_i32, &[root, Element::Const(offset)]), 0),
        };
        let size = |part: &Element| match *part {
            Element::Value(value) => self.out.class(value).dwords(),
            Element::Hole(dwords) => dwords,
            _ => 1,
        };
        let opcodes = OPCODES[results.iter().map(size).sum::<u8>().ilog2() as usize];
        let (opcode, base) = match base {
            ScalarBase::Address(address) => (opcodes[0], address),
            ScalarBase::Buffer(descriptor) => (opcodes[1], descriptor.into()),
        };
        let mut inst = self.out.inst(opcode);
        inst.results(results).operands(base.parts()).operand(register);
        inst.modifiers(Modifiers::immediate(immediate as i32)).flags(InstFlags::REORDERABLE);
    }

    /// A resource's binding, the address of its set, and the index of the element.
    fn place_of(&self, handle: Value) -> Option<(Binding, VReg, Element)> {
        let Op::Resource(resource) = self.function.op(handle) else { return None };
        let binding = self.out.info.shader.bindings[self.interface.bindings[resource.index()] as usize].clone();
        let set = match self.interface.kernel_arguments() {
            Some((address, ..)) => address,
            None => self.set_addresses[self.interface.sets.iter().position(|&set| set == binding.set)?],
        };
        Some((binding, set, self.part(self.function.operand(handle, 0))))
    }

    /// The address of a resource's set, and its descriptor's offset as a scalar and a constant.
    fn descriptor_offset(&mut self, handle: Value) -> Option<(VReg, Option<Element>, u32)> {
        let (binding, set, index) = self.place_of(handle)?;
        // A runtime array may be longer than its binding says, and only the set's limit bounds it.
        let is_unsized = matches!(self.function.op(handle), Op::Resource(id) if self.module.resources[id].count == 0);
        let last = if is_unsized { MAX_SET_BYTES / binding.stride.max(1) } else { binding.count - 1 };
        Some(match self.in_sgpr(index) {
            Element::Const(index) => (set, None, binding.offset + index.min(last) * binding.stride),
            index => (set, Some(self.scalar(s_mul_i32, &[index, Element::Const(binding.stride)])), binding.offset),
        })
    }

    pub(super) fn descriptor_address(&mut self, handle: Value) -> Location {
        let Some((set, root, offset)) = self.descriptor_offset(handle) else { return Location::NOWHERE };
        let offset =
            root.map_or(Element::Const(offset), |root| self.scalar(s_add_i32, &[root, Element::Const(offset)]));
        let set = self.split(set);
        self.scalar_sum(set, Location::pair(offset, Element::Const(0)))
    }

    fn descriptor_dwords(&self, handle: Value) -> u8 {
        if self.function.ty(handle) == Type::IMAGE { 8 } else { 4 }
    }

    fn load_descriptor(&mut self, handle: Value, base: ScalarBase, root: Option<Element>, offset: u32) -> Element {
        if self.interface.kernel_arguments().is_some() {
            let (address, bytes) = (self.mask(), self.sgpr());
            self.scalar_load(base, root, offset, &[address, bytes, Element::Hole(1)]);
            return self.raw_descriptor(address.into(), bytes).into();
        }
        let descriptor = self.out.new_value(RegClass::sgprs(self.descriptor_dwords(handle))).into();
        self.scalar_load(base, root, offset, &[descriptor]);
        descriptor
    }

    /// Loads a resource's descriptor, with those beside it that are needed soon.
    pub(super) fn load_descriptors(&mut self, handle: Value) {
        if self.locations[handle.index()] != Location::NOWHERE {
            return;
        }
        let Some((set, root, offset)) = self.descriptor_offset(handle) else { return };
        if root.is_some() || self.interface.kernel_arguments().is_some() {
            self.locations[handle.index()] = self.load_descriptor(handle, set.into(), root, offset).into();
            return;
        }
        let run = self.neighbours(Wanted { handle, offset, bytes: 4 * u32::from(self.descriptor_dwords(handle)) }, set);
        let mut results: SmallVec<[Element; 4]> = SmallVec::new();
        for wanted in &run {
            let descriptor = Element::from(self.out.new_value(RegClass::sgprs(wanted.bytes as u8 / 4)));
            self.locations[wanted.handle.index()] = descriptor.into();
            results.push(descriptor);
        }
        let bytes: u32 = run.iter().map(|wanted| wanted.bytes).sum();
        results.extend((!bytes.is_power_of_two()).then_some(Element::Hole(4)));
        self.scalar_load(set.into(), None, run[0].offset, &results);
    }

    /// The descriptors that one load can fetch with `first`, in order.
    fn neighbours(&self, first: Wanted, set: VReg) -> SmallVec<[Wanted; 4]> {
        let outline = &self.plan.outline;
        let later = outline.handles
            [outline.handles.partition_point(|&other| outline.position(other) <= self.position)..]
            .iter()
            .take(8);
        let is_near = |&&other: &&Value| {
            outline.position(other) - self.position <= DESCRIPTOR_WINDOW && self.facts.are_together(first.handle, other)
        };
        let candidates: SmallVec<[Wanted; 8]> = later
            .take_while(is_near)
            .filter(|other| self.locations[other.index()] == Location::NOWHERE)
            .filter_map(|&handle| match self.place_of(handle)? {
                (binding, its_set, Element::Const(index)) if its_set == set && index < binding.count => Some(Wanted {
                    handle,
                    offset: binding.offset + index * binding.stride,
                    bytes: binding.kind.bytes(),
                }),
                _ => None,
            })
            .collect();
        let (mut run, mut range) = (SmallVec::from_slice(&[first]), first.offset..first.offset + first.bytes);
        let adjoins = |range: &std::ops::Range<u32>, other: &Wanted| {
            (other.offset == range.end || other.offset + other.bytes == range.start)
                && range.len() as u32 + other.bytes <= 64
        };
        while let Some(&next) = candidates.iter().find(|other| adjoins(&range, other)) {
            range = range.start.min(next.offset)..range.end.max(next.offset + next.bytes);
            run.push(next);
        }
        run.sort_unstable_by_key(|wanted: &Wanted| wanted.offset);
        run
    }

    /// The descriptor that a handle stands for.
    pub(super) fn descriptor(&mut self, handle: Value) -> Element {
        if matches!(self.function.op(handle), Op::Resource(_)) {
            return self.locations[handle.index()].low();
        }
        let address = self.in_sgprs(handle);
        self.load_descriptor(handle, ScalarBase::Address(address), None, 0)
    }

    /// A copy of a descriptor of `dwords`, with one word changed.
    pub(super) fn patch_descriptor(
        &mut self,
        descriptor: Element,
        dwords: u8,
        word: usize,
        change: impl FnOnce(&mut Self, Element) -> Element,
    ) -> Element {
        let mut words: SmallVec<[Element; 8]> = (0..dwords).map(|_| self.sgpr()).collect();
        self.out.copy(&words, &[descriptor]);
        words[word] = change(self, words[word]);
        self.join(dwords, &words).into()
    }

    pub(super) fn descriptor_word(&mut self, handle: Value, word: u8) -> Element {
        let (descriptor, result) = (self.descriptor(handle), self.sgpr());
        let parts = [Element::Hole(word), result, Element::Hole(self.descriptor_dwords(handle) - word - 1)];
        let parts: SmallVec<[Element; 3]> = parts.into_iter().filter(|&part| part != Element::Hole(0)).collect();
        self.out.copy(&parts, &[descriptor]);
        result
    }
}
