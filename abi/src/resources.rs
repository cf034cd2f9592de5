//! Turns resources into descriptors in tables, and push constants into arguments or loads.

use crate::context::Context;
use crate::sets::{MAX_SET_BYTES, PlacedDescriptors};
use crate::usage::PushOffset;
use gcnc_ir::{Access, Alu, DescriptorArray, Hardware, Op, ResourceId, ResourceKind, Rewritten, Type, Value};
use gcnc_machine::info::{Binding, DescriptorHome, UserData};
use smallvec::SmallVec;

/// The size of a whole address in the table of sets.
const ADDRESS_BYTES: u32 = 8;

type Words = SmallVec<[Value; 8]>;

/// The tables that the whole shader shares.
pub struct Resources<'a> {
    placed: &'a PlacedDescriptors,
    /// The table of each of the sets that are used.
    set_tables: SmallVec<[Value; 4]>,
    /// The table with the push constants, and where in it they start, if they are in memory.
    push_constants: Option<(Value, u32)>,
}

/// The table of kernel arguments, with where the push constants and the hidden arguments lie in it.
pub fn kernel_arguments(cx: &mut Context) -> Option<(Value, u32, Option<u32>)> {
    let (content, push_constants, hidden) = cx.info.shader.user_sgprs.iter().find_map(|sgprs| match sgprs.content {
        content @ UserData::KernelArguments { push_constants, hidden } => Some((content, push_constants, hidden)),
        _ => None,
    })?;
    Some((cx.user_table(content), push_constants, hidden))
}

/// The halves of the address of a set.
fn set_address(cx: &mut Context, set: u32) -> [Value; 2] {
    if cx.has_user_data(UserData::DescriptorSet(set)) {
        return cx.user_address(UserData::DescriptorSet(set));
    }
    let all_sets = cx.user_table(UserData::DescriptorSetTable);
    match cx.info.shader.address_high {
        Some(high) => [cx.table_word(all_sets, ADDRESS_BYTES / 2 * set), cx.builder.i32(high)],
        None => [0, 4].map(|half| cx.table_word(all_sets, ADDRESS_BYTES * set + half)),
    }
}

fn set_table(cx: &mut Context, set: u32) -> Value {
    if cx.has_user_data(UserData::DescriptorSet(set)) {
        cx.user_table(UserData::DescriptorSet(set))
    } else if cx.info.shader.address_high.is_none() {
        let all_sets = cx.user_table(UserData::DescriptorSetTable);
        cx.hardware(Hardware::TableAt(ADDRESS_BYTES * set), Type::CONSTANT_MEMORY, &[all_sets])
    } else {
        let halves = set_address(cx, set);
        cx.table_of(halves)
    }
}

/// Moves the address in the first two words of a descriptor on.
pub fn add_to_address(cx: &mut Context, words: &mut [Value], bytes: Value) {
    let b = &mut *cx.builder;
    let (address, bytes) = (b.alu(Alu::Pack, &words[..2]), b.zext(Type::I64, bytes));
    let sum = b.iadd(address, bytes);
    (words[0], words[1]) = (b.convert(Alu::Low, Type::I32, sum), b.convert(Alu::High, Type::I32, sum));
}

/// A descriptor for the `bytes` that lie in the set itself.
fn inline_block(cx: &mut Context, &Binding { set, offset, .. }: &Binding, bytes: u32) -> Words {
    let (mut address, offset) = (set_address(cx, set), cx.builder.i32(offset));
    add_to_address(cx, &mut address, offset);
    let high = cx.builder.with_i32(Alu::And, address[1], cx.target.descriptors().buffer.address_high.mask());
    [address[0], high, cx.builder.i32(bytes), cx.builder.i32(cx.target.raw_buffer_word(false))].into_iter().collect()
}

impl<'a> Resources<'a> {
    /// Finds the tables, at the start of the function.
    pub fn new(cx: &mut Context, placed: &'a PlacedDescriptors) -> Self {
        if let Some((table, push_constants, _)) = kernel_arguments(cx) {
            let set_tables = placed.sets.iter().map(|_| table).collect();
            return Self { placed, set_tables, push_constants: Some((table, push_constants)) };
        }
        let set_tables = placed.sets.iter().map(|&set| set_table(cx, set)).collect();
        let are_in_memory = cx.has_user_data(UserData::PushConstants);
        Self { placed, set_tables, push_constants: are_in_memory.then(|| (cx.user_table(UserData::PushConstants), 0)) }
    }

    /// What stands for the `handle` of an element of a resource.
    pub fn descriptor(&self, cx: &mut Context, id: ResourceId, handle: Value) -> Value {
        let (ty, mut index) = (cx.builder.ty(handle), cx.builder.function().operand(handle, 0));
        let Some(binding) = self.placed.bindings[id] else { return cx.fail("a resource was not placed", ty) };
        let binding = &cx.info.shader.bindings[binding].clone();
        if cx.builder.function().is_undefined(index) {
            index = cx.builder.i32(0);
        }
        let words: Words = match *binding {
            Binding { home: DescriptorHome::Code, count, .. } => {
                let samplers = cx.pipeline.layout.samplers_of(binding).unwrap_or_default();
                let count = if samplers.windows(2).all(|pair| pair[0] == pair[1]) { 1 } else { count };
                (0..4)
                    .map(|word| cx.choose(index, count, |cx, at| cx.builder.i32(samplers[at as usize][word])))
                    .collect()
            }
            Binding { home: DescriptorHome::UserData, .. } => {
                let content = binding.as_user_data();
                (0..content.dwords()).map(|word| cx.user_part(content, word)).collect()
            }
            Binding { inline_bytes: Some(bytes), .. } => inline_block(cx, binding, bytes),
            Binding { dynamic_offset: Some(first), count, .. } => {
                let stored = self.stored(cx, id, binding, index, ty);
                let mut words: Words =
                    (0..4).map(|word| cx.builder.instruction(Op::DescriptorWord(word), Type::I32, &[stored])).collect();
                let bytes = cx.choose(index, count, |cx, at| cx.user_word(UserData::DynamicOffset(first + at)));
                add_to_address(cx, &mut words, bytes);
                words
            }
            _ => return self.stored(cx, id, binding, index, ty),
        };
        cx.hardware(Hardware::DescriptorOf, ty, &words)
    }

    /// The handle of a descriptor as it lies in its table.
    fn stored(&self, cx: &mut Context, id: ResourceId, binding: &Binding, mut index: Value, ty: Type) -> Value {
        let table = match binding.home {
            DescriptorHome::Heap(number) => Some(cx.user_table(UserData::Heap(number))),
            DescriptorHome::PushConstants => self.push_constants.map(|(table, _)| table),
            _ => self.placed.sets.binary_search(&binding.set).ok().map(|set| self.set_tables[set]),
        };
        let Some(table) = table else { return cx.fail("a descriptor has no table", ty) };
        let resource = cx.module.resources[id];
        let mut array = DescriptorArray {
            offset: binding.offset,
            stride: binding.stride,
            is_in_table: false,
            is_constant_buffer: resource.kind == ResourceKind::UniformBuffer,
        };
        if let Some(constant) = cx.builder.as_constant(index) {
            // A runtime array may be longer than its binding says, and only the set's limit bounds it.
            let is_sized = resource.count > 0;
            let last = if is_sized { binding.count - 1 } else { MAX_SET_BYTES / binding.stride.max(1) };
            array.offset += (constant as u32).min(last) * binding.stride;
            (array.is_in_table, index) = (is_sized, cx.builder.i32(0));
        }
        if let Some(offset) = binding.index_push_constant {
            let first = match self.push_constants.filter(|_| !are_inline(cx, offset, Type::I32)) {
                Some((table, _)) => cx.table_word(table, offset),
                None => cx.user_word(UserData::PushConstant(offset)),
            };
            (array.is_in_table, index) = (false, cx.builder.iadd(index, first));
        }
        cx.hardware(Hardware::Descriptor(array), ty, &[table, index])
    }

    /// Rewrites a `load` from the push constants.
    pub fn push_constant(&self, cx: &mut Context, access: Access, load: Value) -> Rewritten {
        let ty = cx.builder.ty(load);
        let offset = PushOffset::of(cx.builder.function(), load, access, cx.module.push_constant_bytes);
        Rewritten::Replaced(match (offset, self.push_constants) {
            (PushOffset::PastEnd, _) => cx.builder.constant(ty, 0),
            (PushOffset::Constant(offset), table) if table.is_none() || are_inline(cx, offset, ty) => {
                inline_push_constant(cx, offset, ty)
            }
            (_, Some((table, start))) => {
                let function = cx.builder.function_mut();
                function.set_op(load, Op::Load(Access { offset: access.offset.wrapping_add(start), ..access }));
                function.set_operand(load, 0, table);
                return Rewritten::Kept;
            }
            (_, None) => cx.fail("indexed push constants were not declared", ty),
        })
    }
}

/// Whether each word of the push constant at `offset` is user data of its own.
fn are_inline(cx: &Context, offset: u32, ty: Type) -> bool {
    (offset / 4..).take(ty.bits().div_ceil(32) as usize).all(|word| cx.has_user_data(UserData::PushConstant(4 * word)))
}

/// The number at `offset` of push constants that are user data.
fn inline_push_constant(cx: &mut Context, offset: u32, ty: Type) -> Value {
    let bits = match ty {
        Type::I32 | Type::F32 => return cx.user_value(UserData::PushConstant(offset), ty),
        Type::I64 | Type::F64 => {
            let halves = [offset, offset + 4].map(|offset| cx.user_word(UserData::PushConstant(offset)));
            cx.builder.alu(Alu::Pack, &halves)
        }
        _ => {
            let dword = cx.user_word(UserData::PushConstant(offset / 4 * 4));
            let shifted = cx.builder.with_i32(Alu::LShr, dword, offset % 4 * 8);
            cx.builder.zext(if ty == Type::I8 { Type::I8 } else { Type::I16 }, shifted)
        }
    };
    cx.builder.bitcast(ty, bits)
}
