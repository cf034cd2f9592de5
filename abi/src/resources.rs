//! Turns resources into descriptors in tables, and push constants into arguments or loads.

use crate::context::Context;
use crate::layout::Arg;
use crate::sets::{MAX_SET_BYTES, PlacedDescriptors};
use crate::usage::PushOffset;
use gcnc_ir::{Access, Alu, DescriptorArray, Hardware, Op, ResourceId, ResourceKind, Rewritten, Type, Value};
use gcnc_machine::info::UserData;
use smallvec::SmallVec;

/// The size of an address in the table of sets.
const ADDRESS_BYTES: u32 = 8;

/// The tables that the whole shader shares.
pub struct Resources<'a> {
    placed: &'a PlacedDescriptors,
    /// The table of each of the sets that are used.
    set_tables: SmallVec<[Value; 4]>,
    /// The table with the push constants, and where in it they start. Without one they are arguments.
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

impl<'a> Resources<'a> {
    /// Finds the tables, at the start of the function.
    pub fn new(cx: &mut Context, placed: &'a PlacedDescriptors) -> Self {
        if let Some((table, push_constants, _)) = kernel_arguments(cx) {
            let set_tables = placed.sets.iter().map(|_| table).collect();
            return Self { placed, set_tables, push_constants: Some((table, push_constants)) };
        }
        let table_of_set = |&set: &u32| {
            if cx.layout.find(Arg::User(UserData::DescriptorSet(set))).is_some() {
                return cx.user_table(UserData::DescriptorSet(set));
            }
            let all_sets = cx.user_table(UserData::DescriptorSetTable);
            cx.hardware(Hardware::TableAt(ADDRESS_BYTES * set), Type::CONSTANT_MEMORY, &[all_sets])
        };
        let set_tables = placed.sets.iter().map(table_of_set).collect();
        let are_in_memory = cx.layout.find(Arg::User(UserData::PushConstants)).is_some();
        Self { placed, set_tables, push_constants: are_in_memory.then(|| (cx.user_table(UserData::PushConstants), 0)) }
    }

    /// What stands for the `handle` of an element of a resource.
    pub fn descriptor(&self, cx: &mut Context, id: ResourceId, handle: Value) -> Value {
        let (resource, ty) = (cx.module.resources[id], cx.builder.ty(handle));
        let (Some(binding), Ok(set)) = (self.placed.bindings[id], self.placed.sets.binary_search(&resource.set)) else {
            return cx.fail("a resource was not placed", ty);
        };
        let (binding, mut index) = (&cx.info.shader.bindings[binding], cx.builder.function().operand(handle, 0));
        let mut array = DescriptorArray {
            offset: binding.offset,
            stride: binding.stride,
            is_in_table: false,
            is_constant_buffer: resource.kind == ResourceKind::UniformBuffer,
        };
        let is_undefined = cx.builder.function().op(index) == Op::Undef;
        if let Some(constant) = cx.builder.as_constant(index).or(is_undefined.then_some(0)) {
            // A runtime array may be longer than its binding says, and only the set's limit bounds it.
            let is_sized = resource.count > 0;
            let last = if is_sized { binding.count - 1 } else { MAX_SET_BYTES / binding.stride.max(1) };
            array.offset += (constant as u32).min(last) * binding.stride;
            (array.is_in_table, index) = (is_sized, cx.builder.i32(0));
        }
        cx.hardware(Hardware::Descriptor(array), ty, &[self.set_tables[set], index])
    }

    /// Rewrites a `load` from the push constants.
    pub fn push_constant(&self, cx: &mut Context, access: Access, load: Value) -> Rewritten {
        let ty = cx.builder.ty(load);
        let offset = PushOffset::of(cx.builder.function(), load, access, cx.module.push_constant_bytes);
        Rewritten::Replaced(match (offset, self.push_constants) {
            (PushOffset::PastEnd, _) => cx.builder.constant(ty, 0),
            (_, Some((table, start))) => {
                let function = cx.builder.function_mut();
                function.set_op(load, Op::Load(Access { offset: access.offset.wrapping_add(start), ..access }));
                function.set_operand(load, 0, table);
                return Rewritten::Kept;
            }
            (PushOffset::Constant(offset), None) => inline_push_constant(cx, offset, ty),
            (PushOffset::Computed, None) => cx.fail("indexed push constants were not declared", ty),
        })
    }
}

/// The number at `offset` of push constants that lie in user SGPRs, a dword in each.
fn inline_push_constant(cx: &mut Context, offset: u32, ty: Type) -> Value {
    let bits = match ty {
        Type::I32 | Type::F32 => return cx.argument(Arg::User(UserData::PushConstant(offset)), ty),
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
