//! A shader after register allocation: physical instructions in blocks.

use crate::isa::{Inst, Opcode};
use gcnc_entity::entity;
use std::ops::{Index, IndexMut, Range};

/// An index into the shader's table of source locations, counted from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SourceLoc(pub u32);

impl SourceLoc {
    /// No location.
    pub const NONE: Self = Self(0);
}

entity! {
    /// A block of [`Code`], by its place in the layout.
    pub struct Label(pub u32)
}

impl Label {
    /// The first block, where the wave starts.
    pub const ENTRY: Self = Self(0);

    /// The block that follows in the layout.
    #[inline]
    pub const fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// What a conditional branch tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// SCC is 0.
    Scc0,
    /// SCC is 1.
    Scc1,
    /// No bit of VCC is set.
    VccZero,
    /// Some bit of VCC is set.
    VccNonZero,
    /// No lane is active.
    ExecZero,
    /// Some lane is active.
    ExecNonZero,
}

impl Condition {
    /// The condition that holds when this one does not.
    pub fn inverse(self) -> Self {
        match self {
            Self::Scc0 => Self::Scc1,
            Self::Scc1 => Self::Scc0,
            Self::VccZero => Self::VccNonZero,
            Self::VccNonZero => Self::VccZero,
            Self::ExecZero => Self::ExecNonZero,
            Self::ExecNonZero => Self::ExecZero,
        }
    }

    /// The instruction that branches when it holds.
    pub fn opcode(self) -> Opcode {
        match self {
            Self::Scc0 => Opcode::s_cbranch_scc0,
            Self::Scc1 => Opcode::s_cbranch_scc1,
            Self::VccZero => Opcode::s_cbranch_vccz,
            Self::VccNonZero => Opcode::s_cbranch_vccnz,
            Self::ExecZero => Opcode::s_cbranch_execz,
            Self::ExecNonZero => Opcode::s_cbranch_execnz,
        }
    }
}

/// Where the wave goes after a block. Layout makes the branch instructions, and `s_endpgm`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Terminator {
    /// The wave ends.
    End,
    /// Always to this block.
    Jump(Label),
    /// To one of two blocks.
    Branch {
        /// What decides.
        condition: Condition,
        /// Where to go if it holds.
        taken: Label,
        /// Where to go if not.
        otherwise: Label,
    },
}

impl Terminator {
    /// The blocks that may follow.
    pub fn successors(self) -> impl Iterator<Item = Label> {
        let labels = match self {
            Self::End => [None, None],
            Self::Jump(to) => [Some(to), None],
            Self::Branch { taken, otherwise, .. } => [Some(taken), Some(otherwise)],
        };
        labels.into_iter().flatten()
    }
}

/// A run of instructions without branches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeBlock {
    /// Its part of [`Code::insts`].
    pub insts: Range<u32>,
    /// What follows.
    pub exit: Terminator,
}

impl CodeBlock {
    /// Its part of [`Code::insts`], for indexing.
    pub fn range(&self) -> Range<usize> {
        self.insts.start as usize..self.insts.end as usize
    }
}

/// What register allocation hands to emission. Build it with [`Code::push`] and [`Code::end_block`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Code {
    /// The instructions of all blocks.
    pub insts: Vec<Inst>,
    /// Where each of `insts` came from.
    pub locations: Vec<SourceLoc>,
    /// The blocks in layout order. The first is the entry.
    pub blocks: Vec<CodeBlock>,
    /// Bytes that follow the code in `.text`; see [`Operand::ConstantData`](crate::isa::Operand::ConstantData).
    pub constant_data: Vec<u8>,
    /// How many SGPRs were spilled.
    pub spilled_sgprs: u32,
    /// How many VGPRs were spilled.
    pub spilled_vgprs: u32,
}

impl Code {
    /// Empties it, and keeps its buffers.
    pub fn clear(&mut self) {
        self.insts.clear();
        self.locations.clear();
        self.blocks.clear();
        self.constant_data.clear();
        (self.spilled_sgprs, self.spilled_vgprs) = (0, 0);
    }

    /// The labels of the blocks, in layout order.
    #[inline]
    pub fn labels(&self) -> impl DoubleEndedIterator<Item = Label> + use<> {
        (0..self.blocks.len()).map(Label::new)
    }

    /// Each instruction of a block, with its index in [`Self::insts`].
    #[inline]
    pub fn insts_of(&self, label: Label) -> impl Iterator<Item = (usize, &Inst)> {
        let range = self[label].range();
        range.clone().zip(&self.insts[range])
    }

    /// Appends an instruction to the block that is being built.
    #[inline]
    pub fn push(&mut self, inst: Inst, location: SourceLoc) {
        self.insts.push(inst);
        self.locations.push(location);
    }

    /// Makes a block of the instructions that were pushed since the last one.
    pub fn end_block(&mut self, exit: Terminator) {
        let start = self.blocks.last().map_or(0, |block| block.insts.end);
        self.blocks.push(CodeBlock { insts: start..self.insts.len() as u32, exit });
    }
}

impl Index<Label> for Code {
    type Output = CodeBlock;

    #[inline]
    fn index(&self, label: Label) -> &CodeBlock {
        &self.blocks[label.index()]
    }
}

impl IndexMut<Label> for Code {
    #[inline]
    fn index_mut(&mut self, label: Label) -> &mut CodeBlock {
        &mut self.blocks[label.index()]
    }
}
