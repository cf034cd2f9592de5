//! Private arrays that are only a copy of memory that never changes. Their elements are read where they came from.

use crate::indices::choice_count;
use gcnc_ir::{Access, AccessFlags, Alu, ArrayAccess, Builder, Function, Op, Type, Value};

/// The most elements that are looked at for all the loads from one array, for each of its words.
const MAX_CHECKS_PER_WORD: usize = 64;

/// The memory behind an array.
#[derive(Clone, Debug)]
pub struct MemoryView {
    /// A resource and its constant index, or the push constants.
    base: (Op, Option<u64>),
    /// Where each element comes from, in bytes.
    offsets: Vec<Option<u32>>,
}

impl MemoryView {
    /// The view of an array, if every store to it copies a word of one buffer and every load steps evenly through that.
    pub fn find(function: &Function, array: Value, len: u32) -> Option<Self> {
        let mut view = None;
        for user in function.users(array) {
            let Op::StoreElement(element) = function.op(user) else { continue };
            let (base, offset) = origin(function, function.operand(user, 2)).filter(|_| element.stride == 0)?;
            let view = view.get_or_insert_with(|| Self { base, offsets: vec![None; len as usize] });
            if view.base != base || *view.offsets.get_mut(element.first as usize)?.get_or_insert(offset) != offset {
                return None;
            }
        }
        let (view, mut budget) = (view?, MAX_CHECKS_PER_WORD * len as usize);
        for user in function.users(array) {
            let Op::LoadElement(element) = function.op(user) else { continue };
            let choices = choice_count(function, element, function.operand(user, 1), len);
            budget = budget.checked_sub(choices as usize)?;
            let (start, step) = view.start_and_step(element, choices)?;
            let expected = |choice: u32| step.checked_mul(choice)?.checked_add(start);
            if !(0..choices).all(|choice| view.offset(element, choice).is_some_and(|it| Some(it) == expected(choice))) {
                return None;
            }
        }
        Some(view)
    }

    fn offset(&self, element: ArrayAccess, choice: u32) -> Option<u32> {
        *self.offsets.get((element.first + choice * element.stride) as usize)?
    }

    fn start_and_step(&self, element: ArrayAccess, choices: u32) -> Option<(u32, u32)> {
        let start = self.offset(element, 0)?;
        Some((start, if choices > 1 { self.offset(element, 1)?.checked_sub(start)? } else { 0 }))
    }

    /// Builds what stands for `load` of `source`, whose index has become `index`.
    pub fn load(&self, builder: &mut Builder, source: &Function, load: Value, index: Value) -> Option<Value> {
        let Op::LoadElement(element) = source.op(load) else { return None };
        let choices = choice_count(source, element, source.operand(load, 1), self.offsets.len() as u32);
        let (start, step) = self.start_and_step(element, choices)?;
        let base = match self.base {
            (resource, Some(number)) => {
                let number = builder.constant(Type::I32, number);
                builder.instruction(resource, Type::BUFFER, &[number])
            }
            (push_constants, None) => builder.instruction(push_constants, Type::CONSTANT_MEMORY, &[]),
        };
        let index = builder.with_i32(Alu::UMin, index, choices - 1);
        let offset = builder.with_i32(Alu::IMul, index, step);
        Some(builder.load(Type::I32, base, offset, Access { offset: start, flags: AccessFlags::READ_ONLY }))
    }
}

/// The memory and the constant offset that a word was loaded from, if it never changes there.
fn origin(function: &Function, word: Value) -> Option<((Op, Option<u64>), u32)> {
    let load = function.matches(word, Alu::Bitcast).map_or(word, |[inner]| inner);
    let Op::Load(Access { offset, flags: AccessFlags::READ_ONLY }) = function.op(load) else { return None };
    let base = function.operand(load, 0);
    let number = match function.op(base) {
        Op::Resource(_) => Some(function.constant(function.operand(base, 0))?),
        Op::PushConstants => None,
        _ => return None,
    };
    (function.constant(function.operand(load, 1)) == Some(0)).then_some(((function.op(base), number), offset))
}
