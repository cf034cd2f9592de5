//! Writes SPIR-V modules that are too large, or too odd, to keep as files.

use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};
use std::collections::HashMap;

pub type Id = u32;

/// A shader with a buffer of words at binding 0. It starts inside `main`.
#[derive(Default)]
pub struct Writer {
    header: Vec<u32>,
    decorations: Vec<u32>,
    declarations: Vec<u32>,
    code: Vec<u32>,
    last_id: Id,
    constants: HashMap<u32, Id>,
    pub void: Id,
    pub uint: Id,
    pub bool: Id,
    /// The type of a function without parameters or result.
    pub action: Id,
    /// A value that differs between lanes.
    pub lane: Id,
    pub buffer: Id,
    word_pointer: Id,
}

fn put(words: &mut Vec<u32>, op: Op, parts: &[&[u32]]) {
    let operands = parts.concat();
    words.push((operands.len() as u32 + 1) << 16 | op as u32);
    words.extend(operands);
}

impl Writer {
    pub fn new(model: ExecutionModel) -> Self {
        let mut w = Self::default();
        let (main, index) = (w.id(), w.id());
        put(&mut w.header, Op::Capability, &[&[Capability::Shader as u32]]);
        put(&mut w.header, Op::MemoryModel, &[&[0, 1]]);
        put(&mut w.header, Op::EntryPoint, &[&[model as u32, main, u32::from_le_bytes(*b"main"), 0, index]]);
        let builtin = match model {
            ExecutionModel::Vertex => BuiltIn::VertexIndex,
            ExecutionModel::Fragment => BuiltIn::SampleId,
            _ => {
                put(&mut w.header, Op::ExecutionMode, &[&[main, ExecutionMode::LocalSize as u32, 64, 1, 1]]);
                BuiltIn::LocalInvocationIndex
            }
        };

        w.void = w.ty(Op::TypeVoid, &[]);
        w.bool = w.ty(Op::TypeBool, &[]);
        w.uint = w.ty(Op::TypeInt, &[32, 0]);
        w.action = w.ty(Op::TypeFunction, &[w.void]);
        let words = w.ty(Op::TypeRuntimeArray, &[w.uint]);
        let block = w.ty(Op::TypeStruct, &[words]);
        w.buffer = w.variable(StorageClass::StorageBuffer, block);
        w.word_pointer = w.ty(Op::TypePointer, &[StorageClass::StorageBuffer as u32, w.uint]);
        let input = w.ty(Op::TypePointer, &[StorageClass::Input as u32, w.uint]);
        w.declare(Op::Variable, &[input, index, StorageClass::Input as u32]);
        w.decorate(index, Decoration::BuiltIn, &[builtin as u32]);
        w.decorate(words, Decoration::ArrayStride, &[4]);
        w.decorate(block, Decoration::Block, &[]);
        w.decorate(w.buffer, Decoration::DescriptorSet, &[0]);
        w.decorate(w.buffer, Decoration::Binding, &[0]);
        put(&mut w.decorations, Op::MemberDecorate, &[&[block, 0, Decoration::Offset as u32, 0]]);

        w.op(Op::Function, &[w.void, main, 0, w.action]);
        w.new_block();
        w.lane = w.value(Op::Load, w.uint, &[index]);
        w
    }

    pub fn id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        put(&mut self.decorations, Op::Decorate, &[&[id, decoration as u32], operands]);
    }

    pub fn declare(&mut self, op: Op, operands: &[u32]) {
        put(&mut self.declarations, op, &[operands]);
    }

    pub fn ty(&mut self, op: Op, operands: &[u32]) -> Id {
        let id = self.id();
        put(&mut self.declarations, op, &[&[id], operands]);
        id
    }

    /// A variable outside all functions.
    pub fn variable(&mut self, class: StorageClass, ty: Id) -> Id {
        let (pointer, id) = (self.ty(Op::TypePointer, &[class as u32, ty]), self.id());
        self.declare(Op::Variable, &[pointer, id, class as u32]);
        id
    }

    pub fn constant(&mut self, value: u32) -> Id {
        if !self.constants.contains_key(&value) {
            let id = self.id();
            self.declare(Op::Constant, &[self.uint, id, value]);
            self.constants.insert(value, id);
        }
        self.constants[&value]
    }

    pub fn op(&mut self, op: Op, operands: &[u32]) {
        put(&mut self.code, op, &[operands]);
    }

    pub fn value(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        put(&mut self.code, op, &[&[ty, id], operands]);
        id
    }

    pub fn new_block(&mut self) {
        let label = self.id();
        self.op(Op::Label, &[label]);
    }

    /// Ends the current function, which has no result, and starts another such.
    pub fn next_function(&mut self, id: Id) {
        self.op(Op::Return, &[]);
        self.op(Op::FunctionEnd, &[]);
        self.op(Op::Function, &[self.void, id, 0, self.action]);
        self.new_block();
    }

    /// Starts the side of an `if`, and returns the label for [`Self::end_if`].
    pub fn begin_if(&mut self, condition: Id) -> Id {
        let (side, merge) = (self.id(), self.id());
        self.op(Op::SelectionMerge, &[merge, 0]);
        self.op(Op::BranchConditional, &[condition, side, merge]);
        self.op(Op::Label, &[side]);
        merge
    }

    pub fn end_if(&mut self, merge: Id) {
        self.op(Op::Branch, &[merge]);
        self.op(Op::Label, &[merge]);
    }

    pub fn load(&mut self, index: Id) -> Id {
        let pointer = self.word(index);
        self.value(Op::Load, self.uint, &[pointer])
    }

    pub fn store(&mut self, index: Id, value: Id) {
        let pointer = self.word(index);
        self.op(Op::Store, &[pointer, value]);
    }

    fn word(&mut self, index: Id) -> Id {
        let member = self.constant(0);
        self.value(Op::AccessChain, self.word_pointer, &[self.buffer, member, index])
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.op(Op::Return, &[]);
        self.op(Op::FunctionEnd, &[]);
        let start = vec![spirv::MAGIC_NUMBER, 0x0001_0300, 0, self.last_id + 1, 0];
        let sections = [start, self.header, self.decorations, self.declarations, self.code];
        sections.iter().flatten().flat_map(|word| word.to_le_bytes()).collect()
    }
}
