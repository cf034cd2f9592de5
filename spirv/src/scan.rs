//! The first walk: finds the entry points, the definitions, the functions and their blocks.
//!
//! It also learns how each private variable is used, since that decides where the variable is kept.

use crate::directory::{Directory, Root, ScannedBlock, ScannedEntry, ScannedFunction};
use crate::error::{Error, Result, invalid, require, unsupported};
use crate::ids::{Id, Ids, InstructionSet, Marks, Meaning};
use crate::words::{HEADER_WORDS, RawInst};
use gcnc_ir::Type;
use spirv::{AddressingModel, GlslStd450Op, Op, StorageClass};

/// The capability that makes blocks in shared memory overlap, and those that imply it.
const SHARED_BLOCK_CAPABILITIES: [spirv::Capability; 3] = [
    spirv::Capability::WorkgroupMemoryExplicitLayoutKHR,
    spirv::Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR,
    spirv::Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR,
];

struct ModuleScanner<'a> {
    words: &'a [u32],
    names: bool,
    ids: &'a mut Ids,
    directory: &'a mut Directory,
    offset: u32,
}

pub fn scan(words: &[u32], names: bool, ids: &mut Ids, directory: &mut Directory) -> std::result::Result<(), Error> {
    directory.clear();
    let mut scanner = ModuleScanner { words, names, ids, directory, offset: HEADER_WORDS as u32 };
    scanner.module().map_err(|cause| Error::at(words, scanner.offset as usize, *cause))
}

impl ModuleScanner<'_> {
    fn module(&mut self) -> Result<()> {
        while (self.offset as usize) < self.words.len() {
            let (mut inst, is_known) = RawInst::skimmed(self.words, self.offset)?;
            if inst.op == Op::Function {
                self.function(inst)?;
                inst = RawInst::at(self.words, self.offset)?;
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
    fn global(&mut self, inst: RawInst) -> Result<()> {
        use Op::*;
        let deferred = Meaning::Deferred(inst.offset);
        match inst.op {
            Name if !self.names => {}
            Name | Decorate | DecorateId | MemberDecorate => self.directory.annotations.add(self.ids, inst)?,
            GroupDecorate | GroupMemberDecorate => self.directory.annotations.add_group(self.ids, inst)?,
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
                self.directory.definitions.push(inst.offset);
            }
            // These continue the instruction before them, which is then short of members.
            TypeStructContinuedINTEL | ConstantCompositeContinuedINTEL | SpecConstantCompositeContinuedINTEL => {}
            op if op.is_type() => {
                self.ids.record_mut(inst.id(0)?)?.marks |= Marks::TYPE;
                self.directory.definitions.push(inst.offset);
            }
            Variable => {
                self.ids.define(inst.id(1)?, deferred, Type::VOID)?;
                if inst.word(2)? == StorageClass::Private as u32 {
                    self.variable(inst)?;
                }
                if inst.word(2)? == StorageClass::Workgroup as u32 {
                    self.directory.shared.push(inst.offset);
                }
                if let Some(StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant) =
                    StorageClass::from_u32(inst.word(2)?)
                {
                    self.directory.blocks_in_memory.push(inst.offset);
                }
                if inst.operands.len() > 3 {
                    self.directory.initialized.push(inst.offset);
                }
            }
            Undef | ExtInst | ExtInstWithForwardRefsKHR => self.ids.define(inst.id(1)?, deferred, Type::VOID)?,
            String => self.ids.define(inst.id(0)?, deferred, Type::VOID)?,
            ExtInstImport => self.import(inst)?,
            EntryPoint => {
                let model = inst.word(0)?;
                let (name, interface) = inst.string(2)?;
                self.directory.entries.push(ScannedEntry {
                    offset: inst.offset,
                    name,
                    function: inst.id(1)?,
                    interface,
                    model,
                });
            }
            ExecutionMode | ExecutionModeId => self.directory.modes.push(inst.offset),
            MemoryModel => match inst.choice(0, AddressingModel::from_u32, "addressing model")? {
                AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64 => {}
                other => unsupported!("the addressing model {other:?}"),
            },
            Capability => {
                self.directory.has_gather_levels |= inst.operands == [spirv::Capability::ImageGatherBiasLodAMD as u32];
                self.directory.has_barycentrics |= inst.operands == [spirv::Capability::FragmentBarycentricKHR as u32];
                self.directory.has_shared_blocks |=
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
    fn lacking(&mut self, inst: RawInst, may_be_first: bool) -> Result<()> {
        let has_type = inst.ids(0).next().is_some_and(|first| self.ids.is_marked(first, Marks::TYPE));
        if let Some(id) = inst.ids(has_type.into()).next().filter(|_| has_type || may_be_first)
            && let Ok(record) = self.ids.record_mut(id)
        {
            record.marks.set(Marks::TYPE, !has_type);
            self.directory.lacking.push((id, inst.offset));
        }
        Ok(())
    }

    #[inline]
    fn mark_constant(&mut self, inst: RawInst) -> Result<()> {
        let marks = &mut self.ids.record_mut(inst.id(1)?)?.marks;
        marks.insert(Marks::CONSTANT);
        marks.set(Marks::SPECIALIZED, matches!(inst.op, Op::SpecConstant | Op::SpecConstantOp));
        Ok(())
    }

    fn import(&mut self, inst: RawInst) -> Result<()> {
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
    fn function(&mut self, header: RawInst) -> Result<()> {
        self.ids.define(header.id(1)?, Meaning::Function(self.directory.functions.next_key()), Type::VOID)?;
        let (first_block, first_root) = (self.directory.blocks.len(), self.directory.roots.len());
        self.offset = header.end();
        loop {
            let (inst, _) = RawInst::skimmed(self.words, self.offset)?;
            self.offset = match inst.op {
                Op::FunctionEnd => break,
                Op::Label => self.block(inst)?,
                Op::FunctionParameter if self.directory.blocks.len() == first_block => {
                    self.add_root(inst.id(1)?)?;
                    inst.end()
                }
                Op::Line | Op::NoLine | Op::Nop | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => inst.end(),
                _ => invalid!("the instruction stands outside all blocks"),
            };
        }
        let blocks = first_block..self.directory.blocks.len();
        self.directory.functions.push(ScannedFunction { offset: header.offset, blocks, first_root });
        Ok(())
    }

    /// Walks a block, and returns the offset after it.
    fn block(&mut self, label: RawInst) -> Result<u32> {
        use Op::*;
        let start = label.end();
        let mut block = ScannedBlock { label: label.id(0)?, start, phis_end: start, tail: 0, is_loop_header: false };
        self.ids.define(block.label, Meaning::Block(self.directory.blocks.next_key()), Type::VOID)?;
        self.offset = start;
        loop {
            let (inst, is_known) = RawInst::skimmed(self.words, self.offset)?;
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
        RawInst::at(self.words, offset).is_ok_and(|next| matches!(next.op, Op::Label | Op::FunctionEnd))
    }

    fn end_block(&mut self, mut block: ScannedBlock, last: RawInst) -> u32 {
        if block.tail == 0 {
            block.tail = last.offset;
        }
        self.directory.blocks.push(block);
        last.end()
    }

    fn add_root(&mut self, id: Id) -> Result<()> {
        self.directory.roots.push(Root { class: self.directory.roots.len(), ..Root::default() });
        self.ids.record_mut(id)?.root = self.directory.roots.len() as u32;
        Ok(())
    }

    fn variable(&mut self, inst: RawInst) -> Result<()> {
        self.add_root(inst.id(1)?)?;
        inst.ids(3).try_for_each(|initializer| self.write(inst.id(1)?, Some(initializer)))
    }

    #[inline]
    fn derive(&mut self, inst: RawInst) -> Result<()> {
        let root = self.ids.record(inst.id(2)?)?.root;
        if root != 0 {
            self.ids.record_mut(inst.id(1)?)?.root = root;
            self.directory.roots[root as usize - 1].is_indexed |=
                inst.ids(3).any(|index| !self.ids.is_marked(index, Marks::CONSTANT));
        }
        Ok(())
    }

    #[inline]
    fn write(&mut self, pointer: Id, value: Option<Id>) -> Result<()> {
        if let Some(index) = (self.ids.record(pointer)?.root as usize).checked_sub(1) {
            let root = &mut self.directory.roots[index];
            root.writes += 1;
            root.constant = value.filter(|&value| self.ids.is_marked(value, Marks::CONSTANT));
        }
        Ok(())
    }

    fn call(&mut self, inst: RawInst) -> Result<()> {
        for (position, argument) in inst.ids(3).enumerate() {
            self.write(argument, None)?;
            if let Some(root) = (self.ids.record(argument)?.root as usize).checked_sub(1) {
                self.directory.arguments.push((inst.id(2)?, position, root));
            }
        }
        Ok(())
    }

    #[inline]
    fn extended(&mut self, inst: RawInst) -> Result<()> {
        use GlslStd450Op::*;
        if self.ids.record(inst.id(2)?)?.meaning == Meaning::Set(InstructionSet::Glsl) {
            match GlslStd450Op::from_u32(inst.word(3)?) {
                Some(Modf | Frexp) => self.write(inst.id(5)?, None)?,
                Some(InterpolateAtOffset | InterpolateAtSample) => self.directory.interpolates_at_offsets = true,
                _ => {}
            }
        }
        Ok(())
    }

    /// A variable counts as indexed if any parameter that it may be passed to is.
    fn share_indexing(&mut self) {
        let directory = &mut *self.directory;
        if !directory.roots.iter().any(|root| root.is_indexed) {
            return;
        }
        while let Some((callee, position, argument)) = directory.arguments.pop() {
            if let Ok((Meaning::Function(function), _)) = self.ids.get(callee)
                && let parameter = directory.functions[function].first_root + position
                && parameter < directory.roots.len()
            {
                let [first, second] = [argument, parameter].map(|root| directory.class_of(root));
                directory.roots[first].class = second;
                directory.roots[second].is_indexed |= directory.roots[first].is_indexed;
            }
        }
        for root in 0..directory.roots.len() {
            let class = directory.class_of(root);
            directory.roots[root].is_indexed = directory.roots[class].is_indexed;
        }
    }
}
