//! Private arrays that are only a copy of memory that never changes, or of the inputs of a patch's vertices, which is
//! how HLSL's `InputPatch` arrives. Their elements are read where they came from.

use crate::indices::choice_count;
use gcnc_ir::{Access, AccessFlags, Alu, ArrayAccess, Builder, Channel, Function, Op, ResourceId, Type, Value};

/// The most elements that are looked at for all the loads from one array, for each of its words.
const MAX_CHECKS_PER_WORD: usize = 64;

/// What a word is read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Base {
    /// An element of a resource.
    Buffer(ResourceId, u32),
    PushConstants,
    /// An input that each vertex has, and the type that it is read as.
    Vertices(Channel, Type),
}

/// A base, and the byte or the vertex within it.
type Origin = (Base, u32);

/// The memory behind an array.
#[derive(Clone, Debug)]
pub struct MemoryView {
    /// Where each element comes from.
    origins: Vec<Option<Origin>>,
}

impl MemoryView {
    /// The view of an array, if every store to it copies such a word and every load steps evenly through one base.
    pub fn find(function: &Function, array: Value, len: u32) -> Option<Self> {
        let mut view = None;
        for user in function.users(array) {
            let Op::StoreElement(element) = function.op(user) else { continue };
            let origin = origin(function, function.operand(user, 2)).filter(|_| element.stride == 0)?;
            let view = view.get_or_insert_with(|| Self { origins: vec![None; len as usize] });
            if *view.origins.get_mut(element.first as usize)?.get_or_insert(origin) != origin {
                return None;
            }
        }
        let (view, mut budget) = (view?, MAX_CHECKS_PER_WORD * len as usize);
        for user in function.users(array) {
            let Op::LoadElement(element) = function.op(user) else { continue };
            let choices = choice_count(function, element, function.operand(user, 1), len);
            budget = budget.checked_sub(choices as usize)?;
            let ((base, start), step) = view.start_and_step(element, choices)?;
            let expected = |choice: u32| Some((base, step.checked_mul(choice)?.checked_add(start)?));
            if !(0..choices).all(|choice| view.origin(element, choice).is_some_and(|it| Some(it) == expected(choice))) {
                return None;
            }
        }
        Some(view)
    }

    /// Whether it is of inputs alone. Each of those is a load, so one at a computed vertex always beats selects.
    pub fn is_of_vertices(&self) -> bool {
        self.origins.iter().flatten().all(|(base, _)| matches!(base, Base::Vertices(..)))
    }

    fn origin(&self, element: ArrayAccess, choice: u32) -> Option<Origin> {
        *self.origins.get((element.first + choice * element.stride) as usize)?
    }

    fn start_and_step(&self, element: ArrayAccess, choices: u32) -> Option<(Origin, u32)> {
        let start = self.origin(element, 0)?;
        Some((start, if choices > 1 { self.origin(element, 1)?.1.checked_sub(start.1)? } else { 0 }))
    }

    /// Builds what stands for `load` of `source`, whose index has become `index`.
    pub fn load(&self, builder: &mut Builder, source: &Function, load: Value, index: Value) -> Option<Value> {
        let Op::LoadElement(element) = source.op(load) else { return None };
        let choices = choice_count(source, element, source.operand(load, 1), self.origins.len() as u32);
        let ((base, start), step) = self.start_and_step(element, choices)?;
        let distance = |builder: &mut Builder| {
            let index = builder.with_i32(Alu::UMin, index, choices - 1);
            builder.with_i32(Alu::IMul, index, step)
        };
        let base = match base {
            Base::Buffer(resource, number) => {
                let number = builder.i32(number);
                builder.instruction(Op::Resource(resource), Type::BUFFER, &[number])
            }
            Base::PushConstants => builder.instruction(Op::PushConstants, Type::CONSTANT_MEMORY, &[]),
            Base::Vertices(channel, ty) => {
                let distance = distance(builder);
                let vertex = builder.with_i32(Alu::IAdd, distance, start);
                let input = builder.instruction(Op::VertexInput(channel), ty, &[vertex]);
                return Some(builder.bitcast(Type::I32, input));
            }
        };
        let offset = distance(builder);
        Some(builder.load(Type::I32, base, offset, Access { offset: start, flags: AccessFlags::READ_ONLY }))
    }
}

/// Where a word was loaded from, if that is a constant place and it never changes there.
fn origin(function: &Function, word: Value) -> Option<Origin> {
    let load = function.matches(word, Alu::Bitcast).map_or(word, |[inner]| inner);
    let constant = |user, index| function.constant(function.operand(user, index)).map(|bits| bits as u32);
    match function.op(load) {
        Op::VertexInput(channel) => Some((Base::Vertices(channel, function.ty(load)), constant(load, 0)?)),
        Op::Load(Access { offset, flags: AccessFlags::READ_ONLY }) if constant(load, 1) == Some(0) => {
            let base = function.operand(load, 0);
            match function.op(base) {
                Op::Resource(resource) => Some((Base::Buffer(resource, constant(base, 0)?), offset)),
                Op::PushConstants => Some((Base::PushConstants, offset)),
                _ => None,
            }
        }
        _ => None,
    }
}
