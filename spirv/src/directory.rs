//! What the first walk finds out about a module.

use crate::decorations::Annotations;
use crate::error::{Result, unsupported};
use crate::ids::{CalleeId, Id, Ids, LabelId};
use gcnc_entity::EntityMap;
use gcnc_ir::Stage;
use spirv::ExecutionModel;
use std::ops::Range;

/// An `OpEntryPoint`.
#[derive(Clone, Debug)]
pub struct ScannedEntry {
    pub offset: u32,
    pub name: String,
    pub function: Id,
    /// The index of its first interface variable among its operands.
    pub interface: usize,
    pub model: u32,
}

impl ScannedEntry {
    pub fn stage(&self) -> Result<Stage> {
        let Some(model) = ExecutionModel::from_u32(self.model) else { unsupported!("execution model {}", self.model) };
        Ok(match model {
            ExecutionModel::Vertex => Stage::Vertex,
            ExecutionModel::TessellationControl => Stage::TessControl,
            ExecutionModel::TessellationEvaluation => Stage::TessEvaluation,
            ExecutionModel::Geometry => Stage::Geometry,
            ExecutionModel::Fragment => Stage::Fragment,
            ExecutionModel::GLCompute => Stage::Compute,
            other => unsupported!("{other:?} shaders"),
        })
    }
}

/// A function.
#[derive(Clone, Debug)]
pub struct ScannedFunction {
    /// The offset of its `OpFunction`.
    pub offset: u32,
    pub blocks: Range<usize>,
    /// The first of its parameters' roots.
    pub first_root: usize,
}

/// A block.
#[derive(Clone, Copy, Debug)]
pub struct ScannedBlock {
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
    pub class: usize,
}

/// Where the parts of a module are.
#[derive(Debug, Default)]
pub struct Directory {
    pub entries: Vec<ScannedEntry>,
    pub annotations: Annotations,
    /// The offsets of the execution modes.
    pub modes: Vec<u32>,
    /// The offsets of the types and of the operations on constants, which are read in order.
    pub definitions: Vec<u32>,
    /// Each id that an instruction that gcnc lacks defines or decorates, and that instruction's offset.
    pub lacking: Vec<(Id, u32)>,
    /// Whether shared variables that are blocks have their stated layout, and overlap.
    pub has_shared_blocks: bool,
    /// Whether a gather that names no level takes the one that derivatives give, as AMD's extension has it.
    pub has_gather_levels: bool,
    /// The offsets of the global variables with initialisers.
    pub initialized: Vec<u32>,
    /// The offsets of the variables in shared memory.
    pub shared: Vec<u32>,
    /// The offsets of the variables that are buffers or push constants.
    pub blocks_in_memory: Vec<u32>,
    pub functions: EntityMap<CalleeId, ScannedFunction>,
    pub blocks: EntityMap<LabelId, ScannedBlock>,
    /// Whether an input may be interpolated at an offset or at a sample.
    pub interpolates_at_offsets: bool,
    /// Whether a fragment shader may tell its primitive's vertices apart.
    pub has_barycentrics: bool,
    pub roots: Vec<Root>,
    /// Each callee, position and root of an argument that is a private pointer.
    pub arguments: Vec<(Id, usize, usize)>,
}

impl Directory {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.annotations.clear();
        self.modes.clear();
        self.definitions.clear();
        self.blocks_in_memory.clear();
        self.lacking.clear();
        (self.has_shared_blocks, self.has_gather_levels) = (false, false);
        self.initialized.clear();
        self.shared.clear();
        self.functions.clear();
        self.blocks.clear();
        (self.interpolates_at_offsets, self.has_barycentrics) = (false, false);
        self.roots.clear();
        self.arguments.clear();
    }

    /// How a private variable is used.
    pub fn root(&self, ids: &Ids, variable: Id) -> Result<Root> {
        let index = (ids.record(variable)?.root as usize).checked_sub(1);
        // One that stands where its storage class does not belong has no root, and counts as never indexed.
        Ok(index.map(|index| self.roots[index]).unwrap_or_default())
    }

    /// Finds the representative of a class, with path halving as in union-find.
    pub fn class_of(&mut self, mut root: usize) -> usize {
        while self.roots[root].class != root {
            self.roots[root].class = self.roots[self.roots[root].class].class;
            root = self.roots[root].class;
        }
        root
    }
}
