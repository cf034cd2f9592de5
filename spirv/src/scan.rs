//! The first walk: finds the entry points, the definitions, the functions and their blocks.
//!
//! It also learns how each private variable is used, since that decides where the variable is kept.

use crate::decorations::Annotations;
use crate::error::{Error, Result, invalid, require, unsupported};
use crate::ids::{BlockId, Id, Ids, InstructionSet, Marks, Meaning};
use crate::words::{HEADER_WORDS, Inst};
use gcnc_ir::{Stage, Type};
use spirv::{AddressingModel, ExecutionModel, GlslStd450Op, Op, StorageClass};
use std::ops::Range;

/// The capability that makes blocks in shared memory overlap, and those that imply it.
const SHARED_BLOCK_CAPABILITIES: [spirv::Capability; 3] = [
    spirv::Capability::WorkgroupMemoryExplicitLayoutKHR,
    spirv::Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR,
    spirv::Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR,
];

/// An `OpEntryPoint`.
#[derive(Clone, Debug)]
pub struct Entry {
    pub offset: u32,
    pub name: String,
    pub function: Id,
    /// The index of its first interface variable among its operands.
    pub interface: usize,
    model: u32,
}

impl Entry {
    pub fn stage(&self) -> Result<Stage> {
        let Some(model) = ExecutionModel::from_u32(self.model) else { unsupported!("execution model {}", self.model) };
        Ok(match model {
            ExecutionModel::Vertex => Stage::Vertex,
            ExecutionModel::Fragment => Stage::Fragment,
            ExecutionModel::GLCompute => Stage::Compute,
            other => unsupported!("{other:?} shaders"),
        })
    }
}

/// A function.
#[derive(Clone, Debug)]
pub struct Function {
    /// The offset of its `OpFunction`.
    pub offset: u32,
    pub blocks: Range<usize>,
    /// The first of its parameters' roots.
    first_root: usize,
}

/// A block.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub label: Id,
    /// The offset after its label.
    pub start: u32,
    /// The offset after its last phi, or else `start`.
    pub phis_end: u32,
    /// The offset of its `OpSelectionMerge` or `OpLoopMerge`, if it has one, or else of its last instruction.
    pub tail: u32,
    pub is_loop_header: bool,
}

/// How a private variable or a pointer parameter is used.
#[derive(Clone, Copy, Debug, Default)]
pub struct Root {
    /// Whether it is reached with an index that is not constant.
    pub is_indexed: bool,
    /// How many instructions may write to it.
    pub writes: u32,
    /// A constant that one of those writes to the whole of it.
    pub constant: Option<Id>,
    /// Another root that it shares a parameter with, or itself.
    class: usize,
}

/// Where the parts of a module are.
#[derive(Debug, Default)]
pub struct Outline {
    pub entries: Vec<Entry>,
    pub annotations: Annotations,
    /// The offsets of the execution modes.
    pub modes: Vec<u32>,
    /// The offsets of the types and of the operations on constants, which are read in order.
    pub definitions: Vec<u32>,
    /// Each id that an instruction that gcnc lacks defines or decorates, and that instruction's offset.
    pub lacking: Vec<(Id, u32)>,
    /// Whether shared variables that are blocks have their stated layout, and overlap.
    pub has_shared_blocks: bool,
    /// The offsets of the global variables with initialisers.
    pub initialized: Vec<u32>,
    /// The offsets of the variables in shared memory.
    pub shared: Vec<u32>,
    pub functions: Vec<Function>,
    pub blocks: Vec<Block>,
    /// Whether an input may be interpolated at an offset or at a sample.
    pub interpolates_at_offsets: bool,
    roots: Vec<Root>,
    /// Each callee, position and root of an argument that is a private pointer.
    arguments: Vec<(Id, usize, usize)>,
}

impl Outline {
    fn clear(&mut self) {
        self.entries.clear();
        self.annotations.clear();
        self.modes.clear();
        self.definitions.clear();
        self.lacking.clear();
        self.has_shared_blocks = false;
        self.initialized.clear();
        self.shared.clear();
        self.functions.clear();
        self.blocks.clear();
        self.interpolates_at_offsets = false;
        self.roots.clear();
        self.arguments.clear();
    }

    /// How a private variable is used.
    pub fn root(&self, ids: &Ids, variable: Id) -> Result<Root> {
        let index = (ids.record(variable)?.root as usize).checked_sub(1);
        Ok(index.map(|index| self.roots[index]).unwrap_or_default())
    }

    fn class_of(&mut self, mut root: usize) -> usize {
        while self.roots[root].class != root {
            self.roots[root].class = self.roots[self.roots[root].class].class;
            root = self.roots[root].class;
        }
        root
    }
}

struct Scanner<'a> {
    words: &'a [u32],
    names: bool,
    ids: &'a mut Ids,
    outline: &'a mut Outline,
    offset: u32,
}

pub fn scan(words: &[u32], names: bool, ids: &mut Ids, outline: &mut Outline) -> std::result::Result<(), Error> {
    outline.clear();
    let mut scanner = Scanner { words, names, ids, outline, offset: HEADER_WORDS as u32 };
    scanner.module().map_err(|cause| Error::at(words, scanner.offset as usize, *cause))
}

impl Scanner<'_> {
    fn module(&mut self) -> Result<()> {
        while (self.offset as usize) < self.words.len() {
            let (mut inst, is_known) = Inst::skimmed(self.words, self.offset)?;
            if inst.op == Op::Function {
                self.function(inst)?;
                inst = Inst::at(self.words, self.offset)?;
            } else if is_known {
                self.global(inst)?;
            } else {
                self.lacking(inst, true)?;
            }
            self.offset = inst.end();
        }
        self.share_indexing();
        Ok(())
    }

    #[inline]
    fn global(&mut self, inst: Inst) -> Result<()> {
        use Op::*;
        let deferred = Meaning::Deferred(inst.offset);
        match inst.op {
            Name if !self.names => {}
            Name | Decorate | DecorateId | MemberDecorate => self.outline.annotations.add(self.ids, inst)?,
            GroupDecorate | GroupMemberDecorate => self.outline.annotations.add_group(self.ids, inst)?,
            Constant
            | ConstantTrue
            | ConstantFalse
            | ConstantNull
            | SpecConstant
            | SpecConstantTrue
            | SpecConstantFalse
            | ConstantComposite
            | SpecConstantComposite
            | ConstantCompositeReplicateEXT
            | SpecConstantCompositeReplicateEXT => {
                self.mark_constant(inst)?;
                self.ids.define(inst.id(1)?, deferred, Type::VOID)?;
            }
            SpecConstantOp => {
                self.mark_constant(inst)?;
                self.outline.definitions.push(inst.offset);
            }
            // These continue the instruction before them, which is then short of members.
            TypeStructContinuedINTEL | ConstantCompositeContinuedINTEL | SpecConstantCompositeContinuedINTEL => {}
            op if op.is_type() => {
                self.ids.record_mut(inst.id(0)?)?.marks |= Marks::TYPE;
                self.outline.definitions.push(inst.offset);
            }
            Variable => {
                self.ids.define(inst.id(1)?, deferred, Type::VOID)?;
                if inst.word(2)? == StorageClass::Private as u32 {
                    self.variable(inst)?;
                }
                if inst.word(2)? == StorageClass::Workgroup as u32 {
                    self.outline.shared.push(inst.offset);
                }
                if inst.operands.len() > 3 {
                    self.outline.initialized.push(inst.offset);
                }
            }
            Undef | ExtInst | ExtInstWithForwardRefsKHR => self.ids.define(inst.id(1)?, deferred, Type::VOID)?,
            String => self.ids.define(inst.id(0)?, deferred, Type::VOID)?,
            ExtInstImport => self.import(inst)?,
            EntryPoint => {
                let model = inst.word(0)?;
                let (name, interface) = inst.string(2)?;
                self.outline.entries.push(Entry { offset: inst.offset, name, function: inst.id(1)?, interface, model });
            }
            ExecutionMode | ExecutionModeId => self.outline.modes.push(inst.offset),
            MemoryModel => match inst.choice(0, AddressingModel::from_u32, "addressing model")? {
                AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64 => {}
                other => unsupported!("the addressing model {other:?}"),
            },
            Capability => {
                self.outline.has_shared_blocks |=
                    SHARED_BLOCK_CAPABILITIES.iter().any(|&it| inst.operands == [it as u32])
            }
            // A capability or an extension that is lacking is refused where the shader makes use of it.
            Extension | Nop | Source | SourceContinued | SourceExtension | MemberName | Line | NoLine
            | ModuleProcessed | DecorationGroup | DecorateString | MemberDecorateString => {}
            op => self.lacking(inst, op.is_annotation())?,
        }
        Ok(())
    }

    /// Notes the id that an instruction that gcnc lacks is about: the one after its result type, or perhaps its first.
    #[cold]
    fn lacking(&mut self, inst: Inst, may_be_first: bool) -> Result<()> {
        let has_type = inst.ids(0).next().is_some_and(|first| self.ids.is_marked(first, Marks::TYPE));
        if let Some(id) = inst.ids(has_type.into()).next().filter(|_| has_type || may_be_first)
            && let Ok(record) = self.ids.record_mut(id)
        {
            record.marks.set(Marks::TYPE, !has_type);
            self.outline.lacking.push((id, inst.offset));
        }
        Ok(())
    }

    #[inline]
    fn mark_constant(&mut self, inst: Inst) -> Result<()> {
        let marks = &mut self.ids.record_mut(inst.id(1)?)?.marks;
        marks.insert(Marks::CONSTANT);
        marks.set(Marks::SPECIALIZED, matches!(inst.op, Op::SpecConstant | Op::SpecConstantOp));
        Ok(())
    }

    fn import(&mut self, inst: Inst) -> Result<()> {
        let set = match inst.string(1)?.0.as_str() {
            "GLSL.std.450" => InstructionSet::Glsl,
            "SPV_AMD_shader_trinary_minmax" => InstructionSet::AmdTrinaryMinMax,
            "SPV_AMD_shader_ballot" => InstructionSet::AmdBallot,
            "SPV_AMD_gcn_shader" => InstructionSet::AmdGcn,
            "SPV_AMD_shader_explicit_vertex_parameter" => InstructionSet::AmdExplicitVertexParameter,
            name if name.starts_with("NonSemantic.Shader.DebugInfo.") => InstructionSet::DebugInfo,
            name if name.starts_with("NonSemantic.") => InstructionSet::NonSemantic,
            _ => InstructionSet::Other(inst.offset),
        };
        self.ids.define(inst.id(0)?, Meaning::Set(set), Type::VOID)
    }

    /// Walks a function, and stops at its `OpFunctionEnd`.
    fn function(&mut self, header: Inst) -> Result<()> {
        self.ids.define(header.id(1)?, Meaning::Function(self.outline.functions.len() as u32), Type::VOID)?;
        let (first_block, first_root) = (self.outline.blocks.len(), self.outline.roots.len());
        self.offset = header.end();
        loop {
            let (inst, _) = Inst::skimmed(self.words, self.offset)?;
            self.offset = match inst.op {
                Op::FunctionEnd => break,
                Op::Label => self.block(inst)?,
                Op::FunctionParameter if self.outline.blocks.len() == first_block => {
                    self.add_root(inst.id(1)?)?;
                    inst.end()
                }
                Op::Line | Op::NoLine | Op::Nop | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => inst.end(),
                _ => invalid!("the instruction stands outside all blocks"),
            };
        }
        let blocks = first_block..self.outline.blocks.len();
        self.outline.functions.push(Function { offset: header.offset, blocks, first_root });
        Ok(())
    }

    /// Walks a block, and returns the offset after it.
    fn block(&mut self, label: Inst) -> Result<u32> {
        use Op::*;
        let start = label.end();
        let mut block = Block { label: label.id(0)?, start, phis_end: start, tail: 0, is_loop_header: false };
        self.ids.define(block.label, Meaning::Block(BlockId::new(self.outline.blocks.len())), Type::VOID)?;
        self.offset = start;
        loop {
            let (inst, is_known) = Inst::skimmed(self.words, self.offset)?;
            match inst.op {
                Branch
                | BranchConditional
                | Switch
                | Return
                | ReturnValue
                | Kill
                | TerminateInvocation
                | Unreachable
                | IgnoreIntersectionKHR
                | TerminateRayKHR
                | EmitMeshTasksEXT => return Ok(self.end_block(block, inst)),
                // An unknown instruction may end a block too.
                Nop if !is_known && self.is_past_block(inst.end()) => return Ok(self.end_block(block, inst)),
                Label | Function | FunctionEnd => invalid!("the block before this instruction has no end"),
                SelectionMerge | LoopMerge => {
                    require!(block.tail == 0, "the block has two merge instructions");
                    (block.tail, block.is_loop_header) = (inst.offset, inst.op == LoopMerge);
                }
                Phi => block.phis_end = inst.end(),
                Variable => self.variable(inst)?,
                AccessChain | InBoundsAccessChain | CopyObject => self.derive(inst)?,
                Store | CopyMemory => self.write(inst.id(0)?, Some(inst.id(1)?))?,
                FunctionCall => self.call(inst)?,
                ExtInst => self.extended(inst)?,
                _ => {}
            }
            self.offset = inst.end();
        }
    }

    fn is_past_block(&self, offset: u32) -> bool {
        Inst::at(self.words, offset).is_ok_and(|next| matches!(next.op, Op::Label | Op::FunctionEnd))
    }

    fn end_block(&mut self, mut block: Block, last: Inst) -> u32 {
        if block.tail == 0 {
            block.tail = last.offset;
        }
        self.outline.blocks.push(block);
        last.end()
    }

    fn add_root(&mut self, id: Id) -> Result<()> {
        self.outline.roots.push(Root { class: self.outline.roots.len(), ..Root::default() });
        self.ids.record_mut(id)?.root = self.outline.roots.len() as u32;
        Ok(())
    }

    fn variable(&mut self, inst: Inst) -> Result<()> {
        self.add_root(inst.id(1)?)?;
        inst.ids(3).try_for_each(|initializer| self.write(inst.id(1)?, Some(initializer)))
    }

    #[inline]
    fn derive(&mut self, inst: Inst) -> Result<()> {
        let root = self.ids.record(inst.id(2)?)?.root;
        if root != 0 {
            self.ids.record_mut(inst.id(1)?)?.root = root;
            self.outline.roots[root as usize - 1].is_indexed |=
                inst.ids(3).any(|index| !self.ids.is_marked(index, Marks::CONSTANT));
        }
        Ok(())
    }

    #[inline]
    fn write(&mut self, pointer: Id, value: Option<Id>) -> Result<()> {
        if let Some(index) = (self.ids.record(pointer)?.root as usize).checked_sub(1) {
            let root = &mut self.outline.roots[index];
            root.writes += 1;
            root.constant = value.filter(|&value| self.ids.is_marked(value, Marks::CONSTANT));
        }
        Ok(())
    }

    fn call(&mut self, inst: Inst) -> Result<()> {
        for (position, argument) in inst.ids(3).enumerate() {
            self.write(argument, None)?;
            if let Some(root) = (self.ids.record(argument)?.root as usize).checked_sub(1) {
                self.outline.arguments.push((inst.id(2)?, position, root));
            }
        }
        Ok(())
    }

    #[inline]
    fn extended(&mut self, inst: Inst) -> Result<()> {
        use GlslStd450Op::*;
        if self.ids.record(inst.id(2)?)?.meaning == Meaning::Set(InstructionSet::Glsl) {
            match GlslStd450Op::from_u32(inst.word(3)?) {
                Some(Modf | Frexp) => self.write(inst.id(5)?, None)?,
                Some(InterpolateAtOffset | InterpolateAtSample) => self.outline.interpolates_at_offsets = true,
                _ => {}
            }
        }
        Ok(())
    }

    /// A variable counts as indexed if any parameter that it may be passed to is.
    fn share_indexing(&mut self) {
        let outline = &mut *self.outline;
        if !outline.roots.iter().any(|root| root.is_indexed) {
            return;
        }
        while let Some((callee, position, argument)) = outline.arguments.pop() {
            if let Ok((Meaning::Function(function), _)) = self.ids.get(callee)
                && let parameter = outline.functions[function as usize].first_root + position
                && parameter < outline.roots.len()
            {
                let [first, second] = [argument, parameter].map(|root| outline.class_of(root));
                outline.roots[first].class = second;
                outline.roots[second].is_indexed |= outline.roots[first].is_indexed;
            }
        }
        for root in 0..outline.roots.len() {
            let class = outline.class_of(root);
            outline.roots[root].is_indexed = outline.roots[class].is_indexed;
        }
    }
}
